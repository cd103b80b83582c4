// The Fourier transform of 16×16 tiles of six channels under a sine window, along their rows or their columns.
#include "common/grid.wgsl"
#include "common/complex.wgsl"

struct Params {
    first_group: vec2u,
    count: u32,
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage> source: array<{{ "f32" if along_rows else "vec2f" }}>;
@group(0) @binding(2) var<storage> factors: array<vec2f, 256>;
@group(0) @binding(3) var<storage, read_write> result: array<vec2f>;
#if along_rows
// What is taken off each channel of each tile.
@group(0) @binding(4) var<storage> levels: array<f32>;
#endif

const STRIDE = {{ 6 if along_rows else 96 }}u;

@compute @workgroup_size(64)
fn main(thread: Thread) {
    let index = position(thread, vec2u(64, 1)).x;
    if index >= p.count {
        return;
    }
    let frequency = index / STRIDE % 16u;
    let first = index - frequency * STRIDE;
    var sum = vec2f();
#if along_rows
    let level = levels[index / 1536u * 6u + index % 6u];
#endif
#for k in range(16)
#if along_rows
    sum += factors[16u * frequency + {{ k }}u] * (source[first + {{ k }}u * STRIDE] - level);
#else
    sum += times(factors[16u * frequency + {{ k }}u], source[first + {{ k }}u * STRIDE]);
#endif
#endfor
    result[index] = sum;
}
