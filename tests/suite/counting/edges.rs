//! Objects that the picture's edge cuts.

use matchlight::SampleType::{F32, U8};
use matchlight::{Image, Match, MatchSettings, Rect, Threshold};

use super::{centres, has_one_near};
use crate::support::{Folder, gpu, image, normal};

const SIZE: [u32; 2] = [263, 181];
const BOX: [u32; 2] = [37, 33];
/// The first four are whole. The others have their centres in the picture, at each side and in two corners.
const INSIDE: [[f64; 2]; 10] = [
    [70.0, 60.0],
    [130.0, 70.0],
    [190.0, 60.0],
    [120.0, 125.0],
    [4.0, 90.0],
    [256.0, 110.0],
    [100.0, 3.0],
    [180.0, 172.0],
    [7.0, 6.0],
    [255.0, 174.0],
];
const OUTSIDE: [[f64; 2]; 2] = [[60.0, 186.0], [200.0, -6.0]];

/// Discs with a dark spot off their middle, so that a side that was turned the wrong way would not match.
fn discs(sample: matchlight::SampleType, channels: u32) -> Image {
    let mut random = fastrand::Rng::with_seed(1);
    image(sample, [SIZE[0], SIZE[1], channels], |x, y, channel| {
        let within = |[left, top]: [f64; 2], radius: f64| {
            (radius - (f64::from(x) - left).hypot(f64::from(y) - top)).clamp(0.0, 1.0)
        };
        let discs = INSIDE.iter().chain(&OUTSIDE);
        let light: f64 = discs
            .map(|&[x, y]| within([x, y], 13.0) - 0.4 * within([x + 4.0, y - 3.0], 4.0))
            .sum();
        60.0 + (150.0 - 40.0 * f64::from(channel)) * light + 3.0 * normal(&mut random)
    })
}

/// The correlation coefficient over the pixels that lie in the scene.
fn partial_correlation(scene: &Image, template: &Image, found: &Match) -> f64 {
    let cells = (0..BOX[1]).flat_map(|y| (0..BOX[0]).map(move |x| (x, y)));
    let shown = |(x, y): (u32, u32)| {
        let place = (x.checked_add_signed(found.x)?, y.checked_add_signed(found.y)?);
        (place.0 < SIZE[0] && place.1 < SIZE[1]).then_some(((x, y), place))
    };
    let (pairs, mut sums): (Vec<_>, _) = (cells.filter_map(shown).collect(), [0.0; 3]);
    for channel in 0..scene.channels() {
        let values = || {
            pairs
                .iter()
                .map(|&((x, y), (u, v))| [template.value(x, y, channel), scene.value(u, v, channel)])
        };
        let means = [0, 1].map(|side| values().map(|pair| pair[side]).sum::<f64>() / pairs.len() as f64);
        for [a, b] in values().map(|[a, b]| [a - means[0], b - means[1]]) {
            sums = [sums[0] + a * b, sums[1] + a * a, sums[2] + b * b];
        }
    }
    sums[0] / (sums[1] * sums[2]).sqrt()
}

fn automatic() -> MatchSettings {
    let mut settings = MatchSettings::default();
    settings.threshold = Threshold::Auto;
    settings
}

#[test]
fn an_object_counts_if_its_centre_is_in_the_picture_and_scores_for_what_shows() {
    for scene in [discs(U8, 1), discs(F32, 3)] {
        let template = scene.crop(Rect::new(52, 44, BOX[0], BOX[1])).unwrap();
        let found = gpu().find(&scene, &template, &automatic()).unwrap();
        let places: Vec<_> = found.iter().map(|found| [found.center_x, found.center_y]).collect();
        assert!(
            places.len() == 10 && INSIDE.iter().all(|&at| has_one_near(&places, at, 0.3)),
            "{places:?}"
        );
        for found in &found {
            let expected = partial_correlation(&scene, &template, found);
            assert!(
                (f64::from(found.score) - expected).abs() < 1e-5,
                "{found:?} for {expected}"
            );
        }
    }
}

#[test]
fn a_large_or_a_masked_template_finds_them_too() {
    let (small, folder) = (discs(U8, 1), Folder::new());
    let enlarged = image(U8, [3 * SIZE[0], 3 * SIZE[1], 1], |x, y, _| {
        small.value(x / 3, y / 3, 0)
    });
    folder.save("large.png", &enlarged);
    folder.save("small.png", &small);
    let is_kept = |x, y, _| f64::from((f64::from(x) - 18.0).hypot(f64::from(y) - 16.0) < 17.0);
    folder.save("mask.png", &image(U8, [BOX[0], BOX[1], 1], is_kept));
    for (line, times) in [
        ("large.png --template-box 156,132,111,99", 3.0),
        ("small.png --template-box 52,44,37,33 --mask mask.png", 1.0),
    ] {
        let places = centres(&folder.run(&format!("match {line}")).succeeds().stdout);
        let is_found = |at: &[f64; 2]| has_one_near(&places, at.map(|at| (at + 0.5) * times - 0.5), 0.4 * times);
        assert!(places.len() == 10 && INSIDE.iter().all(is_found), "{line}: {places:?}");
    }
}

#[test]
fn a_regions_own_edge_cuts_nothing() {
    let (scene, mut settings) = (discs(U8, 1), automatic());
    settings.region = Some(Rect::new(0, 0, 123, 181));
    let template = scene.crop(Rect::new(52, 44, BOX[0], BOX[1])).unwrap();
    let mut columns: Vec<_> = gpu()
        .find(&scene, &template, &settings)
        .unwrap()
        .iter()
        .map(|found| found.x + 18)
        .collect();
    columns.sort_unstable();
    assert_eq!(columns, [4, 7, 70, 100]);
}

#[test]
fn a_model_counts_them_too() {
    let folder = Folder::new();
    folder.save("discs.png", &discs(U8, 1));
    let places = centres(
        &folder
            .run("match discs.png --template-box 54,44,33,33 --learn")
            .succeeds()
            .stdout,
    );
    assert!(
        places.len() == 10 && INSIDE.iter().all(|&at| has_one_near(&places, at, 4.0)),
        "{places:?}"
    );
}
