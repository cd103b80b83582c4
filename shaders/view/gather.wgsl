// Reads pixels of any type, and gathers several into one: their mean, or else an extreme.
// Pixels that are not finite are left out.
#include "common/grid.wgsl"
#include "common/floats.wgsl"
#from "common/samples.wgsl" import reader
{{ reader(32, "source", sample) }}

struct Gathered {
    value: vec4f,
    weight: f32,
}

fn gather(so_far: Gathered, row: u32, x: u32, weight: f32) -> Gathered {
    var pixel = vec4f();
    var counts = weight > 0.0;
#for channel in range(channels)
    pixel[{{ channel }}] = source_at(row, x * {{ channels }}u + {{ channel }}u);
#if sample[0] == "f"
    counts &= is_finite(pixel[{{ channel }}]);
#endif
#endfor
    if !counts {
        return so_far;
    }
    if p.averages != 0u {
        return Gathered(so_far.value + weight * pixel, so_far.weight + weight);
    }
    return Gathered(select(pixel, p.sense * max(p.sense * pixel, p.sense * so_far.value), so_far.weight > 0.0), 1.0);
}
