// Turns a correlation and exact window sums into scores.
//
// `correlation` is "fft" (Σ of I times the centred template, in `scores` itself) or "exact" (ΣIT in 64 bits).
// If `running`, a thread slides four windows down a band of rows. Otherwise each window's sums are ready.
// With `factors` it writes what a correlation must be multiplied by, which is the same for any template of this size.
#include "common/grid.wgsl"
#include "matching/correlate/scoring.wgsl"
#include "matching/correlate/sums/entry.wgsl"

struct Params {
    first_group: vec2u,
    counts: vec4u, // The cells that count, by channel.
    per_cell: vec4f, // One over each count.
    block: vec2u,
    score_start: u32,
    score_pitch: u32,
    piece: vec2u,
    sums_pitch: u32,
    sums_plane: u32,
    is_centred: u32,
    is_difference: u32,
    is_normalised: u32,
    either_polarity: u32, // Light on dark scores as dark on light does.
#if correlation == "fft"
    level_bits: u32, // 0 for integer samples.
#endif
#if running
    plane_pitch: u32,
    plane_size: u32,
    height: u32,
    quads: u32,
#endif
}

@group(0) @binding(0) var<uniform> p: Params;

#if running
#include "matching/correlate/sums/running.wgsl"
@group(0) @binding(1) var<storage> sums: array<Quad>;
@group(0) @binding(2) var<storage, read_write> scores: array<vec4f>;
#else
@group(0) @binding(1) var<storage> sums: array<Entry>;
@group(0) @binding(2) var<storage, read_write> scores: array<f32>;
#endif
#if correlation == "exact"
@group(0) @binding(3) var<storage> products: array<vec2u>;
#else
#include "matching/correlate/levels.wgsl"
#endif

// The least energy that a window counts as, as a share of the loudest one's.
const FAINTEST = 1e-10;

alias Windows = array<Entry, {{ channels }}>;

// A window about its nearest whole mean: the integers are exact, so little is left to cancel in floats.
struct Centred {
    mean: u32,
    residual: i32,
    // Σ(I − true mean)².
    spread: f32,
}

fn centre(window: Entry, count: u32, per_cell: f32) -> Centred {
    #if wide
    let rough = u32(unsigned64_to_float(window.xy) * per_cell);
    let mean = rough + u32(i32(round(f32(i32(window.x - count * rough)) * per_cell)));
    let residual = i32(window.x - count * mean);
    let squares = unsigned64_to_float(sub64(window.zw, scale64(add64(window.xy, extend64(residual)), mean)));
    #else
    let mean = u32(f32(window.x) * per_cell + 0.5);
    let residual = i32(window.x - count * mean);
    let squares = f32(window.y - mean * (window.x + u32(residual)));
    #endif
    return Centred(mean, residual, squares - f32(residual) * f32(residual) * per_cell);
}

