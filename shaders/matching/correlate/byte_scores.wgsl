// Turns the exact sums of four u8 windows into their scores.
#include "matching/correlate/scoring.wgsl"

// ΣIT over all channels, and what the windows' own sums add to it.
struct Totals {
    products: vec4u,
    correction: vec4f,
    energy: {{ "vec4f" if centred else "vec4u" }},
}

fn with_channel(totals: Totals, window: Sums, channel: u32) -> Totals {
#if centred
    // Sums are moved to whole-number means while still exact. What is left to cancel in floats is tiny.
    let count = p.counts[channel];
    let per_cell = 1.0 / f32(max(count, 1u));
    let mean = vec4u(vec4f(window.values) * per_cell + 0.5);
    let residual = window.values - count * mean;
    let shift = vec4f(vec4i(residual));
    let terms = constants.channels[channel];
    return Totals(
        totals.products - u32(terms.pivot) * window.values - u32(terms.residual) * mean,
        totals.correction + shift * (f32(terms.residual) * per_cell),
        totals.energy + (vec4f(window.squares - mean * (window.values + residual)) - shift * shift * per_cell),
    );
#else
    return Totals(totals.products, totals.correction, totals.energy + window.squares);
#endif
}

fn scores_of(totals: Totals) -> vec4f {
#if centred
    let raw = vec4f(vec4i(totals.products)) - totals.correction;
#else
    let differences = constants.squares.x + totals.energy - 2u * totals.products;
    let raw = vec4f(select(totals.products, differences, is_squared_difference()));
#endif
    return vec4f(
#for phase in range(4)
        finish(raw[{{ phase }}], f32(totals.energy[{{ phase }}])),
#endfor
    );
}
