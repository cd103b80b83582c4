//! The exported picture.

use matchlight::SampleType::U8;
use matchlight::{Image, Rect};

use super::Window;
use super::baseline::check;
use crate::support::{Folder, coins, noise, shape};

fn changed_pixels(print: &Image, original: &Image) -> Vec<[u32; 2]> {
    let is_changed = |&[x, y]: &[u32; 2]| (0..3).any(|channel| print.value(x, y, channel) != original.value(x, y, 0));
    (0..original.height())
        .flat_map(|y| (0..original.width()).map(move |x| [x, y]))
        .filter(is_changed)
        .collect()
}

#[test]
fn a_large_picture_keeps_every_pixel_but_for_its_marks() {
    let (folder, mut window, scene) = (Folder::new(), Window::new(), noise(U8, [2300, 2100, 1], 1));
    // It lies across the seams between the tiles that marks are drawn in.
    let part = scene.crop(Rect::new(2040, 2040, 16, 16)).unwrap();
    window.drop(&[folder.save("scene.tif", &scene), folder.save("part.png", &part)]);
    window.click("Show boxes").save_picture(folder.path("print.tif"), &[]);
    let print = folder.open("print.tif");
    assert_eq!(shape(&print), [2300, 2100, 3]);
    let changed = changed_pixels(&print, &scene);
    assert!(changed.iter().flatten().all(|at| (2020..2062).contains(at)));
    for corner in [[2040, 2040], [2055, 2040], [2040, 2055], [2055, 2055]] {
        assert!(changed.contains(&corner), "{corner:?}");
    }
}

#[test]
fn the_box_of_the_template_is_drawn_like_any_other_match() {
    let (folder, mut window) = (Folder::new(), Window::new());
    window.click("Show boxes").save_picture(folder.path("print.png"), &[]);
    let print = folder.open("print.png");
    let is_white = |&[x, y]: &[u32; 2]| (0..3).all(|channel| print.value(x, y, channel) > 240.0);
    let changed = changed_pixels(&print, &coins());
    assert!(changed.contains(&[182, 102]) && !changed.iter().any(is_white));
}

#[test]
fn numbers_a_colour_bar_and_a_scale_bar() {
    let (folder, mut window) = (Folder::new(), Window::new());
    window.click("Side by side").save_picture(
        folder.path("print.png"),
        &["With the heatmap", "Number the marks", "Colour bar", "Scale bar"],
    );
    check(
        "print",
        &matchlight::image::open(folder.path("print.png")).unwrap().into_rgba8(),
    );
}
