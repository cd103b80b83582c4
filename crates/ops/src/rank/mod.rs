//! Rank filters, and the morphology built from them. Results are always exactly those of a sort.

mod bit_planes;
mod doubles;
mod extrema;
mod footprint;
mod gates;
mod histogram;
mod network;
mod spot_check;

use footprint::Footprint;
use matchlight_core::choice::Choice;
use matchlight_core::{Error, Image, Result, SampleType};
use matchlight_gpu::{FirstUseCheck, GpuImage, Job};

use crate::{FilterOp, FilterPath, FilterSettings, math, neighbourhood};

/// Records the filter, and says which path it takes.
pub async fn filter(
    job: &mut Job,
    image: &GpuImage,
    custom: Option<&Image>,
    settings: &FilterSettings,
) -> Result<(GpuImage, FilterPath)> {
    check(settings, image.layout().sample)?;
    let (values, image, border) = match image.layout().sample {
        SampleType::F64 => {
            let (values, places, border) = doubles::Values::of(job, image, settings.border).await?;
            (Some(values), places, border)
        }
        _ => (None, image.clone(), settings.border),
    };
    let (image, sample) = (&image, image.layout().sample);
    let footprint = match custom {
        Some(custom) => Footprint::of_image(custom).map_err(|error| error.of_key("footprint"))?,
        None => Footprint::of_shape(settings.shape, settings.size).map_err(|error| error.of_key("settings.size"))?,
    };
    let highest = footprint.count() - 1;
    let first_rank = match settings.op {
        FilterOp::Median => ((f64::from(footprint.count()) * settings.percentile / 100.0) as u32).min(highest),
        FilterOp::Max | FilterOp::Close => highest,
        _ => 0,
    };
    let path = choose(job, &footprint, first_rank, sample, settings.path)?;
    let select = async |job: &mut Job, image: &GpuImage, rank| {
        if path == FilterPath::Histogram {
            return histogram::filter(job, image, &footprint, rank, border).await;
        }
        let result = neighbourhood::filter(job, image, sample, footprint.reach(), border, |job, block| match path {
            FilterPath::Network => {
                network::record(job, block, &footprint, rank);
                Ok(())
            }
            FilterPath::Extrema => extrema::record(job, block, &footprint, rank == 0),
            _ => bit_planes::record(job, block, &footprint, rank),
        })?;
        let layout = image.layout();
        let kind = (
            sample,
            layout.channels,
            layout.width.is_multiple_of(16),
            footprint.count(),
            rank,
        );
        if let Some(first_use_check) = FirstUseCheck::begin(job, path.name(), kind).await? {
            job.run().await?;
            let mismatch = spot_check::mismatch(&mut job.sibling(), [image, &result], &footprint, rank).await?;
            first_use_check.end(job, mismatch)?;
        }
        Ok::<_, Error>(result)
    };
    let first = select(job, image, first_rank).await?;
    let (result, subtracted) = match settings.op {
        FilterOp::Open => (select(job, &first, highest).await?, None),
        FilterOp::Close => (select(job, &first, 0).await?, None),
        FilterOp::TopHat => (image.clone(), Some(select(job, &first, highest).await?)),
        FilterOp::Gradient => (select(job, image, highest).await?, Some(first)),
        _ => (first, None),
    };
    let result = match (values, subtracted) {
        (Some(values), subtracted) => values.restore(job, &result, subtracted.as_ref()).await?,
        (None, Some(subtracted)) => difference(job, &result, &subtracted)?,
        (None, None) => result,
    };
    Ok((result, path))
}

fn check(settings: &FilterSettings, sample: SampleType) -> Result<()> {
    if !(0.0..=100.0).contains(&settings.percentile) {
        return Err(Error::input(format!(
            "there is no percentile {}. Give 0 to 100.",
            settings.percentile
        ))
        .of_key("settings.percentile"));
    }
    if !settings.border.fits(sample) {
        let ((low, high), value) = (sample.limits(), settings.border.value());
        let message =
            format!("{sample} cannot hold the border value {value}. Give a whole number from {low} to {high}.");
        return Err(Error::input(message).of_key("settings.border"));
    }
    Ok(())
}

fn choose(job: &Job, footprint: &Footprint, rank: u32, sample: SampleType, wanted: FilterPath) -> Result<FilterPath> {
    let (paths, is_bytes) = (job.gpu().paths(), sample == SampleType::U8);
    let is_small = footprint.side() <= network::MAX_SIDE;
    let is_separable = (rank == 0 || rank == footprint.count() - 1) && footprint.rectangles().is_some();
    let refused = |message: &str| Err(Error::input(format!("{message} Use the `auto` path.")).of_key("settings.path"));
    let fastest_first = match wanted {
        FilterPath::Auto => [
            is_small.then_some(FilterPath::Network),
            is_separable.then_some(FilterPath::Extrema),
            Some(if is_bytes && job.capabilities().is_software() {
                FilterPath::Histogram
            } else {
                FilterPath::BitPlanes
            }),
        ],
        FilterPath::Network if !is_small => return refused("the network path stops at size 5."),
        FilterPath::Extrema if !is_separable => {
            return refused("the extrema path needs a min or max over a box, cross or disk.");
        }
        FilterPath::Histogram if !is_bytes => return refused("the histogram path needs a u8 image."),
        forced => [Some(forced), None, None],
    };
    let possible = || fastest_first.into_iter().flatten();
    let refusal = || paths.refusal(&possible().map(Choice::name).collect::<Vec<_>>());
    possible()
        .find(|path| paths.is_enabled(path.name()))
        .ok_or_else(refusal)
}

/// `a − b`, saturated to their type.
fn difference(job: &mut Job, a: &GpuImage, b: &GpuImage) -> Result<GpuImage> {
    // `| 0` takes the low 32 bits of a difference, which would otherwise be an f32.
    let expression = match a.layout().sample {
        SampleType::U32 => "max(a, b) - b | 0".into(),
        SampleType::I32 => {
            "select(select(a - b | 0, 2147483647, a > b && a - b | 0 < 0), -2147483648, a < b && a - b | 0 >= 0)".into()
        }
        sample => format!("{sample}(a - b)"),
    };
    math::evaluate(job, &expression, &[("a", a), ("b", b)])
}
