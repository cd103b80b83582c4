//! A whole search: any number of templates, upright or at any pose.

use super::listing::{self, Listing};
use super::poses::{self, PoseMap};
use super::scene_work::SceneWork;
use super::score_map::{self, ScoreMap};
use super::{Match, MatchPath, MatchSettings, Method, Threshold, contest, heatmap, inputs};
use crate::gpu::{GpuImage, Job, join_all};
use crate::pixels::Layout;
use crate::{Error, Result, SampleType};

/// How many lesser poses are followed when the threshold is not known beforehand.
const POSES_FOR_AUTO: usize = 96;

enum Parts {
    Upright(Vec<ScoreMap>),
    Posed(Vec<PoseMap>),
}

/// Everything that does not depend on the threshold.
pub struct Scores {
    pub image: GpuImage,
    /// The place in the scene that the image's first pixel stands for: the centre of its window.
    pub centre: [f64; 2],
    /// The kernels that ran, never `Auto`.
    pub path: MatchPath,
    pub notes: Vec<String>,
    pub method: Method,
    parts: Parts,
}

impl Scores {
    /// The note on the first template that can match nothing.
    pub fn blank_reason(&self) -> Option<&'static str> {
        match &self.parts {
            Parts::Upright(maps) => maps.iter().find_map(|map| map.blank_reason),
            Parts::Posed(maps) => maps.iter().find_map(PoseMap::blank_reason),
        }
    }

    pub fn path_name(&self) -> &'static str {
        match self.parts {
            Parts::Upright(_) => crate::named::Named::name(self.path),
            Parts::Posed(_) => "pyramid",
        }
    }
}

pub async fn score(
    job: &mut Job,
    scene: &GpuImage,
    templates: &[&GpuImage],
    mask: Option<&GpuImage>,
    settings: &MatchSettings,
) -> Result<Scores> {
    settings.check()?;
    if templates.is_empty() {
        return Err(Error::input("there is no template. Give at least one."));
    }
    let region = settings.region.unwrap_or(scene.layout().bounds());
    let work = SceneWork::for_templates(templates.len());
    let mut problems = Vec::new();
    for (index, template) in templates.iter().enumerate() {
        let problem = inputs::reconcile(job, scene, template, mask, settings, &work).await;
        problems.push(
            problem.map_err(
                |error| if work.is_shared() { error.about(format!("template {}", index + 1)) } else { error },
            )?,
        );
    }
    let mut notes = Vec::new();
    let (image, parts, path) = if settings.has_poses() {
        let layout = Layout { width: region.width, height: region.height, channels: 1, sample: SampleType::F32 };
        let (heat, mut maps) = (GpuImage::zeroed(job, layout)?, Vec::new());
        for problem in problems {
            maps.push(poses::score(job, problem, settings, &heat).await?);
        }
        notes.extend(maps.iter().flat_map(PoseMap::notes));
        (heat, Parts::Posed(maps), MatchPath::Direct)
    } else {
        let maps = score_map::score_all(job, problems, settings.path, &work).await?;
        notes.extend(maps.iter().flat_map(|map| map.notes.clone()));
        let (images, path): (Vec<_>, _) = (maps.iter().map(|map| &map.scores).collect(), maps[0].path);
        let image =
            if let [only] = images[..] { only.clone() } else { heatmap::best_of(job, &images, settings.method)? };
        (image, Parts::Upright(maps), path)
    };
    job.run().await?;
    let mut seen = std::collections::HashSet::new();
    notes.retain(|note| seen.insert(note.clone()));
    let margin = |axis: usize| f64::from(region.size()[axis] - image.layout().size()[axis]) / 2.0;
    let centre = [0, 1].map(|axis| f64::from(region.origin()[axis]) + margin(axis));
    Ok(Scores { image, centre, path, notes, method: settings.method, parts })
}

/// Lists the matches, and up to `near_misses` peaks after them. If nothing matches there is at least one of those.
pub async fn list(job: &mut Job, scores: &Scores, settings: &MatchSettings, near_misses: usize) -> Result<Listing> {
    settings.check()?;
    let by_template: Vec<Vec<Match>> = match &scores.parts {
        Parts::Upright(maps) if maps.len() == 1 => return listing::list(job, &maps[0], settings, near_misses).await,
        Parts::Upright(maps) => {
            // Some of a template's best may lose their place, so the maximum is applied after the contest.
            let own = MatchSettings {
                max: settings.max.map(|max| max.saturating_mul(maps.len() as u32)),
                ..settings.clone()
            };
            let misses = if settings.threshold == Threshold::Auto { near_misses.max(8) } else { near_misses };
            let mut jobs: Vec<_> = maps.iter().map(|_| job.sibling()).collect();
            let listings =
                join_all(jobs.iter_mut().zip(maps).map(|(job, map)| listing::list(job, map, &own, misses))).await;
            for sibling in jobs {
                job.absorb(sibling);
            }
            listings
                .into_iter()
                .map(|listing| listing.map(|own| [own.matches, own.near_misses].concat()))
                .collect::<Result<_>>()?
        }
        Parts::Posed(maps) => {
            let (cut, limit) = settings.cut_and_limit();
            let others = if settings.threshold == Threshold::Auto {
                POSES_FOR_AUTO
            } else {
                limit.unwrap_or(0).min(POSES_FOR_AUTO) + 16
            };
            let mut found = Vec::new();
            for map in maps {
                found.push(poses::find(job, map, cut.unwrap_or(MatchSettings::USUAL_CUT), others).await?);
            }
            found
        }
    };
    let numbered = by_template.into_iter().enumerate();
    let entrants =
        numbered.flat_map(|(template, found)| found.into_iter().map(move |found| Match { template, ..found }));
    Ok(contest::decide(entrants.collect(), settings, near_misses))
}
