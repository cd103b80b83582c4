//! Turned and scaled templates, in scenes made from photographs.

use matchlight::SampleType::U8;
use matchlight::{Gpu, Image, Match, MatchSettings, Method, Rect, Span};

use crate::reference::warp::{Pose, cubic};
use crate::support::{cat, coins, gpu, image, noise, normal, small_gpu};

pub fn searching(angles: Option<[f64; 2]>, scales: Option<[f64; 2]>) -> MatchSettings {
    let mut settings = MatchSettings::default();
    [settings.angles, settings.scales] = [angles, scales].map(|span| span.map(|[from, to]| Span::new(from, to)));
    settings
}

/// `part` of `source` at each pose over `ground`, each with its own brightness and contrast, under noise.
pub fn scene(
    size: [u32; 2],
    ground: impl Fn(f64, f64) -> f64,
    source: &Image,
    part: Rect,
    poses: &[Pose],
    seed: u64,
) -> Image {
    let mut random = fastrand::Rng::with_seed(seed);
    let lighting: Vec<_> = poses
        .iter()
        .map(|_| (0.6 + 0.4 * random.f64(), 30.0 * random.f64()))
        .collect();
    let half = [part.width, part.height].map(|side| f64::from(side) / 2.0);
    let value = |x: f64, y: f64| {
        let inside = poses
            .iter()
            .zip(&lighting)
            .map(|(pose, light)| (pose.offset(x, y), light))
            .find(|([u, v], _)| u.abs() < half[0] + 1.0 && v.abs() < half[1] + 1.0);
        inside.map_or_else(
            || ground(x, y),
            |([u, v], (gain, lift))| {
                lift + gain
                    * cubic(
                        source,
                        f64::from(part.x) + half[0] - 0.5 + u,
                        f64::from(part.y) + half[1] - 0.5 + v,
                        0,
                    )
            },
        )
    };
    image(U8, [size[0], size[1], 1], |x, y, _| {
        let quarters = [(-0.25, -0.25), (0.25, -0.25), (-0.25, 0.25), (0.25, 0.25)]
            .map(|(right, down)| value(f64::from(x) + right, f64::from(y) + down));
        quarters.iter().sum::<f64>() / 4.0 + 5.0 * normal(&mut random)
    })
}

/// Twelve poses on a grid of this pitch.
fn poses(pitch: f64, [smallest, largest]: [f64; 2], seed: u64) -> Vec<Pose> {
    let mut random = fastrand::Rng::with_seed(seed);
    let pose = |index: i32| {
        Pose(
            [index % 4, index / 4].map(|cell| (f64::from(cell) + 0.5) * pitch + 4.0 * random.f64()),
            360.0 * random.f64() - 180.0,
            smallest * (largest / smallest).powf(random.f64()),
        )
    };
    (0..12).map(pose).collect()
}

/// The errors in position, angle and scale of the match at a pose's place.
pub fn errors(matches: &[Match], Pose([x, y], angle, scale): Pose) -> Option<[f64; 3]> {
    let found = matches
        .iter()
        .find(|found| (found.center_x - x).hypot(found.center_y - y) < 3.0)?;
    Some([
        (found.center_x - x).hypot(found.center_y - y),
        ((found.angle - angle + 180.0).rem_euclid(360.0) - 180.0).abs(),
        (found.scale / scale - 1.0).abs(),
    ])
}

pub fn grey_cat() -> Image {
    let cat = cat();
    image(U8, [cat.width(), cat.height(), 1], |x, y, _| cat.value(x, y, 1))
}

