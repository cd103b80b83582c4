//! Objects through frames.

use std::collections::{HashMap, HashSet};
use std::fs;

use glam::DVec2;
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
pub type Script = Vec<Vec<Option<[f64; 2]>>>;

pub fn script(frames: u32, spots: u32, mut place: impl FnMut(u32, f64) -> Option<[f64; 2]>) -> Script {
    (0..frames)
        .map(|frame| (0..spots).map(|spot| place(spot, frame.into())).collect())
        .collect()
}

/// Identical spots on a noisy `ground`, as the frames of a folder.
pub fn film(script: &Script, seed: u64, ground: impl Fn(u32, u32) -> f64) -> Folder {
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

/// No row that is trusted may be wrong. Returns the share of the followed spots that have a trusted row while lit.
#[track_caller]
fn judge(rows: &[Vec<Match>], script: &Script) -> f64 {
    let (mut spots, mut trusted) = (HashMap::new(), 0_u32);
    for (frame, (rows, places)) in rows.iter().zip(script).enumerate() {
        for row in rows {
            let is_near = |at: &Option<[f64; 2]>| at.is_some_and(|at| miss(row, at) < 2.5);
            let spot = *spots
                .entry(row.track().unwrap())
                .or_insert_with(|| places.iter().position(is_near).unwrap());
            let is_trusted = matches!(row.tracking(), Some(Tracking::Found | Tracking::Renewed));
            assert!(
                !is_trusted || is_near(&places[spot]),
                "frame {frame}, {:?}: {row:?}",
                places[spot]
            );
            trusted += u32::from(is_trusted);
        }
    }
    let followed: HashSet<_> = spots.values().copied().collect();
    assert_eq!(followed.len(), spots.len(), "a spot has two tracks: {spots:?}");
    let lit = script
        .iter()
        .flat_map(|places| followed.iter().filter_map(|&spot| places[spot]));
    f64::from(trusted) / lit.count() as f64
}

#[track_caller]
fn holds(script: &Script, seed: u64, least_share: f64) {
    let folder = film(script, seed, |_, _| 50.0);
    for follows_all in [false, true] {
        let rows = follow(&folder, script, follows_all);
        let lit = script[0].iter().flatten().count();
        assert_eq!(rows[0].len(), if follows_all { lit } else { 1 });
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
    let rows = follow(&folder, &script, false);
    assert!(rows[..8].iter().all(|rows| rows[0].tracking() == Some(Tracking::Found)));
    let is_lost = |rows: &Vec<Match>| rows[0].tracking() == Some(Tracking::Lost);
    assert!(rows[18..].iter().all(is_lost), "{:?}", rows[29]);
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
fn an_object_that_turns_on_a_busy_ground_is_followed_with_its_angle() {
    let cat = cat();
    for degrees in [5.0_f64, 40.0] {
        let folder = Folder::new();
        for frame in 0..9 {
            let (centre, turn) = (
                DVec2::new(26.0 + 3.0 * f64::from(frame), 36.0),
                degrees * f64::from(frame),
            );
            let value = |x: u32, y: u32, _| {
                let at = DVec2::from_angle(turn.to_radians()).rotate(DVec2::new(x.into(), y.into()) - centre);
                let bar = |middle: [f64; 2], half: [f64; 2]| {
                    ((at - DVec2::from(middle)).abs() - DVec2::from(half)).max_element()
                };
                let cover = (0.5 - bar([0.0, 7.0], [10.0, 3.0]).min(bar([-7.0, 0.0], [3.0, 10.0]))).clamp(0.0, 1.0);
                220.0 * cover + 0.5 * (1.0 - cover) * cat.value(x + 130, y + 80, 1)
            };
            folder.save(&format!("f{frame}.png"), &image(U8, [84, 72, 1], value));
        }
        let outcome = folder
            .run("match 'f*.png' --template-box 12,22,29,29 --track")
            .succeeds();
        let [across, down, angles] = ["center_x", "center_y", "angle"].map(|name| column(&outcome.stdout, name));
        let is_on_course = |frame: usize| (across[frame] - 26.0 - 3.0 * frame as f64).hypot(down[frame] - 36.0) < 3.0;
        assert!((0..9).all(is_on_course), "{outcome:?}");
        let miss = (angles[8] - 8.0 * degrees + 180.0).rem_euclid(360.0) - 180.0;
        assert!(miss.abs() < 3.0 && !outcome.stdout.contains("lost"), "{outcome:?}");
    }
}

#[test]
fn an_object_that_passes_behind_something_is_never_found_on_its_edge() {
    // The eye is much like an edge, so it may stay in doubt. The coin is found again.
    for (picture, part, returns) in [(cat(), [148, 94, 1], false), (coins(), [180, 100, 0], true)] {
        let (folder, [left, top, channel], step) = (Folder::new(), part, if returns { 1.6 } else { 1.0 });
        for frame in 0..28 {
            let value = |x: u32, y: u32, _| match [x.wrapping_sub(6 + 4 * frame), y.wrapping_sub(12)] {
                _ if (60..100).contains(&x) => 200.0,
                at @ [..32, ..32] => {
                    let [across, down] = at.map(|offset| (step * f64::from(offset)) as u32);
                    picture.value(left + across, top + down, channel)
                }
                _ => 90.0,
            };
            folder.save(&format!("f{frame}.png"), &image(U8, [156, 56, 1], value));
        }
        let rows = folder
            .run("match 'f*.png' --template-box 6,12,32,32 --track")
            .succeeds()
            .stdout;
        let (table, lefts) = (table(&rows), column(&rows, "x"));
        let is_right = |frame: usize| (lefts[frame] - 6.0 - 4.0 * frame as f64).abs() <= 2.0;
        assert!(
            (0..28).all(|frame| is_right(frame) || table[frame]["status"] != "found"),
            "{rows}"
        );
        assert!(
            table[14]["status"] == "lost" && (table[27]["status"] == "found" || !returns),
            "{rows}"
        );
    }
}

#[test]
fn damaged_frames_do_not_cost_the_object() {
    let coins = coins();
    for (damaged, top) in [(6..7, 44), (6..8, 38), (6..11, 44), (6..12, 46)] {
        let folder = Folder::new();
        for frame in 0..18 {
            let value = |x: u32, y: u32, _| match y {
                _ if damaged.contains(&frame) && y >= top => 0.0,
                _ => cubic(
                    &coins,
                    f64::from(x) + 164.0 - 0.25 * f64::from(frame),
                    f64::from(y) + 92.0,
                    0,
                ),
            };
            folder.save(&format!("f{frame}.png"), &image(U8, [90, 72, 1], value));
        }
        let rows = folder
            .run("match 'f*.png' --template-box 18,10,48,46 --track")
            .succeeds()
            .stdout;
        for (row, frame) in table(&rows).iter().zip(0..).skip(damaged.end as usize + 2) {
            let [x, y] = ["center_x", "center_y"].map(|name| row[name].parse::<f64>().unwrap());
            let miss = (x - 41.5 - 0.25 * f64::from(frame)).hypot(y - 32.5);
            assert!(
                row["status"] == "found" && miss < 0.2,
                "{damaged:?}, frame {frame}: {rows}"
            );
        }
    }
}

#[test]
fn a_noisy_frame_costs_an_object_no_more_at_an_angle_that_was_asked_for() {
    let (folder, cat, mut random) = (Folder::new(), cat(), fastrand::Rng::with_seed(1));
    let turned = |degrees: f64, side: u32, x: u32, y: u32| {
        let from_centre = DVec2::new(x.into(), y.into()) - f64::from(side) / 2.0;
        let at = DVec2::new(172.0, 114.0) + DVec2::from_angle(degrees.to_radians()).rotate(from_centre);
        cubic(&cat, at.x, at.y, 1)
    };
    folder.save("eye.png", &image(U8, [56, 56, 1], |x, y, _| turned(0.0, 56, x, y)));
    fs::create_dir(folder.path("frames")).unwrap();
    for (frame, noise) in [4.0, 4.0, 4.0, 48.0, 4.0].into_iter().enumerate() {
        let value = |x, y, _| 40.0 + turned(20.0, 110, x, y) + noise * normal(&mut random);
        folder.save(&format!("frames/{frame}.png"), &image(U8, [110, 110, 1], value));
    }
    let rows = folder.run("match frames -t eye.png --angles -30:30 --track").succeeds();
    let scores = column(&rows.stdout, "score");
    assert!((0.55 * scores[2]..scores[2] - 0.25).contains(&scores[3]), "{scores:?}");
    let statuses: Vec<_> = table(&rows.stdout).iter().map(|row| row["status"].clone()).collect();
    assert_eq!(statuses, ["found", "found", "found", "doubtful", "found"]);
}
