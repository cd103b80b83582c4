//! The kernels behind learning and means, against f64 references.

use std::fs;

use matchlight::SampleType::{F32, I16, U8, U16};
use matchlight::{Gpu, Image, MatchSettings, Recipe, Rect, Span, Threshold};
use matchlight_ops::matching::learn::{Tile, background_covariance};

use crate::reference::learning::{Model, Scored, covariance, heat};
use crate::support::{Folder, cat, coins, gpu, image, noise, shape, small_gpu};

/// The model that is learned from one box, and its heatmap on this device.
fn learned(gpu: &Gpu, picture: &Image, example: &str) -> (Model, Image) {
    let folder = Folder::new();
    let scene = folder.save("scene.npy", picture);
    folder
        .run(&format!(
            "match scene.npy --template-box {example} --learn --save-recipe model.toml"
        ))
        .succeeds();
    let text = fs::read_to_string(folder.path("model.toml")).unwrap();
    let steps = text.parse::<toml::Table>().unwrap()["step"].as_array().unwrap().clone();
    // With its example's file gone, the recipe uses the very model that it holds.
    fs::rename(scene, folder.path("other.npy")).unwrap();
    fs::write(
        folder.path("model.toml"),
        text.replacen("path = \"scene.npy\"", "path = \"other.npy\"", 1),
    )
    .unwrap();
    let heatmap = gpu
        .run_step(&Recipe::open(folder.path("model.toml")).unwrap(), "match")
        .unwrap();
    (Model::read(&steps.last().unwrap()["models"][0]), heatmap)
}

fn tiled(picture: &Image, sample: matchlight::SampleType, shape: [u32; 3], gain: f64) -> Image {
    image(sample, shape, |x, y, channel| {
        gain * picture.value(x % picture.width(), y % picture.height(), channel % picture.channels())
    })
}

#[test]
fn a_models_heatmap_equals_its_definition() {
    let mut random = fastrand::Rng::with_seed(1);
    for (gpu, picture, example) in [
        (gpu(), coins(), "182,102,48,46"),
        (gpu(), cat(), "135,85,74,62"),
        (gpu(), tiled(&coins(), U16, [131, 97, 2], 16.0), "40,50,7,5"),
        (gpu(), tiled(&cat(), F32, [211, 157, 4], 0.01), "165,108,13,11"),
        (small_gpu(), tiled(&cat(), U8, [777, 1013, 3], 1.0), "160,104,23,19"),
        (small_gpu(), tiled(&coins(), U8, [571, 499, 1], 1.0), "96,50,9,9"),
    ] {
        let (model, heatmap) = learned(gpu, &picture, example);
        let [width, height, _] = shape(&picture);
        assert_eq!(shape(&heatmap), [width, height, 1]);
        let inner = (0..12).map(|band| [random.u32(..width), band * height / 12 + random.u32(..height / 12)]);
        for [x, y] in inner.chain([[0, 0], [width - 1, 0], [0, height - 1], [width - 1, height - 1]]) {
            let (actual, expected) = (heatmap.value(x, y, 0), heat(&picture, &model, [x, y]));
            assert!(
                (actual - expected).abs() < 1e-3,
                "{example} at {x},{y}: {actual} for {expected}"
            );
        }
    }
}

#[test]
fn the_slope_that_sets_a_pictures_gain_equals_its_definition() {
    for (picture, example) in [
        (cat(), "135,85,74,62"),
        (tiled(&coins(), U16, [131, 97, 1], 16.0), "40,50,17,15"),
    ] {
        let (model, _) = learned(gpu(), &picture, example);
        let expected = Scored::new(&picture, &model, 1.0).strongest_slope();
        assert!(
            (model.slope / expected - 1.0).abs() < 1e-4,
            "{} for {expected}",
            model.slope
        );
    }
}

