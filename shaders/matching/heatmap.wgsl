// Keeps the better of the heatmap and other scores. `source` is "nothing" (which starts it as NaN), "maps" (`count`
// maps of one size) or "coarse" (a pyramid level, enlarged).
#include "common/grid.wgsl"
#include "common/floats.wgsl"
#if source == "coarse"
#include "matching/pose/plane.wgsl"
#elif source == "maps"
#for k in range(count)
@group(0) @binding({{ 10 + k }}) var<storage> map{{ k }}: array<f32>;
#endfor
#endif
@group(0) @binding(1) var<storage, read_write> heat: array<f32>;

struct Params {
    first_group: vec2u,
    size: vec2u,
    heat_start: u32,
    heat_pitch: u32,
#if source == "coarse"
    plane_size: vec2u,
    plane_pitch: u32,
    plane_start: u32,
    shift: vec2f,
    cell: f32, // Pixels for each cell of the level.
#endif
#if source == "maps"
    map_start: u32,
    map_pitch: u32,
    sense: f32, // 1 if the highest is best, −1 if the lowest is.
#endif
}

@group(0) @binding(0) var<uniform> p: Params;

#if source == "maps"
fn better(a: f32, b: f32) -> f32 {
    return select(a, b, is_nan(a) || (!is_nan(b) && (b - a) * p.sense > 0.0));
}
#endif

@compute @workgroup_size(64, 4)
fn main(thread: Thread) {
    let at = position(thread, vec2u(64, 4));
    if any(at >= p.size) {
        return;
    }
    let slot = &heat[p.heat_start + at.y * p.heat_pitch + at.x];
#if source == "coarse"
    *slot = max(*slot, plane_between((vec2f(at) + p.shift + 0.5) / p.cell - 0.5));
#elif source == "maps"
    var best = *slot;
#for k in range(count)
    best = better(best, map{{ k }}[p.map_start + at.y * p.map_pitch + at.x]);
#endfor
    *slot = best;
#else
    *slot = from_bits(NAN_BITS);
#endif
}
