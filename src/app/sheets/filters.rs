//! The picture under each filter, live, and the other kinds of step.

use eframe::egui::{self, Color32, Rect, Sense, Ui};
use glam::DVec2;
use matchlight_engine::project::NewStep;

use super::{close_with, heading, tile};
use crate::app::dialogs::Purpose;
use crate::app::previews::{FILTERS, sized};
use crate::app::view_state::ViewChange;
use crate::app::viewer::{Layer, Subject, View};
use crate::app::{Command, Context, theme, thumbnails, widgets};

/// The largest part of a picture that is previewed, in pixels. In a larger part, a small filter would seem to do
/// nothing.
pub const LARGEST_PART: DVec2 = DVec2::new(2.0 * tile::PICTURE.x as f64, 2.0 * tile::PICTURE.y as f64);

const OTHERS: [(&str, Command); 8] = [
    ("Blobs", Command::Add(NewStep::Blobs)),
    ("Pixel math", Command::Add(NewStep::Math)),
    ("Align", Command::Align),
    ("Subtract background", Command::Add(NewStep::Background)),
    ("Kernel…", Command::Ask(Purpose::AddKernel)),
    ("Image…", Command::Ask(Purpose::AddImage)),
    ("Examples…", Command::Ask(Purpose::AddTemplates)),
    ("Orbital", Command::Add(NewStep::Orbital)),
];

#[derive(Default)]
pub struct Gallery([Layer; FILTERS.len() + 1]);

impl Gallery {
    pub fn show(&mut self, ui: &mut Ui, context: &Context<'_>) {
        let size = context.view.preferences.filter_size;
        heading(ui, context, tile::width(self.0.len()), "Add a step", |ui| {
            size_slider(ui, context, size);
        });
        tile::grid(ui, self.0.len(), |ui, index| {
            let paint = |ui: &Ui, room| paint(ui, context, &mut self.0[index], index, room);
            let Some(&(op, name, purpose)) = index.checked_sub(1).map(|index| &FILTERS[index]) else {
                tile::show(ui, Sense::hover(), "As it is", "The middle of the view", paint);
                return;
            };
            let settings = sized(op, size);
            let remark = if op.takes_sigma() {
                format!("{purpose}, sigma {}", settings.sigma)
            } else {
                purpose.into()
            };
            if tile::show(ui, Sense::click(), name, &remark, paint).clicked() {
                close_with(context, Command::Add(NewStep::Filter(settings)));
            }
        });
        ui.horizontal(|ui| {
            ui.weak("Or add");
            for (title, command) in OTHERS {
                if ui
                    .add_enabled(command.is_enabled(context), egui::Button::new(title))
                    .clicked()
                {
                    close_with(context, command);
                }
            }
        });
    }
}

fn size_slider(ui: &mut Ui, context: &Context<'_>, mut size: u32) {
    ui.add_space(theme::GAP);
    ui.spacing_mut().slider_width = 200.0;
    if widgets::odd_slider(ui, &mut size, 3..=63)
        .accessible_name("Filter size")
        .changed()
    {
        context.send(ViewChange::FilterSize(size));
    }
    ui.label("Size");
}

fn paint(ui: &Ui, context: &Context<'_>, layer: &mut Layer, index: usize, room: Rect) {
    thumbnails::paint(ui, room, None, 1.0);
    let Some(preview) = context.results.gallery() else {
        return;
    };
    let subject = Subject::new(context, &preview.live, &preview.names[index]);
    let Some(image) = subject.image() else {
        let (word, weak) = (
            if subject.error.is_some() { "No preview" } else { "…" },
            theme::colours(ui).weak,
        );
        widgets::line(ui, room, egui::Align2::CENTER_CENTER, word, theme::small(), weak);
        return;
    };
    let view = View::fitting(image, subject.style, room.size() * ui.pixels_per_point());
    if let Some((texture, _)) = layer.update(context.graphics, &view) {
        let shape =
            egui::epaint::RectShape::filled(room, theme::RADIUS, Color32::WHITE.gamma_multiply(subject.opacity()));
        ui.painter().add(shape.with_texture(texture, thumbnails::WHOLE));
    }
}
