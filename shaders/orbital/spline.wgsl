// The tricubic B-spline at cell coordinates within the first cell. Without `derivatives`, those are left zero.
// A row is four nodes along the last axis: their real parts, and any imaginary ones.
alias Row = {{ "mat2x4f" if complex else "vec4f" }};
@group(0) @binding(30) var<storage> splines: array<{{ "Row" if in_fours else "Number" }}>;

fn row_at(node: u32) -> Row {
#if in_fours
    return splines[node];
#elif complex
    return transpose(mat4x2f(splines[node], splines[node + 1u], splines[node + 2u], splines[node + 3u]));
#else
    return Row(splines[node], splines[node + 1u], splines[node + 2u], splines[node + 3u]);
#endif
}

fn weighted(row: Row, weights: vec4f) -> Number {
    return {{ "weights * row" if complex else "dot(weights, row)" }};
}

fn spline(band: u32, u: vec3f) -> Jet {
    let cells = vec3f(p.mesh.xyz);
    let node = min(floor(u * cells), cells - 1.0);
    let t = u * cells - node;
    let wa = spline_weights(t.x, cells.x);
    let wb = spline_weights(t.y, cells.y);
    let wc = spline_weights(t.z, cells.z);
    let sides = p.mesh.xyz + 3u;
    let first = band * p.mesh.w + (u32(node.x) * sides.y + u32(node.y)) * sides.z + u32(node.z);
    // A name's digits are its orders of derivative along the axes.
#set total = 3 if derivatives else 1
#for a in range(total)
#for b in range(total - a)
#for c in range(total - a - b)
    var f{{ a }}{{ b }}{{ c }} = Number();
#endfor
#endfor
#endfor
#for i in range(4)
    {
#for b in range(total)
#for c in range(total - b)
        var g{{ b }}{{ c }} = Number();
#endfor
#endfor
#for j in range(4)
        {
            let row = row_at(first + ({{ i }}u * sides.y + {{ j }}u) * sides.z);
#for c in range(total)
            let h{{ c }} = weighted(row, wc[{{ c }}]);
#for b in range(total - c)
            g{{ b }}{{ c }} += h{{ c }} * wb[{{ b }}][{{ j }}];
#endfor
#endfor
        }
#endfor
#for a in range(total)
#for b in range(total - a)
#for c in range(total - a - b)
        f{{ a }}{{ b }}{{ c }} += g{{ b }}{{ c }} * wa[{{ a }}][{{ i }}];
#endfor
#endfor
#endfor
    }
#endfor
    var jet = Jet();
    jet.value = f000;
#if derivatives
    let a = p.inverse_a.xyz;
    let b = p.inverse_b.xyz;
    let c = p.inverse_c.xyz;
#for axis in ["x", "y", "z"]
    jet.{{ axis }} = f100 * a.{{ axis }} + f010 * b.{{ axis }} + f001 * c.{{ axis }};
#endfor
    jet.laplacian = f200 * dot(a, a) + f020 * dot(b, b) + f002 * dot(c, c)
        + 2.0 * (f110 * dot(a, b) + f101 * dot(a, c) + f011 * dot(b, c));
#if complex
    // The spline holds the periodic part. These are the terms that the Bloch phase's own slope adds.
    let k = TAU * (mat3x3f(a, b, c) * p.twist.xyz);
    jet.laplacian += 2.0 * times(along(jet, k), vec2f(0.0, 1.0)) - dot(k, k) * jet.value;
#for axis in ["x", "y", "z"]
    jet.{{ axis }} += times(jet.value, vec2f(0.0, k.{{ axis }}));
#endfor
#endif
#endif
    return jet;
}
