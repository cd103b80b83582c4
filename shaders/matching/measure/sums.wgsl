// Direct sums for one listed match and one tile of the template: those that give its score, and those from which its
// sub-pixel position follows. Each tile works about its own means, and the host merges tiles in f64.
//
// With d and e the scene and template less those means, w = m² at cells whose neighbours are all kept, and
// basis b = w (1, e, ∂T/∂x, ∂T/∂y), a tile yields these vectors:
//    0-24  Σ b d, with the scene shifted by −2 to 2 each way      27  Σud, Σm²d, Σm²d², Σm²de
//      25  Σ b e                                                  28  Σue, Σm²e, Σm²e², Σm²(I − T)²
//      26  Σ b                                                    29  Σu, Σm², and the two means
#include "common/grid.wgsl"
#include "common/floats.wgsl"
#include "matching/correlate/cells.wgsl"
#from "common/samples.wgsl" import reader
{{ reader(1, "scene", sample) }}
#if at_peaks
// As `peaks.wgsl` leaves them, in no order.
@group(0) @binding(2) var<storage> peaks: array<vec2u>;
@group(0) @binding(4) var<storage> tally: array<u32>;
#else
// How many there are, and then the places.
@group(0) @binding(2) var<storage> places: array<vec2i>;
#endif
@group(0) @binding(3) var<storage, read_write> results: array<vec4f>;

struct Params {
    first_group: vec2u,
    piece: vec2u,
    cell_pitch: u32,
    cell_plane: u32,
    weight_plane: u32, // 0 if all channels share their weights.
    is_centred: u32,
    channels: u32,
    tiles: vec2u,
    scene_size: vec2u,
    scene_pitch: u32,
#if at_peaks
    width: u32,
#endif
}

@group(0) @binding(0) var<uniform> p: Params;

const TILE = vec2u(32, 16);
const CELLS = TILE.x * TILE.y;
const PATCH = TILE + 4u;
const PATCH_PITCH = 40u;
const LANES = 8u;
const RESULTS = 30u;

var<workgroup> samples: array<f32, PATCH_PITCH * PATCH.y>;
// m (negated where w is zero), T, and w times the two slopes.
var<workgroup> taps: array<vec4f, CELLS>;
var<workgroup> first_kept: atomic<u32>;
var<workgroup> partials: array<vec4f, 256>;

fn sample_at(index: u32, shift: vec2u) -> f32 {
    return samples[(index / TILE.x + shift.y) * PATCH_PITCH + index % TILE.x + shift.x];
}

fn load_tap(channel: u32, at: vec2u) -> vec4f {
    if any(at >= p.piece) || weight(channel, at) == 0.0 {
        return vec4f();
    }
    let m = weight(channel, at);
    // A template one or two cells thin has no slope that way, but keeps the other.
    let reach = vec2u(p.piece > vec2u(2));
    let across = vec2u(reach.x, 0u);
    let down = vec2u(0u, reach.y);
    if any(at < reach) || any(at + reach >= p.piece)
        || min(weight(channel, at - across), weight(channel, at + across)) == 0.0
        || min(weight(channel, at - down), weight(channel, at + down)) == 0.0 {
        return vec4f(-m, cell(channel, at), 0.0, 0.0);
    }
    let slope = vec2f(cell(channel, at + across) - cell(channel, at - across), cell(channel, at + down) - cell(channel, at - down));
    return vec4f(m, cell(channel, at), m * m * slope);
}

