//! How much work one submission takes on. It starts small, and follows the times that this device shows.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;

/// Short enough for a live window, and far from the 2 s at which Windows resets a GPU.
const TARGET: Duration = Duration::from_millis(30);
/// The work of a submission is counted in simple operations. Two cores of a software driver do the first in about the
/// target time, and the largest GPUs the most in a fifth of it.
const FIRST: f64 = 1e8;
const LEAST: f64 = 1e6;
const MOST: f64 = 6e10;
const MOST_GROWTH: f64 = 8.0;
/// A driver may compile at the first launch, so one slow submission is not believed in full.
const MOST_SHRINKAGE: f64 = 16.0;

/// The shaders of a submission, each with its work.
pub type Load = Vec<(&'static str, f64)>;

/// Estimates of work are rough, and wrong by another factor for each shader, so each has its own pace.
#[derive(Default)]
pub struct Pace(Mutex<HashMap<&'static str, f64>>);

impl Pace {
    /// The work of this shader that fills a submission.
    pub fn affordable(&self, shader: &str) -> f64 {
        self.0.lock().get(shader).copied().unwrap_or(FIRST)
    }

    pub fn learn(&self, load: &Load, time: Duration) {
        let fullness: f64 = load.iter().map(|&(shader, work)| work / self.affordable(shader)).sum();
        let lateness = time.div_duration_f64(TARGET);
        let mut paces = self.0.lock();
        for &(shader, work) in load {
            let pace = paces.entry(shader).or_insert(FIRST);
            // Any of them may be the slow one, and none took longer than all together.
            *pace = if lateness > 1.5 {
                (*pace * (fullness / lateness).clamp(MOST_SHRINKAGE.recip(), 1.0)).max(LEAST)
            } else {
                (work / lateness).clamp(*pace, MOST_GROWTH * *pace).min(MOST)
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The times of full submissions, on a device that does `speed` operations a second.
    fn times(pace: &Pace, shader: &'static str, speed: f64) -> [f64; 6] {
        std::array::from_fn(|_| {
            let work = pace.affordable(shader);
            let time = 1e-4 + work / speed;
            pace.learn(&vec![(shader, work)], Duration::from_secs_f64(time));
            time
        })
    }

    #[test]
    fn any_device_reaches_its_pace_without_nearing_the_watchdog() {
        for speed in [2e8, 3e9, 5e10, 1e12] {
            let times = times(&Pace::default(), "a", speed);
            assert!(times.iter().all(|&time| time < 0.6), "{speed}: {times:?}");
            assert!((0.02..0.045).contains(&times[5]), "{speed}: {times:?}");
        }
    }

    #[test]
    fn a_quick_shader_does_not_vouch_for_a_slow_one() {
        let pace = Pace::default();
        times(&pace, "quick", 1e13);
        assert_eq!(pace.affordable("quick"), MOST);
        assert!(times(&pace, "slow", 1e10).iter().all(|&time| time < 0.045));
    }

    #[test]
    fn a_device_that_slows_down_is_followed_at_once() {
        let pace = Pace::default();
        times(&pace, "a", 1e11);
        assert!(times(&pace, "a", 1e10)[1] < 0.045);
    }
}
