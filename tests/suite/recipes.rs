//! Recipe files. Those in `tests/recipes` stand for what users have saved, and must open in every later release.

use std::fs;

use matchlight::Rect;

use crate::support::{Folder, coins, column, native, shape, table};

const VERSION_1: &str = include_str!("../recipes/version-1.toml");
const VERSION_2: &str = include_str!("../recipes/version-2.toml");

fn with_recipe(text: &str) -> Folder {
    let folder = Folder::new();
    fs::create_dir(folder.path("work")).unwrap();
    fs::write(folder.path("work/recipe.toml"), text).unwrap();
    folder
}

#[test]
fn a_version_1_recipe_runs_from_any_folder_and_on_other_scenes() {
    let folder = with_recipe(VERSION_1);
    let usual = folder.run("run work/recipe.toml -o slice.npy").succeeds().stdout;
    assert_eq!(
        (
            column(&usual, "x")[0],
            column(&usual, "y")[0],
            column(&usual, "x").len()
        ),
        (182.0, 102.0, 20)
    );
    assert_eq!(shape(&folder.open("slice.npy")), [40, 30, 1]);
    folder.save("moved.png", &coins().crop(Rect::new(4, 3, 380, 300)).unwrap());
    let other = folder.run("run work/recipe.toml moved.png").succeeds().stdout;
    assert_eq!((column(&other, "x")[0], column(&other, "y")[0]), (178.0, 99.0));
    assert_eq!(
        with_recipe(&format!("\u{feff}{}", VERSION_1.replace('\n', "\r\n\r\n")))
            .run("run work/recipe.toml")
            .succeeds()
            .stdout,
        usual
    );
}

#[test]
fn numbers_may_be_written_as_people_write_them() {
    let usual = with_recipe(VERSION_1).run("run work/recipe.toml").succeeds().stdout;
    let mut text = VERSION_1.to_owned();
    for (from, to) in [
        ("version = 1", "version = 1.0"),
        ("threshold = \"0.4\"", "threshold = 0.4"),
        ("size = 3,", "size = 3.0,"),
        ("percentile = 50.0", "percentile = 50"),
        ("width = 48", "width = 4.8e1"),
        ("angles = \"-2:2\"", "angles = [-2, 2.0]"),
        ("scales = \"1:1\"", "scales = 1"),
        ("kind = \"crop\"", "kind = \"Crop\""),
    ] {
        assert!(text.contains(from), "{from}");
        text = text.replacen(from, to, 1);
    }
    assert_eq!(with_recipe(&text).run("run work/recipe.toml").succeeds().stdout, usual);
}

#[test]
fn each_mistake_in_a_recipe_is_given_with_its_line_step_and_key() {
    for (from, to, words) in [
        (
            "version = 1",
            "version = 7",
            &["line 1, key `version`", "version 7", "Update Matchlight"][..],
        ),
        ("version = 1", "", &["line 1", "not a recipe"]),
        ("version = 1", "My recipe\nversion = 1", &["line 1"]),
        (
            "scene = \"photo\"",
            "scene = \"foto\"",
            &["line 2, key `scene`", "foto"],
        ),
        ("frames =", "frame =", &["line 3, key `frame`", "frames"]),
        ("../coins.png", "*.gif", &["line 3, key `frames`", "no pictures"]),
        ("../coins.png", "gone.png", &["gone.png", "no such file"]),
        (
            "path = \"../coins.png\"",
            "path = \"gone.png\"",
            &["line 8, step `photo`, key `path`", "no such file"],
        ),
        (
            "path = \"../coins.png\"",
            "",
            &["line 5, step `photo`, key `path`", "missing"],
        ),
        ("name = \"photo\"", "", &["line 5, step 1, key `name`", "missing"]),
        (
            "kind = \"filter\"",
            "kind = \"filtre\"",
            &["line 13, step `smooth`, key `kind`", "filtre", "`filter`"],
        ),
        (
            "input = \"photo\"",
            "input = \"foto\"",
            &["line 14, step `smooth`, key `input`", "no earlier step"],
        ),
        (
            "\"median\"",
            "\"medium\"",
            &["line 15, step `smooth`, key `settings.op`", "medium", "Use one of"],
        ),
        (
            "size = 3,",
            "size = 3.5,",
            &["line 15, step `smooth`, key `settings.size`", "3.5"],
        ),
        (
            "size = 3,",
            "size = 4,",
            &["line 15, step `smooth`, key `settings.size`", "odd"],
        ),
        (
            "x = 182",
            "x = 382",
            &["line 28, step `template`, key `box`", "reaches outside"],
        ),
        (
            "name = \"mask\"",
            "name = \"photo\"",
            &["line 31, step `photo`, key `name`", "two steps"],
        ),
        (
            "threshold = \"0.4\"",
            "threshold = auto",
            &["line 45, step `match`, key `threshold`"],
        ),
        (
            "overlap",
            "overlop",
            &["line 47, step `match`, key `settings.overlop`", "overlap"],
        ),
        (
            "overlap = 0.3",
            "overlap = 3",
            &["line 47, step `match`, key `settings.overlap`", "0 to 1"],
        ),
        (
            "overlap = 0.3",
            "overlap = nan",
            &["line 47, step `match`, key `settings.overlap`", "not a number"],
        ),
    ] {
        with_recipe(&VERSION_1.replacen(from, to, 1))
            .run("run work/recipe.toml")
            .fails_with(words);
    }
}