@compute @workgroup_size(256)
fn main(thread: Thread) {
    let tile = group_of(thread).x;
    let listed = group_of(thread).y;
    #if at_peaks
    let count = tally[0];
    let place = vec2i(vec2u(~peaks[listed].x % p.width, ~peaks[listed].x / p.width));
    #else
    let count = u32(places[0].x);
    let place = places[1u + listed];
    #endif
    if listed >= count {
        return;
    }
    let channel = thread.group.z;
    let origin = vec2u(tile % p.tiles.x, tile / p.tiles.x) * TILE;
    let cells_in_use = min(TILE.y, p.piece.y - origin.y) * TILE.x;
    if thread.index == 0u {
        atomicStore(&first_kept, CELLS - 1u);
    }
    workgroupBarrier();
    for (var index = thread.index; index < PATCH.x * PATCH.y; index += 256u) {
        let offset = vec2u(index % PATCH.x, index / PATCH.x);
        let at = vec2u(clamp(place + vec2i(origin + offset) - 2, vec2i(), vec2i(p.scene_size) - 1));
        samples[offset.y * PATCH_PITCH + offset.x] = scene_at(at.y * p.scene_pitch, at.x * p.channels + channel);
    }
    for (var index = thread.index; index < CELLS; index += 256u) {
        taps[index] = load_tap(channel, origin + vec2u(index % TILE.x, index / TILE.x));
        if taps[index].x != 0.0 && index < atomicLoad(&first_kept) {
            atomicMin(&first_kept, index);
        }
    }
    workgroupBarrier();

    // Differences from a kept cell make the means of a flat tile exact.
    let anchor = atomicLoad(&first_kept);
    let pivots = select(vec2f(), vec2f(sample_at(anchor, vec2u(2)), taps[anchor].y), taps[anchor].x != 0.0);
    if thread.index < 32u {
        var sum = vec4f();
        for (var index = thread.index; index < cells_in_use; index += 32u) {
            let m = abs(taps[index].x);
            let offsets = select(vec2f(), vec2f(sample_at(index, vec2u(2)), taps[index].y) - pivots, m != 0.0);
            sum += vec4f(mean_weight(m), m * m, m * m * offsets);
        }
        partials[thread.index] = sum;
    }
    workgroupBarrier();
    if thread.index == 0u {
        var sum = vec4f();
        #for k in range(32)
        sum += partials[{{ k }}];
        #endfor
        partials[255] = vec4f(sum.xy, pivots + sum.zw / max(sum.y, 1e-30));
    }
    workgroupBarrier();
    let means = partials[255].zw;

    let role = thread.index / LANES;
    var sum = vec4f();
    if role < 27u {
        let shift = vec2u(role % 5u, min(role / 5u, 4u));
        for (var row = thread.index % LANES; row < cells_in_use; row += TILE.x) {
            #for k in range(4)
            {
                let tap = taps[row + {{ 8 * k }}u];
                let e = tap.y - means.y;
                let factor = select(sample_at(row + {{ 8 * k }}u, shift) - means.x, select(1.0, e, role == 25u), role >= 25u);
                sum += select(vec4f(), vec4f(tap.x * tap.x * vec2f(1.0, e), tap.zw) * factor, tap.x > 0.0);
            }
            #endfor
        }
    } else if role < 29u {
        for (var row = thread.index % LANES; row < cells_in_use; row += TILE.x) {
            #for k in range(4)
            {
                let m = abs(taps[row + {{ 8 * k }}u].x);
                let pair = vec2f(sample_at(row + {{ 8 * k }}u, vec2u(2)), taps[row + {{ 8 * k }}u].y);
                let offsets = pair - means;
                let deviation = select(offsets.y, offsets.x, role == 27u);
                let last = select((pair.x - pair.y) * (pair.x - pair.y), offsets.x * offsets.y, role == 27u);
                sum += select(vec4f(), vec4f(mean_weight(m) * deviation, m * m * vec3f(deviation, deviation * deviation, last)), m != 0.0);
            }
            #endfor
        }
    }
    if role < 29u {
        partials[thread.index] = sum;
    }
    workgroupBarrier();
    if thread.index < RESULTS {
        var total = vec4f();
        #for k in range(8)
        total += partials[thread.index * LANES + {{ k }}u];
        #endfor
        let slot = (listed * p.channels + channel) * p.tiles.x * p.tiles.y + tile;
        results[slot * RESULTS + thread.index] = select(total, partials[255], thread.index == 29u);
    }
}
