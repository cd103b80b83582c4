//! Objects through frames.

use std::collections::HashSet;
use std::fs;

use matchlight::SampleType::U8;
use matchlight::{Image, Match, MatchSettings, Rect, Tracking};

use crate::reference::warp::cubic;
use crate::support::{Folder, cat, coins, column, data, gpu, image, normal, table};

/// Tracks 201 noisy frames that drift by 0.05 px each while `fading` of the picture turns into another.
/// Returns the drift found, and the number of renewals.
fn track_drift(fading: f64) -> ([f64; 2], usize) {
    let (folder, cat, coins, mut random) = (Folder::new(), cat(), coins(), fastrand::Rng::with_seed(1));
    fs::create_dir(folder.path("frames")).unwrap();
    for frame in 0..=200 {
        let (drift, change) = (0.05 * f64::from(frame), fading * f64::from(frame) / 200.0);
        let value = |x: u32, y: u32| {
            (1.0 - change) * cubic(&cat, f64::from(x) + 110.0 - drift, f64::from(y) + 60.0, 1)
                + change * cubic(&coins, f64::from(x) + 110.0 - drift, f64::from(y) + 70.0, 0)
        };
        folder.save(
            &format!("frames/{frame}.png"),
            &image(U8, [140, 120, 1], |x, y, _| value(x, y) + 3.0 * normal(&mut random)),
        );
    }
    let rows = folder
        .run("match frames --template-box 30,25,64,64 --track")
        .succeeds()
        .stdout;
    let drift = ["center_x", "center_y"]
        .map(|name| column(&rows, name))
        .map(|places| places[200] - places[0]);
    (
        drift,
        table(&rows).iter().filter(|row| row["status"] == "renewed").count(),
    )
}

#[test]
fn a_slow_drift_sums_truly() {
    let ([across, down], renewals) = track_drift(0.0);
    assert!(
        (across - 10.0).hypot(down) < 0.05 && renewals == 0,
        "{across} {down} {renewals}"
    );
}

#[test]
fn an_object_that_turns_into_another_is_renewed_and_kept_within_a_pixel() {
    let ([across, down], renewals) = track_drift(0.6);
    assert!(
        (across - 10.0).hypot(down) < 1.0 && (1..=3).contains(&renewals),
        "{across} {down} {renewals}"
    );
}

#[test]
fn tracking_stays_with_its_object_flags_a_loss_and_recovers() {
    let (folder, cat) = (Folder::new(), cat());
    let eye = cat.crop(Rect::new(148, 94, 48, 40)).unwrap();
    let places: [&[u32]; 5] = [&[20], &[24, 220], &[], &[180], &[183]];
    for (frame, lefts) in places.into_iter().enumerate() {
        let value = |x: u32, y: u32, channel| {
            lefts
                .iter()
                .find(|&&left| (left..left + 48).contains(&x) && (30..70).contains(&y))
                .map_or(100.0, |left| {
                    eye.value(x - left, y - 30, channel)
                        + if *left == 24 {
                            f64::from((x * 7 + y * 3) % 11)
                        } else {
                            0.0
                        }
                })
        };
        folder.save(&format!("f{frame}.png"), &image(U8, [300, 100, 3], value));
    }
    let mut settings = MatchSettings::default();
    settings.track = true;
    let frames = gpu()
        .find_in_frames(&[folder.path("f*.png")], &[&eye], &settings)
        .unwrap()
        .map(|frame| {
            frame
                .map(|frame| (frame.tracking.unwrap(), frame.matches[0].x))
                .unwrap()
        });
    assert_eq!(
        frames.collect::<Vec<_>>(),
        [
            (Tracking::Found, 20),
            (Tracking::Found, 24),
            (Tracking::Lost, 24),
            (Tracking::Doubtful, 180),
            (Tracking::Found, 183)
        ]
    );
}

