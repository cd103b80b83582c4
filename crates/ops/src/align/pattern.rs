//! Finds what is fixed to the camera while the scene moves: dust, a scale bar, or the sensor's own pattern.
//!
//! The frames' median is a first estimate. If what is left moves as one, all over the picture, then that is the scene.
//! The pattern is then whatever the samples disagree on once they are moved onto one another.

use matchlight_core::background::in_background;
use matchlight_core::{Image, Result};
use matchlight_gpu::{GpuImage, Job};
use rayon::prelude::*;

use super::Fitter;
use super::grey::{Mix, grey};
use super::levels::Pyramid;
use super::search::{Effort, Pair, Trial};
use super::survey::Sample;
use crate::warp::{Outside, Transform, warp};

/// Frames that have moved and still score this well have no pattern to speak of.
const CLEAN: f64 = 0.97;
/// A move of fewer coarse pixels cannot tell the scene from the pattern.
const LEAST_MOVE: f64 = 1.5;
/// What lies less widely than this is an object that moves through the scene.
const LEAST_SPREAD: f64 = 0.5;
/// What stands still is the scene if it covers this share of the picture, and more than what moves, and is no fine grain.
const SCENE_SHARE: f64 = 0.08;
const SCENE_SMOOTHNESS: f64 = 0.15;
/// A pattern is taken away only if the scores then rise by this much, and some fit moves by so many coarse pixels.
const LEAST_GAIN: f64 = 0.02;
const LEAST_ERROR: f64 = 0.25;
/// With a pattern that matters, any two frames score this much as they lie.
const LEAST_SCORE: f64 = 0.15;
/// The fits and the pattern are improved in turn, until no fit changes by more than so many coarse pixels.
const MOST_ROUNDS: usize = 12;
const SETTLED: f64 = 0.08;
const STEPS_A_ROUND: usize = 2;
/// Each step repeats this share of the one before, since the pattern's broad parts settle slowly.
const MOMENTUM: f32 = 0.5;
/// Besides its neighbour, each sample is compared with the one so many further on.
const LONG_GAP: usize = 4;

/// The fit of one sample to an earlier one.
#[derive(Clone, Copy)]
struct Link {
    ends: [usize; 2],
    transform: Transform,
}

impl Link {
    /// The other end, and the transform that leads there, if this sample is one of its ends.
    fn from(&self, sample: usize) -> Option<(usize, Transform)> {
        match self.ends {
            [first, second] if first == sample => Some((second, self.transform)),
            [first, second] if second == sample => Some((first, self.transform.inverse())),
            _ => None,
        }
    }
}

/// The samples as they are fitted.
struct Layer<'a> {
    fitter: &'a Fitter,
    greys: Vec<GpuImage>,
    pyramids: Vec<Pyramid>,
}

impl<'a> Layer<'a> {
    async fn new(job: &mut Job, fitter: &'a Fitter, samples: &[Sample], pattern: Option<&Image>) -> Result<Self> {
        let pattern = match pattern {
            Some(pattern) => Some(GpuImage::upload(job, pattern).await?),
            None => None,
        };
        let (mut greys, mut pyramids) = (Vec::new(), Vec::new());
        for sample in samples {
            let grey = grey(job, &sample.image, fitter.mix, pattern.as_ref())?;
            pyramids.push(Pyramid::new(job, &grey, fitter.levels).await?);
            greys.push(grey);
        }
        Ok(Self {
            fitter,
            greys,
            pyramids,
        })
    }

    fn pair(&self, [first, second]: [usize; 2]) -> Pair<'_> {
        self.fitter.pair(&self.pyramids[first], &self.pyramids[second])
    }

    /// The fit of each sample to the one before, which is expected near any `earlier` one.
    async fn steps(&self, job: &mut Job, earlier: Option<&[Trial]>) -> Result<Vec<Trial>> {
        let mut steps = Vec::new();
        for index in 0..self.pyramids.len() - 1 {
            let pair = self.pair([index, index + 1]);
            steps.push(match earlier.map(|earlier| earlier[index]).filter(Trial::is_believed) {
                Some(earlier) => pair.near(job, earlier.transform).await?,
                None => pair.search(job, Transform::IDENTITY, Effort::Brief).await?,
            });
        }
        Ok(steps)
    }

    /// The steps that are believed, and longer ones that are made of them.
    async fn links(&self, job: &mut Job, steps: &[Trial]) -> Result<Vec<Link>> {
        let mut links = Vec::new();
        for gap in [1, LONG_GAP.min(steps.len() / 2 + 1)] {
            for (first, run) in steps.windows(gap).enumerate() {
                if !run.iter().all(Trial::is_believed) {
                    continue;
                }
                let (ends, mut trial) = ([first, first + gap], run[0]);
                trial.transform = run[1..]
                    .iter()
                    .fold(trial.transform, |sum, step| sum.then(step.transform));
                let transform = self.pair(ends).polished(job, trial).await?.transform;
                links.push(Link { ends, transform });
            }
        }
        Ok(links)
    }

    /// The sum of the links' scores.
    async fn score(&self, job: &mut Job, links: &[Link]) -> Result<f64> {
        let mut total = 0.0;
        for link in links {
            total += self.pair(link.ends).agreement(job, link.transform).await?.score;
        }
        Ok(total)
    }
}

