//! Records passes, then runs them in submissions short enough for a watchdog and a live window.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use super::batches::Batches;
use super::command::{Command, Launch, TextureRows};
use super::slot::Slot;
use super::submit::send;
use super::{Buffer, Capabilities, Dispatch, Gpu, Timing};
use crate::{Rect, Result};

/// How far a job has got, for whoever is advancing it.
#[derive(Clone, Default)]
pub struct Monitor(Rc<Cell<Option<f32>>>);

impl Monitor {
    /// The share that is done of the passes now running, if any are.
    pub fn fraction(&self) -> Option<f32> {
        self.0.get()
    }
}

pub struct Job {
    gpu: Gpu,
    capabilities: Arc<Capabilities>,
    commands: Vec<Command>,
    /// Keeps other jobs from taking a buffer that a recorded pass uses.
    held: Vec<Buffer>,
    reads: usize,
    times_each_pass: bool,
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
            reads: 0,
            times_each_pass: false,
            timing: Timing::default(),
            monitor: Monitor::default(),
        }
    }

    /// Times each label apart, at a few microseconds a pass.
    #[must_use]
    pub fn timing_each_pass(mut self, enabled: bool) -> Self {
        self.times_each_pass = enabled;
        self
    }

    /// A job that can wait for the GPU at the same time as this one. [`Self::absorb`] takes it back.
    pub fn sibling(&self) -> Self {
        Self { capabilities: Arc::clone(&self.capabilities), ..Self::new(&self.gpu) }
            .timing_each_pass(self.times_each_pass)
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

    pub fn time_so_far(&self) -> std::time::Duration {
        self.timing.total
    }

    /// For work that the host does in the device's place.
    pub fn count_time(&mut self, label: &'static str, time: std::time::Duration) {
        self.timing.add_pass(label, time);
        self.timing.total += time;
    }

    /// The time of everything run since the last call.
    pub fn take_timing(&mut self) -> Timing {
        std::mem::take(&mut self.timing)
    }

    /// A buffer for passes to fill. Passes run in order, so one that earlier passes are done with serves again.
    pub fn buffer(&mut self, bytes: u64) -> Result<Buffer> {
        let fits = |buffer: &&Buffer| !buffer.is_shared() && (bytes..=4 * bytes.max(1024)).contains(&buffer.bytes());
        match self.held.iter().filter(fits).min_by_key(|buffer| buffer.bytes()) {
            Some(buffer) => Ok(buffer.clone()),
            None => self.gpu.shared.pool.take(bytes),
        }
    }

    /// A buffer whose first `bytes` are zero for the passes that follow.
    pub fn zeroed_buffer(&mut self, bytes: u64) -> Result<Buffer> {
        let buffer = self.gpu.shared.pool.take(bytes)?;
        let slot = self.hold(&buffer);
        // No recorded pass can be using a buffer fresh from the pool, so clearing it first splits no compute pass.
        self.commands.insert(0, Command::Clear { buffer: slot, bytes });
        Ok(buffer)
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
        let Dispatch { label, variant, params, buffers, groups: [columns, rows, layers], work } = dispatch;
        #[cfg(feature = "testing")]
        let variant = match self.gpu.shared.disguise.lock().shader_for(variant.shader) {
            Some(shader) => super::dispatch::Variant { shader, ..variant },
            None => return,
        };
        let (shader, groups) = (variant.shader, Rect::new(0, 0, columns, rows));
        if groups.area() == 0 {
            return;
        }
        let kernel = self.gpu.shared.kernels.get(variant);
        let buffers = buffers.iter().map(|(name, buffer)| (*name, self.hold(buffer))).collect();
        let work_per_group = work / groups.area() as f64;
        let launch = Launch { label, shader, kernel, params, buffers, groups, layers, work_per_group };
        self.commands.push(Command::Launch(launch));
    }

    pub fn copy(&mut self, from: &Buffer, from_offset: u64, to: &Buffer, to_offset: u64, bytes: u64) {
        let (from, to) = (self.hold(from), self.hold(to));
        self.commands.push(Command::Copy { from, from_offset, to, to_offset, bytes });
    }

    /// Copies rows of RGBA pixels, `pitch` bytes apart, into those `rows` of `texture`.
    pub fn copy_to_texture(&mut self, from: &Buffer, pitch: u32, texture: &wgpu::Texture, rows: std::ops::Range<u32>) {
        let from = self.hold(from);
        self.commands.push(Command::CopyToTexture(TextureRows { buffer: from, pitch, texture: texture.clone(), rows }));
    }

    /// The reverse of [`Self::copy_to_texture`].
    pub fn copy_from_texture(&mut self, texture: &wgpu::Texture, rows: std::ops::Range<u32>, to: &Buffer, pitch: u32) {
        let buffer = self.hold(to);
        self.commands.push(Command::CopyFromTexture(TextureRows { buffer, pitch, texture: texture.clone(), rows }));
    }

    /// Waits for all that has been submitted, by anyone.
    pub async fn finish_all(&mut self) -> Result<()> {
        send(&self.gpu, &[], false).await?.outcome(&self.gpu).await.map(drop)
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
            launch.kernel.clone().await?;
        }
        Ok(())
    }

    /// Runs everything recorded, and returns the requested bytes.
    pub async fn run(&mut self) -> Result<Vec<Vec<u8>>> {
        self.submit(true).await
    }

    /// Like [`Self::run`], but spares the wait for the last submission, which is not timed. Later jobs run after it.
    pub async fn launch(&mut self) -> Result<()> {
        self.submit(false).await.map(drop)
    }

    async fn submit(&mut self, waits_for_the_last: bool) -> Result<Vec<Vec<u8>>> {
        let (mut batches, mut reads) = (Batches::new(std::mem::take(&mut self.commands)), Vec::new());
        self.reads = 0;
        while !batches.is_empty() {
            self.monitor.0.set(Some(batches.share_taken()));
            let batch = batches.next(&self.gpu);
            let sent = send(&self.gpu, &batch.commands, self.times_each_pass).await?;
            if waits_for_the_last || !batches.is_empty() {
                let outcome = sent.outcome(&self.gpu).await?;
                self.gpu.shared.pace.learn(&batch.load, outcome.timing.total);
                self.timing.add(&outcome.timing);
                reads.extend(outcome.reads);
            }
        }
        self.monitor.0.set(None);
        self.held.clear();
        Ok(reads)
    }
}
