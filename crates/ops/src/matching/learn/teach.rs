//! Moves a study's cut and bends its filters towards the user's corrections, as far as the sure objects can bear.

use matchlight_core::Result;
use matchlight_core::objects::auto_cut::Standard;
use matchlight_core::objects::{Outline, Point};
use matchlight_gpu::{GpuImage, Job};

use super::features::Place;
use super::model::{Filters, Model};
use super::patch::{Patch, SIDE};
use super::study::{Find, Study, USERS_WEIGHT};

const SWEEPS: usize = 20;
/// A correction should end this far on its side of the cut, and one that is further astray pulls no harder.
const MARGIN: f32 = 0.15;
/// The study's cut weighs as much as so many corrections.
const STIFFNESS: f32 = 5.0;
/// One correction may move the scores of the sure objects by this much, as a root mean square.
const LEEWAY: f32 = 0.03;
/// How much it counts that a correction moves the background's scores too.
const BACKGROUNDS_WEIGHT: f32 = 0.1;
/// A find is given up if it is this much nearer to a mistake than to any example.
const NEARER: f32 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Object,
    Mistake,
    /// An example of another kind.
    Rival,
}

/// What one picture has to teach.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Syllabus {
    pub places: Vec<(Place, Role)>,
    pub leave_out: Vec<Outline>,
    /// It is the picture that was studied.
    pub is_home: bool,
}

pub struct Lesson {
    patches: Vec<(Patch, Role)>,
    /// Which of the study's finds it rules out.
    doubted: Vec<usize>,
}

pub async fn lesson(job: &mut Job, study: &Study, picture: &GpuImage, syllabus: &Syllabus) -> Result<Lesson> {
    let places: Vec<_> = syllabus.places.iter().map(|&(place, _)| (picture, place)).collect();
    // A click is a little off, so the best patch within a cell of it is taken.
    let best_in = |square: Vec<_>| {
        let shifted = (0..9).map(|shift| Patch::cut(&square, SIDE + 2, [shift % 3, shift / 3]));
        shifted.max_by(|a, b| study.filters.score(a).total_cmp(&study.filters.score(b))).unwrap_or_else(Patch::zero)
    };
    let patches = study.squares(job, &places, 1).await?.into_iter().map(best_in);

    let half = (f64::from(study.size[0]) * f64::from(study.size[1])).sqrt() / 2.0;
    let is_doubted = |at: Point| {
        let mut marked = syllabus
            .places
            .iter()
            .filter(|(_, role)| *role != Role::Object)
            .map(|(place, _)| place.centre(picture.layout()));
        marked.any(|[x, y]| (x - at[0]).hypot(y - at[1]) < half)
            || syllabus.leave_out.iter().any(|area| area.contains(at))
    };
    Ok(Lesson {
        patches: patches.zip(&syllabus.places).map(|(patch, &(_, role))| (patch, role)).collect(),
        doubted: (0..study.finds.len())
            .filter(|&index| syllabus.is_home && is_doubted(study.finds[index].at))
            .collect(),
    })
}

pub fn teach(study: &Study, lessons: &[&Lesson]) -> Result<Model> {
    let with_role = |wanted: Role| -> Vec<_> {
        lessons
            .iter()
            .flat_map(|lesson| &lesson.patches)
            .filter(|(_, role)| *role == wanted)
            .map(|(patch, _)| patch)
            .collect()
    };
    let [objects, mistakes, rivals] = [Role::Object, Role::Mistake, Role::Rival].map(with_role);
    let wanted: Vec<_> = study.examples.iter().chain(objects.iter().copied()).collect();
    let is_trusted = |(index, find): &(usize, &Find)| {
        let to = |others: &[&Patch]| distance(study, &find.patch, others);
        !lessons.iter().any(|lesson| lesson.doubted.contains(index))
            && to(&wanted) < to(&rivals).min(NEARER * to(&mistakes))
    };
    let sure = study.positives(study.finds.iter().enumerate().filter(is_trusted).map(|(_, find)| find));

    let positives: Vec<_> = sure.iter().copied().chain(objects.iter().map(|&patch| (patch, USERS_WEIGHT))).collect();
    let mut filters = study.fit(&positives)?;
    let total = |filters: &Filters| sure.iter().map(|(patch, _)| filters.score(patch)).sum::<f32>();
    let factor = total(&study.filters) / total(&filters);
    filters = filters.times(factor);

    let cut = moved_cut(study.cut, &filters, &objects, &mistakes);
    let sure = Sure::new(study, sure.into_iter().map(|(patch, _)| patch).collect());
    let comes = objects.iter().map(|patch| sure.demand(patch, 1.0, cut));
    let goes = mistakes.iter().chain(&rivals).map(|patch| sure.demand(patch, -1.0, cut));
    meet(&mut filters, &comes.chain(goes).collect::<Vec<_>>());

    let stretch = (1.0 - Standard::LEARNED.cut) / (1.0 - cut);
    Ok(Model { size: study.size, bias: 1.0 - stretch, scaling: study.scaling, weights: filters.times(stretch) })
}

