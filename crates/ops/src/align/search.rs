//! Fits one picture to another.
//!
//! On the coarsest level, parts of the reference are matched to get a start. Least squares over all the pixels that the
//! two share then refine it, level by level.

use glam::DVec2;
use matchlight_core::background::in_background;
use matchlight_core::{ErrorKind, Match, Rect, Result, Tracking};
use matchlight_gpu::Job;

use super::Alignment;
use super::chance::{Rivals, rivals};
use super::levels::Pyramid;
use super::refine::{Refined, refine};
use super::slopes::Agreement;
use crate::matching::{self, Template};
use crate::warp::Transform;
use crate::{MatchSettings, Span, copy};

const SCALES: Span = Span::new(0.7, 1.4);
/// From this score on, no other start is tried.
pub const CERTAIN: f64 = 0.9;
/// Below this score, a fit is doubtful.
pub const CLEAR: f64 = 0.5;
/// Below these scores there is no fit: one that has rivals, and one that has none.
const LEAST: f64 = 0.3;
const LEAST_UNRIVALLED: f64 = 0.1;
/// Over few pixels, noise reaches a higher score: this number over the root of their count.
const CHANCE: f64 = 14.0;
/// A fit with one of these scores cannot be chance if it rests on so many blocks of the picture.
const BEYOND_CHANCE: [(f64, f64); 2] = [(CLEAR, 24.0), (CERTAIN, 10.0)];
/// Another peak with this share of a fit's height is its rival. Any two features fit once turned and scaled, so there
/// the second share applies.
const RIVAL: f32 = 0.45;
const FAINT_RIVAL: f32 = 0.28;
/// A fit with rivals is believed if one of them would lie as near the expected place less often than this.
const RARELY: f64 = 0.01;
/// Of fits that score this much alike, as on a lattice, the smallest move is taken.
const TIE: f64 = 0.03;
/// The middle of the reference and its quarters, as the left, the top and the side in sixteenths.
const PARTS: [[u32; 3]; 5] = [[4, 4, 8], [1, 1, 7], [8, 8, 7], [8, 1, 7], [1, 8, 7]];
/// A turn that moves the picture's rim by fewer pixels does not matter.
const LEAST_TURN: f64 = 1.0;

/// A fit that has been judged. Its transform is between the finest levels.
#[derive(Clone, Copy, Debug)]
pub struct Trial {
    pub transform: Transform,
    pub score: f64,
    pub status: Tracking,
    /// The level on which it was found.
    level: usize,
    rivals: Option<Rivals>,
}

impl Trial {
    pub fn is_believed(&self) -> bool {
        self.status != Tracking::Lost
    }

    pub fn is_certain(&self) -> bool {
        self.is_believed() && self.score >= CERTAIN
    }

    /// Whether it rests on so much that no other fit need be thought of.
    pub fn is_beyond_doubt(&self) -> bool {
        self.is_certain() && self.rivals.is_none()
    }

    /// Whether it is believed wherever it was expected.
    pub fn is_unrivalled(&self) -> bool {
        self.is_believed() && self.rivals.is_none_or(|rivals| rivals.density == 0.0)
    }

    /// Whether no other fit has even a faint claim.
    pub fn stands_alone(&self) -> bool {
        self.is_believed() && self.rivals.is_none_or(|rivals| rivals.highest < FAINT_RIVAL)
    }

    fn is_settled(&self) -> bool {
        let is_highest = self.rivals.is_some_and(|rivals| rivals.better.is_none());
        self.is_certain() || (self.is_unrivalled() && is_highest)
    }

    fn or_better(self, other: Self) -> Self {
        let is_better = other.score > self.score + TIE || !self.is_believed();
        if other.is_believed() && is_better { other } else { self }
    }
}

/// How far a search goes before it gives up.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// The pictures share their middles, or there is no fit.
    Brief,
    Full,
}

#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub reference: &'a Pyramid,
    pub picture: &'a Pyramid,
    pub alignment: Alignment,
}

/// The size of a level's pixel.
fn pixel_of(level: usize) -> f64 {
    f64::from(1 << level)
}

