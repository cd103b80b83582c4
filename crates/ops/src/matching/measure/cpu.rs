//! The sums of `measure/sums.wgsl` on the host's cores, for the cpu path. The whole template is one tile.

use glam::{DVec4, Vec4};
use matchlight_core::background::in_background;
use matchlight_core::pixels::with_sample_type;
use matchlight_core::{Image, Match, Result};
use matchlight_gpu::Job;
use rayon::prelude::*;

use super::{ChannelSums, MARGIN, PEAKS_AT_ONCE, TileSums, conclude};
use crate::matching::prepare::Problem;
use crate::sizes::area;

/// About this many cells are summed between two chances to cancel.
const CELLS_AT_ONCE: u64 = 1 << 22;
const SHIFTS: usize = 2 * MARGIN as usize + 1;

/// A cell that the mask keeps.
struct Cell {
    /// The cell's index in a patch of the scene, from the cell's own place at the least shift.
    place: usize,
    value: f64,
    mean_weight: f64,
    square_weight: f64,
    /// The terms of the sub-pixel fit, which are zero unless the cell's neighbours are kept too.
    basis: Vec4,
}

/// One channel of the template.
struct Plane {
    channel: usize,
    size: [usize; 2],
    cells: Vec<Cell>,
    mean: f64,
}

impl Plane {
    fn new(template: &Image, mask: Option<&Image>, channel: u32, is_centred: bool) -> Self {
        let [width, height] = template.layout().size();
        let weight = |x, y| mask.map_or(1.0, |mask| mask.value(x, y, channel % mask.channels()));
        let value = |x, y| template.value(x, y, channel);
        let kept = || {
            (0..height)
                .flat_map(|y| (0..width).map(move |x| (x, y)))
                .filter(|&(x, y)| weight(x, y) != 0.0)
        };
        let mean = mean_of(kept().map(|(x, y)| (weight(x, y).powi(2), value(x, y))));
        // A template one or two cells thin has no slope that way, but keeps the other.
        let [across, down] = [width, height].map(|side| u32::from(side > 2));
        let cell = |(x, y): (u32, u32)| {
            let m = weight(x, y);
            let is_inner = (across..width - across).contains(&x) && (down..height - down).contains(&y);
            let around = is_inner.then(|| [(x + across, y), (x - across, y), (x, y + down), (x, y - down)]);
            let around = around.filter(|around| around.iter().all(|&(x, y)| weight(x, y) != 0.0));
            let basis = around.map_or(DVec4::ZERO, |around| {
                let [right, left, below, above] = around.map(|(x, y)| value(x, y));
                m * m * DVec4::new(1.0, value(x, y) - mean, right - left, below - above)
            });
            Cell {
                place: (y * (width + 2 * MARGIN) + x) as usize,
                value: value(x, y),
                mean_weight: if is_centred { m } else { m * m },
                square_weight: m * m,
                basis: basis.as_vec4(),
            }
        };
        let size = [width, height].map(|side| side as usize);
        Self {
            channel: channel as usize,
            size,
            cells: kept().map(cell).collect(),
            mean,
        }
    }

    /// The window at this `corner` with its margin. Beyond the scene, its edge repeats.
    fn patch(&self, scene: &Image, corner: [u32; 2]) -> Vec<f32> {
        let [columns, rows] = [0, 1].map(|axis| {
            let last = scene.layout().size()[axis] - 1;
            let all = corner[axis]..corner[axis] + self.size[axis] as u32 + 2 * MARGIN;
            all.map(move |at| at.saturating_sub(MARGIN).min(last))
        });
        let (channels, mut patch) = (scene.channels() as usize, Vec::new());
        with_sample_type!(scene.sample_type(), T => {
            for y in rows {
                let row: &[T] = bytemuck::cast_slice(scene.row(y));
                patch.extend(columns.clone().map(|x| Into::<f64>::into(row[x as usize * channels + self.channel]) as f32));
            }
        });
        patch
    }

