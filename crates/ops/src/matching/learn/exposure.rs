//! Brings a picture to the contrast of the one that was studied, whatever its exposure and bit depth.
//!
//! The picture's strongest details give a first gain. If the best candidates then have another contrast than the
//! objects had, those details were something else, and the candidates give the gain.

use matchlight_core::objects::auto_threshold::SharedThreshold;
use matchlight_core::{Match, Result};
use matchlight_gpu::Job;

use super::blocks::Blocks;
use super::features::{DIRECTION, EDGE, LIGHTNESS, Scaling};
use super::likeness::{self, Checked, Prototype, SAMPLE};
use super::model::{Model, Reference};
use super::search::{self, Scope, ScoreMap, Search};

/// One object lies in at least so many of the squares that are surveyed.
const SQUARES_OF_AN_OBJECT: usize = 8;
/// A square shows a straight edge if no more than this share of its slope is left, as the steps of a slanted one leave.
const STRAIGHT: f32 = 0.15;
/// The candidates' contrast may be off by this factor before the picture is scored again.
const TOLERANCE: f32 = 1.15;
/// Weaker responses than this say nothing about a picture.
pub const FAINTEST: f32 = 0.1;
/// The best candidates of a picture are among so many peaks of each size.
const MOST_PEAKS: usize = 512;

/// The strongest details of a picture, in its own units.
#[derive(Clone, Copy)]
pub struct Survey {
    pub slope: f32,
    pub level: f32,
}

/// How a picture is brought to the examples' contrast, and how like them its best candidates then are.
#[derive(Clone, Copy, Debug)]
pub struct Exposure {
    pub(super) scaling: Scaling,
    pub(super) magnification: f64,
    pub(super) presence: Option<f32>,
}

/// A picture that has been scored.
pub struct Scanned {
    pub search: Search,
    pub maps: Vec<ScoreMap>,
    pub scaling: Scaling,
    /// The best candidates, best first.
    pub best: Vec<Checked>,
}

/// Surveys squares of an object's size. A flat picture has no details.
pub async fn survey(job: &mut Job, scope: Scope<'_>, is_grey: bool) -> Result<Option<Survey>> {
    let features = Scaling::none(is_grey).describe(job, scope.picture, scope.grid(scope.middle_size())?)?;
    let blocks = Blocks::of(job, &features).await?;
    let [columns, rows] = blocks.size.map(|side| (side - 1).max(1));
    let survey = |index: usize| {
        let mean = blocks.mean([index % columns, index / columns], 2);
        // Edges that all run one way cancel here, so a border or a ruler does not set the gain.
        let slope = mean[EDGE] - mean[DIRECTION[0]].hypot(mean[DIRECTION[1]]);
        (slope >= f32::MIN_POSITIVE.max(STRAIGHT * mean[EDGE])).then_some(Survey {
            slope,
            level: mean[LIGHTNESS],
        })
    };
    let mut squares: Vec<_> = (0..columns * rows).filter_map(survey).collect();
    let Some(last) = squares.len().min(SQUARES_OF_AN_OBJECT).checked_sub(1) else {
        return Ok(None);
    };
    let slope = squares
        .select_nth_unstable_by(last, |a, b| b.slope.total_cmp(&a.slope))
        .1
        .slope;
    let level = likeness::median_of_best(squares[..=last].iter().map(|square| square.level), usize::MAX);
    Ok(level.map(|level| Survey { slope, level }))
}

/// Scores a picture that is scaled so, and checks its best candidates.
pub async fn scan(job: &mut Job, scope: Scope<'_>, model: &Model, scaling: Scaling) -> Result<Scanned> {
    let search = Search::new(job, scope, &scaling)?;
    let maps = search.score(job, model).await?;
    let mut best = Vec::new();
    if let Some(reference) = &model.reference {
        let floor = model.score_of(FAINTEST).min(SharedThreshold::LEARNED.threshold);
        let mut found: Vec<Match> = search::survivors(search::peaks(job, &maps, floor, MOST_PEAKS).await?, None);
        found.truncate(2 * SAMPLE);
        best = search.check(job, &reference.prototype(), &found).await?;
    }
    Ok(Scanned {
        search,
        maps,
        scaling,
        best,
    })
}

/// Scores a picture at the gain that makes it like the one that was studied.
pub async fn scan_exposed(job: &mut Job, scope: Scope<'_>, model: &Model) -> Result<Scanned> {
    let Some(reference) = &model.reference else {
        return scan(job, scope, model, model.scaling).await;
    };
    let Some(Survey { slope, level }) = survey(job, scope, model.scaling.grey).await? else {
        return scan(job, scope, model, model.scaling).await;
    };
    let gain = reference.slope / slope;
    let first = scan(job, scope, model, model.scaling.exposed(gain, level)).await?;
    let contrast = likeness::contrast_of(model, reference.present_from, &first.best);
    match contrast.map(|contrast| reference.contrast / contrast) {
        Some(more) if more.max(more.recip()) > TOLERANCE => {
            drop(first);
            scan(job, scope, model, model.scaling.exposed(gain * more, level)).await
        }
        _ => Ok(first),
    }
}

impl Reference {
    pub fn prototype(&self) -> Prototype {
        Prototype::new(&self.prototype, self.length)
    }
}
