// The constants of a u8 template without a mask. Its sums are exact in 32 bits, so one workgroup needs one sweep.
#include "common/bytes.wgsl"
#include "matching/correlate/template_constants.wgsl"

struct Params {
    size: vec2u,
    pitch: u32,
    is_centred: u32,
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage> cells: array<u32>;
@group(0) @binding(2) var<storage, read_write> constants: TemplateConstants;

const THREADS = 256u;
// ΣT and ΣT² of each channel.
var<workgroup> totals: array<atomic<u32>, {{ 2 * channels }}>;

@compute @workgroup_size(THREADS)
fn main(@builtin(local_invocation_index) thread: u32) {
    if thread < {{ 2 * channels }}u {
        atomicStore(&totals[thread], 0u);
    }
    workgroupBarrier();
    var sums: array<vec2u, {{ channels }}>;
    let quads = (p.size.x + 3u) / 4u;
    for (var first = thread; first < quads * p.size.y; first += 8u * THREADS) {
        #for batch in range(8)
        {
            let at = vec2u((first + {{ batch }}u * THREADS) % quads, (first + {{ batch }}u * THREADS) / quads);
            let bytes = select(0, i32((p.size.x - 4u * at.x) * {{ channels }}u), at.y < p.size.y);
            #for word in range(channels)
            let word{{ word }} = extractBits(
                cells[min(at.y, p.size.y - 1u) * p.pitch + at.x * {{ channels }}u + {{ word }}u],
                0u,
                8u * u32(clamp(bytes - {{ 4 * word }}, 0, 4)),
            );
                #for channel in range(channels)
            {
                const ONES = 0u{% for byte in range(4) if (4 * word + byte) % channels == channel %} | (1u << {{ 8 * byte }}u){% endfor %};
                sums[{{ channel }}] += vec2u(dot_bytes(word{{ word }}, ONES), dot_bytes(word{{ word }}, word{{ word }} & (255u * ONES)));
            }
                #endfor
            #endfor
        }
        #endfor
    }
    #for k in range(2 * channels)
    atomicAdd(&totals[{{ k }}], sums[{{ k // 2 }}][{{ k % 2 }}]);
    #endfor
    workgroupBarrier();
    if thread != 0u {
        return;
    }
    let count = p.size.x * p.size.y;
    var spread = 0.0;
    var squares = 0u;
    #for channel in range(channels)
    {
        let sum = atomicLoad(&totals[{{ 2 * channel }}]);
        let square_sum = atomicLoad(&totals[{{ 2 * channel + 1 }}]);
        let pivot = (sum + count / 2u) / count;
        let residual = i32(sum - count * pivot);
        let shift = f32(residual) / f32(count);
        constants.channels[{{ channel }}] = ChannelConstants(f32(pivot), shift, f32(count), f32(count), 0.0, residual);
        spread += f32(square_sum - pivot * (sum + u32(residual))) - shift * f32(residual);
        squares += square_sum;
    }
    #endfor
    let energy = select(f32(squares), spread, p.is_centred != 0u);
    constants.spread = spread;
    constants.weight = f32({{ channels }}u * count);
    constants.inverse_norm = select(0.0, 1.0 / sqrt(energy), energy > 0.0);
    constants.has_non_finite = 0u;
    constants.squares = vec2u(squares, 0u);
}
