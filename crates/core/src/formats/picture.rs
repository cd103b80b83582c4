//! Writes the formats that are meant for looking at, and says what they could not keep.

use std::io::{Seek, Write};

use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageError, ImageFormat};

use crate::pixels::Layout;
use crate::{Error, Image, Result, SampleType};

const NAN_COLOUR: [u8; 3] = [255, 0, 255];

pub fn write(image: &Image, format: ImageFormat, writer: &mut (impl Write + Seek)) -> Result<Option<String>> {
    let layout = image.layout();
    // These formats would take a second or fourth channel for alpha.
    let (colours, changed) = match (layout.is_all_data, layout.channels) {
        (true, 2) => (
            image.of_channels(&layout.shown_as_rgb())?,
            Some("holds the two channels as green and magenta".into()),
        ),
        (true, 4) => (
            image.of_channels(&[0, 1, 2])?,
            Some("holds only the first three channels".into()),
        ),
        _ => (image.clone(), None),
    };
    let (fitted, rescaled) = fit(&colours, format == ImageFormat::Png)?;
    let mut note = [changed, rescaled]
        .into_iter()
        .flatten()
        .reduce(|first: String, second| first + ", " + &second);
    let picture = DynamicImage::try_from(&fitted)?;
    let written = if format == ImageFormat::Jpeg {
        let alpha = if fitted.layout().has_alpha() {
            " and has no alpha"
        } else {
            ""
        };
        note = Some(format!(
            "{}is lossy{alpha}",
            note.map(|note| note + ", ").unwrap_or_default()
        ));
        picture.write_with_encoder(JpegEncoder::new_with_quality(writer, 95))
    } else {
        picture.write_to(writer, format)
    };
    written.map(|()| note).map_err(|error| match error {
        ImageError::IoError(cause) => cause.into(),
        other => Error::file(format!("{other}. Use .tif or .npy.")).caused_by(other),
    })
}

/// Brings the samples to u8, or to u16 where the format has it, changing values only if it must.
fn fit(image: &Image, allows_u16: bool) -> Result<(Image, Option<String>)> {
    let layout = image.layout();
    if layout.sample == SampleType::U8 || (layout.sample == SampleType::U16 && allows_u16) {
        return Ok((image.clone(), None));
    }
    let (low, high) = image.range().unwrap_or((0.0, 1.0));
    let rescaled = |sample, offset: f64, gain: f64| {
        Image::from_fn(Layout { sample, ..layout }, |x, y, channel| {
            (image.value(x, y, channel) - offset) * gain
        })
    };
    let whole = low >= 0.0 && image.values().all(|value| value.fract() == 0.0);
    Ok(if whole && high <= 255.0 {
        (rescaled(SampleType::U8, 0.0, 1.0)?, None)
    } else if whole && high <= 65_535.0 && allows_u16 {
        (rescaled(SampleType::U16, 0.0, 1.0)?, None)
    } else if layout.sample.is_float() && low >= 0.0 && high <= 1.0 {
        (
            rescaled(SampleType::U8, 0.0, 255.0)?,
            Some("holds 0 to 1 as 0 to 255".into()),
        )
    } else if low >= 0.0 && high <= 255.0 {
        (
            rescaled(SampleType::U8, 0.0, 1.0)?,
            Some("holds the values rounded to whole numbers".into()),
        )
    } else {
        let note = format!("holds {} to {} as 0 to 255", low as f32, high as f32);
        (rescaled(SampleType::U8, low, 255.0 / (high - low))?, Some(note))
    })
}

/// The first channel in viridis, with the range that the colours span.
pub fn colour_mapped(map: &Image) -> Result<(Image, (f64, f64))> {
    let (low, high) = map.range().unwrap_or((0.0, 1.0));
    let colours: Vec<_> = (0..256)
        .map(|step| colorous::VIRIDIS.eval_rational(step, 256).into_array())
        .collect();
    let picture = Image::from_fn(
        Layout {
            channels: 3,
            sample: SampleType::U8,
            ..map.layout()
        },
        |x, y, channel| {
            let value = map.value(x, y, 0);
            let step = (((value - low) / (high - low) * 255.0).round() as usize).min(255);
            f64::from(if value.is_nan() { NAN_COLOUR } else { colours[step] }[channel as usize])
        },
    )?;
    Ok((picture, (low, high)))
}
