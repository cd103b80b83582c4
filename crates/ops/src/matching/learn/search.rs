//! Scores a picture with a model at several sizes, through the correlation kernels, and fetches the peaks.

use matchlight_core::choice::Choice;
use matchlight_core::objects::{Point, suppress};
use matchlight_core::{Image, Match, Method, Rect, Result};
use matchlight_gpu::{Dispatch, GpuImage, Job};
use rayon::prelude::*;

use super::features::{CHANNELS, COLOUR, Features, Grid, Picture, Scaling};
use super::gather::Squares;
use super::likeness::{Checked, Prototype};
use super::model::{Filters, Model, cell_for};
use super::patch::{Cell, Patch, REACH, SIDE};
use crate::matching::correlate::score_all;
use crate::matching::prepare::{self, SceneWork};
use crate::matching::select::{Peak, Peaks};
use crate::matching::{Alpha, FindSettings, MatchPath, MatchSettings, Template};

const MAP_NAMES: [&str; 6] = ["map0", "map1", "map2", "map3", "map4", "map5"];
/// One size is at most this many times the last.
const SIZE_STEP: f64 = 1.4;
/// Things this many times larger or smaller than any example are found too, with this share of their response.
const BEYOND: f64 = 1.3;
const BEYONDS_WEIGHT: f32 = 0.85;
const PLACES_AT_ONCE: usize = 4096;
const PATCHES_FOR_A_THREAD: usize = 64;

/// A size to search at, as a multiple of the model's.
#[derive(Clone, Copy)]
pub struct Size {
    pub scale: f64,
    weight: f32,
}

impl Size {
    /// The sizes from the smallest example's to the largest's.
    pub fn spanning([least, most]: [f64; 2]) -> Vec<Self> {
        let steps = (most / least).log(SIZE_STEP).ceil();
        let size = |step: u32| Self {
            scale: least * (most / least).powf(f64::from(step) / steps.max(1.0)),
            weight: 1.0,
        };
        (0..=steps as u32).map(size).collect()
    }

    /// The sizes that a model searches at, in a picture with this magnification.
    pub fn all_of(model: &Model, magnification: f64) -> Vec<Self> {
        let Some(reference) = &model.reference else {
            return Self::spanning([1.0; 2]);
        };
        let [least, most] = reference.sizes.map(|scale| scale * magnification);
        let beyond = [least / BEYOND, most * BEYOND].map(|scale| Self {
            scale,
            weight: BEYONDS_WEIGHT,
        });
        let mut sizes = Self::spanning([least, most]);
        sizes.extend(beyond.iter().filter(|size| size.scale * cell_for(model.size) >= 1.0));
        sizes.sort_by(|a, b| a.scale.total_cmp(&b.scale));
        sizes
    }
}

/// One part of a picture, described at each size.
pub struct Search {
    area: Rect,
    content: Rect,
    levels: Vec<Level>,
}

pub struct Level {
    pub size: Size,
    pub grid: Grid,
    /// They reach a patch's half beyond the grid, so a cell's own index is its patch's corner.
    pub features: Features,
}

/// The scores at one size.
pub struct ScoreMap {
    pub scores: GpuImage,
    pub grid: Grid,
    pub area: Rect,
    size: [u32; 2],
    scale: f64,
}

/// Where a search looks, and for objects of what size.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub picture: Picture<'a>,
    pub area: Rect,
    pub cell: f64,
    pub sizes: &'a [Size],
    /// A place that has to lie on a cell.
    pub anchor: Option<Point>,
}

impl Scope<'_> {
    pub fn grid(&self, size: Size) -> Result<Grid> {
        Grid::over(self.area, self.cell * size.scale, self.anchor)
    }

    pub fn middle_size(&self) -> Size {
        self.sizes[self.sizes.len() / 2]
    }
}

impl Search {
    pub fn new(job: &mut Job, scope: Scope<'_>, scaling: &Scaling) -> Result<Self> {
        let level = |&size: &Size| {
            let grid = scope.grid(size)?;
            let features = scaling.describe(job, scope.picture, grid.padded(REACH as u32))?;
            Ok(Level { size, grid, features })
        };
        Ok(Self {
            area: scope.area,
            content: scope.picture.extent.content,
            levels: scope.sizes.iter().map(level).collect::<Result<_>>()?,
        })
    }

