//! Computes the score of every window.

use matchlight_core::choice::Choice;
use matchlight_core::{Error, Method, Result};
use matchlight_gpu::{FirstUseCheck, GpuImage, Job, Submitted};

use super::passes::Passes;
use super::pieces::{Pieces, Summary};
use super::prefetch::{Prefetch, PrefetchRequest, Prefetched};
use super::route::{self, Route};
use super::{cpu, direct, packed, spot_check};
use crate::matching::prepare::{NOT_FINITE, Problem, SceneWork};
use crate::matching::{Blank, MatchPath};
use crate::stats;

/// Below this share of the scene's range, a template's own likeness is lost in an FFT's rounding.
const FAINTEST_FOR_FFT: f32 = 1e-4;
const FAINTEST_FOR_CPU: f32 = 1e-5;
/// An FFT promises little for windows fainter than this share.
const FAINTEST_CHECKED: f64 = 0.02;

/// All that is known of one template's map, but the map.
pub struct MapFacts {
    pub problem: Problem,
    pub template: Pieces,
    pub blank: Option<Blank>,
    /// How far a good score in the map may lie from its directly computed value.
    pub tolerance: f32,
    pub prefetched: Option<Prefetched>,
    pub wanted: MatchPath,
    route: Route,
}

impl MapFacts {
    /// The path that ran, never `Auto`.
    pub fn path(&self) -> MatchPath {
        self.route.path()
    }

    /// The map again, bit for bit, as one of several templates got it.
    pub async fn score_again(&self, job: &mut Job) -> Result<GpuImage> {
        let recorded = Recorded::new(
            job,
            self.problem.clone(),
            self.route,
            &SceneWork::for_templates(2),
            None,
        )
        .await?;
        job.run().await?;
        Ok(recorded.scores)
    }
}

/// The extent of the scene's values, where the route's rounding depends on it.
#[derive(Clone, Copy)]
enum SceneRange {
    Known(f32),
    /// The index of their range among the readbacks.
    Requested(usize),
}

/// A map whose passes are recorded, with the indices of its readbacks.
struct Recorded {
    problem: Problem,
    route: Route,
    scores: GpuImage,
    template: Pieces,
    summary: usize,
    span: SceneRange,
    first_use_check: Option<FirstUseCheck>,
    prefetch: Option<Prefetch>,
}

/// Scores all templates in one go.
pub async fn score_all(
    job: &mut Job,
    problems: Vec<Problem>,
    wanted: MatchPath,
    work: &SceneWork,
) -> Result<Vec<(MapFacts, GpuImage)>> {
    PendingMaps::submit(job, problems, wanted, work, None)
        .await?
        .wait(job, work)
        .await
}

/// Maps that the GPU is working on.
pub struct PendingMaps {
    all: Vec<Recorded>,
    submitted: Submitted,
    wanted: MatchPath,
}

impl PendingMaps {
    pub async fn submit(
        job: &mut Job,
        problems: Vec<Problem>,
        wanted: MatchPath,
        work: &SceneWork,
        request: Option<PrefetchRequest>,
    ) -> Result<Self> {
        let routes = problems
            .iter()
            .map(|problem| problem.prepared.routes.choose(job, problem, wanted))
            .collect::<Result<Vec<_>>>()?;
        if routes.iter().any(|route| matches!(route, Route::Cpu(_))) {
            job.run().await?;
        }
        let mut all = Vec::new();
        for (problem, route) in problems.into_iter().zip(routes) {
            all.push(Recorded::new(job, problem, route, work, request).await?);
        }
        Ok(Self {
            all,
            submitted: job.submit().await?,
            wanted,
        })
    }

