//! Scores a picture with models, and lists what is like their examples.

use std::sync::Arc;

use futures::future::LocalBoxFuture;
use matchlight_core::objects::auto_threshold::SharedThreshold;
use matchlight_core::objects::contour::Contours;
use matchlight_core::objects::suppress::{self, Candidate};
use matchlight_core::objects::{Doubt, MAX_MATCHES};
use matchlight_core::pixels::Layout;
use matchlight_core::{Match, Method, Rect, Result, SampleType};
use matchlight_gpu::{Dispatch, GpuImage, Job};

use super::exposure::{self, Scanned};
use super::features::Picture;
use super::likeness::{self, Checked, NEARLY_PRESENT};
use super::model::{Model, cell_for};
use super::search::{self, Scope, ScoreMap, Size};
use crate::matching::extent::magnified_note;
use crate::matching::matcher::{Blank, Candidates, ListRequest, Scored, Scoring};
use crate::matching::select::Peaks;
use crate::matching::{MatchSettings, Scores};

const THRESHOLD: f32 = SharedThreshold::LEARNED.threshold;
const BATCH: usize = 1024;
/// Peaks are checked against the examples from this score up.
const CHECKED_FROM: f32 = THRESHOLD - 2.0 * SharedThreshold::LEARNED.margin;
/// Peaks that overlap by this much are one object at several sizes.
const SAME_OBJECT: f64 = 0.65;
const ABSENT: &str = "where a picture's best candidates are unlike the examples, only close likenesses are counted. \
                      If the things are there, add one of them as a correction.";

pub async fn apply(job: &mut Job, scene: Picture<'_>, models: &[&Model], region: Option<Rect>) -> Result<Scores> {
    let (layout, sizes): (_, Vec<_>) = (scene.image.layout(), models.iter().map(|model| model.size).collect());
    let extent = &scene.extent.for_objects(layout, &sizes);
    let scene = Picture { extent, ..scene };
    let region = region.unwrap_or(layout.bounds());
    region
        .check_inside(layout, "search region")
        .map_err(|error| error.of_key("settings.region"))?;
    let heatmap = GpuImage::new(job, Layout::of(region.size(), 1, SampleType::F32))?;
    let (mut templates, mut notes): (Vec<Box<dyn Scored>>, _) = (Vec::new(), Vec::new());
    for model in models {
        let magnification = model.magnification(scene.extent)?;
        let scope = Scope {
            picture: scene,
            area: scene.extent.within(region),
            cell: cell_for(model.size),
            sizes: &Size::all_of(model, magnification),
            anchor: None,
        };
        let scanned = exposure::scan_exposed(job, scope, model).await?;
        for (index, map) in scanned.maps.iter().enumerate() {
            map.enlarge_into(job, &heatmap, region, templates.is_empty() && index == 0)?;
        }
        let (learned, is_absent) = Learned::of(job, model, scanned, scene.extent.content).await?;
        notes.extend(magnified_note(magnification));
        notes.extend(is_absent.then(|| ABSENT.to_owned()));
        templates.push(Box::new(learned));
    }
    job.run().await?;
    notes.sort();
    notes.dedup();
    Ok(Scores {
        contours: Contours::default(),
        scoring: Scoring {
            heatmap,
            templates,
            path: search::correlation_path(job),
            path_name: "learned",
            chance: None,
            range: None,
        },
        scene: scene.image.clone(),
        sizes,
        centre: region.origin().map(f64::from),
        method: Method::CcoeffNormed,
        notes,
        scene_cache: None,
        prepared: Arc::default(),
    })
}

struct Learned {
    /// The peaks of all sizes that have passed the check, best first.
    checked: Vec<Match>,
    /// Lesser peaks come from this map alone.
    map: ScoreMap,
    floor: f32,
    doubt: Doubt,
}

