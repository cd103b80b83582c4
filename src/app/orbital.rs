//! The orbital in hand, as the panes and panels see it.

use std::rc::Rc;
use std::sync::Arc;

use matchlight_core::waves::Wavefunction;
use matchlight_engine::project::Edit;
use matchlight_engine::steps::orbital::{BuildOrbitals, ReadWavefunction};
use matchlight_engine::steps::{Action, OrbitalStep};
use matchlight_engine::{Handle, Input};
use matchlight_ops::orbital::surface::Field;
use matchlight_ops::orbital::{OrbitalSet, Show, Slice, Surface};

use super::Context;
use super::view_state::Compare;
use crate::OrbitalSettings;

pub struct Orbital<'a> {
    pub name: &'a str,
    pub settings: &'a OrbitalSettings,
    pub slice: &'a Slice,
    pub surface: &'a Surface,
    /// The file and its orbitals are there once they have been read and built for the present settings.
    pub file: Option<Arc<Wavefunction>>,
    pub set: Option<Rc<OrbitalSet>>,
    node: Option<Input<OrbitalSet>>,
    step: &'a OrbitalStep,
}

impl<'a> Context<'a> {
    /// The step in hand, if it is an orbital.
    pub fn orbital(&self) -> Option<Orbital<'a>> {
        let step = self.selected()?;
        let Action::Orbital(orbital) = &step.action else {
            return None;
        };
        let OrbitalStep {
            settings,
            slice,
            surface,
            ..
        } = orbital;
        let file = self
            .live
            .find::<ReadWavefunction>(&step.name)
            .and_then(|file| file.value())
            .map(Rc::unwrap_or_clone);
        let node = self.live.find::<BuildOrbitals>(&step.name);
        let set = node.as_ref().and_then(Input::value);
        Some(Orbital {
            name: &step.name,
            settings,
            slice,
            surface,
            file,
            set,
            node,
            step: orbital,
        })
    }

    /// The same, if it has a 3D view beside its slice.
    pub fn orbital_in_3d(&self) -> Option<Orbital<'a>> {
        if !self.view.preferences.hides_surface && self.compare() == Compare::Alone {
            self.orbital()
        } else {
            None
        }
    }
}

impl Orbital<'_> {
    pub fn edit(&self, change: impl FnOnce(&mut OrbitalSettings, &mut Slice, &mut Surface)) -> Edit {
        let mut step = self.step.clone();
        change(&mut step.settings, &mut step.slice, &mut step.surface);
        Edit::Set {
            step: self.name.into(),
            action: step.into(),
        }
    }

    /// The node of its 3D view's field, once the orbitals have been built.
    pub fn field(&self, handle: &Handle) -> Option<Input<Field>> {
        let orbitals = self.node.clone().filter(|node| node.value().is_some())?;
        Some(self.step.field(handle, orbitals))
    }

    /// The edit that chooses a band, or `None` if the file has no such band.
    pub fn choice_of_band(&self, spin: u32, band: u32) -> Option<Edit> {
        let bands = self
            .file
            .as_ref()?
            .twists
            .get(self.settings.twist as usize)?
            .energies
            .get(spin as usize)?
            .len();
        let most = (bands as u32).checked_sub(band).filter(|&most| most > 0)?;
        Some(self.edit(|settings, slice, _| {
            let bands = if slice.show == Show::Density {
                settings.bands.min(most)
            } else {
                1
            };
            (settings.spin, settings.band, settings.bands) = (spin, band, bands);
        }))
    }
}
