//! Where the time went.

use std::time::Duration;

/// How much of a job is timed. Timestamps add about 15 µs to a submission, and each pass's a few more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Timed {
    #[default]
    Not,
    InAll,
    ByPass,
}

#[derive(Clone, Debug, Default)]
pub struct Timing {
    /// Time by pass label, in order of first use.
    pub passes: Vec<(&'static str, Duration)>,
    /// The time from each submission's first pass to its last, summed.
    pub total: Duration,
    /// The adapter gave no timestamps, so these are host clock times.
    pub is_wall_time: bool,
}

impl Timing {
    /// The timing of one submission. `ticks` has each pass's start and end, `period` nanoseconds apart, if the adapter
    /// gives any.
    pub(super) fn of(labels: &[&'static str], ticks: &[u64], period: f32, wall_time: Duration) -> Self {
        let between = |start: u64, end: u64| Duration::from_nanos(((end - start) as f64 * f64::from(period)) as u64);
        let pairs = ticks.as_chunks().0;
        // Metal may give zeros, or all ones, for some or all of them.
        let is_enabled = |&[start, end]: &[u64; 2]| 0 < start && start <= end && end < u64::MAX;
        match (ticks.first(), ticks.last()) {
            _ if labels.is_empty() => Self::default(),
            (Some(&first), Some(&last)) if first < last && pairs.iter().all(is_enabled) => {
                let mut timing = Self {
                    total: between(first, last),
                    ..Self::default()
                };
                for (label, &[start, end]) in labels.iter().zip(pairs) {
                    timing.add_pass(label, between(start, end));
                }
                timing
            }
            _ => Self {
                passes: vec![("all passes", wall_time)],
                total: wall_time,
                is_wall_time: true,
            },
        }
    }

    pub fn add_pass(&mut self, label: &'static str, time: Duration) {
        match self.passes.iter_mut().find(|(known, _)| *known == label) {
            Some((_, sum)) => *sum += time,
            None => self.passes.push((label, time)),
        }
    }

    pub fn add(&mut self, other: &Self) {
        other
            .passes
            .iter()
            .for_each(|&(label, time)| self.add_pass(label, time));
        self.total += other.total;
        self.is_wall_time |= other.is_wall_time;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timestamps_that_cannot_be_right_give_way_to_the_wall_time() {
        let wall = Duration::from_millis(3);
        let of = |ticks: &[u64]| Timing::of(&["a", "b"], ticks, 2.0, wall);
        for ticks in [
            &[][..],
            &[0; 4],
            &[10, 20, 0, 0],
            &[0, 0, 30, 40],
            &[7; 4],
            &[10, 5, 30, 40],
            &[1, 2, 3, u64::MAX],
        ] {
            assert_eq!((of(ticks).total, of(ticks).is_wall_time), (wall, true), "{ticks:?}");
        }
        let sound = of(&[10, 20, 30, 30]);
        assert_eq!(
            (sound.total.as_nanos(), sound.passes[0].1.as_nanos(), sound.is_wall_time),
            (40, 20, false)
        );
    }
}
