//! The units of work that steps come down to, and how each is run.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use super::SampleImage;
use crate::gpu::{GpuImage, Job, Timing, in_background};
use crate::named::Named;
use crate::ops::{copy, math, rank};
use crate::ops::matching::{self, Listing, ScoreMap};
use crate::{Error, FilterSettings, Image, MatchSettings, Rect, Result, formats};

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
    Read { path: PathBuf, page: u32, stamp: FileStamp },
    Sample(SampleImage),
    Upload(Image),
    Crop(Rect),
    /// Takes the image and perhaps a footprint.
    Filter(FilterSettings),
    Math { expression: String, names: Vec<String> },
    /// Takes the scene, the template and perhaps a mask.
    Score(MatchSettings),
    List { settings: MatchSettings, near_misses: usize },
    /// A step that cannot be run as written.
    Fail(Error),
}

#[derive(Clone)]
pub struct Matched {
    pub map: Rc<ScoreMap>,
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
    /// The kernels chosen, if there was a choice.
    pub path: Option<&'static str>,
    pub timing: Timing,
}

impl Operation {
    pub fn is_source(&self) -> bool {
        matches!(self, Self::Read { .. } | Self::Sample(_) | Self::Upload(_))
    }

    pub fn is_cleaning(&self) -> bool {
        matches!(self, Self::Filter(_) | Self::Math { .. })
    }

    pub async fn run(self, job: &mut Job, inputs: &[Rc<Output>]) -> Result<Output> {
        let (mut matched, mut path, mut timing) = (None, None, Timing::default());
        let image = match self {
            Self::Fail(error) => return Err(error),
            Self::Read { path, page, .. } => {
                let image = in_background(move || formats::read(&path, page)).await?;
                GpuImage::upload(job, &image).await?
            }
            Self::Sample(sample) => GpuImage::upload(job, &in_background(move || sample.decode()).await?).await?,
            Self::Upload(image) => GpuImage::upload(job, &image).await?,
            Self::Crop(rect) => copy::crop(job, &inputs[0].image, rect)?,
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
                let images: Vec<_> = names.iter().zip(inputs).map(|(name, input)| (name.as_str(), &input.image)).collect();
                math::evaluate(job, &expression, &images)?
            }
            Self::Score(settings) => {
                let mask = inputs.get(2).map(|mask| &mask.image);
                let problem = matching::reconcile(job, &inputs[0].image, &inputs[1].image, mask, &settings).await?;
                let map = Rc::new(matching::score(job, problem, settings.path).await?);
                path = Some(map.path.name());
                matched = Some(Matched { map: Rc::clone(&map), listing: Rc::default() });
                map.scores.clone()
            }
            Self::List { settings, near_misses } => {
                settings.check()?;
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
        Ok(Output { image, matched, path, timing })
    }
}
