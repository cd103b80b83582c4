//! Chooses the path for a map by estimates of the work, so that the same request always gets the same scores.

use std::collections::VecDeque;
use std::hash::Hash;

use matchlight_core::choice::Choice;
use matchlight_core::pixels::Layout;
use matchlight_core::{Error, Result};
use matchlight_gpu::{Job, Paths};
use parking_lot::Mutex;

use super::fft_plan::Plan;
use super::matrix::{self, Tiling};
use super::{cpu, direct, packed};
use crate::matching::MatchPath;
use crate::matching::prepare::{NARROW_SAMPLES, Problem};

const ROUTES_KEPT: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Matrix(Tiling),
    Packed,
    Direct,
    Fft(Plan),
    /// The host's transform, with the size of its tiles.
    Cpu([u32; 2]),
}

impl Route {
    pub fn path(self) -> MatchPath {
        match self {
            Self::Matrix(_) => MatchPath::Matrix,
            Self::Packed => MatchPath::Packed,
            Self::Direct => MatchPath::Direct,
            Self::Fft(_) => MatchPath::Fft,
            Self::Cpu(_) => MatchPath::Cpu,
        }
    }

    /// How far a good normalised score in its map may lie from the directly computed value.
    pub fn normalised_tolerance(self) -> f32 {
        if let Self::Fft(_) = self { 2e-3 } else { 2e-5 }
    }

    /// What decides which of the path's kernels run.
    pub fn kind(self, problem: &Problem) -> impl Hash + use<> {
        let tile = if let Self::Fft(plan) = self {
            Some((plan.tile, plan.is_wide))
        } else {
            None
        };
        (form(problem), problem.method.is_centred(), tile)
    }
}

fn form(problem: &Problem) -> impl Hash + use<> {
    (
        problem.sample(),
        problem.channels(),
        problem.mask.is_some(),
        problem.is_weighted(),
    )
}

/// The routes on the device that can score the problem, each with its work.
fn possible(job: &Job, problem: &Problem, wanted: impl Fn(MatchPath) -> bool) -> Vec<(Route, u64)> {
    let (capabilities, size) = (job.capabilities(), problem.template_size());
    // Too few threads leave most of a GPU idle while each walks the whole template.
    let scores = problem
        .map_layout()
        .pixels()
        .max(if capabilities.is_software() { 0 } else { 500_000 });
    let can_pack = problem.has_exact_products();
    let packed = can_pack.then(|| {
        (
            Route::Packed,
            scores.saturating_mul(packed::work_per_score(problem, size, capabilities)),
        )
    });
    let is_packed = can_pack && wanted(MatchPath::Packed) && job.gpu().paths().is_enabled(MatchPath::Packed.name());
    let direct = (!is_packed).then(|| {
        (
            Route::Direct,
            scores.saturating_mul(direct::work_per_score(problem, size)),
        )
    });
    let plan = if wanted(MatchPath::Fft) {
        Plan::best(problem, capabilities)
    } else {
        None
    };
    let fft = plan.map(|(plan, work)| (Route::Fft(plan), work));
    let matrix = Tiling::of(problem, capabilities)
        .map(|tiling| (Route::Matrix(tiling), scores.saturating_mul(tiling.work_per_score())));
    [matrix, packed, direct, fft]
        .into_iter()
        .flatten()
        .filter(|(route, _)| wanted(route.path()))
        .collect()
}

fn least_work(paths: &Paths, routes: &[(Route, u64)]) -> Result<Route> {
    let enabled = routes.iter().filter(|(route, _)| paths.is_enabled(route.path().name()));
    match enabled.min_by_key(|(_, work)| *work) {
        Some(&(route, _)) => Ok(route),
        None => Err(paths.refusal(&routes.iter().map(|(route, _)| route.path().name()).collect::<Vec<_>>())),
    }
}

/// The routes that were last chosen for one layout of scene. Weighing all plans takes as long as launching one.
#[derive(Default)]
pub struct Routes(Mutex<VecDeque<(Occasion, Route)>>);

/// All else that a choice depends on.
#[derive(PartialEq)]
struct Occasion {
    layouts: [Layout; 2],
    /// Whether the mask is binary, and its corners.
    mask: Option<(bool, usize)>,
    wanted: MatchPath,
    binding_bytes: u64,
    disabled_paths: usize,
}

impl Routes {
    pub fn choose(&self, job: &Job, problem: &Problem, wanted: MatchPath) -> Result<Route> {
        let occasion = Occasion {
            layouts: [problem.scene.layout(), problem.template.layout()],
            mask: problem.mask.as_ref().map(|mask| (mask.is_binary, mask.corner_count)),
            wanted,
            binding_bytes: job.capabilities().binding_bytes,
            disabled_paths: job.gpu().paths().disabled_count(),
        };
        let mut known = self.0.lock();
        if let Some(&(_, route)) = known.iter().find(|(earlier, _)| *earlier == occasion) {
            return Ok(route);
        }
        let route = choose(job, problem, wanted)?;
        known.truncate(ROUTES_KEPT - 1);
        known.push_front((occasion, route));
        Ok(route)
    }
}

fn choose(job: &Job, problem: &Problem, wanted: MatchPath) -> Result<Route> {
    let (paths, cpu) = (job.gpu().paths(), MatchPath::Cpu.name());
    if wanted == MatchPath::Cpu && !paths.is_enabled(cpu) {
        return Err(paths.refusal(&[cpu]));
    }
    let suits_cpu = job.capabilities().is_software() && paths.is_enabled(cpu);
    if wanted == MatchPath::Cpu || (wanted == MatchPath::Auto && suits_cpu) {
        match cpu::tile(problem) {
            Some(tile) => return Ok(Route::Cpu(tile)),
            None if wanted == MatchPath::Cpu => {
                let most = cpu::LARGEST_TEMPLATE;
                let message = format!("the cpu path takes templates of up to {most} pixels. Use the `auto` path.");
                return Err(Error::limit(message).of_key("settings.path"));
            }
            None => {}
        }
    }
    // Weights rule out exact window sums, and sums by FFT lose faint windows in their rounding.
    if problem.is_weighted() && !matches!(wanted, MatchPath::Packed | MatchPath::Matrix) {
        return exact(job, problem);
    }
    let routes = possible(job, problem, |path| wanted == MatchPath::Auto || path == wanted);
    if routes.is_empty() {
        let refusal = match wanted {
            MatchPath::Packed => {
                Error::input("the packed path needs u8 images and no weighted mask. Use the `auto` path.")
            }
            MatchPath::Matrix if job.capabilities().matrix_side.is_none() => {
                Error::input("the matrix path needs matrix units, which this adapter lacks. Use the `auto` path.")
            }
            MatchPath::Matrix if !problem.has_exact_products() => {
                Error::input("the matrix path needs u8 images and no weighted mask. Use the `auto` path.")
            }
            MatchPath::Matrix => Error::limit(format!(
                "the matrix path takes templates of up to {NARROW_SAMPLES} samples and {} a side, as far as the \
                 adapter's memory allows. Use the `auto` path.",
                matrix::MAX_SIDE
            )),
            _ => Error::limit("this adapter's limits leave no room for an FFT. Use the `auto` path."),
        };
        return Err(refusal.of_key("settings.path"));
    }
    least_work(paths, &routes)
}

/// The best route that sums each window by itself.
pub fn exact(job: &Job, problem: &Problem) -> Result<Route> {
    least_work(
        job.gpu().paths(),
        &possible(job, problem, |path| path != MatchPath::Fft),
    )
}
