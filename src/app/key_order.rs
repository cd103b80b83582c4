//! Keys that were typed while the window was busy all arrive in one frame. This hands them on over several.
//!
//! Otherwise the letters after Ctrl+K would be taken for commands, since the palette opens only in the next frame.

use std::collections::VecDeque;

use eframe::egui::{self, Event, Key, RawInput};

/// A sheet takes this many frames to open and to give its field the keyboard.
const PAUSE: u8 = 3;

#[derive(Default)]
pub struct KeyOrder {
    waiting: VecDeque<Event>,
    frames_to_wait: u8,
}

/// Whether the event may open or close something, and so change what the next keys mean.
fn changes_focus(event: &Event) -> bool {
    matches!(event, Event::Key { key, pressed: true, repeat: false, modifiers, .. }
        if modifiers.command || matches!(key, Key::Enter | Key::Escape))
}

fn is_typed(event: &Event) -> bool {
    matches!(event, Event::Key { pressed: true, .. } | Event::Text(_))
}

impl egui::Plugin for KeyOrder {
    fn debug_name(&self) -> &'static str {
        "key order"
    }

    fn input_hook(&mut self, _: &egui::Context, input: &mut RawInput) {
        self.waiting.extend(input.events.drain(..));
        self.frames_to_wait = self.frames_to_wait.saturating_sub(1);
        let mut has_typed = false;
        while let Some(event) = self.waiting.front() {
            // Enter must wait until a field has taken the text before it.
            if is_typed(event) && (self.frames_to_wait > 0 || (has_typed && changes_focus(event))) {
                break;
            }
            has_typed |= is_typed(event);
            if changes_focus(event) {
                self.frames_to_wait = PAUSE;
            }
            input.events.extend(self.waiting.pop_front());
        }
    }

    fn on_end_pass(&mut self, ui: &mut egui::Ui) {
        if self.is_busy() {
            ui.ctx().request_repaint();
        }
    }
}

impl KeyOrder {
    pub fn is_busy(&self) -> bool {
        !self.waiting.is_empty()
    }
}
