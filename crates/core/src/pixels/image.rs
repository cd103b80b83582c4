//! An image and its layout.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::{Rect, Sample, SampleType, with_sample_type};
use crate::{Error, Result};

pub const MAX_SIDE: u32 = 32_768;
const MAX_PIXELS: u64 = 256_000_000;
/// The shares of red, green and blue in luma. Shaders have them in `common/samples.wgsl`.
pub const LUMA: [f64; 3] = [0.299, 0.587, 0.114];

/// The size and type of an image, wherever its samples are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    pub width: u32,
    pub height: u32,
    pub channels: u32,
    pub sample: SampleType,
    /// Whether even the last of two or four channels is data, and not alpha.
    pub is_all_data: bool,
}

impl Layout {
    /// Checks the limits. Readers call this on a header, before they allocate.
    pub fn new(width: u64, height: u64, channels: u64, sample: SampleType) -> Result<Self> {
        if width == 0 || height == 0 {
            return Err(Error::input(format!(
                "the image is {width}×{height}. It needs at least one pixel."
            )));
        }
        if width.max(height) > MAX_SIDE.into() || width * height > MAX_PIXELS {
            return Err(Error::limit(format!(
                "the image is {width}×{height}, past the limit of 32,768 pixels a side and 256 megapixels. \
                 Crop or reduce it."
            )));
        }
        if !(1..=4).contains(&channels) {
            return Err(Error::limit(format!(
                "the image has {channels} channels. Save it with 1 to 4."
            )));
        }
        Ok(Self {
            width: width as u32,
            height: height as u32,
            channels: channels as u32,
            sample,
            is_all_data: false,
        })
    }

    /// A layout for sizes that are known to be within the limits.
    pub const fn of([width, height]: [u32; 2], channels: u32, sample: SampleType) -> Self {
        Self {
            width,
            height,
            channels,
            sample,
            is_all_data: false,
        }
    }

    pub fn size(self) -> [u32; 2] {
        [self.width, self.height]
    }

    pub fn bounds(self) -> Rect {
        Rect::new(0, 0, self.width, self.height)
    }

    pub fn resized(self, [width, height]: [u32; 2]) -> Self {
        Self { width, height, ..self }
    }

    pub fn pixels(self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    pub fn pixel_bytes(self) -> u32 {
        self.channels * self.sample.bytes()
    }

    pub fn row_bytes(self) -> usize {
        (self.width * self.pixel_bytes()) as usize
    }

    pub fn bytes(self) -> usize {
        self.row_bytes() * self.height as usize
    }

    /// Only the last of two or four channels can be alpha.
    pub fn has_alpha(self) -> bool {
        self.channels.is_multiple_of(2) && !self.is_all_data
    }

    /// Two channels of data, such as two stains, whose mean stands for their luma.
    pub fn is_pair(self) -> bool {
        self.channels == 2 && self.is_all_data
    }

    /// The channels that give red, green and blue. A pair is green and magenta.
    pub fn shown_as_rgb(self) -> [u32; 3] {
        match self.colour_channels() {
            1 => [0, 0, 0],
            2 => [1, 0, 1],
            _ => [0, 1, 2],
        }
    }

    pub fn colour_channels(self) -> u32 {
        self.channels - u32::from(self.has_alpha())
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = if self.is_all_data {
            ["grey", "2-channel", "RGB", "4-channel"]
        } else {
            ["grey", "grey+alpha", "RGB", "RGBA"]
        };
        let channels = names[self.channels as usize - 1];
        write!(f, "{}×{} {channels} {}", self.width, self.height, self.sample)
    }
}

/// Pixels in host memory: rows from the top, channels interleaved, no padding. Clones share their samples.
///
/// ```
/// let image = matchlight::Image::new(2, 1, 1, &[10_u8, 20])?;
/// assert_eq!(image.value(1, 0, 0), 20.0);
/// # Ok::<(), matchlight::Error>(())
/// ```
#[derive(Clone)]
pub struct Image {
    layout: Layout,
    /// Eight-byte words, so that every sample type is aligned.
    words: Arc<Vec<u64>>,
}

impl Image {
    /// Copies `width × height × channels` samples into a new image of 1 to 4 channels. The last of two or four is
    /// alpha.
    pub fn new<T: Sample>(width: u32, height: u32, channels: u32, samples: &[T]) -> Result<Self> {
        let layout = Layout::new(width.into(), height.into(), channels.into(), T::TYPE)?;
        if size_of_val(samples) != layout.bytes() {
            let needed = layout.pixels() * u64::from(channels);
            return Err(Error::input(format!(
                "a {layout} image needs {needed} samples, not {}.",
                samples.len()
            )));
        }
        Self::from_bytes(layout, bytemuck::cast_slice(samples))
    }

