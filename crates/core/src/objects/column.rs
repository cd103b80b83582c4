//! The one list of an object's columns, which the CSV, the JSON, the window's table and limits all read.

use std::fmt;
use std::str::FromStr;

use strum::{EnumIter, IntoEnumIterator, IntoStaticStr};

use super::{Match, Measurements, Outline, Point};
use crate::choice::serde_as_text;
use crate::pixels::PixelSize;
use crate::{Error, Result};

/// A column of the table. One that a report adds goes before the first of a step's own that is later in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Column {
    X,
    Y,
    Width,
    Height,
    Score,
    CenterX,
    CenterY,
    Angle,
    Scale,
    Status,
    Origin,
    /// The mean of this channel in the object's outline, or else in its box.
    Mean(u32),
    Track,
    Mirrored,
    PositionX,
    PositionY,
    Distance,
    Unit,
    Time,
    Id,
    #[strum(disabled)]
    InPixels(Size),
    OnBorder,
    #[strum(disabled)]
    InUnit(Size),
    Zone,
    Class,
    Parent,
}

/// A measure of an outline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Size {
    Area,
    Diameter,
    Perimeter,
    MajorAxis,
    MinorAxis,
}

impl Size {
    /// For pixels with these sides. The perimeter is known only for square ones.
    fn of(self, outline: &Outline, sides @ [width, height]: [f64; 2]) -> Option<f64> {
        match self {
            Self::Area => Some(outline.area() as f64 * width * height),
            Self::Diameter => Some(outline.diameter() * (width * height).sqrt()),
            Self::Perimeter => (width == height).then(|| outline.perimeter() * width),
            Self::MajorAxis => Some(outline.axes_with(sides)[0]),
            Self::MinorAxis => Some(outline.axes_with(sides)[1]),
        }
    }
}

/// One value of a table.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// Text that came from the user, such as the name of a kind.
    Name(String),
    Path(String),
    Word(&'static str),
    Flag(bool),
    Whole(i64),
    Real(f64),
    Absent,
}

/// An object, with everything that its cells are worked out from.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub found: &'a Match,
    pub measurements: &'a Measurements,
    pub is_rejected: bool,
    pub pixel_size: Option<&'a PixelSize>,
    /// Where the object's track began.
    pub start: Option<Point>,
    /// The frame's time in seconds.
    pub time: Option<f64>,
}

impl<'a> Row<'a> {
    pub fn new(found: &'a Match, measurements: &'a Measurements) -> Self {
        Self {
            found,
            measurements,
            is_rejected: false,
            pixel_size: None,
            start: None,
            time: None,
        }
    }

    fn position(&self, axis: usize) -> Option<f64> {
        Some(self.pixel_size?.measure(self.found.centre())[axis])
    }

    fn size(&self, size: Size, sides: [f64; 2]) -> Option<f64> {
        size.of(self.measurements.outline(self.found)?, sides)
    }

    fn distance(&self) -> Option<f64> {
        let [x, y] = self.start?;
        Some(
            self.pixel_size?
                .length_of([self.found.center_x - x, self.found.center_y - y]),
        )
    }
}

impl Column {
    /// The columns that every table of objects has.
    pub const USUAL: [Self; 9] = [
        Self::X,
        Self::Y,
        Self::Width,
        Self::Height,
        Self::Score,
        Self::CenterX,
        Self::CenterY,
        Self::Angle,
        Self::Scale,
    ];
    pub const MEANS: [Self; 4] = [Self::Mean(0), Self::Mean(1), Self::Mean(2), Self::Mean(3)];
    pub const AREA: Self = Self::InPixels(Size::Area);

    /// The columns that measuring appends.
    pub fn measured() -> impl Iterator<Item = Self> {
        let sizes = Size::iter().map(Self::InPixels);
        [Self::Id]
            .into_iter()
            .chain(sizes)
            .chain([Self::OnBorder])
            .chain(Self::MEANS)
    }

    /// Every column, with one mean.
    fn all() -> impl Iterator<Item = Self> {
        Self::iter().chain(Size::iter().flat_map(|size| [Self::InPixels(size), Self::InUnit(size)]))
    }

    /// Whether it has numbers that a limit can go by.
    pub fn can_be_limited(self) -> bool {
        !matches!(
            self,
            Self::Status
                | Self::Origin
                | Self::Track
                | Self::Distance
                | Self::Unit
                | Self::Time
                | Self::Zone
                | Self::Class
                | Self::Parent
        )
    }

    pub fn needs_outline(self) -> bool {
        matches!(self, Self::InPixels(_) | Self::InUnit(_))
    }

