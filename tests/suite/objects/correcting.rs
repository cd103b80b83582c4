//! Marks on outlined objects, and models that are saved with them.

use std::fs;

use matchlight::SampleType::U8;

use super::{FIRST, cover, with_discs};
use crate::counting::{centres, has_one_near};
use crate::support::{column, image, normal};

#[test]
fn a_click_adds_an_outline_or_rejects_one() {
    let folder = with_discs();
    let line = format!("match discs.png {FIRST} --remove 200,40 --add 280,200 --redraw 96,96,49,49 --measure");
    let strict = folder.run(&format!("{line} --threshold 0.9999")).succeeds().stdout;
    let (found, areas) = (centres(&strict), column(&strict, "area"));
    let area_near = |x: f64, y: f64| areas[found.iter().position(|at| (at[0] - x).hypot(at[1] - y) < 1.0).unwrap()];
    assert!((area_near(280.0, 200.0) / 1963.0 - 1.0).abs() < 0.02, "{strict}");
    // Twelve pixels lie exactly on the rim of this one.
    assert!((889.0..=901.0).contains(&area_near(120.0, 120.0)), "{strict}");

    let usual = centres(&folder.run(&line).succeeds().stdout);
    assert!(
        usual.len() == 11 && !has_one_near(&usual, [200.0, 40.0], 9.0),
        "{usual:?}"
    );
}

#[test]
fn a_box_joins_two_that_touch_and_another_splits_them_again() {
    let (folder, mut random) = (with_discs(), fastrand::Rng::with_seed(1));
    let picture = image(U8, [256, 96, 1], |x, y, _| {
        let covered = [40.0, 140.0, 180.0].map(|left| cover([x, y], [left, 40.0], [23.0; 2]));
        50.0 + 130.0 * covered.into_iter().fold(0.0, f64::max) + 5.0 * normal(&mut random)
    });
    folder.save("pair.png", &picture);
    let (both, left) = ("--redraw 113,13,95,55", "--redraw 115,15,46,51");
    for (boxes, expected) in [
        (both.into(), &[40.0, 160.0][..]),
        (format!("{both} {left}"), &[40.0, 140.0, 180.0]),
    ] {
        let rows = folder
            .run(&format!("match pair.png {FIRST} {boxes} --measure --labels labels.npy"))
            .stdout;
        let found = centres(&rows);
        assert!(
            found.len() == expected.len() && expected.iter().all(|&x| has_one_near(&found, [x, 40.0], 2.5)),
            "{rows}"
        );
        let labelled = folder.open("labels.npy").values().filter(|&label| label > 0.0).count();
        assert_eq!(
            column(&rows, "area").iter().sum::<f64>(),
            labelled as f64,
            "outlines share no pixel"
        );
    }
}

#[test]
fn a_saved_model_gives_the_same_rows_once_its_examples_are_gone() {
    let folder = with_discs();
    fs::copy(folder.path("discs.png"), folder.path("copy.png")).unwrap();
    let first = folder
        .run(&format!(
            "match discs.png {FIRST} --remove 200,40 --measure --save-recipe r.toml"
        ))
        .succeeds();
    fs::remove_file(folder.path("discs.png")).unwrap();
    let again = folder.run("run r.toml copy.png").succeeds();
    assert!(again.stderr.contains("the model that was saved"), "{again:?}");
    for name in ["score", "center_x", "area"] {
        assert_eq!(column(&again.stdout, name), column(&first.stdout, name));
    }

    let text = fs::read_to_string(folder.path("r.toml")).unwrap();
    for (changed, cause) in [
        (text.replace("sam2.1-hiera-tiny", "sam3"), "sam2.1-hiera-tiny"),
        (text.replace("rings = \"", "rings = \"AAAAAAAA"), "damaged"),
    ] {
        fs::write(folder.path("changed.toml"), changed).unwrap();
        folder.run("run changed.toml copy.png").fails_with(&[cause]);
    }
}
