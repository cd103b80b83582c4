//! Records the passes of one map and of its first peaks, or repeats those of an earlier map.

use matchlight_core::pixels::Layout;
use matchlight_core::{Method, Result};
use matchlight_gpu::{Buffer, GpuImage, Job, Recordings};

use super::pieces::Pieces;
use super::prefetch::{Prefetch, PrefetchRequest};
use super::route::Route;
use super::{direct, fft, matrix, packed};
use crate::matching::prepare::{Problem, SceneWork};
use crate::matching::select::Maxima;

/// The index of the read of the scene's range, if the route needs that, and the reads of the peaks.
type Reads = (Option<usize>, Option<Prefetch>);

pub type MapLaunches = Recordings<Occasion, Reads>;

/// All that the passes depend on, if they [can be repeated](Passes::inputs).
#[derive(PartialEq)]
pub struct Occasion {
    layouts: [Layout; 2],
    method: Method,
    either_polarity: bool,
    route: Route,
    request: Option<PrefetchRequest>,
    /// There are more where work on the scene is shared.
    inputs: usize,
    binding_bytes: u64,
}

pub struct Passes<'a> {
    pub problem: &'a Problem,
    pub route: Route,
    pub template: &'a Pieces,
    pub scores: &'a GpuImage,
    pub work: &'a SceneWork,
}

impl Passes<'_> {
    /// Returns the index of the read of the scene's range, and the map's maxima, as far as the route has them. The
    /// host's route has filled its map already.
    pub fn score(&self, job: &mut Job) -> Result<(Option<usize>, Option<Maxima>)> {
        let Self {
            problem,
            template,
            scores,
            work,
            ..
        } = *self;
        match self.route {
            Route::Matrix(tiling) => return Ok((None, matrix::record(job, problem, tiling, template, scores)?)),
            Route::Fft(plan) => {
                let (range, maxima) = fft::record(job, problem, &plan, template, scores, work)?;
                return Ok((Some(job.request(&range, 0, 8)), maxima));
            }
            Route::Packed => packed::record(job, problem, template, scores)?,
            Route::Direct => direct::record(job, problem, template, scores)?,
            Route::Cpu(_) => {}
        }
        Ok((None, None))
    }

    pub fn prefetch(
        &self,
        job: &mut Job,
        maxima: Option<&Maxima>,
        request: Option<PrefetchRequest>,
    ) -> Result<Option<Prefetch>> {
        // The other methods' tolerances depend on sums that have yet to come.
        let can_prefetch = |request: &PrefetchRequest| {
            self.problem.method.is_normalised()
                || !request.keeps_map
                || request.hint.is_some_and(|hint| hint.threshold.is_none())
        };
        let template = (!matches!(self.route, Route::Cpu(_))).then_some(self.template);
        let tolerance = self.route.normalised_tolerance();
        let record = |request| Prefetch::record(job, self.problem, template, (self.scores, maxima), request, tolerance);
        request.filter(can_prefetch).map(record).transpose()
    }

    /// The buffers that the passes take from outside, if they can be repeated on others. A mask's passes depend on its
    /// shape, and work that is added to the shared outlives them.
    pub fn inputs(&self) -> Option<Vec<Buffer>> {
        let Self {
            problem,
            template,
            scores,
            work,
            ..
        } = *self;
        let images = [&problem.scene, &problem.template, scores];
        let is_whole = images.iter().all(|image| image.chunks().len() == 1) && problem.mask.is_none();
        let ([piece], true) = (&template.all[..], is_whole) else {
            return None;
        };
        let [scene, map] = [&problem.scene, scores].map(|image| &image.chunks()[0].buffer);
        let mut inputs = Vec::from([scene, map, piece.cells(), &template.constants].map(Buffer::clone));
        if let Route::Fft(plan) = self.route
            && work.is_shared()
        {
            inputs.extend(fft::shared_inputs(problem, &plan, piece, scores, work)?);
        }
        Some(inputs)
    }

    /// Does what [`Self::score`] and [`Self::prefetch`] do, on the [`Self::inputs`].
    pub fn repeat(&self, job: &mut Job, inputs: &[Buffer], request: Option<PrefetchRequest>) -> Result<Reads> {
        let Self { problem, route, .. } = *self;
        let occasion = Occasion {
            layouts: [problem.scene.layout(), problem.template.layout()],
            method: problem.method,
            either_polarity: problem.either_polarity,
            route,
            request,
            inputs: inputs.len(),
            binding_bytes: job.capabilities().binding_bytes,
        };
        let given: Vec<_> = inputs.iter().collect();
        problem.prepared.launches.record_once(job, occasion, &given, |job| {
            let (range, maxima) = self.score(job)?;
            Ok((range, self.prefetch(job, maxima.as_ref(), request)?))
        })
    }
}
