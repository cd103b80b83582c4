//! A line across a picture, in the picture's own units.

use std::collections::BTreeMap;

use glam::DVec2;
use matchlight_core::pixels::PixelSize;

use super::Curves;
use crate::orbital::{Raster, SliceFacts};

pub struct Ruler {
    /// The first pixel's middle is at zero here, as it is for matches.
    start: DVec2,
    direction: DVec2,
    raster: Option<Raster>,
    pixel: Option<PixelSize>,
}

impl Ruler {
    /// The line's ends have pixel corners at whole numbers.
    pub fn new([from, to]: [DVec2; 2], slice: Option<&SliceFacts>, pixel: Option<PixelSize>) -> Self {
        Self {
            start: from - 0.5,
            direction: (to - from).normalize_or_zero(),
            raster: slice.map(|cut| cut.raster),
            pixel,
        }
    }

    pub fn unit(&self) -> &str {
        if self.raster.is_some() {
            "bohr"
        } else {
            self.pixel.as_ref().map_or("px", |size| &size.unit)
        }
    }

    /// The length of this many pixels along the line.
    pub fn length(&self, pixels: f64) -> f64 {
        let step = self.direction * pixels;
        match (&self.raster, &self.pixel) {
            (Some(raster), _) => raster.place(step).distance(raster.origin),
            (None, Some(size)) => size.length_of(step.into()),
            (None, None) => pixels,
        }
    }

    fn place(&self, pixels: f64) -> Vec<f64> {
        let at = self.start + self.direction * pixels;
        match (&self.raster, &self.pixel) {
            (Some(raster), _) => raster.place(at).to_array().into(),
            (None, Some(size)) => size.measure(at.into()).into(),
            (None, None) => at.to_array().into(),
        }
    }

    /// A profile as CSV. A value that is not finite leaves its cell empty.
    pub fn table(&self, curves: &Curves) -> String {
        let lengths = ["distance", "x", "y", "z"].into_iter().take(1 + self.place(0.0).len());
        let value = |channel| {
            if curves.len() > 1 {
                format!("value_{channel}")
            } else {
                "value".into()
            }
        };
        let titles = lengths
            .map(|name| format!("{name} ({})", self.unit()))
            .chain((0..curves.len()).map(value));
        let mut rows = BTreeMap::new();
        for (channel, &[step, value]) in curves
            .iter()
            .enumerate()
            .flat_map(|(index, curve)| curve.iter().map(move |at| (index, at)))
        {
            rows.entry(step as u64)
                .or_insert_with(|| vec![String::new(); curves.len()])[channel] = (value as f32).to_string();
        }
        let row = |(step, values): (u64, Vec<String>)| {
            let lengths = [self.length(step as f64)].into_iter().chain(self.place(step as f64));
            lengths
                .map(|length| (length as f32).to_string())
                .chain(values)
                .collect::<Vec<_>>()
        };
        let mut table = csv::Writer::from_writer(Vec::new());
        for record in std::iter::once(titles.collect()).chain(rows.into_iter().map(row)) {
            // Rows of one length always fit in memory.
            let _ = table.write_record(record);
        }
        String::from_utf8_lossy(&table.into_inner().unwrap_or_default()).into_owned()
    }
}
