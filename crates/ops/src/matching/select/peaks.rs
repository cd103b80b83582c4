//! Fetches the peaks of a score map from the GPU, best first, a batch at a time.

use matchlight_core::{Error, Result};
use matchlight_gpu::{Buffer, Dispatch, GpuImage, Job};

use super::Maxima;
use crate::stats::{from_order_key, order_key};

const CAPACITY: usize = 65_536;
/// Twice as many as are wanted come back with the count, which spares most searches a second round trip.
const FEWEST_WANTED: usize = 1024;
const BINS: usize = 2048;
const SAMPLED_PIXELS: u64 = 1 << 20;
const SAMPLE_STRIDE: u32 = 32;
/// A large map may have so many peaks above this that counting them all is slow.
const CROWDED_BELOW: f32 = 0.25;

#[derive(Clone, Copy, Debug)]
pub struct Peak {
    pub x: u32,
    pub y: u32,
    pub score: f32,
}

/// Walks down the 64-bit ranks of `peaks.wgsl`.
#[derive(Clone, PartialEq)]
pub struct Peaks {
    flip: u32,
    lowest: u64,
    /// The highest rank that is still to be fetched, or `None` once everything has been.
    highest: Option<u64>,
    /// There are many peaks even at good scores.
    is_crowded: bool,
}

/// A batch whose passes are recorded.
pub struct Requested {
    tally: Buffer,
    found: Buffer,
    pub reads: PeakReads,
}

/// The indices of a batch's readbacks.
#[derive(Clone, Copy)]
pub struct PeakReads {
    width: u32,
    /// How many peaks come back.
    room: usize,
    count: usize,
    ranks: usize,
    floor: Option<usize>,
}

impl Requested {
    pub fn bind(&self, dispatch: Dispatch) -> Dispatch {
        dispatch
            .param("width", self.reads.width)
            .bind("tally", &self.tally)
            .bind("peaks", &self.found)
    }
}

impl PeakReads {
    /// Where each of the first `count` peaks lies on the GPU, best first.
    pub fn order(&self, reads: &[Vec<u8>], count: usize) -> Vec<usize> {
        let rank = |index: &usize| bytemuck::pod_read_unaligned::<u64>(&reads[self.ranks][8 * index..][..8]);
        let mut order: Vec<_> = (0..count).collect();
        order.sort_unstable_by_key(|index| !rank(index));
        order
    }
}

/// One pass over a map.
#[derive(Clone, Copy)]
struct Scan<'a> {
    ranks: [u64; 2],
    bin_shift: u32,
    /// One band of rows in this many is looked at.
    stride: u32,
    /// Holds a key below which no peak counts.
    floor: Option<&'a Buffer>,
    maxima: Option<&'a Maxima>,
}

impl Scan<'_> {
    fn of(lowest: u64, highest: u64) -> Self {
        let bin_shift = (u64::BITS - (highest - lowest).leading_zeros()).saturating_sub(BINS.ilog2());
        Self {
            ranks: [lowest, highest],
            bin_shift,
            stride: 1,
            floor: None,
            maxima: None,
        }
    }
}

impl Peaks {
    /// The peaks that score `worst` or better.
    pub fn new(lowest_is_best: bool, worst: Option<f32>) -> Self {
        let flip = if lowest_is_best { u32::MAX } else { 0 };
        // Adding zero turns −0 into the +0 that the shader compares.
        let key = worst.map_or(1, |score| order_key(score + 0.0) ^ flip);
        Self {
            flip,
            lowest: u64::from(key) << 32,
            highest: Some(u64::MAX),
            is_crowded: false,
        }
    }

    /// The peaks that score less than this.
    pub fn below(score: f32) -> Self {
        Self {
            highest: Some(Self::new(false, Some(score)).lowest - 1),
            ..Self::new(false, None)
        }
    }

