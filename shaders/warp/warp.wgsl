// Resamples under a shift, turn and scale, by the quintic through six samples a side. One word of the result a thread.
#include "common/grid.wgsl"
#include "common/floats.wgsl"
#from "common/samples.wgsl" import reader, BITS
{{ reader(1, "source", source_type) }}
@group(0) @binding(2) var<storage, read_write> result: array<u32>;

struct Params {
    first_group: vec2u,
    size: vec2u,
    whole: vec2i, // Where the block's first pixel comes from: whole pixels.
    part: vec2f, // And the rest.
    turn: vec2f, // One step to the right, in the source.
    last: vec2i, // The source's last column and row.
    rows: vec2i, // The first and last that are bound.
    limits: vec2f, // Of an integer result.
    margin: f32, // This much of the source's rim counts as outside it.
    outside: u32,
    source_pitch: u32,
    result_start: u32,
    result_pitch: u32,
}

@group(0) @binding(0) var<uniform> p: Params;

#set DIVISORS = [-120, 24, -12, 12, -24, 120]

fn resampled(index: u32, y: u32) -> f32 {
    let moved = mat2x2f(p.turn, vec2f(-p.turn.y, p.turn.x)) * vec2f(f32(index / {{ channels }}u), f32(y));
    // Fractions are kept apart from whole pixels, so that a shift is as exact far from the corner as near it.
    let fractions = moved - floor(moved) + p.part;
    let cell = p.whole + vec2i(floor(moved)) + vec2i(floor(fractions));
    let t = fractions - floor(fractions);
    if any(vec2f(cell) + t < vec2f(p.margin - 0.5)) || any(vec2f(cell - p.last) + t > vec2f(0.5 - p.margin)) {
        return from_bits(p.outside);
    }
#for k in range(6)
    let weight{{ k }} = vec2f(1.0 / {{ DIVISORS[k] }}.0){% for j in range(6) if j != k %} * (t + 2.0 - {{ j }}.0){% endfor %};
    let column{{ k }} = u32(clamp(cell.x + {{ k - 2 }}, 0, p.last.x)) * {{ channels }}u + index % {{ channels }}u;
    let row{{ k }} = u32(clamp(cell.y + {{ k - 2 }}, p.rows.x, p.rows.y) - p.rows.x) * p.source_pitch;
#endfor
    var sum = 0.0;
#for down in range(6)
    sum += weight{{ down }}.y * (0.0{% for k in range(6) %} + weight{{ k }}.x * source_at(row{{ down }}, column{{ k }}){% endfor %});
#endfor
    return sum;
}

@compute @workgroup_size(32, 4)
fn main(thread: Thread) {
    let at = position(thread, vec2u(32, 4));
    if any(at >= p.size) {
        return;
    }
#if result_type == "f32"
    let word = bitcast<u32>(resampled(at.x, at.y));
#else
    const BITS = {{ BITS[result_type] }}u;
    var word = 0u;
    for (var place = 0u; place < 32u / BITS; place++) {
        let value = clamp(round(resampled(at.x * (32u / BITS) + place, at.y)), p.limits.x, p.limits.y);
        word |= (bitcast<u32>(i32(value)) & ((1u << BITS) - 1u)) << (place * BITS);
    }
#endif
    result[p.result_start + at.y * p.result_pitch + at.x] = word;
}
