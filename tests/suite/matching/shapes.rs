//! Parts found by their outlines, in drawn scenes and in real ones.

use matchlight::SampleType::{F32, U8, U16};
use matchlight::{Image, Match, MatchSettings, Method, Polarity, Recipe, Rect, Threshold, Tracking};
use matchlight_ops::matching::outline_points;

use super::poses::{errors, searching};
use crate::reference::shapes::Edges;
use crate::reference::warp::Pose;
use crate::support::{Folder, column, data, gpu, image, normal, small_gpu, table};

const ALL_ANGLES: Option<[f64; 2]> = Some([-180.0, 180.0]);

pub fn by_shape(angles: Option<[f64; 2]>, scales: Option<[f64; 2]>) -> MatchSettings {
    let mut settings = searching(angles, scales);
    settings.method = Method::Shape;
    settings
}

/// How far a point lies inside a plate that has no symmetry, and a hole.
pub fn plate([u, v]: [f64; 2]) -> f64 {
    let turn = v.atan2(u);
    let rim = 22.0 + 3.0 * (4.0 * turn).sin() + 3.0 * (3.0 * turn + 1.0).sin() + 2.0 * (2.0 * turn + 2.5).sin();
    (rim - u.hypot(v)).min((u - 6.0).hypot(v + 4.0) - 6.0)
}

fn cover(depth: f64) -> f64 {
    0.5 + 0.5 * (1.2 * depth).tanh()
}

/// Light on dark, with room round it.
pub fn drawn(side: u32, shape: impl Fn([f64; 2]) -> f64) -> Image {
    let middle = f64::from(side - 1) / 2.0;
    image(U8, [side, side, 1], |x, y, _| {
        80.0 + 130.0 * cover(shape([x, y].map(|at| f64::from(at) - middle)))
    })
}

pub struct Part {
    pub pose: Pose,
    pub tone: f64,
    /// Everything farther right of its centre than this lies under a sheet.
    pub shown_to: f64,
}

pub fn light(x: f64, y: f64, angle: f64, scale: f64) -> Part {
    Part {
        pose: Pose([x, y], angle, scale),
        tone: 215.0,
        shown_to: f64::INFINITY,
    }
}

/// A picture of parts on a wavy ground, in uneven light and under noise.
pub fn bin([width, height]: [u32; 2], shape: impl Fn([f64; 2]) -> f64, parts: &[Part], seed: u64) -> Image {
    let mut random = fastrand::Rng::with_seed(seed);
    image(U8, [width, height, 1], |x, y, _| {
        let (x, y) = (f64::from(x), f64::from(y));
        let mut value = 110.0 + 14.0 * (x / 7.0 + (y / 11.0).sin()).sin() * (y / 9.0 + seed as f64).cos();
        let near = |part: &&Part| (x - part.pose.0[0]).abs().max((y - part.pose.0[1]).abs()) < 45.0 * part.pose.2;
        for Part { pose, tone, shown_to } in parts.iter().filter(near) {
            value += cover(shape(pose.offset(x, y)) * pose.2) * (tone - value);
            value +=
                cover((x - pose.0[0] - shown_to).min(40.0 - (x - pose.0[0]).hypot(y - pose.0[1]))) * (160.0 - value);
        }
        value * (0.75 + 0.25 * (x / 130.0 + y / 170.0).sin()) + 2.0 * normal(&mut random)
    })
}

/// Eight plates, of which every second one is dark and most are partly covered.
pub fn mixed_parts() -> Vec<Part> {
    let part = |index: u32| Part {
        pose: Pose(
            [50.3 + 95.1 * f64::from(index % 4), 52.6 + 97.3 * f64::from(index / 4)],
            47.0 * f64::from(index) - 94.0,
            1.0,
        ),
        tone: if index.is_multiple_of(2) { 215.0 } else { 30.0 },
        shown_to: [50.0, 14.0, 50.0, 12.0, 13.0, 50.0, 12.0, 16.0][index as usize],
    };
    (0..8).map(part).collect()
}