#[test]
fn instances_in_photographs_are_all_found_and_placed() {
    let (cat, coins) = (grey_cat(), coins());
    let parts = [
        (&cat, &coins, Rect::new(140, 88, 64, 56)),
        (&coins, &cat, Rect::new(246, 168, 56, 52)),
        (&cat, &coins, Rect::new(292, 112, 48, 48)),
        (&coins, &cat, Rect::new(128, 172, 80, 48)),
        (&coins, &cat, Rect::new(313, 152, 68, 68)),
    ];
    let (mut all, mut placed) = (0, 0);
    for (seed, ((source, ground, part), scales)) in (1..).zip(
        parts
            .into_iter()
            .flat_map(|part| [(part, None), (part, Some([0.75, 1.4]))]),
    ) {
        // Each further row would take as long again, and a search over scales takes ten times as long.
        let rows = if scales.is_some() { 1 } else { 3 };
        let poses = &poses(140.0, scales.unwrap_or([1.0; 2]), seed)[..4 * rows];
        let scene = scene(
            [564, 4 + 140 * rows as u32],
            |x, y| cubic(ground, x * 0.67, y * 0.7, 0),
            source,
            part,
            poses,
            seed,
        );
        let found = gpu()
            .find(
                &scene,
                &source.crop(part).unwrap(),
                &searching(Some([-180.0, 180.0]), scales),
            )
            .unwrap();
        let errors: Vec<_> = poses.iter().filter_map(|&pose| errors(&found, pose)).collect();
        assert_eq!(
            (errors.len(), found.len()),
            (poses.len(), poses.len()),
            "seed {seed}: {found:?}"
        );
        all += errors.len();
        placed += errors
            .iter()
            .filter(|[place, angle, scale]| *place <= 0.25 && *angle <= 0.3 && *scale <= 0.01)
            .count();
    }
    assert!(placed * 100 >= all * 95, "{placed} of {all}");
}

#[test]
fn thin_lines_and_small_icons_survive_the_pyramid() {
    let ink = |distance: f64| 230.0 - 200.0 * (1.2 - distance.abs()).clamp(0.0, 1.0);
    let lines = image(U8, [90, 90, 1], |x, y, _| {
        let (x, y) = (f64::from(x), f64::from(y));
        ink((x - 38.0).hypot(y - 40.0) - 24.0)
            .min(ink(0.8 * x - 0.6 * y - 14.0))
            .min(ink(y - 72.0))
            .min(ink((x - 66.0).hypot(y - 22.0) - 8.0))
    });
    let icon = image(U8, [30, 30, 1], |x, y, _| {
        let (x, y) = (f64::from(x), f64::from(y));
        ink(((x - 12.0).hypot(y - 12.0) - 6.0) / 1.4)
            .min(if (16.0..24.0).contains(&x) {
                ink((x - y) / 2.0)
            } else {
                255.0
            })
            .min(if x < 14.0 { ink((y - 23.0) / 1.4) } else { 255.0 })
    });
    for (source, part, pitch) in [
        (lines, Rect::new(5, 5, 80, 80), 124.0),
        (icon, Rect::new(3, 3, 24, 24), 48.0),
    ] {
        let poses = poses(pitch, [1.0; 2], 3);
        let scene = scene(
            [4 * pitch as u32 + 4, 3 * pitch as u32 + 4],
            |_, _| 200.0,
            &source,
            part,
            &poses,
            3,
        );
        let found = gpu()
            .find(
                &scene,
                &source.crop(part).unwrap(),
                &searching(Some([-180.0, 180.0]), None),
            )
            .unwrap();
        assert!(
            found.len() == 12
                && poses
                    .iter()
                    .all(|&pose| errors(&found, pose).is_some_and(|[place, angle, _]| place < 0.5 && angle < 2.0)),
            "{found:?}"
        );
    }
}

fn eyes(gpu: &Gpu, size: [u32; 2], poses: &[Pose], settings: &MatchSettings) -> Vec<Match> {
    let (cat, part) = (grey_cat(), Rect::new(148, 94, 48, 40));
    gpu.find(
        &scene(
            size,
            |x, y| 90.0 + 30.0 * (x / 17.0).sin() * (y / 23.0).cos(),
            &cat,
            part,
            poses,
            1,
        ),
        &cat.crop(part).unwrap(),
        settings,
    )
    .unwrap()
}