    pub async fn wait(self, job: &mut Job, work: &SceneWork) -> Result<Vec<(MapFacts, GpuImage)>> {
        let Self { all, submitted, wanted } = self;
        let mut reads = job.wait(submitted).await?;
        let mut maps = Vec::new();
        for mut recorded in all {
            let (summary, span) = recorded.read(&reads);
            let deviation = (summary.spread / summary.weight).sqrt();
            let faintest = if let Route::Cpu(_) = recorded.route {
                FAINTEST_FOR_CPU
            } else {
                FAINTEST_FOR_FFT
            };
            // A plain product's rounding shrinks with its template, so a forced path may keep it.
            let may_leave = wanted == MatchPath::Auto || recorded.problem.method != Method::Ccorr;
            if may_leave && deviation > 0.0 && deviation < faintest * span {
                let route = route::exact(job, &recorded.problem)?;
                recorded = Recorded::new(job, recorded.problem, route, work, None).await?;
                job.run().await?;
            }
            if let Some(first_use_check) = recorded.first_use_check.take() {
                let faintest = FAINTEST_CHECKED * f64::from(span);
                let mismatch =
                    spot_check::mismatch(&mut job.sibling(), &recorded.problem, &recorded.scores, faintest).await?;
                first_use_check.end(job, mismatch)?;
            }
            let prefetched = recorded
                .prefetch
                .take()
                .and_then(|prefetch| prefetch.receive(&mut reads));
            maps.push(recorded.conclude(&summary, span, prefetched, wanted)?);
        }
        Ok(maps)
    }
}

impl Recorded {
    async fn new(
        job: &mut Job,
        problem: Problem,
        route: Route,
        work: &SceneWork,
        request: Option<PrefetchRequest>,
    ) -> Result<Self> {
        let piece_size = match route {
            Route::Packed => packed::piece_size(&problem, job.capabilities()),
            Route::Direct => direct::piece_size(&problem),
            Route::Fft(plan) => plan.piece,
            Route::Matrix(_) | Route::Cpu(_) => Pieces::largest_size(job, &problem),
        };
        let template = Pieces::stage(job, &problem, piece_size)?;
        let summary = job.request(&template.constants, 0, size_of::<Summary>() as u64);
        let (scores, span) = match route {
            Route::Cpu(tile) => cpu::score(job, &problem, tile).await?,
            _ => (GpuImage::new(job, problem.map_layout())?, 0.0),
        };
        let passes = Passes {
            problem: &problem,
            route,
            template: &template,
            scores: &scores,
            work,
        };
        let (path, mut first_use_check) = (route.path().name(), None);
        let reads = if FirstUseCheck::has_passed(job, path, route.kind(&problem))
            && let Some(inputs) = passes.inputs()
        {
            passes.repeat(job, &inputs, request)?
        } else {
            let (range, maxima) = passes.score(job)?;
            first_use_check = FirstUseCheck::begin(job, path, route.kind(&problem)).await?;
            (range, passes.prefetch(job, maxima.as_ref(), request)?)
        };
        Ok(Self {
            problem,
            route,
            scores,
            template,
            summary,
            span: reads.0.map_or(SceneRange::Known(span), SceneRange::Requested),
            first_use_check,
            prefetch: reads.1,
        })
    }

    fn read(&self, reads: &[Vec<u8>]) -> (Summary, f32) {
        let span = match self.span {
            SceneRange::Known(span) => span,
            SceneRange::Requested(index) => {
                stats::decode_range(bytemuck::pod_read_unaligned(&reads[index])).map_or(0.0, |[low, high]| high - low)
            }
        };
        (bytemuck::pod_read_unaligned(&reads[self.summary]), span)
    }

    fn conclude(
        self,
        summary: &Summary,
        span: f32,
        prefetched: Option<Prefetched>,
        wanted: MatchPath,
    ) -> Result<(MapFacts, GpuImage)> {
        let Self {
            problem,
            route,
            scores,
            template,
            ..
        } = self;
        if summary.non_finite != 0 {
            return Err(Error::input(NOT_FINITE).of_key("templates"));
        }
        let blank = blank(problem.method, summary);
        let tolerance = match route {
            _ if problem.method.is_normalised() => route.normalised_tolerance(),
            Route::Fft(_) => 1e-5 * span * span * summary.weight,
            Route::Cpu(_) => 1e-5 * summary.spread + 1e-12 * span * span * summary.weight,
            _ => 1e-5 * summary.spread,
        };
        Ok((
            MapFacts {
                problem,
                template,
                blank,
                tolerance,
                prefetched,
                wanted,
                route,
            },
            scores,
        ))
    }
}

fn blank(method: Method, summary: &Summary) -> Option<Blank> {
    if method.is_centred() && summary.spread == 0.0 {
        Some(Blank::Flat)
    } else if method != Method::Sqdiff && summary.inverse_norm == 0.0 {
        Some(Blank::Black)
    } else {
        None
    }
}
