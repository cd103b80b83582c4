//! The sheet of keys and gestures.

use eframe::egui::{self, Align2, Ui, vec2};

use super::heading;
use crate::app::theme::{self, GAP};
use crate::app::{Command, Context, widgets};

const WIDTH: f32 = 920.0;
const GESTURES: [(&str, &str); 15] = [
    ("Draw an example", "Drag"),
    ("Draw one more", "Shift+drag"),
    ("Remove, with the Add tool", "Right-click"),
    ("Hide the marks for a moment", "Hold Space"),
    ("Leave out, with that tool", "Draw round it"),
    ("Move or resize its box", "Drag the box or an edge"),
    ("Nudge the box", "Alt+arrows"),
    ("Resize it by a pixel", "Shift+arrows"),
    ("Zoom about the pointer", "Scroll"),
    ("Pan with any tool", "Right or middle drag"),
    ("Flip for a moment", "Hold I"),
    ("Go to a picture", "1 to 9"),
    ("Change a picture's role", "Drag it in the strip"),
    ("Rename a step", "Double-click it"),
    ("Reach the controls by key", "Shift+Tab"),
];

pub fn show(ui: &mut Ui, context: &Context<'_>) {
    heading(ui, context, WIDTH, "Drop pictures, drag a box, read the count", |_| {});
    let keys = Command::listed()
        .chain([&Command::Delete])
        .map(|command| (command.label(), widgets::keys(ui.ctx(), command)));
    let gestures = GESTURES.iter().map(|&(what, how)| (what, how.to_owned()));
    let rows: Vec<_> = gestures.chain(keys.filter(|(_, keys)| !keys.is_empty())).collect();
    ui.spacing_mut().item_spacing = vec2(4.0 * GAP, 0.0);
    ui.columns(3, |columns| {
        for (ui, rows) in columns.iter_mut().zip(rows.chunks(rows.len().div_ceil(3))) {
            for (what, how) in rows {
                let (row, response) =
                    ui.allocate_exact_size(vec2(ui.available_width(), theme::ROW - 2.0), egui::Sense::hover());
                widgets::name(&response, egui::Role::Label, &format!("{what}: {how}"));
                let colours = theme::colours(ui);
                let keys = widgets::line(ui, row, Align2::RIGHT_CENTER, how, theme::body(), colours.accent);
                let (room, what) = (row.with_max_x(keys.left() - GAP), what.trim_end_matches('…'));
                widgets::line(ui, room, Align2::LEFT_CENTER, what, theme::body(), colours.text);
            }
        }
    });
}
