//! Stacks and video in the window: tracks, units, channels, alignment and backgrounds.

use std::fs;
use std::process::Command;

use eframe::egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;
use matchlight::SampleType::{U8, U16};
use matchlight::testing::Options;

use super::Window;
use super::baseline::check;
use crate::support::{Folder, coins, column, device, hashed, image, table};

/// Thirty frames of nine spots on a fixed ground, each on a curve of its own. The last one goes out at frame 12, and
/// the second and the fourth divide at frames 8 and 14.
fn with_spots() -> Folder {
    let (folder, ground) = (Folder::new(), hashed([320, 200, 1]));
    fs::create_dir(folder.path("frames")).unwrap();
    for frame in 0..30 {
        let t = f64::from(frame);
        let place = |spot: u32| {
            let turn = 0.11 * t + f64::from(spot);
            [
                50.0 + 90.0 * f64::from(spot % 3) + 1.2 * t,
                40.0 + 58.0 * f64::from(spot / 3) + 12.0 * (turn.sin() - f64::from(spot).sin()),
            ]
        };
        let mut places: Vec<_> = (0..if frame < 12 { 9 } else { 8 }).map(place).collect();
        for (mother, since) in [(1, t - 8.0), (3, t - 14.0)]
            .into_iter()
            .filter(|(_, since)| *since >= 0.0)
        {
            let [x, y] = places[mother];
            places[mother] = [x - 8.0 - since, y - 0.4 * since];
            places.push([x + 8.0 + 0.6 * since, y + 0.4 * since]);
        }
        let value = |x: u32, y: u32, _| {
            let squares = places
                .iter()
                .map(|at| (f64::from(x) - at[0]).powi(2) + (f64::from(y) - at[1]).powi(2));
            30.0 + ground.value(x, y, 0) / 12.0 + squares.map(|square| 190.0 * (-square / 20.0).exp()).sum::<f64>()
        };
        folder.save(&format!("frames/{frame}.png"), &image(U8, [320, 200, 1], value));
    }
    folder
        .run("convert frames --all-pages -o spots.tif --pixel-size 0.25um")
        .succeeds();
    folder
}

fn step(window: &mut Window, frames: usize) {
    (0..frames).for_each(|_| window.0.key_press(Key::Period));
    window.settle();
}

#[test]
fn all_objects_are_followed_and_the_plots_the_table_and_the_export_agree() {
    let (folder, mut window) = (with_spots(), Window::with(device(), [1280, 800], Options::default()));
    window
        .drop(&[folder.path("spots.tif")])
        .drag([40.0, 30.0], [61.0, 51.0])
        .click("Track them all")
        .click("Motion");
    step(&mut window, 22);
    let matches = window.0.state().matches();
    let daughters = matches.iter().filter(|found| found.parent().is_some());
    assert_eq!((matches.len(), daughters.count()), (10, 4));
    assert!(window.shows("Lineages by frame") && window.shows("Drift in x (µm): "));
    check("tracks", &window.picture());

    window
        .key(Modifiers::NONE, Key::ArrowDown)
        .key(Modifiers::NONE, Key::ArrowDown);
    let score = format!("{:.4}", matches[1].score);
    let title = format!("Score of track {}", matches[1].track().unwrap());
    assert!(window.shows(&format!("{title}: {score}")));
    window.0.get_by_label(&format!("{title} by frame")).hover();
    window.eventually(|window| window.shows("Frame 14: 0.9") || window.shows("Frame 15: 0.9"));
    assert!(window.click("Matches").shows(&score) && window.shows("Sort by x (µm)"));

    window.save("Export all pictures' matches", folder.path("tracks.csv"));
    let line = window.copied("Copy as command");
    let printed = folder
        .run(&format!("{} --pixel-size file", line.trim_start_matches("matchlight ")))
        .succeeds()
        .stdout;
    let exported = fs::read_to_string(folder.path("tracks.csv")).unwrap();
    for name in ["track", "center_x", "distance"] {
        assert_eq!(column(&exported, name), column(&printed, name), "{name}");
    }
    window.save("Export the matches", folder.path("one.csv"));
    assert_eq!(
        table(&fs::read_to_string(folder.path("one.csv")).unwrap()),
        table(&exported)[8 * 9 + 4 * 10 + 2 * 9 + 8 * 10..][..10]
    );
    window.save("Export a summary of the tracks", folder.path("summary.csv"));
    let printed = folder.run(&format!("{} --summary", line.trim_start_matches("matchlight ")));
    let exported = fs::read_to_string(folder.path("summary.csv")).unwrap();
    assert_eq!(column(&exported, "path_length"), column(&printed.stdout, "path_length"));
    assert_eq!(table(&exported).len(), 13);
}

