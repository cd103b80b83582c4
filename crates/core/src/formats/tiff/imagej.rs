//! ImageJ's description, which holds a stack's axes, its unit and its interval.

use std::collections::HashMap;
use std::fmt::Write;

use tiff_reader::Ifd;

use super::axes::{Axes, MOST_PLANES, Plan, seconds};
use super::number;
use crate::formats::FileInfo;
use crate::pixels::PixelSize;

pub const START: &str = "ImageJ=";
const RESOLUTIONS: [u16; 2] = [282, 283];
const RESOLUTION_UNIT: u16 = 296;
const CENTIMETRE: u64 = 3;

/// The description is a list of Java's properties, which has other than ASCII as `\uXXXX`.
fn unescaped(text: &str) -> String {
    let mut pieces = text.split("\\u");
    let mut units: Vec<_> = pieces.next().unwrap_or_default().encode_utf16().collect();
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(4).unwrap_or(("", piece));
        units.extend(u16::from_str_radix(digits, 16).into_iter().chain(rest.encode_utf16()));
    }
    // A micro sign in Latin-1 is not UTF-8.
    String::from_utf16_lossy(&units).replace("\u{fffd}m", "µm")
}

fn escaped(text: &str) -> String {
    let one = |unit: u16| match u8::try_from(unit) {
        Ok(byte @ b' '..=b'~') if byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\u{unit:04X}"),
    };
    text.encode_utf16().map(one).collect()
}

fn pixel_size(first: &Ifd, unit: &str) -> Option<PixelSize> {
    let [across, down] = RESOLUTIONS.map(|tag| first.tag(tag).and_then(|tag| tag.value.as_f64_vec()?.pop()));
    let mut size = PixelSize::new([across?, down.or(across)?].map(f64::recip), &unescaped(unit))?;
    // Micro-Manager names the micrometre, but counts pixels to the centimetre.
    if size.unit == "µm" && number(first, RESOLUTION_UNIT) == Some(CENTIMETRE) {
        size.sides = size.sides.map(|side| 1e4 * side);
    }
    Some(size.tidied())
}

pub fn axes(description: &str, first: &Ifd, Plan { info, times, .. }: &mut Plan) -> Axes {
    let keys: HashMap<_, _> = description
        .lines()
        .filter_map(|line| line.trim().split_once('='))
        .collect();
    let count = |key| keys.get(key).and_then(|value| value.parse().ok()).unwrap_or(1_usize);
    info.pixel_size = keys.get("unit").and_then(|unit| pixel_size(first, unit));
    let interval = keys.get("finterval").and_then(|interval| interval.parse().ok());
    info.interval = interval.and_then(|interval| seconds(interval, keys.get("tunit").unwrap_or(&"s")));
    // ImageJ calls the pages of any plain stack slices, those of a movie too.
    if let Some(interval) = info
        .interval
        .filter(|_| count("frames") == 1 && !keys.contains_key("spacing"))
    {
        *times = (0..count("slices").min(MOST_PLANES))
            .map(|page| Some(page as f64 * interval))
            .collect();
    }
    let mut axes = Axes(vec![
        ('C', count("channels")),
        ('Z', count("slices")),
        ('T', count("frames")),
    ]);
    if keys.get("order") == Some(&"zct") {
        axes.0.swap(0, 1);
    }
    if keys.contains_key("images") && axes.planes() != count("images") {
        Axes(vec![('T', count("images"))])
    } else {
        axes
    }
}

/// The description for so many pages of so many planes, if there is anything to say.
pub fn description(info: &FileInfo, pages: u32, channels: u32) -> Option<String> {
    let slices = if pages.is_multiple_of(info.depths) {
        info.depths
    } else {
        1
    };
    let mut text = format!("{START}1.11a\nimages={}\n", pages * channels);
    for (key, count) in [("channels", channels), ("slices", slices), ("frames", pages / slices)] {
        if count > 1 {
            let _ = writeln!(text, "{key}={count}");
        }
    }
    if channels > 1 {
        text += "hyperstack=true\nmode=composite\n";
    }
    if let Some(interval) = info.interval.filter(|_| pages > 1) {
        let _ = writeln!(text, "finterval={interval}");
    }
    if let Some(size) = &info.pixel_size {
        let _ = writeln!(text, "unit={}", escaped(&size.unit.replace("µm", "micron")));
    }
    (pages * channels > 1 || info.pixel_size.is_some()).then_some(text)
}