pub async fn find(job: &mut Job, fitter: &Fitter, samples: &[Sample]) -> Result<Option<Image>> {
    if samples.len() < 3 {
        return Ok(None);
    }
    let raw = Layer::new(job, fitter, samples, None).await?;
    let (middle, last) = (samples.len() / 2, samples.len() - 1);
    for ends in [[0, middle], [middle, last], [0, last]] {
        if raw.pair(ends).agreement(job, Transform::IDENTITY).await?.score < LEAST_SCORE {
            return Ok(None);
        }
    }
    let plain = raw.steps(job, None).await?;
    let is_clean = |trial: &Trial| has_moved(&raw, trial) && trial.score >= CLEAN;
    if plain.iter().any(is_clean) && plain.iter().all(|trial| trial.is_certain() || !trial.is_believed()) {
        return Ok(None);
    }
    let mut greys = Vec::new();
    for grey in &raw.greys {
        greys.push(grey.download(job).await?);
    }
    let median = in_background(move || median(&greys)).await?;
    let mut rest = Layer::new(job, fitter, samples, Some(&median)).await?;
    let mut moving = rest.steps(job, None).await?;
    if !is_scene(job, &raw, &rest, &moving, &median).await? {
        return Ok(None);
    }
    // The median has the blurred scene too, which would push the fits apart.
    let (mut estimate, mut links) = (Estimate::new(median), Vec::new());
    for _ in 0..MOST_ROUNDS {
        let earlier = std::mem::replace(&mut links, rest.links(job, &moving).await?);
        let pair = rest.pair([0, 1]);
        let is_settled = |(now, then): (&Link, &Link)| {
            now.ends == then.ends && pair.distance(now.transform, then.transform) <= SETTLED * pair.coarse_pixel()
        };
        if links.len() == earlier.len() && links.iter().zip(&earlier).all(is_settled) {
            break;
        }
        for _ in 0..STEPS_A_ROUND {
            estimate = estimate.improved(job, &raw.greys, &links).await?;
        }
        rest = Layer::new(job, fitter, samples, Some(&estimate.pattern)).await?;
        moving = rest.steps(job, Some(&moving)).await?;
    }
    let gain = (rest.score(job, &links).await? - raw.score(job, &links).await?) / links.len() as f64;
    let pair = raw.pair([0, 1]);
    let was_held_back = |(with, without): (&Trial, &Trial)| {
        let distance = pair.distance(with.transform, without.transform) / pair.coarse_pixel();
        with.is_believed() && (!without.is_believed() || distance > LEAST_ERROR)
    };
    let matters = gain >= LEAST_GAIN && moving.iter().zip(&plain).any(was_held_back);
    Ok(matters.then_some(estimate.pattern))
}

fn length(layer: &Layer<'_>, trial: &Trial) -> f64 {
    let pair = layer.pair([0, 1]);
    pair.distance(trial.transform, Transform::IDENTITY) / pair.coarse_pixel()
}

fn has_moved(layer: &Layer<'_>, trial: &Trial) -> bool {
    trial.is_unrivalled() && length(layer, trial) >= LEAST_MOVE
}

/// Whether the scene is what moves in `rest`, by these `steps`, and something else stands still.
async fn is_scene(job: &mut Job, raw: &Layer<'_>, rest: &Layer<'_>, steps: &[Trial], median: &Image) -> Result<bool> {
    let mut moved: Vec<_> = steps
        .iter()
        .enumerate()
        .filter(|(_, step)| has_moved(rest, step))
        .collect();
    moved.sort_by(|a, b| length(rest, a.1).total_cmp(&length(rest, b.1)));
    let [_, .., (farthest, _)] = moved[..] else {
        return Ok(false);
    };
    let (mut moving_pixels, mut spread) = (0.0_f64, 0.0_f64);
    for (index, step) in moved {
        let agreement = rest.pair([index, index + 1]).agreement(job, step.transform).await?;
        (moving_pixels, spread) = (moving_pixels.max(agreement.pixels), spread.max(agreement.spread));
    }
    let unmoved = raw.pair([farthest, farthest + 1]);
    let still = unmoved.agreement(job, Transform::IDENTITY).await?;
    let coarse_pixels = median.layout().pixels() as f64 / unmoved.coarse_pixel().powi(2);
    let stands_still = still.pixels > moving_pixels.max(SCENE_SHARE * coarse_pixels)
        && smoothness(job, raw.fitter, median).await? > SCENE_SMOOTHNESS;
    Ok(spread >= LEAST_SPREAD && !stands_still)
}

