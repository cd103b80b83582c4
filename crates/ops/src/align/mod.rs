//! Brings a picture onto a reference, alone or as a frame of a movie.

mod chain;
mod chance;
mod grey;
mod levels;
mod pattern;
mod refine;
mod search;
mod slopes;
mod survey;

pub use chain::Chain;
use glam::DVec2;
pub use grey::{Mix, grey};
use levels::Pyramid;
use matchlight_core::choice::read_by_name;
use matchlight_core::{Result, Tracking};
use matchlight_gpu::{GpuImage, Job};
use search::{CLEAR, Effort, Pair, Trial};
use strum::{Display, IntoStaticStr, VariantArray};
pub use survey::{Sample, Survey, samples_of};

use super::warp::{Outside, Transform, warp};

/// How a picture may be moved to lie on its reference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Alignment {
    /// A shift across and down.
    #[default]
    Shift,
    /// A shift, a turn by any angle, and a scale from 0.7 to 1.4.
    Similarity,
}

read_by_name!(Alignment);

/// How a picture lay, compared with its reference.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fit {
    /// How far to the right and down the reference's centre had moved, in pixels.
    pub shift: [f64; 2],
    /// Degrees, counter-clockwise on screen.
    pub angle: f64,
    /// The picture's size over the reference's.
    pub scale: f64,
    /// The correlation of the two pictures' slopes, once aligned.
    pub score: f64,
    /// `Found`, `Doubtful`, or `Lost` if nothing fitted and the picture was left as it lay.
    pub status: Tracking,
    is_turned: bool,
}

impl Fit {
    #[doc(hidden)]
    pub fn note(&self) -> Option<&'static str> {
        match (self.status, self.is_turned) {
            (Tracking::Lost, true) => Some(
                "a picture has turned or changed its size, so it is left as it lies. Align it with --model similarity.",
            ),
            (_, true) => Some(
                "a picture has turned or changed its size, which a shift cannot undo. Align it with --model similarity.",
            ),
            (Tracking::Lost, _) => Some("a picture that does not resemble the reference is left as it lies."),
            (Tracking::Doubtful, _) => Some("a picture resembles the reference only faintly, so check its alignment."),
            _ => None,
        }
    }
}

/// How a picture lies. Its transform takes a place of the reference to the picture.
#[derive(Clone, Copy)]
pub struct Placement {
    transform: Transform,
    score: f64,
    status: Tracking,
    /// A shift was asked for, and a turn or a change of size would fit better.
    is_turned: bool,
}

impl Placement {
    /// That of the reference itself.
    pub const SAME: Self = Self {
        transform: Transform::IDENTITY,
        score: 1.0,
        status: Tracking::Found,
        is_turned: false,
    };

    /// A fit that is not believed moves nothing.
    fn new(trial: &Trial, is_turned: bool) -> Self {
        Self {
            transform: if trial.is_believed() {
                trial.transform
            } else {
                Transform::IDENTITY
            },
            score: trial.score,
            status: if is_turned && trial.is_believed() {
                Tracking::Doubtful
            } else {
                trial.status
            },
            is_turned,
        }
    }

    /// The picture in the place of a reference of this size. What it does not cover is 0.
    pub fn apply(&self, job: &mut Job, image: &GpuImage, size: [u32; 2]) -> Result<(GpuImage, Fit)> {
        let (centre, transform) = ((DVec2::from(size.map(f64::from)) - 1.0) / 2.0, self.transform);
        let fit = Fit {
            shift: (transform.apply(centre) - centre).into(),
            angle: 0.0 - transform.turn.to_angle().to_degrees(),
            scale: transform.turn.length(),
            score: self.score,
            status: self.status,
            is_turned: self.is_turned,
        };
        Ok((warp(job, image, transform, size, Outside::Zero)?, fit))
    }
}

/// What all pictures that are fitted to one another have in common.
#[derive(Clone)]
struct Fitter {
    alignment: Alignment,
    mix: Mix,
    pattern: Option<GpuImage>,
    levels: usize,
}

