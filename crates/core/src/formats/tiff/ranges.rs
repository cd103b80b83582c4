//! Where a directory's strips or tiles lie. Byte counts that cannot be right are estimated, as libtiff does.

use std::ops::Range;

use tiff_reader::Ifd;

const UNCOMPRESSED: u16 = 1;

fn stated(directory: &Ifd) -> (Vec<u64>, Vec<u64>) {
    let offsets = directory.tile_offsets().or_else(|| directory.strip_offsets());
    let lengths = directory.tile_byte_counts().or_else(|| directory.strip_byte_counts());
    (offsets.unwrap_or_default(), lengths.unwrap_or_default())
}

/// The bytes that the pixels of each block take.
fn plain_lengths(directory: &Ifd) -> impl Iterator<Item = u64> {
    let bits = directory.bits_per_sample().ok().and_then(|bits| bits.first().copied());
    let together = if directory.planar_configuration() == 2 {
        1
    } else {
        directory.samples_per_pixel()
    };
    let width = directory.tile_width().unwrap_or(directory.width());
    let row_bytes = (u64::from(width) * u64::from(together) * u64::from(bits.unwrap_or(1))).div_ceil(8);
    let height = directory.tile_height().unwrap_or(directory.height()).max(1);
    let rows = directory.tile_height().unwrap_or(directory.rows_per_strip()).max(1);
    let tops = (0..height).step_by(rows as usize).cycle();
    tops.map(move |top| row_bytes.saturating_mul(rows.min(height - top).into()))
}

/// A block that was never written is empty.
pub fn of_blocks(directory: &Ifd, file_bytes: u64) -> Vec<Range<u64>> {
    let (offsets, lengths) = stated(directory);
    let mut starts = offsets.clone();
    starts.sort_unstable();
    let range = |(index, (offset, plain)): (usize, (u64, u64))| {
        let length = lengths.get(index).copied().filter(|&length| length > 0);
        let next = || starts.get(starts.partition_point(|&start| start <= offset));
        let end = match length {
            _ if offset == 0 => 0,
            _ if directory.compression() == UNCOMPRESSED => offset.saturating_add(length.unwrap_or(plain).min(plain)),
            Some(length) => offset.saturating_add(length),
            None => next().copied().unwrap_or(file_bytes.max(offset.saturating_add(1))),
        };
        offset..end
    };
    offsets
        .into_iter()
        .zip(plain_lengths(directory))
        .enumerate()
        .map(range)
        .collect()
}

pub fn are_as_stated(directory: &Ifd, file_bytes: u64) -> bool {
    let lengths = of_blocks(directory, file_bytes)
        .into_iter()
        .map(|range| range.end - range.start);
    lengths.eq(stated(directory).1)
}

/// The part of the file that its pixels lie in.
pub fn extent(directory: &Ifd, file_bytes: u64) -> Option<Range<u64>> {
    of_blocks(directory, file_bytes)
        .into_iter()
        .filter(|range| !range.is_empty())
        .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
}
