//! What operations yield.

use std::any::Any;
use std::rc::Rc;

use matchlight_core::formats::About;
use matchlight_core::objects::Objects;
use matchlight_core::pixels::Layout;
use matchlight_core::{Error, Result};
use matchlight_gpu::{GpuImage, Timing};
use matchlight_ops::Fit;

/// The output of an operation.
pub trait Value: Any {
    /// The memory that evicting it would free. A value for which this is 0 stays as long as its node does.
    fn bytes(&self) -> u64 {
        0
    }

    /// The image that stands for it in a pane, and for a step that takes an image.
    fn image(&self) -> Option<&GpuImage> {
        None
    }

    /// Whether that image can be shown only once its lowest and highest samples are known.
    fn needs_range(&self) -> bool {
        true
    }
}

impl dyn Value {
    pub fn get<T: Value>(&self) -> Option<&T> {
        (self as &dyn Any).downcast_ref()
    }
}

/// Any value that has an image serves as that image.
pub(crate) fn downcast<T: Value>(value: Rc<dyn Value>) -> Result<Rc<T>> {
    let wanted: Rc<dyn Any> = match value.image() {
        Some(image) if value.get::<T>().is_none() => Rc::new(image.clone()),
        _ => value,
    };
    wanted
        .downcast()
        .map_err(|_| Error::input("a step was given something that it cannot use. Give it another input."))
}

/// What stays known of a result after its value has been evicted.
#[derive(Default)]
pub struct Facts {
    pub layout: Option<Layout>,
    /// The lowest and highest finite sample, if the engine was told to measure them.
    pub range: Option<[f32; 2]>,
    /// Where nearly all samples lie, for a picture that is on the host too.
    pub levels: Option<crate::Levels>,
    pub timing: Timing,
    /// The kernels chosen, if there was a choice.
    pub path: Option<&'static str>,
    pub notes: Vec<String>,
    /// What the file says, if the operation brought a picture in.
    pub about: Option<About>,
    /// The picture has an alpha channel in which every pixel is alike.
    pub has_idle_alpha: bool,
    /// How the picture had moved, if the operation aligned it.
    pub fit: Option<Fit>,
}

impl Value for GpuImage {
    fn bytes(&self) -> u64 {
        self.bytes()
    }

    fn image(&self) -> Option<&GpuImage> {
        Some(self)
    }
}

impl Value for Objects {}
