// Samples as keys: unsigned words that sort as the samples do. A narrow sample sits in the top bits, and whatever is
// below it only breaks ties, so it needs no masking.
#include "common/floats.wgsl"
#set bits = sample[1:]|int
const BITS = {{ bits }}u;
const PER_WORD = 32u / BITS;

fn key_of(top_aligned: u32) -> u32 {
    #if sample == "f32"
    // Every NaN ranks highest.
    return order_key(select(top_aligned, top_aligned & 0x7fffffffu, is_nan(bitcast<f32>(top_aligned))));
    #else
    return top_aligned {{ "^ 0x80000000u" if sample[0] == "i" else "" }};
    #endif
}

fn key_in(word: u32, place: u32) -> u32 {
    return key_of(word << (32u - BITS - place * BITS));
}

// The sample in the low bits.
fn sample_of(key: u32) -> u32 {
    return {{ "from_order_key(key)" if sample == "f32" else "key_of(key)" }} >> (32u - BITS);
}

// Word `index` of four samples in a row.
fn packed(keys: vec4u, index: u32) -> u32 {
    var word = 0u;
    #for place in range(32 // bits)
    word |= sample_of(keys[index * PER_WORD + {{ place }}u]) << {{ place * bits }}u;
    #endfor
    return word;
}
