//! The seam between a way of scoring places and everything that is done with the scores.

use std::fmt;
use std::sync::Arc;

use futures::future::LocalBoxFuture;
use matchlight_core::objects::contour::Contour;
use matchlight_core::objects::{Doubt, Selection};
use matchlight_core::{Match, Rect, Result, Threshold};
use matchlight_gpu::{GpuImage, Job};

use super::MatchPath;
use super::correlate::border::Cut;
use super::prepare::{Problem, SceneWork};
use crate::matching::FindSettings;
use crate::stats::Moments;

/// Up to this many templates keep their scene-sized scores. More are reduced to their best candidates, so that memory
/// does not grow with their number.
pub const TEMPLATES_KEPT_WHOLE: usize = 4;

pub trait Matcher {
    /// Scores each template over the scene. It may fetch at once what the last list of its kind needed.
    fn score<'a>(
        &self,
        job: &'a mut Job,
        problems: Vec<Problem>,
        settings: &'a FindSettings,
        work: &'a SceneWork,
    ) -> LocalBoxFuture<'a, Result<Scoring>>;
}

pub struct Scoring {
    /// The best score at each place, centred on the scene.
    pub heatmap: GpuImage,
    pub templates: Vec<Box<dyn Scored>>,
    /// The kernels that ran, never `Auto`.
    pub path: MatchPath,
    pub path_name: &'static str,
    /// The score that chance reaches almost anywhere, if lesser candidates are not all offered.
    pub chance: Option<f32>,
    /// The heatmap's lowest and highest score, if they have been fetched with it.
    pub range: Option<[f32; 2]>,
}

/// What a list of candidates will be used for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ListRequest {
    /// The score that a match needs, if it is known yet.
    pub threshold: Option<f32>,
    /// The most matches that are wanted.
    pub limit: Option<usize>,
    /// The threshold will be chosen from the candidates.
    pub is_auto: bool,
    /// Candidates below the threshold will be shown.
    pub wants_misses: bool,
}

impl ListRequest {
    /// The request for each of several `templates`. Some of its best may lose their place to another's, so it offers more
    /// than its share.
    pub fn of(selection: Selection, templates: usize, near_misses: usize) -> Self {
        let per_template = Selection {
            max: selection.max.map(|max| max.saturating_mul(templates as u32)),
            ..selection
        };
        Self {
            threshold: selection.fixed_threshold(),
            limit: per_template.limit(),
            is_auto: selection.threshold == Threshold::Auto,
            wants_misses: near_misses > 0,
        }
    }
}

/// One template's scores over one scene.
pub trait Scored {
    fn blank(&self) -> Option<Blank>;

    /// What was done otherwise than asked.
    fn note(&self) -> Option<String> {
        None
    }

    fn candidates(&self, hint: ListRequest) -> Box<dyn Candidates + '_>;

    /// How far the count at its own threshold may be off, if it has one.
    fn doubt(&self) -> Option<Doubt> {
        None
    }

    /// The outline on each level, if the template is found by its outline.
    fn contours(&self) -> Option<Arc<[Contour]>> {
        None
    }

    /// How far a candidate's score may lie from its measured one.
    fn tolerance(&self) -> f32 {
        0.0
    }

    /// Gives candidates their final scores and positions.
    fn measure<'a>(&'a self, _job: &'a mut Job, found: Vec<Match>) -> LocalBoxFuture<'a, Result<Vec<Match>>> {
        Box::pin(async { Ok(found) })
    }

    /// The measured matches that the edge of `content` cuts, and that score `floor` or more.
    fn cut_by_the_edge<'a>(
        &'a self,
        _job: &'a mut Job,
        _content: Rect,
        _floor: f32,
    ) -> LocalBoxFuture<'a, Result<Vec<Cut>>> {
        Box::pin(async { Ok(Vec::new()) })
    }

    /// The sparse moments of a candidate's window in `scene`, if they came with the scores.
    fn moments(&self, _scene: &GpuImage, _found: &Match) -> Option<[Moments; 4]> {
        None
    }

    /// The memory that it holds.
    fn bytes(&self) -> u64;
}

/// A walk down one template's candidates, which may overlap.
pub trait Candidates {
    /// The next batch, best first. No box is larger than the first batch's largest.
    ///
    /// It is empty when none are left, and may be if none of those left has a merit of `needed`.
    fn next<'a>(&'a mut self, job: &'a mut Job, needed: f32) -> LocalBoxFuture<'a, Result<Vec<Match>>>;
}

/// Why a template cannot be told from anything, which leaves no matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blank {
    Flat,
    FlatAtEveryPose,
    Black,
    NoEdges,
}

impl fmt::Display for Blank {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Flat => {
                "the template is flat (one colour), so it has no pattern to find and every score is 0. \
                 Include an edge in it, or use the sqdiff method to find that colour."
            }
            Self::FlatAtEveryPose => {
                "the template is flat (one colour), so it has no pattern to find. Include an edge in it."
            }
            Self::NoEdges => {
                "the template has no edges to find it by. Include an outline, with a little room round it."
            }
            Self::Black => {
                "the template is flat black, so every window scores alike. \
                 Include an edge in it, or use the sqdiff method."
            }
        })
    }
}
