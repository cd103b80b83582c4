//! Images on the device, held as chunks of rows that each fit a binding.

use std::num::NonZeroU64;
use std::ops::Range;

use matchlight_core::pixels::Layout;
use matchlight_core::{Error, Image, Result};
use rayon::prelude::*;

use super::paging::{self, TRANSFER_BYTES};
use super::{Buffer, Job, Staged};

/// One core does not fill the bus, so several copy an upload or a download.
const BYTES_FOR_A_THREAD: u64 = 1 << 20;

/// Whole rows of an image in one buffer.
#[derive(Clone)]
pub struct Band {
    pub buffer: Buffer,
    /// The image rows that the buffer holds, the first at offset 0.
    pub rows: Range<u32>,
}

/// Samples keep their type and stay interleaved. Rows are padded to 16 pixels with undefined values.
#[derive(Clone)]
pub struct GpuImage {
    layout: Layout,
    chunks: Vec<Band>,
    /// The same pixels in host memory, if that is where they came from.
    host: Option<Image>,
}

impl GpuImage {
    pub(super) fn pitch_of(layout: Layout) -> u64 {
        u64::from(layout.width.next_multiple_of(16) * layout.pixel_bytes())
    }

    /// Writes these `rows` as far apart as they lie on the device.
    pub(super) fn pad_rows(image: &Image, rows: Range<u32>, mut target: wgpu::WriteOnly<'_, [u8]>) {
        for (start, y) in (0..).step_by(Self::pitch_of(image.layout()) as usize).zip(rows) {
            target
                .slice(start..start + image.layout().row_bytes())
                .copy_from_slice(image.row(y));
        }
    }

    /// The most rows of such an image that one binding holds.
    pub fn rows_per_binding(job: &Job, layout: Layout) -> u32 {
        (job.capabilities().binding_bytes / Self::pitch_of(layout)) as u32
    }

    fn allocate(job: &mut Job, layout: Layout, mut take: impl FnMut(&mut Job, u64) -> Result<Buffer>) -> Result<Self> {
        let fitting = Self::rows_per_binding(job, layout);
        // Powers of two make the chunks of different images nest.
        let chunk_rows = if fitting >= layout.height {
            layout.height
        } else {
            1 << fitting.max(1).ilog2()
        };
        let chunks = layout.bounds().tiles([layout.width, chunk_rows]).map(|part| {
            Ok(Band {
                buffer: take(job, Self::pitch_of(layout) * u64::from(part.height))?,
                rows: part.rows(),
            })
        });
        Ok(Self {
            layout,
            chunks: chunks.collect::<Result<_>>()?,
            host: None,
        })
    }

    /// An image for passes to fill.
    pub fn new(job: &mut Job, layout: Layout) -> Result<Self> {
        Self::allocate(job, layout, Job::buffer)
    }

    pub fn zeroed(job: &mut Job, layout: Layout) -> Result<Self> {
        Self::allocate(job, layout, Job::zeroed_buffer)
    }

    /// An image for [`Self::write`] to fill.
    pub fn blank(job: &mut Job, layout: Layout) -> Result<Self> {
        job.gpu().check_alive()?;
        Self::allocate(job, layout, |job, bytes| job.gpu().shared.pool.take(bytes))
    }

    pub async fn upload(job: &mut Job, image: &Image) -> Result<Self> {
        let resident = Self::blank(job, image.layout())?;
        resident.write(job, 0, image).await?;
        Ok(Self {
            host: Some(image.clone()),
            ..resident
        })
    }

    /// Uploads an image that has been `staged`.
    pub async fn fetch(job: &mut Job, image: &Image, staged: &Staged) -> Result<Self> {
        let (resident, pitch) = (Self::blank(job, image.layout())?, Self::pitch_of(image.layout()));
        for Band { buffer, rows } in &resident.chunks {
            job.copy(
                &staged.0,
                u64::from(rows.start) * pitch,
                buffer,
                0,
                rows.len() as u64 * pitch,
            );
        }
        job.submit().await?;
        Ok(Self {
            host: Some(image.clone()),
            ..resident
        })
    }

