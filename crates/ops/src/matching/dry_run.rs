//! Launches every stage of a search, on a device whose results are all zero and so would end it early.

use matchlight_core::{Match, Method, Result};
use matchlight_gpu::{GpuImage, Job};

use super::matcher::ListRequest;
use super::prepare::{self, SceneWork};
use super::shape::ByShape;
use super::{MatchSettings, Template, pose, score};
use crate::matching::FindSettings;

pub async fn dry_run(job: &mut Job, scene: &GpuImage, templates: &[&Template], settings: &MatchSettings) -> Result<()> {
    let settings = &FindSettings::from(settings);
    let hint = ListRequest {
        threshold: None,
        limit: None,
        is_auto: templates.len() == 1,
        wants_misses: true,
    };
    let first = score(job, scene, templates, settings, None).await?;
    first.prepared.note_list(Some(ListRequest {
        threshold: Some(0.8),
        is_auto: false,
        wants_misses: false,
        ..hint
    }));
    score(job, scene, templates, settings, None)
        .await?
        .prepared
        .note_list(Some(hint));
    let scores = score(job, scene, templates, settings, None).await?;
    let scored = &scores.scoring.templates[0];
    scored.candidates(hint).next(job, f32::NEG_INFINITY).await?;
    scored
        .measure(
            job,
            vec![Match::upright(
                [1, 1],
                templates[0].image().layout().size(),
                [0.0; 2],
                1.0,
            )],
        )
        .await?;
    if settings.uses_pose_search() {
        let problem = prepare::problem(job, scene, templates[0], settings, &SceneWork::default()).await?;
        if settings.method() == Method::Shape {
            pose::follow_one::<ByShape>(job, problem, settings).await?;
        } else {
            pose::follow_one::<pose::ByCorrelation>(job, problem, settings).await?;
        }
    }
    Ok(())
}
