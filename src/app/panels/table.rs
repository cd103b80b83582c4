//! The matches as a sortable table, and the chosen one beside its template.

use eframe::egui::{self, Rect, RichText, Sense, Ui, Vec2};
use egui_extras::{Column, TableBuilder, TableRow};
use lucide_icons::Icon;
use matchlight_core::formats::report::MEAN_COLUMNS;
use matchlight_engine::project::recipe::MatchStep;

use super::comparison::Comparison;
use super::cutouts::{Cell, Cutouts};
use crate::Match;
use crate::app::theme::{self, GAP};
use crate::app::view_state::ViewChange;
use crate::app::{Context, Message, widgets};

const THUMBNAIL: f32 = 26.0;

/// A column, named as in the file that is exported.
struct Field<'a> {
    title: String,
    /// To sort by.
    value: Box<dyn Fn(&Match) -> f64 + 'a>,
    text: Box<dyn Fn(&Match) -> String + 'a>,
}

impl<'a> Field<'a> {
    fn new(title: &str, value: impl Fn(&Match) -> f64 + Copy + 'a, text: impl Fn(f64) -> String + 'a) -> Self {
        Self { title: title.into(), value: Box::new(value), text: Box::new(move |found| text(value(found))) }
    }
}

fn fields<'a>(context: &Context<'a>, step: &MatchStep, is_tracked: bool) -> Vec<Field<'a>> {
    let fixed = |decimals: usize| move |value: f64| format!("{value:.decimals$}");
    let score = |found: &Match| if found.is_added() { "added".into() } else { widgets::score(found.score) };
    let mut fields = vec![
        Field { text: Box::new(score), ..Field::new("score", |found| found.score.into(), fixed(4)) },
        Field::new("center_x", |found| found.center_x, fixed(2)),
        Field::new("center_y", |found| found.center_y, fixed(2)),
    ];
    let channels = context.mean_channels();
    // The corner gives way to the means, and to positions in units.
    if let Some(size) = context.pixel_size() {
        for (axis, name) in ["x", "y"].into_iter().enumerate() {
            let position = move |found: &Match| size.measure(found.centre())[axis];
            fields.push(Field::new(&format!("{name} ({})", size.unit), position, |value| widgets::length(value, size)));
        }
    } else if channels == 0 {
        fields.push(Field::new("x", |found| found.x.into(), fixed(0)));
        fields.push(Field::new("y", |found| found.y.into(), fixed(0)));
    }
    if step.settings.has_poses() {
        fields.push(Field::new("angle", |found| found.angle, fixed(1)));
        fields.push(Field::new("scale", |found| found.scale, fixed(3)));
    }
    fields.extend(step.settings.mirrors().then(|| {
        Field::new("mirrored", |found| found.mirrored.into(), |value| if value == 0.0 { "no" } else { "yes" }.into())
    }));
    for (channel, title) in (0..channels).zip(MEAN_COLUMNS) {
        fields.push(Field::new(title, move |found| found.mean(channel).map_or(f64::NAN, f64::from), widgets::number));
    }
    fields.extend(is_tracked.then(|| Field {
        title: "status".into(),
        value: Box::new(|found| found.tracking().map_or(0.0, |status| f64::from(status as u8))),
        text: Box::new(|found| found.tracking().map(|status| status.to_string()).unwrap_or_default()),
    }));
    fields
}

#[derive(Default)]
pub struct Table {
    /// The field, and whether its order is reversed. Field 0 keeps the list's own order, best first.
    sort: (usize, bool),
    /// The match that was last scrolled into view.
    revealed: Option<usize>,
    thumbnails: Cutouts,
    comparison: Comparison,
}

