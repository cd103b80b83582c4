//! A picture of any type as the colours that the network expects, at any magnification.

use std::ops::Range;

use glam::Vec3A;
use matchlight_core::pixels::LUMA;
use matchlight_core::{Image, Rect};
use rayon::prelude::*;

use super::vector::add_scaled;

/// This share of the samples may be black, and as many white.
const CLIPPED: f64 = 0.001;
/// Levels are taken from no more than this many pixels.
const SAMPLED: f64 = 262_144.0;
/// What is brightest in fewer rows than this is a defect, and not an object.
const FEWEST_ROWS: usize = 4;
/// So many values are compared side by side.
const LANES: usize = 64;

pub type Colour = [f32; 3];

pub struct Canvas {
    image: Image,
    area: Rect,
    /// The pixels of plain ground that lie round the area on each side.
    margin: u32,
    is_grey: bool,
    /// A value such as −9999, which stands for no data.
    mark: Option<f32>,
    /// The values that become 0 and 1.
    levels: [f32; 2],
    /// What stands for that ground, and for a pixel without data.
    ground: Colour,
}

fn quantile(values: &mut [f32], share: f64) -> f32 {
    let Some(last) = values.len().checked_sub(1) else {
        return 0.0;
    };
    let rank = (share.min(1.0 - share) * last as f64) as usize;
    *values
        .select_nth_unstable_by(if share > 0.5 { last - rank } else { rank }, f32::total_cmp)
        .1
}

/// Three numbers, which are worked out side by side.
fn of_each(number: impl Fn(usize) -> f32 + Sync) -> [f32; 3] {
    let (first, (second, third)) = rayon::join(|| number(0), || rayon::join(|| number(1), || number(2)));
    [first, second, third]
}

fn is_finite(colour: &Colour) -> bool {
    colour.iter().all(|value| value.is_finite())
}

/// The lowest value, if it is negative and lies far below all others. A dark object's edge has values between.
fn mark_among(values: &[f32]) -> Option<f32> {
    let lowest = values.iter().copied().filter(|value| *value < 0.0).reduce(f32::min)?;
    let others = || values.iter().copied().filter(|value| *value > lowest);
    let (low, high) = others().reduce(f32::min).zip(others().reduce(f32::max))?;
    (high > low && low - lowest > high - low).then_some(lowest)
}

impl Canvas {
    pub fn new(image: Image, area: Rect, margin: u32, is_grey: bool) -> Self {
        let mut canvas = Self {
            image,
            area,
            margin,
            is_grey,
            mark: None,
            levels: [0.0; 2],
            ground: [0.0; 3],
        };
        let step = (area.area() as f64 / SAMPLED).sqrt().ceil() as usize;
        let columns = area.x..area.right();
        let rows: Vec<_> = area.rows().step_by(step).collect();
        let of_row = |&y: &u32| {
            canvas
                .colours(y, columns.clone())
                .into_iter()
                .step_by(step)
                .filter(is_finite)
        };
        let mut sampled: Vec<_> = rows.par_iter().flat_map_iter(of_row).collect();
        canvas.mark = mark_among(sampled.as_flattened());
        if let Some(mark) = canvas.mark {
            sampled.retain(|colour| !colour.contains(&mark));
        }
        let rim = (margin > 0).then(|| canvas.rim());
        let ground = rim.as_ref().unwrap_or(&sampled);
        let channel = |channel: usize| ground.iter().map(|colour| colour[channel]).collect::<Vec<_>>();
        let ((ground, extremes), [low, middle, high]) = rayon::join(
            || {
                rayon::join(
                    || of_each(|index| quantile(&mut channel(index), 0.5)),
                    || canvas.extremes(),
                )
            },
            || {
                of_each(|index| {
                    quantile(
                        &mut sampled.as_flattened().to_vec(),
                        [CLIPPED, 0.5, 1.0 - CLIPPED][index],
                    )
                })
            },
        );
        canvas.ground = ground;
        // A few small objects are less than that share, and would leave the whole range to the noise.
        let [darkest, brightest] = extremes.unwrap_or([low, high]);
        canvas.levels = [low.min(middle.midpoint(darkest)), high.max(middle.midpoint(brightest))];
        canvas
    }

    /// A row's pixels in the picture's own values. A fourth channel of data brightens all three colours.
    fn colours(&self, y: u32, columns: Range<u32>) -> Vec<Colour> {
        let (layout, samples) = (self.image.layout(), self.image.row_as_f32(y, columns));
        let (shown, pixels) = (layout.shown_as_rgb(), samples.chunks_exact(layout.channels as usize));
        let mut colours: Vec<_> = pixels
            .clone()
            .map(|pixel| shown.map(|channel| pixel[channel as usize]))
            .collect();
        if layout.colour_channels() == 4 {
            for (colour, pixel) in colours.iter_mut().zip(pixels) {
                *colour = colour.map(|value| 0.75 * value + 0.25 * pixel[3]);
            }
        }
        if self.is_grey {
            for colour in &mut colours {
                *colour = [colour
                    .iter()
                    .zip(LUMA)
                    .map(|(value, weight)| value * weight as f32)
                    .sum(); 3];
            }
        }
        if let Some(mark) = self.mark {
            let marked = colours.as_flattened_mut().iter_mut().filter(|value| **value == mark);
            marked.for_each(|value| *value = f32::NAN);
        }
        colours
    }

    fn rim(&self) -> Vec<Colour> {
        let of_row = |y: u32| {
            let row = self.colours(y, self.area.x..self.area.right());
            if y == self.area.y || y + 1 == self.area.bottom() {
                row
            } else {
                vec![row[0], row[row.len() - 1]]
            }
        };
        self.area.rows().flat_map(of_row).filter(is_finite).collect()
    }

