//! What is shown and exported is the recipe's result, or is visibly not.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use eframe::egui::{Event, Key, Modifiers};
use egui_kittest::kittest::Queryable;
use matchlight::SampleType::U8;
use matchlight::{Match, Rect};

use super::Window;
use crate::support::{Folder, Outcome, cat, coins, column, image, save_frame, table, with_frames};

impl Window {
    /// Saves the recipe, and compares what is on show with the rows that a fresh process gives for that picture.
    #[track_caller]
    fn agrees_with_run(&mut self, folder: &Folder, story: &str) {
        self.save("Save the recipe as", folder.path("now.toml"));
        self.agrees_with(&folder.run("run now.toml"), story);
    }

    #[track_caller]
    fn agrees_with_its_command(&mut self, folder: &Folder, story: &str) -> &mut Self {
        let line = self.copied("Copy as command");
        let outcome = folder.run(line.strip_prefix("matchlight ").unwrap());
        self.agrees_with(&outcome, &format!("{story}, {line}"));
        self
    }

    /// Moves the box, and stops the counting that this starts. If counting is stopped, it resumes it.
    fn stop_or_resume(&mut self) -> &mut Self {
        if self.shows("Resume") {
            return self.click("Resume");
        }
        self.0.state_mut().restraint().is_slow = true;
        self.0.key_press_modifiers(Modifiers::ALT, Key::ArrowLeft);
        self.0.run_steps(2);
        self.step_until(|window| window.0.query_by_label("Stop").is_some() || !window.0.state().is_busy());
        if let Some(stop) = self.0.query_by_label("Stop") {
            stop.click();
            self.0.run_steps(2);
        }
        self.0.state_mut().restraint().is_slow = false;
        self.settle()
    }

    #[track_caller]
    fn agrees_with(&mut self, outcome: &Outcome, story: &str) {
        let frame = self.0.state().frame_path();
        let is_shown = |file: &str| {
            frame
                .as_ref()
                .is_none_or(|frame| frame.file_name() == Path::new(file).file_name())
        };
        let rows = table(&outcome.stdout).into_iter().filter(|row| is_shown(&row["file"]));
        let expected: Vec<_> = rows
            .map(|row| ["x", "y", "width", "score"].map(|name| row[name].clone()))
            .collect();
        let cells = |found: &Match| {
            [
                found.x.to_string(),
                found.y.to_string(),
                found.width.to_string(),
                found.score.to_string(),
            ]
        };
        assert_eq!(
            self.0.state().matches().iter().map(cells).collect::<Vec<_>>(),
            expected,
            "{story}: {}",
            outcome.stderr
        );
        assert!(!self.0.state().marks_matches_out_of_date(), "{story}");
    }
}

#[test]
fn a_failed_step_exports_nothing_of_the_picture_before() {
    let (folder, mut window) = (Folder::new(), Window::new());
    window
        .drop(&[folder.save("cat.png", &cat())])
        .drag([135.0, 85.0], [209.0, 147.0]);
    window
        .add_step("Pixel math")
        .type_in("Expression", "a.b")
        .key(Modifiers::NONE, Key::Escape);
    assert!(window.count() > 0);
    window.drop(&[folder.path("coins.png")]);
    for (item, name) in [("Export the matches", "rows.csv"), ("Export the values", "values.tif")] {
        assert!(
            window
                .save(item, folder.path(name))
                .shows(&format!("{} was not written", &name[1..]))
        );
        assert!(!folder.path(name).exists());
    }
    assert!(
        window
            .save_picture(folder.path("shown.png"), &[])
            .shows("No picture was taken")
    );
    assert_eq!(window.count(), 0);
}

#[test]
fn an_export_reads_the_files_as_they_are_now() {
    let (folder, mut window) = (with_frames(3), Window::new());
    window
        .drop(&[folder.path("frames")])
        .drag([80.0, 37.0], [121.0, 75.0])
        .click("Best")
        .key(Modifiers::NONE, Key::Period);
    save_frame(&folder, 1, 33);
    save_frame(&folder, 3, 44);
    window
        .save("Export the matches", folder.path("one.csv"))
        .save("Export all pictures", folder.path("all.csv"));
    let places = |name| column(&fs::read_to_string(folder.path(name)).unwrap(), "x");
    assert_eq!(
        (places("one.csv"), places("all.csv")),
        (vec![47.0], vec![80.0, 47.0, 60.0, 36.0])
    );
    window.eventually(|window| window.count() == 1 && window.best().0 == 47);

    fs::write(folder.path("frames/shot2.png"), "damaged").unwrap();
    assert!(
        window
            .save("Export all pictures", folder.path("all.csv"))
            .shows("1 of 4 pictures failed")
    );
    assert!(
        window
            .save("Export the matches", folder.path("frames/shot3.png"))
            .shows("also an input")
    );
}