#[test]
#[cfg_attr(not(has_test_data), ignore = "needs the test data")]
fn faint_real_frames_are_followed() {
    let (frames, folder) = (data("images/frames"), Folder::new());
    let truth = fs::read_to_string(frames.join("truth.csv")).unwrap();
    let run = |flag| {
        crate::support::Outcome::of(
            folder
                .command(["match", "--template-box", "192,84,256,256", "--grey", flag])
                .arg(&frames),
        )
        .succeeds()
        .stdout
    };
    let (plain, tracked) = (run("--best"), run("--track"));
    assert_eq!(
        (column(&plain, "x"), column(&plain, "y")),
        (column(&truth, "x"), column(&truth, "y"))
    );
    assert!(table(&tracked).iter().all(|row| row["status"] != "lost"));
    assert!(
        column(&tracked, "center_x")
            .iter()
            .zip(column(&truth, "dx_subpixel"))
            .all(|(centre, shift)| (centre - 319.5 - shift).abs() < 0.5),
        "{tracked}"
    );
}

/// For each frame, each spot's place while it is lit.
type Script = Vec<Vec<Option<[f64; 2]>>>;

fn script(frames: u32, spots: u32, mut place: impl FnMut(u32, f64) -> Option<[f64; 2]>) -> Script {
    (0..frames)
        .map(|frame| (0..spots).map(|spot| place(spot, frame.into())).collect())
        .collect()
}

/// Identical spots on a noisy `ground`, as the frames of a folder.
fn film(script: &Script, seed: u64, ground: impl Fn(u32, u32) -> f64) -> Folder {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(seed));
    for (frame, spots) in script.iter().enumerate() {
        let value = |x: u32, y: u32, _| {
            let near = spots
                .iter()
                .flatten()
                .map(|at| (f64::from(x) - at[0]).powi(2) + (f64::from(y) - at[1]).powi(2));
            let light: f64 = near
                .filter(|squared| *squared < 150.0)
                .map(|squared| 130.0 * (-squared / 14.0).exp())
                .sum();
            ground(x, y) + light + 10.0 * (random.f64() - random.f64())
        };
        folder.save(&format!("f{frame}.png"), &image(U8, [240, 140, 1], value));
    }
    folder
}

/// Each frame's rows, with the first spot as the template.
fn follow(folder: &Folder, script: &Script, follows_all: bool) -> Vec<Vec<Match>> {
    let [x, y] = script[0][0].unwrap().map(|centre| centre.round() as u32 - 8);
    let template: Image = folder.open("f0.png").crop(Rect::new(x, y, 17, 17)).unwrap();
    let mut settings = MatchSettings::default();
    (settings.track, settings.track_all) = (!follows_all, follows_all);
    let frames = gpu()
        .find_in_frames(&[folder.path("f*.png")], &[&template], &settings)
        .unwrap();
    frames.map(|frame| frame.unwrap().matches).collect()
}

fn miss(found: &Match, [x, y]: [f64; 2]) -> f64 {
    (found.center_x - x).hypot(found.center_y - y)
}

/// No row that is trusted may be wrong. Returns the share of the lit spots that have a trusted row.
#[track_caller]
fn judge(rows: &[Vec<Match>], script: &Script) -> f64 {
    let spot_of = |first: &Match| {
        script[0]
            .iter()
            .position(|at| at.is_some_and(|at| miss(first, at) < 1.5))
            .unwrap()
    };
    let spots: Vec<_> = rows[0].iter().map(spot_of).collect();
    let (mut lit, mut trusted) = (0.0, 0.0);
    for (frame, (rows, places)) in rows.iter().zip(script).enumerate() {
        assert_eq!(
            rows.iter().map(|row| row.track().unwrap()).collect::<Vec<_>>(),
            (1..=spots.len() as u32).collect::<Vec<_>>()
        );
        let seen: Vec<_> = rows
            .iter()
            .filter(|row| row.tracking() != Some(Tracking::Lost))
            .map(|row| (row.x, row.y))
            .collect();
        assert_eq!(
            seen.iter().collect::<HashSet<_>>().len(),
            seen.len(),
            "two tracks share a peak in frame {frame}"
        );
        for (row, &spot) in rows.iter().zip(&spots) {
            let is_trusted = matches!(row.tracking(), Some(Tracking::Found | Tracking::Renewed));
            assert!(
                !is_trusted || places[spot].is_some_and(|at| miss(row, at) < 2.5),
                "frame {frame}, {:?}: {row:?}",
                places[spot]
            );
            lit += f64::from(places[spot].is_some());
            trusted += f64::from(is_trusted);
        }
    }
    trusted / lit
}

