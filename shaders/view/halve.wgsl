// Each pixel from the four that it covers, as f32.
#include "view/gather.wgsl"

struct Params {
    first_group: vec2u,
    size: vec2u,
    source_start: u32,
    source_pitch: u32,
    result_start: u32,
    result_pitch: u32,
    last: vec2u, // The source's last column and row.
    averages: u32,
    sense: f32, // 1 if the highest is best, −1 if the lowest is.
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage, read_write> result: array<f32>;

@compute @workgroup_size(64, 4)
fn main(thread: Thread) {
    let at = position(thread, vec2u(64, 4));
    if any(at >= p.size) {
        return;
    }
    var all = Gathered();
#for k in range(4)
    let from{{ k }} = min(2u * at + vec2u({{ k % 2 }}, {{ k // 2 }}), p.last);
    all = gather(all, p.source_start + from{{ k }}.y * p.source_pitch, from{{ k }}.x, 1.0);
#endfor
#for channel in range(channels)
    result[p.result_start + at.y * p.result_pitch + at.x * {{ channels }}u + {{ channel }}u] =
        select(from_bits(NAN_BITS), all.value[{{ channel }}] / all.weight, all.weight > 0.0);
#endfor
}
