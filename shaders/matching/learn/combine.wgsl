// A model's score from its three filters' maps, each in one or two parts. The last two steer it to its best angle.
#include "common/grid.wgsl"
#for k in range(3 * parts)
@group(0) @binding({{ 10 + k }}) var<storage> map{{ k }}: array<f32>;
#endfor

struct Params {
    first_group: vec2u,
    size: vec2u,
    picture_start: vec2f, // Where the picture begins and ends, in cells.
    picture_end: vec2f,
    pitch: u32,
    gain: f32,
    bias: f32,
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage, read_write> scores: array<f32>;

@compute @workgroup_size(64, 4)
fn main(thread: Thread) {
    let at = position(thread, vec2u(64, 4));
    if any(at >= p.size) {
        return;
    }
    let index = at.y * p.pitch + at.x;
    var sums = vec3f();
#for k in range(3 * parts)
    sums[{{ k % 3 }}] += map{{ k }}[index];
#endfor
    // An object that the edge cuts scores for the part that shows, and has half of the rest made up to it.
    let shown = clamp(0.5 + min(vec2f(at) - p.picture_start, p.picture_end - vec2f(at)) / 8.0, vec2f(0.4), vec2f(1.0));
    scores[index] = p.bias + p.gain * inverseSqrt(shown.x * shown.y) * (sums.x + length(sums.yz));
}
