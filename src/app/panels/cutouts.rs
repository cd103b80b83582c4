//! Small pictures of matches, all from one texture.

use eframe::egui::{Color32, Painter, Rect, pos2};
use glam::DVec2;
use matchlight_ops::view::Patch;

use crate::Match;
use crate::app::Context;
use crate::app::viewer::{Layer, Subject, View};

/// The texture has room for this many.
const SLOTS: u32 = 48;

/// A square, and the match to show in it.
pub type Cell = (Painter, Rect, Match);

#[derive(Default)]
pub struct Cutouts(Layer);

fn patch(slot: u32, side: u32, found: &Match, surroundings: f64) -> Patch {
    let length = f64::from(found.template_size[0].max(found.template_size[1])) * found.scale * surroundings;
    let across = DVec2::from_angle(-found.angle.to_radians()) * length / f64::from(side);
    let origin = DVec2::from(found.middle_of_box()) + 0.5 - (across + across.perp()) * f64::from(side) / 2.0;
    Patch {
        target: crate::Rect::new(0, slot * side, side, side),
        origin,
        across,
    }
}

impl Cutouts {
    /// Paints cut-outs of the picture that the active match searches. Each shows `surroundings` times its match's
    /// length.
    pub fn paint(&mut self, context: &Context<'_>, cells: &[Cell], surroundings: f64) {
        let Some((step, (painter, first, _))) = context.searched_step().zip(cells.first()) else {
            return;
        };
        let scene = Subject::new(context, context.live, step);
        let Some(image) = scene.image() else { return };
        let largest = context.graphics.gpu().device().limits().max_texture_dimension_2d / SLOTS;
        let side = ((first.width() * painter.pixels_per_point()).ceil() as u32).clamp(1, largest);
        let patches = (0..SLOTS)
            .zip(cells)
            .map(|(slot, (_, _, found))| patch(slot, side, found, surroundings))
            .collect();
        let view = View {
            image: image.clone(),
            style: scene.style,
            size: [side, SLOTS * side],
            patches,
        };
        let Some((texture, held)) = self.0.update(context.graphics, &view) else {
            return;
        };
        // The texture may lag a frame, and one match's picture must not stand for another.
        if held.image != *image {
            return;
        }
        for (wanted, (painter, rect, _)) in view.patches.iter().zip(cells) {
            let Some(slot) = held
                .patches
                .iter()
                .position(|drawn| (drawn.origin, drawn.across) == (wanted.origin, wanted.across))
            else {
                continue;
            };
            let [top, bottom] = [slot, slot + 1].map(|edge| edge as f32 / SLOTS as f32);
            painter.image(
                texture,
                *rect,
                Rect::from_min_max(pos2(0.0, top), pos2(1.0, bottom)),
                Color32::WHITE,
            );
        }
    }
}
