// Sums the responses under a run of poses at sixteen places: four rows in each quarter of the plane. Each layer keeps
// its best mean, with the pose's tag in the low bits: positive floats sort as their bits do.
#include "common/grid.wgsl"

struct Params {
    first_group: vec2u,
    size: vec2u,
    quarter: u32,
    pitch: u32,
    layer_pitch: u32,
}

@group(0) @binding(0) var<uniform> p: Params;

// Poses of one layer, whose tags and taps follow each other.
struct Run {
    first_taps: u32,
    taps_each: u32, // A multiple of 16.
    poses: u32,
    first_tag: u32,
    layer_start: u32,
}

@group(0) @binding(1) var<storage> responses: array<u32>;
@group(0) @binding(2) var<storage> taps: array<vec4u>;
@group(0) @binding(3) var<storage> runs: array<Run>;
@group(0) @binding(4) var<storage, read_write> layers: array<atomic<u32>>;
@group(0) @binding(5) var<storage, read_write> best: array<atomic<u32>>;

fn column_at(index: u32) -> vec4u {
    return vec4u(responses[index], responses[index + p.pitch], responses[index + 2u * p.pitch], responses[index + 3u * p.pitch]);
}

@compute @workgroup_size(32, 2)
fn main(thread: Thread) {
    let at = position(thread, vec2u(32, 2)) * vec2u(1, 4);
    if at.x >= p.size.x || at.y >= p.quarter {
        return;
    }
    let run = runs[thread.group.z];
    let corner = at.y * p.pitch + at.x;
    var next = run.first_taps;
    // For each quarter, the best sum above its tag.
    var leaders = array<vec4u, 4>();
    for (var tag = run.first_tag; tag < run.first_tag + run.poses; tag++) {
        // Two quarters each, in sixteen bits.
        var even = vec4u();
        var odd = vec4u();
        for (var tap = 0u; tap < run.taps_each; tap += 16u) {
            var bytes = vec4u();
#for k in range(4)
            let four{{ k }} = corner + taps[next + {{ k }}u];
            bytes += column_at(four{{ k }}.x) + column_at(four{{ k }}.y) + column_at(four{{ k }}.z) + column_at(four{{ k }}.w);
#endfor
            even += bytes & vec4u(0x00ff00ffu);
            odd += (bytes >> vec4u(8u)) & vec4u(0x00ff00ffu);
            next += 4u;
        }
        leaders[0] = max(leaders[0], (even << vec4u(16u)) | vec4u(tag));
        leaders[1] = max(leaders[1], (odd << vec4u(16u)) | vec4u(tag));
        leaders[2] = max(leaders[2], (even & vec4u(0xffff0000u)) | vec4u(tag));
        leaders[3] = max(leaders[3], (odd & vec4u(0xffff0000u)) | vec4u(tag));
    }
    for (var place = 0u; place < 16u; place++) {
        let row = at.y + place % 4u;
        let y = place / 4u * p.quarter + row;
        let leader = leaders[place / 4u][place % 4u];
        if row < p.quarter && y < p.size.y && leader > 0xffffu {
            let bits = bitcast<u32>(f32(leader >> 16u) / f32(15u * run.taps_each));
            atomicMax(&layers[run.layer_start + y * p.layer_pitch + at.x], insertBits(bits, leader, 0u, {{ tag_bits }}u));
            atomicMax(&best[y * p.size.x + at.x], bits);
        }
    }
}
