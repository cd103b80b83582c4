//! Sizes of blocks that must fit a binding.

/// Halves the longer side of `whole`, in multiples of `unit`, until `fits` agrees or one unit is left.
pub fn largest(whole: [u32; 2], unit: [u32; 2], fits: impl Fn([u32; 2]) -> bool) -> [u32; 2] {
    let mut size = whole;
    while !fits(size) && (size[0] > unit[0] || size[1] > unit[1]) {
        let axis = usize::from(size[1] > unit[1] && (size[1] >= size[0] || size[0] <= unit[0]));
        size[axis] = size[axis].div_ceil(unit[axis]).div_ceil(2) * unit[axis];
    }
    size
}

pub fn area([width, height]: [u32; 2]) -> u64 {
    u64::from(width) * u64::from(height)
}
