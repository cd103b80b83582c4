//! The one buffer that takes all of a submission's reads, and whose arrival marks its end.
//!
//! A copy takes as long as a launch, and a search has half a dozen. So where a kernel can write to that buffer, the
//! launch that stamps the last pass gathers the reads too.

use std::iter::once;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use matchlight_core::{Rect, Result};

use super::command::{Call, Command, Launch};
use super::pool::Usage;
use super::slot::Slot;
use super::{Buffer, Gpu};

pub const STAMP_SHADER: &str = "common/stamp.wgsl";
/// The names of each source of a gather, and of its parameters.
pub const SOURCES: [[&str; 2]; 6] = [
    ["source0", "part0"],
    ["source1", "part1"],
    ["source2", "part2"],
    ["source3", "part3"],
    ["source4", "part4"],
    ["source5", "part5"],
];
const MOST_GATHERED: u64 = 512 << 10;
const WORDS_FOR_A_GROUP: u32 = 256;

/// Bytes of a buffer, and where they go in the readback.
pub struct Source {
    from: Arc<Slot>,
    offset: u64,
    to: Range<u64>,
}

pub struct Readback {
    pub buffer: Buffer,
    /// Where the requested reads lie in it, and then the timestamps and the stamps.
    pub parts: Vec<Range<u64>>,
    /// A word on the device for each run of commands.
    pub stamps: Buffer,
    reads: Vec<Source>,
}

/// A launch that writes `number` at this place, and copies the `sources`.
pub fn stamp(gpu: &Gpu, stamps: &Buffer, place: u32, number: u32, sources: &[&Source]) -> Launch {
    let mut params = Vec::with_capacity(2 + SOURCES.len());
    params.extend([("place", place.into()), ("number", number.into())]);
    // The launch has no workgroups for the bindings that are left over.
    let bound = || SOURCES.into_iter().zip(sources.iter().cycle());
    params.extend(bound().map(|([_, part], source)| (part, source.words().into())));
    let longest = sources.iter().map(|source| source.words()[2]).fold(1, u32::max);
    Launch {
        call: Arc::new(Call {
            label: "stamp",
            shader: STAMP_SHADER,
            kernel: gpu.stamp_kernel(!sources.is_empty()),
            params,
            names: once("stamps").chain(bound().map(|([name, _], _)| name)).collect(),
            arguments: OnceLock::new(),
        }),
        buffers: once(stamps.slot())
            .chain(bound().map(|(_, source)| &source.from))
            .cloned()
            .collect(),
        groups: Rect::new(0, 0, longest.div_ceil(WORDS_FOR_A_GROUP), sources.len().max(1) as u32),
        layers: 1,
        work_per_group: 0.0,
    }
}

impl Source {
    /// The first word to read, the first to write, and their number.
    fn words(&self) -> [u32; 3] {
        [self.offset, self.to.start, self.to.end - self.to.start].map(|bytes| (bytes / 4) as u32)
    }
}

impl Readback {
    pub fn new(gpu: &Gpu, commands: &[Command], queries: u32, runs: u32) -> Result<Self> {
        let (mut end, mut parts, mut reads) = (0, Vec::with_capacity(commands.len() + 2), Vec::new());
        let mut next = |bytes: u64| {
            end += bytes;
            parts.push(end - bytes..end);
            end - bytes..end
        };
        for command in commands {
            if let Command::Read { from, offset, bytes } = command {
                reads.push(Source {
                    from: Arc::clone(from),
                    offset: *offset,
                    to: next(*bytes),
                });
            }
        }
        let stamp_bytes = 4 * u64::from(runs.max(1));
        next(8 * u64::from(queries));
        next(stamp_bytes);
        Ok(Self {
            buffer: gpu.shared.pool.take_fixed(end, Usage::Readback)?,
            stamps: gpu.shared.pool.take_fixed(stamp_bytes, Usage::Stamps)?,
            parts,
            reads,
        })
    }

    fn end(&self) -> u64 {
        self.parts[self.reads.len() + 1].end
    }

    pub fn is_small(&self) -> bool {
        self.end() <= MOST_GATHERED
    }

    /// The stamps, of which the last `left_out` are not wanted.
    fn stamps_but(&self, left_out: u64) -> Source {
        Source {
            from: Arc::clone(self.stamps.slot()),
            offset: 0,
            to: self.parts[self.reads.len() + 1].start..self.end() - 4 * left_out,
        }
    }

    pub fn copy(&self, encoder: &mut wgpu::CommandEncoder) {
        for Source { from, offset, to } in self.reads.iter().chain([&self.stamps_but(0)]) {
            encoder.copy_buffer_to_buffer(
                &from.raw(),
                *offset,
                &self.buffer.slot().raw(),
                to.start,
                to.end - to.start,
            );
        }
    }

    /// The launches that do what [`Self::copy`] does, and write the last stamp themselves.
    pub fn gathers(&self, gpu: &Gpu, number: u32) -> Vec<Launch> {
        let earlier = self.stamps_but(1);
        let needs_earlier = self.reads.is_empty() || !earlier.to.is_empty();
        let sources: Vec<_> = self.reads.iter().chain(needs_earlier.then_some(&earlier)).collect();
        let launch = |sources| stamp(gpu, &self.buffer, (self.end() / 4 - 1) as u32, number, sources);
        sources.chunks(SOURCES.len()).map(launch).collect()
    }

    /// The result must be held until the submission has been sent.
    pub fn copy_ticks(
        &self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        query_set: &wgpu::QuerySet,
    ) -> Result<Buffer> {
        let Range { start, end } = self.parts[self.reads.len()];
        let ticks = gpu.shared.pool.take_fixed(end - start, Usage::Timestamps)?;
        if end > start {
            encoder.resolve_query_set(query_set, 0..((end - start) / 8) as u32, &ticks.slot().raw(), 0);
            encoder.copy_buffer_to_buffer(&ticks.slot().raw(), 0, &self.buffer.slot().raw(), start, end - start);
        }
        Ok(ticks)
    }
}
