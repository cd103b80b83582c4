// A Stockham FFT of `length` points, shared by `length / per_thread` threads.
//
// Before and after, thread t holds point t + k × THREADS in v[k], so a product of spectra needs no exchange.
// Swapping real and imaginary parts on the way in and out makes it the inverse.
#include "common/complex.wgsl"
#set threads = length // per_thread
#set REVERSED = [0, 16, 8, 24, 4, 20, 12, 28, 2, 18, 10, 26, 6, 22, 14, 30, 1, 17, 9, 25, 5, 21, 13, 29, 3, 19, 11, 27, 7, 23, 15, 31]
const THREADS = {{ threads }}u;
const LINES = {{ lines }}u;

// For each stage after the first, [input][position], rounded from f64.
@group(0) @binding(22) var<storage> twiddles: array<vec2f>;
var<private> v: array<vec2f, {{ per_thread }}>;

// One gap a thread's worth of points spreads the strided writes over the banks.
#set padded_length = length + threads
#set stride = lines if interleaved else 1
var<workgroup> exchange: array<vec2f, {{ padded_length * lines }}>;

fn padded(point: u32) -> u32 {
    return (point + point / {{ per_thread }}u) * {{ stride }}u;
}

{# The DFT of v[first], v[first + step], ..., in place and in bit-reversed order. #}
#macro butterflies(radix, first, step)
    #for half in [16, 8, 4, 2, 1] if half < radix
        #for low in range(radix) if low // half % 2 == 0
            #set a = "v[" ~ (first + low * step) ~ "]"
            #set b = "v[" ~ (first + (low + half) * step) ~ "]"
            #set turn = low % half
    {
        let d = {{ a }} - {{ b }};
        {{ a }} += {{ b }};
            #if turn == 0
        {{ b }} = d;
            #elif 2 * turn == half
        {{ b }} = vec2f(d.y, -d.x);
            #else
        {{ b }} = times(d, vec2f(cos(TAU * {{ turn }}.0 / {{ 2 * half }}.0), -sin(TAU * {{ turn }}.0 / {{ 2 * half }}.0)));
            #endif
    }
        #endfor
    #endfor
#endmacro

fn transform(line: u32, t: u32) {
    let base = line * {{ 1 if interleaved else padded_length }}u;
    #for radix in radices
        #set stage = loop.index0
        #set is_last = loop.last
        #set done = per_thread ** stage
        #set step = per_thread // radix
        #for first in range(step)
            #for r in range(1, radix) if stage > 0
    v[{{ first + r * step }}] = times(
        v[{{ first + r * step }}],
        twiddles[{{ twiddle_starts[stage] + r * done }}u + (t + {{ first * threads }}u) % {{ done }}u],
    );
            #endfor
    {{ butterflies(radix, first, step) }}
        #endfor
    {
        #if is_last
        let scrambled = v;
            #for k in range(per_thread)
        v[{{ k }}] = scrambled[{{ k % step + REVERSED[k // step] // (32 // radix) * step }}];
            #endfor
        #else
        let written = base + padded(t / {{ done }}u * {{ done * radix }}u + t % {{ done }}u);
        workgroupBarrier();
            #for r in range(radix)
        exchange[written + padded({{ r * done }}u)] = v[{{ REVERSED[r] // (32 // radix) }}];
            #endfor
        workgroupBarrier();
        let read = base + padded(t);
            #for k in range(per_thread)
        v[{{ k }}] = exchange[read + padded({{ k * threads }}u)];
            #endfor
        #endif
    }
    #endfor
}
