//! Scores a picture with models, through the correlation kernels.

use futures::future::LocalBoxFuture;
use matchlight_core::choice::Choice;
use matchlight_core::objects::outline::Outlines;
use matchlight_core::pixels::Layout;
use matchlight_core::{Image, Match, Method, Rect, Result, SampleType};
use matchlight_gpu::{Dispatch, GpuImage, Job};

use super::features::{COLOUR, Features, Grid};
use super::gather::Squares;
use super::model::{Filters, Model, cell_for};
use super::patch::{REACH, SIDE};
use crate::matching::correlate::score_all;
use crate::matching::matcher::{Blank, Candidates, ListHint, Scored, Scoring};
use crate::matching::prepare::{self, SceneWork};
use crate::matching::select::{Peak, Peaks};
use crate::matching::{Alpha, FindSettings, MatchPath, MatchSettings, Scores, Template};

const MAP_NAMES: [&str; 6] = ["map0", "map1", "map2", "map3", "map4", "map5"];
const BATCH: usize = 1024;

pub async fn apply(job: &mut Job, scene: &GpuImage, models: &[&Model], region: Option<Rect>) -> Result<Scores> {
    let region = region.unwrap_or(scene.layout().bounds());
    region
        .check_inside(scene.layout(), "search region")
        .map_err(|error| error.of_key("settings.region"))?;
    let heatmap = GpuImage::new(
        job,
        Layout {
            channels: 1,
            sample: SampleType::F32,
            ..scene.layout().resized(region.size())
        },
    )?;
    let mut templates: Vec<Box<dyn Scored>> = Vec::new();
    for model in models {
        let grid = Grid::over(region, cell_for(model.size))?;
        let features = model.scaling.describe(job, scene, grid.padded(REACH as u32), false)?;
        let map = cell_scores(job, &features, &model.weights, model.bias).await?;
        let learned = Learned {
            map,
            grid,
            region,
            size: model.size,
        };
        learned.enlarge_into(job, &heatmap, templates.is_empty())?;
        templates.push(Box::new(learned));
    }
    job.run().await?;
    Ok(Scores {
        outlines: Outlines::default(),
        scoring: Scoring {
            heatmap,
            templates,
            path: correlation_path(job),
            path_name: "learned",
            chance: None,
            range: None,
        },
        scene: scene.clone(),
        sizes: models.iter().map(|model| model.size).collect(),
        centre: region.origin().map(f64::from),
        method: Method::CcoeffNormed,
        notes: Vec::new(),
        scene_cache: None,
    })
}

