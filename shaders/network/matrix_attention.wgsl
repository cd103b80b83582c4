// Attention on the matrix units. Each of four slots has one row of tiles of queries, and a step takes two tiles of keys.
//
// The sums of a tile cannot be scaled row by row, which a running softmax needs. So a first pass finds each query's best
// score, and a second weighs the values.
enable f16;
enable wgpu_cooperative_matrix;
#include "network/windows.wgsl"
#set shape = "coop_mat" ~ side ~ "x" ~ side
#set along_head = range(4 * head_quads // side)
#set copied_quads = range(head_quads * side // 64)
#set own_quads = range(side * side // 64)

@group(0) @binding(1) var<storage> queries: array<vec4<f16>>;
@group(0) @binding(2) var<storage> keys: array<vec4<f16>>;
@group(0) @binding(3) var<storage> values: array<vec4<f16>>;

const SIDE = {{ side }}u;
const SLOTS = 4u;
const THREADS = 128u;
const QUERIES = SLOTS * SIDE;
const KEYS = 2u * SIDE;
// So many threads share a query's scores, and so many copy a token.
const SHARING = THREADS / QUERIES;
const COPYING = THREADS / KEYS;
// The gaps spread the rows over the banks.
const PITCH = 4u * HEAD + 8u;
const SCORE_PITCH = KEYS + 4u;
const WEIGHT_PITCH = KEYS + 8u;
// The best weight is 2 to this power, so that small ones stay normal numbers in f16.
const HEADROOM = 10.0;

// The keys of a step, and below them its values.
var<workgroup> staged: array<f16, 2u * KEYS * PITCH>;
var<workgroup> scores: array<f32, QUERIES * SCORE_PITCH>;
var<workgroup> weights: array<f16, QUERIES * WEIGHT_PITCH>;
var<workgroup> partials: array<f32, THREADS>;

// One thread's share of a token.
struct Share {
#for part in copied_quads
    quad{{ part }}: vec4<f16>,
#endfor
}

#for tensor, of in [("queries", "query"), ("keys", "key"), ("values", "key")]
// The threads together fetch as many tokens as a step has keys.
fn fetch_{{ tensor }}(index: u32, first: u32, window: vec2u, head: u32) -> Share {
    let start = start_of(first + index / COPYING, window, head, p.{{ of }}_window, p.{{ of }}_grid);
    if start == NONE {
        return Share();
    }
    return Share({% for part in copied_quads %}{{ tensor }}[start + index % COPYING + {{ part }}u * COPYING], {% endfor %});
}

#endfor
fn stage(index: u32, top: u32, share: Share) {
    let start = (top + index / COPYING) * PITCH + index % COPYING * 4u;
#for part in copied_quads
    #for k in range(4)
    staged[start + {{ 4 * part }}u * COPYING + {{ k }}u] = share.quad{{ part }}[{{ k }}];
    #endfor
#endfor
}

// What each thread of this query has. Where there are two, each comes twice.
fn exchanged(index: u32, own: f32) -> vec4f {
    workgroupBarrier();
    partials[index] = own;
    workgroupBarrier();
    return vec4f({% for k in range(4) %}partials[index / SHARING * SHARING + {{ k }}u % SHARING], {% endfor %});
}

fn four_scores(at: u32) -> vec4f {
    return vec4f({% for k in range(4) %}scores[at + {{ k }}u], {% endfor %});
}

