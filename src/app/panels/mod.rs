//! Everything round the viewer. A panel keeps only what its own widgets need, and changes nothing else.

mod advice;
mod classes;
mod comparison;
mod count;
mod counts;
mod cutouts;
mod dock;
pub mod inspector;
mod levels;
mod lineages;
mod measuring;
mod menu;
mod motion;
mod plots;
mod review;
mod scrubber;
mod status;
mod steps;
mod strip;
mod table;
mod timing;
mod toasts;
mod tools;
mod zones;

use eframe::egui::{self, Panel, Ui};

use super::settings::Layout;
use super::view_state::Tab;
use super::{Context, Message, theme, thumbnails};

/// The lower panel leaves the picture at least this.
const LOWEST_PICTURE: f32 = 200.0;

/// What the bars say of the viewer and of work in the background.
pub struct Readout<'a> {
    pub zoom: f64,
    pub probe: &'a [String],
    pub activity: Option<&'a str>,
}

#[derive(Default)]
pub struct Panels {
    menu: menu::MenuBar,
    steps: steps::StepList,
    inspector: inspector::Inspector,
    dock: dock::Dock,
    scrubber: scrubber::Scrubber,
    previews: thumbnails::OfSteps,
    pub toasts: toasts::Toasts,
}

impl Panels {
    pub fn show(&mut self, ui: &mut Ui, context: &Context<'_>, readout: &Readout<'_>) {
        let mut layout = context.settings().layout;
        layout.is_maximised = ui
            .input(|input| input.viewport().maximized)
            .unwrap_or(layout.is_maximised);
        if !layout.is_maximised {
            layout.window = (ui.ctx().content_rect().size() * ui.ctx().zoom_factor()).round().into();
        }
        self.menu.name_window(ui.ctx(), context);
        self.scrubber.play(context);
        if !context.view.preferences.hides_panels {
            self.surround(ui, context, readout, &mut layout);
        }
        if layout != context.settings().layout {
            context.send(Message::Layout(layout));
        }
    }

    fn surround(&mut self, ui: &mut Ui, context: &Context<'_>, readout: &Readout<'_>, layout: &mut Layout) {
        Panel::top("menu")
            .frame(theme::bar(ui))
            .show(ui, |ui| menu::show(ui, context, readout));
        let status = Panel::bottom("status").frame(theme::bar(ui).inner_margin(egui::Margin::symmetric(8, 1)));
        status.show(ui, |ui| status::show(ui, context, readout, &self.toasts));
        if context.recipe.steps.is_empty() {
            return;
        }
        let rail = Panel::left("tools")
            .frame(theme::panel(ui).inner_margin(2.0))
            .resizable(false);
        rail.exact_size(tools::WIDTH).show(ui, |ui| tools::show(ui, context));
        if !layout.is_side_folded {
            let side = Panel::right("side")
                .frame(theme::panel(ui).inner_margin(0.0))
                .resizable(true);
            let side = side
                .default_size(layout.side_width)
                .size_range(Layout::default().side_width..=440.0);
            layout.side_width = side.show(ui, |ui| self.side(ui, context)).response.rect.width().round();
        }
        self.lower(ui, context, layout);
        if scrubber::applies(context) {
            Panel::bottom("frames")
                .frame(theme::bar(ui))
                .show(ui, |ui| scrubber::show(ui, context));
        }
    }

    fn side(&mut self, ui: &mut Ui, context: &Context<'_>) {
        let ui = &mut contained(ui);
        theme::panel(ui).show(ui, |ui| self.steps.show(ui, context, &mut self.previews));
        ui.add(egui::Separator::default().spacing(0.0));
        if context.counted_step().is_some() {
            theme::panel(ui)
                .inner_margin(egui::Margin::symmetric(8, 0))
                .show(ui, |ui| count::show(ui, context));
            ui.add(egui::Separator::default().spacing(0.0));
            // What comes and goes lies at the foot, where it moves no control.
            let foot = Panel::bottom("next").frame(theme::panel(ui)).resizable(false);
            foot.show(ui, |ui| count::next_steps(ui, context));
            if advice::applies(context) {
                let frame = theme::panel(ui).inner_margin(egui::Margin::symmetric(8, 6));
                Panel::bottom("advice")
                    .frame(frame)
                    .resizable(false)
                    .show(ui, |ui| advice::show(ui, context));
            }
        }
        egui::ScrollArea::vertical()
            .auto_shrink(false)
            .min_scrolled_height(0.0)
            .show(ui, |ui| {
                theme::panel(ui).show(ui, |ui| {
                    ui.set_width(ui.available_width());
                    self.inspector.show(ui, context);
                });
            });
    }

    /// The strip has a height of its own, since it needs less than a table.
    fn lower(&mut self, ui: &mut Ui, context: &Context<'_>, layout: &mut Layout) {
        if layout.is_dock_folded {
            Panel::bottom("tabs")
                .frame(theme::bar(ui))
                .show(ui, |ui| dock::tabs(ui, context));
            return;
        }
        // The levels need less than a table too, and leave more to the 3D view.
        let mut levels_height = 200.0;
        let (id, height, least) = match dock::shown_tab(context) {
            Tab::Pictures => ("strip", &mut layout.strip_height, Layout::default().strip_height),
            Tab::Levels => ("levels", &mut levels_height, 150.0),
            _ => ("dock", &mut layout.dock_height, 150.0),
        };
        let panel = Panel::bottom(id)
            .frame(theme::bar(ui))
            .resizable(true)
            .default_size(*height);
        let shown = panel
            .size_range(least..=least.max(ui.available_height() - LOWEST_PICTURE))
            .show(ui, |ui| {
                dock::tabs(ui, context);
                self.dock.show(&mut contained(ui), context, &mut self.previews);
            });
        *height = shown.response.rect.height().round();
    }
}

/// The rest of a panel. Whatever goes in it, the panel keeps the size that the user gave it.
fn contained(ui: &mut Ui) -> Ui {
    let room = ui.available_rect_before_wrap();
    ui.expand_to_include_rect(room);
    let mut child = ui.new_child(egui::UiBuilder::new().max_rect(room));
    child.shrink_clip_rect(room.expand(2.0));
    child
}
