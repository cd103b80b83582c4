//! Finds the groups of connected pixels on one side of a grey level.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use matchlight_core::background::in_background;
use matchlight_core::choice::is_default;
use matchlight_core::objects::outline::{connected, runs_where};
use matchlight_core::objects::{Class, Column, Limit, MAX_MATCHES, Objects, Zone};
use matchlight_core::pixels::LUMA;
use matchlight_core::{Error, Image, Match, Result};
use matchlight_gpu::GpuImage;
use serde::{Deserialize, Serialize};

use super::objects::group::{self, Grouping};
use super::objects::{keep, measure};
use crate::steps::StepKind;
use crate::{Builder, ColourRange, Input, Inputs, Operation, Run, StepNodes, Value};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BlobsStep {
    pub input: String,
    #[serde(default)]
    pub settings: BlobSettings,
    /// Adds the columns of each blob's other sizes and its means.
    #[serde(default, skip_serializing_if = "is_default")]
    pub measure: bool,
    /// A blob is counted only if it lies within all of these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keep: Vec<Limit>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub zones: Vec<Zone>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<Class>,
    /// Links the blobs of one frame after another into tracks.
    #[serde(default, skip_serializing_if = "is_default")]
    pub track_all: bool,
}

/// Which pixels make up blobs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BlobSettings {
    /// The level that parts blobs from their background.
    pub threshold: GreyLevel,
    /// The blobs are the pixels below the level, and not those above it.
    pub dark: bool,
    /// A blob of fewer pixels is dropped.
    pub min_area: u32,
}

impl Default for BlobSettings {
    fn default() -> Self {
        Self {
            threshold: GreyLevel::Otsu,
            dark: false,
            min_area: 1,
        }
    }
}

/// The level that parts blobs from their background. As text it is `otsu` or a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GreyLevel {
    /// The level that parts the picture's histogram best (Otsu, 1979).
    Otsu,
    /// This level, in the picture's own values.
    Given(f64),
}

impl FromStr for GreyLevel {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().parse::<f64>() {
            Ok(level) if level.is_finite() => Ok(Self::Given(level)),
            _ if text.trim().eq_ignore_ascii_case("otsu") => Ok(Self::Otsu),
            _ => Err(Error::input(format!(
                "`{text}` is not a grey level. Give a number such as 128, or `otsu`."
            ))),
        }
    }
}

impl fmt::Display for GreyLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Otsu => f.write_str("otsu"),
            Self::Given(level) => level.fmt(f),
        }
    }
}

matchlight_core::serde_as_text!(GreyLevel);

impl StepKind for BlobsStep {
    fn named_inputs(&self) -> Vec<(&'static str, &String)> {
        vec![("input", &self.input)]
    }

    fn step_names_mut(&mut self) -> Vec<&mut String> {
        vec![&mut self.input]
    }

    fn build(&self, builder: &Builder<'_>) -> Result<StepNodes> {
        let image = builder.image(&self.input);
        let labelled = builder.add(Label {
            image: image.clone(),
            settings: self.settings,
        });
        let mut objects = builder.objects_in(&labelled);
        if self.measure || group::needs_means(&self.keep, &self.classes) {
            objects = measure::means(builder, objects, &image);
        }
        let grouping = Grouping {
            zones: self.zones.clone(),
            classes: self.classes.clone(),
            ..Grouping::default()
        };
        Ok(StepNodes {
            objects: Some(grouping.apply(builder, keep::within(builder, objects, &self.keep, None))),
            ..labelled.image().into()
        })
    }

    fn columns(&self) -> Option<Vec<Column>> {
        let added = Column::measured().filter(|column| self.measure || [Column::Id, Column::AREA].contains(column));
        let groups = group::columns(!self.zones.is_empty(), &self.classes);
        let mut columns: Vec<_> = Column::USUAL.into_iter().chain(added).chain(groups).collect();
        if self.track_all {
            columns.splice(
                Column::USUAL.len()..Column::USUAL.len(),
                [Column::Status, Column::Track],
            );
            columns.push(Column::Parent);
        }
        Some(columns)
    }

    fn links_objects(&self) -> bool {
        self.track_all
    }

    fn colour_range(&self) -> ColourRange {
        ColourRange::Mask
    }
}

/// The blobs of one picture.
pub struct Labelled {
    /// Each pixel has its blob's id, or 0.
    labels: GpuImage,
    objects: Objects,
    /// The grey level that was used. A flat picture has no Otsu's level.
    pub level: Option<f64>,
}

impl Value for Labelled {
    fn bytes(&self) -> u64 {
        self.labels.bytes()
    }

    fn image(&self) -> Option<&GpuImage> {
        Some(&self.labels)
    }
}

impl AsRef<Objects> for Labelled {
    fn as_ref(&self) -> &Objects {
        &self.objects
    }
}

