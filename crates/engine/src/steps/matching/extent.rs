//! Finds what a search must know of a picture beyond its pixels: its margins and its pixel size.

use matchlight_core::Result;
use matchlight_core::pixels::{PixelSize, within_margins};
use matchlight_gpu::GpuImage;
use matchlight_ops::matching::Extent;

use crate::project::recipe::Calibration;
use crate::steps::preprocessing::before_preprocessing;
use crate::{Builder, Input, Inputs, Operation, Run, Value};

/// A filter may blur a margin, and the host still has the pixels from before it, so margins are found in those.
pub(super) fn extent_of(builder: &Builder<'_>, image: &Input<GpuImage>) -> Input<Extent> {
    builder.add(FindExtent {
        picture: before_preprocessing(image),
        has_own_pixel_size: has_own_pixel_sizes(builder),
    })
}

/// A pixel size that the user has given holds for all pictures, whatever their files state.
pub(super) fn has_own_pixel_sizes(builder: &Builder<'_>) -> bool {
    !matches!(builder.plan.recipe.reading.pixel_size, Some(Calibration::Given(_)))
}

/// What the file says that the input leads back to, once the input has run.
pub fn stated_pixel_size<T>(input: &Input<T>) -> Option<PixelSize> {
    let mut line = input.node.main_line();
    line.find_map(|node| node.outcome()?.ok()?.about.as_ref()?.file.pixel_size.clone())
}

#[derive(Clone, PartialEq)]
struct FindExtent {
    picture: Input<GpuImage>,
    has_own_pixel_size: bool,
}

impl Operation for FindExtent {
    type Output = Extent;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.picture]
    }

    async fn run(&self, run: &mut Run) -> Result<Extent> {
        let pixels = run.get(&self.picture)?.download(&mut run.job).await?;
        Ok(Extent {
            content: within_margins(&pixels),
            pixel_size: stated_pixel_size(&self.picture).filter(|_| self.has_own_pixel_size),
        })
    }
}

impl Value for Extent {}
