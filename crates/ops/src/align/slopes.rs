//! A level's slopes on the host, and how two pictures' slopes agree.

use glam::{DVec2, Vec2};
use matchlight_core::Image;

use super::levels::RIM;
use crate::warp::Transform;

/// Most pixels have no feature, so a slope of this many medians is one.
const FEATURE: f32 = 3.0;
/// Without noise the median is 0, and a feature has at least this share of the steepest slope.
const FAINTEST: f32 = 0.02;

pub struct Slopes {
    pub size: [usize; 2],
    /// These are 0 along the rim, and where the picture has no value.
    values: Vec<Vec2>,
    /// The squared slope from which on a pixel belongs to a feature.
    knee: f32,
}

/// Where two pictures agree, once one is moved onto the other.
#[derive(Clone, Copy, Default)]
pub struct Agreement {
    /// The correlation of their slopes.
    pub score: f64,
    /// The number of pixels that the agreement rests on, if each counts by its share.
    pub pixels: f64,
    /// How widely those lie, where 1 is evenly over the whole picture.
    pub spread: f64,
}

impl Slopes {
    pub fn of(level: &Image, gain: f32) -> Self {
        let ([width, height], rim) = (level.layout().size().map(|side| side as usize), RIM as usize);
        let (pixels, mut values) = (level.to_f32(), vec![Vec2::ZERO; width * height]);
        for y in rim..height.saturating_sub(rim) {
            for index in y * width + rim..y * width + width.saturating_sub(rim) {
                let across = pixels[index + 1] - pixels[index - 1];
                let slope = gain / 2.0 * Vec2::new(across, pixels[index + width] - pixels[index - width]);
                if slope.length_squared().is_finite() {
                    values[index] = slope;
                }
            }
        }
        let steepest = values.iter().map(|slope| slope.length_squared()).fold(0.0, f32::max);
        // An empty margin must not hide the noise of the rest.
        let sampled = values.iter().step_by(values.len() / 20_000 * 2 + 1);
        let mut squares: Vec<_> = sampled.map(|slope| slope.length_squared()).collect();
        let count = squares.len();
        squares.retain(|&square| square > 0.0);
        let middle = squares.len() / 2;
        let median = if squares.len() > count / 4 {
            *squares.select_nth_unstable_by(middle, f32::total_cmp).1
        } else {
            0.0
        };
        Self {
            size: [width, height],
            values,
            knee: (FEATURE.powi(2) * median)
                .max(FAINTEST.powi(2) * steepest)
                .max(f32::MIN_POSITIVE),
        }
    }

    fn places(&self) -> impl Iterator<Item = (DVec2, Vec2)> {
        let rows = self.values.chunks_exact(self.size[0]).enumerate();
        rows.flat_map(|(y, row)| {
            let placed = move |(x, slope): (usize, &Vec2)| (DVec2::new(x as f64, y as f64), *slope);
            row.iter().enumerate().map(placed)
        })
    }

    /// Each place with its slope scaled so that noise counts little, and all features alike.
    pub fn features(&self) -> impl Iterator<Item = (DVec2, Vec2)> {
        self.places().map(|(at, slope)| {
            let square = slope.length_squared();
            (at, slope * (square.sqrt() / (square + self.knee)))
        })
    }

    /// The root of the mean squared slope.
    pub fn strength(&self) -> f64 {
        let total: f64 = self.values.iter().map(|slope| f64::from(slope.length_squared())).sum();
        (total / self.values.len() as f64).sqrt()
    }

    fn at(&self, place: DVec2) -> Option<Vec2> {
        let ([width, height], corner) = (self.size, place.floor());
        let (x, y, part) = (corner.x as usize, corner.y as usize, (place - corner).as_vec2());
        let in_row = |y: usize| self.values[y * width + x].lerp(self.values[y * width + x + 1], part.x);
        (corner.min_element() >= 0.0 && x + 1 < width && y + 1 < height).then(|| in_row(y).lerp(in_row(y + 1), part.y))
    }

    /// `transform` takes a place of this picture to the `other`.
    pub fn agreement(&self, other: &Self, transform: Transform) -> Agreement {
        let back = transform.inverse().turn.normalize().as_vec2();
        let (mut products, mut squared_products, mut energies) = (0.0, 0.0, [0.0; 2]);
        let (mut first_moment, mut second_moment) = (DVec2::ZERO, 0.0);
        for (at, slope) in self.places().filter(|(_, slope)| *slope != Vec2::ZERO) {
            let Some(seen) = other.at(transform.apply(at)) else {
                continue;
            };
            let product = f64::from(slope.dot(back.rotate(seen)));
            products += product;
            squared_products += product * product;
            energies[0] += f64::from(slope.length_squared());
            energies[1] += f64::from(seen.length_squared());
            first_moment += product * at;
            second_moment += product * at.length_squared();
        }
        if products <= 0.0 {
            return Agreement::default();
        }
        let variance = second_moment / products - (first_moment / products).length_squared();
        let if_even = self.size.map(|side| (side * side) as f64 / 12.0);
        Agreement {
            score: products / (energies[0] * energies[1]).sqrt(),
            pixels: products * products / squared_products,
            spread: (variance.max(0.0) / (if_even[0] + if_even[1])).sqrt(),
        }
    }
}
