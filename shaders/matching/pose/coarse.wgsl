// The correlation coefficient of one pose at four places, one below the other. Each layer keeps its best score, with
// the pose's tag in the low bits: positive floats sort as their bits do.
#include "common/grid.wgsl"
@group(0) @binding(1) var<storage> plane: array<f32>;
// Two taps: an offset into the plane and a weight, twice.
@group(0) @binding(2) var<storage> taps: array<vec4u>;
// The first pair of taps, the count of taps, the start of the layer and the tag.
@group(0) @binding(3) var<storage> poses: array<vec4u>;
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

@compute @workgroup_size(32, 4)
fn main(thread: Thread) {
    let at = position(thread, vec2u(32, 4)) * vec2u(1, 4);
    if any(at >= p.plane_size) {
        return;
    }
    let pose = poses[thread.group.z];
    let centre = p.plane_start + at.y * p.plane_pitch + at.x;
    // Differences from the centre keep a faint window's sums from cancelling.
    let pivot = column_at(centre);
    var sum = vec4f();
    var squares = vec4f();
    var products = vec4f();
    for (var tap = 0u; tap < pose.y; tap += 4u) {
#for pair in range(2)
        let pair{{ pair }} = taps[pose.x + tap / 2u + {{ pair }}u];
#for part in [0, 2]
        {
            let d = column_at(centre + pair{{ pair }}[{{ part }}]) - pivot;
            sum += d;
            squares = fma(d, d, squares);
            products = fma(d, vec4f(bitcast<f32>(pair{{ pair }}[{{ part + 1 }}])), products);
        }
#endfor
#endfor
    }
    let spread = squares - sum * sum / f32(max(pose.y, 1u));
    let signed = select(products, abs(products), p.either_polarity != 0u) * inverseSqrt(spread);
    let scores = select(vec4f(), clamp(signed, vec4f(), vec4f(1.0)), spread > 1e-5 * squares + 1e-11 * pivot * pivot);
#for r in range(4)
    if at.y + {{ r }}u < p.plane_size.y && scores[{{ r }}] > 0.01 {
        let bits = bitcast<u32>(scores[{{ r }}]);
        let tagged = insertBits(bits, pose.w, 0u, {{ tag_bits }}u);
        let slot = pose.z + (at.y + {{ r }}u) * p.layer_pitch + at.x;
        if tagged > atomicLoad(&layers[slot]) {
            atomicMax(&layers[slot], tagged);
            atomicMax(&best[(at.y + {{ r }}u) * p.plane_size.x + at.x], bits);
        }
    }
#endfor
}
