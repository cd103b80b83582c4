//! The cells that a filter looks at.

use matchlight_core::{Error, Image, Result};

use crate::Shape;

const MAX_SIDE: u32 = 255;

pub struct Footprint {
    size: [u32; 2],
    cells: Vec<bool>,
    count: u32,
}

impl Footprint {
    fn new([width, height]: [u32; 2], covers: impl Fn(u32, u32) -> bool) -> Result<Self> {
        if width.max(height) > MAX_SIDE {
            return Err(Error::limit(format!(
                "the footprint is {width}×{height}, past the limit of 255 a side. Make it smaller."
            )));
        }
        if width % 2 == 0 || height % 2 == 0 {
            let (odd_width, odd_height) = (width | 1, height | 1);
            return Err(Error::input(format!(
                "a {width}×{height} footprint has no middle. Use odd sides, such as {odd_width}×{odd_height}."
            )));
        }
        let cells: Vec<_> = (0..width * height)
            .map(|index| covers(index % width, index / width))
            .collect();
        match cells.iter().filter(|&&cell| cell).count() as u32 {
            0 => Err(Error::input(
                "the footprint is empty: all of it is zero. Mark the cells that should count.",
            )),
            count => Ok(Self {
                size: [width, height],
                cells,
                count,
            }),
        }
    }

    pub fn of_shape(shape: Shape, size: u32) -> Result<Self> {
        Self::new([size; 2], |x, y| {
            shape.covers(size, x as i32 - size as i32 / 2, y as i32 - size as i32 / 2)
        })
    }

    /// The pixels that are neither black nor transparent. It is not mirrored.
    pub fn of_image(image: &Image) -> Result<Self> {
        let layout = image.layout();
        let uses_alpha = image.uses_alpha();
        Self::new(layout.size(), |x, y| {
            let is_set = |channel| image.value(x, y, channel) != 0.0;
            (0..layout.colour_channels()).any(is_set) && (!uses_alpha || is_set(layout.channels - 1))
        })
    }

    pub fn count(&self) -> u32 {
        self.count
    }

    pub fn side(&self) -> u32 {
        self.size[0].max(self.size[1])
    }

    /// How far it extends from its middle.
    pub fn reach(&self) -> [u32; 2] {
        self.size.map(|side| side / 2)
    }

    pub fn covers(&self, dx: i32, dy: i32) -> bool {
        let [x, y] = [(dx, 0), (dy, 1)].map(|(offset, axis)| self.reach()[axis].wrapping_add_signed(offset));
        x < self.size[0] && y < self.size[1] && self.cells[(y * self.size[0] + x) as usize]
    }

    /// Sizes of centred rectangles whose union is the footprint, if there are such.
    pub fn rectangles(&self) -> Option<Vec<[u32; 2]>> {
        let [across, down] = self.reach().map(|reach| reach as i32);
        let mut rectangles: Vec<[u32; 2]> = Vec::new();
        for dy in (0..=down).rev() {
            let width = (-across..=across).filter(|&dx| self.covers(dx, dy)).count() as u32;
            let is_run = |dy| (-across..=across).all(|dx| self.covers(dx, dy) == (2 * dx.unsigned_abs() < width));
            let widest = rectangles.last().map_or(0, |[width, _]| *width);
            if !is_run(dy) || !is_run(-dy) || width < widest {
                return None;
            }
            if width > widest {
                rectangles.push([width, 2 * dy as u32 + 1]);
            }
        }
        Some(rectangles)
    }
}
