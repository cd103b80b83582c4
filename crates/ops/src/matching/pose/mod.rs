//! Matching at any angle and size: a coarse search of every pose, then continuous refinement of the best.

mod candidates;
mod correlation;
mod criterion;
mod distinct;
mod grid;
mod kept;
pub mod levels;
mod map;
mod placement;
mod profile;
mod pruning;
pub mod pyramid;
mod symmetries;

use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::Arc;

use candidates::Effort;
pub use correlation::ByCorrelation;
pub use criterion::{Criterion, Judged};
use futures::future::LocalBoxFuture;
use futures::lock::Mutex;
pub use grid::{Entry, Grid, Stack, TAG_BITS};
pub use kept::{KeptModel, ModelKey, model_of};
use map::PoseMap;
pub use map::Tile;
use matchlight_core::objects::contour::Contour;
use matchlight_core::objects::suppress;
use matchlight_core::pixels::Layout;
use matchlight_core::{Match, Result, SampleType};
use matchlight_gpu::{GpuImage, Job};
pub use placement::{Bounds, Pose};
pub use profile::{Profile, worst_misfits};
pub use pruning::Pruning;
pub use pyramid::Plane;
pub use symmetries::Symmetries;

use super::matcher::{Blank, Candidates, ListRequest, Matcher, Scored, Scoring, TEMPLATES_KEPT_WHOLE};
use super::prepare::{Problem, SceneWork};
use super::{FindSettings, MatchPath};

pub struct PoseSearch<C>(pub PhantomData<C>);

/// The effort for a threshold that is not known beforehand.
fn full_effort<C: Criterion>() -> Effort {
    Effort {
        threshold: C::CHANCE,
        others: Pruning::USUAL.others[1],
    }
}

fn effort_for<C: Criterion>(map: &PoseMap<C>, hint: ListRequest) -> Effort {
    let [fewest, most] = map.pruning.others;
    let others = hint.limit.unwrap_or(0).min(most) + fewest;
    let threshold = hint
        .threshold
        .or(map.problem.method.usual_threshold())
        .unwrap_or(C::CHANCE);
    if hint.is_auto {
        full_effort::<C>()
    } else {
        Effort { threshold, others }
    }
}

impl<C: Criterion> Matcher for PoseSearch<C> {
    fn score<'a>(
        &self,
        job: &'a mut Job,
        problems: Vec<Problem>,
        settings: &'a FindSettings,
        _work: &'a SceneWork,
    ) -> LocalBoxFuture<'a, Result<Scoring>> {
        Box::pin(async move {
            let layout = Layout {
                channels: 1,
                sample: SampleType::F32,
                ..problems[0].scene.layout()
            };
            let heatmap = GpuImage::zeroed(job, layout)?;
            let keeps_tiles = problems.len() <= TEMPLATES_KEPT_WHOLE;
            let turn = Rc::default();
            let mut templates: Vec<Box<dyn Scored>> = Vec::new();
            for problem in problems {
                let map = PoseMap::<C>::new(job, problem, settings).await?;
                let mut tiles = map.score(job, Some(&heatmap)).await?;
                let kept = if keeps_tiles {
                    if let Some(hint) = map.problem.prepared.last_list() {
                        candidates::prefetch(job, &map, &mut tiles, effort_for(&map, hint)).await?;
                    }
                    Kept::Tiles(tiles)
                } else {
                    Kept::Best(candidates::find(job, &map, &tiles, full_effort::<C>()).await?)
                };
                templates.push(Box::new(Posed {
                    map,
                    kept,
                    turn: Rc::clone(&turn),
                }));
            }
            Ok(Scoring {
                heatmap,
                templates,
                path: MatchPath::Direct,
                path_name: C::PATH,
                chance: Some(C::CHANCE),
                range: None,
            })
        })
    }
}

enum Kept {
    Tiles(Vec<Tile>),
    /// What the full effort found.
    Best(Vec<Match>),
}

struct Posed<C> {
    map: PoseMap<C>,
    kept: Kept,
    /// Templates that must be scored again take turns, so that only one holds its tiles.
    turn: Rc<Mutex<()>>,
}

impl<C: Criterion> Posed<C> {
    async fn find(&self, job: &mut Job, effort: Effort) -> Result<Vec<Match>> {
        match &self.kept {
            Kept::Tiles(tiles) => candidates::find(job, &self.map, tiles, effort).await,
            Kept::Best(found) if effort.threshold >= C::CHANCE => Ok(found.clone()),
            Kept::Best(_) => {
                let _turn = self.turn.lock().await;
                let tiles = self.map.score(job, None).await?;
                candidates::find(job, &self.map, &tiles, effort).await
            }
        }
    }
}

impl<C: Criterion> Scored for Posed<C> {
    fn blank(&self) -> Option<Blank> {
        self.map.grids.is_empty().then_some(C::BLANK)
    }

    fn contours(&self) -> Option<Arc<[Contour]>> {
        self.map.criterion.contours()
    }

    fn candidates(&self, hint: ListRequest) -> Box<dyn Candidates + '_> {
        Box::new(OneBatch {
            posed: self,
            effort: Some(effort_for(&self.map, hint)),
        })
    }

    fn bytes(&self) -> u64 {
        match &self.kept {
            Kept::Tiles(tiles) => tiles.iter().map(Tile::bytes).sum(),
            Kept::Best(found) => size_of_val(found.as_slice()) as u64,
        }
    }
}

struct OneBatch<'a, C> {
    posed: &'a Posed<C>,
    /// The effort of the batch, or `None` once that has been given.
    effort: Option<Effort>,
}

impl<C: Criterion> Candidates for OneBatch<'_, C> {
    fn next<'a>(&'a mut self, job: &'a mut Job, _needed: f32) -> LocalBoxFuture<'a, Result<Vec<Match>>> {
        Box::pin(async move {
            let Some(effort) = self.effort.take() else {
                return Ok(Vec::new());
            };
            let mut found = self.posed.find(job, effort).await?;
            suppress::sort_best_first(&mut found, self.posed.map.problem.method);
            Ok(found)
        })
    }
}

/// Launches the stages after the coarse search, whatever that has found.
#[cfg(feature = "testing")]
pub async fn follow_one<C: Criterion>(job: &mut Job, problem: Problem, settings: &FindSettings) -> Result<()> {
    let map = PoseMap::<C>::new(job, problem, settings).await?;
    let tile = &map.score(job, None).await?[0];
    let poses = vec![Pose {
        centre: [50.0; 2],
        angle: 0.0,
        scale: 1.0,
        score: 1.0,
        level: 0,
    }];
    map.criterion.refine(job, &tile.planes[0], 0, &poses).await?;
    map.criterion.judge(job, tile, poses).await.map(drop)
}
