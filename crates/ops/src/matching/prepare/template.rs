//! A template with its mask, made ready once for any number of scenes.

use std::sync::{Arc, OnceLock};

use matchlight_core::pixels::Layout;
use matchlight_core::{Image, Method, Result, SampleType};
use matchlight_gpu::{GpuImage, Job};
use parking_lot::Mutex;

use super::mask::{self, Mask};
use super::{Form, magnitude};
use crate::matching::pose::KeptModel;
use crate::matching::{Alpha, FindSettings};

pub const NOT_FINITE: &str = "the template holds NaN or infinite values. Mask them, or cut it elsewhere.";

pub struct Template {
    image: GpuImage,
    mask: Option<GpuImage>,
    /// The template as it was prepared for the kind of scene that it met last.
    fitted: Mutex<Option<(Occasion, Arc<Fitted>)>>,
    mirrored: Mutex<Option<Arc<Self>>>,
    magnitude: OnceLock<f64>,
}

/// All that a template's preparation depends on.
#[derive(Clone, Copy, PartialEq)]
struct Occasion {
    /// The scene's layout, without its size.
    scene: Layout,
    alpha: Alpha,
    grey: bool,
    is_centred: bool,
    is_by_outline: bool,
}

/// A template in the form in which it is compared with one kind of scene.
pub struct Fitted {
    pub form: Form,
    pub template: GpuImage,
    pub mask: Option<Mask>,
    /// A light shape on dark scores as well as a dark one on light.
    pub either_polarity: bool,
    pub notes: Vec<String>,
    pub pose_model: KeptModel,
}

impl Template {
    pub fn new(image: GpuImage, mask: Option<GpuImage>) -> Self {
        Self {
            image,
            mask,
            fitted: Mutex::default(),
            mirrored: Mutex::default(),
            magnitude: OnceLock::new(),
        }
    }

    pub fn image(&self) -> &GpuImage {
        &self.image
    }

    pub fn mask(&self) -> Option<&GpuImage> {
        self.mask.as_ref()
    }

    /// The weights of its mask and its alpha together, as it was last searched for.
    pub fn weights(&self) -> Option<Image> {
        Some(self.fitted.lock().as_ref()?.1.mask.as_ref()?.host.clone())
    }

    /// The template flipped left to right.
    pub async fn mirrored(&self, job: &mut Job) -> Result<Arc<Self>> {
        if let Some(known) = self.mirrored.lock().clone() {
            return Ok(known);
        }
        let flipped = self.changed(job, Image::mirrored).await?;
        Ok(Arc::clone(self.mirrored.lock().insert(Arc::new(flipped))))
    }

    /// The template as it would look if things were so many `times` as large.
    pub async fn magnified(&self, job: &mut Job, times: f64) -> Result<Self> {
        let size = self
            .image
            .layout()
            .size()
            .map(|side| (f64::from(side) * times).round().max(1.0) as u32);
        self.changed(job, |pixels| {
            // A mask of another size than the template's is refused later, and must not be made to fit here.
            let fits = pixels.layout().size() == self.image.layout().size();
            if fits { pixels.resampled(size) } else { Ok(pixels) }
        })
        .await
    }

    async fn changed(&self, job: &mut Job, change: impl Fn(Image) -> Result<Image>) -> Result<Self> {
        let mut changed = async |image: &GpuImage| {
            let pixels = change(image.download(job).await?)?;
            GpuImage::upload(job, &pixels).await
        };
        let image = changed(&self.image).await?;
        let mask = match &self.mask {
            Some(mask) => Some(changed(mask).await?),
            None => None,
        };
        Ok(Self::new(image, mask))
    }

    /// The template for a scene that has been multiplied by `scene_gain`, or `None` if it can stay as it is.
    pub async fn amplified(&self, job: &mut Job, method: Method, scene_gain: f64) -> Result<Option<Self>> {
        let gain = match self.magnitude.get() {
            _ if method.lowest_is_best() => scene_gain,
            Some(&known) => magnitude::gain_beside(known, scene_gain),
            None => {
                let own = magnitude::of(job, &self.image).await?;
                magnitude::gain_beside(*self.magnitude.get_or_init(|| own), scene_gain)
            }
        };
        let image = magnitude::amplified(job, &self.image, gain)?;
        Ok((gain != 1.0).then(|| Self::new(image, self.mask.clone())))
    }

    pub(super) async fn fitted(&self, job: &mut Job, scene: Layout, settings: &FindSettings) -> Result<Arc<Fitted>> {
        let occasion = Occasion {
            scene: scene.resized([1, 1]),
            alpha: settings.alpha(),
            grey: settings.grey,
            is_centred: settings.method().is_centred(),
            is_by_outline: settings.method() == Method::Shape,
        };
        let known = self.fitted.lock().clone().filter(|(earlier, _)| *earlier == occasion);
        if let Some((_, fitted)) = known {
            return Ok(fitted);
        }
        let fitted = Arc::new(self.fit(job, occasion).await?);
        if fitted.template != self.image {
            // Other jobs will use the conversion, even if this one is cancelled.
            job.submit().await?;
        }
        *self.fitted.lock() = Some((occasion, Arc::clone(&fitted)));
        Ok(fitted)
    }

