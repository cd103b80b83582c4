// The pixels at a list of places, of which this chunk fills in its own.
#include "common/grid.wgsl"
#include "common/floats.wgsl"
#from "common/samples.wgsl" import reader
{{ reader(1, "source", sample) }}

struct Params {
    first_group: vec2u,
    rows: vec2u,
    count: u32,
    pitch: u32,
    channels: u32,
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(2) var<storage> places: array<vec2u>;
@group(0) @binding(3) var<storage, read_write> values: array<f32>;

@compute @workgroup_size(64)
fn main(thread: Thread) {
    let index = position(thread, vec2u(64, 1)).x;
    let at = places[min(index, p.count - 1u)];
    if index < p.count && at.y >= p.rows.x && at.y < p.rows.y {
        values[thread.group.z * p.count + index] = source_at((at.y - p.rows.x) * p.pitch, at.x * p.channels + thread.group.z);
    }
}
