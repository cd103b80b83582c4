// One band at one point a thread. Numbers go out as (re, im) pairs, or split into one or two real orbitals.
#include "common/grid.wgsl"
#include "orbital/evaluate.wgsl"

struct Params {
    first_group: vec2u,
#include "orbital/set_params.wgsl"
    points: u32,
    stride: u32,
    splits: u32, // Gives real orbitals rather than complex numbers.
}

@group(0) @binding(0) var<uniform> p: Params;

struct Output {
    turn: vec2f,
    start: u32,
    copies: u32,
}

@group(0) @binding(1) var<storage> places: array<vec4f>;
@group(0) @binding(2) var<storage> outputs: array<Output>;
@group(0) @binding(3) var<storage, read_write> results: array<f32>;

@compute @workgroup_size(64)
fn main(thread: Thread) {
    let at = position(thread, vec2u(64, 1));
    if at.x >= p.points {
        return;
    }
    let jet = evaluate(at.y, places[at.x]);
    let output = outputs[at.y];
    let start = at.x * p.stride + output.start;
#set parts = ["value", "x", "y", "z", "laplacian"] if derivatives else ["value"]
    // To the next part, and to the imaginary half.
    let steps = select(vec2u(2, 1), vec2u(1, {{ parts | length }}), p.splits != 0u);
#for part in parts
    {
        let number = turned(jet.{{ part }}, output.turn);
        results[start + {{ loop.index0 }}u * steps.x] = number.x;
        if output.copies == 2u {
            results[start + {{ loop.index0 }}u * steps.x + steps.y] = number.y;
        }
    }
#endfor
}
