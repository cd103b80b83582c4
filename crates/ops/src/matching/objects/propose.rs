//! Gathers a mask for everything that may be an object. Few should be missed, and most may be wrong.

use std::sync::Arc;

use matchlight_core::Result;
use matchlight_core::background::in_background;
use matchlight_core::objects::Outline;
use matchlight_gpu::Job;
use rayon::prelude::*;

use super::features::{Features, Grid};
use super::heat::Heat;
use super::look::Look;
use super::masks::{self, CELLS, Mask};
use super::model::Examples;
use super::score::{self, Score};
use super::taken::Taken;
use super::vector::Vector;
use crate::network::Prompt;

/// The heat learns from its own best peaks this many times. A drift only costs time, since each mask is checked.
const SELF_TRAINING: usize = 2;
/// It learns from so many peaks, of those with this share of the best that is no example.
const MOST_INLIERS: usize = 150;
const INLIER: f32 = 0.45;
/// A peak of this much heat gets a prompt.
const FAINTEST: f32 = 0.15;
/// After the first, each round prompts where heat is left that no mask covers.
const ROUNDS: usize = 3;
/// No round has more than one prompt for so many tokens. An object covers about seven.
const TOKENS_A_PROMPT: usize = 3;

pub struct Proposal {
    pub mask: Arc<Mask>,
    pub outline: Arc<Outline>,
    pub look: Look,
    /// Its prompt was an example's box.
    pub is_example: bool,
}

pub struct Proposals {
    pub(super) each: Vec<Proposal>,
    pub(super) scores: Vec<Score>,
    pub(super) heat: Heat,
    pub(super) grid: Grid,
    pub(super) fingerprint: String,
}

impl Proposals {
    pub fn bytes(&self) -> u64 {
        (4 * self.heat.values.len() + (10 << 10) * self.each.len()) as u64
    }
}

fn heat_of(features: &Features, examples: &Examples) -> Heat {
    let (tokens, background, given) = (&features.tokens, &features.background, &examples.each);
    let heat = |inliers: &[Vector]| {
        let (all, share) = (
            given.iter().map(|example| &example.rings).chain(inliers),
            1.0 / (given.len() + inliers.len()) as f32,
        );
        background.heat(tokens, &Vector::weighted_sum(all.map(|rings| (share, rings))))
    };
    (0..SELF_TRAINING).fold(heat(&[]), |earlier, _| {
        let peaks = earlier.peaks(0.0);
        let least = INLIER * peaks.get(given.len() + 2).or(peaks.last()).map_or(0.0, |peak| peak.0);
        let inliers = peaks.par_iter().take(MOST_INLIERS).filter(|peak| peak.0 > least);
        heat(&inliers.map(|peak| background.rings(tokens, peak.1)).collect::<Vec<_>>())
    })
}

/// Which cells some mask has.
struct Coverage {
    cells: Vec<bool>,
    width: usize,
}

impl Coverage {
    fn new(grid: &Grid) -> Self {
        let [width, height] = grid.size.map(|tokens| tokens * CELLS as usize);
        Self {
            cells: vec![false; width * height],
            width,
        }
    }

    fn add(&mut self, mask: &Mask) {
        for [x, y] in mask.cells.pixels() {
            self.cells[y as usize * self.width + x as usize] = true;
        }
    }

    fn has(&self, [x, y]: [i32; 2]) -> bool {
        let [x, y] =
            [(x, self.width), (y, self.cells.len() / self.width)].map(|(at, end)| (at.max(0) as usize).min(end - 1));
        self.cells[y * self.width + x]
    }

    fn has_half_of(&self, mask: &Mask) -> bool {
        2 * mask
            .cells
            .pixels()
            .filter(|cell| self.has(cell.map(u32::cast_signed)))
            .count() as u64
            >= mask.cells.area()
    }

