//! Encodes one submission, and collects its timestamps and readbacks.

use std::num::NonZeroU64;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::channel::oneshot;

use super::device::lost_device;
use super::dispatch::Param;
use super::kernels::{Kernel, PendingKernel};
use super::pool::Usage;
use super::{Buffer, Gpu, Timing};
use crate::{Error, Result};

pub const MAX_LAUNCHES: usize = 128;

pub struct Launch {
    pub label: &'static str,
    pub kernel: PendingKernel,
    pub params: Vec<(&'static str, Param)>,
    pub buffers: Vec<(&'static str, wgpu::Buffer)>,
    pub groups: [u32; 3],
    pub work: f64,
}

/// Rows of a texture, and a buffer that holds them `pitch` bytes apart.
pub struct TextureRows {
    pub buffer: wgpu::Buffer,
    pub pitch: u32,
    pub texture: wgpu::Texture,
    pub rows: Range<u32>,
}

impl TextureRows {
    fn in_buffer(&self) -> wgpu::TexelCopyBufferInfo<'_> {
        let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(self.pitch), rows_per_image: None };
        wgpu::TexelCopyBufferInfo { buffer: &self.buffer, layout }
    }

    fn in_texture(&self) -> wgpu::TexelCopyTextureInfo<'_> {
        let origin = wgpu::Origin3d { x: 0, y: self.rows.start, z: 0 };
        wgpu::TexelCopyTextureInfo { origin, ..self.texture.as_image_copy() }
    }

    fn size(&self) -> wgpu::Extent3d {
        wgpu::Extent3d { height: self.rows.len() as u32, ..self.texture.size() }
    }
}

pub enum Command {
    Launch(Launch),
    Clear { buffer: wgpu::Buffer, bytes: u64 },
    Copy { from: wgpu::Buffer, from_offset: u64, to: wgpu::Buffer, to_offset: u64, bytes: u64 },
    CopyToTexture(TextureRows),
    CopyFromTexture(TextureRows),
    Read { from: wgpu::Buffer, offset: u64, bytes: u64 },
}

impl Command {
    pub fn launch(&self) -> Option<&Launch> {
        if let Self::Launch(launch) = self { Some(launch) } else { None }
    }
}

type Reads = Vec<Vec<u8>>;

pub struct Outcome {
    pub reads: Reads,
    pub timing: Timing,
}

/// Submits without waiting for the end.
pub async fn send(gpu: &Gpu, commands: &[Command], times_each_pass: bool) -> Result<Encoded> {
    let mut kernels = Vec::new();
    for launch in commands.iter().filter_map(Command::launch) {
        kernels.push(launch.kernel.clone().await?);
    }
    gpu.check_cancelled()?;
    gpu.check_alive()?;
    let query_set = gpu.capabilities().has_timestamps.then(|| {
        gpu.shared.spare_query_sets.lock().pop().unwrap_or_else(|| {
            let count = 2 * MAX_LAUNCHES as u32;
            gpu.device().create_query_set(&wgpu::QuerySetDescriptor {
                label: None,
                ty: wgpu::QueryType::Timestamp,
                count,
            })
        })
    });

    let scope = gpu.device().push_error_scope(wgpu::ErrorFilter::Validation);
    let encoded = encode(gpu, commands, &kernels, query_set.as_ref(), times_each_pass);
    if let Some(cause) = pollster::block_on(scope.pop()) {
        gpu.check_alive()?;
        return Err(Error::gpu(format!("the GPU refused a pass. Please report this:\n{cause}")).caused_by(cause));
    }
    gpu.shared.spare_query_sets.lock().extend(query_set);
    encoded
}

