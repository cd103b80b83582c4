//! What the window does and says while there is work in hand.

use std::fs;
use std::time::Duration;

use eframe::egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;
use matchlight::SampleType::U8;

use super::Window;
use crate::support::{Folder, coins, image, table, with_frames};

impl Window {
    fn counted(&self) -> usize {
        self.0.state().counted().map_or(0, |(done, _)| done)
    }

    /// The first few of the frames have been counted.
    fn in_mid_count(folder: &Folder) -> Self {
        let recipe = r#"version = 2
            scene = "photo"
            pictures = ["frames"]
            pixel_size = "2 um"
            step = [
                { name = "photo", kind = "file", path = "frames/shot0.png" },
                { name = "coin", kind = "crop", input = "photo", box = { x = 80, y = 37, width = 41, height = 38 } },
                { name = "match", kind = "match", input = "photo", templates = ["coin"] },
            ]"#;
        fs::write(folder.path("count.toml"), recipe).unwrap();
        let mut window = Self::new();
        window.0.state_mut().restraint().is_slow = true;
        window.start_drop(&[folder.path("count.toml")]);
        window.step_until(|window| window.shows("Counted") && window.counted() > 0);
        window
    }
}

#[test]
fn counting_starts_with_the_picture_on_show_and_stops_and_resumes() {
    let folder = with_frames(60);
    let mut window = Window::in_mid_count(&folder);
    assert!(window.count() > 0 && window.shows("Picture shot0.png: "));
    let stopped_at = window.click("Stop").counted();
    assert!((1..60).contains(&stopped_at) && window.shows(&format!("Stopped at {stopped_at} of 60")));
    window.0.state_mut().restraint().is_slow = false;
    window.0.run_steps(20);
    assert_eq!(window.counted(), stopped_at);
    assert_eq!(window.click("Resume").counted(), 60);
    assert!(window.shows("in 60 pictures"));
}

#[test]
fn a_picture_that_was_viewed_while_counting_was_stopped_is_exported_with_its_units() {
    let folder = with_frames(60);
    let mut window = Window::in_mid_count(&folder);
    window.click("Stop").0.state_mut().restraint().is_slow = false;
    let stopped_at = window.counted();
    window.key(Modifiers::NONE, Key::Comma).key(Modifiers::NONE, Key::Comma);
    assert!(window.counted() > stopped_at);
    window.save("Export all pictures", folder.path("all.csv"));
    let rows = table(&fs::read_to_string(folder.path("all.csv")).unwrap());
    assert!(rows.len() >= 60 && rows.iter().all(|row| row["unit"] == "µm"));
}

#[test]
fn counting_goes_on_while_nothing_is_drawn() {
    let folder = with_frames(60);
    let mut window = Window::in_mid_count(&folder);
    let egui = window.0.ctx.clone();
    assert!(window.counted() < 60);
    window.0.state_mut().restraint().is_slow = false;
    for _ in 0..20_000 {
        window.0.state_mut().work_unseen(&egui);
        if window.counted() == 60 {
            return;
        }
        std::thread::sleep(Duration::from_millis(3));
    }
    panic!("it stopped at {}", window.counted());
}

#[test]
fn a_slow_search_only_moves_forward_and_claims_no_result() {
    let (folder, mut window, coins) = (Folder::new(), Window::new(), coins());
    window
        .drop(&[folder.path("coins.png")])
        .box_a_coin()
        .add_step("Median")
        .click("Matches");
    window.0.state_mut().restraint().is_paused = true;
    window.start_drop(&[folder.save(
        "large.tif",
        &image(U8, [1500, 1000, 1], |x, y, _| coins.value(x % 384, y % 303, 0)),
    )]);
    window.step_until(|window| window.shows("Step large.tif"));
    window.step_until(|window| window.0.state().progress().is_some());
    let restraint = window.0.state_mut().restraint();
    (restraint.is_paused, restraint.is_slow) = (false, true);
    let mut shares = Vec::new();
    window.step_until(|window| {
        if window.count() > 0 {
            return true;
        }
        assert!(window.shows("Searching…") && window.0.query_by_label("No matches.").is_none());
        shares.push(window.0.state().progress().unwrap());
        false
    });
    assert!(shares.is_sorted() && shares[0] < shares[shares.len() - 1], "{shares:?}");
}

#[test]
fn an_error_leaves_by_itself_and_can_be_read_again() {
    let (folder, mut window) = (Folder::new(), Window::new());
    fs::write(folder.path("future.toml"), "version = 99").unwrap();
    window.0.state_mut().show_machine();
    assert!(window.drop(&[folder.path("future.toml")]).shows("version 99"));
    window.0.input_mut().time = Some(window.0.ctx.time() + 20.0);
    assert!(!window.settle().shows("version 99"));
    assert!(window.click("Earlier messages").shows("version 99"));
}
