//! Aligns a picture that was drawn from a formula, and so lies exactly where it is meant to.

use glam::DVec2;
use matchlight_gpu::{GpuImage, Job};
use matchlight_ops::align::ReferencePyramid;
use matchlight_ops::reference::ripples;
use matchlight_ops::warp::Transform;

use super::largest;
use crate::{Alignment, Rect, Result};

/// The larger of the shift's error in pixels, and the aligned picture's as a share of its range.
pub async fn drift(job: &mut Job) -> Result<f64> {
    let shift = DVec2::new(1.3, -2.6);
    let reference = ripples([70, 50], Transform::IDENTITY)?;
    let moved = GpuImage::upload(
        job,
        &ripples(
            [70, 50],
            Transform {
                turn: DVec2::X,
                offset: -shift,
            },
        )?,
    )
    .await?;
    let resident = GpuImage::upload(job, &reference).await?;
    let (aligned, fit) = ReferencePyramid::new(job, &resident, Alignment::Shift, None)
        .await?
        .align(job, &moved)
        .await?;
    let inside = Rect::new(6, 6, 58, 38);
    let (found, expected) = (aligned.download(job).await?.crop(inside)?, reference.crop(inside)?);
    let errors = found
        .values()
        .zip(expected.values())
        .map(|(value, other)| (value - other) / 255.0);
    Ok(largest(errors.chain([shift.distance(fit.shift.into())])))
}
