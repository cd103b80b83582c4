//! The real window without a display.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use eframe::egui::{self, Event, Pos2, Vec2};
use eframe::egui_wgpu::{RenderState, RendererOptions, ScreenDescriptor, WgpuConfiguration};

use super::launch::shared_device;
use super::{App, Context, Options, lazy};
use crate::gpu::{Host, Job, Timing};
use crate::project::recipe::Recipe;
use crate::project::{Edit, Origin};
use crate::{Error, Gpu, Image, Match, Result};

/// Layouts take a few frames to come to rest.
const QUIET_FRAMES: u32 = 4;

/// Also gives the recipe that the files came to.
pub fn screenshot(files: Vec<PathBuf>, size: [u32; 2], scale: f32) -> Result<(Image, Arc<Recipe>)> {
    let host = Host::open(None)?;
    let largest = host.gpu.device().limits().max_texture_dimension_2d.min(8192);
    if !(0.5..=4.0).contains(&scale) || size.iter().any(|&side| side < 480 || side as f32 * scale > largest as f32) {
        return Err(Error::limit(format!(
            "the picture can be 480 to {largest} pixels a side, at a scale of 0.5 to 4. Choose within those."
        )));
    }
    let mut window = Offscreen::new(&host, size, scale, Options { files, ..Options::default() })?;
    let mut quiet_frames = 0;
    while quiet_frames < QUIET_FRAMES {
        let output = window.run(Vec::new());
        quiet_frames = if window.app.is_busy() { 0 } else { quiet_frames + 1 };
        if quiet_frames == QUIET_FRAMES {
            window.render(output)?;
        }
        std::thread::sleep(Duration::from_millis(3));
    }
    window.app.panels.toasts.first_error().map_or(Ok(()), Err)?;
    Ok((window.read_back()?, Arc::clone(window.app.model.project.recipe())))
}

/// Draws frames into a texture.
pub struct Offscreen {
    pub app: App,
    gpu: Gpu,
    egui: egui::Context,
    state: RenderState,
    target: wgpu::Texture,
    screen: ScreenDescriptor,
}

impl Offscreen {
    /// `size` is in points.
    pub fn new(host: &Host, size: [u32; 2], scale: f32, options: Options) -> Result<Self> {
        let configuration = WgpuConfiguration { wgpu_setup: shared_device(host), ..Default::default() };
        let state =
            pollster::block_on(RenderState::create(&configuration, &host.instance, None, RendererOptions::default()))
                .map_err(|cause| {
                Error::gpu(format!("nothing can be drawn ({cause}). Update the driver.")).caused_by(cause)
            })?;
        let egui = egui::Context::default();
        let app = App::new(&egui, &state, &host.gpu, options);
        let size_in_pixels = size.map(|side| (side as f32 * scale).round() as u32);
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC;
        let target = lazy::texture(&state.device, size_in_pixels, state.target_format, usage);
        let screen = ScreenDescriptor { size_in_pixels, pixels_per_point: scale };
        Ok(Self { app, gpu: host.gpu.clone(), egui, state, target, screen })
    }

    /// Returns once the GPU has finished the frame.
    pub fn frame(&mut self, events: Vec<Event>) -> Result<()> {
        let shapes = self.run(events);
        self.render(shapes)
    }

    fn run(&mut self, events: Vec<Event>) -> Vec<egui::epaint::ClippedShape> {
        let scale = self.screen.pixels_per_point;
        let size = Vec2::from(self.screen.size_in_pixels.map(|side| side as f32 / scale));
        let mut input = egui::RawInput {
            screen_rect: Some(egui::Rect::from_min_size(Pos2::ZERO, size)),
            events,
            ..Default::default()
        };
        input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point = Some(scale);
        let mut output = self.egui.run_ui(input, |ui| self.app.frame(ui));

        let RenderState { device, queue, renderer, .. } = &self.state;
        for (id, deltas) in std::mem::take(&mut output.textures_delta.set) {
            for delta in deltas {
                renderer.write().update_texture(device, queue, id, &delta);
            }
        }
        for id in std::mem::take(&mut output.textures_delta.free) {
            renderer.write().free_texture(&id);
        }
        output.shapes
    }

    fn render(&self, shapes: Vec<egui::epaint::ClippedShape>) -> Result<()> {
        let RenderState { device, queue, renderer, .. } = &self.state;
        let meshes = self.egui.tessellate(shapes, self.screen.pixels_per_point);
        let mut encoder = device.create_command_encoder(&wgpu::CommandEncoderDescriptor::default());
        renderer.write().update_buffers(device, queue, &mut encoder, &meshes, &self.screen);
        let attachment = wgpu::RenderPassColorAttachment {
            view: &self.target.create_view(&wgpu::TextureViewDescriptor::default()),
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations::default(),
        };
        let descriptor = wgpu::RenderPassDescriptor { color_attachments: &[Some(attachment)], ..Default::default() };
        renderer.read().render(&mut encoder.begin_render_pass(&descriptor).forget_lifetime(), &meshes, &self.screen);
        queue.submit([encoder.finish()]);
        self.gpu.block_on(Job::new(&self.gpu).finish_all())
    }

    fn read_back(&self) -> Result<Image> {
        let [width, height] = self.screen.size_in_pixels;
        let pitch = (4 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let rows_at_once = (self.gpu.capabilities().binding_bytes / u64::from(pitch)) as u32;
        let (mut job, mut samples) = (Job::new(&self.gpu), Vec::<u8>::new());
        for strip in crate::Rect::new(0, 0, width, height).tiles([width, rows_at_once]) {
            let texels = job.buffer((pitch * strip.height).into())?;
            job.copy_from_texture(&self.target, strip.rows(), &texels, pitch);
            let padded: Vec<u8> = self.gpu.block_on(job.read(&texels, (pitch * strip.height) as usize))?;
            samples.extend(padded.chunks(pitch as usize).flat_map(|row| &row[..4 * width as usize]));
        }
        Image::new(width, height, 4, &samples)
    }
}

/// What the benchmark and the tests see of a window.
impl App {
    pub(crate) fn start_on(&mut self, recipe: Recipe) {
        self.model.outbox.send(Edit::Start(recipe, Origin::BuiltIn));
    }

    pub(crate) fn is_settled(&self) -> bool {
        self.model.results.is_settled()
    }

    pub(crate) fn total_timing(&self) -> Timing {
        Context::new(&self.model).timing()
    }

    /// The matches on show.
    pub fn matches(&self) -> Vec<Match> {
        Context::new(&self.model).matches()
    }

    /// Where an image position lies in the first pane. Pixel corners are at whole numbers.
    pub fn screen_position(&self, x: f64, y: f64) -> Pos2 {
        self.viewer.screen_position(glam::DVec2::new(x, y))
    }
}
