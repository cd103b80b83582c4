//! Peaks for a caller that chooses among them itself, and has only its choices measured.

use crate::gpu::Job;
use crate::matches::suppress;
use crate::matches::tracks::peaks::distinct;
use crate::ops::matching::Scores;
use crate::ops::matching::matcher::Aim;
use crate::{Match, Result};

/// About the `most` best that reach `lowest`, best first, or else the best alone. Their boxes may overlap.
pub async fn peaks(job: &mut Job, scores: &Scores, kinds: &[usize], lowest: f32, most: usize) -> Result<Vec<Match>> {
    let mut all = Vec::new();
    for wants_misses in [false, true] {
        let aim = Aim { cut: Some(lowest), limit: Some(most), is_auto: false, wants_misses };
        let usable = scores.scoring.templates.iter().enumerate().filter(|(_, scored)| scored.blank().is_none());
        for (index, scored) in usable {
            let (mut source, start) = (scored.candidates(aim), all.len());
            loop {
                let batch = source.next(job, lowest).await?;
                let has_more = batch.last().is_some_and(|last| last.score >= lowest);
                all.extend(batch.into_iter().map(|peak| Match {
                    template: kinds[index],
                    example: index as u32,
                    ..peak
                }));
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
    Ok(distinct(all))
}

/// The peaks in the same order, with their final scores and positions.
pub async fn measured(job: &mut Job, scores: &Scores, mut peaks: Vec<Match>) -> Result<Vec<Match>> {
    for (index, scored) in scores.scoring.templates.iter().enumerate() {
        let own: Vec<_> = peaks.iter_mut().filter(|peak| peak.example as usize == index).collect();
        if !own.is_empty() {
            let exact = scored.measure(job, own.iter().map(|peak| **peak).collect()).await?;
            own.into_iter().zip(exact).for_each(|(peak, exact)| *peak = exact);
        }
    }
    Ok(peaks)
}