    /// Copies as many bytes as the layout has.
    #[doc(hidden)]
    pub fn from_bytes(layout: Layout, bytes: &[u8]) -> Result<Self> {
        let words = crate::memory::copied(&bytes[..layout.bytes()]).map_err(|_| no_memory_for(layout))?;
        Ok(Self {
            layout,
            words: Arc::new(words),
        })
    }

    /// Its memory, which is copied only if a clone shares it.
    #[doc(hidden)]
    pub fn into_words(self) -> Vec<u64> {
        Arc::unwrap_or_clone(self.words)
    }

    #[doc(hidden)]
    pub fn zeroed(layout: Layout) -> Result<Self> {
        let words = bytemuck::try_zeroed_vec(layout.bytes().div_ceil(8)).map_err(|()| no_memory_for(layout))?;
        Ok(Self {
            layout,
            words: Arc::new(words),
        })
    }

    /// Builds an image from `value(x, y, channel)`, saturating to the layout's type.
    #[doc(hidden)]
    pub fn from_fn(layout: Layout, mut value: impl FnMut(u32, u32, u32) -> f64) -> Result<Self> {
        let mut image = Self::zeroed(layout)?;
        with_sample_type!(layout.sample, T => {
            let samples: &mut [T] = bytemuck::cast_slice_mut(image.bytes_mut());
            for (y, row) in (0..).zip(samples.chunks_exact_mut((layout.width * layout.channels) as usize)) {
                for (x, pixel) in (0..).zip(row.chunks_exact_mut(layout.channels as usize)) {
                    for (channel, sample) in (0..).zip(pixel) {
                        *sample = T::saturating_from(value(x, y, channel));
                    }
                }
            }
        });
        Ok(image)
    }

    /// The width in pixels.
    pub fn width(&self) -> u32 {
        self.layout.width
    }

    /// The height in pixels.
    pub fn height(&self) -> u32 {
        self.layout.height
    }

    /// The number of channels, 1 to 4.
    pub fn channels(&self) -> u32 {
        self.layout.channels
    }

    /// Whether the last of two or four channels is alpha. It is, unless the image is from a file that does not say so.
    pub fn has_alpha(&self) -> bool {
        self.layout.has_alpha()
    }

    #[doc(hidden)]
    pub fn with_alpha(mut self, has_alpha: bool) -> Self {
        self.layout.is_all_data = !has_alpha && self.layout.channels.is_multiple_of(2);
        self
    }

    /// Whether it has alpha that is not zero everywhere. Screenshots often leave it so, and mean nothing by it.
    #[doc(hidden)]
    pub fn uses_alpha(&self) -> bool {
        let channels = self.layout.channels as usize;
        self.has_alpha()
            && self
                .values()
                .skip(channels - 1)
                .step_by(channels)
                .any(|alpha| alpha != 0.0)
    }

    /// How the samples are stored.
    pub fn sample_type(&self) -> SampleType {
        self.layout.sample
    }

    /// All samples, or `None` if they are not of type `T`.
    pub fn samples<T: Sample>(&self) -> Option<&[T]> {
        (T::TYPE == self.layout.sample).then(|| bytemuck::cast_slice(self.bytes()))
    }

