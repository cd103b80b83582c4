// One piece of the template and its mask, as planes of f32.

@group(0) @binding(20) var<storage> cells: array<f32>;
#if masked
@group(0) @binding(21) var<storage> weights: array<f32>;
#endif

fn cell(channel: u32, at: vec2u) -> f32 {
    return cells[channel * p.cell_plane + at.y * p.cell_pitch + at.x];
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