    pub fn middle_level(&self) -> &Level {
        &self.levels[self.levels.len() / 2]
    }

    pub async fn score(&self, job: &mut Job, model: &Model) -> Result<Vec<ScoreMap>> {
        let planes = filter_planes(job, &model.weights).await?;
        let mut maps = Vec::new();
        for level in &self.levels {
            maps.push(ScoreMap {
                scores: self.cell_scores(job, level, &planes, model.bias).await?,
                grid: level.grid,
                area: self.area,
                size: model.size,
                scale: level.size.scale,
            });
        }
        Ok(maps)
    }

    async fn cell_scores(&self, job: &mut Job, level: &Level, planes: &[Template], bias: f32) -> Result<GpuImage> {
        let settings = FindSettings::from(&MatchSettings {
            method: Method::Ccorr,
            alpha: Alpha::Channel,
            ..MatchSettings::default()
        });
        let (work, mut problems) = (SceneWork::for_templates(MAP_NAMES.len()), Vec::new());
        for (features, templates) in [&level.features.shape, &level.features.colour]
            .into_iter()
            .zip(planes.chunks(3))
        {
            for template in templates {
                problems.push(prepare::problem(job, features, template, &settings, &work).await?);
            }
        }
        let maps = score_all(job, problems, correlation_path(job), &work).await?;
        let scores = GpuImage::new(job, maps[0].1.layout())?;
        for (index, chunk) in scores.chunks().iter().enumerate() {
            let size = [scores.layout().width, chunk.rows.len() as u32];
            let [picture_start, picture_end] = level.grid.bounds_of(self.content, chunk.rows.start);
            let dispatch = Dispatch::new("combine", "matching/learn/combine.wgsl")
                .define("parts", maps.len() as u32 / 3)
                .param("size", size)
                .param("picture_start", picture_start)
                .param("picture_end", picture_end)
                .param("pitch", scores.pitch())
                .param("gain", level.size.weight)
                .param("bias", bias)
                .bind("scores", &chunk.buffer)
                .cover(size, [64, 4])
                .work(60 * u64::from(size[0]) * u64::from(size[1]));
            let maps = MAP_NAMES.into_iter().zip(&maps);
            job.dispatch(maps.fold(dispatch, |dispatch, (name, (_, map))| {
                dispatch.bind(name, &map.chunks()[index].buffer)
            }));
        }
        Ok(scores)
    }

    /// Calls `work` with each of this search's matches and its patch, and gives the results in the matches' order.
    pub async fn map_patches<T: Send>(
        &self,
        job: &mut Job,
        found: &[Match],
        work: impl Fn(Match, Patch) -> T + Sync,
    ) -> Result<Vec<T>> {
        let (mut results, at_once) = (Vec::new(), Squares::most_at_once(job, SIDE));
        for found in found.chunks(at_once) {
            let (mut squares, mut order) = (Squares::new(job, found.len(), SIDE as u32, CHANNELS)?, Vec::new());
            for Level { size, grid, features } in &self.levels {
                let of_level = || (0..found.len()).filter(|&index| found[index].scale == size.scale);
                let corner = |index: usize| grid.cell_at(found[index].centre()).map(|at| at.round() as i32);
                let corners: Vec<_> = of_level().map(corner).collect();
                if !corners.is_empty() {
                    squares.add(job, &[&features.shape, &features.colour], &corners)?;
                    order.extend(of_level());
                }
            }
            let cells: Vec<Cell> = squares.read(job).await?;
            let mut patches: Vec<_> = order.into_iter().zip(cells.chunks_exact(SIDE * SIDE)).collect();
            patches.sort_by_key(|(index, _)| *index);
            let patches = patches.into_par_iter().with_min_len(PATCHES_FOR_A_THREAD);
            results.par_extend(patches.map(|(index, cells)| work(found[index], Patch(cells.to_vec()))));
        }
        Ok(results)
    }

    pub async fn check(&self, job: &mut Job, prototype: &Prototype, found: &[Match]) -> Result<Vec<Checked>> {
        self.map_patches(job, found, |found, patch| Checked {
            found,
            look: prototype.compare(&patch),
        })
        .await
    }
}

