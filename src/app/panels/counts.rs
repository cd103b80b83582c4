//! The count for each picture and kind, as a table and as bars.

use eframe::egui::{self, RichText, Sense, Ui, UiBuilder};
use egui_extras::{Column, TableBuilder, TableRow};
use egui_plot::{Bar, BarChart, GridMark, VLine};
use matchlight_core::objects::Tally;
use matchlight_engine::project::Frame;
use matchlight_engine::steps::MatchStep;

use crate::app::pictures::Standing;
use crate::app::theme::{self, GAP};
use crate::app::view_state::ViewChange;
use crate::app::{Context, widgets};

/// Each column's title, and its name in the file that is exported.
const TITLES: [(&str, &str); 3] = [("Picture", "file"), ("Page", "page"), ("Kind", "template")];
const SHARE_WIDTH: f32 = 104.0;
/// More bars than this have no room for their names.
const MOST_NAMED: usize = 8;
const NUMBER_WIDTH: f32 = 52.0;

type Number = (&'static str, fn(&Tally) -> usize);

const COUNT: Number = ("count", Tally::count);
const ORIGINS: [Number; 3] = [
    ("found", |tally| tally.found),
    ("added", |tally| tally.added),
    ("rejected", |tally| tally.rejected),
];
const RANGE: [Number; 2] = [("at_least", Tally::at_least), ("at_most", Tally::at_most)];

struct Row<'a> {
    index: usize,
    name: &'a str,
    frame: &'a Frame,
    standing: Standing,
}

pub fn show(ui: &mut Ui, context: &Context<'_>) {
    let (sequence, recipe) = (context.results.sequence(), context.recipe);
    let Some(step) = recipe.counted_step() else {
        return widgets::placeholder(ui, "The match is switched off.");
    };
    let entries = context.results.order().iter().map(|&entry| &sequence.entries()[entry]);
    let frames = entries.flat_map(|entry| entry.frames.clone().map(|index| (index, entry.name.as_str())));
    let row = |(index, name)| Row {
        index,
        name,
        frame: &sequence.frames()[index],
        standing: context.standing(index),
    };
    let rows: Vec<_> = frames.map(row).collect();
    if rows.is_empty() {
        return widgets::placeholder(ui, "No picture passes the filter.");
    }
    let is_uncertain = |row: &Row<'_>| matches!(&row.standing, Standing::Counts(all) if all.iter().any(|tally| tally.range().is_some()));
    let mut numbers = vec![COUNT];
    if recipe.matching(step).is_some_and(MatchStep::has_corrections) {
        numbers.extend(ORIGINS);
    }
    if rows.iter().any(is_uncertain) {
        numbers.extend(RANGE);
    }
    let (left, right) = ui.max_rect().split_left_right_at_fraction(
        (0.435 + 0.065 * numbers.len() as f32 + 0.1 * context.classes().len() as f32).min(0.82),
    );
    let templates: Vec<_> = recipe
        .kind_names(step)
        .iter()
        .map(|name| widgets::kind_name(name))
        .collect();
    table(
        &mut ui.new_child(UiBuilder::new().max_rect(left)),
        context,
        &rows,
        &templates,
        &numbers,
    );
    let right = right.with_min_x(right.left() + GAP);
    bars(
        &mut ui.new_child(UiBuilder::new().max_rect(right)),
        context,
        &rows,
        templates.len(),
    );
}

fn table(ui: &mut Ui, context: &Context<'_>, rows: &[Row<'_>], templates: &[String], numbers: &[Number]) {
    let classes = context.classes();
    let taken = (NUMBER_WIDTH + GAP) * numbers.len() as f32 + (SHARE_WIDTH + GAP) * classes.len() as f32;
    let width = (ui.available_width() - 48.0 - 2.0 * GAP - taken).max(120.0);
    ui.spacing_mut().item_spacing = egui::vec2(GAP, 0.0);
    let mut table = TableBuilder::new(ui)
        .sense(Sense::click())
        .min_scrolled_height(0.0)
        .auto_shrink(false)
        .cell_layout(egui::Layout::left_to_right(egui::Align::Center));
    for width in [0.55 * width, 36.0, 0.45 * width]
        .into_iter()
        .chain(numbers.iter().map(|_| NUMBER_WIDTH))
        .chain(classes.iter().map(|_| SHARE_WIDTH))
    {
        table = table.column(Column::exact(width).clip(true));
    }
    let table = table.header(theme::ROW, |mut header| {
        let of_numbers = numbers
            .iter()
            .map(|(name, _)| (widgets::sentence(name.replace('_', " ")), *name));
        let of_classes = classes
            .iter()
            .map(|class| (class.name.clone(), "count, total and share"));
        let all = TITLES
            .map(|(title, name)| (title.to_owned(), name))
            .into_iter()
            .chain(of_numbers)
            .chain(of_classes);
        for (column, (title, name)) in all.enumerate() {
            let (_, cell) =
                header.col(|ui| widgets::cell(ui, RichText::new(title).small().weak(), column >= TITLES.len()));
            cell.on_hover_text(name);
        }
    });
    table.body(|body| {
        body.rows(theme::ROW, rows.len() * templates.len(), |mut line| {
            let (row, template) = (&rows[line.index() / templates.len()], line.index() % templates.len());
            line.set_selected(context.results.frame_index() == Some(row.index));
            cells(&mut line, row, template, &templates[template], numbers);
            let results = context.results.sequence().batch().map(|batch| batch.results());
            let found = results
                .as_ref()
                .and_then(|all| all.get(row.index)?.as_ref()?.as_ref().ok())
                .filter(|_| template == 0);
            for class in 0..classes.len() {
                let share = found.map(|found| found.share_of(class)).unwrap_or_default();
                line.col(|ui| widgets::cell(ui, RichText::new(share), true));
            }
            if line.response().clicked() {
                context.send(ViewChange::Frame(row.frame.clone()));
            }
        });
    });
}

