//! Resampling under a shift, a turn and a scale.

use glam::DVec2;
use matchlight_core::pixels::Layout;
use matchlight_core::{Rect, Result, SampleType};
use matchlight_gpu::{Dispatch, GpuImage, Job};

use super::sizes::{area, largest};

/// Rows that the interpolation reads beyond a position.
const REACH: f64 = 4.0;

/// Takes a position in the result to the one in the source that it shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// Where one step to the right leads.
    pub turn: DVec2,
    pub offset: DVec2,
}

impl Transform {
    pub const IDENTITY: Self = Self {
        turn: DVec2::X,
        offset: DVec2::ZERO,
    };

    /// The one that takes `from` to `to`.
    pub fn taking(from: DVec2, to: DVec2, turn: DVec2) -> Self {
        Self {
            turn,
            offset: to - turn.rotate(from),
        }
    }

    pub fn apply(self, at: DVec2) -> DVec2 {
        self.turn.rotate(at) + self.offset
    }

    pub fn shift(offset: DVec2) -> Self {
        Self { turn: DVec2::X, offset }
    }

    /// This one, followed by `next`.
    #[must_use]
    pub fn then(self, next: Self) -> Self {
        Self {
            turn: next.turn.rotate(self.turn),
            offset: next.apply(self.offset),
        }
    }

    #[must_use]
    pub fn inverse(self) -> Self {
        let turn = DVec2::new(self.turn.x, -self.turn.y) / self.turn.length_squared();
        Self::taking(self.offset, DVec2::ZERO, turn)
    }

    /// The most that the two differ by within a picture of this size.
    pub fn distance_to(self, other: Self, size: [u32; 2]) -> f64 {
        let far = DVec2::from(size.map(f64::from));
        let corners = [DVec2::ZERO, far * DVec2::X, far * DVec2::Y, far];
        let distances = corners.map(|corner| self.apply(corner).distance(other.apply(corner)));
        distances.into_iter().fold(0.0, f64::max)
    }

    /// The same, between pictures that are both this many times as large.
    #[must_use]
    pub fn enlarged(self, times: f64) -> Self {
        Self {
            offset: self.offset * times,
            ..self
        }
    }
}

#[derive(Clone, Copy)]
pub enum Outside {
    Zero,
    /// NaN, from this many pixels inside the rim on. It is for f32.
    Unknown(f32),
}

/// 8- and 16-bit integers keep their type, rounded and clamped. Others give f32.
pub fn warp(
    job: &mut Job,
    source: &GpuImage,
    transform: Transform,
    size: [u32; 2],
    outside: Outside,
) -> Result<GpuImage> {
    let from = source.layout();
    let sample = if from.sample.bytes() <= 2 {
        from.sample
    } else {
        SampleType::F32
    };
    let result = GpuImage::new(
        job,
        Layout {
            sample,
            ..from.resized(size)
        },
    )?;
    let (margin, fill) = if let Outside::Unknown(margin) = outside {
        (margin, f32::NAN)
    } else {
        (0.0, 0.0)
    };
    let limits = if sample.is_float() { (0.0, 0.0) } else { sample.limits() };
    let kernel = Dispatch::new("warp", "warp/warp.wgsl")
        .define("source_type", from.sample)
        .define("result_type", sample)
        .define("channels", from.channels)
        .param("turn", transform.turn.as_vec2().to_array())
        .param("last", from.size().map(|side| side as i32 - 1))
        .param("limits", [limits.0 as f32, limits.1 as f32])
        .param("margin", margin)
        .param("outside", fill.to_bits())
        .param("source_pitch", source.pitch())
        .param("result_pitch", result.pitch());
    let room = f64::from(GpuImage::rows_per_binding(job, from)) - 2.0 * REACH - 2.0;
    let rows_read = |[width, height]: [u32; 2]| transform.turn.abs().dot(DVec2::new(height.into(), width.into()));
    let block = largest(size, [16, 1], |block| {
        source.chunks().len() == 1 || rows_read(block) <= room
    });
    let pixel_bytes = result.layout().pixel_bytes();
    for chunk in result.chunks() {
        for part in Rect::new(0, chunk.rows.start, size[0], chunk.rows.len() as u32).tiles(block) {
            let source_of = |x: u32, y: u32| transform.apply(DVec2::new(x.into(), y.into()));
            let rows = [part.x, part.right()].map(|x| [part.y, part.bottom()].map(|y| source_of(x, y).y));
            let (top, bottom) = rows
                .as_flattened()
                .iter()
                .fold((f64::MAX, f64::MIN), |(a, b), &y| (a.min(y), b.max(y)));
            let [top, bottom] = [top - REACH, bottom + REACH].map(|y| (y as u32).min(from.height - 1));
            let (band, origin) = (source.band(job, top..bottom + 1)?, source_of(part.x, part.y));
            let words = [(part.width * pixel_bytes).div_ceil(4), part.height];
            job.dispatch(
                kernel
                    .clone()
                    .param("size", words)
                    .param("whole", origin.floor().as_ivec2().to_array())
                    .param("part", (origin - origin.floor()).as_vec2().to_array())
                    .param("rows", [band.rows.start as i32, band.rows.end as i32 - 1])
                    .param(
                        "result_start",
                        (part.y - chunk.rows.start) * result.pitch() + part.x * pixel_bytes / 4,
                    )
                    .bind("source", &band.buffer)
                    .bind("result", &chunk.buffer)
                    .cover(words, [32, 4])
                    .work(300 * area(part.size()) * u64::from(from.channels)),
            );
        }
    }
    Ok(result)
}
