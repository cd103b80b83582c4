//! A search up to its threshold: any number of templates, by whichever matcher the settings call for.

use std::collections::HashSet;

use super::correlate::Correlation;
use super::matcher::{Blank, Matcher, Scoring};
use super::pose::PoseSearch;
use super::prepare::{self, SceneWork, Template};
use super::{MatchPath, MatchSettings};
use crate::gpu::{GpuImage, Job};
use crate::{Error, Method, Result};

pub struct Scores {
    pub(super) scoring: Scoring,
    pub(super) scene: GpuImage,
    /// Of each template or model.
    pub(super) sizes: Vec<[u32; 2]>,
    /// The place in the scene that the heatmap's first pixel stands for: the centre of its window.
    pub centre: [f64; 2],
    pub method: Method,
    /// How the inputs were reconciled, and why there may be no matches.
    pub notes: Vec<String>,
}

impl Scores {
    pub fn heatmap(&self) -> &GpuImage {
        &self.scoring.heatmap
    }

    pub fn scene(&self) -> &GpuImage {
        &self.scene
    }

    pub fn path(&self) -> MatchPath {
        self.scoring.path
    }

    pub fn path_name(&self) -> &'static str {
        self.scoring.path_name
    }

    /// Of the first template that can match nothing.
    pub fn blank(&self) -> Option<Blank> {
        self.scoring.templates.iter().find_map(|scored| scored.blank())
    }

    pub fn bytes(&self) -> u64 {
        self.heatmap().bytes() + self.scoring.templates.iter().map(|scored| scored.bytes()).sum::<u64>()
    }
}

fn matcher_for(settings: &MatchSettings) -> &'static dyn Matcher {
    if settings.has_poses() { &PoseSearch } else { &Correlation }
}

pub async fn score(
    job: &mut Job,
    scene: &GpuImage,
    templates: &[&Template],
    settings: &MatchSettings,
) -> Result<Scores> {
    settings.check()?;
    if templates.is_empty() {
        return Err(Error::input("there is no template. Give at least one.").of_key("templates"));
    }
    let work = SceneWork::for_templates(templates.len());
    let mut problems = Vec::new();
    for (index, template) in templates.iter().enumerate() {
        let problem = prepare::problem(job, scene, template, settings, &work).await;
        let name =
            |error: Error| if templates.len() > 1 { error.about(format!("template {}", index + 1)) } else { error };
        problems.push(problem.map_err(name)?);
    }
    let mut notes: Vec<_> = problems.iter().flat_map(|problem| problem.notes.clone()).collect();
    let scoring = matcher_for(settings).score(job, problems, settings, &work).await?;
    job.run().await?;

    notes.extend(scoring.templates.iter().filter_map(|scored| scored.blank()).map(|blank| blank.to_string()));
    let mut seen = HashSet::new();
    notes.retain(|note| seen.insert(note.clone()));
    let region = settings.region.unwrap_or(scene.layout().bounds());
    let margin = |axis: usize| f64::from(region.size()[axis] - scoring.heatmap.layout().size()[axis]) / 2.0;
    let centre = [0, 1].map(|axis| f64::from(region.origin()[axis]) + margin(axis));
    let sizes = templates.iter().map(|template| template.image().layout().size()).collect();
    Ok(Scores { scoring, scene: scene.clone(), sizes, centre, method: settings.method, notes })
}
