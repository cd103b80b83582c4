//! The tools above the panes, and one line on what to do next.

use eframe::egui::{self, RichText, Ui};
use lucide_icons::Icon;

use super::{Compare, Tool};
use crate::app::{App, Command, theme, widgets};
use crate::recipe::Action;

impl App {
    pub(super) fn toolbar(&mut self, ui: &mut Ui) {
        let groups = [
            vec![
                (Icon::SquareDashedMousePointer, Command::Tool(Tool::Template)),
                (Icon::Crop, Command::Tool(Tool::Region)),
                (Icon::Ruler, Command::Tool(Tool::Profile)),
                (Icon::Hand, Command::Tool(Tool::Pan)),
            ],
            vec![
                (Icon::Columns2, Command::Compare(Compare::SideBySide)),
                (Icon::Layers, Command::Compare(Compare::Overlay)),
                (Icon::SquareSplitHorizontal, Command::Compare(Compare::Wipe)),
                (Icon::LayoutGrid, Command::Compare(Compare::Methods)),
            ],
            vec![(Icon::Maximize, Command::Fit), (Icon::ScanSearch, Command::ActualSize)],
        ];
        egui::Panel::top("tools").frame(theme::bar(ui)).show(ui, |ui| {
            ui.horizontal(|ui| {
                ui.spacing_mut().item_spacing.x = 2.0;
                for (index, group) in groups.iter().enumerate() {
                    if index > 0 {
                        ui.add(egui::Separator::default().spacing(12.0));
                    }
                    for (icon, command) in group {
                        self.command_icon(ui, *icon, command);
                    }
                }
                ui.label(
                    RichText::new(format!(
                        " {:.0}%",
                        self.viewer.camera.zoom * f64::from(ui.pixels_per_point()) * 100.0
                    ))
                    .weak(),
                );
            });
            ui.horizontal(|ui| self.advice(ui));
        });
    }

    fn advice(&mut self, ui: &mut Ui) {
        if let Some(offer) = self.suggester.offer.clone() {
            ui.label(RichText::new(&offer.text).color(theme::accent(ui)));
            if let (true, Some(step)) = (ui.button("Search that way").clicked(), self.document.matching_mut()) {
                (step.settings.angles, step.settings.scales) = (offer.angles, offer.scales);
            }
            return;
        }
        let matched = self.matched();
        let note = matched.and_then(|matched| matched.map.blank_reason());
        let is_ambiguous = matched.is_some_and(|matched| matched.listing.is_ambiguous(matched.map.method));
        let is_orbital = self.document.selected().is_some_and(|step| matches!(step.action, Action::Orbital { .. }));
        let text = match (note, self.viewer.tool) {
            (Some(note), _) => RichText::new(widgets::sentence(note)).color(ui.visuals().warn_fg_color),
            (_, Tool::Region) => RichText::new("Drag round the part to search.").weak(),
            (_, Tool::Profile) => RichText::new("Drag a line to plot the values along it.").weak(),
            _ if is_ambiguous => {
                RichText::new("The template is ambiguous: it fits as well when shifted. Include a corner.")
                    .color(ui.visuals().warn_fg_color)
            }
            _ if is_orbital => RichText::new("Sweep the plane, or show the error and change the mesh.").weak(),
            _ if self.document.is_sample() => {
                RichText::new("Drag a box round any one thing, or drop a picture of your own.").color(theme::accent(ui))
            }
            _ if self.document.matching().is_none() => {
                RichText::new("Drag a box round one of the things to find.").color(theme::accent(ui))
            }
            _ => RichText::new("Drag the box to move it, or drag a new one. Shift+drag adds a template.").weak(),
        };
        ui.add(egui::Label::new(text).truncate());
    }
}
