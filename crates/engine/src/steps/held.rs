//! Inputs that the library's caller has put on the GPU already.

use std::fmt;
use std::sync::Arc;

use matchlight_core::Result;
use matchlight_gpu::GpuImage;
use matchlight_ops::matching::Template;

use crate::operation::Role;
use crate::steps::StepKind;
use crate::{Builder, Inputs, Operation, Run, StepNodes};

#[derive(Clone, PartialEq)]
pub enum Held {
    Image(HeldImage),
    Template(HeldTemplate),
}

#[derive(Clone, PartialEq)]
pub struct HeldImage(pub GpuImage);

#[derive(Clone)]
pub struct HeldTemplate(pub Arc<Template>);

impl PartialEq for HeldTemplate {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Held {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Image(HeldImage(image)) => write!(f, "Image({})", image.layout()),
            Self::Template(HeldTemplate(template)) => write!(f, "Template({})", template.image().layout()),
        }
    }
}

impl StepKind for Held {
    fn build(&self, builder: &Builder<'_>) -> Result<StepNodes> {
        Ok(match self.clone() {
            Self::Image(image) => builder.add(image).into(),
            Self::Template(template) => builder.add(template).image().into(),
        })
    }
}

impl Operation for HeldImage {
    type Output = GpuImage;

    const ROLE: Role = Role::Source;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        Vec::new()
    }

    async fn run(&self, _: &mut Run) -> Result<GpuImage> {
        Ok(self.0.clone())
    }
}

impl Operation for HeldTemplate {
    type Output = Arc<Template>;

    const ROLE: Role = Role::Source;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        Vec::new()
    }

    async fn run(&self, _: &mut Run) -> Result<Arc<Template>> {
        Ok(Arc::clone(&self.0))
    }
}