impl Table {
    pub fn show(&mut self, ui: &mut Ui, context: &Context<'_>) {
        let Some((step, listed)) = context.matching().zip(context.listed()) else {
            let is_working = !context.live.is_settled();
            return widgets::placeholder(
                ui,
                if is_working { "Searching…" } else { "There is no result. The side panel says why." },
            );
        };
        if listed.set.matches.is_empty() && listed.is_out_of_date {
            return widgets::placeholder(ui, "Searching…");
        }
        if listed.is_out_of_date {
            ui.multiply_opacity(theme::DIMMED);
        }
        let set = &listed.set;
        let fields = &fields(context, step, set.matches.first().is_some_and(|found| found.track().is_some()));
        let whole = ui.available_rect_before_wrap();
        let widest = (whole.width() - 96.0 - 62.0 * fields.len() as f32) / 3.0 - GAP;
        let side = (whole.height() - 2.0 * GAP - 6.0).min(widest).clamp(40.0, 160.0);
        let (list, detail) = whole.split_left_right_at_x(whole.right() - 3.0 * (side + GAP));
        if let Some(&found) = context.view.chosen.and_then(|chosen| set.matches.get(chosen)).or(set.best()) {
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
        let cells = self.rows(ui, context, &set.matches, fields);
        self.thumbnails.paint(context, &cells, 1.0);
    }

    fn rows(&mut self, ui: &mut Ui, context: &Context<'_>, matches: &[Match], fields: &[Field<'_>]) -> Vec<Cell> {
        let mut order: Vec<_> = (0..matches.len()).collect();
        if let Some(Field { value, .. }) = fields.get(self.sort.0).filter(|_| self.sort.0 > 0) {
            order.sort_by(|&a, &b| value(&matches[a]).total_cmp(&value(&matches[b])));
        }
        if self.sort.1 {
            order.reverse();
        }
        ui.spacing_mut().item_spacing = egui::vec2(4.0, 2.0);
        ui.spacing_mut().button_padding.x = 0.0;
        let mut table = TableBuilder::new(ui)
            .id_salt(fields.len())
            .sense(Sense::click())
            .min_scrolled_height(0.0)
            .auto_shrink(false)
            .cell_layout(egui::Layout::left_to_right(egui::Align::Center))
            .column(Column::exact(THUMBNAIL + 2.0))
            .column(Column::exact(48.0))
            .columns(Column::remainder().at_least(40.0).clip(true), fields.len())
            .column(Column::exact(GAP))
            .animate_scrolling(false);
        let chosen = context.view.chosen;
        if std::mem::replace(&mut self.revealed, chosen) != chosen
            && let Some(row) = order.iter().position(|&index| Some(index) == chosen)
        {
            table = table.scroll_to_row(row, None);
        }
        let table = table.header(18.0, |header| self.header(header, fields));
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

    fn header(&mut self, mut header: TableRow<'_, '_>, fields: &[Field<'_>]) {
        header.col(|_| {});
        header.col(|_| {});
        for (index, Field { title, .. }) in fields.iter().enumerate() {
            let arrow = if self.sort.1 { Icon::ChevronUp } else { Icon::ChevronDown };
            let text = if self.sort.0 == index { format!("{} {title}", arrow.unicode()) } else { title.clone() };
            let button = egui::Button::new(RichText::new(text).small().weak()).frame(false);
            header.col(|ui| {
                let button =
                    ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| ui.add(button)).inner;
                if button.accessible_name(format!("Sort by {title}")).clicked() {
                    self.sort = (index, self.sort == (index, false));
                }
            });
        }
    }
}

fn numbers(row: &mut TableRow<'_, '_>, context: &Context<'_>, index: usize, found: &Match, fields: &[Field<'_>]) {
    row.col(|ui| {
        widgets::swatch(ui, found.template);
        widgets::cell(ui, RichText::new(widgets::row_number(index, found).to_string()).strong(), true);
    });
    for field in fields {
        row.col(|ui| widgets::cell(ui, RichText::new((field.text)(found)), true));
    }
    row.col(|_| {});
    let response = row.response();
    widgets::name(&response, egui::Role::Row, &format!("Match {}", index + 1));
    if response.clicked() {
        context.send(ViewChange::Choose(Some(index)));
        context.send(Message::LookAt(*found));
    }
}
