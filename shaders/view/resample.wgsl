// One texel of a view: the pixel under it or, if the view `reduces`, the pixels that it covers, by their share.
#include "view/gather.wgsl"

struct Params {
    first_group: vec2u,
    whole: vec2i, // The image position of the target's corner: whole pixels.
    part: vec2f, // And the rest.
    across: vec2f,
    extent: vec2f,
    rows: vec2u,
    first_row: u32,
    source_pitch: u32,
    size: vec2u,
    corner: vec2u,
    pitch: u32,
    range: vec2f,
    opaque: f32, // The alpha of an opaque pixel, or 0 if alpha is not shown.
    shows_all: u32,
    channel: u32,
    averages: u32,
    sense: f32, // 1 if the highest is best, −1 if the lowest is.
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage> colours: array<u32>;
@group(0) @binding(2) var<storage, read_write> texels: array<u32>;

const NAN_COLOUR = vec3f(1.0, 0.0, 1.0);

fn row_start(y: i32) -> u32 {
    return (u32(clamp(y, i32(p.rows.x), i32(p.rows.y) - 1)) - p.first_row) * p.source_pitch;
}

fn column(x: i32) -> u32 {
    return u32(clamp(x, 0, i32(ceil(p.extent.x)) - 1));
}

fn colour_of(pixel: vec4f, texel: vec2u) -> vec3f {
    let shares = saturate(select((pixel - p.range.x) / (p.range.y - p.range.x), step(vec4f(p.range.y), pixel), p.range.x == p.range.y));
    var colour = unpack4x8unorm(colours[u32(255.0 * shares[p.channel] + 0.5)]).rgb;
    if p.shows_all != 0u {
#if channels > 2
        colour = shares.rgb;
#elif channels == 2 and not has_alpha
        colour = shares.yxy;
#endif
#if has_alpha
        let board = select(0.4, 0.6, ((texel.x ^ texel.y) & 8u) == 0u);
        colour = mix(vec3f(board), colour, select(1.0, saturate(pixel[{{ channels - 1 }}] / p.opaque), p.opaque > 0.0));
#endif
    }
    return colour;
}

@compute @workgroup_size(32, 4)
fn main(thread: Thread) {
    let at = position(thread, vec2u(32, 4));
    // Kept apart from `p.whole`, so that a deep zoom far from the corner stays exact.
    let centre = p.part + mat2x2f(p.across, vec2f(-p.across.y, p.across.x)) * (vec2f(at) + 0.5);
    if any(at >= p.size) || any(centre < -vec2f(p.whole)) || any(centre >= p.extent - vec2f(p.whole)) {
        return;
    }
    var all = Gathered();
#if reduces
    let low = centre - length(p.across) / 2.0;
    let high = centre + length(p.across) / 2.0;
#for k in range(9)
    {
        let cell = floor(low) + vec2f({{ k % 3 }}, {{ k // 3 }});
        let shares = saturate(min(high, cell + 1.0) - max(low, cell));
        all = gather(all, row_start(p.whole.y + i32(cell.y)), column(p.whole.x + i32(cell.x)), shares.x * shares.y);
    }
#endfor
#else
    let cell = p.whole + vec2i(floor(centre));
    all = gather(all, row_start(cell.y), column(cell.x), 1.0);
#endif
    let texel = p.corner + at;
    let colour = select(NAN_COLOUR, colour_of(all.value / max(all.weight, 1e-20), texel), all.weight > 0.0);
    texels[texel.y * p.pitch + texel.x] = pack4x8unorm(vec4f(colour, 1.0));
}
