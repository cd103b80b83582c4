const TAU = 6.283185307179586;

fn times(a: vec2f, b: vec2f) -> vec2f {
    return vec2f(fma(a.x, b.x, -a.y * b.y), fma(a.x, b.y, a.y * b.x));
}

// exp(2πi turns). WGSL promises its own sine and cosine only to 2⁻¹¹, so these are series about the nearest quarter.
fn phase(turns: f32) -> vec2f {
    let quarters = round(4.0 * turns);
    let x = TAU * (turns - 0.25 * quarters);
    let s = x * x;
    let near = vec2f(
        1.0 + s * (-0.5 + s * (1.0 / 24.0 + s * (-1.0 / 720.0 + s / 40320.0))),
        x + x * s * (-1.0 / 6.0 + s * (1.0 / 120.0 + s * (-1.0 / 5040.0 + s / 362880.0))),
    );
    let turned = select(near, vec2f(-near.y, near.x), (i32(quarters) & 1) != 0);
    return select(turned, -turned, (i32(quarters) & 2) != 0);
}
