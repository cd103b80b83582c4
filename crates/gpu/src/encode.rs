//! Turns commands into one submission that proves it has run.
//!
//! Metal reports a failed command buffer as finished, and wgpu gives each compute pass, and what lies between two, a
//! command buffer of its own. So each such run of commands ends by stamping the submission's number.

use std::ops::Range;
use std::sync::Arc;

use matchlight_core::{Rect, Result};

use super::command::{Command, Launch};
use super::kernels::Kernel;
use super::pool::Usage;
use super::schedule::{Bound, Round, rounds};
use super::{Buffer, Gpu};

pub const STAMP_SHADER: &str = "common/stamp.wgsl";

pub struct Encoded {
    /// One for each compute pass.
    pub labels: Vec<&'static str>,
    pub readback: Buffer,
    /// Where the requested reads lie in it, and then the timestamps and the stamps.
    pub parts: Vec<Range<u64>>,
    /// What every stamp must be.
    pub number: u32,
}

/// The parameters of all launches, after the submission's number.
struct Uniforms {
    bytes: Vec<u8>,
    alignment: usize,
}

impl Uniforms {
    /// Returns where they start.
    fn add(&mut self, launch: &Launch, kernel: &Kernel) -> Result<u32> {
        self.bytes.resize(self.bytes.len().next_multiple_of(self.alignment), 0);
        let start = self.bytes.len() as u32;
        let params = [&launch.params[..], &[("first_group", launch.groups.origin().into())]].concat();
        kernel
            .interface
            .write_params(&params, &mut self.bytes)
            .map_err(|name| launch.lacks(name))?;
        Ok(start)
    }
}

fn stamp(gpu: &Gpu, stamps: &Buffer, place: u32, number: u32) -> Launch {
    Launch {
        label: "stamp",
        shader: STAMP_SHADER,
        kernel: gpu.stamp_kernel(),
        params: vec![("place", place.into()), ("number", number.into())],
        buffers: vec![("stamps", Arc::clone(stamps.slot()))],
        groups: Rect::new(0, 0, 1, 1),
        layers: 1,
        work_per_group: 0.0,
    }
}

/// `kernels` are those of the launches, and after them the stamp's.
pub fn encode(
    gpu: &Gpu,
    commands: &[Command],
    kernels: &[Arc<Kernel>],
    query_set: Option<&wgpu::QuerySet>,
    times_each_pass: bool,
) -> Result<Encoded> {
    let (pool, number) = (&gpu.shared.pool, gpu.next_submission_number());
    let (commands, reads) = commands.split_at(commands.partition_point(|command| !command.is_read()));
    let share_a_run = |a: &Command, b: &Command| match (a.launch(), b.launch()) {
        (Some(a), Some(b)) => !times_each_pass || a.label == b.label,
        (a, b) => a.is_none() && b.is_none(),
    };
    let runs: Vec<_> = commands.chunk_by(share_a_run).collect();
    let stamp_bytes = 4 * runs.len() as u64;
    let stamps = pool.take_fixed(stamp_bytes, Usage::Stamps)?;
    let alignment = gpu.capabilities().uniform_alignment.max(16);
    let launches = commands.iter().filter_map(Command::launch).zip(kernels);
    let most_bytes = |kernel: &Kernel| kernel.interface.params_bytes.next_multiple_of(alignment);
    let uniform_bytes = launches.map(|(_, kernel)| most_bytes(kernel)).sum::<usize>() + (runs.len() + 1) * alignment;
    let uniform_buffer = pool.take_fixed(uniform_bytes as u64, Usage::Uniform)?;
    let (uniform_raw, mut uniforms) = (
        uniform_buffer.slot().raw(),
        Uniforms {
            bytes: number.to_ne_bytes().into(),
            alignment,
        },
    );

    #[cfg(feature = "testing")]
    let dropped = kernels.first().and_then(|_| gpu.next_dropped());
    let mut encoder = gpu
        .device()
        .create_command_encoder(&wgpu::CommandEncoderDescriptor::default());
    let (mut labels, mut own_kernels) = (Vec::new(), kernels.iter());
    for (place, run) in (0..).zip(runs) {
        let Some((first, stamp_kernel)) = run[0].launch().zip(kernels.last()) else {
            for command in run {
                transfer(&mut encoder, command);
            }
            encoder.copy_buffer_to_buffer(&uniform_raw, 0, &stamps.slot().raw(), 4 * u64::from(place), 4);
            continue;
        };
        let mut pass = begin_pass(&mut encoder, query_set, labels.len() as u32);
        labels.push(first.label);
        #[cfg(feature = "testing")]
        if dropped.is_some() {
            continue;
        }
        let stamp = stamp(gpu, &stamps, place, number);
        let launches = run.iter().filter_map(Command::launch).zip(&mut own_kernels);
        let mut rounds = rounds(launches.map(|(launch, kernel)| Bound::new(launch, kernel)))?;
        rounds.push(Round {
            launches: vec![Bound::new(&stamp, stamp_kernel)?],
            inputs: Vec::new(),
        });
        for round in rounds {
            dispatch(gpu, &mut pass, &round, &mut uniforms, &uniform_raw)?;
        }
    }
    gpu.queue().write_buffer(&uniform_raw, 0, &uniforms.bytes);

    let queries = if query_set.is_some() {
        2 * labels.len() as u32
    } else {
        0
    };
    let ticks = pool.take_fixed(8 * u64::from(queries), Usage::Timestamps)?;
    if let Some(query_set) = query_set
        && queries > 0
    {
        encoder.resolve_query_set(query_set, 0..queries, &ticks.slot().raw(), 0);
    }
    let requested = reads.iter().filter_map(|command| match command {
        Command::Read { from, offset, bytes } => Some((from.raw(), *offset, *bytes)),
        _ => None,
    });
    let mut sources: Vec<_> = requested
        .chain([(ticks.slot().raw(), 0, 8 * u64::from(queries))])
        .collect();
    // With nothing but reads, the number goes along with them.
    sources.push(if stamp_bytes > 0 {
        (stamps.slot().raw(), 0, stamp_bytes)
    } else {
        (uniform_raw, 0, 4)
    });
    let (readback, parts) = gather(gpu, &mut encoder, &sources)?;
    #[cfg(feature = "testing")]
    if dropped == Some(super::DroppedPart::Everything) {
        encoder = gpu
            .device()
            .create_command_encoder(&wgpu::CommandEncoderDescriptor::default());
    }

    gpu.queue().submit([encoder.finish()]);
    Ok(Encoded {
        labels,
        readback,
        parts,
        number,
    })
}

