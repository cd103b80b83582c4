//! Buffers, reused by size class. One that finds no room is lent all the same, and `paging` makes room when it is used.

use std::sync::{Arc, Weak};

use matchlight_core::error::Retry;
use matchlight_core::{Error, Result};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use wgpu::BufferUsages as Usages;

use super::Capabilities;
use super::kernels::Kernel;
use super::slot::{Residence, Slot};

/// A spare buffer is freed after this many rounds of work without use.
const ROUNDS_KEPT: u64 = 8;
const BIND_GROUPS_KEPT: usize = 1024;
const SMALLEST_BYTES: u64 = 4096;
/// Each submission holds a readback until it arrives, and timing decides how many overlap. So this many of the smallest
/// are made together and kept, and a steady drag does not have to make one.
const SMALL_READBACKS: usize = 8;

/// What a buffer is for. Only `Storage` counts as the GPU's memory. Readbacks lie in the host's, and the others are
/// tiny.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Storage,
    Uniform,
    Readback,
    Timestamps,
    Stamps,
}

fn is_small_readback(bytes: u64, usage: Usage) -> bool {
    usage == Usage::Readback && bytes <= SMALLEST_BYTES
}

struct Spare {
    raw: wgpu::Buffer,
    usage: Usage,
    round: u64,
}

#[derive(Default)]
struct Stock {
    spares: Vec<Spare>,
    /// The storage buffers that are lent, by address.
    lent: FxHashMap<usize, Weak<Lease>>,
    /// Bind groups keep their buffers alive, so all are dropped whenever any buffer is freed.
    bind_groups: FxHashMap<(wgpu::BindGroupLayout, Vec<wgpu::Buffer>), wgpu::BindGroup>,
    bytes: u64,
    /// What buffers should stay within, once memory has been short.
    room: Option<u64>,
    /// Bytes past which an allocation fails, as if the driver had refused it.
    ceiling: Option<u64>,
    round: u64,
    #[cfg(feature = "testing")]
    records: Records,
}

#[cfg(feature = "testing")]
#[derive(Clone, Copy, Default)]
pub struct Records {
    pub creations: u64,
    pub peak_bytes: u64,
}

pub struct Pool {
    device: wgpu::Device,
    binding_bytes: u64,
    readback_usage: Usages,
    stock: Mutex<Stock>,
}

struct Lease {
    slot: Arc<Slot>,
    usage: Usage,
    pool: Weak<Pool>,
}

/// A buffer of undefined content that goes back to the pool with its last clone.
#[derive(Clone)]
pub struct Buffer(Arc<Lease>);

impl Buffer {
    /// Wraps a buffer that is never paged or used again, and is freed with its last clone.
    pub(super) fn outside_the_pool(raw: wgpu::Buffer) -> Self {
        let slot = Arc::new(Slot::new(raw.size(), Residence::Device(raw)));
        Self(Arc::new(Lease {
            slot,
            usage: Usage::Storage,
            pool: Weak::new(),
        }))
    }

    pub fn bytes(&self) -> u64 {
        self.0.slot.bytes
    }

    pub(super) fn slot(&self) -> &Arc<Slot> {
        &self.0.slot
    }

    pub(super) fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Gives up its memory on the device.
    pub(super) fn move_to(&self, place: Residence) {
        self.0.move_to(place);
    }
}

impl Lease {
    fn move_to(&self, place: Residence) {
        let left = std::mem::replace(&mut *self.slot.place.lock(), place);
        if let (Residence::Device(raw), Some(pool)) = (left, self.pool.upgrade()) {
            let mut stock = pool.stock.lock();
            let spare = Spare {
                raw,
                usage: self.usage,
                round: stock.round,
            };
            stock.spares.push(spare);
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.move_to(Residence::Nowhere);
        if let Some(pool) = self.pool.upgrade() {
            pool.stock.lock().lent.remove(&Arc::as_ptr(&self.slot).addr());
        }
    }
}

impl Pool {
    pub fn new(device: wgpu::Device, capabilities: &Capabilities) -> Self {
        let mut readback_usage = Usages::MAP_READ | Usages::COPY_DST;
        readback_usage.set(Usages::STORAGE, capabilities.has_direct_readback);
        Self {
            device,
            binding_bytes: capabilities.binding_bytes,
            readback_usage,
            stock: Mutex::default(),
        }
    }

