//! Which file a recipe belongs to, and what becomes of work that is not saved.

use std::fs;

use eframe::egui::{self, Key, Modifiers};
use egui_kittest::kittest::Queryable;

use super::Window;
use crate::recipes::saved_by_version_2;
use crate::support::{Folder, cat, column, table};

impl Window {
    fn is_titled(&self, title: &str) -> bool {
        self.0.query_by_label(title).is_some()
    }

    fn recover(&mut self, title: &str) -> &mut Self {
        self.menu("File", "Recover")
            .0
            .get_all_by_label_contains(&format!("{title} just now"))
            .next()
            .unwrap()
            .click();
        self.settle()
    }
}

#[test]
fn undoing_an_open_never_aims_a_save_at_the_opened_file() {
    let (folder, mut window) = (Folder::new(), Window::new());
    window
        .sample("Clean, then count")
        .save("Save the recipe as", folder.path("b.toml"));
    let b = fs::read_to_string(folder.path("b.toml")).unwrap();

    let mut window = Window::new();
    window
        .save("Save the recipe as", folder.path("a.toml"))
        .drag([80.0, 37.0], [121.0, 75.0]);
    window
        .drop(&[folder.path("b.toml")])
        .key(Modifiers::COMMAND, Key::Z)
        .key(Modifiers::COMMAND, Key::S);
    assert_eq!(fs::read_to_string(folder.path("b.toml")).unwrap(), b);
    assert_eq!(column(&folder.run("run a.toml").succeeds().stdout, "x")[0], 80.0);
}

#[test]
fn a_saved_recipe_that_learns_reopens_unchanged() {
    let folder = Folder::new();
    let mut window = Window::with_state(&folder, &[]);
    window
        .menu("Edit", "Learn from the examples")
        .save("Save the recipe as", folder.path("learned.toml"))
        .quit();
    assert!(
        fs::read_to_string(folder.path("learned.toml"))
            .unwrap()
            .contains("models")
    );
    assert!(Window::with_state(&folder, &[]).is_titled("learned.toml"));
}

#[test]
fn the_name_and_the_changed_mark_follow_edits_saves_and_restarts() {
    let folder = Folder::new();
    let mut window = Window::with_state(&folder, &[]);
    assert!(window.is_titled("Untitled") && window.key(Modifiers::ALT, Key::ArrowLeft).is_titled("Untitled *"));
    assert!(
        window
            .save("Save the recipe as", folder.path("count.toml"))
            .is_titled("count.toml")
    );
    assert!(window.key(Modifiers::ALT, Key::ArrowLeft).is_titled("count.toml *"));
    assert!(window.key(Modifiers::COMMAND, Key::Z).is_titled("count.toml"));
    window.quit();
    assert_eq!(fs::read_dir(folder.path("state/recover")).map_or(0, Iterator::count), 0);

    let mut window = Window::with_state(&folder, &[]);
    assert!(window.is_titled("count.toml"));
    assert!(window.menu("File", "New").is_titled("Untitled") && !window.shows("Step match"));
    assert!(window.key(Modifiers::COMMAND, Key::Z).is_titled("count.toml") && window.count() == 24);
}

#[test]
fn unsaved_work_outlives_another_file_a_sample_and_a_second_window() {
    let folder = Folder::new();
    folder.save("cat.png", &cat());
    let mut first = Window::with_state(&folder, &["coins.png"]);
    first.drag([80.0, 37.0], [121.0, 75.0]);
    let mut second = Window::with_state(&folder, &["cat.png"]);
    second.drag([135.0, 85.0], [209.0, 147.0]).sample("Pixel math");
    first.quit();
    second.quit();

    Window::with_state(&folder, &["cat.png"]).quit();
    let mut window = Window::with_state(&folder, &[]);
    assert_eq!(window.recover("coins.png").best(), (80, 37, 41, 38));
    assert_eq!(window.recover("cat.png").best(), (135, 85, 74, 62));
    window.quit();
    assert_eq!(
        fs::read_dir(folder.path("state/recover")).unwrap().count(),
        2,
        "equal work is kept once"
    );
}

#[test]
fn what_a_version_1_window_saved_opens_whole_and_can_be_recovered() {
    let folder = Folder::new();
    let recipe = include_str!("../../saved/version-1/last.toml");
    fs::create_dir(folder.path("state")).unwrap();
    fs::write(folder.path("state/last.toml"), recipe).unwrap();
    fs::write(
        folder.path("state/settings.toml"),
        include_str!("../../saved/version-1/settings.toml"),
    )
    .unwrap();
    let mut window = Window::with_state(&folder, &["coins.png"]);
    assert!(window.0.ctx.theme() == egui::Theme::Light && window.menu("File", "Recent").shows("every-step.toml"));
    window.quit();

    let mut window = Window::with_state(&folder, &[]);
    assert_eq!(window.recover("photo").count(), 20);
    window.save("Save the recipe as", folder.path("state/again.toml"));
    let again: toml::Table = fs::read_to_string(folder.path("state/again.toml"))
        .unwrap()
        .parse()
        .unwrap();
    assert_eq!(
        again,
        include_str!("../../saved/version-1/as-version-3.toml").parse().unwrap()
    );
}

#[test]
fn what_a_version_2_window_saved_opens_whole() {
    let folder = saved_by_version_2();
    let mut window = Window::with_state(&folder, &[]);
    assert!(window.0.ctx.theme() == egui::Theme::Light && window.shows("Is this one"));
    let rows = table(&fs::read_to_string(folder.path("learned.csv")).unwrap());
    // The object that was added lies outside the recipe's limit.
    let counted = rows.iter().filter(|row| row["origin"] == "found").count();
    assert!(window.count() == counted && window.shows("1 rejected") && window.shows("large: "));
    assert!(window.shows("outside the limits"));
    assert!(window.menu("File", "Recent").shows("learned.toml"));
}

#[test]
fn showing_a_step_edits_nothing() {
    let (folder, mut window) = (Folder::new(), Window::new());
    let beyond_the_sliders = r#"version = 1
        step = [
            { name = "slice", kind = "orbital", settings = { bands = 3, lmax = 12, mesh_factor = 0.537, radius = 3.123 } },
            { name = "photo", kind = "file", path = "coins.png" },
            { name = "clean", kind = "filter", input = "photo", settings = { size = 300, percentile = 12.345 } },
            { name = "coin", kind = "crop", input = "photo", box = { x = 40000, y = 0, width = 0, height = 9 } },
            { name = "count", kind = "match", input = "photo", templates = ["coin"], settings = { overlap = 0.12345, max = 900000, scales = "30:40" } },
        ]"#;
    fs::write(folder.path("odd.toml"), beyond_the_sliders).unwrap();
    window.drop(&[folder.path("odd.toml")]).click("More");
    for step in ["slice", "photo", "clean", "coin", "count"] {
        assert!(window.click(&format!("Step {step}")).is_titled("odd.toml"), "{step}");
    }
}
