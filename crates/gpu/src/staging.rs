//! Pixels that wait where the GPU can fetch them. A decoder's thread puts them there while the engine is at other work.

use matchlight_core::Image;

use super::{Buffer, Gpu, GpuImage};

/// Frames wait in numbers, so a larger one goes up in parts when its turn comes.
const MOST_BYTES: u64 = 64 << 20;

/// An image's rows, as far apart as on the device.
#[derive(Clone)]
pub struct Staged(pub(super) Buffer);

impl Staged {
    /// Stages `image`, or gives `None` where there is no room or nothing to gain. It submits nothing, so any thread may
    /// call it.
    pub fn of(gpu: &Gpu, image: &Image) -> Option<Self> {
        let size = GpuImage::pitch_of(image.layout()) * u64::from(image.height());
        if size > MOST_BYTES || !gpu.overlaps_work() {
            return None;
        }
        let usage = wgpu::BufferUsages::MAP_WRITE | wgpu::BufferUsages::COPY_SRC;
        let scope = gpu.device().push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let raw = gpu.device().create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: true,
        });
        if pollster::block_on(scope.pop()).is_some() {
            return None;
        }
        GpuImage::pad_rows(image, 0..image.height(), raw.get_mapped_range_mut(..).ok()?.slice(..));
        raw.unmap();
        Some(Self(Buffer::outside_the_pool(raw)))
    }
}
