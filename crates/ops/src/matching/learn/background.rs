//! Learns from the examples and from the picture round them: what its background is like, and where to cut.

use matchlight_core::objects::Point;
use matchlight_core::objects::auto_threshold::SharedThreshold;
use matchlight_core::{Error, Match, Rect, Result};
use matchlight_gpu::Job;

use super::blocks::Blocks;
use super::examples::{self, Examples};
use super::exposure::{self, Exposure, FAINTEST, Scanned};
use super::features::{DIRECTION, EDGE, LIGHTNESS, Picture, Scaling, Site, TONES};
use super::likeness::{self, PRESENT_FROM, Prototype};
use super::model::{Filters, Model, Reference, cell_for};
use super::patch::{Patch, REACH, Taper};
use super::search::{self, Level, Scope, Search, Size};
use super::tiles;
use super::whitening::{self, Tile, Whitening};

/// The most cells a side, round the first example, from which the background is modelled.
const MOST_CELLS_A_SIDE: f64 = 512.0;
const MOST_TILES: usize = 256;
/// A tile is empty ground if it has under this share of the examples' edges.
const EMPTY: f32 = 0.35;
const ROUNDS: usize = 2;
const MOST_PEAKS: usize = 8192;
const MOST_FINDS: usize = 40;
/// What the user has pointed out counts this many times a find.
pub(super) const USERS_WEIGHT: f32 = 2.0;
/// Shadows and rows make objects in one picture lie alike, so this share of the examples' own pose is kept.
const AS_SEEN: f32 = 0.4;
/// The steered part gets the best of all angles, on the background too, so it counts for less.
const STEERING: f32 = 0.5;
/// Examples flatter their own filter, and the more so the fewer they are. Where there are few other objects, a typical
/// one is taken to score this share of one, two, or three and more examples.
const LEAST_TYPICAL: [f32; 3] = [0.5, 0.62, 0.7];
/// The same as a share of the best candidate, if the examples are from elsewhere.
const LEAST_TYPICAL_ELSEWHERE: f32 = 0.6;
/// The best things in a picture have about the first likeness to examples from elsewhere, and at least the second.
const LIKENESS_ELSEWHERE: f32 = 0.7;
const LEAST_LIKENESS_ELSEWHERE: f32 = 0.48;
/// The threshold, as a share of a typical score, is this plus the slope times the logarithm of the room for each
/// object.
const CROWDED_CUT: f32 = 0.15;
const CUT_SLOPE: f32 = 0.13;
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
    pub(super) reference: Reference,
    /// The scaling of the picture that was studied.
    pub(super) home: Scaling,
}

