//! Masks from prompts. A mask lies on a grid of cells, of which a token has four each way.

use std::sync::Arc;

use half::f16;
use matchlight_core::background::in_background;
use matchlight_core::objects::outline::{connected, runs_where};
use matchlight_core::objects::{Outline, Point};
use matchlight_core::{Rect, Result};
use matchlight_gpu::Job;
use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::features::{Features, Grid};
use super::vector::Vector;
use crate::network::{self, Decode, Decoded, Prompt};

pub const CELLS: u32 = 4;
/// The tokens a side that the decoder sees round a prompt, at the least and at the most.
const WINDOWS: [usize; 2] = [16, 64];
/// The cells that a mask keeps round itself.
const BORDER: u32 = 3;
const FEWEST_CELLS: u64 = 3;
/// A hole of less than this share of the mask is a flaw.
const SMALLEST_HOLE: f64 = 0.1;
/// What it costs a mask to be e times as large as it should be, or as small.
const TOO_LARGE: f32 = 0.1;
const TOO_SMALL: f32 = 0.05;
/// What it costs a mask that its window has cut it. One that would have this merit whole gets a wider window.
const CUT: f32 = 0.3;
const WORTH_WIDENING: f32 = 0.5;
const MOST_CACHED: usize = 20_000;

pub struct Mask {
    /// Its largest piece.
    pub cells: Outline,
    /// The cells that `logits` has, which are positive on that piece alone.
    part: Rect,
    logits: Vec<f32>,
    pub quality: f32,
    pub token: Vector,
    /// It reaches the edge of its window, but not of the grid.
    pub is_cut: bool,
    pub is_at_edge: bool,
}

impl Mask {
    /// `window` is in cells. Nothing outside `bounds` belongs to the mask.
    fn new(decoded: Decoded, window: Rect, bounds: Rect, grid: Rect) -> Option<Self> {
        let logit = |x: u32, y: u32| decoded.logits[((y - window.y) * window.width + x - window.x) as usize];
        let bounds = bounds.intersection(window)?;
        let runs = bounds
            .rows()
            .flat_map(|y| runs_where(y, bounds.x, (bounds.x..bounds.right()).map(move |x| logit(x, y) > 0.0)));
        let cells = without_flaws(Outline::largest_of(runs.collect()).filter(|cells| cells.area() >= FEWEST_CELLS)?)?;
        let own = cells.bounds();
        let [left, top] = own.origin().map(|at| at.saturating_sub(BORDER));
        let part =
            Rect::new(left, top, own.right() + BORDER - left, own.bottom() + BORDER - top).intersection(window)?;
        let mut logits: Vec<_> = part
            .rows()
            .flat_map(|y| (part.x..part.right()).map(move |x| -logit(x, y).abs()))
            .collect();
        for [x, y] in cells.pixels() {
            logits[((y - part.y) * part.width + x - part.x) as usize] *= -1.0;
        }
        let edges = |rect: Rect| [rect.x, rect.y, rect.right(), rect.bottom()];
        let reaches = |rect: Rect, side: usize| edges(own)[side] == edges(rect)[side];
        Some(Self {
            cells,
            part,
            logits,
            quality: decoded.quality,
            token: Vector::unit(decoded.token),
            is_cut: (0..4).any(|side| reaches(window, side) && !reaches(grid, side)),
            is_at_edge: (0..4).any(|side| reaches(grid, side)),
        })
    }

    pub fn log_area(&self) -> f32 {
        (self.cells.area() as f32).ln()
    }

    /// Its centroid, in tokens.
    pub fn centre(&self) -> [f32; 2] {
        self.cells.centroid().map(|at| (at as f32 + 0.5) / CELLS as f32)
    }

    /// How good it is, where an object has this logarithm of its area.
    pub fn merit(&self, log_area: f32) -> f32 {
        let excess = self.log_area() - log_area;
        let cost = if excess > 0.0 { TOO_LARGE } else { TOO_SMALL };
        self.quality - cost * excess * excess - CUT * f32::from(self.is_cut)
    }

