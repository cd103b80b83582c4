//! Copies large buffers on several cores, since one does not fill the memory's bus.

use std::collections::TryReserveError;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

/// Waking a thread takes longer than copying less than this.
pub const BYTES_FOR_A_THREAD: usize = 512 << 10;
/// Threads write so many values at a time, which lets them use the widest instructions.
const BLOCK: usize = 32;

/// The bytes as values, of which the last may be padded with zeros. The new memory is written only once.
pub fn copied<T: Pod + Send>(bytes: &[u8]) -> Result<Vec<T>, TryReserveError> {
    let (size, mut blocks) = (size_of::<[T; BLOCK]>(), Vec::<[T; BLOCK]>::new());
    blocks.try_reserve_exact(bytes.len().div_ceil(size))?;
    let (whole, rest) = bytes.split_at(bytes.len() / size * size);
    if whole.len() < 2 * BYTES_FOR_A_THREAD {
        blocks.extend(whole.chunks_exact(size).map(bytemuck::pod_read_unaligned::<[T; BLOCK]>));
    } else {
        let parts = whole.par_chunks_exact(size).with_min_len(BYTES_FOR_A_THREAD / size);
        parts.map(bytemuck::pod_read_unaligned).collect_into_vec(&mut blocks);
    }
    if !rest.is_empty() {
        let mut last = <[T; BLOCK]>::zeroed();
        bytemuck::bytes_of_mut(&mut last)[..rest.len()].copy_from_slice(rest);
        blocks.push(last);
    }
    let mut values = blocks.into_flattened();
    values.truncate(bytes.len().div_ceil(size_of::<T>()));
    Ok(values)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_has_every_byte_at_any_length_and_alignment() {
        let mut bytes = vec![0; 3 * BYTES_FOR_A_THREAD + 13];
        fastrand::Rng::with_seed(1).fill(&mut bytes);
        for part in [&bytes[..0], &bytes[1..8], &bytes[3..259], &bytes[1..]] {
            let words = copied::<u64>(part).unwrap();
            assert!(words.len() == part.len().div_ceil(8) && bytemuck::cast_slice(&words).starts_with(part));
            assert!(copied::<u8>(part).unwrap() == part);
        }
    }
}
