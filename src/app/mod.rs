//! The window. It edits a recipe and shows what the engine makes of it.

mod commands;
mod dialogs;
mod document;
mod export;
mod files;
pub mod headless;
mod intake;
pub mod launch;
mod lazy;
mod live;
mod menu;
mod panels;
mod path_prompt;
mod state;
mod suggestion;
mod theme;
mod timeline;
mod toasts;
mod viewer;
mod widgets;

use std::path::PathBuf;
use std::time::Duration;

use eframe::egui::{self, Ui};
use eframe::egui_wgpu::RenderState;

use crate::recipe::{Matched, Recipe, SampleRecipe};
use crate::{Gpu, Match, Result};
use commands::Command;
use document::Document;
use lazy::Graphics;
use live::Live;

/// How long a frame waits for changed steps, so that quick ones show at once.
const FRAME_BUDGET: Duration = Duration::from_millis(12);
const NEAR_MISSES: usize = 40;

/// How the window starts.
#[derive(Clone, Default)]
pub struct Options {
    /// The scene and then templates, or a recipe or wavefunction.
    pub files: Vec<PathBuf>,
    /// Where the last state is kept. Without it, nothing is.
    pub state_folder: Option<PathBuf>,
    /// The window before this one lost its device, which the user should be told.
    pub follows_a_loss: bool,
    /// Shows constants for the times, the memory and the adapter, so that pictures of the window can be compared.
    pub hides_machine: bool,
}

/// The whole window.
pub struct App {
    graphics: Graphics,
    hides_machine: bool,
    document: Document,
    live: Live,
    runs_every_frame: bool,
    suggester: suggestion::Suggester,
    timeline: timeline::Timeline,
    viewer: viewer::Viewer,
    panels: panels::Panels,
    dialogs: dialogs::Dialogs,
    intake: intake::Intake,
    exports: export::Exports,
    store: state::Store,
    toasts: toasts::Toasts,
    shows_help: bool,
    /// Chosen this frame, and run at the start of the next part of it.
    pending: Vec<Command>,
}

impl App {
    pub(crate) fn new(context: &egui::Context, render_state: &RenderState, gpu: &Gpu, options: Options) -> Self {
        theme::install(context);
        let mut toasts = toasts::Toasts::default();
        if options.follows_a_loss {
            toasts.error(&crate::Error::gpu("the GPU stopped answering, so Matchlight started again with your recipe. If it recurs, use a smaller image or update the driver."));
        }
        let (store, restored) = state::Store::open(options.state_folder, &mut toasts);

        let mut document = Document::new(restored.unwrap_or_else(|| SampleRecipe::Count.recipe()));
        if !options.files.is_empty() {
            document.replace(Recipe::default(), None);
        }
        let mut app = Self {
            graphics: Graphics::new(gpu, render_state),
            hides_machine: options.hides_machine,
            document,
            live: Live::new(gpu, NEAR_MISSES),
            runs_every_frame: false,
            suggester: suggestion::Suggester::default(),
            timeline: timeline::Timeline::default(),
            viewer: viewer::Viewer::default(),
            panels: panels::Panels::default(),
            dialogs: dialogs::Dialogs::default(),
            intake: intake::Intake::default(),
            exports: export::Exports::default(),
            store,
            toasts,
            shows_help: false,
            pending: Vec::new(),
        };
        app.open(options.files, intake::Role::SceneFirst);
        app
    }

    pub(crate) fn show(&mut self, ui: &mut Ui) {
        let context = ui.ctx().clone();
        self.graphics.begin_frame();
        context.set_theme(self.store.settings.theme());
        self.anticipate_drag(&context);
        self.take_in(&context);
        self.read_shortcuts(&context);
        self.menu_bar(ui);
        self.run_pending(&context);
        self.panels(ui);
        egui::CentralPanel::no_frame().show(ui, |ui| self.viewer(ui));
        self.help(&context);
        self.drop_hint(&context);
        self.pending.extend(self.toasts.show(
            &context,
            self.viewer.area.unwrap_or(context.content_rect()).max,
            !self.hides_machine,
        ));
        self.run_pending(&context);
        self.finish_exports(&context);
        let is_dragging = context.input(|input| input.pointer.any_down());
        if !is_dragging && !context.text_edit_focused() {
            self.document.settle();
        }
        self.work_in_background(&context, is_dragging);
        if self.is_busy() || self.runs_every_frame || self.timeline.is_playing {
            context.request_repaint();
        }
    }

