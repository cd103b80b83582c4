//! Matches of several templates or poses compete for each place.

use std::collections::HashMap;

use super::listing::{Listing, sort_best_first};
use super::peaks::Peak;
use super::{Match, MatchSettings, Threshold, auto_threshold};

/// Some pose scores this much almost anywhere, and lesser ones are not all followed.
const CHANCE_POSE: f32 = 0.55;

/// Keeps the best at each place, and then applies the threshold and the maximum.
pub fn decide(mut entrants: Vec<Match>, settings: &MatchSettings, near_misses: usize) -> Listing {
    let method = settings.method;
    sort_best_first(&mut entrants, method);
    let (matches, mut peaks) = thinned(entrants, settings.overlap);
    let (cut, limit) = settings.cut_and_limit();
    let cut = match settings.threshold {
        Threshold::Auto if settings.has_poses() => {
            peaks.retain(|peak| peak.score > CHANCE_POSE);
            peaks.push(Peak { x: 0, y: 0, score: CHANCE_POSE, covered: 0.0 });
            auto_threshold::cut(method, &peaks, false).map(|cut| cut.max(CHANCE_POSE))
        }
        Threshold::Auto => auto_threshold::cut(method, &peaks, true),
        _ => cut,
    };
    let mut listing = Listing::split(matches, method, cut, limit);
    listing.near_misses.truncate(near_misses.max(1));
    listing
}

/// Drops those that overlap a better one, and says how much of each survivor a better one covers.
fn thinned(entrants: Vec<Match>, overlap: f64) -> (Vec<Match>, Vec<Peak>) {
    let side = entrants.iter().map(|found| found.width.max(found.height)).max().unwrap_or(1) as i32;
    let (mut kept, mut peaks, mut cells) = (Vec::<Match>::new(), Vec::new(), HashMap::<_, Vec<usize>>::new());
    'entrants: for found in entrants {
        let (column, row) = (found.x.div_euclid(side), found.y.div_euclid(side));
        let mut most_shared = 0.0_f64;
        for &index in (0..9).filter_map(|k| cells.get(&(column + k % 3 - 1, row + k / 3 - 1))).flatten() {
            let better = &kept[index];
            let shared = found.shared_area(better);
            // Whatever overlap is allowed, one thing is not listed twice.
            let is_same = !(found.is_upright() && better.is_upright())
                && (found.center_x - better.center_x).hypot(found.center_y - better.center_y) < 2.0;
            if is_same || shared / (found.area() + better.area() - shared) > overlap {
                continue 'entrants;
            }
            most_shared = most_shared.max(shared);
        }
        cells.entry((column, row)).or_default().push(kept.len());
        peaks.push(Peak { x: 0, y: 0, score: found.score, covered: (most_shared / found.area()) as f32 });
        kept.push(found);
    }
    (kept, peaks)
}
