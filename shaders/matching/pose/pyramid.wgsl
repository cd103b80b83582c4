// The scene's luma, or the level before blurred and halved. The result repeats its edge `p.pad` times.
#include "common/grid.wgsl"
#include "common/floats.wgsl"
#if halves
#include "matching/pose/plane.wgsl"
#else
#from "common/samples.wgsl" import reader, LUMA
{{ reader(1, "source", sample) }}
#endif
@group(0) @binding(2) var<storage, read_write> result: array<f32>;

struct Params {
    first_group: vec2u,
    size: vec2u,
    pad: u32,
#if halves
    plane_size: vec2u,
    plane_pitch: u32,
    plane_start: u32,
#endif
#if not halves
    source_pitch: u32,
#endif
}

@group(0) @binding(0) var<uniform> p: Params;

@compute @workgroup_size(32, 8)
fn main(thread: Thread) {
    let padded = position(thread, vec2u(32, 8));
    if any(padded >= p.size + 2u * p.pad) {
        return;
    }
    let at = clamp(vec2i(padded) - i32(p.pad), vec2i(), vec2i(p.size) - 1);
#if halves
#set BINOMIAL = [1, 5, 10, 10, 5, 1]
    var value = 0.0;
#for y in range(6)
    value += {{ BINOMIAL[y] }}.0 / 1024.0 * (0.0
#for x in range(6)
        + {{ BINOMIAL[x] }}.0 * plane_at(2 * at + vec2i({{ x - 2 }}, {{ y - 2 }}))
#endfor
    );
#endfor
#else
    let row = u32(at.y) * p.source_pitch;
    let first = u32(at.x) * {{ channels }}u;
#if channels > 2
    let luma = dot(vec3f(source_at(row, first), source_at(row, first + 1u), source_at(row, first + 2u)), {{ LUMA }});
#elif is_pair
    let luma = (source_at(row, first) + source_at(row, first + 1u)) / 2.0;
#else
    let luma = source_at(row, first);
#endif
    let value = select(0.0, luma, is_finite(luma));
#endif
    result[padded.y * (p.size.x + 2u * p.pad) + padded.x] = value;
}
