//! Records passes, then runs them in submissions short enough for a watchdog and a live window.

use std::cell::Cell;
use std::rc::Rc;

use super::pool::Usage;
use super::submit::{Command, Launch, MAX_LAUNCHES, TextureRows, send, submit};
use super::{Buffer, Capabilities, Dispatch, Gpu, Timing};
use crate::{Rect, Result};

const MAX_GROUPS_PER_AXIS: u32 = 65_535;

/// How far a job has got, for whoever is advancing it.
#[derive(Clone, Default)]
pub struct Monitor(Rc<Cell<(usize, usize)>>);

impl Monitor {
    pub fn submissions_left(&self) -> usize {
        let (done, all) = self.0.get();
        all - done
    }

    pub fn fraction(&self) -> f32 {
        let (done, all) = self.0.get();
        done as f32 / all.max(1) as f32
    }
}

pub struct Job {
    gpu: Gpu,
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
        Self::new(&self.gpu).timing_each_pass(self.times_each_pass)
    }

    pub fn absorb(&mut self, mut sibling: Self) {
        self.timing.add(&sibling.take_timing());
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    pub fn capabilities(&self) -> &Capabilities {
        self.gpu.capabilities()
    }

    pub fn monitor(&self) -> Monitor {
        self.monitor.clone()
    }

    /// The time of everything run since the last call.
    pub fn take_timing(&mut self) -> Timing {
        std::mem::take(&mut self.timing)
    }

    /// A buffer for passes to fill. Passes run in order, so one that earlier passes are done with serves again.
    pub fn buffer(&mut self, bytes: u64) -> Result<Buffer> {
        let fits =
            |buffer: &&Buffer| !buffer.is_shared() && (bytes..=4 * bytes.max(1024)).contains(&buffer.raw().size());
        match self.held.iter().filter(fits).min_by_key(|buffer| buffer.raw().size()) {
            Some(buffer) => Ok(buffer.clone()),
            None => self.gpu.shared.pool.take(bytes, Usage::Storage),
        }
    }

    /// A buffer whose first `bytes` are zero for the passes that follow.
    pub fn zeroed_buffer(&mut self, bytes: u64) -> Result<Buffer> {
        let buffer = self.gpu.shared.pool.take(bytes, Usage::Storage)?;
        let raw = self.hold(&buffer);
        // No recorded pass can be using a buffer fresh from the pool, so clearing it first splits no compute pass.
        self.commands.insert(0, Command::Clear { buffer: raw, bytes });
        Ok(buffer)
    }

    fn hold(&mut self, buffer: &Buffer) -> wgpu::Buffer {
        if !self.held.iter().any(|held| held.is(buffer)) {
            self.held.push(buffer.clone());
        }
        buffer.raw().clone()
    }

    pub fn dispatch(&mut self, dispatch: Dispatch) {
        let Dispatch { label, variant, params, buffers, groups: [columns, rows, layers], work } = dispatch;
        let kernel = self.gpu.shared.kernels.get(variant);
        let buffers: Vec<_> = buffers.iter().map(|(name, buffer)| (*name, self.hold(buffer))).collect();
        let work_per_group = work / (f64::from(columns) * f64::from(rows));
        let affordable = (self.capabilities().work_per_submission() / work_per_group).max(4.0) as u32;
        let width = columns.min(affordable).clamp(1, MAX_GROUPS_PER_AXIS);
        let height = (affordable / width).clamp(1, MAX_GROUPS_PER_AXIS);
        for part in Rect::new(0, 0, columns, rows).tiles([width, height]) {
            // A long launch is cut up, so shaders add `p.first_group` to their workgroup's id.
            let params = params.iter().copied().chain([("first_group", part.origin().into())]).collect();
            self.commands.push(Command::Launch(Launch {
                label,
                kernel: kernel.clone(),
                params,
                buffers: buffers.clone(),
                groups: [part.width, part.height, layers],
                work: work_per_group * part.area() as f64,
            }));
        }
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
        submit(&self.gpu, &[], false).await.map(drop)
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
        let batches = self.take_batches();
        let mut reads = Vec::new();
        for (done, batch) in batches.iter().enumerate() {
            self.monitor.0.set((done, batches.len()));
            let outcome = submit(&self.gpu, batch, self.times_each_pass).await?;
            self.timing.add(&outcome.timing);
            reads.extend(outcome.reads);
        }
        self.monitor.0.set((0, 0));
        self.held.clear();
        Ok(reads)
    }

    /// Submits everything recorded, and spares the wait for it. Later jobs still run after it. It is not timed.
    pub async fn launch(&mut self) -> Result<()> {
        for batch in self.take_batches() {
            send(&self.gpu, &batch, false).await?;
        }
        self.held.clear();
        Ok(())
    }

    fn take_batches(&mut self) -> Vec<Vec<Command>> {
        let budget = 1.25 * self.capabilities().work_per_submission();
        let mut batches: Vec<Vec<Command>> = Vec::new();
        let mut spent = 0.0;
        self.reads = 0;
        // Nothing changes a buffer while a read of it is pending, so reads go last, where they split no compute pass.
        self.commands.sort_by_key(|command| matches!(command, Command::Read { .. }));
        for command in self.commands.drain(..) {
            let work = if let Command::Launch(launch) = &command { launch.work } else { 0.0 };
            spent += work;
            match batches.last_mut() {
                Some(batch) if (spent <= budget || work == 0.0) && batch.len() < MAX_LAUNCHES => batch.push(command),
                _ => {
                    batches.push(vec![command]);
                    spent = work;
                }
            }
        }
        batches
    }
}
