//! Describes the examples. Their own contrast sets the features' scale, so what else a picture holds does not.

use matchlight_core::pixels::Layout;
use matchlight_core::{Error, Image, Rect, Result};
use matchlight_gpu::{GpuImage, Job};

use super::exposure::Survey;
use super::features::{CHANNELS, EDGE, Features, Grid, LIGHTNESS, Picture, Scaling, Site, TONES};
use super::gather::Squares;
use super::likeness::median_of_best;
use super::model::{CELLS_ACROSS, MOST_SPREAD, cell_for};
use super::patch::{Cell, Patch, SIDE, Taper};
use crate::matching::Extent;

const PLACES_AT_ONCE: usize = 64;
const SMALLEST_SIDE: u32 = 3;
/// Boxes round things of one size differ by up to this factor.
const ONE_SIZE: f64 = 1.7;
/// A slope of this share of the examples' mean counts as half an edge. Beyond that, all edges are much alike.
const SOFTNESS: f32 = 0.8;
/// Brings edges, which lie between 0 and 1, to a deviation of about 1.
const EDGE_GAIN: f32 = 7.0;
/// Colour that varies less than this share of lightness is noise, and is not blown up to match it.
const FAINTEST_COLOUR: f32 = 0.1;

pub struct Examples {
    /// A box with their mean size and shape.
    pub size: [u32; 2],
    /// Their mean longer side, in cells.
    pub length: f32,
    /// The sizes that they span, as multiples of the mean.
    pub scales: [f64; 2],
    /// Their mean slope. This and the scaling are for `home`, if any of them lies in that.
    pub slope: f32,
    pub scaling: Scaling,
    pub patches: Vec<Patch>,
}

/// A place in a picture, and how it is described.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub picture: Picture<'a>,
    pub site: Site,
    pub cell: f64,
    pub scaling: Scaling,
}

