//! Whole-pixel boxes.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Layout;
use crate::{Error, Result};

/// An upright box of whole pixels. As text it is `X,Y,W,H`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rect {
    /// The leftmost column.
    pub x: u32,
    /// The top row.
    pub y: u32,
    /// The number of columns.
    pub width: u32,
    /// The number of rows.
    pub height: u32,
}

impl Rect {
    /// The box whose top-left pixel is (`x`, `y`).
    pub const fn new(x: u32, y: u32, width: u32, height: u32) -> Self {
        Self { x, y, width, height }
    }

    #[doc(hidden)]
    pub fn origin(self) -> [u32; 2] {
        [self.x, self.y]
    }

    #[doc(hidden)]
    pub fn size(self) -> [u32; 2] {
        [self.width, self.height]
    }

    #[doc(hidden)]
    pub fn right(self) -> u32 {
        self.x.saturating_add(self.width)
    }

    #[doc(hidden)]
    pub fn bottom(self) -> u32 {
        self.y.saturating_add(self.height)
    }

    #[doc(hidden)]
    pub fn rows(self) -> Range<u32> {
        self.y..self.bottom()
    }

    #[doc(hidden)]
    pub fn area(self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    #[doc(hidden)]
    pub fn contains(self, x: u32, y: u32) -> bool {
        (self.x..self.right()).contains(&x) && self.rows().contains(&y)
    }

    #[doc(hidden)]
    pub fn intersection(self, other: Self) -> Option<Self> {
        let (x, y) = (self.x.max(other.x), self.y.max(other.y));
        let (right, bottom) = (self.right().min(other.right()), self.bottom().min(other.bottom()));
        (x < right && y < bottom).then(|| Self::new(x, y, right - x, bottom - y))
    }

    /// Cuts the box into tiles of at most this size, row by row.
    #[doc(hidden)]
    pub fn tiles(self, [width, height]: [u32; 2]) -> impl Iterator<Item = Self> {
        self.rows().step_by(height as usize).flat_map(move |y| {
            (self.x..self.right())
                .step_by(width as usize)
                .map(move |x| Self::new(x, y, width.min(self.right() - x), height.min(self.bottom() - y)))
        })
    }

    #[doc(hidden)]
    pub fn check_inside(self, image: Layout, role: &str) -> Result<()> {
        if self.area() == 0 {
            return Err(Error::input(format!(
                "the {role} {self} is empty. Give it a width and height of at least 1."
            )));
        }
        if self.right() > image.width || self.bottom() > image.height {
            return Err(Error::input(format!(
                "the {role} {self} reaches outside the {}×{} image. Move it or make it smaller.",
                image.width, image.height
            )));
        }
        Ok(())
    }
}

impl fmt::Display for Rect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{},{},{}", self.x, self.y, self.width, self.height)
    }
}

impl FromStr for Rect {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers: Result<Vec<u32>, _> = text.split(',').map(|part| part.trim().parse()).collect();
        match numbers.as_deref() {
            Ok(&[x, y, width, height]) => Ok(Self::new(x, y, width, height)),
            _ => Err(Error::input(format!(
                "`{text}` is not a box. Write four whole numbers, as in 80,37,41,38."
            ))),
        }
    }
}
