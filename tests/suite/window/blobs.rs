//! Blobs in the window.

use std::fs;

use eframe::egui::{Key, Modifiers};
use matchlight::testing::Options;

use super::Window;
use super::baseline::check;
use crate::support::{Folder, column, device};

#[test]
fn the_walk_through_lists_a_boards_four_faults_and_none_in_the_golden_one() {
    let (folder, mut window) = (Folder::new(), Window::new());
    folder.run("sample golden-board -o golden.png").succeeds();
    folder.run("sample board -o board.png").succeeds();
    window
        .drop(&[folder.path("golden.png")])
        .key(Modifiers::NONE, Key::K)
        .drop(&[folder.path("board.png")]);
    window
        .add_step("Align")
        .add_step("Pixel math")
        .type_in("Expression", "abs(a - ref) * (a > 0)");
    window.add_step("Blobs").set("Grey level", "40").set("Least area", "8");
    assert_eq!(window.count(), 4);
    assert!(
        window.shows("› math") && !window.shows("› blobs"),
        "the marks lie on the picture that was searched"
    );

    window
        .save("Export the counts…", folder.path("counts.csv"))
        .save("Export the matches", folder.path("rows.csv"));
    assert_eq!(
        column(&fs::read_to_string(folder.path("counts.csv")).unwrap(), "count"),
        [0.0, 4.0]
    );
    window.save("Save the recipe as", folder.path("faults.toml"));
    let (exported, run) = (
        fs::read_to_string(folder.path("rows.csv")).unwrap(),
        folder.run("run faults.toml").stdout,
    );
    for name in ["id", "area", "center_x", "center_y"] {
        assert_eq!(column(&exported, name), column(&run, name));
    }
}

#[test]
fn the_golden_sample_shows_its_faults_with_their_areas() {
    let mut window = Window::with(device(), [1280, 800], Options::default());
    window
        .sample("Check a circuit board")
        .click("Side by side")
        .click("Matches");
    let centres: Vec<_> = window
        .0
        .state()
        .matches()
        .iter()
        .map(|found| [found.center_x, found.center_y])
        .collect();
    // The first is the middle of the gap that the bridge crosses.
    for fault in [[351.0, 73.0], [230.0, 142.0], [50.0, 188.0], [130.0, 257.0]] {
        assert!(
            crate::counting::has_one_near(&centres, fault, 1.5),
            "{fault:?} is not among {centres:?}"
        );
    }
    assert!(centres.len() == 4 && window.shows("Sort by Area") && !window.shows("Sort by Score"));
    check("golden-board", &window.picture());
}
