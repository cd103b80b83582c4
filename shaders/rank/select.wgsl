// Finds a rank from the top bit down: count the candidates whose bit is 0, keep the side that holds the rank, repeat.
// A thread takes two pixels, one above the other, as the lanes of each vec2u.
//
// A footprint of `words` × `pairs` words keeps its candidates in registers. With `words` zero it may be of any size:
// each dispatch then settles two bits, and finds the candidates again from the bits before them.
// If it `slides`, one word holds the footprint of all `across` columns. If it `packs`, it writes the samples itself.
#include "common/grid.wgsl"

struct Params {
    first_group: vec2u,
    pairs: vec2u,
    cells: vec2u,
    bits: u32,
    rank: u32,
#if words == 0
    footprint_size: vec2u,
    known: u32, // Bits of the result that earlier passes have decided.
#endif
#if packs
    block: vec2u,
    result_start: u32,
    result_pitch: u32,
#endif
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage> planes: array<u32>;
// The footprint in the layout of the planes, [row pair][16 columns].
@group(0) @binding(2) var<storage> footprint: array<vec2u>;
#if packs
#include "rank/keys.wgsl"
@group(0) @binding(3) var<storage, read_write> result: array<u32>;
#else
// The keys so far, [channel][row pair][column], in the low bits.
@group(0) @binding(3) var<storage, read_write> keys: array<vec2u>;
#endif
#if words == 0
@group(0) @binding(4) var<storage, read_write> ranks: array<vec2u>;
#endif

fn funnel(low: u32, high: u32, shift: u32) -> vec2u {
    return vec2u((low >> shift) | ((high << 1u) << (31u - shift)));
}

// All ones where the bit is set.
fn spread(bit: vec2<bool>) -> vec2u {
    return select(vec2u(), vec2u(0xffffffffu), bit);
}

#if words > 0
// `across` neighbouring columns share each load, which is what a software driver pays most for.
@compute @workgroup_size(32, 4)
fn main(thread: Thread) {
    let at = position(thread, vec2u(32, 4)) * vec2u({{ across }}, 1);
    if any(at >= p.pairs) {
        return;
    }
    let pitch = p.cells.x * p.bits;
    let corner = (thread.group.z * p.cells.y + at.y) * pitch + at.x / 16u * p.bits;
    #for k in range(words * pairs)
    let shape{{ k }} = footprint[{{ k }}];
    #endfor
    #for x in range(across)
    var key{{ x }} = vec2u();
    var rank{{ x }} = vec2u(p.rank);
    #for k in range(words * pairs)
    var candidates{{ x }}_{{ k }} = shape{{ k }} << vec2u({{ 2 * x if slides else 0 }});
    #endfor
    #endfor
    for (var plane = 0u; plane < p.bits; plane++) {
        #for pair in range(pairs)
        #for word in range(words + 1)
        let loaded{{ pair }}_{{ word }} = planes[corner + plane + {{ pair }}u * pitch + {{ word }}u * p.bits];
        #endfor
        #endfor
        #for x in range(across)
        {
            var zeros = vec2u();
            #for k in range(words * pairs)
            #set pair, word = k // words, k % words
            let bits{{ k }} = funnel(loaded{{ pair }}_{{ word }}, loaded{{ pair }}_{{ word + 1 }}, (at.x % 16u + {{ 0 if slides else x }}u) * 2u);
            zeros += countOneBits(candidates{{ x }}_{{ k }} & ~bits{{ k }});
            #endfor
            let is_one = rank{{ x }} >= zeros;
            rank{{ x }} -= zeros & spread(is_one);
            key{{ x }} = 2u * key{{ x }} + vec2u(is_one);
            #for k in range(words * pairs)
            candidates{{ x }}_{{ k }} &= bits{{ k }} ^ spread(!is_one);
            #endfor
        }
        #endfor
    }
    #if packs
    #for row in range(2)
    if 2u * at.y + {{ row }}u < p.block.y {
        let four = vec4u(key0[{{ row }}], key1[{{ row }}], key2[{{ row }}], key3[{{ row }}]) << vec4u(32u - BITS);
        #for word in range((sample[1:]|int) // 8)
        result[p.result_start + (2u * at.y + {{ row }}u) * p.result_pitch + at.x / PER_WORD + {{ word }}u] = packed(four, {{ word }}u);
        #endfor
    }
    #endfor
    #else
    #for x in range(across)
    if at.x + {{ x }}u < p.pairs.x {
        keys[(thread.group.z * p.pairs.y + at.y) * p.pairs.x + at.x + {{ x }}u] = key{{ x }};
    }
    #endfor
    #endif
}
#else
@compute @workgroup_size(32, 4)
fn main(thread: Thread) {
    let at = position(thread, vec2u(32, 4));
    if any(at >= p.pairs) {
        return;
    }
    let slot = (thread.group.z * p.pairs.y + at.y) * p.pairs.x + at.x;
    let pitch = p.cells.x * p.bits;
    let corner = (thread.group.z * p.cells.y + at.y) * pitch + at.x / 16u * p.bits;
    let shift = at.x % 16u * 2u;
    var key = vec2u();
    var rank = vec2u(p.rank);
    if p.known > 0u {
        key = keys[slot];
        rank = ranks[slot];
    }
    // How many candidates go on with less than 01, 10 and 11.
    var below = array<vec2u, 3>();
    for (var k = 0u; k < p.footprint_size.x * p.footprint_size.y; k++) {
        var next = corner + k / p.footprint_size.x * pitch + k % p.footprint_size.x * p.bits;
        var candidates = footprint[k];
        for (var left = p.known; left > 0u; left -= 2u) {
            #for step in range(2)
            candidates &= funnel(planes[next], planes[next + p.bits], shift) ^ (((key >> vec2u(left - {{ step + 1 }}u)) & vec2u(1)) - 1u);
            next++;
            #endfor
        }
        let high = funnel(planes[next], planes[next + p.bits], shift);
        let low = funnel(planes[next + 1u], planes[next + 1u + p.bits], shift);
        below[0] += countOneBits(candidates & ~(high | low));
        below[1] += countOneBits(candidates & ~high);
        below[2] += countOneBits(candidates & ~(high & low));
    }
    var passed = vec2u();
    key *= 4u;
        #for digit in range(3)
    key += vec2u(rank >= below[{{ digit }}]);
    passed = select(passed, below[{{ digit }}], rank >= below[{{ digit }}]);
        #endfor
    ranks[slot] = rank - passed;
    keys[slot] = key;
}
#endif