    /// The darkest and the brightest values that two neighbouring pixels reach in several rows.
    fn extremes(&self) -> Option<[f32; 2]> {
        let of_row = |y: u32| {
            let row = self.colours(y, self.area.x..self.area.right());
            let (values, mut lanes) = (row.as_flattened(), [[f32::INFINITY; LANES], [f32::NEG_INFINITY; LANES]]);
            for (own, next) in values.chunks(LANES).zip(values[3..].chunks(LANES)) {
                let [darkest, brightest] = &mut lanes;
                for ((&a, &b), (darkest, brightest)) in own.iter().zip(next).zip(darkest.iter_mut().zip(brightest)) {
                    let ([low, high], is_known) = (if a < b { [a, b] } else { [b, a] }, a.is_finite() && b.is_finite());
                    *darkest = if is_known && high < *darkest { high } else { *darkest };
                    *brightest = if is_known && low > *brightest { low } else { *brightest };
                }
            }
            let darkest = lanes[0].into_iter().reduce(f32::min).filter(|value| value.is_finite());
            darkest.zip(lanes[1].into_iter().reduce(f32::max))
        };
        let (mut darkest, mut brightest): (Vec<_>, Vec<_>) =
            self.area.rows().into_par_iter().filter_map(of_row).unzip();
        darkest.sort_by(f32::total_cmp);
        brightest.sort_by(|a, b| b.total_cmp(a));
        Some([*darkest.get(FEWEST_ROWS - 1)?, *brightest.get(FEWEST_ROWS - 1)?])
    }

    pub fn bytes(&self) -> u64 {
        self.image.bytes().len() as u64
    }

    /// The size with the margins.
    pub fn size(&self) -> [u32; 2] {
        self.area.size().map(|side| side + 2 * self.margin)
    }

    /// Colours from 0 to 1, in a part of one row of the area with its margins.
    fn row(&self, y: u32, columns: Range<u32>) -> Vec<Colour> {
        let mut row = vec![self.ground; columns.len()];
        let inner = Rect::new(self.margin, self.margin, self.area.width, self.area.height);
        if let Some(part) = Rect::new(columns.start, y, columns.len() as u32, 1).intersection(inner) {
            let left = self.area.x + part.x - self.margin;
            let given = self.colours(self.area.y + y - self.margin, left..left + part.width);
            for (colour, given) in row[(part.x - columns.start) as usize..].iter_mut().zip(given) {
                if is_finite(&given) {
                    *colour = given;
                }
            }
        }
        let [low, high] = self.levels;
        if high <= low {
            return vec![[0.5; 3]; row.len()];
        }
        for value in row.as_flattened_mut() {
            *value = ((*value - low) / (high - low)).clamp(0.0, 1.0);
        }
        row
    }

    /// The colours of a part of the area, in the picture's own pixels.
    pub fn pixels(&self, part: Rect) -> Vec<Colour> {
        let [left, top] = [0, 1].map(|axis| part.origin()[axis] - self.area.origin()[axis] + self.margin);
        let rows = (top..top + part.height).map(|y| self.row(y, left..left + part.width));
        rows.flatten().collect()
    }

    /// The `part` of the whole canvas, when that is resampled to `size`.
    pub fn resampled(&self, size: [u32; 2], part: Rect) -> Vec<Colour> {
        let [across, down] = [0, 1].map(|axis| {
            let places = part.origin()[axis]..part.origin()[axis] + part.size()[axis];
            places
                .map(|place| Taps::new(place, self.size()[axis], size[axis]))
                .collect::<Vec<_>>()
        });
        let [columns, rows] = [&across, &down].map(|taps| taps[0].first..taps[taps.len() - 1].end());
        let narrowed = |y: u32| {
            let row = self.row(y, columns.clone());
            let one = |taps: &Taps| {
                let each = row[(taps.first - columns.start) as usize..].iter().zip(&taps.weights);
                each.fold(Vec3A::ZERO, |sum, (&colour, &weight)| {
                    sum + weight * Vec3A::from(colour)
                })
                .to_array()
            };
            across.iter().map(one).collect::<Vec<_>>()
        };
        let narrowed: Vec<_> = rows.clone().into_par_iter().map(narrowed).collect();
        let mut pixels = vec![[0.0; 3]; part.area() as usize];
        pixels.par_chunks_mut(across.len()).zip(&down).for_each(|(row, taps)| {
            for (source, &weight) in narrowed[(taps.first - rows.start) as usize..].iter().zip(&taps.weights) {
                add_scaled(row.as_flattened_mut(), weight, source.as_flattened());
            }
        });
        pixels
    }
}

/// The weights of a Catmull-Rom filter, which widens where the picture shrinks.
struct Taps {
    first: u32,
    weights: Vec<f32>,
}

impl Taps {
    fn new(place: u32, from: u32, to: u32) -> Self {
        let step = f64::from(from) / f64::from(to);
        let (centre, width) = ((f64::from(place) + 0.5) * step, step.max(1.0));
        let [first, end] = [-2.0, 2.0].map(|reach| ((centre + reach * width).round() as u32).min(from));
        let weight = |at: u32| match ((f64::from(at) + 0.5 - centre) / width).abs() {
            distance @ ..1.0 => (1.5 * distance - 2.5) * distance * distance + 1.0,
            distance => ((2.5 - 0.5 * distance) * distance - 4.0) * distance + 2.0,
        };
        let sum: f64 = (first..end).map(weight).sum();
        Self {
            first,
            weights: (first..end).map(|at| (weight(at) / sum) as f32).collect(),
        }
    }

    fn end(&self) -> u32 {
        self.first + self.weights.len() as u32
    }
}
