//! Small squares of features or scores, copied out of their images.

use matchlight_core::Result;
use matchlight_gpu::{Buffer, Dispatch, GpuImage, Job};

use super::features::{CHANNELS, Features};
use super::patch::Cell;

/// The most that is read back at once.
const MOST_BYTES: u64 = 8 << 20;

/// Room for squares of one size.
pub struct Squares {
    pub buffer: Buffer,
    side: u32,
    channels: u32,
    filled: u32,
}

impl Squares {
    pub fn new(job: &mut Job, count: usize, side: u32, channels: usize) -> Result<Self> {
        let buffer = job.buffer(4 * (count * channels) as u64 * u64::from(side * side))?;
        Ok(Self {
            buffer,
            side,
            channels: channels as u32,
            filled: 0,
        })
    }

    /// How many squares of features may be read back together.
    pub fn most_at_once(job: &Job, side: usize) -> usize {
        job.capabilities().binding_bytes.min(MOST_BYTES) as usize / (side * side * size_of::<Cell>())
    }

    /// Appends a square for each top-left corner, with the channels of all the images side by side.
    pub fn add(&mut self, job: &mut Job, images: &[&GpuImage], corners: &[[i32; 2]]) -> Result<()> {
        let (count, places) = (corners.len() as u32, job.gpu().upload(corners)?);
        let mut start = self.filled * self.side * self.side * self.channels;
        for image in images {
            for chunk in image.chunks() {
                job.dispatch(
                    Dispatch::new("gather", "matching/learn/gather.wgsl")
                        .param("last", image.layout().size().map(|side| side as i32 - 1))
                        .param("rows", [chunk.rows.start as i32, chunk.rows.end as i32])
                        .param("count", count)
                        .param("side", self.side)
                        .param("channels", image.layout().channels)
                        .param("pitch", image.pitch())
                        .param("result_start", start)
                        .param("result_channels", self.channels)
                        .bind("source", &chunk.buffer)
                        .bind("corners", &places)
                        .bind("result", &self.buffer)
                        .cover([count * self.side * self.side, 1], [64, 1])
                        .work(u64::from(100 * count * self.side * self.side)),
                );
            }
            start += image.layout().channels;
        }
        self.filled += count;
        Ok(())
    }

    pub fn of_features(job: &mut Job, features: &Features, side: u32, corners: &[[i32; 2]]) -> Result<Self> {
        let mut squares = Self::new(job, corners.len(), side, CHANNELS)?;
        squares.add(job, &[&features.shape, &features.colour], corners)?;
        Ok(squares)
    }

    /// `T` is one cell's channels.
    pub async fn read<T: bytemuck::Pod>(&self, job: &mut Job) -> Result<Vec<T>> {
        job.read(&self.buffer, (self.filled * self.side * self.side) as usize)
            .await
    }
}