    /// The heat that is clear of every mask, and not next to a place that has been tried.
    fn left_of(&self, heat: &Heat, tried: &[[f32; 2]]) -> Heat {
        let (mut left, [width, height]) = (heat.clone(), heat.size);
        left.values
            .par_iter_mut()
            .enumerate()
            .filter(|(_, value)| **value > FAINTEST)
            .for_each(|(index, value)| {
                let [x, y] = [index % width, index / width].map(|at| 2 * at as i32 - 2);
                let covered = (0..36).filter(|at| self.has([x + at % 6, y + at / 6])).count();
                *value *= (1.0 - covered as f32 / 18.0).max(0.0);
            });
        for [x, y] in tried.iter().map(|place| place.map(|at| (2.0 * at) as usize)) {
            for y in y.saturating_sub(1)..(y + 2).min(height) {
                left.values[y * width..][x.saturating_sub(1)..(x + 2).min(width)].fill(0.0);
            }
        }
        left
    }
}

pub async fn propose(job: &mut Job, features: &Arc<Features>, examples: &Arc<Examples>) -> Result<Proposals> {
    let (grid, log_area) = (features.grid, examples.log_area());
    let both = || (Arc::clone(features), Arc::clone(examples));
    let (in_features, of_examples) = both();
    let heat = in_background(move || Ok(heat_of(&in_features, &of_examples))).await?;

    let own = examples
        .each
        .iter()
        .filter(|example| example.picture == features.fingerprint);
    let boxes: Vec<_> = own.map(|example| Prompt::Box(example.corners)).collect();
    let drawn: Vec<_> = features.masks_in(job, &boxes).await?.into_iter().flatten().collect();
    let (mut found, mut tried, mut coverage) = (Vec::new(), Vec::new(), Coverage::new(&grid));
    for _ in 0..ROUNDS {
        let peaks = coverage.left_of(&heat, &tried).peaks(FAINTEST);
        let peaks = peaks.iter().take(grid.size[0] * grid.size[1] / TOKENS_A_PROMPT);
        let places: Vec<_> = peaks.map(|peak| (peak.1, log_area)).collect();
        for mask in features
            .masks_at(job, &places)
            .await?
            .into_iter()
            .filter_map(|masks| masks::best(masks, log_area))
        {
            // A much larger mask may be a clump, in which single objects are still to be found.
            if mask.log_area() < log_area + 1.0 {
                coverage.add(&mask);
            }
            found.push(mask);
        }
        tried.extend(places.iter().map(|place| place.0));
    }

    let (features, examples) = both();
    in_background(move || {
        found.sort_by(|a, b| b.merit(log_area).total_cmp(&a.merit(log_area)));
        let mut all: Vec<_> = drawn.into_iter().map(|mask| (mask, true)).collect();
        all.extend(found.into_iter().map(|mask| (mask, false)));
        let mut taken = Coverage::new(&grid);
        all.retain(|(mask, _)| {
            let is_new = !taken.has_half_of(mask);
            if is_new {
                taken.add(mask);
            }
            is_new
        });
        let describe = |(mask, is_example): (Arc<Mask>, bool)| {
            Some(Proposal {
                outline: Arc::new(mask.pixels(&grid)?),
                look: Look::of(&features, &mask),
                mask,
                is_example,
            })
        };
        let mut each: Vec<_> = all.into_par_iter().filter_map(describe).collect();
        let scores = score::scores(&each, &examples);
        let likely = each.iter().zip(&scores).filter(|(_, score)| score.is_likely());
        let likely = Taken::by(
            [grid.area.right(), grid.area.bottom()],
            likely.map(|(own, _)| &*own.outline),
        );
        each.par_iter_mut().for_each(|Proposal { outline, .. }| {
            *outline = Arc::new(features.onto_edges(Outline::clone(outline), |pixel| !likely.has(pixel)));
        });
        Ok(Proposals {
            scores,
            each,
            heat,
            grid,
            fingerprint: features.fingerprint.clone(),
        })
    })
    .await
}
