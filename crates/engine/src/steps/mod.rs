//! The kinds of step. Each file has one kind: what a recipe says of it, and the operations that it comes down to.

pub mod align;
pub mod blobs;
pub mod crop;
pub mod filter;
pub mod held;
pub mod matching;
pub mod math;
pub mod objects;
pub mod orbital;
pub mod picture;
mod preprocessing;
pub mod projection;
pub mod surface;

use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};

pub use align::AlignStep;
pub use blobs::BlobsStep;
pub use crop::CropStep;
pub use filter::FilterStep;
pub use held::Held;
pub use matching::MatchStep;
use matchlight_core::objects::Column;
use matchlight_core::{Image, Result};
pub use math::MathStep;
pub use orbital::OrbitalStep;
pub use picture::Picture;
pub use projection::ProjectionStep;
use serde::{Deserialize, Serialize};

use crate::project::Source;
use crate::project::recipe::SampleImage;
use crate::{Builder, ColourRange, StepNodes};

/// What the engine, the project and the front ends need to know about a kind of step.
pub trait StepKind {
    /// The steps that it takes, each with the key that names it in a recipe file. The main one comes first.
    fn named_inputs(&self) -> Vec<(&'static str, &String)> {
        Vec::new()
    }

    /// Every place where it names another step, so that a step can be renamed.
    fn step_names_mut(&mut self) -> Vec<&mut String> {
        Vec::new()
    }

    /// Makes its nodes. Every step that it takes is known to be there.
    fn build(&self, builder: &Builder<'_>) -> Result<StepNodes>;

    /// Whether its image is its main input in a better state, so that it can be put between any two steps.
    fn is_preprocessing(&self) -> bool {
        false
    }

    /// Whether its result for one picture depends on the recipe's other pictures.
    fn takes_other_frames(&self) -> bool {
        false
    }

    /// Whether a pixel of its image may show another place than the same pixel of its input.
    fn moves_pixels(&self) -> bool {
        false
    }

    /// The columns of its table, if it lists objects.
    fn columns(&self) -> Option<Vec<Column>> {
        None
    }

    /// Whether its objects are linked into tracks from frame to frame.
    fn links_objects(&self) -> bool {
        false
    }

    /// The file that it reads.
    fn path(&self) -> Option<&Path> {
        None
    }

    /// Every path that it holds, so that they can be saved relative to the recipe.
    fn paths_mut(&mut self) -> Vec<&mut PathBuf> {
        Vec::new()
    }

    /// Which values get the two ends of the colours, if it has a main input.
    fn colour_range(&self) -> ColourRange {
        ColourRange::Stretched
    }
}

macro_rules! kinds_of_step {
    ($($(#[$attribute:meta])* $variant:ident($kind:ty),)+) => {
        /// What a step does. A recipe file names the variant, in lower case, as the step's `kind`.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::VariantNames)]
        #[serde(rename_all = "lowercase")]
        #[strum(serialize_all = "lowercase")]
        #[expect(clippy::large_enum_variant, reason = "a recipe has a handful of steps")]
        pub enum Action {
            $($(#[$attribute])* $variant($kind),)+
        }

        impl Deref for Action {
            type Target = dyn StepKind;

            fn deref(&self) -> &Self::Target {
                match self {
                    $(Self::$variant(kind) => kind,)+
                }
            }
        }

        impl DerefMut for Action {
            fn deref_mut(&mut self) -> &mut Self::Target {
                match self {
                    $(Self::$variant(kind) => kind,)+
                }
            }
        }

        $(impl From<$kind> for Action {
            fn from(kind: $kind) -> Self {
                Self::$variant(kind)
            }
        })+
    };
}

kinds_of_step! {
    /// A recipe file has three kinds for it: see [`picture::SavedPicture`].
    #[serde(skip)]
    Picture(Picture),
    Orbital(OrbitalStep),
    Projection(ProjectionStep),
    Align(AlignStep),
    Crop(CropStep),
    Filter(FilterStep),
    Math(MathStep),
    Match(MatchStep),
    Blobs(BlobsStep),
    /// Pixels in memory, which only recipes that are never saved have.
    #[serde(skip)]
    Held(Held),
}

impl Action {
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Picture::file(path, 0).into()
    }

    pub fn sample(sample: SampleImage) -> Self {
        Picture {
            source: Source::Sample { sample },
            page: 0,
        }
        .into()
    }

    pub fn embedded(pixels: Image) -> Self {
        Picture::embedded(pixels).into()
    }

    /// The picture, if the step only brings one in.
    pub fn picture(&self) -> Option<&Picture> {
        if let Self::Picture(picture) = self {
            Some(picture)
        } else {
            None
        }
    }

    /// The names of the steps that it takes, the main one first.
    pub fn inputs(&self) -> Vec<&String> {
        self.named_inputs().into_iter().map(|(_, step)| step).collect()
    }

    pub fn main_input(&self) -> Option<&String> {
        self.inputs().first().copied()
    }

    pub fn lists_objects(&self) -> bool {
        self.columns().is_some()
    }
}
