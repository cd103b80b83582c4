//! A template's luma at halving resolutions.

use std::collections::VecDeque;

use glam::{Vec2, Vec4, Vec4Swizzles};
use matchlight_core::pixels::{LUMA, with_sample_type};
use matchlight_core::{Error, Image, Result};

use crate::matching::prepare::{Mask, NOT_FINITE};

/// Halves an image, as `pyramid.wgsl` does.
const BINOMIAL: [f32; 6] = [1.0 / 32.0, 5.0 / 32.0, 10.0 / 32.0, 10.0 / 32.0, 5.0 / 32.0, 1.0 / 32.0];
/// A cell with less of its blur inside the mask is mostly unknown background in the scene.
const KEPT_COVER: f32 = 0.85;

/// One level. A cell holds luma times cover, and cover: the share of its blur that lies inside the mask.
pub struct Level {
    pub size: [usize; 2],
    cells: Vec<[f32; 2]>,
    kept_cells: usize,
    /// Template pixels a cell.
    pub step: f32,
    /// The template's centre, in cells.
    pub centre: Vec2,
}

/// A cell's column, row and luma.
pub type Sample = (usize, usize, f32);

impl Level {
    pub fn of(template: &Image, mask: Option<&Mask>) -> Result<Self> {
        let layout = template.layout();
        let size = layout.size().map(|side| side as usize);
        let mut cells: Vec<[f32; 2]> = with_sample_type!(layout.sample, T => {
            let samples = bytemuck::cast_slice::<_, T>(template.bytes());
            match layout.channels as usize {
                1 => samples.iter().map(|&sample| [luma(&[sample], false), 1.0]).collect(),
                channels => samples.chunks_exact(channels).map(|pixel| [luma(pixel, layout.is_pair()), 1.0]).collect(),
            }
        });
        if let Some(mask) = mask {
            let (weights, planes) = (
                mask.host.samples::<f32>().unwrap_or_default(),
                mask.host.channels() as usize,
            );
            let faint = weights.iter().copied().fold(0.0, f32::max) / 4.0;
            for (cell, weights) in cells.iter_mut().zip(weights.chunks_exact(planes)) {
                if weights.iter().all(|&weight| weight < faint) {
                    *cell = [0.0; 2];
                }
            }
        }
        // Without its offset, a faint pattern on a large value survives the blur in f32.
        let (pivot, mut is_finite) = (
            cells.iter().find(|cell| cell[1] > 0.0).map_or(0.0, |cell| cell[0]),
            true,
        );
        for cell in &mut cells {
            *cell = [cell[0] - pivot * cell[1], cell[1]];
            is_finite &= cell[0].is_finite();
        }
        if !is_finite {
            return Err(Error::input(NOT_FINITE));
        }
        Ok(Self::new(
            size,
            cells,
            1.0,
            size.map(|side| (side - 1) as f32 / 2.0).into(),
        ))
    }

    fn new(size: [usize; 2], cells: Vec<[f32; 2]>, step: f32, centre: Vec2) -> Self {
        let kept_cells = cells.iter().map(|cell| u32::from(cell[1] > KEPT_COVER)).sum::<u32>() as usize;
        Self {
            size,
            cells,
            kept_cells,
            step,
            centre,
        }
    }

