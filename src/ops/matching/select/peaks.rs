//! Fetches the peaks of a score map from the GPU, best first, a batch at a time.

use crate::Result;
use crate::gpu::{Buffer, Dispatch, GpuImage, Job};
use crate::ops::stats::{from_order_key, order_key};

const CAPACITY: usize = 65_536;
/// Comes back with the count, which spares most searches a second trip.
const FIRST_READ: usize = 2048;
const BINS: usize = 2048;
const SAMPLED_PIXELS: u64 = 1 << 20;
const SAMPLE_STRIDE: u32 = 32;

#[derive(Clone, Copy, Debug)]
pub struct Peak {
    pub x: u32,
    pub y: u32,
    pub score: f32,
}

/// Walks down the 64-bit ranks of `peaks.wgsl`.
#[derive(Clone)]
pub struct Peaks {
    flip: u32,
    lowest: u64,
    /// `None` once everything has been fetched.
    highest: Option<u64>,
}

impl Peaks {
    /// The peaks that score `worst` or better.
    pub fn new(lowest_is_best: bool, worst: Option<f32>) -> Self {
        let flip = if lowest_is_best { u32::MAX } else { 0 };
        // Adding zero turns −0 into the +0 that the shader compares.
        let key = worst.map_or(1, |score| order_key(score + 0.0) ^ flip);
        Self { flip, lowest: u64::from(key) << 32, highest: Some(u64::MAX) }
    }

    /// Lets the walk go on below the score that it was to stop at.
    pub fn go_to_the_end(&mut self) {
        let end = Self::new(self.flip != 0, None).lowest;
        if self.highest.is_none() && self.lowest > end {
            self.highest = Some(self.lowest - 1);
        }
        self.lowest = end;
    }

    /// No peak that is left scores better than this. `None` if none is left.
    pub fn best_left(&self) -> Option<f32> {
        self.highest.map(|rank| from_order_key((rank >> 32) as u32 ^ self.flip))
    }

    /// The next peaks in order, about `wanted` or more if there are so many. Empty when none are left.
    pub async fn next(&mut self, job: &mut Job, map: &GpuImage, wanted: usize) -> Result<Vec<Peak>> {
        let Some(mut highest) = self.highest else { return Ok(Vec::new()) };
        let mut lowest = self.lowest;
        // With no threshold, a large map has so many peaks that counting them all is slow.
        if highest == u64::MAX && lowest >> 32 == 1 && self.flip == 0 && map.layout().pixels() > SAMPLED_PIXELS {
            lowest = self.estimate_lowest(job, map, wanted).await?.unwrap_or(lowest);
        }
        loop {
            let bin_shift = (u64::BITS - (highest - lowest).leading_zeros()).saturating_sub(BINS.ilog2());
            let (tally, found) = self.scan(job, map, [lowest, highest], bin_shift, 1)?;
            let requests =
                [job.request(&tally, 0, 4 * (1 + BINS as u64)), job.request(&found, 0, 8 * FIRST_READ as u64)];
            let reads = job.run().await?;
            let tally: Vec<u32> = bytemuck::pod_collect_to_vec(&reads[requests[0]]);
            let count = tally[0] as usize;
            if count <= CAPACITY.min(4 * wanted.max(FIRST_READ)) {
                let ranks = if count <= FIRST_READ {
                    bytemuck::pod_collect_to_vec(&reads[requests[1]][..8 * count])
                } else {
                    job.read(&found, count).await?
                };
                self.highest = (lowest > self.lowest).then(|| lowest - 1);
                return Ok(self.decode(ranks, map.layout().width));
            }
            let bins = best_bins(&tally[1..], wanted);
            highest = highest.min((lowest + ((*bins.end() as u64) << bin_shift)).saturating_add((1 << bin_shift) - 1));
            lowest += (*bins.start() as u64) << bin_shift;
        }
    }

    /// The rank that about `wanted` peaks reach, from a sample of the rows, in fine bins from a score of 1/256 to 1.
    async fn estimate_lowest(&self, job: &mut Job, map: &GpuImage, wanted: usize) -> Result<Option<u64>> {
        let [lowest, highest] = [1.0 / 256.0, 1.0].map(|score| u64::from(order_key(score)) << 32);
        let bin_shift = (highest - lowest).ilog2() - BINS.ilog2();
        let (tally, _) = self.scan(job, map, [lowest, highest - 1], bin_shift, SAMPLE_STRIDE)?;
        let counts: Vec<_> =
            job.read::<u32>(&tally, 1 + BINS).await?.iter().map(|count| count * SAMPLE_STRIDE).collect();
        Ok((counts[0] as usize > wanted)
            .then(|| lowest + ((*best_bins(&counts[1..], wanted).start() as u64) << bin_shift)))
    }

    fn decode(&self, mut ranks: Vec<u64>, width: u32) -> Vec<Peak> {
        ranks.sort_unstable_by(|a, b| b.cmp(a));
        let peak = |rank: u64| {
            let index = !(rank as u32);
            Peak { x: index % width, y: index / width, score: from_order_key((rank >> 32) as u32 ^ self.flip) }
        };
        ranks.into_iter().map(peak).collect()
    }

    fn scan(
        &self,
        job: &mut Job,
        map: &GpuImage,
        [lowest, highest]: [u64; 2],
        bin_shift: u32,
        stride: u32,
    ) -> Result<(Buffer, Buffer)> {
        let layout = map.layout();
        let (tally, found) = (job.zeroed_buffer(4 * (1 + BINS as u64))?, job.buffer(8 * CAPACITY as u64)?);
        let band_rows = match map.chunks() {
            [_] => layout.height,
            _ => GpuImage::rows_per_binding(job, layout) - 2,
        };
        for part in layout.bounds().tiles([layout.width, band_rows]) {
            let band = map.band(job, part.y.saturating_sub(1)..(part.bottom() + 1).min(layout.height))?;
            job.dispatch(
                Dispatch::new("peaks", "matching/select/peaks.wgsl")
                    .param("size", layout.size())
                    .param("rows", [part.y, part.bottom()])
                    .param("first_row", band.rows.start)
                    .param("pitch", map.pitch() / 4)
                    .param("flip", self.flip)
                    .param("lowest", [lowest as u32, (lowest >> 32) as u32])
                    .param("highest", [highest as u32, (highest >> 32) as u32])
                    .param("bin_shift", bin_shift)
                    .param("capacity", CAPACITY as u32)
                    .bind("scores", &band.buffer)
                    .bind("tally", &tally)
                    .bind("peaks", &found)
                    .param("stride", stride)
                    .cover(part.size(), [128, 16 * stride])
                    .work(30 * part.area()),
            );
        }
        Ok((tally, found))
    }
}

/// The highest bins that together hold about `wanted` peaks, or the highest alone if it is crowded.
fn best_bins(bins: &[u32], wanted: usize) -> std::ops::RangeInclusive<usize> {
    let top = bins.iter().rposition(|&count| count > 0).unwrap_or(0);
    let room = CAPACITY.min(4 * wanted.max(FIRST_READ));
    let (mut bottom, mut total) = (top, bins[top] as usize);
    while bottom > 0 && total < wanted && total + bins[bottom - 1] as usize <= room {
        bottom -= 1;
        total += bins[bottom] as usize;
    }
    bottom..=top
}
