//! Writes one image, or frames of one layout, as NumPy's `.npy`.

use std::io::{Seek, Write};

use super::sources::npy::ends_in_channels;
use crate::pixels::Layout;
use crate::{Image, Result, SampleType};

/// The header comes first and has the number of frames, so it has a fixed length and is written last.
const HEADER_BYTES: usize = 128;

pub fn write(
    layout: Layout,
    frames: impl Iterator<Item = Result<Image>>,
    is_stack: bool,
    mut writer: impl Write + Seek,
) -> Result<()> {
    writer.write_all(&[0; HEADER_BYTES])?;
    let mut count = 0;
    for frame in frames {
        writer.write_all(frame?.bytes())?;
        count += 1;
    }
    let [height, width, channels] = [layout.height, layout.width, layout.channels].map(u64::from);
    let needs_channels = channels > 1 || (is_stack && ends_in_channels([count, height, width]));
    let shape = [
        is_stack.then_some(count),
        Some(height),
        Some(width),
        needs_channels.then_some(channels),
    ];
    writer.rewind()?;
    write_header(
        layout.sample,
        &shape.into_iter().flatten().collect::<Vec<_>>(),
        &mut writer,
    )
}

/// Writes the header for an array of two dimensions or more, whose samples follow.
pub fn write_header(sample: SampleType, shape: &[u64], writer: &mut impl Write) -> Result<()> {
    let shape: Vec<_> = shape.iter().map(u64::to_string).collect();
    let order = match sample.bytes() {
        1 => '|',
        _ if cfg!(target_endian = "big") => '>',
        _ => '<',
    };
    let (letter, bytes) = (&<&str>::from(sample)[..1], sample.bytes());
    let text = format!(
        "{{'descr': '{order}{letter}{bytes}', 'fortran_order': False, 'shape': ({}), }}",
        shape.join(", ")
    );
    writer.write_all(b"\x93NUMPY\x01\x00")?;
    writer.write_all(&(HEADER_BYTES as u16 - 10).to_le_bytes())?;
    Ok(writeln!(writer, "{text:0$}", HEADER_BYTES - 11)?)
}