/// Each example is a place in a picture. The background is that of `home`.
pub async fn model_background(
    job: &mut Job,
    home: Picture<'_>,
    examples: &[(Picture<'_>, Site)],
    is_grey: bool,
) -> Result<BackgroundModel> {
    let mut background = BackgroundModel::new(examples::describe(job, home, examples, is_grey).await?, home)?;
    let extent = &home.extent.for_objects(home.image.layout(), &[background.size]);
    let home = Picture { extent, ..home };
    let at_home = examples.iter().filter(|(picture, _)| picture.image == home.image);
    let known: Vec<_> = at_home.map(|(_, site)| site.centre(home.image.layout())).collect();
    let (cell, sizes) = (cell_for(background.size), Size::spanning(background.reference.sizes));
    let scope = Scope {
        picture: home,
        area: studied_part(home.extent.content, known.first().copied(), cell),
        cell,
        sizes: &sizes,
        anchor: known.first().copied(),
    };
    let Some(survey) = exposure::survey(job, scope, background.scaling.grey).await? else {
        return Ok(background);
    };
    background.home = background.scaling.exposed(1.0, survey.level);
    if known.is_empty() {
        background.home = background.exposure(job, home).await?.scaling;
    }
    let room = background.study(job, scope).await?;
    if known.is_empty() && !background.recognises(job, scope).await? {
        return Ok(background);
    }

    let search = Search::new(job, scope, &background.home)?;
    for round in 0..=ROUNDS {
        let means = mean_object(&background.positives(background.finds.iter()));
        background.filters = background.fit(&means, &background.positives(background.finds.iter()))?;
        background.reference.prototype = means;
        let mut others = background.settle(job, &search, room, &known).await?;
        if round < ROUNDS {
            others.retain(|found| found.score > background.threshold.max(INLIER_SCORE));
            others.truncate(MOST_FINDS);
            let find = |found: Match, patch| Find {
                at: found.centre(),
                patch: background.taper.centred(&patch, &[LIGHTNESS]),
            };
            background.finds = search.map_patches(job, &others, find).await?;
        }
    }
    drop(search);
    background.calibrate(job, scope).await?;
    Ok(background)
}

fn studied_part(content: Rect, example: Option<Point>, cell: f64) -> Rect {
    let size = content.size().map(|side| side.min((MOST_CELLS_A_SIDE * cell) as u32));
    let [x, y] = [0, 1].map(|axis| {
        let (start, slack) = (content.origin()[axis], content.size()[axis] - size[axis]);
        example.map_or(start + slack / 2, |centre| {
            ((centre[axis] - f64::from(size[axis] / 2)) as u32).clamp(start, start + slack)
        })
    });
    Rect::new(x, y, size[0], size[1])
}

/// The weighted mean of the patches, as a round part and two that steer it.
pub(super) fn mean_object(positives: &[(&Patch, f32)]) -> Filters {
    let total: f32 = positives.iter().map(|(_, weight)| weight).sum();
    let (mut as_seen, mut aligned) = (Patch::zero(), Patch::zero());
    for (patch, weight) in positives {
        as_seen.add(patch, weight / total);
        aligned.add(&patch.turned(-patch.angle()), weight / total);
    }
    let [round, cosine, sine] = aligned.symmetric().harmonics();
    let mut base = round.times(1.0 - AS_SEEN);
    base.add(&as_seen, AS_SEEN);
    Filters([base, cosine, sine])
}

impl BackgroundModel {
    /// A model of the examples alone, on a background of white noise.
    fn new(examples: Examples, home: Picture<'_>) -> Result<Self> {
        let Examples {
            size,
            length,
            scales,
            slope,
            scaling,
            patches,
        } = examples;
        let prototype = mean_object(&patches.iter().map(|patch| (patch, 1.0)).collect::<Vec<_>>());
        let mut background = Self {
            size,
            scaling,
            taper: Taper::new(length),
            whitening: Whitening::none(),
            examples: patches,
            finds: Vec::new(),
            filters: prototype.clone(),
            threshold: SharedThreshold::LEARNED.threshold,
            reference: Reference {
                sizes: scales,
                pixel_size: home.extent.pixel_size.clone(),
                slope,
                contrast: 1.0,
                likeness: LIKENESS_ELSEWHERE,
                present_from: PRESENT_FROM * LIKENESS_ELSEWHERE,
                length,
                prototype,
            },
            home: scaling,
        };
        background.filters = background.fit(&background.reference.prototype, &background.positives([].iter()))?;
        let prototype = background.reference.prototype();
        let contrasts = background
            .examples
            .iter()
            .map(|patch| prototype.compare(patch).contrast);
        background.reference.contrast = likeness::median_of_best(contrasts, usize::MAX).unwrap_or(0.0).max(1e-6);
        Ok(background)
    }

    /// A model with these filters, which scores 0.5 at this threshold.
    pub(super) fn model(&self, filters: Filters, threshold: f32) -> Model {
        let stretch = (1.0 - SharedThreshold::LEARNED.threshold) / (1.0 - threshold);
        Model {
            size: self.size,
            bias: 1.0 - stretch,
            scaling: self.scaling,
            weights: filters.times(stretch),
            reference: Some(self.reference.clone()),
        }
    }

    /// The exposure of any picture, as this model sees it.
    pub async fn exposure(&self, job: &mut Job, picture: Picture<'_>) -> Result<Exposure> {
        let model = self.model(self.filters.clone(), self.threshold);
        let extent = &picture.extent.for_objects(picture.image.layout(), &[self.size]);
        let (picture, magnification) = (Picture { extent, ..picture }, model.magnification(extent)?);
        let cell = cell_for(self.size);
        let scope = Scope {
            picture,
            area: studied_part(picture.extent.content, None, cell * magnification),
            cell,
            sizes: &Size::all_of(&model, magnification),
            anchor: None,
        };
        let scanned = exposure::scan_exposed(job, scope, &model).await?;
        Ok(Exposure {
            scaling: scanned.scaling,
            magnification,
            presence: likeness::presence_of(&model, self.reference.contrast, &scanned.best),
        })
    }

    /// Whether a picture in which no example lies has their like. If not, there is nothing in it to learn from.
    async fn recognises(&mut self, job: &mut Job, scope: Scope<'_>) -> Result<bool> {
        self.filters = self.fit(&self.reference.prototype, &self.positives([].iter()))?;
        let model = self.model(self.filters.clone(), self.threshold);
        let Scanned { search, best, .. } = exposure::scan(job, scope, &model, self.home).await?;
        let good: Vec<_> = likeness::good(&model, best.iter()).take(likeness::SAMPLE).collect();
        // The mean over angles is unlike a long object, even one that is a copy of its example.
        let as_seen = |example: &Patch| Filters([example.clone(), Patch::zero(), Patch::zero()]);
        let examples = self.examples.iter().take(likeness::SAMPLE);
        let examples: Vec<_> = examples
            .map(|example| Prototype::new(&as_seen(example), self.reference.length))
            .collect();
        let to_nearest = |_, patch| {
            examples
                .iter()
                .map(|example| example.compare(&patch).likeness)
                .fold(0.0, f32::max)
        };
        let found: Vec<_> = good.iter().map(|checked| checked.found).collect();
        let nearest = search.map_patches(job, &found, to_nearest).await?;
        let likeness = likeness::of_best_third(
            good.iter()
                .zip(nearest)
                .map(|(one, nearest)| one.look.likeness.max(nearest)),
        );
        Ok(likeness.is_some_and(|likeness| likeness >= LEAST_LIKENESS_ELSEWHERE))
    }

    /// Measures the background's covariance, and gives the number of objects that its busy part has room for.
    async fn study(&mut self, job: &mut Job, scope: Scope<'_>) -> Result<f32> {
        let sizes = &[scope.middle_size()];
        let search = Search::new(job, Scope { sizes, ..scope }, &self.home)?;
        let Level { size, grid, features } = search.middle_level();
        let anchor = scope
            .anchor
            .map_or([0.0; 2], |anchor| grid.padded(REACH as u32).cell_at(anchor));
        let edges: f32 = self
            .examples
            .iter()
            .map(|example| self.taper.means(example)[EDGE])
            .sum();
        let least_edges = EMPTY * edges / self.examples.len() as f32;
        let busy = tiles::busy(&Blocks::of(job, features).await?, anchor, least_edges);
        if busy.is_empty() {
            return Ok(1.0);
        }

        let level = busy.iter().map(|tile| tile.levels[EDGE]).sum::<f32>() / busy.len() as f32;
        for scaling in [&mut self.scaling, &mut self.home] {
            scaling.offsets[EDGE] = level / scaling.gains[EDGE];
        }
        for cell in self.examples.iter_mut().flat_map(|example| &mut example.0) {
            cell[EDGE] -= level;
        }
        let count = busy.len().min(MOST_TILES);
        let mut tiles: Vec<_> = (0..count).map(|index| busy[index * busy.len() / count]).collect();
        for Tile { levels, .. } in &mut tiles {
            // Direction keeps its zero, or turning a patch would not turn its features.
            (levels[EDGE], levels[DIRECTION[0]], levels[DIRECTION[1]]) = (level, 0.0, 0.0);
        }
        self.whitening = Whitening::new(&whitening::covariance(job, features, &tiles).await?);
        Ok(busy.len() as f32 * size.scale.powi(2) as f32)
    }

    /// The examples and these finds, with their weights.
    pub(super) fn positives<'a>(&'a self, finds: impl Iterator<Item = &'a Find>) -> Vec<(&'a Patch, f32)> {
        self.examples
            .iter()
            .map(|example| (example, USERS_WEIGHT))
            .chain(finds.map(|find| (&find.patch, 1.0)))
            .collect()
    }

    /// The filter that answers most to this patch, for what it answers to the background. It is blind to an even
    /// change in the `levelled` channels.
    pub(super) fn filter_for(&self, patch: &Patch, levelled: &[usize]) -> Patch {
        let filter = self.taper.apply(&self.whitening.apply(&self.taper.apply(patch)));
        self.taper.balance(filter, levelled)
    }

    /// Filters for the patches' `mean_object`, on which they score 1 on average.
    pub(super) fn fit(&self, means: &Filters, positives: &[(&Patch, f32)]) -> Result<Filters> {
        let weights = [1.0, STEERING, STEERING];
        let filters = Filters(std::array::from_fn(|index| {
            self.filter_for(&means.0[index], &TONES).times(weights[index])
        }));
        let total: f32 = positives.iter().map(|(_, weight)| weight).sum();
        let scores = positives.iter().map(|(patch, weight)| weight * filters.score(patch));
        let mean = scores.sum::<f32>() / total;
        if mean < 1e-6 {
            let message =
                "the examples show nothing that the background does not. Box whole objects, with their edges.";
            return Err(Error::input(message).of_key("templates"));
        }
        Ok(filters.times(mean.recip()))
    }

    /// Scales the filters and places the threshold by what they find. Gives all that but the `known` examples, best
    /// first.
    async fn settle(&mut self, job: &mut Job, search: &Search, room: f32, known: &[Point]) -> Result<Vec<Match>> {
        let model = self.model(self.filters.clone(), SharedThreshold::LEARNED.threshold);
        let maps = search.score(job, &model).await?;
        let all = search::survivors(search::peaks(job, &maps, FAINTEST, MOST_PEAKS).await?, None);
        let is_new = |found: &&Match| {
            known
                .iter()
                .all(|&example| found.distance_to(example) > found.size() / 2.0)
        };
        let others = || all.iter().filter(is_new);

        let least_typical = if known.is_empty() {
            LEAST_TYPICAL_ELSEWHERE * all.first().map_or(1.0, |best| best.score)
        } else {
            let scores = self.examples.iter().map(|example| self.filters.score(example));
            LEAST_TYPICAL[self.examples.len().min(3) - 1] * scores.sum::<f32>() / self.examples.len() as f32
        };
        let typical = others()
            .nth(4)
            .map_or(0.0, |found| found.score)
            .max(least_typical)
            .max(FAINTEST);
        // The more of the picture is clutter, the more chances it has to look like an object.
        let objects = all.partition_point(|found| found.score > typical / 2.0).max(3);
        self.threshold = (CROWDED_CUT + CUT_SLOPE * (room / objects as f32).ln()).clamp(CUTS[0], CUTS[1]);
        self.filters = self.filters.clone().times(typical.recip());
        let scaled = |found: &Match| Match {
            score: found.score / typical,
            ..*found
        };
        Ok(others().map(scaled).collect())
    }

    /// Records what this picture gives when it is searched as any other will be.
    async fn calibrate(&mut self, job: &mut Job, scope: Scope<'_>) -> Result<()> {
        let model = self.model(self.filters.clone(), self.threshold);
        let scope = Scope {
            sizes: &Size::all_of(&model, 1.0),
            anchor: None,
            ..scope
        };
        if let Some(survey) = exposure::survey(job, scope, self.scaling.grey).await? {
            self.reference.slope = survey.slope * (self.scaling.softness / self.home.softness);
        }
        let (best, reference) = (
            exposure::scan(job, scope, &model, self.home).await?.best,
            &mut self.reference,
        );
        let likenesses = likeness::sample(&model, f32::MAX, &best).map(|look| look.likeness);
        reference.likeness = likeness::of_best_third(likenesses).unwrap_or(reference.likeness);
        if let Some(presence) = likeness::presence_of(&model, f32::MAX, &best) {
            reference.present_from = PRESENT_FROM * presence;
        }
        reference.contrast = likeness::contrast_of(&model, reference.present_from, &best).unwrap_or(reference.contrast);
        Ok(())
    }
}
