//! What comes in and goes out.

use std::fs;
use std::sync::Arc;

use eframe::egui::{self, Event, Key, Modifiers};
use egui_kittest::kittest::Queryable;
use matchlight::Rect;
use matchlight::SampleType::U8;
use matchlight::testing::Options;

use super::Window;
use crate::support::{Device, Folder, cat, coins, column, device, noise, table, with_frames};

const AWKWARD: &str = "=1+1,\"x\" 'é' 猫.png";

#[cfg(unix)]
#[test]
fn a_recipe_a_command_and_an_export_all_give_the_same_rows() {
    let (folder, mut window) = (Folder::new(), Window::new());
    window
        .drop(&[folder.save(AWKWARD, &coins())])
        .drag([182.0, 102.0], [230.0, 148.0]);
    window
        .save("Export the matches", folder.path("rows.csv"))
        .save("Export the matches", folder.path("rows.json"))
        .save("Save the recipe as", folder.path("recipe"));
    let rows = fs::read_to_string(folder.path("rows.csv")).unwrap();
    assert!(table(&rows).len() == 24 && table(&rows)[0]["file"].ends_with(AWKWARD));
    let json: serde_json::Value = serde_json::from_str(&fs::read_to_string(folder.path("rows.json")).unwrap()).unwrap();
    assert_eq!(json[23]["score"].as_f64().unwrap(), column(&rows, "score")[23]);
    let recipe: toml::Table = fs::read_to_string(folder.path("recipe.toml")).unwrap().parse().unwrap();
    assert_eq!(
        (recipe["version"].as_integer(), recipe["step"][0]["path"].as_str()),
        (Some(3), Some(AWKWARD))
    );
    assert_eq!(
        column(&folder.run("run recipe.toml").succeeds().stdout, "center_x"),
        column(&rows, "center_x")
    );
    let command = window.copied("Copy as command");
    let printed = folder
        .run(command.strip_prefix("matchlight ").unwrap())
        .succeeds()
        .stdout;
    // The window also appends the number that it shows.
    let without_id: Vec<_> = rows.lines().map(|row| row.rsplit_once(',').unwrap().0).collect();
    assert_eq!(printed.lines().collect::<Vec<_>>(), without_id);

    // The Python tests run this with OpenCV.
    let code = window.copied("Copy as OpenCV").replace(
        &serde_json::Value::from(folder.path(AWKWARD).to_str()).to_string(),
        "PATH",
    );
    let cut = code.split("merit >= ").nth(1).unwrap().split(')').next().unwrap();
    let at_that_cut = folder.run(&format!(
        "match coins.png --template-box 182,102,48,46 --threshold {cut}"
    ));
    assert_eq!(column(&at_that_cut.succeeds().stdout, "score"), column(&rows, "score"));
    assert_eq!(code.replace(cut, "0.4"), include_str!("../../python/copied.txt"));

    window
        .add_step("Median")
        .save("Export the matches", folder.path("rows.csv"));
    let command = window.copied("Copy as command");
    let expected = column(&fs::read_to_string(folder.path("rows.csv")).unwrap(), "score");
    assert!(
        command.starts_with("matchlight run ")
            && column(&folder.run(&command[11..]).succeeds().stdout, "score") == expected
    );
    assert!(
        window
            .save("Export the values", folder.path(AWKWARD))
            .shows("also an input")
    );
}

#[test]
fn the_last_state_returns_and_a_missing_file_can_be_pointed_to() {
    let folder = Folder::new();
    let open = || Window::with_state(&folder, &[]);
    let mut window = open();
    window
        .drop(&[folder.path("coins.png")])
        .drag([80.0, 37.0], [121.0, 75.0])
        .menu("View", "Light theme")
        .quit();
    assert!(open().best() == (80, 37, 41, 38) && open().0.ctx.theme() == egui::Theme::Light);

    Window::with_state(&folder, &["state/settings.toml"]).quit();
    assert_eq!(
        open().best(),
        (80, 37, 41, 38),
        "a bad file at the start must not cost the last state"
    );

    fs::rename(folder.path("coins.png"), folder.path("moved.png")).unwrap();
    let mut window = open();
    assert!(window.click("Step coins.png").shows("no such file"));
    window.0.state_mut().answer_dialogs_with(vec![folder.path("moved.png")]);
    assert_eq!(window.click("Choose the file…").best(), (80, 37, 41, 38));

    fs::write(folder.path("state/last.toml"), "version = 9").unwrap();
    assert!(
        open().shows("version 9")
            && fs::read_to_string(folder.path("state/last.kept-1.toml")).unwrap() == "version = 9"
    );
}

#[test]
fn a_lost_device_keeps_the_recipe_and_a_full_one_says_so() {
    let (folder, host) = (Folder::new(), Device::open());
    let options = Options {
        state_folder: Some(folder.path("state")),
        ..Options::default()
    };
    let mut window = Window::with(&host, [1024, 640], options.clone());
    window
        .drop(&[folder.path("coins.png")])
        .drag([80.0, 37.0], [121.0, 75.0]);
    host.limit_memory(0);
    assert!(
        window
            .drop(&[folder.save("large.npy", &noise(U8, [3000, 3000, 4], 1))])
            .shows("out of memory")
    );
    host.limit_memory(u64::MAX);
    assert_eq!(window.click("Undo").best(), (80, 37, 41, 38));
    window.key(Modifiers::ALT, Key::ArrowRight);
    host.lose_device();
    window.0.step();
    let window = Window::with(
        device(),
        [1024, 640],
        Options {
            follows_a_loss: true,
            ..options
        },
    );
    assert!(window.best() == (81, 37, 41, 38) && window.shows("stopped answering"));
}

