// Exact u8 matching by packed dot products. A thread keeps 4 × `rows` windows in registers.
// When `fused`, it finishes their scores; otherwise it adds one piece's sums to 64-bit totals.
#include "common/bytes.wgsl"
#include "common/grid.wgsl"

struct Params {
    first_group: vec2u,
    block: vec2u,
    score_start: u32,
    score_pitch: u32,
    piece: vec2u,
    packed_size: vec2u,
    plane_pitch: u32,
    plane_size: u32,
#if fused
    counts: vec4u, // The cells that count, by channel.
    is_centred: u32,
    is_difference: u32,
    is_normalised: u32,
    either_polarity: u32, // Light on dark scores as dark on light does.
#endif
#if not fused
    state_pitch: u32,
    state_plane: u32,
    accumulates: u32, // Adds to what an earlier pass wrote.
#endif
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage> planes: array<u32>;
@group(0) @binding(2) var<storage> packed: array<vec4u>;
#if fused
#include "matching/correlate/scoring.wgsl"
@group(0) @binding(3) var<storage, read_write> scores: array<vec4f>;
#else
#include "common/wide.wgsl"
@group(0) @binding(4) var<storage, read_write> products: array<vec2u>;
@group(0) @binding(5) var<storage, read_write> sums: array<vec4u>;
#endif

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
    for (var word = 0u; word < whole; word += 4u) {
        #for k in range(4)
        let word{{ k }} = select(0u, planes[start + word + {{ k }}u], word + {{ k }}u < whole);
        first += vec2u(dot_bytes(word{{ k }}, ONES), dot_bytes(word{{ k }}, word{{ k }}));
        #endfor
    }
    const STEPS = vec4u(0u, 0xffu, 0xffffu, 0xffffffu);
    return Sums(
        first.x + dots(vec4u(entering), STEPS & vec4u(ONES)) - dots(vec4u(leaving), STEPS & vec4u(ONES)),
        first.y + dots(vec4u(entering), STEPS & vec4u(entering)) - dots(vec4u(leaving), STEPS & vec4u(leaving)),
    );
}
#endif

@compute @workgroup_size(32, 4)
fn main(thread: Thread) {
    let at = position(thread, vec2u(32, 4)) * vec2u(1, {{ rows }});
    if 4u * at.x >= p.block.x || at.y >= p.block.y {
        return;
    }
    #for r in range(rows)
    var products{{ r }} = vec4u();
    var correction{{ r }} = vec4f();
    var energy{{ r }} = {{ "vec4f" if centred else "vec4u" }}();
    #endfor

    #if fused and channels > 1
    for (var channel = 0u; channel < {{ channels }}u; channel++) {
    #else
    {
        let channel = thread.group.z;
    #endif
        let corner = channel * p.plane_size + at.y * p.plane_pitch + at.x;
        #for r in range(rows) if masked
        var sums{{ r }} = Sums();
        #endfor
        var entry = channel * p.packed_size.x * p.packed_size.y;
        for (var word = 0u; word < p.packed_size.x; word++) {
            // A ring of scene words slides down the column, so that each is loaded once.
            var next = corner + word;
            #for r in range(rows - 1)
            var ring{{ r }} = planes[next];
            next += p.plane_pitch;
            #endfor
            var ring{{ rows - 1 }} = 0u;
            for (var y = 0u; y < p.packed_size.y; y += {{ rows }}u) {
                #for k in range(rows)
                {
                    ring{{ (k + rows - 1) % rows }} = planes[next + {{ k }}u * p.plane_pitch];
                    #if masked
                    let phases = packed[2u * entry + {{ 2 * k }}u];
                    let kept = packed[2u * entry + {{ 2 * k + 1 }}u];
                    #else
                    let phases = packed[entry + {{ k }}u];
                    #endif
                    #for r in range(rows)
                        #set word = "vec4u(ring" ~ (k + r) % rows ~ ")"
                    products{{ r }} += dots({{ word }}, phases);
                        #if masked
                    sums{{ r }}.values += dots({{ word }}, kept & vec4u(ONES));
                    sums{{ r }}.squares += dots({{ word }}, kept & {{ word }});
                        #endif
                    #endfor
                }
                #endfor
                next += {{ rows }}u * p.plane_pitch;
                entry += {{ rows }}u;
            }
        }

        #if not masked
        var running = Sums();
        for (var y = 0u; y < p.piece.y; y++) {
            let row = row_sums(corner + y * p.plane_pitch);
            running = Sums(running.values + row.values, running.squares + row.squares);
        }
        #endif
        #for r in range(rows)
        {
            #if not masked and r > 0
            let gone = row_sums(corner + {{ r - 1 }}u * p.plane_pitch);
            let come = row_sums(corner + ({{ r - 1 }}u + p.piece.y) * p.plane_pitch);
            running = Sums(running.values + come.values - gone.values, running.squares + come.squares - gone.squares);
            #endif
            let window = {{ "sums" ~ r if masked else "running" }};
            #if fused
                #if centred
            // Sums are moved to whole-number means while still exact. What is left to cancel in floats is tiny.
            let count = p.counts[channel];
            let per_cell = 1.0 / f32(max(count, 1u));
            let mean = vec4u(vec4f(window.values) * per_cell + 0.5);
            let residual = window.values - count * mean;
            let shift = vec4f(vec4i(residual));
            let terms = constants.channels[channel];
            products{{ r }} -= u32(terms.pivot) * window.values + u32(terms.residual) * mean;
            correction{{ r }} += shift * (f32(terms.residual) * per_cell);
            energy{{ r }} += vec4f(window.squares - mean * (window.values + residual)) - shift * shift * per_cell;
                #else
            energy{{ r }} += window.squares;
                #endif
            #else
            if at.y + {{ r }}u < p.block.y {
                #for phase in range(4)
                {
                    let place = channel * p.state_plane + (at.y + {{ r }}u) * p.state_pitch + 4u * at.x + {{ phase }}u;
                    let old_products = select(vec2u(), products[place], p.accumulates != 0u);
                    let old = select(vec4u(), sums[place], p.accumulates != 0u);
                    products[place] = add64(old_products, vec2u(products{{ r }}[{{ phase }}], 0u));
                    sums[place] = vec4u(
                        add64(old.xy, vec2u(window.values[{{ phase }}], 0u)),
                        add64(old.zw, vec2u(window.squares[{{ phase }}], 0u)),
                    );
                }
                #endfor
            }
            #endif
        }
        #endfor
    }

    #for r in range(rows) if fused
    if at.y + {{ r }}u < p.block.y {
        #if centred
        let raw = vec4f(vec4i(products{{ r }})) - correction{{ r }};
        #else
        let differences = constants.squares.x + energy{{ r }} - 2u * products{{ r }};
        let raw = vec4f(select(products{{ r }}, differences, is_squared_difference()));
        #endif
        scores[(p.score_start + (at.y + {{ r }}u) * p.score_pitch) / 4u + at.x] = vec4f(
            #for phase in range(4)
            finish(raw[{{ phase }}], f32(energy{{ r }}[{{ phase }}])),
            #endfor
        );
    }
    #endfor
}
