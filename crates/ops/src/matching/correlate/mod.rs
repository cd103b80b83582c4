//! Upright matching: the score of every window, by one of five paths.

mod blocks;
pub mod border;
pub mod corners;
mod cpu;
mod direct;
mod fft;
mod fft_plan;
mod matrix;
mod packed;
mod passes;
mod pieces;
mod planes;
mod prefetch;
mod route;
mod score_map;
mod scored;
mod spot_check;
mod transform;
mod window_sums;

use std::collections::VecDeque;
use std::rc::Rc;

use futures::future::LocalBoxFuture;
use matchlight_core::Result;
use matchlight_core::choice::Choice;
use matchlight_gpu::Job;
pub use passes::MapLaunches;
pub use pieces::{Piece, Pieces};
use prefetch::PrefetchRequest;
pub use route::Routes;
use score_map::PendingMaps;
pub use score_map::score_all;
use scored::Correlated;

use super::matcher::{ListRequest, Matcher, Scored, Scoring, TEMPLATES_KEPT_WHOLE};
use super::prepare::{Problem, SceneWork};
use super::{FindSettings, heatmap};

pub struct Correlation;

impl Matcher for Correlation {
    fn score<'a>(
        &self,
        job: &'a mut Job,
        problems: Vec<Problem>,
        settings: &'a FindSettings,
        work: &'a SceneWork,
    ) -> LocalBoxFuture<'a, Result<Scoring>> {
        Box::pin(score(job, problems, settings, work))
    }
}

async fn score(job: &mut Job, problems: Vec<Problem>, settings: &FindSettings, work: &SceneWork) -> Result<Scoring> {
    let widest = |axis: usize| {
        problems
            .iter()
            .map(|problem| problem.map_layout().size()[axis])
            .max()
            .unwrap_or(1)
    };
    let layout = problems[0].map_layout().resized([widest(0), widest(1)]);
    let joint = if problems.len() > 1 {
        Some(heatmap::empty(job, layout)?)
    } else {
        None
    };
    let keeps_map = problems.len() <= TEMPLATES_KEPT_WHOLE;
    // Only a normalised score's tolerance is known before its map, and so how far below a threshold to fetch.
    let needs_lesser = !keeps_map && !settings.method().is_normalised();
    let hint = problems[0].prepared.last_list().map(|last| ListRequest {
        wants_misses: last.wants_misses || needs_lesser,
        ..last
    });
    let request = (hint.is_some() || !keeps_map).then_some(PrefetchRequest {
        hint,
        keeps_map,
        expected: problems[0].prepared.expected_places(),
    });
    let (mut only_map, mut range) = (None, None);
    let turn = Rc::default();
    let mut templates = Vec::new();
    let (mut groups, mut pending) = (problems.chunks(TEMPLATES_KEPT_WHOLE), VecDeque::new());
    loop {
        // The host records the next group while the GPU works on this one.
        let at_once = if job.overlaps_work() { 2 } else { 1 };
        for group in groups.by_ref().take(at_once - pending.len()) {
            pending.push_back(PendingMaps::submit(job, group.to_vec(), settings.path(), work, request).await?);
        }
        let Some(oldest) = pending.pop_front() else { break };
        let scored = oldest.wait(job, work).await?;
        let maps: Vec<_> = scored.iter().map(|(_, map)| map).collect();
        match &joint {
            Some(joint) => heatmap::raise(job, joint, &maps, settings.method()),
            None => {
                (only_map, range) = (
                    Some(maps[0].clone()),
                    scored[0].0.prefetched.as_ref().and_then(|fetched| fetched.range),
                );
            }
        }
        for (facts, map) in scored {
            templates.push(if keeps_map {
                Correlated::whole(facts, map)
            } else {
                Correlated::reduced(job, facts, map, &turn).await?
            });
        }
    }
    let path = templates[0].path();
    Ok(Scoring {
        heatmap: joint.or(only_map).expect("there is one template or several"),
        templates: templates
            .into_iter()
            .map(|scored| Box::new(scored) as Box<dyn Scored>)
            .collect(),
        path,
        path_name: path.name(),
        chance: None,
        range,
    })
}
