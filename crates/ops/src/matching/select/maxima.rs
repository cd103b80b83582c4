//! The first pass of peak finding, which the kernel that scores makes as it goes.

use matchlight_core::Result;
use matchlight_gpu::{Buffer, Dispatch, Job};

use crate::sizes::area;

/// For each cell of a map, an order key that none of its scores passes. Most cells then need not be read again.
pub struct Maxima {
    buffer: Buffer,
    /// Its width is a multiple of four, and its height a power of two.
    cell: [u32; 2],
    pitch: u32,
}

impl Maxima {
    pub fn new(job: &mut Job, map: [u32; 2], cell: [u32; 2]) -> Result<Self> {
        let size = [0, 1].map(|axis| map[axis].div_ceil(cell[axis]));
        Ok(Self {
            buffer: job.buffer(4 * area(size))?,
            cell,
            pitch: size[0],
        })
    }

    pub fn bind(&self, dispatch: Dispatch) -> Dispatch {
        dispatch
            .param("cell_quads", self.cell[0] / 4)
            .param("cell_shift", self.cell[1].ilog2())
            .param("maxima_pitch", self.pitch)
            .bind("maxima", &self.buffer)
    }
}