#[test]
fn a_correction_changes_the_tracks_and_the_export_sheet_offers_them() {
    let (folder, mut window) = (with_spots(), Window::new());
    window
        .drop(&[folder.path("spots.tif")])
        .drag([40.0, 30.0], [61.0, 51.0])
        .click("Track them all");
    step(&mut window, 2);
    window.key(Modifiers::NONE, Key::ArrowDown).key(Modifiers::NONE, Key::N);
    assert!(window.shows("1 rejected") && window.0.state().matches().len() == 8);
    window.save("Export a summary of the tracks", folder.path("summary.csv"));
    let summary = fs::read_to_string(folder.path("summary.csv")).unwrap();
    let [points, durations] = ["points", "duration"].map(|name| column(&summary, name));
    let gaps = points
        .iter()
        .zip(durations)
        .map(|(points, duration)| duration + 1.0 - points);
    assert_eq!((points.len(), gaps.sum::<f64>()), (13, 1.0), "{summary}");
    window.key(Modifiers::COMMAND, Key::E).click("Tracks");
    assert!(window.shows("A row for each track"));
}

#[test]
fn a_video_is_one_entry_that_plays_and_seeks_with_its_times() {
    let (folder, mut window) = (with_spots(), Window::new());
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args([
        "-v",
        "error",
        "-r",
        "20",
        "-i",
        "frames/%d.png",
        "-pix_fmt",
        "yuv420p",
        "clip.mp4",
    ]);
    assert!(
        ffmpeg
            .current_dir(folder.path(""))
            .status()
            .expect("the tests need ffmpeg")
            .success()
    );
    window
        .drop(&[folder.path("clip.mp4")])
        .drag([40.0, 30.0], [61.0, 51.0])
        .click("Track one object");
    step(&mut window, 25);
    assert!(window.shows("30 frames, 1.25 s, found") && window.best().0 == 70);
    window.0.key_press(Key::P);
    while window.0.state().matches().first().is_none_or(|found| found.x > 50) {
        window.0.step();
    }
}

#[test]
fn an_align_step_stills_a_drift_and_its_frames_are_exported() {
    let (folder, mut window) = (Folder::new(), Window::new());
    window.sample("Follow drift").add_step("Align");
    step(&mut window, 40);
    assert!(window.shows("+10.00, "));
    check("align", &window.click("Motion").picture());
    assert!((window.0.state().matches()[0].center_x - 181.5).abs() < 0.05);
    window.export(&["Values"], folder.path("still.tif"));
    let rows = folder
        .run("match still.tif --template-box 158,90,48,46 --best")
        .succeeds()
        .stdout;
    assert!(
        table(&rows).len() == 60 && column(&rows, "center_x").iter().all(|x| (x - 181.5).abs() < 0.05),
        "{rows}"
    );
}

#[test]
fn the_background_is_subtracted_and_follows_the_files() {
    let (folder, mut window) = (with_spots(), Window::new());
    window
        .drop(&[folder.path("frames")])
        .add_step("Subtract background")
        .save("Export the values", folder.path("a.npy"));
    assert_eq!(folder.open("a.npy").value(300, 190, 0), 0.0);
    for frame in 1..30 {
        folder.save(&format!("frames/{frame}.png"), &image(U8, [320, 200, 1], |_, _, _| 5.0));
    }
    window.save("Export the values", folder.path("b.npy"));
    assert_eq!(
        folder.open("b.npy").value(300, 190, 0),
        folder.open("frames/0.png").value(300, 190, 0) - 5.0
    );
}

#[test]
fn a_template_from_a_file_gets_the_filters_but_not_the_background() {
    let folder = with_spots();
    let first = folder.open("frames/0.png");
    let spot = folder.save("spot.png", &first.crop(matchlight::Rect::new(40, 30, 21, 21)).unwrap());
    for steps in [["Median", "Subtract background"], ["Subtract background", "Median"]] {
        let mut window = Window::new();
        window.drop(&[folder.path("frames")]).drop(std::slice::from_ref(&spot));
        assert_eq!(window.add_step(steps[0]).add_step(steps[1]).count(), 9, "{steps:?}");
    }
}

#[test]
fn channels_and_a_pixel_size_are_typed_and_saved() {
    let (folder, mut window, coins) = (Folder::new(), Window::new(), coins());
    let stains = |x, y, channel| 16.0 * coins.value(if channel == 0 { x } else { 383 - x }, y, 0);
    folder.save("stains.npy", &image(U16, [384, 303, 2], stains));
    window.drop(&[folder.path("stains.npy")]).set("Pixel size", "2");
    assert!(window.shows("is not a pixel size"));
    check("two-stains", &window.set("Pixel size", "0,4 mm").picture());
    assert!(window.set("Channels", "5").shows("no channel 5"));
    window
        .set("Channels", "1")
        .drag([154.0, 102.0], [202.0, 148.0])
        .save("Save the recipe as", folder.path("r.toml"));
    assert_eq!(window.count(), 24);
    let rows = folder.run("run r.toml").succeeds().stdout;
    assert_eq!((table(&rows).len(), column(&rows, "position_x")[0]), (24, 71.0));
}
