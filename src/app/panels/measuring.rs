//! The menu that adds sizes and means to the table, and sets limits on them.

use eframe::egui::containers::menu::{MenuButton, MenuConfig};
use eframe::egui::{DragValue, PopupCloseBehavior, Ui};
use matchlight_core::objects::{Column, Limit, Row, Size};
use matchlight_engine::project::Edit;
use matchlight_engine::steps::Action;

use crate::app::{Context, theme, widgets};

const AWAY_FROM_BORDER: Limit = Limit {
    column: Column::OnBorder,
    from: 0.0,
    to: 0.0,
};

pub fn menu(ui: &mut Ui, context: &Context<'_>) {
    let Some((name, before)) = context
        .counted_step()
        .and_then(|name| Some((name, context.recipe.action(name)?)))
    else {
        return;
    };
    let config = MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    MenuButton::new("Measure…").config(config).ui(ui, |ui| {
        // A menu hides the fields' frames.
        ui.visuals_mut().widgets.inactive.weak_bg_fill = theme::colours(ui).hovered;
        let mut action = before.clone();
        match &mut action {
            Action::Match(step) => {
                let mut has_sizes = step.settings.measure && step.settings.has_outlines();
                if ui.checkbox(&mut has_sizes, "Outline and measure each match").changed() {
                    step.settings.measure = has_sizes;
                    step.settings.outlines = has_sizes && !step.settings.is_by_objects();
                    step.limits.retain(|limit| has_sizes || !limit.column.needs_outline());
                    step.classes
                        .retain(|class| has_sizes || class.limits.iter().all(|limit| !limit.column.needs_outline()));
                }
                let mut has_means = step.has_means();
                if !step.settings.measure && ui.checkbox(&mut has_means, "Measure each channel's mean").changed() {
                    step.settings.means = has_means;
                    step.limits.retain(|limit| limit.channel().is_none());
                }
                limits(ui, context, &mut step.limits);
                step.settings.means |= has_means && !step.has_means();
            }
            Action::Blobs(step) => {
                ui.checkbox(&mut step.measure, "Measure sizes and means");
                limits(ui, context, &mut step.keep);
            }
            _ => {}
        }
        if action != *before {
            context.send(Edit::Set {
                step: name.into(),
                action,
            });
        }
    });
}

/// Offers a limit on each column that has been measured, and shows any other that is set.
fn limits(ui: &mut Ui, context: &Context<'_>, limits: &mut Vec<Limit>) {
    let in_unit = context.pixel_size().is_some();
    let sizes = [Size::Area, Size::Diameter, Size::MajorAxis, Size::MinorAxis];
    let sizes = sizes.map(if in_unit { Column::InUnit } else { Column::InPixels });
    let is_outlined = context
        .listed()
        .is_some_and(|listed| listed.set.measurements.has_outlines());
    let mut columns: Vec<_> = sizes.into_iter().filter(|_| is_outlined).collect();
    columns.extend((0..context.mean_channels()).map(Column::Mean));
    for limit in limits.iter().filter(|limit| **limit != AWAY_FROM_BORDER) {
        if !columns.contains(&limit.column) {
            columns.push(limit.column);
        }
    }
    widgets::section(ui, "Count only if");
    for column in columns {
        limit(ui, context, limits, column);
    }
    let mut is_on = limits.contains(&AWAY_FROM_BORDER);
    if ui.checkbox(&mut is_on, "It does not touch the border").changed() {
        limits.retain(|limit| limit.column != Column::OnBorder);
        limits.extend(is_on.then_some(AWAY_FROM_BORDER));
    }
}

fn limit(ui: &mut Ui, context: &Context<'_>, limits: &mut Vec<Limit>, column: Column) {
    let values = context.listed().map_or_else(Vec::new, |listed| {
        let row = |found| Row {
            pixel_size: context.pixel_size(),
            ..Row::new(found, &listed.set.measurements)
        };
        listed
            .set
            .matches
            .iter()
            .filter_map(|found| column.cell(&row(found)).number())
            .collect()
    });
    let [low, high] = [f64::min, f64::max].map(|pick| values.iter().copied().reduce(pick).unwrap_or(0.0));
    // Rounded outwards, so that ticking the box drops nothing.
    let unit = 10.0_f64.powf((low.abs().max(high.abs()).max(1e-30).log10() - 2.0).floor());
    let all = Limit {
        column,
        from: (low / unit).floor() * unit,
        to: (high / unit).ceil() * unit,
    };
    let before = limits.iter().find(|limit| limit.column == column).copied();
    let (mut edited, title) = (before, &context.column_title(column));
    widgets::optional(ui, title, &mut edited, all, |ui, limit| {
        let field = |value| {
            DragValue::new(value)
                .speed(unit / 2.0)
                .custom_formatter(|value, _| widgets::number(value))
        };
        ui.add(field(&mut limit.from)).accessible_name(format!("{title} from"));
        ui.label("to");
        ui.add(field(&mut limit.to)).accessible_name(format!("{title} to"));
    });
    if edited != before {
        limits.retain(|limit| limit.column != column);
        limits.extend(edited);
    }
}

impl Context<'_> {
    /// How many channels the matches on show have means for.
    pub fn mean_channels(&self) -> u32 {
        self.listed().map_or(0, |listed| listed.set.mean_channels)
    }
}
