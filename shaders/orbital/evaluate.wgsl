// One band at a place: cell coordinates, then the Bloch phase in turns of any cells that were taken off them.
#include "orbital/jet.wgsl"
#include "orbital/spline.wgsl"
#if hybrid
#include "orbital/atomic.wgsl"

// Cell coordinates and the sphere's radius.
@group(0) @binding(29) var<storage> atoms: array<vec4f>;
// For each bin of the cell, where its atoms start in this same list.
@group(0) @binding(27) var<storage> nearby: array<u32>;

// The two forms are blended over this much of a sphere's edge, or half of a small one.
const SHELL = 0.3;

fn blend(inner: Jet, outer: Jet, offset: vec3f, width: f32, x: f32) -> Jet {
    let share = 1.0 - x * x * x * (10.0 + x * (6.0 * x - 15.0));
    let slope = -30.0 * x * x * (1.0 - x) * (1.0 - x) / width;
    let bend = -60.0 * x * (1.0 - x) * (1.0 - 2.0 * x) / (width * width);
    let gap = Jet(inner.value - outer.value, inner.x - outer.x, inner.y - outer.y, inner.z - outer.z, inner.laplacian - outer.laplacian);
    let outward = normalize(offset);
    return Jet(
        outer.value + share * gap.value,
#for axis in ["x", "y", "z"]
        outer.{{ axis }} + share * gap.{{ axis }} + slope * outward.{{ axis }} * gap.value,
#endfor
        outer.laplacian + share * gap.laplacian + 2.0 * slope * along(gap, outward) + (bend + 2.0 * slope / length(offset)) * gap.value,
    );
}
#endif

fn between_atoms(band: u32, place: vec4f) -> Jet {
    let cells = floor(place.xyz);
    let turns = place.w + dot(p.twist.xyz, {{ "place.xyz" if complex else "cells" }});
    return shifted(spline(band, place.xyz - cells), turns);
}

fn evaluate(band: u32, place: vec4f) -> Jet {
    if p.is_boxed != 0u && any(abs(place.xyz - 0.5) > vec3f(0.50001)) {
        return Jet();
    }
#if hybrid
    let lattice = mat3x3f(p.lattice_a.xyz, p.lattice_b.xyz, p.lattice_c.xyz);
    let at = min(vec3u(fract(place.xyz) * vec3f(p.bins.xyz)), p.bins.xyz - 1u);
    let bin = (at.x * p.bins.y + at.y) * p.bins.z + at.z;
    var atom = p.atoms;
    for (var listed = nearby[bin]; listed < nearby[bin + 1u]; listed++) {
        let sphere = atoms[nearby[listed]];
        let apart = place.xyz - sphere.xyz;
        atom = select(atom, nearby[listed], length(lattice * (apart - round(apart))) < sphere.w);
    }
    let sphere = atoms[min(atom, p.atoms - 1u)];
    let apart = place.xyz - sphere.xyz;
    let offset = lattice * (apart - round(apart));
    let width = min(SHELL, sphere.w / 2.0);
    let across = select(1.0, (length(offset) - sphere.w) / width + 1.0, atom < p.atoms);
    var jet = Jet();
    if across > 0.0 {
        jet = between_atoms(band, place);
    }
    if across < 1.0 {
        let inner = shifted(atomic_sum((band * p.atoms + atom) * p.per_atom, offset), place.w + dot(p.twist.xyz, round(apart)));
        if across <= 0.0 {
            return inner;
        }
        return blend(inner, jet, offset, width, across);
    }
    return jet;
#else
    return between_atoms(band, place);
#endif
}
