//! One template's candidates that survive suppression among themselves, fetched as they are needed.

use matchlight_core::objects::auto_threshold::{self, SharedThreshold};
use matchlight_core::objects::contour::Contours;
use matchlight_core::objects::suppress::{Candidate, Overlap, Suppressor};
use matchlight_core::objects::{MAX_MATCHES, Selection};
use matchlight_core::{Match, Method, Rect, Result};
use matchlight_gpu::Job;

use crate::matching::correlate::border::Cut;
use crate::matching::matcher::{Candidates, ListRequest};
use crate::matching::scores::Side;

/// This many past the last wanted one are also measured, if their scores cannot be told from its.
const MAX_TIES: usize = 32;
/// Lesser correlations than this say nothing about where to cut, so no work is repeated to learn of them.
const FAINTEST_FOR_AUTO: f32 = 0.1;
/// A merit that nothing has, which asks only for candidates that cost little to fetch.
const IF_CHEAP: f32 = f32::INFINITY;

pub struct Shortlist<'a> {
    job: Job,
    side: Side<'a>,
    kinds: &'a [usize],
    contours: &'a Contours,
    selection: Selection,
    source: Box<dyn Candidates + 'a>,
    waiting: std::vec::IntoIter<Match>,
    /// Made with the first batch, which tells the size of the boxes.
    suppressor: Option<Suppressor<Overlap<'a>>>,
    has_run_out: bool,
    /// Candidates that reach beyond this are passed over, unless they are copies.
    pub within: Option<Rect>,
}

pub struct Offer {
    /// Everything that may be a match, with final scores.
    pub measured: Vec<Match>,
    pub lesser: Vec<Match>,
}

impl<'a> Shortlist<'a> {
    pub fn new(
        job: Job,
        side: Side<'a>,
        kinds: &'a [usize],
        contours: &'a Contours,
        selection: Selection,
        hint: ListRequest,
    ) -> Self {
        let source = side.scored.candidates(hint);
        let waiting = Vec::new().into_iter();
        Self {
            job,
            side,
            kinds,
            contours,
            selection,
            source,
            waiting,
            suppressor: None,
            has_run_out: false,
            within: None,
        }
    }

    pub fn into_job(self) -> Job {
        self.job
    }

    pub fn survivors(&self) -> &[Candidate] {
        self.suppressor.as_ref().map_or(&[], Suppressor::survivors)
    }

    /// The merit down to which the survivors are known, unless all are.
    pub fn horizon(&self) -> Option<f32> {
        if self.has_run_out {
            return None;
        }
        let last = self.survivors().last()?;
        Some(self.selection.method.merit(last.found.score))
    }

    /// Goes on until `is_enough` accepts the survivors, or no candidate with a merit of `needed` is left.
    async fn fetch(&mut self, needed: f32, is_enough: impl Fn(&[Candidate]) -> bool) -> Result<()> {
        while !is_enough(self.survivors()) {
            if self.waiting.len() == 0 {
                self.waiting = self.source.next(&mut self.job, needed).await?.into_iter();
            }
            let rule = || Overlap::among(&self.selection, self.waiting.as_slice()).with(self.contours);
            let suppressor = self.suppressor.get_or_insert_with(|| Suppressor::new(rule()));
            let Some(found) = self.waiting.next() else {
                self.has_run_out = true;
                break;
            };
            if found.score >= auto_threshold::SURE_BEST || self.within.is_none_or(|within| found.lies_in(within)) {
                suppressor.offer(self.side.claim(found, self.kinds).into());
            }
        }
        Ok(())
    }

    /// Fetches as far as it takes to choose a shared threshold, or to follow the `given` one.
    pub async fn fetch_for_auto(&mut self, given: Option<SharedThreshold>, near_misses: usize) -> Result<()> {
        let method = self.selection.method;
        let Some(SharedThreshold { threshold, margin, .. }) = given else {
            let needed = if method == Method::CcoeffNormed {
                FAINTEST_FOR_AUTO
            } else {
                f32::NEG_INFINITY
            };
            let is_enough = |all: &[Candidate]| all.len() > MAX_MATCHES || auto_threshold::has_enough(method, all);
            return self.fetch(needed, is_enough).await;
        };
        let needed = method.merit(method.loosened(threshold, self.side.scored.tolerance())) - margin;
        let has_passed = |all: &[Candidate]| all.last().is_some_and(|last| method.merit(last.found.score) < needed);
        self.fetch(needed, |all| all.len() > MAX_MATCHES || has_passed(all))
            .await?;
        let wanted = self.survivors().len() + near_misses;
        self.fetch(IF_CHEAP, |all| all.len() >= wanted).await
    }

    pub async fn cut_by_the_edge(&mut self, content: Rect, floor: f32) -> Result<Vec<Cut>> {
        let mut cuts = self.side.scored.cut_by_the_edge(&mut self.job, content, floor).await?;
        for cut in &mut cuts {
            cut.found = self.side.claim(cut.found, self.kinds);
        }
        Ok(cuts)
    }

    /// The matches that are this template's, with their final scores.
    pub async fn measure_own(&mut self, all: &[Match]) -> Result<Vec<Match>> {
        let of_side = all.iter().filter(|found| self.side.owns(found)).copied();
        self.side.measure(&mut self.job, of_side.collect()).await
    }

    pub async fn offer(&mut self, hint: ListRequest, near_misses: usize) -> Result<Offer> {
        let (method, tolerance) = (self.selection.method, self.side.scored.tolerance());
        let loosened = |score: f32| method.merit(method.loosened(score, tolerance));
        let needed = hint.threshold.map_or(f32::NEG_INFINITY, loosened);
        let wanted = hint.limit.unwrap_or(usize::MAX).min(MAX_MATCHES + 1);
        let may_match = |survivors: &[Candidate], index: usize| {
            let merit = method.merit(survivors[index].found.score);
            let is_tied = || index < wanted + MAX_TIES && merit >= loosened(survivors[wanted - 1].found.score);
            merit >= needed && (index < wanted || is_tied())
        };
        self.fetch(needed, |survivors| {
            !survivors.is_empty() && !may_match(survivors, survivors.len() - 1)
        })
        .await?;
        let count = (0..self.survivors().len())
            .take_while(|&index| may_match(self.survivors(), index))
            .count();

        if self.survivors().is_empty() {
            // Nothing reached the threshold, and the user will want to know how near the best came.
            self.source = self.side.scored.candidates(ListRequest {
                wants_misses: true,
                ..hint
            });
            self.suppressor = None;
        }
        self.fetch(IF_CHEAP, |survivors| survivors.len() >= (count + near_misses).max(1))
            .await?;
        let mut found = self.survivors().iter().map(|candidate| candidate.found);
        let contenders = found.by_ref().take(count).collect();
        let lesser = found.take(near_misses.max(1)).collect();
        Ok(Offer {
            measured: self.side.measure(&mut self.job, contenders).await?,
            lesser,
        })
    }
}
