//! Launches every stage of learning, on a device whose results are all zero and so would end it early.

use matchlight_core::Result;
use matchlight_gpu::{GpuImage, Job};

use super::blocks::Blocks;
use super::features::{CHANNELS, Grid, Picture, Scaling};
use super::model::{Filters, Model};
use super::patch::{Patch, SIDE};
use super::whitening::Tile;
use super::{apply, whitening};
use crate::matching::Extent;

pub async fn dry_run(job: &mut Job, image: &GpuImage) -> Result<()> {
    let (scaling, extent) = (Scaling::none(false), &Extent::whole(image.layout()));
    let scene = Picture { image, extent };
    let features = scaling.describe(job, scene, Grid::over(extent.content, 2.0, None)?)?;
    Blocks::of(job, &features).await?;
    let tile = Tile {
        corner: [0; 2],
        levels: [0.0; CHANNELS],
    };
    whitening::covariance(job, &features, &[tile]).await?;
    for colour in [0.0, 1.0] {
        let filter = Patch(vec![[1.0, 1.0, 1.0, 1.0, colour, colour]; SIDE * SIDE]);
        let model = Model {
            size: [16, 16],
            bias: 0.0,
            scaling,
            weights: Filters([filter.clone(), filter.clone(), filter]),
            reference: None,
        };
        apply(job, scene, &[&model], None).await?;
    }
    Ok(())
}