impl Pair<'_> {
    fn turns(&self) -> bool {
        self.alignment == Alignment::Similarity
    }

    /// The side of the coarsest level's pixel.
    pub fn coarse_pixel(&self) -> f64 {
        pixel_of(self.reference.top())
    }

    /// The most that two transforms differ by within the reference, in pixels.
    pub fn distance(&self, a: Transform, b: Transform) -> f64 {
        a.distance_to(b, self.reference.size())
    }

    async fn refined(&self, job: &mut Job, level: usize, start: Transform, is_final: bool) -> Result<Refined> {
        let (reference, picture) = (&self.reference.0[level], &self.picture.0[level]);
        let start = start.enlarged(pixel_of(level).recip());
        let mut refined = refine(job, reference, picture, start, self.turns(), is_final).await?;
        refined.transform = refined.transform.enlarged(pixel_of(level));
        Ok(refined)
    }

    async fn rivals(&self, job: &mut Job, level: usize, transform: Transform) -> Result<Rivals> {
        let reference = self.reference.0[level].slopes(job).await?;
        let picture = self.picture.0[level].slopes(job).await?;
        let transform = transform.enlarged(pixel_of(level).recip());
        let share = if self.turns() { FAINT_RIVAL } else { RIVAL };
        in_background(move || Ok(rivals(&reference, &picture, transform, share))).await
    }

    /// How the coarsest levels agree under a transform.
    pub async fn agreement(&self, job: &mut Job, transform: Transform) -> Result<Agreement> {
        let top = self.reference.top();
        let reference = self.reference.0[top].slopes(job).await?;
        let picture = self.picture.0[top].slopes(job).await?;
        in_background(move || Ok(reference.agreement(&picture, transform.enlarged(pixel_of(top).recip())))).await
    }

    /// The fit nearest to `start`, judged against chance.
    async fn trial(&self, job: &mut Job, level: usize, start: Transform, expected: Transform) -> Result<Trial> {
        let Refined {
            transform,
            score,
            pixels,
            blocks,
        } = self.refined(job, level, start, false).await?;
        let (mut is_believed, mut rivals) = (score >= (CHANCE / pixels.sqrt()).clamp(LEAST_UNRIVALLED, CERTAIN), None);
        if is_believed && !BEYOND_CHANCE.iter().any(|least| score >= least.0 && blocks >= least.1) {
            let density = rivals.insert(self.rivals(job, level, transform).await?).density;
            let reach = self.distance(transform, expected) / pixel_of(level) + 1.0;
            is_believed = density == 0.0 || (score >= LEAST && density * std::f64::consts::PI * reach * reach < RARELY);
        }
        let status = match is_believed {
            false => Tracking::Lost,
            true if score < CLEAR => Tracking::Doubtful,
            true => Tracking::Found,
        };
        Ok(Trial {
            transform,
            score,
            status,
            level,
            rivals,
        })
    }

    /// The fit nearest to where it is expected, on the coarsest level.
    pub async fn near(&self, job: &mut Job, expected: Transform) -> Result<Trial> {
        self.trial(job, self.reference.top(), expected, expected).await
    }

    /// Where a part of the reference lies in the picture, if it is found.
    async fn start_from_part(&self, job: &mut Job, level: usize, part: [u32; 3]) -> Result<Option<Transform>> {
        let (reference, picture) = (&self.reference.0[level].image, &self.picture.0[level].image);
        let ([left, top, side], [width, height]) = (part, reference.layout().size());
        let part = Rect::new(
            width * left / 16,
            height * top / 16,
            width * side / 16,
            height * side / 16,
        );
        if part.width.min(part.height) < 4 {
            return Ok(None);
        }
        let mut settings = MatchSettings::default();
        if self.turns() {
            (settings.angles, settings.scales) = (Some(Span::new(-180.0, 180.0)), Some(SCALES));
        }
        let template = Template::new(copy::crop(job, reference, part)?, None);
        let scores = match matching::score(job, picture, &[&template], &(&settings).into(), None).await {
            // The part does not fit in the picture, or has gaps.
            Err(error) if error.kind() == ErrorKind::Input => return Ok(None),
            scores => scores?,
        };
        let peaks = matching::peaks(job, &scores, &[0], LEAST as f32, 16).await?;
        let centre = DVec2::from(part.origin().map(f64::from)) + (DVec2::from(part.size().map(f64::from)) - 1.0) / 2.0;
        let ties = peaks
            .iter()
            .take_while(|peak| f64::from(peaks[0].score - peak.score) <= TIE);
        let effort = |peak: &&Match| peak.distance_to(centre.into()) + peak.angle.abs().to_radians() * peak.size();
        Ok(ties.min_by(|a, b| effort(a).total_cmp(&effort(b))).map(|peak| {
            let turn = peak.scale * DVec2::from_angle(-peak.angle.to_radians());
            Transform::taking(centre, peak.centre().into(), turn).enlarged(pixel_of(level))
        }))
    }

    /// The highest peak of the cross-correlation. It serves where features are too few for a part to hold several.
    async fn start_from_features(&self, job: &mut Job, level: usize, from: Transform) -> Result<Option<Transform>> {
        let better = self.rivals(job, level, from).await?.better;
        Ok(better.map(|shift| Transform::shift(shift * pixel_of(level)).then(from)))
    }

    async fn search_level(&self, job: &mut Job, level: usize, expected: Transform, effort: Effort) -> Result<Trial> {
        let mut best = self.trial(job, level, expected, expected).await?;
        let quarters = PARTS[1..].iter().filter(|_| effort == Effort::Full);
        for part in [Some(&PARTS[0]), None].into_iter().chain(quarters.map(Some)) {
            let start = match part {
                _ if best.is_settled() => break,
                Some(&part) => self.start_from_part(job, level, part).await?,
                None => self.start_from_features(job, level, expected).await?,
            };
            let Some(start) = start else { continue };
            let trial = self.trial(job, level, start, expected).await?;
            let is_confirmed = self.distance(trial.transform, best.transform) < pixel_of(level);
            if trial.status == Tracking::Found && best.is_believed() && is_confirmed {
                break;
            }
            best = best.or_better(trial);
        }
        Ok(best)
    }

    /// The best fit, which has yet to be [polished](Self::polished).
    pub async fn search(&self, job: &mut Job, expected: Transform, effort: Effort) -> Result<Trial> {
        let top = self.reference.top();
        let found = self.search_level(job, top, expected, effort).await?;
        // A fine pattern is gone from the coarse levels.
        if !found.is_believed() && top > 0 && !self.turns() && effort == Effort::Full {
            return self.search_level(job, 0, expected, effort).await;
        }
        Ok(found)
    }

    /// Follows a fit down to the finest level.
    pub async fn polished(&self, job: &mut Job, mut trial: Trial) -> Result<Trial> {
        if trial.is_believed() {
            for level in (0..trial.level.max(1)).rev() {
                trial.transform = self.refined(job, level, trial.transform, level == 0).await?.transform;
            }
        }
        Ok(trial)
    }

    /// Whether a shift fits as poorly as `trial` does because the picture has turned or changed its size, so that it
    /// would otherwise score at least `least`. Only with full effort is a turn of more than a few degrees found.
    pub async fn has_turned(&self, job: &mut Job, trial: &Trial, least: f64, effort: Effort) -> Result<bool> {
        if self.turns() {
            return Ok(false);
        }
        let turning = Self {
            alignment: Alignment::Similarity,
            ..*self
        };
        let mut turned = turning.near(job, trial.transform).await?;
        if !turned.is_believed() && effort == Effort::Full {
            turned = turning.search(job, trial.transform, Effort::Brief).await?;
        }
        let at_rim = turned.transform.turn.distance(DVec2::X) * f64::from(self.reference.size()[0]) / 2.0;
        let is_better = !trial.is_believed() || turned.score > trial.score + 0.1;
        Ok(turned.is_unrivalled() && turned.score >= least && is_better && at_rim >= LEAST_TURN)
    }
}
