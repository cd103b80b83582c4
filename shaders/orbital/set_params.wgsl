    // The fields of `Params` that `evaluate.wgsl` reads, and that an orbital set supplies.
    lattice_a: vec4f,
    lattice_b: vec4f,
    lattice_c: vec4f,
    inverse_a: vec4f,
    inverse_b: vec4f,
    inverse_c: vec4f,
    twist: vec4f,
    mesh: vec4u, // Cells along each axis, then the number of nodes.
    bins: vec4u, // Along each axis, for the atoms nearby.
    is_boxed: u32,
    atoms: u32,
    knot_step: f32,
    core_radius: f32,
    per_atom: u32,
