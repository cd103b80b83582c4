//! One picture of the best score at each place, over several templates or poses.

use matchlight_core::pixels::Layout;
use matchlight_core::{Method, Rect, Result};
use matchlight_gpu::{Dispatch, GpuImage, Job};

use super::pose::Plane;

const MAP_NAMES: [&str; 4] = ["map0", "map1", "map2", "map3"];

/// A pass over the part of `rect` in each chunk of `heat`.
fn passes(heat: &GpuImage, rect: Rect, source: &'static str) -> impl Iterator<Item = (Dispatch, Rect)> {
    heat.chunks_over(rect.rows()).map(move |(chunk, rows)| {
        let part = Rect::new(rect.x, rows.start, rect.width, rows.len() as u32);
        let dispatch = Dispatch::new("heatmap", "matching/heatmap.wgsl")
            .define("source", source)
            .param("size", part.size())
            .param("heat_start", (part.y - chunk.rows.start) * heat.pitch() + part.x)
            .param("heat_pitch", heat.pitch())
            .bind("heat", &chunk.buffer)
            .cover(part.size(), [64, 4])
            .work(40 * part.area());
        (dispatch, part)
    })
}

/// Within `rect`, raises `heat` to the scores of a pyramid level whose first pixel lies at `origin`.
pub fn raise_to_coarse(job: &mut Job, heat: &GpuImage, rect: Rect, scores: &Plane, origin: [u32; 2], level: usize) {
    for (dispatch, part) in passes(heat, rect, "coarse") {
        let shift = [(part.x - origin[0]) as f32, (part.y - origin[1]) as f32];
        job.dispatch(
            scores
                .bind(dispatch)
                .param("shift", shift)
                .param("cell", (1 << level) as f32),
        );
    }
}

/// A heatmap that any score raises.
pub fn empty(job: &mut Job, layout: Layout) -> Result<GpuImage> {
    let heat = GpuImage::new(job, layout)?;
    passes(&heat, layout.bounds(), "nothing").for_each(|(dispatch, _)| job.dispatch(dispatch));
    Ok(heat)
}

/// Raises `heat` to the best of `maps`, which are aligned with it by their middles.
pub fn raise(job: &mut Job, heat: &GpuImage, maps: &[&GpuImage], method: Method) {
    let size = heat.layout().size();
    for alike in maps
        .chunk_by(|a, b| a.layout() == b.layout())
        .flat_map(|run| run.chunks(MAP_NAMES.len()))
    {
        let map_layout = alike[0].layout();
        let (left, top) = ((size[0] - map_layout.width) / 2, (size[1] - map_layout.height) / 2);
        for (index, chunk) in alike[0].chunks().iter().enumerate() {
            let rect = Rect::new(left, top + chunk.rows.start, map_layout.width, chunk.rows.len() as u32);
            for (dispatch, part) in passes(heat, rect, "maps") {
                let dispatch = dispatch
                    .define("count", alike.len() as u32)
                    .param("sense", method.merit(1.0))
                    .param("map_start", (part.y - rect.y) * alike[0].pitch())
                    .param("map_pitch", alike[0].pitch());
                let maps = MAP_NAMES.into_iter().zip(alike);
                job.dispatch(maps.fold(dispatch, |dispatch, (name, map)| {
                    dispatch.bind(name, &map.chunks()[index].buffer)
                }));
            }
        }
    }
}
