//! Records passes, then runs them in submissions short enough for a watchdog and a live window.

mod replay;

use std::cell::Cell;
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use matchlight_core::{Rect, Result};
pub use replay::Recordings;

use super::batches::Batches;
use super::command::{Call, Command, Launch, TextureRows};
use super::pace::Load;
use super::slot::Slot;
use super::submit::{Sent, send};
use super::{Buffer, Capabilities, Dispatch, Gpu, Timed, Timing};

/// Where work overlaps, buffers of one size serve again only once this many lie idle, or this many bytes.
const MOST_IDLE: usize = 32;
const MOST_IDLE_BYTES: u64 = 16 << 20;
/// Up to this many bytes are cleared sooner by a launch than by a transfer before the pass.
const CLEARED_IN_PASS: u64 = 16 << 10;
const CLEARED_NAMES: [&str; 4] = ["cleared0", "cleared1", "cleared2", "cleared3"];
/// A submission that is fuller than this is always timed, so that the pace follows the device.
const SETS_THE_PACE: f64 = 0.2;

/// How far a job has got, for whoever is advancing it.
#[derive(Clone, Default)]
pub struct Monitor {
    of_passes: Rc<Cell<Option<f32>>>,
    reported: Rc<Cell<Option<f32>>>,
}

impl Monitor {
    /// The share that is done, as the op reports it or else of the passes now running.
    pub fn fraction(&self) -> Option<f32> {
        self.reported.get().or(self.of_passes.get())
    }
}

/// Passes that have all been submitted, of which the last may still be running.
pub struct Submitted {
    reads: Vec<Vec<u8>>,
    /// Only a submission that is timed has its load.
    last: Option<(Sent, Option<Load>)>,
}

pub struct Job {
    gpu: Gpu,
    capabilities: Arc<Capabilities>,
    commands: Vec<Command>,
    /// Keeps other jobs from taking a buffer that a recorded pass uses.
    held: Vec<Buffer>,
    /// Small buffers and their words, which share the first launches.
    to_clear: Vec<(Buffer, u32)>,
    /// While passes are recorded for a replay, the buffers that have been taken for them.
    taken: Option<Vec<Arc<Slot>>>,
    reads: usize,
    timed: Timed,
    timing: Timing,
    monitor: Monitor,
}