/// A pixel that no frame has a value for gets 0.
fn median(frames: &[Image]) -> Result<Image> {
    let planes: Vec<&[f32]> = frames.iter().filter_map(Image::samples).collect();
    let of_pixel = |values: &mut Vec<f32>, index: usize| {
        values.clear();
        values.extend(
            planes
                .iter()
                .map(|plane| plane[index])
                .filter(|value| value.is_finite()),
        );
        values.sort_unstable_by(f32::total_cmp);
        match values.len() {
            0 => 0.0,
            count => values[(count - 1) / 2].midpoint(values[count / 2]),
        }
    };
    let medians: Vec<_> = (0..planes[0].len())
        .into_par_iter()
        .map_init(Vec::new, of_pixel)
        .collect();
    Image::new(frames[0].width(), frames[0].height(), 1, &medians)
}

/// How the pattern's slopes agree with those two pixels away, along the axis where they agree less.
async fn smoothness(job: &mut Job, fitter: &Fitter, pattern: &Image) -> Result<f64> {
    let resident = GpuImage::upload(job, pattern).await?;
    let grey = grey(job, &resident, Mix::default(), None)?;
    let pyramid = Pyramid::new(job, &grey, fitter.levels).await?;
    let (pair, mut least) = (fitter.pair(&pyramid, &pyramid), 1.0_f64);
    for axis in glam::DVec2::AXES {
        let shift = Transform::shift(2.0 * pair.coarse_pixel() * axis);
        least = least.min(pair.agreement(job, shift).await?.score);
    }
    Ok(least)
}

struct Estimate {
    pattern: Image,
    last_step: Vec<f32>,
}

impl Estimate {
    fn new(pattern: Image) -> Self {
        Self {
            last_step: vec![0.0; pattern.layout().pixels() as usize],
            pattern,
        }
    }

    /// One Jacobi step. Where a sample differs from another, once that is moved onto it, the pattern is wrong.
    async fn improved(mut self, job: &mut Job, greys: &[GpuImage], links: &[Link]) -> Result<Self> {
        let (size, pattern) = (
            self.pattern.layout().size(),
            GpuImage::upload(job, &self.pattern).await?,
        );
        let as_it_is = Mix {
            keeps_spikes: true,
            ..Mix::default()
        };
        let mut sums = vec![(0.0_f32, 0_u16); self.last_step.len()];
        for (index, own) in greys.iter().enumerate() {
            let own = grey(job, own, as_it_is, Some(&pattern))?.download(job).await?;
            for (other, transform) in links.iter().filter_map(|link| link.from(index)) {
                let other = grey(job, &greys[other], as_it_is, Some(&pattern))?;
                let moved = warp(job, &other, transform, size, Outside::Unknown(0.0))?;
                let both = [own.clone(), moved.download(job).await?];
                sums = in_background(move || Ok(with_difference(sums, &both))).await?;
            }
        }
        in_background(move || {
            let mut values = self.pattern.to_f32();
            for ((value, step), (sum, count)) in values.iter_mut().zip(&mut self.last_step).zip(sums) {
                // A few differences are mostly noise, so they move the pattern less.
                *step = MOMENTUM * *step + sum / f32::from(count + 2);
                *value += *step;
            }
            self.pattern = Image::new(size[0], size[1], 1, &values)?;
            Ok(self)
        })
        .await
    }
}

/// Adds the first picture less the second to each pixel's sum and count.
fn with_difference(mut sums: Vec<(f32, u16)>, both: &[Image; 2]) -> Vec<(f32, u16)> {
    let [first, second] = both.each_ref().map(|image| image.samples::<f32>().unwrap_or_default());
    for ((sum, count), difference) in sums.iter_mut().zip(first.iter().zip(second).map(|(a, b)| a - b)) {
        if difference.is_finite() {
            (*sum, *count) = (*sum + difference, *count + 1);
        }
    }
    sums
}
