// Ends every compute pass, so that the host can tell that the pass has run.
@group(0) @binding(1) var<storage, read_write> stamps: array<u32>;

struct Params {
    place: u32,
    number: u32,
}

@group(0) @binding(0) var<uniform> p: Params;

@compute @workgroup_size(1)
fn main() {
    stamps[p.place] = p.number;
}
