// The role "forward" finishes a spectrum. The others go forward (unless a `shared` scene already has), multiply, sum
// the planes and come back, all without leaving the workgroup. The result has its real and imaginary parts swapped.
#include "common/grid.wgsl"
#include "matching/correlate/fft/transform.wgsl"

struct Params {
    first_group: vec2u,
    tile: vec2u,
    rows: u32,
#if role != "forward"
    planes: u32,
    pairs: u32,
#endif
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage, read_write> spectra: array<vec2f>;
#if role != "forward"
@group(0) @binding(2) var<storage> taps: array<vec2f>;
#if shared
@group(0) @binding(3) var<storage> scene: array<vec2f>;
#endif
#endif

@compute @workgroup_size(LINES, THREADS)
fn main(thread: Thread) {
    let t = thread.local.y;
    let top = t * p.tile.x + group_of(thread).x * LINES + thread.local.x;
    let step = THREADS * p.tile.x;
    let area = p.tile.x * {{ length }}u;
    let start = group_of(thread).y * area + top;
    #if role == "forward"
        #for k in range(per_thread)
    v[{{ k }}] = select(vec2f(), spectra[start + {{ k }}u * step], t + {{ k }}u * THREADS < p.rows);
        #endfor
    transform(thread.local.x, t);
        #for k in range(per_thread)
    spectra[start + {{ k }}u * step] = v[{{ k }}];
        #endfor
    #else
    var sum: array<vec2f, {{ per_thread }}>;
        #if role == "planes"
    for (var plane = 0u; plane < p.planes; plane++) {
        #else
    {
        let plane = 0u;
        #endif
        #for k in range(per_thread)
        v[{{ k }}] = {{ "scene" if shared else "spectra" }}[plane * p.pairs * area + start + {{ k }}u * step];
        #endfor
        #if not shared
        transform(thread.local.x, t);
        #endif
        #for k in range(per_thread)
        sum[{{ k }}] {{ "+=" if role == "planes" else "=" }} times(v[{{ k }}].yx, taps[plane * area + top + {{ k }}u * step]);
        #endfor
    }
    v = sum;
    transform(thread.local.x, t);
        #for k in range(per_thread)
    if t + {{ k }}u * THREADS < p.rows {
        spectra[start + {{ k }}u * step] = v[{{ k }}];
    }
        #endfor
    #endif
}
