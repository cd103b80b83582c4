//! Picks a path and computes the score of every window.

use super::fft_plan::Plan;
use super::problem::Problem;
use super::scene_work::SceneWork;
use super::template::{NOT_FINITE, Summary, Template};
use super::{MatchPath, Method, direct, fft, packed};
use crate::gpu::{Capabilities, GpuImage, Job};
use crate::ops::stats;
use crate::{Error, Result, SampleType};

/// Below this share of the scene's range, a template's own likeness is lost in an FFT's rounding.
const FAINTEST_FOR_FFT: f32 = 1e-4;

pub struct ScoreMap {
    pub scores: GpuImage,
    /// The path that ran, never `Auto`.
    pub path: MatchPath,
    pub notes: Vec<String>,
    /// Why the template cannot be told from anything by this method, which leaves no matches.
    pub blank_reason: Option<&'static str>,
    pub(super) problem: Problem,
    pub(super) template: Template,
    /// How far a good score in the map may lie from its directly computed value.
    pub(super) tolerance: f32,
}

impl ScoreMap {
    pub fn method(&self) -> Method {
        self.problem.method
    }

    pub fn template_size(&self) -> [u32; 2] {
        self.problem.template_size()
    }

    /// The scene pixel at the top left of the first window.
    pub fn origin(&self) -> [u32; 2] {
        self.problem.origin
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
    chosen.map(|(route, _)| route).ok_or_else(|| match wanted {
        MatchPath::Packed => Error::input("the packed path needs u8 images and no weighted mask. Use the `auto` path."),
        _ => Error::limit("this adapter's limits leave no room for an FFT. Use the `auto` path."),
    })
}

/// A map whose passes are recorded, with the indices of its readbacks.
struct Recorded {
    problem: Problem,
    route: Route,
    scores: GpuImage,
    template: Template,
    summary: usize,
    range: Option<usize>,
}

/// Scores all templates in one go.
pub async fn score_all(
    job: &mut Job,
    problems: Vec<Problem>,
    wanted: MatchPath,
    work: &SceneWork,
) -> Result<Vec<ScoreMap>> {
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
        let template = Template::stage(job, &problem, piece_size)?;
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

    fn conclude(self, summary: &Summary, span: f32) -> Result<ScoreMap> {
        let Self { problem, route, scores, template, .. } = self;
        if summary.non_finite != 0 {
            return Err(Error::input(NOT_FINITE));
        }
        let mut notes = problem.notes.clone();
        let blank = blank_reason(problem.method, summary);
        notes.extend(blank.map(String::from));
        let tolerance = match route {
            Route::Fft(_) if problem.method.is_normalised() => 2e-3,
            Route::Fft(_) => 1e-5 * span * span * summary.weight,
            _ if problem.method.is_normalised() => 2e-5,
            _ => 1e-5 * summary.spread,
        };
        let path = match route {
            Route::Packed => MatchPath::Packed,
            Route::Direct => MatchPath::Direct,
            Route::Fft(_) => MatchPath::Fft,
        };
        Ok(ScoreMap { scores, path, notes, blank_reason: blank, problem, template, tolerance })
    }
}

fn blank_reason(method: Method, summary: &Summary) -> Option<&'static str> {
    if method.is_centred() && summary.spread == 0.0 {
        Some(
            "the template is flat (one colour), so it has no pattern to find and every score is 0. \
             Include an edge in it, or use the sqdiff method to find that colour.",
        )
    } else if method != Method::Sqdiff && summary.inverse_norm == 0.0 {
        Some(
            "the template is flat black, so every window scores alike. Include an edge in it, or use the sqdiff method.",
        )
    } else {
        None
    }
}
