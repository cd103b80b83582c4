//! Peaks for a caller that chooses among them itself, and has only its choices measured.

use matchlight_core::objects::suppress::{self, Overlap};
use matchlight_core::objects::tracks::peaks::distinct;
use matchlight_core::{Match, Method, Result};
use matchlight_gpu::Job;

use crate::MatchSettings;
use crate::matching::Scores;
use crate::matching::matcher::ListRequest;

/// About the `most` best peaks that reach `lowest`, best first, or else the best alone. Their boxes may overlap.
pub async fn peaks(job: &mut Job, scores: &Scores, kinds: &[usize], lowest: f32, most: usize) -> Result<Vec<Match>> {
    let mut all = Vec::new();
    scores.expect_no_list();
    for wants_misses in [false, true] {
        let hint = ListRequest {
            threshold: Some(lowest),
            limit: Some(most),
            is_auto: false,
            wants_misses,
        };
        for side in scores.sides() {
            let (mut source, start) = (side.scored.candidates(hint), all.len());
            loop {
                let batch = source.next(job, lowest).await?;
                let has_more = batch.last().is_some_and(|last| last.score >= lowest);
                all.extend(batch.into_iter().map(|peak| side.claim(peak, kinds)));
                if !has_more || all.len() - start >= most {
                    break;
                }
            }
        }
        if !all.is_empty() {
            break;
        }
    }
    suppress::sort_best_first(&mut all, scores.method);
    all.truncate(all.partition_point(|peak| peak.score >= lowest).max(1));
    if scores.method == Method::Shape {
        let selection = MatchSettings {
            method: scores.method,
            ..MatchSettings::default()
        }
        .selection();
        let survivors = Overlap::among(&selection, &all)
            .with(&scores.contours)
            .compete(all, scores.method);
        all = survivors.into_iter().map(|survivor| survivor.found).collect();
    }
    Ok(distinct(all))
}

/// The peaks in the same order, with their final scores and positions.
pub async fn measured(job: &mut Job, scores: &Scores, mut peaks: Vec<Match>) -> Result<Vec<Match>> {
    for side in scores.sides() {
        let of_side: Vec<_> = peaks.iter_mut().filter(|peak| side.owns(peak)).collect();
        if !of_side.is_empty() {
            let exact = side.measure(job, of_side.iter().map(|peak| **peak).collect()).await?;
            of_side.into_iter().zip(exact).for_each(|(peak, exact)| *peak = exact);
        }
    }
    Ok(peaks)
}
