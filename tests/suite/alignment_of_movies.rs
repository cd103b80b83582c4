//! Movies as microscopes and cameras make them. All are generated.

use std::fs;

use glam::DVec2;
use matchlight::Recipe;
use matchlight::SampleType::U16;

use crate::alignment::texture;
use crate::support::{Folder, Outcome, cat, column, gpu, image, normal, table, values};

const SIDE: u32 = 96;

/// A folder of frames with some noise. `value` gets the frame's number, the place and the channel.
fn film(frames: u32, channels: u32, value: impl Fn(f64, DVec2, u32) -> f64) -> Folder {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    for frame in 0..frames {
        let picture = image(U16, [SIDE, SIDE, channels], |x, y, channel| {
            value(frame.into(), DVec2::new(x.into(), y.into()), channel) + 3.0 * normal(&mut random)
        });
        folder.save(&format!("f{frame}.tif"), &picture.with_alpha(false));
    }
    folder
}

fn places(count: usize, seed: u64) -> Vec<DVec2> {
    let mut random = fastrand::Rng::with_seed(seed);
    let place = |_| DVec2::new(random.f64(), random.f64()) * f64::from(SIDE);
    (0..count).map(place).collect()
}

fn spots(centres: &[DVec2], at: DVec2, sigma: f64) -> f64 {
    let light = |centre: &DVec2| (-centre.distance_squared(at) / (2.0 * sigma * sigma)).exp();
    centres.iter().map(light).sum()
}

fn ground(at: DVec2) -> f64 {
    texture(at.x, at.y, 0)
}

fn align(folder: &Folder, flags: &str) -> Outcome {
    folder.run(&format!("align 'f*.tif' -o still.tif {flags}"))
}

/// The first letter of each frame's status.
fn course(outcome: &Outcome) -> String {
    table(&outcome.stdout).iter().map(|row| &row["status"][..1]).collect()
}

fn shifts(outcome: &Outcome) -> Vec<DVec2> {
    let [across, down] = ["shift_x", "shift_y"].map(|name| column(&outcome.stdout, name));
    across.into_iter().zip(down).map(DVec2::from).collect()
}

#[track_caller]
fn drifts(outcome: &Outcome, speed: DVec2, within: f64) {
    let is_right = |(shift, frame): (DVec2, u32)| shift.distance(f64::from(frame) * speed) < within;
    assert!(
        outcome.status == 0 && shifts(outcome).into_iter().zip(0..).all(is_right),
        "{outcome:?}"
    );
}

#[test]
fn hot_pixels_do_not_hold_the_stars_back_and_sharp_stars_are_no_hot_pixels() {
    let (stars, speed) = (places(12, 1), DVec2::new(2.6, -1.7));
    let hot: Vec<_> = places(40, 2).into_iter().map(DVec2::floor).collect();
    for frames in [2, 4] {
        let value =
            |t, at| 100.0 + 200.0 * spots(&stars, at - t * speed, 1.4) + 30_000.0 * f64::from(hot.contains(&at));
        drifts(&align(&film(frames, 1, |t, at, _| value(t, at)), ""), speed, 0.1);
        let sharp = film(frames, 1, |t, at, _| {
            100.0 + 2000.0 * spots(&stars, at - t * speed, 0.5)
        });
        drifts(&align(&sharp, ""), speed, 0.1);
    }
}

#[test]
fn a_few_faint_stars_on_a_noisy_sky_are_no_outliers() {
    let speed = DVec2::new(2.6, -1.7);
    for (count, light) in [(2, 60.0), (4, 100.0), (7, 150.0)] {
        let stars: Vec<_> = places(count, 8).into_iter().map(|place| 0.7 * place + 14.0).collect();
        let folder = film(4, 1, |t, at, _| 100.0 + light * spots(&stars, at - t * speed, 1.2));
        drifts(&align(&folder, ""), speed, 0.15);
    }
}

#[test]
fn dust_and_a_scale_bar_do_not_hold_the_scene_back() {
    let (dust, speed) = (places(10, 3), DVec2::new(2.1, 1.2));
    let folder = film(6, 1, |t, at, _| {
        let is_bar = (50.0..88.0).contains(&at.x) && (82.0..87.0).contains(&at.y);
        let seen = (500.0 + 60.0 * ground(at - t * speed)) * (1.0 - 0.5 * spots(&dust, at, 2.0).min(1.0));
        if is_bar { 2000.0 } else { seen }
    });
    drifts(&align(&folder, ""), speed, 0.25);
}

#[test]
fn things_that_flow_over_a_still_scene_do_not_move_it() {
    let (particles, flow) = (places(10, 4), DVec2::new(4.0, 1.0));
    let folder = film(5, 1, |t, at, _| {
        500.0 + 200.0 * ground(at) + 150.0 * spots(&particles, at - t * flow, 2.0)
    });
    drifts(&align(&folder, ""), DVec2::ZERO, 0.1);
}