    pub fn halved(&self) -> Self {
        let [width, height] = self.size;
        let size = self.size.map(|side| side.div_ceil(2));
        let mut cells = Vec::with_capacity(size[0] * size[1]);
        let (mut row, outside) = (vec![0.0; 2 * (width + 5)], vec![[0.0; 2]; width]);
        let weights = [0, 2, 4].map(|k| Vec4::new(BINOMIAL[k], BINOMIAL[k], BINOMIAL[k + 1], BINOMIAL[k + 1]));
        for y in 0..size[1] {
            let sources = [0, 1, 2, 3, 4, 5].map(|k| {
                let source = (2 * y + k).checked_sub(2).filter(|&source| source < height);
                &source
                    .map_or(&outside[..], |source| &self.cells[source * width..])
                    .as_flattened()[..2 * width]
            });
            let [outer, middle, inner] = [0, 1, 2].map(|k| sources[k].iter().zip(sources[5 - k]));
            for (sum, ((outer, middle), inner)) in row[4..].iter_mut().zip(outer.zip(middle).zip(inner)) {
                *sum = BINOMIAL[0] * (outer.0 + outer.1)
                    + BINOMIAL[1] * (middle.0 + middle.1)
                    + BINOMIAL[2] * (inner.0 + inner.1);
            }
            let pairs = row.as_chunks::<4>().0;
            cells.extend(
                pairs
                    .iter()
                    .zip(&pairs[1..])
                    .zip(&pairs[2..])
                    .map(|((&left, &middle), &right)| {
                        let sums = Vec4::from(left) * weights[0]
                            + Vec4::from(middle) * weights[1]
                            + Vec4::from(right) * weights[2];
                        [sums.x + sums.z, sums.y + sums.w]
                    }),
            );
        }
        Self::new(size, cells, 2.0 * self.step, self.centre / 2.0 - 0.25)
    }

    /// This level with `pad` more cells all round. Those, and all that the mask leaves out, take the nearest known
    /// luma.
    pub fn filled(&self, pad: usize) -> Self {
        let [width, height] = self.size;
        let mut known: Vec<_> = self
            .cells
            .iter()
            .map(|&[sum, cover]| (cover > 0.0).then(|| sum / cover))
            .collect();
        if known.contains(&None) {
            let mut front: VecDeque<_> = (0..known.len()).filter(|&index| known[index].is_some()).collect();
            while let Some(index) = front.pop_front() {
                let (x, y) = (index % width, index / width);
                for (x, y) in [(x.wrapping_sub(1), y), (x + 1, y), (x, y.wrapping_sub(1)), (x, y + 1)] {
                    if x < width && y < height && known[y * width + x].is_none() {
                        known[y * width + x] = known[index];
                        front.push_back(y * width + x);
                    }
                }
            }
        }
        let size = self.size.map(|side| side + 2 * pad);
        let mut cells = Vec::with_capacity(size[0] * size[1]);
        for y in 0..size[1] {
            let row = &known[y.saturating_sub(pad).min(height - 1) * width..][..width];
            cells.extend((0..size[0]).map(|x| [row[x.saturating_sub(pad).min(width - 1)].unwrap_or(0.0), 1.0]));
        }
        Self::new(size, cells, self.step, self.centre + pad as f32)
    }

    /// The luma row by row, for a level that is [filled](Self::filled).
    pub fn values(&self) -> Vec<f32> {
        self.cells.iter().map(|cell| cell[0]).collect()
    }

    /// A cell's luma, if it has more than `cover`.
    pub fn luma(&self, x: usize, y: usize, cover: f32) -> Option<f32> {
        if x >= self.size[0] || y >= self.size[1] {
            return None;
        }
        let [sum, weight] = self.cells[y * self.size[0] + x];
        (weight > cover).then(|| sum / weight)
    }

    /// A cell's offset from the centre, in template pixels.
    pub fn offset(&self, x: usize, y: usize) -> Vec2 {
        (Vec2::new(x as i32 as f32, y as i32 as f32) - self.centre) * self.step
    }