fn cells(line: &mut TableRow<'_, '_>, row: &Row<'_>, template: usize, template_name: &str, numbers: &[Number]) {
    line.col(|ui| widgets::cell(ui, RichText::new(row.name), false));
    line.col(|ui| widgets::cell(ui, RichText::new(row.frame.page.to_string()).weak(), false));
    line.col(|ui| {
        widgets::swatch(ui, template);
        widgets::cell(ui, RichText::new(template_name), false);
    });
    let tally = if let Standing::Counts(all) = &row.standing {
        all.get(template)
    } else {
        None
    };
    let count = match &row.standing {
        Standing::Counts(_) => tally.map_or("…".into(), |tally| tally.count().to_string()),
        Standing::Failed(_) => "failed".into(),
        Standing::None | Standing::Waiting => "…".into(),
    };
    line.col(|ui| {
        let colours = theme::colours(ui);
        let ink = if matches!(row.standing, Standing::Failed(_)) {
            colours.error
        } else {
            colours.strong
        };
        widgets::cell(ui, RichText::new(&count).color(ink), true);
    });
    for (_, number) in &numbers[1..] {
        line.col(|ui| {
            widgets::cell(
                ui,
                RichText::new(tally.map(|tally| number(tally).to_string()).unwrap_or_default()),
                true,
            );
        });
    }
    let label = format!("{},{},{template_name},{count}", row.name, row.frame.page);
    widgets::name(&line.response(), egui::Role::Row, &label);
    if let Standing::Failed(error) = &row.standing {
        line.response().on_hover_text(widgets::sentence(error.on_one_line()));
    }
}

fn bars(ui: &mut Ui, context: &Context<'_>, rows: &[Row<'_>], templates: usize) {
    let chart = |template: usize| {
        let colour = theme::template_colour(template);
        let bar = |(place, row): (usize, &Row<'_>)| {
            let Standing::Counts(counts) = &row.standing else {
                return None;
            };
            let below = counts.iter().take(template).map(Tally::count).sum::<usize>() as f64;
            let bar = Bar::new(place as f64, counts.get(template)?.count() as f64).base_offset(below);
            Some(
                bar.width(if rows.len() > 100 { 1.0 } else { 0.7 })
                    .fill(colour)
                    .stroke(egui::Stroke::NONE),
            )
        };
        BarChart::new("", rows.iter().enumerate().filter_map(bar).collect()).allow_hover(false)
    };
    let marker = if rows.len() > 1 {
        rows.iter()
            .position(|row| context.results.frame_index() == Some(row.index))
    } else {
        None
    };
    let ink = theme::colours(ui).text;
    let whole = |mark: GridMark, _: &_| {
        if mark.value.fract() == 0.0 {
            format!("{}", mark.value)
        } else {
            String::new()
        }
    };
    let letters = (ui.available_width() / rows.len().max(4) as f32 / 9.0) as usize;
    let named = |mark: GridMark, _: &_| {
        let name = rows
            .get(mark.value as usize)
            .filter(|_| mark.value >= 0.0)
            .map_or("", |row| row.name);
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        // The names of a series differ at their ends.
        let skipped = stem.chars().count().saturating_sub(letters);
        (skipped > 0)
            .then_some('…')
            .into_iter()
            .chain(stem.chars().skip(skipped + usize::from(skipped > 0)))
            .collect()
    };
    let each_bar = |_| {
        (0..rows.len())
            .map(|place| GridMark {
                value: place as f64,
                step_size: 1e3,
            })
            .collect()
    };
    let plot = widgets::still_plot("counts")
        .y_grid_spacer(egui_plot::log_grid_spacer(5))
        .x_grid_spacer(each_bar)
        .x_axis_formatter(named)
        .show_axes([(2..=MOST_NAMED).contains(&rows.len()), true])
        .show_grid([false, true])
        .show_x(false)
        .show_y(false)
        .y_axis_formatter(whole)
        .include_x(-0.5)
        .include_x(rows.len().max(4) as f64 - 0.5)
        .include_y(0.0)
        .include_y(1.0)
        .show(ui, |plot| {
            (0..templates).for_each(|template| plot.bar_chart(chart(template)));
            if let Some(place) = marker {
                plot.vline(
                    VLine::new("", place as f64)
                        .color(ink)
                        .style(egui_plot::LineStyle::dotted_dense()),
                );
            }
        });
    let response = plot.response.accessible_name("Count by picture");
    let pointer = response.interact_pointer_pos().or(response.hover_pos());
    let Some(row) = pointer.and_then(|at| rows.get(plot.transform.value_from_position(at).x.round() as usize)) else {
        return;
    };
    if response.interact_pointer_pos().is_some() {
        context.send(ViewChange::Frame(row.frame.clone()));
    }
    if let Standing::Counts(counts) = &row.standing {
        response.on_hover_text_at_pointer(format!("{}: {}", row.name, counts.iter().sum::<Tally>().count()));
    }
}
