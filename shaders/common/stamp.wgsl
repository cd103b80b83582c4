// Ends every compute pass, so that the host can tell that the pass has run. With `sources`, `stamps` is the buffer that
// the host reads, and each row of workgroups copies one source into it.
@group(0) @binding(1) var<storage, read_write> stamps: array<u32>;
#for k in range(sources)
@group(0) @binding({{ 2 + k }}) var<storage> source{{ k }}: array<u32>;
#endfor

struct Params {
#for k in range(sources)
    part{{ k }}: vec3u, // The first word to read, the first to write, and their number.
#endfor
    place: u32,
    number: u32,
}

@group(0) @binding(0) var<uniform> p: Params;

@compute @workgroup_size({{ 256 if sources else 1 }})
fn main(@builtin(global_invocation_id) at: vec3u) {
    if all(at == vec3u()) {
        stamps[p.place] = p.number;
    }
#for k in range(sources)
    if at.y == {{ k }}u && at.x < p.part{{ k }}.z {
        stamps[p.part{{ k }}.y + at.x] = source{{ k }}[p.part{{ k }}.x + at.x];
    }
#endfor
}
