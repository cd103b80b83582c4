//! The strip above a pane: what it shows, and what its colours mean.

use eframe::egui::{self, Color32, Mesh, Rect, RichText, Sense, Ui, UiBuilder, vec2};

use super::Subject;
use crate::app::theme::GAP;
use crate::ops::view::ColourMap;

const SEGMENTS: u32 = 32;

pub fn title(ui: &mut Ui, strip: Rect, name: &str, subject: &Subject<'_>, range: Option<[f32; 2]>) {
    let mut ui = ui.new_child(
        UiBuilder::new()
            .max_rect(strip.shrink2(vec2(GAP, 0.0)))
            .layout(egui::Layout::right_to_left(egui::Align::Center)),
    );
    ui.set_clip_rect(strip);
    ui.spacing_mut().item_spacing.x = 5.0;
    if let (Some(output), Some([first, last]), false) = (subject.output, range, subject.is_out_of_date) {
        let is_colour = output.layout.channels > 2 && subject.style.channel.is_none();
        let colours = if is_colour { ColourMap::Grey } else { subject.style.colours };
        if colours != ColourMap::Grey || [first, last] != [0.0, 255.0] {
            ui.label(RichText::new(brief(last)).small().weak());
            bar(&mut ui, colours, (strip.width() / 6.0).clamp(24.0, 110.0));
            ui.label(RichText::new(brief(first)).small().weak());
        }
    }
    if subject.is_out_of_date {
        ui.label(RichText::new("out of date").color(ui.visuals().warn_fg_color));
    }
    ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| ui.add(egui::Label::new(name).truncate()));
}

/// Two or three digits.
fn brief(value: f32) -> String {
    match value.abs() {
        0.0 => "0".into(),
        0.01..10.0 => ((value * 100.0).round() / 100.0).to_string(),
        10.0..1e5 => format!("{value:.0}"),
        _ => format!("{value:.1e}"),
    }
}

fn bar(ui: &mut Ui, colours: ColourMap, width: f32) {
    let (rect, mut mesh) = (ui.allocate_exact_size(vec2(width, 8.0), Sense::hover()).0, Mesh::default());
    for step in 0..=SEGMENTS {
        let share = step as f32 / SEGMENTS as f32;
        let [r, g, b] = colours.colour(share.into());
        for down in [0.0, 1.0] {
            mesh.colored_vertex(rect.lerp_inside(vec2(share, down)), Color32::from_rgb(r, g, b));
        }
        if step > 0 {
            mesh.indices.extend([2, 1, 0, 2, 3, 1].map(|corner| 2 * step - 2 + corner));
        }
    }
    ui.painter().add(mesh);
    ui.painter().rect_stroke(rect, 0.0, ui.visuals().window_stroke, egui::StrokeKind::Outside);
}
