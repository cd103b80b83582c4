// One pose a workgroup. Each point looks along its normal for the nearest edge of its own direction, and weighted least
// squares move the pose onto those edges. The score is the share of the points that end up on one. If it `judges`, it
// says which those are instead, and the score tells how closely they fit.
#include "common/grid.wgsl"
#include "matching/shape/field.wgsl"
#include "matching/pose/pose.wgsl"

struct Params {
    first_group: vec2u,
    plane_size: vec2u,
    steps: u32,
    level: u32,
    template_levels: u32,
    radius: f32,
    tolerance: f32, // As a share of the radius.
    either_polarity: u32,
    freedoms: vec2f, // 1 if the angle may vary, and if the scale may.
    angles: vec2f,
    scales: vec2f,
}

@group(0) @binding(0) var<uniform> p: Params;
// The offset, and then the normal.
@group(0) @binding(1) var<storage> points: array<vec4f>;
@group(0) @binding(2) var<storage> point_ranges: array<vec2u>;
@group(0) @binding(3) var<storage, read_write> poses: array<Pose>;
#if judges
@group(0) @binding(4) var<storage, read_write> found: array<u32>;
// Point i is bit i / 32 of word i % 32.
var<workgroup> words: array<atomic<u32>, 32>;
#endif

const THREADS = {{ threads }}u;
const FAR = 100.0;
// Edges that are no stronger than this may be noise, and pull less.
const FAINT = 4.0;
// Of 23 degrees.
const LEAST_COSINE = 0.92;
var<workgroup> partials: array<vec4f, 6 * THREADS>;
var<workgroup> totals: array<vec4f, 6>;

fn gradient_between(at: vec2f) -> vec2f {
    let corner = vec2i(floor(at));
    let part = at - floor(at);
    let upper = mix(gradient_at(corner), gradient_at(corner + vec2i(1, 0)), part.x);
    return mix(upper, mix(gradient_at(corner + vec2i(0, 1)), gradient_at(corner + 1), part.x), part.y);
}

// How far along the normal the nearest edge lies, within a cell and a half, and its strength.
fn edge_near(at: vec2f, normal: vec2f) -> vec2f {
#for k in range(5)
    let gradient{{ k }} = gradient_between(at + {{ k - 2 }}.0 * normal);
    let along{{ k }} = dot(gradient{{ k }}, normal);
#endfor
    var nearest = vec2f(FAR, 0.0);
#for k in [1, 2, 3]
    {
        let rises = vec3f(along{{ k - 1 }}, along{{ k }}, along{{ k + 1 }}) * select(1.0, sign(along{{ k }}), p.either_polarity != 0u);
        let is_edge = rises.y >= rises.x && rises.y > rises.z && rises.y > max(LEAST_COSINE * length(gradient{{ k }}), 1.0);
        let away = {{ k - 2 }}.0 + 0.5 * (rises.z - rises.x) / max(2.0 * rises.y - rises.x - rises.z, 1e-6);
        nearest = select(nearest, vec2f(away, rises.y), is_edge && abs(away) < abs(nearest.x));
    }
#endfor
    return nearest;
}

// Gauss-Jordan elimination. Damping leaves alone what the edges do not fix, such as a disk's angle.
fn solution() -> vec4f {
    let damping = 2e-3 * (totals[0].x + totals[1].y) + 1e-6;
#for i in range(4)
    var row{{ i }} = totals[{{ i }}];
    row{{ i }}[{{ i }}] += damping;
#endfor
    var right = totals[4];
#for k in range(4)
    #for i in range(4) if i != k
    {
        let factor = row{{ i }}[{{ k }}] / row{{ k }}[{{ k }}];
        row{{ i }} -= factor * row{{ k }};
        right[{{ i }}] -= factor * right[{{ k }}];
    }
    #endfor
#endfor
    return right / vec4f(row0.x, row1.y, row2.z, row3.w);
}

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    var pose = poses[group_of(thread).x];
    let cell = f32(1u << p.level);
    let own_level = min(u32(max(round(f32(p.level) - log2(pose.scale)), 0.0)), p.template_levels - 1u);
    let range = point_ranges[own_level];
    let rim = p.radius * pose.scale / cell;
    let tolerance = max(p.tolerance * rim, {{ "1.0 / cell" if judges else "1.0" }});
    var bits = 0u;
#if judges
    atomicStore(&words[thread.index % 32u], 0u);
#endif
    for (var taken = 0u; taken <= p.steps; taken++) {
        let turn = turn_of(pose.angle);
        let centre = (pose.centre + 0.5) / cell - 0.5;
        // At first every edge in reach pulls, and in the end only those that fit.
        let spread = max(1.6 / f32(1u << taken), 0.3);
        // The normal equations' four rows, their right side, and the count of points found.
        var sums = array<vec4f, 6>();
        for (var index = range.x + thread.index; index < range.y; index += THREADS) {
            let point = points[index];
            let arm = turn * point.xy * (pose.scale / cell);
            let normal = turn * point.zw;
            let edge = edge_near(centre + arm, normal);
            let away = edge.x;
            let slopes = vec4f(normal, p.freedoms * vec2f(dot(normal, vec2f(arm.y, -arm.x)), dot(normal, arm)) / rim);
            let falloff = 1.0 + away * away / (spread * spread);
            let weighted = slopes * (edge.y * edge.y / (edge.y * edge.y + FAINT * FAINT) / (falloff * falloff));
#for k in range(4)
            sums[{{ k }}] += weighted * slopes[{{ k }}];
#endfor
            sums[4] += weighted * away;
#if judges
            bits |= u32(abs(away) <= tolerance) << ((index - range.x) / 32u);
            sums[5].x += 1.0 / (1.0 + 16.0 * away * away / (tolerance * tolerance));
#else
            sums[5].x += f32(abs(away) <= tolerance);
#endif
        }
#for k in range(6)
        partials[{{ k }}u * THREADS + thread.index] = sums[{{ k }}];
#endfor
        workgroupBarrier();
#for stride in [64, 32] if stride < threads
        if thread.index < {{ stride }}u {
    #for k in range(6)
            partials[{{ k }}u * THREADS + thread.index] += partials[{{ k }}u * THREADS + thread.index + {{ stride }}u];
    #endfor
        }
        workgroupBarrier();
#endfor
        if thread.index < 6u {
            var total = vec4f();
#for k in range(32)
            total += partials[thread.index * THREADS + {{ k }}u];
#endfor
            totals[thread.index] = total;
        }
        workgroupBarrier();
        pose.score = totals[5].x / f32(range.y - range.x);
        if taken < p.steps {
            var step = solution();
            step /= max(length(step) / 1.5, 1.0);
            pose.centre += step.xy * cell;
            pose.angle = clamp(pose.angle + step.z / rim, p.angles.x, p.angles.y);
            pose.scale = clamp(pose.scale * exp(step.w / rim), p.scales.x, p.scales.y);
        }
    }
#if judges
    atomicOr(&words[thread.index % 32u], bits);
    workgroupBarrier();
    if thread.index < 32u {
        found[group_of(thread).x * 32u + thread.index] = atomicLoad(&words[thread.index]);
    }
    pose.level = own_level;
#endif
    if thread.index == 0u {
        poses[group_of(thread).x] = pose;
    }
}
