//! Checks of what works pixel by pixel.

use matchlight_gpu::{GpuImage, Job};
use matchlight_ops::{copy, math};

#[cfg(feature = "gui")]
use super::largest;
use super::{largest_error, noise};
use crate::SampleType::{self, F32, F64, U8, U16};
use crate::{Image, Rect, Result};

const SHAPE: [u32; 3] = [37, 21, 3];

async fn evaluated(job: &mut Job, expression: &str, a: &Image) -> Result<Image> {
    let a = GpuImage::upload(job, a).await?;
    math::evaluate(job, expression, &[("a", &a)])?.download(job).await
}

pub async fn integers(job: &mut Job) -> Result<f64> {
    let a = noise(SHAPE, U8, 1)?;
    let expected = |[x, y, channel]: [u32; 3]| (a.value(x, y, channel) * 3.0 - f64::from(x * y)).abs().min(255.0);
    Ok(largest_error(
        &evaluated(job, "u8(abs(a * 3 - x * y))", &a).await?,
        expected,
    ))
}

pub async fn floats(job: &mut Job, sample: SampleType) -> Result<Option<f64>> {
    if sample == F64 && !job.capabilities().has_f64 {
        return Ok(None);
    }
    let a = noise(SHAPE, sample, 1)?;
    let expected = |[x, y, channel]: [u32; 3]| {
        let a = a.value(x, y, channel);
        (9.0 * a).sin() + a.exp() / (a + 2.0).sqrt() + (a + 1.0).ln()
    };
    Ok(Some(largest_error(
        &evaluated(job, "sin(9 * a) + exp(a) / sqrt(a + 2) + log(a + 1)", &a).await?,
        expected,
    )))
}

pub async fn conversion(job: &mut Job) -> Result<f64> {
    let image = noise(SHAPE, U16, 1)?;
    let whole = GpuImage::upload(job, &image).await?;
    let part = copy::crop(job, &whole, Rect::new(3, 2, 29, 11))?;
    let found = copy::convert(job, &part, 3, F32, 1.0 / 65_535.0)?.download(job).await?;
    Ok(largest_error(&found, |[x, y, channel]| {
        image.value(x + 3, y + 2, channel) / 65_535.0
    }))
}

#[cfg(feature = "gui")]
pub async fn histogram(job: &mut Job) -> Result<f64> {
    let image = noise([37, 21, 1], U8, 1)?;
    let resident = GpuImage::upload(job, &image).await?;
    let miscount = |&[level, count]: &[f64; 2]| count - image.values().filter(|&value| value == level).count() as f64;
    Ok(largest(
        matchlight_ops::stats::histogram(job, &resident).await?[0]
            .iter()
            .map(miscount),
    ))
}

/// The largest error, in levels of the screen's colours.
#[cfg(feature = "gui")]
pub async fn view(job: &mut Job) -> Result<f64> {
    use glam::DVec2;
    use matchlight_ops::view::{self, Levels, Patch, Style};

    let (image, style) = (
        noise([64, 21, 3], U8, 1)?,
        Style {
            range: Some([0.0, 255.0]),
            ..Style::GREY
        },
    );
    let (target, usage) = (
        image.layout().bounds(),
        wgpu::TextureUsages::COPY_DST | wgpu::TextureUsages::COPY_SRC,
    );
    let texture = view::texture(
        job.gpu().device(),
        target.size(),
        wgpu::TextureFormat::Rgba8Unorm,
        usage,
    );
    let mut levels = Levels::new(&GpuImage::upload(job, &image).await?, style.reduction);
    view::render(
        job,
        &mut levels,
        &[Patch {
            target,
            origin: DVec2::ZERO,
            across: DVec2::X,
        }],
        &style,
        [0.0, 255.0],
        &texture,
    )?;
    let texels = job.buffer(4 * target.area())?;
    job.copy_from_texture(&texture, target.rows(), &texels, 4 * target.width);
    let (found, expected) = (
        job.read::<u8>(&texels, 4 * target.area() as usize).await?,
        view::coloured(&image, &style),
    );
    Ok(largest(
        found
            .iter()
            .zip(expected.as_flattened())
            .map(|(value, other)| value.abs_diff(*other).into()),
    ))
}
