// Wrapping 64-bit integers as (low, high) words.

fn add64(a: vec2u, b: vec2u) -> vec2u {
    let low = a.x + b.x;
    return vec2u(low, a.y + b.y + u32(low < a.x));
}

fn sub64(a: vec2u, b: vec2u) -> vec2u {
    return vec2u(a.x - b.x, a.y - b.y - u32(a.x < b.x));
}

fn product64(a: u32, b: u32) -> vec2u {
    let a_halves = vec2u(a & 0xffffu, a >> 16u);
    let b_halves = vec2u(b & 0xffffu, b >> 16u);
    let first = a_halves.y * b_halves.x + ((a_halves.x * b_halves.x) >> 16u);
    let second = a_halves.x * b_halves.y + (first & 0xffffu);
    return vec2u(a * b, a_halves.y * b_halves.y + (first >> 16u) + (second >> 16u));
}

fn scale64(a: vec2u, b: u32) -> vec2u {
    return product64(a.x, b) + vec2u(0u, a.y * b);
}

fn extend64(value: i32) -> vec2u {
    return vec2u(u32(value), u32(value >> 31u));
}

fn less64(a: vec2u, b: vec2u) -> bool {
    return a.y < b.y || (a.y == b.y && a.x < b.x);
}

fn unsigned64_to_float(a: vec2u) -> f32 {
    return f32(a.y) * 4294967296.0 + f32(a.x);
}

fn signed64_to_float(a: vec2u) -> f32 {
    return select(unsigned64_to_float(a), -unsigned64_to_float(sub64(vec2u(), a)), i32(a.y) < 0);
}
