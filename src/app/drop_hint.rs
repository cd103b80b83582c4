//! Says what a drop will do, while the files hover over the window.

use std::path::{Path, PathBuf};

use eframe::egui::{self, Align2};

use super::{Context, theme};
use crate::background::{Pending, in_background, take_ready};
use crate::formats;
use crate::project::roles::could_be_template;

#[derive(Default)]
pub struct DropHint {
    hovering: Vec<PathBuf>,
    looking: Option<Pending<&'static str>>,
    hint: &'static str,
}

fn hint(paths: &[PathBuf], scene: Option<[u32; 2]>) -> &'static str {
    let is_template =
        |path: &Path| formats::peek_size(path).zip(scene).is_some_and(|(size, scene)| could_be_template(size, scene));
    match paths {
        [only] if only.is_dir() => "Drop to open the folder as frames, or as templates if they are small",
        [only] if formats::extension(only) == "toml" => "Drop to open the recipe",
        [only] if formats::waves::is_wavefunction(only) => "Drop to slice the wavefunction",
        [only] if is_template(only) => "Drop to look for it in the scene",
        [_] => "Drop to open it as the scene",
        _ => "Drop to open: the largest as the scene or frames, smaller ones as templates",
    }
}

impl DropHint {
    pub fn show(&mut self, egui: &egui::Context, context: &Context<'_>) {
        let hovering: Vec<_> = egui
            .input(|input| input.raw.hovered_files.iter().map(|file| file.path.clone().unwrap_or_default()).collect());
        if hovering.is_empty() {
            *self = Self::default();
            return;
        }
        if hovering != self.hovering {
            let (paths, scene) = (hovering.clone(), context.scene_size().filter(|_| !context.recipe.is_sample()));
            *self =
                Self { hovering, looking: Some(in_background(move || Ok(hint(&paths, scene)))), hint: "Drop to open" };
        }
        if self.looking.is_some() {
            context.graphics.keep_busy();
        }
        self.hint = take_ready(&mut self.looking).and_then(Result::ok).unwrap_or(self.hint);

        let painter = egui.layer_painter(egui::LayerId::new(egui::Order::Foreground, egui::Id::unique("drop")));
        painter.rect_filled(egui.content_rect(), 0.0, theme::VEIL);
        let label = egui::Label::new(egui::RichText::new(self.hint).heading()).extend();
        egui::Area::new(egui::Id::unique("drop hint"))
            .order(egui::Order::Tooltip)
            .anchor(Align2::CENTER_CENTER, [0.0; 2])
            .show(egui, |ui| egui::Frame::popup(ui.style()).inner_margin(24).show(ui, |ui| ui.add(label)));
    }
}
