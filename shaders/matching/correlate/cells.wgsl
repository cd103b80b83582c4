// One piece of the template and its mask, as planes of f32. A small u8 template without a mask is read where it lies.

@group(0) @binding(20) var<storage> cells: array<{{ "u32" if cells_are_bytes else "f32" }}>;
#if masked
@group(0) @binding(21) var<storage> weights: array<f32>;
#endif

fn cell(channel: u32, at: vec2u) -> f32 {
    #if cells_are_bytes
    let index = at.x * p.cell_plane + channel;
    return f32(extractBits(cells[at.y * p.cell_pitch + index / 4u], index % 4u * 8u, 8u));
    #else
    return cells[channel * p.cell_plane + at.y * p.cell_pitch + at.x];
    #endif
}

fn weight(channel: u32, at: vec2u) -> f32 {
    #if masked
    return weights[channel * p.weight_plane + at.y * p.cell_pitch + at.x];
    #else
    return 1.0;
    #endif
}

fn mean_weight(m: f32) -> f32 {
    return select(m * m, m, p.is_centred != 0u);
}
