//! A picture as six numbers a cell: lightness, edge strength, two for the edge's direction, and two for colour.

use matchlight_core::objects::Point;
use matchlight_core::pixels::Layout;
use matchlight_core::{Error, Rect, Result, SampleType};
use matchlight_gpu::{Dispatch, GpuImage, Job};
use serde::{Deserialize, Serialize};

use crate::matching::Extent;

pub const CHANNELS: usize = 6;
pub const LIGHTNESS: usize = 0;
pub const EDGE: usize = 1;
pub const DIRECTION: [usize; 2] = [2, 3];
pub const COLOUR: [usize; 2] = [4, 5];

/// The features that change with the picture's exposure.
pub const TONES: [usize; 3] = [LIGHTNESS, COLOUR[0], COLOUR[1]];

/// A lightness that lies so many deviations from the rest is a mark for missing data.
const NO_DATA: f32 = 150.0;
/// A half-cell is averaged from no more pixels a side.
const MOST_TAPS: f64 = 64.0;
const MOST_CELLS: u64 = 16 << 20;
const MOST_CELLS_A_SIDE: u32 = 16_000;

#[derive(Clone, Copy)]
pub struct Picture<'a> {
    pub image: &'a GpuImage,
    pub extent: &'a Extent,
}

/// Where an object lies in a picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Site {
    /// The picture shows nothing else.
    Whole,
    Box(Rect),
    Point(Point),
}

impl Site {
    pub(super) fn rect(self, picture: Layout) -> Rect {
        if let Self::Box(rect) = self {
            rect
        } else {
            picture.bounds()
        }
    }

    pub(super) fn centre(self, picture: Layout) -> Point {
        let Self::Point(point) = self else {
            let rect = self.rect(picture);
            return [0, 1].map(|axis| f64::from(rect.origin()[axis]) + f64::from(rect.size()[axis] - 1) / 2.0);
        };
        point
    }
}

#[derive(Clone, Copy)]
pub struct Grid {
    /// The middle of the first cell, in pixels.
    pub first: Point,
    pub cell: f64,
    pub size: [u32; 2],
}

impl Grid {
    pub fn around(centre: Point, cell: f64, size: [u32; 2]) -> Self {
        Self {
            first: [0, 1].map(|axis| centre[axis] - cell * f64::from(size[axis] - 1) / 2.0),
            cell,
            size,
        }
    }

    /// Covers `rect` and a cell more on each side. It is centred there, unless a cell has to lie on an `anchor`.
    pub fn over(rect: Rect, cell: f64, anchor: Option<Point>) -> Result<Self> {
        let size = rect.size().map(|side| (f64::from(side) / cell).ceil() as u32 + 2);
        if u64::from(size[0]) * u64::from(size[1]) > MOST_CELLS || size[0].max(size[1]) > MOST_CELLS_A_SIDE {
            return Err(Error::limit(format!(
                "the examples are too small to be learned in {}×{} pixels. Search a region of the picture.",
                rect.width, rect.height
            )));
        }
        let centre = [0, 1].map(|axis| f64::from(rect.origin()[axis]) + f64::from(rect.size()[axis] - 1) / 2.0);
        let centred = Self::around(centre, cell, size);
        let shift = anchor.map_or([0.0; 2], |anchor| centred.cell_at(anchor).map(|at| at - at.round()));
        Ok(Self {
            first: centred.pixel_at(shift),
            ..centred
        })
    }

    /// Where `rect` begins and ends, in cells from the first of `row`.
    pub fn bounds_of(&self, rect: Rect, row: u32) -> [[f32; 2]; 2] {
        [rect.origin(), [rect.right(), rect.bottom()]].map(|corner| {
            let [x, y] = self.cell_at(corner.map(|at| f64::from(at) - 0.5));
            [x as f32, (y - f64::from(row)) as f32]
        })
    }

    #[must_use]
    pub fn padded(self, cells: u32) -> Self {
        let first = self.first.map(|at| at - self.cell * f64::from(cells));
        Self {
            first,
            size: self.size.map(|side| side + 2 * cells),
            ..self
        }
    }

    pub fn pixel_at(&self, cell: Point) -> Point {
        [0, 1].map(|axis| self.first[axis] + cell[axis] * self.cell)
    }

    pub fn cell_at(&self, pixel: Point) -> Point {
        [0, 1].map(|axis| (pixel[axis] - self.first[axis]) / self.cell)
    }
}

/// Brings each feature to a deviation of about 1 round the examples.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scaling {
    pub grey: bool,
    /// The slope that counts as half an edge. At 0, slopes are left as they are.
    pub softness: f32,
    pub offsets: [f32; CHANNELS],
    pub gains: [f32; CHANNELS],
}

pub struct Features {
    /// Lightness and edges.
    pub shape: GpuImage,
    pub colour: GpuImage,
}

impl Scaling {
    /// Leaves the features in the picture's own units.
    pub fn none(grey: bool) -> Self {
        Self {
            grey,
            softness: 0.0,
            offsets: [0.0; CHANNELS],
            gains: [1.0; CHANNELS],
        }
    }

    /// The scaling for a picture whose lightness is about `level`, and which this `gain` makes like the examples'.
    #[must_use]
    pub fn exposed(mut self, gain: f32, level: f32) -> Self {
        self.softness /= gain;
        for channel in TONES {
            self.offsets[channel] /= gain;
            self.gains[channel] *= gain;
        }
        self.offsets[LIGHTNESS] = level;
        self
    }

