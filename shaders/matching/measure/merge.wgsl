// Merges the tiles of one match and channel from `sums.wgsl` into one such tile, about the means of them all. The host
// then has far less to read.
#include "common/grid.wgsl"

struct Params {
    first_group: vec2u,
    tiles: u32,
    channels: u32,
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage> results: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> merged: array<vec4f>;

const RESULTS = 30u;
const LANES = 8u;
var<workgroup> partials: array<vec4f, 256>;
var<workgroup> first_kept: atomic<u32>;

// The template moves with its mean, and so do its sums with anything.
fn moved(sums: vec4f, gap: f32) -> vec4f {
    return vec4f(sums.x, sums.y + gap * sums.x, sums.zw);
}

// One of a tile's vectors, taken about other means.
fn about(means: vec2f, start: u32, role: u32) -> vec4f {
    let weights = results[start + 29u];
    let gaps = weights.zw - means;
    let sums = results[start + role];
    let ones = moved(results[start + 26u], gaps.y);
    let of_shift = moved(sums, gaps.y) + select(gaps.x, select(0.0, gaps.y, role == 25u), role >= 25u) * ones;
    let gap = select(gaps.y, gaps.x, role == 27u);
    let cross = gaps.x * results[start + 28u].y + gaps.y * (sums.y + gaps.x * weights.y);
    let of_side = sums + vec4f(gap * weights.xy, gap * (2.0 * sums.y + gap * weights.y), select(0.0, cross, role == 27u));
    return select(vec4f(), select(of_shift, of_side, role >= 27u), weights.y != 0.0);
}

fn lanes_total(first: u32) -> vec4f {
    var total = vec4f();
#for k in range(8)
    total += partials[first + {{ k }}u];
#endfor
    return total;
}

@compute @workgroup_size(256)
fn main(thread: Thread) {
    let slot = group_of(thread).x * p.channels + thread.group.z;
    let first = slot * p.tiles * RESULTS;
    if thread.index == 0u {
        atomicStore(&first_kept, p.tiles - 1u);
    }
    workgroupBarrier();
    for (var tile = thread.index; tile < p.tiles; tile += 256u) {
        if results[first + tile * RESULTS + 29u].y != 0.0 {
            atomicMin(&first_kept, tile);
        }
    }
    workgroupBarrier();

    // Differences from one tile's means make those of a flat window exact.
    let pivots = results[first + atomicLoad(&first_kept) * RESULTS + 29u].zw;
    var sum = vec4f();
    for (var tile = thread.index; tile < p.tiles && thread.index < 64u; tile += 64u) {
        let weights = results[first + tile * RESULTS + 29u];
        sum += vec4f(weights.xy, weights.y * (weights.zw - pivots));
    }
    partials[thread.index] = sum;
    workgroupBarrier();
    var all = vec4f();
#for k in range(8)
    all += lanes_total({{ 8 * k }}u);
#endfor
    let means = pivots + all.zw / max(all.y, 1e-30);
    workgroupBarrier();

    sum = vec4f();
    for (var tile = thread.index % LANES; tile < p.tiles; tile += 4u * LANES) {
        // Four at a time, so that their loads overlap.
        var some = vec4f();
#for k in range(4)
        let tile{{ k }} = tile + {{ k }}u * LANES;
        some += select(vec4f(), about(means, first + min(tile{{ k }}, p.tiles - 1u) * RESULTS, min(thread.index / LANES, 28u)), tile{{ k }} < p.tiles);
#endfor
        sum += some;
    }
    partials[thread.index] = sum;
    workgroupBarrier();
    if thread.index < RESULTS {
        merged[slot * RESULTS + thread.index] = select(lanes_total(thread.index * LANES), vec4f(all.xy, means), thread.index == 29u);
    }
}
