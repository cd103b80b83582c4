// A linear layer in f32. A workgroup yields 128 rows of 64 outputs, and a thread 8 rows of 4.
#include "network/layer.wgsl"

@group(0) @binding(1) var<storage> source: array<vec4f>;
@group(0) @binding(2) var<storage> weights: array<vec4f>;

// Each step takes 16 inputs.
var<workgroup> rows: array<vec4f, 128 * 4>;
var<workgroup> columns: array<vec4f, 16 * 16>;

@compute @workgroup_size(16, 16)
fn main(thread: Thread) {
    let top = group_of(thread).y * 128u;
    let quad = position(thread, vec2u(16)).x;
#for r in range(8)
    var sum{{ r }} = vec4f();
#endfor
    for (var input = 0u; input < p.inputs; input += 16u) {
#for half in range(2)
        let row{{ half }} = min(top + {{ 64 * half }}u + thread.index / 4u, p.rows - 1u);
        rows[{{ 256 * half }}u + thread.index] = source[(row{{ half }} * p.inputs + input) / 4u + thread.index % 4u];
#endfor
        columns[thread.index] = weights[(input + thread.local.y) * p.quads + min(quad, p.quads - 1u)];
        workgroupBarrier();
#for k in range(4)
        let block{{ k }} = mat4x4f({% for row in range(4) %}columns[{{ 64 * k + 16 * row }}u + thread.local.x], {% endfor %});
    #for r in range(8)
        sum{{ r }} += block{{ k }} * rows[{{ 64 * r + k }}u + 4u * thread.local.y];
    #endfor
#endfor
        workgroupBarrier();
    }
#for r in range(8)
    finish(top + {{ 16 * r }}u + thread.local.y, quad, sum{{ r }});
#endfor
}
