// The position of a thread in its whole launch, which may have been cut into several dispatches.

struct Thread {
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_id) local: vec3u,
    @builtin(local_invocation_index) index: u32,
}

fn group_of(thread: Thread) -> vec2u {
    return thread.group.xy + p.first_group;
}

fn position(thread: Thread, group_size: vec2u) -> vec2u {
    return group_of(thread) * group_size + thread.local.xy;
}
