// What both kernels of attention share. A workgroup takes some queries of one head in one window.
#include "common/grid.wgsl"
#include "network/result.wgsl"

struct Params {
    first_group: vec2u,
    query_grid: vec2u,
    query_window: vec2u,
    key_grid: vec2u,
    key_window: vec2u,
    quads: u32,
    windows_across: u32,
    blocks: u32, // The workgroups of one head in one window.
}

@group(0) @binding(0) var<uniform> p: Params;

const HEAD = {{ head_quads }}u;
const NONE = 0xffffffffu;
const FAR_BELOW = -1e30;

// Where a head's part of a window's token starts, or `NONE` if the token lies beyond the window or the grid.
fn start_of(token: u32, window: vec2u, head: u32, size: vec2u, grid: vec2u) -> u32 {
    let at = window * size + vec2u(token % size.x, token / size.x);
    return select(NONE, (at.y * grid.x + at.x) * p.quads + head * HEAD, token < size.x * size.y && all(at < grid));
}
