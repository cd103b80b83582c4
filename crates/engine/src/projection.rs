//! Reads frames for a projection, a few at a time.

use futures::{StreamExt, stream};
use matchlight_core::background::in_background;
use matchlight_core::formats::{About, Page, Wanted};
use matchlight_core::{Error, Rect, Result};
use matchlight_ops::projection::{self, Accumulator, Projection};

use crate::project::Frame;

/// A median of more than this is made in bands of rows, each of which reads the frames again.
const MEDIAN_BYTES: usize = 1 << 30;
const FRAMES_AHEAD: usize = 4;

/// With the errors of the frames that could not be read, which are left out.
pub async fn project(frames: &[Frame], wanted: &Wanted, op: Projection) -> Result<(Page, Vec<Error>)> {
    project_within(MEDIAN_BYTES, frames, wanted, op).await
}

async fn project_within(bytes: usize, frames: &[Frame], wanted: &Wanted, op: Projection) -> Result<(Page, Vec<Error>)> {
    let read = |frame: &Frame| {
        let (frame, wanted) = (frame.clone(), wanted.clone());
        in_background(move || frame.read(&wanted))
    };
    let first =
        frames.first().ok_or_else(|| Error::input("there are no frames to project. Open a stack or a folder."))?;
    let Page { image, about } = read(first).await?;
    let layout = image.layout();
    let rows = if op == Projection::Median { bytes / (frames.len() * layout.row_bytes()) } else { usize::MAX };
    let (mut values, mut errors) = (Vec::new(), Vec::new());
    for band in layout.bounds().tiles([layout.width, rows.clamp(1, layout.height as usize) as u32]) {
        errors.clear();
        let mut sums = Accumulator::new(op);
        let mut pages = stream::iter(frames).map(read).buffered(FRAMES_AHEAD).zip(stream::iter(frames));
        while let Some((page, frame)) = pages.next().await {
            match page.map(|page| page.image) {
                Ok(image) if image.layout() == layout => sums = with(sums, image, band).await?,
                Ok(image) => {
                    let (name, own) = (frame.name(), image.layout());
                    return Err(Error::input(format!(
                        "{name} is {own}, but the first frame is {layout}. Project frames that are alike."
                    )));
                }
                Err(error) => errors.push(error),
            }
        }
        values.extend(in_background(move || Ok(sums.finish())).await?);
    }
    let image = in_background(move || projection::image(op.layout(layout), values)).await?;
    Ok((Page { image, about: About { time: None, ..about } }, errors))
}

async fn with(mut sums: Accumulator, frame: matchlight_core::Image, band: Rect) -> Result<Accumulator> {
    in_background(move || {
        sums.add(if band == frame.layout().bounds() { frame } else { frame.crop(band)? });
        Ok(sums)
    })
    .await
}

#[cfg(test)]
mod tests {
    use matchlight_core::Image;

    use super::*;

    #[test]
    fn a_median_in_bands_is_that_of_the_whole() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut noise = || Image::new(5, 7, 2, &[0; 70].map(|_| random.u16(..))).unwrap();
        let frames = [0; 6].map(|_| Frame::pasted("noise", noise()));
        let within = |bytes| pollster::block_on(project_within(bytes, &frames, &Wanted::Usual, Projection::Median));
        assert_eq!(within(250).unwrap().0.image, within(MEDIAN_BYTES).unwrap().0.image);
    }
}
