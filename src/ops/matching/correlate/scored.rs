//! One template's map as a source of candidates. Among many templates, only its best peaks are kept.

use std::rc::Rc;

use futures::future::LocalBoxFuture;
use futures::lock::Mutex;

use super::score_map::Facts;
use crate::gpu::{GpuImage, Job};
use crate::ops::matching::matcher::{Aim, Blank, Candidates, Scored};
use crate::ops::matching::select::{Peak, Peaks};
use crate::ops::matching::{MatchPath, measure};
use crate::{Match, Method, Result};

const FIRST_BATCH: usize = 1024;
/// A correlation below this is rarely asked for, and a search with a floor takes fewer trips to the GPU.
const FAINTEST_KEPT: f32 = 0.1;
/// A map that had to be computed again gives this many times the peaks so far, so that it seldom has to be.
const GROWTH: usize = 32;

enum Kept {
    Map(GpuImage),
    Peaks {
        best: Vec<Peak>,
        /// The walk that goes on after them.
        rest: Peaks,
        /// Templates that must be scored again take turns, so that only one holds a map.
        turn: Rc<Mutex<()>>,
    },
}

pub struct Correlated {
    facts: Facts,
    kept: Kept,
}

impl Correlated {
    pub fn whole(facts: Facts, map: GpuImage) -> Self {
        Self { facts, kept: Kept::Map(map) }
    }

    pub async fn reduced(job: &mut Job, facts: Facts, map: GpuImage, turn: &Rc<Mutex<()>>) -> Result<Self> {
        let method = facts.problem.method;
        let mut rest = Peaks::new(method.lowest_is_best(), (method == Method::CcoeffNormed).then_some(FAINTEST_KEPT));
        let mut best = rest.next(job, &map, 4 * FIRST_BATCH).await?;
        rest.go_to_the_end();
        if best.is_empty() {
            best = rest.next(job, &map, FIRST_BATCH).await?;
        }
        Ok(Self { facts, kept: Kept::Peaks { best, rest, turn: Rc::clone(turn) } })
    }

    pub fn path(&self) -> MatchPath {
        self.facts.path()
    }
}

impl Scored for Correlated {
    fn blank(&self) -> Option<Blank> {
        self.facts.blank
    }

    fn candidates(&self, aim: Aim) -> Box<dyn Candidates + '_> {
        let method = self.facts.problem.method;
        let (peaks, waiting) = match &self.kept {
            Kept::Map(_) => {
                let worst = aim.cut.filter(|_| !aim.wants_misses).map(|cut| method.loosened(cut, self.tolerance()));
                (Peaks::new(method.lowest_is_best(), worst), Vec::new())
            }
            Kept::Peaks { best, rest, .. } => (rest.clone(), best.clone()),
        };
        Box::new(Walk { scored: self, peaks, waiting: waiting.into_iter(), given: 0 })
    }

    fn tolerance(&self) -> f32 {
        self.facts.tolerance
    }

    fn measure<'a>(&'a self, job: &'a mut Job, found: Vec<Match>) -> LocalBoxFuture<'a, Result<Vec<Match>>> {
        Box::pin(async move { measure::measure(job, &self.facts.problem, &self.facts.template, &found).await })
    }

    fn bytes(&self) -> u64 {
        match &self.kept {
            Kept::Map(map) => map.bytes(),
            Kept::Peaks { best, .. } => size_of_val(best.as_slice()) as u64,
        }
    }
}

struct Walk<'a> {
    scored: &'a Correlated,
    peaks: Peaks,
    waiting: std::vec::IntoIter<Peak>,
    given: usize,
}

impl Walk<'_> {
    async fn fetch(&mut self, job: &mut Job, needed: f32) -> Result<Vec<Peak>> {
        let facts = &self.scored.facts;
        let wanted = self.given.max(FIRST_BATCH);
        let turn = match &self.scored.kept {
            Kept::Map(map) => return self.peaks.next(job, map, wanted).await,
            Kept::Peaks { turn, .. } => turn,
        };
        let has_more = |peaks: &Peaks| peaks.best_left().is_some_and(|best| facts.problem.method.merit(best) >= needed);
        let mut found = Vec::new();
        if has_more(&self.peaks) {
            let _turn = turn.lock().await;
            let map = facts.score_again(job).await?;
            while has_more(&self.peaks) && found.len() < GROWTH * wanted {
                found.extend(self.peaks.next(job, &map, wanted.max(found.len())).await?);
            }
        }
        Ok(found)
    }
}

impl Candidates for Walk<'_> {
    fn next<'a>(&'a mut self, job: &'a mut Job, needed: f32) -> LocalBoxFuture<'a, Result<Vec<Match>>> {
        Box::pin(async move {
            if self.waiting.len() == 0 {
                self.waiting = self.fetch(job, needed).await?.into_iter();
            }
            let problem = &self.scored.facts.problem;
            let [left, top] = problem.origin;
            let place = |peak: Peak| {
                Match::upright([left + peak.x, top + peak.y], problem.template_size(), [0.0; 2], peak.score)
            };
            let batch: Vec<_> = self.waiting.by_ref().take(FIRST_BATCH).map(place).collect();
            self.given += batch.len();
            Ok(batch)
        })
    }
}