#[test]
fn a_new_scene_keeps_the_template_and_swap_undoes_a_wrong_guess() {
    let (folder, mut window) = (Folder::new(), Window::new());
    window
        .drop(&[folder.path("coins.png")])
        .drag([80.0, 37.0], [121.0, 75.0]);
    assert_eq!(
        window
            .drop(&[folder.save("next.png", &coins().crop(Rect::new(10, 5, 370, 290)).unwrap())])
            .best(),
        (70, 32, 41, 38)
    );
    let part = folder.save("part.png", &coins().crop(Rect::new(70, 30, 80, 60)).unwrap());
    window.0.input_mut().hovered_files = vec![egui::HoveredFile {
        path: Some(part.clone()),
        mime: String::new(),
    }];
    assert!(window.settle().shows("Drop to add the picture"));
    window.0.input_mut().hovered_files.clear();
    assert!(window.drop(&[part]).shows("Template part.png") && window.shows("Template template"));
    assert_eq!(window.click("Search it instead").best(), (10, 7, 41, 38));
}

#[test]
fn a_changed_file_reloads() {
    let (folder, mut window) = (Folder::new(), Window::new());
    window.drop(&[
        folder.path("coins.png"),
        folder.save("coin.png", &coins().crop(Rect::new(80, 37, 41, 38)).unwrap()),
    ]);
    folder.save("coins.png", &coins().crop(Rect::new(30, 7, 300, 200)).unwrap());
    window.eventually(|window| window.best() == (50, 30, 41, 38));
}

#[test]
fn pictures_and_paths_are_pasted() {
    let (folder, mut window) = (Folder::new(), Window::new());
    folder.save("a cat.png", &cat());
    window
        .0
        .event(Event::Paste(format!("file://{}", folder.path("a%20cat.png").display())));
    let eye = cat().crop(Rect::new(135, 85, 74, 62)).unwrap();
    window
        .settle()
        .0
        .event(Event::PasteImage(Arc::new(egui::ColorImage::from_rgb(
            [74, 62],
            eye.samples().unwrap(),
        ))));
    assert_eq!(window.settle().best(), (135, 85, 74, 62));
    window.save("Save the recipe as", folder.path("pasted.toml"));
    assert_eq!(
        Window::new().drop(&[folder.path("pasted.toml")]).best(),
        (135, 85, 74, 62)
    );
}

#[test]
fn a_folder_becomes_frames_and_a_template_stays_with_its_own() {
    let (folder, mut window) = (with_frames(4), Window::new());
    window
        .drop(&[folder.path("frames")])
        .key(Modifiers::NONE, Key::Period)
        .drag([70.0, 37.0], [111.0, 75.0])
        .click("Best");
    assert_eq!(window.key(Modifiers::NONE, Key::ArrowRight).best(), (60, 37, 41, 38));
    window.save("Export all pictures", folder.path("all.csv"));
    assert_eq!(
        column(&fs::read_to_string(folder.path("all.csv")).unwrap(), "x"),
        [80.0, 70.0, 60.0, 50.0]
    );
}

#[cfg(unix)]
#[test]
fn the_command_copied_for_a_folder_runs_with_a_filter_alone_and_with_a_match() {
    let (folder, mut window) = (with_frames(3), Window::new());
    let command = window
        .drop(&[folder.path("frames")])
        .add_step("Gaussian")
        .copied("Copy as command");
    folder.run(command.strip_prefix("matchlight ").unwrap()).succeeds();
    assert_eq!(fs::read_dir(folder.path("results")).unwrap().count(), 3);
    let command = window
        .drag([80.0, 37.0], [121.0, 75.0])
        .click("Best")
        .copied("Copy as command");
    let rows = folder
        .run(command.strip_prefix("matchlight ").unwrap())
        .succeeds()
        .stdout;
    assert_eq!(column(&rows, "x"), [80.0, 70.0, 60.0]);
}

#[test]
fn the_layout_the_view_and_the_picture_on_show_return_after_a_restart() {
    let folder = with_frames(3);
    let mut window = Window::with_state(&folder, &["frames"]);
    window
        .drag([80.0, 37.0], [121.0, 75.0])
        .key(Modifiers::NONE, Key::Num3)
        .click("Side by side")
        .click("Counts");
    let before = window.0.get_by_label("Pane 2").rect();
    let edge = egui::pos2(before.right() + 1.0, 300.0);
    window
        .drag_on_screen(edge, edge - egui::vec2(60.0, 0.0))
        .save("Save the recipe as", folder.path("count.toml"));
    let resized = window.0.get_by_label("Pane 2").rect();
    assert!(
        (before.right() - resized.right() - 60.0).abs() < 3.0,
        "{before} {resized}"
    );
    window.quit();

    let window = Window::with_state(&folder, &[]);
    assert_eq!(
        (window.on_show().as_str(), window.0.get_by_label("Pane 2").rect()),
        ("shot2.png", resized)
    );
    assert!(window.shows("count.toml") && window.shows("Count by picture"));
    let settings: toml::Table = fs::read_to_string(folder.path("state/settings.toml"))
        .unwrap()
        .parse()
        .unwrap();
    assert_eq!(settings["layout"]["window"], toml::Value::from(vec![1024.0, 640.0]));
}
