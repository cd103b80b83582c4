//! Launches every stage of learning, on a device whose results are all zero and so would end it early.

use matchlight_core::Result;
use matchlight_gpu::{GpuImage, Job};

use super::features::{CHANNELS, Grid, Scaling};
use super::model::{Filters, Model};
use super::patch::{Patch, SIDE};
use super::{apply, whitening};

pub async fn dry_run(job: &mut Job, scene: &GpuImage) -> Result<()> {
    let scaling = Scaling {
        grey: false,
        softness: 1.0,
        offsets: [0.0; CHANNELS],
        gains: [1.0; CHANNELS],
    };
    let grid = Grid::over(scene.layout().bounds(), 2.0)?;
    Scaling::measure(job, scene, grid, false).await?;
    let features = scaling.describe(job, scene, grid, false)?;
    whitening::covariance(job, &features).await?;
    for colour in [0.0, 1.0] {
        let filter = Patch(vec![[1.0, 1.0, 1.0, 1.0, colour, colour]; SIDE * SIDE]);
        let weights = Filters([filter.clone(), filter.clone(), filter]);
        apply(
            job,
            scene,
            &[&Model {
                size: [16, 16],
                bias: 0.0,
                scaling,
                weights,
            }],
            None,
        )
        .await?;
    }
    Ok(())
}
