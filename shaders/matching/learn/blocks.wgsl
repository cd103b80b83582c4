// The mean of each block of 4×4 cells. Beyond the last cell, the edge is repeated.
#include "common/grid.wgsl"

struct Params {
    first_group: vec2u,
    size: vec2u,
    last: vec2u,
    source_start: u32,
    source_pitch: u32,
    result_start: u32,
    result_pitch: u32,
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage> source: array<vec{{ channels }}f>;
@group(0) @binding(2) var<storage, read_write> result: array<vec{{ channels }}f>;

fn cell_at(cell: vec2u) -> vec{{ channels }}f {
    let at = min(cell, p.last);
    return source[p.source_start + at.y * p.source_pitch + at.x];
}

@compute @workgroup_size(32, 4)
fn main(thread: Thread) {
    let at = position(thread, vec2u(32, 4));
    if any(at >= p.size) {
        return;
    }
    var mean = vec{{ channels }}f();
#for k in range(16)
    mean += cell_at(4u * at + vec2u({{ k % 4 }}, {{ k // 4 }})) / 16.0;
#endfor
    result[p.result_start + at.y * p.result_pitch + at.x] = mean;
}
