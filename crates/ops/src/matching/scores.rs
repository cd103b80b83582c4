//! A search up to its threshold: any number of templates, by whichever matcher the settings call for.

use std::collections::HashSet;
use std::marker::PhantomData;
use std::sync::Arc;

use matchlight_core::objects::contour::Contours;
use matchlight_core::{Error, Match, Method, Rect, Result};
use matchlight_gpu::{GpuImage, Job};

use super::MatchPath;
use super::correlate::Correlation;
use super::matcher::{Blank, Matcher, Scored, Scoring};
use super::pose::{ByCorrelation, PoseSearch};
use super::prepare::{self, SceneWork, Template, magnitude};
use super::prepared::Prepared;
use super::shape::ByShape;
use crate::matching::{FindSettings, Finder};

pub struct Scores {
    pub(super) scoring: Scoring,
    pub(super) scene: GpuImage,
    /// The size of each template or model.
    pub(super) sizes: Vec<[u32; 2]>,
    /// The place in the scene that the heatmap's first pixel stands for: the centre of its window.
    pub centre: [f64; 2],
    pub method: Method,
    /// How the inputs were reconciled, and why there may be no matches.
    pub notes: Vec<String>,
    pub contours: Contours,
    /// What the next search of this region need not do again.
    pub(super) scene_cache: Option<(Rect, SceneWork)>,
    pub(super) prepared: Arc<Prepared>,
}

/// One of the templates, or its mirror image.
#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub scored: &'a dyn Scored,
    pub example: usize,
    pub mirrored: bool,
}

impl Side<'_> {
    pub fn claim(&self, found: Match, kinds: &[usize]) -> Match {
        Match {
            template: kinds[self.example],
            example: self.example as u32,
            mirrored: self.mirrored,
            ..found
        }
    }

    /// Gives its candidates their final scores and positions.
    pub async fn measure(&self, job: &mut Job, found: Vec<Match>) -> Result<Vec<Match>> {
        let measured = self.scored.measure(job, found).await?;
        Ok(measured
            .into_iter()
            .map(|found| Match {
                mirrored: self.mirrored,
                ..found
            })
            .collect())
    }

    pub fn owns(&self, found: &Match) -> bool {
        (found.example as usize, found.mirrored) == (self.example, self.mirrored)
    }
}

/// The mirror images, if there are any, follow all `count` templates.
fn sides(scoring: &Scoring, count: usize) -> impl Iterator<Item = Side<'_>> {
    let each = scoring.templates.iter().enumerate();
    each.map(move |(index, scored)| Side {
        scored: scored.as_ref(),
        example: index % count,
        mirrored: index >= count,
    })
}

impl Scores {
    /// The templates and their mirror images that can match something.
    pub(super) fn sides(&self) -> impl Iterator<Item = Side<'_>> {
        sides(&self.scoring, self.sizes.len()).filter(|side| side.scored.blank().is_none())
    }

    /// Has the next search of this kind make its map alone.
    pub fn expect_no_list(&self) {
        self.prepared.note_list(None);
    }

    pub fn heatmap(&self) -> &GpuImage {
        &self.scoring.heatmap
    }

    pub fn scene(&self) -> &GpuImage {
        &self.scene
    }

    /// The kernels that ran, never `Auto`.
    pub fn path(&self) -> MatchPath {
        self.scoring.path
    }

    pub fn path_name(&self) -> &'static str {
        self.scoring.path_name
    }

    /// The reason of the first template that can match nothing.
    pub fn blank(&self) -> Option<Blank> {
        self.scoring.templates.iter().find_map(|scored| scored.blank())
    }

    pub fn bytes(&self) -> u64 {
        let scene_cache = self.scene_cache.as_ref().map_or(0, |(_, work)| work.bytes());
        scene_cache + self.heatmap().bytes() + self.scoring.templates.iter().map(|scored| scored.bytes()).sum::<u64>()
    }
}

