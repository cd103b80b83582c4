//! Images in host memory.

mod image;
mod interop;
mod margins;
mod pixel_size;
mod rearrange;
mod rect;
mod sample;

pub use margins::within_margins;
pub use pixel_size::PixelSize;
pub use rect::Rect;
pub use sample::{Sample, SampleType, with_sample_type};

pub use self::image::{Image, LUMA, Layout, MAX_SIDE};
