// Raises each voxel to a square that the spline's parts cannot exceed in it. A thread takes one mesh cell, in which the
// spline stays within the hull of its 64 Bézier points.
#include "common/grid.wgsl"
#include "orbital/jet.wgsl"
#include "orbital/spline.wgsl"

struct Params {
    first_group: vec2u,
#include "orbital/set_params.wgsl"
    voxels: vec4u,
    parts: u32,
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage, read_write> bounds: array<atomic<u32>>;

// A column for each Bézier point: the weights of the four nodes.
const BEZIER = mat4x4f(1.0, 4.0, 1.0, 0.0, 0.0, 4.0, 2.0, 0.0, 0.0, 2.0, 4.0, 0.0, 0.0, 1.0, 4.0, 1.0);

fn largest_square(first: u32) -> f32 {
    let sides = p.mesh.xyz + 3u;
    var largest = 0.0;
    for (var point = 0u; point < 16u; point++) {
        var row = Row();
#for i in range(4)
    #for j in range(4)
        row += row_at(first + ({{ i }}u * sides.y + {{ j }}u) * sides.z) * (BEZIER[point / 4u][{{ i }}] * BEZIER[point % 4u][{{ j }}]);
    #endfor
#endfor
#for k in range(4)
        let value{{ k }} = turned(weighted(row, BEZIER[{{ k }}]), vec2f(1.0 / 216.0, 0.0));
        largest = max(largest, dot(value{{ k }}, value{{ k }}));
#endfor
    }
    return largest;
}

@compute @workgroup_size(64)
fn main(thread: Thread) {
    let at = position(thread, vec2u(64, 1));
    let cell = vec3u(at.y, at.x / p.mesh.z, at.x % p.mesh.z);
    if cell.y >= p.mesh.y {
        return;
    }
    var square = 0.0;
    for (var part = 0u; part < p.parts; part++) {
        square += largest_square(part * p.mesh.w + (cell.x * (p.mesh.y + 3u) + cell.y) * (p.mesh.z + 3u) + cell.z);
    }
    // A voxel is no smaller than a cell, so a cell meets two at most along each axis.
    let ends = array(cell * p.voxels.xyz / p.mesh.xyz, ((cell + 1u) * p.voxels.xyz - 1u) / p.mesh.xyz);
#for corner in range(8)
    atomicMax(
        &bounds[(ends[{{ corner // 4 }}].x * p.voxels.y + ends[{{ corner // 2 % 2 }}].y) * p.voxels.z + ends[{{ corner % 2 }}].z],
        bitcast<u32>(square),
    );
#endfor
}
