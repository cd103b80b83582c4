//! One object from frame to frame: the chosen track, or else each frame's best match.

use eframe::egui::{self, Response, RichText, Ui};
use egui_plot::{Line, Plot, PlotUi, Points, VLine};
use matchlight_core::pixels::PixelSize;

use super::lineages::Trees;
use crate::app::view_state::ViewChange;
use crate::app::{Context, theme, widgets};
use crate::{Match, Tracking};

/// The object in one frame.
struct Sample {
    frame: usize,
    time: Option<f64>,
    found: Match,
}

struct Curve<'a> {
    title: String,
    value: &'a dyn Fn(&Match) -> f64,
    text: &'a dyn Fn(&Match) -> String,
    /// The axis has these, whatever the values.
    least_range: [f64; 2],
}

/// The same rows that the table shows for each frame.
fn samples(context: &Context<'_>, track: Option<u32>) -> Vec<Sample> {
    let mut samples = Vec::new();
    context.for_each_frame_of_movie(|frame, found| {
        let (time, object) = (found.time, found.matches.iter().find(|object| object.track() == track));
        samples.extend(object.map(|&found| Sample { frame, time, found }));
    });
    samples
}

fn failures(ui: &mut Ui, context: &Context<'_>) {
    let Some(results) = context.results.sequence().batch().map(|batch| batch.results()) else {
        return;
    };
    let mut errors = results.iter().flatten().filter_map(|result| result.as_ref().err());
    if let Some(first) = errors.next() {
        let text = format!(
            "{} of the frames failed: {}",
            errors.count() + 1,
            first.clone().without_folder().on_one_line()
        );
        ui.add(egui::Label::new(RichText::new(text).color(ui.visuals().error_fg_color)).truncate());
    }
}

pub fn show(ui: &mut Ui, context: &Context<'_>) {
    if context.counted_step() != context.recipe.counted_step() {
        return widgets::placeholder(
            ui,
            "Only the last match is followed through the frames. Choose that step.",
        );
    }
    failures(ui, context);
    let (matches, follows_all) = (context.matches(), context.links_objects());
    let in_hand = context
        .view
        .chosen
        .and_then(|chosen| matches.get(chosen))
        .or(matches.first());
    let track = context.tracks().then(|| in_hand.and_then(Match::track).unwrap_or(1));
    let samples = samples(context, track);
    let start = samples
        .iter()
        .find(|sample| !sample.found.is_lost())
        .map_or([0.0; 2], |first| first.found.centre());
    let pixel = context.pixel_size().cloned().unwrap_or(PixelSize {
        sides: [1.0; 2],
        unit: "px".into(),
    });
    let drift = |found: &Match, axis: usize| (found.centre()[axis] - start[axis]) * pixel.sides[axis];
    let length = |found: &Match, axis: usize| widgets::length(drift(found, axis), &pixel);
    let score = match track {
        Some(track) if follows_all => format!("Score of track {track}"),
        Some(_) => "Score".into(),
        None => "Best score".into(),
    };
    let curves = [
        Curve {
            title: score,
            value: &|found| found.score.into(),
            text: &|found| widgets::score(found.score),
            least_range: [0.0, 1.0],
        },
        Curve {
            title: format!("Drift in x ({})", pixel.unit),
            value: &|found| drift(found, 0),
            text: &|found| length(found, 0),
            least_range: [0.0, pixel.sides[0]],
        },
        Curve {
            title: format!("Drift in y ({})", pixel.unit),
            value: &|found| drift(found, 1),
            text: &|found| length(found, 1),
            least_range: [0.0, pixel.sides[1]],
        },
    ];
    let trees = follows_all.then(|| Trees::of(context, in_hand.and_then(Match::founder)));
    let trees = trees.filter(|trees| trees.all > 0);
    ui.columns(curves.len() + usize::from(trees.is_some()), |columns| {
        for (ui, curve) in columns.iter_mut().zip(&curves) {
            plot(ui, context, curve, &samples);
        }
        if let Some(trees) = trees {
            plot_lineages(&mut columns[curves.len()], context, trees, track);
        }
    });
}

fn plot_lineages(ui: &mut Ui, context: &Context<'_>, trees: Trees, in_hand: Option<u32>) {
    let title = if trees.shown < trees.all {
        format!("Lineages: {} of {}", trees.shown, trees.all)
    } else {
        "Lineages".into()
    };
    ui.add(egui::Label::new(RichText::new(title).small().weak()).truncate());
    let plot = widgets::still_plot("Lineages")
        .show_axes([true, false])
        .show_grid([true, false])
        .include_y(-0.5)
        .include_y(-0.5 - trees.leaves);
    by_frame(ui, context, "Lineages", plot, |plot| {
        for stroke in trees.strokes {
            let width = if Some(stroke.track) == in_hand { 3.0 } else { 1.5 };
            plot.line(Line::new("", stroke.points).color(stroke.colour).width(width));
        }
    });
}

