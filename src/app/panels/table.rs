//! The matches as a sortable table, and the chosen one beside its template.

use std::rc::Rc;

use eframe::egui::{self, Rect, RichText, Sense, Ui, Vec2};
use egui_extras::{Column as Width, TableBuilder, TableRow};
use lucide_icons::Icon;
use matchlight_core::formats::report::Measures;
use matchlight_core::objects::{self, Column, Objects, Row};
use matchlight_core::pixels::PixelSize;
use matchlight_engine::steps::Action;

use super::comparison::Comparison;
use super::cutouts::{Cell, Cutouts};
use crate::Match;
use crate::app::theme::{self, GAP};
use crate::app::view_state::ViewChange;
use crate::app::{Context, Message, widgets};

const THUMBNAIL: f32 = 20.0;

/// The columns that there is room for, out of those that an export has.
struct Fields<'a> {
    columns: Vec<Column>,
    objects: &'a Objects,
    pixel_size: Option<&'a PixelSize>,
}

impl<'a> Fields<'a> {
    fn new(context: &Context<'a>, action: &Action, objects: &'a Objects) -> Self {
        let pixel_size = context.pixel_size();
        let measures = Measures {
            units: pixel_size.is_some(),
            times: false,
            ids: false,
        };
        let mut columns = measures.added_to(action.columns().unwrap_or_default());
        let matching = context.matching();
        let has_sizes = columns.contains(&Column::OnBorder) && objects.measurements.has_outlines();
        columns.retain(|column| match column {
            // Sizes take the room of positions, and are shown in one unit.
            Column::CenterX | Column::CenterY | Column::PositionX | Column::PositionY if has_sizes => false,
            Column::InPixels(_) => objects.measurements.has_outlines() && pixel_size.is_none(),
            Column::InUnit(_) => objects.measurements.has_outlines(),
            // The row's picture, colour and number tell most of these, and the headings have the unit.
            Column::Width
            | Column::Height
            | Column::Origin
            | Column::Track
            | Column::Id
            | Column::OnBorder
            | Column::Distance
            | Column::Unit => false,
            // The corner gives way to the means, and to positions in units.
            Column::X | Column::Y => pixel_size.is_none() && objects.mean_channels == 0,
            Column::Score => matching.is_some(),
            Column::Angle | Column::Scale => matching.is_some_and(|step| step.settings.has_poses()),
            Column::Mean(channel) => *channel < objects.mean_channels,
            Column::Status => objects.matches.first().is_some_and(|found| found.track().is_some()),
            Column::Parent => objects.matches.iter().any(|found| found.parent().is_some()),
            _ => true,
        });
        columns.sort_by_key(|column| match column {
            Column::Score => 0,
            Column::CenterX | Column::CenterY => 1,
            Column::X | Column::Y | Column::PositionX | Column::PositionY => 2,
            Column::Angle | Column::Scale | Column::Mirrored => 3,
            Column::Status | Column::Zone | Column::Class | Column::Parent => 5,
            _ => 4,
        });
        Self {
            columns,
            objects,
            pixel_size,
        }
    }

    fn cell(&self, column: Column, found: &Match) -> objects::Cell {
        column.cell(&Row {
            pixel_size: self.pixel_size,
            ..Row::new(found, &self.objects.measurements)
        })
    }

    /// A cell with fewer digits than a file gets.
    fn text(&self, column: Column, found: &Match) -> String {
        use objects::Cell::{Flag, Real};
        match (column, self.cell(column, found), self.pixel_size) {
            (Column::Score, ..) if found.is_added() => "added".into(),
            (Column::Score, ..) => widgets::score(found.score),
            (Column::CenterX | Column::CenterY, Real(value), _) => format!("{value:.2}"),
            (Column::Angle, Real(value), _) => format!("{value:.1}"),
            (Column::Scale, Real(value), _) => format!("{value:.3}"),
            (Column::PositionX | Column::PositionY, Real(value), Some(size)) => widgets::length(value, size),
            (_, Real(value), _) => widgets::number(value),
            (_, Flag(is_so), _) => if is_so { "yes" } else { "no" }.into(),
            (_, other, _) => other.to_string(),
        }
    }

