// Poses that are turned from the first by equal shares of the circle, and cover the same cells.
struct Family {
    layer_starts: vec4u,
    tags: vec4u,
    // From the plane's cells to those of the template's level, as a complex factor.
    turn: vec2f,
    reach: u32,
    stride: u32,
    // Where its taps start. They come as four offsets into the plane, and then each pose's four weights.
    first: u32,
    taps: u32,
}
