//! The real window without a display.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use eframe::egui::{self, Event, Pos2, Vec2};
use eframe::egui_wgpu::{RenderState, RendererOptions, WgpuConfiguration};
use matchlight_engine::project::recipe::{Reading, Recipe};
use matchlight_engine::project::{Edit, Origin};
use matchlight_gpu::{Gpu, Host, Job, Timing};

use super::launch::shared_device;
use super::offscreen::Target;
use super::{App, Context, Options};
use crate::{Error, Image, Match, Result};

/// Layouts take a few frames to come to rest.
const QUIET_FRAMES: u32 = 4;

/// Draws the window with these files open, and gives the recipe that they came to.
pub fn screenshot(files: Vec<PathBuf>, reading: Reading, size: [u32; 2], scale: f32) -> Result<(Image, Arc<Recipe>)> {
    let host = crate::device::open_host()?;
    let largest = host.gpu.device().limits().max_texture_dimension_2d.min(8192);
    if !(0.5..=4.0).contains(&scale)
        || size
            .iter()
            .any(|&side| side < 480 || side as f32 * scale > largest as f32)
    {
        return Err(Error::limit(format!(
            "the picture can be 480 to {largest} pixels a side, at a scale of 0.5 to 4. Choose within those."
        )));
    }
    let mut window = Offscreen::new(
        &host,
        size,
        scale,
        Options {
            files,
            reading,
            ..Options::default()
        },
    )?;
    let mut quiet_frames = 0;
    while quiet_frames < QUIET_FRAMES {
        let output = window.run(Vec::new());
        quiet_frames = if window.app.is_busy() { 0 } else { quiet_frames + 1 };
        if quiet_frames == QUIET_FRAMES {
            window.render(output)?;
        }
        std::thread::sleep(Duration::from_millis(3));
    }
    window.app.first_error().map_or(Ok(()), Err)?;
    Ok((window.read_back()?, Arc::clone(window.app.model.project.recipe())))
}

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|cause| cause.to_string())
    }
}

/// Draws frames into a texture.
pub struct Offscreen {
    pub app: App,
    gpu: Gpu,
    egui: egui::Context,
    state: RenderState,
    target: Target,
    started: Instant,
    dropped: Vec<Arc<dyn egui::DroppedFile + Send + Sync>>,
}

impl Offscreen {
    /// `size` is in points.
    pub fn new(host: &Host, size: [u32; 2], scale: f32, options: Options) -> Result<Self> {
        let configuration = WgpuConfiguration {
            wgpu_setup: shared_device(host),
            ..Default::default()
        };
        let state = pollster::block_on(RenderState::create(
            &configuration,
            &host.instance,
            None,
            RendererOptions::default(),
        ))
        .map_err(|cause| Error::gpu(format!("nothing can be drawn ({cause}). Update the driver.")).caused_by(cause))?;
        let egui = egui::Context::default();
        let app = App::new(&egui, &state, &host.gpu, options);
        let size_in_pixels = size.map(|side| (side as f32 * scale).round() as u32);
        let target = Target::new(&host.gpu, size_in_pixels, scale, state.target_format);
        Ok(Self {
            app,
            gpu: host.gpu.clone(),
            egui,
            state,
            target,
            started: Instant::now(),
            dropped: Vec::new(),
        })
    }

    /// Drops these on the next frame.
    pub fn drop_files(&mut self, paths: &[PathBuf]) {
        self.dropped = paths.iter().map(|path| Arc::new(Dropped(path.clone())) as _).collect();
    }

    /// Returns once the GPU has finished the frame.
    pub fn frame(&mut self, events: Vec<Event>) -> Result<()> {
        let shapes = self.run(events);
        self.render(shapes)
    }

    /// Draws frames until all work is done.
    pub fn settle(&mut self, events: Vec<Event>) -> Result<()> {
        self.frame(events)?;
        while self.app.is_busy() {
            self.frame(Vec::new())?;
        }
        Ok(())
    }

    fn run(&mut self, events: Vec<Event>) -> Vec<egui::epaint::ClippedShape> {
        let scale = self.target.screen.pixels_per_point;
        let size = Vec2::from(self.target.screen.size_in_pixels.map(|side| side as f32 / scale));
        let mut input = egui::RawInput {
            screen_rect: Some(egui::Rect::from_min_size(Pos2::ZERO, size)),
            time: Some(self.started.elapsed().as_secs_f64()),
            dropped_files: std::mem::take(&mut self.dropped),
            events,
            ..Default::default()
        };
        input
            .viewports
            .entry(input.viewport_id)
            .or_default()
            .native_pixels_per_point = Some(scale);
        let mut output = self.egui.run_ui(input, |ui| self.app.frame(ui));
        self.target
            .update_textures(&mut self.state.renderer.write(), &mut output.textures_delta);
        output.shapes
    }

    fn render(&self, shapes: Vec<egui::epaint::ClippedShape>) -> Result<()> {
        let meshes = self.egui.tessellate(shapes, self.target.screen.pixels_per_point);
        self.target.paint(&mut self.state.renderer.write(), &meshes);
        self.gpu.block_on(Job::new(&self.gpu).finish_all())
    }

    /// The last frame.
    pub fn read_back(&self) -> Result<Image> {
        let [width, height] = self.target.screen.size_in_pixels;
        Image::new(width, height, 4, self.gpu.block_on(self.target.read())?.as_flattened())
    }
}

/// What the benchmark and the tests see of a window.
impl App {
    pub(crate) fn start_on(&mut self, recipe: Recipe) {
        self.model.view.preferences.compare = super::view_state::Compare::Alone;
        self.model.outbox.send(Edit::Start(recipe, Origin::BuiltIn));
    }

    /// A bad file among many is shown as such. One by itself leaves nothing to show.
    pub(crate) fn first_error(&self) -> Option<Error> {
        let context = Context::new(&self.model);
        let is_only_a_picture = context.results.sequence().entries().len() == 1 && context.project.path().is_none();
        match self.panels.toasts.first_error() {
            None if is_only_a_picture => context.error(context.recipe.scene.as_ref()?),
            error => error,
        }
    }

    /// The picture that the panes have drawn, if any.
    pub fn picture_on_show(&self) -> Option<String> {
        let context = Context::new(&self.model);
        let scene = context.recipe.scene.as_ref()?;
        if context.output(scene).is_some() && self.viewer.has_drawn(&context) {
            Some(context.label(scene))
        } else {
            None
        }
    }

    /// How many frames have been counted, and of how many.
    pub fn counted(&self) -> Option<(usize, usize)> {
        Some(self.model.results.sequence().batch()?.progress())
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