    /// The cells within two of its own.
    pub fn surroundings(&self) -> Vec<[u32; 2]> {
        let part = self.part;
        let mut is_near = vec![false; self.logits.len()];
        for run in self.cells.runs() {
            let [left, top] = [run.columns.start - part.x, run.y - part.y];
            let columns = left.saturating_sub(2) as usize..(run.columns.end + 2 - part.x).min(part.width) as usize;
            for y in top.saturating_sub(2)..(top + 3).min(part.height) {
                is_near[(y * part.width) as usize..][columns.clone()].fill(true);
            }
        }
        let near = (0..part.area() as u32).filter(|&at| is_near[at as usize] && self.logits[at as usize] <= 0.0);
        near.map(|at| [part.x + at % part.width, part.y + at / part.width])
            .collect()
    }

    /// Its pixels in the picture.
    pub fn pixels(&self, grid: &Grid) -> Option<Outline> {
        let (part, smooth) = (self.part, self.smoothed());
        let cell = |at: [u32; 2]| at.map(|at| at as f32 / CELLS as f32);
        let [from, to] = [part.origin(), [part.right(), part.bottom()]]
            .map(|at| grid.position_of(cell(at)).map(|at| at.ceil() as u32));
        let pixels = Rect::new(from[0], from[1], to[0] - from[0], to[1] - from[1]).intersection(grid.area)?;
        let between = |at: u32, axis: usize| {
            let last = (part.size()[axis] - 1) as f32;
            let cell = (CELLS as f32 * grid.place_of([at.into(); 2])[axis] - 0.5 - part.origin()[axis] as f32)
                .clamp(0.0, last);
            ([cell.floor() as usize, cell.ceil() as usize], cell.fract())
        };
        let (columns, mut runs): (Vec<_>, _) =
            ((pixels.x..pixels.right()).map(|x| between(x, 0)).collect(), Vec::new());
        for y in pixels.rows() {
            let (rows, down) = between(y, 1);
            let [upper, lower] = rows.map(|row| &smooth[row * part.width as usize..]);
            let belongs = columns.iter().map(|&(cells, across)| {
                let [left, right] = cells.map(|at| upper[at] * (1.0 - down) + lower[at] * down);
                left * (1.0 - across) + right * across > 0.0
            });
            runs.extend(runs_where(y, pixels.x, belongs));
        }
        Outline::largest_of(runs)
    }

    /// The decoder's upscaling leaves a faint chequer, which would make an outline ragged.
    fn smoothed(&self) -> Vec<f32> {
        let [width, height] = self.part.size().map(|side| side as usize);
        let blur = |values: &[f32], step: usize, length: usize| {
            let one = |at: usize| {
                let place = at / step % length;
                let [before, after] = [
                    at - step * usize::from(place > 0),
                    at + step * usize::from(place + 1 < length),
                ];
                0.75 * values[at] + 0.125 * (values[before] + values[after])
            };
            (0..values.len()).map(one).collect::<Vec<_>>()
        };
        blur(&blur(&self.logits, 1, width), width, height)
    }
}

/// Fills the small holes.
pub fn without_flaws(cells: Outline) -> Option<Outline> {
    let (bounds, mut runs) = (cells.bounds(), cells.runs().to_vec());
    if runs.len() == bounds.height as usize {
        return Some(cells);
    }
    let is_out = |x: u32, y: u32| !cells.contains([x.into(), y.into()]);
    let outside = bounds
        .rows()
        .flat_map(|y| runs_where(y, bounds.x, (bounds.x..bounds.right()).map(move |x| is_out(x, y))));
    let inner = Rect::new(
        bounds.x + 1,
        bounds.y + 1,
        bounds.width.saturating_sub(2),
        bounds.height.saturating_sub(2),
    );
    for gap in connected(outside.collect()) {
        if gap.bounds().intersection(inner) == Some(gap.bounds())
            && (gap.area() as f64) < SMALLEST_HOLE * cells.area() as f64
        {
            runs.extend_from_slice(gap.runs());
        }
    }
    runs.sort_by_key(|run| (run.y, run.columns.start));
    runs.dedup_by(|next, run| {
        let joins = (run.y, run.columns.end) == (next.y, next.columns.start);
        if joins {
            run.columns.end = next.columns.end;
        }
        joins
    });
    Outline::new(runs)
}

