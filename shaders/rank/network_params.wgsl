// One launch serves both network kernels.
struct Params {
    first_group: vec2u,
    origin: vec2u,
    source_size: vec2u,
    source_pitch: u32,
    constant: u32, // The border's value, repeated to fill a word.
    block: vec2u,
    result_start: u32,
    result_pitch: u32,
}

@group(0) @binding(0) var<uniform> p: Params;
