//! The frames of a stack.

use std::ops::Range;
use std::time::{Duration, Instant};

use eframe::egui::{self, RichText, Ui};
use lucide_icons::Icon;

use crate::app::view_state::ViewChange;
use crate::app::{Command, Context, theme, widgets};

/// For frames without times, and for a time-lapse, which is not worth watching at its own pace.
const FRAME_TIME: Duration = Duration::from_millis(50);
const SLOWEST_FILM: f64 = 0.25;

#[derive(Default)]
pub struct Scrubber {
    stepped_at: Option<Instant>,
}

impl Scrubber {
    pub fn play(&mut self, context: &Context<'_>) {
        let interval = context
            .about()
            .and_then(|about| about.file.interval)
            .filter(|&seconds| seconds <= SLOWEST_FILM);
        let frame_time = interval
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
            .unwrap_or(FRAME_TIME);
        let is_due = self
            .stepped_at
            .is_none_or(|stepped_at| stepped_at.elapsed() >= frame_time);
        if context.view.is_playing && context.results.is_settled() && is_due {
            // A step comes at a screen's refresh, a little late. That must not add up, unless the work is behind.
            let on_time = self.stepped_at.map(|stepped_at| stepped_at + frame_time);
            self.stepped_at = Some(
                on_time
                    .filter(|due| due.elapsed() < frame_time)
                    .unwrap_or_else(Instant::now),
            );
            context.send(Command::StepFrame(1));
        }
    }
}

/// The frames of the stack on show, or all the pictures while an object is followed through them or they are played.
fn frames(context: &Context<'_>) -> Option<Range<usize>> {
    let sequence = context.results.sequence();
    let pages = sequence.entries()[context.entry()?].frames.clone();
    let is_film = context.view.is_playing || context.tracks();
    Some(if pages.len() == 1 && is_film {
        0..sequence.frames().len()
    } else {
        pages
    })
    .filter(|frames| frames.len() > 1)
}

pub fn applies(context: &Context<'_>) -> bool {
    frames(context).is_some()
}

pub fn show(ui: &mut Ui, context: &Context<'_>) {
    let Some((frames, index)) = frames(context).zip(context.results.frame_index()) else {
        return;
    };
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        for (icon, command) in [
            (Icon::SkipBack, Command::StepFrame(-1)),
            (
                if context.view.is_playing {
                    Icon::Pause
                } else {
                    Icon::Play
                },
                Command::Play,
            ),
            (Icon::SkipForward, Command::StepFrame(1)),
        ] {
            widgets::command_icon(ui, context, icon, &command);
        }
        ui.spacing_mut().item_spacing.x = theme::GAP;
        ui.spacing_mut().slider_width = (ui.available_width() - 250.0).max(80.0);
        let mut page = index - frames.start;
        if ui
            .add(widgets::slider(&mut page, 0..=frames.len() - 1))
            .accessible_name("Frame")
            .changed()
        {
            context.send(ViewChange::Frame(
                context.results.sequence().frames()[frames.start + page].clone(),
            ));
        }
        let status = context
            .listed()
            .and_then(|listed| listed.tracking)
            .map(|status| format!(", {status}"));
        let about = context.about();
        let time = about
            .and_then(|about| about.time)
            .map(|time| format!(", {}", widgets::seconds(time)));
        let depth = about.map(|about| about.file.lanes()).filter(|&lanes| lanes > 1);
        let depth = depth
            .zip(context.live.frame())
            .map(|(lanes, frame)| format!(", depth {}", frame.page % lanes));
        let text = format!(
            "{} frames{}",
            frames.len(),
            [time, depth, status].into_iter().flatten().collect::<String>()
        );
        ui.add(egui::Label::new(RichText::new(text).weak()).truncate());
    });
}
