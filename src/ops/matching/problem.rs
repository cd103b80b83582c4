//! A scene and a template that are ready to be compared.

use super::Method;
use super::mask::Mask;
use crate::SampleType;
use crate::gpu::{Dispatch, GpuImage};
use crate::pixels::Layout;

/// Scene and template have the same channels and the same type: u8, u16 or f32.
#[derive(Clone)]
pub struct Problem {
    pub scene: GpuImage,
    /// Its channels and type, and whether it was rescaled. Templates that agree on these share work on the scene.
    pub scene_form: (u32, SampleType, bool),
    pub template: GpuImage,
    pub mask: Option<Mask>,
    pub method: Method,
    /// A light shape on dark scores as well as a dark one on light.
    pub either_polarity: bool,
    /// Where this scene's top-left pixel lies in the picture that the user gave.
    pub origin: [u32; 2],
    pub notes: Vec<String>,
}

impl Problem {
    pub fn channels(&self) -> u32 {
        self.scene.layout().channels
    }

    pub fn sample(&self) -> SampleType {
        self.scene.layout().sample
    }

    pub fn template_size(&self) -> [u32; 2] {
        self.template.layout().size()
    }

    pub fn map_layout(&self) -> Layout {
        let (scene, template) = (self.scene.layout(), self.template.layout());
        let (width, height) = (scene.width - template.width + 1, scene.height - template.height + 1);
        Layout { width, height, channels: 1, sample: SampleType::F32 }
    }

    pub fn is_weighted(&self) -> bool {
        self.mask.as_ref().is_some_and(|mask| !mask.is_binary)
    }

    /// The cells that count, by channel.
    pub fn counts(&self) -> [u32; 4] {
        self.mask.as_ref().map_or([self.template.layout().pixels() as u32; 4], |mask| mask.counts)
    }

    /// Adds what `scoring.wgsl` reads.
    pub fn scoring(&self, dispatch: Dispatch) -> Dispatch {
        dispatch.param("method", self.method as u32).param("either_polarity", u32::from(self.either_polarity))
    }
}
