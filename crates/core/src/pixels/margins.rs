//! Finds the margins of a picture: plain bands along its sides that end abruptly, as a frame or a strip without data
//! does. Empty ground is no margin, since only the objects on it differ from it.

use super::{Image, Rect};

/// The samples of a line that a first look takes.
const SAMPLES: u32 = 64;
/// The first look takes one line in this many.
const STRIDE: u32 = 8;
/// A margin varies by no more than this share of the picture's range.
const PLAIN: f64 = 0.25;
/// Bands are as plain as each other if they vary by no more than this many times as much.
const ALIKE: f64 = 3.0;
/// This share of the picture's first line differs from the margin. A row of buttons has wider gaps than that.
const ABRUPT: f64 = 0.87;
/// Compression and resampling spread a margin's end over up to this many lines.
const BLUR: u32 = 9;
/// A frame may lie within a frame.
const ROUNDS: usize = 3;
const SMALLEST_SIDE: u32 = 16;
/// Stands for samples that are not finite, so that they are alike.
const NO_DATA: f64 = 1e300;

/// The part of the picture within its margins.
pub fn within_margins(image: &Image) -> Rect {
    let mut rect = image.layout().bounds();
    for _ in 0..ROUNDS {
        let sides = [(0, false), (1, false), (0, true), (1, true)].map(|(axis, is_far)| Side {
            image,
            rect,
            axis,
            is_far,
        });
        let range = Levels::of(image, lattice(rect)).width();
        let bands = sides.map(|side| side.plain_band(range));
        // Beside a margin of extreme values the picture itself seems plain, so the plainest bands go first.
        let plainest = bands
            .iter()
            .flatten()
            .map(|(levels, _)| levels.width())
            .fold(f64::MAX, f64::min);
        let bands = bands.map(|band| band.filter(|(levels, _)| levels.width() <= ALIKE * plainest));
        let Some(rest) = inset(rect, bands.map(|band| band.map_or(0, |(_, depth)| depth))) else {
            break;
        };
        let margin = |index: usize| {
            let (levels, depth) = bands[index]?;
            sides[index].margin(&levels, depth, rest)
        };
        match inset(rect, std::array::from_fn(|index| margin(index).unwrap_or(0))) {
            Some(inner) if inner != rect => rect = inner,
            _ => break,
        }
    }
    rect
}

fn inset(rect: Rect, [left, top, right, bottom]: [u32; 4]) -> Option<Rect> {
    let (width, height) = (
        rect.width.checked_sub(left + right)?,
        rect.height.checked_sub(top + bottom)?,
    );
    (width.min(height) >= SMALLEST_SIDE).then(|| Rect::new(rect.x + left, rect.y + top, width, height))
}

/// Up to `count` places, evenly spread along one axis of `rect`.
fn spread(rect: Rect, axis: usize, count: u32) -> impl Iterator<Item = u32> + Clone {
    let (start, length) = (rect.origin()[axis], rect.size()[axis]);
    let count = count.min(length);
    (0..count).map(move |index| start + (2 * index + 1) * length / (2 * count))
}

fn lattice(rect: Rect) -> impl Iterator<Item = [u32; 2]> {
    spread(rect, 1, 16).flat_map(move |y| spread(rect, 0, 16).map(move |x| [x, y]))
}

fn samples(image: &Image, [x, y]: [u32; 2]) -> impl Iterator<Item = f64> {
    let values = (0..image.channels()).map(move |channel| image.value(x, y, channel));
    values.map(|value| if value.is_finite() { value } else { NO_DATA })
}

/// The lowest and highest sample of each channel.
#[derive(Clone, Copy)]
struct Levels([[f64; 2]; 4]);

impl Levels {
    fn of(image: &Image, pixels: impl Iterator<Item = [u32; 2]>) -> Self {
        let mut levels = [[f64::INFINITY, f64::NEG_INFINITY]; 4];
        for pixel in pixels {
            for ([low, high], value) in levels.iter_mut().zip(samples(image, pixel)) {
                (*low, *high) = (low.min(value), high.max(value));
            }
        }
        Self(levels)
    }

    fn width(&self) -> f64 {
        self.0.iter().map(|[low, high]| high - low).fold(0.0, f64::max)
    }

    /// How far the pixel lies beyond them. They count as three times as wide, since noise has rare peaks.
    fn excess(&self, image: &Image, pixel: [u32; 2]) -> f64 {
        let beyond = |([low, high], value): (&[f64; 2], f64)| (low - value).max(value - high) - (high - low);
        self.0.iter().zip(samples(image, pixel)).map(beyond).fold(0.0, f64::max)
    }
}

