//! Corrections, review, learning, kinds and means.

use std::fs;

use eframe::egui::{Event, Key, Modifiers, PointerButton};

use super::Window;
use super::collection::mixed;
use crate::counting::{berries, berry_places};
use crate::support::{Folder, column};

impl Window {
    pub fn plain_key(&mut self, key: Key) -> &mut Self {
        self.key(Modifiers::NONE, key)
    }

    pub fn click_picture(&mut self, [x, y]: [f64; 2]) -> &mut Self {
        let at = self.0.state().screen_position(x, y);
        self.0.hover_at(at);
        self.press(at, true);
        self.press(at, false);
        // Or the next would be a double click.
        self.0.run_steps(30);
        self.settle()
    }

    pub fn right_click(&mut self, [x, y]: [f64; 2]) -> &mut Self {
        let (pos, button, modifiers) = (
            self.0.state().screen_position(x, y),
            PointerButton::Secondary,
            Modifiers::NONE,
        );
        self.0.hover_at(pos);
        for pressed in [true, false] {
            self.0.event(Event::PointerButton {
                pos,
                button,
                pressed,
                modifiers,
            });
        }
        self.settle()
    }

    pub fn lasso(&mut self, corners: &[[f64; 2]]) -> &mut Self {
        let corners: Vec<_> = corners
            .iter()
            .map(|&[x, y]| self.0.state().screen_position(x, y))
            .collect();
        self.0.hover_at(corners[0]);
        self.press(corners[0], true);
        for &corner in &corners {
            self.0.hover_at(corner);
            self.0.step();
        }
        self.press(corners[corners.len() - 1], false);
        self.settle()
    }

    /// Boxes a red one and a green one, and names them.
    pub fn two_kinds_of_berry(&mut self, folder: &Folder) -> &mut Self {
        let [green, red] = [0, 1].map(|index| berry_places().nth(index).unwrap());
        self.drop(&[folder.save("berries.png", &berries())])
            .drag(red.map(|at| at - 12.0), red.map(|at| at + 13.0));
        self.set("Kind", "ripe")
            .shift_drag(green.map(|at| at - 12.0), green.map(|at| at + 13.0))
            .set("Kind", "green")
    }
}

#[test]
fn a_click_adds_a_right_click_rejects_and_each_takes_the_other_back() {
    let mut window = Window::new();
    window.set("Threshold", "0.75").plain_key(Key::C);
    assert!(window.right_click([337.0, 125.0]).shows("7 found, 1 rejected"));
    assert!(
        window
            .click_picture([338.0, 40.0])
            .shows("7 found, 1 added, 1 rejected")
            && window.count() == 8
    );
    assert_eq!(window.click("Auto").count(), 23);
    assert!(window.click_picture([337.0, 125.0]).count() == 24 && !window.shows("rejected"));
    assert_eq!(window.key(Modifiers::COMMAND, Key::Z).count(), 23);
}

#[test]
fn corrections_that_fit_no_picture_are_reported() {
    let folder = Folder::new();
    folder.save("other.png", &berries());
    folder
        .run("match coins.png --template-box 182,102,48,46 --remove 206,124 --save-recipe r.toml")
        .succeeds();
    let saved = fs::read_to_string(folder.path("r.toml")).unwrap();
    let mut window = Window::new();
    assert!(!window.drop(&[folder.path("r.toml")]).shows("fit none"));
    fs::write(
        folder.path("other.toml"),
        format!("pictures = [\"other.png\"]\n{saved}"),
    )
    .unwrap();
    window.drop(&[folder.path("other.toml")]);
    assert!(window.shows("made in coins.png fit none of these pictures"));
}

#[test]
fn an_area_is_left_out_until_it_is_clicked() {
    let mut window = Window::new();
    window
        .plain_key(Key::M)
        .lasso(&[[5.0, 5.0], [200.0, 2.0], [380.0, 5.0], [380.0, 88.0], [5.0, 88.0]]);
    assert!(window.count() == 18 && window.shows("6 left out"));
    assert_eq!(window.click_picture([75.0, 20.0]).count(), 24);
}

