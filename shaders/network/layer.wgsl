// What both kernels of a linear layer share: all but the product.
#include "common/grid.wgsl"
#include "network/activation.wgsl"
#include "network/result.wgsl"

struct Params {
    first_group: vec2u,
    rows: u32,
    quads: u32, // A quarter of the outputs.
    inputs: u32,
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(3) var<storage> bias: array<vec4f>;
#if has_residual
@group(0) @binding(4) var<storage> residual: array<vec4f>;
#endif

fn finish(row: u32, quad: u32, products: vec4f) {
    if row < p.rows && quad < p.quads {
        var sum = products + bias[quad];
#if has_residual
        sum += residual[row * p.quads + quad];
#endif
        store(row * p.quads + quad, activated(sum));
    }
}
