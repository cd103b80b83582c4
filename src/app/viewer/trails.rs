//! Where each tracked object has been.

use std::collections::HashMap;

use eframe::egui::{Painter, Rect, Shape, Stroke};
use glam::DVec2;

use super::pane::Stage;
use crate::app::theme::{self, MARK_EDGE};

/// The most points of all trails together. With many objects, each trail is shorter.
const MOST_POINTS: usize = 40_000;

pub fn draw(painter: &Painter, Stage { context, camera, .. }: &Stage<'_>, pane: Rect, objects: usize) {
    let sequence = context.results.sequence();
    let Some((batch, shown)) = sequence
        .batch()
        .zip(context.live.frame().and_then(|frame| sequence.index_of(frame)))
    else {
        return;
    };
    let (results, first) = (
        batch.results(),
        shown.saturating_sub((MOST_POINTS / objects.max(1)).max(2)),
    );
    let frames = results
        .get(first..=shown)
        .unwrap_or_default()
        .iter()
        .flatten()
        .flatten();
    let mut trails: HashMap<_, Vec<_>> = HashMap::new();
    for found in frames.flat_map(|frame| &frame.matches).filter(|found| !found.is_lost()) {
        let at = camera.to_screen(pane, DVec2::from(found.centre()) + 0.5);
        trails.entry(found.track()).or_default().push(at);
    }
    // Those of other depths are not in this frame.
    for found in context.matches() {
        let Some(points) = trails
            .remove(&found.track())
            .filter(|points| Rect::from_points(points).intersects(pane))
        else {
            continue;
        };
        for stroke in [
            Stroke::new(3.0, MARK_EDGE),
            Stroke::new(1.5, theme::template_colour(found.template)),
        ] {
            painter.extend(
                points
                    .windows(2)
                    .map(|ends| Shape::line_segment([ends[0], ends[1]], stroke)),
            );
        }
    }
}
