// For Metal, naga declares a variable for each argument of the built-in, and declares it again if a value comes twice.
fn dot_bytes(a: u32, b: u32) -> u32 {
    return dot4U8Packed(a, b);
}
