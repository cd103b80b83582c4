//! The objects method in the window.

use std::fs;

use eframe::egui::Key;
use egui_kittest::kittest::Queryable;
use matchlight::SampleType::U8;
use matchlight::testing::Options;

use super::Window;
use super::baseline::check;
use crate::objects::{discs, with_discs};
use crate::support::{column, device, image};

#[test]
fn objects_are_outlined_corrected_and_exported_as_the_command_gives_them() {
    let (folder, mut window) = (with_discs(), Window::new());
    window
        .drop(&[folder.path("discs.png")])
        .drag([12.0, 12.0], [68.0, 68.0])
        .click("Things like it");
    assert_eq!(window.count(), 12);
    window
        .plain_key(Key::C)
        .right_click([200.0, 40.0])
        .drag([5.0, 85.0], [75.0, 155.0]);
    assert!(window.count() == 11 && window.shows("1 added, 1 rejected"));
    window
        .click("Matches")
        .click("Measure…")
        .click("Area")
        .set("Area from", "1400");
    window.plain_key(Key::Escape);

    window
        .save("Export the matches", folder.path("rows.csv"))
        .save("Export a label image", folder.path("labels.tif"))
        .save("Export regions", folder.path("window.geojson"))
        .save("Save the recipe as", folder.path("r.toml"));
    let run = folder
        .run("run r.toml --labels run.tif --rois run.geojson")
        .succeeds()
        .stdout;
    let areas = column(&fs::read_to_string(folder.path("rows.csv")).unwrap(), "area");
    assert!(
        areas == column(&run, "area") && areas.len() == window.count() && areas.len() == 6,
        "{areas:?}"
    );
    assert_eq!(folder.open("labels.tif"), folder.open("run.tif"));
    let polygons = |name| {
        let all: serde_json::Value = serde_json::from_slice(&fs::read(folder.path(name)).unwrap()).unwrap();
        all["features"]
            .as_array()
            .unwrap()
            .iter()
            .map(|feature| feature["geometry"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(polygons("window.geojson"), polygons("run.geojson"));
}

#[test]
fn the_coins_with_their_outlines_and_sizes() {
    crate::support::network();
    let mut window = Window::with(device(), [1280, 800], Options::default());
    window.sample("Count coins").click("Things like it").click("Matches");
    assert!(window.count() == 24 && window.shows("Sort by Diameter"));
    check("outlines", &window.picture());
}

#[test]
fn the_part_of_a_large_picture_that_is_in_view_is_counted_first() {
    let (folder, mut window) = (with_discs(), Window::new());
    let tile = discs();
    let large = image(U8, [2560, 1920, 1], |x, y, _| tile.value(x % 320, y % 240, 0));
    folder.save("large.png", &large);
    window.drop(&[folder.path("large.png")]).plain_key(Key::Num0);
    window.drag([1292.0, 972.0], [1348.0, 1028.0]);
    let everywhere = window.count();
    window.0.get_by_label("Things like it").click();
    window.step_until(|window| window.shows("in view so far"));
    let in_view = window.0.state().matches();
    assert!(
        (40..everywhere / 3).contains(&in_view.len()),
        "{} of {everywhere}",
        in_view.len()
    );
    assert!(in_view.iter().all(|found| (found.center_x - 1280.0).abs() < 640.0));
    assert!(window.0.state().marks_matches_out_of_date());
}

#[test]
fn done_outlines_are_saved_whole_and_done_boxes_can_still_be_outlined() {
    let (folder, mut window) = (with_discs(), Window::new());
    window
        .drop(&[folder.path("discs.png")])
        .drag([12.0, 12.0], [68.0, 68.0])
        .click("Things like it");
    window
        .save("Export the matches", folder.path("before.csv"))
        .click("Done")
        .click("Copies");
    window.save("Save the recipe as", folder.path("r.toml"));
    let (before, run) = (
        fs::read_to_string(folder.path("before.csv")).unwrap(),
        folder.run("run r.toml --labels l.npy").succeeds(),
    );
    let labelled = folder.open("l.npy").values().filter(|&label| label > 0.0).count();
    assert_eq!(column(&before, "area").iter().sum::<f64>(), labelled as f64);
    assert_eq!(column(&before, "center_x"), column(&run.stdout, "center_x"));

    let count = window.click("Reopen").click("Done").count();
    window
        .click("Matches")
        .click("Measure…")
        .click("Outline and measure each match")
        .plain_key(Key::Escape);
    window.save("Export the matches", folder.path("after.csv"));
    assert_eq!(
        column(&fs::read_to_string(folder.path("after.csv")).unwrap(), "area").len(),
        count
    );
}