/// The features round each place: a patch, and `margin` more cells on each side.
pub async fn squares(job: &mut Job, views: &[View<'_>], margin: usize) -> Result<Vec<Vec<Cell>>> {
    let (side, mut all) = (SIDE + 2 * margin, Vec::new());
    for views in views.chunks(PLACES_AT_ONCE) {
        let mut squares = Squares::new(job, views.len(), side as u32, CHANNELS)?;
        for view in views {
            let grid = Grid::around(
                view.site.centre(view.picture.image.layout()),
                view.cell,
                [side as u32; 2],
            );
            let Features { shape, colour } = view.scaling.describe(job, view.picture, grid)?;
            squares.add(job, &[&shape, &colour], &[[0, 0]])?;
        }
        all.extend(squares.read(job).await?.chunks_exact(side * side).map(<[Cell]>::to_vec));
    }
    Ok(all)
}

pub async fn patches(job: &mut Job, views: &[View<'_>]) -> Result<Vec<Patch>> {
    Ok(squares(job, views, 0).await?.into_iter().map(Patch).collect())
}

/// An example that shows nothing else, on a ground that is the mean of its rim.
async fn on_plain_ground(job: &mut Job, example: &GpuImage) -> Result<(GpuImage, Rect)> {
    let (pixels, [width, height]) = (example.download(job).await?, example.layout().size());
    let rim = (0..width)
        .flat_map(|x| [[x, 0], [x, height - 1]])
        .chain((0..height).flat_map(|y| [[0, y], [width - 1, y]]));
    let ground = |channel: u32| {
        let known: Vec<_> = rim
            .clone()
            .map(|[x, y]| pixels.value(x, y, channel))
            .filter(|value| value.is_finite())
            .collect();
        known.iter().sum::<f64>() / known.len() as f64
    };
    let ground: Vec<_> = (0..pixels.channels()).map(ground).collect();
    // Beyond a picture its edge is repeated but has no edges, so two cells of ground are enough to complete an outline.
    let margin = (2.0 * cell_for([width, height])).ceil() as u32;
    let rect = Rect::new(margin, margin, width, height);
    let value = |x, y, channel| {
        if rect.contains(x, y) {
            pixels.value(x - margin, y - margin, channel)
        } else {
            ground[channel as usize]
        }
    };
    let layout = example.layout().resized([width, height].map(|side| side + 2 * margin));
    Ok((GpuImage::upload(job, &Image::from_fn(layout, value)?).await?, rect))
}

/// Each view's slope and level, which are in its picture's units if the view has no scaling.
pub async fn survey(job: &mut Job, views: &[View<'_>], taper: &Taper) -> Result<Vec<Survey>> {
    let survey = |patch: &Patch| Survey {
        slope: taper.means(patch)[EDGE],
        level: median_of_best(patch.0.iter().map(|cell| cell[LIGHTNESS]), usize::MAX).unwrap_or(0.0),
    };
    Ok(patches(job, views).await?.iter().map(survey).collect())
}

/// Their sizes are given in the pixels of `home`.
pub async fn describe(
    job: &mut Job,
    home: Picture<'_>,
    examples: &[(Picture<'_>, Site)],
    is_grey: bool,
) -> Result<Examples> {
    let mut grounded = Vec::new();
    for (picture, site) in examples {
        let layout = picture.image.layout();
        if *site == Site::Whole {
            let (image, rect) = on_plain_ground(job, picture.image).await?;
            let extent = Extent {
                content: image.layout().bounds(),
                ..picture.extent.clone()
            };
            grounded.push((image, extent, Site::Box(rect)));
        } else {
            let extent = picture.extent.for_objects(layout, &[site.rect(layout).size()]);
            grounded.push((picture.image.clone(), extent, *site));
        }
    }
    let boxed: Vec<_> = grounded
        .iter()
        .map(|(image, extent, site)| (Picture { image, extent }, *site))
        .collect();
    describe_boxes(job, home, &boxed, is_grey).await
}

async fn describe_boxes(
    job: &mut Job,
    home: Picture<'_>,
    examples: &[(Picture<'_>, Site)],
    is_grey: bool,
) -> Result<Examples> {
    let (mut boxes, mut magnifications) = (Vec::new(), Vec::new());
    for (picture, site) in examples {
        let rect = site.rect(picture.image.layout());
        check_example(rect, picture.image.layout())?;
        let times = home
            .extent
            .magnification(rect.size(), picture.extent.pixel_size.as_ref())?;
        boxes.push(rect.size().map(|side| f64::from(side) * times));
        magnifications.push(times);
    }
    let (size, length) = mean_box(&boxes);
    let own_scales = scales_of(&boxes, cell_for(size))?;
    let has_no_colour = |picture: Picture<'_>| picture.image.layout().colour_channels() == 1;
    let grey = is_grey || has_no_colour(home) || examples.iter().any(|(picture, _)| has_no_colour(*picture));
    let view = |index: usize| View {
        picture: examples[index].0,
        site: examples[index].1,
        cell: cell_for(size) * own_scales[index] / magnifications[index],
        scaling: Scaling::none(grey),
    };
    let mut views: Vec<_> = (0..examples.len()).map(view).collect();

    let taper = Taper::new(length);
    let surveys = survey(job, &views, &taper).await?;
    let slopes: Vec<_> = surveys.iter().map(|survey| survey.slope).collect();
    if !slopes.iter().all(|slope| slope.is_normal()) {
        let message = "an example is flat (one colour), so there is nothing to learn. Box a whole object.";
        return Err(Error::input(message).of_key("templates"));
    }
    let is_at_home = |index: &usize| examples[*index].0.image == home.image;
    let at_home: Vec<_> = (0..examples.len())
        .filter(is_at_home)
        .map(|index| slopes[index])
        .collect();
    let slope = mean(if at_home.is_empty() { &slopes } else { &at_home }.iter().copied());
    let mut scaling = Scaling {
        softness: SOFTNESS * slope,
        gains: std::array::from_fn(|channel| {
            if TONES.contains(&channel) {
                slope.recip()
            } else {
                EDGE_GAIN
            }
        }),
        ..Scaling::none(grey)
    };
    // An example from another picture may have had another exposure.
    for (index, view) in views.iter_mut().enumerate() {
        let gain = if is_at_home(&index) { 1.0 } else { slope / slopes[index] };
        view.scaling = scaling.exposed(gain, surveys[index].level);
    }
    let mut patches = patches(job, &views).await?;
    standardise(&mut scaling, &mut patches);
    Ok(Examples {
        size,
        length,
        slope,
        scales: [f64::min, f64::max].map(|pick| own_scales.iter().copied().reduce(pick).unwrap_or(1.0)),
        scaling,
        patches: patches.iter().map(|patch| taper.centred(patch, &[LIGHTNESS])).collect(),
    })
}

pub fn mean(values: impl ExactSizeIterator<Item = f32>) -> f32 {
    let count = values.len() as f32;
    values.map(|value| value / count).sum()
}

/// Brings lightness and colour to mean 0 and deviation 1 in the patches.
fn standardise(scaling: &mut Scaling, patches: &mut [Patch]) {
    let level = |patch: &Patch, channel: usize| mean(patch.0.iter().map(|cell| cell[channel]));
    let variances = TONES.map(|channel| {
        mean(patches.iter().map(|patch| {
            let level = level(patch, channel);
            mean(patch.0.iter().map(|cell| (cell[channel] - level).powi(2)))
        }))
    });
    let floor = FAINTEST_COLOUR.powi(2) * variances.into_iter().fold(1e-6, f32::max);
    for (channel, variance) in TONES.into_iter().zip(variances) {
        let (offset, gain) = (
            mean(patches.iter().map(|patch| level(patch, channel))),
            variance.max(floor).sqrt().recip(),
        );
        scaling.offsets[channel] = offset / scaling.gains[channel];
        scaling.gains[channel] *= gain;
        for cell in patches.iter_mut().flat_map(|patch| &mut patch.0) {
            cell[channel] = (cell[channel] - offset) * gain;
        }
    }
}

fn check_example(rect: Rect, picture: Layout) -> Result<()> {
    rect.check_inside(picture, "box")
        .map_err(|error| error.of_key("templates"))?;
    if rect.width.min(rect.height) >= SMALLEST_SIDE {
        return Ok(());
    }
    let message = format!(
        "a {}×{} example is too small to learn from. Box a whole object.",
        rect.width, rect.height
    );
    Err(Error::input(message).of_key("templates"))
}

/// A box with the examples' mean size and shape, and their mean longer side in its cells.
fn mean_box(boxes: &[[f64; 2]]) -> ([u32; 2], f32) {
    let mean = |of: fn(&[f64; 2]) -> f64| boxes.iter().map(of).sum::<f64>() / boxes.len() as f64;
    let side = mean(|[width, height]| (width * height).sqrt());
    let stretch = (mean(|[width, height]| (width / height).ln()) / 2.0).exp();
    let size = [side * stretch, side / stretch].map(|side| side.round() as u32);
    (
        size,
        (mean(|[width, height]| width.max(*height)) / cell_for(size)) as f32,
    )
}

/// Each example's size as a multiple of the mean, or 1 for all if they are of one size.
fn scales_of(boxes: &[[f64; 2]], cell: f64) -> Result<Vec<f64>> {
    let scale = |[width, height]: &[f64; 2]| ((width * height).sqrt() / CELLS_ACROSS).max(1.0) / cell;
    let scales: Vec<_> = boxes.iter().map(scale).collect();
    let spread = scales.iter().copied().fold(0.0, f64::max) / scales.iter().copied().fold(f64::MAX, f64::min);
    if spread > MOST_SPREAD {
        let message = format!("one example is over {MOST_SPREAD} times as wide as another. Give them different kinds.");
        return Err(Error::input(message).of_key("templates"));
    }
    Ok(if spread > ONE_SIZE {
        scales
    } else {
        vec![1.0; boxes.len()]
    })
}
