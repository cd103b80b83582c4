// Small footprints by selection network. A thread takes four samples across and `rows` down, and each row's sort
// serves every window that holds the row. The networks themselves come from network.rs.
#include "common/grid.wgsl"
#include "rank/source.wgsl"
#set per_word = 32 // (sample[1:]|int)
#set own_words = 4 // per_word
#set reach = side // 2 * channels
#set halo = (reach + per_word - 1) // per_word
#set words = own_words + 2 * halo

#include "rank/network_params.wgsl"
@group(0) @binding(1) var<storage, read_write> result: array<u32>;

alias Taps = array<vec4u, {{ side }}>;
#if shares_merges
alias Run = array<u32, {{ 4 + 2 * reach }}>;
alias Chosen = array<vec4u, {{ rows }}>;
#endif
{{ networks }}

@compute @workgroup_size(32, 4)
fn main(thread: Thread) {
    let at = position(thread, vec2u(32, 4)) * vec2u(1, {{ rows }});
    if 4u * at.x >= p.block.x * {{ channels }}u || at.y >= p.block.y {
        return;
    }
    let first = i32(p.origin.x * {{ channels }}u + 4u * at.x);
    let first_word = (first >> {{ {1: 0, 2: 1, 4: 2}[per_word] }}u) - {{ halo }};
    let safe_word = u32(clamp(first_word, 0, max(i32(p.source_pitch) - {{ words }}, 0)));
    #for r in range(rows + side - 1)
    let row{{ r }} = fold(i32(p.origin.y + at.y) + {{ r - side // 2 }}, p.source_size.y);
    let start{{ r }} = select(row{{ r }}, 0u, is_outside(row{{ r }})) * p.source_pitch + safe_word;
        #for w in range(words)
    var word{{ r }}_{{ w }} = select(source[start{{ r }} + {{ w }}u], p.constant, is_outside(row{{ r }}));
        #endfor
    #endfor

    // Only threads at the left and right edges pay for folding columns.
    if first < {{ reach }} || first + {{ 4 + reach }} > i32(p.source_size.x * {{ channels }}u) {
        #for offset in range(-reach, 4 + reach)
            #set place = offset + halo * per_word
        {
            let index = u32(first + {{ offset + 4 * channels }});
            let column = fold(i32(index / {{ channels }}u) - 4, p.source_size.x);
            #for r in range(rows + side - 1)
                #set word = "word" ~ r ~ "_" ~ place // per_word
            {{ word }} = insertBits({{ word }}, sample_at(row{{ r }}, column, index % {{ channels }}u), {{ place % per_word }}u * BITS, BITS);
            #endfor
        }
        #endfor
    }

    #macro key(r, sample)
        {%- set place = halo * per_word - reach + sample -%}
        key_in(word{{ r }}_{{ place // per_word }}, {{ place % per_word }}u)
    {%- endmacro %}
    #macro write(top, chosen)
    if at.y + {{ top }}u < p.block.y {
        #for w in range(own_words)
        result[p.result_start + (at.y + {{ top }}u) * p.result_pitch + at.x * {{ own_words }}u + {{ w }}u] = packed({{ chosen }}, {{ w }}u);
        #endfor
    }
    #endmacro
    #if shares_merges
    let chosen = choose_all(
        #for r in range(rows + side - 1)
        sort_run(Run({% for sample in range(4 + 2 * reach) %}{{ key(r, sample) }}, {% endfor %})),
        #endfor
    );
        #for top in range(rows)
    {{ write(top, "chosen[" ~ top ~ "]") }}
        #endfor
    #else
        #for r in range(rows + side - 1)
    let sorted{{ r }} = sort_row(Taps(
            #for tap in range(side)
        vec4u({% for lane in range(4) %}{{ key(r, tap * channels + lane) }}, {% endfor %}),
            #endfor
    ));
            #if r >= side - 1
                #set top = r - side + 1
    let chosen{{ top }} = choose({% for k in range(side) %}sorted{{ top + k }}, {% endfor %});
    {{ write(top, "chosen" ~ top) }}
            #endif
        #endfor
    #endif
}