    /// The indices of the rows, sorted by a column: by its numbers, or else by its words.
    fn order_by(&self, column: Column) -> Vec<usize> {
        let key = |found| {
            let cell = self.cell(column, found);
            cell.number()
                .map_or_else(|| (f64::NAN, cell.to_string()), |number| (number, String::new()))
        };
        let keys: Vec<_> = self.objects.matches.iter().map(key).collect();
        let mut order: Vec<_> = (0..keys.len()).collect();
        order.sort_by(|&a, &b| keys[a].0.total_cmp(&keys[b].0).then_with(|| keys[a].1.cmp(&keys[b].1)));
        order
    }
}

#[derive(Default)]
pub struct Table {
    /// The column that the rows are sorted by. Without one, they keep the list's own order.
    sorted_by: Option<Column>,
    is_reversed: bool,
    /// The sorted indices, with the table and the column that they belong to. Sorting is too slow for every frame.
    order: Option<(Rc<Objects>, Column, Vec<usize>)>,
    /// The match that was last scrolled into view.
    revealed: Option<usize>,
    thumbnails: Cutouts,
    comparison: Comparison,
}

impl Table {
    pub fn show(&mut self, ui: &mut Ui, context: &Context<'_>) {
        let action = context.counted_step().and_then(|step| context.recipe.action(step));
        let Some((action, listed)) = action.zip(context.listed()) else {
            let is_working = !context.live.is_settled();
            return widgets::placeholder(
                ui,
                if is_working {
                    "Searching…"
                } else {
                    "There is no result. The side panel says why."
                },
            );
        };
        if listed.set.matches.is_empty() && listed.is_out_of_date {
            return widgets::placeholder(ui, "Searching…");
        }
        if listed.is_out_of_date {
            ui.multiply_opacity(theme::DIMMED);
        }
        let set = &listed.set;
        let fields = &Fields::new(context, action, set);
        let whole = ui.available_rect_before_wrap();
        let widest = (whole.width() - 96.0 - 62.0 * fields.columns.len() as f32) / 3.0 - GAP;
        let side = (whole.height() - 2.0 * GAP - 6.0).min(widest).clamp(40.0, 160.0);
        // Blobs and outlined objects are no copies of a template, so they are not compared with one.
        let is_compared = context.matching().is_some_and(|step| !step.settings.is_by_objects());
        let compared = if is_compared { 3.0 * (side + GAP) } else { 0.0 };
        let (list, detail) = whole.split_left_right_at_x(whole.right() - compared);
        if let Some(&found) = context
            .view
            .chosen
            .and_then(|chosen| set.matches.get(chosen))
            .or(set.best())
            .filter(|_| is_compared)
        {
            let ui = &mut ui.new_child(egui::UiBuilder::new().max_rect(detail.with_min_x(detail.left() + GAP)));
            self.comparison.show(ui, context, found, side);
        }
        let ui = &mut ui.new_child(egui::UiBuilder::new().max_rect(list));
        if set.matches.is_empty() {
            let best = set.best().map(|miss| widgets::score(miss.score));
            widgets::placeholder(
                ui,
                &best.map_or("No matches.".into(), |best| {
                    format!("Nothing reaches the threshold. The best scores {best}.")
                }),
            );
            return;
        }
        let cells = self.rows(ui, context, set, fields);
        self.thumbnails.paint(context, &cells, 1.0);
    }

