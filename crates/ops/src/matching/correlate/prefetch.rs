//! A map's first peaks and their sums, fetched in the same submission as the map.
//!
//! A round trip to the GPU takes as long as a 1080p map. A list that asks for something else still gets it, by another
//! round trip.

use matchlight_core::{Match, Method, Result};
use matchlight_gpu::{GpuImage, Job};

use super::pieces::Pieces;
use crate::matching::matcher::ListRequest;
use crate::matching::measure::{self, Places};
use crate::matching::prepare::Problem;
use crate::matching::select::{Maxima, Peak, PeakReads, Peaks};
use crate::stats::{self, Moments};

pub const FIRST_BATCH: usize = 1024;
/// A correlation below this is rarely asked for.
const FAINTEST_KEPT: f32 = 0.1;

/// What will be asked of a map.
#[derive(Clone, Copy, PartialEq)]
pub struct PrefetchRequest {
    pub hint: Option<ListRequest>,
    /// Whether the map is kept. Otherwise its best peaks must serve for any list.
    pub keeps_map: bool,
    /// How many of its best peaks are likely to be measured, with some to spare.
    pub expected: usize,
}

impl PrefetchRequest {
    /// Whether the list is expected to need no peak below its threshold.
    fn is_short(self) -> bool {
        self.hint
            .is_some_and(|hint| hint.threshold.is_some() && !hint.wants_misses)
    }

    /// The walk to start with, and how many peaks to ask it for.
    pub fn walk(self, method: Method, tolerance: f32) -> (Peaks, usize) {
        if self.keeps_map || self.is_short() {
            let threshold = self
                .hint
                .filter(|hint| !hint.wants_misses)
                .and_then(|hint| hint.threshold);
            (
                Peaks::new(
                    method.lowest_is_best(),
                    threshold.map(|threshold| method.loosened(threshold, tolerance)),
                ),
                FIRST_BATCH,
            )
        } else {
            let worst = (method == Method::CcoeffNormed).then_some(FAINTEST_KEPT);
            (Peaks::new(method.lowest_is_best(), worst), 4 * FIRST_BATCH)
        }
    }
}

/// The passes are recorded, and these are the indices of their readbacks.
#[derive(Clone)]
pub struct Prefetch {
    start: Peaks,
    peaks: PeakReads,
    sums: Option<usize>,
    /// The read of the number of places, if the GPU has sorted the best peaks into such a list.
    listed: Option<usize>,
    /// There are sums for no more places than this.
    most_measured: usize,
    moments: Option<usize>,
    range: Option<usize>,
}

pub struct Prefetched {
    /// The walk before and after the peaks.
    pub walk: [Peaks; 2],
    pub peaks: Vec<Peak>,
    pub range: Option<[f32; 2]>,
    /// For the first peaks, which of the sums are theirs.
    measured: Vec<usize>,
    /// No peak gets sums unless there is room for all.
    needs_all: bool,
    sums: Vec<u8>,
    bytes_each: usize,
    /// How many of the first peaks have the moments of their windows.
    sampled: usize,
    moments: Vec<u8>,
}

