//! What a search must know of a picture beyond its pixels.

use matchlight_core::pixels::{Layout, PixelSize};
use matchlight_core::{Error, Rect, Result};

/// Fewer pixels a side show no object.
const SMALLEST_SIDE: f64 = 4.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Extent {
    /// The picture without its margins.
    pub content: Rect,
    /// The size of a pixel, if the picture states one.
    pub pixel_size: Option<PixelSize>,
}

impl Extent {
    pub fn whole(picture: Layout) -> Self {
        Self {
            content: picture.bounds(),
            pixel_size: None,
        }
    }

    /// The extent for objects of these sizes. Content that is little larger than one of them is an object itself, and
    /// what lies round it is its ground.
    #[must_use]
    pub fn for_objects(&self, picture: Layout, sizes: &[[u32; 2]]) -> Self {
        let has_room = |size: &[u32; 2]| self.content.width >= 2 * size[0] && self.content.height >= 2 * size[1];
        Self {
            content: if sizes.iter().all(has_room) {
                self.content
            } else {
                picture.bounds()
            },
            pixel_size: self.pixel_size.clone(),
        }
    }

    /// The part of `region` that is no margin, or all of it if it lies in one.
    pub fn within(&self, region: Rect) -> Rect {
        self.content.intersection(region).unwrap_or(region)
    }

    /// How many times as large a thing looks here, that has this `size` at another pixel size.
    pub fn magnification(&self, size: [u32; 2], of_example: Option<&PixelSize>) -> Result<f64> {
        let Some((example, own)) = of_example.zip(self.pixel_size.as_ref()) else {
            return Ok(1.0);
        };
        let times = own.magnification_over(example);
        let (side, room) = (
            times * f64::from(size[0].min(size[1])),
            self.content.width.max(self.content.height),
        );
        if (times < 1.0 && side < SMALLEST_SIDE) || (times > 1.0 && side > f64::from(room)) {
            return Err(Error::input(format!(
                "a pixel is {own} here and {example} in the example, so the object is {side:.1} pixels across and \
                 cannot be found. If those sizes are wrong, give one pixel size for all pictures."
            )));
        }
        Ok(times)
    }
}

pub fn magnified_note(times: f64) -> Option<String> {
    (times != 1.0).then(|| {
        format!(
            "a picture with another pixel size than the example's is searched for things {times:.2} times as large."
        )
    })
}
