//! A device, and all that its jobs share.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::fmt;
use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use matchlight_core::{Error, Result};
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::dispatch::Variant;
use super::kernels::{Kernels, PendingKernel};
use super::pace::Pace;
use super::pool::{Buffer, Pool};
use super::readback::{SOURCES, STAMP_SHADER};
use super::{Cancel, Capabilities, Paths, Shaders, paging};

/// Where memory is short, a binding takes no more than the first of these shares of it, and no less than the second.
const BANDS_IN_MEMORY: [u64; 2] = [8, 64];
const MEMOS_KEPT: usize = 256;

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
    pub lost: Arc<Mutex<Option<String>>>,
    pub pace: Pace,
    /// Counts the uses of buffers. Whoever holds it decides which are on the device.
    pub use_clock: Mutex<u64>,
    /// The capabilities as new jobs see them. Bindings only ever shrink, so no job meets an image in smaller chunks
    /// than its own.
    pub for_jobs: Mutex<Arc<Capabilities>>,
    paths: Paths,
    /// Without sources to gather, and with them.
    stamp_kernels: [OnceLock<PendingKernel>; 2],
    submissions: AtomicU32,
    memos: Mutex<FxHashMap<u64, Arc<dyn Any + Send + Sync>>>,
    tables: Mutex<HashMap<(&'static str, u64), Buffer>>,
    #[cfg(feature = "testing")]
    pub fake_adapter: Mutex<super::FakeAdapter>,
    #[cfg(feature = "testing")]
    pub dropped: Mutex<Option<(super::DroppedPart, u32)>>,
}

/// The submissions whose results have yet to be read.
#[derive(Default)]
pub(super) struct InFlight {
    pub count: usize,
    pub latest: Option<Instant>,
}

impl Gpu {
    /// WebGPU's default limits are enough.
    pub fn from_device(device: wgpu::Device, queue: wgpu::Queue, shaders: &'static Shaders) -> Self {
        let capabilities = Capabilities::of(&device, None);
        Self::with_capabilities(device, queue, capabilities, shaders)
    }

    pub(crate) fn with_capabilities(
        device: wgpu::Device,
        queue: wgpu::Queue,
        capabilities: Capabilities,
        shaders: &'static Shaders,
    ) -> Self {
        let shared = Shared {
            pool: Arc::new(Pool::new(device.clone(), &capabilities)),
            kernels: Kernels::new(device.clone(), shaders, capabilities.immediate_bytes),
            device,
            queue,
            for_jobs: Mutex::new(Arc::new(capabilities.clone())),
            capabilities,
            spare_query_sets: Mutex::default(),
            in_flight: Arc::default(),
            tables: Mutex::default(),
            lost: Arc::default(),
            pace: Pace::default(),
            use_clock: Mutex::default(),
            paths: Paths::default(),
            stamp_kernels: Default::default(),
            memos: Mutex::default(),
            // Small numbers might be found in a buffer by chance.
            submissions: AtomicU32::new(0x5eed_0000),
            #[cfg(feature = "testing")]
            fake_adapter: Mutex::default(),
            #[cfg(feature = "testing")]
            dropped: Mutex::default(),
        };
        Self {
            shared: Arc::new(shared),
            cancel: None,
        }
    }

    /// The same device, with calls that stop soon after `cancel` is thrown. Other clones are not affected.
    #[must_use]
    pub fn cancelled_by(&self, cancel: &Cancel) -> Self {
        Self {
            shared: Arc::clone(&self.shared),
            cancel: Some(cancel.clone()),
        }
    }

    /// The adapter's name.
    pub fn name(&self) -> &str {
        &self.shared.capabilities.adapter.name
    }

    pub fn device(&self) -> &wgpu::Device {
        &self.shared.device
    }

    pub fn queue(&self) -> &wgpu::Queue {
        &self.shared.queue
    }

    pub fn capabilities(&self) -> &Capabilities {
        &self.shared.capabilities
    }

    pub fn paths(&self) -> &Paths {
        &self.shared.paths
    }

    /// A software driver has no cores of its own to keep busy, and a small GPU no memory to spare.
    pub(super) fn overlaps_work(&self) -> bool {
        !self.capabilities().is_software() && self.shared.pool.room().is_none()
    }

    /// Whether passes really run, which they do not on the device that only serves dry runs.
    pub(super) fn runs_passes(&self) -> bool {
        self.capabilities().adapter.backend != wgpu::Backend::Noop
    }

