//! What is found from a box, and how large it is said to be.

use std::f64::consts::PI;

use matchlight::SampleType::{F32, U8};
use matchlight::{MatchSettings, Method, Recipe, Rect};

use super::{FIRST, cover, discs, planted, with_discs};
use crate::counting::{COIN, centres};
use crate::support::{column, gpu, image, noise, normal, table};

#[track_caller]
fn assert_has_every_disc(rows: &str, within: f64) {
    let (found, areas) = (centres(rows), column(rows, "area"));
    assert_eq!(found.len(), 12, "{rows}");
    for (centre, radius) in planted() {
        let index = found
            .iter()
            .position(|at| (at[0] - centre[0]).hypot(at[1] - centre[1]) < within)
            .unwrap();
        let measured = (areas[index] / PI).sqrt();
        assert!(
            (measured / radius - 1.0).abs() < 0.01,
            "a radius of {radius} is {measured}"
        );
    }
}

#[test]
fn each_object_has_its_own_size_and_the_library_the_labels_and_the_rows_agree() {
    let folder = with_discs();
    let outcome = folder
        .run(&format!("match discs.png {FIRST} --measure --labels labels.npy"))
        .succeeds();
    assert_has_every_disc(&outcome.stdout, 0.2);
    assert!(
        column(&outcome.stdout, "mean_0")
            .iter()
            .all(|mean| (170.0..182.0).contains(mean))
    );

    let mut settings = MatchSettings::default();
    settings.method = Method::Objects;
    let recipe = Recipe::from_boxes(&discs(), &[Rect::new(12, 12, 56, 56)], &settings);
    let frame = gpu().run(&recipe).unwrap().next().unwrap().unwrap();
    let labels = folder.open("labels.npy");
    assert_eq!(frame.labels().unwrap(), labels);
    for (found, area) in frame.matches.iter().zip(column(&outcome.stdout, "area")) {
        let outline = frame.outline(found).unwrap();
        assert_eq!(
            (outline.area() as f64, outline.centroid()),
            (area, [found.center_x, found.center_y])
        );
        assert_eq!(
            labels.values().filter(|&label| label == f64::from(found.id)).count() as f64,
            area
        );
    }
}

#[test]
fn another_methods_matches_get_their_own_sizes_and_a_maximum_comes_after_the_limits() {
    let folder = with_discs();
    let line = "match discs.png --template-box 12,12,56,56 --threshold 0.4 --outlines --measure";
    let all = folder.run(line).succeeds().stdout;
    // A match keeps its own centre, and the template fits a larger disc best off its middle.
    assert_has_every_disc(&all, 8.0);
    let large: Vec<_> = column(&all, "area")
        .into_iter()
        .filter(|area| *area >= 2000.0)
        .collect();
    let kept = folder.run(&format!("{line} --keep area=2000: --max 2")).stdout;
    assert_eq!((large.len(), column(&kept, "area")), (3, large[..2].to_vec()));
}

#[test]
fn other_pictures_count_by_their_own_content_and_unrelated_ones_count_none() {
    let (folder, original, mut random) = (with_discs(), discs(), fastrand::Rng::with_seed(2));
    let has_no_data = |x: u32, y: u32| x + 8 * y < 70 || Rect::new(150, 74, 24, 10).contains(x, y);
    let holed = |mark| {
        image(F32, [320, 240, 1], |x, y, _| {
            if has_no_data(x, y) {
                mark
            } else {
                original.value(x, y, 0)
            }
        })
    };
    let (grain, mut ground) = (noise(U8, [200, 160, 1], 1), || 50.0 + 5.0 * normal(&mut random));
    let scenes = [
        ("nan.npy", holed(f64::NAN), 12.0),
        ("marked.npy", holed(-9999.0), 12.0),
        (
            "one.png",
            image(U8, [200, 160, 1], |x, y, _| {
                ground() + 130.0 * cover([x, y], [90.0, 70.0], [22.0; 2])
            }),
            1.0,
        ),
        ("empty.png", image(U8, [200, 160, 1], |_, _, _| ground()), 0.0),
        ("flat.png", image(U8, [200, 160, 1], |_, _, _| 9.0), 0.0),
        ("line.png", image(U8, [200, 1, 1], |_, _, _| ground()), 0.0),
        (
            "wall.png",
            image(U8, [200, 160, 1], |x, y, _| {
                grain.value(x, y, 0) / 12.0
                    + if y % 32 < 5 || (x + y / 32 * 35) % 70 < 5 {
                        190.0
                    } else {
                        80.0
                    }
            }),
            0.0,
        ),
    ];
    let mut line = "match discs.png".to_owned();
    for (name, picture, _) in &scenes {
        folder.save(name, picture);
        line = format!("{line} {name}");
    }
    let counts = column(&folder.run(&format!("{line} {FIRST} --counts")).stdout, "count");
    assert_eq!(counts[1..], scenes.map(|scene| scene.2));
}

