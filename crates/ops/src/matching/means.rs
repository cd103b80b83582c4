//! The mean of each channel in each object's outline, or else in its box.

use matchlight_core::Result;
use matchlight_core::objects::Objects;
use matchlight_gpu::{GpuImage, Job};
use rayon::prelude::*;

use crate::stats::{self, Sampling};

/// Gives the matches, the near misses and the rejected ones their means.
pub async fn measure_means(job: &mut Job, objects: &mut Objects, picture: &GpuImage) -> Result<()> {
    let Objects {
        matches,
        near_misses,
        rejected,
        mean_channels,
        measurements,
        ..
    } = objects;
    let all = matches.iter_mut().chain(near_misses).chain(rejected);
    let (outlined, rows): (Vec<_>, Vec<_>) = all.partition(|found| measurements.outline(found).is_some());
    if !outlined.is_empty() {
        let pixels = picture.download(job).await?;
        outlined.into_par_iter().for_each(|found| {
            found.means = measurements
                .outline(found)
                .map_or([None; 4], |outline| outline.means_in(&pixels));
        });
    }
    let windows: Vec<_> = rows.iter().map(|found| **found).collect();
    let moments = stats::moments(job, picture, &windows, Sampling::Every).await?;
    for (found, channels) in rows.into_iter().zip(moments) {
        found.means = channels.map(|moments| moments.mean().map(|mean| mean as f32));
    }
    *mean_channels = picture.layout().channels;
    Ok(())
}
