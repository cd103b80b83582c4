//! Learns from some frames of a movie what all of them should be fitted on.

use matchlight_core::{Image, Result};
use matchlight_gpu::{GpuImage, Job};

use super::grey::Mix;
use super::search::{Effort, Trial};
use super::slopes::Agreement;
use super::{Alignment, Fitter, pattern};
use crate::warp::Transform;

/// So many frames are spread evenly over the movie, unless they would take more than so many bytes.
const SPREAD: usize = 8;
const LEAST_SPREAD: usize = 4;
const BYTES: usize = 1 << 30;
/// The number of pairs of neighbours that the channels are judged by.
const NEIGHBOURS: usize = 3;
/// A channel that scores less than this share of what the best one does has no weight.
const AGREES: f64 = 0.6;

/// Spikes are kept if they raise the score by this much.
const SPIKES_HELP: f64 = 0.01;

/// A frame, with its place in the movie.
pub struct Sample {
    pub index: usize,
    pub image: GpuImage,
}

#[derive(Clone, Default)]
pub struct Survey {
    pub(super) mix: Mix,
    /// What is fixed to the camera, if that would hold the frames back.
    pub(super) pattern: Option<Image>,
}

/// The frames to look at. They have short gaps and long ones, since the speed of the drift is not known.
pub fn samples_of(frames: usize, bytes_each: usize) -> Vec<usize> {
    let count = (BYTES / bytes_each.max(1)).clamp(LEAST_SPREAD, SPREAD).min(frames);
    let last = frames.saturating_sub(1);
    let mut indexes: Vec<_> = (0..count).map(|k| k * last / (count - 1).max(1)).collect();
    // Each of these follows another sample, at a gap that grows.
    let gaps = [1, 4, 1, 16, 1, 64].into_iter().zip(indexes.windows(2));
    let between: Vec<_> = gaps
        .map(|(gap, ends)| (ends[0] + gap).min(ends[1]))
        .take(count - 1)
        .collect();
    indexes.extend(between);
    indexes.sort_unstable();
    indexes.dedup();
    indexes
}

impl Survey {
    /// The samples are in order, and have one layout.
    pub async fn of(job: &mut Job, samples: &[Sample], alignment: Alignment, on_channel: Option<u32>) -> Result<Self> {
        let Some(first) = samples.first() else {
            return Ok(Self::default());
        };
        let mut mix = Mix::chosen(on_channel, first.image.layout())?;
        let mut neighbours: Vec<_> = samples.windows(2).collect();
        neighbours.sort_by_key(|pair| pair[1].index - pair[0].index);
        let pairs = neighbours.iter().map(|pair| [&pair[0].image, &pair[1].image]);
        let pairs: Vec<_> = pairs.take(NEIGHBOURS).collect();
        if on_channel.is_none() {
            mix = weigh_channels(job, &pairs, alignment).await?;
        }
        mix.keeps_spikes = spikes_move(job, &pairs, alignment, mix).await?;
        let fitter = Fitter::new(&first.image, alignment, mix);
        Ok(Self {
            mix,
            pattern: pattern::find(job, &fitter, samples).await?,
        })
    }
}

/// Whether the single pixels that stand out move with the scene, as sharp stars do, and so are no hot pixels.
pub async fn spikes_move(job: &mut Job, pairs: &[[&GpuImage; 2]], alignment: Alignment, mix: Mix) -> Result<bool> {
    for [first, second] in pairs {
        let mut scores = [0.0; 2];
        for (score, keeps_spikes) in scores.iter_mut().zip([false, true]) {
            let fitter = Fitter::new(first, alignment, Mix { keeps_spikes, ..mix });
            let both = [fitter.pyramid(job, first).await?, fitter.pyramid(job, second).await?];
            let pair = fitter.pair(&both[0], &both[1]);
            let trial = pair.search(job, Transform::IDENTITY, Effort::Brief).await?;
            if trial.is_believed() && (!keeps_spikes || pair.distance(trial.transform, Transform::IDENTITY) > 0.5) {
                *score = trial.score;
            }
        }
        if scores != [0.0; 2] {
            return Ok(scores[1] > scores[0] + SPIKES_HELP);
        }
    }
    Ok(false)
}

/// Lets the channel lead whose fits rest on the most pixels, and weighs each by how well it agrees under those fits.
pub async fn weigh_channels(job: &mut Job, pairs: &[[&GpuImage; 2]], alignment: Alignment) -> Result<Mix> {
    let Some(&[first, _]) = pairs.first() else {
        return Ok(Mix::default());
    };
    let channels = first.layout().colour_channels();
    if channels == 1 {
        return Ok(Mix::default());
    }
    let fitters: Vec<_> = (0..channels)
        .map(|channel| Fitter::new(first, alignment, Mix::of_channel(channel)))
        .collect();
    // For each pair, the fit on each channel, with how every channel agrees under it.
    let mut fits: Vec<Vec<(Trial, Vec<Agreement>)>> = Vec::new();
    let mut strengths = [f64::MIN_POSITIVE; 4];
    for images in pairs {
        let mut pyramids = Vec::new();
        for (fitter, strength) in fitters.iter().zip(&mut strengths) {
            let both = [
                fitter.pyramid(job, images[0]).await?,
                fitter.pyramid(job, images[1]).await?,
            ];
            for level in both.iter().map(|pyramid| &pyramid.0[pyramid.top()]) {
                *strength = strength.max(level.slopes(job).await?.strength() / f64::from(level.scaling[1]));
            }
            pyramids.push(both);
        }
        let of_channels = || pyramids.iter().map(|[a, b]| fitters[0].pair(a, b));
        let mut of_pair = Vec::new();
        for leader in of_channels() {
            let trial = leader.search(job, Transform::IDENTITY, Effort::Brief).await?;
            let mut agreements = Vec::new();
            for pair in of_channels().filter(|_| trial.is_believed()) {
                agreements.push(pair.agreement(job, trial.transform).await?);
            }
            of_pair.push((trial, agreements));
        }
        fits.push(of_pair);
    }
    let under = |leader: usize| {
        let believed = fits.iter().map(move |fits| &fits[leader]);
        believed.filter(|(trial, _)| trial.is_believed()).map(|(_, all)| all)
    };
    let support = |leader: usize| under(leader).map(|all| all[leader].pixels).sum::<f64>();
    let leader = (0..channels as usize).max_by(|&a, &b| support(a).total_cmp(&support(b)));
    let Some(leader) = leader.filter(|&leader| support(leader) > 0.0) else {
        return Ok(Mix::default());
    };
    let score = |channel: usize| under(leader).map(|all| all[channel].score).fold(0.95, f64::min);
    // The best weight is a channel's signal over the square of its noise.
    let weights: [f64; 4] = std::array::from_fn(|channel| {
        if channel < channels as usize && score(channel) >= AGREES * score(leader) {
            score(channel).sqrt() / (1.0 - score(channel)) / strengths[channel]
        } else {
            0.0
        }
    });
    let total: f64 = weights.iter().sum();
    Ok(Mix {
        weights: (total > 0.0).then(|| weights.map(|weight| (weight / total) as f32)),
        keeps_spikes: false,
    })
}
