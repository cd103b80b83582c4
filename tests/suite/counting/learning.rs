//! Several examples, several kinds, and models.

use std::fs;

use matchlight::SampleType::{F32, U8};
use matchlight::{MatchSettings, Recipe, Rect};

use super::{COIN, berries, berry_box, berry_places, centres, has_one_near};
use crate::support::{Folder, cat, coins, column, data, gpu, image, small_gpu, table};

const THREE_COINS: &str = "--template-box 182,102,48,46 --template-box 76,35,49,44 --template-box 271,235,60,58";

#[test]
fn several_examples_list_each_object_once() {
    let folder = Folder::new();
    for flags in ["--threshold auto", "--threshold 0.45", "--learn"] {
        let listed = centres(
            &folder
                .run(&format!("match coins.png {THREE_COINS} {flags}"))
                .succeeds()
                .stdout,
        );
        assert!(
            listed.len() == 24 && listed.iter().all(|&centre| has_one_near(&listed, centre, 30.0)),
            "{flags}: {listed:?}"
        );
    }
}

#[test]
fn the_library_learns_what_the_command_does_on_any_device() {
    let expected = centres(
        &Folder::new()
            .run(&format!("match coins.png {THREE_COINS} --learn"))
            .succeeds()
            .stdout,
    );
    let mut settings = MatchSettings::default();
    settings.learn = true;
    let boxes = [
        Rect::new(182, 102, 48, 46),
        Rect::new(76, 35, 49, 44),
        Rect::new(271, 235, 60, 58),
    ];
    for gpu in [gpu(), small_gpu()] {
        let frame = gpu
            .run(&Recipe::from_boxes(&coins(), &boxes, &settings))
            .unwrap()
            .next()
            .unwrap()
            .unwrap();
        assert_eq!(frame.matches.len(), expected.len());
        assert!(
            frame
                .matches
                .iter()
                .all(|found| has_one_near(&expected, [found.center_x, found.center_y], 0.01))
        );
    }
    assert_eq!(
        gpu()
            .find(&coins(), &coins().crop(boxes[0]).unwrap(), &settings)
            .unwrap()
            .len(),
        24
    );
}

#[test]
fn a_saved_model_counts_other_pictures_without_the_first() {
    let folder = Folder::new();
    folder.save("rows.png", &coins().crop(Rect::new(0, 88, 384, 140)).unwrap());
    folder.save("blank.png", &image(U8, [200, 150, 1], |_, _, _| 60.0));
    folder
        .run(&format!(
            "match coins.png {THREE_COINS} --learn --save-recipe coins.toml"
        ))
        .succeeds();
    let before = folder.run("run coins.toml rows.png blank.png").succeeds().stdout;
    fs::remove_file(folder.path("coins.png")).unwrap();
    let after = folder.run("run coins.toml rows.png blank.png").succeeds();
    assert!(table(&before).len() == 12 && after.stdout == before, "{after:?}");
    assert!(after.stderr.contains("coins.png is missing"), "{after:?}");

    let text = fs::read_to_string(folder.path("coins.toml")).unwrap();
    fs::write(
        folder.path("coins.toml"),
        text.replace("weights = \"", "weights = \"AAAA"),
    )
    .unwrap();
    folder
        .run("run coins.toml rows.png")
        .fails_with(&["weights", "damaged"]);
}

#[test]
fn a_saved_model_serves_as_saved_once_its_picture_has_been_replaced() {
    let folder = Folder::new();
    fs::copy(folder.path("coins.png"), folder.path("latest.png")).unwrap();
    folder
        .run(&format!("match latest.png {THREE_COINS} --learn --save-recipe r.toml"))
        .succeeds();
    let before = folder.run("run r.toml coins.png").succeeds();
    assert!(!before.stderr.contains("saved"), "{before:?}");
    folder.save("latest.png", &cat());
    let after = folder.run("run r.toml coins.png").succeeds();
    assert!(
        after.stdout == before.stdout && after.stderr.contains("latest.png has changed"),
        "{after:?}"
    );
}

#[test]
fn examples_of_several_sizes_find_all_of_those_sizes() {
    let radius = |index: u32| 5.0 * 1.07_f64.powi((index * 7 % 20) as i32);
    let discs = image(U8, [300, 240, 1], |x, y, _| {
        let distance = (f64::from(x % 60) - 30.0).hypot(f64::from(y % 60) - 30.0);
        70.0 + 130.0 * (radius(y / 60 * 5 + x / 60) - distance).clamp(0.0, 1.0)
    });
    let folder = Folder::new();
    folder.save("discs.png", &discs);
    // The smallest disc is the first, and the largest is the third of the last row.
    let line = "match discs.png --template-box 24,24,13,13 --template-box 129,189,43,43 --learn";
    let rows = folder.run(line).succeeds().stdout;
    assert_eq!(table(&rows).len(), 20, "{rows}");
    for ([x, y], width) in centres(&rows).into_iter().zip(column(&rows, "width")) {
        let expected = 2.4 * radius(y as u32 / 60 * 5 + x as u32 / 60);
        assert!(
            (width / expected).ln().abs() < 0.35,
            "{width} for {expected} at {x},{y}"
        );
    }
}

