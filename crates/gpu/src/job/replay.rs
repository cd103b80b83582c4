//! Keeps the launches that an op has recorded, so that a repeat on other buffers only has to submit them.
//!
//! A recording holds no memory but the device's tables. A replay takes its scratch buffers from the pool anew.

use std::collections::VecDeque;
use std::sync::Arc;

use matchlight_core::Result;
use parking_lot::Mutex;

use super::Job;
use crate::command::{Command, Launch};
use crate::slot::Slot;
use crate::{Buffer, Timed};

const RECORDINGS_KEPT: usize = 16;

/// Where a replay gets a buffer from.
enum Origin {
    Given(usize),
    /// A buffer of this size from the pool, with the words to clear.
    Scratch(u64, Option<u32>),
    Table(Buffer),
}

/// Buffers are known by their places among the origins.
#[derive(Default)]
struct Recording {
    origins: Vec<Origin>,
    launches: Vec<(Launch, Vec<usize>)>,
    /// Each with its offset and length.
    reads: Vec<(usize, u64, u64)>,
}

struct Entry<K, T> {
    key: K,
    /// The indices of reads count from here.
    first_read: usize,
    recording: Recording,
    result: T,
}

/// The latest recordings of one kind of work, by key `K`, each with what its recording returned.
pub struct Recordings<K, T>(Mutex<VecDeque<Arc<Entry<K, T>>>>);

impl<K, T> Default for Recordings<K, T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: PartialEq, T: Clone> Recordings<K, T> {
    /// Does what `record` does. `key` must hold all that it depends on, but for the `given` buffers, and it may have no
    /// effect but on the job. Its result must hold no buffer. Work that uploads or copies is recorded each time.
    pub fn record_once(
        &self,
        job: &mut Job,
        key: K,
        given: &[&Buffer],
        record: impl FnOnce(&mut Job) -> Result<T>,
    ) -> Result<T> {
        // Otherwise buffers are cleared by transfers, or are too scarce for each replay to take its own.
        if !job.overlaps_work() || job.timed == Timed::ByPass {
            return record(job);
        }
        let first_read = job.reads;
        let is_same = |entry: &&Arc<Entry<K, T>>| entry.key == key && entry.first_read == first_read;
        let known = self.0.lock().iter().find(is_same).cloned();
        if let Some(entry) = known {
            entry.recording.replay(job, given)?;
            return Ok(entry.result.clone());
        }
        let (first, transfers) = (job.commands.len(), transfers_of(job));
        job.taken = Some(Vec::new());
        let (result, taken) = (record(job), job.taken.take().unwrap_or_default());
        let result = result?;
        if transfers_of(job) == transfers
            && let Some(recording) = Recording::of(job, first, given, &taken)
        {
            let mut entries = self.0.lock();
            entries.truncate(RECORDINGS_KEPT - 1);
            entries.push_front(Arc::new(Entry {
                key,
                first_read,
                recording,
                result: result.clone(),
            }));
        }
        Ok(result)
    }
}

fn transfers_of(job: &Job) -> usize {
    job.commands
        .iter()
        .filter(|command| command.launch().is_none() && !command.is_read())
        .count()
}

impl Recording {
    /// The job's commands from the `first` on, unless they use a buffer that a replay could not get.
    fn of(job: &Job, first: usize, given: &[&Buffer], taken: &[Arc<Slot>]) -> Option<Self> {
        let (mut recording, mut slots) = (Self::default(), Vec::new());
        let mut place_of = |slot: &Arc<Slot>| {
            if let Some(place) = slots.iter().position(|known| Arc::ptr_eq(known, slot)) {
                return Some(place);
            }
            let is_it = |buffer: &Buffer| Arc::ptr_eq(buffer.slot(), slot);
            let mut places = (0..given.len()).filter(|&place| is_it(given[place]));
            recording.origins.push(match (places.next(), places.next()) {
                // Next time the two may differ.
                (Some(_), Some(_)) => return None,
                (Some(place), None) => Origin::Given(place),
                _ if taken.iter().any(|own| Arc::ptr_eq(own, slot)) => {
                    let cleared = job.to_clear.iter().find(|(buffer, _)| is_it(buffer));
                    Origin::Scratch(slot.bytes, cleared.map(|(_, words)| *words))
                }
                _ => Origin::Table(job.gpu.tables().into_iter().find(is_it)?),
            });
            slots.push(Arc::clone(slot));
            Some(slots.len() - 1)
        };
        for command in &job.commands[first..] {
            match command {
                Command::Launch(launch) => {
                    let places = launch.buffers.iter().map(&mut place_of).collect::<Option<_>>()?;
                    recording.launches.push((
                        Launch {
                            buffers: Vec::new(),
                            ..launch.clone()
                        },
                        places,
                    ));
                }
                Command::Read { from, offset, bytes } => recording.reads.push((place_of(from)?, *offset, *bytes)),
                _ => return None,
            }
        }
        Some(recording)
    }

    fn replay(&self, job: &mut Job, given: &[&Buffer]) -> Result<()> {
        let mut buffers = Vec::with_capacity(self.origins.len());
        for origin in &self.origins {
            buffers.push(match origin {
                Origin::Given(place) => given[*place].clone(),
                Origin::Table(table) => table.clone(),
                Origin::Scratch(bytes, cleared) => {
                    let buffer = job.gpu.shared.pool.take(*bytes)?;
                    job.to_clear.extend(cleared.map(|words| (buffer.clone(), words)));
                    buffer
                }
            });
        }
        let slots: Vec<_> = buffers.iter().map(|buffer| job.hold(buffer)).collect();
        job.commands.extend(self.launches.iter().map(|(launch, places)| {
            Command::Launch(Launch {
                buffers: places.iter().map(|&place| Arc::clone(&slots[place])).collect(),
                ..launch.clone()
            })
        }));
        for &(place, offset, bytes) in &self.reads {
            job.request(&buffers[place], offset, bytes);
        }
        Ok(())
    }
}
