//! Turns commands into one submission that proves it has run.
//!
//! Metal reports a failed command buffer as finished, and wgpu gives each compute pass, and what lies between two, a
//! command buffer of its own. So each such run of commands ends by stamping the submission's number.

use std::ops::Range;
use std::sync::Arc;

use matchlight_core::{Error, Result};

use super::command::{Command, Launch};
use super::kernels::Kernel;
use super::pool::Usage;
use super::readback::{self, Readback};
use super::schedule::{Bound, Round, rounds};
use super::{Buffer, Gpu, Timed};

/// The kernels of a submission. One without launches has none.
#[derive(Default)]
pub struct Compiled {
    pub of_launches: Vec<Arc<Kernel>>,
    pub stamp: Option<Arc<Kernel>>,
    /// A stamp that also copies the reads, where a kernel may.
    pub gather: Option<Arc<Kernel>>,
}

pub struct Encoded {
    /// One for each compute pass.
    pub labels: Vec<&'static str>,
    pub readback: Buffer,
    /// Where the requested reads lie in it, and then the timestamps and the stamps.
    pub parts: Vec<Range<u64>>,
    /// What every stamp must be.
    pub number: u32,
}

/// The submission's number, and then the parameters that are not immediate.
struct Uniforms {
    buffer: Buffer,
    bytes: Vec<u8>,
    alignment: usize,
    is_used: bool,
}

impl Uniforms {
    fn new<'a>(gpu: &Gpu, number: u32, kernels: impl Iterator<Item = &'a Arc<Kernel>>) -> Result<Self> {
        let alignment = gpu.capabilities().uniform_alignment.max(16);
        let sizes = kernels.map(|kernel| kernel.interface.params_bytes.max(1).next_multiple_of(alignment));
        let bytes = (alignment + sizes.sum::<usize>()) as u64;
        Ok(Self {
            buffer: gpu.shared.pool.take_fixed(bytes, Usage::Uniform)?,
            bytes: number.to_ne_bytes().into(),
            alignment,
            is_used: false,
        })
    }

    fn raw(&mut self) -> wgpu::Buffer {
        self.is_used = true;
        self.buffer.slot().raw()
    }

    /// Appends the launch's parameters, and returns where they start.
    fn add(&mut self, bound: &Bound<'_>) -> usize {
        self.bytes.resize(self.bytes.len().next_multiple_of(self.alignment), 0);
        let start = self.bytes.len();
        self.bytes.extend_from_slice(&bound.arguments.params);
        if let Some(offset) = bound.kernel.interface.first_group {
            self.bytes[start + offset..][..8].copy_from_slice(bytemuck::cast_slice(&bound.launch.groups.origin()));
        }
        start
    }
}