#[derive(Clone, PartialEq)]
struct Label {
    image: Input<GpuImage>,
    settings: BlobSettings,
}

impl Operation for Label {
    type Output = Labelled;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.image]
    }

    async fn run(&self, run: &mut Run) -> Result<Labelled> {
        let image = run.get(&self.image)?;
        let pixels = match image.host() {
            Some(pixels) => pixels.clone(),
            None => image.download(&mut run.job).await?,
        };
        let (settings, started) = (self.settings, std::time::Instant::now());
        let (labels, objects, level) = in_background(move || label(&pixels, settings)).await?;
        run.job.count_time("blobs", started.elapsed());
        if level.is_none() {
            run.facts
                .notes
                .push("the picture is flat, so no grey level parts it and it has no blobs.".into());
        }
        Ok(Labelled {
            labels: GpuImage::upload(&mut run.job, &labels).await?,
            objects,
            level,
        })
    }
}

fn label(image: &Image, settings: BlobSettings) -> Result<(Image, Objects, Option<f64>)> {
    let level = match settings.threshold {
        GreyLevel::Given(level) => Some(level),
        GreyLevel::Otsu => otsu(image),
    };
    // Otsu's level is the last of the darker pixels, so it belongs to them.
    let takes_level = settings.dark && settings.threshold == GreyLevel::Otsu;
    let is_in = |value: f64| {
        level.is_some_and(
            |level| if settings.dark { value < level } else { value > level } || (takes_level && value == level),
        )
    };
    let runs = (0..image.height()).flat_map(|y| runs_where(y, 0, grey_row(image, y).into_iter().map(is_in)));
    let mut blobs = connected(runs.collect());
    blobs.retain(|blob| blob.area() >= u64::from(settings.min_area));
    if blobs.len() > MAX_MATCHES {
        let message = format!(
            "there are {} blobs, and the limit is 100,000. Give a least area, or smooth the picture first.",
            blobs.len()
        );
        return Err(Error::limit(message).of_key("settings.min_area"));
    }
    let mut objects = Objects::default();
    objects.measurements.picture = image.layout().size();
    for (id, blob) in (1..).zip(blobs) {
        objects.matches.push(Match {
            id,
            ..Match::bounding(blob.bounds(), blob.centroid())
        });
        objects.measurements.set_outline(id, Arc::new(blob));
    }
    Ok((objects.measurements.labels(&objects.matches)?, objects, level))
}

/// One row's grey values: its samples, the mean of a pair of channels, or the luma of colours. Alpha plays no part.
fn grey_row(image: &Image, y: u32) -> Vec<f64> {
    let weights = match image.layout().colour_channels() {
        1 => vec![1.0],
        3 => LUMA.map(f64::from).to_vec(),
        channels => vec![1.0 / f64::from(channels); channels as usize],
    };
    matchlight_core::with_sample_type!(image.sample_type(), T => {
        let pixels = bytemuck::cast_slice::<u8, T>(image.row(y)).chunks_exact(image.channels() as usize);
        let grey = |pixel: &[T]| pixel.iter().zip(&weights).map(|(&sample, weight)| Into::<f64>::into(sample) * weight).sum();
        pixels.map(grey).collect()
    })
}

/// The last level of the darker class, as scikit-image's `threshold_otsu` gives it. A flat picture has none.
fn otsu(image: &Image) -> Option<f64> {
    let values = || {
        (0..image.height())
            .flat_map(|y| grey_row(image, y))
            .filter(|value| value.is_finite())
    };
    let (low, high) = values().fold((f64::MAX, f64::MIN), |(low, high), value| {
        (low.min(value), high.max(value))
    });
    if low >= high {
        return None;
    }
    // Whole numbers get a bin each, and other values share 256.
    let is_whole = !image.sample_type().is_float() && image.layout().colour_channels() == 1 && high - low < 65_536.0;
    let (bins, width) = if is_whole {
        ((high - low) as usize + 1, 1.0)
    } else {
        (256, (high - low) / 256.0)
    };
    let mut counts = vec![0.0; bins];
    for value in values() {
        counts[(((value - low) / width) as usize).min(bins - 1)] += 1.0;
    }
    let (all, all_moment) = (0..bins).fold((0.0, 0.0), |(sum, moment), bin| {
        (sum + counts[bin], moment + counts[bin] * bin as f64)
    });
    let (mut below, mut moment, mut best) = (0.0, 0.0, (0, 0.0));
    for (bin, count) in counts[..bins - 1].iter().enumerate() {
        below += count;
        moment += count * bin as f64;
        let above = all - below;
        let variance = below * above * (moment / below - (all_moment - moment) / above).powi(2);
        if variance > best.1 {
            best = (bin, variance);
        }
    }
    Some(low + width * (best.0 as f64 + if is_whole { 0.0 } else { 0.5 }))
}
