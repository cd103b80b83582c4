// Counts each channel's finite samples in 256 bins.
#include "common/grid.wgsl"
#include "common/floats.wgsl"
#from "common/samples.wgsl" import reader
{{ reader(1, "source", sample) }}

struct Params {
    first_group: vec2u,
    size: vec2u,
    pitch: u32,
    channels: u32,
    low: f32,
    density: f32, // Bins for each unit of value.
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(2) var<storage, read_write> counts: array<atomic<u32>>;
var<workgroup> group_counts: array<atomic<u32>, 256>;

@compute @workgroup_size(64, 4)
fn main(thread: Thread) {
    atomicStore(&group_counts[thread.index], 0u);
    workgroupBarrier();
    let at = position(thread, vec2u(64, 4)) * vec2u(1, {{ rows }});
    for (var y = at.y; y < min(at.y + {{ rows }}u, p.size.y) && at.x < p.size.x; y++) {
        let value = source_at(y * p.pitch, at.x * p.channels + thread.group.z);
        if is_finite(value) {
            atomicAdd(&group_counts[u32(clamp((value - p.low) * p.density, 0.0, 255.0))], 1u);
        }
    }
    workgroupBarrier();
    atomicAdd(&counts[256u * thread.group.z + thread.index], atomicLoad(&group_counts[thread.index]));
}
