// Builds an integral image: entry (x, y) sums everything above and to the left of pixel (x, y).
//
// "rows" finds the sum to the left of every fourth pixel, "bands" totals each band of rows, "tops" accumulates those
// totals downwards, and "fill" walks each band again from its top. Only the last writes a full-size buffer.
// With `steps` it writes two more: each entry's step to the one below it, and to the one on its right.
#include "common/grid.wgsl"
#include "common/wide.wgsl"
#include "matching/correlate/sums/entry.wgsl"

struct Params {
    first_group: vec2u,
    plane_pitch: u32,
    plane_size: u32,
    height: u32,
    quads: u32,
#if phase != "rows"
    bands: u32,
#endif
}

@group(0) @binding(0) var<uniform> p: Params;

const BAND = {{ band }}u;
alias Quad = array<Entry, 4>;

#if phase != "tops"
@group(0) @binding(1) var<storage> planes: array<{{ "vec4u" if wide else "u32" }}>;

// The running sums after each pixel of a quad. Padding reaches only entries that are never used.
fn quad_sums(plane: u32, quad: u32, y: u32) -> Quad {
    let loaded = planes[plane * p.plane_size + y * p.plane_pitch + quad];
    let levels = {{ "loaded" if wide else "unpack4xU8(loaded)" }};
    let one = entry_of(levels.x);
    let two = add(one, entry_of(levels.y));
    let three = add(two, entry_of(levels.z));
    return Quad(one, two, three, add(three, entry_of(levels.w)));
}
#endif

#if phase == "rows"
@group(0) @binding(2) var<storage, read_write> lefts: array<Entry>;
const LANES = {{ lanes }}u;
const RUN = 4u;
#if lanes > 1
var<workgroup> totals: array<Entry, 128>;
var<workgroup> eights: array<Entry, 16>;
// Results change hands here, so that neighbouring threads write neighbouring entries.
var<workgroup> results: array<Entry, 128 * (RUN + 1)>;
#endif

@compute @workgroup_size(LANES, 128 / LANES)
fn main(thread: Thread) {
    let y = position(thread, vec2u(LANES, 128 / LANES)).y;
    let row = min(y, p.height - 1u);
    let lane = thread.local.x;
    var carry = Entry();
    for (var start = 0u; start < p.quads; start += LANES * RUN) {
        let first = start + lane * RUN;
        let before0 = Entry();
        #for k in range(4)
        let before{{ k + 1 }} = add(before{{ k }}, quad_sums(thread.group.z, min(first + {{ k }}u, p.quads - 1u), row)[3]);
        #endfor
        let entries = (thread.group.z * p.height + y) * p.quads;
        #if lanes > 1
        totals[thread.index] = before4;
        workgroupBarrier();
        var left = Entry();
        #for k in range(7)
        left = add(left, select(Entry(), totals[thread.index / 8u * 8u + {{ k }}u], {{ k }}u < lane % 8u));
        #endfor
        if lane % 8u == 7u {
            eights[thread.index / 8u] = add(left, before4);
        }
        workgroupBarrier();
        left = add(left, carry);
        #for k in range(lanes // 8)
        let eight{{ k }} = eights[thread.local.y * (LANES / 8u) + {{ k }}u];
        left = add(left, select(Entry(), eight{{ k }}, {{ k }}u < lane / 8u));
        carry = add(carry, eight{{ k }});
        #endfor
        #for k in range(4)
        results[thread.index * (RUN + 1u) + {{ k }}u] = add(left, before{{ k }});
        #endfor
        workgroupBarrier();
        #for k in range(4)
        if y < p.height && start + lane + {{ k }}u * LANES < p.quads {
            let writer = thread.local.y * LANES + (lane + {{ k }}u * LANES) / RUN;
            lefts[entries + start + lane + {{ k }}u * LANES] = results[writer * (RUN + 1u) + lane % RUN];
        }
        #endfor
        #else
        #for k in range(4)
        if y < p.height && first + {{ k }}u < p.quads {
            lefts[entries + first + {{ k }}u] = add(carry, before{{ k }});
        }
        #endfor
        carry = add(carry, before4);
        #endif
    }
}
#elif phase == "tops"
@group(0) @binding(3) var<storage, read_write> tops: array<Entry>;

@compute @workgroup_size(64)
fn main(thread: Thread) {
    let x = position(thread, vec2u(64, 1)).x;
    let pitch = 4u * p.quads;
    if x >= pitch {
        return;
    }
    let column = thread.group.z * p.bands * pitch + x;
    var above = Entry();
    for (var band = 0u; band < p.bands; band += 16u) {
        #for k in range(16)
        let total{{ k }} = tops[column + min(band + {{ k }}u, p.bands - 1u) * pitch];
        #endfor
        #for k in range(16)
        if band + {{ k }}u < p.bands {
            tops[column + (band + {{ k }}u) * pitch] = above;
            above = add(above, total{{ k }});
        }
        #endfor
    }
}
#else
@group(0) @binding(2) var<storage> lefts: array<Entry>;
@group(0) @binding(3) var<storage, read_write> tops: array<Entry>;
#if phase == "fill"
@group(0) @binding(4) var<storage, read_write> table: array<Entry>;
#endif

@compute @workgroup_size(128)
fn main(thread: Thread) {
    let at = position(thread, vec2u(128, 1));
    let pitch = 4u * p.quads;
    if at.x >= pitch {
        return;
    }
    let plane = thread.group.z;
    let top = &tops[(plane * p.bands + at.y) * pitch + at.x];
    let quad = at.x / 4u;
    var sum = {{ "*top" if phase == "fill" else "Entry()" }};
    #if phase == "fill" and steps
    var column = subtract(tops[(plane * p.bands + at.y) * pitch + min(at.x + 1u, pitch - 1u)], sum);
    #endif
    for (var first = at.y * BAND; first < (at.y + 1u) * BAND; first += 8u) {
        #for k in range(8)
        let y{{ k }} = min(first + {{ k }}u, p.height - 1u);
        let left{{ k }} = lefts[(plane * p.height + y{{ k }}) * p.quads + quad];
        let loaded{{ k }} = planes[plane * p.plane_size + y{{ k }} * p.plane_pitch + quad];
        #endfor
        #for k in range(8)
        {
            #if wide
            let before = select(vec3u(), loaded{{ k }}.xyz, vec3u(0, 1, 2) < vec3u(at.x % 4u));
            let within = add(add(entry_of(before.x), entry_of(before.y)), entry_of(before.z));
            #else
            let before = loaded{{ k }} & ((1u << (at.x % 4u * 8u)) - 1u);
            let within = Entry(dot_bytes(before, 0x01010101u), dot_bytes(before, before));
            #endif
            let row = add(left{{ k }}, within);
            #if phase == "fill"
            if first + {{ k }}u <= p.height {
                let entry = (plane * {{ 3 if steps else 1 }}u * (p.height + 1u) + first + {{ k }}u) * pitch + at.x;
                table[entry] = sum;
                #if steps
                table[entry + (p.height + 1u) * pitch] = row;
                table[entry + 2u * (p.height + 1u) * pitch] = column;
                column = add(column, entry_of(extractBits(loaded{{ k }}, at.x % 4u * 8u, 8u)));
                #endif
            }
            #endif
            sum = add(sum, row);
        }
        #endfor
    }
    #if phase == "bands"
    *top = sum;
    #endif
}
#endif