#[track_caller]
fn assert_found<'a>(found: &[Match], parts: impl IntoIterator<Item = &'a Part>, [pixels, degrees]: [f64; 2]) {
    let seen: Vec<_> = found
        .iter()
        .map(|row| [row.center_x, row.center_y, row.angle, row.scale, row.score.into()])
        .collect();
    let mut count = 0;
    for Part { pose, .. } in parts {
        let is_it = |row| {
            errors(&[row], *pose).is_some_and(|[place, angle, scale]| place < pixels && angle < degrees && scale < 0.01)
        };
        assert!(found.iter().copied().any(is_it), "{pose:?} in {seen:.2?}");
        count += 1;
    }
    assert_eq!(found.len(), count, "{seen:.2?}");
}

#[test]
fn covered_parts_are_placed_and_dark_ones_need_any_polarity() {
    let (parts, mut settings) = (mixed_parts(), by_shape(ALL_ANGLES, None));
    let (scene, template) = (bin([390, 200], plate, &parts, 1), drawn(66, plate));
    assert_found(
        &gpu().find(&scene, &template, &settings).unwrap(),
        parts.iter().step_by(2),
        [0.15, 0.5],
    );
    settings.polarity = Polarity::Any;
    for threshold in [Threshold::Default, Threshold::Auto] {
        settings.threshold = threshold;
        assert_found(&gpu().find(&scene, &template, &settings).unwrap(), &parts, [0.15, 0.5]);
    }
}

#[test]
fn the_score_is_the_share_of_the_outline_that_shows() {
    let ring = |[u, v]: [f64; 2]| 25.0 - u.hypot(v);
    for share in [1.0, 0.85, 0.7, 0.55] {
        let shown_to = if share == 1.0 {
            50.0
        } else {
            -25.0 * (std::f64::consts::PI * share).cos()
        };
        let scene = bin(
            [101, 99],
            ring,
            &[Part {
                shown_to,
                ..light(50.2, 48.7, 0.0, 1.0)
            }],
            2,
        );
        let found = gpu().find(&scene, &drawn(61, ring), &by_shape(None, None)).unwrap();
        assert!(
            found.len() == 1 && (f64::from(found[0].score) - share).abs() < 0.04,
            "{share}: {found:?}"
        );
    }
}

#[test]
fn the_map_and_the_scores_are_those_of_the_reference() {
    let (template, parts) = (drawn(67, plate), mixed_parts());
    let (points, weak) = outline_points(&template).unwrap();
    for (size, polarity) in [
        ([203, 101], Polarity::Same),
        ([297, 94], Polarity::Any),
        ([67, 67], Polarity::Any),
    ] {
        let scene = &bin(size, plate, &parts, 3);
        let points = points.iter().map(|point| point.map(f64::from)).collect();
        let edges = Edges {
            scene,
            points,
            weak: weak.into(),
            either_polarity: polarity == Polarity::Any,
        };
        let mut settings = by_shape(None, None);
        (settings.polarity, settings.exhaustive) = (polarity, true);
        let map = gpu().search(scene, &template, None, &settings).unwrap().scores;
        for (x, y) in (0..size[1]).flat_map(|y| (y % 3..size[0]).step_by(3).map(move |x| (x, y))) {
            // Responses have four bits, and a few points count twice.
            assert!(
                (map.value(x, y, 0) - edges.agreement(x, y)).abs() < 0.025,
                "{x},{y} of {size:?}"
            );
        }
        settings = by_shape(ALL_ANGLES, None);
        (settings.polarity, settings.threshold) = (polarity, Threshold::Score(0.1));
        let found = gpu().find(scene, &template, &settings).unwrap();
        assert!(!found.is_empty());
        for found in found {
            assert!(
                (f64::from(found.score) - edges.share_found(&found)).abs() < 0.012,
                "{found:?}"
            );
        }
    }
}