    /// The luma at an offset from the centre, in template pixels.
    #[inline]
    pub fn at(&self, offset: Vec2) -> Option<f32> {
        let [x, y] = (offset / self.step + self.centre + 1.0).to_array();
        if x < 0.0 || y < 0.0 {
            return None;
        }
        let (column, row) = (x as i32, y as i32);
        let (across, down) = (x - column as f32, y - row as f32);
        let (column, row) = (column as usize, row as usize);
        let cell = |x: usize, y: usize| {
            let is_inside = x < self.size[0] && y < self.size[1];
            if is_inside {
                self.cells[y * self.size[0] + x]
            } else {
                [0.0; 2]
            }
        };
        let pair = |y: usize| {
            let (left, right) = (cell(column.wrapping_sub(1), y), cell(column, y));
            Vec4::new(left[0], left[1], right[0], right[1])
        };
        let both = pair(row.wrapping_sub(1)) * (1.0 - down) + pair(row) * down;
        let sum = both.xy() * (1.0 - across) + both.zw() * across;
        (sum.y > self.least_cover()).then(|| sum.x / sum.y)
    }

    /// A place between cells is known if it has more.
    pub fn least_cover(&self) -> f32 {
        if self.step == 1.0 { 0.5 } else { KEPT_COVER }
    }

    pub fn cells(&self) -> &[[f32; 2]] {
        &self.cells
    }

    pub fn kept_cells(&self) -> usize {
        self.kept_cells
    }

    /// Kept cells, spread evenly and no more than about `most`.
    pub fn spread(&self, most: usize) -> Vec<Sample> {
        let (stride, mut random) = (self.kept_cells().div_ceil(most).max(1), fastrand::Rng::with_seed(1));
        let indices = (0..self.cells.len())
            .step_by(stride)
            .map(|start| start + random.usize(..stride));
        let width = self.size[0] as u32;
        let places = indices.map(|index| ((index as u32 % width) as usize, (index as u32 / width) as usize));
        let mut samples = Vec::with_capacity(self.kept_cells / stride + 1);
        samples.extend(places.filter_map(|(x, y)| Some((x, y, self.luma(x, y, KEPT_COVER)?))));
        samples
    }

    /// The luma's rise for each template pixel, from one side where the other is not known.
    pub fn slope(&self, (x, y, here): Sample) -> Vec2 {
        let along = |before: [usize; 2], after: [usize; 2]| {
            let [before, after] = [before, after].map(|[x, y]| self.luma(x, y, 0.3));
            let span = u8::from(before.is_some()) + u8::from(after.is_some());
            (after.unwrap_or(here) - before.unwrap_or(here)) / (f32::from(span.max(1)) * self.step)
        };
        Vec2::new(
            along([x.wrapping_sub(1), y], [x + 1, y]),
            along([x, y.wrapping_sub(1)], [x, y + 1]),
        )
    }

    /// The centre of the edges. If the template has a centre of symmetry, it is this.
    pub fn centre_of_edges(&self) -> Vec2 {
        let (mut moment, mut mass) = (Vec2::ZERO, f32::MIN_POSITIVE);
        for sample in self.spread(usize::MAX) {
            let weight = self.slope(sample).length_squared();
            moment += weight * self.offset(sample.0, sample.1);
            mass += weight;
        }
        moment / mass
    }
}

fn luma<T: Copy + Into<f64>>(pixel: &[T], is_pair: bool) -> f32 {
    match *pixel {
        [r, g, b, ..] => (LUMA[0] * r.into() + LUMA[1] * g.into() + LUMA[2] * b.into()) as f32,
        [first, second] if is_pair => first.into().midpoint(second.into()) as f32,
        _ => pixel[0].into() as f32,
    }
}

/// The correlation coefficient, or 0 if a side is flat.
pub fn correlation(pairs: impl Iterator<Item = [f32; 2]>) -> f32 {
    let [count, a, b, aa, bb, ab] = pairs.fold([0.0; 6], |[count, a, b, aa, bb, ab], [first, second]| {
        let (first, second) = (f64::from(first), f64::from(second));
        [
            count + 1.0,
            a + first,
            b + second,
            aa + first * first,
            bb + second * second,
            ab + first * second,
        ]
    });
    let spreads = (count * aa - a * a) * (count * bb - b * b);
    if spreads > 0.0 {
        ((count * ab - a * b) / spreads.sqrt()) as f32
    } else {
        0.0
    }
}