pub fn encode(
    gpu: &Gpu,
    commands: &[Command],
    kernels: &Compiled,
    query_set: Option<&wgpu::QuerySet>,
    timed: Timed,
) -> Result<Encoded> {
    let number = gpu.next_submission_number();
    let (commands, reads) = commands.split_at(commands.partition_point(|command| !command.is_read()));
    let share_a_run = |a: &Command, b: &Command| match (a.launch(), b.launch()) {
        (Some(a), Some(b)) => timed != Timed::ByPass || a.call.label == b.call.label,
        (a, b) => a.is_none() && b.is_none(),
    };
    let runs: Vec<_> = commands.chunk_by(share_a_run).collect();
    let passes = runs.iter().filter(|run| run[0].launch().is_some()).count() as u32;
    let queries = query_set.map_or(0, |_| 2 * passes);
    let readback = Readback::new(gpu, reads, queries, runs.len() as u32)?;
    let ends_with_a_pass = commands.last().is_some_and(|last| last.launch().is_some());
    let gather = kernels
        .gather
        .as_ref()
        .filter(|_| ends_with_a_pass && readback.is_small());
    let gathers = gather.map_or(Vec::new(), |_| readback.gathers(gpu, number));
    let closing = kernels.stamp.iter().cycle().take(runs.len());
    let closing = closing.chain(gather.into_iter().cycle().take(gathers.len()));
    let mut uniforms = Uniforms::new(gpu, number, kernels.of_launches.iter().chain(closing))?;

    #[cfg(feature = "testing")]
    let dropped = kernels.stamp.as_ref().and_then(|_| gpu.next_dropped());
    let new_encoder = || {
        gpu.device()
            .create_command_encoder(&wgpu::CommandEncoderDescriptor::default())
    };
    let mut encoder = new_encoder();
    let (mut labels, mut own_kernels) = (Vec::new(), kernels.of_launches.iter());
    for (place, run) in runs.iter().enumerate() {
        let Some((first, stamp_kernel)) = run[0].launch().zip(kernels.stamp.as_ref()) else {
            for command in *run {
                transfer(&mut encoder, command);
            }
            encoder.copy_buffer_to_buffer(&uniforms.raw(), 0, &readback.stamps.slot().raw(), 4 * place as u64, 4);
            continue;
        };
        let mut pass = begin_pass(&mut encoder, query_set, labels.len() as u32);
        labels.push(first.call.label);
        #[cfg(feature = "testing")]
        if dropped.is_some() {
            continue;
        }
        let launches = run.iter().filter_map(Command::launch).zip(&mut own_kernels);
        for round in rounds(launches.map(|(launch, kernel)| Bound::new(launch, kernel)))? {
            dispatch(gpu, &mut pass, &round, &mut uniforms);
        }
        let mut close = |launch: &Launch, kernel: &Kernel| {
            let round = Round {
                launches: vec![Bound::new(launch, kernel)?],
                inputs: Vec::new(),
            };
            dispatch(gpu, &mut pass, &round, &mut uniforms);
            Ok::<_, Error>(())
        };
        match gather.filter(|_| place + 1 == runs.len()) {
            Some(kernel) => gathers.iter().try_for_each(|launch| close(launch, kernel))?,
            None => close(
                &readback::stamp(gpu, &readback.stamps, place as u32, number, &[]),
                stamp_kernel,
            )?,
        }
    }
    if runs.is_empty() {
        // With nothing but reads, the number goes along with them.
        encoder.copy_buffer_to_buffer(&uniforms.raw(), 0, &readback.stamps.slot().raw(), 0, 4);
    }
    if gather.is_none() {
        readback.copy(&mut encoder);
    }
    let _ticks = query_set
        .map(|query_set| readback.copy_ticks(gpu, &mut encoder, query_set))
        .transpose()?;
    if uniforms.is_used {
        gpu.queue()
            .write_buffer(&uniforms.buffer.slot().raw(), 0, &uniforms.bytes);
    }
    #[cfg(feature = "testing")]
    if dropped == Some(super::DroppedPart::Everything) {
        encoder = new_encoder();
    }

    gpu.queue().submit([encoder.finish()]);
    Ok(Encoded {
        labels,
        readback: readback.buffer,
        parts: readback.parts,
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

fn dispatch(gpu: &Gpu, pass: &mut wgpu::ComputePass<'_>, round: &Round<'_>, uniforms: &mut Uniforms) {
    if round.launches.len() > 1 && !round.inputs.is_empty() {
        let inputs: Vec<_> = round.inputs.iter().map(|slot| slot.raw()).collect();
        let readable = |buffer| wgpu::BufferTransition {
            buffer,
            state: wgpu::BufferUses::STORAGE_READ_ONLY,
        };
        pass.transition_resources(inputs.iter().map(readable), std::iter::empty());
    }
    for bound @ Bound { launch, kernel, .. } in &round.launches {
        let (start, buffers) = (uniforms.add(bound), bound.buffers().map(|slot| slot.raw()));
        pass.set_pipeline(&kernel.pipeline);
        if kernel.interface.is_immediate {
            pass.set_bind_group(0, &gpu.shared.pool.bind_group(kernel, buffers.collect()), &[]);
            pass.set_immediates(0, &uniforms.bytes[start..]);
            uniforms.bytes.truncate(start);
        } else {
            let buffers = buffers.chain([uniforms.raw()]).collect();
            pass.set_bind_group(0, &gpu.shared.pool.bind_group(kernel, buffers), &[start as u32]);
        }
        pass.dispatch_workgroups(launch.groups.width, launch.groups.height, launch.layers);
    }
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
