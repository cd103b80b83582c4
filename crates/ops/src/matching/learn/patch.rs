//! The features round one place, or a filter's weights.

use std::f32::consts::PI;

use super::features::{CHANNELS, DIRECTION};

/// Cells from a patch's middle to its edge.
pub const REACH: usize = 7;
pub const SIDE: usize = 2 * REACH + 1;
/// The cells that tell which way an object lies: a Gaussian of this deviation.
const CORE: f32 = 3.2;
const TURNS: usize = 8;
/// The taper's radius, as a share of the object's length.
const TAPER_RADIUS: f32 = 0.7;
/// The share of the radius over which it fades.
const TAPER_EDGE: f32 = 0.3;

pub type Cell = [f32; CHANNELS];

#[derive(Clone, Debug, PartialEq)]
pub struct Patch(pub Vec<Cell>);

/// Each cell's place, from the middle.
fn places() -> impl Iterator<Item = [f32; 2]> {
    (0..SIDE * SIDE).map(|index| [index % SIDE, index / SIDE].map(|at| at as f32 - REACH as f32))
}

impl Patch {
    pub fn zero() -> Self {
        Self(vec![[0.0; CHANNELS]; SIDE * SIDE])
    }

    /// The part of a larger square that begins at `corner`.
    pub fn cut(square: &[Cell], side: usize, [left, top]: [usize; 2]) -> Self {
        Self(
            square
                .chunks_exact(side)
                .skip(top)
                .take(SIDE)
                .flat_map(|row| &row[left..left + SIDE])
                .copied()
                .collect(),
        )
    }

    pub fn dot(&self, other: &Self) -> f32 {
        // A sum for each channel lets the compiler use vectors.
        let mut sums = [0.0; CHANNELS];
        for (own, other) in self.0.iter().zip(&other.0) {
            sums = std::array::from_fn(|channel| sums[channel] + own[channel] * other[channel]);
        }
        sums.iter().sum()
    }

    pub fn add(&mut self, other: &Self, times: f32) {
        self.0
            .as_flattened_mut()
            .iter_mut()
            .zip(other.0.as_flattened())
            .for_each(|(value, other)| *value += times * other);
    }

    #[must_use]
    pub fn times(mut self, factor: f32) -> Self {
        self.0.as_flattened_mut().iter_mut().for_each(|value| *value *= factor);
        self
    }

    /// The angle of its main edges.
    pub fn angle(&self) -> f32 {
        let weight = |[x, y]: [f32; 2]| (-(x * x + y * y) / (2.0 * CORE * CORE)).exp();
        let [cosine, sine] = DIRECTION.map(|channel| {
            places()
                .zip(&self.0)
                .map(|(at, cell)| weight(at) * cell[channel])
                .sum::<f32>()
        });
        sine.atan2(cosine) / 2.0
    }

    #[must_use]
    pub fn turned(&self, angle: f32) -> Self {
        let ((sin, cos), (sin_twice, cos_twice)) = (angle.sin_cos(), (2.0 * angle).sin_cos());
        let turn = |[x, y]: [f32; 2]| {
            let mut cell = self.between([x * cos + y * sin, y * cos - x * sin]);
            let [cosine, sine] = DIRECTION.map(|channel| cell[channel]);
            cell[DIRECTION[0]] = cosine * cos_twice - sine * sin_twice;
            cell[DIRECTION[1]] = cosine * sin_twice + sine * cos_twice;
            cell
        };
        Self(places().map(turn).collect())
    }

    fn between(&self, place: [f32; 2]) -> Cell {
        let [x, y] = place.map(|at| (at + REACH as f32).clamp(0.0, SIDE as f32 - 1.001));
        let first = y as usize * SIDE + x as usize;
        let mix = |a: f32, b: f32, share: f32| a + (b - a) * share;
        std::array::from_fn(|channel| {
            let along = |start: usize| mix(self.0[start][channel], self.0[start + 1][channel], x.fract());
            mix(along(first), along(first + SIDE), y.fract())
        })
    }