fn describe(sample: &Sample, curve: &Curve<'_>) -> String {
    let time = sample
        .time
        .map(|time| format!(", {}", widgets::seconds(time)))
        .unwrap_or_default();
    let status = sample.found.tracking().filter(|&status| status != Tracking::Found);
    let status = status.map(|status| format!(", {status}")).unwrap_or_default();
    format!("Frame {}{time}: {}{status}", sample.frame, (curve.text)(&sample.found))
}

/// About four round values. The plot's own marks go by powers of ten, which leaves a low plot with only its zero.
fn round_marks((low, high): (f64, f64)) -> Vec<egui_plot::GridMark> {
    let decade = 10_f64.powf(((high - low) / 4.0).log10().floor());
    let fits = |step: &f64| (high - low) / step <= 4.5;
    let step_size = [1.0, 2.0, 5.0]
        .map(|digit| digit * decade)
        .into_iter()
        .find(fits)
        .unwrap_or(10.0 * decade);
    let mark = |index: i64| egui_plot::GridMark {
        value: index as f64 * step_size,
        step_size,
    };
    ((low / step_size).ceil() as i64..=(high / step_size).floor() as i64)
        .take(8)
        .map(mark)
        .collect()
}

/// Shows a plot over the frames, in which a click goes to a frame. Returns the frame under the pointer too.
fn by_frame<'a>(
    ui: &mut Ui,
    context: &Context<'_>,
    title: &str,
    plot: Plot<'a>,
    draw: impl FnOnce(&mut PlotUi<'a>) + 'a,
) -> (Response, Option<usize>) {
    let (frames, shown) = (
        context.results.sequence().frames(),
        context.results.frame_index().unwrap_or(0),
    );
    let (count, colour) = (frames.len() as f64, theme::colours(ui).weak);
    let whole_numbers = move |mark: egui_plot::GridMark, _: &_| {
        if mark.value.fract() == 0.0 && (0.0..count).contains(&mark.value) {
            mark.value.to_string()
        } else {
            String::new()
        }
    };
    let frame_axis = egui_plot::AxisHints::new_x()
        .label(RichText::new("frame").small())
        .formatter(whole_numbers)
        .label_spacing(20.0..=30.0);
    let plot = plot
        .custom_x_axes(vec![frame_axis])
        .show_x(false)
        .show_y(false)
        .include_x(0.0)
        .include_x(count - 1.0)
        .show(ui, move |plot| {
            draw(plot);
            plot.vline(VLine::new("", shown as f64).color(colour));
        });
    let frame_at = |pointer| (plot.transform.value_from_position(pointer).x.round() as usize).min(frames.len() - 1);
    let response = plot.response.accessible_name(format!("{title} by frame"));
    if let Some(pointer) = response.interact_pointer_pos() {
        context.send(ViewChange::Frame(frames[frame_at(pointer)].clone()));
    }
    let hovered = response.hover_pos().map(frame_at);
    (response, hovered)
}

fn plot(ui: &mut Ui, context: &Context<'_>, curve: &Curve<'_>, samples: &[Sample]) {
    let at_frame = |frame: usize| samples.iter().find(|sample| sample.frame == frame);
    let now = at_frame(context.results.frame_index().unwrap_or(0))
        .map(|sample| format!(": {}", (curve.text)(&sample.found)))
        .unwrap_or_default();
    ui.add(egui::Label::new(RichText::new(format!("{}{now}", curve.title)).small().weak()).truncate());
    let colours = theme::colours(ui);
    let point = |sample: &Sample| [sample.frame as f64, (curve.value)(&sample.found)];
    let plot = widgets::still_plot(&curve.title)
        .custom_y_axes(vec![
            egui_plot::AxisHints::new_y()
                .formatter(|mark, _| (mark.value as f32).to_string())
                .min_thickness(28.0)
                .label_spacing(10.0..=14.0),
        ])
        .y_grid_spacer(|input| round_marks(input.bounds))
        .include_y(curve.least_range[0])
        .include_y(curve.least_range[1]);
    let (response, hovered) = by_frame(ui, context, &curve.title, plot, |plot| {
        // The line breaks where the object is lost.
        for run in samples.split(|sample| sample.found.is_lost()) {
            let points: Vec<_> = run.iter().map(point).collect();
            plot.line(Line::new("", points).color(colours.accent).width(1.5));
        }
        for (status, colour) in [(Tracking::Doubtful, colours.warning), (Tracking::Lost, colours.error)] {
            let marked = samples.iter().filter(|sample| sample.found.tracking() == Some(status));
            let points: Vec<_> = marked.map(point).collect();
            plot.points(Points::new("", points).color(colour).radius(2.5));
        }
    });
    if let Some(sample) = hovered.and_then(at_frame) {
        response.on_hover_text_at_pointer(describe(sample, curve));
    }
}
