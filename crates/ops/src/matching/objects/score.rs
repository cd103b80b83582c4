//! How likely each proposal is to be an object, by two logistic models in turn.
//!
//! The first compares it with the examples. The second also compares it with the mean of what the first has accepted,
//! which stands for the kind better than a few examples do. `docs/accuracy.md` says how the weights were fitted.

use serde::{Deserialize, Serialize};

use super::look::{self, ASPECTS, Look};
use super::model::{Examples, Model};
use super::propose::{Proposal, Proposals};
use super::vector::Vector;

/// What is known of a proposal, or the weight of each such cue. Arrays have a number for each aspect of its look.
#[derive(Clone, Copy, Default)]
struct Cues {
    /// Its cosine with the examples' mean.
    to_examples: [f32; ASPECTS],
    /// The same for the six best that are no examples, which tells how alike this kind's objects are.
    best_to_examples: [f32; ASPECTS],
    /// Its cosine with the mean of the accepted.
    to_accepted: [f32; ASPECTS],
    /// The same for a typical one of those.
    usual_to_accepted: [f32; ASPECTS],
    /// Its distance from that mean, over a typical one's.
    from_accepted: [f32; ASPECTS],
    /// By how much its area is larger or smaller than the nearest example's, and its elongation another, in logarithms.
    larger: f32,
    smaller: f32,
    other_elongation: f32,
    /// Its area over that of its ellipse.
    fill: f32,
    quality: f32,
    is_cut: f32,
    one_over_examples: f32,
    bias: f32,
}

const FIRST: Cues = Cues {
    to_examples: [2.5, 3.94, 0.61, 5.5],
    best_to_examples: [-7.32, 0.56, 2.02, 4.11],
    to_accepted: [0.0; ASPECTS],
    usual_to_accepted: [0.0; ASPECTS],
    from_accepted: [0.0; ASPECTS],
    larger: -0.3,
    smaller: -1.35,
    other_elongation: -1.65,
    fill: 5.95,
    quality: 3.38,
    is_cut: -3.01,
    one_over_examples: 0.99,
    bias: -10.67,
};

const SECOND: Cues = Cues {
    to_examples: [1.19, -0.52, -0.45, 3.89],
    best_to_examples: [-1.99, -3.7, 2.34, 6.06],
    to_accepted: [-0.82, 5.35, 0.52, -0.06],
    usual_to_accepted: [-2.96, 8.22, -1.5, 10.41],
    from_accepted: [-1.88, 0.99, -0.13, -0.68],
    larger: -0.16,
    smaller: -0.78,
    other_elongation: -0.91,
    fill: 4.7,
    quality: 1.76,
    is_cut: -1.83,
    one_over_examples: -0.16,
    // F1 is best when a chance of 0.42 counts. The second term moves that to 0.5.
    bias: -17.28 + 0.32,
};

const RUNNERS_UP: usize = 6;
/// A mark moves a proposal's logit by this much for each unit of likeness that it has beyond the accepted, less a margin.
const PULL: f32 = 8.0;
const PULL_MARGIN: f32 = 0.1;
/// Marks are compared by the first so many aspects.
const MARKED_ASPECTS: usize = 2;

impl Cues {
    fn numbers(&self) -> impl Iterator<Item = f32> {
        let by_aspect = [
            self.to_examples,
            self.best_to_examples,
            self.to_accepted,
            self.usual_to_accepted,
            self.from_accepted,
        ];
        let others = [
            self.larger,
            self.smaller,
            self.other_elongation,
            self.fill,
            self.quality,
            self.is_cut,
            self.one_over_examples,
            self.bias,
        ];
        by_aspect.into_iter().flatten().chain(others)
    }

    fn logit(&self, weights: &Self) -> f32 {
        self.numbers()
            .zip(weights.numbers())
            .map(|(cue, weight)| cue * weight)
            .sum()
    }

