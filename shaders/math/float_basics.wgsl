// Floats of type T, by their bits wherever a compiler might assume that NaN, infinity or −0 never occur.
#set U, FRACTION, BIAS, TOP = ("u32", 23, 127, 31) if T == "f32" else ("u64", 52, 1023, 63)

#if T == "f64"
fn join_f64(low: u32, high: u32) -> f64 { return bitcast<f64>((u64(high) << 32u) | u64(low)); }
#endif
fn from_bits_{{ T }}(bits: {{ U }}) -> {{ T }} { return bitcast<{{ T }}>(bits); }
fn magnitude_{{ T }}(a: {{ T }}) -> {{ U }} { return (bitcast<{{ U }}>(a) << 1u) >> 1u; }
const INFINITY_{{ T }} = {{ "0x7f800000u" if T == "f32" else "0x7ff0000000000000lu" }};
fn infinity_{{ T }}() -> {{ T }} { return from_bits_{{ T }}(INFINITY_{{ T }}); }
fn nan_{{ T }}() -> {{ T }} { return from_bits_{{ T }}(INFINITY_{{ T }} | (INFINITY_{{ T }} >> 1u)); }
fn is_nan_{{ T }}(a: {{ T }}) -> bool { return magnitude_{{ T }}(a) > INFINITY_{{ T }}; }
fn is_infinite_{{ T }}(a: {{ T }}) -> bool { return magnitude_{{ T }}(a) == INFINITY_{{ T }}; }
fn is_finite_{{ T }}(a: {{ T }}) -> bool { return magnitude_{{ T }}(a) < INFINITY_{{ T }}; }
fn is_nil_{{ T }}(a: {{ T }}) -> bool { return magnitude_{{ T }}(a) == 0; }
fn has_sign_{{ T }}(a: {{ T }}) -> bool { return (bitcast<{{ U }}>(a) >> {{ TOP }}u) != 0; }
fn is_negative_{{ T }}(a: {{ T }}) -> bool { return has_sign_{{ T }}(a) && !is_nil_{{ T }}(a); }
fn abs_{{ T }}(a: {{ T }}) -> {{ T }} { return from_bits_{{ T }}(magnitude_{{ T }}(a)); }
fn flip_{{ T }}(a: {{ T }}, flips: bool) -> {{ T }} { return from_bits_{{ T }}(bitcast<{{ U }}>(a) ^ ({{ U }}(u32(flips)) << {{ TOP }}u)); }
fn negate_{{ T }}(a: {{ T }}) -> {{ T }} { return flip_{{ T }}(a, true); }
fn floor_{{ T }}(a: {{ T }}) -> {{ T }} { return floor(a); }

// NaN if `is_invalid` or if the argument was NaN.
fn valid_{{ T }}(result: {{ T }}, argument: {{ T }}, is_invalid: bool) -> {{ T }} {
    return select(result, nan_{{ T }}(), is_invalid || is_nan_{{ T }}(argument));
}

// 2 to a power in the normal range.
fn two_to_{{ T }}(exponent: i32) -> {{ T }} { return from_bits_{{ T }}({{ U }}(u32(exponent + {{ BIAS }})) << {{ FRACTION }}u); }
fn exponent_{{ T }}(a: {{ T }}) -> i32 { return i32(magnitude_{{ T }}(a) >> {{ FRACTION }}u) - {{ BIAS }}; }

#for name in ["min", "max"]
fn {{ name }}_{{ T }}(a: {{ T }}, b: {{ T }}) -> {{ T }} {
    return select(select({{ name }}(a, b), a, is_nan_{{ T }}(b)), b, is_nan_{{ T }}(a));
}
#endfor

