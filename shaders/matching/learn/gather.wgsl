// Copies squares out of the rows that one chunk of an image holds. Beyond the image, its edge is repeated.
#include "common/grid.wgsl"

struct Params {
    first_group: vec2u,
    last: vec2i,
    rows: vec2i,
    count: u32,
    side: u32,
    channels: u32,
    pitch: u32,
    result_start: u32,
    result_channels: u32,
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage> source: array<f32>;
@group(0) @binding(2) var<storage> corners: array<vec2i>;
@group(0) @binding(3) var<storage, read_write> result: array<f32>;

@compute @workgroup_size(64)
fn main(thread: Thread) {
    let index = position(thread, vec2u(64, 1)).x;
    let square = index / (p.side * p.side);
    if square >= p.count {
        return;
    }
    let at = clamp(corners[square] + vec2i(vec2u(index % p.side, index / p.side % p.side)), vec2i(), p.last);
    if at.y < p.rows.x || at.y >= p.rows.y {
        return;
    }
    let first = u32(at.y - p.rows.x) * p.pitch + u32(at.x) * p.channels;
    for (var channel = 0u; channel < p.channels; channel++) {
        result[p.result_start + index * p.result_channels + channel] = source[first + channel];
    }
}
