//! The scene's luma at halving resolutions.

use matchlight_core::Result;
use matchlight_gpu::{Buffer, Dispatch, GpuImage, Job};

use crate::sizes::area;

/// Four bytes a cell, with the edge repeated `pad` times, so that a search checks no bounds.
pub struct Plane {
    pub buffer: Buffer,
    pub size: [u32; 2],
    pub pad: u32,
}

impl Plane {
    pub fn new(job: &mut Job, size: [u32; 2], pad: u32) -> Result<Self> {
        Ok(Self {
            buffer: job.buffer(4 * area(size.map(|side| side + 2 * pad)))?,
            size,
            pad,
        })
    }

    pub fn pitch(&self) -> u32 {
        self.size[0] + 2 * self.pad
    }

    /// Adds what `plane.wgsl` reads.
    pub fn bind(&self, dispatch: Dispatch) -> Dispatch {
        dispatch
            .param("plane_size", self.size)
            .param("plane_pitch", self.pitch())
            .param("plane_start", self.pad * (self.pitch() + 1))
            .bind("plane", &self.buffer)
    }
}

/// A level for each of `pads`. `pixels` is one chunk.
pub fn build(job: &mut Job, pixels: &GpuImage, pads: impl Iterator<Item = u32>) -> Result<Vec<Plane>> {
    let layout = pixels.layout();
    let mut levels: Vec<Plane> = Vec::new();
    for (level, pad) in pads.enumerate() {
        let plane = Plane::new(job, layout.size().map(|side| side.div_ceil(1 << level)), pad)?;
        let padded = plane.size.map(|side| side + 2 * pad);
        let dispatch = Dispatch::new("pyramid", "matching/pose/pyramid.wgsl")
            .define("halves", level > 0)
            .param("size", plane.size)
            .param("pad", pad)
            .bind("result", &plane.buffer)
            .cover(padded, [32, 8]);
        job.dispatch(match levels.last() {
            Some(finer) => finer.bind(dispatch).work(200 * area(padded)),
            None => dispatch
                .define("sample", layout.sample)
                .define("channels", layout.channels)
                .define("is_pair", layout.is_pair())
                .param("source_pitch", pixels.pitch())
                .bind("source", &pixels.chunks()[0].buffer)
                .work(30 * area(padded)),
        });
        levels.push(plane);
    }
    Ok(levels)
}
