// Exponentials, logarithms and what is made of them, for T. Drivers' own versions are too coarse, and absent for f64.
// Each reduces its argument to a small range and sums a Taylor series there.
#set U, FRACTION, BIAS = ("u32", 23, 127) if T == "f32" else ("u64", 52, 1023)
#set LN2, LN10 = "0.6931471805599453", "2.302585092994046"
// ln 2 in two parts, the first short enough for its multiples to be exact.
#set LN2_HIGH, LN2_LOW = "0.693359375", "-2.1219444005469058e-4"

// e^r − 1, for |r| up to ln 2 / 2.
fn small_expm1_{{ T }}(r: {{ T }}) -> {{ T }} {
    var sum = {{ T }}(1.0);
    #for n in range(7 if T == "f32" else 13, 1, -1)
    sum = 1.0 + sum * r * (1.0 / {{ n }}.0);
    #endfor
    return sum * r;
}

// e^r × 2^k. The exponent is added in the bits, since a compiler may regroup a product and overflow early.
fn scaled_exp_{{ T }}(r: {{ T }}, k: i32, argument: {{ T }}) -> {{ T }} {
    let near_one = 1.0 + small_expm1_{{ T }}(r);
    let exponent = exponent_{{ T }}(near_one) + k;
    let fraction = bitcast<{{ U }}>(near_one) & {{ U }}({{ 2 ** FRACTION - 1 }});
    let lift = select(0, 100, exponent <= -{{ BIAS }});
    let lifted = from_bits_{{ T }}(bitcast<{{ U }}>(two_to_{{ T }}(max(exponent + lift, {{ 1 - BIAS }}))) | fraction);
    let result = select(lifted * two_to_{{ T }}(-lift), {{ T }}(), exponent < -{{ BIAS + FRACTION + 1 }});
    return valid_{{ T }}(select(result, infinity_{{ T }}(), exponent > {{ BIAS }}), argument, false);
}

// e^(a + tail) × 2^extra. The tail is small, and joins only after the reduction, so that its digits count.
fn exp_of_sum_{{ T }}(a: {{ T }}, tail: {{ T }}, extra: i32) -> {{ T }} {
    let bounded = clamp(a, {{ T }}(-{{ BIAS }}.0), {{ T }}({{ BIAS }}.0));
    let kept = select({{ T }}(), tail, bounded == a);
    let k = round((bounded + kept) * (1.0 / {{ LN2 }}));
    // The clamp changes nothing, but keeps a compiler from regrouping the sum.
    let reduced = clamp(fma(k, {{ T }}(-{{ LN2_HIGH }}), bounded), {{ T }}(-4.0), {{ T }}(4.0));
    return scaled_exp_{{ T }}(reduced + fma(k, {{ T }}(-({{ LN2_LOW }})), kept), i32(k) + extra, a);
}

fn exp_times_{{ T }}(a: {{ T }}, extra: i32) -> {{ T }} { return exp_of_sum_{{ T }}(a, {{ T }}(), extra); }
fn exp_{{ T }}(a: {{ T }}) -> {{ T }} { return exp_times_{{ T }}(a, 0); }

fn exp2_{{ T }}(a: {{ T }}) -> {{ T }} {
    let bounded = clamp(a, {{ T }}(-2000.0), {{ T }}(2000.0));
    return scaled_exp_{{ T }}((bounded - round(bounded)) * {{ LN2 }}, i32(round(bounded)), a);
}

fn exp10_{{ T }}(a: {{ T }}) -> {{ T }} { return pow_{{ T }}({{ T }}(10.0), a); }

fn expm1_{{ T }}(a: {{ T }}) -> {{ T }} {
    return select(exp_{{ T }}(a) - 1.0, small_expm1_{{ T }}(a), abs(a) < 0.35);
}

// atanh s − s, for |s| up to 1/4.
fn atanh_tail_{{ T }}(s: {{ T }}) -> {{ T }} {
    var sum = {{ T }}();
    #for n in range(13 if T == "f32" else 27, 1, -2)
    sum = (sum + 1.0 / {{ n }}.0) * (s * s);
    #endfor
    return sum * s;
}

// The leading 12 bits.
fn head_{{ T }}(a: {{ T }}) -> {{ T }} {
    return from_bits_{{ T }}((bitcast<{{ U }}>(a) >> {{ FRACTION - 11 }}u) << {{ FRACTION - 11 }}u);
}

// ln |a| = x ln 2 + y + z, with x whole, y short and z small.
fn log_parts_{{ T }}(a: {{ T }}) -> vec3<{{ T }}> {
    let is_subnormal = exponent_{{ T }}(a) == -{{ BIAS }};
    let normal = select(abs_{{ T }}(a), {{ T }}(magnitude_{{ T }}(a)), is_subnormal);
    let exponent = exponent_{{ T }}(normal) - select(0, {{ BIAS + FRACTION - 1 }}, is_subnormal);
    let mantissa = from_bits_{{ T }}((bitcast<{{ U }}>(normal) & {{ U }}({{ 2 ** FRACTION - 1 }})) | bitcast<{{ U }}>(two_to_{{ T }}(0)));
    let is_high = mantissa > 1.4142135;
    let u = select(mantissa, 0.5 * mantissa, is_high) - 1.0;
    let s = u / (2.0 + u);
    let head = head_{{ T }}(s);
    let rest = fma(-head, u, u - 2.0 * head) / (2.0 + u);
    return vec3({{ T }}(exponent + i32(is_high)), 2.0 * head, 2.0 * (rest + atanh_tail_{{ T }}(s)));
}

