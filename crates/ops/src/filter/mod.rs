//! The one kind of step that rank filters and linear filters both are.

mod settings;

use matchlight_core::choice::Choice;
use matchlight_core::{Image, Result};
use matchlight_gpu::{GpuImage, Job};
pub use settings::{FilterOp, FilterPath, FilterSettings, Shape};

use super::{linear, rank};

/// Records the filter, and says which path it takes. `footprint` is a rank filter's cells, or a kernel's weights.
pub async fn record(
    job: &mut Job,
    image: &GpuImage,
    footprint: Option<&Image>,
    settings: &FilterSettings,
) -> Result<(GpuImage, &'static str)> {
    if settings.op.is_linear() {
        return linear::filter(job, image, footprint, settings);
    }
    rank::filter(job, image, footprint, settings)
        .await
        .map(|(result, path)| (result, path.name()))
}
