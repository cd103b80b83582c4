//! A template's outline on each level of its pyramid.

use std::sync::Arc;

use glam::Vec2;
use matchlight_core::objects::contour::{Contour, EdgePoint, MOST_POINTS};
use matchlight_core::{Image, Result};

use super::edges::Gradients;
use crate::matching::pose::levels::Level;
use crate::matching::pose::{ModelKey, Profile, Pruning, Symmetries, worst_misfits};
use crate::matching::prepare::Mask;

/// Unless the user says, an edge needs this share of the strongest edges' contrast, or this many times the median
/// gradient, which in a noisy template is the noise. But it never needs more than the last share.
const USUAL_CONTRAST: f32 = 0.35;
const ABOVE_NOISE: f32 = 4.0;
const HIGHEST_CONTRAST: f32 = 0.7;
/// In the scene, a gradient counts as nothing below this share of the model's median one.
const WEAK: f32 = 1.0 / 16.0;
/// Edges that are so much steeper for each cell on the next level are wider than this level's cells.
const BLURRED: f32 = 1.45;
/// The cells all round each level, so that an outline near the template's border survives the blur.
const PAD: usize = 2;

#[derive(Default)]
pub struct Model {
    pub profile: Profile,
    /// Finest first.
    pub contours: Arc<[Contour]>,
    /// The gradient that counts as weak, in the template's units for each pixel.
    pub weak_gradient: f32,
    /// The pixels in a cell of the first level on which the edges are sharp.
    pub edge_width: f32,
}

/// How well a gradient agrees with an edge, by the cosine between them. `responses.wgsl` has the same.
fn agreement(cosine: f32) -> f32 {
    cosine.max(0.0).powi(8)
}

/// The value that this many others exceed, or the median if there are not twice as many.
fn ranked(mut values: Vec<f32>, rank: usize) -> f32 {
    let rank = rank.min(values.len() / 2);
    if values.is_empty() {
        0.0
    } else {
        *values.select_nth_unstable_by(rank, |a, b| b.total_cmp(a)).1
    }
}

fn median_strength(gradients: &Gradients, cells: &[usize]) -> f32 {
    ranked(cells.iter().map(|&cell| gradients.strength(cell)).collect(), usize::MAX)
}

/// No more than `most`, evenly.
pub fn thinned<T>(all: &[T], most: usize) -> impl Iterator<Item = &T> {
    let count = all.len().min(most);
    (0..count).map(move |index| &all[index * all.len() / count])
}

/// The finest level's edge cells, and the share of the strongest edges' contrast that they needed.
fn chosen_edges(original: &Level, gradients: &Gradients, contrast: Option<f32>) -> (Vec<usize>, f32) {
    let side = (original.kept_cells() as f32).sqrt();
    // An edge is told from the gradients beside it, which are guesses within two cells of the border or the mask.
    let is_known = |cell: &usize| {
        let [x, y] = (gradients.offset(*cell) + original.centre)
            .to_array()
            .map(|at| (at + 0.5) as usize);
        let is_kept = |near: usize| {
            original
                .luma((x + near % 5).wrapping_sub(2), (y + near / 5).wrapping_sub(2), 0.0)
                .is_some()
        };
        (0..25).step_by(2).all(is_kept)
    };
    let ridges: Vec<_> = gradients.ridges().filter(is_known).collect();
    // A glint or a speck is too short to set the standard.
    let strongest = ranked(
        ridges.iter().map(|&cell| gradients.strength(cell)).collect(),
        side as usize / 4,
    );
    let contrast = contrast.unwrap_or_else(|| {
        let noise = ranked(thinned(gradients.strengths(), 1021).copied().collect(), usize::MAX);
        (ABOVE_NOISE * noise / strongest).clamp(USUAL_CONTRAST, HIGHEST_CONTRAST)
    });
    let long = gradients.chains(&ridges, contrast * strongest, (side as usize / 16).clamp(3, 16));
    (
        if long.is_empty() {
            gradients.chains(&ridges, contrast * strongest, 1)
        } else {
            long
        },
        contrast,
    )
}