    fn order(&mut self, objects: &Rc<Objects>, fields: &Fields<'_>) -> Vec<usize> {
        let mut order = match self.sorted_by.filter(|column| fields.columns.contains(column)) {
            None => (0..objects.matches.len()).collect(),
            Some(column) => {
                self.order
                    .take_if(|(sorted, by, _)| !Rc::ptr_eq(sorted, objects) || *by != column);
                self.order
                    .get_or_insert_with(|| (Rc::clone(objects), column, fields.order_by(column)))
                    .2
                    .clone()
            }
        };
        if self.is_reversed {
            order.reverse();
        }
        order
    }

    fn rows(&mut self, ui: &mut Ui, context: &Context<'_>, objects: &Rc<Objects>, fields: &Fields<'_>) -> Vec<Cell> {
        let (matches, order) = (&objects.matches, self.order(objects, fields));
        ui.spacing_mut().item_spacing = egui::vec2(4.0, 2.0);
        ui.spacing_mut().button_padding.x = 0.0;
        let mut table = TableBuilder::new(ui)
            .id_salt(fields.columns.len())
            .sense(Sense::click())
            .min_scrolled_height(0.0)
            .auto_shrink(false)
            .cell_layout(egui::Layout::left_to_right(egui::Align::Center))
            .column(Width::exact(THUMBNAIL + 2.0))
            .column(Width::exact(48.0))
            .columns(Width::remainder().at_least(40.0).clip(true), fields.columns.len())
            .column(Width::exact(GAP))
            .animate_scrolling(false);
        let chosen = context.view.chosen;
        if std::mem::replace(&mut self.revealed, chosen) != chosen
            && let Some(row) = order.iter().position(|&index| Some(index) == chosen)
        {
            table = table.scroll_to_row(row, None);
        }
        let table = table.header(18.0, |header| self.header(header, context, fields));
        let mut cells = Vec::new();
        table.body(|body| {
            body.rows(THUMBNAIL, order.len(), |mut row| {
                let index = order[row.index()];
                row.set_selected(Some(index) == chosen);
                row.col(|ui| {
                    cells.push((
                        ui.painter().clone(),
                        Rect::from_min_size(ui.max_rect().min, Vec2::splat(THUMBNAIL)),
                        matches[index],
                    ));
                });
                numbers(&mut row, context, index, &matches[index], fields);
            });
        });
        cells
    }

    fn header(&mut self, mut header: TableRow<'_, '_>, context: &Context<'_>, fields: &Fields<'_>) {
        header.col(|_| {});
        header.col(|_| {});
        for &column in &fields.columns {
            // A search's own order is by score.
            let key = if column == Column::Score { None } else { Some(column) };
            let (title, arrow) = (
                context.column_title(column),
                if self.is_reversed {
                    Icon::ChevronUp
                } else {
                    Icon::ChevronDown
                },
            );
            let text = if self.sorted_by == key {
                format!("{} {title}", arrow.unicode())
            } else {
                title.clone()
            };
            let button = egui::Button::new(RichText::new(text).small().weak()).frame(false);
            header.col(|ui| {
                let button = ui
                    .with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| ui.add(button))
                    .inner;
                if button
                    .accessible_name(format!("Sort by {title}"))
                    .on_hover_text(column.to_string())
                    .clicked()
                {
                    self.is_reversed = self.sorted_by == key && !self.is_reversed;
                    self.sorted_by = key;
                }
            });
        }
    }
}

fn numbers(row: &mut TableRow<'_, '_>, context: &Context<'_>, index: usize, found: &Match, fields: &Fields<'_>) {
    row.col(|ui| {
        widgets::swatch(ui, found.template);
        widgets::cell(ui, RichText::new(widgets::number_of(found).to_string()).strong(), true);
    });
    for &column in &fields.columns {
        row.col(|ui| widgets::cell(ui, RichText::new(fields.text(column, found)), true));
    }
    row.col(|_| {});
    let response = row.response();
    widgets::name(&response, egui::Role::Row, &format!("Match {}", index + 1));
    if response.clicked() {
        context.send(ViewChange::Choose(Some(index)));
        context.send(Message::LookAt(*found));
    }
}
