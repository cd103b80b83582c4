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
    let is_float = layout.sample.is_float();
    if is_float && mask.values().any(|weight| !weight.is_finite() || weight < 0.0) {
        return Err(Error::input(
            "the mask holds negative or non-finite weights. Use 0 and up.",
        ));
    }
    let weight = |x, y, channel| {
        if is_float {
            mask.value(x, y, channel)
        } else {
            f64::from(mask.value(x, y, channel) != 0.0)
        }
    };
    // A mask painted in an editor is often grey stored as RGB or RGBA, where transparent means left out.
    let alpha = (layout.has_alpha() && layout.channels != template.channels).then_some(layout.channels - 1);
    let planes = layout.channels - u32::from(alpha.is_some());
    let alpha = if mask.uses_alpha() { alpha } else { None };
    let cells = || (0..layout.height).flat_map(|y| (0..layout.width).map(move |x| (x, y)));
    let is_grey = (1..planes).all(|channel| cells().all(|(x, y)| weight(x, y, channel) == weight(x, y, 0)));
    if !is_grey && planes != template.channels {
        return Err(Error::input(format!(
            "the mask has {planes} different channels but {} are compared. Use a grey mask.",
            template.channels
        )));
    }
    let combined = Layout {
        channels: if is_grey { 1 } else { planes },
        sample: SampleType::F32,
        ..layout
    };
    Image::from_fn(combined, |x, y, channel| {
        weight(x, y, channel)
            * alpha.map_or(1.0, |alpha| weight(x, y, alpha))
            * opaque.map_or(1.0, |opaque| opaque.value(x, y, 0))
    })
    .map(Some)
}

impl Mask {
    /// Uploads a mask, or gives `None` if every weight is one.
    pub async fn upload(job: &mut Job, weights: &Image) -> Result<Option<Self>> {
        let (values, planes) = (
            weights.samples::<f32>().unwrap_or_default(),
            weights.channels() as usize,
        );
        if values.iter().all(|&weight| weight == 0.0) {
            return Err(Error::input(
                "the mask is empty: all of it is zero. Mark the pixels that should count.",
            ));
        }
        if values.iter().all(|&weight| weight == 1.0) {
            return Ok(None);
        }
        let count = |plane| {
            values
                .iter()
                .skip(plane)
                .step_by(planes)
                .filter(|&&weight| weight != 0.0)
                .count() as u32
        };
        let counts: Vec<u32> = (0..planes).map(count).collect();
        let mut mask = Self {
            weights: GpuImage::upload(job, weights).await?,
            host: weights.clone(),
            is_binary: values.iter().all(|&weight| weight == 0.0 || weight == 1.0),
            counts: std::array::from_fn(|channel| counts[channel % planes]),
            corner_count: 0,
        };
        mask.corner_count = 4 * corners::of_mask(weights, weights.layout().bounds(), 0, false).len();
        Ok(Some(mask))
    }
}