    /// One sample, of any type.
    ///
    /// # Panics
    /// If the pixel or the channel is outside the image.
    pub fn value(&self, x: u32, y: u32, channel: u32) -> f64 {
        let Layout {
            width,
            height,
            channels,
            sample,
            ..
        } = self.layout;
        assert!(
            x < width && y < height && channel < channels,
            "({x}, {y}, {channel}) is outside {}",
            self.layout
        );
        let index = (y as usize * width as usize + x as usize) * channels as usize + channel as usize;
        with_sample_type!(sample, T => widen(bytemuck::cast_slice::<_, T>(&self.words)[index]))
    }

    #[doc(hidden)]
    pub fn row_as_f32(&self, y: u32, columns: Range<u32>) -> Vec<f32> {
        let [start, end] = [columns.start, columns.end].map(|x| (x * self.layout.pixel_bytes()) as usize);
        self.bytes_as_f32(&self.row(y)[start..end])
    }

    #[doc(hidden)]
    pub fn to_f32(&self) -> Vec<f32> {
        self.bytes_as_f32(self.bytes())
    }

    fn bytes_as_f32(&self, bytes: &[u8]) -> Vec<f32> {
        with_sample_type!(self.layout.sample, T => {
            bytemuck::cast_slice::<_, T>(bytes).iter().map(|&sample| widen(sample) as f32).collect()
        })
    }

    /// A copy of the part inside `rect`.
    pub fn crop(&self, rect: Rect) -> Result<Self> {
        rect.check_inside(self.layout, "box")?;
        let mut part = Self::zeroed(self.layout.resized(rect.size()))?;
        let (start, length) = ((rect.x * self.layout.pixel_bytes()) as usize, part.layout.row_bytes());
        for (y, row) in (rect.y..).zip(part.bytes_mut().chunks_exact_mut(length)) {
            row.copy_from_slice(&self.row(y)[start..start + length]);
        }
        Ok(part)
    }

    #[doc(hidden)]
    pub fn layout(&self) -> Layout {
        self.layout
    }

    #[doc(hidden)]
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.layout.bytes()]
    }

    #[doc(hidden)]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        let words: &mut Vec<u64> = Arc::make_mut(&mut self.words);
        &mut bytemuck::cast_slice_mut(words)[..self.layout.bytes()]
    }

    #[doc(hidden)]
    pub fn row(&self, y: u32) -> &[u8] {
        &self.bytes()[y as usize * self.layout.row_bytes()..][..self.layout.row_bytes()]
    }

    /// Every sample in storage order.
    #[doc(hidden)]
    pub fn values(&self) -> Box<dyn Iterator<Item = f64> + '_> {
        with_sample_type!(self.layout.sample, T => {
            Box::new(bytemuck::cast_slice::<_, T>(self.bytes()).iter().map(|&sample| widen(sample)))
        })
    }

    /// The column, row and channel of each of those.
    #[doc(hidden)]
    pub fn places(&self) -> impl Iterator<Item = [u32; 3]> + use<> {
        let Layout {
            width,
            height,
            channels,
            ..
        } = self.layout;
        (0..height).flat_map(move |y| (0..width * channels).map(move |index| [index / channels, y, index % channels]))
    }

    /// The lowest and highest finite sample, if there is one.
    #[doc(hidden)]
    pub fn range(&self) -> Option<(f64, f64)> {
        let finite = self.values().filter(|value| value.is_finite());
        finite
            .map(|value| (value, value))
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }
}

fn no_memory_for(layout: Layout) -> Error {
    Error::limit(format!(
        "there is not enough memory for a {layout} image. Crop or reduce it."
    ))
}

fn widen(sample: impl Sample) -> f64 {
    sample.into()
}

/// Images are equal when their sizes, channels, types and all their bits are.
impl PartialEq for Image {
    fn eq(&self, other: &Self) -> bool {
        Layout {
            is_all_data: other.layout.is_all_data,
            ..self.layout
        } == other.layout
            && (Arc::ptr_eq(&self.words, &other.words) || self.bytes() == other.bytes())
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({})", self.layout)
    }
}
