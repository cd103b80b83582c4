// Adds the tiles' products to each frequency's 6×6 covariance.
#include "common/grid.wgsl"
#include "common/complex.wgsl"

struct Params {
    first_group: vec2u,
    tiles: u32,
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage> spectra: array<vec2f>;
@group(0) @binding(2) var<storage, read_write> covariance: array<vec2f>;

@compute @workgroup_size(64)
fn main(thread: Thread) {
    let index = position(thread, vec2u(64, 1)).x;
    var sum = covariance[index];
    for (var tile = 0u; tile < p.tiles; tile++) {
        let first = 6u * (256u * tile + index / 36u);
        sum += times(spectra[first + index / 6u % 6u], spectra[first + index % 6u] * vec2f(1.0, -1.0));
    }
    covariance[index] = sum;
}