@compute @workgroup_size(THREADS)
fn main(thread: Thread, @builtin(subgroup_id) subgroup: u32, @builtin(num_subgroups) subgroups: u32) {
    let group = group_of(thread);
    let window = vec2u(group.y % p.windows_across, group.y / p.windows_across);
    let head = group.x / p.blocks;
    let first_query = group.x % p.blocks * QUERIES;
    let key_count = p.key_window.x * p.key_window.y;
    let steps = (key_count + KEYS - 1u) / KEYS;
    let scale = 1.44269504 * inverseSqrt(f32(4u * HEAD));
    let index = thread.index % THREADS;
    let row = index / SHARING;
    let column = index % SHARING * (KEYS / SHARING);
    let start = start_of(first_query + row, window, head, p.query_window, p.query_grid);
    let zeros = {{ shape }}<f32, C>();
    // Where there are fewer subgroups than slots, they take turns.
    for (var turn = 0u; turn < SLOTS; turn += subgroups) {
        let slot = turn + subgroup;
        let top = slot % SLOTS * SIDE;
        stage(index, 0u, fetch_queries(index, first_query, window, head));
        stage(index, KEYS, fetch_queries(index, first_query + KEYS, window, head));
        workgroupBarrier();
#for k in along_head
        let query{{ k }} = coopLoadT<{{ shape }}<f16, A>>(&staged[top * PITCH + {{ k }}u * SIDE], PITCH);
        var sum{{ k }} = zeros;
#endfor
        workgroupBarrier();

        var bests = vec4f(FAR_BELOW);
        var totals = vec4f();
        // A step fetches for the next, so that no product waits for memory.
        var next_keys = fetch_keys(index, 0u, window, head);
        var next_values = Share();
        for (var step = 0u; step < 2u * steps; step++) {
            let weighs = step >= steps;
            let first = select(step, step - steps, weighs) * KEYS;
            stage(index, 0u, next_keys);
            if weighs {
                stage(index, KEYS, next_values);
            }
            workgroupBarrier();
            let next = select(first + KEYS, 0u, step + 1u == steps);
            next_keys = fetch_keys(index, next, window, head);
            if step + 1u >= steps {
                next_values = fetch_values(index, next, window, head);
            }
            for (var left = select(KEYS, 0u, slot < SLOTS); left < KEYS; left += SIDE) {
                var score = zeros;
#for k in along_head
                let key{{ k }} = coopLoad<{{ shape }}<f16, B>>(&staged[left * PITCH + {{ k }}u * SIDE], PITCH);
                score = coopMultiplyAdd(query{{ k }}, key{{ k }}, score);
#endfor
                coopStoreT(score, &scores[top * SCORE_PITCH + left], SCORE_PITCH);
            }
            workgroupBarrier();
#for part in own_quads
            let is_key{{ part }} = vec4u(0, 1, 2, 3) + first + column + {{ 4 * part }}u < vec4u(key_count);
            let scored{{ part }} = select(vec4f(FAR_BELOW), four_scores(row * SCORE_PITCH + column + {{ 4 * part }}u), is_key{{ part }});
#endfor
            if !weighs {
#for part in own_quads
                bests = max(bests, scored{{ part }});
#endfor
                if step + 1u == steps {
                    let all = exchanged(index, max(max(bests.x, bests.y), max(bests.z, bests.w)));
                    bests = vec4f(max(max(all.x, all.y), max(all.z, all.w)));
                }
                continue;
            }
#for part in own_quads
            let weight{{ part }} = vec4<f16>(exp2(max((scored{{ part }} - bests) * scale, vec4f(-80.0)) + HEADROOM));
            totals += vec4f(weight{{ part }});
    #for k in range(4)
            weights[row * WEIGHT_PITCH + column + {{ 4 * part + k }}u] = weight{{ part }}[{{ k }}];
    #endfor
#endfor
            workgroupBarrier();
            for (var left = select(KEYS, 0u, slot < SLOTS); left < KEYS; left += SIDE) {
                let weighed = coopLoadT<{{ shape }}<f16, A>>(&weights[top * WEIGHT_PITCH + left], WEIGHT_PITCH);
#for k in along_head
                let value{{ k }} = coopLoadT<{{ shape }}<f16, B>>(&staged[(KEYS + left) * PITCH + {{ k }}u * SIDE], PITCH);
                sum{{ k }} = coopMultiplyAdd(weighed, value{{ k }}, sum{{ k }});
#endfor
            }
            workgroupBarrier();
        }
        let share = 1.0 / dot(exchanged(index, dot(totals, vec4f(1.0))), vec4f(f32(SHARING) / 4.0));

        // The sums leave through the scores' memory, two tiles at a time.
#for piece in range(2 * head_quads // side)
        if slot < SLOTS {
    #for x in range(2)
            coopStoreT(sum{{ 2 * piece + x }}, &scores[top * SCORE_PITCH + {{ x }}u * SIDE], SCORE_PITCH);
    #endfor
        }
        workgroupBarrier();
        if start != NONE && row / SIDE - turn < subgroups {
    #for part in own_quads
            store(start + ({{ piece }}u * KEYS + column) / 4u + {{ part }}u, share * four_scores(row * SCORE_PITCH + column + {{ 4 * part }}u));
    #endfor
        }
        workgroupBarrier();
#endfor
    }
}