    /// Small buffers come in powers of two, large ones in eighths of an octave.
    fn size_class(&self, bytes: u64) -> u64 {
        let power = bytes.max(SMALLEST_BYTES).next_power_of_two();
        let class = if power <= 1 << 20 {
            power
        } else {
            bytes.next_multiple_of(power / 16)
        };
        class.min(self.binding_bytes).max(bytes)
    }

    pub fn take(self: &Arc<Self>, bytes: u64) -> Result<Buffer> {
        if bytes > self.binding_bytes {
            return Err(Error::limit(format!(
                "this needs {bytes} bytes in one buffer, and the adapter allows {}. Use a smaller image.",
                self.binding_bytes
            )));
        }
        let size = self.size_class(bytes);
        let slot = match self.obtain(size, Usage::Storage, self.room()) {
            Some(raw) => Slot::new(raw.size(), Residence::Device(raw)),
            None => Slot::new(size, Residence::Nowhere),
        };
        let buffer = self.lend(slot, Usage::Storage);
        self.stock
            .lock()
            .lent
            .insert(Arc::as_ptr(buffer.slot()).addr(), Arc::downgrade(&buffer.0));
        Ok(buffer)
    }

    /// A buffer that is on the device and stays there.
    pub fn take_fixed(self: &Arc<Self>, bytes: u64, usage: Usage) -> Result<Buffer> {
        self.take_within(bytes, usage, None).ok_or_else(|| {
            let message = format!(
                "the GPU is out of memory with {} MB in use, even in small bands. Close other programs, or use another \
                 adapter.",
                self.bytes() / 1_000_000
            );
            Error::limit(message).with_retry(Retry::Memory)
        })
    }

    /// Takes a buffer as [`Self::take_fixed`] does, if that leaves all buffers within `limit`.
    pub fn take_within(self: &Arc<Self>, bytes: u64, usage: Usage, limit: Option<u64>) -> Option<Buffer> {
        let raw = self.obtain(self.size_class(bytes), usage, limit)?;
        Some(self.lend(Slot::new(raw.size(), Residence::Device(raw)), usage))
    }

    fn lend(self: &Arc<Self>, slot: Slot, usage: Usage) -> Buffer {
        Buffer(Arc::new(Lease {
            slot: Arc::new(slot),
            usage,
            pool: Arc::downgrade(self),
        }))
    }

    fn obtain(&self, size: u64, usage: Usage, limit: Option<u64>) -> Option<wgpu::Buffer> {
        let mut stock = self.stock.lock();
        let fits = |spare: &Spare| spare.usage == usage && (size..=size + size / 2).contains(&spare.raw.size());
        let candidates = stock.spares.iter().enumerate().filter(|(_, spare)| fits(spare));
        // A fixed order gives repeated work the same buffers, and so the same bind groups.
        if let Some((tightest, _)) = candidates.min_by_key(|&(_, spare)| (spare.raw.size(), &spare.raw)) {
            return Some(stock.spares.remove(tightest).raw);
        }
        let counted = if usage == Usage::Storage { size } else { 0 };
        let is_within = |stock: &Stock, limit: Option<u64>| limit.is_none_or(|limit| stock.bytes + counted <= limit);
        let attempt = |stock: &Stock| {
            if is_within(stock, limit) && is_within(stock, stock.ceiling) {
                self.create(size, usage)
            } else {
                None
            }
        };
        let raw = attempt(&stock).or_else(|| {
            stock.free(|spare| spare.usage == Usage::Storage);
            attempt(&stock)
        });
        if raw.is_some() {
            stock.count(counted);
            if is_small_readback(size, usage) {
                for raw in (1..SMALL_READBACKS).filter_map(|_| self.create(size, usage)) {
                    let round = stock.round;
                    stock.spares.push(Spare { raw, usage, round });
                    stock.count(0);
                }
            }
        } else if is_within(&stock, limit) {
            // The driver has refused this much. An eighth less leaves something for the window's textures.
            stock.lower_room(size);
        }
        raw
    }

