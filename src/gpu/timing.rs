//! Where the time went.

use std::time::Duration;

#[derive(Clone, Debug, Default)]
pub struct Timing {
    /// Time by pass label, in order of first use.
    pub passes: Vec<(&'static str, Duration)>,
    /// From each submission's first pass to its last, summed.
    pub total: Duration,
    /// The adapter has no timestamps, so these are host clock times.
    pub is_wall_time: bool,
}

impl Timing {
    pub fn add_pass(&mut self, label: &'static str, time: Duration) {
        match self.passes.iter_mut().find(|(known, _)| *known == label) {
            Some((_, sum)) => *sum += time,
            None => self.passes.push((label, time)),
        }
    }

    pub fn add(&mut self, other: &Self) {
        other.passes.iter().for_each(|&(label, time)| self.add_pass(label, time));
        self.total += other.total;
        self.is_wall_time |= other.is_wall_time;
    }
}
