//! Adds columns that are measured in the picture.

use std::rc::Rc;

use matchlight_core::Result;
use matchlight_core::objects::Objects;
use matchlight_gpu::GpuImage;
use matchlight_ops::matching::measure_means;

use crate::steps::preprocessing::before_preprocessing;
use crate::{Builder, Input, Inputs, Operation, Run};

/// The objects with each channel's mean, taken from `image` as it was before any filter.
pub fn means(builder: &Builder<'_>, objects: Input<Objects>, image: &Input<GpuImage>) -> Input<Objects> {
    builder.add(Measure {
        objects,
        picture: before_preprocessing(image),
    })
}

#[derive(Clone, PartialEq)]
struct Measure {
    objects: Input<Objects>,
    picture: Input<GpuImage>,
}

impl Operation for Measure {
    type Output = Objects;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.objects, &mut self.picture]
    }

    async fn run(&self, run: &mut Run) -> Result<Objects> {
        let (mut objects, picture) = (Rc::unwrap_or_clone(run.get(&self.objects)?), run.get(&self.picture)?);
        measure_means(&mut run.job, &mut objects, &picture).await?;
        Ok(objects)
    }
}
