// What gradients.wgsl has made of one level, in units of the weakest gradient that counts. There is no gradient outside it.
@group(0) @binding(27) var<storage> plane: array<u32>;

fn gradient_at(at: vec2i) -> vec2f {
    let inside = min(vec2u(at), p.plane_size - 1u);
    let word = select(0u, plane[inside.y * p.plane_size.x + inside.x], all(inside == vec2u(at)));
    return vec2f(bitcast<vec2i>(vec2u(word << 16u, word)) >> vec2u(16u)) / 64.0;
}
