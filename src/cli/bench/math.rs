//! `math-4k-f32` is `a * b + c`. `copy-4k-f32` moves as many bytes, as a plain copy of two such images.

use matchlight_core::pixels::Layout;
use matchlight_gpu::Gpu;
use matchlight_ops::math;

use super::{Case, Family, image_case, noise, resident};
use crate::{Result, SampleType};

pub const FAMILY: Family = Family {
    names: || vec!["math-4k-f32".into(), "copy-4k-f32".into()],
    prepare,
};
const IMAGE: Layout = Layout::of([3840, 2160], 1, SampleType::F32);

fn prepare(gpu: &Gpu, name: &str) -> Option<Result<Case>> {
    match name {
        "math-4k-f32" => Some(multiply_add(gpu, name)),
        "copy-4k-f32" => Some(copy(gpu, name)),
        _ => None,
    }
}

fn multiply_add(gpu: &Gpu, name: &str) -> Result<Case> {
    let (a, b, c) = (noise(IMAGE, 1)?, noise(IMAGE, 2)?, noise(IMAGE, 3)?);
    let images = [resident(gpu, &a)?, resident(gpu, &b)?, resident(gpu, &c)?];
    Ok(image_case(
        name,
        move |job| {
            Ok((
                math::evaluate(
                    job,
                    "a * b + c",
                    &[("a", &images[0]), ("b", &images[1]), ("c", &images[2])],
                )?,
                "fused",
            ))
        },
        move |x, y, _| a.value(x, y, 0) * b.value(x, y, 0) + c.value(x, y, 0),
        1e-6,
    ))
}

fn copy(gpu: &Gpu, name: &str) -> Result<Case> {
    let pixels = noise(
        Layout {
            height: 2 * IMAGE.height,
            ..IMAGE
        },
        1,
    )?;
    let image = resident(gpu, &pixels)?;
    Ok(image_case(
        name,
        move |job| Ok((math::evaluate(job, "a", &[("a", &image)])?, "copy")),
        move |x, y, _| pixels.value(x, y, 0),
        1e-6,
    ))
}
