// With mask m, sums of squares are weighted by m², and means by u: m for the centred methods, m² for the others.

struct ChannelConstants {
    // The mean is `pivot + shift`. They stay apart so that a large offset costs no precision.
    pivot: f32,
    shift: f32,
    // Σu and Σm².
    mean_weight: f32,
    square_weight: f32,
    // Σm²(T − mean) / Σu, which is zero unless the mask is weighted.
    tilt: f32,
    // Σ(T − pivot), exact for u8.
    residual: i32,
}

struct TemplateConstants {
    // Σm²(T − mean)² over all channels.
    spread: f32,
    // Σm² over all channels.
    weight: f32,
    // The template's share of a normalised score's denominator, inverted; zero if it is zero.
    inverse_norm: f32,
    has_non_finite: u32,
    // ΣT², exact for u8.
    squares: vec2u,
    channels: array<ChannelConstants, 4>,
}
