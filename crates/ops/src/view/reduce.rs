//! An image at halving sizes, each made when a view first needs it.

use matchlight_core::pixels::Layout;
use matchlight_core::{Image, Result, SampleType};
use matchlight_gpu::{Dispatch, GpuImage, Job};

use super::Reduction;

#[derive(Clone)]
pub struct Levels {
    reduction: Reduction,
    images: Vec<GpuImage>,
}

impl Levels {
    pub fn new(image: &GpuImage, reduction: Reduction) -> Self {
        Self {
            reduction,
            images: vec![image.clone()],
        }
    }

    pub fn is_of(&self, image: &GpuImage, reduction: Reduction) -> bool {
        self.image() == image && self.reduction == reduction
    }

    pub(super) fn image(&self) -> &GpuImage {
        &self.images[0]
    }

    /// The level on which `step` pixels are at most two, and how many times smaller it is.
    pub(super) fn for_step(&mut self, job: &mut Job, step: f64) -> Result<(GpuImage, f64)> {
        let level = ((step.log2().ceil() - 1.0) as usize).min(15);
        for finer in self.images.len() - 1..level {
            self.images.push(halved(job, &self.images[finer], self.reduction)?);
        }
        Ok((self.images[level].clone(), f64::from(1 << level)))
    }
}

/// The image in host memory, halved until its longer side is at most twice `side`.
pub async fn reduced(job: &mut Job, image: &GpuImage, reduction: Reduction, side: u32) -> Result<Image> {
    let longest = image.layout().width.max(image.layout().height);
    let (level, _) = Levels::new(image, reduction).for_step(job, f64::from(longest) / f64::from(side))?;
    level.download(job).await
}

fn halved(job: &mut Job, source: &GpuImage, reduction: Reduction) -> Result<GpuImage> {
    let from = source.layout();
    let to = Layout {
        sample: SampleType::F32,
        ..from.resized(from.size().map(|side| side.div_ceil(2)))
    };
    let result = GpuImage::new(job, to)?;
    for target in result.chunks() {
        for (chunk, rows) in source.chunks_over(2 * target.rows.start..2 * target.rows.end) {
            let size = [to.width, (rows.len() as u32).div_ceil(2)];
            job.dispatch(
                Dispatch::new("view", "view/halve.wgsl")
                    .define("sample", from.sample)
                    .define("channels", from.channels)
                    .param("size", size)
                    .param("last", [from.width - 1, rows.len() as u32 - 1])
                    .param("averages", reduction == Reduction::Mean)
                    .param("sense", reduction.sense())
                    .param("source_start", (rows.start - chunk.rows.start) * source.pitch())
                    .param("source_pitch", source.pitch())
                    .param("result_start", (rows.start / 2 - target.rows.start) * result.pitch())
                    .param("result_pitch", result.pitch())
                    .bind("source", &chunk.buffer)
                    .bind("result", &target.buffer)
                    .cover(size, [64, 4])
                    .work(40 * u64::from(size[0] * from.channels) * u64::from(size[1])),
            );
        }
    }
    Ok(result)
}
