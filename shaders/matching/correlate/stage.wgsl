// Copies part of an image into one plane a channel, as packed bytes, levels or floats. Four pixels a thread.
// If `tiled`, bytes also go into the tiles of the matrix path.
#include "common/grid.wgsl"
#include "common/floats.wgsl"
#from "common/samples.wgsl" import reader
{{ reader(1, "source", sample) }}
#if format == "levels" and sample == "f32"
#include "matching/correlate/levels.wgsl"
#endif
#if tiled
#include "matching/correlate/matrix/tiles.wgsl"
#endif
@group(0) @binding(2) var<storage, read_write> planes: array<{{ "u32" if format == "bytes" else "vec4u" }}>;

struct Params {
    first_group: vec2u,
    size: vec2u,
    left: u32,
    source_start: u32,
    source_pitch: u32,
    plane_start: u32,
    plane_pitch: u32,
    plane_size: u32,
#if format == "levels"
    level_bits: u32, // 0 for integer samples.
#endif
#if tiled
    first_row: u32,
    phase_rows: u32,
    tile_plane: u32,
#endif
}

@group(0) @binding(0) var<uniform> p: Params;

@compute @workgroup_size(64, 4)
fn main(thread: Thread) {
    let at = position(thread, vec2u(64, 4));
    if 4u * at.x >= p.size.x || at.y >= p.size.y {
        return;
    }
    let row = p.source_start + at.y * p.source_pitch;
    let place = p.plane_start + at.y * p.plane_pitch + at.x;
    let x = p.left + 4u * at.x;
    #if format == "bytes"
    let first = row + x * {{ channels }}u / 4u;
    let shift = x * {{ channels }}u % 4u * 8u;
        #for word in range(channels + 1)
    let loaded{{ word }} = source[min(first + {{ word }}u, arrayLength(&source) - 1u)];
        #endfor
        #for word in range(channels)
    let word{{ word }} = (loaded{{ word }} >> shift) | ((loaded{{ word + 1 }} << 1u) << (31u - shift));
        #endfor
    #endif
    #for channel in range(channels)
    {
        #if format == "bytes"
        var packed = 0u;
            #for pixel in range(4)
                #set byte = pixel * channels + channel
        packed |= extractBits(word{{ byte // 4 }}, {{ byte % 4 * 8 }}u, 8u) << {{ 8 * pixel }}u;
            #endfor
        #else
        var packed: vec4u;
            #for pixel in range(4)
        {
            let value = source_at(row, min(x + {{ pixel }}u, p.left + p.size.x - 1u) * {{ channels }}u + {{ channel }}u);
                #if format == "floats"
            packed[{{ pixel }}] = bitcast<u32>(value);
                #elif sample == "f32"
            let levels = scene_levels();
            let per_step = bitcast<f32>(0x7f000000u - bitcast<u32>(levels.step));
            packed[{{ pixel }}] = select(NO_LEVEL, u32(round((value - levels.zero) * per_step)), is_finite(value));
                #else
            packed[{{ pixel }}] = u32(value);
                #endif
        }
            #endfor
        #endif
        planes[{{ channel }}u * p.plane_size + place] = packed;
        #if tiled
        store_in_tiles({{ channel }}u, at + vec2u(0u, p.first_row), packed);
        #endif
    }
    #endfor
}
