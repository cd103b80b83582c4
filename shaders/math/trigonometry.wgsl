// Trigonometry for T, accurate at any argument.
#set U, FRACTION, LIMBS = ("u32", 23, 3) if T == "f32" else ("u64", 52, 6)
#set HALF_PI = "1.5707963267948966"

// The sine and cosine of |a|. Whole quarter turns are taken off in integers, against as many bits of 2/π as matter.
fn sine_and_cosine_{{ T }}(a: {{ T }}) -> vec2<{{ T }}> {
    var r = abs_{{ T }}(a);
    var quarter = 0u;
    if r > 0.785 && is_finite_{{ T }}(a) {
        let mantissa = (bitcast<{{ U }}>(a) & {{ U }}({{ 2 ** FRACTION - 1 }})) | {{ U }}({{ 2 ** FRACTION }});
        let first_bit = u32(exponent_{{ T }}(a) + {{ 62 - FRACTION }});
        // Least significant first.
        var window: array<u32, {{ LIMBS }}>;
        var turns: array<u32, {{ LIMBS }}>;
        #for limb in range(LIMBS)
        window[{{ LIMBS - 1 - limb }}] = (literals[first_bit / 32u + {{ limb }}u] << (first_bit % 32u))
            | ((literals[first_bit / 32u + {{ limb + 1 }}u] >> 1u) >> (31u - first_bit % 32u));
        #endfor
        #for part in range(1 if T == "f32" else 2)
        {
            var carried = vec2u();
            #for limb in range(LIMBS - part)
            carried = add64(product64(u32(mantissa >> {{ 32 * part }}u), window[{{ limb }}]), add64(vec2u(carried.y, 0u), vec2u(turns[{{ limb + part }}], 0u)));
            turns[{{ limb + part }}] = carried.x;
            #endfor
        }
        #endfor
        quarter = (turns[{{ LIMBS - 1 }}] + 0x20000000u) >> 30u;
        let is_behind = (turns[{{ LIMBS - 1 }}] & 0x20000000u) != 0u;
        let flip = select(0u, 0xffffffffu, is_behind);
        var share = {{ T }}();
        #for limb in range(LIMBS)
        share = share * (1.0 / 4294967296.0) + {{ T }}((turns[{{ limb }}] ^ flip) {{ "& 0x3fffffffu" if loop.last else "" }});
        #endfor
        r = flip_{{ T }}(share * ({{ HALF_PI }} / 1073741824.0), is_behind);
    }
    var series = vec2<{{ T }}>(1.0);
    #for n in range(10 if T == "f32" else 18, 0, -2)
    series = 1.0 - series * (r * r) * vec2<{{ T }}>(1.0 / {{ n * (n + 1) }}.0, 1.0 / {{ n * (n - 1) }}.0);
    #endfor
    series.x *= r;
    let turned = select(series, series.yx, quarter % 2u == 1u);
    return vec2(flip_{{ T }}(turned.x, quarter >= 2u), flip_{{ T }}(turned.y, quarter == 1u || quarter == 2u));
}

fn sin_{{ T }}(a: {{ T }}) -> {{ T }} {
    return valid_{{ T }}(flip_{{ T }}(sine_and_cosine_{{ T }}(a).x, has_sign_{{ T }}(a)), a, is_infinite_{{ T }}(a));
}

fn cos_{{ T }}(a: {{ T }}) -> {{ T }} {
    return valid_{{ T }}(sine_and_cosine_{{ T }}(a).y, a, is_infinite_{{ T }}(a));
}

fn tan_{{ T }}(a: {{ T }}) -> {{ T }} {
    let both = sine_and_cosine_{{ T }}(a);
    return valid_{{ T }}(flip_{{ T }}(both.x / both.y, has_sign_{{ T }}(a)), a, is_infinite_{{ T }}(a));
}

// A tiny positive number times 2^{{ FRACTION }}, by its bits, since subnormal ones may be flushed to zero.
fn lifted_{{ T }}(a: {{ T }}) -> {{ T }} {
    let lowest = exponent_{{ T }}({{ T }}());
    return select(a * two_to_{{ T }}({{ FRACTION }}), {{ T }}(magnitude_{{ T }}(a)) * two_to_{{ T }}(lowest + 1), exponent_{{ T }}(a) == lowest);
}

fn atan2_{{ T }}(y: {{ T }}, x: {{ T }}) -> {{ T }} {
    let is_steep = magnitude_{{ T }}(y) > magnitude_{{ T }}(x);
    var sides = select(vec2(abs_{{ T }}(y), abs_{{ T }}(x)), vec2(abs_{{ T }}(x), abs_{{ T }}(y)), is_steep);
    if exponent_{{ T }}(sides.y) < -100 {
        sides = vec2(lifted_{{ T }}(sides.x), lifted_{{ T }}(sides.y));
    }
    var slope = select(divide_{{ T }}(sides.x, sides.y), {{ T }}(1.0), is_infinite_{{ T }}(sides.x));
    slope = select(slope, {{ T }}(), is_nil_{{ T }}(sides.x));
    let is_past_eighth = slope > 0.41421356;
    let t = select(slope, (slope - 1.0) / (slope + 1.0), is_past_eighth);
    var series = {{ T }}();
    #for n in range(17 if T == "f32" else 39, 0, -2)
    series = 1.0 / {{ n }}.0 - series * (t * t);
    #endfor
    var angle = series * t + select({{ T }}(), {{ T }}({{ HALF_PI }} / 2.0), is_past_eighth);
    angle = select(angle, {{ HALF_PI }} - angle, is_steep);
    angle = select(angle, 2.0 * {{ HALF_PI }} - angle, has_sign_{{ T }}(x));
    return valid_{{ T }}(flip_{{ T }}(angle, has_sign_{{ T }}(y)), y, is_nan_{{ T }}(x));
}

fn atan_{{ T }}(a: {{ T }}) -> {{ T }} { return atan2_{{ T }}(a, {{ T }}(1.0)); }
fn asin_{{ T }}(a: {{ T }}) -> {{ T }} { return atan2_{{ T }}(a, sqrt_{{ T }}((1.0 - a) * (1.0 + a))); }
fn acos_{{ T }}(a: {{ T }}) -> {{ T }} { return atan2_{{ T }}(sqrt_{{ T }}((1.0 - a) * (1.0 + a)), a); }
