//! Moves a background model's threshold and bends its filters towards the user's corrections, as far as the inliers can
//! bear.

use matchlight_core::Result;
use matchlight_core::objects::{Point, Polygon};
use matchlight_gpu::Job;

use super::background::{BackgroundModel, Find, USERS_WEIGHT, mean_object};
use super::examples::{self, View};
use super::exposure::Exposure;
use super::features::{LIGHTNESS, Picture, Site};
use super::model::{Filters, Model, cell_for};
use super::patch::{Patch, SIDE};
use super::search::Size;

const SWEEPS: usize = 20;
/// A correction should end this far on its side of the threshold, and one that is further astray pulls no harder.
const MARGIN: f32 = 0.15;
/// The background model's threshold weighs as much as this many corrections.
const STIFFNESS: f32 = 5.0;
/// One correction may move the scores of the inliers by this much, as a root mean square.
const LEEWAY: f32 = 0.03;
/// How much it counts that a correction moves the background's scores too.
const BACKGROUNDS_WEIGHT: f32 = 0.1;
/// A find is given up if it is this much nearer to a mistake than to any example.
const NEARER: f32 = 2.0;
/// A picture in which the user has pointed out an object has it, and so has one with this share of its presence.
const AS_PRESENT: f32 = 0.9;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Object,
    Mistake,
    /// An example of another kind.
    Rival,
}

/// What one picture adds to the training.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Annotations {
    pub places: Vec<(Site, Class)>,
    pub leave_out: Vec<Polygon>,
}

pub struct TrainingSet {
    patches: Vec<(Patch, Class)>,
    /// Which of the background model's finds it rules out.
    doubted: Vec<usize>,
    /// The presence of the picture's best candidates, if the user has pointed out an object in it.
    presence: Option<f32>,
}

/// The picture that the background was modelled on needs no `exposure`.
pub async fn training_set(
    job: &mut Job,
    background: &BackgroundModel,
    picture: Picture<'_>,
    exposure: Option<Exposure>,
    annotations: &Annotations,
) -> Result<TrainingSet> {
    let extent = &picture.extent.for_objects(picture.image.layout(), &[background.size]);
    let picture = Picture { extent, ..picture };
    let (scaling, magnification) = exposure.map_or((background.home, 1.0), |of| (of.scaling, of.magnification));
    let sizes = Size::spanning(background.reference.sizes.map(|scale| scale * magnification));
    let views = annotations.places.iter().flat_map(|&(site, _)| {
        sizes.iter().map(move |size| View {
            picture,
            site,
            cell: cell_for(background.size) * size.scale,
            scaling,
        })
    });
    let squares = examples::squares(job, &views.collect::<Vec<_>>(), 1).await?;
    // A click is a little off and has no size, so the best patch of any size within a cell of it is taken.
    let best_in = |squares: &[Vec<_>]| {
        let shifted = squares
            .iter()
            .flat_map(|square| (0..9).map(|shift| Patch::cut(square, SIDE + 2, [shift % 3, shift / 3])));
        let best = shifted.max_by(|a, b| background.filters.score(a).total_cmp(&background.filters.score(b)));
        background
            .taper
            .centred(&best.unwrap_or_else(Patch::zero), &[LIGHTNESS])
    };
    let patches = squares.chunks(sizes.len()).map(best_in);
    let has_object = annotations.places.iter().any(|(_, role)| *role == Class::Object);

    let half = (f64::from(background.size[0]) * f64::from(background.size[1])).sqrt() / 2.0;
    let is_doubted = |at: Point| {
        let mut marked = annotations
            .places
            .iter()
            .filter(|(_, role)| *role != Class::Object)
            .map(|(place, _)| place.centre(picture.image.layout()));
        marked.any(|[x, y]| (x - at[0]).hypot(y - at[1]) < half)
            || annotations.leave_out.iter().any(|area| area.contains(at))
    };
    Ok(TrainingSet {
        patches: patches
            .zip(&annotations.places)
            .map(|(patch, &(_, role))| (patch, role))
            .collect(),
        doubted: (0..background.finds.len())
            .filter(|&index| exposure.is_none() && is_doubted(background.finds[index].at))
            .collect(),
        presence: exposure
            .filter(|_| has_object)
            .map(|exposure| exposure.presence.unwrap_or(f32::MAX)),
    })
}

