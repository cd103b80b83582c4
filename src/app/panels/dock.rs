//! The tabs under the viewer.

use eframe::egui::{self, Ui};
use lucide_icons::Icon;
use strum::VariantArray;

use super::{classes, counts, levels, measuring, motion, plots, review, strip, table, timing, zones};
use crate::app::dialogs::Purpose;
use crate::app::ordering::Order;
use crate::app::view_state::{Tab, ViewChange};
use crate::app::{Command, Context, thumbnails, widgets};

#[derive(Default)]
pub struct Dock {
    strip: strip::Strip,
    table: table::Table,
    review: review::Review,
    classes: classes::Classes,
    plots: plots::Plots,
}

fn offered(context: &Context<'_>) -> Vec<Tab> {
    let (sequence, has_objects) = (context.results.sequence(), context.counted_step().is_some());
    let applies = |tab: &Tab| match tab {
        Tab::Pictures => sequence.has_pictures(),
        Tab::Counts => has_objects && !sequence.entries().is_empty(),
        Tab::Matches | Tab::Zones | Tab::Classes => has_objects,
        Tab::Review => context.can_correct(),
        Tab::Motion => has_objects && (context.has_a_movie() || context.tracks()),
        Tab::Levels => levels::applies(context),
        Tab::Plots | Tab::Timing => true,
    };
    Tab::VARIANTS.iter().copied().filter(applies).collect()
}

pub fn shown_tab(context: &Context<'_>) -> Tab {
    let offered = offered(context);
    Some(context.view.preferences.tab)
        .filter(|tab| offered.contains(tab))
        .unwrap_or(offered[0])
}

pub fn tabs(ui: &mut Ui, context: &Context<'_>) {
    let (shown, is_folded) = (shown_tab(context), context.settings().layout.is_dock_folded);
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        for tab in offered(context) {
            if ui
                .selectable_label(tab == shown && !is_folded, <&str>::from(tab))
                .clicked()
            {
                context.send(ViewChange::Tab(tab));
            }
        }
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            ui.spacing_mut().item_spacing.x = 6.0;
            let icon = if is_folded { Icon::ChevronUp } else { Icon::ChevronDown };
            widgets::command_icon(ui, context, icon, &Command::FoldDock);
            if !is_folded {
                controls(ui, context, shown);
            }
        });
    });
}

fn controls(ui: &mut Ui, context: &Context<'_>, tab: Tab) {
    if tab == Tab::Plots && context.view.line.is_some() && ui.button("Export the profile…").clicked() {
        context.send(Command::Ask(Purpose::SaveProfile));
    }
    if tab == Tab::Matches {
        measuring::menu(ui, context);
    }
    let all = context.results.sequence().entries().len();
    if !matches!(tab, Tab::Pictures | Tab::Counts) || (all < 2 && context.view.search.is_empty()) {
        return;
    }
    // In a narrow window the order gives way to the filter, unless it has been changed.
    if ui.available_width() > 160.0 || context.view.preferences.order != Order::default() {
        order(ui, context);
    }
    let mut search = context.view.search.clone();
    let listed = context.results.order().len();
    // In a narrow window the number of pictures gives way, unless some are hidden.
    let has_count = listed < all || ui.available_width() > 160.0;
    let width = (ui.available_width() - if has_count { 72.0 } else { 20.0 }).clamp(40.0, 120.0);
    let field = egui::TextEdit::singleline(&mut search)
        .hint_text("Filter")
        .desired_width(width);
    let field = ui
        .add(field.margin(egui::Margin::symmetric(6, 3)))
        .accessible_name("Filter the pictures");
    if field
        .on_hover_text("Part of a name, a count such as >10 or =0, or both")
        .changed()
    {
        context.send(ViewChange::Search(search));
    }
    let count = if listed == all {
        widgets::pictures(all)
    } else {
        format!("{listed} of {all}")
    };
    if has_count {
        ui.add(egui::Label::new(egui::RichText::new(count).weak()).truncate());
    }
}

fn order(ui: &mut Ui, context: &Context<'_>) {
    let order = context.view.preferences.order;
    let list = egui::ComboBox::from_id_salt("order")
        .width(96.0)
        .selected_text(<&str>::from(order))
        .show_ui(ui, |ui| {
            for &option in Order::VARIANTS {
                if ui.selectable_label(option == order, <&str>::from(option)).clicked() {
                    context.send(ViewChange::Order(option));
                }
            }
        });
    list.response.accessible_name("Order");
}

impl Dock {
    pub fn show(&mut self, ui: &mut Ui, context: &Context<'_>, previews: &mut thumbnails::OfSteps) {
        match shown_tab(context) {
            Tab::Pictures => self.strip.show(ui, context, previews),
            Tab::Counts => counts::show(ui, context),
            Tab::Matches => self.table.show(ui, context),
            Tab::Review => self.review.show(ui, context),
            Tab::Zones => zones::show(ui, context),
            Tab::Classes => self.classes.show(ui, context),
            Tab::Motion => motion::show(ui, context),
            Tab::Levels => levels::show(ui, context),
            Tab::Plots => self.plots.show(ui, context),
            Tab::Timing => timing::show(ui, context),
        }
    }
}
