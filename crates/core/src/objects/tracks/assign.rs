//! Gives each track at most one peak, and each peak at most one track, at the least total cost.

/// The total is within this much a track of the least.
const STEP: f64 = 0.01;

/// For each track, the peaks that it could take, with their costs.
pub type Offers = Vec<Vec<(usize, f64)>>;

/// Bertsekas's auction: a track outbids a peak's holder by as much as it prefers that peak to its next choice.
pub fn assign(offers: &Offers, peaks: usize, cost_of_none: f64) -> Vec<Option<usize>> {
    let (mut prices, mut holders) = (vec![0.0; peaks], vec![None; peaks]);
    let mut chosen = vec![None; offers.len()];
    let mut bidders: Vec<_> = (0..offers.len()).rev().collect();
    while let Some(track) = bidders.pop() {
        let (mut best, mut runner_up) = ((None, cost_of_none), cost_of_none);
        for &(peak, cost) in &offers[track] {
            let total = cost + prices[peak];
            runner_up = runner_up.min(total.max(best.1));
            if total < best.1 {
                best = (Some(peak), total);
            }
        }
        chosen[track] = best.0;
        if let Some(peak) = best.0 {
            prices[peak] += runner_up - best.1 + STEP;
            bidders.extend(holders[peak].replace(track));
        }
    }
    chosen
}

pub fn cost_of(offers: &[(usize, f64)], peak: Option<usize>) -> Option<f64> {
    offers
        .iter()
        .find(|(offered, _)| Some(*offered) == peak)
        .map(|(_, cost)| *cost)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn least(offers: &[Vec<(usize, f64)>], taken: u32) -> f64 {
        let Some((first, rest)) = offers.split_first() else {
            return 0.0;
        };
        let free = first.iter().filter(|(peak, _)| taken & 1 << peak == 0);
        free.map(|(peak, cost)| cost + least(rest, taken | 1 << peak))
            .fold(5.0 + least(rest, taken), f64::min)
    }

    #[test]
    fn the_total_is_that_of_trying_every_assignment() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let (tracks, peaks) = (random.usize(1..7), random.usize(1..7));
            let mut offer = |peak| random.bool().then(|| (peak, 6.0 * random.f64()));
            let offers: Offers = (0..tracks)
                .map(|_| (0..peaks).filter_map(&mut offer).collect())
                .collect();
            let chosen = assign(&offers, peaks, 5.0);
            assert!((0..peaks).all(|peak| chosen.iter().filter(|taken| **taken == Some(peak)).count() <= 1));
            let total: f64 = offers
                .iter()
                .zip(chosen)
                .map(|(offered, peak)| cost_of(offered, peak).unwrap_or(5.0))
                .sum();
            assert!(total <= least(&offers, 0) + STEP * tracks as f64);
        }
    }
}
