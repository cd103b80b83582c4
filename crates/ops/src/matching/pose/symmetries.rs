//! The turns under which a template looks much like itself. Coarse levels cannot tell which of them a match is.

use std::f32::consts::{PI, TAU};

use glam::Vec2;

use super::levels::{Level, correlation};
use super::placement::Pose;
use super::pruning::Pruning;

/// Symmetries are sought on the finest level with no more cells than this from the centre to the rim.
const RIM_CELLS: f32 = 40.0;
const SAMPLES: usize = 384;
/// Most turns are plainly unlike after this many samples.
const FIRST_SAMPLES: usize = 32;
/// A round template is alike at every turn, and has no symmetries of its own.
const LEAST_RISE: f32 = 0.02;

#[derive(Default)]
pub struct Symmetries {
    /// The centre of the turns, from the template's.
    pivot: Vec2,
    turns: Vec<f32>,
    /// The template pixels in a cell of the level that showed them.
    cell: f32,
}

impl Symmetries {
    pub fn of(levels: &[Level], radius: f32) -> Self {
        let Some(level) = levels
            .iter()
            .find(|level| radius <= RIM_CELLS * level.step)
            .or(levels.last())
        else {
            return Self::default();
        };
        let pivot = level.centre_of_edges();
        let mut samples = level.spread(SAMPLES);
        fastrand::Rng::with_seed(1).shuffle(&mut samples);
        let samples: Vec<_> = samples
            .iter()
            .map(|&(x, y, value)| (level.offset(x, y) - pivot, value))
            .collect();
        let likeness = |turn: f32, count: usize| {
            let turn = Vec2::from_angle(turn);
            let pair = |&(offset, value): &(Vec2, f32)| Some([value, level.at(pivot + turn.rotate(offset))?]);
            correlation(samples.iter().take(count).filter_map(pair))
        };
        let steps = (PI * radius / level.step).ceil().min(4.0 * RIM_CELLS) as usize;
        let turn_at = |step: usize| PI * step as f32 / steps as f32;
        let least = Pruning::USUAL.symmetry_likeness;
        let is_promising = |turn: f32| likeness(turn, FIRST_SAMPLES) > least / 2.0;
        let curve: Vec<_> = (0..=steps)
            .map(turn_at)
            .map(|turn| {
                if is_promising(turn) {
                    likeness(turn, SAMPLES)
                } else {
                    0.0
                }
            })
            .collect();

        // A turn one way is as alike as the same turn the other way.
        let (mut turns, mut valley) = (Vec::new(), 1.0_f32);
        for (step, &likeness_here) in curve.iter().enumerate() {
            valley = valley.min(likeness_here);
            if likeness_here >= least.max(valley + LEAST_RISE)
                && curve.get(step + 1).is_none_or(|&next| next < likeness_here)
            {
                turns.push(turn_at(step));
                if step < steps {
                    turns.push(TAU - turn_at(step));
                }
                valley = likeness_here;
            }
        }
        Self {
            pivot,
            turns,
            cell: level.step,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.turns.is_empty()
    }

    /// The other poses that would cover the same pixels, to be refined from `coarsest` or a finer level.
    pub fn of_pose(&self, pose: Pose, coarsest: usize) -> impl Iterator<Item = Pose> {
        let level = ((self.cell * pose.scale).log2() as u32).min(coarsest as u32);
        self.turns.iter().map(move |turn| {
            let turned = Pose {
                angle: pose.angle + turn,
                level,
                ..pose
            };
            let shift = pose.place(self.pivot) - turned.place(self.pivot);
            Pose {
                centre: (Vec2::from(pose.centre) + shift).into(),
                ..turned
            }
        })
    }
}
