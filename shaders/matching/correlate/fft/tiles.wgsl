// Tiles are numbered row by row, and travel in pairs as the real and imaginary part of one transform.

fn tile_origin(tile: u32) -> vec2u {
    return vec2u(tile % p.tiles_across, tile / p.tiles_across) * p.tile_step;
}
