//! One picture of a file, and what the file says about it.

use std::sync::Arc;

use super::tiff::Georeference;
use crate::Image;
use crate::pixels::PixelSize;

/// What is known of a file before any of its pixels are read.
#[derive(Clone, Debug, PartialEq)]
pub struct FileInfo {
    pub pages: u32,
    /// The last page then only says so.
    pub is_cut_off: bool,
    /// The size of the first page, where the header gives it.
    pub size: Option<[u32; 2]>,
    /// Pages run through this many depths, and then on to the next time.
    pub depths: u32,
    /// Each channel is stored as a plane of its own, as microscopes do.
    pub has_channel_planes: bool,
    pub pixel_size: Option<PixelSize>,
    /// The usual seconds from one time to the next.
    pub interval: Option<f64>,
    pub notes: Vec<String>,
    /// The recordings that follow each other in it, if there are several.
    pub series: Vec<Series>,
    pub georeference: Option<Georeference>,
}

/// One of the recordings in a file, such as a stage position.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    pub first_page: u32,
    pub pixel_size: Option<PixelSize>,
    pub interval: Option<f64>,
}

impl Default for FileInfo {
    fn default() -> Self {
        Self {
            pages: 1,
            is_cut_off: false,
            size: None,
            depths: 1,
            has_channel_planes: false,
            pixel_size: None,
            interval: None,
            notes: Vec::new(),
            series: Vec::new(),
            georeference: None,
        }
    }
}

impl FileInfo {
    pub fn series_of(&self, page: u32) -> Option<&Series> {
        self.series.iter().rfind(|series| series.first_page <= page)
    }

    /// The description with the pixel size and the interval that hold for this page.
    pub fn at(self: Arc<Self>, page: u32) -> Arc<Self> {
        match self.series_of(page) {
            Some(own) if (&own.pixel_size, own.interval) != (&self.pixel_size, self.interval) => Arc::new(Self {
                pixel_size: own.pixel_size.clone(),
                interval: own.interval,
                ..Self::clone(&self)
            }),
            _ => self,
        }
    }

    /// How many sequences through time are interleaved in it. Depths alone are one sequence.
    pub fn lanes(&self) -> u32 {
        if self.pages > self.depths { self.depths } else { 1 }
    }

    pub fn times(&self) -> u32 {
        self.pages.div_ceil(self.depths)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct About {
    pub file: Arc<FileInfo>,
    /// How many the file has, of which the picture may have fewer.
    pub channels: u32,
    /// Seconds since the first page.
    pub time: Option<f64>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Page {
    pub image: Image,
    pub about: About,
}

impl From<Image> for Page {
    fn from(image: Image) -> Self {
        Self {
            about: About {
                channels: image.channels(),
                ..About::default()
            },
            image,
        }
    }
}