    /// The cues that need no other proposal.
    fn of(Proposal { mask, look, .. }: &Proposal, examples: &Examples, mean: &[Vector; ASPECTS]) -> Self {
        let nearest = |of: fn(&Look) -> f32| {
            let differences = examples.each.iter().map(|example| of(look) - of(&example.look));
            differences.min_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0.0)
        };
        let (excess, [length, width]) = (nearest(|look| look.log_area), look::axes(mask));
        Self {
            to_examples: cosines(look, mean),
            larger: excess.max(0.0),
            // What the picture's edge cuts has a reason to be small.
            smaller: if mask.is_at_edge { 0.0 } else { (-excess).max(0.0) },
            other_elongation: nearest(|look| look.elongation).abs(),
            fill: mask.cells.area() as f32 / (std::f32::consts::FRAC_PI_4 * length * width),
            quality: mask.quality,
            is_cut: mask.is_cut.into(),
            one_over_examples: 1.0 / examples.each.len() as f32,
            bias: 1.0,
            ..Self::default()
        }
    }
}

fn chance(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}

fn cosines(look: &Look, mean: &[Vector; ASPECTS]) -> [f32; ASPECTS] {
    std::array::from_fn(|aspect| look.aspects[aspect].dot(&mean[aspect]))
}

fn mean_of(looks: &[(f32, &Look)]) -> [Vector; ASPECTS] {
    std::array::from_fn(|aspect| {
        Vector::unit(Vector::weighted_sum(looks.iter().map(|(weight, look)| (*weight, &look.aspects[aspect]))).0)
    })
}

#[derive(Clone, Copy)]
pub struct Score {
    logit: f32,
    /// Its likeness to the accepted, by the aspects that marks are compared by.
    likeness: f32,
}

impl Score {
    /// Whether it has a chance of a quarter or more.
    pub fn is_likely(self) -> bool {
        chance(self.logit) >= 0.25
    }

    /// Its weight in a mean of the accepted.
    fn weight(self) -> f32 {
        chance(self.logit).powi(2)
    }
}

pub fn scores(proposals: &[Proposal], examples: &Examples) -> Vec<Score> {
    let mut accepted: Vec<_> = examples.each.iter().map(|example| (1.0, &example.look)).collect();
    let mean = mean_of(&accepted);
    let mut all: Vec<_> = proposals
        .iter()
        .map(|proposal| Cues::of(proposal, examples, &mean))
        .collect();
    let skipped = examples.each.len().min(all.len().saturating_sub(1));
    let best = std::array::from_fn(|aspect| {
        let mut sorted: Vec<_> = all.iter().map(|cues| cues.to_examples[aspect]).collect();
        sorted.sort_by(|a, b| b.total_cmp(a));
        sorted.truncate(skipped + RUNNERS_UP);
        sorted[skipped..].iter().sum::<f32>() / (sorted.len() - skipped).max(1) as f32
    });
    for (cues, proposal) in all.iter_mut().zip(proposals) {
        cues.best_to_examples = best;
        accepted.push((chance(cues.logit(&FIRST)).powi(2), &proposal.look));
    }
    let (mean, total) = (
        mean_of(&accepted),
        accepted.iter().map(|(weight, _)| weight).sum::<f32>(),
    );
    let usual: [f32; ASPECTS] = std::array::from_fn(|aspect| {
        accepted
            .iter()
            .map(|(weight, look)| weight * look.aspects[aspect].dot(&mean[aspect]))
            .sum::<f32>()
            / total
    });
    let score = |(mut cues, proposal): (Cues, &Proposal)| {
        cues.to_accepted = cosines(&proposal.look, &mean);
        cues.usual_to_accepted = usual;
        cues.from_accepted = std::array::from_fn(|aspect| (1.0 - cues.to_accepted[aspect]) / (1.05 - usual[aspect]));
        Score {
            logit: if proposal.is_example {
                f32::INFINITY
            } else {
                cues.logit(&SECOND)
            },
            likeness: cues.to_accepted[..MARKED_ASPECTS].iter().sum::<f32>() / MARKED_ASPECTS as f32,
        }
    };
    all.into_iter().zip(proposals).map(score).collect()
}

/// The objects of the examples' own picture, by their plain features. The scores only rank a picture's proposals among
/// themselves, so this tells whether another picture has such objects at all.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Typical {
    mean: [Vector; 2],
    /// The cosine of one of them with the mean of the others.
    cosines: [f32; 2],
}

/// The plain cosines of two objects of one kind, where a picture has too few to tell.
const USUAL_COSINES: [f32; 2] = [0.6, 0.87];
/// What the deep and the fine features count towards a presence.
const PRESENCE_WEIGHTS: [f32; 2] = [0.7, 0.3];
/// A picture has the objects from the first presence up, and may have them from the second.
pub const PRESENT: [f32; 2] = [0.775, 0.7];