#[test]
fn a_box_finds_itself_exactly() {
    let scene = bin([390, 200], plate, &mixed_parts(), 1);
    let template = scene.crop(Rect::new(207, 19, 68, 67)).unwrap();
    for settings in [by_shape(None, None), by_shape(ALL_ANGLES, Some([0.9, 1.1]))] {
        let found = gpu().find(&scene, &template, &settings).unwrap();
        let best = *found
            .iter()
            .find(|row| row.center_x > 200.0 && row.center_y < 100.0)
            .unwrap();
        let [place, angle, scale] = errors(&[best], Pose([240.5, 52.0], 0.0, 1.0)).unwrap();
        assert!(
            best.score == 1.0 && place < 0.01 && angle < 0.02 && scale < 1e-3,
            "{best:?}"
        );
    }
}

#[test]
fn a_blurred_noisy_box_finds_all_of_itself_and_its_like() {
    let soft = |at: [f64; 2]| plate(at.map(|at| at / 1.4)) / 3.0;
    let scene = bin(
        [200, 100],
        soft,
        &[light(50.0, 50.0, 0.0, 1.0), light(150.3, 50.6, 0.0, 1.0)],
        2,
    );
    let found = gpu()
        .find(
            &scene,
            &scene.crop(Rect::new(5, 5, 90, 90)).unwrap(),
            &by_shape(None, None),
        )
        .unwrap();
    assert!(
        found.len() == 2 && found[0].score > 0.99 && found[1].score > 0.95,
        "{found:?}"
    );
}

#[test]
fn sizes_are_measured() {
    let parts = [
        light(45.0, 60.2, 20.0, 0.62),
        light(140.4, 70.0, -100.0, 1.15),
        light(275.0, 75.7, 170.0, 1.9),
    ];
    let found = gpu().find(
        &bin([360, 150], plate, &parts, 4),
        &drawn(66, plate),
        &by_shape(ALL_ANGLES, Some([0.6, 2.0])),
    );
    assert_found(&found.unwrap(), &parts, [0.2, 0.5]);
}

#[test]
fn parts_that_cross_or_nest_are_all_listed() {
    let key = |[u, v]: [f64; 2]| (4.0 - v.abs()).min(34.0 - u.abs()).max(8.0 - (u - 28.0).hypot(v - 2.0));
    let crossing = [light(60.0, 55.0, 10.0, 1.0), light(60.5, 55.5, 75.0, 1.0)];
    let found = gpu().find(
        &bin([120, 110], key, &crossing, 5),
        &drawn(83, key),
        &by_shape(ALL_ANGLES, None),
    );
    assert_found(&found.unwrap(), &crossing, [0.25, 0.5]);

    let frame = |[u, v]: [f64; 2]| 2.0 - (u.abs().max(1.3 * v.abs()) - 26.0).abs();
    let nested = [1.0, 1.4].map(|scale| light(70.0, 60.0, 0.0, scale));
    let found = gpu().find(
        &bin([140, 120], frame, &nested, 5),
        &drawn(67, frame),
        &by_shape(None, Some([0.9, 1.5])),
    );
    assert_found(&found.unwrap(), &nested, [0.25, 0.5]);
}

#[test]
fn a_mask_or_a_higher_contrast_leaves_edges_out_of_the_model() {
    let (scene, clean) = (
        bin([100, 100], plate, &[light(50.0, 50.0, 0.0, 1.0)], 6),
        drawn(81, plate),
    );
    let is_label = |x: u32, y: u32| x < 8 && y % 12 < 6;
    let template = image(U8, [81, 81, 1], |x, y, _| {
        clean.value(x, y, 0) + 70.0 * f64::from(is_label(x, y))
    });
    let mask = image(U8, [81, 81, 1], |x, _, _| f64::from(x > 9));
    let score = |mask, contrast| {
        let mut settings = by_shape(None, None);
        settings.contrast = contrast;
        gpu().search(&scene, &template, mask, &settings).unwrap().matches[0].score
    };
    assert!(score(None, None) < 0.8 && score(Some(&mask), None) > 0.98 && score(None, Some(0.75)) > 0.98);
}

