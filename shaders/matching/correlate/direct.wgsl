// Matching in floats. The centred methods sweep each window twice, first for its mean and then for sums about it,
// so no offset or nearby contrast can cancel them. A thread takes four windows, one below the other.
//
// `phase` "all" does everything. A larger template goes piece by piece through "means", then "moments", then "finish".
#include "common/grid.wgsl"
#include "matching/correlate/scoring.wgsl"

struct Params {
    first_group: vec2u,
    block: vec2u,
    score_start: u32,
    score_pitch: u32,
    channels: u32,
    is_centred: u32,
    is_difference: u32,
    is_normalised: u32,
    either_polarity: u32, // Light on dark scores as dark on light does.
#if phase != "finish"
    piece: vec2u,
    cell_pitch: u32,
    cell_plane: u32,
    weight_plane: u32, // 0 if all channels share their weights.
    plane_pitch: u32,
    plane_size: u32,
    accumulates: u32, // Adds to what an earlier pass wrote.
#endif
}

@group(0) @binding(0) var<uniform> p: Params;

// With d = I − mean for the centred methods: Σud, Σm²d, Σm²d² and Σm²d(T − its mean).
// For the others: nothing, Σm²(I − T)², Σm²I² and Σm²IT.
alias Moments = mat4x4f;

struct Mean {
    value: vec4f,
    weight: f32,
}

#if phase != "finish"
#include "matching/correlate/cells.wgsl"
@group(0) @binding(1) var<storage> planes: array<f32>;

// Opens loops over the piece's kept cells, with `window` holding the four windows' samples.
#macro for_each_cell()
        var next = channel * p.plane_size + at.y * p.plane_pitch + at.x + x;
        var window = vec4f(0.0, planes[next], planes[next + p.plane_pitch], planes[next + 2u * p.plane_pitch]);
        next += 3u * p.plane_pitch;
        for (var y = 0u; y < p.piece.y; y++) {
            window = vec4f(window.yzw, planes[next]);
            next += p.plane_pitch;
            let m = weight(channel, vec2u(x, y));
            if m == 0.0 {
                continue;
            }
#endmacro

// Extends a mean by this piece. Differences from a kept sample make a flat window's mean exact.
fn extend_mean(channel: u32, at: vec2u, before: Mean) -> Mean {
    var pivot = before.value;
    var has_pivot = before.weight > 0.0;
    var total = Mean(vec4f(), before.weight);
    for (var x = 0u; x < p.piece.x; x++) {
        var column = Mean();
        {{ for_each_cell() }}
            pivot = select(window, pivot, has_pivot);
            has_pivot = true;
            column = Mean(column.value + m * (window - pivot), column.weight + m);
        }
        total = Mean(total.value + column.value, total.weight + column.weight);
    }
    return Mean(pivot + total.value / max(total.weight, 1e-30), total.weight);
}

fn piece_moments(channel: u32, at: vec2u, mean: vec4f) -> Moments {
    let pivot = constants.channels[channel].pivot;
    var total = Moments();
    for (var x = 0u; x < p.piece.x; x++) {
        var column = Moments();
        {{ for_each_cell() }}
            let value = cell(channel, vec2u(x, y));
            #if centred
            let d = m * (window - mean);
            column += Moments(d, m * d, d * d, d * (m * (value - pivot)));
            #else
            let difference = m * (window - value);
            let d = m * window;
            column += Moments(vec4f(), difference * difference, d * d, d * (m * value));
            #endif
        }
        total += column;
    }
    return total;
}
#endif

// One channel's share of the numerator and the energy.
fn share(channel: u32, sums: Moments) -> mat2x4f {
    #if centred
    let terms = constants.channels[channel];
    let shift = sums[0] / max(terms.mean_weight, 1e-30);
    let numerator = sums[3] - terms.shift * sums[1] - terms.tilt * sums[0];
    return mat2x4f(numerator, sums[2] - shift * (2.0 * sums[1] - shift * terms.square_weight));
    #else
    return mat2x4f(select(sums[3], sums[1], is_squared_difference()), sums[2]);
    #endif
}

#if phase != "all"
struct State {
    moments: Moments,
    mean: Mean,
}
@group(0) @binding(2) var<storage, read_write> states: array<State>;
#endif
#if phase in ["all", "finish"]
@group(0) @binding(3) var<storage, read_write> scores: array<f32>;
#endif

@compute @workgroup_size(32, 4)
fn main(thread: Thread) {
    let at = position(thread, vec2u(32, 4)) * vec2u(1, 4);
    if any(at >= p.block) {
        return;
    }
    let place = at.y / 4u * p.block.x + at.x;
    let state_plane = (p.block.y + 3u) / 4u * p.block.x;
    #if phase in ["means", "moments"]
    let channel = thread.group.z;
    let state = &states[channel * state_plane + place];
        #if phase == "means"
    var before = Mean();
    if p.accumulates != 0u {
        before = state.mean;
    }
    state.mean = extend_mean(channel, at, before);
        #else
    var sums = piece_moments(channel, at, state.mean.value);
    if p.accumulates != 0u {
        sums += state.moments;
    }
    state.moments = sums;
        #endif
    #else
    var total = mat2x4f();
    for (var channel = 0u; channel < p.channels; channel++) {
        #if phase == "finish"
        total += share(channel, states[channel * state_plane + place].moments);
        #else
        total += share(channel, piece_moments(channel, at, {{ "extend_mean(channel, at, Mean()).value" if centred else "vec4f()" }}));
        #endif
    }
        #for r in range(4)
    if at.y + {{ r }}u < p.block.y {
        let sums = vec2f(total[0][{{ r }}], total[1][{{ r }}]);
        let score = select(from_bits(NAN_BITS), finish(sums.x, sums.y), is_finite(sums.x) && is_finite(sums.y));
        scores[p.score_start + (at.y + {{ r }}u) * p.score_pitch + at.x] = score;
    }
        #endfor
    #endif
}