#[track_caller]
fn holds(script: &Script, seed: u64, least_share: f64) {
    let folder = film(script, seed, |_, _| 50.0);
    for follows_all in [false, true] {
        let rows = follow(&folder, script, follows_all);
        assert_eq!(
            rows[0].len(),
            if follows_all {
                script[0].iter().flatten().count()
            } else {
                1
            }
        );
        let share = judge(&rows, script);
        assert!(share >= least_share, "seed {seed}, all: {follows_all}: {share}");
    }
}

#[test]
fn twins_that_pass_or_cross_keep_their_tracks() {
    for (seed, gap) in [(1, 14.0), (2, 7.0), (3, 0.0)] {
        let place = |spot, t: f64| {
            Some(if spot == 0 {
                [40.0 + 5.0 * t, 50.0 + t]
            } else {
                [190.0 - 5.0 * t, 80.0 + gap - t]
            })
        };
        holds(&script(30, 2, place), seed, 0.85);
    }
}

#[test]
fn a_drifting_lattice_never_slips_a_cell() {
    for (seed, speed) in [(1, [0.8, 0.3]), (2, [-2.5, 1.5])] {
        let place = |spot: u32, t: f64| {
            let cell = (spot + 20) % 48;
            Some([
                70.0 + 16.0 * f64::from(cell % 8) + speed[0] * t,
                20.0 + 16.0 * f64::from(cell / 8) + speed[1] * t,
            ])
        };
        holds(&script(15, 48, place), seed, 1.0);
    }
}

#[test]
fn a_spot_that_blinks_among_others_is_lost_and_picked_up_again() {
    for seed in 1..=3 {
        let mut random = fastrand::Rng::with_seed(seed);
        let place = |spot: u32, t: f64| {
            let is_lit = if spot == 0 {
                t != 1.0 && !(5.0..9.0).contains(&t)
            } else {
                random.f64() > 0.25
            };
            is_lit.then(|| {
                [
                    30.0 + 26.0 * f64::from(spot % 6) + t,
                    40.0 + 26.0 * f64::from(spot / 6) + 0.5 * t,
                ]
            })
        };
        holds(&script(24, 12, place), seed, 0.97);
    }
}

#[test]
fn a_spot_that_speeds_up_past_look_alikes_is_kept() {
    let place = |spot: u32, t: f64| {
        Some(if spot == 0 {
            [14.0 + 1.2 * t * t, 60.0]
        } else {
            [28.0 * f64::from(spot), 78.0]
        })
    };
    holds(&script(14, 8, place), 1, 0.98);
}

#[test]
fn diffusing_spots_keep_their_tracks_through_a_jolt_of_the_stage() {
    for seed in 1..=3 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut places: Vec<_> = (0..12)
            .map(|spot| [40.0 + 40.0 * f64::from(spot % 4), 28.0 + 34.0 * f64::from(spot / 4)])
            .collect();
        let place = |spot: u32, t: f64| {
            let place = &mut places[spot as usize];
            *place = place.map(|at| at + if t == 0.0 { 4.0 } else { 1.2 } * normal(&mut random));
            Some(if t < 10.0 {
                *place
            } else {
                [place[0] + 27.0, place[1] + 11.0]
            })
        };
        holds(&script(20, 12, place), seed, 0.95);
    }
}

