//! The pixels that the viewer draws.

use eframe::egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;
use matchlight::SampleType::{F32, U8, U16};
use matchlight::testing::Options;
use matchlight::{Image, Rect};

use super::Window;
use super::baseline::difference;
use crate::support::{Device, Folder, coins, device, image, noise};

fn showing(window: &mut Window, picture: &Image) -> impl Fn(&Window, f64, f64) -> [u8; 3] + use<> {
    let folder = Folder::new();
    window.drop(&[folder.save("picture.tif", picture)]);
    let shown = window.picture();
    move |window, x, y| {
        let at = window.0.state().screen_position(x, y);
        shown.get_pixel(at.x as u32, at.y as u32).0[..3].try_into().unwrap()
    }
}

#[test]
fn twelve_bits_fill_the_range_and_nan_and_alpha_are_marked() {
    let mut window = Window::new();
    let colour = showing(&mut window, &image(U16, [4, 1, 1], |x, _, _| f64::from(x) * 1365.0));
    assert_eq!(
        [0.5, 1.5, 2.5, 3.5].map(|x| colour(&window, x, 0.5)[0]),
        [0, 85, 170, 255]
    );
    let mut window = Window::new();
    let colour = showing(
        &mut window,
        &image(F32, [3, 1, 1], |x, _, _| [-2.0, f64::NAN, 6.0][x as usize]),
    );
    assert_eq!(
        [0.5, 1.5, 2.5].map(|x| colour(&window, x, 0.5)),
        [[0; 3], [255, 0, 255], [255; 3]]
    );
    let mut window = Window::new();
    let colour = showing(
        &mut window,
        &image(U8, [2, 1, 4], |x, _, channel| {
            [200.0, 30.0, 90.0, 255.0 * f64::from(x)][channel as usize]
        }),
    );
    let mut board = [0.125, 0.375].map(|x| colour(&window, x, 0.5)[0]);
    board.sort_unstable();
    assert_eq!((board, colour(&window, 1.5, 0.5)), ([102, 153], [200, 30, 90]));
}

#[test]
fn a_reduced_picture_in_bands_has_no_aliasing_and_no_seams() {
    let mut window = Window::with(&Device::with_small_bindings(), [1024, 640], Options::default());
    let colour = showing(
        &mut window,
        &image(U8, [3001, 2003, 1], |x, y, _| {
            f64::from((x + y) % 2 * 100) + f64::from(y) / 20.0
        }),
    );
    for y in 8..1995 {
        assert!(
            (f64::from(colour(&window, 2990.0 - f64::from(y) * 0.3, y.into())[0]) - 50.0 - f64::from(y) / 20.0).abs()
                < 1.5,
            "row {y}"
        );
    }
}

#[test]
fn a_one_pixel_peak_stays_visible_in_a_reduced_heatmap() {
    let (folder, mut window, scene) = (Folder::new(), Window::new(), noise(U8, [2000, 1500, 1], 1));
    window.drop(&[
        folder.save("scene.png", &scene),
        folder.save("part.png", &scene.crop(Rect::new(901, 603, 12, 12)).unwrap()),
    ]);
    window.click("Side by side");
    let [first, second] = ["Pane 1", "Pane 2"].map(|label| window.0.get_by_label(label).rect());
    let at = window.0.state().screen_position(907.0, 609.0) + (second.min - first.min);
    assert_eq!(
        window.picture().get_pixel(at.x as u32, at.y as u32).0[..3],
        colorous::MAGMA.eval_continuous(1.0).into_array()
    );
}

#[test]
fn the_probe_gives_true_values_and_a_held_key_flips_for_a_moment() {
    let mut window = Window::new();
    window.click("Side by side");
    window.0.hover_at(window.0.state().screen_position(205.7, 124.7));
    assert!(window.settle().shows(&format!(
        "x 205  y 124     value {}     score ",
        coins().value(205, 124, 0)
    )));
    let before = window.click("Picture alone").picture();
    window.0.key_down(Key::I);
    assert!(difference(&before, &window.picture()).is_some() && window.shows("scores"));
    window.0.key_up(Key::I);
    assert!(difference(&before, &window.picture()).is_none());
}

#[test]
fn the_histogram_and_the_profile_equal_a_plain_count() {
    let host = Device::with_small_bindings();
    let picture = noise(U8, [901, 703, 3], 1);
    let (histogram, profile) =
        matchlight_ops::stats::curves(&host.host.gpu, &picture, [[5.5, -2.5], [5.5, 900.0]]).unwrap();
    for channel in 0..3 {
        let mut expected: Vec<_> = (0..256).map(|level| [f64::from(level), 0.0]).collect();
        picture
            .samples::<u8>()
            .unwrap()
            .iter()
            .skip(channel)
            .step_by(3)
            .for_each(|&level| expected[level as usize][1] += 1.0);
        assert_eq!(histogram[channel], expected);
        assert_eq!(
            profile[channel],
            (0..703)
                .map(|y| [f64::from(y + 3), picture.value(5, y, channel as u32)])
                .collect::<Vec<_>>()
        );
    }
    assert!(
        Window::new()
            .click("Line profile")
            .drag([10.0, 50.0], [370.0, 50.0])
            .shows("Values along the line")
    );
}

#[test]
fn a_result_with_the_meaning_of_its_input_keeps_its_display_range() {
    let (folder, mut window) = (Folder::new(), Window::new());
    let places = [[1.5, 4.5], [20.5, 4.5], [38.5, 4.5]];
    let input = window
        .drop(&[folder.save("dim.png", &image(U8, [40, 30, 1], |x, _, _| 40.0 + f64::from(x)))])
        .key(Modifiers::NONE, Key::J)
        .colours(places);
    assert_eq!(input.map(|colour| colour[0]), [41, 60, 78]);
    assert_eq!(
        window.add_step("Pixel math").type_in("Expression", "a").colours(places),
        input
    );
    assert_eq!(window.type_in("Expression", "a * 0").colours(places), [[0; 3]; 3]);
    assert_eq!(
        window
            .click("Delete the step")
            .add_step("Gaussian")
            .colours([places[1]]),
        [input[1]]
    );
}

#[test]
fn the_picture_has_most_of_the_window_and_all_of_it_after_tab() {
    let share = |window: &Window| window.0.get_by_label("Pane 1").rect().area() / window.0.ctx.content_rect().area();
    let mut window = Window::with(device(), [1280, 800], Options::default());
    assert!(share(&window) >= 0.6, "{}", share(&window));
    assert!(share(window.click("Fold the side panel").click("Fold the lower panel")) > 0.85);
    assert_eq!(share(window.key(Modifiers::NONE, Key::Tab)), 1.0);
    assert!(window.key(Modifiers::NONE, Key::Tab).shows("Samples"));
}
