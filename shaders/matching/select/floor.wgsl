// The lowest key of the highest bins that together hold `p.wanted` peaks, or 0 if all of them hold fewer.

struct Params {
    wanted: u32,
    lowest: u32,
    bin_shift: u32,
}

@group(0) @binding(0) var<uniform> p: Params;
// The number of peaks, then the bins.
@group(0) @binding(1) var<storage> tally: array<u32>;
@group(0) @binding(2) var<storage, read_write> floor: u32;

var<workgroup> runs: array<u32, 64>;

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) run: u32) {
    var in_run = 0u;
    #for k in range(32)
    let count{{ k }} = tally[1u + 32u * run + {{ k }}u];
    in_run += count{{ k }};
    #endfor
    runs[run] = in_run;
    workgroupBarrier();
    var above = 0u;
    #for k in range(64)
    above += select(0u, runs[{{ k }}], {{ k }}u > run);
    #endfor
    if run == 0u && above + in_run < p.wanted {
        floor = 0u;
    }
    #for k in range(31, -1, -1)
    if above < p.wanted && above + count{{ k }} >= p.wanted {
        floor = p.lowest + ((32u * run + {{ k }}u) << p.bin_shift);
    }
    above += count{{ k }};
    #endfor
}
