//! Compares pictures of the window with those in `screenshots/`. `scripts/screenshots` updates them.

use std::fs::File;
use std::io::BufWriter;
use std::path::Path;

use matchlight::image::codecs::png::{CompressionType, FilterType, PngEncoder};
use matchlight::image::{self, Rgba, RgbaImage};

/// Drivers round edges and colours a little differently.
const LEVELS_ALLOWED: u8 = 24;
const PIXELS_ALLOWED: usize = 60;

/// The differing pixels in magenta on the dimmed baseline, if there are too many.
pub fn difference(expected: &RgbaImage, found: &RgbaImage) -> Option<RgbaImage> {
    const MARK: Rgba<u8> = Rgba([255, 0, 255, 255]);
    let marked = RgbaImage::from_fn(expected.width(), expected.height(), |x, y| {
        let wanted = expected.get_pixel(x, y).0;
        let is_alike = found
            .get_pixel_checked(x, y)
            .is_some_and(|seen| (0..3).all(|channel| seen[channel].abs_diff(wanted[channel]) <= LEVELS_ALLOWED));
        if is_alike {
            Rgba([wanted[0] / 3, wanted[1] / 3, wanted[2] / 3, 255])
        } else {
            MARK
        }
    });
    (expected.dimensions() != found.dimensions()
        || marked.pixels().filter(|&&pixel| pixel == MARK).count() > PIXELS_ALLOWED)
        .then_some(marked)
}

#[track_caller]
pub fn check(name: &str, found: &RgbaImage) {
    let path = |suffix: &str| Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("screenshots/{name}{suffix}.png"));
    let differing = image::open(path("")).map(|expected| difference(&expected.into_rgba8(), found));
    if matches!(differing, Ok(None)) {
        return;
    }
    let is_updating = std::env::var_os("MATCHLIGHT_UPDATE_SCREENSHOTS").is_some();
    let file = BufWriter::new(File::create(path(if is_updating { "" } else { ".new" })).unwrap());
    let encoder = PngEncoder::new_with_quality(file, CompressionType::Best, FilterType::Adaptive);
    image::DynamicImage::from(found.clone())
        .into_rgb8()
        .write_with_encoder(encoder)
        .unwrap();
    if !is_updating {
        differing.unwrap().unwrap().save(path(".diff")).unwrap();
        panic!(
            "{name} has changed: see {}. If that is meant, run scripts/screenshots.",
            path(".diff").display()
        );
    }
}
