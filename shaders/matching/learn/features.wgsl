// Each cell's features, from the 6×6 half-cells round it: (lightness, edge, two for the edge's direction) and colour.
// They are 0 beside a gap, and the edges fade to 0 beyond the picture.
#include "common/grid.wgsl"
#include "matching/learn/gaps.wgsl"

struct Params {
    first_group: vec2u,
    size: vec2u,
    shape_offset: vec4f,
    shape_gain: vec4f,
    colour_offset: vec2f,
    colour_gain: vec2f,
    picture_start: vec2f, // Where the picture begins and ends, in cells.
    picture_end: vec2f,
    most: f32, // A lightness that lies further from the offset is a gap too, since it would drown everything else.
    softness: f32, // The slope that counts as half an edge. At 0, slopes are left as they are.
    fine_start: u32,
    fine_pitch: u32,
    shape_start: u32,
    shape_pitch: u32,
    colour_start: u32,
    colour_pitch: u32,
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage> fine: array<f32>;
@group(0) @binding(2) var<storage, read_write> shape: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> colour: array<vec2f>;

fn fine_at(at: vec2u) -> vec3f {
    let index = p.fine_start + at.y * p.fine_pitch + 3u * at.x;
    return vec3f(fine[index], fine[index + 1u], fine[index + 2u]);
}

// The direction is doubled in angle, so that an edge counts the same whichever side is light.
fn edge(across: vec3f, down: vec3f) -> vec3f {
    // Squares of the slopes themselves could leave the range of f32.
    let slopes = max(abs(across), abs(down));
    let steepest = max(slopes.x, max(slopes.y, slopes.z));
    let x = across / steepest;
    let y = down / steepest;
    let tensor = vec3f(dot(x, x), dot(y, y), dot(x, y));
    let energy = tensor.x + tensor.y;
    let slope = steepest * sqrt(energy);
    let strength = select(slope, slope / (slope + p.softness), p.softness > 0.0);
    let direction = vec3f(energy, tensor.x - tensor.y, 2.0 * tensor.z) / energy;
    return select(vec3f(), strength * direction, steepest > 1e-37);
}

@compute @workgroup_size(32, 4)
fn main(thread: Thread) {
    let at = position(thread, vec2u(32, 4));
    if any(at >= p.size) {
        return;
    }
    var farthest = 0.0;
#for y in range(6)
#for x in range(6)
    let f{{ y }}{{ x }} = fine_at(2u * at + vec2u({{ x }}, {{ y }}));
    farthest = max(farthest, abs(f{{ y }}{{ x }}.x - p.shape_offset.x));
#endfor
#endfor
    var mean = vec3f();
    var edges = vec3f();
#set WEIGHTS = [0, 1, 3, 3, 1]
#for y in range(1, 5)
#for x in range(1, 5)
    mean += {{ WEIGHTS[x] * WEIGHTS[y] }}.0 / 64.0 * (f{{ y }}{{ x }} - f22);
    edges += {{ WEIGHTS[x] * WEIGHTS[y] }}.0 / 64.0
        * edge(f{{ y }}{{ x + 1 }} - f{{ y }}{{ x - 1 }}, f{{ y + 1 }}{{ x }} - f{{ y - 1 }}{{ x }});
#endfor
#endfor
    mean += f22;
    let inside = saturate(min(vec2f(at) - p.picture_start, p.picture_end - vec2f(at)) + 0.5);
    let of_shape = (vec4f(mean.x, edges) - p.shape_offset) * p.shape_gain * vec4f(1.0, vec3f(inside.x * inside.y));
    let of_colour = (mean.yz - p.colour_offset) * p.colour_gain;
    let is_known = farthest < min(p.most, LARGEST_SAMPLE);
    shape[p.shape_start + at.y * p.shape_pitch + at.x] = select(vec4f(), of_shape, is_known);
    colour[p.colour_start + at.y * p.colour_pitch + at.x] = select(vec2f(), of_colour, is_known);
}