    fn sums(&self, scene: &Image, corner: [u32; 2]) -> ChannelSums {
        let (patch, pitch) = (self.patch(scene, corner), self.size[0] + SHIFTS - 1);
        let under = |cell: &Cell| f64::from(patch[cell.place + MARGIN as usize * (pitch + 1)]);
        let mean = mean_of(self.cells.iter().map(|cell| (cell.square_weight, under(cell))));
        let mut sums = [DVec4::ZERO; 30];
        for cell in &self.cells {
            let (u, w, basis) = (cell.mean_weight, cell.square_weight, cell.basis.as_dvec4());
            let (d, e) = (under(cell) - mean, cell.value - self.mean);
            sums[25] += basis * e;
            sums[26] += basis;
            sums[27] += d * DVec4::new(u, w, w * d, w * e);
            sums[28] += DVec4::new(u * e, w * e, w * e * e, w * (under(cell) - cell.value).powi(2));
            sums[29] += DVec4::new(u, w, 0.0, 0.0);
        }
        (sums[29].z, sums[29].w) = (mean, self.mean);
        for cells in self.cells.chunks(256) {
            for (row, shifted) in sums[..25].chunks_exact_mut(SHIFTS).enumerate() {
                let mut partial = [Vec4::ZERO; SHIFTS];
                for cell in cells.iter().filter(|cell| cell.basis.x > 0.0) {
                    for (sum, sample) in partial.iter_mut().zip(&patch[cell.place + row * pitch..][..SHIFTS]) {
                        *sum += cell.basis * (sample - mean as f32);
                    }
                }
                shifted
                    .iter_mut()
                    .zip(partial)
                    .for_each(|(sum, partial)| *sum += partial.as_dvec4());
            }
        }
        let (tile, mut channel): (TileSums, _) = (sums.map(|sum| sum.as_vec4().to_array()), ChannelSums::default());
        channel.add(&tile);
        channel
    }
}

/// The weighted mean. It is rounded to f32, so that the mean of equal samples is exact.
fn mean_of(terms: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (weights, total) = terms.fold((0.0, 0.0), |sums, (weight, value)| {
        (sums.0 + weight, sums.1 + weight * value)
    });
    f64::from((total / f64::max(weights, f64::MIN_POSITIVE)) as f32)
}

/// Does on the host what [`super::measure`] does.
pub async fn measure_on_cpu(job: &mut Job, problem: &Problem, matches: &[Match]) -> Result<Vec<Match>> {
    if matches.is_empty() {
        return Ok(Vec::new());
    }
    let (scene, template) = (
        problem.scene.download(job).await?,
        problem.template.download(job).await?,
    );
    let (mask, is_centred) = (
        problem.mask.as_ref().map(|mask| mask.host.clone()),
        problem.method.is_centred(),
    );
    let mut planes: Vec<_> = in_background(move || {
        Ok((0..template.channels())
            .map(|channel| Plane::new(&template, mask.as_ref(), channel, is_centred))
            .collect())
    })
    .await?;
    let mut measured = Vec::with_capacity(matches.len());
    for matches in matches.chunks(PEAKS_AT_ONCE.min(CELLS_AT_ONCE.div_ceil(area(problem.template_size())) as usize)) {
        let (corners, scene): (Vec<_>, _) = (
            matches.iter().map(|found| problem.in_map(found)).collect(),
            scene.clone(),
        );
        let sums: Vec<Vec<_>>;
        (sums, planes) = in_background(move || {
            let all = corners
                .par_iter()
                .map(|&corner| planes.iter().map(|plane| plane.sums(&scene, corner)).collect());
            Ok((all.collect(), planes))
        })
        .await?;
        measured.extend(
            sums.iter()
                .zip(matches)
                .map(|(sums, found)| conclude(problem, sums, found)),
        );
    }
    Ok(measured)
}
