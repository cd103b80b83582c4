// The logits of masks: each row's dot product with the filter of its prompt.
#include "common/grid.wgsl"

struct Params {
    first_group: vec2u,
    rows: u32,
    source_quads: u32,
    share: u32, // The rows that have one filter.
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage> source: array<vec4f>;
@group(0) @binding(2) var<storage> filters: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> result: array<f32>;

@compute @workgroup_size(256)
fn main(thread: Thread) {
    let row = position(thread, vec2u(256, 1)).x;
    if row >= p.rows {
        return;
    }
    var sum = 0.0;
    for (var quad = 0u; quad < p.source_quads; quad++) {
        sum += dot(source[row * p.source_quads + quad], filters[row / p.share * p.source_quads + quad]);
    }
    result[row] = sum;
}
