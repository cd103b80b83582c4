// Compilers may assume that NaN and infinity never occur, so these look at the bits.

const NAN_BITS = 0x7fc00000u;
const INFINITY_BITS = 0x7f800000u;

fn is_finite(value: f32) -> bool {
    return (bitcast<u32>(value) & INFINITY_BITS) != INFINITY_BITS;
}

fn is_nan(value: f32) -> bool {
    return (bitcast<u32>(value) & 0x7fffffffu) > INFINITY_BITS;
}

// WGSL refuses a constant NaN or infinity; a function's argument is never a constant.
fn from_bits(bits: u32) -> f32 {
    return bitcast<f32>(bits);
}

// An unsigned integer that sorts as the float does.
fn order_key(bits: u32) -> u32 {
    return bits ^ (u32(i32(bits) >> 31u) | 0x80000000u);
}

fn from_order_key(key: u32) -> u32 {
    return key ^ (u32(i32(~key) >> 31u) | 0x80000000u);
}

// The f32 nearest to an f64, without needing f64 on the adapter.
fn narrow_f64(low: u32, high: u32) -> u32 {
    let sign = high & 0x80000000u;
    let exponent = i32((high >> 20u) & 0x7ffu) - 896;
    let fraction = ((high & 0xfffffu) << 3u) | (low >> 29u);
    if exponent >= 255 {
        return sign | select(INFINITY_BITS, NAN_BITS, exponent == 1151 && (fraction | low) != 0u);
    }
    let rounds_up = (low & 0x1fffffffu) + (fraction & 1u) > 0x10000000u;
    return sign | select(((u32(exponent) << 23u) | fraction) + u32(rounds_up), 0u, exponent <= 0);
}
