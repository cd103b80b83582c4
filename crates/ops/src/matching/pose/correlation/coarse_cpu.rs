//! The sums of `coarse.wgsl` on the host's cores, for a software driver, which loads one lane at a time.

use std::time::Instant;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8};
use fearless_simd_macros::simd;
use matchlight_core::background::in_background;
use matchlight_core::pixels::Layout;
use matchlight_core::{Image, Result, SampleType};
use matchlight_gpu::{GpuImage, Job};
use rayon::prelude::*;

use super::model::Model;
use super::taps::{Tap, most_taps, taps};
use crate::matching::pose::{Grid, Plane, Stack, TAG_BITS};
use crate::sizes::area;

/// The sums of this many places fill the registers.
const LANES: usize = 24;
/// About this many products are made between two chances to cancel.
const PRODUCTS_IN_A_BATCH: u64 = 1 << 30;

struct Search {
    cells: Vec<f32>,
    size: [usize; 2],
    pitch: usize,
    start: usize,
    either_polarity: bool,
    layers: Image,
    best: Vec<f32>,
}

impl Search {
    /// Raises a layer to the scores of these poses, each with its tag.
    fn add(&mut self, layer: u32, poses: &[(u32, Vec<Tap>)]) {
        let ([width, height], level) = (self.size, Level::new());
        let layers: &mut [u32] = bytemuck::cast_slice_mut(self.layers.bytes_mut());
        let rows = layers[layer as usize * width * height..].par_chunks_exact_mut(width);
        rows.zip(self.best.par_chunks_exact_mut(width)).enumerate().for_each(|(y, (tagged, best))| {
            let centres = (self.start + y * self.pitch..).step_by(LANES);
            for (centre, (tagged, best)) in centres.zip(tagged.chunks_mut(LANES).zip(best.chunks_mut(LANES))) {
                for (tag, taps) in poses {
                    let scores =
                        dispatch!(level, simd => correlations(simd, &self.cells, centre, taps, self.either_polarity));
                    for ((tagged, best), score) in tagged.iter_mut().zip(&mut *best).zip(scores) {
                        if score > 0.01 {
                            *tagged = (score.to_bits() >> TAG_BITS << TAG_BITS | tag).max(*tagged);
                            *best = score.max(*best);
                        }
                    }
                }
            }
        });
    }
}

/// The correlations at `centre` and the places to its right.
#[simd]
fn correlations<S: Simd>(simd: S, cells: &[f32], centre: usize, taps: &[Tap], either_polarity: bool) -> [f32; LANES] {
    let zero = f32x8::splat(simd, 0.0);
    let (mut pivots, mut sums, mut squares, mut products) = ([zero; 3], [zero; 3], [zero; 3], [zero; 3]);
    // Differences from the centre keep a faint window's sums from cancelling.
    for (pivot, run) in pivots.iter_mut().zip(cells[centre..].chunks_exact(8)) {
        *pivot = f32x8::from_slice(simd, run);
    }
    for tap in taps {
        let (run, weight) = (
            &cells[centre.wrapping_add_signed(tap.offset as isize)..][..LANES],
            f32x8::splat(simd, tap.weight),
        );
        for k in 0..3 {
            let d = f32x8::from_slice(simd, &run[8 * k..][..8]) - pivots[k];
            sums[k] += d;
            squares[k] = d.mul_add(d, squares[k]);
            products[k] = d.mul_add(weight, products[k]);
        }
    }
    let mut scores = [0.0; LANES];
    for k in 0..3 {
        let spread = squares[k] - sums[k] * sums[k] / taps.len().max(1) as f32;
        let signed = if either_polarity {
            products[k].abs()
        } else {
            products[k]
        } / spread.sqrt();
        let has_contrast = spread.simd_gt(squares[k] * 1e-5 + pivots[k] * pivots[k] * 1e-11);
        has_contrast
            .select(signed.min(1.0), zero)
            .store_slice(&mut scores[8 * k..][..8]);
    }
    scores
}

pub async fn search(job: &mut Job, grid: &Grid, model: &Model, plane: &Plane, either_polarity: bool) -> Result<Stack> {
    let (size, pitch) = (plane.size, plane.pitch());
    let mut cells = job
        .read(&plane.buffer, area([pitch, size[1] + 2 * plane.pad]) as usize)
        .await?;
    let started = Instant::now();
    cells.extend([0.0; LANES]);
    let mut search = Search {
        cells,
        size: size.map(|side| side as usize),
        pitch: pitch as usize,
        start: (plane.pad * (pitch + 1)) as usize,
        either_polarity,
        layers: Image::zeroed(Layout::of([size[0], size[1] * grid.layers()], 1, SampleType::F32))?,
        best: vec![0.0; area(size) as usize],
    };
    let at_once = PRODUCTS_IN_A_BATCH.div_ceil(area(size) * most_taps(grid) as u64) as usize;
    for entries in grid
        .entries
        .chunk_by(|a, b| a.layer == b.layer)
        .flat_map(|layer| layer.chunks(at_once))
    {
        let layer = entries[0].layer;
        let poses: Vec<_> = entries
            .iter()
            .map(|&entry| (entry.tag, taps(grid, model, entry, pitch)))
            .collect();
        search = in_background(move || {
            search.add(layer, &poses);
            Ok(search)
        })
        .await?;
    }
    job.count_time("coarse poses", started.elapsed());
    let layers = GpuImage::blank(job, search.layers.layout())?;
    layers.write(job, 0, &search.layers).await?;
    Ok(Stack {
        layers,
        best: Plane {
            buffer: job.gpu().upload(&search.best)?,
            size,
            pad: 0,
        },
    })
}
