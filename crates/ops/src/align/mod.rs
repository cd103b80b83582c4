//! Brings a picture onto a reference.
//!
//! Both are blurred and halved into levels. On the coarsest, parts of the reference are matched to get a start. Least
//! squares over all the pixels that the two share then refine it, level by level.

mod levels;
mod refine;

use glam::DVec2;
use levels::{Level, levels};
use matchlight_core::choice::read_by_name;
use matchlight_core::{ErrorKind, Rect, Result, Tracking};
use matchlight_gpu::{GpuImage, Job};
use refine::{Trial, refine};
use strum::{Display, IntoStaticStr, VariantArray};

use super::copy;
use super::matching::{self, Template};
use super::warp::{Outside, Transform, warp};
use crate::{MatchSettings, Span};

const SCALES: Span = Span::new(0.7, 1.4);
/// Scores: at the first no other start is tried, below the second a fit is doubtful, and below the third it is none.
const CERTAIN: f64 = 0.9;
const CLEAR: f64 = 0.5;
const LEAST: f64 = 0.3;
/// Over few pixels, chance reaches a higher score: this number over the root of their count.
const CHANCE: f64 = 14.0;
/// Of fits that score this much alike, as on a lattice, the smallest move is taken.
const TIE: f64 = 0.03;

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
}

impl Fit {
    #[doc(hidden)]
    pub fn note(&self) -> Option<&'static str> {
        match self.status {
            Tracking::Lost => Some("a picture that does not resemble the reference is left as it lies."),
            Tracking::Doubtful => Some("a picture resembles the reference only faintly, so check its alignment."),
            _ => None,
        }
    }
}

/// A reference, made ready for any number of pictures.
pub struct ReferencePyramid {
    image: GpuImage,
    alignment: Alignment,
    levels: Vec<Level>,
}

impl ReferencePyramid {
    pub async fn new(job: &mut Job, image: &GpuImage, alignment: Alignment) -> Result<Self> {
        let coarsest = if alignment == Alignment::Shift { 512 } else { 256 };
        let [width, height] = image.layout().size();
        let halvings = (0..16)
            .take_while(|&k| width.max(height) >> k > coarsest && width.min(height) >> k >= 96)
            .count();
        Ok(Self {
            image: image.clone(),
            alignment,
            levels: levels(job, image, halvings + 1).await?,
        })
    }

    pub fn bytes(&self) -> u64 {
        self.levels.iter().map(|level| level.image.bytes()).sum()
    }

    /// Where a part of the reference lies in the picture, if it is found.
    async fn start_from(&self, job: &mut Job, level: usize, picture: &Level, part: Rect) -> Result<Option<Transform>> {
        let mut settings = MatchSettings::default();
        if self.alignment == Alignment::Similarity {
            (settings.angles, settings.scales) = (Some(Span::new(-180.0, 180.0)), Some(SCALES));
        }
        let template = Template::new(copy::crop(job, &self.levels[level].image, part)?, None);
        let scores = match matching::score(job, &picture.image, &[&template], &(&settings).into(), None).await {
            // The part does not fit in the picture, or has gaps.
            Err(error) if error.kind() == ErrorKind::Input => return Ok(None),
            scores => scores?,
        };
        let peaks = matching::peaks(job, &scores, &[0], LEAST as f32, 16).await?;
        let centre = DVec2::from(part.origin().map(f64::from)) + (DVec2::from(part.size().map(f64::from)) - 1.0) / 2.0;
        let ties = peaks
            .iter()
            .take_while(|peak| f64::from(peaks[0].score - peak.score) <= TIE);
        let effort = |peak: &&matchlight_core::Match| {
            peak.distance_to(centre.into()) + peak.angle.abs().to_radians() * peak.size()
        };
        Ok(ties.min_by(|a, b| effort(a).total_cmp(&effort(b))).map(|peak| {
            Transform::taking(
                centre,
                peak.centre().into(),
                peak.scale * DVec2::from_angle(-peak.angle.to_radians()),
            )
        }))
    }

