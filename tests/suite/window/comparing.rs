//! The reference, and the ways to set it against the picture on show.

use eframe::egui::{Key, Modifiers};
use matchlight::SampleType::U8;

use super::Window;
use crate::support::{Folder, image, values};

const LEFT_AND_RIGHT: [[f64; 2]; 2] = [[10.0, 20.0], [50.0, 20.0]];

/// Flat pictures of 50, 80 and 200, with the first pinned and the second on show.
fn pinned(folder: &Folder) -> Window {
    let flat = |level: u8| folder.save(&format!("{level}.png"), &image(U8, [60, 40, 1], |_, _, _| level.into()));
    let mut window = Window::new();
    window
        .drop(&[50, 80, 200].map(flat))
        .key(Modifiers::NONE, Key::K)
        .key(Modifiers::NONE, Key::ArrowRight);
    window
}

fn levels(window: &mut Window) -> [u8; 2] {
    window.colours(LEFT_AND_RIGHT).map(|colour| colour[0])
}

#[test]
fn any_picture_is_set_beside_wiped_flipped_and_subtracted_from_the_reference() {
    let folder = Folder::new();
    let mut window = pinned(&folder);
    assert!(window.shows("Pane 2") && window.shows("50.png (reference)"));
    assert_eq!(levels(window.click("Wipe")), [80, 50]);
    assert_eq!(levels(window.key(Modifiers::NONE, Key::Num3)), [200, 50]);
    assert_eq!(levels(window.key(Modifiers::NONE, Key::X)), [50, 50]);
    assert_eq!(levels(window.key(Modifiers::NONE, Key::X)), [200, 200]);
    window.click("Difference");
    window.0.hover_at(window.0.state().screen_position(10.0, 20.0));
    assert!(window.settle().shows("value 150"));
    assert!(window.key(Modifiers::NONE, Key::Num1).shows("no difference"));
    assert!(!window.click("Unpin the reference").shows("(reference)"));
}

#[test]
fn math_names_the_reference_in_the_window_and_in_a_run() {
    let folder = Folder::new();
    let mut window = pinned(&folder);
    window
        .add_step("Pixel math")
        .type_in("Expression", "u8(a - ref)")
        .save("Export the values", folder.path("less.npy"));
    assert_eq!(values(&folder.open("less.npy")), vec![30.0; 2400]);
    window.save("Save the recipe as", folder.path("less.toml"));
    folder.run("run less.toml 200.png -o other.npy").succeeds();
    assert_eq!(values(&folder.open("other.npy")), vec![150.0; 2400]);
}

#[test]
fn a_pinned_step_is_of_the_picture_on_show() {
    let folder = Folder::new();
    let mut window = pinned(&folder);
    window
        .add_step("Pixel math")
        .type_in("Expression", "u8(a + 5)")
        .key(Modifiers::NONE, Key::Escape);
    window
        .key(Modifiers::SHIFT, Key::K)
        .add_step("Pixel math")
        .type_in("Expression", "u8(a + 10)");
    assert_eq!(levels(window.key(Modifiers::NONE, Key::Escape).click("Wipe")), [95, 85]);
    assert_eq!(levels(window.key(Modifiers::NONE, Key::Num3)), [215, 205]);
}