impl Learned {
    /// Also tells whether the picture has candidates, but none like the examples.
    async fn of(job: &mut Job, model: &Model, scanned: Scanned, content: Rect) -> Result<(Self, bool)> {
        let Scanned {
            search, mut maps, best, ..
        } = scanned;
        let floor = CHECKED_FROM.max(model.score_of(exposure::FAINTEST));
        let peaks = search::peaks(job, &maps, floor, 4 * MAX_MATCHES).await?;
        let (mut checked, mut is_absent) = (search::survivors(peaks, Some(SAME_OBJECT)), false);
        let mut doubt = Doubt::default();
        if let Some(reference) = &model.reference {
            let presence = likeness::presence_of(model, reference.contrast, &best);
            is_absent = presence.is_some_and(|presence| presence < reference.present_from);
            let all = search.check(job, &reference.prototype(), &checked).await?;
            let passed = |is_present| {
                all.iter()
                    .filter(move |one| likeness::may_count(model, reference, is_present, one))
            };
            checked = passed(!is_absent).map(|one| one.found).collect();
            doubt = doubt_of(passed(!is_absent), content);
            if is_absent && presence >= Some(NEARLY_PRESENT * reference.present_from) {
                doubt.missed_anyway = survivors(passed(true), THRESHOLD).len();
            }
        }
        let map = maps.swap_remove(maps.len() / 2);
        Ok((
            Self {
                checked,
                map,
                floor,
                doubt,
            },
            is_absent,
        ))
    }
}

/// The candidates that reach `floor` and survive under the usual settings.
fn survivors<'a>(passed: impl Iterator<Item = &'a Checked>, floor: f32) -> Vec<Candidate> {
    let reaching = passed.map(|one| one.found).take_while(|found| found.score >= floor);
    suppress::compete(reaching.collect(), &MatchSettings::default().learning(true).selection())
}

fn doubt_of<'a>(passed: impl Iterator<Item = &'a Checked> + Clone, content: Rect) -> Doubt {
    let candidates = survivors(passed.clone(), THRESHOLD - SharedThreshold::LEARNED.margin);
    // Both lists have the same order, and the second is part of the first.
    let mut counted = candidates
        .iter()
        .map(|one| one.found)
        .take_while(|found| found.score >= THRESHOLD)
        .peekable();
    let likenesses = passed
        .filter(|one| counted.next_if_eq(&one.found).is_some())
        .map(|one| one.look.likeness);
    Doubt::of_learned(
        &candidates,
        likeness::median_of_best(likenesses, usize::MAX).unwrap_or(1.0),
        content,
    )
}

impl ScoreMap {
    fn enlarge_into(&self, job: &mut Job, heat: &GpuImage, region: Rect, is_first: bool) -> Result<()> {
        let Self {
            scores: map,
            grid,
            area,
            ..
        } = self;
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
                        .param(
                            "area_start",
                            [
                                area.x as i32 - region.x as i32,
                                area.y as i32 - (region.y + part.y) as i32,
                            ],
                        )
                        .param("area_size", area.size())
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
}

impl Scored for Learned {
    fn blank(&self) -> Option<Blank> {
        None
    }

    fn doubt(&self) -> Option<Doubt> {
        Some(self.doubt)
    }

    fn candidates(&self, _hint: ListRequest) -> Box<dyn Candidates + '_> {
        Box::new(Walk {
            learned: self,
            is_begun: self.checked.is_empty(),
            lesser: Peaks::below(self.floor),
        })
    }

    fn bytes(&self) -> u64 {
        self.map.scores.bytes() + size_of_val(&self.checked[..]) as u64
    }
}

struct Walk<'a> {
    learned: &'a Learned,
    is_begun: bool,
    lesser: Peaks,
}

impl Candidates for Walk<'_> {
    fn next<'a>(&'a mut self, job: &'a mut Job, _needed: f32) -> LocalBoxFuture<'a, Result<Vec<Match>>> {
        Box::pin(async move {
            let Learned {
                checked, map, floor, ..
            } = self.learned;
            if !std::mem::replace(&mut self.is_begun, true) {
                return Ok(checked.clone());
            }
            let mut found = Vec::new();
            while found.is_empty() && self.lesser.best_left().is_some() {
                let peaks = self.lesser.next(job, &map.scores, BATCH).await?;
                found = map.matches(job, &peaks).await?;
            }
            // Interpolation must not lift one of these above those that came before it.
            for found in &mut found {
                found.score = found.score.min(*floor);
            }
            Ok(found)
        })
    }
}
