//! Brings unlike scenes and templates to a common form, and says what was done.

use super::mask::{self, Mask};
use super::problem::Problem;
use super::scene_work::SceneWork;
use super::{Alpha, MatchSettings};
use crate::gpu::{GpuImage, Job};
use crate::ops::copy;
use crate::pixels::Layout;
use crate::{Error, Image, Rect, Result, SampleType};

pub async fn reconcile(
    job: &mut Job,
    scene: &GpuImage,
    template: &GpuImage,
    mask: Option<&GpuImage>,
    settings: &MatchSettings,
    work: &SceneWork,
) -> Result<Problem> {
    let region = settings.region.unwrap_or(scene.layout().bounds());
    region.check_inside(scene.layout(), "search region")?;
    if !settings.has_poses() {
        check_fits(template.layout(), region, settings.region.is_some())?;
    }
    let mut notes = Vec::new();
    let mut template = template.clone();
    let original = template.layout();

    let mut opaque = None;
    let mut either_polarity = false;
    if original.has_alpha() && settings.alpha == Alpha::Mask {
        let pixels = template.download(job).await?;
        opaque = mask::most_opaque(&pixels)?;
        if settings.method.is_centred() && opaque.as_ref().is_some_and(|opaque| is_one_colour(&pixels, opaque)) {
            let shape = Image::from_fn(Layout { channels: 1, ..original }, |x, y, _| {
                pixels.value(x, y, original.channels - 1)
            })?;
            template = GpuImage::upload(job, &shape).await?;
            (opaque, either_polarity) = (None, true);
            notes.push("the template is one colour, so the shape in its alpha is matched, light or dark.".into());
        } else if opaque.is_some() {
            notes.push("the template's alpha is its mask: only its most opaque pixels count.".into());
        }
    }

    let (of_scene, of_template) = (scene.layout(), template.layout());
    let keeps_alpha = settings.alpha == Alpha::Channel && of_scene.has_alpha() && of_template.has_alpha();
    if settings.alpha == Alpha::Channel && of_scene.has_alpha() != of_template.has_alpha() {
        notes.push("only one of the images has alpha, so it is left out.".into());
    }
    let colours = if settings.grey { 1 } else { of_scene.colour_channels().min(of_template.colour_channels()) };
    if of_scene.colour_channels() != of_template.colour_channels() && !settings.grey && !either_polarity {
        notes.push("one image is grey and the other colour, so their luma is compared.".into());
    }
    let channels = colours + u32::from(keeps_alpha);
    let sample = common_type(of_scene.sample, of_template.sample);
    let is_mixed = of_scene.sample != of_template.sample;
    if is_mixed {
        notes.push(format!(
            "the scene is {} and the template {}, so both are brought to the full scale of {sample}.",
            of_scene.sample, of_template.sample
        ));
    }
    let gain = |from: Layout| if is_mixed { sample.full_scale() / from.sample.full_scale() } else { 1.0 };

    let given = match mask {
        Some(mask) => Some(mask.download(job).await?),
        None => None,
    };
    let weights = mask::combine(given.as_ref(), opaque.as_ref(), Layout { channels, ..original })?;
    let mask = match weights {
        Some(weights) => Mask::upload(job, &weights).await?,
        None => None,
    };
    let scene_form = (channels, sample, is_mixed);
    let scene = work.share(scene_form, || {
        let part = copy::crop(job, scene, region)?;
        copy::convert(job, &part, channels, sample, gain(of_scene))
    })?;
    Ok(Problem {
        scene,
        scene_form,
        template: copy::convert(job, &template, channels, sample, gain(of_template))?,
        mask,
        method: settings.method,
        either_polarity,
        origin: region.origin(),
        notes,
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

fn common_type(a: SampleType, b: SampleType) -> SampleType {
    use SampleType::{F32, U8, U16};
    match (a, b) {
        (U8, U8) => U8,
        (U8 | U16, U8 | U16) => U16,
        _ => F32,
    }
}

/// Allows two 8-bit levels, which is what undoing premultiplied alpha leaves behind.
fn is_one_colour(template: &Image, opaque: &Image) -> bool {
    let layout = template.layout();
    (0..layout.colour_channels()).all(|channel| {
        let samples = template.values().skip(channel as usize).step_by(layout.channels as usize);
        let kept = samples.zip(opaque.values()).filter(|&(_, kept)| kept != 0.0);
        let (low, high) = kept.fold((f64::MAX, f64::MIN), |(low, high), (value, _)| (low.min(value), high.max(value)));
        high - low <= if layout.sample == SampleType::U8 { 2.0 } else { high.abs() * 2.0 / 255.0 }
    })
}
