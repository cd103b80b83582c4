// Window sums under any binary shape: the integral image, added and subtracted at the shape's corners.
#include "common/grid.wgsl"
#include "common/wide.wgsl"
#include "matching/correlate/sums/entry.wgsl"

struct Params {
    first_group: vec2u,
    block: vec2u,
    plane: u32,
    table_pitch: u32,
    table_size: u32,
    tables: u32,
    corner_groups: u32,
    ends_piece: u32,
    state_pitch: u32,
    state_plane: u32,
    accumulates: u32, // Adds to what an earlier pass wrote.
    level_bits: u32, // 0 for integer samples.
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage> table: array<Entry>;
// Two corners to add, then two to subtract, each as x + 2¹⁵ y + 2³⁰ table.
@group(0) @binding(2) var<storage> corners: array<vec4u>;
@group(0) @binding(3) var<storage, read_write> sums: array<Entry>;

@compute @workgroup_size(32, 4)
fn main(thread: Thread) {
    let at = position(thread, vec2u(32, 8));
    if any(at >= p.block) {
        return;
    }
    #for r in range(2)
    let origin{{ r }} = p.plane * p.tables * p.table_size + min(at.y + {{ 4 * r }}u, p.block.y - 1u) * p.table_pitch + at.x;
    var sum{{ r }} = Entry();
    #endfor
    for (var index = 0u; index < p.corner_groups; index++) {
        let packed = corners[index];
        let offsets = (packed >> vec4u(30)) * p.table_size + ((packed >> vec4u(15)) & vec4u(0x7fff)) * p.table_pitch
            + (packed & vec4u(0x7fff));
        #for r in range(2)
        sum{{ r }} = add(sum{{ r }}, add(table[origin{{ r }} + offsets.x], table[origin{{ r }} + offsets.y]));
        sum{{ r }} = subtract(sum{{ r }}, add(table[origin{{ r }} + offsets.z], table[origin{{ r }} + offsets.w]));
        #endfor
    }
    #for r in range(2)
    if at.y + {{ 4 * r }}u < p.block.y {
        let total = &sums[p.plane * p.state_plane + (at.y + {{ 4 * r }}u) * p.state_pitch + at.x];
        var sum = add(sum{{ r }}, select(Entry(), *total, p.accumulates != 0u));
        #if wide
        // Kept at one between pieces, the count of missing samples can never wrap to zero.
        if p.ends_piece != 0u && p.level_bits != 0u && sum.y >= MISSING {
            sum.y = MISSING;
        }
        #endif
        *total = sum;
    }
    #endfor
}
