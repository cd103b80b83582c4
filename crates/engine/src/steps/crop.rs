//! Cuts a box out of an image.

use std::hash::{DefaultHasher, Hash};

use matchlight_core::{Rect, Result};
use matchlight_gpu::GpuImage;
use matchlight_ops::copy;
use serde::{Deserialize, Serialize};

use crate::steps::StepKind;
use crate::{Builder, ColourRange, Input, Inputs, Operation, Run, StepNodes};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CropStep {
    pub input: String,
    #[serde(rename = "box")]
    pub rect: Rect,
}

impl StepKind for CropStep {
    fn named_inputs(&self) -> Vec<(&'static str, &String)> {
        vec![("input", &self.input)]
    }

    fn step_names_mut(&mut self) -> Vec<&mut String> {
        vec![&mut self.input]
    }

    fn build(&self, builder: &Builder<'_>) -> Result<StepNodes> {
        Ok(builder
            .add(Crop {
                image: builder.image(&self.input),
                rect: self.rect,
            })
            .into())
    }

    fn colour_range(&self) -> ColourRange {
        ColourRange::OfInput
    }
}

#[derive(Clone, PartialEq)]
pub struct Crop {
    pub image: Input<GpuImage>,
    pub rect: Rect,
}

impl Operation for Crop {
    type Output = GpuImage;

    /// A crop is shown with its input's range, and a drag should not wait for another.
    const HAS_OWN_RANGE: bool = false;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.image]
    }

    fn hash_settings(&self, state: &mut DefaultHasher) {
        self.rect.hash(state);
    }

    async fn run(&self, run: &mut Run) -> Result<GpuImage> {
        let image = run.get(&self.image)?;
        let part = copy::crop_for_both(&mut run.job, &image, self.rect).map_err(|error| error.of_key("box"))?;
        // Nothing is read back, so the copy need not be waited for.
        run.job.submit().await?;
        Ok(part)
    }
}
