// network.wgsl for one channel of bytes. A thread takes 16 samples across with one load a row, and folds its
// neighbouring columns once, so only a row's last vector can branch.
#include "common/grid.wgsl"
#include "rank/source.wgsl"
#set reach = side // 2

#include "rank/network_params.wgsl"
@group(0) @binding(1) var<storage> vectors: array<vec4u>;
@group(0) @binding(2) var<storage, read_write> result: array<vec4u>;

alias Taps = array<vec4u, {{ side }}>;

{{ networks }}

@compute @workgroup_size(16, 8)
fn main(thread: Thread) {
    let at = position(thread, vec2u(16, 8)) * vec2u(1, {{ rows }});
    if 16u * at.x >= p.block.x || at.y >= p.block.y {
        return;
    }
    let first = p.origin.x + 16u * at.x;
#for tap in range(16 + 2 * reach) if tap < reach or tap >= 16 + reach
    let column{{ tap }} = fold(i32(first) + {{ tap - reach }}, p.source_size.x);
#endfor
#for r in range(rows + side - 1)
    let row{{ r }} = fold(i32(p.origin.y + at.y) + {{ r - reach }}, p.source_size.y);
    let start{{ r }} = (select(row{{ r }}, 0u, is_outside(row{{ r }})) * p.source_pitch + first / 4u) / 4u;
    var words{{ r }} = select(vectors[start{{ r }}], vec4u(p.constant), is_outside(row{{ r }}));
#for tap in range(16 + 2 * reach) if tap < reach or tap >= 16 + reach
    let key{{ r }}_{{ tap }} = key_in(sample_at(row{{ r }}, column{{ tap }}, 0u), 0u);
#endfor
#endfor
#if is_ragged
    // The border goes into the padding of the row's last vector.
    if first + 16u > p.source_size.x {
#for beyond in range(reach)
        {
            let place = p.source_size.x - first + {{ beyond }}u;
            let column = fold(i32(first + place), p.source_size.x);
            let mask = select(vec4u(), vec4u(0xffu << (place % 4u * 8u)), vec4u(0, 1, 2, 3) == vec4u(place / 4u));
#for r in range(rows + side - 1)
            words{{ r }} = (words{{ r }} & ~mask) | (vec4u(sample_at(row{{ r }}, column, 0u) * 0x01010101u) & mask);
#endfor
        }
#endfor
    }
#endif
#for r in range(rows + side - 1)
#for tap in range(16)
    let key{{ r }}_{{ tap + reach }} = key_in(words{{ r }}[{{ tap // 4 }}], {{ tap % 4 }}u);
#endfor
#endfor
    // Columns are sorted first, since the run is wider than it is tall. The networks are made for that order.
#for top in range(rows)
    if at.y + {{ top }}u < p.block.y {
#for quad in range(5)
        let sorted{{ quad }} = sort_row(Taps(
#for r in range(side)
            vec4u({% for lane in range(4) %}key{{ top + r }}_{{ [4 * quad + lane, 15 + 2 * reach] | min }}, {% endfor %}),
#endfor
        ));
#endfor
        result[(p.result_start + (at.y + {{ top }}u) * p.result_pitch) / 4u + at.x] = vec4u(
#for word in range(4)
            packed(choose(
#for tap in range(side)
                Taps(
#for rank in range(side)
                    vec4u({% for lane in range(tap, tap + 4) %}sorted{{ word + lane // 4 }}[{{ rank }}][{{ lane % 4 }}], {% endfor %}),
#endfor
                ),
#endfor
            ), 0u),
#endfor
        );
    }
#endfor
}
