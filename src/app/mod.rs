//! The window. It edits a project and shows what the engine makes of it.

mod actions;
mod capture;
mod command;
mod context;
mod correcting;
mod dialogs;
mod download;
mod drafts;
mod drop_hint;
mod grouping;
pub mod headless;
mod intake;
mod key_order;
pub mod launch;
mod lazy;
mod machine;
mod message;
mod offscreen;
mod orbital;
mod ordering;
mod panels;
mod path_prompt;
mod pictures;
mod previews;
mod results;
mod settings;
mod sheets;
mod shortcuts;
mod store;
mod tasks;
#[cfg(feature = "testing")]
mod testing;
mod theme;
mod thumbnails;
mod trial;
mod view_state;
mod viewer;
mod watch;
mod widgets;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use command::Command;
use context::Context;
use eframe::egui::{self, Ui, ViewportCommand};
use eframe::egui_wgpu::RenderState;
use lazy::Graphics;
use matchlight_engine::project::recipe::{Reading, Recipe};
use matchlight_engine::project::roles::Intent;
use matchlight_engine::project::{Edit, Origin, Project};
use matchlight_gpu::Gpu;
use message::{Message, Outbox};

use crate::Error;

/// After this long without input, the user is waiting rather than acting.
const PAUSE: Duration = Duration::from_millis(500);
/// A title bar and a task bar, in points.
const BARS: f32 = 70.0;

/// How the window starts.
#[derive(Clone, Default)]
pub struct Options {
    /// Pictures, a scene and then its templates, or a recipe or wavefunction.
    pub files: Vec<PathBuf>,
    /// How those are read.
    pub reading: Reading,
    /// Where the last state is kept. Without it, nothing is.
    pub state_folder: Option<PathBuf>,
    /// The window before this one lost its device, which the user should be told.
    pub follows_a_loss: bool,
    /// The labels of the adapters that the user can choose among.
    pub adapters: Vec<String>,
    /// What else the user should be told of how it was started.
    pub warnings: Vec<Error>,
}

/// All that panels may read. Only messages and the engine change it.
struct Model {
    project: Project,
    results: results::Results,
    view: view_state::ViewState,
    store: store::Store,
    graphics: Graphics,
    machine: machine::Machine,
    download: download::Download,
    outbox: Outbox,
}

/// The whole window.
pub struct App {
    model: Model,
    panels: panels::Panels,
    sheets: sheets::Sheets,
    viewer: viewer::Viewer,
    dialogs: dialogs::Dialogs,
    intake: intake::Intake,
    drop_hint: drop_hint::DropHint,
    capture: capture::Capture,
    tasks: tasks::Tasks,
    watch: watch::Watch,
    touched_at: Instant,
    /// A correction was made in this frame.
    is_just_corrected: bool,
    has_seen_the_screen: bool,
    /// The reading for the files that the window was started with, until they have arrived.
    first_reading: Option<Reading>,
}

impl App {
    /// A window that draws and computes on one device.
    pub fn new(egui: &egui::Context, render_state: &RenderState, gpu: &Gpu, options: Options) -> Self {
        theme::install(egui);
        egui.add_plugin(key_order::KeyOrder::default());
        let outbox = Outbox::default();
        if options.follows_a_loss {
            outbox.send(Error::gpu(
                "the GPU stopped answering, so Matchlight started again with your recipe. If it recurs, update the \
                 driver or choose another adapter under View.",
            ));
        }
        options.warnings.into_iter().for_each(|warning| outbox.send(warning));
        let (store, project) = store::Store::open(options.state_folder, &outbox);
        let view = view_state::ViewState::restored(&store.settings);
        let results = results::Results::new(gpu);
        let handle = results.handle();
        let mut app = Self {
            model: Model {
                project,
                results,
                view,
                store,
                graphics: Graphics::new(&handle, render_state, options.adapters),
                machine: Box::new(gpu.clone()),
                download: download::Download::default(),
                outbox,
            },
            panels: panels::Panels::default(),
            sheets: sheets::Sheets::default(),
            viewer: viewer::Viewer::default(),
            dialogs: dialogs::Dialogs::default(),
            intake: intake::Intake::default(),
            drop_hint: drop_hint::DropHint::default(),
            capture: capture::Capture::default(),
            tasks: tasks::Tasks::new(&handle),
            watch: watch::Watch::default(),
            touched_at: Instant::now(),
            is_just_corrected: false,
            has_seen_the_screen: false,
            first_reading: Some(options.reading),
        };
        if !options.files.is_empty() {
            app.model.outbox.send(Edit::Start(Recipe::default(), Origin::BuiltIn));
            app.intake.open(options.files, Intent::SceneFirst);
        }
        app
    }

    fn frame(&mut self, ui: &mut Ui) {
        let egui = ui.ctx().clone();
        self.read_input(&egui);
        self.apply_messages(&egui);
        let wanted = self.wanted(egui.input(|input| input.pointer.any_down()));
        let is_left_alone = self.touched_at.elapsed() > PAUSE && !self.model.view.is_playing;
        let is_just_corrected = std::mem::take(&mut self.is_just_corrected);
        let wanted = match self.model.graphics.gpu().capabilities().is_software() {
            true if is_just_corrected => wanted.waiting_for_the_count(),
            true if is_left_alone => wanted.in_long_slices(),
            _ => wanted,
        };
        self.advance(&egui, wanted);
        self.draw(ui);
    }

