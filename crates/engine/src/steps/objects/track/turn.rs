//! Looks round an object's last place for the template at any angle.

use matchlight_core::{ErrorKind, Match, Rect, Result};
use matchlight_gpu::{GpuImage, Job};
use matchlight_ops::copy;
use matchlight_ops::matching::{self, FindSettings, Template};

/// The search reaches so many sizes from the last place.
const REACH: f64 = 1.3;
/// A turned match has at least this score.
const LEAST_SCORE: f32 = 0.72;
const MOST: usize = 4;

/// The turned matches near `last`, which are measured already.
pub async fn turned_matches(
    job: &mut Job,
    scene: &GpuImage,
    template: &Template,
    settings: &FindSettings,
    last: &Match,
) -> Result<Vec<Match>> {
    let reach = REACH * f64::from(last.width.max(last.height));
    let [[left, right], [top, bottom]] = last.centre().map(|at| [at - reach, at + reach].map(|end| end as u32));
    let Some(area) = Rect::new(left, top, right - left, bottom - top).intersection(scene.layout().bounds()) else {
        return Ok(Vec::new());
    };
    let part = copy::crop(job, scene, area)?;
    let scores = match matching::score(job, &part, &[template], settings, None).await {
        // The template cannot be turned, or does not fit in the area.
        Err(error) if error.kind() == ErrorKind::Input => return Ok(Vec::new()),
        scores => scores?,
    };
    let peaks = matching::peaks(job, &scores, &[0], LEAST_SCORE, MOST).await?;
    let in_scene = |found: Match| Match {
        x: found.x + area.x as i32,
        y: found.y + area.y as i32,
        center_x: found.center_x + f64::from(area.x),
        center_y: found.center_y + f64::from(area.y),
        ..found
    };
    let measured = matching::measured(job, &scores, peaks).await?;
    Ok(measured.into_iter().map(in_scene).collect())
}

pub fn are_near(a: &Match, b: &Match) -> bool {
    a.distance_to(b.centre()) < a.size() / 2.0
}
