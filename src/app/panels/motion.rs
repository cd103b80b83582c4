//! The best match from frame to frame.

use eframe::egui::{self, RichText, Ui};
use egui_plot::{Line, VLine};

use crate::FrameMatches;
use crate::app::view_state::ViewChange;
use crate::app::{Context, theme, widgets};

type Series = Vec<[f64; 2]>;

pub fn show(ui: &mut Ui, context: &Context<'_>) {
    let findings = context.results.sequence().survey().map(|survey| survey.findings());
    let findings = findings.as_ref().map_or(&[][..], |findings| findings);
    let mut errors = findings.iter().flatten().filter_map(|result| result.as_ref().err());
    if let Some(first) = errors.next() {
        let text =
            format!("{} of the frames failed: {}", errors.count() + 1, first.clone().without_folder().on_one_line());
        ui.add(egui::Label::new(RichText::new(text).color(ui.visuals().error_fg_color)).truncate());
    }
    let frames =
        || (0..).zip(findings).filter_map(|(index, found)| Some((f64::from(index), found.as_ref()?.as_ref().ok()?)));
    let series = |value: &dyn Fn(&FrameMatches) -> Option<f64>| {
        frames().filter_map(|(index, found)| Some([index, value(found)?])).collect::<Series>()
    };
    let centre = |found: &FrameMatches| found.matches.first().map(|best| [best.center_x, best.center_y]);
    let start = frames().find_map(|(_, found)| centre(found)).unwrap_or_default();
    let drift = |axis: usize| series(&|found| Some(centre(found)?[axis] - start[axis]));
    let plots = [
        ("Best score", series(&|found| Some(found.matches.first()?.score.into()))),
        ("Drift in x", drift(0)),
        ("Drift in y", drift(1)),
    ];
    ui.columns(3, |columns| {
        for (ui, (title, line)) in columns.iter_mut().zip(plots) {
            plot(ui, context, title, line);
        }
    });
}

fn plot(ui: &mut Ui, context: &Context<'_>, title: &str, line: Series) {
    let frames = context.results.sequence().frames();
    let marker =
        VLine::new("", context.results.frame_index().unwrap_or(0) as f64).color(ui.visuals().weak_text_color());
    let line = Line::new("", line).color(theme::colours(ui).accent).width(1.5);
    ui.add(egui::Label::new(RichText::new(title).small().weak()).truncate());
    let plot = widgets::still_plot(title)
        .show_axes([false, true])
        .include_x(0.0)
        .include_x(frames.len() as f64 - 1.0)
        .include_y(0.0)
        .include_y(1.0)
        .show(ui, |plot| {
            plot.line(line);
            plot.vline(marker);
        });
    if let Some(pointer) = plot.response.accessible_name(format!("{title} by frame")).interact_pointer_pos() {
        let index = plot.transform.value_from_position(pointer).x.round() as usize;
        context.send(ViewChange::Frame(frames[index.min(frames.len() - 1)].clone()));
    }
}
