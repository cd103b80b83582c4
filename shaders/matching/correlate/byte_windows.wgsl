// Exact sums of u8 windows, four side by side, from a plane of packed bytes.
// With `word_batches`, a window is at most so many times 16 bytes wide, and rows need no loop, so their loads overlap.
#include "common/bytes.wgsl"

const ONES = 0x01010101u;

fn dots(a: vec4u, b: vec4u) -> vec4u {
    return vec4u(dot_bytes(a.x, b.x), dot_bytes(a.y, b.y), dot_bytes(a.z, b.z), dot_bytes(a.w, b.w));
}

// ΣI and ΣI² of four neighbouring windows.
struct Sums {
    values: vec4u,
    squares: vec4u,
}

#if not masked
// The sums of one row: the first window's, and then what enters and leaves with each step to the right.
fn row_sums(start: u32) -> Sums {
    let whole = p.piece.x / 4u;
    let spare_bits = p.piece.x % 4u * 8u;
    let last = planes[start + whole];
    let entering = (last >> spare_bits) | ((planes[start + whole + 1u] << 1u) << (31u - spare_bits));
    let leaving = planes[start];
    let rest = last & ((1u << spare_bits) - 1u);
    var first = vec2u(dot_bytes(rest, ONES), dot_bytes(rest, rest));
    #if word_batches
        #for k in range(4 * word_batches)
    let word{{ k }} = select(0u, planes[start + {{ k }}u], {{ k }}u < whole);
    first += vec2u(dot_bytes(word{{ k }}, ONES), dot_bytes(word{{ k }}, word{{ k }}));
        #endfor
    #else
    for (var word = 0u; word < whole; word += 4u) {
        #for k in range(4)
        let word{{ k }} = select(0u, planes[start + word + {{ k }}u], word + {{ k }}u < whole);
        first += vec2u(dot_bytes(word{{ k }}, ONES), dot_bytes(word{{ k }}, word{{ k }}));
        #endfor
    }
    #endif
    const STEPS = vec4u(0u, 0xffu, 0xffffu, 0xffffffu);
    return Sums(
        first.x + dots(vec4u(entering), STEPS & vec4u(ONES)) - dots(vec4u(leaving), STEPS & vec4u(ONES)),
        first.y + dots(vec4u(entering), STEPS & vec4u(entering)) - dots(vec4u(leaving), STEPS & vec4u(leaving)),
    );
}

// The sums of the windows whose first row starts at this word.
fn window_sums(corner: u32) -> Sums {
    var total = Sums();
#set batch = 4 if word_batches else 1
    for (var y = 0u; y < p.piece.y; y += {{ batch }}u) {
#for k in range(batch)
        let row{{ k }} = row_sums(corner + (y + {{ k }}u) * p.plane_pitch);
        let counts{{ k }} = u32(y + {{ k }}u < p.piece.y);
        total = Sums(total.values + counts{{ k }} * row{{ k }}.values, total.squares + counts{{ k }} * row{{ k }}.squares);
#endfor
    }
    return total;
}

// The sums of the windows one row further down.
fn moved_down(sums: Sums, corner: u32) -> Sums {
    let gone = row_sums(corner);
    let come = row_sums(corner + p.piece.y * p.plane_pitch);
    return Sums(sums.values + come.values - gone.values, sums.squares + come.squares - gone.squares);
}
#endif