#[test]
fn a_spot_that_leaves_for_good_is_never_found_in_the_background() {
    for seed in 1..=4 {
        let cat = cat();
        let script = script(30, 1, |_, t| {
            (t < 12.0).then_some([30.0 + 20.0 * seed as f64 + 2.0 * t, 70.0])
        });
        let folder = film(&script, seed, |x, y| 0.5 * cat.value(x + 100, y + 60, 1));
        let rows = follow(&folder, &script, false);
        judge(&rows, &script);
        // Where it crosses the eye it may be doubtful, since the eye shows more than it does.
        for (rows, places) in rows.iter().zip(&script) {
            let is_held = rows[0].tracking() != Some(Tracking::Lost);
            assert!(
                places[0].is_none_or(|at| is_held && miss(&rows[0], at) < 2.5),
                "seed {seed}: {rows:?}"
            );
        }
    }
}

#[test]
fn a_spot_that_fades_onto_a_blotch_does_not_become_the_blotch() {
    let script = script(30, 1, |_, t| (t < 16.0).then_some([40.0 + 2.0 * t, 70.0]));
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    for t in 0..30 {
        let blob = |x: f64, y: f64, spreads: [f64; 2]| (-x * x / spreads[0] - y * y / spreads[1]).exp();
        let light = 130.0 * (1.0 - f64::from(t) / 16.0).max(0.0);
        let value = |x: u32, y: u32, _| {
            let (x, y) = (f64::from(x), f64::from(y) - 70.0);
            50.0 + light * blob(x - 40.0 - 2.0 * f64::from(t), y, [14.0; 2])
                + 20.0 * blob(x - 70.0, y, [9.0, 70.0])
                + normal(&mut random)
        };
        folder.save(&format!("f{t}.png"), &image(U8, [140, 120, 1], value));
    }
    for follows_all in [false, true] {
        let rows = follow(&folder, &script, follows_all);
        assert!(rows[..8].iter().all(|rows| rows[0].tracking() == Some(Tracking::Found)));
        assert!(
            rows[18..].iter().all(|rows| rows[0].tracking() == Some(Tracking::Lost)),
            "{:?}",
            rows[29]
        );
    }
}

#[test]
fn a_box_in_a_later_frame_is_followed_backwards_too() {
    let place = |spot: u32, t: f64| Some([40.0 + 30.0 * f64::from(spot) + 5.0 * t, 60.0]);
    let folder = film(&script(8, 3, place), 1, |_, _| 50.0);
    let rows = folder
        .run("match 'f*.png' -t f6.png --template-box 92,52,17,17 --track")
        .succeeds()
        .stdout;
    assert_eq!(
        column(&rows, "x"),
        (0..8).map(|t| f64::from(62 + 5 * t)).collect::<Vec<_>>()
    );
}

#[test]
fn all_tracks_have_numbers_and_distances_and_the_lost_are_not_counted() {
    let place =
        |spot: u32, t: f64| (spot == 0 || t < 2.0).then(|| [40.0 + 60.0 * f64::from(spot) + 3.0 * t, 60.0 + 4.0 * t]);
    let folder = film(&script(3, 2, place), 1, |_, _| 50.0);
    let line = "match 'f*.png' --template-box 32,52,17,17 --track-all";
    let rows = folder.run(&format!("{line} --pixel-size 0.5um")).succeeds().stdout;
    assert!(
        rows.lines()
            .next()
            .unwrap()
            .ends_with("scale,status,track,position_x,position_y,distance,unit")
    );
    assert_eq!(column(&rows, "track"), [1.0, 2.0, 1.0, 2.0, 1.0, 2.0]);
    assert!((column(&rows, "distance")[4] - 5.0).abs() < 0.1 && (column(&rows, "position_x")[4] - 23.0).abs() < 0.1);
    assert_eq!((&*table(&rows)[5]["status"], &*table(&rows)[5]["unit"]), ("lost", "µm"));
    assert_eq!(
        column(&folder.run(&format!("{line} --counts")).succeeds().stdout, "count"),
        [2.0, 2.0, 1.0]
    );
    let learned = folder.run(&format!("{line} --learn --means")).succeeds().stdout;
    assert_eq!(
        table(&learned).iter().filter(|row| row["status"] == "lost").count(),
        1,
        "{learned}"
    );
}
