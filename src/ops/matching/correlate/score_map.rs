//! Picks a path and computes the score of every window.

use super::fft_plan::Plan;
use super::pieces::{Pieces, Summary};
use super::{direct, fft, packed};
use crate::gpu::{Capabilities, GpuImage, Job};
use crate::ops::matching::prepare::{NOT_FINITE, Problem, SceneWork};
use crate::ops::matching::{Blank, MatchPath};
use crate::ops::stats;
use crate::{Error, Method, Result, SampleType};

/// Below this share of the scene's range, a template's own likeness is lost in an FFT's rounding.
const FAINTEST_FOR_FFT: f32 = 1e-4;

/// All that is known of one template's map, but the map.
pub struct Facts {
    pub problem: Problem,
    pub template: Pieces,
    pub blank: Option<Blank>,
    /// How far a good score in the map may lie from its directly computed value.
    pub tolerance: f32,
    route: Route,
}

impl Facts {
    /// The path that ran, never `Auto`.
    pub fn path(&self) -> MatchPath {
        match self.route {
            Route::Packed => MatchPath::Packed,
            Route::Direct => MatchPath::Direct,
            Route::Fft(_) => MatchPath::Fft,
        }
    }

    /// The map again, bit for bit, as one of several templates got it.
    pub async fn score_again(&self, job: &mut Job) -> Result<GpuImage> {
        let recorded = Recorded::new(job, self.problem.clone(), self.route, &SceneWork::for_templates(2))?;
        job.run().await?;
        Ok(recorded.scores)
    }
}

#[derive(Clone, Copy)]
enum Route {
    Packed,
    Direct,
    Fft(Plan),
}

fn choose(problem: &Problem, wanted: MatchPath, capabilities: &Capabilities) -> Result<Route> {
    let (scores, size) = (problem.map_layout().pixels(), problem.template_size());
    // Too few threads leave most of a GPU idle while each walks the whole template.
    let scores = if capabilities.is_software() { scores } else { scores.max(500_000) };
    let can_pack = problem.sample() == SampleType::U8 && !problem.is_weighted();
    let packed =
        can_pack.then(|| (Route::Packed, scores.saturating_mul(packed::work_per_score(problem, size, capabilities))));
    let direct = Some((Route::Direct, scores.saturating_mul(direct::work_per_score(problem, size))));
    let fft = || Plan::best(problem, capabilities).map(|(plan, work)| (Route::Fft(plan), work));
    let chosen = match wanted {
        MatchPath::Auto => [packed.or(direct), fft()].into_iter().flatten().min_by_key(|&(_, work)| work),
        MatchPath::Packed => packed,
        MatchPath::Direct => direct,
        MatchPath::Fft => fft(),
    };
    let refusal = || match wanted {
        MatchPath::Packed => Error::input("the packed path needs u8 images and no weighted mask. Use the `auto` path."),
        _ => Error::limit("this adapter's limits leave no room for an FFT. Use the `auto` path."),
    };
    chosen.map(|(route, _)| route).ok_or_else(|| refusal().of_key("settings.path"))
}

/// A map whose passes are recorded, with the indices of its readbacks.
struct Recorded {
    problem: Problem,
    route: Route,
    scores: GpuImage,
    template: Pieces,
    summary: usize,
    range: Option<usize>,
}

/// Scores all templates in one go.
pub async fn score_all(
    job: &mut Job,
    problems: Vec<Problem>,
    wanted: MatchPath,
    work: &SceneWork,
) -> Result<Vec<(Facts, GpuImage)>> {
    let mut all = Vec::new();
    for problem in problems {
        let route = choose(&problem, wanted, job.capabilities())?;
        all.push(Recorded::new(job, problem, route, work)?);
    }
    let reads = job.run().await?;
    let mut maps = Vec::new();
    for mut recorded in all {
        let (summary, span) = recorded.read(&reads);
        let deviation = (summary.spread / summary.weight).sqrt();
        if wanted == MatchPath::Auto && deviation > 0.0 && deviation < FAINTEST_FOR_FFT * span {
            let route = choose(&recorded.problem, MatchPath::Packed, job.capabilities()).unwrap_or(Route::Direct);
            recorded = Recorded::new(job, recorded.problem, route, work)?;
            job.run().await?;
        }
        maps.push(recorded.conclude(&summary, span)?);
    }
    Ok(maps)
}

impl Recorded {
    fn new(job: &mut Job, problem: Problem, route: Route, work: &SceneWork) -> Result<Self> {
        let scores = GpuImage::new(job, problem.map_layout())?;
        let piece_size = match route {
            Route::Packed => packed::piece_size(&problem, job.capabilities()),
            Route::Direct => direct::piece_size(&problem),
            Route::Fft(plan) => plan.piece,
        };
        let template = Pieces::stage(job, &problem, piece_size)?;
        let range = match route {
            Route::Packed => packed::record(job, &problem, &template, &scores).map(|()| None),
            Route::Direct => direct::record(job, &problem, &template, &scores).map(|()| None),
            Route::Fft(plan) => fft::record(job, &problem, &plan, &template, &scores, work).map(Some),
        }?;
        let summary = job.request(&template.constants, 0, size_of::<Summary>() as u64);
        let range = range.map(|range| job.request(&range, 0, 8));
        Ok(Self { problem, route, scores, template, summary, range })
    }

    /// The template's summary, and the extent of the scene's values if the route needed it.
    fn read(&self, reads: &[Vec<u8>]) -> (Summary, f32) {
        let range = self.range.and_then(|range| stats::decode_range(bytemuck::pod_read_unaligned(&reads[range])));
        (bytemuck::pod_read_unaligned(&reads[self.summary]), range.map_or(0.0, |[low, high]| high - low))
    }

    fn conclude(self, summary: &Summary, span: f32) -> Result<(Facts, GpuImage)> {
        let Self { problem, route, scores, template, .. } = self;
        if summary.non_finite != 0 {
            return Err(Error::input(NOT_FINITE).of_key("templates"));
        }
        let blank = blank(problem.method, summary);
        let tolerance = match route {
            Route::Fft(_) if problem.method.is_normalised() => 2e-3,
            Route::Fft(_) => 1e-5 * span * span * summary.weight,
            _ if problem.method.is_normalised() => 2e-5,
            _ => 1e-5 * summary.spread,
        };
        Ok((Facts { problem, template, blank, tolerance, route }, scores))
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