#[test]
fn one_switch_gives_a_template_from_a_file_the_cleaning_of_the_scene() {
    let recipe = |cleans: bool| {
        format!(
            r#"version = 1
        step = [
            {{ name = "scene", kind = "file", path = "../coins.png" }},
            {{ name = "negative", kind = "math", expression = "u8(255 - a)", inputs = {{ a = "scene" }} }},
            {{ name = "coin", kind = "file", path = "../coin.png" }},
            {{ name = "match", kind = "match", input = "negative", templates = ["coin"], clean_template = {cleans} }},
        ]"#
        )
    };
    let statuses = [false, true].map(|cleans| {
        let folder = with_recipe(&recipe(cleans));
        folder.save("coin.png", &coins().crop(Rect::new(80, 37, 41, 38)).unwrap());
        folder.run("run work/recipe.toml").status
    });
    assert_eq!(statuses, [1, 0]);
}

#[test]
fn a_version_2_recipe_counts_each_kind_of_picture_with_each_template() {
    let counts = with_recipe(VERSION_2)
        .run("run work/recipe.toml --counts")
        .succeeds()
        .stdout;
    let matches = table(&with_recipe(VERSION_2).run("run work/recipe.toml").succeeds().stdout);
    let names: Vec<_> = table(&counts)
        .iter()
        .map(|row| format!("{} {}", row["file"], row["template"]))
        .collect();
    let files = [&native("work/../coins.png"), "speckled", "pasted"];
    assert_eq!(
        names,
        files
            .map(|file| ["large", "small"].map(|template| format!("{file} {template}")))
            .concat()
    );
    for row in table(&counts) {
        let rows = matches
            .iter()
            .filter(|found| found["file"] == row["file"] && found["template"] == row["template"]);
        assert_eq!(rows.count().to_string(), row["count"], "{row:?}");
    }
    assert!(matches.len() > 24);
}

#[test]
fn a_recipe_keeps_its_corrections_and_its_model() {
    let folder = with_recipe(include_str!("../recipes/learned.toml"));
    let counts = folder.run("run work/recipe.toml --counts").succeeds().stdout;
    assert_eq!(
        counts,
        native("file,page,template,count,found,added,rejected\nwork/../coins.png,0,coin,23,22,1,1\n")
    );
    folder.save("row.png", &coins().crop(Rect::new(0, 88, 384, 69)).unwrap());
    fs::remove_file(folder.path("coins.png")).unwrap();
    assert_eq!(
        column(
            &folder.run("run work/recipe.toml row.png --counts").succeeds().stdout,
            "count"
        ),
        [6.0]
    );
}

/// A folder with all that release 595c8cb saved and printed, and the pictures that it worked on.
pub fn saved_by_version_2() -> Folder {
    let (folder, saved) = (Folder::new(), std::path::Path::new("tests/saved/version-2"));
    fs::create_dir(folder.path("state")).unwrap();
    for part in ["", "state"] {
        for file in fs::read_dir(saved.join(part))
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.is_file())
        {
            fs::copy(&file, folder.path(part).join(file.file_name().unwrap())).unwrap();
        }
    }
    folder
}

/// Drivers differ in the last digits.
#[track_caller]
fn assert_same_rows(printed: &str, saved: &str) {
    assert_eq!(printed.lines().count(), saved.lines().count(), "{printed}");
    for (cell, expected) in printed.split([',', '\n']).zip(saved.split([',', '\n'])) {
        match (cell.parse::<f64>(), expected.parse::<f64>()) {
            (Ok(number), Ok(expected)) => assert!((number - expected).abs() < 0.02, "{cell} for {expected}"),
            _ => assert_eq!(cell.replace('\\', "/"), expected),
        }
    }
}

