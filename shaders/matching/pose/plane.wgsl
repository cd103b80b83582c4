// One level of the scene's pyramid.
@group(0) @binding(27) var<storage> plane: array<f32>;

fn plane_at(at: vec2i) -> f32 {
    let inside = vec2u(clamp(at, vec2i(), vec2i(p.plane_size) - 1));
    return plane[p.plane_start + inside.y * p.plane_pitch + inside.x];
}

fn plane_between(at: vec2f) -> f32 {
    let corner = vec2i(floor(at));
    let part = at - floor(at);
    let left = vec2f(plane_at(corner), plane_at(corner + vec2i(0, 1)));
    let rows = left + part.x * (vec2f(plane_at(corner + vec2i(1, 0)), plane_at(corner + 1)) - left);
    return rows.x + part.y * (rows.y - rows.x);
}