/// The three filters as templates for lightness and edges, and then for colour if they have any.
async fn filter_planes(job: &mut Job, filters: &Filters) -> Result<Vec<Template>> {
    let cells = || filters.0.iter().flat_map(|filter| &filter.0);
    let has_colour = cells().any(|cell| COLOUR.iter().any(|&channel| cell[channel] != 0.0));
    let mut planes = Vec::new();
    for channels in std::iter::once(0..COLOUR[0]).chain(has_colour.then_some(COLOUR[0]..COLOUR[1] + 1)) {
        for filter in &filters.0 {
            let weights: Vec<_> = filter
                .0
                .iter()
                .flat_map(|cell| &cell[channels.clone()])
                .copied()
                .collect();
            let weights = Image::new(SIDE as u32, SIDE as u32, channels.len() as u32, &weights)?;
            planes.push(Template::new(GpuImage::upload(job, &weights).await?, None));
        }
    }
    Ok(planes)
}

/// The path is forced, because `Auto` would take small weights for a faint template and score them again directly.
pub fn correlation_path(job: &Job) -> MatchPath {
    let fastest = if job.capabilities().is_software() {
        MatchPath::Cpu
    } else {
        MatchPath::Fft
    };
    if job.gpu().paths().is_enabled(fastest.name()) {
        fastest
    } else {
        MatchPath::Direct
    }
}

impl ScoreMap {
    /// The matches at these peaks that have their centres in the area, best first.
    pub async fn matches(&self, job: &mut Job, peaks: &[Peak]) -> Result<Vec<Match>> {
        let mut found = Vec::new();
        for peaks in peaks.chunks(PLACES_AT_ONCE) {
            let corners: Vec<_> = peaks
                .iter()
                .map(|peak| [peak.x as i32 - 1, peak.y as i32 - 1])
                .collect();
            let mut squares = Squares::new(job, peaks.len(), 3, 1)?;
            squares.add(job, &[&self.scores], &corners)?;
            let scores: Vec<f32> = squares.read(job).await?;
            let around = peaks.iter().zip(scores.chunks_exact(9));
            found.extend(around.filter_map(|(peak, around)| self.place(peak, around)));
        }
        suppress::sort_best_first(&mut found, Method::CcoeffNormed);
        Ok(found)
    }

    /// A match at the top of a parabola through the peak's neighbours along each axis.
    fn place(&self, peak: &Peak, around: &[f32]) -> Option<Match> {
        let top = |before: f32, after: f32| {
            let bend = 2.0 * around[4] - before - after;
            let shift = if bend > 0.0 {
                ((after - before) / (2.0 * bend)).clamp(-0.5, 0.5)
            } else {
                0.0
            };
            (f64::from(shift), shift * (after - before) / 4.0)
        };
        let [across, down] = [top(around[3], around[5]), top(around[1], around[7])];
        let centre = self
            .grid
            .pixel_at([f64::from(peak.x) + across.0, f64::from(peak.y) + down.0]);
        let is_inside = |axis: usize| {
            let start = f64::from(self.area.origin()[axis]) - 0.5;
            (start..start + f64::from(self.area.size()[axis])).contains(&centre[axis])
        };
        (is_inside(0) && is_inside(1))
            .then(|| Match::posed(self.size, centre, 0.0, self.scale, peak.score + across.1 + down.1))
    }
}

/// The peaks of all sizes that score `floor` or more, and about `most` of each at the most.
pub async fn peaks(job: &mut Job, maps: &[ScoreMap], floor: f32, most: usize) -> Result<Vec<Match>> {
    let mut found = Vec::new();
    for map in maps {
        let (mut walk, mut peaks) = (Peaks::new(false, Some(floor)), Vec::new());
        while walk.best_left().is_some() && peaks.len() < most {
            peaks.extend(walk.next(job, &map.scores, most.min(8192)).await?);
        }
        peaks.truncate(most);
        found.extend(map.matches(job, &peaks).await?);
    }
    Ok(found)
}

/// The matches that no better one suppresses, best first. They may overlap as they usually do, or by `overlap`.
pub fn survivors(found: Vec<Match>, overlap: Option<f64>) -> Vec<Match> {
    let mut selection = MatchSettings::default().learning(true).selection();
    selection.overlap = overlap.unwrap_or(selection.overlap);
    let survivors = suppress::compete(found, &selection).into_iter();
    survivors.map(|candidate| candidate.found).collect()
}