#[test]
fn an_export_waits_for_its_result_and_quitting_finishes_it() {
    let (folder, mut window) = (with_frames(12), Window::new());
    window
        .drop(&[folder.path("frames")])
        .drag([80.0, 37.0], [121.0, 75.0])
        .click("Best");
    window.0.state_mut().answer_dialogs_with(vec![folder.path("all.csv")]);
    window.key(Modifiers::COMMAND, Key::E).click("Objects").click("Close");
    window.0.key_press_modifiers(Modifiers::ALT, Key::ArrowRight);
    window.0.key_press_modifiers(Modifiers::COMMAND, Key::E);
    window.0.run_steps(3);
    window.0.get_by_label("Save…").click();
    window.0.run_steps(3);
    window.quit();
    let rows = fs::read_to_string(folder.path("all.csv")).unwrap();
    assert_eq!(
        column(&rows, "x"),
        column(
            &folder.run("match frames --template-box 81,37,41,38 --best").stdout,
            "x"
        )
    );
}

#[test]
fn the_frame_on_show_goes_by_its_own_name() {
    let (folder, mut window) = (with_frames(4), Window::new());
    window
        .drop(&[folder.path("frames")])
        .key(Modifiers::NONE, Key::Period)
        .key(Modifiers::NONE, Key::Period);
    assert!(window.shows("Step shot2.png") && window.0.query_by_label("shot0.png").is_none());
    assert_eq!(
        window.0.query_all_by_label("shot2.png").count(),
        3,
        "the pane and twice the inspector"
    );
    window
        .drag([60.0, 37.0], [101.0, 75.0])
        .key(Modifiers::NONE, Key::Comma);
    assert!(window.shows("Step shot1.png") && !window.shows("Step shot0.png") && !window.shows("Step shot2.png"));
}

#[test]
fn matches_never_lie_over_another_scene_and_late_ones_are_marked() {
    let (folder, mut window) = (Folder::new(), Window::new());
    window
        .drop(&[folder.path("coins.png")])
        .drag([80.0, 37.0], [121.0, 75.0]);
    let coins = coins();
    let moved = image(U8, [1500, 1000, 1], |x, y, _| coins.value((x + 9) % 384, y % 303, 0));
    let old = window.0.state().matches();
    window.start_drop(&[folder.save("larger.png", &moved)]);
    window.step_until(|window| window.shows("Step larger.png"));
    assert_ne!(window.0.state().matches(), old);

    window.settle().key(Modifiers::COMMAND, Key::Z);
    let before = window.0.state().matches();
    window.0.state_mut().restraint().is_paused = true;
    window.0.get_by_label("Angles").click();
    window
        .step_until(|window| window.0.state().marks_matches_out_of_date())
        .0
        .step();
    assert!(window.0.state().matches() == before && window.shows("out of date"));
    window.0.state_mut().restraint().is_paused = false;
    assert!(!window.settle().shows("out of date"));
}

/// Opening a named pipe blocks until something writes to it, as a sleeping network drive would.
#[cfg(unix)]
#[test]
fn a_file_that_will_not_open_does_not_stop_the_window() {
    let (folder, mut window) = (with_frames(30), Window::new());
    assert!(
        std::process::Command::new("mkfifo")
            .arg(folder.path("frames/slow.png"))
            .status()
            .unwrap()
            .success()
    );
    window.start_drop(&[folder.path("frames")]);
    window.step_until(|window| window.shows("Listing the pictures") && window.shows("200×150"));
    let writer = fs::File::create(folder.path("frames/slow.png")).unwrap();
    fs::remove_file(folder.path("frames/slow.png")).unwrap();
    drop(writer);
    assert!(window.settle().shows("Picture shot1.png"));
}

