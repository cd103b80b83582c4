//! Moves an outline onto its object's edge, where that is clear.
//!
//! The network draws on cells of several pixels, and may be off by one or two. That is up to a seventh of an area.

use matchlight_core::Rect;
use matchlight_core::objects::Outline;
use matchlight_core::objects::outline::runs_where;

use super::canvas::Colour;
use super::features::Features;
use super::masks::{CELLS, without_flaws};
use super::vector::dot;

/// The colours on each side are taken from a band between these distances from the outline, in cells.
const BAND: [f32; 2] = [0.5, 2.0];
/// An outline moves by up to this many cells at a time.
const REACH: f32 = 2.5;
/// At this ratio of the squared contrast to the bands' variance, it moves a quarter as far.
const CLEAR: f32 = 16.0;

/// The distance of each place from the nearest that has `value`, by steps along edges and diagonals.
fn distances(places: &[bool], width: usize, value: bool) -> Vec<f32> {
    let mut all: Vec<_> = places
        .iter()
        .map(|&own| if own == value { 0.0 } else { 1e9_f32 })
        .collect();
    // The second pass is the first, turned by half a circle.
    for _ in 0..2 {
        for at in 1..all.len() {
            let (has_left, has_right, has_above) = (at % width > 0, (at + 1) % width > 0, at >= width);
            let steps = [
                (has_left, 1, 1.0),
                (has_above, width, 1.0),
                (has_above && has_left, width + 1, std::f32::consts::SQRT_2),
                (has_above && has_right, width - 1, std::f32::consts::SQRT_2),
            ];
            for (_, back, length) in steps.into_iter().filter(|step| step.0) {
                all[at] = all[at].min(all[at - back] + length);
            }
        }
        all.reverse();
    }
    all
}

/// The mean, and the variance summed over the channels. Both are NaN if there are no colours.
fn moments(colours: &[Colour]) -> (Colour, f32) {
    let count = colours.len() as f32;
    let mean = [0, 1, 2].map(|at| colours.iter().map(|colour| colour[at]).sum::<f32>() / count);
    let deviations = colours.iter().map(|colour| difference(*colour, mean));
    (mean, deviations.map(|own| dot(&own, &own)).sum::<f32>() / count)
}

fn difference(a: Colour, b: Colour) -> Colour {
    [0, 1, 2].map(|at| a[at] - b[at])
}

impl Features {
    /// Pixels near the outline go by whether they are nearer the colour within it or that around it. Texture, noise
    /// and neighbours make those colours less distinct, and the outline then stays. It takes only free pixels.
    pub(super) fn onto_edges(&self, outline: Outline, is_free: impl Fn([u32; 2]) -> bool) -> Outline {
        // The first move leaves purer colours on each side, so the second can go further.
        self.nearer_edges(self.nearer_edges(outline, &is_free), &is_free)
    }

    fn nearer_edges(&self, outline: Outline, is_free: impl Fn([u32; 2]) -> bool) -> Outline {
        let (cell, bounds) = (self.grid.token[0] as f32 / CELLS as f32, outline.bounds());
        let margin = (REACH * cell).ceil() as u32;
        let [left, top] = bounds.origin().map(|at| at.saturating_sub(margin));
        let around = Rect::new(
            left,
            top,
            bounds.right() + margin - left,
            bounds.bottom() + margin - top,
        );
        let part = around.intersection(self.grid.area).unwrap_or(bounds);
        let index = |[x, y]: [u32; 2]| ((y - part.y) * part.width + x - part.x) as usize;
        let mut is_in = vec![false; part.area() as usize];
        outline.pixels().for_each(|pixel| is_in[index(pixel)] = true);
        let [to_ground, to_object] = [false, true].map(|value| distances(&is_in, part.width as usize, value));
        let depth = |at: usize| {
            (if is_in[at] {
                to_ground[at] - 0.5
            } else {
                0.5 - to_object[at]
            }) / cell
        };

        let colours = self.canvas.pixels(part);
        let [(within, inner_variance), (ground, outer_variance)] = [1.0, -1.0].map(|side| {
            let band = (0..colours.len()).filter(|&at| (BAND[0]..BAND[1]).contains(&(side * depth(at))));
            moments(&band.map(|at| colours[at]).collect::<Vec<_>>())
        });
        let contrast = difference(within, ground);
        let squared = dot(&contrast, &contrast);
        if !squared.is_normal() {
            return outline;
        }
        let reach = REACH * (squared / (squared + CLEAR * (inner_variance + outer_variance))).powi(2);
        let belongs = |pixel: [u32; 2]| {
            let at = index(pixel);
            let side = 2.0 * dot(&difference(colours[at], ground), &contrast) / squared - 1.0;
            depth(at) + reach * side.clamp(-1.0, 1.0) > 0.0 && (is_in[at] || is_free(pixel))
        };
        let belongs = &belongs;
        let runs = part
            .rows()
            .flat_map(|y| runs_where(y, part.x, (part.x..part.right()).map(move |x| belongs([x, y]))));
        let moved = Outline::largest_of(runs.collect()).and_then(without_flaws);
        moved.unwrap_or(outline)
    }
}
