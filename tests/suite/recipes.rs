//! Recipe files. `version-1.toml` stands for what users have saved, and must open in every later release.

use std::fs;

use matchlight::Rect;

use crate::support::{Folder, coins, column, shape};

const VERSION_1: &str = include_str!("../recipes/version-1.toml");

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
fn mistakes_in_a_recipe_are_named() {
    for (from, to, words) in [
        ("version = 1", "version = 7", &["version 7", "Update Matchlight"][..]),
        ("version = 1", "", &["not a recipe"]),
        ("version = 1", "My recipe\nversion = 1", &["line 1"]),
        ("../coins.png", "gone.png", &["gone.png", "no such file"]),
        ("overlap", "overlop", &["overlop", "overlap"]),
        ("\"median\"", "\"medium\"", &["medium", "Use one of"]),
        ("name = \"mask\"", "name = \"photo\"", &["two steps", "photo"]),
        ("input = \"photo\"", "input = \"foto\"", &["foto", "no earlier step"]),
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
