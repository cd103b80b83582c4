//! Many pictures under one recipe.

use std::fs;
use std::path::PathBuf;

use eframe::egui::{Event, Key, Modifiers};
use egui_kittest::kittest::{NodeT, Queryable};
use matchlight::Rect;

use super::Window;
use crate::support::{Folder, cat, coins, column, table, with_frames};

/// Pictures of unlike sizes, with all 24 coins, 12, 6 and none.
pub fn mixed(folder: &Folder) -> Vec<PathBuf> {
    let rows = |height| coins().crop(Rect::new(0, 88, 384, height)).unwrap();
    vec![
        folder.path("coins.png"),
        folder.save("Two rows.png", &rows(140)),
        folder.save("one row.tif", &rows(69)),
        folder.save("cat.png", &cat()),
    ]
}

impl Window {
    pub fn box_a_coin(&mut self) -> &mut Self {
        self.drag([182.0, 102.0], [230.0, 148.0])
    }

    /// The names in the strip, from left to right.
    fn strip(&self) -> Vec<String> {
        let tiles = self
            .0
            .query_all_by_label_contains("Picture ")
            .filter_map(|tile| tile.accesskit_node().label());
        tiles
            .filter(|label| label.contains('.'))
            .map(|label| label["Picture ".len()..].to_owned())
            .collect()
    }

    fn names(&self) -> Vec<String> {
        self.strip()
            .iter()
            .map(|label| label.split('.').next().unwrap().to_owned())
            .collect()
    }
}

#[test]
fn every_picture_joins_the_strip_whatever_its_size_and_a_bad_one_is_marked() {
    let (folder, mut window) = (Folder::new(), Window::new());
    fs::write(folder.path("broken.png"), "not a picture").unwrap();
    let files = [mixed(&folder), vec![folder.path("broken.png")]].concat();
    assert_eq!(
        window.drop(&files).names(),
        ["coins", "Two rows", "one row", "cat", "broken"]
    );
    let strip = window.box_a_coin().strip();
    assert_eq!(
        strip[..3],
        ["coins.png: 24 found", "Two rows.png: 12 found", "one row.tif: 6 found"]
    );
    assert!(
        strip[4].starts_with("broken.png: failed") && strip[4].contains("not an image"),
        "{strip:?}"
    );

    window.drop(&[folder.save("later.png", &coins())]);
    assert!(window.on_show() == "later.png" && window.count() == 24 && window.shows("Template template"));
}

#[test]
fn a_damaged_first_file_does_not_cost_its_folder() {
    let (folder, mut window) = (with_frames(3), Window::new());
    fs::write(folder.path("frames/shot0.png"), "damaged").unwrap();
    window
        .drop(&[folder.path("frames")])
        .key(Modifiers::NONE, Key::ArrowRight);
    let strip = window.drag([70.0, 37.0], [111.0, 75.0]).click("Best").strip();
    assert!(strip[0].contains("failed"), "{strip:?}");
    assert_eq!(strip[1..], ["shot1.png: 1 found", "shot2.png: 1 found"]);
}

#[test]
fn a_drag_or_a_click_changes_a_role() {
    let (folder, mut window) = (with_frames(2), Window::new());
    let coin = folder.save("coin.png", &coins().crop(Rect::new(80, 37, 41, 38)).unwrap());
    let other = folder.save("other.png", &coins().crop(Rect::new(135, 30, 41, 38)).unwrap());
    window.drop(&[
        folder.path("frames/shot0.png"),
        folder.path("frames/shot1.png"),
        coin,
        other,
    ]);
    assert_eq!(window.names(), ["shot0", "shot1", "coin", "other"]);

    let (from, to) = (
        window.tile("coin.png").center(),
        window.0.get_by_label("Add an example").rect().center(),
    );
    assert_eq!(window.drag_on_screen(from, to).best(), (80, 37, 41, 38));
    window.0.hover_at(window.tile("other.png").center());
    assert_eq!(window.settle().click("Use as an example").names(), ["shot0", "shot1"]);

    let (from, to) = (
        window.0.get_by_label("Template coin.png").rect().center(),
        window.tile("shot1.png").center(),
    );
    assert_eq!(window.drag_on_screen(from, to).names(), ["shot0", "shot1", "coin"]);
    assert!(window.shows("Template other.png") && !window.shows("Template coin.png"));
}

