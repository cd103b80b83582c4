//! The device, as the library's users see it.

use std::fmt;

use crate::{Cancel, Result, device};

/// A device with its compiled kernels and spare buffers. Opening one is slow, so keep it; clones share everything.
#[derive(Clone)]
pub struct Gpu(pub(crate) matchlight_gpu::Gpu);

impl Gpu {
    /// Opens the fastest adapter, which may be a software driver, or the one that `MATCHLIGHT_ADAPTER` names.
    pub fn new() -> Result<Self> {
        device::open_gpu().map(Self)
    }

    /// Runs on a device that the caller already has. WebGPU's default limits are enough.
    ///
    /// `SHADER_F64` with `SHADER_INT64` enables f64 pixel math, and `TIMESTAMP_QUERY` gives GPU times.
    pub fn from_device(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        Self(matchlight_gpu::Gpu::from_device(device, queue, device::shaders()))
    }

    /// The same device, with calls that stop soon after `cancel` is thrown. Other clones are not affected.
    ///
    /// ```
    /// # use matchlight::{Cancel, ErrorKind, FilterSettings, Gpu, Image};
    /// # let image = Image::new(2, 1, 1, &[10_u8, 20])?;
    /// let cancel = Cancel::new();
    /// let gpu = Gpu::new()?.cancelled_by(&cancel);
    /// cancel.cancel(); // Usually from another thread.
    /// assert_eq!(gpu.filter(&image, &FilterSettings::default()).unwrap_err().kind(), ErrorKind::Cancelled);
    /// # Ok::<(), matchlight::Error>(())
    /// ```
    #[must_use]
    pub fn cancelled_by(&self, cancel: &Cancel) -> Self {
        Self(self.0.cancelled_by(cancel))
    }

    /// The adapter's name.
    pub fn name(&self) -> &str {
        self.0.name()
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
