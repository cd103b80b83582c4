// Radial functions times real harmonics about one atom.
//
// The harmonics are polynomials, built up with their gradients as (value, ∂x, ∂y, ∂z), so nothing is singular on the
// z axis. In the core they are taken at the offset itself and the radial part is a polynomial in ρ², so nothing is
// singular at the nucleus either. Those of +m and −m go together, as a pair of numbers or a matrix's columns.
alias Pair = {{ "vec4f" if complex else "vec2f" }};
const PAIRS = {{ (lmax + 1) * (lmax + 2) // 2 }}u;
@group(0) @binding(28) var<storage> radials: array<Pair>;

// What multiplies a harmonic in the value, the outward slope and the Laplacian, and its gradient in the gradient.
struct Radial {
    value: Pair,
    outward: Pair,
    laplacian: Pair,
    sideways: Pair,
}

fn core_radial(first: u32, l: f32, square: f32) -> Radial {
    var w = array<Pair, 3>();
#for term in range(core_terms)
    w[2] = w[2] * square + 2.0 * w[1];
    w[1] = w[1] * square + w[0];
    w[0] = w[0] * square + radials[first + {{ core_terms - 1 - term }}u * PAIRS];
#endfor
    return Radial(w[0], 2.0 * w[1], 4.0 * square * w[2] + (4.0 * l + 6.0) * w[1], w[0]);
}

fn spline_radial(first: u32, l: f32, per_distance: f32, w: mat3x4f) -> Radial {
    let middle = radials[first + PAIRS];
    // The weights of a derivative sum to zero, so differences lose less to rounding.
    let near = array(radials[first] - middle, radials[first + 2u * PAIRS] - middle, radials[first + 3u * PAIRS] - middle);
#for order in range(3)
    let u{{ order }} = near[0] * w[{{ order }}].x + near[1] * w[{{ order }}].z + near[2] * w[{{ order }}].w;
#endfor
    let over = (u0 + middle) * per_distance;
    return Radial(u0 + middle, u1 - l * over, u2 + (2.0 * u1 - l * (l + 1.0) * over) * per_distance, over);
}

// The sum so far, and the harmonics of the next l, of the one before it, and of l = m.
struct Walk {
    jet: Jet,
    outward: Number,
    here: mat2x4f,
    below: mat2x4f,
    sectoral: mat2x4f,
}

fn first_step() -> Walk {
    let sectoral = mat2x4f(vec4f(0.28209479177387814, 0.0, 0.0, 0.0), vec4f());
    return Walk(Jet(), Number(), sectoral, mat2x4f(), sectoral);
}

fn product(a: vec4f, b: vec4f) -> vec4f {
    return vec4f(a.x * b.x, a.x * b.yzw + b.x * a.yzw);
}

fn combined(pair: Pair, harmonics: mat2x4f, part: u32) -> Number {
    return {{ "pair.xy" if complex else "pair.x" }} * harmonics[0][part] + {{ "pair.zw" if complex else "pair.y" }} * harmonics[1][part];
}

// Those of l and ±m.
fn add_terms(walk: ptr<function, Walk>, radial: Radial) {
    let here = walk.here;
    walk.jet.value += combined(radial.value, here, 0u);
#if derivatives
    walk.outward += combined(radial.outward, here, 0u);
    walk.jet.x += combined(radial.sideways, here, 1u);
    walk.jet.y += combined(radial.sideways, here, 2u);
    walk.jet.z += combined(radial.sideways, here, 3u);
    walk.jet.laplacian += combined(radial.laplacian, here, 0u);
#endif
}

fn leave_degree(walk: ptr<function, Walk>, at: vec3f, l: f32, m: f32) {
    let here = walk.here;
    let z = vec4f(at.z, 0.0, 0.0, 1.0);
    let square = vec4f(dot(at, at), 2.0 * at);
    let next = (l + 1.0) * (l + 1.0);
    let gain = sqrt((4.0 * next - 1.0) / (next - m * m));
    walk.here = mat2x4f(product(z, here[0]) - product(square, walk.below[0]), product(z, here[1]) - product(square, walk.below[1])) * gain;
    walk.below = here * (1.0 / gain);
}

fn leave_order(walk: ptr<function, Walk>, at: vec3f, m: f32) {
    let x = vec4f(at.x, 1.0, 0.0, 0.0);
    let y = vec4f(at.y, 0.0, 1.0, 0.0);
    let before = walk.sectoral;
    let gain = sqrt(select(1.0 + 0.5 / (m + 1.0), 3.0, m == 0.0));
    walk.sectoral = mat2x4f(product(x, before[0]) - product(y, before[1]), product(y, before[0]) + product(x, before[1])) * gain;
    walk.here = walk.sectoral;
    walk.below = mat2x4f();
}

fn atomic_sum(start: u32, offset: vec3f) -> Jet {
    let distance = length(offset);
    var walk = first_step();
    var at = offset;
    var index = start;
    // Few points lie in the core, so only the rest is unrolled.
    if distance < p.core_radius {
        for (var m = 0.0; m <= {{ lmax }}.0; m += 1.0) {
            for (var l = m; l <= {{ lmax }}.0; l += 1.0) {
                add_terms(&walk, core_radial(index, l, dot(at, at)));
                leave_degree(&walk, at, l, m);
                index++;
            }
            leave_order(&walk, at, m);
        }
    } else {
        let knot = floor(distance / p.knot_step);
        let weights = spline_weights(distance / p.knot_step - knot, 1.0 / p.knot_step);
        let per_distance = 1.0 / distance;
        at *= per_distance;
        index += ({{ core_terms }}u + u32(knot)) * PAIRS;
#set is_laplacian = show is defined and show == "laplacian"
#if is_laplacian
        // A blend's Laplacian needs only the outward part of the gradient. So the harmonics are summed knot by knot.
        var sums = array<Number, 4>();
        var bent = Number();
#endif
#for m in range(lmax + 1)
    #for l in range(m, lmax + 1)
        #if is_laplacian
        {
            let middle = combined(radials[index + PAIRS], walk.here, 0u);
            var value = middle;
            sums[1] += middle;
            #for knot in [0, 2, 3]
            let gap{{ knot }} = combined(radials[index + {{ knot }}u * PAIRS], walk.here, 0u) - middle;
            sums[{{ knot }}] += gap{{ knot }};
            value += gap{{ knot }} * weights[0][{{ knot }}];
            #endfor
            bent += {{ l * (l + 1) }}.0 * value;
        }
        #else
        add_terms(&walk, spline_radial(index, {{ l }}.0, per_distance, weights));
        #endif
        leave_degree(&walk, at, {{ l }}.0, {{ m }}.0);
        index++;
    #endfor
        leave_order(&walk, at, {{ m }}.0);
#endfor
#if is_laplacian
    #for order in range(3)
        let u{{ order }} = sums[0] * weights[{{ order }}].x + sums[2] * weights[{{ order }}].z + sums[3] * weights[{{ order }}].w;
    #endfor
        walk.jet.value = u0 + sums[1];
        walk.outward = u1;
        walk.jet.laplacian = u2 + (2.0 * u1 - bent * per_distance) * per_distance;
#endif
    }
    walk.jet.x += walk.outward * at.x;
    walk.jet.y += walk.outward * at.y;
    walk.jet.z += walk.outward * at.z;
    return walk.jet;
}
