//! The timeline.

use std::time::{Duration, Instant};

use eframe::egui::{self, RichText, Ui};
use lucide_icons::Icon;

use crate::app::view_state::ViewChange;
use crate::app::{Command, Context, theme, widgets};
use crate::formats::short_name;

const FRAME_TIME: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct Scrubber {
    stepped_at: Option<Instant>,
}

impl Scrubber {
    pub fn show(&mut self, ui: &mut Ui, context: &Context<'_>) {
        let frames = context.results.sequence().frames();
        let Some(mut index) = context.results.frame_index() else { return };
        let is_due = self.stepped_at.is_none_or(|stepped_at| stepped_at.elapsed() >= FRAME_TIME);
        if context.view.is_playing && context.results.is_settled() && is_due {
            self.stepped_at = Some(Instant::now());
            context.send(Command::StepFrame(1));
        }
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
            ui.spacing_mut().slider_width = (ui.available_width() - 220.0).max(80.0);
            if ui.add(widgets::slider(&mut index, 0..=frames.len() - 1)).accessible_name("Frame").changed() {
                context.send(ViewChange::Frame(frames[index].clone()));
            }
            let status = context.listed().and_then(|listed| listed.tracking).map(|status| format!("{status}, "));
            let text = status.unwrap_or_default() + &short_name(&frames[index].path);
            ui.add(egui::Label::new(RichText::new(text).weak()).truncate());
        });
    }
}