    pub(super) fn stamp_kernel(&self, gathers: bool) -> PendingKernel {
        let compile = || {
            self.shared.kernels.get(Variant {
                shader: STAMP_SHADER,
                defines: vec![("sources", if gathers { SOURCES.len() as u32 } else { 0 }.into())],
            })
        };
        self.shared.stamp_kernels[usize::from(gathers)]
            .get_or_init(compile)
            .clone()
    }

    pub(super) fn next_submission_number(&self) -> u32 {
        self.shared.submissions.fetch_add(1, Ordering::Relaxed)
    }

    pub(super) fn listen_for_loss(&self) {
        let lost = Arc::clone(&self.shared.lost);
        self.device()
            .set_device_lost_callback(move |reason, cause| *lost.lock() = Some(format!("{reason:?} {cause}")));
    }

    pub(super) fn keep_within(&self, bytes: u64) {
        self.shared.pool.set_ceiling(bytes);
        self.shared.pool.set_room(bytes);
        self.limit_bands(bytes / BANDS_IN_MEMORY[0]);
    }

    /// Has later jobs work in smaller bands. False if they are too small already to be what memory is short for.
    pub fn narrow_bands(&self) -> bool {
        let present = self.shared.for_jobs.lock().binding_bytes;
        let [most, least] = BANDS_IN_MEMORY.map(|share| self.shared.pool.room().unwrap_or(present) / share);
        present / 2 >= least && self.limit_bands(most.min(present / 2))
    }

    fn limit_bands(&self, bytes: u64) -> bool {
        let (mut for_jobs, bytes) = (
            self.shared.for_jobs.lock(),
            bytes.max(Capabilities::SMALLEST_BINDING) & !255,
        );
        let is_less = bytes < for_jobs.binding_bytes;
        if is_less {
            Arc::make_mut(&mut for_jobs).binding_bytes = bytes;
        }
        is_less
    }

    /// Bytes in buffers, spare ones included.
    pub fn memory(&self) -> u64 {
        self.shared.pool.bytes()
    }

    /// Frees the spare buffers that the last few rounds of work had no use for.
    pub fn end_round(&self) {
        self.shared.pool.end_round();
    }

    pub fn free_spare_buffers(&self) {
        self.shared.pool.free_spares();
    }

    pub fn check_alive(&self) -> Result<()> {
        self.shared
            .lost
            .lock()
            .as_ref()
            .map_or(Ok(()), |cause| Err(lost_device(cause.trim())))
    }

    pub fn check_cancelled(&self) -> Result<()> {
        if self.cancel.as_ref().is_some_and(Cancel::is_cancelled) {
            Err(Error::cancelled())
        } else {
            Ok(())
        }
    }

    /// Whether both use one device and one pool of buffers.
    pub fn shares_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared)
    }

    /// The age of the latest submission, while any has yet to be read.
    pub(super) fn busy_for(&self) -> Option<Duration> {
        let in_flight = self.shared.in_flight.lock();
        if in_flight.count > 0 {
            Some(in_flight.latest?.elapsed())
        } else {
            None
        }
    }

    /// A buffer that holds `data` for every pass submitted from now on.
    pub fn upload<T: bytemuck::Pod>(&self, data: &[T]) -> Result<Buffer> {
        let buffer = self.shared.pool.take(size_of_val(data) as u64)?;
        let on_device = paging::bring(self, &[buffer.slot()])?;
        self.shared
            .queue
            .write_buffer(&buffer.slot().raw(), 0, bytemuck::cast_slice(data));
        drop(on_device);
        Ok(buffer)
    }

    /// What an op keeps from one call to the next under this key. It may be forgotten, or shared with another key, so
    /// it must change no result.
    pub fn memo<T: Any + Default + Send + Sync>(&self, key: impl Hash) -> Arc<T> {
        let mut memos = self.shared.memos.lock();
        if memos.len() >= MEMOS_KEPT {
            memos.clear();
        }
        let memo = memos.entry(FxBuildHasher.hash_one((TypeId::of::<T>(), key)));
        let memo = memo.or_insert_with(|| Arc::new(T::default()));
        Arc::clone(memo).downcast().unwrap_or_default()
    }

    pub(super) fn tables(&self) -> Vec<Buffer> {
        self.shared.tables.lock().values().cloned().collect()
    }

    /// A table of constants, built on first use and kept.
    pub fn table<T: bytemuck::Pod>(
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
    Error::gpu(format!(
        "the GPU stopped answering ({cause}). Start Matchlight again; if it recurs, update the driver."
    ))
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Gpu({})", self.name())
    }
}
