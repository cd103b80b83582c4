//! The pictures in the README, with this machine's own timings. `scripts/pictures` runs it.

use std::path::PathBuf;

use eframe::egui::{Key, Modifiers, Pos2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use matchlight::Rect;
use matchlight::testing::Options;

use super::Window;
use crate::support::{Folder, coins, device};

struct Tour {
    window: Window,
    output: PathBuf,
    frames: u32,
}

impl Tour {
    fn new() -> Self {
        let mut window = Window::built(
            Harness::builder().with_render_cursor(true),
            device(),
            [1100, 690],
            Options::default(),
        );
        window.0.state_mut().show_machine();
        Self {
            window,
            output: std::env::var_os("MATCHLIGHT_TOUR_DIR").unwrap().into(),
            frames: 0,
        }
    }

    /// Saves a frame, whose name says for how many milliseconds it is shown.
    fn frame(&mut self, milliseconds: u32) {
        let picture = self.window.settle().0.render().unwrap();
        picture
            .save(self.output.join(format!("frame-{:03}-{milliseconds}.png", self.frames)))
            .unwrap();
        self.frames += 1;
    }

    fn still(&mut self, name: &str) {
        self.window.densify(1.5);
        self.window
            .picture()
            .save(self.output.join(format!("still-{name}.png")))
            .unwrap();
    }

    fn glide(&mut self, from: Pos2, to: Pos2, steps: u16) {
        for step in 1..=steps {
            self.window
                .0
                .hover_at(from.lerp(to, f32::from(step) / f32::from(steps)));
            self.frame(90);
        }
    }

    fn point_and_click(&mut self, label: &str, milliseconds: u32) {
        self.window.0.get_by_label_contains(label).click();
        self.frame(milliseconds);
    }
}

#[test]
#[ignore = "it makes the README's pictures"]
fn animation() {
    crate::support::network();
    let (folder, mut tour) = (Folder::new(), Tour::new());
    let names = ["coins", "two rows", "cat"];
    folder.run("sample cat -o cat.png").succeeds();
    folder.save("two rows.png", &coins().crop(Rect::new(0, 160, 384, 143)).unwrap());
    tour.window.menu("File", "New").0.remove_cursor();
    tour.frame(900);
    tour.window.drop(&names.map(|name| folder.path(&format!("{name}.png"))));
    tour.frame(1100);

    let places = [(182.0, 102.0), (214.0, 133.0), (230.0, 148.0)];
    let [corner, part, whole] = places.map(|(x, y)| tour.window.0.state().screen_position(x, y));
    tour.glide(whole, corner, 4);
    tour.window.press(corner, true);
    tour.glide(part, whole, 10);
    tour.window.press(whole, false);
    tour.frame(1800);
    assert_eq!(tour.window.count(), 24);

    tour.point_and_click("Show heatmap", 1800);
    tour.window.click("Show heatmap").click("Things like it");
    tour.frame(2000);
    tour.point_and_click("Classes", 900);
    tour.point_and_click("Add a class", 2400);
    tour.window.click("Pictures").click("Done");
    tour.frame(1800);
    tour.point_and_click("Counts", 2400);
}

#[test]
#[ignore = "it makes the README's pictures"]
fn stills() {
    let mut tour = Tour::new();
    tour.window
        .sample("Find nuclei at any angle")
        .click("Show boxes")
        .click("Matches")
        .key(Modifiers::NONE, Key::ArrowDown);
    assert!(tour.window.count() > 0);
    tour.still("matches");
    let mut tour = Tour::new();
    tour.window
        .menu("View", "Light theme")
        .sample("Count nuclei in two pictures")
        .click("Add step");
    tour.still("filters");
    let mut tour = Tour::new();
    tour.window.sample("Slice a crystal's orbital").choose("Band", "1");
    tour.still("orbital");
}
