//! Upright matching: the score of every window, by one of three paths.

mod blocks;
pub mod corners;
mod direct;
mod fft;
mod fft_plan;
mod packed;
mod pieces;
mod planes;
mod route;
mod score_map;
mod scored;
mod spot_check;
mod transform;
mod window_sums;

pub use pieces::{Piece, Pieces};
pub use score_map::score_all;

use std::rc::Rc;

use futures::future::{LocalBoxFuture, try_join_all};

use super::matcher::{Matcher, Scored, Scoring, TEMPLATES_KEPT_WHOLE};
use super::prepare::{Problem, SceneWork};
use super::{MatchSettings, heatmap};
use crate::Result;
use crate::choice::Choice;
use crate::gpu::Job;
use scored::Correlated;

pub struct Correlation;

impl Matcher for Correlation {
    fn score<'a>(
        &self,
        job: &'a mut Job,
        problems: Vec<Problem>,
        settings: &'a MatchSettings,
        work: &'a SceneWork,
    ) -> LocalBoxFuture<'a, Result<Scoring>> {
        Box::pin(score(job, problems, settings, work))
    }
}

async fn score(job: &mut Job, problems: Vec<Problem>, settings: &MatchSettings, work: &SceneWork) -> Result<Scoring> {
    let widest = |axis: usize| problems.iter().map(|problem| problem.map_layout().size()[axis]).max().unwrap_or(1);
    let layout = problems[0].map_layout().resized([widest(0), widest(1)]);
    let joint = if problems.len() > 1 { Some(heatmap::empty(job, layout)?) } else { None };
    let mut only_map = None;
    let turn = Rc::default();
    let mut templates = Vec::new();
    for group in problems.chunks(TEMPLATES_KEPT_WHOLE) {
        let scored = score_all(job, group.to_vec(), settings.path, work).await?;
        let maps: Vec<_> = scored.iter().map(|(_, map)| map).collect();
        match &joint {
            Some(joint) => heatmap::raise(job, joint, &maps, settings.method),
            None => only_map = Some(maps[0].clone()),
        }
        if problems.len() <= TEMPLATES_KEPT_WHOLE {
            templates.extend(scored.into_iter().map(|(facts, map)| Correlated::whole(facts, map)));
            continue;
        }
        let mut jobs: Vec<_> = group.iter().map(|_| job.sibling()).collect();
        let reduced =
            jobs.iter_mut().zip(scored).map(|(job, (facts, map))| Correlated::reduced(job, facts, map, &turn));
        // The heatmap's passes hold the maps until they have run.
        templates.extend(futures::future::try_join(job.run(), try_join_all(reduced)).await?.1);
        for sibling in jobs {
            job.absorb(sibling);
        }
    }
    let path = templates[0].path();
    Ok(Scoring {
        heatmap: joint.or(only_map).expect("there is one template or several"),
        templates: templates.into_iter().map(|scored| Box::new(scored) as Box<dyn Scored>).collect(),
        path,
        path_name: path.name(),
        chance: None,
    })
}
