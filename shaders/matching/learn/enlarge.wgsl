// Brings scores from cells to pixels, and keeps the better if the heatmap has another model's or size's.
#include "common/grid.wgsl"

struct Params {
    first_group: vec2u,
    size: vec2u,
    origin: vec2f, // The first pixel's place among the cells that `scores` holds.
    last: vec2u,
    area_start: vec2i, // The pixels that were searched. The others, which are margins, score 0.
    area_size: vec2u,
    step: f32,
    is_first: u32,
    scores_pitch: u32,
    heat_start: u32,
    heat_pitch: u32,
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage> scores: array<f32>;
@group(0) @binding(2) var<storage, read_write> heat: array<f32>;

fn along_row(row: u32, left: u32, right: u32, share: f32) -> f32 {
    return mix(scores[row * p.scores_pitch + left], scores[row * p.scores_pitch + right], share);
}

@compute @workgroup_size(64, 4)
fn main(thread: Thread) {
    let at = position(thread, vec2u(64, 4));
    if any(at >= p.size) {
        return;
    }
    let place = clamp(p.origin + vec2f(at) * p.step, vec2f(), vec2f(p.last));
    let low = vec2u(place);
    let high = min(low + 1u, p.last);
    let share = place - vec2f(low);
    let between = mix(along_row(low.y, low.x, high.x, share.x), along_row(high.y, low.x, high.x, share.x), share.y);
    let score = select(0.0, between, all(vec2u(vec2i(at) - p.area_start) < p.area_size));
    let slot = &heat[p.heat_start + at.y * p.heat_pitch + at.x];
    *slot = select(max(*slot, score), score, p.is_first != 0u);
}
