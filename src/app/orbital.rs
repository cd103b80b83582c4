//! The orbital in hand, as the panes and panels see it.

use std::rc::Rc;
use std::sync::Arc;

use matchlight_core::waves::Wavefunction;
use matchlight_engine::project::Edit;
use matchlight_engine::project::recipe::Action;
use matchlight_ops::orbital::{OrbitalSet, Show, Slice, Surface};

use super::Context;
use super::view_state::Compare;
use crate::OrbitalSettings;

pub struct Orbital<'a> {
    pub name: &'a str,
    pub settings: &'a OrbitalSettings,
    pub slice: &'a Slice,
    pub surface: &'a Surface,
    /// These are there once they have been read and built for the present settings.
    pub file: Option<Arc<Wavefunction>>,
    pub set: Option<Rc<OrbitalSet>>,
    action: &'a Action,
}

impl<'a> Context<'a> {
    /// The step in hand, if it is an orbital.
    pub fn orbital(&self) -> Option<Orbital<'a>> {
        let step = self.selected()?;
        let Action::Orbital { settings, slice, surface, .. } = &step.action else { return None };
        let file = self.live.ancestors(&step.name).find_map(|value| value.wavefunction().ok().cloned());
        let set = self.live.ancestors(&step.name).find_map(|value| value.orbitals().ok().cloned());
        Some(Orbital { name: &step.name, settings, slice, surface, file, set, action: &step.action })
    }

    /// The same, if it has a 3D view beside its slice.
    pub fn orbital_in_3d(&self) -> Option<Orbital<'a>> {
        self.orbital().filter(|_| !self.view.habits.hides_surface && self.compare() == Compare::Alone)
    }
}

impl Orbital<'_> {
    pub fn edit(&self, change: impl FnOnce(&mut OrbitalSettings, &mut Slice, &mut Surface)) -> Edit {
        let mut action = self.action.clone();
        if let Action::Orbital { settings, slice, surface, .. } = &mut action {
            change(settings, slice, surface);
        }
        Edit::Set { step: self.name.into(), action }
    }

    /// `None` if the file has no such band.
    pub fn choice_of_band(&self, spin: u32, band: u32) -> Option<Edit> {
        let bands = self.file.as_ref()?.twists.get(self.settings.twist as usize)?.energies.get(spin as usize)?.len();
        let most = (bands as u32).checked_sub(band).filter(|&most| most > 0)?;
        Some(self.edit(|settings, slice, _| {
            let bands = if slice.show == Show::Density { settings.bands.min(most) } else { 1 };
            (settings.spin, settings.band, settings.bands) = (spin, band, bands);
        }))
    }
}
