//! The settings of an orbital and its slice.

use eframe::egui::{self, Slider, SliderClamping, Ui};
use matchlight_core::waves::{Content, Wavefunction};
use matchlight_ops::orbital::{OrbitalSet, Plane, Show, Slice};
use strum::VariantArray;

use crate::app::dialogs::Purpose;
use crate::app::orbital::Orbital;
use crate::app::{Command, Context, widgets};
use crate::{GammaHalf, OrbitalSettings, Representation};

const AXES: [(&str, [i32; 3]); 3] = [("bc", [1, 0, 0]), ("ca", [0, 1, 0]), ("ab", [0, 0, 1])];

pub fn show(ui: &mut Ui, context: &Context<'_>, name: &str, settings: &mut OrbitalSettings, slice: &mut Slice) {
    // These are there even if the band or the plane cannot be shown.
    let Some(Orbital {
        file: Some(file), set, ..
    }) = context.orbital()
    else {
        return widgets::command_button(ui, context, &Command::Ask(Purpose::Locate));
    };
    let before = (settings.band, slice.show);
    state_fields(ui, &file, settings);
    let applies = |show: &&Show| match show {
        Show::Error => !file.is_sampled(),
        Show::Density | Show::Phase => file.content != Content::Densities,
        _ => true,
    };
    let offered = Show::VARIANTS.iter().filter(|show| applies(show) || **show == before.1);
    widgets::pick(
        ui,
        "Show",
        &mut slice.show,
        offered.map(|&show| (show, show.to_string())),
    );
    let most = (file.bands() as u32).saturating_sub(settings.band).max(1);
    if (settings.band, slice.show) != before {
        settings.bands = if slice.show == Show::Density {
            settings.bands.min(most)
        } else {
            1
        };
    }
    if slice.show == Show::Density && file.bands() > 1 {
        widgets::row(ui, "Bands", |ui| ui.add(widgets::slider(&mut settings.bands, 1..=most)));
    }
    widgets::section(ui, "Plane");
    plane_fields(ui, &file, slice);
    widgets::section(ui, "Representation");
    match file.content {
        Content::Cube => {
            ui.checkbox(&mut settings.periodic, "Periodic")
                .on_hover_text("The box is a crystal's cell");
        }
        Content::Densities => {}
        _ => representation_fields(ui, &file, set.as_deref(), settings),
    }
    if let Some(set) = set {
        let [a, b, c] = set.mesh;
        ui.label(format!(
            "{} MB on a {a}×{b}×{c} mesh",
            widgets::number(set.bytes() as f64 / 1e6)
        ));
        if let Some(error) = set.error {
            ui.label(format!("Off by up to {:.3}% of the RMS", 100.0 * error))
                .on_hover_text("An estimate, from sample points");
        }
    }
    if let Some([largest, rms]) = context.output(name).and_then(|output| output.slice()?.error) {
        ui.strong(format!("Largest error {largest:.1e}, RMS {rms:.1e}"));
    }
}

fn representation_fields(ui: &mut Ui, file: &Wavefunction, set: Option<&OrbitalSet>, settings: &mut OrbitalSettings) {
    if file.content == Content::HalfWaves {
        let halves = GammaHalf::VARIANTS.iter().map(|&half| (Some(half), half.to_string()));
        widgets::pick(
            ui,
            "Γ half",
            &mut settings.gamma_half,
            [(None, "auto".into())].into_iter().chain(halves),
        );
    }
    if !file.atoms.is_empty() {
        widgets::choice(ui, "Form", &mut settings.representation);
    }
    let chosen = (!settings.has_automatic_mesh()).then_some(settings.mesh_factor);
    let mut factor = chosen;
    widgets::optional(
        ui,
        "Mesh",
        &mut factor,
        set.map_or(1.0, |set| set.mesh_factor),
        |ui, factor| {
            ui.add(widgets::slider(factor, 0.5..=3.0).step_by(0.05).max_decimals(2))
                .accessible_name("Mesh factor");
        },
    );
    if factor != chosen {
        (settings.mesh_factor, settings.refines_mesh) = (factor.unwrap_or(1.0), factor.is_none());
    }
    if settings.representation == Representation::Hybrid && !file.atoms.is_empty() {
        widgets::row(ui, "lmax", |ui| ui.add(widgets::slider(&mut settings.lmax, 0..=9)));
        let usual = set.and_then(|set| set.radii.first().copied()).unwrap_or(1.0);
        widgets::optional(ui, "Radius", &mut settings.radius, usual, |ui, radius| {
            ui.add(widgets::slider(radius, 0.2..=2.5).max_decimals(2))
                .accessible_name("Radius in bohr");
        });
    }
}

fn state_fields(ui: &mut Ui, file: &Wavefunction, settings: &mut OrbitalSettings) {
    if file.twists.len() > 1 {
        let text = |index: u32, k: glam::DVec3| {
            format!(
                "{index}: ({})",
                k.to_array()
                    .map(|part| ((part * 1e3).round() / 1e3 + 0.0).to_string())
                    .join(", ")
            )
        };
        widgets::pick(
            ui,
            "Twist",
            &mut settings.twist,
            (0..)
                .zip(&file.twists)
                .map(|(index, twist)| (index, text(index, twist.k))),
        );
    }
    if file.spins() > 1 {
        let label = if file.content == Content::Spinors {
            "Component"
        } else {
            "Spin"
        };
        widgets::pick(
            ui,
            label,
            &mut settings.spin,
            [(0, "0: up".into()), (1, "1: down".into())],
        );
    }
    let energies = file
        .twists
        .get(settings.twist as usize)
        .and_then(|twist| twist.energies.get(settings.spin as usize))
        .unwrap_or(&file.twists[0].energies[0]);
    if energies.len() == 1 && settings.band == 0 {
        return;
    }
    let text = |index: u32, energy: f64| match index {
        _ if energy.is_finite() => format!("{index}: {energy:.3} eV"),
        0 if file.content == Content::Densities => "0: total".into(),
        _ if file.content == Content::Densities => format!("{index}: magnetisation"),
        _ => index.to_string(),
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
        ui.add(
            Slider::new(&mut slice.offset, -reach..=reach)
                .max_decimals(2)
                .clamping(SliderClamping::Never),
        )
    })
    .on_hover_text("Along the normal, in bohr");
    let current = slice.size;
    let sizes = [256, 512, 1024, 2048]
        .map(|side| [side; 2])
        .into_iter()
        .filter(|&size| size != current)
        .chain([current]);
    let mut sizes: Vec<_> = sizes.map(|size| (size, format!("{}×{}", size[0], size[1]))).collect();
    sizes.sort();
    widgets::pick(ui, "Pixels", &mut slice.size, sizes);
}

fn triple<T: egui::emath::Numeric>(ui: &mut Ui, label: &str, values: &mut [T; 3], range: std::ops::RangeInclusive<T>) {
    widgets::row(ui, label, |ui| {
        let fields = values.iter_mut().enumerate().map(|(index, value)| {
            ui.add(widgets::field(value, range.clone()).speed(0.05))
                .accessible_name(format!("{label} {}", index + 1))
        });
        fields.collect::<Vec<_>>().swap_remove(0)
    });
}