impl Fitter {
    fn new(reference: &GpuImage, alignment: Alignment, mix: Mix) -> Self {
        let coarsest = if alignment == Alignment::Shift { 512 } else { 256 };
        let [width, height] = reference.layout().size();
        let halvings = (0..16).take_while(|&k| width.max(height) >> k > coarsest && width.min(height) >> k >= 96);
        Self {
            alignment,
            mix,
            pattern: None,
            levels: halvings.count() + 1,
        }
    }

    async fn pyramid(&self, job: &mut Job, image: &GpuImage) -> Result<Pyramid> {
        let grey = grey(job, image, self.mix, self.pattern.as_ref())?;
        Pyramid::new(job, &grey, self.levels).await
    }

    fn pair<'a>(&self, reference: &'a Pyramid, picture: &'a Pyramid) -> Pair<'a> {
        Pair {
            reference,
            picture,
            alignment: self.alignment,
        }
    }
}

/// A reference, made ready for any number of pictures that have nothing to do with one another.
pub struct ReferencePyramid {
    image: GpuImage,
    on_channel: Option<u32>,
    fitter: Fitter,
    pyramid: Pyramid,
}

impl ReferencePyramid {
    pub async fn new(job: &mut Job, image: &GpuImage, alignment: Alignment, on_channel: Option<u32>) -> Result<Self> {
        let fitter = Fitter::new(image, alignment, on_channel.map(Mix::of_channel).unwrap_or_default());
        Ok(Self {
            image: image.clone(),
            on_channel,
            pyramid: fitter.pyramid(job, image).await?,
            fitter,
        })
    }

    pub fn bytes(&self) -> u64 {
        self.pyramid.bytes()
    }

    /// The fit on another mix of the channels.
    async fn fit_on(&self, job: &mut Job, image: &GpuImage, mix: Mix) -> Result<Trial> {
        let fitter = Fitter::new(&self.image, self.fitter.alignment, mix);
        let (reference, picture) = (
            fitter.pyramid(job, &self.image).await?,
            fitter.pyramid(job, image).await?,
        );
        let pair = fitter.pair(&reference, &picture);
        let trial = pair.search(job, Transform::IDENTITY, Effort::Full).await?;
        pair.polished(job, trial).await
    }

    async fn place(&self, job: &mut Job, image: &GpuImage) -> Result<Placement> {
        let mut mix = Mix::chosen(self.on_channel, image.layout())?;
        if *image == self.image {
            return Ok(Placement::SAME);
        }
        let picture = self.fitter.pyramid(job, image).await?;
        let pair = self.fitter.pair(&self.pyramid, &picture);
        let mut trial = pair.search(job, Transform::IDENTITY, Effort::Full).await?;
        trial = pair.polished(job, trial).await?;
        let has_choice = self.on_channel.is_none() && image.layout().channels == self.image.layout().channels;
        let (both, alignment) = ([[&self.image, image]], self.fitter.alignment);
        if has_choice && !trial.is_beyond_doubt() {
            mix = survey::weigh_channels(job, &both, alignment).await?;
            if mix != self.fitter.mix {
                let weighed = self.fit_on(job, image, mix).await?;
                trial = if weighed.is_believed() { weighed } else { trial };
            }
        }
        if !trial.is_certain() && survey::spikes_move(job, &both, alignment, mix).await? {
            mix.keeps_spikes = true;
            trial = self.fit_on(job, image, mix).await?;
        }
        let is_turned = trial.status != Tracking::Found && pair.has_turned(job, &trial, CLEAR, Effort::Full).await?;
        Ok(Placement::new(&trial, is_turned))
    }

    /// The picture in the reference's place and size. What it does not cover is 0.
    pub async fn align(&self, job: &mut Job, image: &GpuImage) -> Result<(GpuImage, Fit)> {
        self.place(job, image).await?.apply(job, image, self.pyramid.size())
    }
}

/// Launches the kernels, on a device whose results are all zero and so would end an alignment early.
#[cfg(feature = "testing")]
pub async fn dry_run(job: &mut Job, image: &GpuImage) -> Result<()> {
    let pattern = grey(job, image, Mix::default(), None)?;
    let rest = grey(job, image, Mix::default(), Some(&pattern))?;
    let level = &Pyramid::new(job, &rest, 2).await?.0[0];
    refine::refine(job, level, level, Transform::IDENTITY, true, true)
        .await
        .map(drop)
}
