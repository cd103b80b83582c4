//! The window on other people's machines.

use std::fs;

use eframe::egui::{Event, Key, Modifiers};
use matchlight::SampleType::U8;
use matchlight::testing::Options;

use super::Window;
use super::baseline::check;
use crate::support::{Folder, coins, device, fake_device, noise};

#[test]
fn without_timestamps_the_time_is_the_wall_time_and_says_so() {
    let mut window = Window::with(&fake_device("no-ticks"), [1024, 640], Options::default());
    window.0.state_mut().show_machine();
    assert!(window.settle().shows("s wall time") && !window.shows("on the GPU"));
}

#[test]
fn the_selftest_names_a_bad_path_which_the_window_then_avoids() {
    let mut window = Window::with(&fake_device("idle=network"), [1024, 640], Options::default());
    assert!(window.menu("Help", "Self-test").shows("filter network: FAIL") && window.shows("match fft: pass"));
    check("selftest-failed", &window.picture());
    window.key(Modifiers::NONE, Key::Escape).add_step("Median");
    assert!(window.shows("the next best takes its place") && window.count() == 24);
}

#[test]
fn the_chosen_adapter_is_saved() {
    let folder = Folder::new();
    let adapters = vec!["Quick on vulkan".into(), "Frugal on dx12".into()];
    let options = Options {
        adapters,
        state_folder: Some(folder.path("state")),
        ..Options::default()
    };
    let mut window = Window::with(device(), [1024, 640], options);
    assert!(
        window
            .menu("View", "Adapter")
            .click("Frugal on dx12")
            .shows("from the next start")
    );
    window.quit();
    assert!(
        fs::read_to_string(folder.path("state/settings.toml"))
            .unwrap()
            .contains("adapter = \"Frugal on dx12\"")
    );
}

#[test]
fn a_picture_larger_than_the_gpus_memory_is_shown_and_searched() {
    let (folder, host) = (Folder::new(), fake_device(""));
    let mut window = Window::with(&host, [1024, 640], Options::default());
    host.limit_memory(12 << 20);
    window
        .drop(&[folder.save("large.npy", &noise(U8, [2400, 1800, 3], 1))])
        .drag([1200.0, 900.0], [1260.0, 960.0]);
    assert!(window.count() == 1 && window.on_show() == "large.npy" && !window.shows("out of memory"));
}

#[test]
fn a_shortage_of_memory_that_passes_leaves_no_picture_failed() {
    let (folder, host) = (crate::support::with_frames(3), fake_device(""));
    let mut window = Window::with(&host, [1024, 640], Options::default());
    window.drop(&[folder.path("frames")]).drag([80.0, 37.0], [121.0, 75.0]);
    folder.save("frames/shot3.png", &noise(U8, [1400, 1000, 3], 1));
    host.limit_memory(600 << 10);
    window.eventually(|window| window.shows("in 3 of 4 pictures"));
    host.limit_memory(u64::MAX);
    window.eventually(|window| window.shows("in 4 pictures"));
}

#[test]
fn paths_are_pasted_as_each_system_copies_them() {
    let (folder, mut window) = (Folder::new(), Window::new());
    let [quoted, addressed] = ["in quotes.png", "50% of #1.png"].map(|name| folder.save(name, &coins()));
    let address = url::Url::from_file_path(addressed).unwrap();
    for (text, name) in [
        (format!("\"{}\"\r\n", quoted.display()), "in quotes.png"),
        (address.into(), "50% of #1.png"),
    ] {
        window.0.event(Event::Paste(text));
        assert_eq!(window.settle().on_show(), name);
    }
}

#[test]
fn a_macs_delete_key_and_windows_redo_work() {
    let mut window = Window::new();
    assert_eq!(
        window
            .key(Modifiers::NONE, Key::ArrowDown)
            .key(Modifiers::NONE, Key::Backspace)
            .count(),
        23
    );
    assert_eq!(window.key(Modifiers::MAC_CMD | Modifiers::COMMAND, Key::Z).count(), 24);
    assert_eq!(window.key(Modifiers::CTRL | Modifiers::COMMAND, Key::Y).count(), 23);
}

#[test]
fn the_smallest_window_fits_a_small_laptop() {
    let mut window = Window::with(device(), [960, 540], Options::default());
    check("smallest", &window.sample("Count nuclei in two pictures").picture());
    check("smallest-filters", &window.click("Add step").picture());
    check(
        "smallest-samples",
        &window.key(Modifiers::NONE, Key::Escape).click("Samples").picture(),
    );
    check(
        "smallest-help",
        &window
            .key(Modifiers::NONE, Key::Escape)
            .key(Modifiers::NONE, Key::F1)
            .picture(),
    );
}
