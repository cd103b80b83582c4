// Weighted sums along rows or down columns. Along rows, the weights may have several rows of their own.
//
// A thread keeps a tile of eight results in registers, and walks its inputs four at a time, so that each load serves
// eight sums. A position is a pixel along a row, and four neighbouring samples down a column.
#include "common/grid.wgsl"
#include "neighbourhood/border.wgsl"
#from "common/samples.wgsl" import unpack, BITS
#set quad_words = BITS[sample] // 8
#set lanes = channels if along_rows else 4

struct Params {
    first_group: vec2u,
    source_size: vec2u,
    origin: vec2u,
    block: vec2u,
    lead: vec2u, // How far before its first result a thread's inputs begin.
    steps: u32, // Groups of four inputs. A row of weights has two groups more.
    weight_rows: u32,
    source_pitch: u32,
    result_start: u32,
    result_pitch: u32,
    outside: f32, // The constant border's value.
    total: f32, // Of the weights.
}

alias Lanes = {{ "f32" if lanes == 1 else "vec" ~ lanes ~ "f" }};

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage> source: array<{{ {1: "u32", 2: "vec2u", 4: "vec4u"}[quad_words] }}>;
// Input k of a step counts for result r by the weight at 4 step + k − r + 8.
@group(0) @binding(2) var<storage> weights: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> result: array<vec4f>;

// Four samples, from a folded row.
fn quad_at(row: u32, quad: u32) -> vec4f {
    let words = vec4u(source[select(row, 0u, is_outside(row)) * (p.source_pitch / {{ quad_words }}u) + quad]{{ ".xyxy" if quad_words == 2 else "" }});
    let samples = vec4f(
#for k in range(4)
        f32({{ unpack(sample, "words[" ~ (k * quad_words // 4) ~ "]", (k % (4 // quad_words)) ~ "u") }}),
#endfor
    );
    return select(samples, vec4f(p.outside), is_outside(row));
}

#if along_rows
fn pixel_at(row: u32, x: i32) -> Lanes {
    let column = fold(x, p.source_size.x);
    let first = select(column, 0u, is_outside(column)) * {{ channels }}u;
    let pixel = Lanes(
    #for channel in range(channels)
        quad_at(row, (first + {{ channel }}u) / 4u)[(first + {{ channel }}u) % 4u],
    #endfor
    );
    return select(pixel, Lanes(p.outside), is_outside(column));
}

// `at.x` is a multiple of four.
fn four_from(at: vec2i) -> array<Lanes, 4> {
    let row = fold(at.y, p.source_size.y);
    if at.x < 0 || at.x + 4 > i32(p.source_size.x) {
        return array<Lanes, 4>({% for k in range(4) %}pixel_at(row, at.x + {{ k }}), {% endfor %});
    }
    #for k in range(channels)
    let quad{{ k }} = quad_at(row, u32(at.x) / 4u * {{ channels }}u + {{ k }}u);
    #endfor
    return array<Lanes, 4>(
    #for k in range(4)
        Lanes({% for s in range(k * channels, (k + 1) * channels) %}quad{{ s // 4 }}[{{ s % 4 }}], {% endfor %}),
    #endfor
    );
}

const NEXT_FOUR = vec2i(4, 0);
#else
fn four_from(at: vec2i) -> array<Lanes, 4> {
    return array<Lanes, 4>(
    #for k in range(4)
        quad_at(fold(at.y + {{ k }}, p.source_size.y), u32(at.x)),
    #endfor
    );
}

const NEXT_FOUR = vec2i(0, 4);
#endif

#macro accumulate(skips_zeros)
    #for r in range(8)
        #for k in range(4)
            #set weight = "near" ~ ((k - r + 8) // 4) ~ "[" ~ ((k - r + 8) % 4) ~ "]"
            #set input = "(inputs[" ~ k ~ "] - centres" ~ (r // 4) ~ "[" ~ (r % 4) ~ "])" if is_relative else "inputs[" ~ k ~ "]"
            #set added = "part" ~ r ~ " + " ~ weight ~ " * " ~ input
            part{{ r }} = {{ "select(part" ~ r ~ ", " ~ added ~ ", " ~ weight ~ " != 0.0)" if skips_zeros else added }};
        #endfor
    #endfor
#endmacro

@compute @workgroup_size(32, 4)
fn main(thread: Thread) {
#if along_rows
    let at = position(thread, vec2u(32, 4)) * vec2u(8, 1);
    let extent = p.block;
    let first = vec2i(p.origin + at);
#else
    let at = position(thread, vec2u(32, 4)) * vec2u(1, 8);
    let extent = vec2u((p.block.x * {{ channels }}u + 3u) / 4u, p.block.y);
    let first = vec2i(vec2u(p.origin.x / 4u * {{ channels }}u, p.origin.y) + at);
#endif
    if any(at >= extent) {
        return;
    }
#if is_relative
    // A derivative of a bright picture would be lost in rounding, so each input is taken less its result's own.
    let centres0 = four_from(first);
    let centres1 = four_from(first + NEXT_FOUR);
#endif
#for r in range(8)
    var sum{{ r }} = {{ "p.total * centres" ~ (r // 4) ~ "[" ~ (r % 4) ~ "]" if is_relative else "Lanes()" }};
#endfor
    for (var row = 0u; row < {{ "p.weight_rows" if has_rows else "1u" }}; row++) {
#for r in range(8)
        var part{{ r }} = Lanes();
#endfor
        let start = row * (p.steps + 2u);
        var near0 = weights[start];
        var near1 = weights[start + 1u];
        var place = first - vec2i(p.lead) + vec2i(0, i32(row));
        for (var step = 0u; step < p.steps; step++) {
            let near2 = weights[start + step + 2u];
            let inputs = four_from(place);
#if may_hold_nan
            // NaN times zero is NaN, which would spread past the filter's reach.
            if any(near0 == vec4f()) || any(near1 == vec4f()) || any(near2 == vec4f()) {
{{ accumulate(true) }}
            } else {
{{ accumulate(false) }}
            }
#else
{{ accumulate(false) }}
#endif
            near0 = near1;
            near1 = near2;
            place += NEXT_FOUR;
        }
#for r in range(8)
        sum{{ r }} += part{{ r }};
#endfor
    }

    let row_start = (p.result_start + at.y * p.result_pitch) / 4u;
#if along_rows
    #for quad in range(2 * channels)
    result[row_start + at.x / 4u * {{ channels }}u + {{ quad }}u] = vec4f(
        #for s in range(4 * quad, 4 * quad + 4)
        sum{{ s // channels }}{{ "[" ~ (s % channels) ~ "]" if channels > 1 else "" }},
        #endfor
    );
    #endfor
#else
    #for r in range(8)
    if at.y + {{ r }}u < extent.y {
        result[row_start + {{ r }}u * (p.result_pitch / 4u) + at.x] = sum{{ r }};
    }
    #endfor
#endif
}
