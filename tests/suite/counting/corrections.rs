//! Adding, rejecting and leaving out, and limits on means.

use std::fs;

use super::{COIN, berries, berry_box, centres, has_one_near};
use matchlight::SampleType::U8;

use crate::support::{Folder, coins, column, image, table};

fn origins(rows: &str) -> [usize; 3] {
    ["found", "added", "rejected"].map(|origin| table(rows).iter().filter(|row| row["origin"] == origin).count())
}

#[test]
fn an_added_object_snaps_to_its_peak_and_a_rejected_one_is_counted_apart() {
    let folder = Folder::new();
    let all = centres(
        &folder
            .run(&format!("match coins.png {COIN} --threshold auto"))
            .succeeds()
            .stdout,
    );
    let [x, y] = all[23];
    let line = format!(
        "match coins.png {COIN} --threshold 0.75 --add {},{} --remove 340,120",
        x + 4.0,
        y - 3.0
    );
    let rows = folder.run(&line).succeeds().stdout;
    assert_eq!(origins(&rows), [7, 1, 0]);
    assert!(has_one_near(&centres(&rows), all[23], 1.0) && !has_one_near(&centres(&rows), [337.0, 125.0], 20.0));
    assert_eq!(
        origins(&folder.run(&format!("{line} --rejected")).succeeds().stdout),
        [7, 1, 1]
    );
    let counts = folder.run(&format!("{line} --counts")).succeeds().stdout;
    assert_eq!(
        counts,
        "file,page,template,count,found,added,rejected\ncoins.png,0,coins.png,8,7,1,1\n"
    );
}

#[test]
fn corrections_hold_under_any_settings_and_count_nothing_twice() {
    let folder = Folder::new();
    for settings in [
        "--threshold 0.9",
        "--threshold auto",
        "--threshold 0.45 --overlap 0.1",
        "--learn",
        "--method sqdiff --max 30",
    ] {
        let line = format!("match coins.png {COIN} {settings} --add 44,54 --add 45,55 --add 100,150 --remove 206,124");
        let listed = centres(&folder.run(&line).succeeds().stdout);
        assert!(
            has_one_near(&listed, [44.0, 54.0], 14.0) && has_one_near(&listed, [100.0, 150.0], 14.0),
            "{settings}"
        );
        assert!(!has_one_near(&listed, [206.0, 124.0], 10.0), "{settings}");
    }
}

fn brighter_coins() -> matchlight::Image {
    let coins = coins();
    image(U8, [384, 303, 1], |x, y, _| coins.value(x, y, 0) + 1.0)
}

#[test]
fn corrections_follow_a_pictures_content_and_those_that_fit_none_are_reported() {
    let folder = Folder::new();
    folder
        .run(&format!("match coins.png {COIN} --remove 206,124 --save-recipe r.toml"))
        .succeeds();
    fs::create_dir(folder.path("elsewhere")).unwrap();
    fs::copy(folder.path("coins.png"), folder.path("elsewhere/renamed.png")).unwrap();
    folder.save("other.png", &brighter_coins());
    let both = folder
        .run("run r.toml elsewhere/renamed.png other.png --counts")
        .succeeds();
    assert!(
        column(&both.stdout, "count") == [23.0, 24.0] && both.stderr.is_empty(),
        "{both:?}"
    );
    let other = folder.run("run r.toml other.png --counts").succeeds();
    assert!(
        other.stderr.contains("made in coins.png fit none of these pictures"),
        "{other:?}"
    );

    folder.save("coins.png", &brighter_coins());
    let replaced = folder
        .run("run r.toml coins.png elsewhere/renamed.png --counts")
        .succeeds();
    assert_eq!(column(&replaced.stdout, "count"), [24.0, 23.0]);
    assert!(
        replaced.stderr.contains("coins.png has changed since it was corrected"),
        "{replaced:?}"
    );
}

