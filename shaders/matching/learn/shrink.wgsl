// The mean colour under each square of a coarser grid, as lightness and two colour differences.
#include "common/grid.wgsl"
#include "common/floats.wgsl"
#from "common/samples.wgsl" import reader
{{ reader(1, "source", sample) }}

struct Params {
    first_group: vec2u,
    size: vec2u,
    origin: vec2f, // The middle of the first square, with pixel edges at whole numbers.
    source_size: vec2i,
    rows: vec2i, // The first and last that `source` holds.
    step: f32,
    stride: i32, // Above 1 for squares so large that a sample of their pixels will do.
    background: vec4f, // The colour where no sample is finite, and beyond the picture if `is_on_background`.
    gain: vec4f,
    is_on_background: u32,
    source_pitch: u32,
    result_start: u32,
    result_pitch: u32,
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(2) var<storage, read_write> result: array<f32>;

fn colour_at(pixel: vec2i) -> vec3f {
    let mirrored = min(max(pixel, -1 - pixel), 2 * p.source_size - 1 - pixel);
    let row = u32(clamp(mirrored.y, p.rows.x, p.rows.y) - p.rows.x) * p.source_pitch;
    let first = u32(clamp(mirrored.x, 0, p.source_size.x - 1)) * {{ channels }}u;
#if channels > 2
    let rgb = vec3f(source_at(row, first), source_at(row, first + 1u), source_at(row, first + 2u));
    let is_known = is_finite(rgb.r) && is_finite(rgb.g) && is_finite(rgb.b);
    let colour = vec3f((rgb.r + rgb.g + rgb.b) / 3.0, (rgb.r - rgb.g) / 2.0, (rgb.r + rgb.g) / 4.0 - rgb.b / 2.0);
#elif is_pair
    let pair = vec2f(source_at(row, first), source_at(row, first + 1u));
    let is_known = is_finite(pair.x) && is_finite(pair.y);
    let colour = vec3f(pair.x + pair.y, pair.x - pair.y, 0.0) / 2.0;
#else
    let colour = vec3f(source_at(row, first), 0.0, 0.0);
    let is_known = is_finite(colour.x);
#endif
    let is_beyond = p.is_on_background != 0u && any(mirrored != pixel);
    return select(p.background.xyz, colour * p.gain.xyz, is_known && !is_beyond);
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
    let pivot = colour_at(vec2i(floor(middle)));
    var sum = vec4f();
    for (var y = i32(floor(low.y)); f32(y) < high.y; y += p.stride) {
        let height = min(f32(y + 1), high.y) - max(f32(y), low.y);
        for (var x = i32(floor(low.x)); f32(x) < high.x; x += p.stride) {
            let area = height * (min(f32(x + 1), high.x) - max(f32(x), low.x));
            sum += area * vec4f(colour_at(vec2i(x, y)) - pivot, 1.0);
        }
    }
    let mean = pivot + sum.xyz / sum.w;
#for channel in range(3)
    result[p.result_start + at.y * p.result_pitch + 3u * at.x + {{ channel }}u] = mean[{{ channel }}];
#endfor
}
