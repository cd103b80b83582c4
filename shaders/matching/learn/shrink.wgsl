// The mean colour under each square of a coarser grid, as lightness and two colour differences.
// Beyond the picture, its edge is repeated.
#include "common/grid.wgsl"
#include "common/floats.wgsl"
#include "matching/learn/gaps.wgsl"
#from "common/samples.wgsl" import reader
{{ reader(1, "source", sample) }}

struct Params {
    first_group: vec2u,
    size: vec2u,
    origin: vec2f, // The middle of the first square, with pixel edges at whole numbers.
    first: vec2i, // The first pixel that is read, and the last.
    last: vec2i,
    top: i32, // The first row that `source` holds.
    step: f32,
    stride: i32, // Above 1 for squares so large that a sample of their pixels will do.
    gain: vec4f,
    source_pitch: u32,
    result_start: u32,
    result_pitch: u32,
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(2) var<storage, read_write> result: array<f32>;

fn is_data(value: f32) -> bool {
    return is_finite(value) && abs(value) < LARGEST_SAMPLE;
}

// The colour and 1, or zeros where there is no data.
fn colour_at(pixel: vec2i) -> vec4f {
    let at = clamp(pixel, p.first, p.last);
    let row = u32(at.y - p.top) * p.source_pitch;
    let first = u32(at.x) * {{ channels }}u;
#if channels > 2
    let rgb = vec3f(source_at(row, first), source_at(row, first + 1u), source_at(row, first + 2u));
    let is_known = is_data(rgb.r) && is_data(rgb.g) && is_data(rgb.b);
    let colour = vec3f((rgb.r + rgb.g + rgb.b) / 3.0, (rgb.r - rgb.g) / 2.0, (rgb.r + rgb.g) / 4.0 - rgb.b / 2.0);
#elif is_pair
    let pair = vec2f(source_at(row, first), source_at(row, first + 1u));
    let is_known = is_data(pair.x) && is_data(pair.y);
    let colour = vec3f(pair.x + pair.y, pair.x - pair.y, 0.0) / 2.0;
#else
    let colour = vec3f(source_at(row, first), 0.0, 0.0);
    let is_known = is_data(colour.x);
#endif
    return select(vec4f(), vec4f(colour * p.gain.xyz, 1.0), is_known);
}

@compute @workgroup_size(32, 4)
fn main(thread: Thread) {
    let at = position(thread, vec2u(32, 4));
    if any(at >= p.size) {
        return;
    }
    let middle = p.origin + vec2f(at) * p.step;
    let low = middle - max(p.step, 1.0) / 2.0;
    let high = middle + max(p.step, 1.0) / 2.0;
    // About one of the pixels, so that a flat picture stays exactly flat.
    let pivot = colour_at(vec2i(floor(middle))).xyz;
    let area = (high - low).x * (high - low).y;
    var sum = vec4f();
    for (var y = i32(floor(low.y)); f32(y) < high.y; y += p.stride) {
        let height = (min(f32(y + 1), high.y) - max(f32(y), low.y)) / area;
        for (var x = i32(floor(low.x)); f32(x) < high.x; x += p.stride) {
            let colour = colour_at(vec2i(x, y));
            sum += colour.w * height * (min(f32(x + 1), high.x) - max(f32(x), low.x)) * vec4f(colour.xyz - pivot, 1.0);
        }
    }
    let mean = select(vec3f(GAP), pivot + sum.xyz / sum.w, sum.w > 0.0);
#for channel in range(3)
    result[p.result_start + at.y * p.result_pitch + 3u * at.x + {{ channel }}u] = mean[{{ channel }}];
#endfor
}