fn matcher_for(settings: &FindSettings) -> Result<&'static dyn Matcher> {
    match settings.finder {
        Finder::Shape { .. } => Ok(&PoseSearch::<ByShape>(PhantomData)),
        Finder::Correlation { .. } if settings.has_poses() => Ok(&PoseSearch::<ByCorrelation>(PhantomData)),
        Finder::Correlation { .. } => Ok(&Correlation),
        Finder::Learned | Finder::Objects => Err(Error::input(
            "this finder scores with models, not templates. Train one first.",
        )),
    }
}

/// `earlier` is the search that this one replaces, as in a drag. It saves work, and changes no list.
pub async fn score(
    job: &mut Job,
    scene: &GpuImage,
    templates: &[&Template],
    settings: &FindSettings,
    earlier: Option<&Scores>,
) -> Result<Scores> {
    let method = settings.method();
    if !method.is_normalised() {
        return score_as_they_are(job, scene, templates, settings, earlier).await;
    }
    let needed_none = earlier.is_some_and(|earlier| earlier.scene == *scene && earlier.method == method);
    let gain = if needed_none {
        1.0
    } else {
        magnitude::gain_for(magnitude::of(job, scene).await?)
    };
    let (scene, mut amplified) = (magnitude::amplified(job, scene, gain)?, Vec::new());
    for template in templates {
        amplified.push(template.amplified(job, method, gain).await?);
    }
    let templates: Vec<_> = amplified
        .iter()
        .zip(templates)
        .map(|(new, old)| new.as_ref().unwrap_or(old))
        .collect();
    score_as_they_are(job, &scene, &templates, settings, earlier).await
}

async fn score_as_they_are(
    job: &mut Job,
    scene: &GpuImage,
    templates: &[&Template],
    settings: &FindSettings,
    earlier: Option<&Scores>,
) -> Result<Scores> {
    let mirror = settings.poses().mirror;
    if templates.is_empty() {
        return Err(Error::input("there is no template. Give at least one.").of_key("templates"));
    }
    let region = settings.region.unwrap_or(scene.layout().bounds());
    // A scene that is searched a second time will probably be searched a third.
    let earlier = earlier.filter(|earlier| earlier.scene == *scene && !settings.uses_pose_search());
    let work = match earlier.map(|earlier| &earlier.scene_cache) {
        Some(Some((searched, work))) if *searched == region => work.successor(),
        Some(_) => SceneWork::default().successor(),
        None => SceneWork::for_templates(templates.len() << u8::from(mirror)),
    };
    let mut problems = Vec::new();
    for (index, template) in templates.iter().enumerate() {
        let problem = prepare::problem(job, scene, template, settings, &work).await;
        let name = |error: Error| {
            if templates.len() > 1 {
                error.about(format!("template {}", index + 1))
            } else {
                error
            }
        };
        problems.push(problem.map_err(name)?);
    }
    if mirror {
        for template in templates {
            let mirrored = template.mirrored(job).await?;
            problems.push(prepare::problem(job, scene, &mirrored, settings, &work).await?);
        }
    }
    let mut notes: Vec<_> = problems.iter().flat_map(|problem| problem.notes.clone()).collect();
    let prepared = Arc::clone(&problems[0].prepared);
    let scoring = matcher_for(settings)?.score(job, problems, settings, &work).await?;
    job.run().await?;

    notes.extend(scoring.templates.iter().filter_map(|scored| scored.note()));
    notes.extend(
        scoring
            .templates
            .iter()
            .filter_map(|scored| scored.blank())
            .map(|blank| blank.to_string()),
    );
    let mut seen = HashSet::new();
    notes.retain(|note| seen.insert(note.clone()));
    let margin = |axis: usize| f64::from(region.size()[axis] - scoring.heatmap.layout().size()[axis]) / 2.0;
    let centre = [0, 1].map(|axis| f64::from(region.origin()[axis]) + margin(axis));
    let sizes = templates
        .iter()
        .map(|template| template.image().layout().size())
        .collect();
    let contours = sides(&scoring, templates.len())
        .filter_map(|side| Some(((side.example as u32, side.mirrored), side.scored.contours()?)));
    let contours = Contours(contours.collect());
    let scene_cache = earlier.map(|_| (region, work.finished()));
    Ok(Scores {
        scoring,
        scene: scene.clone(),
        sizes,
        centre,
        method: settings.method(),
        notes,
        contours,
        scene_cache,
        prepared,
    })
}
