//! Makes the one channel that is fitted.

use matchlight_core::pixels::Layout;
use matchlight_core::{Error, Rect, Result, SampleType};
use matchlight_gpu::{Dispatch, GpuImage, Job};

/// No lens gives a pixel that stands out from its neighbours by this many times their range.
const SHARPNESS: f32 = 6.0;

/// How a picture's channels are summed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mix {
    /// Without any, colours give their luma and two channels their mean.
    pub weights: Option<[f32; 4]>,
    /// Single pixels that stand out are taken for part of the picture, and not for hot pixels.
    pub keeps_spikes: bool,
}

impl Mix {
    pub fn of_channel(channel: u32) -> Self {
        Self {
            weights: Some(std::array::from_fn(|index| f32::from(index == channel as usize))),
            keeps_spikes: false,
        }
    }

    /// The mix that the user has asked for.
    pub fn chosen(channel: Option<u32>, layout: Layout) -> Result<Self> {
        match channel {
            Some(channel) if channel >= layout.channels => Err(Error::input(format!(
                "there is no channel {channel} to fit on: the picture has {}, counted from 0.",
                layout.channels
            ))
            .of_key("on_channel")),
            _ => Ok(channel.map(Self::of_channel).unwrap_or_default()),
        }
    }

    fn weights_for(self, layout: Layout) -> [f32; 4] {
        let fits = |weights: &[f32; 4]| weights[..layout.channels as usize].iter().any(|&weight| weight != 0.0);
        // A reference may have fewer channels than the frames.
        self.weights.filter(fits).unwrap_or(match layout.channels {
            3.. => [0.299, 0.587, 0.114, 0.0],
            _ if layout.is_pair() => [0.5, 0.5, 0.0, 0.0],
            _ => [1.0, 0.0, 0.0, 0.0],
        })
    }
}

/// `pattern` is taken away from a picture of its own size.
pub fn grey(job: &mut Job, source: &GpuImage, mix: Mix, pattern: Option<&GpuImage>) -> Result<GpuImage> {
    let from = source.layout();
    let to = Layout {
        channels: 1,
        sample: SampleType::F32,
        ..from
    };
    let pattern = pattern.filter(|pattern| pattern.layout().size() == from.size());
    let result = GpuImage::new(job, to)?;
    let kernel = Dispatch::new("grey", "align/grey.wgsl")
        .define("source_type", from.sample)
        .define("channels", from.channels)
        .define("has_pattern", pattern.is_some())
        .param("weights", mix.weights_for(from))
        .param("sharpness", if mix.keeps_spikes { 0.0 } else { SHARPNESS })
        .param("source_pitch", source.pitch())
        .param("result_pitch", result.pitch());
    let most_rows = GpuImage::rows_per_binding(job, from).saturating_sub(2).max(1);
    for chunk in result.chunks() {
        let whole = Rect::new(0, chunk.rows.start, from.width, chunk.rows.len() as u32);
        for part in whole.tiles([from.width, most_rows]) {
            let band = source.band(job, part.y.saturating_sub(1)..(part.bottom() + 1).min(from.height))?;
            let pattern = pattern
                .map(|pattern| pattern.band(job, part.y..part.bottom()))
                .transpose()?;
            let start = |first_row: u32| (part.y - first_row) * result.pitch();
            let launch = kernel
                .clone()
                .param("size", part.size())
                .param("top", part.y)
                .param("rows", [band.rows.start, band.rows.end - 1])
                .param("result_start", start(chunk.rows.start))
                .param(
                    "pattern_start",
                    pattern.as_ref().map_or(0, |band| start(band.rows.start)),
                )
                .bind("source", &band.buffer)
                .bind("result", &chunk.buffer)
                .cover(part.size(), [64, 4])
                .work(100 * part.area() * u64::from(from.channels));
            job.dispatch(match &pattern {
                Some(pattern) => launch.bind("pattern", &pattern.buffer),
                None => launch,
            });
        }
    }
    Ok(result)
}
