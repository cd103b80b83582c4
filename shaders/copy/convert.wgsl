// Changes sample type and channels. One word of the result a thread.
#include "common/grid.wgsl"
#include "common/floats.wgsl"
#from "common/samples.wgsl" import reader, BITS, LUMA
{{ reader(1, "source", source_type) }}
@group(0) @binding(2) var<storage, read_write> result: array<u32>;

struct Params {
    first_group: vec2u,
    size: vec2u,
    source_start: u32,
    source_pitch: u32,
    result_start: u32,
    result_pitch: u32,
    gain: f32, // Multiplies every sample.
}

@group(0) @binding(0) var<uniform> p: Params;

fn converted(row: u32, index: u32) -> f32 {
    let pixel = index / {{ result_channels }}u * {{ source_channels }}u;
    let channel = index % {{ result_channels }}u;
    #if luma
    if channel == 1u {
        return source_at(row, pixel + 3u) * p.gain;
    }
    let colour = vec3f(source_at(row, pixel), source_at(row, pixel + 1u), source_at(row, pixel + 2u));
        #if source_type in ["u8", "u16"]
    // The weights in 15 bits, rounded as OpenCV does, so that a grey copy made there matches exactly.
    return f32((dot(vec3u(colour), vec3u(9798, 19235, 3735)) + 16384u) >> 15u) * p.gain;
        #else
    return dot(colour, {{ LUMA }}) * p.gain;
        #endif
    #elif averages
    return (source_at(row, pixel) + source_at(row, pixel + 1u)) / 2.0 * p.gain;
    #else
    return source_at(row, pixel + channel) * p.gain;
    #endif
}

@compute @workgroup_size(64, 4)
fn main(thread: Thread) {
    let at = position(thread, vec2u(64, 4));
    if any(at >= p.size) {
        return;
    }
    let row = p.source_start + at.y * p.source_pitch;
    #if result_type == "f32"
    let word = bitcast<u32>(converted(row, at.x));
    #else
    var word = 0u;
        #set per_word = 32 // BITS[result_type]
        #for place in range(per_word)
    word |= u32(round(converted(row, at.x * {{ per_word }}u + {{ place }}u))) << {{ place * BITS[result_type] }}u;
        #endfor
    #endif
    result[p.result_start + at.y * p.result_pitch + at.x] = word;
}
