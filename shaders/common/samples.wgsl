{# Macros for packed samples. They need common/floats.wgsl. #}
#set BITS = {"u8": 8, "i8": 8, "u16": 16, "i16": 16, "u32": 32, "i32": 32, "f32": 32, "f64": 64}
#set LUMA = "vec3f(0.299, 0.587, 0.114)"

{# Sample `place` of `word`, widened to u32, i32 or f32. #}
#macro unpack(type, word, place)
    {%- if type == "f32" %}bitcast<f32>({{ word }})
    {%- elif BITS[type] == 32 %}{{ type }}({{ word }})
    {%- else %}extractBits({{ type[0] }}32({{ word }}), ({{ place }}) * {{ BITS[type] }}u, {{ BITS[type] }}u)
    {%- endif %}
{%- endmacro %}

{# Declares the words `name`, and `name_at(row, index)`: a sample of the row that starts at word `row`. #}
#macro reader(binding, name, type)
@group(0) @binding({{ binding }}) var<storage> {{ name }}: array<u32>;

fn {{ name }}_at(row: u32, index: u32) -> f32 {
    #if type == "f64"
    return bitcast<f32>(narrow_f64({{ name }}[row + 2u * index], {{ name }}[row + 2u * index + 1u]));
    #elif type == "u32"
    // Some drivers round twice above 2³¹. The halves are exact, and their sum rounds once.
    let word = {{ name }}[row + index];
    return f32(word >> 16u) * 65536.0 + f32(word & 0xffffu);
    #else
    const PER_WORD = {{ 32 // BITS[type] }}u;
    return f32({{ unpack(type, name ~ "[row + index / PER_WORD]", "index % PER_WORD") }});
    #endif
}
#endmacro
