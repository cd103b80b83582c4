// The scene as whole levels, whose sums are exact. Integer samples are their own levels; f32 ones are spread over
// `p.level_bits` bits by a power of two.

@group(0) @binding(23) var<storage> range: vec2u;

// Marks a sample that is not finite.
const NO_LEVEL = 0x80000000u;

struct Levels {
    // value = zero + level * step
    zero: f32,
    step: f32,
    // The middle of the scene's range and its extent, in levels.
    centre: f32,
    span: f32,
}

fn scene_levels() -> Levels {
    let low = select(0.0, bitcast<f32>(from_order_key(~range.x)), range.y != 0u);
    let high = select(0.0, bitcast<f32>(from_order_key(range.y)), range.y != 0u);
    if p.level_bits == 0u {
        return Levels(0.0, 1.0, floor((low + high) / 2.0), high - low);
    }
    let exponent = max(bitcast<u32>(high - low) >> 23u, 64u) + 1u - p.level_bits;
    let span = (high - low) * bitcast<f32>((254u - exponent) << 23u);
    return Levels(low, bitcast<f32>(exponent << 23u), floor(span / 2.0), span);
}
