//! The tools above the panes, and one line on what to do next.

use eframe::egui::{self, RichText, Ui};
use lucide_icons::Icon;

use crate::Suggestion;
use crate::app::results::Advice;
use crate::app::view_state::{Compare, Tool};
use crate::app::{Command, Context, theme, widgets};
use crate::project::Edit;
use crate::project::recipe::Action;

const GROUPS: [&[(Icon, Command)]; 3] = [
    &[
        (Icon::SquareDashedMousePointer, Command::Tool(Tool::Template)),
        (Icon::Crop, Command::Tool(Tool::Region)),
        (Icon::Ruler, Command::Tool(Tool::Profile)),
        (Icon::Hand, Command::Tool(Tool::Pan)),
    ],
    &[
        (Icon::Columns2, Command::Compare(Compare::SideBySide)),
        (Icon::Layers, Command::Compare(Compare::Overlay)),
        (Icon::SquareSplitHorizontal, Command::Compare(Compare::Wipe)),
        (Icon::LayoutGrid, Command::Compare(Compare::Methods)),
    ],
    &[(Icon::Maximize, Command::Fit), (Icon::ScanSearch, Command::ActualSize)],
];

pub fn show(ui: &mut Ui, context: &Context<'_>, zoom: f64) {
    egui::Panel::top("tools").frame(theme::bar(ui)).show(ui, |ui| {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            for (index, group) in GROUPS.into_iter().enumerate() {
                if index > 0 {
                    ui.add(egui::Separator::default().spacing(12.0));
                }
                for (icon, command) in group {
                    widgets::command_icon(ui, context, *icon, command);
                }
            }
            ui.label(RichText::new(format!(" {:.0}%", zoom * f64::from(ui.pixels_per_point()) * 100.0)).weak());
        });
        ui.horizontal(|ui| match context.results.advice() {
            Advice::Try(suggestion) => offer(ui, context, suggestion),
            _ => {
                ui.add(egui::Label::new(hint(ui, context)).truncate());
            }
        });
    });
}

fn offer(ui: &mut Ui, context: &Context<'_>, suggestion: &Suggestion) {
    ui.label(RichText::new(suggestion.to_string()).color(theme::accent(ui)));
    if ui.button("Search that way").clicked()
        && let Some((name, step)) = context.active_match().zip(context.matching())
    {
        let mut step = step.clone();
        step.settings.angles = suggestion.angles;
        step.settings.scales = suggestion.scales;
        context.send(Edit::Set { step: name.into(), action: Action::Match(step) });
    }
}

fn hint(ui: &Ui, context: &Context<'_>) -> RichText {
    let output = context.active_match().and_then(|name| context.output(name));
    let blank = output.and_then(|output| output.scores()?.blank());
    let is_ambiguous = output.and_then(|output| output.matches.as_ref()).is_some_and(|set| set.is_ambiguous());
    let is_orbital = context.selected().is_some_and(|step| matches!(step.action, Action::Orbital { .. }));
    let warning = |text: &str| RichText::new(text).color(ui.visuals().warn_fg_color);
    let invitation = |text: &str| RichText::new(text).color(theme::accent(ui));
    let quiet = |text: &str| RichText::new(text).weak();
    match (blank, context.view.tool) {
        (Some(blank), _) => warning(&widgets::sentence(blank)),
        (_, Tool::Region) => quiet("Drag round the part to search."),
        (_, Tool::Profile) => quiet("Drag a line to plot the values along it."),
        _ if is_ambiguous => warning("The template is ambiguous: it fits as well when shifted. Include a corner."),
        _ if matches!(context.results.advice(), Advice::GivenUp) => {
            quiet("Trying other sizes and turns took too long. Tick Angles or Scales to search them.")
        }
        _ if is_orbital => quiet("Sweep the plane, or show the error and change the mesh."),
        _ if context.recipe.steps.is_empty() => invitation("Drop a picture, or choose one with File > Open."),
        _ if context.recipe.is_sample() => invitation("Drag a box round any one thing, or drop a picture of your own."),
        _ if context.matching().is_none() => invitation("Drag a box round one of the things to find."),
        _ => quiet("Drag the box to move it, or drag a new one. Shift+drag adds a template."),
    }
}
