// The template's constants, in three sweeps: a rough mean, sums about that mean, and the totals.
// Each workgroup keeps one partial result a channel and sweep, which later pieces add to.
#include "common/grid.wgsl"
#include "common/floats.wgsl"
#include "common/wide.wgsl"
#include "matching/correlate/template_constants.wgsl"

struct Params {
    first_group: vec2u,
    groups: u32,
    is_centred: u32,
    is_exact: u32, // The template is u8, with no weighted mask.
#if sweep != "totals"
    piece: vec2u,
    cell_pitch: u32,
    cell_plane: u32,
    weight_plane: u32, // 0 if all channels share their weights.
    accumulates: u32, // Adds to what an earlier pass wrote.
#endif
#if sweep == "totals"
    channels: u32,
    is_weighted: u32,
#endif
}

@group(0) @binding(0) var<uniform> p: Params;

const THREADS = 128u;
const GROUPS = 64u;

struct Partial {
    // Sweep 0: ΣuT, Σu, lowest, highest. Sweep 1, with d = T − pivot: Σud, Σm²d, Σm²d², Σm².
    floats: vec4f,
    // Sweep 0: the count of cells that are not finite. Sweep 1: Σd and, in 64 bits, ΣT².
    integers: vec4u,
}

#if sweep == "rough"
@group(0) @binding(1) var<storage, read_write> rough: array<Partial>;
#else
@group(0) @binding(1) var<storage> rough: array<Partial>;
@group(0) @binding(2) var<storage, read_write> centred: array<Partial>;
#endif
var<workgroup> partials: array<Partial, THREADS>;

fn nothing(is_rough: bool) -> Partial {
    return Partial(select(vec4f(), vec4f(0.0, 0.0, 3.4e38, -3.4e38), is_rough), vec4u());
}

fn merged(a: Partial, b: Partial, is_rough: bool) -> Partial {
    let sum = a.floats + b.floats;
    let with_range = vec4f(sum.xy, min(a.floats.z, b.floats.z), max(a.floats.w, b.floats.w));
    let integers = vec4u(a.integers.xy + b.integers.xy, add64(a.integers.zw, b.integers.zw));
    return Partial(select(sum, with_range, is_rough), integers);
}

// Merges each run of `run` threads' values, and gives every thread the result of its run.
fn reduce(index: u32, value: Partial, run: u32, is_rough: bool) -> Partial {
    workgroupBarrier();
    partials[index] = value;
    for (var stride = run / 2u; stride > 0u; stride /= 2u) {
        workgroupBarrier();
        if index % run < stride {
            partials[index] = merged(partials[index], partials[index + stride], is_rough);
        }
    }
    workgroupBarrier();
    return partials[index / run * run];
}

// Clamping makes a flat template's pivot exactly its value.
fn pivot_of(total: Partial) -> f32 {
    let mean = select(0.0, clamp(total.floats.x / total.floats.y, total.floats.z, total.floats.w), total.floats.y > 0.0);
    return select(mean, round(mean), p.is_exact != 0u);
}

#if sweep != "rough"
// The totals of a channel, for 32 threads that ask together.
fn total_of(index: u32, channel: u32, is_rough: bool) -> Partial {
    var sum = nothing(is_rough);
    for (var group = index % 32u; group < p.groups; group += 32u) {
        if is_rough {
            sum = merged(sum, rough[channel * GROUPS + group], true);
        } else {
            sum = merged(sum, centred[channel * GROUPS + group], false);
        }
    }
    return reduce(index, sum, 32u, is_rough);
}
#endif

#if sweep != "totals"
#include "matching/correlate/cells.wgsl"

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    const IS_ROUGH = {{ "true" if sweep == "rough" else "false" }};
    let channel = thread.group.z;
    let group = group_of(thread).x;
    #if sweep == "centred"
    let pivot = pivot_of(total_of(thread.index, channel, true));
    #endif
    var sum = nothing(IS_ROUGH);
    for (var index = group * THREADS + thread.index; index < p.piece.x * p.piece.y; index += p.groups * THREADS) {
        let at = vec2u(index % p.piece.x, index / p.piece.x);
        let m = weight(channel, at);
        let value = cell(channel, at);
        if m != 0.0 {
            let u = mean_weight(m);
            #if sweep == "rough"
            let term = Partial(vec4f(u * value, u, value, value), vec4u(u32(!is_finite(value)), 0u, 0u, 0u));
            #else
            let d = value - pivot;
            let term = Partial(vec4f(u * d, m * m * vec3f(d, d * d, 1.0)), vec4u(0u, u32(i32(d)), u32(value * value), 0u));
            #endif
            sum = merged(sum, term, IS_ROUGH);
        }
    }
    sum = reduce(thread.index, sum, THREADS, IS_ROUGH);
    if thread.index == 0u {
        let slot = &{{ sweep }}[channel * GROUPS + group];
        if p.accumulates != 0u {
            sum = merged(sum, *slot, IS_ROUGH);
        }
        *slot = sum;
    }
}
#else
@group(0) @binding(3) var<storage, read_write> constants: TemplateConstants;

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let channel = min(thread.index / 32u, p.channels - 1u);
    let first = total_of(thread.index, channel, true);
    let second = total_of(thread.index, channel, false);
    var share = nothing(false);
    if thread.index == 32u * channel {
        let pivot = pivot_of(first);
        let sums = second.floats;
        let per_weight = select(0.0, 1.0 / first.floats.y, first.floats.y > 0.0);
        let shift = sums.x * per_weight;
        let spread = max(sums.z - shift * (2.0 * sums.y - shift * sums.w), 0.0);
        let tilt = select(0.0, (sums.y - shift * sums.w) * per_weight, p.is_weighted != 0u);
        constants.channels[channel] = ChannelConstants(pivot, shift, first.floats.y, sums.w, tilt, i32(second.integers.y));
        let energy = spread + select(sums.w * (pivot + shift) * (pivot + shift), 0.0, p.is_centred != 0u);
        share = Partial(vec4f(spread, sums.w, energy, 0.0), vec4u(first.integers.x, 0u, second.integers.zw));
    }
    let all = reduce(thread.index, share, THREADS, false);
    if thread.index == 0u {
        constants.spread = all.floats.x;
        constants.weight = all.floats.y;
        constants.inverse_norm = select(0.0, 1.0 / sqrt(all.floats.z), all.floats.z > 0.0);
        constants.has_non_finite = all.integers.x;
        constants.squares = all.integers.zw;
    }
}
#endif