#[test]
fn a_channel_that_flickers_has_no_say_unless_it_is_chosen() {
    let (cells, speed) = (places(12, 5), DVec2::new(1.7, -1.1));
    let lit = [[30.0, 30.0], [60.0, 40.0], [40.0, 62.0], [66.0, 64.0]].map(DVec2::from);
    let value = |t: f64, at: DVec2, channel| match channel {
        0 => 100.0 + 9000.0 * spots(&[lit[t as usize]], at, 2.5),
        _ => 100.0 + 80.0 * spots(&cells, at - t * speed, 2.5),
    };
    drifts(&align(&film(2, 2, value), ""), speed, 0.15);
    let folder = film(4, 2, value);
    drifts(&align(&folder, ""), speed, 0.15);
    let on_flashes = shifts(&align(&folder, "--on-channel 0"));
    assert!(
        (0..4).all(|t| on_flashes[t].distance(lit[t] - lit[0]) < 0.1),
        "{on_flashes:?}"
    );
    assert!(folder.run("info still.tif").stdout.contains("channels: 2"));
    let refused = align(&folder, "--on-channel 2");
    assert!(
        refused.status == 2 && refused.stderr.contains("no channel 2"),
        "{refused:?}"
    );
}

#[test]
fn fields_that_have_only_a_cell_in_common_are_not_moved() {
    let fields: Vec<_> = (10..14).map(|seed| places(4, seed)).collect();
    let outcome = align(
        &film(4, 1, |t, at, _| 50.0 + 300.0 * spots(&fields[t as usize], at, 2.5)),
        "",
    );
    assert_eq!((&*course(&outcome), shifts(&outcome)), ("flll", vec![DVec2::ZERO; 4]));
    assert!(
        outcome.status == 1 && !outcome.stderr.contains("similarity"),
        "{outcome:?}"
    );
}

#[test]
fn cells_that_crawl_do_not_make_it_jump() {
    let (starts, speed, mut random) = (places(12, 6), DVec2::new(1.5, 0.8), fastrand::Rng::with_seed(7));
    // Each cell has a twin that crawls the other way, so on the whole they move with the stage.
    let mut crawls: Vec<_> = (0..6).map(|_| DVec2::from_angle(6.3 * random.f64())).collect();
    crawls.extend(crawls.clone().into_iter().map(|crawl| -crawl));
    let cells = |t: f64| -> Vec<_> {
        let place = |(start, crawl): (&DVec2, &DVec2)| 0.7 * *start + 6.0 + t * (speed + *crawl);
        starts.iter().zip(&crawls).map(place).collect()
    };
    let frames: Vec<_> = (0..10).map(|t| cells(t.into())).collect();
    let outcome = align(
        &film(10, 1, |t, at, _| 50.0 + 300.0 * spots(&frames[t as usize], at, 2.5)),
        "",
    );
    let is_smooth = |pair: &[DVec2]| (pair[1] - pair[0]).distance(speed) < 2.0;
    assert!(
        outcome.status == 0 && shifts(&outcome).windows(2).all(is_smooth),
        "{outcome:?}"
    );
}

#[test]
fn a_drift_is_followed_past_the_first_frame_and_a_blank_one_in_any_order() {
    let (cat, speed) = (cat(), DVec2::new(-19.0, -7.0));
    let folder = film(9, 1, |t, at, _| {
        let from = at - t * speed + 60.0;
        if t == 3.0 {
            90.0
        } else {
            20.0 + 4.0 * cat.value(from.x as u32, from.y as u32, 1)
        }
    });
    for reference in [0, 8] {
        let outcome = align(&folder, &format!("--reference ./f{reference}.tif"));
        assert_eq!(course(&outcome), "ffflfffff");
        for (shift, t) in shifts(&outcome).into_iter().zip(0..).filter(|(_, t)| *t != 3) {
            assert!(shift.distance(f64::from(t - reference) * speed) < 0.05, "{outcome:?}");
        }
    }
    // A frame that is asked for alone, as in the window, lies where it does in its turn.
    folder.run("align 'f*.tif' -o all/ --reference f1.tif");
    let file = |name: &str, path: &str| format!("[[step]]\nname = '{name}'\nkind = 'file'\npath = '{path}'\n");
    let recipe = format!(
        "version = 3\nscene = 'scene'\npictures = ['f*.tif']\n{}{}\
         [[step]]\nname = 'align'\nkind = 'align'\ninput = 'scene'\nreference = 'second'\n",
        file("scene", "f5.tif"),
        file("second", "f1.tif")
    );
    fs::write(folder.path("align.toml"), recipe).unwrap();
    let alone = gpu().run_step(&Recipe::open(folder.path("align.toml")).unwrap(), "align");
    assert_eq!(values(&alone.unwrap()), values(&folder.open("all/f5-result.tif")));
}

#[test]
fn frames_that_turn_name_the_model_that_follows_them() {
    for (degrees, frames) in [(40.0_f64, 2), (2.0, 8)] {
        let turned = |t: f64, at: DVec2| DVec2::from_angle((t * degrees).to_radians()).rotate(at - 47.5);
        let folder = film(frames, 1, |t, at, _| 500.0 + 200.0 * ground(turned(t, at)));
        let outcome = align(&folder, "");
        assert!(
            outcome.stderr.contains("--model similarity") && !course(&outcome).ends_with('f'),
            "{outcome:?}"
        );
        let angles = column(&align(&folder, "--model similarity").succeeds().stdout, "angle");
        assert!(
            (0..frames).all(|t| (angles[t as usize] - f64::from(t) * degrees).abs() < 0.05),
            "{angles:?}"
        );
    }
}