pub async fn submit(gpu: &Gpu, commands: &[Command], times_each_pass: bool) -> Result<Outcome> {
    let Encoded { labels, readback, parts } = send(gpu, commands, times_each_pass).await?;
    let started = Instant::now();
    let reads = fetch(gpu, readback, parts).await.ok().flatten();
    let mut reads = reads.ok_or_else(|| lost_device("a result could not be read back"))?;
    #[cfg(test)]
    if gpu.capabilities().adapter.backend == wgpu::Backend::Noop {
        // No pass has run, so the buffers hold whatever they held before.
        reads = reads.iter().map(|bytes| vec![0; bytes.len()]).collect();
    }
    let ticks: Vec<u64> = bytemuck::pod_collect_to_vec(&reads.pop().unwrap_or_default());
    let mut timing = Timing::default();
    if !gpu.capabilities().has_timestamps {
        timing.is_wall_time = true;
        timing.total = started.elapsed();
        timing.add_pass("all passes", timing.total);
    } else if !labels.is_empty() {
        let period = f64::from(gpu.queue().get_timestamp_period());
        let between = |start: u64, end: u64| Duration::from_nanos((end.saturating_sub(start) as f64 * period) as u64);
        timing.total = between(ticks[0], ticks[2 * labels.len() - 1]);
        for (label, pair) in labels.into_iter().zip(ticks.chunks_exact(2)) {
            timing.add_pass(label, between(pair[0], pair[1]));
        }
    }
    Ok(Outcome { reads, timing })
}

pub struct Encoded {
    /// One for each timed compute pass.
    labels: Vec<&'static str>,
    readback: Buffer,
    /// Where the requested reads lie in it, and then the timestamps.
    parts: Vec<Range<u64>>,
}

fn encode(
    gpu: &Gpu,
    commands: &[Command],
    kernels: &[Arc<Kernel>],
    query_set: Option<&wgpu::QuerySet>,
    times_each_pass: bool,
) -> Result<Encoded> {
    let pool = &gpu.shared.pool;
    let mut uniform_bytes = Vec::new();
    let mut uniform_ranges = Vec::new();
    for (launch, kernel) in commands.iter().filter_map(Command::launch).zip(kernels) {
        let start = uniform_bytes.len();
        kernel.interface.write_params(&launch.params, &mut uniform_bytes).map_err(|name| not_given(launch, name))?;
        uniform_bytes.resize(uniform_bytes.len().next_multiple_of(gpu.capabilities().uniform_alignment.max(16)), 0);
        uniform_ranges.push(start as u64..uniform_bytes.len() as u64);
    }
    let uniforms = pool.take(uniform_bytes.len() as u64, Usage::Uniform)?;
    gpu.queue().write_buffer(uniforms.raw(), 0, &uniform_bytes);

    let mut encoder = gpu.device().create_command_encoder(&wgpu::CommandEncoderDescriptor::default());
    let mut prepared = kernels.iter().zip(uniform_ranges);
    let (mut labels, mut reads) = (Vec::new(), Vec::new());
    let share_a_pass = |a: &Command, b: &Command| {
        a.launch().zip(b.launch()).is_some_and(|(a, b)| !times_each_pass || a.label == b.label)
    };
    for run in commands.chunk_by(share_a_pass) {
        match &run[0] {
            Command::Launch(first) => {
                let query = 2 * labels.len() as u32;
                labels.push(first.label);
                let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
                    label: None,
                    timestamp_writes: query_set.map(|query_set| wgpu::ComputePassTimestampWrites {
                        query_set,
                        beginning_of_pass_write_index: Some(query),
                        end_of_pass_write_index: Some(query + 1),
                    }),
                });
                for (launch, (kernel, range)) in run.iter().filter_map(Command::launch).zip(&mut prepared) {
                    pass.set_pipeline(&kernel.pipeline);
                    pass.set_bind_group(0, &bind_group(gpu, launch, kernel, &uniforms, range)?, &[]);
                    pass.dispatch_workgroups(launch.groups[0], launch.groups[1], launch.groups[2]);
                }
            }
            Command::Clear { buffer, bytes } => encoder.clear_buffer(buffer, 0, Some(*bytes)),
            Command::Copy { from, from_offset, to, to_offset, bytes } => {
                encoder.copy_buffer_to_buffer(from, *from_offset, to, *to_offset, *bytes);
            }
            Command::CopyToTexture(rows) => {
                encoder.copy_buffer_to_texture(rows.in_buffer(), rows.in_texture(), rows.size());
            }
            Command::CopyFromTexture(rows) => {
                encoder.copy_texture_to_buffer(rows.in_texture(), rows.in_buffer(), rows.size());
            }
            Command::Read { from, offset, bytes } => reads.push((from, *offset, *bytes)),
        }
    }
    let queries = 2 * labels.len() as u32;
    let tick_bytes = 8 * u64::from(queries.max(1));
    let resolved = pool.take(tick_bytes, Usage::Timestamps)?;
    if let Some(query_set) = query_set.filter(|_| queries > 0) {
        encoder.resolve_query_set(query_set, 0..queries, resolved.raw(), 0);
    }
    reads.push((resolved.raw(), 0, tick_bytes));
    // One buffer takes everything, and its arrival marks the submission's end.
    let readback = pool.take(reads.iter().map(|&(_, _, bytes)| bytes).sum(), Usage::Readback)?;
    let mut parts: Vec<Range<u64>> = Vec::new();
    for (from, offset, bytes) in reads {
        let start = parts.last().map_or(0, |part| part.end);
        encoder.copy_buffer_to_buffer(from, offset, readback.raw(), start, bytes);
        parts.push(start..start + bytes);
    }
    gpu.queue().submit([encoder.finish()]);
    Ok(Encoded { labels, readback, parts })
}

