//! A buffer's content, wherever it is just now.

use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

#[derive(Default)]
pub enum Residence {
    /// The buffer has no content, and no memory yet.
    #[default]
    Nowhere,
    Device(wgpu::Buffer),
    /// In parts, one after the other.
    Host(Vec<Vec<u8>>),
}

pub struct Slot {
    pub bytes: u64,
    pub place: Mutex<Residence>,
    /// The time of the last use by the pool's clock, or 0 until the first.
    last_use: AtomicU64,
}

impl Slot {
    pub fn new(bytes: u64, place: Residence) -> Self {
        Self {
            bytes,
            place: Mutex::new(place),
            last_use: AtomicU64::new(0),
        }
    }

    pub fn is_on_device(&self) -> bool {
        matches!(*self.place.lock(), Residence::Device(_))
    }

    pub fn raw(&self) -> wgpu::Buffer {
        match &*self.place.lock() {
            Residence::Device(raw) => raw.clone(),
            _ => unreachable!("a buffer is brought to the device before it is used"),
        }
    }

    pub fn last_use(&self) -> u64 {
        self.last_use.load(Ordering::Relaxed)
    }

    pub fn mark_used(&self, now: u64) {
        self.last_use.store(now, Ordering::Relaxed);
    }
}
