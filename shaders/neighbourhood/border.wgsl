// Where an index beyond the edge comes from. `p.constant` is the constant border's sample, repeated over a word.

const OUTSIDE = 0xffffffffu;

fn fold(index: i32, length: u32) -> u32 {
    #if border == "replicate"
    return u32(clamp(index, 0, i32(length) - 1));
    #elif border == "constant"
    return select(OUTSIDE, u32(index), u32(index) < length);
    #else
    if u32(index) < length {
        return u32(index);
    }
    let period = max({{ {"reflect": "2u * length", "mirror": "2u * length - 2u", "wrap": "length"}[border] }}, 1u);
    // No footprint reaches 1024 back.
    let place = u32(index + 1024 * i32(period)) % period;
    return select(period - place - {{ 1 if border == "reflect" else 0 }}u, place, place < length);
    #endif
}

fn is_outside(folded: u32) -> bool {
    return {{ "folded == OUTSIDE" if border == "constant" else "false" }};
}