impl Job {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            gpu: gpu.clone(),
            capabilities: Arc::clone(&gpu.shared.for_jobs.lock()),
            commands: Vec::new(),
            held: Vec::new(),
            to_clear: Vec::new(),
            taken: None,
            reads: 0,
            timed: Timed::Not,
            timing: Timing::default(),
            monitor: Monitor::default(),
        }
    }

    #[must_use]
    pub fn timed(self, timed: Timed) -> Self {
        Self { timed, ..self }
    }

    /// A job that can wait for the GPU at the same time as this one. [`Self::absorb`] takes it back.
    pub fn sibling(&self) -> Self {
        Self {
            capabilities: Arc::clone(&self.capabilities),
            ..Self::new(&self.gpu)
        }
        .timed(self.timed)
    }

    pub fn absorb(&mut self, mut sibling: Self) {
        self.timing.add(&sibling.take_timing());
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    pub fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    pub fn monitor(&self) -> Monitor {
        self.monitor.clone()
    }

    /// Says how far an op has got whose work is many runs.
    pub fn report(&self, fraction: Option<f32>) {
        self.monitor.reported.set(fraction);
    }

    /// Adds to the timing, for work that the host does in the device's place.
    pub fn count_time(&mut self, label: &'static str, time: std::time::Duration) {
        self.timing.add_pass(label, time);
        self.timing.total += time;
    }

    /// The time of everything run since the last call, if the job is timed.
    pub fn take_timing(&mut self) -> Timing {
        std::mem::take(&mut self.timing)
    }

    /// Whether it pays to spend memory so that the device and the host, or several passes, work at the same time.
    pub fn overlaps_work(&self) -> bool {
        self.gpu.overlaps_work()
    }

    /// A buffer for passes to fill. One that earlier passes are done with may serve again, but they must then end
    /// first.
    pub fn buffer(&mut self, bytes: u64) -> Result<Buffer> {
        let fits = |buffer: &&Buffer| !buffer.is_shared() && (bytes..=4 * bytes.max(1024)).contains(&buffer.bytes());
        let idle = self.held.iter().filter(fits);
        let count = idle.clone().count();
        let can_afford_more = count < MOST_IDLE && count as u64 * bytes < MOST_IDLE_BYTES && self.overlaps_work();
        let buffer = match idle.min_by_key(|buffer| buffer.bytes()) {
            Some(buffer) if !can_afford_more => buffer.clone(),
            _ => self.gpu.shared.pool.take(bytes)?,
        };
        Ok(self.note_taken(buffer))
    }

    fn note_taken(&mut self, buffer: Buffer) -> Buffer {
        if let Some(taken) = &mut self.taken {
            taken.push(Arc::clone(buffer.slot()));
        }
        buffer
    }

    /// A buffer whose first `bytes` are zero for the passes that follow.
    pub fn zeroed_buffer(&mut self, bytes: u64) -> Result<Buffer> {
        let buffer = self.note_taken(self.gpu.shared.pool.take(bytes)?);
        if bytes <= CLEARED_IN_PASS && self.overlaps_work() && self.timed != Timed::ByPass {
            self.to_clear.push((buffer.clone(), bytes.div_ceil(4) as u32));
            return Ok(buffer);
        }
        let slot = self.hold(&buffer);
        // No recorded pass can be using a buffer fresh from the pool, so clearing it first splits no compute pass.
        self.commands.insert(0, Command::Clear { buffer: slot, bytes });
        Ok(buffer)
    }

    fn record_clears(&mut self) {
        let first_launch = self
            .commands
            .iter()
            .take_while(|command| matches!(command, Command::Clear { .. }))
            .count();
        let later = self.commands.split_off(first_launch);
        for some in std::mem::take(&mut self.to_clear).chunks(CLEARED_NAMES.len()) {
            let words = some.iter().map(|(_, words)| *words).fold(1, u32::max);
            let mut clear = Dispatch::new("clear", "common/clear.wgsl")
                .define("count", some.len() as u32)
                .param("words", words);
            for (name, (buffer, _)) in CLEARED_NAMES.into_iter().zip(some) {
                clear = clear.bind(name, buffer);
            }
            self.dispatch(clear.cover([words, 1], [256, 1]));
        }
        self.commands.extend(later);
    }

    fn hold(&mut self, buffer: &Buffer) -> Arc<Slot> {
        if !self.held.iter().any(|held| held.is(buffer)) {
            self.held.push(buffer.clone());
        }
        Arc::clone(buffer.slot())
    }

    /// The work of this shader that fills a submission, as far as is known yet.
    pub fn affordable_work(&self, shader: &str) -> f64 {
        self.gpu.shared.pace.affordable(shader)
    }

    pub fn dispatch(&mut self, dispatch: Dispatch) {
        let Dispatch {
            label,
            variant,
            params,
            buffers,
            groups: [columns, rows, layers],
            work,
        } = dispatch;
        #[cfg(feature = "testing")]
        let variant = match self.gpu.shared.fake_adapter.lock().shader_for(variant.shader) {
            Some(shader) => super::dispatch::Variant { shader, ..variant },
            None => return,
        };
        let (shader, groups) = (variant.shader, Rect::new(0, 0, columns, rows));
        if groups.area() == 0 {
            return;
        }
        let call = Call {
            label,
            shader,
            kernel: self.gpu.shared.kernels.get(variant),
            params,
            names: buffers.iter().map(|(name, _)| *name).collect(),
            arguments: OnceLock::new(),
        };
        let work_per_group = work / groups.area() as f64;
        let launch = Launch {
            call: Arc::new(call),
            buffers: buffers.iter().map(|(_, buffer)| self.hold(buffer)).collect(),
            groups,
            layers,
            work_per_group,
        };
        self.commands.push(Command::Launch(launch));
    }

    pub fn copy(&mut self, from: &Buffer, from_offset: u64, to: &Buffer, to_offset: u64, bytes: u64) {
        let (from, to) = (self.hold(from), self.hold(to));
        self.commands.push(Command::Copy {
            from,
            from_offset,
            to,
            to_offset,
            bytes,
        });
    }

    /// Copies rows of RGBA pixels, `pitch` bytes apart, into those `rows` of `texture`.
    pub fn copy_to_texture(&mut self, from: &Buffer, pitch: u32, texture: &wgpu::Texture, rows: std::ops::Range<u32>) {
        let from = self.hold(from);
        self.commands.push(Command::CopyToTexture(TextureRows {
            buffer: from,
            pitch,
            texture: texture.clone(),
            rows,
        }));
    }

    /// The reverse of [`Self::copy_to_texture`].
    pub fn copy_from_texture(&mut self, texture: &wgpu::Texture, rows: std::ops::Range<u32>, to: &Buffer, pitch: u32) {
        let buffer = self.hold(to);
        self.commands.push(Command::CopyFromTexture(TextureRows {
            buffer,
            pitch,
            texture: texture.clone(),
            rows,
        }));
    }

    /// Waits for all that has been submitted, by anyone.
    pub async fn finish_all(&mut self) -> Result<()> {
        send(&self.gpu, &[], Timed::Not)
            .await?
            .outcome(&self.gpu)
            .await
            .map(drop)
    }

    /// Asks for bytes that no later pass changes. Returns their index in what [`Self::run`] gives.
    pub fn request(&mut self, buffer: &Buffer, offset: u64, bytes: u64) -> usize {
        let from = self.hold(buffer);
        // A second holder keeps `buffer` from handing it out again.
        self.held.push(buffer.clone());
        self.commands.push(Command::Read { from, offset, bytes });
        self.reads += 1;
        self.reads - 1
    }

    /// Runs everything recorded, and returns the first `count` elements of `buffer`.
    pub async fn read<T: bytemuck::Pod>(&mut self, buffer: &Buffer, count: usize) -> Result<Vec<T>> {
        let index = self.request(buffer, 0, (count * size_of::<T>()) as u64);
        Ok(bytemuck::pod_collect_to_vec(&self.run().await?[index]))
    }

    /// Waits for the recorded passes' shaders, after which a run submits without delay.
    pub async fn compiled(&self) -> Result<()> {
        for launch in self.commands.iter().filter_map(Command::launch) {
            launch.call.kernel.clone().await?;
        }
        Ok(())
    }

    /// Runs everything recorded, and returns the requested bytes.
    pub async fn run(&mut self) -> Result<Vec<Vec<u8>>> {
        let submitted = self.submit().await?;
        self.wait(submitted).await
    }

    /// Submits everything recorded, and later jobs run after it. The last submission is timed only by [`Self::wait`].
    pub async fn submit(&mut self) -> Result<Submitted> {
        let mut submitted = Submitted {
            reads: Vec::new(),
            last: None,
        };
        self.reads = 0;
        if !self.to_clear.is_empty() {
            self.record_clears();
        }
        let mut batches = Batches::new(std::mem::take(&mut self.commands));
        while !batches.is_empty() {
            self.collect(&mut submitted).await?;
            self.monitor.of_passes.set(Some(batches.share_taken()));
            let batch = batches.next(&self.gpu);
            let timed = match self.timed {
                Timed::Not if batch.fullness > SETS_THE_PACE => Timed::InAll,
                timed => timed,
            };
            let sent = send(&self.gpu, &batch.commands, timed).await?;
            submitted.last = Some((sent, (timed != Timed::Not).then_some(batch.load)));
        }
        self.held.clear();
        Ok(submitted)
    }

    /// Waits for what was submitted, and returns the bytes that were requested with it.
    pub async fn wait(&mut self, mut submitted: Submitted) -> Result<Vec<Vec<u8>>> {
        self.collect(&mut submitted).await?;
        self.monitor.of_passes.set(None);
        Ok(submitted.reads)
    }

    async fn collect(&mut self, submitted: &mut Submitted) -> Result<()> {
        if let Some((sent, load)) = submitted.last.take() {
            let outcome = sent.outcome(&self.gpu).await?;
            if let Some(load) = load {
                self.gpu.shared.pace.learn(&load, outcome.timing.total);
                self.timing.add(&outcome.timing);
            }
            submitted.reads.extend(outcome.reads);
        }
        Ok(())
    }
}
