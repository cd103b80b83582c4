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
// The gap spreads the slots over the banks.
const SLOT_PITCH = TILE + 16u;

// A tile must be stored at a multiple of 16 bytes, which a second workgroup variable could spoil. This is kept small,
// since it limits how many subgroups run at once.
struct Shared {
    partials: array<f32, SLOTS * SLOT_PITCH>,
    best: atomic<u32>,
}

var<workgroup> ours: Shared;
// The whole-number results for this thread's rows of four windows and, under a mask, for each slot.
var<private> results: array<array<vec4u, {{ run }}>, {{ slots if masked else 1 }}>;

// The slots that the subgroups take now, and this subgroup's.
struct Turn {
    first: u32,
    count: u32,
    slot: u32,
}

// Adds to `results` the sum of `count` correlations: those of the planes from `first_plane` with the kernels from
// `first_kernel`. `corner` counts strips and tiles, and `own` is the thread's first quad and row in its workgroup.
//
// A step is `depth` rows of one band. f32 holds the sum of `steps_at_once` exactly, and they are then handed over.
fn correlate(turn: Turn, own: vec2u, corner: vec2u, first_plane: u32, first_kernel: u32, count: u32) {
    // A subgroup without a slot only takes its share of the results.
    let has_slot = turn.slot < SLOTS;
    let phase = p.phase_rows * SIDE;
    let steps = p.band_rows / DEPTH;
    var kernel = first_kernel * p.band_count * p.band_rows * TILE;
    // The step, the band and the plane.
    var at = vec3u();
    while at.z < count {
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
            coopStoreT(sums{{ d }}, &ours.partials[turn.slot * SLOT_PITCH], SIDE);
        }
        workgroupBarrier();
    #for r in range(run) if run < depth or r % depth == d
        #for kind in range(slots if masked else 1)
        results[{{ kind }}][{{ r }}] += partial(turn, {{ kind ~ "u" if masked else "own.x / (SIDE / 4u)" }}, {{ d }}u, own + vec2u(0, {{ r }}));
        #endfor
    #endfor
        workgroupBarrier();
#endfor
    }
}

// The sums of four windows, or zeros if they are not in the tile that this slot has just stored.
fn partial(turn: Turn, slot: u32, tile: u32, at: vec2u) -> vec4u {
    let start = slot * SLOT_PITCH + at.y / DEPTH % SIDE * SIDE + 4u * at.x % SIDE;
    let sums = vec4f({% for k in range(4) %}ours.partials[start + {{ k }}u], {% endfor %});
    return select(vec4u(), vec4u(vec4i(sums)), slot - turn.first < turn.count && at.y % DEPTH == tile);
}
