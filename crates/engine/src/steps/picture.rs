//! Brings a picture in: from a file, from the samples, or from pixels that the recipe holds.

use std::cell::RefCell;
use std::hash::{DefaultHasher, Hash};
use std::path::{Path, PathBuf};

use matchlight_core::choice::is_default;
use matchlight_core::formats::{FileVersion, Page, Wanted};
use matchlight_core::{Image, Result, formats};
use matchlight_gpu::{Gpu, GpuImage};
use serde::{Deserialize, Serialize};

use crate::decoding::{DecodedFrame, PendingUpload};
use crate::operation::Role;
use crate::project::recipe::{Reading, SampleImage, embedded};
use crate::project::{Frame, Source};
use crate::steps::StepKind;
use crate::{Builder, Input, Inputs, Operation, Run, StepNodes};

/// One page of a source.
#[derive(Clone, Debug)]
pub struct Picture {
    pub source: Source,
    pub page: u32,
}

/// A pasted picture is the same whatever it is called.
impl PartialEq for Picture {
    fn eq(&self, other: &Self) -> bool {
        self.page == other.page
            && match (self.pixels(), other.pixels()) {
                (Some(pixels), Some(others)) => pixels == others,
                _ => self.source == other.source,
            }
    }
}

impl Picture {
    pub fn file(path: impl Into<PathBuf>, page: u32) -> Self {
        Self {
            source: Source::path(path),
            page,
        }
    }

    pub fn embedded(pixels: Image) -> Self {
        Self {
            source: Source::Pasted {
                name: String::new(),
                pixels,
            },
            page: 0,
        }
    }

    /// The pixels, if the recipe holds them.
    pub fn pixels(&self) -> Option<&Image> {
        if let Source::Pasted { pixels, .. } = &self.source {
            Some(pixels)
        } else {
            None
        }
    }

    /// The picture's source, for a list of pictures. Pixels that the recipe holds are listed under `name`.
    pub fn source_named(&self, name: &str) -> Source {
        match self.pixels() {
            Some(pixels) => Source::Pasted {
                name: name.into(),
                pixels: pixels.clone(),
            },
            None => self.source.clone(),
        }
    }

    pub fn read(&self, wanted: &Wanted) -> Result<Page> {
        match &self.source {
            Source::Path { path } => formats::read(path, self.page, wanted),
            Source::Sample { sample } => sample.decode(self.page).map(Page::from),
            Source::Pasted { pixels, .. } => Ok(pixels.clone().into()),
        }
    }

    /// The node that brings it in, with its file as the plan has seen it.
    pub(super) fn load(&self, builder: &Builder<'_>, channels: Wanted) -> Input<GpuImage> {
        let version = self.path().map(|path| builder.plan.versions.of(path));
        builder.add(Load::new(self.clone(), version.unwrap_or_default(), channels))
    }
}

impl StepKind for Picture {
    fn build(&self, builder: &Builder<'_>) -> Result<StepNodes> {
        Ok(self.load(builder, builder.plan.recipe.wanted_by(builder.step)).into())
    }

    fn path(&self) -> Option<&Path> {
        self.source.as_path()
    }

    fn paths_mut(&mut self) -> Vec<&mut PathBuf> {
        self.source.as_path_mut().into_iter().collect()
    }
}

/// Decodes a picture and uploads it.
#[derive(Clone)]
pub struct Load {
    pub picture: Picture,
    version: FileVersion,
    channels: Wanted,
    /// A scan that has decoded the picture ahead leaves it here.
    pub decoded: RefCell<Option<DecodedFrame>>,
}

impl PartialEq for Load {
    fn eq(&self, other: &Self) -> bool {
        self.version == other.version && self.channels == other.channels && self.picture == other.picture
    }
}

impl Load {
    fn new(picture: Picture, version: FileVersion, channels: Wanted) -> Self {
        // Only a file's channels can be chosen.
        let channels = if picture.path().is_some() {
            channels
        } else {
            Wanted::Usual
        };
        Self {
            picture,
            version,
            channels,
            decoded: RefCell::default(),
        }
    }

    pub fn of_frame(frame: &Frame, reading: &Reading) -> Self {
        Self::new(frame.picture(), frame.version, reading.wanted())
    }

    /// Another frame, with the same channels.
    pub fn of_other(&self, frame: &Frame) -> Self {
        Self::new(frame.picture(), frame.version, self.channels.clone())
    }

    /// Starts to decode it on another thread.
    pub fn start_decoding(&self, gpu: &Gpu) -> PendingUpload {
        let (picture, channels) = (self.picture.clone(), self.channels.clone());
        PendingUpload::new(gpu, move || picture.read(&channels))
    }
}

impl Operation for Load {
    type Output = GpuImage;

    const ROLE: Role = Role::Source;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        Vec::new()
    }

    fn hash_settings(&self, state: &mut DefaultHasher) {
        (
            self.picture.path(),
            self.picture.page,
            self.picture.pixels().map(Image::layout),
        )
            .hash(state);
    }

    async fn run(&self, run: &mut Run) -> Result<GpuImage> {
        let decoded = match (self.decoded.take(), self.picture.pixels()) {
            (Some(decoded), _) => decoded,
            (None, Some(pixels)) => DecodedFrame::of(pixels.clone().into()),
            (None, None) => {
                let pending = self.start_decoding(run.job.gpu());
                pending.decoded().await.map_err(|error| error.of_key("path"))?
            }
        };
        decoded.upload(run).await
    }
}

/// A [`Picture`] as a recipe file has it, where each kind of source is a kind of step.
#[derive(Serialize, Deserialize, strum::VariantNames)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
#[strum(serialize_all = "lowercase")]
pub enum SavedPicture {
    File {
        path: PathBuf,
        #[serde(default, skip_serializing_if = "is_default")]
        page: u32,
    },
    Sample {
        image: SampleImage,
        #[serde(default, skip_serializing_if = "is_default")]
        page: u32,
    },
    Embedded {
        #[serde(with = "embedded")]
        pixels: Image,
    },
}

impl From<Picture> for SavedPicture {
    fn from(Picture { source, page }: Picture) -> Self {
        match source {
            Source::Path { path } => Self::File { path, page },
            Source::Sample { sample } => Self::Sample { image: sample, page },
            Source::Pasted { pixels, .. } => Self::Embedded { pixels },
        }
    }
}

impl From<SavedPicture> for Picture {
    fn from(saved: SavedPicture) -> Self {
        match saved {
            SavedPicture::File { path, page } => Self::file(path, page),
            SavedPicture::Sample { image, page } => Self {
                source: Source::Sample { sample: image },
                page,
            },
            SavedPicture::Embedded { pixels } => Self::embedded(pixels),
        }
    }
}
