//! The settings of an orbital and its slice.

use eframe::egui::{self, DragValue, RichText, Slider, SliderClamping, Ui};

use crate::app::dialogs::Purpose;
use crate::app::{App, Command, widgets};
use crate::ops::orbital::{Plane, Show, Slice};
use crate::waves::Wavefunction;
use crate::{OrbitalSettings, Representation};

const AXES: [(&str, [i32; 3]); 3] = [("bc", [1, 0, 0]), ("ca", [0, 1, 0]), ("ab", [0, 0, 1])];

impl App {
    pub(super) fn orbital_settings(
        &mut self,
        ui: &mut Ui,
        name: &str,
        settings: &mut OrbitalSettings,
        slice: &mut Slice,
    ) {
        let Some(file) = self.live.engine.wavefunction(name) else {
            return self.command_button(ui, &Command::Ask(Purpose::Locate));
        };
        state_fields(ui, &file, settings);
        widgets::choice(ui, "Show", &mut slice.show);
        let most = (file.bands() as u32).saturating_sub(settings.band).max(1);
        settings.bands = if slice.show == Show::Density { settings.bands.min(most) } else { 1 };
        if slice.show == Show::Density {
            widgets::row(ui, "Bands", |ui| ui.add(Slider::new(&mut settings.bands, 1..=most)));
        }
        widgets::section(ui, "Plane");
        plane_fields(ui, &file, slice);
        widgets::section(ui, "Representation");
        widgets::choice(ui, "Form", &mut settings.representation);
        widgets::row(ui, "Mesh factor", |ui| {
            ui.add(
                Slider::new(&mut settings.mesh_factor, 0.5..=3.0)
                    .step_by(0.05)
                    .max_decimals(2)
                    .clamping(SliderClamping::Edits),
            )
        });
        let set = self.live.engine.orbitals(name).ok();
        if settings.representation == Representation::Hybrid {
            widgets::row(ui, "lmax", |ui| ui.add(Slider::new(&mut settings.lmax, 0..=9)));
            let usual = set.as_ref().and_then(|set| set.radii.first().copied()).unwrap_or(1.0);
            widgets::optional(ui, "Radius", &mut settings.radius, usual, |ui, radius| {
                drop(
                    ui.add(Slider::new(radius, 0.2..=2.5).max_decimals(2).clamping(SliderClamping::Edits))
                        .accessible_name("Radius in bohr"),
                );
            });
        }
        let error = self.live.output(name).and_then(|output| output.sliced.as_ref()?.error);
        if let Some(set) = set {
            let [a, b, c] = set.mesh;
            ui.label(format!("{} MB on a {a}×{b}×{c} mesh", widgets::number(set.bytes() as f64 / 1e6)));
            for note in &set.notes {
                ui.label(RichText::new(widgets::sentence(note)).small().weak());
            }
        }
        if let Some([largest, rms]) = error {
            ui.strong(format!("Largest error {largest:.1e}, RMS {rms:.1e}"));
        }
    }
}

fn state_fields(ui: &mut Ui, file: &Wavefunction, settings: &mut OrbitalSettings) {
    if file.twists.len() > 1 {
        let text = |index: u32, k: glam::DVec3| {
            format!("{index}: ({})", k.to_array().map(|part| ((part * 1e3).round() / 1e3 + 0.0).to_string()).join(", "))
        };
        widgets::pick(
            ui,
            "Twist",
            &mut settings.twist,
            (0..).zip(&file.twists).map(|(index, twist)| (index, text(index, twist.k))),
        );
    }
    if file.spins() > 1 {
        widgets::pick(ui, "Spin", &mut settings.spin, [(0, "0: up".into()), (1, "1: down".into())]);
    }
    let energies = file
        .twists
        .get(settings.twist as usize)
        .and_then(|twist| twist.energies.get(settings.spin as usize))
        .unwrap_or(&file.twists[0].energies[0]);
    let text = |index: u32, energy: f64| {
        if energy.is_finite() { format!("{index}: {energy:.3} eV") } else { index.to_string() }
    };
    widgets::pick(
        ui,
        "Band",
        &mut settings.band,
        (0..).zip(energies).map(|(index, &energy)| (index, text(index, energy))),
    );
}

fn plane_fields(ui: &mut Ui, file: &Wavefunction, slice: &mut Slice) {
    let before = slice.plane;
    ui.horizontal(|ui| {
        for (name, indices) in AXES {
            ui.selectable_value(&mut slice.plane, Plane::Miller(indices), name)
                .on_hover_text("The plane of these two cell axes");
        }
        if ui
            .add_enabled(
                file.atoms.len() >= 3,
                egui::Button::selectable(matches!(slice.plane, Plane::Atoms(_)), "Three atoms"),
            )
            .clicked()
        {
            slice.plane = Plane::Atoms([0, 1, 2]);
        }
    });
    match &mut slice.plane {
        Plane::Miller(indices) => triple(ui, "Miller", indices, -9..=9),
        Plane::Atoms(indices) => triple(ui, "Atoms", indices, 0..=file.atoms.len().saturating_sub(1) as u32),
        Plane::Edges(parts) => ["Corner", "Across", "Down"]
            .into_iter()
            .zip(parts)
            .for_each(|(label, part)| triple(ui, label, part, -1e6..=1e6)),
    }
    if slice.plane != before {
        slice.offset = 0.0;
    }
    let reach = file.cell.heights().max_element();
    widgets::row(ui, "Sweep", |ui| {
        ui.add(Slider::new(&mut slice.offset, -reach..=reach).max_decimals(2).clamping(SliderClamping::Never))
    })
    .on_hover_text("Along the normal, in bohr");
    let own = slice.size;
    let sizes = [256, 512, 1024, 2048].map(|side| [side; 2]).into_iter().filter(|&size| size != own).chain([own]);
    let mut sizes: Vec<_> = sizes.map(|size| (size, format!("{}×{}", size[0], size[1]))).collect();
    sizes.sort();
    widgets::pick(ui, "Pixels", &mut slice.size, sizes);
}

fn triple<T: egui::emath::Numeric>(ui: &mut Ui, label: &str, values: &mut [T; 3], range: std::ops::RangeInclusive<T>) {
    widgets::row(ui, label, |ui| {
        let fields = values.iter_mut().enumerate().map(|(index, value)| {
            ui.add(DragValue::new(value).range(range.clone()).clamp_existing_to_range(false).speed(0.05))
                .accessible_name(format!("{label} {}", index + 1))
        });
        fields.collect::<Vec<_>>().swap_remove(0)
    });
}