impl Prefetch {
    /// Records the passes and reads. Sums are fetched only with a `template`.
    pub fn record(
        job: &mut Job,
        problem: &Problem,
        template: Option<&Pieces>,
        (map, maxima): (&GpuImage, Option<&Maxima>),
        request: PrefetchRequest,
        tolerance: f32,
    ) -> Result<Self> {
        let (start, wanted) = request.walk(problem.method, tolerance);
        let peaks = start.request(job, map, maxima, wanted)?;
        let mut prefetch = Self {
            peaks: peaks.reads,
            start,
            sums: None,
            listed: None,
            most_measured: 0,
            moments: None,
            range: None,
        };
        let Some(hint) = request.hint else { return Ok(prefetch) };
        if let Some(template) = template
            && let most @ 1.. = measure::most_at_once(job, problem, template).min(request.expected as u32)
        {
            let worst = hint
                .threshold
                .map(|threshold| problem.method.loosened(threshold, tolerance));
            prefetch.most_measured = most as usize;
            if request.is_short() && hint.limit.is_none() {
                // Every peak is wanted, so their order does not matter.
                prefetch.sums = Some(measure::request(job, problem, template, Places::Peaks(&peaks), most)?);
            } else {
                let needs_contrasts = hint.is_auto && problem.method == Method::CcoeffNormed;
                let listed = if needs_contrasts {
                    most.max(FIRST_BATCH as u32)
                } else {
                    most
                };
                let places = prefetch.start.best_places(job, &peaks, worst, listed)?;
                prefetch.sums = Some(measure::request(job, problem, template, Places::Listed(&places), most)?);
                prefetch.listed = Some(job.request(&places, 0, 4));
                let request = || stats::request_moments(job, &problem.scene, problem.template_size(), &places, listed);
                prefetch.moments = needs_contrasts.then(request).transpose()?;
            }
        }
        if hint.is_auto && request.keeps_map {
            let range = stats::record_range(job, map, false)?;
            prefetch.range = Some(job.request(&range, 0, 8));
        }
        Ok(prefetch)
    }

    /// Takes in the reads, or gives `None` if there were more peaks than had been allowed for.
    pub fn receive(self, reads: &mut [Vec<u8>]) -> Option<Prefetched> {
        let mut rest = self.start.clone();
        let peaks = rest.receive(&self.peaks, reads)?;
        let range = self
            .range
            .and_then(|index| stats::decode_range(bytemuck::pod_read_unaligned(&reads[index])));
        let listed = self
            .listed
            .map(|index| bytemuck::pod_read_unaligned::<u32>(&reads[index]) as usize);
        let measured = match listed {
            Some(listed) => (0..listed.min(self.most_measured)).collect(),
            None if peaks.len() <= self.most_measured => self.peaks.order(reads, peaks.len()),
            None => Vec::new(),
        };
        let [sums, moments] =
            [self.sums, self.moments].map(|index| index.map_or(Vec::new(), |index| std::mem::take(&mut reads[index])));
        Some(Prefetched {
            walk: [self.start, rest],
            peaks,
            range,
            measured,
            bytes_each: sums.len() / self.most_measured.max(1),
            sums,
            sampled: listed.unwrap_or(0),
            needs_all: listed.is_none(),
            moments,
        })
    }
}

impl Prefetched {
    /// The rank of a candidate that still has the map's score.
    fn rank_of(&self, problem: &Problem, found: &Match) -> Option<usize> {
        let (method, place) = (problem.method, problem.in_map(found));
        let better = self
            .peaks
            .partition_point(|peak| method.merit(peak.score) > method.merit(found.score));
        let mut ties = self.peaks[better..].iter().take_while(|peak| peak.score == found.score);
        Some(better + ties.position(|peak| [peak.x, peak.y] == place)?)
    }

    pub fn moments(&self, problem: &Problem, found: &Match) -> Option<[Moments; 4]> {
        stats::moments_from_sums(
            &self.moments,
            self.rank_of(problem, found).filter(|&rank| rank < self.sampled)?,
        )
    }

    /// The matches with their final scores and positions, if the sums of all are here. Notes how many it would take.
    pub fn measure(&self, problem: &Problem, matches: &[Match]) -> Option<Vec<Match>> {
        let ranks: Option<Vec<_>> = matches.iter().map(|found| self.rank_of(problem, found)).collect();
        let needed = ranks.iter().flatten().max().map_or(0, |last| last + 1);
        problem
            .prepared
            .note_places(if self.needs_all { self.peaks.len() } else { needed } as u32);
        if needed > self.measured.len() {
            return None;
        }
        let known = ranks?.into_iter().zip(matches);
        Some(
            known
                .map(|(rank, found)| {
                    measure::from_sums(
                        problem,
                        &self.sums[self.measured[rank] * self.bytes_each..][..self.bytes_each],
                        found,
                    )
                })
                .collect(),
        )
    }

    pub fn bytes(&self) -> u64 {
        (size_of_val(self.peaks.as_slice()) + self.sums.len() + self.moments.len()) as u64
    }
}
