//! Views in both themes, in a small window, on a plain screen and on one of twice the density.

use std::fs;

use eframe::egui::{Key, Modifiers};
use matchlight::SampleType::U8;

use super::Window;
use super::baseline::check;
use super::collection::mixed;
use crate::support::{Folder, image};

fn each_look(name: &str, set_up: impl Fn(&mut Window, &Folder)) {
    for theme in ["dark", "light"] {
        let (folder, mut window) = (Folder::new(), Window::new());
        if theme == "light" {
            window.menu("View", "Light theme");
        }
        set_up(&mut window, &folder);
        check(&format!("looks/{name}-{theme}"), &window.picture());
        window.densify(2.0);
        check(&format!("looks/{name}-{theme}-2x"), &window.picture());
    }
}

#[test]
fn empty() {
    each_look("empty", |window, _| {
        window.menu("File", "New");
    });
}

#[test]
fn strip_with_a_bad_file() {
    each_look("strip", |window, folder| {
        fs::write(folder.path("notes.png"), "not a picture").unwrap();
        window
            .drop(&[mixed(folder), vec![folder.path("notes.png")]].concat())
            .box_a_coin();
    });
}

#[test]
fn counts_of_two_templates() {
    each_look("counts", |window, folder| {
        window
            .drop(&mixed(folder)[..3])
            .box_a_coin()
            .shift_drag([313.0, 152.0], [381.0, 220.0]);
        window.set("Threshold", "0.4").click("Counts");
    });
}

#[test]
fn table_and_heatmap() {
    each_look("matches", |window, _| {
        window
            .click("Side by side")
            .click("Matches")
            .key(Modifiers::NONE, Key::ArrowDown);
    });
}

#[test]
fn reference_under_a_wipe() {
    each_look("reference", |window, _| {
        window
            .sample("Count nuclei in two pictures")
            .key(Modifiers::NONE, Key::K)
            .key(Modifiers::NONE, Key::Num2);
        window.click("Wipe");
    });
}

#[test]
fn filter_gallery() {
    each_look("filters", |window, _| {
        window.click("Add step");
    });
}

#[test]
fn sample_gallery() {
    each_look("samples", |window, _| {
        window.menu("File", "New").click("Samples");
    });
}

#[test]
fn palette() {
    each_look("palette", |window, _| {
        window.menu("File", "New").click("Commands").type_in("Command", "count");
    });
}

#[test]
fn selftest() {
    each_look("selftest", |window, _| {
        window.menu("Help", "Self-test");
    });
}

#[test]
fn export_sheet() {
    each_look("export", |window, _| {
        window.command("Export the picture").click("Scale bar");
    });
}

#[test]
fn three_thousand_marks() {
    each_look("crowd", |window, folder| {
        // The ground goes from black to white, so that the marks lie on every shade.
        let spots = image(U8, [1200, 1000, 1], |x, y, _| {
            let is_spot = (f64::from(x % 20) - 9.5).hypot(f64::from(y % 20) - 9.5) < 6.0;
            let ground = f64::from(x / 20) * 4.0;
            if is_spot { ground + 19.0 } else { ground }
        });
        window
            .drop(&[folder.save("spots.png", &spots)])
            .drag([600.0, 500.0], [620.0, 520.0]);
        assert_eq!(window.count(), 3000);
    });
}

#[test]
fn corrections() {
    each_look("corrections", |window, _| {
        window.sample("Learn from three boxes").plain_key(Key::M);
        window
            .lasso(&[
                [-4.0, 2.0],
                [90.0, 2.0],
                [84.0, 30.0],
                [60.0, 58.0],
                [24.0, 70.0],
                [-4.0, 66.0],
            ])
            .plain_key(Key::C);
        let weakest = *window.0.state().matches().last().unwrap();
        window
            .right_click([weakest.center_x, weakest.center_y])
            .click_picture([137.0, 139.0])
            .click("Counts");
        assert!(window.shows("1 added, 1 rejected"));
    });
}

#[test]
fn review() {
    each_look("review", |window, _| {
        window.sample("Learn from three boxes").plain_key(Key::Q);
    });
}

#[test]
fn kinds_and_means() {
    each_look("kinds", |window, folder| {
        window
            .two_kinds_of_berry(folder)
            .click("Matches")
            .click("Measure…")
            .click("Measure each channel's mean")
            .click("Green");
    });
}
