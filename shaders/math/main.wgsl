// One fused expression. A thread takes four pixels, which is a whole number of words in any image.
// `types` and `channels` describe the images and then the result; `body` comes from kernel.rs.
#include "common/grid.wgsl"
#include "math/library.wgsl"
#from "common/samples.wgsl" import unpack, BITS
#set kinds = types|split(" ")

struct Params {
    first_group: vec2u,
    size: vec2u,
    top: u32,
    row_quads: u32,
    quads: u32,
    starts0: vec4u, // Each image's first quad in its buffer.
    starts1: vec4u,
    starts2: vec4u,
    starts3: vec4u,
}

@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage> literals: array<u32>;

#for type in kinds
    #set name = "result" if loop.last else "image" ~ loop.index0
    #set count = channels[loop.index0]
    #set words = count * BITS[type] // 8
    #set width = 4 if words % 4 == 0 else 1
    #set held_as = type if BITS[type] >= 32 else "i32"
    #set per_word = 32 // BITS[type]
    #set start = "(p.starts" ~ loop.index0 // 4 ~ "[" ~ loop.index0 % 4 ~ "] + quad) * " ~ words // width ~ "u"
@group(0) @binding({{ 2 + loop.index0 }}) var<storage{{ ", read_write" if loop.last else "" }}> {{ name }}: array<{{ "vec4u" if width == 4 else "u32" }}>;
var<private> {{ name }}_words: array<u32, {{ words }}>;

    #if loop.last
fn store(pixel: u32, channel: u32, value: {{ held_as }}) {
    let index = pixel * {{ count }}u + channel;
        #if type == "f64"
    result_words[2u * index] = u32(bitcast<u64>(value));
    result_words[2u * index + 1u] = u32(bitcast<u64>(value) >> 32u);
        #else
    result_words[index / {{ per_word }}u] |= extractBits(bitcast<u32>(value), 0u, {{ BITS[type] }}u) << (index % {{ per_word }}u * {{ BITS[type] }}u);
        #endif
}

fn write_result(quad: u32) {
        #for k in range(words // width)
    result[{{ start }} + {{ k }}u] = {{ "vec4u" if width == 4 else "u32" }}({% for lane in range(width) %}result_words[{{ k * width + lane }}], {% endfor %});
        #endfor
}
    #else
fn read_{{ name }}(quad: u32) {
        #for k in range(words // width)
    let loaded{{ k }} = vec4u({{ name }}[{{ start }} + {{ k }}u]);
            #for lane in range(width)
    {{ name }}_words[{{ k * width + lane }}] = loaded{{ k }}[{{ lane }}];
            #endfor
        #endfor
}

fn {{ name }}_sample(pixel: u32, channel: u32) -> {{ held_as }} {
    let index = pixel * {{ count }}u + channel;
        #if type == "f64"
    return join_f64({{ name }}_words[2u * index], {{ name }}_words[2u * index + 1u]);
        #else
    return {{ held_as }}({{ unpack(type, name ~ "_words[index / " ~ per_word ~ "u]", "index % " ~ per_word ~ "u") }});
        #endif
}
    #endif
#endfor

fn evaluate(quad: u32, pixel: u32) {
    let geometry = vec4i(vec4u(quad % p.row_quads * 4u + pixel, p.top + quad / p.row_quads, p.size));
{{ body }}
}

@compute @workgroup_size(256)
fn main(thread: Thread) {
    let quad = position(thread, vec2u(256, 1)).x;
    if quad >= p.quads {
        return;
    }
    #for index in range(kinds|length - 1)
    read_image{{ index }}(quad);
    #endfor
    #if unrolls
        #for pixel in range(4)
    evaluate(quad, {{ pixel }}u);
        #endfor
    #else
    for (var pixel = 0u; pixel < 4u; pixel++) {
        evaluate(quad, pixel);
    }
    #endif
    write_result(quad);
}
