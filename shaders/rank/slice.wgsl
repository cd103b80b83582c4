// Slices a block and its border into bit planes. A word holds one bit of 16 columns of two rows, as bit 2x + y.
// Words lie as [channel][row pair][16 columns][plane], the top bit's plane first. A thread slices one byte of the keys.
#include "common/grid.wgsl"
#include "rank/source.wgsl"

struct Params {
    first_group: vec2u,
    origin: vec2u,
    cells: vec2u,
    reach: vec2u,
    source_size: vec2u,
    source_pitch: u32,
    constant: u32, // The border's value, repeated to fill a word.
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage, read_write> planes: array<vec4u>;

@compute @workgroup_size(32, 4)
fn main(thread: Thread) {
    let at = position(thread, vec2u(32, 4));
    if any(at >= p.cells) {
        return;
    }
    let channel = thread.group.z / (BITS / 8u);
    let byte = thread.group.z % (BITS / 8u);
    let corner = vec2i(p.origin + at * vec2u(16, 2)) - vec2i(p.reach);
    let rows = vec2u(fold(corner.y, p.source_size.y), fold(corner.y + 1, p.source_size.y));
    // Cell 8j + i goes to byte j of word i, and then the words' 8×8 blocks of bits are transposed.
    var words: array<u32, 8>;
    #for x in range(16)
    {
        let column = fold(corner.x + {{ x }}, p.source_size.x);
        #for y in range(2)
        words[{{ (2 * x + y) % 8 }}] |= ((key_in(sample_at(rows[{{ y }}], column, channel), 0u) << (8u * byte)) >> 24u) << {{ x // 4 * 8 }}u;
        #endfor
    }
    #endfor
    #for step, mask in [(4, "0x0f0f0f0fu"), (2, "0x33333333u"), (1, "0x55555555u")]
        #for i in range(8) if i // step % 2 == 0
    {
        let swapped = ((words[{{ i }}] >> {{ step }}u) ^ words[{{ i + step }}]) & {{ mask }};
        words[{{ i + step }}] ^= swapped;
        words[{{ i }}] ^= swapped << {{ step }}u;
    }
        #endfor
    #endfor
    let start = ((channel * p.cells.y + at.y) * p.cells.x + at.x) * (BITS / 4u) + 2u * byte;
    planes[start] = vec4u(words[7], words[6], words[5], words[4]);
    planes[start + 1u] = vec4u(words[3], words[2], words[1], words[0]);
}
