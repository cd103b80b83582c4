// Transforms the rows of overlapping scene tiles, taken about the middle of the scene's range.
#include "common/grid.wgsl"
#include "common/floats.wgsl"
#include "matching/correlate/levels.wgsl"
#include "matching/correlate/fft/tiles.wgsl"
#include "matching/correlate/fft/transform.wgsl"

struct Params {
    first_group: vec2u,
    tile: vec2u,
    tile_step: vec2u, // From one tile to the next, which overlap.
    tiles_across: u32,
    size: vec2u,
    plane_pitch: u32,
    plane_size: u32,
    pairs: u32,
    level_bits: u32, // 0 for integer samples.
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage> planes: array<u32>;
@group(0) @binding(2) var<storage, read_write> spectra: array<vec2f>;

@compute @workgroup_size(THREADS, LINES)
fn main(thread: Thread) {
    let t = thread.local.x;
    let y = group_of(thread).x * LINES + thread.local.y;
    let pair = group_of(thread).y;
    let centre = scene_levels().centre;
    #for part in range(2)
    {
        let at = tile_origin(2u * pair + {{ part }}u) + vec2u(t, y);
        let row = thread.group.z * p.plane_size + min(at.y, p.size.y - 1u) * p.plane_pitch;
        let width = select(0u, p.size.x, at.y < p.size.y);
        #for k in range(per_thread)
        {
            let x = at.x + {{ k }}u * THREADS;
            #if wide
            let level = planes[row + x];
            #else
            let level = extractBits(planes[row + x / 4u], x % 4u * 8u, 8u);
            #endif
            v[{{ k }}][{{ part }}] = select(0.0, f32(level) - centre, x < width && level != NO_LEVEL);
        }
        #endfor
    }
    #endfor
    transform(thread.local.y, t);
    let start = ((thread.group.z * p.pairs + pair) * p.tile.y + y) * {{ length }}u + t;
    #for k in range(per_thread)
    spectra[start + {{ k }}u * THREADS] = v[{{ k }}];
    #endfor
}