#[test]
fn each_kind_gets_its_own_count() {
    let folder = Folder::new();
    folder.save("berries.png", &berries());
    for flags in ["--threshold auto", "--learn"] {
        let line = format!(
            "match berries.png --template-box ripe={} --template-box green={} {flags}",
            berry_box(1),
            berry_box(0)
        );
        let counts = folder.run(&format!("{line} --counts")).succeeds().stdout;
        assert_eq!(
            counts, "file,page,template,count\nberries.png,0,ripe,20\nberries.png,0,green,10\n",
            "{flags}"
        );
        let added = folder
            .run(&format!("{line} --add green=310,10 --counts"))
            .succeeds()
            .stdout;
        assert_eq!(column(&added, "added"), [0.0, 1.0], "{flags}");
    }
}

#[test]
fn rejecting_a_few_of_one_colour_teaches_it_for_all_pictures() {
    let folder = Folder::new();
    folder.save("berries.png", &berries());
    folder.save("other.png", &berries());
    let removals: Vec<_> = berry_places()
        .step_by(3)
        .take(2)
        .map(|[x, y]| format!("--remove {x},{y}"))
        .collect();
    let line = format!(
        "match berries.png other.png --template-box {} --learn --counts",
        berry_box(1)
    );
    let counts = folder.run(&format!("{line} {}", removals.join(" "))).succeeds().stdout;
    assert_eq!(column(&counts, "count"), [20.0, 20.0]);
}

#[test]
fn things_are_found_at_any_angle() {
    let turn = |index: u32| f64::from(index) * 0.7;
    let rods = image(U8, [420, 300, 1], |x, y, _| {
        let (sin, cos) = turn(y / 60 * 7 + x / 60).sin_cos();
        let (x, y) = (f64::from(x % 60) - 29.5, f64::from(y % 60) - 29.5);
        if (x * cos + y * sin).abs() < 16.0 && (y * cos - x * sin).abs() < 6.0 {
            200.0
        } else {
            70.0
        }
    });
    let folder = Folder::new();
    folder.save("rods.png", &rods);
    let listed = centres(
        &folder
            .run("match rods.png --template-box 10,20,40,20 --learn")
            .succeeds()
            .stdout,
    );
    let is_found = |index: u32| has_one_near(&listed, [index % 7, index / 7].map(|at| f64::from(60 * at) + 29.5), 5.0);
    assert!(listed.len() == 35 && (0..35).all(is_found), "{listed:?}");
}

#[test]
fn gaps_and_the_scale_of_a_float_picture_change_nothing() {
    let (folder, photograph) = (Folder::new(), coins());
    for (gain, offset) in [(1e-25, 0.0), (1e25, 0.0), (40.0, 1e6)] {
        let value = |x, y, _| {
            if (x * 7 + y * 13) % 997 == 0 {
                f64::NAN
            } else {
                offset + gain * photograph.value(x, y, 0)
            }
        };
        folder.save("float.npy", &image(F32, [384, 303, 1], value));
        let rows = folder
            .run(&format!("match float.npy {THREE_COINS} --learn"))
            .succeeds()
            .stdout;
        assert_eq!(table(&rows).len(), 24, "{gain}");
    }
}

#[test]
fn what_cannot_be_learned_says_why() {
    let folder = Folder::new();
    folder.save("flat.png", &image(U8, [99, 77, 1], |_, _, _| 60.0));
    folder.save("tiny.png", &cat().crop(Rect::new(160, 100, 9, 8)).unwrap());
    folder
        .run("match flat.png --template-box 5,5,20,20 --learn")
        .fails_with(&["flat", "nothing to learn"]);
    folder
        .run("match coins.png --template-box 5,5,2,20 --learn")
        .fails_with(&["2×20", "too small"]);
    folder
        .run("match coins.png --template-box 370,5,20,20 --learn")
        .fails_with(&["reaches outside"]);
    folder
        .run(&format!("match coins.png {COIN} --learn --track"))
        .fails_with(&["tracking", "Choose one"]);
    assert!(
        folder
            .run(&format!("match coins.png {COIN} --learn --angles 0:90"))
            .succeeds()
            .stderr
            .contains("no effect")
    );
    assert_eq!(
        table(
            &folder
                .run("match tiny.png --template-box 0,0,9,8 --learn --best")
                .succeeds()
                .stdout
        )
        .len(),
        1
    );
}

#[test]
#[cfg_attr(not(has_test_data), ignore = "needs the test data")]
fn rejecting_the_other_buttons_leaves_the_active_one() {
    let folder = Folder::new();
    for (from, to) in [
        ("screen.png", "screen.png"),
        ("screen.png", "later.png"),
        ("active.png", "active.png"),
    ] {
        fs::copy(data("field/button-states").join(from), folder.path(to)).unwrap();
    }
    let rows = folder
        .run("match screen.png later.png -t active.png --learn --remove 123,25 --remove 203,25")
        .succeeds()
        .stdout;
    let files: Vec<_> = table(&rows).iter().map(|row| row["file"].clone()).collect();
    assert_eq!(files, ["screen.png", "later.png"], "{rows}");
    assert!(column(&rows, "x").iter().all(|x| (x - 10.0).abs() <= 2.0), "{rows}");
}
