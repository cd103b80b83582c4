// Every operation of an expression, as `name_type`. Samples narrower than 32 bits are held in an i32.
#include "common/wide.wgsl"
#set floats = ["f32", "f64"] if uses_f64 else ["f32"]

#for T in ["i32", "u32"] + floats
    #set is_float = T in floats
    #for name, symbol in [("add", "+"), ("subtract", "-"), ("multiply", "*")] + ([] if is_float else [("and", "&"), ("or", "|"), ("xor", "^")])
fn {{ name }}_{{ T }}(a: {{ T }}, b: {{ T }}) -> {{ T }} { return a {{ symbol }} b; }
    #endfor
    #set ordered = " && !is_nan_" ~ T ~ "(a) && !is_nan_" ~ T ~ "(b)" if is_float else ""
    #for name, symbol in [("equal", "=="), ("less", "<"), ("at_most", "<="), ("greater", ">"), ("at_least", ">=")]
fn {{ name }}_{{ T }}(a: {{ T }}, b: {{ T }}) -> i32 { return i32((a {{ symbol }} b){{ ordered }}); }
    #endfor
fn unequal_{{ T }}(a: {{ T }}, b: {{ T }}) -> i32 { return 1 - equal_{{ T }}(a, b); }
fn is_zero_{{ T }}(a: {{ T }}) -> i32 { return equal_{{ T }}(a, {{ T }}()); }
fn truth_{{ T }}(a: {{ T }}) -> i32 { return 1 - is_zero_{{ T }}(a); }
fn select_{{ T }}(a: {{ T }}, b: {{ T }}, truth: {{ T }}) -> {{ T }} { return select(a, b, truth > {{ T }}()); }
fn clamp_{{ T }}(a: {{ T }}, low: {{ T }}, high: {{ T }}) -> {{ T }} { return min_{{ T }}(max_{{ T }}(a, low), high); }
    #if is_float
#include "math/float_basics.wgsl"
#include "math/exponentials.wgsl"
#include "math/trigonometry.wgsl"
    #else
fn min_{{ T }}(a: {{ T }}, b: {{ T }}) -> {{ T }} { return min(a, b); }
fn max_{{ T }}(a: {{ T }}, b: {{ T }}) -> {{ T }} { return max(a, b); }
fn abs_{{ T }}(a: {{ T }}) -> {{ T }} { return abs(a); }
fn floor_{{ T }}(a: {{ T }}) -> {{ T }} { return a; }
fn negate_{{ T }}(a: {{ T }}) -> {{ T }} { return 0 - a; }
fn invert_{{ T }}(a: {{ T }}) -> {{ T }} { return ~a; }
fn div_{{ T }}(a: {{ T }}, b: {{ T }}) -> {{ T }} { return select(a / b, {{ T }}(), b == 0); }
    #endif
#endfor