fn begin_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    query_set: Option<&wgpu::QuerySet>,
    index: u32,
) -> wgpu::ComputePass<'a> {
    encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
        label: None,
        timestamp_writes: query_set.map(|query_set| wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(2 * index),
            end_of_pass_write_index: Some(2 * index + 1),
        }),
    })
}

fn dispatch(
    gpu: &Gpu,
    pass: &mut wgpu::ComputePass<'_>,
    round: &Round<'_>,
    uniforms: &mut Uniforms,
    uniform_raw: &wgpu::Buffer,
) -> Result<()> {
    if round.launches.len() > 1 {
        let inputs: Vec<_> = round.inputs.iter().map(|slot| slot.raw()).collect();
        let readable = |buffer| wgpu::BufferTransition {
            buffer,
            state: wgpu::BufferUses::STORAGE_READ_ONLY,
        };
        pass.transition_resources(inputs.iter().map(readable), std::iter::empty());
    }
    for Bound {
        launch,
        kernel,
        buffers,
    } in &round.launches
    {
        let offset = uniforms.add(launch, kernel)?;
        let buffers = std::iter::once(uniform_raw.clone()).chain(buffers.iter().map(|slot| slot.raw()));
        pass.set_pipeline(&kernel.pipeline);
        pass.set_bind_group(0, &gpu.shared.pool.bind_group(kernel, buffers.collect()), &[offset]);
        pass.dispatch_workgroups(launch.groups.width, launch.groups.height, launch.layers);
    }
    Ok(())
}

fn transfer(encoder: &mut wgpu::CommandEncoder, command: &Command) {
    match command {
        Command::Clear { buffer, bytes } => encoder.clear_buffer(&buffer.raw(), 0, Some(*bytes)),
        Command::Copy {
            from,
            from_offset,
            to,
            to_offset,
            bytes,
        } => {
            encoder.copy_buffer_to_buffer(&from.raw(), *from_offset, &to.raw(), *to_offset, *bytes);
        }
        Command::CopyToTexture(rows) => {
            encoder.copy_buffer_to_texture(rows.in_buffer(&rows.buffer.raw()), rows.in_texture(), rows.size());
        }
        Command::CopyFromTexture(rows) => {
            encoder.copy_texture_to_buffer(rows.in_texture(), rows.in_buffer(&rows.buffer.raw()), rows.size());
        }
        Command::Launch(_) | Command::Read { .. } => unreachable!("these are encoded apart"),
    }
}

/// One buffer takes everything, and its arrival marks the submission's end. Sources have an offset and a length.
fn gather(
    gpu: &Gpu,
    encoder: &mut wgpu::CommandEncoder,
    sources: &[(wgpu::Buffer, u64, u64)],
) -> Result<(Buffer, Vec<Range<u64>>)> {
    let readback = gpu
        .shared
        .pool
        .take_fixed(sources.iter().map(|&(_, _, bytes)| bytes).sum(), Usage::Readback)?;
    let mut parts: Vec<Range<u64>> = Vec::new();
    for (from, offset, bytes) in sources {
        let start = parts.last().map_or(0, |part| part.end);
        encoder.copy_buffer_to_buffer(from, *offset, &readback.slot().raw(), start, *bytes);
        parts.push(start..start + bytes);
    }
    Ok((readback, parts))
}
