//! Checks of rank and linear filters.

use matchlight_gpu::{GpuImage, Job};
use matchlight_ops::{filter, reference};

use super::{largest, largest_error, noise};
use crate::SampleType::{F32, U8, U16};
use crate::{FilterOp, FilterPath, FilterSettings, Image, Result, Shape};

async fn filtered(job: &mut Job, image: &Image, kernel: Option<&Image>, settings: &FilterSettings) -> Result<Image> {
    let resident = GpuImage::upload(job, image).await?;
    filter::record(job, &resident, kernel, settings)
        .await?
        .0
        .download(job)
        .await
}

pub async fn ranks(job: &mut Job, path: FilterPath) -> Result<f64> {
    let (op, cases) = match path {
        // Rows of whole vectors have a kernel of their own.
        FilterPath::Network => (FilterOp::Median, [(U8, [48, 21, 1], 3), (U16, [37, 21, 3], 3)]),
        FilterPath::Extrema => (FilterOp::Min, [(U8, [45, 31, 3], 9), (F32, [37, 21, 1], 7)]),
        FilterPath::Histogram => (FilterOp::Median, [(U8, [45, 31, 3], 7), (U8, [23, 17, 1], 35)]),
        // Footprints that outgrow a thread's registers have a kernel of their own.
        _ => (FilterOp::Median, [(U8, [45, 31, 1], 7), (U16, [23, 17, 1], 35)]),
    };
    let mut errors = Vec::new();
    for (sample, shape, size) in cases {
        let (image, settings) = (
            noise(shape, sample, 1)?,
            FilterSettings {
                op,
                size,
                path,
                shape: Shape::Box,
                ..Default::default()
            },
        );
        let offsets: Vec<_> = reference::offsets([size / 2; 2]).collect();
        let rank = if op == FilterOp::Min { 0 } else { offsets.len() / 2 };
        let expected = |place| reference::ranked(reference::around(&image, &offsets, place), rank);
        errors.push(largest_error(&filtered(job, &image, None, &settings).await?, expected));
    }
    Ok(largest(errors))
}

/// The largest error, as a share of the range.
fn error_of_sums(found: &Image, image: &Image, reach: [u32; 2], weights: &[f64]) -> f64 {
    largest_error(found, |place| reference::weighted_sum(image, weights, reach, place))
        / image.sample_type().full_scale()
}

pub async fn gaussian(job: &mut Job) -> Result<f64> {
    let (image, settings) = (
        noise([45, 31, 3], U8, 1)?,
        FilterSettings {
            op: FilterOp::Gaussian,
            sigma: 1.0,
            ..Default::default()
        },
    );
    let (weights, reach) = reference::bell(settings.sigma);
    Ok(error_of_sums(
        &filtered(job, &image, None, &settings).await?,
        &image,
        reach,
        &weights,
    ))
}

pub async fn kernel(job: &mut Job) -> Result<f64> {
    let (image, kernel) = (noise([45, 31, 1], F32, 1)?, noise([5, 3, 1], F32, 2)?);
    let found = filtered(
        job,
        &image,
        Some(&kernel),
        &FilterSettings {
            op: FilterOp::Kernel,
            ..Default::default()
        },
    )
    .await?;
    Ok(error_of_sums(
        &found,
        &image,
        [2, 1],
        &kernel.values().collect::<Vec<_>>(),
    ))
}
