//! The frames of a stack.

use std::ops::Range;
use std::time::{Duration, Instant};

use eframe::egui::{self, RichText, Ui};
use lucide_icons::Icon;

use crate::app::view_state::ViewChange;
use crate::app::{Command, Context, theme, widgets};

const FRAME_TIME: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct Scrubber {
    stepped_at: Option<Instant>,
}

impl Scrubber {
    pub fn play(&mut self, context: &Context<'_>) {
        let is_due = self.stepped_at.is_none_or(|stepped_at| stepped_at.elapsed() >= FRAME_TIME);
        if context.view.is_playing && context.results.is_settled() && is_due {
            self.stepped_at = Some(Instant::now());
            context.send(Command::StepFrame(1));
        }
    }
}

/// Those of the stack on show, or all the pictures while an object is followed through them or they are played.
fn frames(context: &Context<'_>) -> Option<Range<usize>> {
    let sequence = context.results.sequence();
    let pages = sequence.entries()[context.entry()?].frames.clone();
    let is_film = context.view.is_playing || context.matching().is_some_and(|step| step.settings.track);
    Some(if pages.len() == 1 && is_film { 0..sequence.frames().len() } else { pages }).filter(|frames| frames.len() > 1)
}

pub fn applies(context: &Context<'_>) -> bool {
    frames(context).is_some()
}

pub fn show(ui: &mut Ui, context: &Context<'_>) {
    let Some((frames, index)) = frames(context).zip(context.results.frame_index()) else { return };
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        for (icon, command) in [
            (Icon::SkipBack, Command::StepFrame(-1)),
            (if context.view.is_playing { Icon::Pause } else { Icon::Play }, Command::Play),
            (Icon::SkipForward, Command::StepFrame(1)),
        ] {
            widgets::command_icon(ui, context, icon, &command);
        }
        ui.spacing_mut().item_spacing.x = theme::GAP;
        ui.spacing_mut().slider_width = (ui.available_width() - 180.0).max(80.0);
        let mut page = index - frames.start;
        if ui.add(widgets::slider(&mut page, 0..=frames.len() - 1)).accessible_name("Frame").changed() {
            context.send(ViewChange::Frame(context.results.sequence().frames()[frames.start + page].clone()));
        }
        let status = context.listed().and_then(|listed| listed.tracking).map(|status| format!(", {status}"));
        let text = format!("{} frames{}", frames.len(), status.unwrap_or_default());
        ui.add(egui::Label::new(RichText::new(text).weak()).truncate());
    });
}
