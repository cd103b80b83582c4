// A linear layer on the matrix units, from f16 into f32. Each slot is a block of tiles that one subgroup keeps.
enable f16;
enable wgpu_cooperative_matrix;
#include "network/layer.wgsl"
#set shape = "coop_mat" ~ side ~ "x" ~ side

@group(0) @binding(1) var<storage> source: array<f16>;
// Strips that are one tile wide, one after the other, so that each tile lies in one piece.
@group(0) @binding(2) var<storage> weights: array<f16>;

const SIDE = {{ side }}u;
const SLOTS = {{ slots }}u;
const THREADS = 32u * SLOTS;
const WIDTH = {{ across }}u * SIDE;
const HEIGHT = {{ down }}u * SIDE;

// One row of tiles from each slot.
var<workgroup> staged: array<f32, SLOTS * SIDE * WIDTH>;

@compute @workgroup_size(THREADS)
fn main(thread: Thread, @builtin(subgroup_id) subgroup: u32, @builtin(num_subgroups) subgroups: u32) {
    let corner = group_of(thread) * vec2u(WIDTH, SLOTS * HEIGHT);
    // Where there are fewer subgroups than slots, they take turns.
    for (var first = 0u; first < SLOTS; first += subgroups) {
        let slot = first + subgroup;
        let top = corner.y + slot * HEIGHT;
#for y in range(down)
    #for x in range(across)
        var sum{{ y }}{{ x }} = {{ shape }}<f32, C>();
    #endfor
#endfor
        for (var input = select(p.inputs, 0u, slot < SLOTS && top < p.rows); input < p.inputs; input += SIDE) {
#for y in range(down)
            let left{{ y }} = coopLoadT<{{ shape }}<f16, A>>(&source[(top + {{ y }}u * SIDE) * p.inputs + input], p.inputs);
#endfor
#for x in range(across)
            let right{{ x }} = coopLoadT<{{ shape }}<f16, B>>(&weights[(corner.x + {{ x }}u * SIDE) * p.inputs + input * SIDE], SIDE);
    #for y in range(down)
            sum{{ y }}{{ x }} = coopMultiplyAdd(left{{ y }}, right{{ x }}, sum{{ y }}{{ x }});
    #endfor
#endfor
        }
#for y in range(down)
        if slot < SLOTS {
    #for x in range(across)
            coopStoreT(sum{{ y }}{{ x }}, &staged[slot * SIDE * WIDTH + {{ x }}u * SIDE], WIDTH);
    #endfor
        }
        workgroupBarrier();
    #for part in range(side * side * across // 128)
        hand_over(corner + vec2u(0, {{ y }}u * SIDE), {{ part }}u * THREADS + thread.index, first, subgroups);
    #endfor
        workgroupBarrier();
#endfor
    }
}

// Finishes four staged sums, if their slot has had this turn.
fn hand_over(corner: vec2u, index: u32, first: u32, count: u32) {
    let row = 4u * index / WIDTH;
    if row / SIDE - first < count {
        let sums = vec4f({% for k in range(4) %}staged[4u * index + {{ k }}u], {% endfor %});
        finish(corner.y + row / SIDE * HEIGHT + row % SIDE, (corner.x + 4u * index % WIDTH) / 4u, sums);
    }
}
