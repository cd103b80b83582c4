//! The edges of one level of a template.

use glam::Vec2;
use matchlight_core::objects::contour::EdgePoint;

use crate::matching::pose::levels::Level;

/// A chain that has a strong enough point goes on through points with this share of that strength.
const HYSTERESIS: f32 = 0.6;

/// Well within what `fit.wgsl` asks.
const CLEAR_COSINE: f32 = 0.97;

/// A level's gradients for each cell, as `gradients.wgsl` has them. The outermost cells have none.
pub struct Gradients {
    width: usize,
    cells: Vec<Vec2>,
    strengths: Vec<f32>,
    centre: Vec2,
    step: f32,
}

impl Gradients {
    /// `level` is filled.
    pub fn of(level: &Level) -> Self {
        let ([width, height], luma) = (level.size, level.values());
        let mut cells = vec![Vec2::ZERO; width * height];
        for y in 1..height - 1 {
            let [above, here, below] = [y - 1, y, y + 1].map(|y| luma[y * width..][..width].windows(3));
            for (cell, ((a, h), b)) in cells[y * width + 1..].iter_mut().zip(above.zip(here).zip(below)) {
                let across = 3.0 * (a[2] - a[0] + b[2] - b[0]) + 10.0 * (h[2] - h[0]);
                let down = 3.0 * (b[0] - a[0] + b[2] - a[2]) + 10.0 * (b[1] - a[1]);
                *cell = Vec2::new(across, down) / 32.0;
            }
        }
        let strengths = cells.iter().map(|cell| cell.length()).collect();
        Self {
            width,
            cells,
            strengths,
            centre: level.centre,
            step: level.step,
        }
    }

    pub fn strength(&self, cell: usize) -> f32 {
        self.strengths[cell]
    }

    pub fn strengths(&self) -> &[f32] {
        &self.strengths
    }

    /// A cell's offset from the template's centre, in its pixels.
    pub fn offset(&self, cell: usize) -> Vec2 {
        (Vec2::new((cell % self.width) as f32, (cell / self.width) as f32) - self.centre) * self.step
    }

    /// The cell at an offset, if it has neighbours all round.
    pub fn cell_at(&self, offset: Vec2) -> Option<usize> {
        let at = offset / self.step + self.centre + 0.5;
        let (x, y) = (at.x as usize, at.y as usize);
        ((1..self.width - 1).contains(&x) && (1..self.cells.len() / self.width - 1).contains(&y))
            .then_some(y * self.width + x)
    }

    /// The four beside it, and then those at its corners.
    pub fn neighbours(&self, cell: usize) -> [usize; 8] {
        let (above, below) = (cell - self.width, cell + self.width);
        [
            cell + 1,
            below,
            cell - 1,
            above,
            below + 1,
            below - 1,
            above - 1,
            above + 1,
        ]
    }

    pub fn at(&self, offset: Vec2) -> Vec2 {
        let at = offset / self.step + self.centre;
        let (x, y) = (at.x as usize, at.y as usize);
        let first = y * self.width + x;
        if at.min_element() < 0.0 || x + 1 >= self.width || first + self.width >= self.cells.len() {
            return Vec2::ZERO;
        }
        let row = |left: usize| self.cells[left].lerp(self.cells[left + 1], at.x - x as f32);
        row(first).lerp(row(first + self.width), at.y - y as f32)
    }

    /// The cells that are stronger than their neighbours across the edge.
    pub fn ridges(&self) -> impl Iterator<Item = usize> {
        (self.width..self.cells.len() - self.width).filter(|&cell| {
            let (gradient, magnitude) = (self.cells[cell], self.strengths[cell]);
            let across = if gradient.x.abs() > gradient.y.abs() {
                1
            } else {
                self.width
            };
            magnitude > 0.0 && magnitude > self.strengths[cell - across] && magnitude >= self.strengths[cell + across]
        })
    }

    /// The `ridges` of chains that reach `strength` somewhere and have `shortest` cells, in order along each.
    pub fn chains(&self, ridges: &[usize], strength: f32, shortest: usize) -> Vec<usize> {
        let mut is_open = vec![false; self.cells.len()];
        for &cell in ridges {
            is_open[cell] = self.strengths[cell] >= HYSTERESIS * strength;
        }
        let (mut chained, mut waiting) = (Vec::new(), Vec::new());
        for &seed in ridges.iter().filter(|&&cell| self.strengths[cell] >= strength) {
            let start = chained.len();
            waiting.push(seed);
            while let Some(cell) = waiting.pop() {
                if std::mem::take(&mut is_open[cell]) {
                    chained.push(cell);
                    waiting.extend(self.neighbours(cell).into_iter().rev().filter(|&next| is_open[next]));
                }
            }
            if chained.len() - start < shortest {
                chained.truncate(start);
            }
        }
        chained
    }

    /// The point near a ridge cell at which `fit.wgsl` would see the edge, so that an exact copy fits exactly. At a
    /// corner or on a slope it may see none.
    pub fn settled(&self, cell: usize) -> Option<EdgePoint> {
        let (mut offset, mut normal) = (self.offset(cell), self.cells[cell].normalize_or(Vec2::X));
        for round in 0..3 {
            let [before, here, after] = [-self.step, 0.0, self.step].map(|along| self.at(offset + along * normal));
            let [before, middle, after] = [before, here, after].map(|gradient| gradient.dot(normal));
            let bend = before + after - 2.0 * middle;
            if bend < 0.0 {
                offset += (0.5 * (before - after) / bend).clamp(-0.5, 0.5) * self.step * normal;
            }
            if round == 0 {
                normal = self.at(offset).normalize_or(normal);
            }
        }
        let [before, after] = [-self.step, self.step].map(|along| self.at(offset + along * normal).dot(normal));
        let here = self.at(offset);
        let is_edge = here.dot(normal) > before.max(after).max(CLEAR_COSINE * here.length());
        is_edge.then(|| EdgePoint {
            offset: offset.into(),
            normal: normal.into(),
        })
    }
}
