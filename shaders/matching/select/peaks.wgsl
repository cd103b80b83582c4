// Collects the 3×3 local bests whose rank lies from `p.lowest` to `p.highest`, and counts them in bins of rank.
// A rank is 64 bits: the score's key above the inverted position, so that ties go to the upper, then the left.
#include "common/grid.wgsl"
#include "common/floats.wgsl"
#include "common/wide.wgsl"

struct Params {
    first_group: vec2u,
    size: vec2u,
    rows: vec2u,
    first_row: u32,
    pitch: u32,
    stride: u32,
    flip: u32, // All ones if the lowest score is best.
    lowest: vec2u, // A 64-bit rank, low word first.
    highest: vec2u,
    bin_shift: u32,
    capacity: u32,
#if guided
    cell_quads: u32,
    cell_shift: u32,
    maxima_pitch: u32,
#endif
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage> scores: array<vec4u>;
// The number of peaks, then the bins.
@group(0) @binding(2) var<storage, read_write> tally: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> peaks: array<vec2u>;
#if floored
@group(0) @binding(4) var<storage> floor: u32;
#endif
#if guided
// For each cell of the map, a key that none of its scores passes.
@group(0) @binding(5) var<storage> maxima: array<u32>;
#endif

// Higher is better, and NaN is lowest of all.
fn keys_of(quad: u32, y: u32) -> vec4u {
    let bits = scores[(y - p.first_row) * p.pitch + quad];
    var keys: vec4u;
    #for k in range(4)
    keys[{{ k }}] = order_key(select(bits[{{ k }}], 0u, bits[{{ k }}] == 0x80000000u)) ^ p.flip;
    #endfor
    let is_number = (bits & vec4u(0x7fffffffu)) <= vec4u(INFINITY_BITS);
    return select(vec4u(), keys, is_number & (4u * quad + vec4u(0, 1, 2, 3) < vec4u(p.size.x)));
}

// The keys of a quad with its left and right neighbours.
struct Row {
    left: vec4u,
    middle: vec4u,
    right: vec4u,
}

fn row_at(quad: u32, y: u32) -> Row {
    var row = Row();
    if y < p.size.y {
        let middle = keys_of(quad, y);
        let before = select(0u, keys_of(max(quad, 1u) - 1u, y).w, quad > 0u);
        row = Row(vec4u(before, middle.xyz), middle, vec4u(middle.yzw, keys_of(quad + 1u, y).x));
    }
    return row;
}

fn keep(rank: vec2u, lowest_key: u32) {
    if rank.y < lowest_key || less64(rank, p.lowest) || less64(p.highest, rank) {
        return;
    }
    let slot = atomicAdd(&tally[0], 1u);
    if slot < p.capacity {
        peaks[slot] = rank;
    }
    let above = sub64(rank, p.lowest);
    let shift = p.bin_shift % 32u;
    let bin = select((above.x >> shift) | ((above.y << 1u) << (31u - shift)), above.y >> shift, p.bin_shift >= 32u);
    atomicAdd(&tally[1u + bin], 1u);
}

@compute @workgroup_size(32, 4)
fn main(thread: Thread) {
    let at = position(thread, vec2u(32, 4)) * vec2u(1, 4 * p.stride) + vec2u(0u, p.rows.x);
    if 4u * at.x >= p.size.x || at.y >= p.rows.y {
        return;
    }
    let lowest_key = {{ "max(p.lowest.y, floor)" if floored else "p.lowest.y" }};
    #if guided
    let column = at.x / p.cell_quads;
    var most = 0u;
        #for r in range(4)
    most = max(most, maxima[(min(at.y + {{ r }}u, p.rows.y - 1u) >> p.cell_shift) * p.maxima_pitch + column]);
        #endfor
    if most < lowest_key {
        return;
    }
    #endif
    var promising = 0u;
    #for r in range(4)
    promising |= u32(any(keys_of(at.x, min(at.y + {{ r }}u, p.rows.y - 1u)) >= vec4u(lowest_key))) << {{ r }}u;
    #endfor
    for (; promising != 0u; promising &= promising - 1u) {
        let y = at.y + firstTrailingBit(promising);
        if y >= p.rows.y {
            break;
        }
        let above = row_at(at.x, y - 1u);
        let here = row_at(at.x, y);
        let below = row_at(at.x, y + 1u);
        let earlier = max(max(above.left, above.middle), max(above.right, here.left));
        let later = max(max(below.left, below.middle), max(below.right, here.right));
        #for k in range(4)
        if here.middle[{{ k }}] > earlier[{{ k }}] && here.middle[{{ k }}] >= later[{{ k }}] {
            keep(vec2u(~(y * p.size.x + 4u * at.x + {{ k }}u), here.middle[{{ k }}]), lowest_key);
        }
        #endfor
    }
}