    /// Runs what changed, for as long as a frame can spare.
    fn evaluate(&mut self) {
        self.report(|app| app.timeline.follow(&app.document.recipe));
        let wants_passes = self.panels.shows_timing();
        if self.live.engine.is_idle() && (self.runs_every_frame || (wants_passes && !self.live.engine.times_each_pass))
        {
            self.live.rerun();
        }
        self.live.engine.times_each_pass = wants_passes;
        // A software driver draws the window too, and on a large picture each further submission would delay that.
        let is_heavy = self.graphics.gpu.capabilities().is_software() && self.ground_size().element_product() > 1e6;
        let budget = if is_heavy { FRAME_BUDGET / 6 } else { FRAME_BUDGET };
        if self.live.update(&self.document.recipe, self.timeline.frame(), budget) {
            self.record_timing();
            self.graphics.keep_busy();
        }
    }

    fn work_in_background(&mut self, context: &egui::Context, is_dragging: bool) {
        if !is_dragging && self.is_up_to_date() {
            self.timeline.advance(&self.graphics.gpu, &self.document.recipe);
            self.suggester.advance(&self.graphics.gpu, &self.live, &self.document, self.timeline.frame());
        } else if !is_dragging {
            self.graphics.keep_busy();
        }
        if let Err(error) = self.store.keep(&self.document.recipe, context) {
            self.toasts.error(&error);
        }
        self.live.watch_files(context, &self.document.recipe);
    }

    pub(crate) fn is_up_to_date(&self) -> bool {
        self.live.is_current(&self.document.recipe, self.timeline.frame())
    }

    /// Whether anything is still being decoded, run or drawn.
    pub fn is_busy(&self) -> bool {
        self.graphics.is_busy()
            || !self.live.engine.is_idle()
            || self.intake.is_busy()
            || self.timeline.is_busy()
            || self.suggester.is_busy()
            || self.exports.is_busy()
    }

    /// Shows a failure as a toast.
    fn report(&mut self, action: impl FnOnce(&mut Self) -> Result<()>) {
        if let Err(error) = action(self) {
            self.toasts.error(&error);
        }
    }

    fn matched(&self) -> Option<&Matched> {
        self.live.output(self.document.active_match()?)?.matched.as_ref()
    }

    /// The matches on show.
    pub fn matches(&self) -> &[Match] {
        match self.timeline.tracked(&self.document.recipe) {
            Some(frame) => &frame.matches,
            None => self.matched().map_or(&[], |matched| &matched.listing.matches),
        }
    }

    /// Where an image position lies in the first pane. Pixel corners are at whole numbers.
    pub fn screen_position(&self, x: f64, y: f64) -> egui::Pos2 {
        self.viewer.screen_position(glam::DVec2::new(x, y))
    }

    /// Stands in for the user in the next file dialog.
    pub fn answer_next_dialog(&mut self, paths: Vec<PathBuf>) {
        self.dialogs.prepared = Some(paths);
    }

    /// The bytes of GPU memory in use, and how many buffers and pipelines have ever been made.
    pub fn gpu_use(&self) -> (u64, u64) {
        (self.graphics.gpu.memory(), self.graphics.gpu.creations())
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        if self.graphics.gpu.check_alive().is_err() {
            // Nothing can be drawn any more. The recipe is saved on the way out, and the launcher starts again.
            self.on_exit();
            ui.ctx().send_viewport_cmd(egui::ViewportCommand::Close);
            return;
        }
        self.show(ui);
    }

    fn on_exit(&mut self) {
        if let Err(error) = self.store.save(&self.document.recipe) {
            eprintln!("error: {error}");
        }
    }
}

impl Drop for App {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eframe::App::on_exit(self);
        }
    }
}
