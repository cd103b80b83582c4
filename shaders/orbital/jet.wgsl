// A real or complex function at a point with its derivatives, and the cubic B-spline's weights.
#include "common/complex.wgsl"
alias Number = {{ "vec2f" if complex else "f32" }};

struct Jet {
    value: Number,
    x: Number,
    y: Number,
    z: Number,
    laplacian: Number,
}

fn along(jet: Jet, direction: vec3f) -> Number {
    return jet.x * direction.x + jet.y * direction.y + jet.z * direction.z;
}

// Times exp(2πi turns), which is a sign for a real orbital.
fn shifted(jet: Jet, turns: f32) -> Jet {
#if complex
    let by = phase(turns);
    return Jet(times(jet.value, by), times(jet.x, by), times(jet.y, by), times(jet.z, by), times(jet.laplacian, by));
#else
    let by = select(1.0, -1.0, (i32(round(2.0 * turns)) & 1) != 0);
    return Jet(jet.value * by, jet.x * by, jet.y * by, jet.z * by, jet.laplacian * by);
#endif
}

fn turned(number: Number, by: vec2f) -> vec2f {
    return {{ "times(number, by)" if complex else "number * by" }};
}

// The four weights at `t` and their two derivatives, for knots `1 / density` apart.
fn spline_weights(t: f32, density: f32) -> mat3x4f {
    let v = 1.0 - t;
    return mat3x4f(
        vec4f(v * v * v, (3.0 * t - 6.0) * t * t + 4.0, (3.0 * v - 6.0) * v * v + 4.0, t * t * t) / 6.0,
        vec4f(-v * v, (3.0 * t - 4.0) * t, (4.0 - 3.0 * v) * v, t * t) * (0.5 * density),
        vec4f(v, 3.0 * t - 2.0, 3.0 * v - 2.0, t) * (density * density),
    );
}