#[test]
fn a_plain_cut_out_is_found_by_its_silhouette_light_or_dark() {
    let offset = |x: u32, y: u32| [x, y].map(|at| f64::from(at) - 32.5);
    let shaded = image(U8, [66, 66, 4], |x, y, channel| match channel {
        3 => 255.0 * cover(plate(offset(x, y))),
        _ => f64::from(100 + x + 20 * channel),
    });
    let parts = mixed_parts();
    let found = gpu()
        .search(
            &bin([390, 200], plate, &parts, 1),
            &shaded,
            None,
            &by_shape(ALL_ANGLES, None),
        )
        .unwrap();
    assert_found(&found.matches, &parts, [0.15, 0.5]);
    assert!(
        found.notes.iter().any(|note| note.contains("shape in its alpha")),
        "{:?}",
        found.notes
    );
}

#[test]
fn tiles_and_types_change_nothing() {
    let parts: Vec<_> = (0..10)
        .map(f64::from)
        .map(|step| light(50.0 + 79.0 * step, 60.0 + 53.0 * step, 31.0 * step, 1.0))
        .collect();
    let (scene, template, settings) = (
        bin([820, 600], plate, &parts, 7),
        drawn(66, plate),
        by_shape(ALL_ANGLES, None),
    );
    assert_found(
        &small_gpu().find(&scene, &template, &settings).unwrap(),
        &parts,
        [0.1, 0.3],
    );
    let like = |source: &Image, sample, channels, gain: f64, lift: f64| {
        image(
            sample,
            [source.width(), source.height().min(200), channels],
            |x, y, _| lift + gain * source.value(x, y, 0),
        )
    };
    for (scene, template) in [
        (like(&scene, U16, 1, 4.0, 0.0), template.clone()),
        (like(&scene, U8, 3, 1.0, 0.0), template.clone()),
        (like(&scene, F32, 1, 1e-9, 0.0), like(&template, F32, 1, 1e-9, 0.0)),
        (like(&scene, F32, 1, 0.5, 1e4), like(&template, F32, 1, 1.0, 0.0)),
    ] {
        assert_found(
            &gpu().find(&scene, &template, &settings).unwrap(),
            &parts[..3],
            [0.1, 0.3],
        );
    }
}

#[test]
fn parts_that_lie_face_down_are_found_and_marked() {
    let (folder, parts) = (
        Folder::new(),
        [light(50.0, 50.0, 0.0, 1.0), light(150.0, 50.0, 40.0, 1.0)],
    );
    let (faces_up, template) = (bin([201, 100], plate, &parts, 8), drawn(67, plate));
    let both = image(U8, [201, 200, 1], |x, y, _| {
        faces_up.value(if y < 100 { x } else { 200 - x }, y % 100, 0)
    });
    folder.save("bin.png", &both);
    folder.save("part.png", &template);
    let upright = [(50, 50, 0, "false"), (150, 150, 0, "true")];
    let all = [upright[0], (50, 150, -40, "true"), (150, 50, 40, "false"), upright[1]];
    for (flags, expected) in [
        ("--threshold 0.85", &upright[..]),
        ("--method shape", &upright),
        ("--angles -180:180", &all),
        ("--method shape --angles -180:180 --threshold auto", &all),
    ] {
        let rows = table(
            &folder
                .run(&format!("match bin.png -t part.png --mirror {flags}"))
                .succeeds()
                .stdout,
        );
        let mut seen: Vec<_> = (rows.iter())
            .map(|row| {
                let [x, y, angle] =
                    ["center_x", "center_y", "angle"].map(|name| row[name].parse::<f64>().unwrap().round() as i32);
                (x, y, angle, row["mirrored"].as_str())
            })
            .collect();
        seen.sort_unstable();
        assert_eq!(seen, expected, "{flags}");
    }
}

