//! The sorted peak scores, with the threshold to drag through them.

use eframe::egui::{DragValue, Sense, Ui};
use egui_plot::{HLine, Points};
use matchlight_core::objects::Objects;

use crate::Threshold;
use crate::app::{theme, widgets};

const MOST_POINTS: usize = 400;

pub fn plot(ui: &mut Ui, listing: &Objects, threshold: &mut Threshold) {
    let all = listing.matches.len() + listing.near_misses.len();
    let points = |peaks: &[crate::Match], first: usize| {
        peaks
            .iter()
            .zip(first..)
            .step_by(all / MOST_POINTS + 1)
            .map(|(peak, rank)| [rank as f64, peak.score.into()])
            .collect::<Vec<_>>()
    };
    let (kept, missed) = (
        points(&listing.matches, 1),
        points(&listing.near_misses, listing.matches.len() + 1),
    );
    let scores = || kept.iter().chain(&missed).map(|point| point[1]);
    let extent = [scores().fold(f64::MAX, f64::min), scores().fold(f64::MIN, f64::max)];
    // The axis must hold still under the pointer while the list changes.
    let id = ui.scope_id().with("peak axis");
    let held = if ui.input(|input| input.pointer.any_down()) {
        ui.data(|data| data.get_temp(id))
    } else {
        None
    };
    let [low, high] = if listing.method.has_own_scale() || extent[0] >= extent[1] {
        held.unwrap_or([0.0, extent[1].max(1.0)])
    } else {
        held.unwrap_or(extent)
    };
    ui.data_mut(|data| data.insert_temp(id, [low, high]));
    let (accent, weak, margin) = (
        theme::colours(ui).accent,
        ui.visuals().weak_text_color(),
        0.06 * (high - low),
    );
    let ink = theme::colours(ui).strong;
    let plot = widgets::still_plot("peaks")
        .height(72.0)
        .sense(Sense::click_and_drag())
        .show_x(false)
        .show_y(false)
        .show_axes([false, true])
        .y_axis_label(eframe::egui::RichText::new("Score").small().weak())
        .show_grid([false, true])
        .y_axis_formatter(|mark, _| format!("{}", mark.value as f32))
        .show(ui, |plot| {
            plot.set_plot_bounds(egui_plot::PlotBounds::from_min_max(
                [-0.02 * all as f64, low - margin],
                [1.02 * all as f64 + 1.0, high + margin],
            ));
            plot.points(Points::new("", missed).color(weak).radius(1.5));
            plot.points(Points::new("", kept).color(accent).radius(2.0));
            if let Some(required) = listing.threshold {
                plot.hline(HLine::new("", required).color(ink).width(1.0));
            }
        });
    let response = plot
        .response
        .on_hover_cursor(eframe::egui::CursorIcon::ResizeVertical)
        .accessible_name("Peak scores");
    if let Some(pointer) = response.interact_pointer_pos() {
        let score = plot
            .transform
            .value_from_position(pointer)
            .y
            .clamp(low - margin, high + margin);
        *threshold = Threshold::Score(widgets::number(score).parse().unwrap_or(score as f32));
    }
}

pub fn fields(ui: &mut Ui, listing: &Objects, threshold: &mut Threshold) {
    let mut required = match *threshold {
        Threshold::Score(score) => score,
        _ => listing
            .threshold
            .or(listing.matches.last().map(|found| found.score))
            .unwrap_or(0.0),
    };
    widgets::row(ui, "Threshold", |ui| {
        let speed = if listing.method.is_normalised() {
            0.002
        } else {
            0.002 * required.abs().max(1.0)
        };
        let field = ui.add(
            DragValue::new(&mut required)
                .speed(speed)
                .custom_formatter(|value, _| widgets::number(value)),
        );
        if field.changed() {
            *threshold = Threshold::Score(required);
        }
        ui.selectable_value(threshold, Threshold::Auto, "Auto");
        ui.selectable_value(threshold, Threshold::Best, "Best");
        field
    });
}
