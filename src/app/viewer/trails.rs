//! Where each tracked object has been, and its ancestors before it.

use std::collections::HashMap;

use eframe::egui::{Painter, Pos2, Rect, Shape, Stroke};
use glam::DVec2;

use super::pane::Stage;
use crate::app::theme::{self, MARK_EDGE};

/// The most points of all trails together. With many objects, each trail is shorter.
const MOST_POINTS: usize = 40_000;

#[derive(Default)]
struct Trail {
    points: Vec<Pos2>,
    parent: Option<u32>,
}

pub fn draw(painter: &Painter, Stage { context, camera, .. }: &Stage<'_>, pane: Rect, objects: usize) {
    let sequence = context.results.sequence();
    let Some(shown) = context.live.frame().and_then(|frame| sequence.index_of(frame)) else {
        return;
    };
    let recent = shown.saturating_sub((MOST_POINTS / objects.max(1)).max(2))..=shown;
    let mut trails: HashMap<_, Trail> = HashMap::new();
    context.for_each_frame_of_movie(|frame, found| {
        let matches = if recent.contains(&frame) {
            &found.matches[..]
        } else {
            &[]
        };
        for found in matches.iter().filter(|found| !found.is_lost()) {
            let fork = found
                .parent()
                .and_then(|parent| trails.get(&Some(parent))?.points.last().copied());
            let trail = trails.entry(found.track()).or_insert_with(|| Trail {
                points: fork.into_iter().collect(),
                parent: found.parent(),
            });
            trail
                .points
                .push(camera.to_screen(pane, DVec2::from(found.centre()) + 0.5));
        }
    });
    let mut lines = Vec::new();
    for found in context.matches() {
        let (mut track, colour) = (found.track(), theme::lineage_colour(found.founder().unwrap_or(1)));
        while let Some(Trail { points, parent }) = trails.remove(&track) {
            lines.extend(Rect::from_points(&points).intersects(pane).then_some((points, colour)));
            track = parent;
        }
    }
    // All edges go first, so that none cuts a trail where it forks.
    for is_edge in [true, false] {
        for (points, colour) in &lines {
            let stroke = if is_edge {
                Stroke::new(3.0, MARK_EDGE)
            } else {
                Stroke::new(1.5, *colour)
            };
            painter.extend(
                points
                    .windows(2)
                    .map(|ends| Shape::line_segment([ends[0], ends[1]], stroke)),
            );
        }
    }
}