#[test]
fn the_pyramid_finds_what_the_exhaustive_search_finds() {
    let (poses, mut settings) = (
        [Pose([40.3, 45.6], 17.0, 1.0), Pose([110.0, 50.5], -24.0, 1.0)],
        searching(Some([-30.0, 30.0]), None),
    );
    let quick = eyes(gpu(), [150, 96], &poses, &settings);
    settings.exhaustive = true;
    let slow = eyes(gpu(), [150, 96], &poses, &settings);
    assert!(quick.len() == 2 && slow.len() == 2);
    for (quick, slow) in quick.iter().zip(slow) {
        assert!(
            (quick.center_x - slow.center_x).abs() < 0.05
                && (quick.angle - slow.angle).abs() < 0.1
                && (quick.score - slow.score).abs() < 1e-3
        );
    }
}

#[test]
fn a_template_may_overhang_by_a_fifth_and_stays_within_its_range() {
    let poses = [
        Pose([20.0, 50.0], 30.0, 1.0),
        Pose([197.0, 50.0], 10.0, 1.0),
        Pose([105.0, 50.0], 120.0, 1.0),
    ];
    let found = eyes(gpu(), [200, 100], &poses, &searching(Some([-45.0, 45.0]), None));
    assert!(
        found.len() == 1 && found[0].x < 0 && errors(&found, poses[0]).unwrap()[1] < 0.5,
        "{found:?}"
    );
}

#[test]
fn tiles_leave_no_seams() {
    let poses: Vec<_> = (0..12)
        .map(|index| {
            Pose(
                [50.0 + 64.0 * f64::from(index), 60.0 + 43.0 * f64::from(index)],
                7.0 * f64::from(index) - 40.0,
                1.0,
            )
        })
        .collect();
    let found = eyes(small_gpu(), [820, 600], &poses, &searching(Some([-45.0, 45.0]), None));
    assert!(
        found.len() == 12
            && poses
                .iter()
                .all(|&pose| errors(&found, pose).is_some_and(|[place, _, _]| place < 0.25)),
        "{found:?}"
    );
}

#[test]
fn the_score_is_the_correlation_under_the_turned_mask() {
    let (cat, part) = (grey_cat(), Rect::new(140, 88, 61, 61));
    let is_kept = |u: f64, v: f64| u.hypot(v) < 26.0;
    // A quarter turn needs no resampling, so the reference is exact. Outside the mask there is only noise.
    let mut random = fastrand::Rng::with_seed(1);
    let scene = image(U8, [141, 121, 1], |x, y, _| {
        let [u, v] = Pose([70.0, 60.0], 90.0, 1.0).offset(x.into(), y.into()).map(f64::round);
        if is_kept(u, v) {
            cat.value((170.0 + u) as u32, (118.0 + v) as u32, 0) + 9.0 * normal(&mut random)
        } else {
            255.0 * random.f64()
        }
    });
    let mask = image(U8, [61, 61, 1], |x, y, _| {
        f64::from(is_kept(f64::from(x) - 30.0, f64::from(y) - 30.0))
    });
    let cells = (0..61 * 61)
        .map(|index| (index % 61, index / 61))
        .filter(|&(x, y)| mask.value(x, y, 0) != 0.0);
    let pairs: Vec<_> = cells
        .map(|(x, y)| [cat.value(140 + x, 88 + y, 0), scene.value(40 + y, 90 - x, 0)])
        .collect();
    let means = [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).sum::<f64>() / pairs.len() as f64);
    let moment = |a: usize, b: usize| {
        pairs
            .iter()
            .map(|pair| (pair[a] - means[a]) * (pair[b] - means[b]))
            .sum::<f64>()
    };
    let found = gpu()
        .search(
            &scene,
            &cat.crop(part).unwrap(),
            Some(&mask),
            &searching(Some([-180.0, 180.0]), None),
        )
        .unwrap();
    let best = found.matches[0];
    assert!(
        found.matches.len() == 1
            && (best.angle - 90.0).abs() < 0.3
            && (f64::from(best.score) - moment(0, 1) / (moment(0, 0) * moment(1, 1)).sqrt()).abs() < 1e-3,
        "{best:?}"
    );
    assert!(found.scores.value(70, 60, 0) > 0.8 && found.scores.value(20, 100, 0) < found.scores.value(70, 60, 0));
}

