// Transforms the rows of the centred template.
#include "common/grid.wgsl"
#include "matching/correlate/template_constants.wgsl"
#include "matching/correlate/cells.wgsl"
#include "matching/correlate/fft/transform.wgsl"

struct Params {
    first_group: vec2u,
    tile: vec2u,
    piece: vec2u,
    cell_pitch: u32,
    cell_plane: u32,
    weight_plane: u32, // 0 if all channels share their weights.
    is_centred: u32,
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage> constants: TemplateConstants;
@group(0) @binding(2) var<storage, read_write> spectra: array<vec2f>;

fn tap(channel: u32, terms: ChannelConstants, at: vec2u) -> f32 {
    let inside = min(at, p.piece - 1u);
    let centred = (cell(channel, inside) - terms.pivot) - terms.shift;
    return select(0.0, centred, all(at == inside) && weight(channel, inside) != 0.0);
}

@compute @workgroup_size(THREADS, LINES)
fn main(thread: Thread) {
    let t = thread.local.x;
    let y = group_of(thread).x * LINES + thread.local.y;
    let channel = thread.group.z;
    let terms = constants.channels[channel];
    let unit = 1.0 / f32(p.tile.x * p.tile.y);
    #for k in range(per_thread)
    v[{{ k }}] = vec2f(unit * tap(channel, terms, vec2u(t + {{ k }}u * THREADS, y)), 0.0);
    #endfor
    transform(thread.local.y, t);
    #for k in range(per_thread)
    spectra[(channel * p.tile.y + y) * {{ length }}u + t + {{ k }}u * THREADS] = v[{{ k }}];
    #endfor
}
