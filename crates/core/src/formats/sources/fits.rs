//! FITS. Each plane of each image unit is a page, in its stored row order.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use fitsio_pure::hdu::{Hdu, HduInfo};
use fitsio_pure::header::{header_byte_len, parse_header_blocks};
use fitsio_pure::image::{extract_blank, extract_bscale_bzero, serialize_image};
use parking_lot::Mutex;

use super::raw::{Element, Number, Run};
use super::{Opened, Source, Stored, cut_off, reader, unsupported};
use crate::formats::{FileInfo, Wanted, damaged};
use crate::pixels::Layout;
use crate::{Error, Image, Result, SampleType};

const BLOCK: usize = 2880;
const LONGEST_HEADER: usize = 2000 * BLOCK;

struct Unit {
    hdu: Hdu,
    element: Element,
    size: [u64; 2],
    /// Where the samples lie. For a compressed unit, that is in its unpacked data.
    run: Run,
}

struct Fits {
    path: PathBuf,
    units: Vec<Unit>,
    /// The compressed unit that was read last, by its place.
    unpacked: Mutex<Option<(usize, Vec<u8>)>>,
}

/// The unit that starts at `start`, or `None` if the file ends in its header.
fn header_at(file: &mut (impl Read + Seek), start: u64) -> Result<Option<Hdu>> {
    file.seek(SeekFrom::Start(start))?;
    let mut bytes = Vec::new();
    while !bytes
        .rchunks(80)
        .take(BLOCK / 80)
        .any(|card| card.starts_with(b"END     "))
    {
        if bytes.len() > LONGEST_HEADER || file.take(BLOCK as u64).read_to_end(&mut bytes)? < BLOCK {
            return Ok(None);
        }
    }
    // The standard allows only ASCII, but cameras write degree signs and names in Latin-1.
    for byte in bytes.iter_mut().filter(|byte| !(b' '..=b'~').contains(byte)) {
        *byte = b' ';
    }
    let parse = || {
        Hdu::from_cards(
            parse_header_blocks(&bytes)?,
            start as usize,
            start as usize + header_byte_len(&bytes)?,
        )
    };
    parse().map(Some).map_err(|cause| {
        Error::file(format!(
            "its FITS header cannot be read ({cause}). Save it again, as with Astropy."
        ))
    })
}

impl Unit {
    /// The unit for `hdu`, or `None` if that holds no picture.
    fn of(hdu: Hdu, file_bytes: u64) -> Result<Option<Self>> {
        let (bits, axes, start, end) = match &hdu.info {
            HduInfo::Primary { bitpix, naxes } | HduInfo::Image { bitpix, naxes } => {
                (*bitpix, naxes, hdu.data_start as u64, file_bytes)
            }
            HduInfo::CompressedImage { zbitpix, znaxes, .. } => {
                let is_whole = hdu.data_start as u64 + hdu.data_len as u64 <= file_bytes;
                (*zbitpix, znaxes, 0, if is_whole { u64::MAX } else { 0 })
            }
            _ => return Ok(None),
        };
        let [width, height, ref further @ ..] = axes[..] else {
            return Ok(None);
        };
        if axes.contains(&0) {
            return Ok(None);
        }
        let number = match bits {
            8 => Number::Unsigned,
            ..0 => Number::Float,
            _ => Number::Signed,
        };
        let element = Element::new(number, bits.unsigned_abs() as usize / 8, true);
        let element = element.ok_or_else(|| damaged("FITS", format!("its BITPIX is {bits}")))?;
        let layout = Layout::new(width as u64, height as u64, 1, SampleType::U8)?;
        let planes = further
            .iter()
            .fold(1_u64, |planes, &length| planes.saturating_mul(length as u64));
        let run = Run::new(start, layout.pixels() * element.bytes as u64, planes, end)?;
        Ok(Some(Self {
            hdu,
            element,
            size: layout.size().map(u64::from),
            run,
        }))
    }

    fn is_compressed(&self) -> bool {
        matches!(self.hdu.info, HduInfo::CompressedImage { .. })
    }

    fn unpack(&self, mut file: impl Read + Seek) -> Result<Vec<u8>> {
        let mut packed = vec![0; self.hdu.data_len];
        file.seek(SeekFrom::Start(self.hdu.data_start as u64))?;
        file.read_exact(&mut packed)?;
        let data = fitsio_pure::tiled::read_tiled_image(
            &packed,
            &Hdu {
                data_start: 0,
                ..self.hdu.clone()
            },
        );
        let way_out = "Unpack it with `funpack`.";
        Ok(serialize_image(&data.map_err(|cause| {
            unsupported(format!("this compressed FITS ({cause})"), way_out)
        })?))
    }

