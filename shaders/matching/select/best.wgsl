// Lists the places of the best peaks in order. A workgroup takes one peak, and counts those that outrank it.
#include "common/grid.wgsl"
#include "common/wide.wgsl"

struct Params {
    first_group: vec2u,
    room: u32, // With more peaks than this, none is listed.
    most: u32,
    lowest: u32,
    width: u32,
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage> tally: array<u32>;
@group(0) @binding(2) var<storage> peaks: array<vec2u>;
// How many there are, and then the places.
@group(0) @binding(3) var<storage, read_write> places: array<vec2u>;

var<workgroup> better: atomic<u32>;
var<workgroup> worthy: atomic<u32>;

@compute @workgroup_size(64)
fn main(thread: Thread) {
    let index = group_of(thread).x;
    let count = select(0u, tally[0], tally[0] <= p.room);
    let peak = peaks[index];
    let is_worthy = index < count && peak.y >= p.lowest;
    if index > 0u && !is_worthy {
        return;
    }
    if thread.index == 0u {
        atomicStore(&better, 0u);
        atomicStore(&worthy, 0u);
    }
    workgroupBarrier();
    var counts = vec2u();
    for (var other = thread.index; other < count; other += 64u) {
        counts += vec2u(u32(less64(peak, peaks[other])), u32(peaks[other].y >= p.lowest));
    }
    atomicAdd(&better, counts.x);
    atomicAdd(&worthy, counts.y);
    workgroupBarrier();
    if thread.index == 0u && is_worthy && atomicLoad(&better) < p.most {
        places[1u + atomicLoad(&better)] = vec2u(~peak.x % p.width, ~peak.x / p.width);
    }
    if thread.index == 0u && index == 0u {
        places[0] = vec2u(min(atomicLoad(&worthy), p.most), 0u);
    }
}
