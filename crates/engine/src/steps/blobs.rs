//! Finds the groups of connected pixels on one side of a grey level.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use matchlight_core::background::in_background;
use matchlight_core::objects::{Cell, Column, MAX_MATCHES, Objects};
use matchlight_core::pixels::{LUMA, Layout};
use matchlight_core::{Error, Image, Match, Rect, Result, Sample};
use matchlight_gpu::GpuImage;
use serde::{Deserialize, Serialize};

use crate::steps::StepKind;
use crate::{Builder, ColourRange, Input, Inputs, Operation, Run, StepNodes, Value};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BlobsStep {
    pub input: String,
    #[serde(default)]
    pub settings: BlobSettings,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BlobSettings {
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
        let labelled = builder.add(Label {
            image: builder.image(&self.input),
            settings: self.settings,
        });
        Ok(StepNodes {
            objects: Some(builder.objects_in(&labelled)),
            ..labelled.image().into()
        })
    }

    fn columns(&self) -> Option<Vec<Column>> {
        Some([&Column::USUAL[..], &[Column::Id, Column::Area]].concat())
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
    let mut blobs = connected(image, is_in);
    blobs.retain(|runs| area(runs) >= u64::from(settings.min_area));
    if blobs.len() > MAX_MATCHES {
        let message = format!(
            "there are {} blobs, and the limit is 100,000. Give a least area, or smooth the picture first.",
            blobs.len()
        );
        return Err(Error::limit(message).of_key("settings.min_area"));
    }
    let mut objects = Objects {
        matches: blobs.iter().map(|runs| row_of(runs)).collect(),
        ..Objects::default()
    };
    objects.number();
    objects
        .measurements
        .add(Column::Area, blobs.iter().map(|runs| Cell::Whole(area(runs) as i64)));
    let size = image.layout().size();
    let labels = if u16::try_from(blobs.len()).is_ok() {
        painted::<u16>(&blobs, size)
    } else {
        painted::<u32>(&blobs, size)
    };
    Ok((labels?, objects, level))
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

/// Neighbouring pixels of one row.
struct PixelRun {
    y: u32,
    columns: Range<u32>,
}

/// The groups of pixels that touch by an edge or a corner, in the order of their first pixels, as SciPy numbers them.
fn connected(image: &Image, is_in: impl Fn(f64) -> bool) -> Vec<Vec<PixelRun>> {
    let (mut runs, mut parents) = (Vec::<PixelRun>::new(), Vec::new());
    let mut above = 0..0;
    for y in 0..image.height() {
        let (first, mut x) = (runs.len(), 0);
        for same in grey_row(image, y).chunk_by(|&a, &b| is_in(a) == is_in(b)) {
            let columns = x..x + same.len() as u32;
            x = columns.end;
            if !is_in(same[0]) {
                continue;
            }
            parents.push(runs.len());
            while !above.is_empty() && runs[above.start].columns.end < columns.start {
                above.start += 1;
            }
            for touching in above
                .clone()
                .take_while(|&index| runs[index].columns.start <= columns.end)
            {
                let (a, b) = (root(&mut parents, touching), root(&mut parents, runs.len()));
                parents[a.max(b)] = a.min(b);
            }
            runs.push(PixelRun { y, columns });
        }
        above = first..runs.len();
    }
    // A group's root is its first run, so it has its place before any other run asks for it.
    let (mut groups, mut places) = (Vec::<Vec<PixelRun>>::new(), vec![0; runs.len()]);
    for (index, run) in runs.into_iter().enumerate() {
        let first = root(&mut parents, index);
        if first == index {
            places[index] = groups.len();
            groups.push(vec![run]);
        } else {
            groups[places[first]].push(run);
        }
    }
    groups
}

fn root(parents: &mut [usize], mut index: usize) -> usize {
    while parents[index] != index {
        parents[index] = parents[parents[index]];
        index = parents[index];
    }
    index
}

fn area(runs: &[PixelRun]) -> u64 {
    runs.iter().map(|run| run.columns.len() as u64).sum()
}

/// A blob's box is its bounds, and its centre is its centroid.
fn row_of(runs: &[PixelRun]) -> Match {
    let (mut left, mut right, mut sums) = (u32::MAX, 0, [0.0; 2]);
    for PixelRun { y, columns } in runs {
        (left, right) = (left.min(columns.start), right.max(columns.end));
        sums[0] += columns.len() as f64 * f64::from(columns.start + columns.end - 1) / 2.0;
        sums[1] += columns.len() as f64 * f64::from(*y);
    }
    let (top, bottom) = (runs[0].y, runs[runs.len() - 1].y + 1);
    Match::bounding(
        Rect::new(left, top, right - left, bottom - top),
        sums.map(|sum| sum / area(runs) as f64),
    )
}

fn painted<T: Sample>(blobs: &[Vec<PixelRun>], [width, height]: [u32; 2]) -> Result<Image> {
    let mut labels = Image::zeroed(Layout::of([width, height], 1, T::TYPE))?;
    let samples: &mut [T] = bytemuck::cast_slice_mut(labels.bytes_mut());
    for (id, runs) in (1_u32..).zip(blobs) {
        for PixelRun { y, columns } in runs {
            let row = &mut samples[*y as usize * width as usize..];
            row[columns.start as usize..columns.end as usize].fill(T::saturating_from(id.into()));
        }
    }
    Ok(labels)
}
