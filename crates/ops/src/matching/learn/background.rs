//! Learns from the examples and from the picture round them: what its background is like, and where to cut.

use matchlight_core::objects::{Point, suppress};
use matchlight_core::pixels::Layout;
use matchlight_core::{Error, Match, Rect, Result};
use matchlight_gpu::{GpuImage, Job};

use super::apply::cell_scores;
use super::features::{CHANNELS, Features, Grid, Scaling, Site};
use super::gather::Squares;
use super::model::{CELLS_ACROSS, Filters, cell_for};
use super::patch::{Cell, Patch, REACH, SIDE, Taper};
use super::whitening::{self, Whitening};
use crate::MatchSettings;
use crate::matching::select::{Peak, Peaks};

/// The most cells a side, round the first example, from which the background is modelled.
const MOST_CELLS_A_SIDE: f64 = 512.0;
const ROUNDS: usize = 2;
const MOST_FINDS: usize = 40;
const PLACES_AT_ONCE: usize = 64;
const SMALLEST_SIDE: u32 = 3;
/// What the user has pointed out counts this many times a find.
pub(super) const USERS_WEIGHT: f32 = 2.0;
/// Shadows and rows make objects in one picture lie alike, so this share of the examples' own pose is kept.
const AS_SEEN: f32 = 0.4;
/// The steered part gets the best of all angles, on the background too, so it counts for less.
const STEERING: f32 = 0.5;
/// Examples flatter their own filter. Where there are few other objects, a typical one is taken to score this share.
const LEAST_TYPICAL: f32 = 0.7;
/// The threshold, as a share of a typical score, is this plus the slope times the logarithm of the room for each
/// object.
const CROWDED_CUT: f32 = 0.15;
const CUT_SLOPE: f32 = 0.14;
const CUTS: [f32; 2] = [0.2, 0.75];
/// A find is learned from if it has this share of a typical score.
const INLIER_SCORE: f32 = 0.6;

pub struct Find {
    pub at: Point,
    pub patch: Patch,
}

pub struct BackgroundModel {
    pub(super) size: [u32; 2],
    pub(super) scaling: Scaling,
    pub(super) taper: Taper,
    whitening: Whitening,
    pub(super) examples: Vec<Patch>,
    /// Objects that it is sure of, and has learned from too.
    pub(super) finds: Vec<Find>,
    /// A typical object scores 1 on these.
    pub(super) filters: Filters,
    pub(super) threshold: f32,
}

/// Each example is a place in a picture. The background is that of `home`.
pub async fn model_background(
    job: &mut Job,
    home: &GpuImage,
    examples: &[(&GpuImage, Site)],
    is_grey: bool,
) -> Result<BackgroundModel> {
    let boxes: Vec<_> = examples
        .iter()
        .map(|(picture, place)| place.rect(picture.layout()))
        .collect();
    for (rect, (picture, _)) in boxes.iter().zip(examples) {
        check_example(*rect, picture.layout())?;
    }
    let (size, length) = mean_box(&boxes);
    let cell = cell_for(size);
    let at_home = examples.iter().filter(|(picture, _)| *picture == home);
    let known: Vec<_> = at_home.map(|(_, place)| place.centre(home.layout())).collect();
    let grid = Grid::over(studied_part(home.layout(), known.first().copied(), cell), cell)?;
    let scaling = Scaling::measure(job, home, grid, is_grey).await?;
    let scaling = scaling
        .ok_or_else(|| Error::input("the picture is flat (one colour), so there is nothing to learn. Use another."))?;
    let features = scaling.describe(job, home, grid.padded(REACH as u32), false)?;
    let whitening = Whitening::new(&whitening::covariance(job, &features).await?);

    let mut background = BackgroundModel {
        size,
        scaling,
        taper: Taper::new((length / cell) as f32),
        whitening,
        examples: Vec::new(),
        finds: Vec::new(),
        filters: Filters([Patch::zero(), Patch::zero(), Patch::zero()]),
        threshold: 0.0,
    };
    background.examples = background
        .squares(job, examples, 0)
        .await?
        .into_iter()
        .map(Patch)
        .collect();
    for round in 0..=ROUNDS {
        background.filters = background.fit(&background.positives(background.finds.iter()))?;
        let others = background.settle(job, &features, grid, &known).await?;
        if round < ROUNDS {
            background.finds = background.best_inliers(job, &features, grid, &others).await?;
        }
    }
    Ok(background)
}

