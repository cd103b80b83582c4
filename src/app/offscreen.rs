//! Has egui paint into a texture, and reads that back.

use eframe::egui::{self, ClippedPrimitive};
use eframe::egui_wgpu::{Renderer, ScreenDescriptor};
use matchlight_gpu::{Gpu, Job};
use matchlight_ops::view;

use crate::{Rect, Result};

pub struct Target {
    gpu: Gpu,
    texture: wgpu::Texture,
    pub screen: ScreenDescriptor,
}

impl Target {
    pub fn new(gpu: &Gpu, size_in_pixels: [u32; 2], pixels_per_point: f32, format: wgpu::TextureFormat) -> Self {
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC;
        let texture = view::texture(gpu.device(), size_in_pixels, format, usage);
        Self {
            gpu: gpu.clone(),
            texture,
            screen: ScreenDescriptor {
                size_in_pixels,
                pixels_per_point,
            },
        }
    }

    pub fn update_textures(&self, renderer: &mut Renderer, changes: &mut egui::TexturesDelta) {
        for (id, deltas) in std::mem::take(&mut changes.set) {
            for delta in deltas {
                renderer.update_texture(self.gpu.device(), self.gpu.queue(), id, &delta);
            }
        }
        for id in std::mem::take(&mut changes.free) {
            renderer.free_texture(&id);
        }
    }

    /// What no mesh covers is transparent.
    pub fn paint(&self, renderer: &mut Renderer, meshes: &[ClippedPrimitive]) {
        let (device, queue) = (self.gpu.device(), self.gpu.queue());
        let mut encoder = device.create_command_encoder(&wgpu::CommandEncoderDescriptor::default());
        renderer.update_buffers(device, queue, &mut encoder, meshes, &self.screen);
        let attachment = wgpu::RenderPassColorAttachment {
            view: &self.texture.create_view(&wgpu::TextureViewDescriptor::default()),
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations::default(),
        };
        let descriptor = wgpu::RenderPassDescriptor {
            color_attachments: &[Some(attachment)],
            ..Default::default()
        };
        renderer.render(
            &mut encoder.begin_render_pass(&descriptor).forget_lifetime(),
            meshes,
            &self.screen,
        );
        queue.submit([encoder.finish()]);
    }

    /// Premultiplied RGBA, row by row.
    pub async fn read(&self) -> Result<Vec<[u8; 4]>> {
        let [width, height] = self.screen.size_in_pixels;
        let pitch = width.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT / 4);
        let rows_at_once = (self.gpu.capabilities().binding_bytes / u64::from(4 * pitch)) as u32;
        let (mut job, mut pixels) = (Job::new(&self.gpu), Vec::new());
        for strip in Rect::new(0, 0, width, height).tiles([width, rows_at_once]) {
            let texels = job.buffer((4 * pitch * strip.height).into())?;
            job.copy_from_texture(&self.texture, strip.rows(), &texels, 4 * pitch);
            let padded: Vec<[u8; 4]> = job.read(&texels, (pitch * strip.height) as usize).await?;
            for row in padded.chunks(pitch as usize) {
                pixels.extend_from_slice(&row[..width as usize]);
            }
        }
        Ok(pixels)
    }
}
