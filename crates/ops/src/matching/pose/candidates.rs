//! Takes the grid's peaks in batches, best first, and follows each batch down the pyramid.

use matchlight_core::objects::MAX_MATCHES;
use matchlight_core::{Match, Result};
use matchlight_gpu::Job;

use super::distinct::{closest, distinct};
use super::map::{PoseMap, Tile};
use super::{Criterion, Grid, Judged, Pose, Profile};
use crate::matching::select::{Peak, Peaks};

/// A template at this scale or less has lost most of its pixels.
const SHRUNK: f64 = 0.7;

/// Final poses within this many pixels are listed once.
const SAME_POSE: f32 = 2.0;

/// Which poses are worth following.
#[derive(Clone, Copy)]
pub struct Effort {
    /// Every pose that may reach this is.
    pub threshold: f32,
    /// About this many of the best other poses are followed too.
    pub others: usize,
}

/// A stack's first peaks, with the walk before and after them.
pub struct FirstPeaks {
    walk: [Peaks; 2],
    peaks: Vec<Peak>,
}

/// Fetches the peaks that [`find`] will start from, in the same round trip as the tiles' scores.
pub async fn prefetch<C: Criterion>(job: &mut Job, map: &PoseMap<C>, tiles: &mut [Tile], effort: Effort) -> Result<()> {
    let mut requests = Vec::new();
    for tile in tiles.iter() {
        let funnel = Funnel { map, tile };
        for (grid, stack) in map.grids.iter().zip(&tile.stacks) {
            let start = funnel.walk(grid, funnel.hopeful(effort.threshold));
            requests.push((start.request(job, &stack.layers, None, map.pruning.batches[0])?, start));
        }
    }
    let reads = job.run().await?;
    let mut received = requests.into_iter().map(|(requested, start)| {
        let mut rest = start.clone();
        rest.receive(&requested.reads, &reads).map(|peaks| FirstPeaks {
            walk: [start, rest],
            peaks,
        })
    });
    for tile in tiles {
        tile.first_peaks = received.by_ref().take(map.grids.len()).collect();
    }
    Ok(())
}

/// The matches may overlap.
pub async fn find<C: Criterion>(job: &mut Job, map: &PoseMap<C>, tiles: &[Tile], effort: Effort) -> Result<Vec<Match>> {
    let (problem, mut matches) = (&map.problem, Vec::new());
    let is_whole = |found: &Match| {
        let starts = [found.x - problem.origin[0] as i32, found.y - problem.origin[1] as i32];
        let room = |axis: usize| problem.scene.layout().size()[axis] as i32 - problem.template_size()[axis] as i32;
        (0..2).all(|axis| (0..=room(axis)).contains(&starts[axis]))
    };
    for tile in tiles {
        let [left, top] = [0, 1].map(|axis| f64::from(problem.origin[axis] + tile.rect.origin()[axis]));
        let listed = |Judged { pose, support, .. }| {
            let centre = [left + f64::from(pose.centre[0]), top + f64::from(pose.centre[1])];
            let angle = f64::from(pose.angle).to_degrees();
            Match {
                support,
                ..Match::posed(problem.template_size(), centre, angle, pose.scale.into(), pose.score)
            }
        };
        let found = Funnel { map, tile }.run(job, effort).await?;
        matches.extend(
            found
                .into_iter()
                .map(listed)
                .filter(|found| (map.may_overhang || is_whole(found)) && is_beyond_chance(found)),
        );
    }
    Ok(matches)
}

/// A template that is shrunk to a few pixels fits almost anywhere. At 4 pixels a side chance gives any score, at 8 up
/// to 0.9, and at 12 no more than it gives a larger one.
fn is_beyond_chance(found: &Match) -> bool {
    let spare = (found.size() - 4.0).max(0.0);
    found.scale > SHRUNK || f64::from(found.score) > 1.0 - (spare / 12.5).powi(2)
}

struct Funnel<'a, C> {
    map: &'a PoseMap<C>,
    tile: &'a Tile,
}

