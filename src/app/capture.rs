//! A picture of the panes as they are shown, once what they show is current.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use eframe::egui::{self, ColorImage, Rect};

use super::{Context, Message};
use crate::{Image, Result};

/// The menu that asked for it must close, and the panes must catch up.
const FRAMES_TO_REST: u32 = 12;

#[derive(Default)]
enum Stage {
    #[default]
    Idle,
    Resting(u32),
    Asked(Receiver<Arc<ColorImage>>),
}

#[derive(Default)]
pub struct Capture {
    stage: Stage,
    /// Without one, the picture goes to the clipboard.
    path: Option<PathBuf>,
}

impl Capture {
    pub fn start(&mut self, path: Option<PathBuf>) {
        *self = Self { stage: Stage::Resting(FRAMES_TO_REST), path };
    }

    pub fn is_busy(&self) -> bool {
        !matches!(self.stage, Stage::Idle)
    }

    pub fn read(&mut self, egui: &egui::Context, context: &Context<'_>, area: Option<Rect>) {
        let is_moving = context.view.is_playing || context.view.runs_every_frame;
        self.stage = match std::mem::take(&mut self.stage) {
            Stage::Idle => Stage::Idle,
            Stage::Resting(_) if !context.results.is_settled() && !is_moving => Stage::Resting(FRAMES_TO_REST),
            Stage::Resting(0) => ask(egui, context),
            Stage::Resting(frames) => {
                context.send(Message::ClearToasts);
                Stage::Resting(frames - 1)
            }
            Stage::Asked(arrival) => match arrival.try_recv() {
                Ok(window) => {
                    let panes = window.region(&area.unwrap_or(egui.content_rect()), Some(egui.pixels_per_point()));
                    context.outbox.report(self.deliver(egui, context, panes));
                    Stage::Idle
                }
                Err(_) => Stage::Asked(arrival),
            },
        };
    }

    fn deliver(&mut self, egui: &egui::Context, context: &Context<'_>, picture: ColorImage) -> Result<()> {
        let Some(path) = self.path.take() else {
            egui.copy_image(picture);
            context.send(Message::Say("Copied the picture.".into()));
            return Ok(());
        };
        let samples: Vec<_> = picture.pixels().iter().flat_map(|pixel| [pixel.r(), pixel.g(), pixel.b()]).collect();
        context
            .send(Message::Captured(Image::new(picture.width() as u32, picture.height() as u32, 3, &samples)?, path));
        Ok(())
    }
}

fn ask(egui: &egui::Context, context: &Context<'_>) -> Stage {
    if let Some(error) = context.compared_steps().1.and_then(|step| context.error(step)) {
        context.send(error.about("no picture was taken, because the step on show has failed"));
        return Stage::Idle;
    }
    let (sender, arrival) = channel();
    egui.request_screenshot(move |picture| drop(sender.send(picture)));
    Stage::Asked(arrival)
}
