//! Matching at any angle and size: a coarse search of every pose, then continuous refinement of the best.

mod candidates;
mod coarse;
mod map;
mod model;
mod placement;
mod pyramid;
mod refine;
mod rescore;

pub use model::KeptModel;
pub use pyramid::Plane;

use std::rc::Rc;

use futures::future::LocalBoxFuture;
use futures::lock::Mutex;

use super::matcher::{Aim, Blank, Candidates, Matcher, Scored, Scoring, TEMPLATES_KEPT_WHOLE};
use super::prepare::{Problem, SceneWork};
use super::{MatchPath, MatchSettings};
use crate::gpu::{GpuImage, Job};
use crate::matches::{USUAL_CUT, suppress};
use crate::pixels::Layout;
use crate::{Match, Result, SampleType};
use candidates::Effort;
use map::{PoseMap, Tile};

/// Some pose scores this much almost anywhere, and lesser ones are not all followed.
const CHANCE: f32 = 0.55;
/// For a threshold that is not known beforehand.
const USUAL_EFFORT: Effort = Effort { cut: USUAL_CUT, others: 96 };

pub struct PoseSearch;

impl Matcher for PoseSearch {
    fn score<'a>(
        &self,
        job: &'a mut Job,
        problems: Vec<Problem>,
        settings: &'a MatchSettings,
        _work: &'a SceneWork,
    ) -> LocalBoxFuture<'a, Result<Scoring>> {
        Box::pin(async move {
            let layout = Layout { channels: 1, sample: SampleType::F32, ..problems[0].scene.layout() };
            let heatmap = GpuImage::zeroed(job, layout)?;
            let keeps_tiles = problems.len() <= TEMPLATES_KEPT_WHOLE;
            let turn = Rc::default();
            let mut templates: Vec<Box<dyn Scored>> = Vec::new();
            for problem in problems {
                let map = PoseMap::new(job, problem, settings).await?;
                let tiles = map.score(job, Some(&heatmap)).await?;
                let kept = if keeps_tiles {
                    Kept::Tiles(tiles)
                } else {
                    Kept::Best(candidates::find(job, &map, &tiles, USUAL_EFFORT).await?)
                };
                templates.push(Box::new(Posed { map, kept, turn: Rc::clone(&turn) }));
            }
            Ok(Scoring { heatmap, templates, path: MatchPath::Direct, path_name: "pyramid", chance: Some(CHANCE) })
        })
    }
}

enum Kept {
    Tiles(Vec<Tile>),
    /// What the usual effort found.
    Best(Vec<Match>),
}

struct Posed {
    map: PoseMap,
    kept: Kept,
    /// Templates that must be scored again take turns, so that only one holds its tiles.
    turn: Rc<Mutex<()>>,
}

impl Posed {
    async fn find(&self, job: &mut Job, effort: Effort) -> Result<Vec<Match>> {
        match &self.kept {
            Kept::Tiles(tiles) => candidates::find(job, &self.map, tiles, effort).await,
            Kept::Best(found) if effort.cut >= USUAL_EFFORT.cut && effort.others <= USUAL_EFFORT.others => {
                Ok(found.clone())
            }
            Kept::Best(_) => {
                let _turn = self.turn.lock().await;
                let tiles = self.map.score(job, None).await?;
                candidates::find(job, &self.map, &tiles, effort).await
            }
        }
    }
}

impl Scored for Posed {
    fn blank(&self) -> Option<Blank> {
        self.map.grids.is_empty().then_some(Blank::FlatAtEveryPose)
    }

    fn candidates(&self, aim: Aim) -> Box<dyn Candidates + '_> {
        let others = aim.limit.unwrap_or(0).min(USUAL_EFFORT.others) + 16;
        let effort = if aim.is_auto { USUAL_EFFORT } else { Effort { cut: aim.cut.unwrap_or(USUAL_CUT), others } };
        Box::new(OneBatch { posed: self, effort: Some(effort) })
    }

    fn bytes(&self) -> u64 {
        match &self.kept {
            Kept::Tiles(tiles) => tiles.iter().map(Tile::bytes).sum(),
            Kept::Best(found) => size_of_val(found.as_slice()) as u64,
        }
    }
}

struct OneBatch<'a> {
    posed: &'a Posed,
    /// `None` once the batch has been given.
    effort: Option<Effort>,
}

impl Candidates for OneBatch<'_> {
    fn next<'a>(&'a mut self, job: &'a mut Job, _needed: f32) -> LocalBoxFuture<'a, Result<Vec<Match>>> {
        Box::pin(async move {
            let Some(effort) = self.effort.take() else { return Ok(Vec::new()) };
            let mut found = self.posed.find(job, effort).await?;
            suppress::sort_best_first(&mut found, self.posed.map.problem.method);
            Ok(found)
        })
    }
}

/// Launches the stages after the coarse search, whatever that has found.
#[cfg(test)]
pub async fn follow_one(job: &mut Job, problem: Problem, settings: &MatchSettings) -> Result<()> {
    let map = PoseMap::new(job, problem, settings).await?;
    let tile = &map.score(job, None).await?[0];
    let mut poses = [placement::Pose { centre: [50.0; 2], angle: 0.0, scale: 1.0, score: 1.0, level: 0 }];
    refine::refine(job, &map, &tile.pyramid.levels[0], 0, &poses).await?;
    rescore::rescore(job, &map, tile, &mut poses).await
}
