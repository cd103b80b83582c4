//! What the examples and the corrections show, in the form that a recipe keeps.

use std::sync::Arc;

use matchlight_core::objects::{Mark, Point};
use matchlight_core::{Error, Result};
use matchlight_gpu::Job;
use serde::{Deserialize, Serialize};

use super::features::{Features, MOST_ZOOM, Resolution};
use super::heat::RING_FEATURES;
use super::look::Look;
use super::masks::{self, CELLS, Mask};
use super::propose::Proposals;
use super::score::Typical;
use super::vector::Vector;
use crate::matching::learn::Site;
use crate::network::Prompt;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Example {
    /// The fingerprint of its picture's features, and its box among their tokens.
    pub picture: String,
    pub corners: [[f32; 2]; 2],
    pub look: Look,
    pub rings: Vector,
}

/// Examples of one kind, and of about one size. There is at least one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Examples {
    pub resolution: Resolution,
    pub(super) each: Vec<Example>,
}

impl Examples {
    /// Each example comes with the features of its own picture.
    pub async fn describe(job: &mut Job, sites: &[(Arc<Features>, Site)]) -> Result<Self> {
        let mut each = Vec::new();
        for (features, site) in sites {
            let rect = if let Site::Box(rect) = *site {
                rect
            } else {
                features.grid.area
            };
            let unusable =
                |cause: &str| Error::input(format!("the example at {},{} {cause}", rect.x, rect.y)).of_key("templates");
            if rect.intersection(features.grid.area).is_none() {
                return Err(unusable(
                    "lies in the picture's blank margin. Draw the box round an object.",
                ));
            }
            let prompt = features.box_prompt(Mark::redrawing(rect).at, rect.size());
            let (Some(Some(mask)), Prompt::Box(corners)) = (features.masks_in(job, &[prompt]).await?.pop(), prompt)
            else {
                return Err(unusable(
                    "holds nothing that can be outlined. Draw the box closely round one object.",
                ));
            };
            each.push(Example {
                picture: features.fingerprint.clone(),
                corners,
                look: Look::of(features, &mask).rounded(),
                rings: features.background.rings(&features.tokens, mask.centre()).rounded(),
            });
        }
        Ok(Self {
            resolution: sites[0].0.resolution.clone(),
            each,
        })
    }

    /// The logarithm of the cells that an object has.
    pub(super) fn log_area(&self) -> f32 {
        self.each.iter().map(|example| example.look.log_area).sum::<f32>() / self.each.len() as f32
    }
}

/// A thing that the user has said is, or is not, one of the objects.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sample {
    pub(super) is_object: bool,
    pub(super) picture: String,
    pub(super) look: Look,
}

/// The mask that each mark means: the one in its box, or else the best that has its place.
pub async fn masks_of_marks(
    job: &mut Job,
    features: &Arc<Features>,
    examples: &Examples,
    marks: &[&Mark],
) -> Result<Vec<Option<Arc<Mask>>>> {
    let (log_area, grid) = (examples.log_area(), features.grid);
    let is_inside =
        |at: Point| at.iter().all(|at| *at >= -0.5) && grid.area.contains(at[0].round() as u32, at[1].round() as u32);
    let boxes: Vec<_> = marks
        .iter()
        .filter_map(|mark| Some(features.box_prompt(mark.at, mark.size?)))
        .collect();
    let clicks = marks.iter().filter(|mark| mark.size.is_none() && is_inside(mark.at));
    let clicks: Vec<_> = clicks.map(|mark| (grid.place_of(mark.at), log_area)).collect();
    let mut drawn = features.masks_in(job, &boxes).await?.into_iter();
    let mut clicked = features.masks_at(job, &clicks).await?.into_iter();
    let mask_of = |mark: &&Mark| match mark.size {
        Some(_) => drawn.next()?,
        None if is_inside(mark.at) => {
            let [x, y] = grid.place_of(mark.at).map(|at| (at * CELLS as f32) as u32);
            // The centre of a ring or a crescent is no part of it, so the bounds decide.
            masks::best(
                clicked
                    .next()?
                    .into_iter()
                    .filter(|mask| mask.cells.bounds().contains(x, y)),
                log_area,
            )
        }
        None => None,
    };
    Ok(marks.iter().map(mask_of).collect())
}

/// The marks of one picture, as samples for the model.
pub async fn describe_marks(
    job: &mut Job,
    features: &Arc<Features>,
    examples: &Examples,
    marks: &[&Mark],
) -> Result<Vec<Sample>> {
    let sample = |(mask, mark): (Option<Arc<Mask>>, &&Mark)| {
        Some(Sample {
            is_object: mark.verdict.is_for(),
            picture: features.fingerprint.clone(),
            look: Look::of(features, &*mask?).rounded(),
        })
    };
    Ok(masks_of_marks(job, features, examples, marks)
        .await?
        .into_iter()
        .zip(marks)
        .filter_map(sample)
        .collect())
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    /// The index of its kind.
    pub kind: usize,
    pub examples: Arc<Examples>,
    pub(super) typical: Typical,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) samples: Vec<Sample>,
}

impl Model {
    /// `home` has what was proposed in the picture of the first box, if an example is a box.
    pub fn new(kind: usize, examples: Arc<Examples>, home: Option<&Proposals>, samples: Vec<Sample>) -> Self {
        Self {
            kind,
            typical: Typical::of(&examples, home),
            examples,
            samples,
        }
    }

    /// Checks a model that comes from a file.
    pub fn check(&self) -> Result<()> {
        let Examples { resolution, each } = &*self.examples;
        let is_whole = |example: &Example| {
            let [from, to] = example.corners;
            example.look.is_sound()
                && example.rings.0.len() == RING_FEATURES
                && (0..2).all(|axis| from[axis] < to[axis] && to[axis] - from[axis] < 1e4)
        };
        let is_sound = (1e-4..=MOST_ZOOM).contains(&resolution.zoom)
            && !each.is_empty()
            && each.iter().all(is_whole)
            && self.typical.is_sound()
            && self.samples.iter().all(|sample| sample.look.is_sound());
        if is_sound {
            return Ok(());
        }
        Err(Error::file("the model is damaged. Delete it, and it is learned again."))
    }
}
