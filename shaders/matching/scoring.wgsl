// What every path shares: the template's constants and the last step to a score.
#include "common/floats.wgsl"
#include "common/wide.wgsl"
#include "matching/template_constants.wgsl"

var<storage> constants: TemplateConstants;

// `p.method` is OpenCV's number.
fn is_squared_difference() -> bool {
    return p.method < 2u;
}

fn is_centred() -> bool {
    return p.method >= 4u;
}

// `energy` is the window's sum of squares, about its mean for the centred methods.
fn finish(raw: f32, energy: f32) -> f32 {
    let numerator = select(raw, abs(raw), p.either_polarity != 0u);
    if p.method % 2u == 0u {
        return numerator;
    }
    let lowest = select(-1.0, 0.0, is_squared_difference());
    let ratio = clamp(numerator * inverseSqrt(energy) * constants.inverse_norm, lowest, 1.0);
    return select(1.0 + lowest, ratio, energy > 0.0 && constants.inverse_norm > 0.0);
}
