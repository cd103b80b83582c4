//! What a click would do, shown beside the pointer.

use eframe::egui::{Align2, Painter, Rect, Stroke, vec2};
use matchlight_core::objects::Objects;
use matchlight_engine::Click;

use super::gestures::click_at;
use super::marks::{self, tag};
use super::pane::Stage;
use crate::app::theme::{self, MARK, REJECTED};
use crate::app::view_state::Tool;
use crate::app::widgets;

/// Returns whether a tool that corrects is in hand.
pub fn show(painter: &Painter, stage: &Stage<'_>, pane: Rect, set: &Objects) -> bool {
    let (context, camera) = (stage.context, stage.camera);
    let tool = context.view.preferences.tool;
    if !matches!(tool, Tool::Add | Tool::Remove) {
        return false;
    }
    let Some(at) = stage.pointer.filter(|_| !stage.is_dragging) else {
        return true;
    };
    let (text, colour, object) = match click_at(context, camera, at, tool == Tool::Remove) {
        None | Some(Click::Misses) => return true,
        _ if context.is_done_here() => ("Done".into(), MARK, None),
        Some(Click::Adds(_)) => ("+ Add".into(), theme::DONE, None),
        Some(Click::Restores(_)) => ("+ Bring back".into(), theme::DONE, None),
        Some(Click::Removes(found, _)) => (
            format!("− Remove {}", widgets::number_of(&found)),
            REJECTED,
            Some(found),
        ),
        Some(Click::IsCounted(found)) => (
            format!("{} is counted. Right-click removes it", widgets::number_of(&found)),
            MARK,
            Some(found),
        ),
    };
    if let Some(found) = object {
        marks::around(painter, camera, pane, set, &found, Stroke::new(2.0, colour));
    }
    let place = camera.to_screen(pane, at);
    let (anchor, way) = if place.x < pane.center().x {
        (Align2::LEFT_TOP, 1.0)
    } else {
        (Align2::RIGHT_TOP, -1.0)
    };
    tag(
        painter,
        place + vec2(12.0 * way, 12.0),
        anchor,
        text,
        theme::strong(&theme::small()),
        colour,
    );
    true
}
