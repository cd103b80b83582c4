// Radial functions times real harmonics about one atom.
//
// The harmonics are polynomials, built up with their gradients as (value, ∂x, ∂y, ∂z), so nothing is singular on the
// z axis. In the core they are taken at the offset itself and the radial part is a polynomial in ρ², so nothing is
// singular at the nucleus either.
@group(0) @binding(28) var<storage> radials: array<Number>;

fn product(a: vec4f, b: vec4f) -> vec4f {
    return vec4f(a.x * b.x, a.x * b.yzw + b.x * a.yzw);
}

// What multiplies a harmonic in the value, the outward slope and the Laplacian, and its gradient in the gradient.
struct Radial {
    value: Number,
    outward: Number,
    laplacian: Number,
    sideways: Number,
}

fn core_radial(first: u32, l: f32, square: f32) -> Radial {
    let row = (p.lmax + 1u) * (p.lmax + 1u);
    var w = array<Number, 3>();
#for term in range(core_terms)
    w[2] = w[2] * square + 2.0 * w[1];
    w[1] = w[1] * square + w[0];
    w[0] = w[0] * square + radials[first + {{ core_terms - 1 - term }}u * row];
#endfor
    return Radial(w[0], 2.0 * w[1], 4.0 * square * w[2] + (4.0 * l + 6.0) * w[1], w[0]);
}

fn spline_radial(first: u32, l: f32, per_distance: f32, w: mat3x4f) -> Radial {
    let row = (p.lmax + 1u) * (p.lmax + 1u);
    let near = array(radials[first], radials[first + row], radials[first + 2u * row], radials[first + 3u * row]);
    // The weights of a derivative sum to zero, so differences lose less to rounding.
#for order in range(3)
    let u{{ order }} = (near[0] - near[1]) * w[{{ order }}].x + (near[2] - near[1]) * w[{{ order }}].z + (near[3] - near[1]) * w[{{ order }}].w;
#endfor
    let over = (u0 + near[1]) * per_distance;
    return Radial(u0 + near[1], u1 - l * over, u2 + (2.0 * u1 - l * (l + 1.0) * over) * per_distance, over);
}

fn atomic_sum(start: u32, offset: vec3f) -> Jet {
    let distance = length(offset);
    let is_core = distance < p.core_radius;
    let per_distance = 1.0 / max(distance, p.core_radius);
    let at = select(offset * per_distance, offset, is_core);
    let knot = floor(distance / p.knot_step);
    let weights = spline_weights(distance / p.knot_step - knot, 1.0 / p.knot_step);
    let first = start + select(({{ core_terms }}u + u32(knot)) * (p.lmax + 1u) * (p.lmax + 1u), 0u, is_core);
    let x = vec4f(at.x, 1.0, 0.0, 0.0);
    let y = vec4f(at.y, 0.0, 1.0, 0.0);
    let z = vec4f(at.z, 0.0, 0.0, 1.0);
    let square = vec4f(dot(at, at), 2.0 * at);
    var jet = Jet();
    var outward = Number();
    // The columns are the harmonics of +m and −m.
    var sectoral = mat2x4f(vec4f(0.28209479177387814, 0.0, 0.0, 0.0), vec4f());
    for (var m = 0u; m <= p.lmax; m++) {
        var here = sectoral;
        var below = mat2x4f();
        for (var l = m; l <= p.lmax; l++) {
#for sign in ["+", "-"]
            {
                let index = first + l * (l + 1u) {{ sign }} m;
                var radial: Radial;
                if is_core {
                    radial = core_radial(index, f32(l), square.x);
                } else {
                    radial = spline_radial(index, f32(l), per_distance, weights);
                }
                let harmonic = here[{{ loop.index0 }}];
                jet.value += radial.value * harmonic.x;
#if derivatives
                outward += radial.outward * harmonic.x;
                jet.x += radial.sideways * harmonic.y;
                jet.y += radial.sideways * harmonic.z;
                jet.z += radial.sideways * harmonic.w;
                jet.laplacian += radial.laplacian * harmonic.x;
#endif
            }
#endfor
            let next = (l + 1u) * (l + 1u);
            let gain = sqrt(f32(4u * next - 1u) / f32(next - m * m));
            let above = mat2x4f(product(z, here[0]) - product(square, below[0]), product(z, here[1]) - product(square, below[1]));
            below = here * (1.0 / gain);
            here = above * gain;
        }
        sectoral = mat2x4f(
            product(x, sectoral[0]) - product(y, sectoral[1]),
            product(y, sectoral[0]) + product(x, sectoral[1]),
        ) * sqrt(select(1.0 + 0.5 / f32(m + 1u), 3.0, m == 0u));
    }
    jet.x += outward * at.x;
    jet.y += outward * at.y;
    jet.z += outward * at.z;
    return jet;
}
