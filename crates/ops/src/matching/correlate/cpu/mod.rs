//! The cpu path: overlap-save transforms in f64, on the host's cores.
//!
//! A software driver runs the kernels on those same cores, but loads from memory one lane at a time.

mod fourier;
mod pair;
mod pattern;

use std::sync::Arc;
use std::time::Instant;

use matchlight_core::background::in_background;
use matchlight_core::pixels::Layout;
use matchlight_core::{Image, Rect, Result, SampleType};
use matchlight_gpu::{GpuImage, Job};
use pair::Pair;
use parking_lot::Mutex;
use pattern::Pattern;
use rayon::prelude::*;

use crate::matching::prepare::Problem;
use crate::sizes::area;

/// Each core holds several planes that are larger than the template.
pub const LARGEST_TEMPLATE: u64 = 1 << 20;
/// The number of scores that are made between two chances to cancel.
const SCORES_IN_A_BAND: u64 = 4 << 20;
/// Planes of more cells than this outgrow a core's own cache.
const CACHED_CELLS: f64 = 32_768.0;

/// The tile that should take the least time, if the template is not too large.
pub fn tile(problem: &Problem) -> Option<[u32; 2]> {
    let (template, map) = (problem.template_size(), problem.map_layout().size());
    let lengths = |axis: usize| {
        let smooth = (0..16).flat_map(|twos| [1, 3, 5, 9, 27].map(|odd| odd << twos));
        let useful = template[axis]..=(2 * (template[axis] + map[axis] - 1)).min(4 * template[axis] + 256);
        smooth.filter(move |length| useful.contains(length))
    };
    let cost = |tile: [u32; 2]| {
        let tiles = area([0, 1].map(|axis| map[axis].div_ceil(tile[axis] - template[axis] + 1)));
        let cells = area(tile) as f64;
        // Two cores take two tiles each, after the template's own transform.
        (0.4 + tiles.div_ceil(4) as f64) * cells * (1.0 + 0.15 * (cells / CACHED_CELLS).log2().max(0.0))
    };
    let tiles = lengths(0).flat_map(|width| lengths(1).map(move |height| [width, height]));
    if area(template) <= LARGEST_TEMPLATE {
        tiles.min_by(|&a, &b| cost(a).total_cmp(&cost(b)))
    } else {
        None
    }
}

/// The map, and the deviation of the samples that sets the scale of its rounding. The problem's passes must have run.
pub async fn score(job: &mut Job, problem: &Problem, tile: [u32; 2]) -> Result<(GpuImage, f32)> {
    let (started, transfers) = (Instant::now(), &mut job.sibling());
    let (scene, template) = (
        problem.scene.download(transfers).await?,
        problem.template.download(transfers).await?,
    );
    let mask = problem.mask.as_ref().map(|mask| mask.host.clone());
    let (method, either_polarity) = (problem.method, problem.either_polarity);
    let prepare = move || {
        Pattern::new(
            tile.map(|side| side as usize),
            &template,
            mask.as_ref(),
            method,
            either_polarity,
        )
    };
    let pattern = in_background(move || Ok(Arc::new(prepare()))).await?;

    let (layout, step) = (problem.map_layout(), pattern.step()[1] as u32);
    let (map, mut loudest) = (GpuImage::blank(transfers, layout)?, 0.0_f64);
    let band_rows = step * SCORES_IN_A_BAND.div_ceil(area([layout.width, step])) as u32;
    for band in layout.bounds().tiles([layout.width, band_rows]) {
        let (scene, pattern) = (scene.clone(), Arc::clone(&pattern));
        let (scores, loudest_here) = in_background(move || score_band(&scene, &pattern, band)).await?;
        map.write(transfers, band.y, &scores).await?;
        loudest = loudest.max(loudest_here);
    }
    job.count_time("cpu", started.elapsed());
    let weight: f64 = pattern.channels.iter().map(|channel| channel.square_weight).sum();
    Ok((map, (loudest / weight).sqrt() as f32))
}

fn score_band(scene: &Image, pattern: &Pattern, band: Rect) -> Result<(Image, f64)> {
    let mut scores = Image::zeroed(Layout::of(band.size(), 1, SampleType::F32))?;
    let all: &mut [f32] = bytemuck::cast_slice_mut(scores.bytes_mut());
    let rows: Vec<_> = all.chunks_exact_mut(band.width as usize).map(Mutex::new).collect();
    let tiles: Vec<_> = band.tiles(pattern.step().map(|side| side as u32)).collect();
    let pairs = Mutex::new(tiles.chunks(2));
    // A thread keeps one set of planes, since fresh memory takes as long as a transform.
    let work = |_| {
        let (mut pair, mut loudest) = (None, 0.0_f64);
        while let Some(parts) = { pairs.lock().next() } {
            let pair = pair.get_or_insert_with(|| Pair::new(pattern));
            loudest = loudest.max(pair.sum(scene, [parts[0], parts[parts.len() - 1]]));
            for (tile, part) in parts.iter().enumerate() {
                for (y, row) in rows[(part.y - band.y) as usize..][..part.height as usize]
                    .iter()
                    .enumerate()
                {
                    pair.score(tile, y, &mut row.lock()[part.x as usize..][..part.width as usize]);
                }
            }
        }
        loudest
    };
    let loudest = (0..rayon::current_num_threads())
        .into_par_iter()
        .map(work)
        .reduce(|| 0.0, f64::max);
    Ok((scores, loudest))
}
