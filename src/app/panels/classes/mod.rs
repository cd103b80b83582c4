//! Classes of objects, each with its share, beside a plot of the columns that they are limited by.

mod plot;

use eframe::egui::{self, RichText, Ui, UiBuilder};
use lucide_icons::Icon;
use matchlight_core::formats::annotate::colour_of;
use matchlight_core::objects::{Class, Column, Limit, Row, Size};
use matchlight_engine::project::Edit;
use matchlight_engine::steps::Action;
use strum::IntoEnumIterator;

use crate::app::theme::{self, GAP};
use crate::app::{Context, widgets};
use crate::{FrameMatches, Match};

const LIST_WIDTH: f32 = 300.0;

#[derive(Default)]
pub struct Classes {
    /// The columns across the plot and up it. Without the second, the plot is a histogram.
    axes: [Option<Column>; 2],
    /// The class whose limits can be dragged.
    chosen: usize,
    plot: plot::Plot,
}

fn value(frame: &FrameMatches, column: Column, found: &Match) -> Option<f64> {
    let row = Row {
        pixel_size: frame.pixel_size.as_ref(),
        ..Row::new(found, &frame.measurements)
    };
    column.cell(&row).number().filter(|value| value.is_finite())
}

/// A class's limits in words.
fn limits_of(context: &Context<'_>, class: &Class) -> String {
    let in_words = |limit: &Limit| {
        let (title, [from, to]) = (
            context.column_title(limit.column),
            [limit.from, limit.to].map(widgets::number),
        );
        match (limit.from.is_finite(), limit.to.is_finite()) {
            (true, true) => Some(format!("{title} from {from} to {to}")),
            (true, false) => Some(format!("{title} from {from}")),
            (false, true) => Some(format!("{title} up to {to}")),
            (false, false) => None,
        }
    };
    class
        .limits
        .iter()
        .filter_map(in_words)
        .collect::<Vec<_>>()
        .join(", and ")
}

fn measured(context: &Context<'_>, frame: &FrameMatches) -> Vec<Column> {
    let sizes = Size::iter().map(if frame.pixel_size.is_some() {
        Column::InUnit
    } else {
        Column::InPixels
    });
    let others = [
        Column::Score,
        Column::Angle,
        Column::Scale,
        Column::CenterX,
        Column::CenterY,
    ];
    let all = sizes
        .chain((0..context.mean_channels()).map(Column::Mean))
        .chain(others);
    let varies = |column: &Column| {
        let mut values = frame.matches.iter().filter_map(|found| value(frame, *column, found));
        values.next().is_some_and(|first| values.any(|other| other != first))
    };
    let mut columns: Vec<_> = all.filter(varies).collect();
    for limit in context.classes().iter().flat_map(|class| &class.limits) {
        if !columns.contains(&limit.column) {
            columns.push(limit.column);
        }
    }
    columns
}

impl Classes {
    pub fn show(&mut self, ui: &mut Ui, context: &Context<'_>) {
        let (frame, mut classes) = (context.frame_matches(), context.classes().to_vec());
        let columns = frame.as_ref().map(|frame| measured(context, frame)).unwrap_or_default();
        self.chosen = self.chosen.min(classes.len().saturating_sub(1));
        let limited = classes
            .get(self.chosen)
            .and_then(|class| Some(class.limits.first()?.column));
        let across = self.axes[0]
            .filter(|column| columns.contains(column))
            .or(limited)
            .or(columns.first().copied());
        let up = self.axes[1].filter(|column| columns.contains(column) && Some(*column) != across);
        let whole = ui.max_rect();
        let (left, right) = whole.split_left_right_at_x(whole.left() + LIST_WIDTH);
        let list = &mut ui.new_child(UiBuilder::new().max_rect(left));
        egui::ScrollArea::vertical().auto_shrink(false).show(list, |ui| {
            self.pickers(ui, context, &columns, [across, up]);
            self.list(ui, context, frame.as_ref(), &mut classes);
            ui.horizontal(|ui| {
                let new = frame.as_ref().zip(across);
                if ui
                    .add_enabled(new.is_some(), egui::Button::new("Add a class"))
                    .clicked()
                {
                    self.chosen = classes.len();
                    classes.extend(new.map(|(frame, column)| next_class(frame, column, &classes)));
                }
                offer_means(ui, context);
            });
        });
        let ui = &mut ui.new_child(UiBuilder::new().max_rect(right.with_min_x(right.left() + GAP)));
        match frame.as_ref().zip(across) {
            Some((frame, across)) => {
                let class = classes.get_mut(self.chosen).map(|class| (self.chosen, class));
                self.plot.show(ui, context, frame, (across, up), class);
            }
            None => widgets::placeholder(ui, "There are too few objects to plot."),
        }
        if classes != context.classes() {
            context.set_classes(classes);
        }
    }