/// One side of `rect`, whose lines are counted inwards along `axis`.
#[derive(Clone, Copy)]
struct Side<'a> {
    image: &'a Image,
    rect: Rect,
    axis: usize,
    is_far: bool,
}

impl Side<'_> {
    /// Up to `count` pixels of a line, from the stretch that lies beside `beside`.
    fn line(self, depth: u32, beside: Rect, count: u32) -> impl Iterator<Item = [u32; 2]> {
        let (start, length) = (self.rect.origin()[self.axis], self.rect.size()[self.axis]);
        let at = start + if self.is_far { length - 1 - depth } else { depth };
        spread(beside, 1 - self.axis, count).map(move |along| if self.axis == 0 { [at, along] } else { [along, at] })
    }

    fn is_plain(self, levels: &Levels, depth: u32, count: u32) -> bool {
        self.line(depth, self.rect, count)
            .all(|pixel| levels.excess(self.image, pixel) == 0.0)
    }

    /// The outermost line's levels, and the number of lines that seem to keep to them.
    fn plain_band(self, range: f64) -> Option<(Levels, u32)> {
        let levels = Levels::of(self.image, self.line(0, self.rect, SAMPLES));
        if levels.width() > PLAIN * range {
            return None;
        }
        let differs = |depth: &u32| !self.is_plain(&levels, *depth, SAMPLES);
        let beyond = (0..self.rect.size()[self.axis])
            .step_by(STRIDE as usize)
            .find(differs)?;
        Some((levels, (beyond.saturating_sub(STRIDE)..=beyond).find(differs)?))
    }

    /// The margin's depth, if the plain band ends along a line of `rest` and holds nothing.
    fn margin(self, levels: &Levels, depth: u32, rest: Rect) -> Option<u32> {
        let step = |depth: u32| {
            let pixels = self.line(depth, rest, SAMPLES);
            let mut excesses: Vec<_> = pixels.map(|pixel| levels.excess(self.image, pixel)).collect();
            excesses.sort_by(|a, b| b.total_cmp(a));
            excesses[(ABRUPT * excesses.len() as f64) as usize]
        };
        let steps: Vec<_> = (depth..depth + BLUR).map(step).collect();
        let highest = steps.iter().copied().fold(0.0, f64::max);
        let blurred = steps.iter().position(|&step| step > highest / 4.0)?;
        (0..depth)
            .all(|depth| self.is_plain(levels, depth, u32::MAX))
            .then_some(depth + blurred as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::SampleType;
    use crate::pixels::Layout;

    const PICTURE: Rect = Rect {
        x: 21,
        y: 3,
        width: 90,
        height: 70,
    };

    /// The margins that are found round a textured picture, which lies on `around`.
    fn found(mut around: impl FnMut(u32, u32) -> f64) -> Rect {
        let value = |x, y, _| {
            if PICTURE.contains(x, y) {
                f64::from(60 + (x * 37 + y * 91) % 100)
            } else {
                around(x, y)
            }
        };
        within_margins(&Image::from_fn(Layout::of([301, 97], 1, SampleType::F32), value).unwrap())
    }

    #[test]
    fn a_margin_may_be_plain_noisy_without_data_or_of_two_colours() {
        let mut random = fastrand::Rng::with_seed(1);
        assert_eq!(found(|_, _| 255.0), PICTURE);
        assert_eq!(found(|_, _| f64::NAN), PICTURE);
        assert_eq!(found(|_, _| 20.0 + 4.0 * random.f64()), PICTURE);
        assert_eq!(found(|_, y| if y < 3 { -9999.0 } else { 0.0 }), PICTURE);
    }

    #[test]
    fn a_picture_is_no_margin_of_a_strip_without_data() {
        let value = |x, y, _| {
            if y < 19 {
                -9999.0
            } else {
                f64::from((x * 37 + y * 91) % 100)
            }
        };
        let image = Image::from_fn(Layout::of([301, 97], 1, SampleType::F32), value).unwrap();
        assert_eq!(within_margins(&image), Rect::new(0, 19, 301, 78));
    }

    #[test]
    fn a_band_with_anything_in_it_is_no_margin() {
        let rect = found(|x, y| if (x, y) == (250, 40) { 30.0 } else { 0.0 });
        assert!(rect.contains(250, 40) && rect.x == PICTURE.x, "{rect:?}");
    }

    #[test]
    fn empty_ground_is_no_margin() {
        let disc = |x, y, _| f64::from(u8::from((f64::from(x) - 60.0).hypot(f64::from(y) - 70.0) < 50.0));
        for size in [[131, 140], [1, 1], [200, 15]] {
            let layout = Layout::of(size, 3, SampleType::U8);
            assert_eq!(within_margins(&Image::from_fn(layout, disc).unwrap()), layout.bounds());
        }
    }
}