pub fn train(background: &BackgroundModel, training_sets: &[&TrainingSet]) -> Result<Model> {
    let with_role = |wanted: Class| -> Vec<_> {
        training_sets
            .iter()
            .flat_map(|training_set| &training_set.patches)
            .filter(|(_, role)| *role == wanted)
            .map(|(patch, _)| patch)
            .collect()
    };
    let [objects, mistakes, rivals] = [Class::Object, Class::Mistake, Class::Rival].map(with_role);
    let wanted: Vec<_> = background.examples.iter().chain(objects.iter().copied()).collect();
    let is_trusted = |(index, find): &(usize, &Find)| {
        let to = |others: &[&Patch]| distance(background, &find.patch, others);
        !training_sets
            .iter()
            .any(|training_set| training_set.doubted.contains(index))
            && to(&wanted) < to(&rivals).min(NEARER * to(&mistakes))
    };
    let inliers = background.positives(
        background
            .finds
            .iter()
            .enumerate()
            .filter(is_trusted)
            .map(|(_, find)| find),
    );

    let positives: Vec<_> = inliers
        .iter()
        .copied()
        .chain(objects.iter().map(|&patch| (patch, USERS_WEIGHT)))
        .collect();
    let mut filters = background.fit(&mean_object(&positives), &positives)?;
    let total = |filters: &Filters| inliers.iter().map(|(patch, _)| filters.score(patch)).sum::<f32>();
    let factor = total(&background.filters) / total(&filters);
    filters = filters.times(factor);

    let threshold = moved_threshold(background.threshold, &filters, &objects, &mistakes);
    let inliers = Inliers::new(background, inliers.into_iter().map(|(patch, _)| patch).collect());
    let comes = objects.iter().map(|patch| inliers.constraint(patch, 1.0, threshold));
    let goes = mistakes
        .iter()
        .chain(&rivals)
        .map(|patch| inliers.constraint(patch, -1.0, threshold));
    meet(&mut filters, &comes.chain(goes).collect::<Vec<_>>());

    let mut model = background.model(filters, threshold);
    if let Some(reference) = &mut model.reference {
        let shown = training_sets.iter().filter_map(|training_set| training_set.presence);
        reference.present_from = shown
            .map(|presence| AS_PRESENT * presence)
            .fold(reference.present_from, f32::min);
    }
    Ok(model)
}

/// Objects that were missed pull it down, and mistakes up.
fn moved_threshold(threshold: f32, filters: &Filters, objects: &[&Patch], mistakes: &[&Patch]) -> f32 {
    let down: f32 = objects
        .iter()
        .map(|patch| (threshold - filters.score(patch)).clamp(0.0, MARGIN))
        .sum();
    let up: f32 = mistakes
        .iter()
        .map(|patch| (filters.score(patch) - threshold).clamp(0.0, MARGIN))
        .sum();
    threshold + (up - down) / ((objects.len() + mistakes.len()) as f32 + STIFFNESS)
}

/// The squared distance to the nearest of `others`.
fn distance(background: &BackgroundModel, patch: &Patch, others: &[&Patch]) -> f32 {
    let to = |other: &&Patch| {
        let mut gap = patch.clone();
        gap.add(other, -1.0);
        background.taper.apply(&gap).dot(&gap)
    };
    others.iter().map(to).fold(f32::INFINITY, f32::min)
}

/// A patch must score at least `score`, or with a negative sign at most.
struct Constraint<'a> {
    patch: &'a Patch,
    sign: f32,
    score: f32,
    /// Raises the patch's score by 1, and leaves the typical object's as it is.
    direction: Patch,
    /// How far it may push its own score.
    most: f32,
}

/// The examples and the trusted finds.
struct Inliers<'a> {
    background: &'a BackgroundModel,
    patches: Vec<&'a Patch>,
    mean: Patch,
    filter: Patch,
}

impl<'a> Inliers<'a> {
    fn new(background: &'a BackgroundModel, patches: Vec<&'a Patch>) -> Self {
        let mut mean = Patch::zero();
        for patch in &patches {
            mean.add(patch, (patches.len() as f32).recip());
        }
        Self {
            background,
            patches,
            filter: background.filter_for(&mean, &[LIGHTNESS]),
            mean,
        }
    }

    /// A patch that differs from them as they differ among themselves can be moved little, since that would move them
    /// too. One that differs in a way of its own, such as colour, can be moved all the way.
    fn constraint(&self, patch: &'a Patch, sign: f32, threshold: f32) -> Constraint<'a> {
        let mut direction = self.background.filter_for(patch, &[LIGHTNESS]);
        direction.add(&self.filter, -direction.dot(&self.mean) / self.filter.dot(&self.mean));
        let along = direction.dot(patch).max(1e-3);
        let direction = direction.times(along.recip());
        let upset = self
            .patches
            .iter()
            .map(|other| direction.dot(other).powi(2))
            .sum::<f32>()
            / self.patches.len() as f32;
        Constraint {
            patch,
            sign,
            score: threshold + sign * MARGIN,
            direction,
            most: LEEWAY / (upset + BACKGROUNDS_WEIGHT / along).sqrt(),
        }
    }
}

/// A support vector machine's coordinate ascent, from these filters rather than from zero.
///
/// Its steps are not blind to colour, so an object's own colour can come to count.
fn meet(filters: &mut Filters, constraints: &[Constraint<'_>]) {
    let mut pushes = vec![0.0_f32; constraints.len()];
    for _ in 0..SWEEPS {
        for (constraint, push) in constraints.iter().zip(&mut pushes) {
            let shortfall = constraint.sign * (constraint.score - filters.score(constraint.patch));
            let step = (*push + shortfall).clamp(0.0, constraint.most) - *push;
            filters.0[0].add(&constraint.direction, constraint.sign * step);
            *push += step;
        }
    }
}