    fn pickers(&mut self, ui: &mut Ui, context: &Context<'_>, columns: &[Column], mut axes: [Option<Column>; 2]) {
        let (before, titled) = (axes, || {
            columns
                .iter()
                .map(|&column| (Some(column), context.column_title(column)))
        });
        widgets::pick(ui, "Plot", &mut axes[0], titled());
        widgets::pick(
            ui,
            "Against",
            &mut axes[1],
            std::iter::once((None, "Number of objects".into())).chain(titled()),
        );
        if axes != before {
            self.axes = axes;
        }
    }

    fn list(&mut self, ui: &mut Ui, context: &Context<'_>, frame: Option<&FrameMatches>, classes: &mut Vec<Class>) {
        for (index, class) in classes.clone().iter().enumerate() {
            ui.push_id(index, |ui| {
                ui.horizontal(|ui| {
                    widgets::colour_swatch(ui, theme::colour(colour_of(0, Some(index), true)));
                    let name = widgets::name_field(ui, &class.name, 104.0);
                    if let Some(name) = name.filter(|name| classes.iter().all(|other| other.name != *name)) {
                        classes[index].name = name;
                    }
                    let share = frame.map_or("…".into(), |frame| frame.share_of(index));
                    let button = egui::Button::selectable(index == self.chosen, RichText::new(&share).strong());
                    let button = ui.add(button.min_size(egui::vec2(ui.available_width() - 34.0, 0.0)));
                    if button
                        .accessible_name(format!("{}: {share}", class.name))
                        .on_hover_text("Drag its limits in the plot")
                        .clicked()
                    {
                        let column = |place: usize| class.limits.get(place).map(|limit| limit.column);
                        (self.chosen, self.axes) = (index, [column(0), column(1)]);
                    }
                    if widgets::icon_button(ui, Icon::X, &format!("Remove {}", class.name), false).clicked() {
                        classes.remove(index);
                    }
                });
            });
            if classes.get(index).is_none_or(|kept| kept.limits != class.limits) {
                break;
            }
            widgets::note(ui, limits_of(context, class));
        }
    }
}

/// It takes over from where the last class ends, or else has the lower half of the objects.
fn next_class(frame: &FrameMatches, column: Column, classes: &[Class]) -> Class {
    let mut values: Vec<_> = frame
        .matches
        .iter()
        .filter_map(|found| value(frame, column, found))
        .collect();
    values.sort_by(f64::total_cmp);
    let earlier = classes.last().and_then(|class| {
        class
            .limits
            .iter()
            .find(|limit| limit.column == column && limit.to.is_finite())
    });
    let middle = plot::rounded(values.get(values.len() / 2).copied().unwrap_or(0.0));
    let [from, to] = earlier.map_or([f64::NEG_INFINITY, middle], |limit| [limit.to, f64::INFINITY]);
    let mut names = (1..=classes.len() + 1).map(|number| format!("class {number}"));
    Class {
        name: names
            .find(|name| classes.iter().all(|class| class.name != *name))
            .unwrap_or_default(),
        limits: vec![Limit { column, from, to }],
    }
}

fn offer_means(ui: &mut Ui, context: &Context<'_>) {
    let Some((name, mut action)) = context
        .counted_step()
        .and_then(|name| Some((name, context.recipe.action(name)?.clone())))
    else {
        return;
    };
    let has_means = match &mut action {
        Action::Match(step) => step.has_means() || std::mem::replace(&mut step.settings.means, true),
        Action::Blobs(step) => std::mem::replace(&mut step.measure, true),
        _ => true,
    };
    if !has_means && ui.button("Measure brightness").clicked() {
        context.send(Edit::Set {
            step: name.into(),
            action,
        });
    }
}
