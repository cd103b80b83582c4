// An isosurface with its atoms, cell and plane, in parallel projection. A first launch sends a ray through each pixel's
// middle. A second sends four more wherever the first one's colours change, which smooths the edges.
#include "common/grid.wgsl"
#include "orbital/march.wgsl"
#include "orbital/rods.wgsl"

struct Params {
    first_group: vec2u,
#include "orbital/set_params.wgsl"
    corner: vec4f, // These four are in cell coordinates: the picture's corner, and a pixel each way.
    across: vec4f,
    down: vec4f,
    forward: vec4f,
    right_axis: vec4f, // The same ways in space, a pixel long.
    down_axis: vec4f,
    forward_axis: vec4f,
    repeat: vec4f,
    voxels: vec4u,
    plane: vec4f, // Its depth as a sum of x, y and 1, and its opacity.
    plane_colour: vec4f,
    background: vec4f,
    positive: vec4f,
    negative: vec4f,
    quarter_turn: vec4f, // What an imaginary part adds to the colour.
    turn: vec2f, // A complex factor for every value.
    size: vec2u,
    rows: vec2u, // The first, and how many.
    first_rows: vec2u, // Those of the first launch.
    shuffle: vec2u, // A factor and a modulus for the rows of workgroups.
    pitch: u32,
    start: u32,
    tiles_across: u32,
    first_rod: u32,
    parts: u32,
    level: f32, // Squared.
    step: f32,
    radius: f32, // Of all that is shown.
    shows_phase: u32,
    smooths: u32,
    is_first: u32,
}

@group(0) @binding(0) var<uniform> p: Params;
// The first launch's colours, and its depths where it met the surface.
@group(0) @binding(1) var<storage, read_write> traced: array<vec2u>;
@group(0) @binding(2) var<storage, read_write> image: array<u32>;

// Colours are linear until they are stored.
const DENSITY = vec3f(0.90, 0.58, 0.08);
const LIGHT = vec3f(-0.42, -0.57, -0.706);

fn lit(colour: vec3f, normal: vec3f, depth: f32) -> vec3f {
    // The light wraps a little round the sides, and what lies further is dimmer.
    let key = saturate((dot(normal, LIGHT) + 0.35) / 1.35);
    let gloss = pow(saturate(dot(normal, normalize(LIGHT - vec3f(0.0, 0.0, 1.0)))), 48.0);
    let brightness = (0.12 + 0.16 * abs(normal.z) + 0.80 * key * key) * (1.0 - 0.3 * clamp(depth / p.radius, -0.5, 1.0));
    return colour * brightness + 0.22 * gloss;
}

fn lobe_colour(value: vec2f) -> vec3f {
    let unit = value / max(length(value), 1e-30);
    let by_phase = mix(p.negative.rgb, p.positive.rgb, (1.0 + unit.x) / 2.0) + p.quarter_turn.rgb * unit.y;
    return select(DENSITY, max(by_phase, vec3f(0.02)), p.shows_phase != 0u);
}

// The colour, and the depth of the surface where that is met in the open.
fn trace(pixel: vec2f) -> vec4f {
    let start = p.corner.xyz + pixel.x * p.across.xyz + pixel.y * p.down.xyz;
    let rod = nearest_rod(pixel);
    let span = span_of(start);
    var colour = select(p.background.rgb, lit(rod.colour.rgb * rod.colour.rgb, rod.normal, rod.depth), rod.depth < FAR);
    var found = vec2f(FAR);
    var depth = FAR;
    if span.enter < min(span.leave, rod.depth) {
        found = bracket(start, span.enter, min(span.leave, rod.depth));
    }
    let is_cut = found.y == span.enter;
    if found.y < FAR {
        let axes = mat3x3f(p.right_axis.xyz, p.down_axis.xyz, p.forward_axis.xyz);
        let middle = (found.x + found.y) / 2.0;
        let sample = sample_at(start + middle * p.forward.xyz);
        let slope = select(sample.slope, span.face, is_cut) * axes;
        let normal = slope * (select(1.0, -1.0, slope.z > 0.0) / max(length(slope), 1e-30));
        // One step of Newton's method ends the search.
        depth = clamp(middle + (p.level - sample.square) / max(slope.z, 1e-30), found.x, found.y);
        let lobe = lit(lobe_colour(sample.value) * select(1.0, 0.7, is_cut), normal, depth);
        colour = mix(lobe, colour, rod.colour.a * saturate(1.0 - 4.0 * (rod.depth - depth) / p.radius));
    }
    let plane = dot(p.plane.xyz, vec3f(pixel, 1.0));
    let is_veiled = span.enter <= plane && plane <= min(span.leave, min(depth, rod.depth));
    colour = mix(sqrt(saturate(colour)), p.plane_colour.rgb, select(0.0, p.plane.w, is_veiled));
    return vec4f(colour, select(depth, FAR, is_cut));
}

fn first_colour(at: vec2i) -> vec3f {
    let inside = vec2u(clamp(at - vec2i(0, i32(p.first_rows.x)), vec2i(), vec2i(vec2u(p.size.x, p.first_rows.y)) - 1));
    return unpack4x8unorm(traced[inside.y * p.size.x + inside.x].x).rgb;
}

@compute @workgroup_size(8, 8)
fn main(thread: Thread) {
    // Any run of the shuffled rows is as much work as any other, so a long launch can be paced.
    let group = vec2u(group_of(thread).x, group_of(thread).y * p.shuffle.x % p.shuffle.y);
    let in_band = group * 8u + thread.local.xy;
    if in_band.x >= p.size.x || in_band.y >= p.rows.y {
        return;
    }
    let at = in_band + vec2u(0u, p.rows.x);
    var sum = vec4f();
    var rays = 1u;
    if p.is_first == 0u {
        sum = vec4f(first_colour(vec2i(at)), 0.0);
        var change = vec3f();
#for step in ["-1, 0", "1, 0", "0, -1", "0, 1"]
        change = max(change, abs(first_colour(vec2i(at) + vec2i({{ step }})) - sum.rgb));
#endfor
        rays = select(0u, 4u, any(change > vec3f(0.07)) && p.smooths != 0u);
    }
    var offset = select(vec2f(0.4, 0.2), vec2f(), p.is_first != 0u);
    for (var ray = 0u; ray < rays; ray++) {
        sum += trace(vec2f(at) + 0.5 + offset);
        offset = vec2f(-offset.y, offset.x);
    }
    if p.is_first != 0u {
        traced[in_band.y * p.size.x + in_band.x] = vec2u(pack4x8unorm(vec4f(sum.rgb, 1.0)), bitcast<u32>(sum.w));
    } else {
        image[p.start + in_band.y * p.pitch + in_band.x] = pack4x8unorm(vec4f(sum.rgb / f32(rays + 1u), 1.0));
    }
}