    /// A walk for scores of up to 1 that chance often raises above `worst`.
    pub fn among_many(worst: f32) -> Self {
        Self {
            is_crowded: true,
            ..Self::new(false, Some(worst))
        }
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

    /// Records the search for the next peaks. [`Self::receive`] takes them once the job has run.
    pub fn request(&self, job: &mut Job, map: &GpuImage, maxima: Option<&Maxima>, wanted: usize) -> Result<Requested> {
        let is_large = map.layout().pixels() > SAMPLED_PIXELS;
        let goes_low = self.flip == 0 && self.lowest >> 32 < order_key(CROWDED_BELOW).into();
        let needs_floor = self.highest == Some(u64::MAX) && (self.is_crowded || (goes_low && is_large));
        let stride = if is_large { SAMPLE_STRIDE } else { 1 };
        let floor = needs_floor
            .then(|| self.estimate_floor(job, map, wanted, stride))
            .transpose()?;
        let scan = Scan {
            floor: floor.as_ref(),
            maxima,
            ..Scan::of(self.lowest, self.highest.unwrap_or(self.lowest))
        };
        let (tally, found) = self.scan(job, map, scan)?;
        let room = CAPACITY.min(2 * wanted.max(FEWEST_WANTED));
        let (count, ranks) = (job.request(&tally, 0, 4), job.request(&found, 0, 8 * room as u64));
        let floor = floor.map(|floor| job.request(&floor, 0, 4));
        Ok(Requested {
            tally,
            found,
            reads: PeakReads {
                width: map.layout().width,
                room,
                count,
                ranks,
                floor,
            },
        })
    }

    /// The peaks in order, which may be none although lower ones are left. `None` if there were too many.
    pub fn receive(&mut self, requested: &PeakReads, reads: &[Vec<u8>]) -> Option<Vec<Peak>> {
        let count = bytemuck::pod_read_unaligned::<u32>(&reads[requested.count]) as usize;
        let ranks = reads[requested.ranks].get(..8 * count)?;
        self.pass(self.lowest_of(requested, reads));
        Some(self.decode(bytemuck::pod_collect_to_vec(ranks), requested.width))
    }

    fn lowest_of(&self, requested: &PeakReads, reads: &[Vec<u8>]) -> u64 {
        let floor = requested
            .floor
            .map_or(0, |index| bytemuck::pod_read_unaligned::<u32>(&reads[index]));
        self.lowest.max(u64::from(floor) << 32)
    }

    /// Everything from this rank up has been fetched.
    fn pass(&mut self, rank: u64) {
        self.highest = (rank > self.lowest).then(|| rank - 1);
    }

    /// The next peaks in order, about `wanted` or more if there are that many. Empty when none are left.
    pub async fn next(&mut self, job: &mut Job, map: &GpuImage, wanted: usize) -> Result<Vec<Peak>> {
        let Some(highest) = self.highest else {
            return Ok(Vec::new());
        };
        let requested = self.request(job, map, None, wanted)?;
        let first_tally = job.request(&requested.tally, 0, 4 * (1 + BINS as u64));
        let reads = job.run().await?;
        if let Some(peaks) = self.receive(&requested.reads, &reads) {
            return Ok(peaks);
        }
        let (mut scan, mut floor) = (Scan::of(self.lowest, highest), self.lowest_of(&requested.reads, &reads));
        let (mut tally, mut found) = (
            bytemuck::pod_collect_to_vec::<_, u32>(&reads[first_tally]),
            requested.found,
        );
        let most = CAPACITY.min(4 * wanted.max(2 * FEWEST_WANTED));
        while tally[0] as usize > most {
            let (bins, [lowest, highest]) = (best_bins(&tally[1..], wanted, most), scan.ranks);
            let start_of = |bin: usize| lowest.saturating_add((bin as u64) << scan.bin_shift);
            let top = highest.min(start_of(*bins.end()).saturating_add((1 << scan.bin_shift) - 1));
            floor = floor.max(start_of(*bins.start()));
            if floor > top || [floor, top] == scan.ranks {
                return Err(Error::gpu(
                    "the GPU gave counts of peaks that cannot be right. Update the driver, or report this with the \
                     output of `matchlight selftest`.",
                ));
            }
            scan = Scan::of(floor, top);
            let counts;
            (counts, found) = self.scan(job, map, scan)?;
            tally = job.read(&counts, 1 + BINS).await?;
        }
        let ranks = job.read(&found, tally[0] as usize).await?;
        self.pass(floor);
        Ok(self.decode(ranks, requested.reads.width))
    }

    /// A key that `wanted` peaks should reach, from a sample of the rows, in fine bins from a score of 1/256 to 1.
    fn estimate_floor(&self, job: &mut Job, map: &GpuImage, wanted: usize, stride: u32) -> Result<Buffer> {
        let [lowest, highest] = [1.0 / 256.0, 1.0].map(|score| u64::from(order_key(score)) << 32);
        let scan = Scan {
            stride,
            ..Scan::of(lowest, highest - 1)
        };
        let (tally, floor) = (self.scan(job, map, scan)?.0, job.buffer(4)?);
        // A sample aims midway between too few, which takes another round trip, and more than come back.
        let hint = wanted as u32 * if stride > 1 { 12 } else { 9 } / 8;
        job.dispatch(
            Dispatch::new("peaks", "matching/select/floor.wgsl")
                .param("wanted", hint.div_ceil(stride))
                .param("lowest", (lowest >> 32) as u32)
                .param("bin_shift", scan.bin_shift - 32)
                .bind("tally", &tally)
                .bind("floor", &floor),
        );
        Ok(floor)
    }

    /// The places of the batch's best peaks, as `measure` takes them: no more than `most`, and none below `worst`.
    pub fn best_places(&self, job: &mut Job, requested: &Requested, worst: Option<f32>, most: u32) -> Result<Buffer> {
        let places = job.buffer(8 * u64::from(1 + most))?;
        job.dispatch(
            requested
                .bind(Dispatch::new("peaks", "matching/select/best.wgsl"))
                .param("room", requested.reads.room as u32)
                .param("most", most)
                .param("lowest", (Self::new(self.flip != 0, worst).lowest >> 32) as u32)
                .bind("places", &places)
                .cover([requested.reads.room as u32, 1], [1, 1]),
        );
        Ok(places)
    }

    fn decode(&self, mut ranks: Vec<u64>, width: u32) -> Vec<Peak> {
        ranks.sort_unstable_by(|a, b| b.cmp(a));
        let peak = |rank: u64| {
            let index = !(rank as u32);
            Peak {
                x: index % width,
                y: index / width,
                score: from_order_key((rank >> 32) as u32 ^ self.flip),
            }
        };
        ranks.into_iter().map(peak).collect()
    }

    fn scan(&self, job: &mut Job, map: &GpuImage, scan: Scan<'_>) -> Result<(Buffer, Buffer)> {
        let Scan {
            ranks: [lowest, highest],
            bin_shift,
            stride,
            floor,
            maxima,
        } = scan;
        let layout = map.layout();
        let (tally, found) = (
            job.zeroed_buffer(4 * (1 + BINS as u64))?,
            job.buffer(8 * CAPACITY as u64)?,
        );
        let band_rows = match map.chunks() {
            [_] => layout.height,
            _ => GpuImage::rows_per_binding(job, layout) - 2,
        };
        for part in layout.bounds().tiles([layout.width, band_rows]) {
            let band = map.band(job, part.y.saturating_sub(1)..(part.bottom() + 1).min(layout.height))?;
            let dispatch = Dispatch::new("peaks", "matching/select/peaks.wgsl").define("guided", maxima.is_some());
            job.dispatch(
                maxima
                    .into_iter()
                    .fold(dispatch, |dispatch, maxima| maxima.bind(dispatch))
                    .define("floored", floor.is_some())
                    .bind_optional("floor", floor)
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
                    .work(30 * part.area() / u64::from(stride)),
            );
        }
        Ok((tally, found))
    }
}

/// The highest bins that together hold about `wanted` peaks, or the highest alone if it is crowded.
fn best_bins(bins: &[u32], wanted: usize, room: usize) -> std::ops::RangeInclusive<usize> {
    let top = bins.iter().rposition(|&count| count > 0).unwrap_or(0);
    let (mut bottom, mut total) = (top, bins[top] as usize);
    while bottom > 0 && total < wanted && total + bins[bottom - 1] as usize <= room {
        bottom -= 1;
        total += bins[bottom] as usize;
    }
    bottom..=top
}
