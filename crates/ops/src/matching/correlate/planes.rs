//! Stages a part of an image as one plane a channel, whatever its chunks.

use matchlight_core::{Rect, Result};
use matchlight_gpu::{Buffer, Dispatch, GpuImage, Job};

use super::matrix::Tiles;
use crate::matching::prepare::Product;

/// Rows that kernels may read past the end and then ignore.
const SPARE_ROWS: u32 = 16;

/// How a scene is turned into whole levels: see `levels.wgsl`.
#[derive(Clone)]
pub struct Levels {
    pub range: Buffer,
    /// The bits of a level, or zero for integer samples.
    pub bits: u32,
}

impl Levels {
    pub fn bind(&self, dispatch: Dispatch) -> Dispatch {
        dispatch.param("level_bits", self.bits).bind("range", &self.range)
    }
}

#[derive(Clone, Copy)]
pub enum Format<'a> {
    Bytes,
    /// Bytes, and these tiles too. Both reach beyond the part, where any finite values will do.
    Tiled(&'a Tiles),
    Floats,
    Levels(&'a Levels),
}

#[derive(Clone)]
pub struct Planes {
    pub buffer: Buffer,
    pub size: [u32; 2],
    /// Groups of four pixels from one row to the next, and from one plane to the next.
    pub quad_pitch: u32,
    pub quad_plane: u32,
}

impl Product for Planes {
    fn bytes(&self) -> u64 {
        self.buffer.bytes()
    }
}

impl Planes {
    fn quad_pitch(width: u32) -> u32 {
        width / 4 + 3
    }

    /// The pixels allocated for a plane of this size. Integral images need no more.
    pub fn padded_area([width, height]: [u32; 2]) -> u64 {
        4 * u64::from(Self::quad_pitch(width)) * u64::from(height + SPARE_ROWS)
    }

    pub fn stage(job: &mut Job, label: &'static str, image: &GpuImage, rect: Rect, format: Format<'_>) -> Result<Self> {
        let layout = image.layout();
        if let (Format::Bytes, [chunk], 1, [0, 0]) = (format, image.chunks(), layout.channels, rect.origin()) {
            // Grey bytes are a plane already, and what is read beyond them is never used.
            return Ok(Self {
                buffer: chunk.buffer.clone(),
                size: rect.size(),
                quad_pitch: image.pitch(),
                quad_plane: 0,
            });
        }
        let (name, bytes) = match format {
            Format::Bytes | Format::Tiled(_) => ("bytes", 1),
            Format::Floats => ("floats", 4),
            Format::Levels(_) => ("levels", 4),
        };
        let staged = if let Format::Tiled(tiles) = format {
            tiles.size
        } else {
            rect.size()
        };
        let area = Self::padded_area(staged);
        let buffer = job.buffer(area * bytes * u64::from(layout.channels))?;
        let (quad_pitch, quad_plane) = (Self::quad_pitch(staged[0]), (area / 4) as u32);
        for (chunk, rows) in image.chunks_over(rect.rows()) {
            let end = if rows.end == rect.bottom() {
                rect.y + staged[1]
            } else {
                rows.end
            };
            let size = [staged[0], end - rows.start];
            let dispatch = Dispatch::new(label, "matching/correlate/stage.wgsl")
                .define("sample", layout.sample)
                .define("channels", layout.channels)
                .define("format", name)
                .define("tiled", matches!(format, Format::Tiled(_)))
                .param("size", size)
                .param("left", rect.x)
                .param("source_start", (rows.start - chunk.rows.start) * image.pitch())
                .param("source_pitch", image.pitch())
                .param("plane_start", (rows.start - rect.y) * quad_pitch)
                .param("plane_pitch", quad_pitch)
                .param("plane_size", quad_plane)
                .bind("source", &chunk.buffer)
                .bind("planes", &buffer)
                .cover(size, [256, 4])
                .work(5 * bytes * u64::from(size[0] * layout.channels) * u64::from(size[1]));
            job.dispatch(match format {
                Format::Levels(levels) => levels.bind(dispatch),
                Format::Tiled(tiles) => tiles.bind(dispatch).param("first_row", rows.start - rect.y),
                Format::Bytes | Format::Floats => dispatch,
            });
        }
        Ok(Self {
            buffer,
            size: rect.size(),
            quad_pitch,
            quad_plane,
        })
    }

    /// Supplies `planes`, with pitches counted in elements of which `per_quad` hold four pixels.
    pub fn bind(&self, dispatch: Dispatch, per_quad: u32) -> Dispatch {
        dispatch
            .param("plane_pitch", self.quad_pitch * per_quad)
            .param("plane_size", self.quad_plane * per_quad)
            .bind("planes", &self.buffer)
    }
}
