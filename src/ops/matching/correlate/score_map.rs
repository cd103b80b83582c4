//! Computes the score of every window.

use super::pieces::{Pieces, Summary};
use super::route::{self, Route};
use super::{direct, fft, packed, spot_check};
use crate::choice::Choice;
use crate::gpu::{Audition, GpuImage, Job};
use crate::ops::matching::prepare::{NOT_FINITE, Problem, SceneWork};
use crate::ops::matching::{Blank, MatchPath};
use crate::ops::stats;
use crate::{Error, Method, Result};

/// Below this share of the scene's range, a template's own likeness is lost in an FFT's rounding.
const FAINTEST_FOR_FFT: f32 = 1e-4;
/// An FFT promises little for windows fainter than this share.
const FAINTEST_CHECKED: f64 = 0.02;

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
        self.route.path()
    }

    /// The map again, bit for bit, as one of several templates got it.
    pub async fn score_again(&self, job: &mut Job) -> Result<GpuImage> {
        let recorded = Recorded::new(job, self.problem.clone(), self.route, &SceneWork::for_templates(2)).await?;
        job.run().await?;
        Ok(recorded.scores)
    }
}

/// A map whose passes are recorded, with the indices of its readbacks.
struct Recorded {
    problem: Problem,
    route: Route,
    scores: GpuImage,
    template: Pieces,
    summary: usize,
    range: Option<usize>,
    audition: Option<Audition>,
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
        let route = route::choose(job, &problem, wanted)?;
        all.push(Recorded::new(job, problem, route, work).await?);
    }
    let before = job.time_so_far();
    let reads = job.run().await?;
    // A first run may include the driver's compiling.
    if let [Recorded { problem, route, audition: None, .. }] = &all[..] {
        job.gpu().paths().note_time(route.case(problem), job.time_so_far().saturating_sub(before));
    }
    let mut maps = Vec::new();
    for mut recorded in all {
        let (summary, span) = recorded.read(&reads);
        let deviation = (summary.spread / summary.weight).sqrt();
        if wanted == MatchPath::Auto && deviation > 0.0 && deviation < FAINTEST_FOR_FFT * span {
            let route = route::exact(job, &recorded.problem)?;
            recorded = Recorded::new(job, recorded.problem, route, work).await?;
            job.run().await?;
        }
        if let Some(audition) = recorded.audition.take() {
            let faintest = FAINTEST_CHECKED * f64::from(span);
            let mismatch =
                spot_check::mismatch(&mut job.sibling(), &recorded.problem, &recorded.scores, faintest).await?;
            audition.end(job, mismatch)?;
        }
        maps.push(recorded.conclude(&summary, span)?);
    }
    Ok(maps)
}

impl Recorded {
    async fn new(job: &mut Job, problem: Problem, route: Route, work: &SceneWork) -> Result<Self> {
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
        let audition = Audition::begin(job, route.path().name(), route.kind(&problem)).await?;
        Ok(Self { problem, route, scores, template, summary, range, audition })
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
