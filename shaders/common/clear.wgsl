// Zeroes the first words of a buffer.
#include "common/grid.wgsl"

struct Params {
    first_group: vec2u,
    words: u32,
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage, read_write> cleared: array<u32>;

@compute @workgroup_size(256)
fn main(thread: Thread) {
    let index = position(thread, vec2u(256, 1)).x;
    if index < p.words {
        cleared[index] = 0u;
    }
}
