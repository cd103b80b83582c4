// Gathers a block with its border from one chunk of a larger image. One word a thread.
#include "common/grid.wgsl"
#include "rank/source.wgsl"

var<storage, read_write> result: array<u32>;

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
