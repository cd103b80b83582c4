// Resamples the template to the cells that one family of `poses` covers. Each pose's weights have no mean and a norm of
// one. A thread takes a run of cells twice: to count and sum them, and to write them.
#include "common/grid.wgsl"
#include "common/complex.wgsl"
#include "matching/pose/family.wgsl"

struct Params {
    first_group: vec2u,
    level_size: vec2u,
    level_centre: vec2f,
    phase: vec2f,
    least_cover: f32,
    plane_pitch: u32,
}

@group(0) @binding(0) var<uniform> p: Params;
// Luma times cover, and cover.
@group(0) @binding(1) var<storage> cells: array<vec2f>;
@group(0) @binding(2) var<storage, read_write> families: array<Family>;
@group(0) @binding(3) var<storage, read_write> taps: array<u32>;

// By pose, about the mean.
struct Moments {
    mean: vec4f,
    squares: vec4f,
    count: u32,
}

const THREADS = 128u;
var<workgroup> runs: array<Moments, THREADS>;

fn merged(a: Moments, b: Moments) -> Moments {
    let gap = b.mean - a.mean;
    let share = f32(b.count) / f32(max(a.count + b.count, 1u));
    return Moments(a.mean + share * gap, a.squares + b.squares + share * f32(a.count) * gap * gap, a.count + b.count);
}

fn cell_between(at: vec2f) -> vec2f {
    let part = at - floor(at);
    var sum = vec2f();
#for corner in range(4)
    {
        let step = vec2f({{ corner % 2 }}, {{ corner // 2 }});
        let cell = vec2u(vec2i(floor(at) + step));
        let inside = min(cell, p.level_size - 1u);
        let shares = mix(1.0 - part, part, step) * vec2f(cell == inside);
        sum += shares.x * shares.y * cells[inside.y * p.level_size.x + inside.x];
    }
#endfor
    return sum;
}

fn place_of(family: Family, side: u32, index: u32) -> vec2i {
    return vec2i(vec2u(index % side, index / side) * family.stride) - i32(family.reach);
}

// It counts if all poses cover it.
fn sample_at(family: Family, place: vec2i) -> Moments {
    let offset = times(family.turn, vec2f(place) - p.phase);
    var sums = vec4f();
    var covers = vec4f(1.0);
#for turned in ["offset", "vec2f(-offset.y, offset.x)", "-offset", "vec2f(offset.y, -offset.x)"][::4 // poses]
    let cell{{ loop.index0 }} = cell_between(p.level_centre + {{ turned }});
    sums[{{ loop.index0 }}] = cell{{ loop.index0 }}.x;
    covers[{{ loop.index0 }}] = cell{{ loop.index0 }}.y;
#endfor
    return Moments(sums / max(covers, vec4f(p.least_cover)), vec4f(), u32(all(covers > vec4f(p.least_cover))));
}

fn write_tap(family: Family, index: u32, offset: i32, weights: vec4f) {
    let slot = 4u * (family.first + index / 4u * {{ poses + 1 }}u) + index % 4u;
    taps[slot] = bitcast<u32>(offset);
#for pose in range(poses)
    taps[slot + {{ 4 * (pose + 1) }}u] = bitcast<u32>(weights[{{ pose }}]);
#endfor
}

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let family = families[group_of(thread).x];
    let side = 2u * family.reach / family.stride + 1u;
    let run = (side * side + THREADS - 1u) / THREADS;
    let end = min((thread.index + 1u) * run, side * side);
    var of_thread = Moments();
    for (var index = thread.index * run; index < end; index++) {
        of_thread = merged(of_thread, sample_at(family, place_of(family, side, index)));
    }
    // Each run takes in all before it.
    var through = of_thread;
#for step in [1, 2, 4, 8, 16, 32, 64]
    runs[thread.index] = through;
    workgroupBarrier();
    if thread.index >= {{ step }}u {
        through = merged(runs[thread.index - {{ step }}u], through);
    }
    workgroupBarrier();
#endfor
    runs[thread.index] = through;
    workgroupBarrier();
    let whole = runs[THREADS - 1u];
    let per_norm = 1.0 / max(sqrt(whole.squares), vec4f(1e-30));
    var written = through.count - of_thread.count;
    for (var index = thread.index * run; index < end; index++) {
        let place = place_of(family, side, index);
        let tap = sample_at(family, place);
        if tap.count > 0u && written < through.count {
            write_tap(family, written, place.y * i32(p.plane_pitch) + place.x, (tap.mean - whole.mean) * per_norm);
            written++;
        }
    }
    // Gaps are filled with the centre, which adds nothing to any sum.
    let last = select(through.count, (through.count + 3u) & ~3u, thread.index == THREADS - 1u);
    for (; written < last; written++) {
        write_tap(family, written, 0, vec4f());
    }
    if thread.index == 0u {
        families[group_of(thread).x].taps = whole.count;
    }
}
