//! The units of work that steps come down to, and how each is run.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::SystemTime;

use super::SampleImage;
use crate::gpu::{GpuImage, Job, Timing, in_background};
use crate::named::Named;
use crate::ops::matching::{self, Listing, Scores};
use crate::ops::orbital::{self, OrbitalSet, Slice, SliceFacts};
use crate::ops::{copy, math, rank};
use crate::waves::Wavefunction;
use crate::{Error, FilterSettings, Image, MatchSettings, OrbitalSettings, Rect, Result, formats};

/// Changes when a file does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileStamp(Option<(u64, Option<SystemTime>)>);

impl FileStamp {
    pub fn of(path: &Path) -> Self {
        Self(path.metadata().ok().map(|metadata| (metadata.len(), metadata.modified().ok())))
    }
}

/// Equal operations on the same inputs give the same output.
#[derive(Clone, Debug, PartialEq)]
pub enum Operation {
    Read {
        path: PathBuf,
        page: u32,
        stamp: FileStamp,
    },
    Sample(SampleImage, u32),
    Upload(Image),
    Crop(Rect),
    /// Takes the image and perhaps a footprint.
    Filter(FilterSettings),
    Math {
        expression: String,
        names: Vec<String>,
    },
    /// Takes the scene, the templates and perhaps a mask.
    Score {
        settings: MatchSettings,
        templates: usize,
    },
    ReadWavefunction {
        path: Option<PathBuf>,
        stamp: Option<FileStamp>,
    },
    BuildOrbitals(OrbitalSettings),
    Slice(Slice),
    List {
        settings: MatchSettings,
        near_misses: usize,
    },
    /// A step that cannot be run as written.
    Fail(Error),
}

#[derive(Clone)]
pub struct Matched {
    pub map: Rc<Scores>,
    pub listing: Rc<Listing>,
}

impl Matched {
    pub fn notes(&self) -> impl Iterator<Item = &String> {
        self.map.notes.iter().chain(&self.listing.notes)
    }
}

/// What a step yields.
#[derive(Clone)]
pub struct Output {
    pub image: GpuImage,
    pub matched: Option<Matched>,
    pub sliced: Option<Rc<SliceFacts>>,
    /// The kernels chosen, if there was a choice.
    pub path: Option<&'static str>,
    pub timing: Timing,
}

/// What an operation yields. A step's last operation always yields an image.
#[derive(Clone)]
pub enum Product {
    Image(Rc<Output>),
    Wavefunction(Arc<Wavefunction>),
    Orbitals(Rc<OrbitalSet>),
}

impl Product {
    pub fn output(&self) -> Option<&Rc<Output>> {
        if let Self::Image(output) = self { Some(output) } else { None }
    }
}

impl Operation {
    /// Of the file as it is now.
    pub fn read(path: &Path, page: u32) -> Self {
        Self::Read { path: path.to_owned(), page, stamp: FileStamp::of(path) }
    }

    pub fn is_source(&self) -> bool {
        matches!(
            self,
            Self::Read { .. }
                | Self::Sample(..)
                | Self::Upload(_)
                | Self::ReadWavefunction { .. }
                | Self::BuildOrbitals(_)
        )
    }

    pub fn is_cleaning(&self) -> bool {
        matches!(self, Self::Filter(_) | Self::Math { .. })
    }

    pub async fn run(self, job: &mut Job, inputs: &[Product]) -> Result<Product> {
        let output = match (self, inputs) {
            (Self::ReadWavefunction { path, .. }, _) => {
                let read = move || formats::waves::read_or_sample(path.as_deref()).map(Arc::new);
                return Ok(Product::Wavefunction(in_background(read).await?));
            }
            (Self::BuildOrbitals(settings), [Product::Wavefunction(file)]) => {
                return Ok(Product::Orbitals(Rc::new(OrbitalSet::build(job, file, &settings).await?)));
            }
            (Self::Slice(slice), [Product::Orbitals(set)]) => {
                let (image, facts) = orbital::slice(job, set, &slice).await?;
                Output {
                    image,
                    matched: None,
                    path: Some(set.path_name()),
                    sliced: Some(Rc::new(facts)),
                    timing: job.take_timing(),
                }
            }
            (operation, _) => {
                operation.on_images(job, &inputs.iter().filter_map(Product::output).collect::<Vec<_>>()).await?
            }
        };
        Ok(Product::Image(Rc::new(output)))
    }

    async fn on_images(self, job: &mut Job, inputs: &[&Rc<Output>]) -> Result<Output> {
        let (mut matched, mut path, mut timing) = (None, None, Timing::default());
        let image = match self {
            Self::Fail(error) => return Err(error),
            Self::ReadWavefunction { .. } | Self::BuildOrbitals(_) | Self::Slice(_) => {
                unreachable!("the graph chains these")
            }
            Self::Read { path, page, .. } => {
                let image = in_background(move || formats::read(&path, page)).await?;
                GpuImage::upload(job, &image).await?
            }
            Self::Sample(sample, page) => {
                GpuImage::upload(job, &in_background(move || sample.decode(page)).await?).await?
            }
            Self::Upload(image) => GpuImage::upload(job, &image).await?,
            Self::Crop(rect) => {
                let part = copy::crop(job, &inputs[0].image, rect)?;
                job.launch().await?;
                part
            }
            Self::Filter(settings) => {
                let footprint = match inputs.get(1) {
                    Some(footprint) => Some(footprint.image.download(job).await?),
                    None => None,
                };
                let (image, chosen) = rank::filter(job, &inputs[0].image, footprint.as_ref(), &settings)?;
                path = Some(chosen.name());
                image
            }
            Self::Math { expression, names } => {
                let images: Vec<_> =
                    names.iter().zip(inputs).map(|(name, input)| (name.as_str(), &input.image)).collect();
                math::evaluate(job, &expression, &images)?
            }
            Self::Score { settings, templates } => {
                let images: Vec<_> = inputs.iter().map(|input| &input.image).collect();
                let map = Rc::new(
                    matching::score(
                        job,
                        images[0],
                        &images[1..=templates],
                        images.get(templates + 1).copied(),
                        &settings,
                    )
                    .await?,
                );
                path = Some(map.path_name());
                matched = Some(Matched { map: Rc::clone(&map), listing: Rc::default() });
                map.image.clone()
            }
            Self::List { settings, near_misses } => {
                let scored = &inputs[0];
                if let Some(Matched { map, .. }) = &scored.matched {
                    let listing = Rc::new(matching::list(job, map, &settings, near_misses).await?);
                    matched = Some(Matched { map: Rc::clone(map), listing });
                }
                (path, timing) = (scored.path, scored.timing.clone());
                scored.image.clone()
            }
        };
        job.run().await?;
        timing.add(&job.take_timing());
        Ok(Output { image, matched, sliced: None, path, timing })
    }
}
