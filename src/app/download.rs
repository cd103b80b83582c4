//! The download of the pretrained network. The window starts it only when the user says so.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use eframe::egui::{self, Ui};
use matchlight_core::background::{Pending, in_background, take_ready};
use matchlight_core::weights;

use super::{Context, Message, Outbox, theme, widgets};
use crate::{Cancel, ErrorKind};

#[derive(Default)]
pub struct Download {
    outcome: Option<Pending<std::path::PathBuf>>,
    received: Arc<AtomicU64>,
    cancel: Cancel,
}

impl Download {
    pub fn is_running(&self) -> bool {
        self.outcome.is_some()
    }

    pub fn start_or_cancel(&mut self) {
        let was_running = self.is_running();
        *self = Self::default();
        if was_running {
            return;
        }
        let (received, cancel) = (Arc::clone(&self.received), self.cancel.clone());
        self.outcome = Some(in_background(move || {
            weights::fetch(|bytes| {
                received.store(bytes, Ordering::Relaxed);
                !cancel.is_cancelled()
            })
        }));
    }

    pub fn read(&mut self, egui: &egui::Context, outbox: &Outbox) {
        match take_ready(&mut self.outcome) {
            Some(Ok(_)) => outbox.send(Message::FilesChanged),
            Some(Err(error)) if error.kind() != ErrorKind::Cancelled => outbox.send(error),
            None if self.is_running() => egui.request_repaint_after(Duration::from_millis(100)),
            _ => {}
        }
    }
}

impl Drop for Download {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

impl Context<'_> {
    /// Whether the count has failed only because the network has yet to be fetched.
    pub fn awaits_network(&self) -> bool {
        let has_failed = self.counted_step().is_some_and(|name| self.error(name).is_some());
        has_failed && self.recipe.needs_network() && weights::is_due()
    }
}

/// Asks for the download, or shows how far it has got.
pub fn offer(ui: &mut Ui, context: &Context<'_>) {
    let (download, accent) = (context.download, theme::colours(ui).accent);
    let text = format!(
        "Outlines need a pretrained network, SAM 2.1 tiny. It is fetched once from Hugging Face, and has {} MB. Your \
         pictures stay on this computer.",
        weights::MEGABYTES
    );
    widgets::callout(ui, accent, text, |ui| {
        ui.horizontal(|ui| {
            if ui
                .button(if download.is_running() { "Cancel" } else { "Download" })
                .clicked()
            {
                context.send(Message::Download);
            }
            if download.is_running() {
                let share = download.received.load(Ordering::Relaxed) as f32 / weights::BYTES as f32;
                ui.add(egui::ProgressBar::new(share).desired_height(6.0).fill(accent));
            }
        });
    });
}
