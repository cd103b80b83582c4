// Takes some plane waves from a run of pixels. Along the run, each wave advances by one multiplication.
#include "common/grid.wgsl"
#include "common/complex.wgsl"

struct Params {
    first_group: vec2u,
    size: vec2u,
    start: u32,
    pitch: u32,
    waves: u32,
}

@group(0) @binding(0) var<uniform> p: Params;

struct Wave {
    at_corner: vec2f,
    step: vec2f,
    // Turns a pixel, across and down.
    turns: vec2f,
}

@group(0) @binding(1) var<storage> waves: array<Wave>;
@group(0) @binding(2) var<storage, read_write> values: array<vec2f>;
@group(0) @binding(3) var<storage, read_write> image: array<f32>;

@compute @workgroup_size(4, 8)
fn main(thread: Thread) {
    let at = position(thread, vec2u(4, 8)) * vec2u({{ run }}, 1);
    if any(at >= p.size) {
        return;
    }
#for k in range(run)
    var sum{{ k }} = vec2f();
#endfor
    for (var index = 0u; index < p.waves; index++) {
        let wave = waves[index];
        var term = times(wave.at_corner, phase(dot(wave.turns, vec2f(at))));
#for k in range(run)
        sum{{ k }} += term;
        term = times(term, wave.step);
#endfor
    }
#for k in range(run)
    if at.x + {{ k }}u < p.size.x {
        let left = &values[at.y * p.size.x + at.x + {{ k }}u];
        *left -= sum{{ k }};
        image[p.start + at.y * p.pitch + at.x + {{ k }}u] = length(*left);
    }
#endfor
}
