// The sums of four neighbouring windows, which slide down the scene a row at a time.
@group(0) @binding(25) var<storage> planes: array<{{ "vec4u" if wide else "u32" }}>;
@group(0) @binding(26) var<storage> lefts: array<Entry>;

alias Quad = array<Entry, 4>;

fn add_quads(a: Quad, b: Quad) -> Quad {
    return Quad(add(a[0], b[0]), add(a[1], b[1]), add(a[2], b[2]), add(a[3], b[3]));
}

fn subtract_quads(a: Quad, b: Quad) -> Quad {
    return Quad(subtract(a[0], b[0]), subtract(a[1], b[1]), subtract(a[2], b[2]), subtract(a[3], b[3]));
}

// One row of the windows: the first one's sums, and then what enters and leaves with each step to the right.
fn row_sums(plane: u32, quad: u32, wanted_row: u32) -> Quad {
    let y = min(wanted_row, p.height - 1u);
    let whole = p.piece.x / 4u;
    let spare = p.piece.x % 4u;
    let left = (plane * p.height + y) * p.quads + quad;
    let start = plane * p.plane_size + y * p.plane_pitch + quad;
    var first = subtract(lefts[left + whole], lefts[left]);
    let leaving = planes[start];
    let last = planes[start + whole];
    let next = planes[start + whole + 1u];
#if wide
    var entering = last.xyz;
#for shift, pixels in [(1, "last.yzw"), (2, "vec3u(last.zw, next.x)"), (3, "vec3u(last.w, next.xy)")]
    if spare >= {{ shift }}u {
        first = add(first, entry_of(last[{{ shift - 1 }}]));
        entering = {{ pixels }};
    }
#endfor
    var sums = Quad(first, first, first, first);
#for k in range(3)
    sums[{{ k + 1 }}] = subtract(add(sums[{{ k }}], entry_of(entering[{{ k }}])), entry_of(leaving[{{ k }}]));
#endfor
    return sums;
#else
    let entering = (last >> (8u * spare)) | ((next << 1u) << (31u - 8u * spare));
    first += byte_sums(last, (1u << (8u * spare)) - 1u);
    return Quad(
        first,
#for kept in ["0xffu", "0xffffu", "0xffffffu"]
        first + byte_sums(entering, {{ kept }}) - byte_sums(leaving, {{ kept }}),
#endfor
    );
#endif
}
#if not wide

fn byte_sums(word: u32, kept: u32) -> Entry {
    return Entry(dot_bytes(word, kept & 0x01010101u), dot_bytes(word, word & kept));
}
#endif
