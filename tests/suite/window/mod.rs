//! The real window on the real kernels, driven by labels, keys and drops.

mod baseline;
mod blobs;
mod collection;
mod comparing;
mod correcting;
mod currency;
mod documents;
mod editing;
mod files;
mod finishing;
mod frames;
mod looks;
mod machines;
mod objects;
mod prints;
mod screenshots;
mod shapes;
mod tour;
mod viewer;
mod wavefunctions;
mod wide;
mod working;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use eframe::egui::{self, Event, Key, Modifiers, PointerButton, Pos2};
use egui_kittest::kittest::Queryable;
use egui_kittest::{Harness, HarnessBuilder};
use matchlight::image::RgbaImage;
use matchlight::testing::{App, Options, shared_device};
use matchlight_gpu::Host;

use crate::support::{Folder, device};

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

/// No test waits longer than this for the window, so that one that never comes to rest fails.
const PATIENCE: Duration = Duration::from_mins(5);

struct Window(Harness<'static, App>);

impl Window {
    /// A window at a size that leaves little room to spare.
    fn new() -> Self {
        Self::with(device(), [1024, 640], Options::default())
    }

    fn with_state(folder: &Folder, files: &[&str]) -> Self {
        let (files, state_folder) = (
            files.iter().map(|name| folder.path(name)).collect(),
            Some(folder.path("state")),
        );
        Self::with(
            device(),
            [1024, 640],
            Options {
                files,
                state_folder,
                ..Options::default()
            },
        )
    }

    fn with(host: &Host, size: [u32; 2], options: Options) -> Self {
        Self::built(Harness::builder().with_render_cursor(false), host, size, options)
    }

    fn built(builder: HarnessBuilder<App>, host: &Host, size: [u32; 2], options: Options) -> Self {
        let builder = builder
            .with_size(size.map(|side| side as f32))
            .with_step_dt(1.0 / 60.0)
            .with_max_steps(1)
            .allow_missing_glyphs()
            .wgpu_setup(shared_device(host));
        let is_new = options
            .state_folder
            .as_ref()
            .is_none_or(|folder| !folder.join("settings.toml").exists());
        let mut window = Self(builder.build_eframe(|creation| {
            let mut app = App::new(
                &creation.egui_ctx,
                creation.wgpu_render_state.as_ref().unwrap(),
                &host.gpu,
                options,
            );
            app.hide_machine();
            app.restraint().skips_trials = true;
            app
        }));
        // Most tests need no heatmap, and have more room without one.
        if is_new {
            window.0.key_press(Key::V);
        }
        window.settle();
        window
    }

    /// Lets the window try other sizes, angles and methods, as it does for a user. That takes seconds after each edit.
    fn with_trials(mut self) -> Self {
        crate::support::network();
        self.0.state_mut().restraint().skips_trials = false;
        self
    }

    /// Draws frames until something has happened.
    #[track_caller]
    fn step_until(&mut self, mut has_happened: impl FnMut(&mut Self) -> bool) -> &mut Self {
        let deadline = Instant::now() + PATIENCE;
        while !has_happened(self) {
            assert!(
                Instant::now() < deadline,
                "the window is still working after {PATIENCE:?}"
            );
            self.0.step();
        }
        self
    }

    /// Draws frames until all work is done and the layout has come to rest.
    #[track_caller]
    fn settle(&mut self) -> &mut Self {
        self.0.step();
        let mut quiet_frames = 0;
        self.step_until(|window| {
            quiet_frames += 1;
            if window.0.state().is_busy() {
                quiet_frames = 0;
                std::thread::sleep(Duration::from_millis(3));
            }
            quiet_frames == 4
        })
    }

    /// Waits for what a file watcher or a timer brings about.
    #[track_caller]
    fn eventually(&mut self, has_happened: impl Fn(&mut Self) -> bool) {
        let comes = (0..600).any(|_| {
            std::thread::sleep(Duration::from_millis(100));
            has_happened(self.settle())
        });
        assert!(comes);
    }

    /// Scrolls the side panel to a control, if that lies in it.
    fn reveal(&mut self, label: &str) -> &mut Self {
        let node = self.0.get_all_by_label(label).last().unwrap();
        if node.rect().left() > self.0.ctx.content_rect().right() - 260.0 && node.rect().top() > 100.0 {
            node.scroll_to_me();
            self.0.run_steps(3);
        }
        self
    }

    fn click(&mut self, label: &str) -> &mut Self {
        self.reveal(label).0.get_all_by_label(label).last().unwrap().click();
        self.settle()
    }

    fn menu(&mut self, menu: &str, item: &str) -> &mut Self {
        self.click(menu);
        self.0.get_all_by_label_contains(item).last().unwrap().click();
        self.settle()
    }

    fn sample(&mut self, name: &str) -> &mut Self {
        self.click("Samples").click(name)
    }

    fn add_step(&mut self, tile: &str) -> &mut Self {
        self.click("Add step").click(tile)
    }

    /// A tile of the strip, whatever its count.
    fn tile(&self, name: &str) -> egui::Rect {
        self.0.get_by_label_contains(&format!("Picture {name}")).rect()
    }

    fn on_show(&self) -> String {
        self.0.state().picture_on_show().unwrap()
    }

    fn choose(&mut self, list: &str, option: &str) -> &mut Self {
        self.reveal(list)
            .0
            .get_by_role_and_label(egui::Role::ComboBox, list)
            .click();
        self.settle().click(option)
    }

    fn key(&mut self, modifiers: Modifiers, key: Key) -> &mut Self {
        self.0.key_press_modifiers(modifiers, key);
        self.settle()
    }

    fn type_in(&mut self, label: &str, text: &str) -> &mut Self {
        self.reveal(label).0.get_by_label(label).focus();
        self.settle().key(Modifiers::COMMAND, Key::A);
        self.0.event(Event::Text(text.into()));
        self.settle()
    }

    /// Types a number into a field.
    fn set(&mut self, label: &str, number: &str) -> &mut Self {
        self.type_in(label, number).key(Modifiers::NONE, Key::Enter)
    }

    /// Moves the window to a screen with more pixels to the point.
    fn densify(&mut self, pixels_per_point: f32) {
        let input = self.0.input_mut();
        input
            .viewports
            .entry(input.viewport_id)
            .or_default()
            .native_pixels_per_point = Some(pixels_per_point);
        self.settle();
    }

    fn start_drop(&mut self, paths: &[PathBuf]) {
        self.0.input_mut().dropped_files = paths.iter().map(|path| Arc::new(Dropped(path.clone())) as _).collect();
    }

    fn drop(&mut self, paths: &[PathBuf]) -> &mut Self {
        self.start_drop(paths);
        self.settle()
    }

    fn save(&mut self, item: &str, path: PathBuf) -> &mut Self {
        self.0.state_mut().answer_dialogs_with(vec![path]);
        self.command(item)
    }

    /// Runs the first command that the palette finds for these words.
    fn command(&mut self, words: &str) -> &mut Self {
        self.key(Modifiers::COMMAND, Key::K).0.event(Event::Text(words.into()));
        self.key(Modifiers::NONE, Key::Enter)
    }

    fn save_picture(&mut self, path: PathBuf, switches: &[&str]) -> &mut Self {
        self.save("Export the picture", path).click("1×");
        for switch in switches {
            self.click(switch);
        }
        self.click("Save…")
    }

    fn press(&mut self, pos: Pos2, pressed: bool) {
        self.0.event(Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        });
    }

    fn drag_on_screen(&mut self, from: Pos2, to: Pos2) -> &mut Self {
        self.0.hover_at(from);
        self.press(from, true);
        (1..=4).for_each(|step| self.0.hover_at(from.lerp(to, step as f32 / 4.0)));
        self.press(to, false);
        self.settle()
    }

    /// Drags between positions in the picture.
    fn drag(&mut self, from: [f64; 2], to: [f64; 2]) -> &mut Self {
        let [from, to] = [from, to].map(|[x, y]| self.0.state().screen_position(x, y));
        self.drag_on_screen(from, to)
    }

    fn shift_drag(&mut self, from: [f64; 2], to: [f64; 2]) -> &mut Self {
        self.0.event(Event::ModifiersChanged(Modifiers::SHIFT));
        self.drag(from, to).0.event(Event::ModifiersChanged(Modifiers::NONE));
        self.settle()
    }

    fn shows(&self, text: &str) -> bool {
        self.0.query_all_by_label_contains(text).next().is_some()
    }

    fn count(&self) -> usize {
        self.0.state().matches().len()
    }

    fn best(&self) -> (i32, i32, u32, u32) {
        self.0
            .state()
            .matches()
            .first()
            .map(|best| (best.x, best.y, best.width, best.height))
            .unwrap()
    }

    /// The window's picture, with the pointer out of the way, and animations at their end.
    fn picture(&mut self) -> RgbaImage {
        self.0.remove_cursor();
        self.0.run_steps(30);
        self.settle().0.render().unwrap()
    }

    /// The colour on screen at each of these positions in the picture.
    fn colours<const N: usize>(&mut self, places: [[f64; 2]; N]) -> [[u8; 3]; N] {
        let shown = self.picture();
        places.map(|[x, y]| {
            let at = self.0.state().screen_position(x, y);
            shown.get_pixel(at.x as u32, at.y as u32).0[..3].try_into().unwrap()
        })
    }

    fn quit(&mut self) {
        eframe::App::on_exit(self.0.state_mut());
    }

    fn copied(&mut self, item: &str) -> String {
        self.click("Edit").0.get_by_label_contains(item).click();
        loop {
            self.0.step();
            for command in &self.0.output().platform_output.commands {
                if let egui::OutputCommand::CopyText(text) = command {
                    let text = text.clone();
                    self.settle();
                    return text;
                }
            }
            assert!(self.0.state().is_busy(), "nothing was copied");
        }
    }
}
