//! Buffers, reused by size class.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use wgpu::BufferUsages as Usages;

use crate::{Error, Result};

/// A spare buffer is freed after this many rounds of work without use.
const ROUNDS_KEPT: u64 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Storage,
    Uniform,
    Readback,
    Timestamps,
}

struct Spare {
    raw: wgpu::Buffer,
    usage: Usage,
    round: u64,
}

#[derive(Default)]
struct Stock {
    spares: Vec<Spare>,
    bytes: u64,
    round: u64,
    #[cfg(feature = "testing")]
    records: Records,
}

#[cfg(feature = "testing")]
#[derive(Clone, Copy, Default)]
pub struct Records {
    pub creations: u64,
    pub peak_bytes: u64,
    /// Bytes in use past which an allocation fails.
    ceiling: Option<u64>,
}

pub struct Pool {
    device: wgpu::Device,
    binding_bytes: u64,
    stock: Mutex<Stock>,
}

struct Lease {
    raw: wgpu::Buffer,
    usage: Usage,
    pool: Weak<Pool>,
}

/// A buffer of undefined content that goes back to the pool with its last clone.
#[derive(Clone)]
pub struct Buffer(Arc<Lease>);

impl Buffer {
    pub fn raw(&self) -> &wgpu::Buffer {
        &self.0.raw
    }

    pub(super) fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(pool) = self.pool.upgrade() {
            let mut stock = pool.stock.lock();
            let spare = Spare { raw: self.raw.clone(), usage: self.usage, round: stock.round };
            stock.spares.push(spare);
        }
    }
}

impl Pool {
    pub fn new(device: wgpu::Device, binding_bytes: u64) -> Self {
        Self { device, binding_bytes, stock: Mutex::default() }
    }

    /// Small buffers come in powers of two, large ones in eighths of an octave.
    fn size_class(&self, bytes: u64) -> u64 {
        let power = bytes.max(4096).next_power_of_two();
        let class = if power <= 1 << 20 { power } else { bytes.next_multiple_of(power / 16) };
        class.min(self.binding_bytes).max(bytes)
    }

    pub fn take(self: &Arc<Self>, bytes: u64, usage: Usage) -> Result<Buffer> {
        // A readback holds a whole binding and a little more, and is never bound itself.
        if bytes > self.binding_bytes && usage != Usage::Readback {
            return Err(Error::limit(format!(
                "this needs {bytes} bytes in one buffer, and the adapter allows {}. Use a smaller image.",
                self.binding_bytes
            )));
        }
        let size = self.size_class(bytes);
        let spare = {
            let mut stock = self.stock.lock();
            let fits = |spare: &Spare| spare.usage == usage && (size..=size + size / 2).contains(&spare.raw.size());
            let candidates = stock.spares.iter().enumerate().rev().filter(|(_, spare)| fits(spare));
            let tightest = candidates.min_by_key(|(_, spare)| spare.raw.size()).map(|(index, _)| index);
            tightest.map(|index| stock.spares.remove(index).raw)
        };
        let raw = match spare {
            Some(raw) => raw,
            None => self.create(size, usage).or_else(|_| {
                self.free_spares();
                self.create(size, usage)
            })?,
        };
        Ok(Buffer(Arc::new(Lease { raw, usage, pool: Arc::downgrade(self) })))
    }

    fn create(&self, size: u64, usage: Usage) -> Result<wgpu::Buffer> {
        let usage = match usage {
            Usage::Storage => Usages::STORAGE | Usages::COPY_SRC | Usages::COPY_DST,
            Usage::Uniform => Usages::UNIFORM | Usages::COPY_DST,
            Usage::Readback => Usages::MAP_READ | Usages::COPY_DST,
            Usage::Timestamps => Usages::QUERY_RESOLVE | Usages::COPY_SRC,
        };
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let raw =
            self.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
        let mut stock = self.stock.lock();
        if let Some(cause) = pollster::block_on(scope.pop()) {
            return Err(stock.out_of_memory().caused_by(cause));
        }
        #[cfg(feature = "testing")]
        stock.record(size)?;
        stock.bytes += size;
        Ok(raw)
    }

    pub fn end_round(&self) {
        let mut stock = self.stock.lock();
        stock.round += 1;
        let oldest_kept = stock.round.saturating_sub(ROUNDS_KEPT);
        stock.free(|spare| spare.round < oldest_kept);
    }

    pub fn free_spares(&self) {
        self.stock.lock().free(|_| true);
    }

    pub fn bytes(&self) -> u64 {
        self.stock.lock().bytes
    }
}

#[cfg(feature = "testing")]
impl Pool {
    pub fn records(&self) -> Records {
        self.stock.lock().records
    }

    pub fn set_ceiling(&self, bytes: u64) {
        self.stock.lock().records.ceiling = Some(bytes);
    }
}

impl Stock {
    fn out_of_memory(&self) -> Error {
        Error::limit(format!(
            "the GPU is out of memory with {} MB in use. Use a smaller image or region, or close other programs.",
            self.bytes / 1_000_000
        ))
    }

    #[cfg(feature = "testing")]
    fn record(&mut self, size: u64) -> Result<()> {
        if self.records.ceiling.is_some_and(|ceiling| self.bytes + size > ceiling) {
            return Err(self.out_of_memory());
        }
        self.records.creations += 1;
        self.records.peak_bytes = self.records.peak_bytes.max(self.bytes + size);
        Ok(())
    }

    fn free(&mut self, unwanted: impl Fn(&Spare) -> bool) {
        self.bytes -= self.spares.extract_if(.., |spare| unwanted(spare)).map(|spare| spare.raw.size()).sum::<u64>();
    }
}
