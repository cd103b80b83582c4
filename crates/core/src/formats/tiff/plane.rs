//! One directory's picture, with the values that it stands for.

use tiff_reader::Ifd;

use super::blocks::{self, Samples};
use super::directories::File;
use super::{explain, not_supported, number};
use crate::formats::damaged;
use crate::formats::sources::raw::{Element, Number};
use crate::formats::sources::unsupported;
use crate::pixels::Layout;
use crate::{Image, Result, SampleType};

const ORIENTATION: u16 = 274;
const COLOUR_MAP: u16 = 320;
const EXTRA_SAMPLES: u16 = 338;

const WHITE_IS_ZERO: u16 = 0;
const PALETTE: u16 = 3;
/// CMYK, YCbCr and Lab, which the decoder turns into RGB.
const OTHER_COLOURS: [u16; 3] = [5, 6, 8];
const CAMERA_RAW: [u16; 2] = [32_803, 34_892];

enum Meaning {
    Plain,
    Inverted,
    /// All the reds, then the greens, then the blues.
    Palette(Vec<u8>),
}

pub struct Decoded {
    bytes: Vec<u8>,
    samples: Samples,
    element: Element,
    meaning: Meaning,
    /// The place of alpha, counted from the last sample.
    alpha_from_end: Option<usize>,
    orientation: u8,
}

pub fn orientation(directory: &Ifd) -> u8 {
    number(directory, ORIENTATION)
        .filter(|code| (1..=8).contains(code))
        .map_or(1, |code| code as u8)
}

fn samples_of(directory: &Ifd) -> Result<Samples> {
    let bounds = Layout::new(directory.width().into(), directory.height().into(), 1, SampleType::U8)?.bounds();
    let (bits, formats) = (
        directory.bits_per_sample().map_err(explain)?,
        directory.sample_format().map_err(explain)?,
    );
    let count = usize::from(directory.samples_per_pixel());
    let alike = |values: &[u16]| {
        let first = values.first().copied().unwrap_or(1);
        values.iter().take(count).all(|&value| value == first).then_some(first)
    };
    let (number, bits) = match alike(&formats).zip(alike(&bits)) {
        Some((1 | 4, bits @ 1..=64)) => (Number::Unsigned, bits),
        Some((2, bits @ 1..=64)) => (Number::Signed, bits),
        Some((3, bits @ (16 | 32 | 64))) => (Number::Float, bits),
        Some((5 | 6, _)) => return Err(not_supported("complex numbers")),
        Some((format, bits)) => return Err(not_supported(format!("{bits}-bit samples of format {format}"))),
        None => return Err(not_supported("channels of different types")),
    };
    if count == 0 {
        return Err(damaged("TIFF", "it has no samples"));
    }
    Ok(Samples {
        bounds,
        count,
        number,
        bits: bits.into(),
    })
}

fn palette(directory: &Ifd, samples: Samples) -> Result<Vec<u8>> {
    let entries = directory
        .tag(COLOUR_MAP)
        .and_then(|tag| tag.value.as_u16_slice())
        .unwrap_or_default();
    if samples.bits > 16 || samples.number != Number::Unsigned || entries.len() != 3 << samples.bits {
        return Err(damaged("TIFF", "its palette has the wrong length"));
    }
    // Some programs write 8-bit colours into the 16-bit entries.
    let shift = if entries.iter().all(|&entry| entry < 256) { 0 } else { 8 };
    Ok(entries.iter().map(|entry| (entry >> shift) as u8).collect())
}

pub fn decode(file: &File, offset: u64, is_from_microscopy: bool) -> Result<Decoded> {
    let directory = &file.directory(offset)?;
    let (mut samples, colours) = (
        samples_of(directory)?,
        directory.photometric_interpretation().unwrap_or(1),
    );
    if CAMERA_RAW.contains(&colours) {
        return Err(unsupported(
            "a camera's raw format",
            "Develop it to TIFF, as with darktable.",
        ));
    }
    let bytes = if OTHER_COLOURS.contains(&colours) {
        let layout = directory.decoded_raster_layout().map_err(explain)?;
        samples = Samples {
            count: layout.samples_per_pixel,
            bits: layout.bits_per_sample.into(),
            ..samples
        };
        file.decoder
            .read_decoded_image_bytes_from_ifd(directory)
            .map_err(explain)?
    } else {
        let mut bytes = if blocks::are_needed(file, directory, samples) {
            blocks::read(file, directory, samples)?
        } else {
            match file.decoder.read_image_bytes_from_ifd(directory).map_err(explain) {
                Err(error) if blocks::may_serve(directory) => blocks::read(file, directory, samples).or(Err(error))?,
                outcome => outcome?,
            }
        };
        blocks::fill_gaps(&mut bytes, file, directory, samples)?;
        bytes
    };
    let meaning = match colours {
        _ if is_from_microscopy => Meaning::Plain,
        WHITE_IS_ZERO if samples.number != Number::Signed => Meaning::Inverted,
        PALETTE => Meaning::Palette(palette(directory, samples)?),
        _ => Meaning::Plain,
    };
    let extras = directory
        .tag(EXTRA_SAMPLES)
        .and_then(|tag| tag.value.as_u16_slice())
        .unwrap_or_default();
    let element = Element::new(samples.number, samples.bytes(), cfg!(target_endian = "big"));
    Ok(Decoded {
        bytes,
        samples,
        element: element.ok_or_else(|| not_supported(format!("{}-bit samples", samples.bits)))?,
        meaning,
        alpha_from_end: extras.iter().rev().position(|kind| matches!(kind, 1 | 2)),
        orientation: orientation(directory),
    })
}

impl Decoded {
    pub fn channels(&self) -> u32 {
        self.samples.count as u32 + if let Meaning::Palette(_) = self.meaning { 2 } else { 0 }
    }

    pub fn alpha(&self) -> Option<u32> {
        self.channels().checked_sub(self.alpha_from_end? as u32 + 1)
    }

    /// The image of these channels.
    pub fn image(&self, chosen: &[u32]) -> Result<Image> {
        let Samples {
            bounds,
            count,
            number,
            bits,
        } = self.samples;
        let is_palette = matches!(self.meaning, Meaning::Palette(_));
        let stored: Vec<_> = chosen
            .iter()
            .map(|&channel| if is_palette { channel.saturating_sub(2) } else { channel })
            .collect();
        let raw = self
            .element
            .read(&*self.bytes, bounds.size().map(u64::from), count as u32, &stored)?;
        let highest = if number == Number::Float {
            1.0
        } else {
            2_f64.powi(bits as i32) - 1.0
        };
        // Fewer than 8 bits are drawings and masks, whose white is 255.
        let is_stretched = is_palette || (bits < 8 && number == Number::Unsigned);
        if !is_stretched && matches!(self.meaning, Meaning::Plain) {
            return raw.oriented(self.orientation);
        }
        let sample = match self.meaning {
            Meaning::Palette(_) => SampleType::U8,
            _ if bits > 32 => SampleType::F64,
            _ => raw.sample_type(),
        };
        let gain = if is_stretched { 255.0 / highest } else { 1.0 };
        let image = Image::from_fn(Layout { sample, ..raw.layout() }, |x, y, place| {
            let value = raw.value(x, y, place);
            match (&self.meaning, chosen[place as usize] as usize) {
                (Meaning::Palette(colours), part @ ..3) => colours[(part << bits) + value as usize].into(),
                (Meaning::Inverted, 0) => (highest - value) * gain,
                _ => value * gain,
            }
        });
        image?.oriented(self.orientation)
    }
}
