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
#if normalises
    maxima_pitch: u32,
#endif
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage> spectra: array<vec2f>;
@group(0) @binding(2) var<storage, read_write> result: array<f32>;
#if normalises
#include "common/floats.wgsl"
#include "matching/correlate/template_constants.wgsl"
@group(0) @binding(3) var<storage> constants: TemplateConstants;
@group(0) @binding(4) var<storage> factors: array<f32>;
// The order key of the best score in each row of each tile.
@group(0) @binding(5) var<storage, read_write> maxima: array<u32>;
var<workgroup> best: array<atomic<u32>, 2 * LINES>;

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
    #if normalises
    if t < 2u {
        atomicStore(&best[2u * thread.local.y + t], 0u);
    }
    #endif
    transform(thread.local.y, t);
    #for part in range(2)
    {
        let origin = origin{{ part }};
        let is_kept = y < p.tile_step.y && origin.y + y < p.block.y;
        let width = select(0u, min(p.tile_step.x, p.block.x - origin.x), is_kept);
        let row = p.result_start + (origin.y + y) * p.result_pitch + origin.x + t;
        var most = -1.0;
        #for k in range(per_thread)
        if t + {{ k }}u * THREADS < width {
            #if normalises
            let score = coefficient(v[{{ k }}][{{ 1 - part }}], factor{{ part }}_{{ k }});
            result[row + {{ k }}u * THREADS] = score;
            most = max(most, select(score, most, is_nan(score)));
            #else
            result[row + {{ k }}u * THREADS] {{ "+=" if accumulates else "=" }} v[{{ k }}][{{ 1 - part }}];
            #endif
        }
        #endfor
        #if normalises
        // One more covers the two zeros.
        atomicMax(&best[2u * thread.local.y + {{ part }}u], order_key(bitcast<u32>(most)) + 1u);
        #endif
    }
    #endfor
    #if normalises
    workgroupBarrier();
    let origin = select(origin0, origin1, t == 1u);
    if t < 2u && y < p.tile_step.y && origin.y + y < p.block.y {
        maxima[(origin.y + y) * p.maxima_pitch + origin.x / p.tile_step.x] = atomicLoad(&best[2u * thread.local.y + t]);
    }
    #endif
}
