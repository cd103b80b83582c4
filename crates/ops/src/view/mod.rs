//! Images as colours on a screen. Nothing here changes the data.

mod compare;
mod host;
mod reduce;
mod style;

pub use compare::{COMPARED_SIDE, compare};
use glam::DVec2;
pub use host::{coloured, shrunk};
use matchlight_core::{Rect, Result};
use matchlight_gpu::{Dispatch, GpuImage, Job};
pub use reduce::{Levels, reduced};
pub use style::{ColourMap, Reduction, Style};

/// A part of a texture, and what it shows. Image coordinates here have pixel corners at whole numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Patch {
    pub target: Rect,
    /// The image position of the target's top-left corner.
    pub origin: DVec2,
    /// The step in the image for one texel along a row. Rows are as far apart.
    pub across: DVec2,
}

impl Patch {
    fn down(&self) -> DVec2 {
        self.across.perp()
    }
}

pub fn texture(
    device: &wgpu::Device,
    [width, height]: [u32; 2],
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::Texture {
    let size = wgpu::Extent3d {
        width,
        height,
        depth_or_array_layers: 1,
    };
    device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size,
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
    })
}

/// Fills `texture`, which is RGBA8. What no patch or no image covers is transparent.
pub fn render(
    job: &mut Job,
    levels: &mut Levels,
    patches: &[Patch],
    style: &Style,
    range: [f32; 2],
    texture: &wgpu::Texture,
) -> Result<()> {
    let (pitch, whole) = (texture.width().next_multiple_of(64), levels.image().layout());
    let colours = job
        .gpu()
        .table("colour map", style.colours as u64, || style.colours.table())?;
    let rows_at_once = (job.capabilities().binding_bytes / u64::from(4 * pitch)) as u32;
    for strip in Rect::new(0, 0, texture.width(), texture.height()).tiles([texture.width(), rows_at_once]) {
        let texels = job.zeroed_buffer(4 * u64::from(pitch * strip.height))?;
        for patch in patches {
            let Some(target) = patch.target.intersection(strip) else {
                continue;
            };
            let (image, shrink) = levels.for_step(job, patch.across.length())?;
            let (across, down) = (patch.across / shrink, patch.down() / shrink);
            let fitting = f64::from(GpuImage::rows_per_binding(job, image.layout()).saturating_sub(8).max(2)) / 2.0;
            let tile = if image.chunks().len() == 1 {
                target.size()
            } else {
                [across.y, down.y].map(|rise| (fitting / rise.abs()).clamp(1.0, 32_768.0) as u32)
            };
            for part in target.tiles(tile) {
                let origin = patch.origin / shrink
                    + across * f64::from(part.x - patch.target.x)
                    + down * f64::from(part.y - patch.target.y);
                let rises = [across.y * f64::from(part.width), down.y * f64::from(part.height)];
                let top = (origin.y + rises[0].min(0.0) + rises[1].min(0.0) - 2.0) as u32;
                let bottom =
                    ((origin.y + rises[0].max(0.0) + rises[1].max(0.0) + 3.0) as u32).min(image.layout().height);
                if top >= bottom {
                    continue;
                }
                let band = image.band(job, top..bottom)?;
                job.dispatch(
                    Dispatch::new("view", "view/resample.wgsl")
                        .define("sample", image.layout().sample)
                        .define("channels", whole.channels)
                        .define("has_alpha", whole.has_alpha())
                        .define("reduces", across.length() > 1.0)
                        .param("whole", origin.floor().as_ivec2().to_array())
                        .param("part", (origin - origin.floor()).as_vec2().to_array())
                        .param("across", across.as_vec2().to_array())
                        .param("extent", whole.size().map(|side| (f64::from(side) / shrink) as f32))
                        .param("rows", [top, bottom])
                        .param("first_row", band.rows.start)
                        .param("source_pitch", image.pitch())
                        .param("size", part.size())
                        .param("corner", [part.x, part.y - strip.y])
                        .param("pitch", pitch)
                        .param("range", range)
                        .param("opaque", style.opaque)
                        .param("shows_all", style.channel.is_none())
                        .param("channel", style.channel.unwrap_or(0).min(whole.channels - 1))
                        .param("averages", style.reduction == Reduction::Mean)
                        .param("sense", style.reduction.sense())
                        .bind("source", &band.buffer)
                        .bind("colours", &colours)
                        .bind("texels", &texels)
                        .cover(part.size(), [32, 4])
                        .work(100 * part.area()),
                );
            }
        }
        job.copy_to_texture(&texels, 4 * pitch, texture, strip.rows());
    }
    Ok(())
}