/// The best correlation at a centre over a full circle, in the steps that move the template's corners by a pixel.
fn best_on_the_grid(scene: &Image, template: &Image, is_kept: impl Fn(u32, u32) -> bool, centre: [u32; 2]) -> f64 {
    let half = [template.width(), template.height()].map(|side| f64::from(side - 1) / 2.0);
    let between = |u: f64, v: f64| {
        let (mut sum, mut cover) = (0.0, 0.0);
        for (x, y) in (0..template.height()).flat_map(|y| (0..template.width()).map(move |x| (x, y))) {
            let tent = |at: f64, cell: u32| (1.0 - (at - f64::from(cell)).abs()).max(0.0);
            let share = tent(u + half[0], x) * tent(v + half[1], y) * f64::from(is_kept(x, y));
            (sum, cover) = (sum + share * template.value(x, y, 0), cover + share);
        }
        (cover > 0.5).then(|| sum / cover)
    };
    let steps = ((std::f64::consts::TAU * (half[0] + 0.5).hypot(half[1] + 0.5)).ceil() as u32).next_multiple_of(4);
    let score = |step: u32| {
        let pose = Pose(
            [0, 1].map(|axis| f64::from(centre[axis]) + half[axis].fract()),
            f64::from(360 * step) / f64::from(steps),
            1.0,
        );
        let pixels =
            (centre[1] - 10..centre[1] + 11).flat_map(|y| (centre[0] - 10..centre[0] + 11).map(move |x| (x, y)));
        let pair = |(x, y): (u32, u32)| {
            let [u, v] = pose.offset(x.into(), y.into());
            Some([scene.value(x, y, 0), between(u, v)?])
        };
        let pairs: Vec<_> = pixels.filter_map(pair).collect();
        let means = [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).sum::<f64>() / pairs.len() as f64);
        let sum = |a: usize, b: usize| {
            pairs
                .iter()
                .map(|pair| (pair[a] - means[a]) * (pair[b] - means[b]))
                .sum::<f64>()
        };
        sum(0, 1) / (sum(0, 0) * sum(1, 1)).sqrt()
    };
    (0..steps).map(score).fold(0.0, f64::max)
}

#[test]
fn the_grid_holds_the_best_correlation_whatever_the_templates_symmetry() {
    let (scene, mut random) = (noise(U8, [53, 41, 1], 1), fastrand::Rng::with_seed(1));
    let settings = searching(Some([-180.0, 180.0]), None);
    for ([width, height], notch) in [([11, 11], 0), ([12, 12], 0), ([13, 7], 0), ([8, 12], 0), ([11, 11], 4)] {
        let (template, is_kept) = (noise(U8, [width, height, 1], 2), |x: u32, y: u32| {
            x >= notch || y >= notch
        });
        let mask = image(U8, [width, height, 1], |x, y, _| f64::from(is_kept(x, y)));
        let heat = gpu().search(&scene, &template, Some(&mask), &settings).unwrap().scores;
        for centre @ [x, y] in (0..12).map(|_| [random.u32(10..43), random.u32(10..31)]) {
            let (found, expected) = (
                heat.value(x, y, 0),
                best_on_the_grid(&scene, &template, is_kept, centre),
            );
            assert!(
                (found - expected).abs() < 1e-4,
                "{width}×{height} at {centre:?}: {found}, not {expected}"
            );
        }
    }
}

#[test]
fn impossible_searches_say_why() {
    let (coins, mut other_method) = (coins(), searching(Some([0.0, 9.0]), None));
    other_method.method = Method::Sqdiff;
    for (settings, words) in [
        (searching(Some([30.0, -30.0]), None), "lower end first"),
        (searching(None, Some([0.0, 2.0])), "0.05:20"),
        (searching(None, Some([15.0, 20.0])), "larger than the scene"),
        (other_method, "ccoeff-normed"),
    ] {
        let error = gpu()
            .find(&coins, &coins.crop(Rect::new(80, 37, 41, 38)).unwrap(), &settings)
            .unwrap_err()
            .to_string();
        assert!(error.contains(words), "{error}");
    }
}
