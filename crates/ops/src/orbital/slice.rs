//! An orbital on a plane, as an f32 image.

use glam::DVec3;
use matchlight_core::choice::Choice;
use matchlight_core::pixels::Layout;
use matchlight_core::waves::Content;
use matchlight_core::{Rect, Result, SampleType};
use matchlight_gpu::{GpuImage, Job};

use super::cell_section::CellSection;
use super::plane::Raster;
use super::{OrbitalSet, Show, Slice, exact};

pub struct SliceFacts {
    pub outline: CellSection,
    pub raster: Raster,
    /// The largest and the RMS error, if the slice shows errors.
    pub error: Option<[f64; 2]>,
    pub coefficient_bytes: usize,
    pub accuracy: Option<String>,
}

/// Records what `show` is at each pixel of a raster.
pub fn sample(job: &mut Job, set: &OrbitalSet, raster: &Raster, size: [u32; 2], show: Show) -> Result<GpuImage> {
    let layout =
        Layout::new(size[0].into(), size[1].into(), 1, SampleType::F32).map_err(|error| error.of_key("slice.size"))?;
    let image = GpuImage::new(job, layout)?;
    let show = if show == Show::Density && set.file.content == Content::Densities {
        Show::Value
    } else {
        show
    };
    let derivatives = matches!(show, Show::Gradient | Show::Laplacian);
    let in_cells = |step: DVec3| (set.file.cell.inverse * step).extend(0.0).as_vec4().to_array();
    let bands = if show == Show::Density { set.phases.len() } else { 1 };
    for chunk in image.chunks() {
        // An error's complex numbers need twice the room.
        let rows = (GpuImage::rows_per_binding(job, layout) / 2).max(1);
        for part in Rect::new(0, chunk.rows.start, layout.width, chunk.rows.len() as u32).tiles([layout.width, rows]) {
            let raster = Raster {
                origin: raster.origin + raster.down * f64::from(part.y),
                ..*raster
            };
            let values = (show == Show::Error).then(|| job.buffer(8 * part.area())).transpose()?;
            let target = |dispatch: matchlight_gpu::Dispatch| {
                dispatch
                    .param("size", part.size())
                    .param("start", (part.y - chunk.rows.start) * image.pitch())
                    .param("pitch", image.pitch())
                    .bind("image", &chunk.buffer)
                    .bind_optional("values", values.as_ref())
            };
            let kernel = target(set.dispatch("orbital/slice.wgsl", derivatives))
                .define("show", show.name())
                .param("corner", set.reduced(raster.origin))
                .param("across", in_cells(raster.across))
                .param("down", in_cells(raster.down))
                .param("turn", set.turn(0, show == Show::Error))
                .cover(part.size(), [16, 8])
                .work(part.area() * set.work(derivatives));
            (0..bands as u32).for_each(|band| job.dispatch(kernel.clone().param("band", band)));
            if show == Show::Error {
                exact::subtract(job, set, &raster, part.size(), target)?;
            }
        }
    }
    Ok(image)
}

pub async fn slice(job: &mut Job, set: &OrbitalSet, slice: &Slice) -> Result<(GpuImage, SliceFacts)> {
    let raster = Raster::new(&set.file, slice).map_err(|error| error.of_key("slice.plane"))?;
    let image = sample(job, set, &raster, slice.size, slice.show)?;
    let mut error = None;
    if slice.show == Show::Error {
        let errors = image.download(job).await?;
        let (largest, squares) = errors.values().fold((0.0, 0.0), |(largest, squares), error| {
            (error.max(largest), squares + error * error)
        });
        error = Some([largest, (squares / image.layout().pixels() as f64).sqrt()]);
    }
    job.run().await?;
    Ok((
        image,
        SliceFacts {
            outline: CellSection::new(set, &raster, slice.size),
            raster,
            error,
            coefficient_bytes: set.bytes(),
            accuracy: set.accuracy(),
        },
    ))
}
