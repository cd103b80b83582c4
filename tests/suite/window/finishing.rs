//! From a count to its result: examples, numbers, Done, zones, classes and the Export sheet.

use std::fs;

use eframe::egui::{Event, Key, Modifiers, vec2};
use egui_kittest::kittest::Queryable;
use matchlight::SampleType::U8;
use matchlight::testing::Options;

use super::Window;
use super::baseline::check;
use crate::counting::{berries, berry_places};
use crate::support::{Folder, coins, column, device, image, table};

impl Window {
    fn large() -> Self {
        Self::with(device(), [1280, 800], Options::default())
    }

    /// Opens two pictures of berries, the second with only three rows, and boxes a red one.
    fn box_a_berry(&mut self, folder: &Folder) -> &mut Self {
        let fewer = berries().crop(matchlight::Rect::new(0, 0, 331, 155)).unwrap();
        self.drop(&[folder.save("all.png", &berries()), folder.save("fewer.png", &fewer)])
            .drag([77.0, 23.0], [102.0, 48.0])
    }

    pub fn export(&mut self, choices: &[&str], path: std::path::PathBuf) -> &mut Self {
        self.0.state_mut().answer_dialogs_with(vec![path]);
        self.key(Modifiers::COMMAND, Key::E);
        for choice in choices {
            self.click(choice);
        }
        self.click("Save…")
    }

    fn numbered(&self) -> Vec<(u32, [i32; 2])> {
        let matches = self.0.state().matches();
        let place = |at: [f64; 2]| [(at[0] / 52.0) as i32, (at[1] / 48.0) as i32];
        let mut all: Vec<_> = matches
            .iter()
            .map(|found| (found.id, place([found.center_x, found.center_y])))
            .collect();
        all.sort_unstable();
        all
    }
}

#[test]
fn a_new_box_replaces_a_lone_example_and_never_loses_work() {
    let mut window = Window::new();
    window.drag([20.0, 30.0], [70.0, 78.0]);
    assert!(window.shows("Template template") && !window.shows("Template template 2"));
    window
        .plain_key(Key::C)
        .right_click([337.0, 125.0])
        .plain_key(Key::B)
        .drag([80.0, 105.0], [125.0, 147.0]);
    assert!(window.shows("Template template 2") && window.shows("1 rejected") && !window.shows("Step template"));
}

#[test]
fn objects_keep_their_numbers_while_a_model_learns_and_the_export_has_them() {
    let (folder, mut window) = (Folder::new(), Window::new());
    window
        .box_a_berry(&folder)
        .menu("Edit", "Learn from the examples")
        .plain_key(Key::C);
    let before = window.numbered();
    let second = window.0.state().matches()[1];
    let after = window.right_click([second.center_x, second.center_y]).numbered();
    assert!(
        after.len() >= 15 && after.iter().all(|row| before.contains(row) && row.0 != second.id),
        "{after:?}"
    );
    window.export(&["Objects", "This picture"], folder.path("rows.csv"));
    let mut ids = column(&fs::read_to_string(folder.path("rows.csv")).unwrap(), "id");
    ids.sort_by(f64::total_cmp);
    assert_eq!(ids, after.iter().map(|row| f64::from(row.0)).collect::<Vec<_>>());
}

#[test]
fn a_done_picture_keeps_its_objects_and_another_says_that_its_count_has_moved() {
    let (folder, mut window) = (Folder::new(), Window::large());
    let first = window.box_a_berry(&folder).0.state().matches();
    assert!(window.click("Done").on_show() == "fewer.png" && window.shows(&format!("all.png: {}, done", first.len())));
    let seen = window.count();
    window
        .plain_key(Key::Num1)
        .set("Threshold", "0.9999")
        .plain_key(Key::C)
        .right_click([89.0, 35.0]);
    assert!(window.count() == first.len() && window.shows("Reopen it to correct it"));
    assert!(window.shows(&format!("and {seen} when you saw it")));
    check("done", &window.picture());

    window.save("Save the recipe as", folder.path("r.toml"));
    let rows = folder.run("run r.toml all.png").succeeds().stdout;
    assert_eq!(
        column(&rows, "x"),
        first.iter().map(|found| f64::from(found.x)).collect::<Vec<_>>()
    );
    assert_eq!(window.click("Reopen").count(), 1);
}

#[test]
fn zones_are_drawn_for_all_pictures_or_for_one_and_are_exported() {
    let (folder, mut window) = (Folder::new(), Window::large());
    window
        .box_a_berry(&folder)
        .click("More")
        .click("Compare in grey")
        .plain_key(Key::Z);
    window.drag([0.0, 0.0], [112.0, 263.0]).set("Name of zone 1", "left");
    window.click("Polygon").drag([200.0, 20.0], [240.0, 60.0]);
    for corner in [
        [160.0, 10.0],
        [320.0, 10.0],
        [320.0, 105.0],
        [160.0, 105.0],
        [160.0, 10.0],
    ] {
        window.click_picture(corner);
    }
    assert!(window.shows("zone 1: 6") && !window.shows("zone 2"));
    window.click("Remove zone 1");
    window
        .click("For this picture only")
        .click("Wells")
        .drag([118.0, 6.0], [326.0, 252.0]);
    assert!(window.shows("left: 10") && window.shows("B3: "));
    check("zones", &window.picture());
    window.export(&["Counts"], folder.path("counts.csv"));
    let rows = table(&fs::read_to_string(folder.path("counts.csv")).unwrap());
    let left: Vec<_> = rows
        .iter()
        .filter(|row| row["zone"] == "left")
        .map(|row| [&row["count"], &row["zone_area"]])
        .collect();
    assert!(rows.len() == 8 && left == [["10", "29456"], ["6", "17360"]], "{rows:?}");
}

