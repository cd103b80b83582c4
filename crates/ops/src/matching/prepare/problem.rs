//! A scene and a template that are ready to be compared.

use std::ops::Deref;
use std::sync::Arc;

use matchlight_core::pixels::Layout;
use matchlight_core::{Match, Method, Result, SampleType};
use matchlight_gpu::{Dispatch, GpuImage, Job};

use super::template::Fitted;
use crate::copy;
use crate::matching::prepared::Prepared;

/// Products of u8 sum exactly in a u32 up to this many samples.
pub const NARROW_SAMPLES: u64 = 66_051;

/// What a scene and a template are both brought to. Templates that agree on it share work on the scene.
#[derive(Clone, Copy, PartialEq)]
pub struct Form {
    pub channels: u32,
    /// u8, u16 or f32.
    pub sample: SampleType,
    /// The two had different types, and meet at this one's full scale.
    pub is_rescaled: bool,
}

impl Form {
    pub fn convert(self, job: &mut Job, image: &GpuImage) -> Result<GpuImage> {
        let gain = if self.is_rescaled {
            self.sample.full_scale() / image.layout().sample.full_scale()
        } else {
            1.0
        };
        copy::convert(job, image, self.channels, self.sample, gain)
    }
}

#[derive(Clone)]
pub struct Problem {
    pub scene: GpuImage,
    pub method: Method,
    /// Where this scene's top-left pixel lies in the picture that the user gave.
    pub origin: [u32; 2],
    pub prepared: Arc<Prepared>,
    pub(super) fitted: Arc<Fitted>,
}

impl Deref for Problem {
    type Target = Fitted;

    fn deref(&self) -> &Fitted {
        &self.fitted
    }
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
        Layout::of([width, height], 1, SampleType::F32)
    }

    pub fn is_weighted(&self) -> bool {
        self.mask.as_ref().is_some_and(|mask| !mask.is_binary)
    }

    /// The place of an upright match in the map.
    pub fn in_map(&self, found: &Match) -> [u32; 2] {
        [found.x as u32 - self.origin[0], found.y as u32 - self.origin[1]]
    }

    /// Whether its products are of whole bytes.
    pub fn has_exact_products(&self) -> bool {
        self.sample() == SampleType::U8 && !self.is_weighted()
    }

    /// Whether the sum of all its products fits a u32.
    pub fn has_narrow_sums(&self) -> bool {
        self.has_exact_products() && self.template.layout().bytes() as u64 <= NARROW_SAMPLES
    }

    /// The cells that count, by channel.
    pub fn counts(&self) -> [u32; 4] {
        self.mask
            .as_ref()
            .map_or([self.template.layout().pixels() as u32; 4], |mask| mask.counts)
    }

    /// Adds what `scoring.wgsl` reads.
    pub fn scoring(&self, dispatch: Dispatch) -> Dispatch {
        self.centring(dispatch)
            .param("is_difference", self.method.lowest_is_best())
            .param("is_normalised", self.method.is_normalised())
            .param("either_polarity", self.either_polarity)
    }

    /// Adds all that `cells.wgsl` needs to know of the method.
    pub fn centring(&self, dispatch: Dispatch) -> Dispatch {
        dispatch.param("is_centred", self.method.is_centred())
    }
}
