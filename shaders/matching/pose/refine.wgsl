// Gauss-Newton steps for one pose a workgroup, in the inverse compositional form: the template's slopes are fixed, so
// each point carries its share of the solution. Points outside the scene are left out.
#include "common/grid.wgsl"
#include "matching/pose/plane.wgsl"
#include "matching/pose/pose.wgsl"

struct Params {
    first_group: vec2u,
    plane_size: vec2u,
    plane_pitch: u32,
    plane_start: u32,
    level: u32,
    template_levels: u32,
    radius: f32,
    angles: vec2f,
    scales: vec2f,
    either_polarity: u32, // Light on dark scores as dark on light does.
}

@group(0) @binding(0) var<uniform> p: Params;

struct Point {
    offset: vec2f,
    value: f32,
    // Its weight in the shift along u and v, and in the turn and growth at the template's radius.
    dual: vec4f,
}

@group(0) @binding(1) var<storage> points: array<Point>;
@group(0) @binding(2) var<storage> point_ranges: array<vec2u>;
@group(0) @binding(3) var<storage, read_write> poses: array<Pose>;

const THREADS = {{ threads }}u;
var<workgroup> partials: array<vec4f, 5 * THREADS>;
var<workgroup> totals: array<vec4f, 5>;

fn moved(pose: Pose, step: vec4f) -> Pose {
    var next = pose;
    next.centre -= pose.scale * (turn_of(pose.angle) * step.xy);
    next.angle = clamp(pose.angle - step.z / p.radius, p.angles.x, p.angles.y);
    next.scale = clamp(pose.scale * exp(-step.w / p.radius), p.scales.x, p.scales.y);
    return next;
}

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    var kept = poses[group_of(thread).x];
    kept.score = -1.0;
    let cell = f32(1u << p.level);
    let range = point_ranges[min(u32(max(round(f32(p.level) - log2(kept.scale)), 0.0)), p.template_levels - 1u)];
    let pivot = plane_between((kept.centre + 0.5) / cell - 0.5);
    var step = vec4f();
    var haste = 1.0;
    for (var taken = 0u; taken < {{ steps }}u; taken++) {
        var trial = moved(kept, step);
        let warp = turn_of(trial.angle) * (trial.scale / cell);
        let centre = (trial.centre + 0.5) / cell - 0.5;
        // Σ(1, I, T), Σ(I², T², IT), and the duals summed with I, T and 1.
        var sums = array<vec4f, 5>();
        for (var first = range.x + thread.index; first < range.y; first += {{ batch }}u * THREADS) {
            #for k in range(batch)
            {
                let index = first + {{ k }}u * THREADS;
                let point = points[min(index, range.y - 1u)];
                let at = centre + warp * point.offset;
                let inside = f32(index < range.y && all(at >= vec2f(-0.5)) && all(at <= vec2f(p.plane_size) - 0.5));
                let pair = inside * vec2f(plane_between(at) - pivot, point.value);
                sums[0] += vec4f(inside, pair, 0.0);
                sums[1] += vec4f(pair * pair, pair.x * pair.y, 0.0);
                sums[2] += point.dual * pair.x;
                sums[3] += point.dual * pair.y;
                sums[4] += point.dual * inside;
            }
            #endfor
        }
#for k in range(5)
        partials[{{ k }}u * THREADS + thread.index] = sums[{{ k }}];
#endfor
        workgroupBarrier();
        #for stride in [128, 64, 32] if stride < threads
        if thread.index < {{ stride }}u {
            #for k in range(5)
            partials[{{ k }}u * THREADS + thread.index] += partials[{{ k }}u * THREADS + thread.index + {{ stride }}u];
            #endfor
        }
        workgroupBarrier();
        #endfor
        if thread.index < 5u {
            var total = vec4f();
#for k in range(32)
            total += partials[thread.index * THREADS + {{ k }}u];
#endfor
            totals[thread.index] = total;
        }
        workgroupBarrier();
        let means = totals[0].yz / max(totals[0].x, 1.0);
        let spreads = totals[1].xyz - means.xyx * totals[0].yzz;
        let is_sound = min(spreads.x, spreads.y) > 0.0 && totals[0].x >= 0.7 * f32(range.y - range.x);
        let signed = spreads.z * inverseSqrt(spreads.x) * inverseSqrt(spreads.y);
        trial.score = select(0.0, select(signed, abs(signed), p.either_polarity != 0u), is_sound);
        // Interpolation makes the score a little rough, so only a clear loss counts as an overshoot.
        if trial.score < kept.score - 0.002 {
            step /= 2.0;
            haste = 1.0;
        } else {
            kept = trial;
            let gain = spreads.z / spreads.y;
            let residual = totals[2] - gain * totals[3] - (means.x - gain * means.y) * totals[4];
            let next = select(vec4f(), residual * sign(gain) * sqrt(spreads.y / spreads.x), is_sound);
            // Where the scene's slopes are not the template's, steps fall short. So they grow while they agree.
            haste = select(1.0, haste * 1.5, dot(next, step) > 0.7 * length(next) * length(step));
            step = haste * next;
            step /= max(length(step) * kept.scale / cell, 1.0);
        }
    }
    if thread.index == 0u {
        poses[group_of(thread).x] = kept;
    }
}
