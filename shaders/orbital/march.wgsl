// Follows a ray to where the orbital's magnitude first reaches the level. Depths are in pixels.
#include "orbital/evaluate.wgsl"

// For each voxel of the cell, a square that the magnitude cannot exceed in it.
@group(0) @binding(26) var<storage> bounds: array<f32>;

const FAR = 1e9;
const HALVINGS = 5u;

// The depths between which a ray lies in the cells on show, and the normal of the face that it enters by.
struct Span {
    enter: f32,
    leave: f32,
    face: vec3f,
}

fn per_depth() -> vec3f {
    return 1.0 / select(p.forward.xyz, vec3f(1e-20), abs(p.forward.xyz) < vec3f(1e-20));
}

fn span_of(start: vec3f) -> Span {
    let low = -start * per_depth();
    let high = (p.repeat.xyz - start) * per_depth();
    let nearer = min(low, high);
    let further = max(low, high);
    let enter = max(nearer.x, max(nearer.y, nearer.z));
    let face = select(select(p.inverse_c.xyz, p.inverse_b.xyz, nearer.y == enter), p.inverse_a.xyz, nearer.x == enter);
    return Span(enter, min(further.x, min(further.y, further.z)), face);
}

// The magnitude's square and its gradient, and the first part's value.
struct Sample {
    square: f32,
    slope: vec3f,
    value: vec2f,
}

fn sample_at(place: vec3f) -> Sample {
    var sample = Sample();
#if sums_parts
    for (var part = 0u; part < p.parts; part++) {
#else
    {
        let part = 0u;
#endif
        let jet = evaluate(part, vec4f(clamp(place, vec3f(), p.repeat.xyz), 0.0));
        sample.value = turned(jet.value, p.turn);
        sample.square += dot(sample.value, sample.value);
#for axis in ["x", "y", "z"]
        sample.slope.{{ axis }} += 2.0 * dot(sample.value, turned(jet.{{ axis }}, p.turn));
#endfor
    }
    return sample;
}

// The last depth outside the surface and the first inside, which are close. Both are FAR if there is none.
fn bracket(start: vec3f, enter: f32, leave: f32) -> vec2f {
    let voxels = vec3f(p.voxels.xyz);
    var found = vec2f(enter, FAR);
    var depth = enter;
    var halvings = 0u;
    while halvings <= HALVINGS {
        let place = start + depth * p.forward.xyz;
        let voxel = floor(clamp(place, vec3f(), p.repeat.xyz - 1e-6) * voxels);
        let wrapped = vec3u(voxel) % p.voxels.xyz;
        var next = depth + p.step;
        if halvings == 0u && bounds[(wrapped.x * p.voxels.y + wrapped.y) * p.voxels.z + wrapped.z] < p.level {
            let exits = ((voxel + vec3f(per_depth() > vec3f())) / voxels - start) * per_depth();
            found.x = min(max(depth, min(exits.x, min(exits.y, exits.z))), leave);
            next = found.x + 0.02 * p.step;
        } else if sample_at(place).square >= p.level {
            found.y = depth;
        } else {
            found.x = depth;
        }
        if found.y < FAR {
            halvings = select(halvings + 1u, HALVINGS + 1u, found.y == enter);
            depth = (found.x + found.y) / 2.0;
        } else if depth >= leave {
            return vec2f(FAR);
        } else {
            depth = min(next, leave);
        }
    }
    return found;
}
