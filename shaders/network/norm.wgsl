// Layer normalisation. A workgroup takes 8 rows, with 16 threads for each.
#include "common/grid.wgsl"
#include "network/activation.wgsl"
#include "network/result.wgsl"

struct Params {
    first_group: vec2u,
    rows: u32,
    quads: u32,
    epsilon: f32,
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage> source: array<vec4f>;
@group(0) @binding(2) var<storage> gain: array<vec4f>;
@group(0) @binding(3) var<storage> bias: array<vec4f>;

var<workgroup> partials: array<f32, 16 * 8>;

fn mean_of_row(thread: Thread, own: vec4f) -> f32 {
    partials[thread.index] = dot(own, vec4f(1.0));
    workgroupBarrier();
    let sum = {% for lane in range(16) %}partials[16u * thread.local.y + {{ lane }}u] + {% endfor %}0.0;
    workgroupBarrier();
    return sum / f32(4u * p.quads);
}

@compute @workgroup_size(16, 8)
fn main(thread: Thread) {
    let row = 8u * group_of(thread).x + thread.local.y;
    let start = min(row, p.rows - 1u) * p.quads;
    var sum = vec4f();
    for (var quad = thread.local.x; quad < p.quads; quad += 16u) {
        sum += source[start + quad];
    }
    let mean = mean_of_row(thread, sum);
    var squares = vec4f();
    for (var quad = thread.local.x; quad < p.quads; quad += 16u) {
        let centred = source[start + quad] - mean;
        squares += centred * centred;
    }
    let scale = inverseSqrt(mean_of_row(thread, squares) + p.epsilon);
    for (var quad = thread.local.x; quad < p.quads && row < p.rows; quad += 16u) {
        store(start + quad, activated((source[start + quad] - mean) * scale * gain[quad] + bias[quad]));
    }
}
