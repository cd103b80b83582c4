// The template offset (u, v) lies at centre + scale × (u cos + v sin, v cos − u sin).
struct Pose {
    centre: vec2f,
    angle: f32,
    scale: f32,
    score: f32,
    level: u32,
}

fn turn_of(angle: f32) -> mat2x2f {
    // WGSL promises sin and cos only within ±π.
    let reduced = angle - 6.2831853 * round(angle / 6.2831853);
    return mat2x2f(cos(reduced), -sin(reduced), sin(reduced), cos(reduced));
}
