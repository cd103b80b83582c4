// A pair of exact sums, ΣI and ΣI², which may wrap: only differences are used, and those fit.
#include "common/bytes.wgsl"
#if wide
alias Entry = vec4u;

// Samples that are not finite are counted from this bit of ΣI's high word up.
const MISSING = 1u << 11u;

fn add(a: Entry, b: Entry) -> Entry {
    return Entry(add64(a.xy, b.xy), add64(a.zw, b.zw));
}

fn subtract(a: Entry, b: Entry) -> Entry {
    return Entry(sub64(a.xy, b.xy), sub64(a.zw, b.zw));
}

fn entry_of(level: u32) -> Entry {
    return select(Entry(level, 0u, product64(level, level)), Entry(0u, MISSING, 0u, 0u), i32(level) < 0);
}
#else
alias Entry = vec2u;

fn add(a: Entry, b: Entry) -> Entry {
    return a + b;
}

fn subtract(a: Entry, b: Entry) -> Entry {
    return a - b;
}

fn entry_of(level: u32) -> Entry {
    return Entry(level, level * level);
}
#endif
