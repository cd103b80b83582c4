//! The menu that adds each channel's mean to the table, and sets limits on it.

use eframe::egui::containers::menu::{MenuButton, MenuConfig};
use eframe::egui::{DragValue, PopupCloseBehavior, Ui};
use matchlight_core::objects::{Column, Limit};
use matchlight_engine::project::Edit;
use matchlight_engine::steps::{Action, MatchStep};

use crate::app::{Context, theme, widgets};

pub fn menu(ui: &mut Ui, context: &Context<'_>) {
    let Some((name, before)) = context.counted_step().zip(context.matching()) else {
        return;
    };
    let config = MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    MenuButton::new("Means…").config(config).ui(ui, |ui| {
        // A menu hides the fields' frames.
        ui.visuals_mut().widgets.inactive.weak_bg_fill = theme::colours(ui).hovered;
        let mut step = before.clone();
        let mut is_on = step.has_means();
        if ui.checkbox(&mut is_on, "Measure each channel's mean").changed() {
            step.settings.means = is_on;
            step.limits.retain(|limit| limit.channel().is_none());
        }
        if before.has_means() && is_on {
            widgets::section(ui, "Count only if");
            let channels = context.mean_channels().max(
                step.limits
                    .iter()
                    .filter_map(Limit::channel)
                    .max()
                    .map_or(0, |last| last + 1),
            );
            (0..channels.min(4)).for_each(|channel| limit(ui, context, &mut step, channel));
        }
        if step != *before {
            context.send(Edit::Set {
                step: name.into(),
                action: Action::Match(step),
            });
        }
    });
}

fn limit(ui: &mut Ui, context: &Context<'_>, step: &mut MatchStep, channel: u32) {
    let means: Vec<_> = context
        .matches()
        .iter()
        .filter_map(|found| found.mean(channel))
        .map(f64::from)
        .collect();
    let [low, high] = [f64::min, f64::max].map(|pick| means.iter().copied().reduce(pick).unwrap_or(0.0));
    // Rounded outwards, so that ticking the box drops nothing.
    let unit = 10.0_f64.powf((low.abs().max(high.abs()).max(1e-30).log10() - 2.0).floor());
    let column = Column::Mean(channel);
    let all = Limit {
        column,
        from: (low / unit).floor() * unit,
        to: (high / unit).ceil() * unit,
    };
    let before = step.limits.iter().find(|limit| limit.column == column).copied();
    let (mut edited, title) = (before, &column.to_string());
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
        step.limits.retain(|limit| limit.column != column);
        step.limits.extend(edited);
        step.settings.means = true;
    }
}

impl Context<'_> {
    /// How many channels the matches on show have means for.
    pub fn mean_channels(&self) -> u32 {
        self.listed().map_or(0, |listed| listed.set.mean_channels)
    }
}
