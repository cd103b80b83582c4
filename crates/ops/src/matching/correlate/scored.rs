//! One template's map as a source of candidates. Among many templates, only its best peaks are kept.

use std::cell::OnceCell;
use std::rc::Rc;

use futures::future::LocalBoxFuture;
use futures::lock::Mutex;
use matchlight_core::{Match, Rect, Result};
use matchlight_gpu::{GpuImage, Job};

use super::border::{self, Cut};
use super::prefetch::{FIRST_BATCH, PrefetchRequest, Prefetched};
use super::score_map::MapFacts;
use crate::matching::matcher::{Blank, Candidates, ListRequest, Scored};
use crate::matching::select::{Peak, Peaks};
use crate::matching::{MatchPath, measure};
use crate::stats::Moments;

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
    facts: MapFacts,
    kept: Kept,
    /// The merits of the first candidates that a walk has given.
    first_merits: OnceCell<Vec<f32>>,
}

impl Correlated {
    pub fn whole(facts: MapFacts, map: GpuImage) -> Self {
        Self {
            facts,
            kept: Kept::Map(map),
            first_merits: OnceCell::new(),
        }
    }

    pub async fn reduced(job: &mut Job, facts: MapFacts, map: GpuImage, turn: &Rc<Mutex<()>>) -> Result<Self> {
        let (mut rest, wanted) = PrefetchRequest {
            hint: None,
            keeps_map: false,
            expected: 0,
        }
        .walk(facts.problem.method, facts.tolerance);
        let mut best = match &facts.prefetched {
            Some(prefetched) => {
                rest = prefetched.walk[1].clone();
                prefetched.peaks.clone()
            }
            None => rest.next(job, &map, wanted).await?,
        };
        rest.go_to_the_end();
        if best.is_empty() {
            best = rest.next(job, &map, FIRST_BATCH).await?;
        }
        Ok(Self {
            facts,
            first_merits: OnceCell::new(),
            kept: Kept::Peaks {
                best,
                rest,
                turn: Rc::clone(turn),
            },
        })
    }

    /// Tells the next search how many peaks it would have taken to have these among the prefetched ones.
    fn note_places(&self, found: &[Match]) {
        let problem = &self.facts.problem;
        let least = found
            .iter()
            .map(|one| problem.method.merit(one.score))
            .fold(f32::INFINITY, f32::min);
        let needed = self
            .first_merits
            .get()
            .map_or(0, |all| all.partition_point(|&merit| merit >= least));
        problem.prepared.note_places(needed as u32);
    }

    pub fn path(&self) -> MatchPath {
        self.facts.path()
    }
}

impl Scored for Correlated {
    fn blank(&self) -> Option<Blank> {
        self.facts.blank
    }

    fn note(&self) -> Option<String> {
        let (wanted, taken) = (self.facts.wanted, self.path());
        let cause = if wanted == MatchPath::Fft && self.facts.problem.is_weighted() {
            "under a weighted mask"
        } else {
            "for a template so faint beside the picture's extremes"
        };
        let is_detour = wanted != MatchPath::Auto && wanted != taken;
        is_detour.then(|| format!("the {wanted} path is not exact {cause}, so the {taken} path is used."))
    }

    fn candidates(&self, hint: ListRequest) -> Box<dyn Candidates + '_> {
        let method = self.facts.problem.method;
        let (peaks, waiting) = match &self.kept {
            Kept::Map(_) => {
                let (start, _) = PrefetchRequest {
                    hint: Some(hint),
                    keeps_map: true,
                    expected: 0,
                }
                .walk(method, self.tolerance());
                match self
                    .facts
                    .prefetched
                    .as_ref()
                    .filter(|prefetched| prefetched.walk[0] == start)
                {
                    Some(prefetched) => (prefetched.walk[1].clone(), prefetched.peaks.clone()),
                    None => (start, Vec::new()),
                }
            }
            Kept::Peaks { best, rest, .. } => (rest.clone(), best.clone()),
        };
        Box::new(Walk {
            scored: self,
            peaks,
            waiting: waiting.into_iter(),
            given: 0,
        })
    }

    fn tolerance(&self) -> f32 {
        self.facts.tolerance
    }

    fn measure<'a>(&'a self, job: &'a mut Job, found: Vec<Match>) -> LocalBoxFuture<'a, Result<Vec<Match>>> {
        Box::pin(async move {
            let MapFacts {
                problem,
                template,
                prefetched,
                ..
            } = &self.facts;
            if self.path() == MatchPath::Cpu {
                return measure::measure_on_cpu(job, problem, &found).await;
            }
            if prefetched.is_none() {
                self.note_places(&found);
            }
            match prefetched
                .as_ref()
                .and_then(|prefetched| prefetched.measure(problem, &found))
            {
                Some(measured) => Ok(measured),
                None => measure::measure(job, problem, template, &found).await,
            }
        })
    }

    fn cut_by_the_edge<'a>(
        &'a self,
        job: &'a mut Job,
        content: Rect,
        floor: f32,
    ) -> LocalBoxFuture<'a, Result<Vec<Cut>>> {
        Box::pin(border::cut_by_the_edge(job, &self.facts.problem, content, floor))
    }

    fn moments(&self, scene: &GpuImage, found: &Match) -> Option<[Moments; 4]> {
        let MapFacts {
            problem, prefetched, ..
        } = &self.facts;
        if problem.scene == *scene {
            prefetched.as_ref()?.moments(problem, found)
        } else {
            None
        }
    }

    fn bytes(&self) -> u64 {
        let kept = match &self.kept {
            Kept::Map(map) => map.bytes(),
            Kept::Peaks { best, .. } => size_of_val(best.as_slice()) as u64,
        };
        kept + self.facts.prefetched.as_ref().map_or(0, Prefetched::bytes)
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
        let has_more = |peaks: &Peaks| {
            peaks
                .best_left()
                .is_some_and(|best| facts.problem.method.merit(best) >= needed)
        };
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
                Match::upright(
                    [left + peak.x, top + peak.y],
                    problem.template_size(),
                    [0.0; 2],
                    peak.score,
                )
            };
            let batch: Vec<_> = self.waiting.by_ref().take(FIRST_BATCH).map(place).collect();
            self.given += batch.len();
            let merits = || batch.iter().map(|one| problem.method.merit(one.score)).collect();
            self.scored.first_merits.get_or_init(merits);
            Ok(batch)
        })
    }
}
