//! The real window without a display.

use eframe::egui::{self, Event, Pos2, Vec2};
use eframe::egui_wgpu::{RenderState, RendererOptions, ScreenDescriptor};
use egui_kittest::Harness;
use egui_kittest::wgpu::create_render_state;

use super::launch::shared_device;
use super::{App, Options};
use crate::gpu::Host;
use crate::recipe::Recipe;
use crate::{Error, Image, Result};

/// The window at a size in points, to be driven by events and labels.
///
/// # Panics
/// If the harness loses the device that it is given.
pub fn harness(host: &Host, size: [u32; 2], scale: f32, options: Options) -> Harness<'static, App> {
    let builder = Harness::builder()
        .with_size(size.map(|side| side as f32))
        .with_pixels_per_point(scale)
        .with_render_cursor(false)
        .with_step_dt(1.0 / 60.0)
        .with_max_steps(1)
        .allow_missing_glyphs();
    builder.wgpu_setup(shared_device(host)).build_eframe(|creation| {
        let render_state = creation.wgpu_render_state.as_ref().expect("the harness was given a device");
        App::new(&creation.egui_ctx, render_state, &host.gpu, options)
    })
}

/// Draws frames until all work is done and the layout has come to rest.
pub fn settle(harness: &mut Harness<'_, App>) {
    let mut quiet_frames = 0;
    while quiet_frames < 4 {
        harness.step();
        quiet_frames += 1;
        if harness.state().is_busy() {
            quiet_frames = 0;
            std::thread::sleep(std::time::Duration::from_millis(3));
        }
    }
}

pub(crate) fn screenshot(files: Vec<std::path::PathBuf>, size: [u32; 2], scale: f32) -> Result<Image> {
    let host = Host::open(None)?;
    let largest = host.gpu.device().limits().max_texture_dimension_2d.min(8192);
    if !(0.5..=4.0).contains(&scale) || size.iter().any(|&side| side < 480 || side as f32 * scale > largest as f32) {
        return Err(Error::limit(format!(
            "the picture can be 480 to {largest} pixels a side, at a scale of 0.5 to 4. Choose within those."
        )));
    }
    let mut harness = harness(&host, size, scale, Options { files, ..Options::default() });
    settle(&mut harness);
    harness.state().toasts.first_error().map_or(Ok(()), Err)?;
    Image::try_from(&image::DynamicImage::from(harness.render().map_err(Error::gpu)?))
}

/// Draws frames into a texture that is never read back, as a real window's is not.
pub(crate) struct Offscreen {
    pub app: App,
    context: egui::Context,
    state: RenderState,
    target: wgpu::TextureView,
    screen: ScreenDescriptor,
}

impl Offscreen {
    pub fn new(host: &Host, size: [u32; 2], recipe: Recipe) -> Self {
        let (context, state) =
            (egui::Context::default(), create_render_state(shared_device(host), RendererOptions::default()));
        let mut app = App::new(&context, &state, &host.gpu, Options::default());
        app.document = super::Document::new(recipe);
        let target =
            super::lazy::texture(&state.device, size, state.target_format, wgpu::TextureUsages::RENDER_ATTACHMENT)
                .create_view(&wgpu::TextureViewDescriptor::default());
        Self { app, context, state, target, screen: ScreenDescriptor { size_in_pixels: size, pixels_per_point: 1.0 } }
    }

    /// Returns once the GPU has finished the frame.
    pub fn frame(&mut self, events: Vec<Event>) -> Result<()> {
        let screen_rect =
            Some(egui::Rect::from_min_size(Pos2::ZERO, Vec2::from(self.screen.size_in_pixels.map(|side| side as f32))));
        let mut output =
            self.context.run_ui(egui::RawInput { screen_rect, events, ..Default::default() }, |ui| self.app.show(ui));
        let (RenderState { device, queue, .. }, mut renderer) = (&self.state, self.state.renderer.write());
        for (id, deltas) in std::mem::take(&mut output.textures_delta.set) {
            deltas.iter().for_each(|delta| renderer.update_texture(device, queue, id, delta));
        }
        for id in std::mem::take(&mut output.textures_delta.free) {
            renderer.free_texture(&id);
        }
        let meshes = self.context.tessellate(output.shapes, 1.0);
        let mut encoder = device.create_command_encoder(&wgpu::CommandEncoderDescriptor::default());
        renderer.update_buffers(device, queue, &mut encoder, &meshes, &self.screen);
        let attachment = wgpu::RenderPassColorAttachment {
            view: &self.target,
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations::default(),
        };
        let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(attachment)],
            ..Default::default()
        });
        renderer.render(&mut pass.forget_lifetime(), &meshes, &self.screen);
        queue.submit([encoder.finish()]);
        while !device.poll(wgpu::PollType::Poll).map_err(|cause| Error::gpu(cause.to_string()))?.is_queue_empty() {
            std::thread::yield_now();
        }
        Ok(())
    }
}
