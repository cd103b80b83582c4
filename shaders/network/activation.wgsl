// What follows a layer.

fn activated(x: vec4f) -> vec4f {
#if activation == "relu"
    return max(x, vec4f());
#elif activation == "gelu"
    // The error function is formula 7.1.28 of Abramowitz and Stegun. The bound keeps its 16th power finite.
    let z = min(abs(x) * 0.70710678, vec4f(8.0));
    var power = vec4f(4.30638e-5);
    #for term in ["2.765672e-4", "1.520143e-4", "9.2705272e-3", "4.22820123e-2", "7.05230784e-2", "1.0"]
    power = power * z + {{ term }};
    #endfor
    #for _ in range(4)
    power *= power;
    #endfor
    return max(x, vec4f()) - 0.5 * abs(x) / power;
#else
    return x;
#endif
}
