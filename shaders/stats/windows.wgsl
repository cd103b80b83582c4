// The sums that give a mean and a deviation, over one piece of a window for each workgroup, a column a thread.
// The pieces are listed, or are alike but for their `places`.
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

// About each channel's first finite sample, which keeps a faint pattern on a bright background.
struct Sums {
    count: vec4f,
    pivot: vec4f,
    sum: vec4f,
    squares: vec4f,
}

struct Params {
    first_group: vec2u,
    pitch: u32,
#if at_places
    size: vec2u,
    step: vec2u,
#endif
}

@group(0) @binding(0) var<uniform> p: Params;
#if at_places
// How many there are, and then the corners.
@group(0) @binding(2) var<storage> places: array<vec2u>;
#else
@group(0) @binding(2) var<storage> pieces: array<Piece>;
#endif
@group(0) @binding(3) var<storage, read_write> results: array<Sums>;

const COLUMNS = 32u;
var<workgroup> columns: array<Sums, COLUMNS>;

fn merged(a: Sums, b: Sums) -> Sums {
    let pivot = select(a.pivot, b.pivot, a.count == vec4f());
    let gap = select(b.pivot - pivot, vec4f(), b.count == vec4f());
    let sum = b.sum + b.count * gap;
    return Sums(a.count + b.count, pivot, a.sum + sum, a.squares + b.squares + gap * (b.sum + sum));
}

@compute @workgroup_size(COLUMNS)
fn main(thread: Thread) {
    let index = group_of(thread).x;
#if at_places
    if index >= places[0].x {
        return;
    }
    let piece = Piece(places[1u + index], p.size, p.step, vec2f(), vec2f(), vec2f());
#else
    let piece = pieces[index];
#endif
    let x = thread.index * piece.step.x;
    var sums = Sums();
    for (var y = 0u; y < piece.size.y && x < piece.size.x; y += piece.step.y) {
        let row = (piece.corner.y + y) * p.pitch;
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
    columns[thread.index] = sums;
    workgroupBarrier();
    if thread.index == 0u {
        for (var column = 1u; column < COLUMNS; column++) {
            sums = merged(sums, columns[column]);
        }
        results[index] = sums;
    }
}
