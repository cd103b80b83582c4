// The windows' row sums totalled over each band of rows, from which a running sum can start anywhere.
#include "common/grid.wgsl"
#include "common/wide.wgsl"
#include "matching/correlate/sums/entry.wgsl"
#include "matching/correlate/sums/running.wgsl"

struct Params {
    first_group: vec2u,
    size: vec2u,
    piece: vec2u,
    plane_pitch: u32,
    plane_size: u32,
    height: u32,
    quads: u32,
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage, read_write> sums: array<Quad>;

@compute @workgroup_size(64, 2)
fn main(thread: Thread) {
    let at = position(thread, vec2u(64, 2));
    if any(at >= p.size) {
        return;
    }
    var total = Quad();
    for (var y = at.y * {{ band }}u; y < (at.y + 1u) * {{ band }}u; y += 8u) {
#for k in range(8)
        total = add_quads(total, row_sums(thread.group.z, at.x, y + {{ k }}u));
#endfor
    }
    sums[(thread.group.z * p.size.y + at.y) * p.size.x + at.x] = total;
}
