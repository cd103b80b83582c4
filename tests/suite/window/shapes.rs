//! Searching by outline.

use eframe::egui::{Key, Modifiers, Role, vec2};
use egui_kittest::kittest::Queryable;
use matchlight::testing::Options;

use super::Window;
use super::baseline::check;
use crate::matching::shapes::{bin, mixed_parts, plate};
use crate::support::{Folder, column, device};

/// A window with a box round a plate, and a bit of the sheet beside it.
fn boxed(folder: &Folder) -> Window {
    let mut window = Window::with(device(), [1280, 860], Options::default());
    window.drop(&[folder.save("bin.png", &bin([390, 200], plate, &mixed_parts(), 1))]);
    window.drag([204.0, 19.0], [274.0, 86.0]);
    window
}

#[test]
fn the_window_offers_shapes_when_they_find_more_and_draws_what_was_found() {
    let folder = Folder::new();
    let mut window = boxed(&folder).with_trials();
    assert!(window.settle().shows("the shape method finds 8 at any angle"));
    assert!(window.count() < 6);
    check("shapes-offered", &window.picture());
    assert_eq!(window.click("Search by shape").count(), 8);
    check("shapes", &window.click("Matches").picture());
    assert!(
        window
            .copied("Copy as command")
            .contains("--method shape --angles -180:180 --polarity any")
    );
}

#[test]
fn the_eraser_and_the_contrast_change_the_model() {
    let folder = Folder::new();
    let mut window = boxed(&folder);
    window.click("Same outline").click("Angles").set("Threshold", "0.93");
    assert_eq!(window.count(), 2);
    assert_eq!(window.click("Any polarity").count(), 3);
    let slider = window
        .set("Threshold", "0.5")
        .0
        .get_by_role_and_label(Role::Slider, "Contrast")
        .rect();
    window.drag_on_screen(slider.center(), slider.left_center());
    assert!(window.count() < 8 && window.copied("Copy as command").contains("--contrast 0.02"));
    assert_eq!(window.click("Automatic contrast").count(), 8);
    let (canvas, before) = (
        window
            .reveal("Template and mask")
            .0
            .get_by_label("Template and mask")
            .rect(),
        window.picture(),
    );
    window.drag_on_screen(
        canvas.center() + vec2(-50.0, -60.0),
        canvas.center() + vec2(-50.0, 60.0),
    );
    assert!(window.count() == 8 && window.shows("Remove the mask") && window.picture() != before);
}

#[test]
fn an_export_is_written_while_trials_run() {
    let folder = Folder::new();
    let mut window = boxed(&folder).with_trials();
    window.0.state_mut().restraint().is_slow = true;
    window
        .0
        .state_mut()
        .answer_dialogs_with(vec![folder.path("counts.csv")]);
    window.0.run_steps(2);
    window
        .0
        .key_press_modifiers(Modifiers::COMMAND | Modifiers::SHIFT, Key::E);
    window.step_until(|window| window.shows("Saved 1 row"));
    assert_eq!(
        column(&std::fs::read_to_string(folder.path("counts.csv")).unwrap(), "count"),
        [window.count() as f64]
    );
}