#[test]
fn version_2_recipes_give_the_rows_that_they_gave_then() {
    let folder = saved_by_version_2();
    folder.run("sample keys -o keys.png").succeeds();
    folder.run("sample drift -o frames").succeeds();
    (10..60).for_each(|frame| fs::remove_file(folder.path(&format!("frames/frame{frame}.png"))).unwrap());
    // The object that was added lies outside the recipe's limit, which now holds for it too.
    let saved = |name: &str| {
        let rows = fs::read_to_string(folder.path(&format!("{name}.csv"))).unwrap();
        rows.split_inclusive('\n')
            .filter(|row| !row.contains(",added,"))
            .collect::<String>()
    };
    assert_same_rows(&folder.run("run shape.toml").succeeds().stdout, &saved("shape"));
    // A frame's rows now come best first, and objects that reach the threshold later have tracks too.
    let tracked = folder.run("run tracked.toml").succeeds().stdout;
    let mut lines: Vec<_> = tracked
        .lines()
        .filter_map(|line| line.rsplit_once(','))
        .map(|(old, _parent)| old)
        .collect();
    lines.retain(|line| [",track", ",1", ",2", ",3"].iter().any(|end| line.ends_with(end)));
    lines[1..].sort_by_key(|line| (line.split(',').next(), line.chars().last()));
    assert_same_rows(&(lines.join("\n") + "\n"), &saved("tracked"));
    // A model scores the top of each peak and sees no mirror image beyond the edge, unlike in that release. So its
    // objects are the same, but not their scores.
    let (learned, then) = (
        folder.run("run learned.toml --rejected").succeeds().stdout,
        saved("learned"),
    );
    assert_eq!(table(&learned).len(), table(&then).len(), "{learned}");
    for row in table(&then) {
        let is_same = |other: &&std::collections::HashMap<String, String>| {
            let shift = |key: &str| (other[key].parse::<f64>().unwrap() - row[key].parse::<f64>().unwrap()).abs();
            ["template", "origin", "width", "height"]
                .iter()
                .all(|&key| other[key] == row[key])
                && shift("center_x").hypot(shift("center_y")) < 1.0
        };
        assert_eq!(
            table(&learned).iter().filter(is_same).count(),
            1,
            "{row:?} in {learned}"
        );
    }

    let recipe = fs::read_to_string(folder.path("learned.toml")).unwrap();
    fs::write(folder.path("wider.toml"), recipe.replace("from = 100.0", "from = 80.0")).unwrap();
    assert!(folder.run("run wider.toml").succeeds().stdout.contains(",added,"));

    // The saved models serve whether or not their picture is there.
    folder.save("copy.tif", &coins());
    let with_picture = folder.run("run learned.toml copy.tif").succeeds().stdout;
    fs::remove_file(folder.path("coins.png")).unwrap();
    let as_saved = folder.run("run learned.toml copy.tif").succeeds();
    assert!(as_saved.stderr.contains("the model that was saved") && table(&with_picture).len() > 20);
    assert_same_rows(&as_saved.stdout, &with_picture);
}

#[test]
fn a_version_3_match_has_a_key_for_each_stage_and_only_its_finders_settings() {
    let run = |stages: &str| {
        let steps = r#"version = 3
[[step]]
name = "photo"
kind = "file"
path = "../coins.png"
[[step]]
name = "coin"
kind = "crop"
input = "photo"
box = { x = 182, y = 102, width = 48, height = 46 }
[[step]]
name = "count"
kind = "match"
input = "photo"
templates = ["coin"]"#;
        with_recipe(&format!("{steps}\n{stages}")).run("run work/recipe.toml")
    };
    let all = run("select.threshold = 0.4\nmeasure.means = true").succeeds().stdout;
    let upper = column(&all, "y")
        .into_iter()
        .filter(|&y| y <= 150.0)
        .collect::<Vec<_>>();
    let kept = run("select.threshold = 0.4\nkeep = [{ column = \"y\", from = 0, to = 150 }]")
        .succeeds()
        .stdout;
    assert!(upper.len() == 12 && column(&kept, "y") == upper && column(&all, "mean_0").len() == 24);
    for (stages, words) in [
        (
            "find.learned = { angles = 30 }",
            &["line 16, step `count`, key `find.learned.angles`", "`region`"][..],
        ),
        (
            "find.correlation.polarity = \"any\"",
            &["key `find.correlation.polarity`"],
        ),
        (
            "find.shape.contrast = 7",
            &["line 16, step `count`, key `find.shape.contrast`", "0.01 to 1"],
        ),
        ("find.outline = {}", &["key `find`", "`shape`"]),
        (
            "select.overlap = 3",
            &["line 16, step `count`, key `select.overlap`", "0 to 1"],
        ),
        ("settings.threshold = 0.4", &["key `settings`", "`select`"]),
        (
            "keep = [{ column = \"area\", from = 0, to = 1 }]",
            &["key `keep`", "Outline the matches"],
        ),
        (
            "keep = [{ column = \"size\", from = 0, to = 1 }]",
            &["key `keep[0].column`", "not a column"],
        ),
    ] {
        run(stages).fails_with(words);
    }
}

#[test]
fn a_saved_division_of_integers_still_truncates() {
    let folder = Folder::new();
    let steps = "
        [[step]]\nname = 'coins'\nkind = 'file'\npath = 'coins.png'
        [[step]]\nname = 'half'\nkind = 'math'\nexpression = '(a - a + 7) / 2'\ninputs = { a = 'coins' }";
    for (version, expected) in [(1, 3.0), (2, 3.0), (3, 3.5)] {
        fs::write(folder.path("r.toml"), format!("version = {version}{steps}")).unwrap();
        folder.run("run r.toml -o out.npy").succeeds();
        assert_eq!(folder.open("out.npy").value(0, 0, 0), expected, "version {version}");
    }
}
