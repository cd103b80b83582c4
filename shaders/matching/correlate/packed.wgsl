// Exact u8 matching by packed dot products. A thread keeps 4 × `rows` windows in registers.
// When `fused`, it finishes their scores; otherwise it adds one piece's sums to 64-bit totals.
#include "common/grid.wgsl"
#include "matching/correlate/byte_windows.wgsl"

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
#include "matching/correlate/byte_scores.wgsl"
@group(0) @binding(3) var<storage, read_write> scores: array<vec4f>;
#else
#include "common/wide.wgsl"
@group(0) @binding(4) var<storage, read_write> products: array<vec2u>;
@group(0) @binding(5) var<storage, read_write> sums: array<vec4u>;

struct Totals {
    products: vec4u,
}
#endif

@compute @workgroup_size(32, 4)
fn main(thread: Thread) {
    let at = position(thread, vec2u(32, 4)) * vec2u(1, {{ rows }});
    if 4u * at.x >= p.block.x || at.y >= p.block.y {
        return;
    }
    #for r in range(rows)
    var totals{{ r }} = Totals();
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
                    totals{{ r }}.products += dots({{ word }}, phases);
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
        var running = window_sums(corner);
        #endif
        #for r in range(rows)
        {
            #if not masked and r > 0
            running = moved_down(running, corner + {{ r - 1 }}u * p.plane_pitch);
            #endif
            let window = {{ "sums" ~ r if masked else "running" }};
            #if fused
            totals{{ r }} = with_channel(totals{{ r }}, window, channel);
            #else
            if at.y + {{ r }}u < p.block.y {
                #for phase in range(4)
                {
                    let place = channel * p.state_plane + (at.y + {{ r }}u) * p.state_pitch + 4u * at.x + {{ phase }}u;
                    let old_products = select(vec2u(), products[place], p.accumulates != 0u);
                    let old = select(vec4u(), sums[place], p.accumulates != 0u);
                    products[place] = add64(old_products, vec2u(totals{{ r }}.products[{{ phase }}], 0u));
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
        scores[(p.score_start + (at.y + {{ r }}u) * p.score_pitch) / 4u + at.x] = scores_of(totals{{ r }});
    }
    #endfor
}
