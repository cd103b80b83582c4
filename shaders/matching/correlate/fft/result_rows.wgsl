// Transforms the rows back, and keeps the part of each tile that did not wrap around.
#include "common/grid.wgsl"
#include "matching/correlate/fft/tiles.wgsl"
#include "matching/correlate/fft/transform.wgsl"

struct Params {
    first_group: vec2u,
    tile: vec2u,
    tile_step: vec2u, // From one tile to the next, which overlap.
    tiles_across: u32,
    block: vec2u,
    result_start: u32,
    result_pitch: u32,
    factor_pitch: u32,
    either_polarity: u32, // Light on dark scores as dark on light does.
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage> spectra: array<vec2f>;
@group(0) @binding(2) var<storage, read_write> result: array<f32>;
#if normalises
#include "common/floats.wgsl"
#include "matching/correlate/template_constants.wgsl"
@group(0) @binding(3) var<storage> constants: TemplateConstants;
@group(0) @binding(4) var<storage> factors: array<f32>;

fn coefficient(correlation: f32, factor: f32) -> f32 {
    let score = clamp(correlation * factor, -1.0, 1.0);
    return select(select(score, abs(score), p.either_polarity != 0u), factor, is_nan(factor));
}
#endif

@compute @workgroup_size(THREADS, LINES)
fn main(thread: Thread) {
    let t = thread.local.x;
    let y = group_of(thread).x * LINES + thread.local.y;
    let pair = group_of(thread).y;
    let start = (pair * p.tile.y + y) * {{ length }}u + t;
    #for k in range(per_thread)
    v[{{ k }}] = spectra[start + {{ k }}u * THREADS];
    #endfor
    #for part in range(2)
    let origin{{ part }} = tile_origin(2u * pair + {{ part }}u);
    // Loaded now, they arrive while the transform runs.
    #for k in range(per_thread) if normalises
    let factor{{ part }}_{{ k }} = constants.inverse_norm
        * factors[(origin{{ part }}.y + y) * p.factor_pitch + origin{{ part }}.x + min(t + {{ k }}u * THREADS, p.tile_step.x)];
    #endfor
    #endfor
    transform(thread.local.y, t);
    #for part in range(2)
    {
        let origin = origin{{ part }};
        let is_kept = y < p.tile_step.y && origin.y + y < p.block.y;
        let width = select(0u, min(p.tile_step.x, p.block.x - origin.x), is_kept);
        let row = p.result_start + (origin.y + y) * p.result_pitch + origin.x + t;
        #for k in range(per_thread)
        if t + {{ k }}u * THREADS < width {
            #if normalises
            result[row + {{ k }}u * THREADS] = coefficient(v[{{ k }}][{{ 1 - part }}], factor{{ part }}_{{ k }});
            #else
            result[row + {{ k }}u * THREADS] {{ "+=" if accumulates else "=" }} v[{{ k }}][{{ 1 - part }}];
            #endif
        }
        #endfor
    }
    #endfor
}
