// Each row of a u8 template as a banded (Toeplitz) matrix of f16 about 128, cut into tiles. Column c of a tile holds the
// row moved c cells on. Under a mask, the template's tiles are followed by the mask's.
#include "common/grid.wgsl"
#include "common/floats.wgsl"
#from "common/samples.wgsl" import reader
{{ reader(1, "cells", "u8") }}
@group(0) @binding(2) var<storage, read_write> bands: array<u32>;
#if masked
@group(0) @binding(3) var<storage> weights: array<f32>;
#endif

struct Params {
    first_group: vec2u,
    piece: vec2u,
    channels: u32,
    cell_pitch: u32,
    band_count: u32,
    band_rows: u32,
#if masked
    weight_pitch: u32,
    weight_channels: u32,
#endif
}

@group(0) @binding(0) var<uniform> p: Params;

const SIDE = {{ side }}u;
const WORDS = SIDE * SIDE / 2u;

// The cell's value and 1, or zeros if it does not count.
fn tap(channel: u32, at: vec2u) -> vec2f {
    let inside = min(at, p.piece - 1u);
    var counts = all(at == inside);
#if masked
    counts &= weights[inside.y * p.weight_pitch + inside.x * p.weight_channels + channel % p.weight_channels] != 0.0;
#endif
    return select(vec2f(), vec2f(cells_at(inside.y * p.cell_pitch, inside.x * p.channels + channel) - 128.0, 1.0), counts);
}

@compute @workgroup_size(WORDS)
fn main(thread: Thread) {
    let tile = group_of(thread);
    let channel = thread.group.z;
    let x = tile.x * SIDE + 2u * thread.index % SIDE - 2u * thread.index / SIDE;
    let first = tap(channel, vec2u(x, tile.y));
    let second = tap(channel, vec2u(x + 1u, tile.y));
#for kind in range(2 if masked else 1)
    bands[((({{ 2 if masked else 1 }}u * channel + {{ kind }}u) * p.band_count + tile.x) * p.band_rows + tile.y) * WORDS + thread.index] =
        pack2x16float(vec2f(first[{{ kind }}], second[{{ kind }}]));
#endfor
}