    fn create(&self, size: u64, usage: Usage) -> Option<wgpu::Buffer> {
        let usage = match usage {
            Usage::Storage | Usage::Stamps => Usages::STORAGE | Usages::COPY_SRC | Usages::COPY_DST,
            Usage::Uniform => Usages::UNIFORM | Usages::COPY_SRC | Usages::COPY_DST,
            Usage::Readback => self.readback_usage,
            Usage::Timestamps => Usages::QUERY_RESOLVE | Usages::COPY_SRC,
        };
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let raw = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        });
        pollster::block_on(scope.pop()).is_none().then_some(raw)
    }

    /// What [`Kernel::bind`] gives, or has given before.
    #[expect(clippy::mutable_key_type, reason = "wgpu hashes its handles by identity")]
    pub fn bind_group(&self, kernel: &Kernel, buffers: Vec<wgpu::Buffer>) -> wgpu::BindGroup {
        let known = &mut self.stock.lock().bind_groups;
        if known.len() == BIND_GROUPS_KEPT {
            known.clear();
        }
        let group = known.entry((kernel.layout.clone(), buffers));
        group
            .or_insert_with_key(|(_, buffers)| kernel.bind(&self.device, buffers))
            .clone()
    }

    /// The buffer on the device that has gone unused for longest, if it was last used before `now`.
    pub fn stalest(&self, now: u64) -> Option<Buffer> {
        // Dropping a buffer takes the lock.
        let lent: Vec<_> = self.stock.lock().lent.values().cloned().collect();
        let movable = |lease: &Arc<Lease>| lease.slot.last_use() < now && lease.slot.is_on_device();
        lent.iter()
            .filter_map(Weak::upgrade)
            .filter(movable)
            .min_by_key(|lease| lease.slot.last_use())
            .map(Buffer)
    }

    pub fn end_round(&self) {
        let mut stock = self.stock.lock();
        stock.round += 1;
        let oldest_kept = stock.round.saturating_sub(ROUNDS_KEPT);
        stock.free(|spare| spare.round < oldest_kept && !is_small_readback(spare.raw.size(), spare.usage));
    }

    pub fn free_spares(&self) {
        self.stock.lock().free(|_| true);
    }

    pub fn bytes(&self) -> u64 {
        self.stock.lock().bytes
    }

    /// The bytes that buffers may take, or `None` while memory has not been short.
    pub fn room(&self) -> Option<u64> {
        self.stock.lock().room
    }

    pub fn set_room(&self, bytes: u64) {
        self.stock.lock().room = Some(bytes);
    }

    pub fn set_ceiling(&self, bytes: u64) {
        self.stock.lock().ceiling = Some(bytes);
    }

    #[cfg(feature = "testing")]
    pub fn records(&self) -> Records {
        self.stock.lock().records
    }
}

impl Stock {
    fn count(&mut self, bytes: u64) {
        self.bytes += bytes;
        #[cfg(feature = "testing")]
        {
            self.records.creations += 1;
            self.records.peak_bytes = self.records.peak_bytes.max(self.bytes);
        }
    }

    fn lower_room(&mut self, refused: u64) {
        self.room = Some(((self.bytes + refused) / 8 * 7).min(self.room.unwrap_or(u64::MAX)));
    }

    fn free(&mut self, unwanted: impl Fn(&Spare) -> bool) {
        if self.spares.iter().any(&unwanted) {
            self.bind_groups.clear();
        }
        let freed = self.spares.extract_if(.., |spare| unwanted(spare));
        self.bytes -= freed
            .filter(|spare| spare.usage == Usage::Storage)
            .map(|spare| spare.raw.size())
            .sum::<u64>();
    }
}

#[cfg(all(test, feature = "testing"))]
mod tests {
    use super::*;

    #[test]
    fn small_reads_may_overlap_at_any_time_without_a_new_buffer() -> Result<()> {
        let (device, _) = wgpu::Device::noop(&wgpu::DeviceDescriptor::default());
        let pool = Arc::new(Pool::new(device.clone(), &Capabilities::of(&device, None)));
        drop((pool.take_fixed(16, Usage::Readback)?, pool.take(16)?));
        for _ in 0..=ROUNDS_KEPT {
            pool.end_round();
        }
        assert_eq!(pool.bytes(), 0, "an unused storage buffer is freed");
        let before = pool.records().creations;
        let reads: Result<Vec<_>> = (0..SMALL_READBACKS)
            .map(|_| pool.take_fixed(16, Usage::Readback))
            .collect();
        assert_eq!((reads?.len(), pool.records().creations), (SMALL_READBACKS, before));
        Ok(())
    }
}
