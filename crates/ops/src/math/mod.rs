//! Typed pixel math: an expression is parsed, checked and compiled into one kernel.

mod bounds;
mod check;
mod diagnostic;
mod kernel;
mod lexer;
mod migrate;
mod parser;
mod program;
mod promotion;
mod value;

use matchlight_core::background::in_background;
use matchlight_core::pixels::Layout;
use matchlight_core::{Error, Image, Result, SampleType};
use matchlight_gpu::{GpuImage, Job};
pub use migrate::with_div;
use program::Program;

const MAX_EXPRESSION_BYTES: usize = 64 << 10;

fn compile(expression: &str, images: &[(&str, Layout)], has_f64: bool) -> Result<Program> {
    if expression.len() > MAX_EXPRESSION_BYTES {
        return Err(Error::limit(
            "the expression is past the limit of 64 KiB. Split it into several steps.",
        ));
    }
    check::check_names(images)?;
    let checked = parser::parse(expression).and_then(|terms| check::check(&terms, images, has_f64));
    checked.map_err(|mistake| mistake.explain(expression))
}

/// The type and channel count that an expression would yield, for images given as name, type and channel count.
#[cfg(feature = "testing")]
pub fn check_expression(expression: &str, images: &[(&str, SampleType, u32)]) -> Result<(SampleType, u32)> {
    let images: Vec<_> = images
        .iter()
        .map(|&(name, sample, channels)| (name, Layout::of([1, 1], channels, sample)))
        .collect();
    compile(expression, &images, true).map(|program| (program.result_type(), program.result.len() as u32))
}

/// Whether the result depends on where a pixel lies, or on the image's size.
pub fn reads_geometry(expression: &str) -> bool {
    // A name after a dot is a channel.
    let mut words = expression.split(|c: char| !c.is_alphanumeric() && !"_.".contains(c));
    words.any(|word| check::GEOMETRY.contains(&word))
}

/// The image as an expression can read it on this adapter, with a note if that changes it.
pub async fn readable(job: &mut Job, name: &str, image: &GpuImage) -> Result<(GpuImage, Option<String>)> {
    if image.layout().sample != SampleType::F64 || job.capabilities().has_f64 {
        return Ok((image.clone(), None));
    }
    let (wide, layout) = (
        image.download(job).await?,
        Layout {
            sample: SampleType::F32,
            ..image.layout()
        },
    );
    let narrow = in_background(move || Image::from_fn(layout, |x, y, channel| wide.value(x, y, channel))).await?;
    let note = format!("this adapter has no f64, so `{name}` is rounded to f32 first.");
    Ok((GpuImage::upload(job, &narrow).await?, Some(note)))
}

pub fn evaluate(job: &mut Job, expression: &str, images: &[(&str, &GpuImage)]) -> Result<GpuImage> {
    let layouts: Vec<_> = images.iter().map(|&(name, image)| (name, image.layout())).collect();
    let program = compile(expression, &layouts, job.capabilities().has_f64)?;
    let used: Vec<_> = program.images.iter().map(|&index| images[index]).collect();
    let Some(&(first_name, first)) = used.first().or(images.first()) else {
        return Err(Error::input(
            "an expression needs an image to take its size from. Give it one.",
        ));
    };
    let size = first.layout().size();
    if let Some((name, image)) = used.iter().find(|(_, image)| image.layout().size() != size) {
        let ([width, height], [other_width, other_height]) = (size, image.layout().size());
        return Err(Error::input(format!(
            "`{first_name}` is {width}×{height} but `{name}` is {other_width}×{other_height}. Crop them to one size."
        )));
    }
    kernel::record(
        job,
        &program,
        &used.iter().map(|&(_, image)| image).collect::<Vec<_>>(),
        size,
    )
}
