//! Sends one submission, and collects its timestamps and readbacks.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::channel::oneshot;
use matchlight_core::{Error, Result};

use super::batches::MAX_COMMANDS;
use super::command::Command;
use super::device::lost_device;
use super::encode::{Compiled, Encoded, encode};
use super::{Gpu, Timed, Timing, paging};

type Reads = Vec<Vec<u8>>;

pub struct Outcome {
    pub reads: Reads,
    pub timing: Timing,
}

/// A submission on its way. It is checked on arrival, even if this has been dropped.
pub struct Sent {
    labels: Vec<&'static str>,
    arrival: oneshot::Receiver<Option<(Reads, Duration)>>,
}

pub async fn send(gpu: &Gpu, commands: &[Command], timed: Timed) -> Result<Sent> {
    let mut kernels = Compiled::default();
    for launch in commands.iter().filter_map(Command::launch) {
        kernels.of_launches.push(launch.call.kernel.clone().await?);
    }
    if !kernels.of_launches.is_empty() {
        kernels.stamp = Some(gpu.stamp_kernel(false).await?);
        if gpu.capabilities().has_direct_readback && !gpu.capabilities().is_software() && timed != Timed::ByPass {
            kernels.gather = Some(gpu.stamp_kernel(true).await?);
        }
    }
    gpu.check_cancelled()?;
    let _on_device = paging::bring(gpu, &commands.iter().flat_map(Command::buffers).collect::<Vec<_>>())?;
    start(gpu, commands, &kernels, timed)
}

/// Submits commands whose buffers are on the device.
pub fn start(gpu: &Gpu, commands: &[Command], kernels: &Compiled, timed: Timed) -> Result<Sent> {
    gpu.check_alive()?;
    let query_set = (gpu.capabilities().has_timestamps && timed != Timed::Not).then(|| {
        gpu.shared.spare_query_sets.lock().pop().unwrap_or_else(|| {
            let (ty, count) = (wgpu::QueryType::Timestamp, 2 * MAX_COMMANDS as u32);
            gpu.device()
                .create_query_set(&wgpu::QuerySetDescriptor { label: None, ty, count })
        })
    });
    // Some drivers do the work before the call to submit returns.
    let started = Instant::now();
    let scope = gpu.device().push_error_scope(wgpu::ErrorFilter::Validation);
    let encoded = encode(gpu, commands, kernels, query_set.as_ref(), timed);
    if let Some(cause) = pollster::block_on(scope.pop()) {
        gpu.check_alive()?;
        return Err(Error::gpu(format!("the GPU refused a pass. Please report this:\n{cause}")).caused_by(cause));
    }
    gpu.shared.spare_query_sets.lock().extend(query_set);
    Ok(fetch(gpu, encoded?, started))
}

/// The callback owns the buffer, so a cancelled job cannot hand a mapped one back to the pool.
fn fetch(
    gpu: &Gpu,
    Encoded {
        labels,
        readback,
        parts,
        number,
    }: Encoded,
    started: Instant,
) -> Sent {
    let bytes = parts.last().map_or(0, |part| part.end);
    let (sender, arrival) = oneshot::channel();
    let (in_flight, lost, runs) = (
        Arc::clone(&gpu.shared.in_flight),
        Arc::clone(&gpu.shared.lost),
        gpu.runs_passes(),
    );
    {
        let mut in_flight = in_flight.lock();
        in_flight.count += 1;
        in_flight.latest = Some(Instant::now());
    }
    let scope = gpu.device().push_error_scope(wgpu::ErrorFilter::Validation);
    let raw = readback.slot().raw();
    raw.clone().map_async(wgpu::MapMode::Read, ..bytes, move |mapped| {
        let view = mapped.ok().and_then(|()| raw.get_mapped_range(..bytes).ok());
        let mut reads: Option<Reads> = view.and_then(|view| {
            parts
                .iter()
                .map(|part| matchlight_core::memory::copied(&view[part.start as usize..part.end as usize]).ok())
                .collect()
        });
        if let Some(stamps) = reads.as_mut().and_then(Vec::pop) {
            raw.unmap();
            // Uploads and other jobs' results may have gone with it, so nothing on the device can be believed.
            if runs && stamps.chunks(4).any(|stamp| stamp != number.to_ne_bytes()) {
                lost.lock().get_or_insert_with(|| "it left out part of the work".into());
            }
        }
        drop(readback);
        in_flight.lock().count -= 1;
        // A job that was cancelled no longer listens.
        let _ = sender.send(reads.map(|reads| (reads, started.elapsed())));
    });
    // A failure reaches the callback too.
    drop(scope);
    Sent { labels, arrival }
}

impl Sent {
    pub async fn outcome(self, gpu: &Gpu) -> Result<Outcome> {
        let arrived = self.arrival.await.ok().flatten();
        gpu.check_alive()?;
        let (mut reads, wall_time) = arrived.ok_or_else(|| lost_device("a result could not be read back"))?;
        if !gpu.runs_passes() {
            // The buffers hold whatever they held before.
            reads = reads.iter().map(|bytes| vec![0; bytes.len()]).collect();
        }
        let ticks: Vec<u64> = bytemuck::pod_collect_to_vec(&reads.pop().unwrap_or_default());
        #[cfg(feature = "testing")]
        let ticks = if gpu.shared.fake_adapter.lock().has_no_ticks {
            vec![0; ticks.len()]
        } else {
            ticks
        };
        let timing = Timing::of(&self.labels, &ticks, gpu.queue().get_timestamp_period(), wall_time);
        Ok(Outcome { reads, timing })
    }
}