impl Typical {
    pub fn of(examples: &Examples, home: Option<&Proposals>) -> Self {
        let mut looks: Vec<_> = examples.each.iter().map(|example| (1.0, &example.look)).collect();
        let proposed = home.into_iter().flat_map(|home| home.each.iter().zip(&home.scores));
        looks.extend(
            proposed
                .filter(|(proposal, _)| !proposal.is_example)
                .map(|(proposal, score)| (score.weight(), &proposal.look)),
        );
        let sums =
            [0, 1].map(|part| Vector::weighted_sum(looks.iter().map(|(weight, look)| (*weight, &look.plain[part]))));
        let total: f32 = looks.iter().map(|(weight, _)| weight).sum();
        let cosine = |part: usize| {
            let (sum, mut weighted, mut counted) = (&sums[part], USUAL_COSINES[part], 1.0);
            for &(weight, look) in looks.iter().filter(|(weight, _)| total - weight > 0.5) {
                let with_all = look.plain[part].dot(sum);
                let others = (sum.dot(sum) - 2.0 * weight * with_all + weight * weight)
                    .max(1e-6)
                    .sqrt();
                weighted += weight * (with_all - weight) / others;
                counted += weight;
            }
            weighted / counted
        };
        Self {
            cosines: [cosine(0), cosine(1)],
            mean: sums.map(|sum| Vector::unit(sum.0).rounded()),
        }
    }

    /// About 1 if what the picture's scores accept is as like these objects as they are like one another.
    fn presence(&self, proposals: &Proposals) -> f32 {
        let of = |look: &Look| {
            (0..2)
                .map(|part| PRESENCE_WEIGHTS[part] * look.plain[part].dot(&self.mean[part]) / self.cosines[part])
                .sum::<f32>()
        };
        let weighted = proposals
            .each
            .iter()
            .zip(&proposals.scores)
            .map(|(proposal, score)| score.weight() * of(&proposal.look));
        weighted.sum::<f32>()
            / proposals
                .scores
                .iter()
                .map(|score| score.weight())
                .sum::<f32>()
                .max(1e-12)
    }

    pub fn is_sound(&self) -> bool {
        Look::has_plain_lengths(&self.mean) && self.cosines.iter().all(|cosine| cosine.is_normal())
    }
}

impl Model {
    /// How surely the picture has such objects. One in which the user has pointed at any has them.
    pub(super) fn presence(&self, proposals: &Proposals) -> f32 {
        let objects = || self.samples.iter().filter(|sample| sample.is_object);
        let pictures = self.examples.each.iter().map(|example| &example.picture);
        if pictures
            .chain(objects().map(|sample| &sample.picture))
            .any(|picture| *picture == proposals.fingerprint)
        {
            return 1.0;
        }
        let like_a_mark = objects().map(|sample| {
            let alone = Typical {
                mean: sample.look.plain.clone(),
                cosines: USUAL_COSINES,
            };
            alone.presence(proposals) - MARK_HANDICAP
        });
        like_a_mark.fold(self.typical.presence(proposals), f32::max)
    }

    /// A proposal's chance, moved by the marks that are like it.
    pub(super) fn chance(&self, look: &Look, score: Score) -> f32 {
        let pull = |is_object: bool| {
            let marks = self.samples.iter().filter(|sample| sample.is_object == is_object);
            marks
                .map(|sample| look.likeness(&sample.look, MARKED_ASPECTS) - score.likeness + PULL_MARGIN)
                .fold(0.0, f32::max)
        };
        chance(score.logit + PULL * (pull(true) - pull(false)))
    }

    /// How like the nearest of its examples and accepted marks a thing is. It decides between kinds.
    pub(super) fn likeness(&self, look: &Look, log_area: f32) -> f32 {
        const PER_LOG_AREA: f32 = 0.15;
        let marked = self
            .samples
            .iter()
            .filter(|sample| sample.is_object)
            .map(|sample| &sample.look);
        let looks = self.examples.each.iter().map(|example| &example.look).chain(marked);
        looks
            .map(|own| look.likeness(own, ASPECTS - 1) - PER_LOG_AREA * (log_area - own.log_area).abs())
            .fold(f32::MIN, f32::max)
    }
}

/// The best of many marks would pass by luck, so one must be this much more like a picture's objects.
const MARK_HANDICAP: f32 = 0.15;
