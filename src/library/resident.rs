//! Images and templates that stay on the GPU from one call to the next.

use std::fmt;
use std::sync::Arc;

use matchlight_engine::steps::held::{HeldImage, HeldTemplate};
use matchlight_engine::steps::{Action, Held};
use matchlight_gpu::{GpuImage, Job};
use matchlight_ops::matching;

use crate::{Error, Gpu, Image, Result};

/// An image on the GPU, from [`Gpu::keep`]. Its memory is freed with its last clone.
#[derive(Clone)]
pub struct Resident {
    gpu: Gpu,
    image: GpuImage,
}

/// A template on the GPU with its mask, from [`Gpu::prepare`]. It keeps what one search has worked out for the next.
#[derive(Clone)]
pub struct Template {
    gpu: Gpu,
    prepared: Arc<matching::Template>,
}

impl Gpu {
    /// Uploads an image once, for any number of searches.
    pub fn keep(&self, image: &Image) -> Result<Resident> {
        Ok(Resident {
            gpu: self.clone(),
            image: self.0.block_on(GpuImage::upload(&mut Job::new(&self.0), image))?,
        })
    }

    /// Uploads a template once, for any number of searches. The mask is as for [`Self::search`].
    pub fn prepare(&self, template: &Image, mask: Option<&Image>) -> Result<Template> {
        let mask = mask.map(|mask| self.keep(mask)).transpose()?.map(|mask| mask.image);
        let prepared = Arc::new(matching::Template::new(self.keep(template)?.image, mask));
        Ok(Template {
            gpu: self.clone(),
            prepared,
        })
    }
}

fn on(gpu: &Gpu, owner: &Gpu, held: Held) -> Result<Action> {
    if !gpu.0.shares_with(&owner.0) {
        return Err(Error::input(
            "an image or template is on another `Gpu`. Keep or prepare it on this one.",
        ));
    }
    Ok(Action::Held(held))
}

impl Resident {
    pub(super) fn action(&self, gpu: &Gpu) -> Result<Action> {
        on(gpu, &self.gpu, Held::Image(HeldImage(self.image.clone())))
    }
}

impl Template {
    pub(super) fn actions(templates: &[&Self], gpu: &Gpu) -> Result<Vec<Action>> {
        templates
            .iter()
            .map(|template| {
                on(
                    gpu,
                    &template.gpu,
                    Held::Template(HeldTemplate(Arc::clone(&template.prepared))),
                )
            })
            .collect()
    }
}

impl fmt::Debug for Resident {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Resident({})", self.image.layout())
    }
}

impl fmt::Debug for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Template({})", self.prepared.image().layout())
    }
}
