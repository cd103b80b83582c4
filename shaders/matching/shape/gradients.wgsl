// Scharr's gradient of one level's luma, in 64ths of the weakest that counts, as two i16 in a word. Not every
// adapter can pack f16.
#include "common/grid.wgsl"
#include "matching/pose/plane.wgsl"
@group(0) @binding(1) var<storage, read_write> gradients: array<u32>;

struct Params {
    first_group: vec2u,
    plane_size: vec2u,
    plane_pitch: u32,
    plane_start: u32,
    weak: f32,
}

@group(0) @binding(0) var<uniform> p: Params;

// A thread has four cells, one below the other.
@compute @workgroup_size(32, 4)
fn main(thread: Thread) {
    let at = position(thread, vec2u(32, 4)) * vec2u(1, 4);
    if any(at >= p.plane_size) {
        return;
    }
#for r in range(6)
    let row{{ r }} = vec3f(
        #for x in [-1, 0, 1]
        plane_at(vec2i(at) + vec2i({{ x }}, {{ r - 1 }})),
        #endfor
    );
#endfor
    let weights = vec3f(3.0, 10.0, 3.0) * (64.0 / 32.0 / p.weak);
#for r in range(4)
    if at.y + {{ r }}u < p.plane_size.y {
        let rises = vec3f(row{{ r }}.z - row{{ r }}.x, row{{ r + 1 }}.z - row{{ r + 1 }}.x, row{{ r + 2 }}.z - row{{ r + 2 }}.x);
        let gradient = vec2f(dot(weights, rises), dot(weights, row{{ r + 2 }} - row{{ r }}));
        let excess = max(max(abs(gradient.x), abs(gradient.y)) / 32767.0, 1.0);
        let halves = bitcast<vec2u>(vec2i(round(gradient / excess)));
        gradients[(at.y + {{ r }}u) * p.plane_size.x + at.x] = (halves.x & 0xffffu) | (halves.y << 16u);
    }
#endfor
}