    /// The mean of its four mirror images.
    #[must_use]
    pub fn symmetric(&self) -> Self {
        let mean = |index: usize| {
            let across = index / SIDE * SIDE + SIDE - 1 - index % SIDE;
            let last = SIDE * SIDE - 1;
            std::array::from_fn(|channel| {
                let [here, opposite, left, up] =
                    [index, last - index, across, last - across].map(|at| self.0[at][channel]);
                (here
                    + opposite
                    + if channel == DIRECTION[1] {
                        -(left + up)
                    } else {
                        left + up
                    })
                    / 4.0
            })
        };
        Self((0..SIDE * SIDE).map(mean).collect())
    }

    /// Turned by θ, a symmetric patch is about the first of these, plus the others times cos 2θ and sin 2θ.
    pub fn harmonics(&self) -> [Self; 3] {
        let mut harmonics = [Self::zero(), Self::zero(), Self::zero()];
        for angle in (0..TURNS).map(|turn| turn as f32 * PI / TURNS as f32) {
            let turned = self.turned(angle);
            for (harmonic, weight) in
                harmonics
                    .iter_mut()
                    .zip([1.0, 2.0 * (2.0 * angle).cos(), 2.0 * (2.0 * angle).sin()])
            {
                harmonic.add(&turned, weight / TURNS as f32);
            }
        }
        harmonics
    }
}

/// A soft disc, outside which a patch shows neighbours more than the object.
pub struct Taper(Vec<f32>);

impl Taper {
    /// The taper for an object whose longer side is `length` cells.
    pub fn new(length: f32) -> Self {
        let radius = (TAPER_RADIUS * length).clamp(2.0, SIDE as f32 / 2.0);
        Self(
            places()
                .map(|[x, y]| ((radius - x.hypot(y)) / (TAPER_EDGE * radius)).clamp(0.0, 1.0))
                .collect(),
        )
    }

    pub fn apply(&self, patch: &Patch) -> Patch {
        Patch(
            patch
                .0
                .iter()
                .zip(&self.0)
                .map(|(cell, weight)| cell.map(|value| value * weight))
                .collect(),
        )
    }

    /// Each channel's mean under the taper.
    pub fn means(&self, patch: &Patch) -> Cell {
        let (mut sums, area) = ([0.0; CHANNELS], self.0.iter().sum::<f32>());
        for (cell, weight) in patch.0.iter().zip(&self.0) {
            sums = std::array::from_fn(|channel| sums[channel] + weight * cell[channel]);
        }
        sums.map(|sum| sum / area)
    }

    /// Each channel's sum of squares under the taper.
    pub fn squares(&self, patch: &Patch) -> Cell {
        let cells = patch.0.iter().zip(&self.0);
        cells.fold([0.0; CHANNELS], |sums, (cell, weight)| {
            std::array::from_fn(|channel| sums[channel] + weight * cell[channel] * cell[channel])
        })
    }

    /// The patch about its means in these channels.
    pub fn centred(&self, patch: &Patch, channels: &[usize]) -> Patch {
        let means = self.means(patch);
        let levels: Cell = std::array::from_fn(|channel| {
            if channels.contains(&channel) {
                means[channel]
            } else {
                0.0
            }
        });
        let centred = |cell: &Cell| std::array::from_fn(|channel| cell[channel] - levels[channel]);
        Patch(patch.0.iter().map(centred).collect())
    }

    /// Makes a filter blind to an even change in these channels, as uneven lighting brings.
    pub fn balance(&self, mut filter: Patch, channels: &[usize]) -> Patch {
        let area: f32 = self.0.iter().sum();
        for &channel in channels {
            let level = filter.0.iter().map(|cell| cell[channel]).sum::<f32>() / area;
            filter
                .0
                .iter_mut()
                .zip(&self.0)
                .for_each(|(cell, weight)| cell[channel] -= level * weight);
        }
        filter
    }
}
