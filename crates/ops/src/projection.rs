//! One picture from many frames, pixel by pixel. Decoding sets its pace, so it is done on the host, in f64.

use matchlight_core::choice::read_by_name;
use matchlight_core::pixels::{Layout, with_sample_type};
use matchlight_core::{Image, Result, SampleType};
use rayon::prelude::*;
use strum::{Display, IntoStaticStr, VariantArray};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Projection {
    Mean,
    #[default]
    Median,
    Min,
    Max,
}

read_by_name!(Projection);

impl Projection {
    pub fn layout(self, frames: Layout) -> Layout {
        let sample = match (self, frames.sample) {
            (Self::Min | Self::Max, sample) => sample,
            (_, SampleType::U32 | SampleType::I32 | SampleType::F64) => SampleType::F64,
            _ => SampleType::F32,
        };
        Layout { sample, ..frames }
    }
}

/// Takes frames of one layout. As in NumPy, one NaN makes a NaN, and an even count's median is the middle two's mean.
pub struct Accumulator {
    projection: Projection,
    count: usize,
    values: Vec<f64>,
    /// A median needs them all.
    frames: Vec<Image>,
}

impl Accumulator {
    pub fn new(projection: Projection) -> Self {
        Self {
            projection,
            count: 0,
            values: Vec::new(),
            frames: Vec::new(),
        }
    }

    pub fn add(&mut self, frame: Image) {
        self.count += 1;
        let combine: fn(f64, f64) -> f64 = match self.projection {
            Projection::Median => return self.frames.push(frame),
            _ if self.count == 1 => return self.values.extend(frame.values()),
            Projection::Mean => |sum, value| sum + value,
            Projection::Min => |least, value| if value < least || value.is_nan() { value } else { least },
            Projection::Max => |most, value| if value > most || value.is_nan() { value } else { most },
        };
        self.values
            .iter_mut()
            .zip(frame.values())
            .for_each(|(so_far, value)| *so_far = combine(*so_far, value));
    }

    /// The result's samples in storage order.
    pub fn finish(self) -> Vec<f64> {
        match (self.projection, self.frames.first()) {
            (Projection::Mean, _) => self.values.into_iter().map(|sum| sum / self.count as f64).collect(),
            (Projection::Median, Some(first)) => {
                with_sample_type!(first.sample_type(), T => medians::<T>(&self.frames))
            }
            _ => self.values,
        }
    }
}

fn medians<T: matchlight_core::Sample + Sync>(frames: &[Image]) -> Vec<f64> {
    let frames: Vec<&[T]> = frames.iter().filter_map(Image::samples).collect();
    let median = |values: &mut Vec<f64>, index: usize| {
        values.clear();
        values.extend(frames.iter().map(|frame| frame[index].into()));
        if values.iter().any(|value| value.is_nan()) {
            return f64::NAN;
        }
        let (lower, &mut upper, _) = values.select_nth_unstable_by(frames.len() / 2, f64::total_cmp);
        if frames.len() % 2 == 1 {
            upper
        } else {
            upper.midpoint(lower.iter().copied().fold(f64::NEG_INFINITY, f64::max))
        }
    };
    (0..frames[0].len())
        .into_par_iter()
        .with_min_len(4096)
        .map_init(Vec::new, median)
        .collect()
}

pub fn image(layout: Layout, values: Vec<f64>) -> Result<Image> {
    let mut values = values.into_iter();
    Image::from_fn(layout, |_, _, _| values.next().unwrap_or_default())
}