#[test]
fn two_templates_at_auto_give_what_run_gives() {
    let (folder, mut window) = (Folder::new(), Window::new());
    window
        .drop(&[folder.save("cat.png", &cat())])
        .drag([150.0, 100.0], [190.0, 140.0])
        .shift_drag([300.0, 115.0], [340.0, 155.0]);
    assert_eq!(window.count(), 2);
    window.agrees_with_run(&folder, "two boxes");
}

#[test]
fn after_any_edits_undos_and_file_changes_the_window_shows_what_run_gives() {
    let picture = |random: &mut fastrand::Rng| {
        let whole = if random.bool() { coins() } else { cat() };
        whole
            .crop(Rect::new(random.u32(..150), random.u32(..140), 200, 150))
            .unwrap()
    };
    let (mut was_stopped, mut has_learned, mut was_corrected) = (false, false, false);
    for seed in 1..=3 {
        let (folder, mut random) = (with_frames(3), fastrand::Rng::with_seed(seed));
        let mut window = Window::with_state(&folder, &[]);
        let start = if seed == 1 { "frames" } else { "frames/shot0.png" };
        window.drop(&[folder.path(start)]).drag([80.0, 37.0], [121.0, 75.0]);
        let mut story = format!("seed {seed}:");
        for turn in 0..20 {
            let corner = [random.u32(..160), random.u32(..110)].map(f64::from);
            let opposite = corner.map(|start| start + f64::from(random.u32(8..36)));
            // Counting can be stopped only in a collection that works, which the first seed starts with.
            let act = if turn == 0 { 18 } else { random.u32(..22) };
            write!(story, " {act}").unwrap();
            match act {
                0 => window.drag(corner, opposite),
                1 | 2 => window.shift_drag(corner, opposite),
                3 | 4 => window.key(Modifiers::COMMAND, Key::Z),
                5 => window.key(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z),
                6 => window.add_step("Median"),
                7 => {
                    let expression = random.choice(["u8(255 - a)", "a.b", "luma(a) * 2", "a +"]).unwrap();
                    window
                        .add_step("Pixel math")
                        .type_in("Expression", expression)
                        .key(Modifiers::NONE, Key::Escape)
                }
                8 => window.key(
                    Modifiers::NONE,
                    random.choice([Key::E, Key::Delete, Key::ArrowDown]).unwrap(),
                ),
                9 => window.key(Modifiers::NONE, Key::Period),
                10 => window.drop(&[folder.save(&format!("other{}.png", random.u32(..)), &picture(&mut random))]),
                11 if window.shows("Step match") && window.click("Step match").shows("Peak scores") => {
                    let plot = window.0.get_by_label("Peak scores").rect();
                    window.drag_on_screen(plot.center(), plot.lerp_inside([0.5, 0.6 * random.f32()]))
                }
                14 => window.plain_key(Key::C).click_picture(corner).plain_key(Key::B),
                15 => window.plain_key(Key::C).right_click(corner).plain_key(Key::B),
                16 => window
                    .plain_key(Key::M)
                    .lasso(&[corner, [opposite[0], corner[1]], opposite])
                    .plain_key(Key::B),
                17 if window.click("Step match").shows("Things like it") => {
                    window.menu("Edit", "Learn from the examples")
                }
                18 => window.stop_or_resume(),
                19..22 => window.agrees_with_its_command(&folder, &story),
                _ => {
                    folder.save(&format!("frames/shot{}.png", random.u32(..3)), &picture(&mut random));
                    window.0.event(Event::WindowFocused(true));
                    window.settle()
                }
            };
            window.agrees_with_run(&folder, &story);
            let saved = fs::read_to_string(folder.path("now.toml")).unwrap();
            was_stopped |= window.shows("Resume");
            has_learned |= saved.contains("step.models");
            was_corrected |= saved.contains("step.corrections");
            // Undo can lead back past the first picture, and this keeps the acts on one of the test's own.
            if !window.shows("Step match") || window.shows("Step coins") {
                window.drop(&[folder.path(start)]).drag([80.0, 37.0], [121.0, 75.0]);
            }
        }
    }
    assert!(
        was_stopped && has_learned && was_corrected,
        "{was_stopped} {has_learned} {was_corrected}"
    );
}
