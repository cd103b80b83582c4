//! What operations yield.

use std::rc::Rc;
use std::sync::Arc;

use matchlight_core::formats::About;
use matchlight_core::matches::MatchSet;
use matchlight_core::matches::auto_cut::Standard;
use matchlight_core::pixels::Layout;
use matchlight_core::waves::Wavefunction;
use matchlight_core::{Error, Image, Result};
use matchlight_gpu::{GpuImage, Timing};
use matchlight_ops::align::{Anchor, Fit};
use matchlight_ops::matching::learn::{Lesson, Model, Study};
use matchlight_ops::matching::{Scores, Template};
use matchlight_ops::orbital::{OrbitalSet, SliceFacts};

#[derive(Clone)]
pub enum Value {
    Image(GpuImage),
    /// A small image in host memory.
    Pixels(Image),
    Slice(GpuImage, Rc<SliceFacts>),
    Template(Arc<Template>),
    Scores(Rc<Scores>),
    Matches(Rc<MatchSet>),
    /// `None` if the picture that was to set it does not show the thing.
    Standard(Option<Standard>),
    Anchor(Rc<Anchor>),
    Study(Rc<Study>),
    Lesson(Rc<Lesson>),
    Model(Arc<Model>),
    Wavefunction(Arc<Wavefunction>),
    Orbitals(Rc<OrbitalSet>),
}

/// What stays known of a result after its value has been evicted.
#[derive(Default)]
pub struct Facts {
    pub layout: Option<Layout>,
    /// The lowest and highest finite sample, if the engine was told to measure them.
    pub range: Option<[f32; 2]>,
    pub timing: Timing,
    /// The kernels chosen, if there was a choice.
    pub path: Option<&'static str>,
    pub notes: Vec<String>,
    /// Of a picture that was brought in.
    pub about: Option<About>,
    pub has_idle_alpha: bool,
    pub fit: Option<Fit>,
}

fn not(kind: &str) -> Error {
    Error::input(format!("a step needs {kind} and was given something else. Give it another input."))
}

impl Value {
    /// For scores, that is their heatmap.
    pub fn image(&self) -> Result<&GpuImage> {
        match self {
            Self::Image(image) | Self::Slice(image, _) => Ok(image),
            Self::Template(template) => Ok(template.image()),
            Self::Scores(scores) => Ok(scores.heatmap()),
            _ => Err(not("an image")),
        }
    }

    pub fn pixels(&self) -> Result<&Image> {
        if let Self::Pixels(pixels) = self { Ok(pixels) } else { Err(not("pixels")) }
    }

    pub fn template(&self) -> Result<&Arc<Template>> {
        if let Self::Template(template) = self { Ok(template) } else { Err(not("a template")) }
    }

    pub fn scores(&self) -> Result<&Rc<Scores>> {
        if let Self::Scores(scores) = self { Ok(scores) } else { Err(not("scores")) }
    }

    pub fn matches(&self) -> Result<&Rc<MatchSet>> {
        if let Self::Matches(matches) = self { Ok(matches) } else { Err(not("matches")) }
    }

    pub fn anchor(&self) -> Result<&Anchor> {
        if let Self::Anchor(anchor) = self { Ok(anchor) } else { Err(not("a reference")) }
    }

    pub fn study(&self) -> Result<&Study> {
        if let Self::Study(study) = self { Ok(study) } else { Err(not("a study")) }
    }

    pub fn lesson(&self) -> Result<&Lesson> {
        if let Self::Lesson(lesson) = self { Ok(lesson) } else { Err(not("a lesson")) }
    }

    pub fn model(&self) -> Result<&Arc<Model>> {
        if let Self::Model(model) = self { Ok(model) } else { Err(not("a model")) }
    }

    pub fn wavefunction(&self) -> Result<&Arc<Wavefunction>> {
        if let Self::Wavefunction(file) = self { Ok(file) } else { Err(not("a wavefunction")) }
    }

    pub fn orbitals(&self) -> Result<&Rc<OrbitalSet>> {
        if let Self::Orbitals(set) = self { Ok(set) } else { Err(not("orbitals")) }
    }

    pub fn slice_facts(&self) -> Option<&SliceFacts> {
        if let Self::Slice(_, facts) = self { Some(facts) } else { None }
    }

    /// The memory that evicting it would free. Values for which this is 0 stay as long as their node does.
    pub fn bytes(&self) -> u64 {
        match self {
            Self::Image(image) | Self::Slice(image, _) => image.bytes(),
            Self::Template(template) => template.image().bytes(),
            Self::Scores(scores) => scores.bytes(),
            Self::Anchor(anchor) => anchor.bytes(),
            Self::Orbitals(set) => set.bytes() as u64,
            Self::Pixels(_)
            | Self::Matches(_)
            | Self::Standard(_)
            | Self::Study(_)
            | Self::Lesson(_)
            | Self::Model(_)
            | Self::Wavefunction(_) => 0,
        }
    }
}
