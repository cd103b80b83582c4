// The one channel that an alignment fits: a weighted sum, without hot pixels and without the camera's own pattern.
#include "common/grid.wgsl"
#include "common/floats.wgsl"
#from "common/samples.wgsl" import reader
{{ reader(1, "source", source_type) }}
@group(0) @binding(2) var<storage, read_write> result: array<f32>;
#if has_pattern
@group(0) @binding(3) var<storage> pattern: array<f32>;
#endif

struct Params {
    first_group: vec2u,
    size: vec2u,
    weights: vec4f,
    top: u32, // The row of the picture that is the first to be written.
    rows: vec2u, // The first and last row of the source that are bound.
    sharpness: f32, // A spike stands out from its neighbours by more than this many times their range.
    source_pitch: u32,
    result_pitch: u32,
    result_start: u32,
    pattern_start: u32,
}

@group(0) @binding(0) var<uniform> p: Params;

fn grey(x: i32, y: i32) -> f32 {
    let row = (u32(clamp(y, i32(p.rows.x), i32(p.rows.y))) - p.rows.x) * p.source_pitch;
    let first = u32(clamp(x, 0, i32(p.size.x) - 1)) * {{ channels }}u;
    var sum = 0.0;
#for channel in range(channels)
    // A channel without weight may hold NaN.
    if p.weights[{{ channel }}] != 0.0 {
        sum += p.weights[{{ channel }}] * source_at(row, first + {{ channel }}u);
    }
#endfor
    return sum;
}

@compute @workgroup_size(64, 4)
fn main(thread: Thread) {
    let at = position(thread, vec2u(64, 4));
    if any(at >= p.size) {
        return;
    }
    let centre = vec2i(at + vec2u(0, p.top));
    var value = grey(centre.x, centre.y);
    var is_known = is_finite(value);
    // These are the two highest neighbours and the two lowest. The second of each is used, so a pair is a spike too.
    var high = vec2f(-3e38);
    var low = vec2f(3e38);
#for k in range(9) if k != 4
    let near{{ k }} = grey(centre.x + {{ k % 3 }} - 1, centre.y + {{ k // 3 }} - 1);
    is_known &= is_finite(near{{ k }});
    high = vec2f(max(high.x, near{{ k }}), max(high.y, min(high.x, near{{ k }})));
    low = vec2f(min(low.x, near{{ k }}), min(low.y, max(low.x, near{{ k }})));
#endfor
    let usual = clamp(value, low.y, high.y);
    if is_known && p.sharpness > 0.0 && abs(value - usual) > p.sharpness * (high.y - low.y) {
        value = usual;
    }
#if has_pattern
    value -= pattern[p.pattern_start + at.y * p.result_pitch + at.x];
#endif
    result[p.result_start + at.y * p.result_pitch + at.x] = value;
}
