//! A picture as six numbers a cell: lightness, edge strength, two for the edge's direction, and two for colour.

use matchlight_core::objects::Point;
use matchlight_core::pixels::Layout;
use matchlight_core::{Error, Match, Rect, Result, SampleType};
use matchlight_gpu::{Dispatch, GpuImage, Job};
use serde::{Deserialize, Serialize};

use crate::stats::{self, Sampling};

pub const CHANNELS: usize = 6;
pub const LIGHTNESS: usize = 0;
pub const EDGE: usize = 1;
pub const DIRECTION: [usize; 2] = [2, 3];
pub const COLOUR: [usize; 2] = [4, 5];

/// A slope of this many times the picture's mean counts as half an edge. Beyond that, all edges are much alike.
const SOFTNESS: f64 = 1.5;
/// Colour that varies less than this share of lightness is noise, and is not blown up to match it.
const FAINTEST_COLOUR: f64 = 0.1;
/// A half-cell is averaged from no more pixels a side.
const MOST_TAPS: f64 = 64.0;
const MOST_CELLS: u64 = 16 << 20;
const MOST_CELLS_A_SIDE: u32 = 16_000;

/// Where an object lies in a picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Site {
    /// The picture shows nothing else, and is taken to lie on the mean colour.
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

    pub fn over(rect: Rect, cell: f64) -> Result<Self> {
        let size = rect.size().map(|side| (f64::from(side) / cell).ceil() as u32);
        if u64::from(size[0]) * u64::from(size[1]) > MOST_CELLS || size[0].max(size[1]) > MOST_CELLS_A_SIDE {
            return Err(Error::limit(format!(
                "the examples are too small to be learned in {}×{} pixels. Search a region of the picture.",
                rect.width, rect.height
            )));
        }
        let centre = [0, 1].map(|axis| f64::from(rect.origin()[axis]) + f64::from(rect.size()[axis] - 1) / 2.0);
        Ok(Self::around(centre, cell, size))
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

/// Brings each feature to mean 0 and deviation 1 in the picture that was studied. Other pictures get the same numbers,
/// so an empty one stays empty.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scaling {
    pub grey: bool,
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
    /// Measures the picture's contrast, or gives `None` if it has none.
    pub async fn measure(job: &mut Job, picture: &GpuImage, grid: Grid, is_grey: bool) -> Result<Option<Self>> {
        let grey = is_grey || picture.layout().colour_channels() == 1;
        let mut scaling = Self {
            grey,
            softness: 0.0,
            offsets: [0.0; CHANNELS],
            gains: [1.0; CHANNELS],
        };
        if picture.layout().sample.is_float() {
            // Its gaps will be filled with this, and a fill that is far off would be the strongest edge.
            let all = [Match::upright([0, 0], picture.layout().size(), [0.0; 2], 0.0)];
            let moments = stats::moments(job, picture, &all, Sampling::Sparse).await?[0];
            scaling.offsets[LIGHTNESS] = moments[0].mean().unwrap_or(0.0) as f32;
        }
        let fine = scaling.shrink(job, picture, grid, false)?;
        let all = [Match::upright([0, 0], grid.size, [0.0; 2], 0.0)];
        let slopes = scaling.cells(job, &fine, grid)?.shape;
        let slope = stats::moments(job, &slopes, &all, Sampling::Every).await?[0][EDGE].mean();
        scaling.softness = (SOFTNESS * slope.unwrap_or(0.0)) as f32;

        let Features { shape, colour } = scaling.cells(job, &fine, grid)?;
        let [lightness, edge, cosine, sine] = stats::moments(job, &shape, &all, Sampling::Every).await?[0];
        let [red, yellow, ..] = stats::moments(job, &colour, &all, Sampling::Every).await?[0];
        let mean = |moments: stats::Moments| moments.mean().unwrap_or(0.0);
        // Direction keeps its zero and has one gain, or turning a patch would not turn its features.
        let means = [mean(lightness), mean(edge), 0.0, 0.0, mean(red), mean(yellow)];
        let direction = [cosine, sine]
            .map(|component| component.variance() + mean(component).powi(2))
            .iter()
            .sum::<f64>()
            / 2.0;
        let strongest = [lightness, red, yellow]
            .iter()
            .map(stats::Moments::variance)
            .fold(0.0, f64::max);
        let floored = |component: stats::Moments| component.variance().max(FAINTEST_COLOUR.powi(2) * strongest);
        let variances = [
            floored(lightness),
            edge.variance(),
            direction,
            direction,
            floored(red),
            floored(yellow),
        ];
        for channel in 0..CHANNELS {
            scaling.offsets[channel] += means[channel] as f32;
            scaling.gains[channel] = variances[channel].sqrt().recip() as f32;
        }
        Ok(scaling.gains.iter().all(|gain| gain.is_finite()).then_some(scaling))
    }

    /// The picture's features. Beyond its edge the picture is mirrored, unless it `is_on_background`.
    pub fn describe(&self, job: &mut Job, picture: &GpuImage, grid: Grid, is_on_background: bool) -> Result<Features> {
        let fine = self.shrink(job, picture, grid, is_on_background)?;
        self.cells(job, &fine, grid)
    }

    /// Shrinks the picture to half-cells, with two more on each side.
    fn shrink(&self, job: &mut Job, picture: &GpuImage, grid: Grid, is_on_background: bool) -> Result<GpuImage> {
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
                let reach = [
                    middle(1, part.y) - step / 2.0 - 1.0,
                    middle(1, part.bottom() - 1) + step / 2.0 + 1.0,
                ];
                let band = picture.band(job, mirrored_rows(reach, from.height))?;
                job.dispatch(
                    Dispatch::new("shrink", "matching/learn/shrink.wgsl")
                        .define("sample", from.sample)
                        .define("channels", from.channels)
                        .define("is_pair", from.is_pair())
                        .param("size", part.size())
                        .param("origin", [middle(0, 0) as f32, middle(1, part.y) as f32])
                        .param("source_size", from.size().map(|side| side as i32))
                        .param("rows", [band.rows.start as i32, band.rows.end as i32 - 1])
                        .param("step", step as f32)
                        .param("stride", (step / MOST_TAPS).ceil() as i32)
                        .param(
                            "background",
                            [
                                self.offsets[LIGHTNESS],
                                self.offsets[COLOUR[0]],
                                self.offsets[COLOUR[1]],
                                0.0,
                            ],
                        )
                        .param("gain", [gain, colour_gain, colour_gain, 0.0])
                        .param("is_on_background", is_on_background)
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

    fn cells(&self, job: &mut Job, fine: &GpuImage, grid: Grid) -> Result<Features> {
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
                    job.dispatch(
                        Dispatch::new("features", "matching/learn/features.wgsl")
                            .param("size", part.size())
                            .param("shape_offset", shape_offset)
                            .param("shape_gain", shape_gain)
                            .param("colour_offset", colour_offset)
                            .param("colour_gain", colour_gain)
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

/// The rows that are read for those from `top` to `bottom`, which may lie beyond the picture.
fn mirrored_rows([top, bottom]: [f64; 2], height: u32) -> std::ops::Range<u32> {
    let end = f64::from(height);
    let first = top.max(-bottom).min(2.0 * end - bottom).clamp(0.0, end - 1.0).floor();
    let last = bottom.min(2.0 * end - top).max(-top).clamp(first + 1.0, end).ceil();
    first as u32..last as u32
}