    /// The best fit on one level: from where the picture lies, or from the reference's middle or a quarter of it.
    async fn search(&self, job: &mut Job, level: usize, picture: &Level) -> Result<Trial> {
        let (reference, turns) = (&self.levels[level], self.alignment == Alignment::Similarity);
        let [width, height] = reference.image.layout().size();
        let mut best = refine(job, reference, picture, Transform::IDENTITY, turns, false).await?;
        for [left, top, side] in [[4, 4, 8], [1, 1, 7], [8, 8, 7], [8, 1, 7], [1, 8, 7]] {
            let part = Rect::new(
                width * left / 16,
                height * top / 16,
                width * side / 16,
                height * side / 16,
            );
            if best.score >= CERTAIN || part.width.min(part.height) < 4 {
                break;
            }
            let Some(start) = self.start_from(job, level, picture, part).await? else {
                continue;
            };
            let trial = refine(job, reference, picture, start, turns, false).await?;
            if status_of(&trial) == Tracking::Found && trial.transform.offset.distance(best.transform.offset) < 1.0 {
                break;
            }
            if status_of(&trial) != Tracking::Lost
                && (trial.score > best.score + TIE || status_of(&best) == Tracking::Lost)
            {
                best = trial;
            }
        }
        Ok(best)
    }

    async fn fit(&self, job: &mut Job, image: &GpuImage) -> Result<Trial> {
        let (pictures, turns) = (
            levels(job, image, self.levels.len()).await?,
            self.alignment == Alignment::Similarity,
        );
        let mut top = pictures.len() - 1;
        let mut found = self.search(job, top, &pictures[top]).await?;
        // A fine pattern is gone from the coarse levels.
        if status_of(&found) == Tracking::Lost && top > 0 && !turns {
            top = 0;
            found = self.search(job, 0, &pictures[0]).await?;
        }
        if status_of(&found) == Tracking::Lost {
            return Ok(Trial {
                transform: Transform::IDENTITY,
                ..found
            });
        }
        for level in (0..top.max(1)).rev() {
            let start = found.transform.enlarged(if top == 0 { 1.0 } else { 2.0 });
            found.transform = refine(job, &self.levels[level], &pictures[level], start, turns, level == 0)
                .await?
                .transform;
        }
        Ok(found)
    }

    /// The picture in the reference's place and size. What it does not cover is 0.
    pub async fn align(&self, job: &mut Job, image: &GpuImage) -> Result<(GpuImage, Fit)> {
        let found = if *image == self.image {
            Trial {
                transform: Transform::IDENTITY,
                score: 1.0,
                pixels: f64::INFINITY,
            }
        } else {
            self.fit(job, image).await?
        };
        let (size, transform) = (self.image.layout().size(), found.transform);
        let centre = (DVec2::from(size.map(f64::from)) - 1.0) / 2.0;
        let fit = Fit {
            shift: (transform.apply(centre) - centre).into(),
            angle: 0.0 - transform.turn.to_angle().to_degrees(),
            scale: transform.turn.length(),
            score: found.score,
            status: status_of(&found),
        };
        Ok((warp(job, image, transform, size, Outside::Zero)?, fit))
    }
}

fn status_of(trial: &Trial) -> Tracking {
    if trial.score < (CHANCE / trial.pixels.sqrt()).clamp(LEAST, CERTAIN) {
        Tracking::Lost
    } else if trial.score < CLEAR {
        Tracking::Doubtful
    } else {
        Tracking::Found
    }
}

/// Launches the kernels, on a device whose results are all zero and so would end an alignment early.
#[cfg(feature = "testing")]
pub async fn dry_run(job: &mut Job, image: &GpuImage) -> Result<()> {
    let levels = levels(job, image, 2).await?;
    refine(job, &levels[0], &levels[0], Transform::IDENTITY, true, true)
        .await
        .map(drop)
}
