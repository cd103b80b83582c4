//! Says what a drop will do, while the files hover over the window.

use std::path::PathBuf;

use eframe::egui::{self, Align2};
use matchlight_core::background::{Pending, in_background, take_ready};
use matchlight_core::formats;

use super::{Context, theme};

#[derive(Default)]
pub struct DropHint {
    hovering: Vec<PathBuf>,
    looking: Option<Pending<String>>,
    hint: String,
}

fn hint(paths: &[PathBuf]) -> String {
    match paths {
        [only] if only.is_dir() => "Drop to add the folder's pictures".into(),
        [only] if formats::extension(only) == "toml" => "Drop to open the recipe".into(),
        [only] if formats::waves::is_wavefunction(only) => "Drop to slice the wavefunction".into(),
        [_] => "Drop to add the picture".into(),
        _ => format!("Drop to add {} pictures", paths.len()),
    }
}

impl DropHint {
    pub fn show(&mut self, egui: &egui::Context, context: &Context<'_>) {
        let hovering: Vec<_> = egui.input(|input| {
            input
                .raw
                .hovered_files
                .iter()
                .map(|file| file.path.clone().unwrap_or_default())
                .collect()
        });
        if hovering.is_empty() {
            *self = Self::default();
            return;
        }
        if hovering != self.hovering {
            let paths = hovering.clone();
            *self = Self {
                hovering,
                looking: Some(in_background(move || Ok(hint(&paths)))),
                hint: "Drop to open".into(),
            };
        }
        if self.looking.is_some() {
            context.graphics.keep_busy();
        }
        if let Some(Ok(hint)) = take_ready(&mut self.looking) {
            self.hint = hint;
        }

        let painter = egui.layer_painter(egui::LayerId::new(egui::Order::Foreground, egui::Id::unique("drop")));
        painter.rect_filled(egui.content_rect(), 0.0, theme::VEIL);
        let label = egui::Label::new(egui::RichText::new(&self.hint).heading()).extend();
        egui::Area::new(egui::Id::unique("drop hint"))
            .order(egui::Order::Tooltip)
            .anchor(Align2::CENTER_CENTER, [0.0; 2])
            .show(egui, |ui| theme::sheet(egui).show(ui, |ui| ui.add(label)));
    }
}
