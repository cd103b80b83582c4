// Copies rows that start at any byte. One word a thread.
#include "common/grid.wgsl"

struct Params {
    first_group: vec2u,
    size: vec2u,
    source_start: u32,
    source_pitch: u32,
    result_start: u32,
    result_pitch: u32,
    shift: u32,
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage> source: array<u32>;
@group(0) @binding(2) var<storage, read_write> result: array<u32>;

@compute @workgroup_size(64, 4)
fn main(thread: Thread) {
    let at = position(thread, vec2u(64, 4));
    if any(at >= p.size) {
        return;
    }
    let word = p.source_start + at.y * p.source_pitch + at.x;
    var value = source[word];
    if p.shift != 0u {
        value = (value >> p.shift) | (source[min(word + 1u, arrayLength(&source) - 1u)] << (32u - p.shift));
    }
    result[p.result_start + at.y * p.result_pitch + at.x] = value;
}