#[test]
fn the_backgrounds_covariance_equals_welchs_estimate() {
    let mut random = fastrand::Rng::with_seed(1);
    for (gpu, [width, height]) in [(gpu(), [16, 17]), (gpu(), [61, 43]), (small_gpu(), [301, 277])] {
        let (first, second) = (noise(F32, [width, height, 4], 1), noise(F32, [width, height, 2], 2));
        let corner = |_| [width, height].map(|side| random.i32(0..=side as i32 - 16));
        let corners: Vec<_> = (0..width / 2).map(corner).collect();
        let level = |corner: [i32; 2], channel: usize| f64::from(corner[0] % 7 - channel as i32) / 8.0;
        let tile = |&corner: &[i32; 2]| Tile {
            corner,
            levels: std::array::from_fn(|channel| level(corner, channel) as f32),
        };
        let tiles: Vec<_> = corners.iter().map(tile).collect();
        let actual = background_covariance(matchlight::testing::inner_gpu(gpu), &first, &second, &tiles).unwrap();
        let cell = |x, y| {
            [0, 1, 2, 3, 4, 5].map(|c| {
                if c < 4 {
                    first.value(x, y, c)
                } else {
                    second.value(x, y, c - 4)
                }
            })
        };
        for index in (0..60)
            .map(|_| random.usize(..actual.len()))
            .chain([0, 1, actual.len() - 1])
        {
            let frequency = [index / 36 % 16, index / 36 / 16].map(|at| at as u32);
            let expected = covariance(cell, &corners, level, frequency, [index / 6 % 6, index % 6]);
            let error = (f64::from(actual[index].re) - expected.re).hypot(f64::from(actual[index].im) - expected.im);
            assert!(
                error < 1e-5 * (1.0 + expected.norm()),
                "{index}: {:?} for {expected}",
                actual[index]
            );
        }
    }
}

#[test]
fn means_equal_plain_sums_over_each_box() {
    let mut settings = MatchSettings::default();
    (settings.means, settings.threshold, settings.max) = (true, Threshold::Score(-1.0), Some(40));
    for (gpu, sample, scene_shape, [width, height]) in [
        (gpu(), U8, [131, 97, 3], [9, 7]),
        (gpu(), U16, [131, 97, 2], [33, 65]),
        (gpu(), I16, [77, 91, 1], [1, 5]),
        (small_gpu(), F32, [333, 701, 4], [71, 150]),
    ] {
        let scene = noise(sample, scene_shape, 1);
        let found = gpu
            .find(&scene, &scene.crop(Rect::new(5, 3, width, height)).unwrap(), &settings)
            .unwrap();
        assert!(found.len() > 3);
        for (found, channel) in found
            .iter()
            .flat_map(|found| (0..scene_shape[2]).map(move |channel| (found, channel)))
        {
            let value =
                |index: u32| scene.value(found.x as u32 + index % width, found.y as u32 + index / width, channel);
            let expected = (0..width * height).map(value).sum::<f64>() / f64::from(width * height);
            let actual = f64::from(found.mean(channel).unwrap());
            assert!(
                (actual - expected).abs() < 1e-5 * (1.0 + expected.abs()),
                "{sample}: {actual} for {expected}"
            );
            assert_eq!(found.mean(scene_shape[2]), None);
        }
    }
}

#[test]
fn a_turned_matchs_mean_is_that_of_its_turned_box() {
    let (scene, mut settings) = (cat(), MatchSettings::default());
    (settings.means, settings.threshold, settings.angles) = (true, Threshold::Best, Some(Span::new(30.0, 40.0)));
    let found = gpu()
        .find(&scene, &scene.crop(Rect::new(135, 85, 74, 40)).unwrap(), &settings)
        .unwrap()[0];
    let (sin, cos) = found.angle.to_radians().sin_cos();
    let is_inside = |&(x, y): &(u32, u32)| {
        let (x, y) = (f64::from(x) - found.center_x, f64::from(y) - found.center_y);
        (x * cos - y * sin).abs() <= 37.0 && (x * sin + y * cos).abs() <= 20.0
    };
    let inside: Vec<_> = (0..451 * 300)
        .map(|index| (index % 451, index / 451))
        .filter(is_inside)
        .collect();
    let expected = inside.iter().map(|&(x, y)| scene.value(x, y, 1)).sum::<f64>() / inside.len() as f64;
    assert!(
        (f64::from(found.mean(1).unwrap()) - expected).abs() < 0.05,
        "{found:?} for {expected}"
    );
}