fn not_given(launch: &Launch, name: &str) -> Error {
    let label = launch.label;
    Error::gpu(format!("the pass `{label}` was given no `{name}` of the type that it declares. Please report this."))
}

fn bind_group(
    gpu: &Gpu,
    launch: &Launch,
    kernel: &Kernel,
    uniforms: &Buffer,
    range: Range<u64>,
) -> Result<wgpu::BindGroup> {
    let size = NonZeroU64::new(range.end - range.start);
    let resource =
        wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: uniforms.raw(), offset: range.start, size });
    let mut entries = vec![wgpu::BindGroupEntry { binding: 0, resource }];
    for variable in &kernel.interface.storage {
        let given = launch.buffers.iter().find(|(name, _)| *name == variable.name);
        let (_, buffer) = given.ok_or_else(|| not_given(launch, &variable.name))?;
        entries.push(wgpu::BindGroupEntry { binding: variable.binding, resource: buffer.as_entire_binding() });
    }
    Ok(gpu.device().create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &kernel.layout,
        entries: &entries,
    }))
}

/// The callback owns the buffer, so a cancelled job cannot hand a mapped one back to the pool.
fn fetch(gpu: &Gpu, buffer: Buffer, parts: Vec<Range<u64>>) -> oneshot::Receiver<Option<Reads>> {
    let bytes = parts.last().map_or(0, |part| part.end);
    let (sender, arrival) = oneshot::channel();
    let in_flight = Arc::clone(&gpu.shared.in_flight);
    {
        let mut in_flight = in_flight.lock();
        in_flight.count += 1;
        in_flight.latest = Some(Instant::now());
    }
    let scope = gpu.device().push_error_scope(wgpu::ErrorFilter::Validation);
    buffer.raw().clone().map_async(wgpu::MapMode::Read, ..bytes, move |mapped| {
        let data = mapped.ok().and_then(|()| buffer.raw().get_mapped_range(..bytes).ok());
        let data =
            data.map(|view| parts.iter().map(|part| view[part.start as usize..part.end as usize].to_vec()).collect());
        if data.is_some() {
            buffer.raw().unmap();
        }
        drop(buffer);
        in_flight.lock().count -= 1;
        // A job that was cancelled no longer listens.
        let _ = sender.send(data);
    });
    // A failure reaches the callback too.
    drop(scope);
    arrival
}
