// What every path shares: the template's constants and the last step to a score.
#include "common/floats.wgsl"
#include "common/wide.wgsl"
#include "matching/correlate/template_constants.wgsl"

@group(0) @binding(24) var<storage> constants: TemplateConstants;

fn is_squared_difference() -> bool {
    return p.is_difference != 0u;
}

fn is_centred() -> bool {
    return p.is_centred != 0u;
}

// `energy` is the window's sum of squares, about its mean for the centred methods.
fn finish(raw: f32, energy: f32) -> f32 {
    let numerator = select(raw, abs(raw), p.either_polarity != 0u);
    if p.is_normalised == 0u {
        return numerator;
    }
    let lowest = select(-1.0, 0.0, is_squared_difference());
    let ratio = clamp(numerator * inverseSqrt(energy) * constants.inverse_norm, lowest, 1.0);
    return select(1.0 + lowest, ratio, energy > 0.0 && constants.inverse_norm > 0.0);
}
