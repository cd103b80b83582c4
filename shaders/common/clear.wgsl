// Zeroes the first words of some buffers, or all of one that has fewer.
#include "common/grid.wgsl"

struct Params {
    first_group: vec2u,
    words: u32,
}

@group(0) @binding(0) var<uniform> p: Params;
#for k in range(count)
@group(0) @binding({{ 1 + k }}) var<storage, read_write> cleared{{ k }}: array<u32>;
#endfor

@compute @workgroup_size(256)
fn main(thread: Thread) {
    let index = position(thread, vec2u(256, 1)).x;
#for k in range(count)
    if index < min(p.words, arrayLength(&cleared{{ k }})) {
        cleared{{ k }}[index] = 0u;
    }
#endfor
}