/// The path is forced, because `Auto` would take small weights for a faint template and score them again directly.
fn correlation_path(job: &Job) -> MatchPath {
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

/// The score of each cell that has a whole patch round it.
pub async fn cell_scores(job: &mut Job, features: &Features, filters: &Filters, bias: f32) -> Result<GpuImage> {
    let settings = MatchSettings {
        method: Method::Ccorr,
        alpha: Alpha::Channel,
        ..MatchSettings::default()
    };
    let settings = FindSettings::from(&settings);
    let has_colour = filters
        .0
        .iter()
        .flat_map(|filter| &filter.0)
        .any(|cell| COLOUR.iter().any(|&channel| cell[channel] != 0.0));
    let colour = has_colour.then_some((&features.colour, COLOUR[0]..COLOUR[1] + 1));
    let (work, mut problems) = (SceneWork::for_templates(MAP_NAMES.len()), Vec::new());
    for (plane, channels) in std::iter::once((&features.shape, 0..COLOUR[0])).chain(colour) {
        for filter in &filters.0 {
            let weights: Vec<_> = filter
                .0
                .iter()
                .flat_map(|cell| &cell[channels.clone()])
                .copied()
                .collect();
            let weights = Image::new(SIDE as u32, SIDE as u32, channels.len() as u32, &weights)?;
            let template = Template::new(GpuImage::upload(job, &weights).await?, None);
            problems.push(prepare::problem(job, plane, &template, &settings, &work).await?);
        }
    }
    let maps = score_all(job, problems, correlation_path(job), &work).await?;
    let scores = GpuImage::new(job, maps[0].1.layout())?;
    for (index, chunk) in scores.chunks().iter().enumerate() {
        let size = [scores.layout().width, chunk.rows.len() as u32];
        let dispatch = Dispatch::new("combine", "matching/learn/combine.wgsl")
            .define("parts", maps.len() as u32 / 3)
            .param("size", size)
            .param("pitch", scores.pitch())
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

struct Learned {
    map: GpuImage,
    grid: Grid,
    region: Rect,
    size: [u32; 2],
}

impl Learned {
    fn enlarge_into(&self, job: &mut Job, heat: &GpuImage, is_first: bool) -> Result<()> {
        let Self { map, grid, region, .. } = self;
        let rows_at_once = match map.chunks() {
            [_] => region.height,
            _ => GpuImage::rows_per_binding(job, map.layout()).saturating_sub(3).max(1),
        };
        for chunk in heat.chunks() {
            for part in Rect::new(0, chunk.rows.start, region.width, chunk.rows.len() as u32)
                .tiles([region.width, rows_at_once])
            {
                let [first, last] =
                    [part.y, part.bottom() - 1].map(|y| grid.cell_at([region.x.into(), (region.y + y).into()]));
                let rows = (first[1] as u32).min(grid.size[1] - 1)..(last[1] as u32 + 2).min(grid.size[1]);
                let band = map.band(job, rows)?;
                job.dispatch(
                    Dispatch::new("heatmap", "matching/learn/enlarge.wgsl")
                        .param("size", part.size())
                        .param(
                            "origin",
                            [first[0] as f32, (first[1] - f64::from(band.rows.start)) as f32],
                        )
                        .param("last", [grid.size[0] - 1, band.rows.len() as u32 - 1])
                        .param("step", grid.cell.recip() as f32)
                        .param("is_first", is_first)
                        .param("scores_pitch", map.pitch())
                        .param("heat_start", (part.y - chunk.rows.start) * heat.pitch())
                        .param("heat_pitch", heat.pitch())
                        .bind("scores", &band.buffer)
                        .bind("heat", &chunk.buffer)
                        .cover(part.size(), [64, 4])
                        .work(80 * part.area()),
                );
            }
        }
        Ok(())
    }

    /// A match at the top of a parabola through the peak's neighbours along each axis.
    fn place(&self, peak: &Peak, around: &[f32]) -> Match {
        let shift = |before: f32, after: f32| {
            let bend = 2.0 * around[4] - before - after;
            if bend > 0.0 {
                f64::from(((after - before) / (2.0 * bend)).clamp(-0.5, 0.5))
            } else {
                0.0
            }
        };
        let cell = [
            f64::from(peak.x) + shift(around[3], around[5]),
            f64::from(peak.y) + shift(around[1], around[7]),
        ];
        let ([x, y], region) = (self.grid.pixel_at(cell), self.region);
        let centre = [
            x.clamp(region.x.into(), (region.right() - 1).into()),
            y.clamp(region.y.into(), (region.bottom() - 1).into()),
        ];
        Match::posed(self.size, centre, 0.0, 1.0, peak.score)
    }
}

impl Scored for Learned {
    fn blank(&self) -> Option<Blank> {
        None
    }

    fn candidates(&self, _hint: ListHint) -> Box<dyn Candidates + '_> {
        Box::new(Walk {
            learned: self,
            peaks: Peaks::new(false, None),
            waiting: Vec::new().into_iter(),
        })
    }

    fn bytes(&self) -> u64 {
        self.map.bytes()
    }
}

struct Walk<'a> {
    learned: &'a Learned,
    peaks: Peaks,
    waiting: std::vec::IntoIter<Peak>,
}

impl Candidates for Walk<'_> {
    fn next<'a>(&'a mut self, job: &'a mut Job, _needed: f32) -> LocalBoxFuture<'a, Result<Vec<Match>>> {
        Box::pin(async move {
            if self.waiting.len() == 0 {
                self.waiting = self.peaks.next(job, &self.learned.map, BATCH).await?.into_iter();
            }
            let peaks: Vec<_> = self.waiting.by_ref().take(4 * BATCH).collect();
            if peaks.is_empty() {
                return Ok(Vec::new());
            }
            let corners: Vec<_> = peaks
                .iter()
                .map(|peak| [peak.x as i32 - 1, peak.y as i32 - 1])
                .collect();
            let mut squares = Squares::new(job, peaks.len(), 3, 1)?;
            squares.add(job, &[&self.learned.map], &corners)?;
            let scores: Vec<f32> = squares.read(job).await?;
            Ok(peaks
                .iter()
                .zip(scores.chunks_exact(9))
                .map(|(peak, around)| self.learned.place(peak, around))
                .collect())
        })
    }
}