#[test]
fn a_stack_is_one_entry_with_a_slider() {
    let (folder, mut window) = (Folder::new(), Window::new());
    let mut stack = tiff::encoder::TiffEncoder::new(fs::File::create(folder.path("stack.tif")).unwrap()).unwrap();
    for page in 0..3 {
        let frame = coins().crop(Rect::new(10 * page, 0, 300, 200)).unwrap();
        stack
            .write_image::<tiff::encoder::colortype::Gray8>(300, 200, frame.samples().unwrap())
            .unwrap();
    }
    window
        .drop(&[folder.path("stack.tif"), folder.path("coins.png")])
        .box_a_coin();
    assert_eq!(window.names(), ["stack", "coins"]);
    assert_eq!(window.set("Frame", "2").best(), (162, 102, 48, 46));
    assert!(window.shows("Picture stack.tif, page 2"));
    assert!(
        window
            .key(Modifiers::NONE, Key::ArrowRight)
            .0
            .query_by_label("Frame")
            .is_none()
    );
}

#[test]
fn a_cached_picture_comes_in_one_frame_at_the_same_zoom_and_pan() {
    let (folder, mut window) = (with_frames(4), Window::new());
    window
        .drop(&[folder.path("frames")])
        .drag([80.0, 37.0], [121.0, 75.0])
        .key(Modifiers::NONE, Key::Plus);
    let corners = |window: &Window| [0.0, 100.0].map(|at| window.0.state().screen_position(at, at));
    let before = corners(&window);
    for (key, frame) in [
        (Key::ArrowRight, 1),
        (Key::Num3, 2),
        (Key::ArrowLeft, 1),
        (Key::Num1, 0),
    ] {
        let (physical_key, modifiers) = (None, Modifiers::NONE);
        let events = [true, false].map(|pressed| Event::Key {
            key,
            physical_key,
            pressed,
            repeat: false,
            modifiers,
        });
        window.0.input_mut().events.extend(events);
        window.0.step();
        assert_eq!(
            (window.on_show(), window.best().0),
            (format!("shot{frame}.png"), 80 - 10 * frame)
        );
        assert!(!window.0.state().marks_matches_out_of_date());
        assert_eq!(corners(window.settle()), before);
    }
}

#[test]
fn the_strip_is_sorted_and_filtered_by_name_and_count() {
    let (folder, mut window) = (Folder::new(), Window::new());
    window.drop(&mixed(&folder)).box_a_coin();
    assert_eq!(
        window.choose("Order", "By name").names(),
        ["cat", "coins", "one row", "Two rows"]
    );
    assert_eq!(
        window.choose("Order", "Fewest first").names(),
        ["cat", "one row", "Two rows", "coins"]
    );
    assert_eq!(window.choose("Order", "Most first").names()[0], "coins");
    assert_eq!(
        window.type_in("Filter the pictures", "ROW").names(),
        ["Two rows", "one row"]
    );
    assert_eq!(window.type_in("Filter the pictures", "row <10").names(), ["one row"]);
    assert_eq!(
        window
            .key(Modifiers::NONE, Key::Escape)
            .key(Modifiers::NONE, Key::Num1)
            .on_show(),
        "one row.tif"
    );
    assert!(window.type_in("Filter the pictures", ">99").shows("No picture passes"));
}

#[test]
fn the_summary_its_export_and_the_command_line_have_the_same_counts() {
    let (folder, mut window) = (Folder::new(), Window::new());
    window
        .drop(&mixed(&folder)[..2])
        .box_a_coin()
        .shift_drag([313.0, 152.0], [381.0, 220.0])
        .click("Counts");
    window
        .save("Export the counts…", folder.path("counts.csv"))
        .save("Save the recipe as", folder.path("all.toml"));
    let exported = fs::read_to_string(folder.path("counts.csv")).unwrap();
    assert!(exported.starts_with("file,page,template,count\n"));
    assert_eq!(table(&exported).len(), 4);
    for row in table(&exported) {
        let name = PathBuf::from(&row["file"])
            .file_name()
            .unwrap()
            .to_str()
            .unwrap()
            .to_owned();
        assert!(
            window.shows(&format!("{name},0,{},{}", row["template"], row["count"])),
            "{row:?}"
        );
    }
    let recipe = folder.path("all.toml");
    assert_eq!(
        folder
            .run(&format!("run {} --counts", recipe.display()))
            .succeeds()
            .stdout,
        exported
    );
    assert_eq!(
        column(&exported, "count")[..2].iter().sum::<f64>(),
        window.count() as f64
    );
}

#[test]
fn a_saved_recipe_holds_files_and_pasted_pictures() {
    let (folder, mut window) = (Folder::new(), Window::new());
    window.drop(&mixed(&folder)[..2]).box_a_coin();
    let pasted = eframe::egui::ColorImage::from_gray([384, 303], coins().samples().unwrap());
    window.0.event(Event::PasteImage(pasted.into()));
    window.settle().save("Save the recipe as", folder.path("all.toml"));
    let mut window = Window::new();
    assert_eq!(
        window.drop(&[folder.path("all.toml")]).strip(),
        ["coins.png: 24 found", "Two rows.png: 12 found"]
    );
    assert!(window.shows("Picture pasted: 24 found") && window.shows("60 in 3 pictures"));
}
