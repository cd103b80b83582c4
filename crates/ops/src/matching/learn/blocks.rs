//! Means of the features over blocks of cells, which are few enough for the host to sort.

use matchlight_core::{Rect, Result};
use matchlight_gpu::{Dispatch, GpuImage, Job};

use super::features::{CHANNELS, Features};
use super::patch::Cell;

/// The cells along a block's side.
pub const BLOCK: usize = 4;

pub struct Blocks {
    pub size: [usize; 2],
    means: Vec<Cell>,
}

impl Blocks {
    pub async fn of(job: &mut Job, features: &Features) -> Result<Self> {
        let (shape, colour) = (means(job, &features.shape)?, means(job, &features.colour)?);
        let (shape, colour) = (shape.download(job).await?, colour.download(job).await?);
        let (fours, twos) = (
            bytemuck::cast_slice(shape.bytes()),
            bytemuck::cast_slice(colour.bytes()),
        );
        let join = |(&[lightness, edge, cosine, sine], &[red, yellow]): (&[f32; 4], &[f32; 2])| {
            [lightness, edge, cosine, sine, red, yellow]
        };
        Ok(Self {
            size: shape.layout().size().map(|side| side as usize),
            means: fours.iter().zip(twos).map(join).collect(),
        })
    }

    /// The blocks of a square. Beyond the last, the edge is repeated.
    pub fn square(&self, [left, top]: [usize; 2], side: usize) -> impl Iterator<Item = &Cell> {
        let [columns, rows] = self.size;
        (0..side * side).map(move |index| {
            &self.means[(top + index / side).min(rows - 1) * columns + (left + index % side).min(columns - 1)]
        })
    }

    pub fn mean(&self, corner: [usize; 2], side: usize) -> Cell {
        let share = ((side * side) as f32).recip();
        self.square(corner, side).fold([0.0; CHANNELS], |sums, cell| {
            std::array::from_fn(|channel| sums[channel] + share * cell[channel])
        })
    }
}

fn means(job: &mut Job, cells: &GpuImage) -> Result<GpuImage> {
    let (from, block) = (cells.layout(), BLOCK as u32);
    let blocks = GpuImage::new(job, from.resized(from.size().map(|side| side.div_ceil(block))))?;
    let (width, rows_at_once) = (blocks.layout().width, GpuImage::rows_per_binding(job, from) / block);
    let (source_pitch, result_pitch) = (cells.pitch() / from.channels, blocks.pitch() / from.channels);
    for chunk in blocks.chunks() {
        for part in Rect::new(0, chunk.rows.start, width, chunk.rows.len() as u32).tiles([width, rows_at_once.max(1)]) {
            let rows = block * part.y..(block * part.bottom()).min(from.height);
            let band = cells.band(job, rows.clone())?;
            job.dispatch(
                Dispatch::new("features", "matching/learn/blocks.wgsl")
                    .define("channels", from.channels)
                    .param("size", part.size())
                    .param("last", [from.width - 1, rows.len() as u32 - 1])
                    .param("source_start", (rows.start - band.rows.start) * source_pitch)
                    .param("source_pitch", source_pitch)
                    .param("result_start", (part.y - chunk.rows.start) * result_pitch)
                    .param("result_pitch", result_pitch)
                    .bind("source", &band.buffer)
                    .bind("result", &chunk.buffer)
                    .cover(part.size(), [32, 4])
                    .work(300 * part.area()),
            );
        }
    }
    Ok(blocks)
}
