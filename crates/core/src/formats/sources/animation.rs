//! Animated GIF, PNG and WebP. Each frame is the whole picture as it is shown.

use std::fs::File;
use std::io::{BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{SyncSender, sync_channel};

use image::codecs::gif::GifDecoder;
use image::codecs::png::PngDecoder;
use image::codecs::webp::WebPDecoder;
use image::{AnimationDecoder, ColorType, DynamicImage, ImageDecoder, ImageFormat};

use super::film::{Film, Projector, Reel, Shot};
use super::{Opened, reader, still, unsupported};
use crate::formats::FileInfo;
use crate::{Image, Result, SampleType};

#[derive(Clone)]
struct Animation {
    path: PathBuf,
    format: ImageFormat,
}

/// Opens an animation, or gives `None` for a still picture.
pub fn open(path: &Path, format: ImageFormat) -> Result<Option<Opened>> {
    let mut file = reader(path)?;
    let (frames, is_cut_off) = match format {
        ImageFormat::Gif => count_gif(path)?,
        ImageFormat::Png => {
            let stated = still::png_chunk(&mut file, *b"acTL").and_then(|chunk| chunk.first_chunk().copied());
            // A frame takes more bytes than this, so a wrong count cannot list millions.
            let most = file.seek(SeekFrom::End(0))? / 50;
            (stated.map_or(0, u32::from_be_bytes).min(most as u32), false)
        }
        ImageFormat::WebP => (
            image_webp::WebPDecoder::new(file).map_or(0, |decoder| decoder.num_frames()),
            false,
        ),
        _ => return Ok(None),
    };
    let info = FileInfo {
        pages: frames + u32::from(is_cut_off),
        is_cut_off,
        ..FileInfo::default()
    };
    let film = Film::new(Animation {
        path: path.to_owned(),
        format,
    })
    .cut_off_after(is_cut_off.then_some(frames));
    Ok((info.pages > 1).then(|| Opened::new(info, film)))
}

/// The whole frames, and whether another was begun. Many files lack the closing byte, which is no damage.
fn count_gif(path: &Path) -> Result<(u32, bool)> {
    let count = |next: fn(&mut gif::Decoder<BufReader<File>>) -> Result<bool, gif::DecodingError>| {
        let mut options = gif::DecodeOptions::new();
        options.skip_frame_decoding(true);
        let Ok(mut decoder) = options.read_info(reader(path)?) else {
            return Ok(0);
        };
        Result::<u32>::Ok(std::iter::from_fn(|| next(&mut decoder).unwrap_or(false).then_some(())).count() as u32)
    };
    let begun = count(|decoder| Ok(decoder.next_frame_info()?.is_some()))?;
    let whole = if begun > 1 {
        count(|decoder| Ok(decoder.read_next_frame()?.is_some()))?
    } else {
        begun
    };
    Ok((whole, whole < begun))
}

impl Projector for Animation {
    /// The `image` crate's frames cannot pass between threads, so they get one of their own.
    fn start(&self, _: u32) -> Result<(u32, Reel)> {
        let ((sender, receiver), animation) = (sync_channel(0), self.clone());
        std::thread::Builder::new().spawn(move || animation.play(&sender).map_err(|error| sender.send(Err(error))))?;
        Ok((0, Box::new(receiver.into_iter())))
    }
}

impl Animation {
    fn play(&self, sender: &SyncSender<Result<Shot>>) -> Result<()> {
        let (mut file, explain) = (reader(&self.path)?, |error| still::explain(self.format, error));
        let orientation = still::orientation(&mut file, self.format)?.map_or(1, image::metadata::Orientation::to_exif);
        let checked = |decoder: &dyn ImageDecoder| {
            let (width, height) = decoder.dimensions();
            crate::pixels::Layout::of_colour(width, height, decoder.color_type()).map(|_| decoder.color_type())
        };
        let (colour, frames) = match self.format {
            ImageFormat::Gif => {
                let decoder = GifDecoder::new(file).map_err(explain)?;
                (checked(&decoder)?, decoder.into_frames())
            }
            ImageFormat::WebP => {
                let decoder = WebPDecoder::new(file).map_err(explain)?;
                (checked(&decoder)?, decoder.into_frames())
            }
            _ => {
                let decoder = PngDecoder::with_limits(file, still::limits()).map_err(explain)?;
                if still::layout_of(&decoder)?.sample != SampleType::U8 {
                    let _ = sender.send(Ok(Shot::of(
                        still::pixels_of(decoder, self.format)?.oriented(orientation)?,
                        0.0,
                    )));
                    let way_out = "Convert it, as with `ffmpeg -i FILE frames/%05d.png`.";
                    return Err(unsupported("animation in a 16-bit PNG", way_out));
                }
                (checked(&decoder)?, decoder.apng().map_err(explain)?.into_frames())
            }
        };
        let (mut time, mut channels) = (0.0, None);
        for frame in frames {
            let frame = frame.map_err(explain)?;
            let (milliseconds, parts) = frame.delay().numer_denom_ms();
            let rgba = Image::try_from(&DynamicImage::from(frame.into_buffer()))?;
            // Frames always come with four channels. They get the file's own, or for a GIF the first frame's.
            let channels = *channels.get_or_insert_with(|| match colour {
                ColorType::L8 => &[0][..],
                ColorType::La8 => &[0, 3],
                ColorType::Rgb8 => &[0, 1, 2],
                _ if self.format == ImageFormat::Gif && still::is_opaque(&rgba) => &[0, 1, 2],
                _ => &[0, 1, 2, 3],
            });
            if sender
                .send(Ok(Shot::of(
                    rgba.of_channels(channels)?.oriented(orientation)?,
                    time / 1000.0,
                )))
                .is_err()
            {
                break;
            }
            time += f64::from(milliseconds) / f64::from(parts);
        }
        Ok(())
    }
}
