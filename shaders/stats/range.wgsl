// The lowest and highest finite sample. `range` starts at zero and ends as the order keys (~lowest, highest).
#include "common/grid.wgsl"
#include "common/floats.wgsl"
#from "common/samples.wgsl" import unpack, BITS
#set per_load = 128 // BITS[sample]
#set is_float = sample[0] == "f"

struct Params {
    first_group: vec2u,
    row_samples: u32,
    height: u32,
    pitch: u32,
    alpha_bits: u32,
    alpha_place: u32,
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage> source: array<vec4u>;
@group(0) @binding(2) var<storage, read_write> range: array<atomic<u32>, 2>;
var<workgroup> shared_range: array<atomic<u32>, 2>;

@compute @workgroup_size(32, 8)
fn main(thread: Thread) {
    if thread.index < 2u {
        atomicStore(&shared_range[thread.index], 0u);
    }
    workgroupBarrier();
    let at = position(thread, vec2u(32, 8 * {{ rows }}));
    var keys = vec2u();
    if at.x * {{ per_load }}u < p.row_samples {
        #for row in range(rows)
        let words{{ row }} = source[min(at.y + {{ 8 * row }}u, p.height - 1u) * p.pitch + at.x];
        #endfor
        #for place in range(per_load)
        {
            let index = at.x * {{ per_load }}u + {{ place }}u;
            var found = vec2u();
            #for row in range(rows)
            {
                #if sample == "f64"
                let value = bitcast<f32>(narrow_f64(words{{ row }}[{{ 2 * place }}], words{{ row }}[{{ 2 * place + 1 }}]));
                #else
                let value = {{ unpack(sample, "words" ~ row ~ "[" ~ place * 4 // per_load ~ "]", place % (per_load // 4) ~ "u") }};
                #endif
                #if is_float
                let key = order_key(bitcast<u32>(value));
                found = max(found, select(vec2u(), vec2u(~key, key), is_finite(value)));
                #else
                let key = u32(value) {{ "^ 0x80000000u" if sample[0] == "i" else "" }};
                found = max(found, vec2u(~key, key));
                #endif
            }
            #endfor
            let counts = index < p.row_samples && (index & p.alpha_bits) != p.alpha_place;
            keys = max(keys, select(vec2u(), found, counts));
        }
        #endfor
    }
    #for end in range(2)
    if keys[{{ end }}] > atomicLoad(&shared_range[{{ end }}]) {
        atomicMax(&shared_range[{{ end }}], keys[{{ end }}]);
    }
    #endfor
    workgroupBarrier();
    if thread.index < 2u {
        var key = atomicLoad(&shared_range[thread.index]);
        #if not is_float
        let flip = select(0u, 0xffffffffu, thread.index == 0u);
        let value = f32({{ "i32(key ^ flip ^ 0x80000000u)" if sample[0] == "i" else "key ^ flip" }});
        key = order_key(bitcast<u32>(value)) ^ flip;
        #endif
        atomicMax(&range[thread.index], key);
    }
}