#[test]
fn objects_keep_their_outlines_on_their_tracks() {
    let (folder, discs) = (with_discs(), discs());
    folder.save(
        "later.png",
        &image(U8, [320, 240, 1], |x, y, _| discs.value(x.saturating_sub(3), y, 0)),
    );
    let rows = folder
        .run(&format!("match discs.png later.png {FIRST} --measure --track-all"))
        .succeeds()
        .stdout;
    let [tracks, across, areas] = ["track", "center_x", "area"].map(|name| column(&rows, name));
    let count = tracks.len() / 2;
    for later in count..2 * count {
        let first = tracks[later] as usize - 1;
        assert!(
            first < count && (across[later] - across[first] - 3.0).abs() < 0.5,
            "{rows}"
        );
        assert!((areas[later] / areas[first] - 1.0).abs() < 0.05, "{rows}");
    }
    assert!(count > 5, "{rows}");
}

#[test]
fn a_file_serves_as_the_example() {
    let folder = with_discs();
    folder.save(
        "coin.png",
        &folder.open("coins.png").crop(Rect::new(182, 102, 48, 46)).unwrap(),
    );
    assert_eq!(
        table(&folder.run("match coins.png -t coin.png --method objects").stdout).len(),
        24
    );
}

#[test]
fn kinds_go_by_their_looks_and_a_long_object_is_not_cut_by_its_window() {
    let (folder, mut random) = (with_discs(), fastrand::Rng::with_seed(1));
    let rods = [(60.0, 40.0, 44.0), (250.0, 40.0, 50.0), (190.0, 200.0, 150.0)];
    let berries = [(50.0, 0), (130.0, 1), (210.0, 0), (290.0, 1), (350.0, 0)];
    let picture = image(U8, [384, 256, 3], |x, y, channel| {
        let rod: f64 = rods
            .iter()
            .map(|&(left, top, length)| cover([x, y], [left, top], [length, 14.0]))
            .sum();
        let of_colour = berries.iter().filter(|berry| berry.1 == channel);
        let berry: f64 = of_colour.map(|berry| cover([x, y], [berry.0, 120.0], [22.0; 2])).sum();
        50.0 + 140.0 * (rod + berry) + 5.0 * normal(&mut random)
    });
    folder.save("mixed.png", &picture);
    let boxes = "--template-box red=24,94,53,53 --template-box green=104,94,53,53 --template-box rod=12,22,97,37";
    // The long rod is so unlike its example that it is only a near miss.
    let rows = table(
        &folder
            .run(&format!("match mixed.png {boxes} --method objects --threshold 0.2"))
            .stdout,
    );
    let widths = |kind: &str| {
        let mut widths: Vec<u32> = rows
            .iter()
            .filter(|row| row["template"] == kind)
            .map(|row| row["width"].parse().unwrap())
            .collect();
        widths.sort_unstable();
        widths
    };
    assert_eq!(
        ["red", "green", "rod"].map(|kind| widths(kind).len()),
        [3, 2, 3],
        "{rows:?}"
    );
    assert!(widths("rod")[2].abs_diff(300) < 9, "{rows:?}");
}

#[test]
fn what_cannot_be_done_is_refused_before_any_work() {
    let folder = with_discs();
    folder.save("large.png", &noise(U8, [3000, 3000, 1], 1));
    let run = |line: &str| folder.run(&format!("match {line}"));
    run("large.png --template-box 9,9,12,12 --method objects")
        .fails_with(&["196 of the network's tiles", "limit is 128"]);
    run(&format!("discs.png {FIRST} --track")).fails_with(&["Track them all"]);
    run(&format!("discs.png {FIRST} --region 300,0,99,99")).fails_with(&["search region"]);
    run(&format!("coins.png {COIN} --redraw 1,1,9,9")).fails_with(&["--method objects"]);
}

mod wide {
    use super::*;

    #[test]
    fn objects_on_the_seams_of_tiles_are_found_once_and_whole() {
        let (folder, mut random) = (with_discs(), fastrand::Rng::with_seed(1));
        let centre = |index: u32| [40.0 + 59.0 * f64::from(index), 50.0 + 55.0 * f64::from(index % 2)];
        let picture = image(U8, [2200, 160, 1], |x, y, _| {
            let covered: f64 = (0..37).map(|index| cover([x, y], centre(index), [23.0; 2])).sum();
            50.0 + 130.0 * covered + 5.0 * normal(&mut random)
        });
        folder.save("strip.png", &picture);
        let rows = folder
            .run("match strip.png --template-box 12,22,56,56 --method objects --measure")
            .stdout;
        let diameters = column(&rows, "diameter");
        assert!(
            diameters.len() == 37 && diameters.iter().all(|diameter| (diameter / 46.0 - 1.0).abs() < 0.03),
            "{diameters:?}"
        );
    }
}
