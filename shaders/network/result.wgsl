// A kernel's result, four numbers at a time. It is f16 where the matrix units take it next.

@group(0) @binding(7) var<storage, read_write> result: array<{{ "vec2u" if is_half else "vec4f" }}>;

fn store(index: u32, values: vec4f) {
#if is_half
    let finite = clamp(values, vec4f(-65504.0), vec4f(65504.0));
    result[index] = vec2u(pack2x16float(finite.xy), pack2x16float(finite.zw));
#else
    result[index] = values;
#endif
}
