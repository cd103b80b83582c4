// Sums over the scene pixels under a turned template, which is resampled to them: bilinearly, and averaged where it
// shrinks. With w the squared mask, and d and e the scene and template less a pivot each, a workgroup yields its share
// of Σw, then inside the scene Σw, Σwd, Σwe, Σwd², Σwe² and Σwde.
#include "common/grid.wgsl"
#include "common/floats.wgsl"
#include "matching/pose/pose.wgsl"
#from "common/samples.wgsl" import reader
{{ reader(1, "scene", sample) }}
{{ reader(2, "cells", sample) }}
#if masked
@group(0) @binding(3) var<storage> weights: array<f32>;
#endif
@group(0) @binding(4) var<storage> poses: array<Pose>;
@group(0) @binding(5) var<storage, read_write> results: array<mat2x4f>;

struct Params {
    first_group: vec2u,
    channels: u32,
    groups: u32,
    scene_size: vec2u,
    scene_pitch: u32,
    template_size: vec2u,
    template_pitch: u32,
    weight_pitch: u32,
    weight_channels: u32,
    anchor: vec2u, // A kept cell, whose value the sums are taken about.
}

@group(0) @binding(0) var<uniform> p: Params;

const THREADS = 128u;
var<workgroup> partials: array<mat2x4f, THREADS>;

// The mask and the masked template at a place between cells.
fn template_between(at: vec2f, channel: u32, pivot: f32) -> vec2f {
    let part = at - floor(at);
    var sum = vec2f();
#for corner in range(4)
    {
        let step = vec2f({{ corner % 2 }}, {{ corner // 2 }});
        let cell = vec2u(clamp(floor(at) + step, vec2f(), vec2f(p.template_size - 1u)));
        let shares = mix(1.0 - part, part, step);
#if masked
        let m = weights[cell.y * p.weight_pitch + cell.x * p.weight_channels + channel % p.weight_channels];
#else
        let m = 1.0;
#endif
        let value = cells_at(cell.y * p.template_pitch, cell.x * p.channels + channel) - pivot;
        sum += select(vec2f(), shares.x * shares.y * vec2f(m, m * value), m != 0.0);
        sum.x = select(sum.x, -1e30, m == 0.0 && shares.x * shares.y > 0.1);
    }
#endfor
    return sum;
}

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let pose = poses[group_of(thread).y];
    let channel = thread.group.z;
    let turn = turn_of(pose.angle);
    let back = transpose(turn) * (1.0 / pose.scale);
    let half = vec2f(p.template_size) / 2.0;
    let reach = pose.scale * (abs(turn[0]) * half.x + abs(turn[1]) * half.y);
    let corner = vec2i(ceil(pose.centre - reach));
    let size = vec2u(vec2i(pose.centre + reach) - corner + 1);
    let anchor = vec2u(clamp(pose.centre + pose.scale * (turn * (vec2f(p.anchor) + 0.5 - half)), vec2f(), vec2f(p.scene_size - 1u)));
    let pivots = vec2f(
        scene_at(anchor.y * p.scene_pitch, anchor.x * p.channels + channel),
        cells_at(p.anchor.y * p.template_pitch, p.anchor.x * p.channels + channel),
    );
    let parts = clamp(u32(ceil(0.9 / pose.scale)), 1u, 8u);
    // A pixel counts if nearly all of it lies on the template.
    let limit = half - 0.4 / pose.scale;
    var sums = mat2x4f();
    for (var index = group_of(thread).x * THREADS + thread.index; index < size.x * size.y; index += p.groups * THREADS) {
        let at = corner + vec2i(vec2u(index % size.x, index / size.x));
        let offset = back * (vec2f(at) - pose.centre);
        if any(abs(offset) > max(limit, half / 2.0)) {
            continue;
        }
        var resampled = vec2f();
        for (var part = 0u; part < parts * parts; part++) {
            let within = (vec2f(vec2u(part % parts, part / parts)) + 0.5) / f32(parts) - 0.5;
            resampled += template_between(offset + back * within + half - 0.5, channel, pivots.y);
        }
        if resampled.x <= 0.0 {
            continue;
        }
        let m = resampled.x / f32(parts * parts);
        sums[0].x += m * m;
        if all(vec2u(at) < p.scene_size) {
            let d = scene_at(u32(at.y) * p.scene_pitch, u32(at.x) * p.channels + channel) - pivots.x;
            let e = resampled.y / resampled.x;
            sums += mat2x4f(0.0, 1.0, d, e, d * d, e * e, d * e, 0.0) * (m * m);
        }
    }
    partials[thread.index] = sums;
#for stride in [64, 32, 16, 8, 4, 2, 1]
    workgroupBarrier();
    if thread.index < {{ stride }}u {
        partials[thread.index] += partials[thread.index + {{ stride }}u];
    }
#endfor
    if thread.index == 0u {
        results[(group_of(thread).y * p.channels + channel) * p.groups + group_of(thread).x] = partials[0];
    }
}