    pub fn cell(self, row: &Row<'_>) -> Cell {
        let found = row.found;
        match self {
            Self::X => Cell::Whole(found.x.into()),
            Self::Y => Cell::Whole(found.y.into()),
            Self::Width => found.width.into(),
            Self::Height => found.height.into(),
            Self::Score => found.score.into(),
            Self::CenterX => Cell::with_four_decimals(found.center_x),
            Self::CenterY => Cell::with_four_decimals(found.center_y),
            Self::Angle => Cell::with_four_decimals(found.angle),
            Self::Scale => Cell::with_four_decimals(found.scale),
            Self::Status => found
                .tracking()
                .map_or(Cell::Absent, |status| Cell::Word(status.into())),
            Self::Origin if row.is_rejected => Cell::Word("rejected"),
            Self::Origin => Cell::Word(if found.is_added() { "added" } else { "found" }),
            Self::Mean(channel) => found.mean(channel).map_or(Cell::Absent, Cell::from),
            Self::Track => found.track().map_or(Cell::Absent, Cell::from),
            Self::Parent => found.parent().map_or(Cell::Absent, Cell::from),
            Self::Mirrored => Cell::Flag(found.mirrored),
            Self::PositionX => Cell::measured(row.position(0)),
            Self::PositionY => Cell::measured(row.position(1)),
            Self::Distance => Cell::measured(row.distance()),
            Self::Unit => row
                .pixel_size
                .map_or(Cell::Absent, |size| Cell::Name(size.unit.clone())),
            Self::Time => Cell::measured(row.time),
            Self::Id => found.id.into(),
            Self::AREA => row
                .size(Size::Area, [1.0; 2])
                .map_or(Cell::Absent, |area| Cell::Whole(area as i64)),
            Self::InPixels(size) => row.size(size, [1.0; 2]).map_or(Cell::Absent, Cell::with_four_decimals),
            Self::OnBorder => Cell::Flag(row.measurements.is_on_border(found)),
            Self::InUnit(size) => Cell::measured(row.pixel_size.and_then(|pixel| row.size(size, pixel.sides))),
            Self::Zone => {
                let zones = row.measurements.groups.zones_at(found.centre());
                let names: Vec<_> = zones.map(|zone| zone.name.as_str()).collect();
                if names.is_empty() {
                    Cell::Absent
                } else {
                    Cell::Name(names.join("|"))
                }
            }
            Self::Class => {
                let groups = &row.measurements.groups;
                groups
                    .class_of(row)
                    .map_or(Cell::Absent, |class| Cell::Name(groups.classes[class].name.clone()))
            }
        }
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Mean(channel) => write!(f, "mean_{channel}"),
            Self::InPixels(size) => f.write_str(size.into()),
            Self::InUnit(size) => write!(f, "{}_in_unit", <&str>::from(size)),
            other => f.write_str(other.into()),
        }
    }
}

impl FromStr for Column {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_lowercase();
        if let Some(Ok(channel)) = name.strip_prefix("mean_").map(str::parse) {
            return Ok(Self::Mean(channel));
        }
        let unknown = || {
            Error::input(format!(
                "`{text}` is not a column. Name one, such as area, mean_0 or width."
            ))
        };
        Self::all()
            .find(|column| column.to_string() == name)
            .ok_or_else(unknown)
    }
}

serde_as_text!(Column);

impl From<u32> for Cell {
    fn from(number: u32) -> Self {
        Self::Whole(number.into())
    }
}

/// The number goes through its text, so that it gains no digits.
impl From<f32> for Cell {
    fn from(number: f32) -> Self {
        Self::Real(number.to_string().parse().unwrap_or(f64::NAN))
    }
}

impl Cell {
    /// A length or a time. In any unit, seven digits are more than was measured.
    pub fn measured(number: Option<f64>) -> Self {
        number.map_or(Self::Absent, |number| {
            Self::Real(format!("{number:.6e}").parse().unwrap_or(number))
        })
    }

    fn with_four_decimals(number: f64) -> Self {
        Self::Real((number * 1e4).round() / 1e4 + 0.0)
    }

    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Whole(number) => Some(number as f64),
            Self::Real(number) => Some(number),
            _ => None,
        }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) | Self::Path(name) => name.fmt(f),
            Self::Word(word) => word.fmt(f),
            Self::Flag(flag) => flag.fmt(f),
            Self::Whole(number) => number.fmt(f),
            Self::Real(number) => number.fmt(f),
            Self::Absent => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_column_is_read_by_the_name_that_it_is_printed_with() {
        for column in Column::all().chain(Column::MEANS) {
            assert_eq!(column.to_string().to_uppercase().parse(), Ok(column));
        }
        assert!("mean".parse::<Column>().is_err());
    }
}
