// The correlation coefficient at four places, one below the other, of a family of `poses` that cover the same cells.
// Each layer keeps its best score, with the pose's tag in the low bits: positive floats sort as their bits do.
#include "common/grid.wgsl"
#include "matching/pose/family.wgsl"
@group(0) @binding(1) var<storage> plane: array<f32>;
@group(0) @binding(2) var<storage> taps: array<vec4u>;
@group(0) @binding(3) var<storage> families: array<Family>;
@group(0) @binding(4) var<storage, read_write> layers: array<atomic<u32>>;
@group(0) @binding(5) var<storage, read_write> best: array<atomic<u32>>;

struct Params {
    first_group: vec2u,
    plane_size: vec2u,
    plane_pitch: u32,
    plane_start: u32,
    layer_pitch: u32,
    either_polarity: u32, // Light on dark scores as dark on light does.
}

@group(0) @binding(0) var<uniform> p: Params;

fn column_at(index: u32) -> vec4f {
    return vec4f(plane[index], plane[index + p.plane_pitch], plane[index + 2u * p.plane_pitch], plane[index + 3u * p.plane_pitch]);
}

fn keep(at: vec2u, score: f32, layer_start: u32, tag: u32) {
    if at.y < p.plane_size.y && score > 0.01 {
        let tagged = insertBits(bitcast<u32>(score), tag, 0u, {{ tag_bits }}u);
        let slot = layer_start + at.y * p.layer_pitch + at.x;
        // Scores that differ only where the tag lies all get through, so that the order of threads changes nothing.
        if insertBits(tagged, 0xffffffffu, 0u, {{ tag_bits }}u) >= atomicLoad(&layers[slot]) {
            atomicMax(&layers[slot], tagged);
            atomicMax(&best[at.y * p.plane_size.x + at.x], bitcast<u32>(score));
        }
    }
}

@compute @workgroup_size(32, 4)
fn main(thread: Thread) {
    let at = position(thread, vec2u(32, 4)) * vec2u(1, 4);
    if any(at >= p.plane_size) {
        return;
    }
    let family = families[thread.group.z];
    let centre = p.plane_start + at.y * p.plane_pitch + at.x;
    // Differences from the centre keep a faint window's sums from cancelling.
    let pivot = column_at(centre);
    var sum = vec4f();
    var squares = vec4f();
    var products = array<vec4f, {{ poses }}>();
    for (var four = 0u; 4u * four < family.taps; four++) {
        let first = family.first + four * {{ poses + 1 }}u;
        let offsets = taps[first];
#for pose in range(poses)
        let weights{{ pose }} = bitcast<vec4f>(taps[first + {{ pose + 1 }}u]);
#endfor
#for k in range(4)
        {
            let d = column_at(centre + offsets[{{ k }}]) - pivot;
            sum += d;
            squares = fma(d, d, squares);
#for pose in range(poses)
            products[{{ pose }}] = fma(d, vec4f(weights{{ pose }}[{{ k }}]), products[{{ pose }}]);
#endfor
        }
#endfor
    }
    let spread = squares - sum * sum / f32(max(family.taps, 1u));
    let factor = select(vec4f(), inverseSqrt(spread), spread > 1e-5 * squares + 1e-11 * pivot * pivot);
#for pose in range(poses)
    {
        let signed = select(products[{{ pose }}], abs(products[{{ pose }}]), p.either_polarity != 0u);
        let scores = min(signed * factor, vec4f(1.0));
#for r in range(4)
        keep(at + vec2u(0, {{ r }}), scores[{{ r }}], family.layer_starts[{{ pose }}], family.tags[{{ pose }}]);
#endfor
    }
#endfor
}
