// The sums from which a least-squares step aligns a picture with its reference. Each workgroup leaves its own.
#include "common/grid.wgsl"
#include "common/floats.wgsl"

struct Params {
    first_group: vec2u,
    corner: vec2u, // Of the pixels to sum.
    size: vec2u,
    centre: vec2f,
    reference_scaling: vec2f, // An offset and a gain.
    picture_scaling: vec2f,
    plane: vec4f, // The picture's light as the last step explained it by 1, u and v.
    gains: vec2f, // Beyond that, the picture is the reference times anything between these.
    strictness: f32, // A pixel that misses that by 1 / strictness counts half.
    per_pixel: f32, // u and v grow by this.
    first_row: u32,
    pitch: u32,
    groups_across: u32,
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage> reference: array<f32>;
@group(0) @binding(2) var<storage> picture: array<f32>;
@group(0) @binding(3) var<storage, read_write> sums: array<f32>;

#set TERMS = ["1.0", "place.x", "place.y", "wanted.z", "wanted.x", "wanted.y", "outwards", "around", "seen.z"]
const SUMS = 48u;
const ROWS = {{ rows }}u;
// So many threads share each column of a workgroup's rows.
const SHARES = {{ shares }}u;
// The gap spreads the last sum over the banks.
const PITCH = 65u;
var<workgroup> parts: array<f32, PITCH * SUMS>;

#for name in ["reference", "picture"]
// The two slopes, the value, and 1 if all of those are known. No load waits for another.
fn {{ name }}_at(index: u32) -> vec4f {
    let around = vec4f({{ name }}[index + 1u], {{ name }}[index + p.pitch], {{ name }}[index - 1u], {{ name }}[index - p.pitch]);
    let here = {{ name }}[index];
    let is_known = is_finite(around.x) & is_finite(around.y) & is_finite(around.z) & is_finite(around.w) & is_finite(here);
    return vec4f(vec3f((around.xy - around.zw) / 2.0, here - p.{{ name }}_scaling.x) * p.{{ name }}_scaling.y, f32(is_known));
}
#endfor

@compute @workgroup_size(64, SHARES)
fn main(thread: Thread) {
    let start = group_of(thread) * vec2u(64, ROWS) + thread.local.xy;
#for k in range(48)
    var sum{{ k }} = 0.0;
#endfor
    for (var y = start.y; y < min(start.y - thread.local.y + ROWS, p.size.y) && start.x < p.size.x; y += SHARES) {
        let at = p.corner + vec2u(start.x, y);
        let index = (at.y - p.first_row) * p.pitch + at.x;
        let wanted = reference_at(index);
        let seen = picture_at(index);
        if wanted.w * seen.w == 0.0 {
            continue;
        }
        let place = (vec2f(at) - p.centre) * p.per_pixel;
        let outwards = dot(wanted.xy, place);
        let around = wanted.y * place.x - wanted.x * place.y;
        let rest = seen.z - dot(p.plane.xyz, vec3f(1.0, place));
        let ends = p.gains * wanted.z;
        let miss = (rest - clamp(rest, min(ends.x, ends.y), max(ends.x, ends.y))) * p.strictness;
        let weight = 1.0 / (1.0 + miss * miss);
#for i in range(9)
#for j in range(i + 1)
        sum{{ i * (i + 1) // 2 + j }} += weight * {{ TERMS[i] }} * {{ TERMS[j] }};
#endfor
#endfor
        sum45 += dot(wanted.xy, seen.xy);
        sum46 += dot(wanted.xy, wanted.xy);
        sum47 += dot(seen.xy, seen.xy);
    }
#for share in range(shares)
    if thread.local.y == {{ share }}u {
    #for k in range(48)
        parts[{{ k }}u * PITCH + thread.local.x] {{ "+=" if share else "=" }} sum{{ k }};
    #endfor
    }
    workgroupBarrier();
#endfor
    if thread.index < SUMS {
        var total = 0.0;
#for part in range(64)
        total += parts[thread.index * PITCH + {{ part }}u];
#endfor
        let group = group_of(thread);
        sums[(group.y * p.groups_across + group.x) * SUMS + thread.index] = total;
    }
}
