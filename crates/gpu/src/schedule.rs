//! Sorts a pass's launches into rounds, so that those which do not need each other's results run side by side.
//!
//! A barrier makes a GPU finish everything before it. wgpu sets one before each launch that needs it, which would run
//! them one at a time. So all that a round reads is made ready at its start.

use std::hash::Hash;
use std::sync::Arc;

use matchlight_core::Result;
use rustc_hash::FxHashMap;

use super::command::{Arguments, Launch};
use super::kernels::Kernel;
use super::slot::Slot;

/// A launch with the buffers that its kernel declares, in their order.
pub struct Bound<'a> {
    pub launch: &'a Launch,
    pub kernel: &'a Kernel,
    pub arguments: &'a Arguments,
}

impl<'a> Bound<'a> {
    pub fn new(launch: &'a Launch, kernel: &'a Kernel) -> Result<Self> {
        Ok(Self {
            launch,
            kernel,
            arguments: launch.call.arguments(&kernel.interface)?,
        })
    }

    pub fn buffers(&self) -> impl Iterator<Item = &'a Arc<Slot>> + Clone + use<'a> {
        let buffers = &self.launch.buffers;
        self.arguments.places.iter().map(|&place| &buffers[place])
    }

    fn uses(&self) -> impl Iterator<Item = Use<*const Slot>> + Clone {
        let variables = self.buffers().zip(&self.kernel.interface.storage);
        variables.map(|(slot, variable)| Use {
            buffer: Arc::as_ptr(slot),
            writes: !variable.is_read_only,
        })
    }
}

#[derive(Default)]
pub struct Round<'a> {
    pub launches: Vec<Bound<'a>>,
    /// What it reads of earlier rounds' results.
    pub inputs: Vec<&'a Arc<Slot>>,
}

#[derive(Clone, Copy)]
struct Use<B> {
    buffer: B,
    writes: bool,
}

/// For each buffer so far, the first rounds in which it may be read, and written.
struct Waits<B>(FxHashMap<B, [usize; 2]>);

impl<B: Copy + Eq + Hash> Waits<B> {
    fn first_round(&self, Use { buffer, writes }: Use<B>) -> usize {
        self.0.get(&buffer).map_or(0, |rounds| rounds[usize::from(writes)])
    }

    /// The round of the next launch: as early as the buffers that it shares with those before it allow.
    fn admit(&mut self, uses: impl Iterator<Item = Use<B>> + Clone) -> usize {
        let round = uses.clone().map(|access| self.first_round(access)).max().unwrap_or(0);
        for Use { buffer, writes } in uses {
            let [to_read, to_write] = self.0.entry(buffer).or_default();
            *to_write = (round + 1).max(*to_write);
            if writes {
                *to_read = round + 1;
            }
        }
        round
    }
}

pub fn rounds<'a>(launches: impl Iterator<Item = Result<Bound<'a>>>) -> Result<Vec<Round<'a>>> {
    let (mut rounds, mut waits) = (Vec::<Round<'a>>::with_capacity(16), Waits(FxHashMap::default()));
    waits.0.reserve(32);
    for bound in launches {
        let bound = bound?;
        let awaited = || {
            bound
                .uses()
                .zip(bound.buffers())
                .filter(|(access, _)| waits.first_round(*access) > 0)
        };
        let writes_again = awaited().any(|(access, _)| access.writes);
        let inputs: Vec<_> = awaited()
            .filter(|(access, _)| !access.writes)
            .map(|(_, slot)| slot)
            .collect();
        let index = waits.admit(bound.uses());
        if index == rounds.len() {
            rounds.push(Round::default());
        }
        let round = &mut rounds[index];
        round.inputs.extend(inputs);
        // Nothing spares such a launch a barrier of its own, so it goes first.
        round
            .launches
            .insert(if writes_again { 0 } else { round.launches.len() }, bound);
    }
    Ok(rounds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_launch_follows_just_those_that_it_conflicts_with() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let (mut waits, mut earlier) = (Waits(FxHashMap::default()), Vec::<(Vec<Use<u8>>, usize)>::new());
            for _ in 0..20 {
                let buffers = random.choose_multiple(0..16, 3);
                let uses: Vec<_> = buffers
                    .into_iter()
                    .map(|buffer| Use {
                        buffer,
                        writes: random.u8(..3) == 0,
                    })
                    .collect();
                let conflicts = |other: &Use<u8>| {
                    uses.iter()
                        .any(|access| access.buffer == other.buffer && (access.writes || other.writes))
                };
                let awaited = earlier.iter().filter(|(others, _)| others.iter().any(conflicts));
                let expected = awaited.map(|(_, round)| round + 1).max().unwrap_or(0);
                assert_eq!(waits.admit(uses.iter().copied()), expected);
                earlier.push((uses, expected));
            }
        }
    }
}
