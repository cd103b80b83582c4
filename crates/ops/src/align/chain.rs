//! Aligns the frames of a movie in turn, each with the help of the one before.
//!
//! A frame is fitted to the reference wherever that works, so errors do not add up. Its neighbour says where to look, and
//! rules out fits that would make it jump. Once the reference is left behind or has changed, a later frame stands in for it.

use std::rc::Rc;

use matchlight_core::{Result, Tracking};
use matchlight_gpu::{GpuImage, Job};

use super::levels::Pyramid;
use super::search::{CLEAR, Effort, Trial};
use super::survey::Survey;
use super::{Alignment, Fitter, Placement};
use crate::warp::Transform;

/// A fit may lie this many coarse pixels from where the frame before puts it.
const AGREES: f64 = 1.5;
/// Below this share of the score against its neighbour, a frame has changed since the older one.
const FADED: f64 = 0.8;
/// A frame has turned if turning it back gives this share of that score.
const TURN_EXPLAINS: f64 = 0.97;
/// A search over all angles is slow, and the advice that it leads to is needed once. So many lost frames get one.
const SEARCHED_FOR_A_TURN: u32 = 2;

/// A frame whose place is known.
#[derive(Clone)]
struct Anchor {
    pyramid: Rc<Pyramid>,
    placement: Placement,
}

impl Anchor {
    fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.pyramid, &other.pyramid)
    }

    /// A transform from the reference, as one from this frame.
    fn relative(&self, transform: Transform) -> Transform {
        self.placement.transform.inverse().then(transform)
    }
}

/// What the frames so far have left for the next one.
#[derive(Clone)]
pub struct Chain {
    fitter: Fitter,
    reference: Anchor,
    /// The oldest frame that the last one could be fitted to.
    key: Anchor,
    /// The last frame that was not lost.
    previous: Anchor,
    lost: u32,
}

impl Chain {
    pub async fn new(job: &mut Job, reference: &GpuImage, alignment: Alignment, survey: &Survey) -> Result<Self> {
        let mut fitter = Fitter::new(reference, alignment, survey.mix);
        if let Some(pattern) = &survey.pattern {
            fitter.pattern = Some(GpuImage::upload(job, pattern).await?);
        }
        let reference = Anchor {
            pyramid: Rc::new(fitter.pyramid(job, reference).await?),
            placement: Placement::SAME,
        };
        job.run().await?;
        Ok(Self {
            fitter,
            key: reference.clone(),
            previous: reference.clone(),
            reference,
            lost: 0,
        })
    }

    /// Takes in the next frame, and says how it lies.
    pub async fn next(&mut self, job: &mut Job, image: &GpuImage) -> Result<Placement> {
        let picture = Rc::new(self.fitter.pyramid(job, image).await?);
        let (anchor, trial, is_turned) = self.fit(job, &picture).await?;
        let trial = self.fitter.pair(&anchor.pyramid, &picture).polished(job, trial).await?;
        let mut placement = Placement::new(&trial, is_turned || anchor.placement.is_turned);
        if trial.is_believed() {
            placement.transform = anchor.placement.transform.then(trial.transform);
            self.key = anchor;
            self.previous = Anchor {
                pyramid: picture,
                placement,
            };
        } else {
            self.lost += 1;
        }
        Ok(placement)
    }

    /// The frame to go by, the fit to that one, and whether the picture has turned since.
    async fn fit(&self, job: &mut Job, picture: &Pyramid) -> Result<(Anchor, Trial, bool)> {
        let Self {
            reference,
            key,
            previous,
            ..
        } = self;
        let last = previous.placement.transform;
        if !previous.is(reference) && key.is(reference) {
            let direct = self.fitter.pair(&reference.pyramid, picture).near(job, last).await?;
            if direct.is_certain() {
                return Ok((reference.clone(), direct, false));
            }
        }
        let neighbours = self.fitter.pair(&previous.pyramid, picture);
        let step = neighbours.search(job, Transform::IDENTITY, Effort::Full).await?;
        let mut older = vec![reference, key];
        older.dedup_by(|a, b| a.is(b));
        older.retain(|anchor| !anchor.is(previous));
        let mut is_turned = false;
        for anchor in older {
            let pair = self.fitter.pair(&anchor.pyramid, picture);
            if !step.is_believed() {
                let trial = pair.search(job, anchor.relative(last), Effort::Full).await?;
                if trial.is_believed() {
                    return Ok((anchor.clone(), trial, false));
                }
                continue;
            }
            let expected = anchor.relative(last.then(step.transform));
            let trial = pair.near(job, expected).await?;
            let agrees = pair.distance(trial.transform, expected) <= AGREES * pair.coarse_pixel();
            let has_faded = !trial.is_believed() || trial.score < FADED * step.score;
            if has_faded && anchor.is(key) && !previous.placement.is_turned {
                is_turned = pair
                    .has_turned(job, &trial, TURN_EXPLAINS * step.score, Effort::Brief)
                    .await?;
            }
            let holds = (agrees && (!has_faded || trial.stands_alone())) || trial.score > step.score;
            if trial.is_believed() && holds {
                let is_turned = is_turned || (has_faded && previous.placement.is_turned);
                return Ok((anchor.clone(), trial, is_turned));
            }
        }
        if step.status != Tracking::Found && !is_turned {
            let effort = if step.is_believed() || self.lost >= SEARCHED_FOR_A_TURN {
                Effort::Brief
            } else {
                Effort::Full
            };
            is_turned = neighbours.has_turned(job, &step, CLEAR, effort).await?;
        }
        Ok((previous.clone(), step, is_turned))
    }
}