fn check_example(rect: Rect, picture: Layout) -> Result<()> {
    rect.check_inside(picture, "box")
        .map_err(|error| error.of_key("templates"))?;
    if rect.width.min(rect.height) >= SMALLEST_SIDE {
        return Ok(());
    }
    let message = format!(
        "a {}×{} example is too small to learn from. Box a whole object.",
        rect.width, rect.height
    );
    Err(Error::input(message).of_key("templates"))
}

/// A box with the examples' mean size and shape, and their mean longer side.
fn mean_box(boxes: &[Rect]) -> ([u32; 2], f64) {
    let mean = |of: &dyn Fn(&Rect) -> f64| boxes.iter().map(of).sum::<f64>() / boxes.len() as f64;
    let side = mean(&|rect| (rect.area() as f64).sqrt());
    let stretch = (mean(&|rect| (f64::from(rect.width) / f64::from(rect.height)).ln()) / 2.0).exp();
    (
        [side * stretch, side / stretch].map(|side| side.round() as u32),
        mean(&|rect| rect.width.max(rect.height).into()),
    )
}

fn studied_part(picture: Layout, example: Option<Point>, cell: f64) -> Rect {
    let size = picture.size().map(|side| side.min((MOST_CELLS_A_SIDE * cell) as u32));
    let centre = example.unwrap_or(Site::Whole.centre(picture));
    let [x, y] =
        [0, 1].map(|axis| ((centre[axis] - f64::from(size[axis] / 2)) as u32).min(picture.size()[axis] - size[axis]));
    Rect::new(x, y, size[0], size[1])
}

impl BackgroundModel {
    /// The features round each place: a patch, and `margin` more cells on each side.
    pub(super) async fn squares(
        &self,
        job: &mut Job,
        places: &[(&GpuImage, Site)],
        margin: usize,
    ) -> Result<Vec<Vec<Cell>>> {
        let side = SIDE + 2 * margin;
        let mut all = Vec::new();
        for places in places.chunks(PLACES_AT_ONCE) {
            let mut squares = Squares::new(job, places.len(), side as u32, CHANNELS)?;
            for &(picture, place) in places {
                let grid = Grid::around(place.centre(picture.layout()), cell_for(self.size), [side as u32; 2]);
                let Features { shape, colour } = self.scaling.describe(job, picture, grid, place == Site::Whole)?;
                squares.add(job, &[&shape, &colour], &[[0, 0]])?;
            }
            all.extend(squares.read(job).await?.chunks_exact(side * side).map(<[Cell]>::to_vec));
        }
        Ok(all)
    }

