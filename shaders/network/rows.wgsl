// The operations that only move or combine rows. A thread yields four numbers.
#include "common/grid.wgsl"

struct Params {
    first_group: vec2u,
    rows: u32,
    quads: u32,
    other: u32, // The rows of the source, or of the second tensor. For pooling, the width of the source's grid.
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage> source: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> result: array<{{ "vec2u" if op == "halve" else "vec4f" }}>;
#if op == "add"
@group(0) @binding(3) var<storage> second: array<vec4f>;
#elif op == "gather"
@group(0) @binding(3) var<storage> indices: array<u32>;
#endif

fn or_zeros(row: u32, quad: u32) -> vec4f {
    return select(vec4f(), source[min(row, p.other - 1u) * p.quads + quad], row < p.other);
}

@compute @workgroup_size(256)
fn main(thread: Thread) {
    let index = position(thread, vec2u(256, 1)).x;
    let row = index / p.quads;
    let quad = index % p.quads;
    if row >= p.rows {
        return;
    }
#if op == "add"
    result[index] = source[index] + second[row % p.other * p.quads + quad];
#elif op == "gather"
    result[index] = or_zeros(indices[row], quad);
#elif op == "pool"
    let upper = (row / (p.other / 2u) * 2u * p.other + row % (p.other / 2u) * 2u) * p.quads + quad;
    let lower = upper + p.other * p.quads;
    result[index] = max(max(source[upper], source[upper + p.quads]), max(source[lower], source[lower + p.quads]));
#else
    let values = clamp(or_zeros(row, quad), vec4f(-65504.0), vec4f(65504.0));
    result[index] = vec2u(pack2x16float(values.xy), pack2x16float(values.zw));
#endif
}