/// Objects that were missed pull it down, and mistakes up.
fn moved_cut(cut: f32, filters: &Filters, objects: &[&Patch], mistakes: &[&Patch]) -> f32 {
    let down: f32 = objects.iter().map(|patch| (cut - filters.score(patch)).clamp(0.0, MARGIN)).sum();
    let up: f32 = mistakes.iter().map(|patch| (filters.score(patch) - cut).clamp(0.0, MARGIN)).sum();
    cut + (up - down) / ((objects.len() + mistakes.len()) as f32 + STIFFNESS)
}

/// To the nearest of `others`, squared.
fn distance(study: &Study, patch: &Patch, others: &[&Patch]) -> f32 {
    let to = |other: &&Patch| {
        let mut gap = patch.clone();
        gap.add(other, -1.0);
        study.taper.apply(&gap).dot(&gap)
    };
    others.iter().map(to).fold(f32::INFINITY, f32::min)
}

/// A patch must score at least `score`, or with a negative sign at most.
struct Demand<'a> {
    patch: &'a Patch,
    sign: f32,
    score: f32,
    /// Raises the patch's score by 1, and leaves the typical object's as it is.
    direction: Patch,
    /// How far it may push its own score.
    most: f32,
}

/// The examples and the trusted finds.
struct Sure<'a> {
    study: &'a Study,
    patches: Vec<&'a Patch>,
    mean: Patch,
    filter: Patch,
}

impl<'a> Sure<'a> {
    fn new(study: &'a Study, patches: Vec<&'a Patch>) -> Self {
        let mut mean = Patch::zero();
        for patch in &patches {
            mean.add(patch, (patches.len() as f32).recip());
        }
        Self { study, patches, filter: study.filter_for(&mean), mean }
    }

    /// A patch that differs from them as they differ among themselves can be moved little, since that would move them
    /// too. One that differs in a way of its own, such as colour, can be moved all the way.
    fn demand(&self, patch: &'a Patch, sign: f32, cut: f32) -> Demand<'a> {
        let mut direction = self.study.filter_for(patch);
        direction.add(&self.filter, -direction.dot(&self.mean) / self.filter.dot(&self.mean));
        let own = direction.dot(patch).max(1e-3);
        let direction = direction.times(own.recip());
        let upset =
            self.patches.iter().map(|other| direction.dot(other).powi(2)).sum::<f32>() / self.patches.len() as f32;
        Demand {
            patch,
            sign,
            score: cut + sign * MARGIN,
            direction,
            most: LEEWAY / (upset + BACKGROUNDS_WEIGHT / own).sqrt(),
        }
    }
}

/// A support vector machine's coordinate ascent, from these filters rather than from zero.
///
/// Its steps are not balanced, so a thing's own colour and lightness can come to count.
fn meet(filters: &mut Filters, demands: &[Demand<'_>]) {
    let mut pushes = vec![0.0_f32; demands.len()];
    for _ in 0..SWEEPS {
        for (demand, push) in demands.iter().zip(&mut pushes) {
            let shortfall = demand.sign * (demand.score - filters.score(demand.patch));
            let step = (*push + shortfall).clamp(0.0, demand.most) - *push;
            filters.0[0].add(&demand.direction, demand.sign * step);
            *push += step;
        }
    }
}
