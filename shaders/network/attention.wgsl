// Attention with a running softmax, so that no matrix of scores is ever stored (Milakov and Gimelshein, 2018).
//
// A workgroup takes 32 queries, and goes through the keys 24 at a time. Eight threads share two queries: each scores
// three of the keys, and then sums every eighth quad of the values.
#include "network/windows.wgsl"
#set own_quads = (head_quads + 7) // 8

@group(0) @binding(1) var<storage> queries: array<vec4f>;
@group(0) @binding(2) var<storage> keys: array<vec4f>;
@group(0) @binding(3) var<storage> values: array<vec4f>;

const KEYS = 24u;
// The gap spreads the keys over the banks.
const PITCH = HEAD + 1u;

// The keys of this step, and then its values.
var<workgroup> staged: array<vec4f, KEYS * PITCH>;
var<workgroup> scores: array<vec2f, 16 * KEYS>;

#for tensor in ["keys", "values"]
fn stage_{{ tensor }}(index: u32, first: u32, window: vec2u, head: u32) {
    for (var at = index; at < KEYS * HEAD; at += 128u) {
        let start = start_of(first + at / HEAD, window, head, p.key_window, p.key_grid);
        var value = vec4f();
        if start != NONE {
            value = {{ tensor }}[start + at % HEAD];
        }
        staged[at / HEAD * PITCH + at % HEAD] = value;
    }
}

#endfor
@compute @workgroup_size(8, 16)
fn main(thread: Thread) {
    let group = group_of(thread);
    let window = vec2u(group.y % p.windows_across, group.y / p.windows_across);
    let head = group.x / p.blocks;
    let lane = thread.local.x;
    let own_scores = KEYS * thread.local.y;
    let key_count = p.key_window.x * p.key_window.y;
#for q in range(2)
    let start{{ q }} = start_of(group.x % p.blocks * 32u + 2u * thread.local.y + {{ q }}u, window, head, p.query_window, p.query_grid);
    let read{{ q }} = select(start{{ q }}, 0u, start{{ q }} == NONE);
    #for v in range(own_quads)
    var sum{{ q }}{{ v }} = vec4f();
    #endfor
#endfor
    var best = vec2f(FAR_BELOW);
    var total = vec2f();
    for (var first = 0u; first < key_count; first += KEYS) {
        stage_keys(thread.index, first, window, head);
        workgroupBarrier();
#for k in range(3)
        var score{{ k }} = vec2f();
#endfor
        for (var quad = 0u; quad < HEAD; quad++) {
            let pair = mat2x4f(queries[read0 + quad], queries[read1 + quad]);
#for k in range(3)
            score{{ k }} += staged[(lane + {{ 8 * k }}u) * PITCH + quad] * pair;
#endfor
        }
#for k in range(3)
        scores[own_scores + lane + {{ 8 * k }}u] = select(vec2f(FAR_BELOW), score{{ k }} * inverseSqrt(f32(4u * HEAD)), first + lane + {{ 8 * k }}u < key_count);
#endfor
        workgroupBarrier();
        stage_values(thread.index, first, window, head);
        let earlier = best;
        for (var key = 0u; key < KEYS; key++) {
            best = max(best, scores[own_scores + key]);
        }
        let kept = exp(max(earlier - best, vec2f(-80.0)));
        total *= kept;
#for v in range(own_quads)
        sum0{{ v }} *= kept.x;
        sum1{{ v }} *= kept.y;
#endfor
        workgroupBarrier();
        for (var key = 0u; key < KEYS; key++) {
            let weight = exp(max(scores[own_scores + key] - best, vec2f(-80.0)));
            total += weight;
#for v in range(own_quads)
            let value{{ v }} = staged[key * PITCH + min(lane + {{ 8 * v }}u, HEAD - 1u)];
            sum0{{ v }} += weight.x * value{{ v }};
            sum1{{ v }} += weight.y * value{{ v }};
#endfor
        }
        workgroupBarrier();
    }
#for q in range(2)
    #for v in range(own_quads)
    if start{{ q }} != NONE && lane + {{ 8 * v }}u < HEAD {
        store(start{{ q }} + lane + {{ 8 * v }}u, sum{{ q }}{{ v }} / total[{{ q }}]);
    }
    #endfor
#endfor
}