    /// The examples and these finds, with their weights.
    pub(super) fn positives<'a>(&'a self, finds: impl Iterator<Item = &'a Find>) -> Vec<(&'a Patch, f32)> {
        self.examples
            .iter()
            .map(|example| (example, USERS_WEIGHT))
            .chain(finds.map(|find| (&find.patch, 1.0)))
            .collect()
    }

    /// The filter that answers most to this patch, for what it answers to the background.
    pub(super) fn filter_for(&self, patch: &Patch) -> Patch {
        self.taper.apply(&self.whitening.apply(&self.taper.apply(patch)))
    }

    /// Filters on which the patches score 1 on average.
    pub(super) fn fit(&self, positives: &[(&Patch, f32)]) -> Result<Filters> {
        let total: f32 = positives.iter().map(|(_, weight)| weight).sum();
        let (mut as_seen, mut aligned) = (Patch::zero(), Patch::zero());
        for (patch, weight) in positives {
            as_seen.add(patch, weight / total);
            aligned.add(&patch.turned(-patch.angle()), weight / total);
        }
        let [round, cosine, sine] = aligned.symmetric().harmonics();
        let mut base = round.times(1.0 - AS_SEEN);
        base.add(&as_seen, AS_SEEN);
        let means = [base, cosine.times(STEERING), sine.times(STEERING)];
        let filters = Filters(means.map(|mean| self.taper.balance(self.filter_for(&mean))));
        let mean = positives
            .iter()
            .map(|(patch, weight)| weight * filters.score(patch))
            .sum::<f32>()
            / total;
        if mean < 1e-6 {
            let message =
                "the examples show nothing that the background does not. Box whole objects, with their edges.";
            return Err(Error::input(message).of_key("templates"));
        }
        Ok(filters.times(mean.recip()))
    }

    /// Scales the filters and places the threshold by what they find. Gives all that but the `known` examples, best
    /// first.
    async fn settle(&mut self, job: &mut Job, features: &Features, grid: Grid, known: &[Point]) -> Result<Vec<Match>> {
        let map = cell_scores(job, features, &self.filters, 0.0).await?;
        let peaks = Peaks::new(false, Some(0.1)).next(job, &map, 8192).await?;
        let place = |peak: Peak| {
            Match::posed(
                self.size,
                grid.pixel_at([peak.x.into(), peak.y.into()]),
                0.0,
                1.0,
                peak.score,
            )
        };
        let selection = MatchSettings {
            learn: true,
            ..MatchSettings::default()
        }
        .selection();
        let all = suppress::compete(peaks.into_iter().map(place).collect(), &selection);
        let is_new = |found: &Match| {
            known
                .iter()
                .all(|&example| found.distance_to(example) > found.size() / 2.0)
        };
        let others: Vec<_> = all.iter().map(|candidate| candidate.found).filter(is_new).collect();

        let of_examples = self
            .examples
            .iter()
            .map(|example| self.filters.score(example))
            .sum::<f32>()
            / self.examples.len() as f32;
        let fifth_best = others.get(4).map_or(0.0, |found| found.score);
        let typical = fifth_best.max(LEAST_TYPICAL * of_examples);
        // The more of the picture is background, the more chances it has to look like an object.
        let room = (grid.size[0] * grid.size[1]) as f32 / CELLS_ACROSS.powi(2) as f32;
        let objects = all
            .partition_point(|candidate| candidate.found.score > typical / 2.0)
            .max(3);
        self.threshold = (CROWDED_CUT + CUT_SLOPE * (room / objects as f32).ln()).clamp(CUTS[0], CUTS[1]);
        self.filters = self.filters.clone().times(typical.recip());
        Ok(others
            .into_iter()
            .map(|found| Match {
                score: found.score / typical,
                ..found
            })
            .collect())
    }

    async fn best_inliers(&self, job: &mut Job, features: &Features, grid: Grid, found: &[Match]) -> Result<Vec<Find>> {
        let inliers = found
            .iter()
            .take(MOST_FINDS)
            .take_while(|found| found.score > self.threshold.max(INLIER_SCORE));
        // The features are padded by a patch's reach, so a cell's own index is its patch's corner.
        let corners: Vec<_> = inliers
            .map(|found| grid.cell_at(found.centre()).map(|at| at.round() as i32))
            .collect();
        if corners.is_empty() {
            return Ok(Vec::new());
        }
        let cells: Vec<Cell> = Squares::of_features(job, features, SIDE as u32, &corners)?
            .read(job)
            .await?;
        let patches = cells.chunks_exact(SIDE * SIDE).zip(found);
        Ok(patches
            .map(|(cells, found)| Find {
                at: found.centre(),
                patch: Patch(cells.to_vec()),
            })
            .collect())
    }
}
