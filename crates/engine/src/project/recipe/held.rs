//! Inputs that are on the GPU already.

use std::fmt;
use std::sync::Arc;

use matchlight_gpu::GpuImage;
use matchlight_ops::matching::Template;

#[derive(Clone)]
pub enum Held {
    Image(GpuImage),
    Template(Arc<Template>),
}

impl PartialEq for Held {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Image(own), Self::Image(other)) => own == other,
            (Self::Template(own), Self::Template(other)) => Arc::ptr_eq(own, other),
            _ => false,
        }
    }
}

impl fmt::Debug for Held {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Image(image) => write!(f, "Image({})", image.layout()),
            Self::Template(template) => write!(f, "Template({})", template.image().layout()),
        }
    }
}
