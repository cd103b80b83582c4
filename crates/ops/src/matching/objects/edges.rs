//! Moves an outline onto its object's edge, where that is clear.
//!
//! The network draws on cells of several pixels, and may be off by one or two. That is up to a seventh of an area.

use std::f32::consts::SQRT_2;

use matchlight_core::Rect;
use matchlight_core::objects::Outline;
use matchlight_core::objects::outline::runs_where;

use super::canvas::Colour;
use super::features::Features;
use super::masks::{CELLS, without_flaws};

/// The colours on each side are taken from a band between these distances from the outline, in cells.
const BAND: [f32; 2] = [0.5, 2.0];
/// An outline moves by up to this many cells at a time.
const REACH: f32 = 2.5;
/// At this ratio of the squared contrast to the bands' variance, it moves a quarter as far.
const CLEAR: f32 = 16.0;

/// This is quicker than `f32::min`, which allows for NaN.
fn least(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

fn step_from(distances: &mut [f32], neighbours: &[f32], length: f32) {
    for (distance, neighbour) in distances.iter_mut().zip(neighbours) {
        *distance = least(*distance, neighbour + length);
    }
}

/// The distance of each place from the nearest that has `value`, by steps along edges and diagonals.
fn distances(places: &[bool], width: usize, value: bool) -> Vec<f32> {
    let mut all: Vec<_> = places
        .iter()
        .map(|&own| if own == value { 0.0 } else { 1e9_f32 })
        .collect();
    // The second pass is the first, turned by half a circle.
    for _ in 0..2 {
        let mut above: &[f32] = &[];
        for row in all.chunks_exact_mut(width) {
            step_from(row, above, 1.0);
            step_from(&mut row[1..], above, SQRT_2);
            step_from(row, above.get(1..).unwrap_or_default(), SQRT_2);
            let mut left = f32::MAX;
            for distance in &mut *row {
                *distance = least(*distance, left + 1.0);
                left = *distance;
            }
            above = row;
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

fn dot(a: &Colour, b: &Colour) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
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
        let depth = |(&out, into): (&f32, f32)| (if out > 0.0 { out - 0.5 } else { 0.5 - into }) / cell;
        let depths: Vec<_> = to_ground.iter().zip(to_object).map(depth).collect();

        let colours = self.canvas.pixels(part);
        let [(within, inner_variance), (ground, outer_variance)] = [1.0, -1.0].map(|side| {
            let band = (0..colours.len()).filter(|&at| (BAND[0]..BAND[1]).contains(&(side * depths[at])));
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
            depths[at] + reach * side.clamp(-1.0, 1.0) > 0.0 && (is_in[at] || is_free(pixel))
        };
        let belongs = &belongs;
        let runs = part
            .rows()
            .flat_map(|y| runs_where(y, part.x, (part.x..part.right()).map(move |x| belongs([x, y]))));
        let moved = Outline::largest_of(runs.collect()).and_then(without_flaws);
        moved.unwrap_or(outline)
    }
}