/// The edge cells that lie beside those of the level before, so that what was left out there stays out.
fn inherited_edges(gradients: &Gradients, finer: &[Vec2]) -> Vec<usize> {
    let mut is_near = vec![false; gradients.strengths().len()];
    for cell in finer.iter().filter_map(|&offset| gradients.cell_at(offset)) {
        is_near[cell] = true;
        gradients.neighbours(cell)[..4]
            .iter()
            .for_each(|&beside| is_near[beside] = true);
    }
    let ridges: Vec<_> = gradients.ridges().filter(|&cell| is_near[cell]).collect();
    gradients.chains(&ridges, 0.5 * median_strength(gradients, &ridges), 1)
}

/// The mean agreement of the points with the gradients where they land.
fn mean_agreement(gradients: &Gradients, points: &[EdgePoint], landing: impl Fn(Vec2) -> Vec2) -> f32 {
    let of_point = |point: &EdgePoint| {
        agreement(
            gradients
                .at(landing(point.offset.into()))
                .normalize_or_zero()
                .dot(point.normal.into()),
        )
    };
    thinned(points, 64).map(of_point).sum::<f32>() / points.len().min(64) as f32
}

/// The rough side of the outline itself, however large its box.
fn extent(offsets: &[Vec2]) -> f32 {
    let middle = offsets.iter().sum::<Vec2>() / offsets.len() as f32;
    2.0 * (offsets
        .iter()
        .map(|offset| offset.distance_squared(middle))
        .sum::<f32>()
        / offsets.len() as f32)
        .sqrt()
}

impl Model {
    pub fn new(template: &Image, mask: Option<&Mask>, ModelKey { freedoms, contrast }: ModelKey) -> Result<Self> {
        let original = Level::of(template, mask)?;
        let mut levels = vec![original.filled(2 * PAD)];
        let mut gradients = Gradients::of(&levels[0]);
        let (mut cells, contrast) = chosen_edges(&original, &gradients, contrast);
        if cells.is_empty() {
            return Ok(Self::default());
        }
        let offsets = |gradients: &Gradients, cells: &[usize]| -> Vec<Vec2> {
            cells.iter().map(|&cell| gradients.offset(cell)).collect()
        };
        let Pruning {
            coarse_side,
            fewest_cells,
            least_contrast,
            least_outline,
            ..
        } = Pruning::USUAL;
        let (finest, strength) = (offsets(&gradients, &cells), median_strength(&gradients, &cells));
        let radius = finest.iter().map(|offset| offset.length() + 1.0).fold(2.0, f32::max);
        let side = extent(&finest);
        let mut profile = Profile {
            radius,
            ..Profile::default()
        };
        let (mut contours, mut coarsest_usable, mut edge_width) = (Vec::new(), 1.0, 1.0);
        loop {
            let (index, level) = (levels.len() - 1, &levels[levels.len() - 1]);
            let points: Vec<_> = thinned(&cells, MOST_POINTS)
                .filter_map(|&cell| gradients.settled(cell))
                .collect();
            if points.is_empty() {
                break;
            }
            let length = cells.len() * points.len() / cells.len().min(MOST_POINTS);
            let kept = worst_misfits(radius, index, freedoms).map(|misfit| mean_agreement(&gradients, &points, misfit));
            profile.kept_on_grid.push(kept[0].min(kept[1]));
            contours.push(Contour::new(points, level.step, length, contrast));
            let shown = mean_agreement(&gradients, &contours[0].points, |offset| offset);
            if cells.len() >= fewest_cells && (shown >= least_outline || side >= 2.0 * coarse_side * level.step) {
                coarsest_usable = level.step;
            }
            let finer_strength = median_strength(&gradients, &cells);
            let (finer, next) = (offsets(&gradients, &cells), level.halved().filled(PAD));
            gradients = Gradients::of(&next);
            cells = inherited_edges(&gradients, &finer);
            if cells.len() < fewest_cells / 2 || median_strength(&gradients, &cells) < least_contrast * strength {
                break;
            }
            if level.step == edge_width && median_strength(&gradients, &cells) > BLURRED * finer_strength {
                edge_width = next.step;
            }
            levels.push(next);
        }
        if contours.is_empty() {
            return Ok(Self::default());
        }
        profile.reduction = (side / coarse_side).min(coarsest_usable).max(1.0);
        if freedoms[0] {
            profile.symmetries = Symmetries::of(&levels, radius);
        }
        Ok(Self {
            profile,
            contours: contours.into(),
            weak_gradient: WEAK * strength,
            edge_width,
        })
    }
}