    pub fn describe(&self, job: &mut Job, picture: Picture<'_>, grid: Grid) -> Result<Features> {
        let fine = self.shrink(job, picture, grid)?;
        self.cells(job, &fine, grid, picture.extent.content)
    }

    /// Shrinks the picture to half-cells, with two more on each side.
    fn shrink(&self, job: &mut Job, picture: Picture<'_>, grid: Grid) -> Result<GpuImage> {
        let (content, picture) = (picture.extent.content, picture.image);
        let from = picture.layout();
        let [width, height] = grid.size.map(|side| 2 * side + 4);
        let fine = GpuImage::new(job, Layout::of([width, height], 3, SampleType::F32))?;
        let step = grid.cell / 2.0;
        let middle = |axis: usize, index: u32| grid.first[axis] + 0.5 + (f64::from(index) - 2.5) * step;
        let rows_at_once = match picture.chunks() {
            [_] => height,
            _ => ((f64::from(GpuImage::rows_per_binding(job, from)) - 4.0) / step).max(1.0) as u32,
        };
        let gain = from.sample.full_scale().recip() as f32;
        let colour_gain = if self.grey { 0.0 } else { gain };
        for chunk in fine.chunks() {
            for part in Rect::new(0, chunk.rows.start, width, chunk.rows.len() as u32).tiles([width, rows_at_once]) {
                let row = |y: f64| y.clamp(content.y.into(), (content.bottom() - 1).into()) as u32;
                let (top, bottom) = (
                    row(middle(1, part.y) - step / 2.0 - 1.0),
                    row(middle(1, part.bottom() - 1) + step / 2.0 + 1.0),
                );
                let band = picture.band(job, top..bottom + 1)?;
                job.dispatch(
                    Dispatch::new("shrink", "matching/learn/shrink.wgsl")
                        .define("sample", from.sample)
                        .define("channels", from.channels)
                        .define("is_pair", from.is_pair())
                        .param("size", part.size())
                        .param("origin", [middle(0, 0) as f32, middle(1, part.y) as f32])
                        .param("first", [content.x as i32, top as i32])
                        .param("last", [content.right() as i32 - 1, bottom as i32])
                        .param("top", band.rows.start as i32)
                        .param("step", step as f32)
                        .param("stride", (step / MOST_TAPS).ceil() as i32)
                        .param("gain", [gain, colour_gain, colour_gain, 0.0])
                        .param("source_pitch", picture.pitch())
                        .param("result_start", (part.y - chunk.rows.start) * fine.pitch())
                        .param("result_pitch", fine.pitch())
                        .bind("source", &band.buffer)
                        .bind("result", &chunk.buffer)
                        .cover(part.size(), [32, 4])
                        .work(part.area() * (100.0 * (step.min(MOST_TAPS) + 2.0).powi(2)) as u64),
                );
            }
        }
        Ok(fine)
    }

    fn cells(&self, job: &mut Job, fine: &GpuImage, grid: Grid, content: Rect) -> Result<Features> {
        let [width, height] = grid.size;
        let mut plane = |channels| GpuImage::new(job, Layout::of([width, height], channels, SampleType::F32));
        let (shape, colour) = (plane(4)?, plane(2)?);
        let rows_at_once = match fine.chunks() {
            [_] => height,
            _ => (GpuImage::rows_per_binding(job, fine.layout()).saturating_sub(4) / 2).max(1),
        };
        let split = |[lightness, edge, cosine, sine, red, yellow]: [f32; CHANNELS]| {
            ([lightness, edge, cosine, sine], [red, yellow])
        };
        let ((shape_offset, colour_offset), (shape_gain, colour_gain)) = (split(self.offsets), split(self.gains));
        for shape_chunk in shape.chunks() {
            for (colour_chunk, rows) in colour.chunks_over(shape_chunk.rows.clone()) {
                for part in Rect::new(0, rows.start, width, rows.len() as u32).tiles([width, rows_at_once]) {
                    let band = fine.band(job, 2 * part.y..2 * part.bottom() + 4)?;
                    let [picture_start, picture_end] = grid.bounds_of(content, part.y);
                    job.dispatch(
                        Dispatch::new("features", "matching/learn/features.wgsl")
                            .param("size", part.size())
                            .param("shape_offset", shape_offset)
                            .param("shape_gain", shape_gain)
                            .param("colour_offset", colour_offset)
                            .param("colour_gain", colour_gain)
                            .param("picture_start", picture_start)
                            .param("picture_end", picture_end)
                            .param(
                                "most",
                                if self.softness > 0.0 {
                                    NO_DATA / self.gains[LIGHTNESS]
                                } else {
                                    f32::MAX
                                },
                            )
                            .param("softness", self.softness)
                            .param("fine_start", (2 * part.y - band.rows.start) * fine.pitch())
                            .param("fine_pitch", fine.pitch())
                            .param("shape_start", (part.y - shape_chunk.rows.start) * shape.pitch() / 4)
                            .param("shape_pitch", shape.pitch() / 4)
                            .param("colour_start", (part.y - colour_chunk.rows.start) * colour.pitch() / 2)
                            .param("colour_pitch", colour.pitch() / 2)
                            .bind("fine", &band.buffer)
                            .bind("shape", &shape_chunk.buffer)
                            .bind("colour", &colour_chunk.buffer)
                            .cover(part.size(), [32, 4])
                            .work(2000 * part.area()),
                    );
                }
            }
        }
        Ok(Features { shape, colour })
    }
}
