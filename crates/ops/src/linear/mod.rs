//! Linear filters, as SciPy's `ndimage` defines them. They take any type and give f32.

mod pass;
mod weights;

use matchlight_core::{Error, Image, Result, SampleType};
use matchlight_gpu::{GpuImage, Job};
use pass::{Axis, Pass};
use weights::Weights;

use super::{copy, math};
use crate::{Border, FilterOp, FilterSettings};

/// Records the filter, and says which path it takes.
pub fn filter(
    job: &mut Job,
    image: &GpuImage,
    kernel: Option<&Image>,
    settings: &FilterSettings,
) -> Result<(GpuImage, &'static str)> {
    let FilterSettings { op, border, .. } = *settings;
    if (op == FilterOp::Kernel) != kernel.is_some() {
        let message = match kernel {
            Some(_) => format!("{op} takes no footprint. Leave it out, or use the op `kernel`."),
            None => "the filter has no weights yet. Choose a kernel file.".into(),
        };
        return Err(Error::input(message).of_key("footprint"));
    }
    if !(border.value() as f32).is_finite() {
        return Err(
            Error::input("the border value is too large for f32. Give a smaller one.").of_key("settings.border"),
        );
    }
    let layout = image.layout();
    let is_readable = layout.sample != SampleType::F64 && border.fits(layout.sample);
    let image = &if is_readable {
        image.clone()
    } else {
        copy::convert(job, image, layout.channels, SampleType::F32, 1.0)?
    };
    let pass = |axis, weights| Pass {
        axis,
        weights,
        border,
        may_hold_nan: layout.sample.is_float(),
    };

    if let Some(kernel) = kernel {
        let weights = Weights::of_image(kernel).map_err(|error| error.of_key("footprint"))?;
        return Ok((pass(Axis::Rows, &weights).record(job, image)?, "kernel"));
    }
    let smooth = match op {
        FilterOp::Mean => Weights::mean(settings.size).map_err(|error| error.of_key("settings.size"))?,
        _ => Weights::gaussian(settings.sigma).map_err(|error| error.of_key("settings.sigma"))?,
    };
    let (derivative, joined) = match op {
        FilterOp::Edges => (smooth.slope(settings.sigma), "hypot(a, b)"),
        FilterOp::Laplace => (smooth.curvature(settings.sigma), "a + b"),
        _ => {
            let rows = pass(Axis::Rows, &smooth).record(job, image)?;
            return Ok((pass(Axis::Columns, &smooth).record(job, &rows)?, "separable"));
        }
    };
    // The derivative goes first, while the samples are exact. SciPy goes down the columns first, and pads each pass
    // with the same constant; where the order here is the other, this padding gives the same.
    let derived_border = match border {
        Border::Constant(value) => Border::Constant(value * derivative.total()),
        other => other,
    };
    let across = pass(Axis::Rows, &derivative).record(job, image)?;
    let across = Pass {
        border: derived_border,
        ..pass(Axis::Columns, &smooth)
    }
    .record(job, &across)?;
    let down = pass(Axis::Columns, &derivative).record(job, image)?;
    let down = pass(Axis::Rows, &smooth).record(job, &down)?;
    Ok((
        math::evaluate(job, joined, &[("a", &across), ("b", &down)])?,
        "separable",
    ))
}
