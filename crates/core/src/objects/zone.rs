//! A named part of a picture that has a count of its own.

use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Point, Polygon};
use crate::{Error, Rect, Result};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Zone {
    pub name: String,
    pub shape: Shape,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    Rectangle(Rect),
    /// The ellipse that fills this box.
    Ellipse(Rect),
    /// A ring within another is a hole.
    Polygon(Vec<Polygon>),
}

impl Shape {
    /// The parts of a row that lie inside, from left to right.
    pub fn spans(&self, y: f64) -> Vec<[f64; 2]> {
        match self {
            Self::Rectangle(rect) => Polygon::from(*rect).spans(y),
            Self::Ellipse(rect) => {
                let ([x, middle], [width, height]) = centre_and_radii(*rect);
                let reach = width * (1.0 - ((y - middle) / height).powi(2)).sqrt();
                Vec::from_iter((reach > 0.0).then_some([x - reach, x + reach]))
            }
            Self::Polygon(rings) => {
                let mut ends: Vec<_> = rings.iter().flat_map(|ring| ring.spans(y)).flatten().collect();
                ends.sort_by(f64::total_cmp);
                ends.as_chunks().0.to_vec()
            }
        }
    }

    pub fn contains(&self, [x, y]: Point) -> bool {
        // Most objects lie far from any one well of a plate.
        if let Self::Rectangle(rect) | Self::Ellipse(rect) = self
            && !(f64::from(rect.x) - 0.5..f64::from(rect.right())).contains(&x)
        {
            return false;
        }
        self.spans(y).iter().any(|&[left, right]| (left..right).contains(&x))
    }

    /// Its boundary, to be drawn.
    pub fn rings(&self) -> Vec<Polygon> {
        const CORNERS: u32 = 72;
        match self {
            Self::Rectangle(rect) => vec![(*rect).into()],
            Self::Ellipse(rect) => {
                let ([x, y], [width, height]) = centre_and_radii(*rect);
                let turns = (0..CORNERS).map(|step| f64::from(step) * std::f64::consts::TAU / f64::from(CORNERS));
                vec![Polygon(
                    turns
                        .map(|turn| [x + width * turn.cos(), y + height * turn.sin()])
                        .collect(),
                )]
            }
            Self::Polygon(rings) => rings.clone(),
        }
    }

    /// The highest point of its boundary, and the leftmost of those. Its name goes there.
    pub fn top(&self) -> Option<Point> {
        let corners = self.rings().into_iter().flat_map(|ring| ring.0);
        corners.min_by(|a, b| a[1].total_cmp(&b[1]).then(a[0].total_cmp(&b[0])))
    }

    /// How many of its pixels lie in `searched`, and in none of the areas that are left out.
    pub fn pixels_in(&self, searched: Rect, left_out: &[Polygon]) -> u64 {
        let columns = |span: [f64; 2]| {
            let [from, to] = span.map(|x| (x.ceil() as u32).clamp(searched.x, searched.right()));
            from..to
        };
        let of_row = |y: u32| {
            let mut parts: Vec<Range<u32>> = self.spans(y.into()).into_iter().map(columns).collect();
            for gap in left_out.iter().flat_map(|area| area.spans(y.into())).map(columns) {
                let around =
                    |part: &Range<u32>| [part.start..part.end.min(gap.start), part.start.max(gap.end)..part.end];
                parts = parts.iter().flat_map(around).filter(|part| !part.is_empty()).collect();
            }
            parts.iter().map(|part| part.len() as u64).sum::<u64>()
        };
        searched.rows().map(of_row).sum()
    }
}

fn centre_and_radii(rect: Rect) -> (Point, [f64; 2]) {
    let radii = rect.size().map(|side| f64::from(side) / 2.0);
    (
        [0, 1].map(|axis| f64::from(rect.origin()[axis]) - 0.5 + radii[axis]),
        radii,
    )
}

impl Zone {
    /// The round wells of a plate that fills `plate`, from A1 on. There are at most 26 rows.
    pub fn wells(plate: Rect, [columns, rows]: [u32; 2]) -> Vec<Self> {
        let edge = |axis: usize, index: u32, count: u32| plate.origin()[axis] + plate.size()[axis] * index / count;
        let well = |((row, letter), column): ((u32, char), u32)| {
            let [left, right] = [column, column + 1].map(|index| edge(0, index, columns));
            let [top, bottom] = [row, row + 1].map(|index| edge(1, index, rows));
            Self {
                name: format!("{letter}{}", column + 1),
                shape: Shape::Ellipse(Rect::new(left, top, right - left, bottom - top)),
            }
        };
        let places = (0..rows)
            .zip('A'..='Z')
            .flat_map(|row| (0..columns).map(move |column| (row, column)));
        places.map(well).collect()
    }
}

/// `NAME=X,Y,W,H`
impl FromStr for Zone {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.rsplit_once('=') {
            Some((name, rect)) if !name.trim().is_empty() => Ok(Self {
                name: name.trim().into(),
                shape: Shape::Rectangle(rect.parse()?),
            }),
            _ => Err(Error::input(format!(
                "`{text}` is not a zone. Write a name and a box, as in left=0,0,200,300."
            ))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_zones_area_is_its_searched_pixels_counted_one_by_one() {
        let ring = |rect: Rect| Polygon::from(rect);
        let left_out = [
            ring(Rect::new(12, 9, 7, 40)),
            Polygon(vec![[14.2, 3.0], [40.0, 22.7], [5.0, 30.1]]),
        ];
        let searched = Rect::new(3, 2, 41, 33);
        for shape in [
            Shape::Rectangle(Rect::new(0, 5, 30, 90)),
            Shape::Ellipse(Rect::new(1, 1, 50, 27)),
            Shape::Polygon(vec![ring(Rect::new(4, 4, 38, 29)), ring(Rect::new(25, 5, 9, 9))]),
        ] {
            let pixels = searched
                .rows()
                .flat_map(|y| (3..44).map(move |x| [f64::from(x), f64::from(y)]));
            let counts = |at: &Point| shape.contains(*at) && !left_out.iter().any(|area| area.contains(*at));
            assert_eq!(
                shape.pixels_in(searched, &left_out),
                pixels.filter(counts).count() as u64
            );
        }
        let disk = Shape::Ellipse(Rect::new(0, 0, 200, 100)).pixels_in(Rect::new(0, 0, 999, 999), &[]);
        assert!((disk as f64 / (std::f64::consts::PI * 5000.0) - 1.0).abs() < 2e-3);
    }
}