#[test]
fn a_recipe_keeps_the_settings_and_a_track_follows_a_shape() {
    let folder = Folder::new();
    for frame in 0..5 {
        let step = f64::from(frame);
        let part = Part {
            shown_to: 40.0 - 7.0 * step,
            tone: 30.0,
            ..light(45.0 + 6.0 * step, 50.0, 8.0 * step, 1.0)
        };
        folder.save(&format!("f{frame}.png"), &bin([130, 100], plate, &[part], 9));
    }
    folder.save("part.png", &drawn(66, plate));
    let flags = "--method shape --polarity any --contrast 0.5 --mirror --angles -60:60 --track";
    let rows = folder
        .run(&format!("match 'f*.png' -t part.png {flags} --save-recipe parts.toml"))
        .succeeds()
        .stdout;
    assert!(
        column(&rows, "angle")
            .iter()
            .zip(0..)
            .all(|(angle, step)| (angle - f64::from(8 * step)).abs() < 0.5),
        "{rows}"
    );
    assert!(
        table(&rows)
            .iter()
            .filter(|row| row["status"] == Tracking::Found.to_string())
            .count()
            == 5,
        "{rows}"
    );
    assert!(Recipe::open(folder.path("parts.toml")).is_ok());
    assert_eq!(
        column(&folder.run("run parts.toml").succeeds().stdout, "score"),
        column(&rows, "score")
    );
}

#[test]
fn what_cannot_work_says_why() {
    let (scene, mut settings) = (drawn(66, plate), by_shape(None, None));
    for side in [1, 2, 20] {
        let found = gpu().search(&scene, &image(U8, [side, side, 1], |_, _, _| 9.0), None, &settings);
        let said = found.map_or_else(|error| error.to_string(), |found| found.notes.concat());
        assert!(said.contains("no edges") || said.contains("under 4 pixels"), "{said}");
    }
    settings.contrast = Some(35.0);
    assert!(
        gpu()
            .find(&scene, &scene, &settings)
            .unwrap_err()
            .to_string()
            .contains("0.01 to 1")
    );
    (settings.method, settings.contrast, settings.polarity) = (Method::CcoeffNormed, None, Polarity::Any);
    assert!(
        gpu()
            .search(&scene, &scene, None, &settings)
            .unwrap()
            .notes
            .concat()
            .contains("without the shape method")
    );
}

#[test]
#[cfg_attr(not(has_test_data), ignore = "needs the test data")]
fn real_parts_give_their_counts() {
    let folder = data("images/pairs");
    let instances = table(&std::fs::read_to_string(folder.join("instances.csv")).unwrap());
    for (case, scene, angles) in [
        ("clips", "bmp", ALL_ANGLES),
        ("clips-overlap", "bmp", ALL_ANGLES),
        ("leadframe", "jpg", None),
    ] {
        let [scene, template] =
            [&format!("scene.{scene}"), "template.bmp"].map(|name| Image::open(folder.join(case).join(name)).unwrap());
        let listed: Vec<_> = instances.iter().filter(|listed| listed["case"] == case).collect();
        for threshold in [Threshold::Default, Threshold::Auto] {
            let mut settings = by_shape(angles, None);
            settings.threshold = threshold;
            let found = gpu().find(&scene, &template, &settings).unwrap();
            assert_eq!(found.len(), listed.len(), "{case} at {threshold}: {found:?}");
            for listed in &listed {
                let [x, y] = ["centre_x", "centre_y"].map(|column| listed[column].parse::<f64>().unwrap());
                assert!(
                    found.iter().any(|row| (row.center_x - x).hypot(row.center_y - y) < 5.0),
                    "{case}: {listed:?}"
                );
            }
        }
    }
}
