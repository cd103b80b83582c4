//! The real window on the real kernels, driven by labels, keys and drops.

mod baseline;
mod editing;
mod files;
mod screenshots;
mod viewer;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use eframe::egui::{self, Event, Key, Modifiers, PointerButton, Pos2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use matchlight::image::RgbaImage;
use matchlight::internal::{App, Host, Options, harness, settle};

use crate::support::HOST;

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

struct Window(Harness<'static, App>);

impl Window {
    /// At the smallest size that the window allows.
    fn new() -> Self {
        Self::with(&HOST, [1024, 640], Options::default())
    }

    fn with(host: &Host, size: [u32; 2], options: Options) -> Self {
        let mut window = Self(harness(host, size, 1.0, Options { hides_machine: true, ..options }));
        window.settle();
        window
    }

    fn settle(&mut self) -> &mut Self {
        settle(&mut self.0);
        self
    }

    fn click(&mut self, label: &str) -> &mut Self {
        self.0.get_all_by_label(label).last().unwrap().click();
        self.settle()
    }

    fn menu(&mut self, menu: &str, item: &str) -> &mut Self {
        self.click(menu);
        self.0.get_all_by_label_contains(item).last().unwrap().click();
        self.settle()
    }

    fn choose(&mut self, list: &str, option: &str) -> &mut Self {
        self.0.get_by_role_and_label(egui::Role::ComboBox, list).click();
        self.settle().click(option)
    }

    fn key(&mut self, modifiers: Modifiers, key: Key) -> &mut Self {
        self.0.key_press_modifiers(modifiers, key);
        self.settle()
    }

    fn type_in(&mut self, label: &str, text: &str) -> &mut Self {
        self.0.get_by_label(label).focus();
        self.settle().key(Modifiers::COMMAND, Key::A);
        self.0.event(Event::Text(text.into()));
        self.settle()
    }

    fn drop(&mut self, paths: &[PathBuf]) -> &mut Self {
        self.0.input_mut().dropped_files = paths.iter().map(|path| Arc::new(Dropped(path.clone())) as _).collect();
        self.settle()
    }

    fn save(&mut self, item: &str, path: PathBuf) -> &mut Self {
        self.0.state_mut().answer_next_dialog(vec![path]);
        self.menu("File", item)
    }

    fn press(&mut self, pos: Pos2, pressed: bool) {
        self.0.event(Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers: Modifiers::NONE });
    }

    fn drag_on_screen(&mut self, from: Pos2, to: Pos2) -> &mut Self {
        self.0.hover_at(from);
        self.press(from, true);
        (1..=4).for_each(|step| self.0.hover_at(from.lerp(to, step as f32 / 4.0)));
        self.press(to, false);
        self.settle()
    }

    /// Between positions in the picture.
    fn drag(&mut self, from: [f64; 2], to: [f64; 2]) -> &mut Self {
        let [from, to] = [from, to].map(|[x, y]| self.0.state().screen_position(x, y));
        self.drag_on_screen(from, to)
    }

    fn shows(&self, text: &str) -> bool {
        self.0.query_all_by_label_contains(text).next().is_some()
    }

    fn count(&self) -> usize {
        self.0.state().matches().len()
    }

    fn best(&self) -> (i32, i32, u32, u32) {
        self.0.state().matches().first().map(|best| (best.x, best.y, best.width, best.height)).unwrap()
    }

    /// With the pointer out of the way, and animations at their end.
    fn picture(&mut self) -> RgbaImage {
        self.0.remove_cursor();
        self.0.run_steps(30);
        self.settle().0.render().unwrap()
    }

    fn copied(&mut self, item: &str) -> String {
        self.click("Edit").0.get_by_label_contains(item).click();
        self.0.step();
        let text = self.0.output().platform_output.commands.iter().find_map(|command| {
            if let egui::OutputCommand::CopyText(text) = command { Some(text.clone()) } else { None }
        });
        self.settle();
        text.unwrap()
    }
}
