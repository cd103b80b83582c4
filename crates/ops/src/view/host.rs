//! Thumbnails and exports, from images in host memory. The colours are those of `resample.wgsl`.

use matchlight_core::pixels::Layout;
use matchlight_core::{Image, Result, SampleType};

use super::Style;

const NAN_COLOUR: [u8; 4] = [255, 0, 255, 255];
/// A thumbnail's pixel is the mean of up to this many a side, evenly spread over all that it covers.
const SAMPLES_A_SIDE: u32 = 6;

/// The image as f32, with a longer side of at most `side`.
pub fn shrunk(image: &Image, side: u32) -> Result<Image> {
    let layout = image.layout();
    let step = (f64::from(layout.width.max(layout.height)) / f64::from(side)).max(1.0);
    let size = layout
        .size()
        .map(|length| ((f64::from(length) / step).round() as u32).max(1));
    let samples = (step.ceil() as u32).min(SAMPLES_A_SIDE);
    let places = |at: u32, axis: usize| {
        let (length, cells) = (u64::from(layout.size()[axis]), u64::from(size[axis] * samples));
        (0..samples).map(move |sample| ((2 * u64::from(at * samples + sample) + 1) * length / (2 * cells)) as u32)
    };
    Image::from_fn(
        Layout {
            sample: SampleType::F32,
            ..layout.resized(size)
        },
        |x, y, channel| {
            let values = places(y, 1).flat_map(|row| places(x, 0).map(move |column| image.value(column, row, channel)));
            let (sum, count) = values
                .filter(|value| value.is_finite())
                .fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
            sum / count
        },
    )
}

/// Opaque RGBA, row by row.
pub fn coloured(image: &Image, style: &Style) -> Vec<[u8; 4]> {
    let layout = image.layout();
    let of_image = || image.range().map(|(low, high)| [low as f32, high as f32]);
    let [first, last] = style.range.unwrap_or_else(|| style.fitted(of_image())).map(f64::from);
    let level = |value: f64| {
        let share = if first == last {
            f64::from(value >= last)
        } else {
            (value - first) / (last - first)
        };
        (255.0 * share).round() as u8
    };
    let table = style.colours.table();
    let shows_alpha = layout.has_alpha() && style.channel.is_none() && style.opaque > 0.0;
    let colour = |x: u32, y: u32| {
        let pixel = [0, 1, 2, 3].map(|channel| image.value(x, y, channel.min(layout.channels - 1)));
        if !pixel.iter().all(|value| value.is_finite()) {
            return NAN_COLOUR;
        }
        let [r, g, b, _] = match style.channel {
            None if layout.colour_channels() > 1 => {
                let [r, g, b] = layout.shown_as_rgb().map(|channel| level(pixel[channel as usize]));
                [r, g, b, 255]
            }
            channel => table[usize::from(level(pixel[channel.unwrap_or(0).min(3) as usize]))],
        };
        if !shows_alpha {
            return [r, g, b, 255];
        }
        let alpha = (pixel[3] / f64::from(style.opaque)).clamp(0.0, 1.0);
        let board = if (x ^ y) & 8 == 0 { 153.0 } else { 102.0 };
        let [r, g, b] = [r, g, b].map(|part| (board + alpha * (f64::from(part) - board)).round() as u8);
        [r, g, b, 255]
    };
    (0..layout.height)
        .flat_map(|y| (0..layout.width).map(move |x| (x, y)))
        .map(|(x, y)| colour(x, y))
        .collect()
}
