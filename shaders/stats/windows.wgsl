// The sums that give a mean and a deviation, over one piece of a window for each thread.
#include "common/grid.wgsl"
#include "common/floats.wgsl"
#from "common/samples.wgsl" import reader
{{ reader(1, "source", sample) }}

// A pixel counts if `start + x * across + y * down` lies within −1 to 1 on both axes.
struct Piece {
    corner: vec2u,
    size: vec2u,
    step: vec2u,
    start: vec2f,
    across: vec2f,
    down: vec2f,
}

// About each channel's first finite sample, which keeps a faint pattern on a bright ground.
struct Sums {
    count: vec4f,
    pivot: vec4f,
    sum: vec4f,
    squares: vec4f,
}

struct Params {
    first_group: vec2u,
    count: u32,
    pitch: u32,
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(2) var<storage> pieces: array<Piece>;
@group(0) @binding(3) var<storage, read_write> results: array<Sums>;

@compute @workgroup_size(32)
fn main(thread: Thread) {
    let index = position(thread, vec2u(32, 1)).x;
    if index >= p.count {
        return;
    }
    let piece = pieces[index];
    var sums = Sums();
    for (var y = 0u; y < piece.size.y; y += piece.step.y) {
        let row = (piece.corner.y + y) * p.pitch;
        for (var x = 0u; x < piece.size.x; x += piece.step.x) {
            let is_inside = all(abs(piece.start + f32(x) * piece.across + f32(y) * piece.down) <= vec2f(1.0));
            var values = vec4f();
            var counts = vec4<bool>();
            #for channel in range(channels)
            values[{{ channel }}] = source_at(row, (piece.corner.x + x) * {{ channels }}u + {{ channel }}u);
            counts[{{ channel }}] = is_inside && is_finite(values[{{ channel }}]);
            #endfor
            sums.pivot = select(sums.pivot, values, counts & (sums.count == vec4f()));
            let gap = select(vec4f(), values - sums.pivot, counts);
            sums.count += vec4f(counts);
            sums.sum += gap;
            sums.squares += gap * gap;
        }
    }
    results[index] = sums;
}
