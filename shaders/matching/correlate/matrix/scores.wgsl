// Exact u8 matching on the matrix units. Subgroups correlate, and then all threads add the window sums and score.
//
// A workgroup has `slots` correlations. They are of as many strips or, under a mask, the four of one strip: the products,
// the window's sum, and the two digits of its squares.
enable f16;
enable wgpu_cooperative_matrix;
#set strips = 1 if masked else slots
#set quads = strips * side // 4
#set run = [side * depth * quads // threads, 1] | max
#include "common/grid.wgsl"
#include "matching/correlate/byte_windows.wgsl"
#include "matching/correlate/byte_scores.wgsl"
#include "matching/correlate/matrix/multiply.wgsl"

struct Params {
    counts: vec4u, // The cells that count, by channel.
    first_group: vec2u,
    block: vec2u,
    piece: vec2u,
    score_start: u32,
    score_pitch: u32,
    plane_pitch: u32,
    plane_size: u32,
    phase_rows: u32,
    tile_plane: u32,
    band_count: u32,
    band_rows: u32,
    steps_at_once: u32,
    maxima_pitch: u32,
    is_centred: u32,
    is_difference: u32,
    is_normalised: u32,
    either_polarity: u32, // Light on dark scores as dark on light does.
}

@group(0) @binding(0) var<uniform> p: Params;
#if not masked
@group(0) @binding(1) var<storage> planes: array<u32>;
#endif
@group(0) @binding(2) var<storage, read_write> scores: array<vec4f>;
// The order key of each workgroup's best score.
@group(0) @binding(3) var<storage, read_write> maxima: array<u32>;

const QUADS = {{ quads }}u;
// The rows that one thread scores.
const RUN = {{ run }}u;

// The units have multiplied (I − 128)(T − 128). This adds what one channel's ΣIT lacks, and then its window.
fn with_window(totals: Totals, window: Sums, channel: u32) -> Totals {
    let terms = constants.channels[channel];
    let template_sum = (u32(terms.pivot) - 128u) * p.counts[channel] + u32(terms.residual);
    var whole = totals;
    whole.products += 128u * (window.values + template_sum);
    return with_channel(whole, window, channel);
}

// Gives the order key of the best of these scores.
fn store_scores(at: vec2u, totals: Totals) -> u32 {
    let found = scores_of(totals);
    scores[(p.score_start + at.y * p.score_pitch) / 4u + at.x] = found;
    let merits = select(found, -found, is_squared_difference());
    let known = select(merits.xxxx, merits, 4u * at.x + vec4u(0, 1, 2, 3) < vec4u(p.block.x));
    // One more covers the two zeros, and the other way of turning a difference's order round.
    return order_key(bitcast<u32>(max(max(known.x, known.y), max(known.z, known.w)))) + 1u;
}

@compute @workgroup_size({{ threads }})
fn main(thread: Thread, @builtin(subgroup_id) subgroup: u32, @builtin(num_subgroups) subgroups: u32) {
    let group = group_of(thread);
    let own = vec2u(thread.index % QUADS, thread.index / QUADS * RUN);
    let at = group * vec2u(QUADS, SIDE * DEPTH) + own;
    let rows = select(0u, min(RUN, p.block.y - at.y), 4u * at.x < p.block.x && at.y < p.block.y && own.y < SIDE * DEPTH);
    var key = 0u;
    if thread.index == 0u {
        atomicStore(&ours.best, 0u);
    }
#if masked
    var totals: array<Totals, RUN>;
    for (var channel = 0u; channel < {{ channels }}u; channel++) {
        results = array<array<vec4u, RUN>, SLOTS>();
        for (var first = 0u; first < SLOTS; first += subgroups) {
            let slot = min(first + subgroup, SLOTS - 1u);
            let turn = Turn(first, subgroups, first + subgroup);
            correlate(turn, own, group, 3u * channel + max(slot, 1u) - 1u, 2u * channel + min(slot, 1u), 1u);
        }
    #for r in range(run)
        let values{{ r }} = results[1][{{ r }}] + 128u * p.counts[channel];
        let squares{{ r }} = 128u * results[2][{{ r }}] + results[3][{{ r }}] + 256u * values{{ r }} - 16384u * p.counts[channel];
        totals[{{ r }}].products += results[0][{{ r }}];
        totals[{{ r }}] = with_window(totals[{{ r }}], Sums(values{{ r }}, squares{{ r }}), channel);
    #endfor
    }
    #for r in range(run)
    if {{ r }}u < rows {
        key = max(key, store_scores(at + vec2u(0u, {{ r }}u), totals[{{ r }}]));
    }
    #endfor
#else
    for (var first = 0u; first < SLOTS; first += subgroups) {
        let strip = group.x * SLOTS + min(first + subgroup, SLOTS - 1u);
        correlate(Turn(first, subgroups, first + subgroup), own, vec2u(strip, group.y), 0u, 0u, {{ channels }}u);
    }
    if rows > 0u {
        let corner = at.y * p.plane_pitch + at.x;
    #for channel in range(channels)
        var windows{{ channel }} = window_sums({{ channel }}u * p.plane_size + corner);
    #endfor
    #for r in range(run)
        var totals{{ r }} = Totals();
        totals{{ r }}.products = results[0][{{ r }}];
        #for channel in range(channels)
            #if r > 0
        windows{{ channel }} = moved_down(windows{{ channel }}, {{ channel }}u * p.plane_size + corner + {{ r - 1 }}u * p.plane_pitch);
            #endif
        totals{{ r }} = with_window(totals{{ r }}, windows{{ channel }}, {{ channel }}u);
        #endfor
        if {{ r }}u < rows {
            key = max(key, store_scores(at + vec2u(0u, {{ r }}u), totals{{ r }}));
        }
    #endfor
    }
#endif
    atomicMax(&ours.best, key);
    workgroupBarrier();
    if thread.index == 0u {
        maxima[group.y * p.maxima_pitch + group.x] = atomicLoad(&ours.best);
    }
}
