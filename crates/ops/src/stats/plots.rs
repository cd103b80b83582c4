//! Histograms and line profiles.

use glam::DVec2;
use matchlight_core::{Result, SampleType};
use matchlight_gpu::{Dispatch, GpuImage, Job};

use super::range;

const BINS: usize = 256;
const ROWS_PER_THREAD: u32 = 16;

/// `[x, y]` points for each channel.
pub type Curves = Vec<Vec<[f64; 2]>>;

/// The count of samples by the value at the middle of their bin.
pub async fn histogram(job: &mut Job, image: &GpuImage) -> Result<Curves> {
    let layout = image.layout();
    let [low, high] = if layout.sample == SampleType::U8 {
        [0.0, 255.0]
    } else {
        range(job, image).await?.unwrap_or([0.0; 2])
    };
    // Whole numbers get bins of a whole width, which then fill evenly.
    let (low, width) = if layout.sample.is_float() {
        (low, (high - low).max(f32::MIN_POSITIVE) / BINS as f32)
    } else {
        (low - 0.5, ((high - low + 1.0) / BINS as f32).ceil())
    };
    let channels = layout.colour_channels();
    let counts = job.zeroed_buffer(4 * BINS as u64 * u64::from(channels))?;
    for chunk in image.chunks() {
        let size = [layout.width, chunk.rows.len() as u32];
        job.dispatch(
            Dispatch::new("histogram", "stats/histogram.wgsl")
                .define("sample", layout.sample)
                .define("rows", ROWS_PER_THREAD)
                .param("size", size)
                .param("pitch", image.pitch())
                .param("channels", layout.channels)
                .param("low", low)
                .param("density", 1.0 / width)
                .bind("source", &chunk.buffer)
                .bind("counts", &counts)
                .cover(size, [64, 4 * ROWS_PER_THREAD])
                .layers(channels)
                .work(60 * u64::from(size[0] * channels) * u64::from(size[1])),
        );
    }
    let counts: Vec<u32> = job.read(&counts, BINS * channels as usize).await?;
    let point = |(bin, &count): (usize, &u32)| [f64::from(low) + (bin as f64 + 0.5) * f64::from(width), count.into()];
    Ok(counts
        .chunks(BINS)
        .map(|counts| counts.iter().enumerate().map(point).collect())
        .collect())
}

/// The finite values by distance along a line, a pixel apart and interpolated. Pixel corners are at whole numbers.
pub async fn profile(job: &mut Job, image: &GpuImage, [from, to]: [DVec2; 2]) -> Result<Curves> {
    let layout = image.layout();
    let steps = (0..=(from.distance(to) as u32).min(50_000))
        .map(|step| (step, from + (to - from).normalize_or_zero() * f64::from(step)));
    let size = DVec2::from(layout.size().map(f64::from));
    let inside = steps.filter(|(_, at)| at.min_element() >= 0.0 && at.cmplt(size).all());
    let (distances, middles): (Vec<_>, Vec<_>) = inside
        .map(|(step, at)| (step, (at - 0.5).clamp(DVec2::ZERO, size - 1.0)))
        .unzip();
    // A neighbour without weight is not read, since it may be NaN.
    let corners = |at: &DVec2| {
        [[0, 0], [1, 0], [0, 1], [1, 1]].map(|[right, down]| {
            [
                [at.x.floor(), at.x.ceil()][right] as u32,
                [at.y.floor(), at.y.ceil()][down] as u32,
            ]
        })
    };
    let places: Vec<_> = middles.iter().flat_map(corners).collect();
    if places.is_empty() {
        return Ok(Vec::new());
    }
    let (count, channels) = (places.len() as u32, layout.colour_channels());
    let (values, uploaded) = (job.buffer(u64::from(4 * count * channels))?, job.gpu().upload(&places)?);
    for chunk in image.chunks() {
        job.dispatch(
            Dispatch::new("profile", "stats/profile.wgsl")
                .define("sample", layout.sample)
                .param("count", count)
                .param("rows", [chunk.rows.start, chunk.rows.end])
                .param("pitch", image.pitch())
                .param("channels", layout.channels)
                .bind("source", &chunk.buffer)
                .bind("places", &uploaded)
                .bind("values", &values)
                .cover([count, 1], [64, 1])
                .layers(channels),
        );
    }
    let values: Vec<f32> = job.read(&values, (count * channels) as usize).await?;
    let between = |(near, at): (&[f32], &DVec2)| {
        let row = |pair: &[f32]| f64::from(pair[0]) + at.x.fract() * f64::from(pair[1] - pair[0]);
        row(near) + at.y.fract() * (row(&near[2..]) - row(near))
    };
    let curve = |values: &[f32]| {
        let points = distances.iter().zip(values.chunks(4).zip(&middles).map(between));
        points
            .filter(|(_, value)| value.is_finite())
            .map(|(&step, value)| [step.into(), value])
            .collect()
    };
    Ok(values.chunks(places.len()).map(curve).collect())
}

/// An image's histogram and its profile along a line, for tests.
#[cfg(feature = "testing")]
pub fn curves(
    gpu: &matchlight_gpu::Gpu,
    image: &matchlight_core::Image,
    line: [[f64; 2]; 2],
) -> Result<(Curves, Curves)> {
    let job = &mut Job::new(gpu);
    gpu.block_on(async {
        let image = GpuImage::upload(job, image).await?;
        Ok((
            histogram(job, &image).await?,
            profile(job, &image, line.map(DVec2::from)).await?,
        ))
    })
}
