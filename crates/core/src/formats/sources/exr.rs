//! OpenEXR, with any channels. Colour and alpha come first, and the rest in the order of their names.

use std::path::Path;

use exr::error::Error as ExrError;
use exr::meta::MetaData;
use exr::prelude::{FlatSamples, ReadChannels, ReadLayers};

use super::{Stored, reader, unsupported};
use crate::formats::{Wanted, damaged};
use crate::pixels::Layout;
use crate::{Error, Image, Result, SampleType};

const LEADING: [&str; 5] = ["R", "G", "B", "Y", "A"];

fn explain(error: ExrError) -> Error {
    match &error {
        ExrError::NotSupported(what) => unsupported(
            format!("this kind of OpenEXR ({what})"),
            "Convert it, as with `oiiotool FILE -o out.tif`.",
        ),
        other => damaged("OpenEXR", other),
    }
    .caused_by(error)
}

pub fn read(path: &Path, wanted: &Wanted) -> Result<Stored> {
    let layout_of = |size: exr::math::Vec2<usize>| Layout::new(size.0 as u64, size.1 as u64, 1, SampleType::F32);
    let headers = MetaData::read_from_buffered(reader(path)?, false)
        .map_err(explain)?
        .headers;
    headers
        .iter()
        .try_for_each(|header| layout_of(header.layer_size).map(drop))?;
    let reading = exr::prelude::read()
        .no_deep_data()
        .largest_resolution_level()
        .all_channels()
        .first_valid_layer();
    let file = reading
        .all_attributes()
        .non_parallel()
        .from_buffered(reader(path)?)
        .map_err(explain)?;

    let (window, layer) = (file.attributes.display_window, &file.layer_data);
    let mut channels: Vec<_> = layer.channel_data.list.iter().collect();
    channels.sort_by_key(|channel| {
        LEADING
            .iter()
            .position(|name| channel.name.eq(name))
            .unwrap_or(LEADING.len())
    });
    let chosen: Vec<_> = wanted
        .among(channels.len() as u32)?
        .iter()
        .map(|&index| channels[index as usize])
        .collect();
    let is_whole_numbers = chosen
        .iter()
        .all(|channel| matches!(channel.sample_data, FlatSamples::U32(_)));
    let sample = if is_whole_numbers {
        SampleType::U32
    } else {
        SampleType::F32
    };
    let layout = Layout {
        channels: chosen.len() as u32,
        sample,
        ..layout_of(window.size)?
    };
    // The data may cover another rectangle than the picture.
    let (start, layer_start) = (window.position, layer.attributes.layer_position);
    let within =
        |at: u32, offset: i64, length: usize| usize::try_from(i64::from(at) + offset).ok().filter(|&at| at < length);
    let image = Image::from_fn(layout, |x, y, channel| {
        let column = within(x, i64::from(start.0) - i64::from(layer_start.0), layer.size.0);
        let row = within(y, i64::from(start.1) - i64::from(layer_start.1), layer.size.1);
        column
            .zip(row)
            .map_or(0.0, |(column, row)| match &chosen[channel as usize].sample_data {
                FlatSamples::F16(values) => values[row * layer.size.0 + column].into(),
                FlatSamples::F32(values) => values[row * layer.size.0 + column].into(),
                FlatSamples::U32(values) => values[row * layer.size.0 + column].into(),
            })
    })?;
    Ok(Stored {
        alpha: channels
            .iter()
            .position(|channel| channel.name.eq("A"))
            .map(|index| index as u32),
        note: (headers.len() > 1).then(|| format!("the file has {} parts, and only the first is read.", headers.len())),
        ..Stored::new(image, channels.len() as u32)
    })
}
