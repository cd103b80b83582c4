// Running minima or maxima down columns, written transposed, so that a second run does the rows.
//
// A thread takes four columns and `run` results. Its windows share their middle, and differ by a suffix of the first
// rows and a prefix of the last (van Herk, Gil and Werman). `stride` rows make one position: the second run finds
// the channels interleaved down its columns.
#include "common/grid.wgsl"
#include "rank/keys.wgsl"
#include "neighbourhood/border.wgsl"
#set own_words = (sample[1:]|int) // 8
#set per_word = 4 // own_words
#set total = run * stride // per_word

struct Params {
    first_group: vec2u,
    taps: u32,
    columns: u32,
    results: u32,
    length: u32,
    first: u32,
    source_pitch: u32,
    result_start: u32,
    result_pitch: u32,
    constant: u32, // The border's value, repeated to fill a word.
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage> source: array<{{ {1: "u32", 2: "vec2u", 4: "vec4u"}[own_words] }}>;
@group(0) @binding(2) var<storage, read_write> result: array<{{ "vec4u" if total % 4 == 0 else "u32" }}>;

fn keys_at(quad: u32, position: i32, channel: u32) -> vec4u {
    let row = fold(position, p.length);
    let loaded = source[(select(row, 0u, is_outside(row)) * {{ stride }}u + channel) * p.source_pitch + quad];
    let words = {{ {1: "vec4u(loaded)", 2: "loaded.xxyy", 4: "loaded"}[own_words] }};
    var keys: vec4u;
    #for lane in range(4)
    keys[{{ lane }}] = key_in(select(words[{{ lane }}], p.constant, is_outside(row)), {{ lane % per_word }}u);
    #endfor
    return keys;
}

#if accumulates
fn combined(a: u32, b: u32) -> u32 {
    var word = 0u;
    #for place in range(per_word)
    word |= sample_of({{ op }}(key_in(a, {{ place }}u), key_in(b, {{ place }}u))) << ({{ place }}u * BITS);
    #endfor
    return word;
}
#endif

@compute @workgroup_size(8, 16)
fn main(thread: Thread) {
    let at = position(thread, vec2u(8, 16)) * vec2u(1, {{ run }});
    if 4u * at.x >= p.columns || at.y >= p.results {
        return;
    }
    let first = i32(p.first + at.y) - i32(p.taps / 2u);
    var words: array<vec4u, {{ total }}>;
    #for channel in range(stride)
    {
        #if is_copy
            #for r in range(run)
        let chosen{{ r }} = keys_at(at.x, first + {{ r }}, {{ channel }}u);
            #endfor
        #else
        var suffix{{ run - 1 }} = vec4u({{ "0xffffffffu" if op == "min" else "0u" }});
        let last = first + i32(p.taps) - 1;
        for (var row = first + {{ run - 1 }}; row <= last; row += 4) {
            #for k in range(4)
            suffix{{ run - 1 }} = {{ op }}(suffix{{ run - 1 }}, keys_at(at.x, min(row + {{ k }}, last), {{ channel }}u));
            #endfor
        }
            #for r in range(run - 2, -1, -1)
        let suffix{{ r }} = {{ op }}(suffix{{ r + 1 }}, keys_at(at.x, first + {{ r }}, {{ channel }}u));
            #endfor
        let chosen0 = suffix0;
        var prefix = keys_at(at.x, last + 1, {{ channel }}u);
            #for r in range(1, run)
                #if r > 1
        prefix = {{ op }}(prefix, keys_at(at.x, last + {{ r }}, {{ channel }}u));
                #endif
        let chosen{{ r }} = {{ op }}(suffix{{ r }}, prefix);
            #endfor
        #endif
        #for r in range(run)
            #set place = r * stride + channel
        words[{{ place // per_word }}] |= vec4u({% for lane in range(4) %}sample_of(chosen{{ r }}[{{ lane }}]), {% endfor %}) << vec4u({{ place % per_word }}u * BITS);
        #endfor
    }
    #endfor
    #set width = 4 if total % 4 == 0 else 1
    #for lane in range(4)
    if 4u * at.x + {{ lane }}u < p.columns {
        let start = (p.result_start + (4u * at.x + {{ lane }}u) * p.result_pitch + at.y / {{ run }}u * {{ total }}u) / {{ width }}u;
        #for store in range(total // width)
        {
            let old = {{ "vec4u(result[start + " ~ store ~ "u])" if accumulates else "vec4u()" }};
            result[start + {{ store }}u] = {{ "vec4u" if width == 4 else "u32" }}(
            #for k in range(width)
                #set word = "words[" ~ (store * width + k) ~ "][" ~ lane ~ "]"
                {{ "combined(old[" ~ k ~ "], " ~ word ~ ")" if accumulates else word }},
            #endfor
            );
        }
        #endfor
    }
    #endfor
}
