//! The bands of an orbital's twist by energy, with their electrons. A click chooses one.

use eframe::egui::{self, Align2, Rect, Sense, Stroke, Ui, pos2, vec2};
use matchlight_core::waves::{Content, Twist};

use crate::app::orbital::Orbital;
use crate::app::theme::{self, GAP, HALF_GAP, RADIUS};
use crate::app::{Context, widgets};

const AXIS_WIDTH: f32 = 56.0;
const WIDEST_COLUMN: f32 = 72.0;
const LABEL_HEIGHT: f32 = 14.0;

pub fn applies(context: &Context<'_>) -> bool {
    context
        .orbital()
        .and_then(|orbital| orbital.file)
        .is_some_and(|file| file.bands() > 1 && !file.is_sampled())
}

pub fn show(ui: &mut Ui, context: &Context<'_>) {
    let Some(orbital) = context.orbital() else { return };
    let Some((file, twist)) = orbital
        .file
        .as_ref()
        .and_then(|file| Some((file, file.twists.get(orbital.settings.twist as usize)?)))
    else {
        return;
    };
    let is_spinor = file.content == Content::Spinors;
    let spins = if is_spinor { 1 } else { file.spins() };
    let energies = || {
        twist
            .energies
            .iter()
            .flatten()
            .copied()
            .filter(|energy| energy.is_finite())
    };
    let range = energies().reduce(f64::min).zip(energies().reduce(f64::max));
    let diagram = Diagram {
        context,
        orbital: &orbital,
        twist,
        range,
        is_spinor,
        electrons: if file.spins() == 1 { 2 } else { 1 },
    };
    ui.columns(spins, |columns| {
        (0..).zip(columns).for_each(|(spin, ui)| diagram.spin(ui, spin, spins));
    });
}

struct Diagram<'a> {
    context: &'a Context<'a>,
    orbital: &'a Orbital<'a>,
    twist: &'a Twist,
    /// The range of the energies, if the file has any.
    range: Option<(f64, f64)>,
    is_spinor: bool,
    /// The number of electrons in a full band.
    electrons: usize,
}

impl Diagram<'_> {
    fn describe(&self, spin: u32, band: usize) -> String {
        let [energy, occupation] = [&self.twist.energies, &self.twist.occupations].map(|all| all[spin as usize][band]);
        let energy = if energy.is_finite() {
            format!(", {energy:.3} eV")
        } else {
            String::new()
        };
        let filling = if occupation.is_finite() {
            format!(", occupation {occupation:.2}")
        } else {
            String::new()
        };
        format!("Band {band}{energy}{filling}")
    }

    fn spin(&self, ui: &mut Ui, spin: u32, spins: usize) {
        let (settings, energies) = (self.orbital.settings, &self.twist.energies[spin as usize]);
        let is_in_hand = self.is_spinor || settings.spin == spin;
        let mut words: Vec<String> = ["spin up", "spin down"]
            .into_iter()
            .skip(spin as usize)
            .take(spins - 1)
            .map(Into::into)
            .collect();
        if is_in_hand && (settings.band as usize) < energies.len() {
            words.push(self.describe(spin, settings.band as usize));
        }
        if self.range.is_none() {
            words.push("It has no energies".into());
        }
        widgets::note(ui, words.join(". "));

        let (whole, colours) = (ui.available_rect_before_wrap(), theme::colours(ui));
        let mut area = whole.with_max_y(whole.bottom() - HALF_GAP);
        let heights = area.top() + GAP..=area.bottom() - LABEL_HEIGHT - GAP;
        let height_of = |energy: f64| {
            let share = self
                .range
                .map_or(0.5, |(low, high)| (high - energy) / (high - low).max(1e-9));
            egui::lerp(heights.clone(), share as f32)
        };
        if let Some((low, high)) = self.range {
            area.min.x += AXIS_WIDTH;
            for energy in [low, low.midpoint(high), high] {
                let (y, text) = (height_of(energy), format!("{energy:.1} eV"));
                ui.painter().hline(area.x_range(), y, Stroke::new(1.0, theme::GRID));
                ui.painter().text(
                    pos2(area.left() - GAP, y),
                    Align2::RIGHT_CENTER,
                    text,
                    theme::small(),
                    colours.weak,
                );
            }
        }
        let width = (area.width() / energies.len() as f32).min(WIDEST_COLUMN);
        let labelled = (24.0 / width).ceil() as usize;
        for (band, &energy) in energies.iter().enumerate() {
            let column = Rect::from_min_size(area.min + vec2(width * band as f32, 0.0), vec2(width, area.height()));
            let response = ui.interact(column, ui.scope_id().with((spin, band)), Sense::CLICK);
            widgets::name(&response, egui::Role::Button, &format!("Level {band} of spin {spin}"));
            let is_chosen = is_in_hand
                && (band as u32)
                    .checked_sub(settings.band)
                    .is_some_and(|above| above < settings.bands);
            if let Some(fill) = widgets::highlight(ui, &response, is_chosen) {
                ui.painter().rect_filled(column, RADIUS, fill);
            }
            if band % labelled == 0 {
                ui.painter().text(
                    column.center_bottom(),
                    Align2::CENTER_BOTTOM,
                    band,
                    theme::small(),
                    colours.weak,
                );
            }
            self.level(
                ui,
                column,
                height_of(energy),
                self.twist.occupations[spin as usize][band],
            );
            let own_spin = if self.is_spinor { settings.spin } else { spin };
            let is_clicked = response.on_hover_text(self.describe(spin, band)).clicked();
            if is_clicked && let Some(edit) = self.orbital.choice_of_band(own_spin, band as u32) {
                self.context.send(edit);
            }
        }
    }

    /// A bar that is as bright as it is full, with a dot for each electron where there is room.
    fn level(&self, ui: &Ui, column: Rect, y: f32, occupation: f64) {
        let (colours, filled) = (
            theme::colours(ui),
            if occupation.is_finite() {
                occupation.clamp(0.0, 1.0) as f32
            } else {
                0.0
            },
        );
        let stroke = Stroke::new(2.0, colours.weak.lerp_to_gamma(colours.accent, filled));
        ui.painter()
            .hline(column.shrink2(vec2(0.14 * column.width(), 0.0)).x_range(), y, stroke);
        let dots = if column.width() >= 10.0 * self.electrons as f32 {
            self.electrons
        } else {
            0
        };
        for dot in 0..dots {
            let x = column.center().x + 9.0 * (dot as f32 - (dots - 1) as f32 / 2.0);
            ui.painter()
                .circle_filled(pos2(x, y), 3.0, colours.strong.gamma_multiply(filled));
        }
    }
}
