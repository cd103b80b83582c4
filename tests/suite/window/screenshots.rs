//! How the window looks.

use eframe::egui::{Event, Key, Modifiers, vec2};
use egui_kittest::kittest::Queryable;
use matchlight::Rect;
use matchlight::testing::Options;

use super::Window;
use super::baseline::{check, difference};
use crate::support::{Folder, cat, device};

#[test]
fn first_run() {
    let mut window = Window::with(device(), [1280, 800], Options::default());
    assert_eq!(window.count(), 24);
    check("first-run", &window.plain_key(Key::S).picture());
}

#[test]
fn a_wrong_colour_map_and_a_one_pixel_shift_are_both_caught() {
    let mut window = Window::with(device(), [1024, 900], Options::default());
    window
        .key(Modifiers::NONE, Key::H)
        .click("Side by side")
        .click("Display");
    let before = window.picture();
    assert!(difference(&before, &window.picture()).is_none());
    assert!(difference(&before, &window.choose("Colours", "viridis").picture()).is_some());
    assert!(difference(&before, &window.choose("Colours", "magma").picture()).is_none());
    let from = window.0.state().screen_position(100.0, 100.0);
    window
        .drag_on_screen(from, from + vec2(40.0, 0.0))
        .drag_on_screen(from, from - vec2(39.0, 0.0));
    assert!((window.0.state().screen_position(100.0, 100.0).x - from.x - 1.0).abs() < 0.01);
    assert!(difference(&before, &window.picture()).is_some());
}

#[test]
fn dropped_scene_and_template() {
    let (folder, mut window) = (Folder::new(), Window::new());
    window.drop(&[folder.save("cat.png", &cat())]);
    assert!(window.shows("Picture cat.png") && window.count() == 0);
    window.drop(&[folder.save("eye.png", &cat().crop(Rect::new(135, 85, 74, 62)).unwrap())]);
    assert_eq!(
        (window.best(), window.shows("eye.png is small, so it is an example")),
        ((135, 85, 74, 62), true)
    );
    check("match", &window.click("Side by side").picture());
}

#[test]
fn painted_mask() {
    let mut window = Window::new();
    let (before, canvas) = (
        window.0.state().matches()[1].score,
        window
            .reveal("Template and mask")
            .0
            .get_by_label("Template and mask")
            .rect(),
    );
    window.drag_on_screen(canvas.center() - vec2(22.0, 14.0), canvas.center() + vec2(20.0, 18.0));
    assert!(window.0.state().matches()[1].score != before && window.shows("Remove the mask"));
    check("mask", &window.picture());
}

#[test]
fn six_methods() {
    check("six-methods", &Window::new().click("All six methods").picture());
}

#[test]
fn filter_wipe() {
    check(
        "filter-wipe",
        &Window::new()
            .sample("Clean, then count")
            .click("Step filter")
            .click("Wipe")
            .click("Plots")
            .picture(),
    );
}

#[test]
fn math_error_keeps_the_last_picture() {
    let mut window = Window::new();
    window.sample("Pixel math").type_in("Expression", "lumma(a) > 128");
    assert!(window.shows("Did you mean `luma`?") && window.shows("451×300 grey f32"));
    check("math-error", &window.key(Modifiers::NONE, Key::Escape).picture());
}

#[test]
fn deep_zoom() {
    let mut window = Window::new();
    let held = window.0.state().screen_position(206.0, 125.0);
    window.0.hover_at(held);
    window.0.event(Event::Zoom(80.0));
    window.0.run_steps(60);
    assert!(window.0.state().screen_position(206.0, 125.0).distance(held) < 0.01);
    check("deep-zoom", &window.picture());
}

#[test]
fn timing_panel() {
    let mut window = Window::new();
    window.sample("Clean, then count").click("Timing");
    check("timing", &window.picture());
}

#[test]
fn light_theme_with_turned_matches() {
    let mut window = Window::new();
    window.sample("Find turned keys").menu("View", "Light theme");
    assert_eq!(window.count(), 9);
    check("light-theme", &window.picture());
}

#[test]
fn timeline() {
    let mut window = Window::new();
    window.sample("Follow drift").click("Motion");
    (0..20).for_each(|_| window.0.key_press(Key::Period));
    assert!((window.settle().0.state().matches()[0].center_x - (181.5 + 5.0)).abs() < 0.1);
    check("timeline", &window.picture());
}

#[test]
fn orbital_and_its_error() {
    let mut window = Window::new();
    window.sample("Slice a crystal's orbital").choose("Band", "1");
    check("orbital", &window.picture());
    window.choose("Pixels", "256×256").choose("Show", "error");
    assert!(window.shows("Largest error"));
    check("orbital-error", &window.picture());
}

#[test]
fn help_sheet() {
    check("help", &Window::new().key(Modifiers::NONE, Key::F1).picture());
}