/// A prompt's masks. Those that are empty are left out.
pub type Masks = Vec<Arc<Mask>>;

/// The masks that have been decoded, by their prompt and the side of its window. Another example asks for most again.
#[derive(Default)]
pub struct MaskCache(Mutex<FxHashMap<Key, Masks>>);
type Key = ([u32; 4], usize);

fn corners(prompt: Prompt) -> [[f32; 2]; 2] {
    match prompt {
        Prompt::Point(at) => [at; 2],
        Prompt::Box(corners) => corners,
    }
}

fn key(prompt: Prompt, side: usize) -> Key {
    (bytemuck::cast(corners(prompt)), side)
}

/// The mask of most merit.
pub fn best(masks: impl IntoIterator<Item = Arc<Mask>>, log_area: f32) -> Option<Arc<Mask>> {
    masks
        .into_iter()
        .max_by(|a, b| a.merit(log_area).total_cmp(&b.merit(log_area)))
}

impl Features {
    /// The prompt for a box of this size round a position in the picture.
    pub(super) fn box_prompt(&self, middle: Point, size: [u32; 2]) -> Prompt {
        let corner = |side: f64| {
            self.grid
                .place_of([0, 1].map(|axis| middle[axis] + side * f64::from(size[axis])))
        };
        Prompt::Box([corner(-0.5), corner(0.5)])
    }

    /// The mask within each box.
    pub(super) async fn masks_in(self: &Arc<Self>, job: &mut Job, boxes: &[Prompt]) -> Result<Vec<Option<Arc<Mask>>>> {
        let side_for = |prompt: &Prompt| {
            let [from, to] = corners(*prompt);
            ((1.5 * (to[0] - from[0]).max(to[1] - from[1])) as usize)
                .next_power_of_two()
                .clamp(WINDOWS[0], WINDOWS[1])
        };
        let mut masks = vec![None; boxes.len()];
        for side in [WINDOWS[0], 2 * WINDOWS[0], WINDOWS[1]] {
            let (indices, prompts): (Vec<_>, Vec<_>) = boxes
                .iter()
                .copied()
                .enumerate()
                .filter(|(_, prompt)| side_for(prompt) == side)
                .unzip();
            for (index, mut found) in indices.into_iter().zip(self.decode(job, &prompts, side).await?) {
                masks[index] = found.pop();
            }
        }
        Ok(masks)
    }

    /// The masks at each place. Where the best is cut by its window, they come from a wider one.
    pub(super) async fn masks_at(self: &Arc<Self>, job: &mut Job, places: &[([f32; 2], f32)]) -> Result<Vec<Masks>> {
        let (mut all, mut open): (_, Vec<_>) = (vec![Masks::new(); places.len()], (0..places.len()).collect());
        for side in [WINDOWS[0], 2 * WINDOWS[0]] {
            let prompts: Vec<_> = open.iter().map(|&index| Prompt::Point(places[index].0)).collect();
            for (&index, masks) in open.iter().zip(self.decode(job, &prompts, side).await?) {
                all[index] = masks;
            }
            open.retain(|&index| {
                let whole = |mask: &Mask| mask.merit(places[index].1) + CUT * f32::from(mask.is_cut);
                let best = all[index].iter().max_by(|a, b| whole(a).total_cmp(&whole(b)));
                best.is_some_and(|mask| mask.is_cut && whole(mask) > WORTH_WIDENING)
            });
        }
        Ok(all)
    }

