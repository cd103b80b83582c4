//! f64 images, which the kernels do not take. Each value is replaced by its place among the image's, which sorts alike.

use matchlight_core::background::in_background;
use matchlight_core::pixels::Layout;
use matchlight_core::{Image, Result, SampleType};
use matchlight_gpu::{GpuImage, Job};
use rayon::slice::ParallelSliceMut;

use crate::Border;

/// The image's different values, rising, with NaN last.
#[derive(Clone)]
pub struct Values(std::sync::Arc<Vec<f64>>);

fn sortable(value: f64) -> f64 {
    if value.is_nan() { f64::NAN.abs() } else { value }
}

impl Values {
    /// Ranks the values, and gives their places as a u32 image, with the border for that.
    pub async fn of(job: &mut Job, image: &GpuImage, border: Border) -> Result<(Self, GpuImage, Border)> {
        let image = image.download(job).await?;
        let (values, places, border) = in_background(move || {
            let mut values: Vec<_> = image.values().chain([border.value()]).map(sortable).collect();
            values.par_sort_unstable_by(f64::total_cmp);
            values.dedup_by_key(|value| value.to_bits());
            let place = |value: f64| values.partition_point(|sorted| sorted.total_cmp(&sortable(value)).is_lt()) as f64;
            let layout = Layout {
                sample: SampleType::U32,
                ..image.layout()
            };
            let places = Image::from_fn(layout, |x, y, channel| place(image.value(x, y, channel)))?;
            let border = if let Border::Constant(value) = border {
                Border::Constant(place(value))
            } else {
                border
            };
            Ok((Self(values.into()), places, border))
        })
        .await?;
        Ok((values, GpuImage::upload(job, &places).await?, border))
    }

    /// The values at `places`, less those at `subtracted`.
    pub async fn restore(self, job: &mut Job, places: &GpuImage, subtracted: Option<&GpuImage>) -> Result<GpuImage> {
        let places = places.download(job).await?;
        let subtracted = match subtracted {
            Some(image) => Some(image.download(job).await?),
            None => None,
        };
        let image = in_background(move || {
            Image::from_fn(
                Layout {
                    sample: SampleType::F64,
                    ..places.layout()
                },
                |x, y, channel| {
                    let value = |image: &Image| {
                        self.0
                            .get(image.value(x, y, channel) as usize)
                            .copied()
                            .unwrap_or(f64::NAN)
                    };
                    subtracted
                        .as_ref()
                        .map_or(value(&places), |other| value(&places) - value(other))
                },
            )
        });
        GpuImage::upload(job, &image.await?).await
    }
}