#if correlation == "exact"
fn score(at: vec2u, windows: Windows, correlated: f32) -> f32 {
    var sum = vec2u();
    var squares = vec2u();
    var correction = 0.0;
    var spread = 0.0;
    for (var channel = 0u; channel < {{ channels }}u; channel++) {
        let window = windows[channel];
        sum = add64(sum, products[channel * p.sums_plane + at.y * p.sums_pitch + at.x]);
        squares = add64(squares, window.zw);
        if is_centred() {
            let per_cell = 1.0 / f32(max(p.counts[channel], 1u));
            let centred = centre(window, p.counts[channel], per_cell);
            let terms = constants.channels[channel];
            sum = sub64(sum, add64(scale64(window.xy, u32(terms.pivot)), scale64(extend64(terms.residual), centred.mean)));
            correction += f32(centred.residual) * f32(terms.residual) * per_cell;
            spread += centred.spread;
        }
    }
    if is_squared_difference() {
        sum = sub64(add64(squares, constants.squares), add64(sum, sum));
    }
    return finish(signed64_to_float(sum) - correction, select(unsigned64_to_float(squares), spread, is_centred()));
}
#elif factors and not wide
// What the next function gives for bytes, with nothing to fetch for each window.
fn factor(windows: Windows, floor: f32) -> f32 {
    var spread = 0.0;
    #for channel in range(channels)
    spread += centre(windows[{{ channel }}], p.counts[{{ channel }}], p.per_cell[{{ channel }}]).spread;
    #endfor
    return select(0.0, inverseSqrt(max(spread, floor)), spread > 0.0);
}
#else
fn score(at: vec2u, windows: Windows, correlated: f32) -> f32 {
    let levels = scene_levels();
    var spread = 0.0;
    // What the means add to Σm²IT, Σm²I² and Σm²(I − T)².
    var of_means = vec3f();
    var is_missing = false;
    #for channel in range(channels)
    {
        let window = windows[{{ channel }}];
        #if wide
        is_missing |= p.level_bits != 0u && window.y >= MISSING;
        #endif
        let terms = constants.channels[{{ channel }}];
        let per_cell = p.per_cell[{{ channel }}];
        let centred = centre(window, p.counts[{{ channel }}], per_cell);
        spread += centred.spread;
        let whole = f32(centred.mean);
        let part = f32(centred.residual) * per_cell;
        if !is_centred() {
            let a = levels.zero + (whole + part) * levels.step;
            let gap = fma(whole, levels.step, levels.zero - terms.pivot) + fma(part, levels.step, -terms.shift);
            of_means += terms.square_weight * vec3f(a * (terms.pivot + terms.shift), a * a, gap * gap);
        }
    }
    #endfor
    let is_flat = spread <= 0.0;
    spread = select(spread * levels.step * levels.step, 0.0, is_flat);
    let correlation = select(correlated * levels.step, 0.0, is_flat);

    // The energy of a window that swings over the scene's whole range sets the scale of the transforms' rounding.
    let span = levels.span * levels.step;
    let loudest = constants.weight * span * span;
    var numerator = correlation + of_means.x;
    if is_squared_difference() {
        numerator = spread + constants.spread - 2.0 * correlation + of_means.z;
        let noise = 2e-7 * sqrt(loudest) * sqrt(constants.spread) + 2e-6 * constants.spread;
        numerator = select(numerator, 0.0, numerator <= noise && !is_flat);
    }
    // A floor on the energy fades windows too faint to resolve towards zero, where noise could pass for a match.
    let floor = select(FAINTEST * loudest, 0.0, is_flat);
    let energy = max(spread + of_means.y, floor);
    #if factors
    let result = select(0.0, numerator * inverseSqrt(energy), energy > 0.0);
    #else
    let result = finish(numerator, energy);
    #endif
    return select(result, from_bits(NAN_BITS), is_missing);
}
#endif

#if running
@compute @workgroup_size(32, 2)
fn main(thread: Thread) {
    let at = position(thread, vec2u(32, 2));
    let top = at.y * {{ band }}u;
    if 4u * at.x >= p.block.x || top >= p.block.y {
        return;
    }
    #for channel in range(channels)
    var windows{{ channel }} = Quad();
    #endfor
    #if factors and not wide
    let floor = FAINTEST * constants.weight * scene_levels().span * scene_levels().span;
    #endif
    let bands = p.piece.y / {{ band }}u;
    for (var band = at.y; band < at.y + bands; band++) {
        #for channel in range(channels)
        windows{{ channel }} = add_quads(windows{{ channel }}, sums[{{ channel }}u * p.sums_plane + band * p.sums_pitch + at.x]);
        #endfor
    }
    for (var y = top + bands * {{ band }}u; y < top + p.piece.y; y++) {
        #for channel in range(channels)
        windows{{ channel }} = add_quads(windows{{ channel }}, row_sums({{ channel }}u, at.x, y));
        #endfor
    }
    for (var y = top; y < min(top + {{ band }}u, p.block.y); y++) {
        let place = (p.score_start + y * p.score_pitch) / 4u + at.x;
        let correlated = {{ "vec4f(1.0)" if factors else "scores[place]" }};
        #for channel in range(channels)
        let change{{ channel }} = subtract_quads(row_sums({{ channel }}u, at.x, y + p.piece.y), row_sums({{ channel }}u, at.x, y));
        #endfor
        scores[place] = vec4f(
            #for k in range(4)
                #if factors and not wide
            factor(Windows({% for channel in range(channels) %}windows{{ channel }}[{{ k }}], {% endfor %}), floor),
                #else
            score(vec2u(), Windows({% for channel in range(channels) %}windows{{ channel }}[{{ k }}], {% endfor %}), correlated[{{ k }}]),
                #endif
            #endfor
        );
        #for channel in range(channels)
        windows{{ channel }} = add_quads(windows{{ channel }}, change{{ channel }});
        #endfor
    }
}
#else
@compute @workgroup_size(64, 4)
fn main(thread: Thread) {
    let at = position(thread, vec2u(64, 4));
    if all(at < p.block) {
        let place = p.score_start + at.y * p.score_pitch + at.x;
        let entry = at.y * p.sums_pitch + at.x;
        let windows = Windows({% for channel in range(channels) %}sums[{{ channel }}u * p.sums_plane + entry], {% endfor %});
        scores[place] = score(at, windows, scores[place]);
    }
}
#endif