#[test]
fn each_picture_keeps_its_corrections_through_a_restart_and_into_the_export() {
    let folder = Folder::new();
    let mut window = Window::with_state(&folder, &[]);
    window
        .drop(&mixed(&folder)[..3])
        .box_a_coin()
        .plain_key(Key::C)
        .right_click([337.0, 125.0]);
    assert_eq!(window.plain_key(Key::Num2).count(), 12);
    window.click_picture([72.0, 72.0]).quit();

    let mut window = Window::with_state(&folder, &[]);
    window.save("Export the counts…", folder.path("counts.csv"));
    let counts = fs::read_to_string(folder.path("counts.csv")).unwrap();
    let columns = ["count", "added", "rejected"].map(|name| column(&counts, name));
    assert_eq!(columns, [[23.0, 13.0, 6.0], [0.0, 1.0, 0.0], [1.0, 0.0, 0.0]]);
    window.save("Save the recipe as", folder.path("count.toml"));
    assert_eq!(
        column(&folder.run("run count.toml --counts").succeeds().stdout, "count"),
        columns[0]
    );
}

#[test]
fn review_goes_from_the_cut_outwards_and_the_view_follows() {
    let mut window = Window::new();
    window.set("Threshold", "0.75");
    let before = window.0.state().screen_position(0.0, 0.0);
    let (mut added, mut rejected) = (0, 0);
    window.plain_key(Key::Q);
    for _ in 0..6 {
        let is_counted = window.shows("Counted, at");
        assert!(is_counted || window.shows("Not counted, at"));
        window.plain_key(if is_counted { Key::N } else { Key::Y });
        *(if is_counted { &mut rejected } else { &mut added }) += 1;
        assert_eq!(window.count(), 8 + added - rejected);
    }
    assert!(added > 0 && rejected > 0 && window.shows(&format!("{added} added, {rejected} rejected")));
    assert_ne!(window.0.state().screen_position(0.0, 0.0), before);
}

#[test]
fn a_rejection_teaches_the_model_at_once_and_the_saved_recipe_holds_it() {
    let (folder, mut window) = (Folder::new(), Window::new());
    let places: Vec<_> = berry_places().collect();
    window.drop(&[folder.save("berries.png", &berries())]);
    window
        .drag(places[1].map(|at| at - 12.0), places[1].map(|at| at + 13.0))
        .menu("Edit", "Learn from the examples")
        .plain_key(Key::C);
    let green_places: Vec<_> = places.iter().copied().step_by(3).collect();
    let green = |window: &Window| -> Vec<_> {
        let centres = window
            .0
            .state()
            .matches()
            .into_iter()
            .map(|found| [found.center_x, found.center_y]);
        centres
            .filter(|&at| crate::counting::has_one_near(&green_places, at, 6.0))
            .collect()
    };
    // One click takes off more than its own berry, and a second at the most takes off the rest.
    let before = green(&window);
    assert!(before.len() > 2, "{before:?}");
    let left = green(window.right_click(before[0]));
    assert!(left.len() < before.len() - 1, "{left:?}");
    if let Some(&at) = left.first() {
        window.right_click(at);
    }
    assert!(green(&window).is_empty());
    assert_eq!(window.count(), 20);
    window.save("Save the recipe as", folder.path("ripe.toml"));
    fs::rename(folder.path("berries.png"), folder.path("next.png")).unwrap();
    assert_eq!(
        column(
            &folder.run("run ripe.toml next.png --counts").succeeds().stdout,
            "count"
        ),
        [20.0]
    );
}

#[test]
fn named_kinds_have_their_own_counts_and_a_click_adds_the_chosen_one() {
    let (folder, mut window) = (Folder::new(), Window::new());
    assert!(window.two_kinds_of_berry(&folder).shows("ripe: 20") && window.shows("green: 10"));
    assert!(
        window
            .click("green: 10")
            .click_picture([318.0, 10.0])
            .shows("green: 11")
    );
}

#[test]
fn a_limit_on_a_mean_filters_the_table_and_the_count() {
    let mut window = Window::new();
    window
        .click("Matches")
        .click("Measure…")
        .click("Measure each channel's mean");
    let bright = window
        .0
        .state()
        .matches()
        .iter()
        .filter(|found| found.mean(0).unwrap() >= 140.0)
        .count();
    assert_eq!(window.click("Brightness").count(), 24);
    assert!((1..24).contains(&bright) && window.set("Brightness from", "140").count() == bright);
    assert!(window.shows(&format!("{} outside the limits", 24 - bright)));
}
