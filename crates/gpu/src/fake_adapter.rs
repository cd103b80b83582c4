//! For tests: makes the adapter at hand behave like other machines', and fail as they do.

use std::str::FromStr;

use matchlight_core::{Error, Result};

use super::{Capabilities, Gpu, Host, Shaders};

/// `MATCHLIGHT_TEST_DEVICE` gives one as words with commas between them, as in `minimal,broken=packed.wgsl`.
#[derive(Clone, Default)]
pub struct FakeAdapter {
    /// `minimal`: WebGPU's default limits, and no optional feature.
    is_minimal: bool,
    /// `hardware`: it passes for a discrete GPU, and so gets the kernels tuned for one.
    is_hardware: bool,
    /// `matrix=SIDE`: it must have such matrix units, so that their tests cannot pass by doing nothing.
    matrix_side: Option<u32>,
    /// `no-ticks`: every timestamp is zero.
    pub(super) has_no_ticks: bool,
    /// `broken=PART`: shaders with this in their path do not compile.
    broken: Vec<String>,
    /// `idle=PART`: they compile, and do nothing.
    idle: Vec<String>,
}

/// What a driver leaves out of a submission, while reporting it as finished.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DroppedPart {
    /// All of it.
    Everything,
    /// The submission's compute passes, which wgpu gives command buffers of their own.
    Passes,
}

impl FromStr for FakeAdapter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut fake_adapter = Self::default();
        for word in text.split_terminator(',') {
            match word.split_once('=').unwrap_or((word, "")) {
                ("minimal", "") => fake_adapter.is_minimal = true,
                ("hardware", "") => fake_adapter.is_hardware = true,
                ("matrix", side) if side.parse::<u32>().is_ok() => fake_adapter.matrix_side = side.parse().ok(),
                ("no-ticks", "") => fake_adapter.has_no_ticks = true,
                ("broken", part) => fake_adapter.broken.push(part.into()),
                ("idle", part) => fake_adapter.idle.push(part.into()),
                _ => {
                    return Err(Error::input(format!(
                        "a test device cannot be `{word}`. See crates/gpu/src/fake_adapter.rs."
                    )));
                }
            }
        }
        Ok(fake_adapter)
    }
}

impl FakeAdapter {
    pub(super) fn lower(&self, request: &mut wgpu::DeviceDescriptor<'_>) {
        if self.is_minimal {
            (request.required_features, request.required_limits) = Default::default();
        }
    }

    pub(super) fn open(
        &self,
        device: wgpu::Device,
        queue: wgpu::Queue,
        mut capabilities: Capabilities,
        shaders: &'static Shaders,
    ) -> Gpu {
        if self.matrix_side.is_some() {
            assert_eq!(capabilities.matrix_side, self.matrix_side, "the matrix units");
        }
        if self.is_hardware {
            capabilities.adapter.device_type = wgpu::DeviceType::DiscreteGpu;
        }
        let gpu = Gpu::with_capabilities(device, queue, capabilities, shaders);
        gpu.shared.fake_adapter.lock().clone_from(self);
        gpu
    }

    /// The shader that stands in for this one.
    pub(super) fn shader_for(&self, shader: &'static str) -> Option<&'static str> {
        let is_among = |parts: &[String]| parts.iter().any(|part| shader.contains(part));
        if is_among(&self.broken) {
            Some("no such file")
        } else {
            (!is_among(&self.idle)).then_some(shader)
        }
    }
}

impl Host {
    /// Whether shaders can compute in f64.
    pub fn has_f64(&self) -> bool {
        self.gpu.capabilities().has_f64
    }

    /// Bytes in buffers.
    pub fn memory(&self) -> u64 {
        self.gpu.memory()
    }

    /// The most bytes that have been in buffers at once.
    pub fn peak_memory(&self) -> u64 {
        self.gpu.shared.pool.records().peak_bytes
    }

    /// How many buffers and pipelines have ever been made. It stands still in a steady state.
    pub fn creations(&self) -> u64 {
        self.gpu.shared.pool.records().creations + self.gpu.shared.kernels.creations()
    }

    /// Makes allocations fail without warning once this many bytes are in use.
    pub fn limit_memory(&self, bytes: u64) {
        self.gpu.shared.pool.set_ceiling(bytes);
    }

    /// Ends the device as a driver's reset would.
    pub fn lose_device(&self) {
        self.gpu.device().destroy();
        let _ = self.gpu.device().poll(wgpu::PollType::Poll);
    }

    /// Spoils the submission that comes after `spared` others. Only those with a compute pass count.
    pub fn drop_submission(&self, dropped: DroppedPart, spared: u32) {
        *self.gpu.shared.dropped.lock() = Some((dropped, spared));
    }
}

impl Gpu {
    pub(super) fn next_dropped(&self) -> Option<DroppedPart> {
        let mut planned = self.shared.dropped.lock();
        let (dropped, spared) = planned.take()?;
        *planned = spared.checked_sub(1).map(|spared| (dropped, spared));
        planned.is_none().then_some(dropped)
    }
}
