// The image to filter, read through its border. The block's first result lies over source pixel `p.origin`.
#include "rank/keys.wgsl"
#include "neighbourhood/border.wgsl"

@group(0) @binding(31) var<storage> source: array<u32>;

// A sample in the low bits, by folded row and column.
fn sample_at(row: u32, column: u32, channel: u32) -> u32 {
    if is_outside(row) || is_outside(column) {
        return extractBits(p.constant, 0u, BITS);
    }
    let index = column * {{ channels }}u + channel;
    return extractBits(source[row * p.source_pitch + index / PER_WORD], index % PER_WORD * BITS, BITS);
}
