// Atoms, bonds and lines as rods with round ends, in pixels, seen along z.

struct Rod {
    start: vec3f,
    radius: f32,
    end: vec3f,
    colour: u32, // Its alpha is how much it shows through a lobe.
}

// For each tile of the picture, where its rods' numbers start in this same list. The rods follow, at `p.first_rod`.
@group(0) @binding(25) var<storage> tiles: array<u32>;

fn rod_at(word: u32) -> Rod {
    let start = bitcast<vec4f>(vec4u(tiles[word], tiles[word + 1u], tiles[word + 2u], tiles[word + 3u]));
    let end = bitcast<vec3f>(vec3u(tiles[word + 4u], tiles[word + 5u], tiles[word + 6u]));
    return Rod(start.xyz, start.w, end, tiles[word + 7u]);
}

struct Hit {
    depth: f32,
    normal: vec3f,
    colour: vec4f,
}

fn nearest_rod(pixel: vec2f) -> Hit {
    let tile = u32(pixel.y) / {{ tile }}u * p.tiles_across + u32(pixel.x) / {{ tile }}u;
    var hit = Hit(FAR, vec3f(), vec4f());
    for (var listed = tiles[tile]; listed < tiles[tile + 1u]; listed++) {
        let rod = rod_at(p.first_rod + 8u * tiles[listed]);
        let axis = rod.end - rod.start;
        let seen = max(length(axis.xy), 1e-6);
        let apart = pixel - rod.start.xy;
        let along = dot(apart, axis.xy) / seen;
        let half_chord = sqrt(max(rod.radius * rod.radius - dot(apart, apart) + along * along, 0.0));
        // Of all the balls along the rod, the ray meets this one first.
        let centre = rod.start + axis * saturate((along - half_chord * axis.z / max(length(axis), 1e-6)) / seen);
        let offset = pixel - centre.xy;
        let square = rod.radius * rod.radius - dot(offset, offset);
        let height = sqrt(max(square, 0.0));
        if square > 0.0 && centre.z - height < hit.depth {
            hit = Hit(centre.z - height, vec3f(offset, -height) / rod.radius, unpack4x8unorm(rod.colour));
        }
    }
    return hit;
}
