// Correlates one strip of the scene with a template on a subgroup's matrix units.
//
// A subgroup keeps `depth` tiles of sums, whose rows are interleaved. Tile d at template row r then needs the same scene
// tile as tile d + 1 did at row r − 1, so each template row takes one new scene tile for `depth` products.
@group(0) @binding(4) var<storage> tiles: array<f16>;
@group(0) @binding(5) var<storage> bands: array<f16>;
#set shape = "coop_mat" ~ side ~ "x" ~ side

const SIDE = {{ side }}u;
const DEPTH = {{ depth }}u;
const TILE = SIDE * SIDE;
const SLOTS = {{ slots }}u;

// A tile must be stored at a multiple of 16 bytes, which only a vector in the same struct ensures.
//
// Whole-number results wait where their scores will go, since workgroup memory limits how many subgroups run at once.
// Under a mask there are four results for each score, so they wait here, slot by slot and tile by tile.
struct Shared {
    totals: array<vec4u, {{ "SLOTS * DEPTH * TILE / 4" if masked else 1 }}>,
    partials: array<f32, SLOTS * TILE>,
    best: atomic<u32>,
}

var<workgroup> ours: Shared;

struct Lane {
    index: u32,
    count: u32,
}

// Leaves the sum of `count` correlations: those of the planes from `first_plane` with the kernels from
// `first_kernel`. `corner` counts strips and tiles.
//
// A step is `depth` rows of one band. f32 holds the sum of `steps_at_once` exactly, and that is then added to the result.
fn correlate(slot: u32, lane: Lane, corner: vec2u, first_plane: u32, first_kernel: u32, count: u32) {
    // A subgroup without a slot still passes every barrier, since Mesa's software driver counts them for the workgroup.
    let has_slot = slot < SLOTS;
    let phase = p.phase_rows * SIDE;
    let steps = p.band_rows / DEPTH;
    var kernel = first_kernel * p.band_count * p.band_rows * TILE;
    // The step, the band and the plane.
    var at = vec3u();
    for (var is_first = true; at.z < count; is_first = false) {
#for d in range(depth)
        var sums{{ d }} = {{ shape }}<f32, C>();
#endfor
        for (var left = p.steps_at_once; left > 0u && at.z < count;) {
            var scene = 4u * (first_plane + at.z) * p.tile_plane + (corner.x + at.y) * DEPTH * phase + corner.y * TILE + at.x * SIDE;
#for d in range(depth - 1)
            var ring{{ d }} = coopLoadT<{{ shape }}<f16, A>>(&tiles[scene + {{ d }}u * phase], SIDE);
#endfor
            var ring{{ depth - 1 }}: {{ shape }}<f16, A>;
            let end = min(steps, at.x + left);
            left -= end - at.x;
            for (at.x = select(end, at.x, has_slot); at.x < end; at.x++) {
#for r in range(depth)
    #set newest = r + depth - 1
                ring{{ newest % depth }} = coopLoadT<{{ shape }}<f16, A>>(&tiles[scene + {{ newest % depth }}u * phase + {{ newest // depth }}u * SIDE], SIDE);
                let band{{ r }} = coopLoad<{{ shape }}<f16, B>>(&bands[kernel + {{ r }}u * TILE], SIDE);
    #for d in range(depth)
                sums{{ d }} = coopMultiplyAdd(ring{{ (r + d) % depth }}, band{{ r }}, sums{{ d }});
    #endfor
#endfor
                scene += SIDE;
                kernel += DEPTH * TILE;
            }
            if at.x == steps {
                at = select(vec3u(0u, at.y + 1u, at.z), vec3u(0u, 0u, at.z + 1u), at.y + 1u == p.band_count);
            }
        }
#for d in range(depth)
        if has_slot {
            coopStoreT(sums{{ d }}, &ours.partials[slot * TILE], SIDE);
        }
        add_partials(slot, corner, {{ d }}u, lane, is_first);
#endfor
    }
}

fn add_partials(slot: u32, corner: vec2u, tile: u32, lane: Lane, is_first: bool) {
    subgroupBarrier();
    for (var quad = lane.index; quad < TILE / 4u && slot < SLOTS; quad += lane.count) {
        let start = slot * TILE + 4u * quad;
        var sum = vec4u(vec4i(vec4f({% for k in range(4) %}ours.partials[start + {{ k }}u], {% endfor %})));
#if masked
        let total = &ours.totals[(slot * DEPTH + tile) * TILE / 4u + quad];
#else
        let at = corner * vec2u(SIDE / 4u, SIDE * DEPTH) + vec2u(quad % (SIDE / 4u), quad / (SIDE / 4u) * DEPTH + tile);
        if 4u * at.x >= p.block.x || at.y >= p.block.y {
            continue;
        }
        let total = &scores[place_of(at)];
#endif
        if !is_first {
            sum += *total;
        }
        *total = sum;
    }
    subgroupBarrier();
}
#if masked

// Four neighbouring results of a slot.
fn total_at(slot: u32, quad: u32, row: u32) -> vec4u {
    return ours.totals[((slot * DEPTH + row % DEPTH) * SIDE + row / DEPTH) * SIDE / 4u + quad];
}
#endif