    /// The image with BZERO and BSCALE applied, and BLANK as NaN.
    fn physical(&self, stored: Image) -> Result<Image> {
        use SampleType::{F32, F64, I8, I16, I32, U8, U16, U32};
        let (layout, (scale, zero)) = (stored.layout(), extract_bscale_bzero(&self.hdu.cards));
        let blank = extract_blank(&self.hdu.cards).map(|blank| blank as f64);
        let blank = blank.filter(|&blank| !layout.sample.is_float() && stored.values().any(|value| value == blank));
        let sample = match (layout.sample, scale, zero, blank) {
            (_, 1.0, 0.0, None) => return Ok(stored),
            (U8, 1.0, -128.0, None) => I8,
            (I16, 1.0, 32_768.0, None) => U16,
            (I32, 1.0, 2_147_483_648.0, None) => U32,
            (U8 | I16 | F32, ..) => F32,
            _ => F64,
        };
        Image::from_fn(Layout { sample, ..layout }, |x, y, _| {
            Some(stored.value(x, y, 0))
                .filter(|&value| Some(value) != blank)
                .map_or(f64::NAN, |value| zero + scale * value)
        })
    }
}

pub fn open(path: &Path) -> Result<Opened> {
    let mut file = reader(path)?;
    let file_bytes = file.seek(SeekFrom::End(0))?;
    let (mut units, mut start, mut is_cut_in_header) = (Vec::new(), 0, false);
    while start < file_bytes {
        let mut lead = Vec::new();
        file.seek(SeekFrom::Start(start))?;
        (&mut file).take(8).read_to_end(&mut lead)?;
        // The standard allows other records after the last unit.
        if start > 0 && lead != b"XTENSION" {
            break;
        }
        let Some(hdu) = header_at(&mut file, start)? else {
            is_cut_in_header = true;
            break;
        };
        start = (hdu.data_start as u64).saturating_add((hdu.data_len as u64).div_ceil(BLOCK as u64) * BLOCK as u64);
        units.extend(Unit::of(hdu, file_bytes)?);
    }
    let pages = units.iter().fold(u32::from(is_cut_in_header), |pages, unit| {
        pages.saturating_add(unit.run.pages())
    });
    if pages == 0 {
        return Err(Error::file(
            "it holds tables or spectra, but no picture. Choose a FITS file with an image.",
        ));
    }
    let note =
        (units.len() > 1).then(|| format!("the file has {} images, whose pages follow each other.", units.len()));
    let is_cut_off = is_cut_in_header || units.iter().any(|unit| unit.run.whole < unit.run.promised);
    let info = FileInfo {
        pages,
        is_cut_off,
        notes: note.into_iter().collect(),
        ..FileInfo::default()
    };
    Ok(Opened::new(
        info,
        Fits {
            path: path.to_owned(),
            units,
            unpacked: Mutex::default(),
        },
    ))
}

impl Fits {
    fn plane(&self, place: usize, plane: u32) -> Result<Image> {
        let (unit, mut file) = (&self.units[place], reader(&self.path)?);
        let offset = unit.run.offset(plane)?;
        if !unit.is_compressed() {
            file.seek(SeekFrom::Start(offset))?;
            return unit.physical(unit.element.read(file, unit.size, 1, &[0])?);
        }
        let mut held = self.unpacked.lock();
        let known = held.take().filter(|(held_at, _)| *held_at == place);
        let (_, data) = held.insert(known.map_or_else(|| unit.unpack(file).map(|data| (place, data)), Ok)?);
        unit.physical(
            unit.element
                .read(data.get(offset as usize..).unwrap_or_default(), unit.size, 1, &[0])?,
        )
    }
}

impl Source for Fits {
    fn page(&self, page: u32, wanted: &Wanted) -> Result<Stored> {
        let mut first = 0;
        for (place, unit) in self.units.iter().enumerate() {
            if page < first + unit.run.pages() {
                return Stored::of(&self.plane(place, page - first)?, wanted);
            }
            first += unit.run.pages();
        }
        Err(cut_off(first, None))
    }

    fn rest(&self) {
        self.unpacked.lock().take();
    }
}
