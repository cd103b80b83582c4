//! A histogram or a scatter plot of the objects, with one class's limits to drag.

use eframe::egui::{self, CursorIcon, Pos2, Sense, Ui};
use egui_plot::{Bar, BarChart, HLine, PlotBounds, PlotPoint, PlotUi, Points, VLine};
use matchlight_core::formats::annotate::colour_of;
use matchlight_core::objects::{Class, Column, Limit};

use super::value;
use crate::FrameMatches;
use crate::app::view_state::ViewChange;
use crate::app::{Context, Message, theme, widgets};

/// How near a limit the pointer takes hold of it, in points.
const GRIP: f32 = 8.0;
/// The share of the values' span that is left free on each side. An open end of a class is drawn halfway into that.
const MARGIN: f64 = 0.08;

#[derive(Default)]
pub struct Plot {
    /// The axis and the end of the limit that is being dragged.
    held: Option<(usize, usize)>,
}

struct Dot {
    /// Its place among the matches.
    index: usize,
    at: [f64; 2],
    class: Option<usize>,
}

/// A limit with no more digits than a hand can mean.
pub fn rounded(value: f64) -> f64 {
    widgets::number(value).parse().unwrap_or(value)
}

fn span(dots: &[Dot], axis: usize) -> [f64; 2] {
    let [low, high] = [f64::min, f64::max].map(|pick| dots.iter().map(|dot| dot.at[axis]).reduce(pick).unwrap_or(0.0));
    if high > low {
        [low, high]
    } else {
        [low - 0.5, low + 0.5]
    }
}

fn widened([low, high]: [f64; 2], share: f64) -> [f64; 2] {
    [low - share * (high - low), high + share * (high - low)]
}

fn ends_of(class: &Class, column: Column) -> [f64; 2] {
    let limit = class.limits.iter().find(|limit| limit.column == column);
    limit.map_or([f64::NEG_INFINITY, f64::INFINITY], |limit| [limit.from, limit.to])
}

/// Draws each class's bars on those of the one before, and gives the height of the tallest stack.
fn histogram(plot: &mut PlotUi<'_>, dots: &[Dot], classes: usize) -> f64 {
    let ([low, high], bins) = (
        span(dots, 0),
        (2.0 * (dots.len() as f64).sqrt()).clamp(8.0, 60.0) as usize,
    );
    let (width, mut below) = ((high - low) / bins as f64, vec![0.0; bins]);
    for class in (0..classes).map(Some).chain([None]) {
        let mut counts = vec![0.0; bins];
        for dot in dots.iter().filter(|dot| dot.class == class) {
            counts[(((dot.at[0] - low) / width) as usize).min(bins - 1)] += 1.0;
        }
        let colour = theme::colour(colour_of(0, class, classes > 0));
        let mut bars = Vec::new();
        for (bin, count) in counts.into_iter().enumerate().filter(|(_, count)| *count > 0.0) {
            let bar = Bar::new(low + (bin as f64 + 0.5) * width, count).base_offset(below[bin]);
            bars.push(bar.width(0.92 * width).fill(colour).stroke(egui::Stroke::NONE));
            below[bin] += count;
        }
        plot.bar_chart(BarChart::new("", bars).allow_hover(false));
    }
    below.into_iter().fold(1.0, f64::max)
}

fn draw(plot: &mut PlotUi<'_>, dots: &[Dot], classes: usize, is_scatter: bool) {
    let mut bounds = [0, 1].map(|axis| widened(span(dots, axis), MARGIN));
    if is_scatter {
        for class in (0..classes).map(Some).chain([None]) {
            let own: Vec<_> = dots.iter().filter(|dot| dot.class == class).map(|dot| dot.at).collect();
            plot.points(
                Points::new("", own)
                    .radius(2.5)
                    .color(theme::colour(colour_of(0, class, classes > 0))),
            );
        }
    } else {
        bounds[1] = [0.0, (1.0 + MARGIN) * histogram(plot, dots, classes)];
    }
    plot.set_plot_bounds(PlotBounds::from_min_max(
        bounds.map(|ends| ends[0]),
        bounds.map(|ends| ends[1]),
    ));
}

