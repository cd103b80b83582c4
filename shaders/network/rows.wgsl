// The operations that only move or combine rows. A thread yields four numbers.
#include "common/grid.wgsl"
#include "network/result.wgsl"

struct Params {
    first_group: vec2u,
    rows: u32,
    quads: u32,
#if op == "gather"
    source_rows: u32,
    source_quads: u32,
    first_quad: u32,
#elif op == "add"
    second_rows: u32,
#elif op == "pool"
    width: u32, // Of the source's grid.
#endif
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage> source: array<{{ "vec2u" if op == "gather" and takes_half else "vec4f" }}>;
#if op == "add"
@group(0) @binding(2) var<storage> second: array<vec4f>;
#elif op == "gather"
@group(0) @binding(2) var<storage> indices: array<u32>;
#endif

@compute @workgroup_size(256)
fn main(thread: Thread) {
    let index = position(thread, vec2u(256, 1)).x;
    let row = index / p.quads;
    let quad = index % p.quads;
    if row >= p.rows {
        return;
    }
#if op == "add"
    store(index, source[index] + second[row % p.second_rows * p.quads + quad]);
#elif op == "gather"
    let taken = source[min(indices[row], p.source_rows - 1u) * p.source_quads + p.first_quad + quad];
    #if takes_half
    let values = vec4f(unpack2x16float(taken.x), unpack2x16float(taken.y));
    #else
    let values = taken;
    #endif
    store(index, select(vec4f(), values, indices[row] < p.source_rows));
#elif op == "pool"
    let upper = (row / (p.width / 2u) * 2u * p.width + row % (p.width / 2u) * 2u) * p.quads + quad;
    let lower = upper + p.width * p.quads;
    store(index, max(max(source[upper], source[upper + p.quads]), max(source[lower], source[lower + p.quads])));
#else
    store(index, source[index]);
#endif
}
