//! Brings unlike scenes and templates to a common form, and says what was done.

pub mod magnitude;
mod mask;
mod problem;
mod scene_work;
mod template;

pub use mask::Mask;
use matchlight_core::pixels::Layout;
use matchlight_core::{Error, Rect, Result};
use matchlight_gpu::{GpuImage, Job};
pub use problem::{Form, NARROW_SAMPLES, Problem};
pub use scene_work::{PlanesKey, Product, SceneWork, Shared};
pub use template::{NOT_FINITE, Template};

use super::FindSettings;
use super::prepared::Prepared;
use crate::copy;

pub async fn problem(
    job: &mut Job,
    scene: &GpuImage,
    template: &Template,
    settings: &FindSettings,
    work: &SceneWork,
) -> Result<Problem> {
    let region = settings.region.unwrap_or(scene.layout().bounds());
    region
        .check_inside(scene.layout(), "search region")
        .map_err(|error| error.of_key("settings.region"))?;
    if !settings.has_poses() {
        check_fits(template.image().layout(), region, settings.region.is_some())?;
    }
    let fitted = template.fitted(job, scene.layout(), settings).await?;
    let form = fitted.form;
    let scene = work.share(Shared::Scene(form), || {
        let part = copy::crop(job, scene, region)?;
        form.convert(job, &part)
    })?;
    let prepared = Prepared::of(job, scene.layout(), settings);
    Ok(Problem {
        scene,
        method: settings.method(),
        origin: region.origin(),
        prepared,
        fitted,
    })
}

fn check_fits(template: Layout, region: Rect, is_limited: bool) -> Result<()> {
    if template.width <= region.width && template.height <= region.height {
        return Ok(());
    }
    let (place, way_out) = match is_limited {
        true => ("search region", "Widen the region"),
        false if template.width >= region.width && template.height >= region.height => ("scene", "Swap the two"),
        false => ("scene", "Use a larger scene"),
    };
    Err(Error::input(format!(
        "the template ({}×{}) is larger than the {place} ({}×{}). {way_out}, or crop the template.",
        template.width, template.height, region.width, region.height
    )))
}