impl Plot {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        context: &Context<'_>,
        frame: &FrameMatches,
        (across, up): (Column, Option<Column>),
        class: Option<(usize, &mut Class)>,
    ) {
        let dot = |(index, found)| {
            let height = up.map_or(Some(0.0), |up| value(frame, up, found))?;
            Some(Dot {
                index,
                at: [value(frame, across, found)?, height],
                class: frame.class_of(found),
            })
        };
        let dots: Vec<_> = frame.matches.iter().enumerate().filter_map(dot).collect();
        let (columns, classes) = ([Some(across), up], frame.measurements.groups.classes.len());
        let spans = [0, 1].map(|axis| span(&dots, axis));
        let mut lines = Vec::new();
        for (axis, (column, (_, class))) in columns
            .iter()
            .map_while(|column| column.zip(class.as_ref()))
            .enumerate()
        {
            let [least, most] = widened(spans[axis], MARGIN / 2.0);
            lines.extend(
                ends_of(class, column)
                    .into_iter()
                    .enumerate()
                    .map(|(end, at)| ((axis, end), at.clamp(least, most))),
            );
        }
        let ink = theme::colour(colour_of(0, class.as_ref().map(|class| class.0), true));
        let (strong, chosen) = (
            theme::colours(ui).strong,
            dots.iter().find(|dot| Some(dot.index) == context.view.chosen),
        );
        let plot = widgets::still_plot("classes")
            .sense(Sense::click_and_drag())
            .show_x(false)
            .show_y(false)
            .x_axis_label(egui::RichText::new(context.column_title(across)).small())
            .y_axis_label(egui::RichText::new(up.map_or("Objects".into(), |up| context.column_title(up))).small())
            .show(ui, |plot| {
                draw(plot, &dots, classes, up.is_some());
                for &((axis, _), at) in &lines {
                    if axis == 0 {
                        plot.vline(VLine::new("", at).color(ink).width(2.0));
                    } else {
                        plot.hline(HLine::new("", at).color(ink).width(2.0));
                    }
                }
                if let Some(dot) = chosen {
                    plot.points(Points::new("", vec![dot.at]).radius(6.0).filled(false).color(strong));
                }
            });
        let (response, transform) = (plot.response.accessible_name("Plot of the objects"), plot.transform);
        let on_screen = |[x, y]: [f64; 2]| transform.position_from_point(&PlotPoint::new(x, y));
        let line_near = |pointer: Pos2| {
            let distances = lines
                .iter()
                .map(|&(line, at)| (line, (on_screen([at; 2]) - pointer)[line.0].abs()));
            distances
                .filter(|line| line.1 < GRIP)
                .min_by(|a, b| a.1.total_cmp(&b.1))
                .map(|line| line.0)
        };
        if response.drag_started() {
            self.held = ui.input(|input| input.pointer.press_origin()).and_then(line_near);
        }
        if let Some((axis, _)) = self.held.or(response.hover_pos().and_then(line_near)) {
            ui.ctx()
                .set_cursor_icon([CursorIcon::ResizeHorizontal, CursorIcon::ResizeVertical][axis]);
        }
        let Some(pointer) = response.interact_pointer_pos() else {
            self.held = None;
            return;
        };
        if let Some(((axis, end), (_, class))) = self.held.zip(class) {
            let at = transform.value_from_position(pointer);
            move_limit(
                class,
                columns[axis].unwrap_or(across),
                end,
                [at.x, at.y][axis],
                spans[axis],
            );
        } else if response.clicked() {
            let distance = |dot: &&Dot| ((on_screen(dot.at) - pointer) * egui::vec2(1.0, up.is_some().into())).length();
            if let Some(dot) = dots.iter().min_by(|a, b| distance(a).total_cmp(&distance(b))) {
                context.send(ViewChange::Choose(Some(dot.index)));
                context.send(Message::Reveal(frame.matches[dot.index]));
            }
        }
    }
}

/// An end that is dragged past all of these objects is open, so that it holds for other pictures' too.
fn move_limit(class: &mut Class, column: Column, end: usize, to: f64, [low, high]: [f64; 2]) {
    let mut ends = ends_of(class, column);
    ends[end] = match end {
        0 if to < low => f64::NEG_INFINITY,
        0 => rounded(to).min(ends[1]),
        _ if to > high => f64::INFINITY,
        _ => rounded(to).max(ends[0]),
    };
    let limit = Limit {
        column,
        from: ends[0],
        to: ends[1],
    };
    match class.limits.iter_mut().find(|limit| limit.column == column) {
        Some(old) => *old = limit,
        None => class.limits.push(limit),
    }
}