impl<C: Criterion> Funnel<'_, C> {
    /// A match may show up first beside itself, or as one of its symmetric poses, and score this little there.
    fn hopeful(&self, threshold: f32) -> f32 {
        let PoseMap { criterion, pruning, .. } = self.map;
        let as_symmetry = if criterion.profile().symmetries.is_empty() {
            1.0
        } else {
            pruning.symmetry_likeness
        };
        (threshold * as_symmetry)
            .min(threshold - pruning.retry_below_threshold)
            .max(C::CHANCE)
            .min(threshold)
    }

    async fn run(&self, job: &mut Job, effort: Effort) -> Result<Vec<Judged>> {
        let hopeful = self.hopeful(effort.threshold);
        let mut found = self
            .follow_peaks(
                job,
                Effort {
                    threshold: hopeful,
                    ..effort
                },
                effort.threshold,
            )
            .await?;
        let starts = self.second_starts(&found, hopeful);
        found.extend(
            self.follow(
                job,
                starts,
                Effort {
                    others: effort.others.min(4),
                    ..effort
                },
            )
            .await?,
        );
        Ok(closest(&found, self.map.criterion.profile().radius, SAME_POSE))
    }

    /// The symmetric poses of the best pose at each place, and the poses all round those that are partly covered.
    fn second_starts(&self, found: &[Judged], hopeful: f32) -> Vec<Pose> {
        let PoseMap {
            criterion,
            bounds,
            pruning,
            ..
        } = self.map;
        let Profile { radius, symmetries, .. } = criterion.profile();
        let coarsest = |pose: &Pose| {
            criterion
                .profile()
                .coarse_level(pose.scale)
                .min(self.tile.planes.len() - 1)
        };
        let mut places = distinct(found.iter().map(|judged| judged.pose).collect(), *radius, SAME_POSE, 1);
        places.truncate(places.partition_point(|pose| pose.score >= hopeful).max(1));

        let occluded = places
            .iter()
            .filter(|pose| pose.score < pruning.unoccluded)
            .take(pruning.most_retried);
        let all_round = occluded.flat_map(|pose| {
            let start = Pose {
                level: coarsest(pose).saturating_sub(1) as u32,
                ..*pose
            };
            start.all_round(
                pruning.retry_distance * (1 << coarsest(pose)) as f32,
                *radius,
                bounds.freedoms(),
            )
        });
        let starts = places
            .iter()
            .flat_map(|pose| symmetries.of_pose(*pose, coarsest(pose)))
            .chain(all_round);
        starts
            .filter_map(|start| bounds.admit(start, (2 << start.level) as f32 / (radius * start.scale)))
            .collect()
    }

    fn needed_on_grid(&self, threshold: f32, level: usize, scale: f32) -> f32 {
        let PoseMap { criterion, pruning, .. } = self.map;
        let kept = criterion.profile().kept_on_grid[criterion.profile().own_level(level, scale)];
        kept * criterion.needed(threshold, level, scale) - pruning.margin
    }

    /// A walk down the peaks that may reach `threshold`.
    fn walk(&self, grid: &Grid, threshold: f32) -> Peaks {
        let scales = grid
            .entries
            .chunk_by(|a, b| a.scale == b.scale)
            .map(|ring| ring[0].scale);
        let [least, most] = self.map.pruning.faintest_peaks;
        let lowest = scales
            .map(|scale| self.needed_on_grid(threshold, grid.level, scale))
            .fold(most, f32::min);
        Peaks::among_many(lowest.max(least))
    }

    fn poses_of(&self, index: usize, peaks: &[Peak]) -> Vec<Pose> {
        let (grid, height) = (&self.map.grids[index], self.tile.stacks[index].best.size[1]);
        let poses = peaks
            .iter()
            .filter_map(|peak| grid.pose(peak.x, peak.y, peak.score, height));
        poses.filter(|pose| self.is_near_core(pose)).collect()
    }

    /// Follows peaks for as long as they lead to matches that reach `threshold`.
    async fn follow_peaks(&self, job: &mut Job, effort: Effort, threshold: f32) -> Result<Vec<Judged>> {
        let PoseMap { grids, pruning, .. } = self.map;
        let mut queues = Vec::new();
        for (index, grid) in grids.iter().enumerate() {
            let start = self.walk(grid, effort.threshold);
            queues.push(match self.tile.first_peaks.get(index) {
                Some(Some(FirstPeaks { walk, peaks })) if walk[0] == start => {
                    (walk[1].clone(), self.poses_of(index, peaks))
                }
                _ => (start, Vec::new()),
            });
        }
        let (mut found, mut wanted, mut others) = (Vec::new(), pruning.batches[0], effort.others);
        loop {
            let (mut batch, mut leaders, mut has_more) = (Vec::new(), Vec::new(), false);
            for (index, ((walker, waiting), grid)) in queues.iter_mut().zip(grids).enumerate() {
                while waiting.len() < wanted {
                    let peaks = walker.next(job, &self.tile.stacks[index].layers, wanted).await?;
                    if peaks.is_empty() {
                        break;
                    }
                    waiting.extend(self.poses_of(index, &peaks));
                }
                let taken: Vec<_> = waiting.drain(..wanted.min(waiting.len())).collect();
                let may_match =
                    |pose: &Pose| pose.score >= self.needed_on_grid(effort.threshold, grid.level, pose.scale);
                has_more |= taken.len() == wanted && taken[wanted / 2..].iter().any(may_match);
                leaders.extend(
                    taken
                        .iter()
                        .take((pruning.leading_share * wanted as f32) as usize)
                        .copied(),
                );
                let worthy = taken
                    .iter()
                    .enumerate()
                    .filter(|(rank, pose)| may_match(pose) || *rank < 8 * others);
                batch.extend(worthy.map(|(_, pose)| *pose));
            }
            let followed = self.follow(job, batch, Effort { others, ..effort }).await?;
            let goes_on =
                has_more && (!pruning.gives_up || self.has_late_match(&followed, &leaders, &found, threshold));
            found.extend(followed);
            if !goes_on
                || found
                    .iter()
                    .filter(|judged| judged.pose.score >= effort.threshold)
                    .count()
                    > 2 * MAX_MATCHES
            {
                return Ok(found);
            }
            (wanted, others) = ((2 * wanted).min(pruning.batches[1]), 0);
        }
    }

    /// Whether a pose after the `leaders` led to a new match. If none did, worse peaks than the whole batch will not.
    fn has_late_match(&self, followed: &[Judged], leaders: &[Pose], known: &[Judged], threshold: f32) -> bool {
        fn reaching(all: &[Judged], threshold: f32) -> impl Iterator<Item = &Pose> {
            all.iter()
                .map(|judged| &judged.pose)
                .filter(move |pose| pose.score >= threshold)
        }
        reaching(followed, threshold).any(|pose| {
            let reach = self.map.pruning.new_place * self.map.criterion.profile().radius * pose.scale;
            leaders
                .iter()
                .chain(reaching(known, threshold))
                .all(|other| other.distance(pose) >= reach)
        })
    }

    fn is_near_core(&self, pose: &Pose) -> bool {
        let (Tile { core, rect, .. }, slack) = (self.tile, (2 << pose.level) as f32);
        (0..2).all(|axis| {
            let start = (core.origin()[axis] - rect.origin()[axis]) as f32;
            (start - slack..start + core.size()[axis] as f32 + slack).contains(&pose.centre[axis])
        })
    }

    async fn follow(&self, job: &mut Job, mut waiting: Vec<Pose>, effort: Effort) -> Result<Vec<Judged>> {
        let PoseMap { criterion, pruning, .. } = self.map;
        let (radius, mut poses) = (criterion.profile().radius, Vec::new());
        for (level, plane) in self.tile.planes.iter().enumerate().rev() {
            let (carried, reach) = (poses.len(), pruning.same_pose * (1 << level) as f32);
            poses.extend(waiting.extract_if(.., |pose| pose.level == level as u32));
            // Those from the level before are distinct already.
            if poses.len() > carried {
                poses = distinct(poses, radius, reach, usize::MAX);
            }
            if poses.is_empty() {
                continue;
            }
            let refined = criterion.refine(job, plane, level, &poses).await?;
            let is_final = level == 0 && pruning.gives_up && !C::LISTS_CROSSING;
            let ranked = distinct(
                refined,
                radius,
                reach,
                if is_final { 1 } else { pruning.poses_per_place },
            );
            let may_match =
                |pose: &Pose| pose.score >= criterion.needed(effort.threshold, level, pose.scale) - pruning.margin;
            // Blur flatters wrong poses, so coarse levels keep more of the others.
            let others = effort.others << level.min(2);
            poses = (0..)
                .zip(ranked)
                .filter(|(rank, pose)| *rank < others || may_match(pose))
                .map(|ranked_pose| ranked_pose.1)
                .collect();
        }
        if poses.is_empty() {
            Ok(Vec::new())
        } else {
            criterion.judge(job, self.tile, poses).await
        }
    }
}