    /// Fills the rows from `top` down with those of `image`.
    pub async fn write(&self, job: &mut Job, top: u32, image: &Image) -> Result<()> {
        let pitch = Self::pitch_of(self.layout);
        for (chunk, rows) in self.transfers(top..top + image.height()) {
            if rows.start > 0 {
                // Waits for the previous part, which frees its staging buffer.
                job.read::<u32>(&chunk.buffer, 1).await?;
            }
            let (gpu, _on_device) = (job.gpu(), paging::bring(job.gpu(), &[chunk.buffer.slot()])?);
            let write = |rows: Range<u32>| {
                let offset = u64::from(rows.start - chunk.rows.start) * pitch;
                let size = NonZeroU64::new(rows.len() as u64 * pitch).unwrap_or(NonZeroU64::MIN);
                let staging = gpu.queue().write_buffer_with(&chunk.buffer.slot().raw(), offset, size);
                gpu.check_alive()?;
                let mut staging =
                    staging.ok_or_else(|| Error::gpu("the GPU refused an upload. Use a smaller image."))?;
                Self::pad_rows(image, rows.start - top..rows.end - top, staging.slice(..));
                Ok::<_, Error>(())
            };
            let step = BYTES_FOR_A_THREAD.div_ceil(pitch) as u32;
            let parts: Vec<_> = rows
                .clone()
                .step_by(step as usize)
                .map(|y| y..rows.end.min(y + step))
                .collect();
            parts.into_par_iter().try_for_each(write)?;
        }
        Ok(())
    }

    pub async fn download(&self, job: &mut Job) -> Result<Image> {
        if let Some(host) = &self.host {
            return Ok(host.clone());
        }
        let mut image = Image::zeroed(self.layout)?;
        let (pitch, row_bytes) = (Self::pitch_of(self.layout), self.layout.row_bytes());
        for (chunk, rows) in self.transfers(0..self.layout.height) {
            let offset = u64::from(rows.start - chunk.rows.start) * pitch;
            let index = job.request(&chunk.buffer, offset, rows.len() as u64 * pitch);
            let padded = job.run().await?.swap_remove(index);
            let targets = image.bytes_mut()[rows.start as usize * row_bytes..].par_chunks_exact_mut(row_bytes);
            let pairs = targets.zip(padded.par_chunks_exact(pitch as usize));
            pairs
                .with_min_len(BYTES_FOR_A_THREAD.div_ceil(pitch) as usize)
                .for_each(|(target, source)| target.copy_from_slice(&source[..row_bytes]));
        }
        Ok(image)
    }

    fn transfers(&self, rows: Range<u32>) -> impl Iterator<Item = (&Band, Range<u32>)> {
        let step = (TRANSFER_BYTES / Self::pitch_of(self.layout)).max(1) as u32;
        self.chunks_over(rows).flat_map(move |(chunk, part)| {
            part.clone()
                .step_by(step as usize)
                .map(move |y| (chunk, y..part.end.min(y + step)))
        })
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// What it takes on the device and on the host together.
    pub fn bytes(&self) -> u64 {
        let on_device: u64 = self.chunks.iter().map(|chunk| chunk.buffer.bytes()).sum();
        on_device + self.host.as_ref().map_or(0, |host| host.layout().bytes() as u64)
    }

    pub fn host(&self) -> Option<&Image> {
        self.host.as_ref()
    }

    /// The same image, which is known to hold these `pixels`.
    #[must_use]
    pub fn with_host(self, pixels: Image) -> Self {
        Self {
            host: Some(pixels),
            ..self
        }
    }

    /// Words from one row to the next.
    pub fn pitch(&self) -> u32 {
        (Self::pitch_of(self.layout) / 4) as u32
    }

    pub fn chunks(&self) -> &[Band] {
        &self.chunks
    }

    /// The chunks that hold any of `rows`, each with the part of `rows` that it holds.
    pub fn chunks_over(&self, rows: Range<u32>) -> impl Iterator<Item = (&Band, Range<u32>)> {
        let parts = self
            .chunks
            .iter()
            .map(move |chunk| (chunk, rows.start.max(chunk.rows.start)..rows.end.min(chunk.rows.end)));
        parts.filter(|(_, part)| !part.is_empty())
    }

    /// One buffer that holds at least `rows`. They are copied together only if they span chunks.
    pub fn band(&self, job: &mut Job, rows: Range<u32>) -> Result<Band> {
        let parts: Vec<_> = self.chunks_over(rows.clone()).collect();
        if let [(chunk, _)] = parts[..] {
            return Ok(chunk.clone());
        }
        let pitch = Self::pitch_of(self.layout);
        let buffer = job.buffer(rows.len() as u64 * pitch)?;
        for (chunk, part) in parts {
            let [from, to] = [chunk.rows.start, rows.start].map(|first| u64::from(part.start - first) * pitch);
            job.copy(&chunk.buffer, from, &buffer, to, part.len() as u64 * pitch);
        }
        Ok(Band { buffer, rows })
    }
}

/// Images are never changed once they are filled, so the same buffer means the same pixels.
impl PartialEq for GpuImage {
    fn eq(&self, other: &Self) -> bool {
        self.chunks[0].buffer.is(&other.chunks[0].buffer)
    }
}
