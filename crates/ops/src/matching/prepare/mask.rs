//! Masks: which template cells count, and how much.

use matchlight_core::pixels::Layout;
use matchlight_core::{Error, Image, Result, SampleType};
use matchlight_gpu::{GpuImage, Job};

use crate::matching::correlate::corners;

/// Pixels less opaque than this share of the highest alpha blend with an unknown background.
const OPAQUE_SHARE: f64 = 0.95;

#[derive(Clone)]
pub struct Mask {
    /// f32, with one channel or one for each of the template's.
    pub weights: GpuImage,
    pub host: Image,
    pub is_binary: bool,
    /// Cells of non-zero weight, by template channel.
    pub counts: [u32; 4],
    /// How many reads of an integral image a window's sum takes.
    pub corner_count: usize,
}

/// A binary mask of the most opaque pixels, or `None` if all are or none is.
pub fn most_opaque(template: &Image) -> Result<Option<Image>> {
    let layout = template.layout();
    let alphas = || {
        template
            .values()
            .skip(layout.channels as usize - 1)
            .step_by(layout.channels as usize)
    };
    let threshold = OPAQUE_SHARE * alphas().fold(0.0, f64::max);
    // An edge filter leaves an opaque picture with no alpha at all.
    if threshold <= 0.0 || alphas().all(|alpha| alpha >= threshold) {
        return Ok(None);
    }
    let binary = Layout {
        channels: 1,
        sample: SampleType::U8,
        ..layout
    };
    Image::from_fn(binary, |x, y, _| {
        f64::from(template.value(x, y, layout.channels - 1) >= threshold)
    })
    .map(Some)
}

/// The product of a user's mask and the template's opaque pixels, as f32 weights.
pub fn combine(given: Option<&Image>, opaque: Option<&Image>, template: Layout) -> Result<Option<Image>> {
    let Some(mask) = given.or(opaque) else { return Ok(None) };
    let layout = mask.layout();
    if layout.size() != template.size() {
        return Err(Error::input(format!(
            "the mask is {}×{} but the template is {}×{}. Make the mask the template's size.",
            layout.width, layout.height, template.width, template.height
        )));
    }
    let mut weights = mask.to_f32();
    if !layout.sample.is_float() {
        for weight in &mut weights {
            *weight = f32::from(*weight != 0.0);
        }
    } else if weights.iter().any(|&weight| !weight.is_finite() || weight < 0.0) {
        return Err(Error::input(
            "the mask holds negative or non-finite weights. Use 0 and up.",
        ));
    }
    // A mask painted in an editor is often grey stored as RGB or RGBA, where transparent means left out.
    let alpha = (layout.has_alpha() && layout.channels != template.channels).then_some(layout.channels - 1);
    let planes = layout.channels - u32::from(alpha.is_some());
    let alpha = if mask.uses_alpha() { alpha } else { None };
    let pixels = weights.chunks_exact(layout.channels as usize);
    let is_one_weight = |pixel: &[f32]| pixel[..planes as usize].iter().all(|&weight| weight == pixel[0]);
    let is_grey = planes == 1 || pixels.clone().all(is_one_weight);
    if !is_grey && planes != template.channels {
        return Err(Error::input(format!(
            "the mask has {planes} different channels but {} are compared. Use a grey mask.",
            template.channels
        )));
    }
    let planes = if is_grey { 1 } else { planes };
    if planes < layout.channels {
        let kept = pixels.flat_map(|pixel| {
            let share = alpha.map_or(1.0, |alpha| pixel[alpha as usize]);
            pixel[..planes as usize].iter().map(move |weight| weight * share)
        });
        weights = kept.collect();
    }
    if let Some(opaque) = opaque {
        for (pixel, share) in weights.chunks_exact_mut(planes as usize).zip(opaque.to_f32()) {
            for weight in pixel {
                *weight *= share;
            }
        }
    }
    Image::new(layout.width, layout.height, planes, &weights).map(Some)
}

impl Mask {
    /// Uploads a mask, or gives `None` if every weight is one.
    pub async fn upload(job: &mut Job, weights: &Image) -> Result<Option<Self>> {
        let (values, planes) = (
            weights.samples::<f32>().unwrap_or_default(),
            weights.channels() as usize,
        );
        let tally = |wanted: f32| values.iter().map(|&weight| u32::from(weight == wanted)).sum::<u32>() as usize;
        let [zeros, ones] = [0.0, 1.0].map(tally);
        if zeros == values.len() {
            return Err(Error::input(
                "the mask is empty: all of it is zero. Mark the pixels that should count.",
            ));
        }
        if ones == values.len() {
            return Ok(None);
        }
        let count = |plane| match planes {
            1 => values.len() - zeros,
            _ => values[plane..]
                .iter()
                .step_by(planes)
                .filter(|&&weight| weight != 0.0)
                .count(),
        };
        let counts: Vec<_> = (0..planes).map(count).collect();
        Ok(Some(Self {
            weights: GpuImage::upload(job, weights).await?,
            host: weights.clone(),
            is_binary: zeros + ones == values.len(),
            counts: std::array::from_fn(|channel| counts[channel % planes] as u32),
            corner_count: corners::count(weights),
        }))
    }
}
