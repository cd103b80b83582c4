//! Chooses the path for a map: by estimates of the work and, where a GPU takes long, by its own times.

use std::hash::Hash;
use std::time::Duration;

use matchlight_core::choice::Choice;
use matchlight_core::{Error, Result};
use matchlight_gpu::{Job, Paths};

use super::fft_plan::Plan;
use super::{cpu, direct, packed};
use crate::matching::MatchPath;
use crate::matching::prepare::Problem;
use crate::sizes::area;

/// A map that comes sooner is not worth compiling another path for.
const WORTH_A_TRIAL: Duration = Duration::from_millis(8);
/// The estimates were fitted on two adapters. One without packed dot products is off by about four.
const MOST_MISFIT: u64 = 6;
const CLEAR_LEAD: f64 = 0.8;

#[derive(Clone, Copy)]
pub enum Route {
    Packed,
    Direct,
    Fft(Plan),
    /// With the size of its tiles.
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
        let tile = if let Self::Fft(plan) = self { Some((plan.tile, plan.is_wide)) } else { None };
        (form(problem), problem.method.is_centred(), tile)
    }

    /// Problems that agree on this take about as long.
    pub fn case(self, problem: &Problem) -> impl Hash + use<> {
        let half_octaves = |amount: u64| amount.pow(2).ilog2();
        let sizes = [area(problem.template_size()), problem.map_layout().pixels()].map(half_octaves);
        (self.path().name(), form(problem), sizes)
    }
}

fn form(problem: &Problem) -> impl Hash + use<> {
    (problem.sample(), problem.channels(), problem.mask.is_some(), problem.is_weighted())
}

/// The routes on the device that can score the problem, each with its work.
fn possible(job: &Job, problem: &Problem, wanted: impl Fn(MatchPath) -> bool) -> Vec<(Route, u64)> {
    let (capabilities, size) = (job.capabilities(), problem.template_size());
    // Too few threads leave most of a GPU idle while each walks the whole template.
    let scores = problem.map_layout().pixels().max(if capabilities.is_software() { 0 } else { 500_000 });
    let can_pack = problem.has_exact_products();
    let packed =
        can_pack.then(|| (Route::Packed, scores.saturating_mul(packed::work_per_score(problem, size, capabilities))));
    let is_packed = can_pack && wanted(MatchPath::Packed) && job.gpu().paths().is_sound(MatchPath::Packed.name());
    let direct = (!is_packed).then(|| (Route::Direct, scores.saturating_mul(direct::work_per_score(problem, size))));
    let plan = wanted(MatchPath::Fft).then(|| Plan::best(problem, capabilities)).flatten();
    let fft = plan.map(|(plan, work)| (Route::Fft(plan), work));
    [packed, direct, fft].into_iter().flatten().filter(|(route, _)| wanted(route.path())).collect()
}

fn least_work_first(paths: &Paths, routes: Vec<(Route, u64)>) -> Result<Vec<(Route, u64)>> {
    let (mut sound, faulty): (Vec<_>, Vec<_>) =
        routes.into_iter().partition(|(route, _)| paths.is_sound(route.path().name()));
    if sound.is_empty() {
        return Err(paths.refusal(&faulty.iter().map(|(route, _)| route.path().name()).collect::<Vec<_>>()));
    }
    sound.sort_by_key(|&(_, work)| work);
    Ok(sound)
}

pub fn choose(job: &Job, problem: &Problem, wanted: MatchPath) -> Result<Route> {
    let suits_cpu = job.capabilities().is_software() && job.gpu().paths().is_sound(MatchPath::Cpu.name());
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
    let (paths, routes) =
        (job.gpu().paths(), possible(job, problem, |path| wanted == MatchPath::Auto || path == wanted));
    if routes.is_empty() {
        let refusal = match wanted {
            MatchPath::Packed => {
                Error::input("the packed path needs u8 images and no weighted mask. Use the `auto` path.")
            }
            _ => Error::limit("this adapter's limits leave no room for an FFT. Use the `auto` path."),
        };
        return Err(refusal.of_key("settings.path"));
    }
    let routes = least_work_first(paths, routes)?;
    // Deeper samples can have windows too faint for an FFT, so their path must not depend on the clock.
    let may_race = problem.has_exact_products() && !job.capabilities().is_software();
    let timed = |(route, work): (Route, u64)| (work, paths.time(route.case(problem)));
    Ok(match routes[..] {
        [favourite, rival] if may_race && is_rivals_turn(timed(favourite), timed(rival)) => rival.0,
        _ => routes[0].0,
    })
}

/// The best route that sums each window by itself.
pub fn exact(job: &Job, problem: &Problem) -> Result<Route> {
    Ok(least_work_first(job.gpu().paths(), possible(job, problem, |path| path != MatchPath::Fft))?[0].0)
}

/// Each has its estimate of work, and its time if it has run.
fn is_rivals_turn(favourite: (u64, Option<Duration>), rival: (u64, Option<Duration>)) -> bool {
    match (favourite.1.filter(|&time| time >= WORTH_A_TRIAL), rival.1) {
        (Some(time), Some(rivals)) => rivals < time.mul_f64(CLEAR_LEAD),
        (Some(_), None) => rival.0 / MOST_MISFIT < favourite.0,
        (None, _) => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rival_is_tried_when_it_could_matter_and_kept_if_it_wins() {
        let took = |milliseconds| Some(Duration::from_millis(milliseconds));
        assert!(!is_rivals_turn((100, None), (200, None)));
        assert!(!is_rivals_turn((100, took(2)), (200, None)));
        assert!(!is_rivals_turn((100, took(50)), (900, None)));
        assert!(is_rivals_turn((100, took(50)), (200, None)));
        assert!(is_rivals_turn((100, took(50)), (200, took(20))));
        assert!(!is_rivals_turn((100, took(50)), (200, took(48))));
    }
}