// GPUs divide and take roots to within a few units. One Newton step makes exact cases exact, as `floor` needs.
fn divide_{{ T }}(a: {{ T }}, b: {{ T }}) -> {{ T }} {
    #if refines and T == "f32"
    let shrink = select(1.0, 0.125, exponent_f32(b) > 124);
    let rough = a / (b * shrink) * shrink;
    let refined = rough + fma(-rough, b, a) / b;
    return select(rough, refined, is_finite_f32(refined) && !is_nil_f32(rough));
    #else
    return a / b;
    #endif
}

// A compiler that sees a constant 0 below the line may assume that the result is a number.
fn ratio_{{ T }}(a: {{ T }}, b: {{ T }}) -> {{ T }} {
    let by_zero = valid_{{ T }}(flip_{{ T }}(infinity_{{ T }}(), has_sign_{{ T }}(a) != has_sign_{{ T }}(b)), a, is_nil_{{ T }}(a));
    return select(divide_{{ T }}(a, b), by_zero, is_nil_{{ T }}(b));
}

// Large integers lose digits as floats, but a small difference between them is all in its low 32 bits.
fn exact_if_small_{{ T }}(rounded: {{ T }}, low_bits: {{ T }}) -> {{ T }} {
    return select(rounded, low_bits, abs(rounded) < 1073741824.0);
}

// For whole numbers that no integer type holds.
fn div_{{ T }}(a: {{ T }}, b: {{ T }}) -> {{ T }} {
    let quotient = divide_{{ T }}(a, b);
    return select(flip_{{ T }}(floor(abs_{{ T }}(quotient)), has_sign_{{ T }}(quotient)), {{ T }}(), is_nil_{{ T }}(b));
}

fn sqrt_{{ T }}(a: {{ T }}) -> {{ T }} {
    var root = sqrt(a);
    #if refines and T == "f32"
    let refined = root + fma(-root, root, a) / (2.0 * root);
    root = select(root, refined, is_finite_f32(refined));
    #endif
    return valid_{{ T }}(root, a, is_negative_{{ T }}(a));
}

fn hypot_{{ T }}(a: {{ T }}, b: {{ T }}) -> {{ T }} {
    let exponent = clamp(max(exponent_{{ T }}(a), exponent_{{ T }}(b)), {{ 1 - BIAS }}, {{ BIAS - 1 }});
    let scaled = vec2(a, b) * two_to_{{ T }}(-exponent);
    let result = sqrt_{{ T }}(scaled.x * scaled.x + scaled.y * scaled.y) * two_to_{{ T }}(exponent);
    return select(valid_{{ T }}(result, a, is_nan_{{ T }}(b)), infinity_{{ T }}(), is_infinite_{{ T }}(a) || is_infinite_{{ T }}(b));
}

fn mix_{{ T }}(a: {{ T }}, b: {{ T }}, share: {{ T }}) -> {{ T }} { return a * (1.0 - share) + b * share; }

fn dot_{{ T }}(a: {{ T }}, b: {{ T }}, c: {{ T }}, of_a: {{ T }}, of_b: {{ T }}, of_c: {{ T }}) -> {{ T }} {
    return a * of_a + b * of_b + c * of_c;
}

// Halves go to the even neighbour. On some processors Mesa's `round` does not do that for an f64.
fn nearest_{{ T }}(a: {{ T }}) -> {{ T }} {
    #if T == "f64"
    let below = floor(a);
    let is_odd = floor(below * 0.5) * 2.0 != below;
    return select(below, below + 1.0, a > below + 0.5 || (a == below + 0.5 && is_odd));
    #else
    return round(a);
    #endif
}

#for target, low, high in [("i32", "-2147483648", "2147483647"), ("u32", "0", "4294967295")]
fn round_{{ T }}_to_{{ target }}(a: {{ T }}) -> {{ target }} {
    let whole = select({{ target }}(nearest_{{ T }}(max(a, {{ low }}.0))), {{ target }}({{ high }}), a >= {{ high }}.0);
    return select(whole, {{ target }}(), is_nan_{{ T }}(a));
}
#endfor
