//! What a device keeps from one program to the next: the weights, and the last table.

use std::any::Any;
use std::sync::{Arc, Weak};

use half::f16;
use matchlight_core::Result;
use matchlight_gpu::{Buffer, Gpu};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{Float, Matrix, Table};

/// Values are known by their address, which the weak pointer keeps taken.
struct Upload {
    values: Weak<dyn Any + Send + Sync>,
    buffer: Buffer,
}

#[derive(Default)]
pub struct Uploads {
    /// By the values' address, and the side of their tiles.
    constants: Mutex<FxHashMap<(usize, Option<usize>), Upload>>,
    table: Mutex<Option<Upload>>,
}

impl Uploads {
    pub fn of(gpu: &Gpu) -> Arc<Self> {
        let uploads: Arc<Self> = gpu.memo(());
        uploads
            .constants
            .lock()
            .retain(|_, kept| kept.values.strong_count() > 0);
        uploads.table.lock().take_if(|last| last.values.strong_count() == 0);
        uploads
    }

    /// The values as they are or, given the side of the matrix units' tiles, as `matrix.wgsl` takes its weights.
    pub fn constant(&self, gpu: &Gpu, matrix: &Matrix, side: Option<usize>) -> Result<Buffer> {
        let (key, mut constants) = ((Arc::as_ptr(&matrix.storage).addr(), side), self.constants.lock());
        if let Some(kept) = constants.get(&key) {
            return Ok(kept.buffer.clone());
        }
        let buffer = match side {
            Some(side) => gpu.upload(&in_strips(matrix, side))?,
            None => gpu.upload(&matrix.storage)?,
        };
        constants.insert(key, Upload::of(matrix, &buffer));
        Ok(buffer)
    }

    pub fn table<T: Float>(&self, gpu: &Gpu, table: &Table<T>) -> Result<Buffer> {
        let mut last = self.table.lock();
        last.take_if(|last| last.values.as_ptr().addr() != Arc::as_ptr(&table.storage).addr());
        if let Some(last) = &*last {
            return Ok(last.buffer.clone());
        }
        let buffer = gpu.upload(&table.storage)?;
        *last = Some(Upload::of(table, &buffer));
        Ok(buffer)
    }
}

impl Upload {
    fn of<T: Float>(table: &Table<T>, buffer: &Buffer) -> Self {
        Self {
            values: Arc::<Vec<T>>::downgrade(&table.storage),
            buffer: buffer.clone(),
        }
    }
}

fn in_strips(matrix: &Matrix, side: usize) -> Vec<f16> {
    let mut strips = Vec::with_capacity(matrix.count());
    for left in (0..matrix.columns).step_by(side) {
        for row in 0..matrix.rows {
            strips.extend(matrix.row(row)[left..left + side].iter().copied().map(f16::from_f32));
        }
    }
    strips
}
