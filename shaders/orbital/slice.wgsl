// One pixel of a slice a thread. A density adds to that of the bands before; an error leaves the value for exact.wgsl.
#include "common/grid.wgsl"
#include "orbital/evaluate.wgsl"

struct Params {
    first_group: vec2u,
#include "orbital/set_params.wgsl"
    corner: vec4f,
    across: vec4f,
    down: vec4f,
    turn: vec2f, // A complex factor for every value.
    size: vec2u,
    start: u32,
    pitch: u32,
    band: u32,
}

@group(0) @binding(0) var<uniform> p: Params;

#if show == "error"
@group(0) @binding(1) var<storage, read_write> values: array<vec2f>;
#else
@group(0) @binding(2) var<storage, read_write> image: array<f32>;
#endif

@compute @workgroup_size(16, 8)
fn main(thread: Thread) {
    let at = position(thread, vec2u(16, 8));
    if any(at >= p.size) {
        return;
    }
    let jet = evaluate(p.band, p.corner + f32(at.x) * p.across + f32(at.y) * p.down);
    let value = turned(jet.value, p.turn);
    let pixel = p.start + at.y * p.pitch + at.x;
#if show == "error"
    values[at.y * p.size.x + at.x] = value;
#elif show == "value"
    image[pixel] = value.x;
#elif show == "density"
    image[pixel] = select(image[pixel], 0.0, p.band == 0u) + dot(value, value);
#elif show == "phase"
    image[pixel] = select(atan2(value.y, value.x), select(0.0, TAU / 2.0, value.x < 0.0), value.y == 0.0);
#elif show == "gradient"
    let squares = jet.x * jet.x + jet.y * jet.y + jet.z * jet.z;
    image[pixel] = sqrt({{ "squares.x + squares.y" if complex else "squares" }});
#else
    image[pixel] = turned(jet.laplacian, p.turn).x;
#endif
}
