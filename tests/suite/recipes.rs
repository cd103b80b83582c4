//! Recipe files. Those in `tests/recipes` stand for what users have saved, and must open in every later release.

use std::fs;

use matchlight::Rect;

use crate::support::{Folder, coins, column, shape, table};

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
    let own = folder.run("run work/recipe.toml -o slice.npy").succeeds().stdout;
    assert_eq!((column(&own, "x")[0], column(&own, "y")[0], column(&own, "x").len()), (182.0, 102.0, 20));
    assert_eq!(shape(&folder.open("slice.npy")), [40, 30, 1]);
    folder.save("moved.png", &coins().crop(Rect::new(4, 3, 380, 300)).unwrap());
    let other = folder.run("run work/recipe.toml moved.png").succeeds().stdout;
    assert_eq!((column(&other, "x")[0], column(&other, "y")[0]), (178.0, 99.0));
    assert_eq!(
        with_recipe(&format!("\u{feff}{}", VERSION_1.replace('\n', "\r\n\r\n")))
            .run("run work/recipe.toml")
            .succeeds()
            .stdout,
        own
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
        ("version = 1", "version = 7", &["line 1, key `version`", "version 7", "Update Matchlight"][..]),
        ("version = 1", "", &["line 1", "not a recipe"]),
        ("version = 1", "My recipe\nversion = 1", &["line 1"]),
        ("scene = \"photo\"", "scene = \"foto\"", &["line 2, key `scene`", "foto"]),
        ("frames =", "frame =", &["line 3, key `frame`", "frames"]),
        ("../coins.png", "*.gif", &["line 3, key `frames`", "no pictures"]),
        ("../coins.png", "gone.png", &["gone.png", "no such file"]),
        ("path = \"../coins.png\"", "path = \"gone.png\"", &["line 8, step `photo`, key `path`", "no such file"]),
        ("path = \"../coins.png\"", "", &["line 5, step `photo`, key `path`", "missing"]),
        ("name = \"photo\"", "", &["line 5, step 1, key `name`", "missing"]),
        ("kind = \"filter\"", "kind = \"filtre\"", &["line 13, step `smooth`, key `kind`", "filtre", "`filter`"]),
        ("input = \"photo\"", "input = \"foto\"", &["line 14, step `smooth`, key `input`", "no earlier step"]),
        ("\"median\"", "\"medium\"", &["line 15, step `smooth`, key `settings.op`", "medium", "Use one of"]),
        ("size = 3,", "size = 3.5,", &["line 15, step `smooth`, key `settings.size`", "3.5"]),
        ("size = 3,", "size = 4,", &["line 15, step `smooth`, key `settings.size`", "odd"]),
        ("x = 182", "x = 382", &["line 28, step `template`, key `box`", "reaches outside"]),
        ("name = \"mask\"", "name = \"photo\"", &["line 31, step `photo`, key `name`", "two steps"]),
        ("threshold = \"0.4\"", "threshold = auto", &["line 45, step `match`, key `threshold`"]),
        ("overlap", "overlop", &["line 47, step `match`, key `settings.overlop`", "overlap"]),
        ("overlap = 0.3", "overlap = 3", &["line 47, step `match`, key `settings.overlap`", "0 to 1"]),
        ("overlap = 0.3", "overlap = nan", &["line 47, step `match`, key `settings.overlap`", "not a number"]),
    ] {
        with_recipe(&VERSION_1.replacen(from, to, 1)).run("run work/recipe.toml").fails_with(words);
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
    let counts = with_recipe(VERSION_2).run("run work/recipe.toml --counts").succeeds().stdout;
    let matches = table(&with_recipe(VERSION_2).run("run work/recipe.toml").succeeds().stdout);
    let names: Vec<_> = table(&counts).iter().map(|row| format!("{} {}", row["file"], row["template"])).collect();
    let files = ["work/../coins.png", "speckled", "pasted"];
    assert_eq!(names, files.map(|file| ["large", "small"].map(|template| format!("{file} {template}"))).concat());
    for row in table(&counts) {
        let own = matches.iter().filter(|found| found["file"] == row["file"] && found["template"] == row["template"]);
        assert_eq!(own.count().to_string(), row["count"], "{row:?}");
    }
    assert!(matches.len() > 24);
}

#[test]
fn a_recipe_keeps_its_corrections_and_its_model() {
    let folder = with_recipe(include_str!("../recipes/learned.toml"));
    let counts = folder.run("run work/recipe.toml --counts").succeeds().stdout;
    assert_eq!(counts, "file,page,template,count,found,added,rejected\nwork/../coins.png,0,coin,23,22,1,1\n");
    folder.save("row.png", &coins().crop(Rect::new(0, 88, 384, 69)).unwrap());
    fs::remove_file(folder.path("coins.png")).unwrap();
    assert_eq!(column(&folder.run("run work/recipe.toml row.png --counts").succeeds().stdout, "count"), [6.0]);
}
