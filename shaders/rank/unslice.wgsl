// Packs the selected keys back into samples. One word of two rows a thread.
#include "common/grid.wgsl"
#include "rank/keys.wgsl"

struct Params {
    first_group: vec2u,
    pairs: vec2u,
    channels: u32,
    block: vec2u,
    result_start: u32,
    result_pitch: u32,
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage> keys: array<vec2u>;
@group(0) @binding(2) var<storage, read_write> result: array<u32>;

@compute @workgroup_size(64, 4)
fn main(thread: Thread) {
    let at = position(thread, vec2u(64, 4));
    if at.x * PER_WORD >= p.block.x * p.channels || at.y >= p.pairs.y {
        return;
    }
    var words = vec2u();
    #for place in range(32 // (sample[1:]|int))
    {
        let index = at.x * PER_WORD + {{ place }}u;
        let column = min(index / p.channels, p.pairs.x - 1u);
        let pair = keys[(index % p.channels * p.pairs.y + at.y) * p.pairs.x + column] << vec2u(32u - BITS);
        words |= vec2u(sample_of(pair.x), sample_of(pair.y)) << vec2u({{ place }}u * BITS);
    }
    #endfor
    let start = p.result_start + 2u * at.y * p.result_pitch + at.x;
    result[start] = words.x;
    if 2u * at.y + 1u < p.block.y {
        result[start + p.result_pitch] = words.y;
    }
}
