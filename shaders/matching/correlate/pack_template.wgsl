// Packs a u8 template four times over, shifted by 0 to 3 bytes, so that scene words never need shifting.
// Entries run down each column of words. With a mask, each is followed by the mask as bytes of 0 or 255.
#include "common/grid.wgsl"
#include "matching/correlate/cells.wgsl"

struct Params {
    first_group: vec2u,
    piece: vec2u,
    cell_pitch: u32,
    cell_plane: u32,
    weight_plane: u32, // 0 if all channels share their weights.
    is_centred: u32,
    packed_size: vec2u,
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage, read_write> packed: array<vec4u>;

@compute @workgroup_size(8, 8)
fn main(thread: Thread) {
    let at = position(thread, vec2u(8, 8));
    if any(at >= p.packed_size) {
        return;
    }
    let channel = thread.group.z;
    var values = vec4u();
    var kept = vec4u();
    #for offset in range(-3, 4)
    {
        let source = vec2u(u32(i32(4u * at.x) + {{ offset }}), at.y);
        if all(source < p.piece) && weight(channel, source) != 0.0 {
            let value = u32(cell(channel, source));
            #for phase in range(4) if offset + phase in range(4)
            values[{{ phase }}] |= value << {{ 8 * (offset + phase) }}u;
            kept[{{ phase }}] |= 255u << {{ 8 * (offset + phase) }}u;
            #endfor
        }
    }
    #endfor
    let entry = (channel * p.packed_size.x + at.x) * p.packed_size.y + at.y;
    #if masked
    packed[2u * entry] = values;
    packed[2u * entry + 1u] = kept;
    #else
    packed[entry] = values;
    #endif
}
