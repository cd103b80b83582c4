//! The pixels of one object, and its size and shape as scikit-image's `regionprops` measures them.

mod boundary;
mod runs;

use std::sync::OnceLock;

pub use boundary::Part;
pub use runs::{PixelRun, connected, runs_where};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Match, Point};
use crate::{Image, Rect};

/// The pixels that belong to one object. There is at least one.
#[derive(Clone, Debug)]
pub struct Outline {
    /// In reading order, and none touches the next.
    runs: Vec<PixelRun>,
    bounds: Rect,
    area: u64,
    centroid: Point,
    /// The variances of x and of y, and their covariance.
    spread: [f64; 3],
    perimeter: OnceLock<f64>,
    parts: OnceLock<Vec<Part>>,
}

impl PartialEq for Outline {
    fn eq(&self, other: &Self) -> bool {
        self.runs == other.runs
    }
}

/// Each run is its row, its first column and the column after its last.
impl Serialize for Outline {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.runs.iter().map(|run| [run.y, run.columns.start, run.columns.end]))
    }
}

impl<'de> Deserialize<'de> for Outline {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let runs = Vec::<[u32; 3]>::deserialize(deserializer)?.into_iter();
        Self::new(
            runs.map(|[y, start, end]| PixelRun { y, columns: start..end })
                .collect(),
        )
        .ok_or_else(|| de::Error::custom("an outline has no pixels"))
    }
}

impl Outline {
    /// The outline of runs that come in reading order, or `None` if there are none.
    #[doc(hidden)]
    pub fn new(runs: Vec<PixelRun>) -> Option<Self> {
        let (top, bottom) = (runs.first()?.y, runs.last()?.y + 1);
        let left = runs.iter().map(|run| run.columns.start).min()?;
        let right = runs.iter().map(|run| run.columns.end).max()?;
        let area = runs.iter().map(|run| run.columns.len() as u64).sum::<u64>();
        let mean = |of: &dyn Fn(Point, f64) -> f64| {
            let each = runs.iter().map(|run| {
                let length = run.columns.len() as f64;
                length
                    * of(
                        [f64::from(run.columns.start) + (length - 1.0) / 2.0, run.y.into()],
                        length,
                    )
            });
            each.sum::<f64>() / area as f64
        };
        let centroid = [mean(&|[x, _], _| x), mean(&|[_, y], _| y)];
        let spread = [
            mean(&|[x, _], length| (x - centroid[0]).powi(2) + (length * length - 1.0) / 12.0),
            mean(&|[_, y], _| (y - centroid[1]).powi(2)),
            mean(&|[x, y], _| (x - centroid[0]) * (y - centroid[1])),
        ];
        Some(Self {
            runs,
            bounds: Rect::new(left, top, right - left, bottom - top),
            area,
            centroid,
            spread,
            perimeter: OnceLock::new(),
            parts: OnceLock::new(),
        })
    }

    /// The largest group of connected pixels among these.
    #[doc(hidden)]
    pub fn largest_of(runs: Vec<PixelRun>) -> Option<Self> {
        connected(runs).into_iter().rev().max_by_key(Self::area)
    }

    /// The same pixels, so much further to the right and down.
    #[doc(hidden)]
    pub fn moved_by(&self, [right, down]: [u32; 2]) -> Option<Self> {
        let moved = |run: &PixelRun| PixelRun {
            y: run.y + down,
            columns: run.columns.start + right..run.columns.end + right,
        };
        Self::new(self.runs.iter().map(moved).collect())
    }

    /// The number of pixels.
    pub fn area(&self) -> u64 {
        self.area
    }

    /// The smallest box that holds all pixels.
    pub fn bounds(&self) -> Rect {
        self.bounds
    }

    /// The mean position, with pixel centres at whole numbers.
    pub fn centroid(&self) -> [f64; 2] {
        self.centroid
    }

    /// The diameter of the disk with the same area.
    pub fn diameter(&self) -> f64 {
        (4.0 * self.area as f64 / std::f64::consts::PI).sqrt()
    }

    /// The length of a line through the centres of the outermost pixels, round any holes too.
    pub fn perimeter(&self) -> f64 {
        *self.perimeter.get_or_init(|| boundary::perimeter(self))
    }

    /// The lengths of the major and the minor axis of the ellipse with the same second moments.
    pub fn axes(&self) -> [f64; 2] {
        self.axes_with([1.0; 2])
    }

    /// The same for pixels of this width and height.
    #[doc(hidden)]
    pub fn axes_with(&self, [width, height]: [f64; 2]) -> [f64; 2] {
        let [xx, yy, xy] = self.spread;
        let (xx, yy, xy) = (xx * width * width, yy * height * height, xy * width * height);
        let (mean, half_gap) = (xx.midpoint(yy), ((xx - yy) / 2.0).hypot(xy));
        [mean + half_gap, mean - half_gap].map(|variance| 4.0 * variance.max(0.0).sqrt())
    }

    /// Each pixel as `[x, y]`, in reading order.
    pub fn pixels(&self) -> impl Iterator<Item = [u32; 2]> {
        self.runs.iter().flat_map(|run| run.columns.clone().map(|x| [x, run.y]))
    }

    /// Whether the pixel under this position belongs to the object.
    pub fn contains(&self, at: [f64; 2]) -> bool {
        let [x, y] = at.map(|at| (at + 0.5).floor() as i64);
        u32::try_from(x).is_ok_and(|x| self.row(y).iter().any(|run| run.columns.contains(&x)))
    }

    #[doc(hidden)]
    pub fn runs(&self) -> &[PixelRun] {
        &self.runs
    }

    #[doc(hidden)]
    pub fn row(&self, y: i64) -> &[PixelRun] {
        let rest = &self.runs[self.runs.partition_point(|run| i64::from(run.y) < y)..];
        &rest[..rest.partition_point(|run| i64::from(run.y) == y)]
    }

    /// Its polygons, along the edges of its pixels.
    #[doc(hidden)]
    pub fn parts(&self) -> &[Part] {
        self.parts.get_or_init(|| boundary::parts(self))
    }

    /// The largest piece that is left beside the `other`.
    #[doc(hidden)]
    pub fn without(&self, other: &Self) -> Option<Self> {
        if self.bounds.intersection(other.bounds).is_none() {
            return Some(self.clone());
        }
        let rest = self.runs.iter().flat_map(|run| run.beside(other.row(run.y.into())));
        Self::largest_of(rest.collect())
    }

    /// A row whose box is these bounds, and whose centre is the centroid.
    #[doc(hidden)]
    pub fn placing(&self, row: Match) -> Match {
        Match {
            score: row.score,
            template: row.template,
            example: row.example,
            id: row.id,
            origin: row.origin,
            ..Match::bounding(self.bounds, self.centroid)
        }
    }

    /// The mean of each channel's finite samples.
    #[doc(hidden)]
    pub fn means_in(&self, image: &Image) -> [Option<f32>; 4] {
        std::array::from_fn(|channel| {
            let channel = Some(channel as u32).filter(|&channel| channel < image.channels())?;
            let values = self.pixels().map(|[x, y]| image.value(x, y, channel));
            let finite = values.filter(|value| value.is_finite());
            let (sum, count) = finite.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
            (count > 0.0).then(|| (sum / count) as f32)
        })
    }
}
