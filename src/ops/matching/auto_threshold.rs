//! Chooses a threshold from the sorted peaks.
//!
//! The cut goes at the widest gap, with two corrections. The first gap counts for little, because a template cut from
//! the scene scores 1 on itself. And things rarely overlap, so where the list turns from separate boxes to ones that
//! lie on better matches, the real things have run out, even if the scores hardly show it.

use super::Method;
use super::peaks::Peak;

/// Correlations below this are never counted, and differences above the ceiling never split the list.
const FLOOR: f32 = 0.25;
const CEILING: f32 = 0.9;
/// If nothing correlates this well the thing is not there, whatever gaps the lesser peaks have.
const LEAST_BEST: f32 = 0.5;
const MOST_FOR_FIRST_GAP: f32 = 0.12;
/// A peak with this much of its box on a better match is taken for a side effect of that match.
const ECHO_COVER: f32 = 0.25;
const ECHO_BONUS: f32 = 0.15;
const ECHOES_CHECKED: usize = 5;
/// A short list can turn to echoes by chance.
const PEAKS_FOR_FULL_BONUS: f32 = 16.0;
const USUAL_PEAKS: usize = 500;

/// Whether later peaks no longer matter.
pub fn has_enough(method: Method, peaks: &[Peak]) -> bool {
    match peaks.len().checked_sub(ECHOES_CHECKED).map(|index| peaks[index].score) {
        Some(score) if method == Method::CcoeffNormed => score < FLOOR || (peaks.len() >= USUAL_PEAKS && score < 0.5),
        _ => peaks.len() >= USUAL_PEAKS,
    }
}

/// The cut may lie past the last peak only if the list `is_whole`.
pub fn cut(method: Method, peaks: &[Peak], is_whole: bool) -> Option<f32> {
    let (best, worst) = (peaks.first()?.score, peaks.last()?.score);
    if method == Method::CcoeffNormed && best < LEAST_BEST {
        return Some(LEAST_BEST);
    }
    // Only the correlation coefficient has a scale of its own.
    let (zero, one) = if method == Method::CcoeffNormed { (0.0, 1.0) } else { (worst, best) };
    if zero == one {
        return Some(best);
    }
    let likeness = |index: usize| peaks.get(index).map_or(0.0, |peak| ((peak.score - zero) / (one - zero)).max(0.0));
    let is_echo = |index: usize| peaks.get(index).is_none_or(|peak| peak.covered > ECHO_COVER);
    let first_echo = (0..peaks.len()).find(|&index| is_echo(index)).unwrap_or(peaks.len());
    let clarity = |count: usize| {
        let gap = match count {
            1 => (likeness(0) - likeness(1)).min(MOST_FOR_FIRST_GAP),
            _ => likeness(count - 1).min(CEILING) - likeness(count).min(CEILING),
        };
        // A gap among the echoes says less than one before them.
        let gap = if count > first_echo { gap / 2.0 } else { gap };
        let echoes = (count..count + ECHOES_CHECKED).filter(|&index| count == first_echo && is_echo(index)).count();
        gap + ECHO_BONUS * echoes as f32 / ECHOES_CHECKED as f32 * (count as f32 / PEAKS_FOR_FULL_BONUS).min(1.0)
    };
    let counts = (1..peaks.len() + usize::from(is_whole)).take_while(|&count| likeness(count - 1) >= FLOOR);
    let likeness = match counts.map(|count| (count, clarity(count))).max_by(|a, b| a.1.total_cmp(&b.1)) {
        Some((count, _)) => likeness(count - 1).midpoint(likeness(count)),
        None => FLOOR,
    };
    Some(zero + likeness * (one - zero))
}
