//! GeoTIFF's tags, which place a picture on the ground.

use std::io::{Seek, Write};

use tiff::TiffResult;
use tiff::encoder::{DirectoryEncoder, TiffKind};
use tiff::tags::Tag;
use tiff_reader::Ifd;

use crate::pixels::PixelSize;

const PIXEL_SCALE: u16 = 33_550;
const TIE_POINTS: u16 = 33_922;
const TRANSFORMATION: u16 = 34_264;
const KEYS: u16 = 34_735;
const KEY_NUMBERS: u16 = 34_736;
const KEY_TEXT: u16 = 34_737;

const MODEL_TYPE: u16 = 1024;
const PROJECTED: u16 = 1;
const GEOGRAPHIC: u16 = 2;
const LINEAR_UNIT: u16 = 3076;

#[derive(Clone, Debug, PartialEq)]
pub struct Georeference {
    /// The size of the picture that it holds for.
    size: [u32; 2],
    numbers: Vec<(u16, Vec<f64>)>,
    keys: Vec<u16>,
    text: Option<String>,
}

impl Georeference {
    pub(super) fn of(directory: &Ifd) -> Option<Self> {
        let value = |code| directory.tag(code).map(|tag| &tag.value);
        value(TIE_POINTS).or(value(TRANSFORMATION))?;
        let numbers = [PIXEL_SCALE, TIE_POINTS, TRANSFORMATION, KEY_NUMBERS].into_iter();
        // Keys point into the text by byte, and the writer takes only ASCII.
        let ascii = |text: &str| {
            text.chars()
                .map(|c| if c.is_ascii() && c != '\0' { c } else { '?' })
                .collect()
        };
        Some(Self {
            size: [directory.width(), directory.height()],
            numbers: numbers
                .filter_map(|code| Some((code, value(code)?.as_f64_vec()?)))
                .collect(),
            keys: value(KEYS)
                .and_then(|keys| keys.as_u16_slice())
                .unwrap_or_default()
                .to_vec(),
            text: value(KEY_TEXT).and_then(|text| text.as_str()).map(ascii),
        })
    }

    fn key(&self, id: u16) -> Option<u16> {
        let entries = self.keys.as_chunks::<4>().0.iter().skip(1);
        entries
            .filter(|entry| entry[..2] == [id, 0])
            .map(|entry| entry[3])
            .next()
    }

    pub(super) fn pixel_size(&self) -> Option<PixelSize> {
        let numbers = |wanted| {
            self.numbers
                .iter()
                .find(|(code, _)| *code == wanted)
                .map(|(_, numbers)| &numbers[..])
        };
        let sides = match (numbers(PIXEL_SCALE), numbers(TRANSFORMATION)) {
            (Some(&[across, down, ..]), _) => [across.abs(), down.abs()],
            (_, Some(&[a, b, _, _, c, d, ..])) => [a.hypot(c), b.hypot(d)],
            _ => return None,
        };
        let unit = match (self.key(MODEL_TYPE)?, self.key(LINEAR_UNIT)) {
            (GEOGRAPHIC, _) => "deg",
            (PROJECTED, None | Some(9001)) => "m",
            (PROJECTED, Some(9002 | 9003)) => "ft",
            (PROJECTED, Some(9036)) => "km",
            _ => return None,
        };
        PixelSize::new(sides, unit)
    }

    /// Writes nothing for a picture of another size, whose place is not known.
    pub(super) fn write<K: TiffKind>(
        &self,
        page: &mut DirectoryEncoder<'_, impl Write + Seek, K>,
        size: [u32; 2],
    ) -> TiffResult<()> {
        if size != self.size {
            return Ok(());
        }
        for (code, numbers) in &self.numbers {
            page.write_tag(Tag::Unknown(*code), &numbers[..])?;
        }
        if !self.keys.is_empty() {
            page.write_tag(Tag::Unknown(KEYS), &self.keys[..])?;
        }
        self.text
            .iter()
            .try_for_each(|text| page.write_tag(Tag::Unknown(KEY_TEXT), text.as_str()))
    }
}
