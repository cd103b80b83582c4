// The scene as f16 about 128, in strips as wide as a tile. A tile takes every `depth`th row, so a strip holds the rows
// of each phase together, and any tile is one run of memory. Under a mask there are also the two digits of the squares.
@group(0) @binding(3) var<storage, read_write> tiles: array<vec2u>;

fn halves(values: vec4i) -> vec2u {
    return vec2u(pack2x16float(vec2f(values.xy)), pack2x16float(vec2f(values.zw)));
}

// Stores the four pixels of this quad and row.
fn store_in_tiles(channel: u32, at: vec2u, bytes: u32) {
    const QUADS = {{ side // 4 }}u;
    let row = (at.x / QUADS * {{ depth }}u + at.y % {{ depth }}u) * p.phase_rows + at.y / {{ depth }}u;
    let place = row * QUADS + at.x % QUADS;
    let values = vec4i(unpack4xU8(bytes)) - 128;
#if masked
    tiles[3u * channel * p.tile_plane + place] = halves(values);
    tiles[(3u * channel + 1u) * p.tile_plane + place] = halves(values * values / 128);
    tiles[(3u * channel + 2u) * p.tile_plane + place] = halves(values * values % 128);
#else
    tiles[channel * p.tile_plane + place] = halves(values);
#endif
}
