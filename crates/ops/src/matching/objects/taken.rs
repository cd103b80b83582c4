//! Which pixels belong to an object already.

use std::sync::Arc;

use matchlight_core::objects::Outline;
use matchlight_core::objects::outline::runs_where;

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

    pub fn add(&mut self, outline: &Outline) {
        for pixel in outline.pixels() {
            let index = self.index(pixel);
            self.bits[index / 64] |= 1 << (index % 64);
        }
    }

    /// Takes what is free of an outline, if that is at least this share of it.
    pub fn claim(&mut self, outline: &Arc<Outline>, least: f64) -> Option<Arc<Outline>> {
        let free = if outline.pixels().any(|pixel| self.has(pixel)) {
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
        let around = |[x, y]: [u32; 2]| {
            [[-gap, 0], [gap, 0], [0, -gap], [0, gap]]
                .map(|[across, down]| x.checked_add_signed(across).zip(y.checked_add_signed(down)))
        };
        let mut near = outline.pixels().flat_map(around).flatten();
        near.any(|(x, y)| self.has([x, y]) && !outline.contains([x.into(), y.into()]))
    }
}