    async fn fit(&self, job: &mut Job, occasion: Occasion) -> Result<Fitted> {
        let original = self.image.layout();
        let mut notes = Vec::new();
        let mut template = self.image.clone();
        let mut opaque = None;
        let mut either_polarity = false;
        if original.has_alpha() && occasion.alpha == Alpha::Mask {
            let pixels = template.download(job).await?;
            opaque = mask::most_opaque(&pixels)?;
            let plainness = match &opaque {
                Some(opaque) if occasion.is_centred && is_one_colour(&pixels, opaque) => Some("is one colour"),
                Some(opaque) if occasion.is_by_outline && has_few_edges(&pixels, opaque) => {
                    Some("has few edges inside")
                }
                _ => None,
            };
            if let Some(plainness) = plainness {
                let alpha = |x, y, _| pixels.value(x, y, original.channels - 1);
                template = GpuImage::upload(
                    job,
                    &Image::from_fn(
                        Layout {
                            channels: 1,
                            ..original
                        },
                        alpha,
                    )?,
                )
                .await?;
                opaque = None;
                either_polarity = true;
                notes.push(format!(
                    "the template {plainness}, so the shape in its alpha is matched, light or dark."
                ));
            } else if opaque.is_some() {
                notes.push("the template's alpha is its mask: only its most opaque pixels count.".into());
            }
        }

        let form = common_form(occasion, template.layout(), either_polarity, &mut notes);
        let given = match &self.mask {
            Some(mask) => Some(mask.download(job).await?),
            None => None,
        };
        let weights = mask::combine(
            given.as_ref(),
            opaque.as_ref(),
            Layout {
                channels: form.channels,
                ..original
            },
        );
        let mask = match weights.map_err(|error| error.of_key("mask"))? {
            Some(weights) => Mask::upload(job, &weights)
                .await
                .map_err(|error| error.of_key("mask"))?,
            None => None,
        };
        let template = form.convert(job, &template)?;
        Ok(Fitted {
            form,
            template,
            mask,
            either_polarity,
            notes,
            pose_model: KeptModel::default(),
        })
    }
}

fn common_form(occasion: Occasion, template: Layout, is_shape: bool, notes: &mut Vec<String>) -> Form {
    let Occasion { scene, alpha, grey, .. } = occasion;
    let keeps_alpha = alpha == Alpha::Channel && scene.has_alpha() && template.has_alpha();
    if alpha == Alpha::Channel && scene.has_alpha() != template.has_alpha() {
        notes.push("only one of the images has alpha, so it is left out.".into());
    }
    let counts = [scene.colour_channels(), template.colour_channels()];
    let colours = match counts {
        _ if grey => 1,
        [3, 4] | [4, 3] => {
            notes.push("only one of the images has a fourth channel, so it is left out.".into());
            3
        }
        [in_scene, other] if in_scene == other => in_scene,
        _ if is_shape => 1,
        [1, 3] | [3, 1] => {
            notes.push("one image is grey and the other colour, so their luma is compared.".into());
            1
        }
        [in_scene, other] => {
            notes.push(format!(
                "the scene has {in_scene} channels and the template {other}, so they are compared in grey."
            ));
            1
        }
    };
    let sample = common_type(scene.sample, template.sample);
    let is_rescaled = scene.sample != template.sample;
    if is_rescaled {
        notes.push(format!(
            "the scene is {} and the template {}, so both are brought to the full scale of {sample}.",
            scene.sample, template.sample
        ));
    }
    Form {
        channels: colours + u32::from(keeps_alpha),
        sample,
        is_rescaled,
    }
}

fn common_type(a: SampleType, b: SampleType) -> SampleType {
    use SampleType::{F32, U8, U16};
    match (a, b) {
        (U8, U8) => U8,
        (U8 | U16, U8 | U16) => U16,
        _ => F32,
    }
}

/// Whether a threshold-out's opaque part has less than a quarter as much clear edge as its silhouette.
fn has_few_edges(template: &Image, opaque: &Image) -> bool {
    let layout = template.layout();
    let clear = layout.sample.full_scale() / 8.0;
    let (mut inner, mut outer) = (0, 0);
    for (x, y) in (2..layout.height).flat_map(|y| (2..layout.width).map(move |x| (x, y))) {
        for (left, top) in [(x - 1, y), (x - 2, y), (x, y - 1), (x, y - 2)] {
            let step = |channel| (template.value(x, y, channel) - template.value(left, top, channel)).abs();
            match opaque.value(x, y, 0) + opaque.value(left, top, 0) {
                1.0 => outer += 1,
                2.0 if (0..layout.colour_channels()).any(|channel| step(channel) > clear) => inner += 1,
                _ => {}
            }
        }
    }
    4 * inner < outer
}

/// Allows two 8-bit levels, which is what undoing premultiplied alpha leaves behind.
fn is_one_colour(template: &Image, opaque: &Image) -> bool {
    let layout = template.layout();
    (0..layout.colour_channels()).all(|channel| {
        let samples = template
            .values()
            .skip(channel as usize)
            .step_by(layout.channels as usize);
        let kept = samples.zip(opaque.values()).filter(|&(_, kept)| kept != 0.0);
        let (low, high) = kept.fold((f64::MAX, f64::MIN), |(low, high), (value, _)| {
            (low.min(value), high.max(value))
        });
        high - low
            <= if layout.sample == SampleType::U8 {
                2.0
            } else {
                high.abs() * 2.0 / 255.0
            }
    })
}
