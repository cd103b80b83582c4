//! Drops poses that have come to the same thing as a better one.

use matchlight_core::objects::suppress::{Rule, Suppressor};

use super::{Judged, Pose};

/// Poses whose scales differ by a larger share may be objects that nest.
const SAME_SIZE: f32 = 0.15;

/// The poses, best first, without poses within `reach` of a better one, and with at most `per_place` of one centre and
/// size.
pub fn distinct(mut poses: Vec<Pose>, radius: f32, reach: f32, per_place: usize) -> Vec<Pose> {
    poses.retain(|pose| pose.score > 0.0);
    poses.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut suppressor = Suppressor::new(SamePose {
        radius,
        reach,
        per_place,
    });
    suppressor.extend(poses);
    suppressor.into_survivors()
}

/// Keeps the closest fit among poses that are within `reach` of each other.
pub fn closest(all: &[Judged], radius: f32, reach: f32) -> Vec<Judged> {
    let numbered = all.iter().zip(0..).map(|(judged, index)| Pose {
        score: judged.closeness,
        level: index,
        ..judged.pose
    });
    distinct(numbered.collect(), radius, reach, usize::MAX)
        .iter()
        .map(|pose| all[pose.level as usize])
        .collect()
}

struct SamePose {
    radius: f32,
    reach: f32,
    per_place: usize,
}

impl Rule for SamePose {
    type Item = Pose;

    fn reach(&self) -> [f64; 2] {
        [self.reach.into(); 2]
    }

    fn place(pose: &Pose) -> [f64; 2] {
        pose.centre.map(f64::from)
    }

    fn judge<'a>(&self, pose: Pose, better: impl Iterator<Item = &'a Pose>) -> Option<Pose> {
        let is_other_pose = |other: &Pose| other.twist(&pose) * self.radius * pose.scale > 1.3 * self.reach;
        let is_as_large = |other: &Pose| other.growth(&pose) < SAME_SIZE;
        let mut at_its_place = better
            .filter(|other| other.distance(&pose) < self.reach && is_as_large(other))
            .enumerate();
        at_its_place
            .all(|(index, other)| index + 1 < self.per_place && is_other_pose(other))
            .then_some(pose)
    }
}