    async fn decode(self: &Arc<Self>, job: &mut Job, prompts: &[Prompt], side: usize) -> Result<Vec<Masks>> {
        let mut all: Vec<_> = prompts
            .iter()
            .map(|&prompt| self.masks.0.lock().get(&key(prompt, side)).cloned())
            .collect();
        let window = self.grid.size.map(|tokens| tokens.min(side));
        let mut new: Vec<_> = (0..prompts.len()).filter(|&index| all[index].is_none()).collect();
        // Neighbours share most of their windows' tokens.
        new.sort_by_key(|&index| self.corner_of(prompts[index], window).map(|at| at / side));
        for batch in new.chunks((self.path.tokens_at_once() / (window[0] * window[1])).clamp(1, 128)) {
            let given: Arc<[Prompt]> = batch.iter().map(|&index| prompts[index]).collect();
            let (features, prompts) = (Arc::clone(self), Arc::clone(&given));
            let program = in_background(move || Ok(features.program(&prompts, window))).await?;
            let (features, outputs) = (Arc::clone(self), network::run(job, self.path, program).await?);
            let masks = in_background(move || {
                let each = given.par_iter().enumerate();
                let of = |(index, &prompt)| {
                    (
                        key(prompt, side),
                        features.masks_of(Decoded::of(&outputs, index, prompt, window), prompt, window),
                    )
                };
                Ok(each.map(of).collect::<Vec<_>>())
            });
            for (&index, (key, masks)) in batch.iter().zip(masks.await?) {
                let mut cache = self.masks.0.lock();
                if cache.len() >= MOST_CACHED {
                    cache.clear();
                }
                all[index] = Some(cache.entry(key).or_insert(masks).clone());
            }
        }
        Ok(all.into_iter().flatten().collect())
    }

    /// The first token of a prompt's window, which stays within the grid.
    fn corner_of(&self, prompt: Prompt, window: [usize; 2]) -> [usize; 2] {
        let [from, to] = corners(prompt);
        [0, 1].map(|axis| {
            ((from[axis].midpoint(to[axis]) - window[axis] as f32 / 2.0).round() as usize)
                .min(self.grid.size[axis] - window[axis])
        })
    }

    fn program(&self, prompts: &[Prompt], window: [usize; 2]) -> Decode<f16> {
        let (mut rows, mut shifted) = (Vec::new(), Vec::new());
        for &prompt in prompts {
            let [left, top] = self.corner_of(prompt, window);
            for y in top..top + window[1] {
                rows.extend((left..left + window[0]).map(|x| (y * self.grid.size[0] + x) as u32));
            }
            let shift = |[x, y]: [f32; 2]| [x - left as f32, y - top as f32];
            shifted.push(match prompt {
                Prompt::Point(at) => Prompt::Point(shift(at)),
                Prompt::Box(corners) => Prompt::Box(corners.map(shift)),
            });
        }
        Decode {
            network: Arc::clone(&self.network),
            features: if self.tokens.is_kept_whole(self.path) {
                self.tokens.table.clone()
            } else {
                self.tokens.only(&mut rows)
            },
            window,
            rows,
            prompts: shifted,
        }
    }

    fn masks_of(&self, decoded: Vec<Decoded>, prompt: Prompt, window: [usize; 2]) -> Masks {
        let in_cells = |corner: [usize; 2], size: [usize; 2]| {
            let [x, y, width, height] = [corner[0], corner[1], size[0], size[1]].map(|tokens| tokens as u32 * CELLS);
            Rect::new(x, y, width, height)
        };
        let (window, grid) = (
            in_cells(self.corner_of(prompt, window), window),
            in_cells([0; 2], self.grid.size),
        );
        let bounds = match prompt {
            Prompt::Point(_) => grid,
            Prompt::Box(corners) => {
                let [from, to] = corners.map(|corner| corner.map(|at| (at * CELLS as f32).round() as u32));
                Rect::new(from[0], from[1], to[0] - from[0], to[1] - from[1])
            }
        };
        decoded
            .into_iter()
            .filter_map(|decoded| Mask::new(decoded, window, bounds, grid))
            .map(Arc::new)
            .collect()
    }
}