#[test]
fn marks_belong_to_the_first_scene_and_exclusions_to_all() {
    let folder = Folder::new();
    folder.save("copy.png", &brighter_coins());
    let flags = "--threshold auto --exclude 0,0,384,88 --remove 206,124 --counts --save-recipe count.toml";
    let counts = folder
        .run(&format!("match coins.png copy.png {COIN} {flags}"))
        .succeeds()
        .stdout;
    assert_eq!(column(&counts, "count"), [17.0, 18.0]);
    assert_eq!(folder.run("run count.toml --counts").succeeds().stdout, counts);
    assert_eq!(
        column(
            &folder
                .run("run count.toml copy.png ./coins.png --counts")
                .succeeds()
                .stdout,
            "count"
        ),
        [18.0, 17.0]
    );
}

#[test]
fn a_correction_that_cannot_apply_says_so() {
    let folder = Folder::new();
    let run = |flags: &str| folder.run(&format!("match coins.png {COIN} {flags}"));
    run("--add 900,20").fails_with(&["900,20", "outside the 384×303"]);
    run("--add 12").fails_with(&["not a place", "120,85"]);
    run("--add nan,3").fails_with(&["not a place"]);
    run("--add medal=44,54").fails_with(&["medal", "coins.png"]);
    run("--keep-mean 2=0:9").fails_with(&["channel 2", "last is 0"]);
    run("--keep-mean 0=9:0").fails_with(&["not a limit"]);
    assert!(
        run("--remove 3,3")
            .succeeds()
            .stderr
            .contains("nothing is found at 3,3")
    );
}

#[test]
fn a_limit_on_a_mean_keeps_one_colour() {
    let folder = Folder::new();
    folder.save("berries.png", &berries());
    let line = format!("match berries.png --template-box {} --grey", berry_box(1));
    let all = folder.run(&format!("{line} --means")).succeeds().stdout;
    let green = folder.run(&format!("{line} --keep-mean 1=110:255")).succeeds().stdout;
    assert_eq!((table(&all).len(), table(&green).len()), (30, 10));
    assert!(
        table(&green)
            .iter()
            .all(|row| table(&all).contains(row) && row["mean_3"].is_empty())
    );
}

#[test]
fn the_maximum_and_the_best_come_after_exclusions_and_limits() {
    let folder = Folder::new();
    let listed = |flags: String| centres(&folder.run(&format!("match coins.png {COIN} {flags}")).succeeds().stdout);
    for conditions in [
        "--keep-mean 0=135:255",
        "--exclude 0,0,384,230",
        "--exclude 0,0,384,90 --keep-mean 0=0:120",
    ] {
        for (all, few, count) in [
            ("--threshold 0.4", "--threshold 0.4 --max 3", 3),
            ("--threshold 0.4", "--best", 1),
            ("--threshold auto", "--max 2", 2),
            ("--method sqdiff --threshold 1e12", "--method sqdiff --best", 1),
            ("--angles -5:5 --threshold 0.4", "--angles -5:5 --best", 1),
        ] {
            let (all, few) = (
                listed(format!("{conditions} {all}")),
                listed(format!("{conditions} {few}")),
            );
            assert!(
                few.len() == count && few.iter().all(|&centre| has_one_near(&all[..count], centre, 1.0)),
                "{conditions}: {few:?} of {all:?}"
            );
        }
    }
    assert_eq!(listed("--keep-mean 0=135:255 --threshold 0.4 --max 9".into()).len(), 5);
    let nowhere = folder.run(&format!("match coins.png {COIN} --exclude 0,0,384,303 --best"));
    assert_eq!((nowhere.status, table(&nowhere.stdout).len()), (1, 0));
}

#[test]
fn a_region_and_a_limit_apply_to_what_is_added() {
    let folder = Folder::new();
    let run = |flags: &str| {
        folder
            .run(&format!(
                "match coins.png {COIN} --threshold 0.99 --add 44,124 --add 44,54 {flags}"
            ))
            .succeeds()
    };
    let means = column(&run("--means").stdout, "mean_0");
    assert_eq!(means.len(), 3);
    let in_region = run("--region 0,90,384,80");
    assert_eq!(origins(&in_region.stdout), [1, 1, 0]);
    assert!(in_region.stderr.contains("outside the region"), "{}", in_region.stderr);
    let limited = run(&format!("--keep-mean 0={}:{}", means[0] - 0.01, means[0] + 0.01));
    assert_eq!(origins(&limited.stdout), [1, 0, 0]);
}
