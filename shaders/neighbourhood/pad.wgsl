// Gathers a block with its border from one chunk of a larger image. One word a thread.
#include "common/grid.wgsl"
#include "rank/source.wgsl"

struct Params {
    first_group: vec2u,
    corner: vec2i,
    words: vec2u,
    chunk_rows: vec2u,
    source_size: vec2u,
    source_pitch: u32,
    constant: u32, // The border's value, repeated to fill a word.
    result_pitch: u32,
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage, read_write> result: array<u32>;

@compute @workgroup_size(64, 4)
fn main(thread: Thread) {
    let at = position(thread, vec2u(64, 4));
    var row = fold(p.corner.y + i32(at.y), p.source_size.y);
    if any(at >= p.words) || !(is_outside(row) || (row >= p.chunk_rows.x && row < p.chunk_rows.y)) {
        return;
    }
    row -= select(p.chunk_rows.x, 0u, is_outside(row));
    var word = 0u;
    for (var place = 0u; place < PER_WORD; place++) {
        let index = at.x * PER_WORD + place;
        let column = fold(p.corner.x + i32(index / {{ channels }}u), p.source_size.x);
        word |= sample_at(row, column, index % {{ channels }}u) << (place * BITS);
    }
    result[at.y * p.result_pitch + at.x] = word;
}
