//! When the GPU's memory is short, buffers that are not in use wait in the host's.

use std::sync::Arc;

use matchlight_core::Result;
use parking_lot::MutexGuard;

use super::command::Command;
use super::encode::Compiled;
use super::pool::Usage;
use super::slot::{Residence, Slot};
use super::{Buffer, Gpu, Timed, submit};

/// Transfers go in parts of this size, since a staging buffer that does not fit loses the device.
pub const TRANSFER_BYTES: u64 = 32 << 20;

/// Brings the buffers to the device. They stay there while the result is held, and all other submitting waits.
pub fn bring<'a>(gpu: &'a Gpu, slots: &[&Arc<Slot>]) -> Result<MutexGuard<'a, u64>> {
    let mut clock = gpu.shared.use_clock.lock();
    *clock += 1;
    for slot in slots {
        slot.mark_used(*clock);
    }
    for slot in slots.iter().filter(|slot| !slot.is_on_device()) {
        move_in(gpu, slot, &make_room(gpu, slot.bytes, *clock)?)?;
    }
    Ok(clock)
}

fn make_room(gpu: &Gpu, bytes: u64, now: u64) -> Result<Buffer> {
    let pool = &gpu.shared.pool;
    loop {
        if let Some(buffer) = pool.take_within(bytes, Usage::Storage, pool.room()) {
            return Ok(buffer);
        }
        match pool.stalest(now) {
            Some(stalest) => move_out(gpu, &stalest)?,
            // The room is only an estimate.
            None => return pool.take_fixed(bytes, Usage::Storage),
        }
    }
}

fn read(gpu: &Gpu, from: &Buffer, offset: u64, bytes: u64) -> Result<Vec<u8>> {
    let command = Command::Read {
        from: Arc::clone(from.slot()),
        offset,
        bytes,
    };
    Ok(gpu
        .block_on(submit::start(gpu, &[command], &Compiled::default(), Timed::Not)?.outcome(gpu))?
        .reads
        .remove(0))
}

fn move_out(gpu: &Gpu, buffer: &Buffer) -> Result<()> {
    let written = if buffer.slot().last_use() == 0 {
        0
    } else {
        buffer.bytes()
    };
    let part = |offset| read(gpu, buffer, offset, TRANSFER_BYTES.min(written - offset));
    buffer.move_to(Residence::Host(
        (0..written)
            .step_by(TRANSFER_BYTES as usize)
            .map(part)
            .collect::<Result<_>>()?,
    ));
    Ok(())
}

/// The slot takes over the memory of `empty`.
fn move_in(gpu: &Gpu, slot: &Slot, empty: &Buffer) -> Result<()> {
    let mut place = slot.place.lock();
    if let Residence::Host(parts) = &*place {
        for (offset, part) in (0..).step_by(TRANSFER_BYTES as usize).zip(parts) {
            gpu.queue().write_buffer(&empty.slot().raw(), offset, part);
            // Waiting frees the staging buffer.
            read(gpu, empty, 0, 4)?;
        }
    }
    *place = std::mem::take(&mut empty.slot().place.lock());
    Ok(())
}