    fn read_input(&mut self, egui: &egui::Context) {
        if egui.input(|input| !input.events.is_empty() || !input.raw.dropped_files.is_empty()) {
            self.touched_at = Instant::now();
        }
        self.model.download.read(egui, &self.model.outbox);
        let context = &Context::new(&self.model);
        context.graphics.begin_frame();
        self.viewer.read_gestures(egui, context);
        shortcuts::read(egui, context);
        self.intake.read(egui, context);
        self.capture.read(context);
        self.tasks.read(egui, context);
        self.watch.read(egui, context);
    }

    fn wanted(&self, is_dragging: bool) -> results::Wanted {
        results::Wanted::of(&Context::new(&self.model), is_dragging, &self.viewer.camera)
    }

    fn advance(&mut self, egui: &egui::Context, wanted: results::Wanted) {
        let Model {
            project,
            results,
            view,
            store,
            outbox,
            ..
        } = &mut self.model;
        results.advance(project.recipe(), wanted);
        if let Some(pause) = results.time_to_retry() {
            egui.request_repaint_after(pause);
        }
        if !results.sequence().is_listing() {
            // The one that was asked for may have gone.
            view.frame = results.frame().cloned();
        }
        view.note_in(&mut store.settings);
        outbox.report(store.keep(project, egui));
        if let Some((picture, count)) = Context::new(&self.model).count_on_show() {
            self.model.view.seen_counts.insert(picture, count);
        }
    }

    /// A window that opens as tall as the screen would have its foot under the task bar.
    fn fit_the_screen(&mut self, egui: &egui::Context) {
        let Some(screen) = egui.input(|input| input.viewport().monitor_size) else {
            return;
        };
        if !std::mem::replace(&mut self.has_seen_the_screen, true) && egui.viewport_rect().height() + BARS > screen.y {
            egui.send_viewport_cmd(ViewportCommand::Maximized(true));
        }
    }

    /// A frame without input or drawing.
    pub fn work_unseen(&mut self, egui: &egui::Context) {
        if self.model.graphics.gpu().check_alive().is_err() {
            return;
        }
        let context = &Context::new(&self.model);
        context.graphics.begin_frame();
        self.intake.advance(context);
        self.capture.read(context);
        self.tasks.read(egui, context);
        self.apply_messages(egui);
        self.advance(egui, self.wanted(false).while_hidden());
        if self.is_busy() {
            egui.request_repaint();
        }
    }

    fn draw(&mut self, ui: &mut Ui) {
        let egui = ui.ctx().clone();
        let context = &Context::new(&self.model);
        let activity = self.intake.activity().or_else(|| self.tasks.activity());
        egui.set_theme(context.settings().theme());
        let (zoom, probe) = (self.viewer.camera.zoom, self.viewer.probe());
        self.panels.show(
            ui,
            context,
            &panels::Readout {
                zoom,
                probe,
                activity: activity.as_deref(),
            },
        );
        egui::CentralPanel::no_frame().show(ui, |ui| {
            self.viewer.show(ui, context, self.intake.activity().as_deref());
        });
        let corner = self.viewer.area().unwrap_or(egui.content_rect()).max - egui::vec2(0.0, self.viewer.prompt_height);
        self.panels.toasts.show(&egui, context, corner);
        self.sheets.show(&egui, context);
        self.dialogs.show(&egui, context);
        self.drop_hint.show(&egui, context);
        if egui.with_plugin(|keys: &mut key_order::KeyOrder| keys.is_busy()) == Some(true) {
            context.graphics.keep_busy();
        }

        if !context.outbox.is_empty() {
            context.graphics.keep_busy();
        }
        if !egui.input(|input| input.pointer.any_down()) && !egui.text_edit_focused() {
            context.send(Edit::Settle);
        }
        if self.is_busy() || context.view.preferences.runs_every_frame || context.view.is_playing {
            egui.request_repaint();
        }
    }

    /// Whether anything is still being decoded, run, drawn or saved.
    pub fn is_busy(&self) -> bool {
        self.model.graphics.is_busy()
            || self.model.results.is_busy()
            || self.intake.is_busy()
            || self.capture.is_busy()
            || self.tasks.is_busy()
            || self.model.download.is_running()
    }

    /// Returns once every pending save is on the disk.
    fn finish_saves(&mut self) {
        let Model {
            project,
            results,
            store,
            outbox,
            ..
        } = &mut self.model;
        self.tasks.finish(results, outbox);
        for message in outbox.take() {
            match message {
                Message::Edit(edit) => drop(project.apply(edit)),
                Message::Remember(path) => store.settings.remember(&path),
                Message::Error(error) => log::error!("{error}"),
                _ => {}
            }
        }
        if let Err(error) = store.save(project) {
            log::error!("{error}");
        }
    }
}

impl eframe::App for App {
    /// While the window is minimised or covered, this alone is called.
    fn logic(&mut self, egui: &egui::Context, _: &mut eframe::Frame) {
        if egui.input(|input| input.viewport().visible()) == Some(false) {
            self.work_unseen(egui);
        }
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        if self.model.graphics.gpu().check_alive().is_err() {
            // Nothing can be drawn any more. The recipe is saved on the way out, and the launcher starts again.
            self.finish_saves();
            ui.ctx().send_viewport_cmd(ViewportCommand::Close);
            return;
        }
        self.fit_the_screen(ui.ctx());
        self.frame(ui);
    }

    fn on_exit(&mut self) {
        self.finish_saves();
    }
}

impl Drop for App {
    fn drop(&mut self) {
        // The engine may be what panicked, so only the recipe is saved.
        if std::thread::panicking()
            && let Err(error) = self.model.store.save(&self.model.project)
        {
            log::error!("{error}");
        }
    }
}
