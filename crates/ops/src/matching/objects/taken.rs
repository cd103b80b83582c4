//! Which pixels belong to an object already.

use std::sync::Arc;

use matchlight_core::objects::Outline;
use matchlight_core::objects::outline::{PixelRun, runs_where};

pub struct Taken {
    bits: Vec<u64>,
    size: [u32; 2],
}

impl Taken {
    pub fn new(size: [u32; 2]) -> Self {
        Self {
            bits: vec![0; (size[0] as usize * size[1] as usize).div_ceil(64)],
            size,
        }
    }

    pub fn by<'a>(size: [u32; 2], outlines: impl IntoIterator<Item = &'a Outline>) -> Self {
        let mut taken = Self::new(size);
        outlines.into_iter().for_each(|outline| taken.add(outline));
        taken
    }

    fn index(&self, [x, y]: [u32; 2]) -> usize {
        y as usize * self.size[0] as usize + x as usize
    }

    pub fn has(&self, pixel: [u32; 2]) -> bool {
        let index = self.index(pixel);
        pixel[0] < self.size[0] && pixel[1] < self.size[1] && self.bits[index / 64] >> (index % 64) & 1 == 1
    }

    /// The words that hold a run's bits, each with a mask of those.
    fn words(&self, run: &PixelRun) -> impl Iterator<Item = (usize, u64)> + use<> {
        let end = if run.y < self.size[1] {
            run.columns.end.min(self.size[0])
        } else {
            0
        };
        let [start, end] = [run.columns.start.min(end), end].map(|x| self.index([x, run.y]));
        let below = |bits: usize| u64::MAX.unbounded_shr(64 - bits.min(64) as u32);
        let words = if start < end {
            start / 64..end.div_ceil(64)
        } else {
            0..0
        };
        words.map(move |word| (word, below(end - 64 * word) & !below(start.saturating_sub(64 * word))))
    }

    fn has_any(&self, run: &PixelRun) -> bool {
        self.words(run).any(|(word, mask)| self.bits[word] & mask != 0)
    }

    pub fn add(&mut self, outline: &Outline) {
        for run in outline.runs() {
            self.words(run).for_each(|(word, mask)| self.bits[word] |= mask);
        }
    }

    /// Takes what is free of an outline, if that is at least this share of it.
    pub fn claim(&mut self, outline: &Arc<Outline>, least: f64) -> Option<Arc<Outline>> {
        let free = if outline.runs().iter().any(|run| self.has_any(run)) {
            let runs = outline.runs().iter().flat_map(|run| {
                runs_where(
                    run.y,
                    run.columns.start,
                    run.columns.clone().map(|x| !self.has([x, run.y])),
                )
            });
            Arc::new(Outline::largest_of(runs.collect())?)
        } else {
            Arc::clone(outline)
        };
        Some(free)
            .filter(|free| free.area() as f64 >= least * outline.area() as f64)
            .inspect(|free| self.add(free))
    }

    /// Whether another object lies within a tenth of its diameter, to its left or right, above or below.
    pub fn touches(&self, outline: &Outline) -> bool {
        let gap = (outline.diameter() / 10.0).ceil() as i32;
        let around = |run: &PixelRun| {
            [[-gap, 0], [gap, 0], [0, -gap], [0, gap]].map(|[across, down]| {
                let [start, end] = [run.columns.start, run.columns.end].map(|x| x.saturating_add_signed(across));
                let y = run.y.checked_add_signed(down)?;
                Some(PixelRun { y, columns: start..end })
            })
        };
        let mut near = outline.runs().iter().flat_map(around).flatten();
        near.any(|run| {
            run.beside(outline.row(run.y.into()))
                .iter()
                .any(|part| self.has_any(part))
        })
    }
}

#[cfg(test)]
mod tests {
    use matchlight_core::Rect;

    use super::*;

    #[test]
    fn runs_give_what_single_pixels_do() {
        let (size, mut random) = ([201, 23], fastrand::Rng::with_seed(1));
        let mut outline = || {
            let [x, y] = size.map(|side| random.u32(..side));
            let rect = Rect::new(x, y, random.u32(1..=size[0] - x), random.u32(1..=size[1] - y));
            let runs = rect.rows().map(|y| PixelRun {
                y,
                columns: rect.x..rect.right(),
            });
            Outline::new(runs.collect()).unwrap()
        };
        for _ in 0..300 {
            let (own, other) = (outline(), outline());
            let (taken, gap) = (Taken::by(size, [&own, &other]), (own.diameter() / 10.0).ceil());
            let [is_own, is_other] = [&own, &other].map(|outline| |at: [f64; 2]| outline.contains(at));
            for [x, y] in Rect::new(0, 0, size[0], size[1]).tiles([1, 1]).map(Rect::origin) {
                let at = [x, y].map(f64::from);
                assert_eq!(taken.has([x, y]), is_own(at) || is_other(at));
            }
            let pixels = own.pixels().map(|at| at.map(f64::from));
            let mut near = pixels.flat_map(|[x, y]| [[x - gap, y], [x + gap, y], [x, y - gap], [x, y + gap]]);
            assert_eq!(taken.touches(&own), near.any(|at| is_other(at) && !is_own(at)));
        }
    }
}
