// How well each cell's gradient agrees with each direction, from 0 to 15. The eighth power of the cosine leaves little
// to clutter, where the cosine itself would leave it 0.64. A word has the same cell of the plane's four quarters.
#include "common/grid.wgsl"
#include "matching/shape/field.wgsl"
@group(0) @binding(1) var<storage, read_write> responses: array<u32>;

struct Params {
    first_group: vec2u,
    plane_size: vec2u,
    size: vec2u,
    reach: u32,
    quarter: u32, // The rows of one.
    either_polarity: u32, // The directions then span half a turn.
}

@group(0) @binding(0) var<uniform> p: Params;

@compute @workgroup_size(32, 8)
fn main(thread: Thread) {
    let at = position(thread, vec2u(32, 8));
    if any(at >= p.size) {
        return;
    }
    var across: vec4f;
    var down: vec4f;
#for k in range(4)
    let gradient{{ k }} = gradient_at(vec2i(at + vec2u(0u, {{ k }}u * p.quarter)) - i32(p.reach));
    across[{{ k }}] = gradient{{ k }}.x;
    down[{{ k }}] = gradient{{ k }}.y;
#endfor
    let strength = max(sqrt(across * across + down * down), vec4f(1.0));
    let most = 15.0 * min(strength - 1.0, vec4f(1.0));
    let step = select(6.2831853, 3.14159265, p.either_polarity != 0u) / {{ directions }}.0;
    let turn = mat2x2f(cos(step), sin(step), -sin(step), cos(step));
    var direction = vec2f(1.0, 0.0);
#for k in range(directions)
    {
        let cosine = (across * direction.x + down * direction.y) / strength;
        let square = select(max(cosine, vec4f()), cosine, p.either_polarity != 0u) * cosine;
        let bytes = vec4u(most * square * square * square * square + 0.5);
        responses[({{ k }}u * p.size.y + at.y) * p.size.x + at.x] = bytes.x | (bytes.y << 8u) | (bytes.z << 16u) | (bytes.w << 24u);
        direction = turn * direction;
    }
#endfor
}
