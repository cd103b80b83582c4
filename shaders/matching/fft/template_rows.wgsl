// Transforms the rows of what the scene is correlated with: `p.taps` 0 is the centred template, 1 is u and 2 is m².
#include "common/grid.wgsl"
#include "matching/template_constants.wgsl"
#include "matching/cells.wgsl"
#include "matching/fft/transform.wgsl"

var<storage> constants: TemplateConstants;
var<storage, read_write> spectra: array<vec2f>;

fn tap(channel: u32, own: ChannelConstants, at: vec2u) -> f32 {
    let inside = min(at, p.piece - 1u);
    let m = weight(channel, inside);
    let u = mean_weight(m);
    let centred = fma(m * m, (cell(channel, inside) - own.pivot) - own.shift, -u * own.tilt);
    return select(0.0, select(centred, select(m * m, u, p.taps == 1u), p.taps != 0u), all(at == inside) && m != 0.0);
}

@compute @workgroup_size(THREADS, LINES)
fn main(thread: Thread) {
    let t = thread.local.x;
    let y = group_of(thread).x * LINES + thread.local.y;
    let channel = thread.group.z;
    let own = constants.channels[channel];
    let unit = 1.0 / f32(p.tile.x * p.tile.y);
    #for k in range(per_thread)
    v[{{ k }}] = vec2f(unit * tap(channel, own, vec2u(t + {{ k }}u * THREADS, y)), 0.0);
    #endfor
    transform(thread.local.y, t);
    #for k in range(per_thread)
    spectra[(channel * p.tile.y + y) * {{ length }}u + t + {{ k }}u * THREADS] = v[{{ k }}];
    #endfor
}
