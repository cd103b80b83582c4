//! Opening a device.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::kernels::Kernels;
use super::pool::{Buffer, Pool, Usage};
use super::{Cancel, Capabilities};
use crate::{Error, Result};

/// A device with its compiled kernels and spare buffers. Opening one is slow, so keep it; clones share everything.
#[derive(Clone)]
pub struct Gpu {
    pub(super) shared: Arc<Shared>,
    cancel: Option<Cancel>,
}

pub(super) struct Shared {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub capabilities: Capabilities,
    pub pool: Arc<Pool>,
    pub kernels: Kernels,
    pub spare_query_sets: Mutex<Vec<wgpu::QuerySet>>,
    pub in_flight: Arc<Mutex<InFlight>>,
    tables: Mutex<HashMap<(&'static str, u64), Buffer>>,
    lost: Arc<Mutex<Option<String>>>,
}

/// The submissions whose results have yet to be read.
#[derive(Default)]
pub(super) struct InFlight {
    pub count: usize,
    pub latest: Option<Instant>,
}

/// A device that Matchlight opened itself, with what a window needs to draw on it.
#[derive(Clone)]
pub struct Host {
    /// For making a surface.
    pub instance: wgpu::Instance,
    /// The adapter that was opened.
    pub adapter: wgpu::Adapter,
    /// The device.
    pub gpu: Gpu,
}

impl Host {
    /// `MATCHLIGHT_BINDING_LIMIT` lowers the largest binding, in bytes, unless `binding_limit` does.
    pub fn open(binding_limit: Option<u64>) -> Result<Self> {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
        // OpenGL cannot run the kernels, and merely looking at it fails when threads do so at once.
        descriptor.backends = wgpu::Backends::PRIMARY.with_env();
        descriptor.flags = wgpu::InstanceFlags::empty().with_env();
        let instance = wgpu::Instance::new(descriptor);
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance),
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options)).map_err(|cause| {
            Error::gpu(
                "no graphics adapter was found. Install your GPU's Vulkan driver or, without a GPU, Mesa's software \
                 one (on Debian: apt install mesa-vulkan-drivers libvulkan1).",
            )
            .caused_by(cause)
        })?;
        let mut request = Capabilities::request(&adapter);
        let from_environment = || std::env::var("MATCHLIGHT_BINDING_LIMIT").ok()?.parse().ok();
        if let Some(limit) = binding_limit.or_else(from_environment) {
            let largest = &mut request.required_limits.max_storage_buffer_binding_size;
            *largest = limit.max(1 << 20).min(*largest) & !255;
        }
        let (device, queue) = pollster::block_on(adapter.request_device(&request)).map_err(|cause| {
            Error::gpu(format!("{} could not be opened ({cause}). Update its driver.", adapter.get_info().name))
                .caused_by(cause)
        })?;
        log::info!("opened {:?}", adapter.get_info());
        let gpu = Gpu::from_device(device, queue);
        let lost = Arc::clone(&gpu.shared.lost);
        gpu.shared
            .device
            .set_device_lost_callback(move |reason, cause| *lost.lock() = Some(format!("{reason:?} {cause}")));
        Ok(Self { instance, adapter, gpu })
    }
}

/// For tests of what happens when the device lets us down.
#[cfg(feature = "testing")]
impl Host {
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

    /// Makes allocations fail once this many bytes are in use.
    pub fn limit_memory(&self, bytes: u64) {
        self.gpu.shared.pool.set_ceiling(bytes);
    }

    /// Ends the device as a driver's reset would.
    pub fn lose_device(&self) {
        self.gpu.device().destroy();
        let _ = self.gpu.device().poll(wgpu::PollType::Poll);
    }
}

impl Gpu {
    /// Opens the fastest adapter, which may be a software driver.
    pub fn new() -> Result<Self> {
        Host::open(None).map(|host| host.gpu)
    }

    /// Runs on a device that the caller already has. WebGPU's default limits are enough.
    ///
    /// `SHADER_F64` with `SHADER_INT64` enables f64 pixel math, and `TIMESTAMP_QUERY` gives GPU times.
    pub fn from_device(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let capabilities = Capabilities::of(&device);
        Self::with_capabilities(device, queue, capabilities)
    }

    pub(crate) fn with_capabilities(device: wgpu::Device, queue: wgpu::Queue, capabilities: Capabilities) -> Self {
        let shared = Shared {
            pool: Arc::new(Pool::new(device.clone(), capabilities.binding_bytes)),
            kernels: Kernels::new(device.clone()),
            device,
            queue,
            capabilities,
            spare_query_sets: Mutex::default(),
            in_flight: Arc::default(),
            tables: Mutex::default(),
            lost: Arc::default(),
        };
        Self { shared: Arc::new(shared), cancel: None }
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
        Self { shared: Arc::clone(&self.shared), cancel: Some(cancel.clone()) }
    }

    /// The adapter's name.
    pub fn name(&self) -> &str {
        &self.shared.capabilities.adapter.name
    }

    pub(crate) fn device(&self) -> &wgpu::Device {
        &self.shared.device
    }

    pub(crate) fn queue(&self) -> &wgpu::Queue {
        &self.shared.queue
    }

    pub(crate) fn capabilities(&self) -> &Capabilities {
        &self.shared.capabilities
    }

    /// Bytes in buffers, spare ones included.
    pub(crate) fn memory(&self) -> u64 {
        self.shared.pool.bytes()
    }

    /// Frees the spare buffers that the last few rounds of work had no use for.
    pub(crate) fn end_round(&self) {
        self.shared.pool.end_round();
    }

    pub(crate) fn free_spare_buffers(&self) {
        self.shared.pool.free_spares();
    }

    pub(crate) fn check_alive(&self) -> Result<()> {
        self.shared.lost.lock().as_ref().map_or(Ok(()), |cause| Err(lost_device(cause.trim())))
    }

    pub(crate) fn check_cancelled(&self) -> Result<()> {
        if self.cancel.as_ref().is_some_and(Cancel::is_cancelled) { Err(Error::cancelled()) } else { Ok(()) }
    }

    /// Whether both use one device and one pool of buffers.
    pub(crate) fn shares_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared)
    }

    /// The age of the latest submission, while any has yet to be read.
    pub(super) fn busy_for(&self) -> Option<Duration> {
        let in_flight = self.shared.in_flight.lock();
        in_flight.latest.filter(|_| in_flight.count > 0).map(|latest| latest.elapsed())
    }

    /// A buffer that holds `data` for every pass submitted from now on.
    pub(crate) fn upload<T: bytemuck::Pod>(&self, data: &[T]) -> Result<Buffer> {
        let buffer = self.shared.pool.take(size_of_val(data) as u64, Usage::Storage)?;
        self.shared.queue.write_buffer(buffer.raw(), 0, bytemuck::cast_slice(data));
        Ok(buffer)
    }

    /// A table of constants, built on first use and kept.
    pub(crate) fn table<T: bytemuck::Pod>(
        &self,
        name: &'static str,
        variant: u64,
        build: impl FnOnce() -> Vec<T>,
    ) -> Result<Buffer> {
        let mut tables = self.shared.tables.lock();
        if let Some(table) = tables.get(&(name, variant)) {
            return Ok(table.clone());
        }
        let table = self.upload(&build())?;
        tables.insert((name, variant), table.clone());
        Ok(table)
    }
}

pub(super) fn lost_device(cause: impl fmt::Display) -> Error {
    Error::gpu(format!("the GPU stopped answering ({cause}). Start Matchlight again; if it recurs, update the driver."))
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Gpu({})", self.name())
    }
}
