//! The histogram path: a window's histogram of u8 slides along each row, on the host's cores (Huang, 1979).

use std::time::Instant;

use matchlight_core::background::in_background;
use matchlight_core::{Image, Result};
use matchlight_gpu::{GpuImage, Job};
use rayon::prelude::*;

use super::footprint::Footprint;
use crate::{Border, reference};

/// About this many counts change between two chances to cancel.
const CHANGES_IN_A_BAND: usize = 1 << 28;

/// Places in a padded plane, from the corner of a window.
#[derive(Clone)]
struct Slide {
    reach: [u32; 2],
    pitch: usize,
    all: Vec<usize>,
    /// The cells that leave and enter as the window moves right.
    changes: Vec<[usize; 2]>,
    rank: u32,
}

impl Slide {
    fn new(footprint: &Footprint, width: u32, rank: u32) -> Self {
        let reach = footprint.reach();
        let pitch = (width + 2 * reach[0]) as usize;
        let place = |[dx, dy]: [i32; 2]| (dy + reach[1] as i32) as usize * pitch + (dx + reach[0] as i32) as usize;
        let cells = || reference::offsets(reach).filter(|&[dx, dy]| footprint.covers(dx, dy));
        let ends = |side: i32| {
            cells()
                .filter(move |&[dx, dy]| !footprint.covers(dx + side, dy))
                .map(place)
        };
        let changes = ends(-1).zip(ends(1)).map(|(first, last)| [first, last + 1]).collect();
        Self {
            reach,
            pitch,
            all: cells().map(place).collect(),
            changes,
            rank,
        }
    }

    /// One channel of these `rows`, with all that their windows reach.
    fn padded(&self, image: &Image, channel: usize, rows: std::ops::Range<u32>, border: Border) -> Vec<u8> {
        let ([across, down], channels) = (self.reach.map(|reach| reach as i32), image.channels() as usize);
        let columns: Vec<_> = (-across..image.width() as i32 + across)
            .map(|x| border.source(x, image.width()))
            .collect();
        let mut plane = vec![border.value() as u8; self.pitch * (rows.len() + 2 * down as usize)];
        for (y, padded) in (rows.start as i32 - down..).zip(plane.chunks_exact_mut(self.pitch)) {
            let Some(row) = border.source(y, image.height()).map(|y| image.row(y)) else {
                continue;
            };
            for (sample, column) in padded.iter_mut().zip(&columns) {
                if let Some(x) = column {
                    *sample = row[*x as usize * channels + channel];
                }
            }
        }
        plane
    }

    /// `plane` starts at the first window's corner.
    fn along<'a>(&self, plane: &[u8], results: impl Iterator<Item = &'a mut u8>) {
        let mut counts = [0_u32; 256];
        for &place in &self.all {
            counts[usize::from(plane[place])] += 1;
        }
        // This many of the window's samples are below the level.
        let (mut level, mut below) = (0_u8, 0);
        for (x, result) in results.enumerate() {
            if x > 0 {
                let window = &plane[x - 1..];
                for &[leaving, entering] in &self.changes {
                    let (old, new) = (window[leaving], window[entering]);
                    counts[usize::from(old)] -= 1;
                    counts[usize::from(new)] += 1;
                    below = below + u32::from(new < level) - u32::from(old < level);
                }
            }
            while below > self.rank {
                level -= 1;
                below -= counts[usize::from(level)];
            }
            while below + counts[usize::from(level)] <= self.rank {
                below += counts[usize::from(level)];
                level += 1;
            }
            *result = level;
        }
    }

    fn fill(&self, result: &mut Image, image: &Image, rows: std::ops::Range<u32>, border: Border) {
        let (row_bytes, channels) = (image.layout().row_bytes(), image.channels() as usize);
        let band = &mut result.bytes_mut()[rows.start as usize * row_bytes..rows.end as usize * row_bytes];
        for channel in 0..channels {
            let plane = self.padded(image, channel, rows.clone(), border);
            band.par_chunks_exact_mut(row_bytes).enumerate().for_each(|(y, row)| {
                self.along(&plane[y * self.pitch..], row[channel..].iter_mut().step_by(channels));
            });
        }
    }
}

pub async fn filter(
    job: &mut Job,
    image: &GpuImage,
    footprint: &Footprint,
    rank: u32,
    border: Border,
) -> Result<GpuImage> {
    let image = image.download(job).await?;
    let (started, layout) = (Instant::now(), image.layout());
    let (slide, mut result) = (Slide::new(footprint, layout.width, rank), Image::zeroed(layout)?);
    let band_rows = CHANGES_IN_A_BAND.div_ceil(slide.all.len() + slide.changes.len() * layout.row_bytes()) as u32;
    for band in layout.bounds().tiles([layout.width, band_rows.min(layout.height)]) {
        let (slide, image) = (slide.clone(), image.clone());
        result = in_background(move || {
            slide.fill(&mut result, &image, band.rows(), border);
            Ok(result)
        })
        .await?;
    }
    job.count_time("histogram", started.elapsed());
    GpuImage::upload(job, &result).await
}