#[test]
fn a_class_is_limited_by_a_drag_and_a_point_chooses_its_object() {
    let (folder, mut window) = (Folder::new(), Window::large());
    window
        .box_a_berry(&folder)
        .click("More")
        .click("Compare in grey")
        .click("Classes")
        .click("Measure brightness");
    window
        .choose("Plot", "Green")
        .click("Add a class")
        .set("Name of class 1", "ripe");
    let plot = window.0.get_by_label("Plot of the objects").rect();
    // The red ones lie at the left end, and the class ends at their median.
    let start = plot.left_center() + vec2(0.075 * plot.width() + 4.0, 0.0);
    assert!(window.drag_on_screen(start, plot.center()).shows("ripe: 20 of 30, 67%"));
    check("classes", &window.picture());

    window.choose("Against", "Centre y");
    let corner = window
        .0
        .get_by_label("Plot of the objects")
        .rect()
        .shrink(12.0)
        .right_top();
    window.0.hover_at(corner);
    window.press(corner, true);
    window.press(corner, false);
    check("scatter", &window.settle().picture());
    let lowest_green = berry_places().step_by(3).map(|at| at[1]).fold(0.0, f64::max);
    window.plain_key(Key::Delete);
    assert!(
        window.shows("ripe: 20 of 29")
            && window
                .0
                .state()
                .matches()
                .iter()
                .filter(|found| found.center_y > lowest_green - 9.0)
                .count()
                == 5
    );
}

#[test]
fn unlike_pictures_each_get_a_file_and_none_is_replaced() {
    let (folder, mut window) = (Folder::new(), Window::new());
    window.box_a_berry(&folder).export(&["Values"], folder.path("out"));
    window
        .export(&["Labels"], folder.path("out"))
        .export(&["Figure", "SVG", "Number the marks"], folder.path("out"));
    assert_eq!(folder.open("out/fewer-labels.tif").layout().size(), [331, 155]);
    assert!(fs::read_dir(folder.path("out")).unwrap().count() == 6 && folder.path("out/all-matches.svg").exists());
    assert!(
        window
            .export(&["Labels"], folder.path("out"))
            .shows("Choose an empty folder")
    );
    window.export(&["Figure", "PNG", "This picture"], folder.path("figure.png"));
    assert_eq!(folder.open("figure.png").layout().size(), [4 * 331, 4 * 263]);
}

#[test]
fn a_dim_picture_opens_with_its_contrast_raised_despite_a_hot_pixel() {
    let (folder, mut window, coins) = (Folder::new(), Window::new(), coins());
    let dim = image(U8, [384, 303, 1], |x, y, _| {
        if [x, y] == [9, 9] {
            255.0
        } else {
            coins.value(x, y, 0) / 8.0
        }
    });
    window.drop(&[folder.save("dim.png", &dim)]);
    let brightness = |window: &mut Window| window.colours([[205.5, 124.5]])[0][0];
    assert!(window.shows("contrast raised") && brightness(&mut window) > 120);
    assert!(!window.plain_key(Key::J).shows("contrast raised") && brightness(&mut window) < 32);
}

#[test]
fn keys_that_arrive_in_one_frame_mean_what_they_meant_when_they_were_typed() {
    let mut window = Window::new();
    let press = |key, modifiers| Event::Key {
        key,
        physical_key: None,
        pressed: true,
        repeat: false,
        modifiers,
    };
    let letters = "contrast".chars().flat_map(|letter| {
        [
            press(Key::from_name(&letter.to_string()).unwrap(), Modifiers::NONE),
            Event::Text(letter.into()),
        ]
    });
    let events = &mut window.0.input_mut().events;
    events.push(press(Key::K, Modifiers::COMMAND));
    events.extend(letters.chain([press(Key::Enter, Modifiers::NONE)]));
    assert!(window.settle().count() == 24 && window.shows("contrast raised"));
}

#[test]
fn pictures_of_different_things_each_go_by_their_own_boxes() {
    let (folder, mut window) = (Folder::new(), Window::large());
    window
        .drop(&[folder.save("berries.png", &berries()), folder.path("coins.png")])
        .drag([77.0, 23.0], [102.0, 48.0]);
    window
        .menu("Edit", "Learn from the examples")
        .click("Each picture by its own boxes")
        .set("Kind", "berry");
    let berries = window.0.state().matches();
    window
        .plain_key(Key::Num2)
        .drag([182.0, 102.0], [230.0, 148.0])
        .set("Kind", "coin");
    assert_eq!(window.plain_key(Key::Num1).0.state().matches(), berries);
    window.save("Save the recipe as", folder.path("r.toml"));
    let alone = column(
        &folder
            .run("match coins.png --template-box 182,102,48,46 --learn --counts")
            .stdout,
        "count",
    );
    let counts = column(&folder.run("run r.toml --counts").succeeds().stdout, "count");
    assert_eq!(counts, [berries.len() as f64, 0.0, 0.0, alone[0]]);
}
