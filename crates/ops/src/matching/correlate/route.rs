//! Chooses the path for a map by estimates of the work, so that the same request always gets the same scores.

use std::hash::Hash;

use matchlight_core::choice::Choice;
use matchlight_core::{Error, Result};
use matchlight_gpu::{Job, Paths};

use super::fft_plan::Plan;
use super::{cpu, direct, packed};
use crate::matching::MatchPath;
use crate::matching::prepare::Problem;

#[derive(Clone, Copy)]
pub enum Route {
    Packed,
    Direct,
    Fft(Plan),
    /// The host's transform, with the size of its tiles.
    Cpu([u32; 2]),
}

impl Route {
    pub fn path(self) -> MatchPath {
        match self {
            Self::Packed => MatchPath::Packed,
            Self::Direct => MatchPath::Direct,
            Self::Fft(_) => MatchPath::Fft,
            Self::Cpu(_) => MatchPath::Cpu,
        }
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
    [packed, direct, fft]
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

pub fn choose(job: &Job, problem: &Problem, wanted: MatchPath) -> Result<Route> {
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
    if problem.is_weighted() && wanted != MatchPath::Packed {
        return exact(job, problem);
    }
    let routes = possible(job, problem, |path| wanted == MatchPath::Auto || path == wanted);
    if routes.is_empty() {
        let refusal = match wanted {
            MatchPath::Packed => {
                Error::input("the packed path needs u8 images and no weighted mask. Use the `auto` path.")
            }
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