fn with_log_edges_{{ T }}(result: {{ T }}, a: {{ T }}) -> {{ T }} {
    let edge = flip_{{ T }}(infinity_{{ T }}(), is_nil_{{ T }}(a));
    return valid_{{ T }}(select(result, edge, is_nil_{{ T }}(a) || is_infinite_{{ T }}(a)), a, is_negative_{{ T }}(a));
}

#for name, unit in [("log", "1.0"), ("log2", LN2), ("log10", LN10)]
fn {{ name }}_{{ T }}(a: {{ T }}) -> {{ T }} {
    let parts = log_parts_{{ T }}(a);
    return with_log_edges_{{ T }}(parts.x * ({{ LN2 }} / {{ unit }}) + (parts.y + parts.z) * (1.0 / {{ unit }}), a);
}
#endfor

fn log1p_{{ T }}(u: {{ T }}) -> {{ T }} {
    let s = u / (2.0 + u);
    return select(log_{{ T }}(1.0 + u), 2.0 * (s + atanh_tail_{{ T }}(s)), abs(u) < 0.4 && is_finite_{{ T }}(u));
}

fn pow_{{ T }}(base: {{ T }}, exponent: {{ T }}) -> {{ T }} {
    let size = abs_{{ T }}(base);
    // A GPU may compare a subnormal as if it were zero.
    let is_whole = floor(exponent) == exponent && (exponent_{{ T }}(exponent) >= 0 || is_nil_{{ T }}(exponent));
    let is_odd = is_whole && floor(0.5 * exponent) != 0.5 * exponent;
    // The logarithm is kept in two parts, as its rounding is magnified by the exponent.
    let parts = log_parts_{{ T }}(base);
    let head = head_{{ T }}(fma(parts.x, {{ T }}({{ LN2_HIGH }}), parts.y));
    let rest = clamp(fma(parts.x, {{ T }}({{ LN2_HIGH }}), -head) + parts.y, {{ T }}(-1.0), {{ T }}(1.0))
        + fma(parts.x, {{ T }}({{ LN2_LOW }}), parts.z);
    let bounded = clamp(exponent, {{ T }}(-1e30), {{ T }}(1e30));
    let short = head_{{ T }}(bounded);
    var result = exp_of_sum_{{ T }}(short * head, clamp(bounded - short, {{ T }}(-1e30), {{ T }}(1e30)) * head + bounded * rest, 0);
    if is_whole && exponent > 0.0 && exponent < 16.0 {
        // Small whole powers are multiplied out, so that exact ones are exact.
        var square = size;
        result = 1.0;
        #for bit in [1, 2, 4, 8]
        result = select(result, result * square, (u32(exponent) & {{ bit }}u) != 0u);
        square *= square;
        #endfor
    }
    if is_nil_{{ T }}(base) || is_infinite_{{ T }}(base) {
        result = select(infinity_{{ T }}(), {{ T }}(), is_nil_{{ T }}(base) != has_sign_{{ T }}(exponent));
    }
    let is_complex = is_negative_{{ T }}(base) && is_finite_{{ T }}(base) && !is_whole;
    result = valid_{{ T }}(flip_{{ T }}(result, is_odd && has_sign_{{ T }}(base)), base, is_complex || is_nan_{{ T }}(exponent));
    return select(result, {{ T }}(1.0), is_nil_{{ T }}(exponent) || equal_{{ T }}(base, {{ T }}(1.0)) == 1);
}

fn sinh_{{ T }}(a: {{ T }}) -> {{ T }} {
    let size = abs_{{ T }}(a);
    let grown = small_expm1_{{ T }}(size);
    let result = select(exp_times_{{ T }}(size, -1) - exp_times_{{ T }}(-size, -1), 0.5 * (grown + grown / (grown + 1.0)), size < 0.35);
    return valid_{{ T }}(flip_{{ T }}(result, has_sign_{{ T }}(a)), a, false);
}

fn cosh_{{ T }}(a: {{ T }}) -> {{ T }} { return exp_times_{{ T }}(a, -1) + exp_times_{{ T }}(-a, -1); }

fn tanh_{{ T }}(a: {{ T }}) -> {{ T }} {
    let grown = expm1_{{ T }}(2.0 * min(abs_{{ T }}(a), 20.0));
    return valid_{{ T }}(flip_{{ T }}(divide_{{ T }}(grown, grown + 2.0), has_sign_{{ T }}(a)), a, false);
}

fn asinh_{{ T }}(a: {{ T }}) -> {{ T }} {
    let size = abs_{{ T }}(a);
    let near = log1p_{{ T }}(size + size * size / (1.0 + sqrt(1.0 + size * size)));
    return valid_{{ T }}(flip_{{ T }}(select(near, log_{{ T }}(size) + {{ LN2 }}, size > 1e9), has_sign_{{ T }}(a)), a, false);
}

fn acosh_{{ T }}(a: {{ T }}) -> {{ T }} {
    let above = a - 1.0;
    return valid_{{ T }}(select(log1p_{{ T }}(above + sqrt(above * (a + 1.0))), log_{{ T }}(a) + {{ LN2 }}, a > 1e9), a, a < 1.0);
}

fn atanh_{{ T }}(a: {{ T }}) -> {{ T }} {
    let size = abs_{{ T }}(a);
    let result = select(0.5 * log1p_{{ T }}(2.0 * size / (1.0 - size)), infinity_{{ T }}(), size == 1.0);
    return valid_{{ T }}(flip_{{ T }}(result, has_sign_{{ T }}(a)), a, size > 1.0);
}
