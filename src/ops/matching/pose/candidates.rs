//! Takes the coarse peaks in batches, best first, and follows each batch down the pyramid.

use super::map::{PoseMap, Tile};
use super::placement::Pose;
use super::{refine, rescore};
use crate::gpu::Job;
use crate::matches::MAX_MATCHES;
use crate::matches::suppress::{Rule, Suppressor};
use crate::ops::matching::select::Peaks;
use crate::{Match, Result};

const FIRST_BATCH: usize = 1024;
const LARGEST_BATCH: usize = 16_384;
/// Blur and a coarse grid can make a match score this much less than it does in the end.
const COARSE_SLACK: f32 = 0.35;
const REFINED_SLACK: f32 = 0.2;
const LOWEST_SCORE: f32 = 0.1;
/// A near-symmetric template keeps this many poses at one place, until finer levels tell them apart.
const POSES_PER_PLACE: usize = 4;

/// Which poses are worth following.
#[derive(Clone, Copy)]
pub struct Effort {
    /// Every pose that may reach this is.
    pub cut: f32,
    /// And so are about this many of the best others.
    pub others: usize,
}

/// The matches may overlap.
pub async fn find(job: &mut Job, map: &PoseMap, tiles: &[Tile], effort: Effort) -> Result<Vec<Match>> {
    let mut matches = Vec::new();
    for tile in tiles {
        let [left, top] = [0, 1].map(|axis| f64::from(map.problem.origin[axis] + tile.rect.origin()[axis]));
        matches.extend(search(job, map, tile, effort).await?.iter().map(|pose| {
            let centre = [left + f64::from(pose.centre[0]), top + f64::from(pose.centre[1])];
            let angle = f64::from(pose.angle).to_degrees();
            Match::posed(map.problem.template_size(), centre, angle, pose.scale.into(), pose.score)
        }));
    }
    Ok(matches)
}

async fn search(job: &mut Job, map: &PoseMap, tile: &Tile, effort: Effort) -> Result<Vec<Pose>> {
    let worst = (effort.cut - COARSE_SLACK).clamp(LOWEST_SCORE, 0.4);
    let mut walkers: Vec<_> = tile.stacks.iter().map(|_| Peaks::new(false, Some(worst))).collect();
    let (mut found, mut wanted) = (Vec::<Pose>::new(), FIRST_BATCH);
    let mut waiting: Vec<Vec<Pose>> = vec![Vec::new(); walkers.len()];
    loop {
        let mut batch = Vec::new();
        for (((walker, waiting), grid), stack) in walkers.iter_mut().zip(&mut waiting).zip(&map.grids).zip(&tile.stacks)
        {
            while waiting.len() < wanted {
                let peaks = walker.next(job, &stack.layers, wanted).await?;
                if peaks.is_empty() {
                    break;
                }
                let poses = peaks.iter().filter_map(|peak| grid.pose(peak.x, peak.y, peak.score, stack.best.size[1]));
                waiting.extend(poses.filter(|pose| is_near_core(tile, pose)));
            }
            batch.extend(waiting.drain(..wanted.min(waiting.len())));
        }
        let is_last = batch.len() < wanted;
        let effort = Effort { others: if wanted == FIRST_BATCH { effort.others } else { 0 }, ..effort };
        let late = batch.get(wanted / 8).map_or(0.0, |pose| pose.score);
        let starts = batch.clone();
        let followed = follow(job, map, tile, batch, effort).await?;
        // If only the very best candidates led to matches, worse ones than these will not.
        let is_late = |pose: &Pose| {
            let reach = 0.25 * map.model.radius * pose.scale;
            pose.score >= effort.cut
                && !starts.iter().take_while(|start| start.score > late).any(|start| start.distance(pose) < reach)
                && !found.iter().any(|known| known.score >= effort.cut && known.distance(pose) < reach)
        };
        let goes_on = !is_last && followed.iter().any(is_late);
        found.extend(followed);
        if !goes_on || found.len() > MAX_MATCHES {
            return Ok(found);
        }
        wanted = (2 * wanted).min(LARGEST_BATCH);
    }
}

fn is_near_core(tile: &Tile, pose: &Pose) -> bool {
    let slack = (2 << pose.level) as f32;
    (0..2).all(|axis| {
        let start = (tile.core.origin()[axis] - tile.rect.origin()[axis]) as f32;
        (start - slack..start + tile.core.size()[axis] as f32 + slack).contains(&pose.centre[axis])
    })
}

async fn follow(
    job: &mut Job,
    map: &PoseMap,
    tile: &Tile,
    mut waiting: Vec<Pose>,
    effort: Effort,
) -> Result<Vec<Pose>> {
    let mut poses = Vec::new();
    for (level, plane) in tile.pyramid.levels.iter().enumerate().rev() {
        poses.extend(waiting.extract_if(.., |pose| pose.level == level as u32));
        let cell = (1 << level) as f32;
        poses = distinct(poses, map.model.radius, 1.5 * cell, usize::MAX);
        if poses.is_empty() {
            continue;
        }
        let refined = refine::refine(job, map, plane, level as u32, &poses).await?;
        poses = distinct(refined, map.model.radius, 1.5 * cell, if level == 0 { 1 } else { POSES_PER_PLACE });
        // Blur flatters wrong poses, so coarse levels keep more of them.
        let hopeful = poses
            .partition_point(|pose| pose.score >= effort.cut - REFINED_SLACK)
            .min((128 << level.min(3)) + effort.others);
        let sure = poses.partition_point(|pose| pose.score >= effort.cut - 0.05);
        poses.truncate(sure.max(hopeful).max(effort.others << level.min(2)));
    }
    if !poses.is_empty() {
        rescore::rescore(job, map, tile, &mut poses).await?;
    }
    poses.retain(|pose| pose.score.is_finite());
    Ok(poses)
}

/// Best first, without poses within `reach` of a better one, and with at most `per_place` at one centre.
fn distinct(mut poses: Vec<Pose>, radius: f32, reach: f32, per_place: usize) -> Vec<Pose> {
    poses.retain(|pose| pose.score > 0.0);
    poses.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut suppressor = Suppressor::new(SamePose { radius, reach, per_place });
    suppressor.extend(poses);
    suppressor.into_survivors()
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
        let mut at_its_place = better.filter(|other| other.distance(&pose) < self.reach).enumerate();
        at_its_place.all(|(index, other)| index + 1 < self.per_place && is_other_pose(other)).then_some(pose)
    }
}
