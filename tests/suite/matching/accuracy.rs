//! Score maps against the f64 reference, on every path.

use matchlight::SampleType::{F32, U8, U16};
use matchlight::{Gpu, Image, Match, MatchPath, Method, Rect, Threshold};
use strum::VariantArray;

use super::{PATHS, matrix, settings};
use crate::reference::matching::score_map;
use crate::support::{coins, gpu, image, noise, shape, small_gpu, values};

const DIRECT_BOUND: f64 = 1e-5;
const FFT_BOUND: f64 = 1e-4;
/// How far a window that is too faint for that bound may score above its true value.
const FAINT_EXCESS: f64 = 3e-3;

/// Checks every path that can take these inputs. Unnormalised scores are judged against the largest.
#[track_caller]
pub fn check(gpu: &Gpu, scene: &Image, template: &Image, mask: Option<&Image>, methods: &[Method]) {
    let is_weighted = mask.is_some_and(|mask| mask.sample_type() == F32);
    let finite = || values(scene).into_iter().filter(|value| value.is_finite());
    let range = finite().fold(f64::MIN, f64::max) - finite().fold(f64::MAX, f64::min);
    let is_faint = score_map(template, template, mask, Method::CcoeffNormed)[0].deviation < range / 5000.0;
    for &method in methods {
        let expected = score_map(scene, template, mask, method);
        let largest = expected
            .iter()
            .map(|window| window.score.abs())
            .fold(f64::MIN_POSITIVE, f64::max);
        let unit = if method.to_string().ends_with("normed") {
            1.0
        } else {
            largest
        };
        let is_exact = scene.sample_type() == U8 && !is_weighted;
        let paths = PATHS.into_iter().filter(|&path| path != MatchPath::Packed || is_exact);
        for path in paths.chain((is_exact && matrix::takes(gpu, template)).then_some(MatchPath::Matrix)) {
            let case = format!("{method} on {path}: {scene:?}, {template:?}, mask {mask:?}");
            let found = gpu.search(scene, template, mask, &settings(method, path)).unwrap();
            let says = |cause| found.notes.iter().any(|note| note.contains(cause));
            let gives_way = (is_weighted && path == MatchPath::Fft) || (is_faint && says("so faint"));
            let path = if gives_way { MatchPath::Direct } else { path };
            assert_eq!(
                (found.path, values(&found.scores).len()),
                (path, expected.len()),
                "{case}"
            );
            let (bound, least_deviation) = match path {
                MatchPath::Fft => (FFT_BOUND, range / 500.0),
                MatchPath::Cpu => (DIRECT_BOUND, range * 1e-5),
                _ => (DIRECT_BOUND, 0.0),
            };
            let mut worst = 0.0_f64;
            for (index, (score, window)) in values(&found.scores).into_iter().zip(&expected).enumerate() {
                assert_eq!(score.is_nan(), window.score.is_nan(), "{case}: window {index}");
                let error = (score - window.score).abs() / unit;
                if window.deviation >= least_deviation || window.deviation == 0.0 {
                    worst = worst.max(error);
                } else if method == Method::CcoeffNormed {
                    assert!(
                        score.is_nan() || score.abs() <= window.score.abs() + FAINT_EXCESS,
                        "{case}: a false {score} in window {index}"
                    );
                }
            }
            println!("worst error {worst:.1e} for {case}");
            assert!(worst <= bound, "{case}: off by {worst:e}");
            for best in found.matches {
                let direct = expected[best.y as usize * found.scores.width() as usize + best.x as usize].score;
                assert!(
                    (f64::from(best.score) - direct).abs() <= DIRECT_BOUND * unit,
                    "{case}: listed {best:?}, not {direct}"
                );
            }
        }
    }
}

pub fn ragged_mask(shape: [u32; 3], seed: u64) -> Image {
    let mut random = fastrand::Rng::with_seed(seed);
    image(U8, shape, |x, y, _| {
        if (x, y) == (shape[0] - 1, shape[1] - 1) || random.f64() < 0.7 {
            200.0
        } else {
            0.0
        }
    })
}

pub fn disk_mask([width, height, _]: [u32; 3]) -> Image {
    let offset = |at: u32, side: u32| f64::from(2 * at + 1) / f64::from(side) - 1.0;
    image(U8, [width, height, 1], |x, y, _| {
        f64::from(offset(x, width).hypot(offset(y, height)) <= 1.0)
    })
}

pub fn weighted_mask(shape: [u32; 3], seed: u64) -> Image {
    let mut random = fastrand::Rng::with_seed(seed);
    image(F32, shape, |_, _, _| (2.0 * random.f64() - 0.2).max(0.0))
}

#[test]
fn all_methods_types_and_channels() {
    for sample in [U8, U16, F32] {
        for channels in 1..=4 {
            let scene = noise(sample, [67, 41, channels], channels.into());
            check(
                gpu(),
                &scene,
                &scene.crop(Rect::new(5, 9, 13, 11)).unwrap(),
                None,
                &Method::VARIANTS[..6],
            );
        }
    }
}

#[test]
fn binary_and_weighted_masks() {
    for (sample, channels, mask_channels) in [
        (U8, 1, 1),
        (U8, 3, 1),
        (U8, 3, 3),
        (U16, 2, 2),
        (F32, 1, 1),
        (F32, 4, 4),
    ] {
        let (scene, template) = (
            noise(sample, [59, 43, channels], 1),
            noise(sample, [14, 9, channels], 2),
        );
        for mask in [
            ragged_mask([14, 9, mask_channels], 3),
            weighted_mask([14, 9, mask_channels], 4),
        ] {
            check(gpu(), &scene, &template, Some(&mask), &Method::VARIANTS[..6]);
        }
    }
}

#[test]
fn templates_from_one_pixel_to_the_whole_scene() {
    let mut random = fastrand::Rng::with_seed(7);
    let seeded: Vec<_> = (0..12).map(|_| [random.u32(1..=53), random.u32(1..=37)]).collect();
    for sample in [U8, F32] {
        let scene = noise(sample, [53, 37, 1], 5);
        for &[width, height] in [
            [1, 1],
            [2, 1],
            [1, 3],
            [3, 3],
            [4, 4],
            [53, 1],
            [1, 37],
            [52, 36],
            [53, 37],
        ]
        .iter()
        .chain(&seeded)
        {
            check(
                gpu(),
                &scene,
                &noise(sample, [width, height, 1], 6),
                None,
                &[Method::SqdiffNormed, Method::CcoeffNormed],
            );
        }
    }
}

fn bright_recipe() -> Image {
    let mut state = 1_u32;
    image(U8, [128, 128, 1], |_, _, _| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        f64::from(250 + (state >> 31))
    })
}

#[test]
fn bright_low_contrast_scene_is_exact() {
    let bytes = bright_recipe();
    assert_eq!(values(&bytes)[..4], [250.0, 250.0, 251.0, 251.0]);
    for (sample, offset) in [(U8, 0.0), (U16, 0.0), (U16, 65_000.0), (F32, 1000.0)] {
        let scene = image(sample, shape(&bytes), |x, y, _| bytes.value(x, y, 0) + offset);
        let template = scene.crop(Rect::new(60, 40, 32, 32)).unwrap();
        check(gpu(), &scene, &template, None, &[Method::CcoeffNormed, Method::Sqdiff]);
        check(
            gpu(),
            &scene,
            &template,
            Some(&disk_mask(shape(&template))),
            &[Method::CcoeffNormed],
        );
        let found = gpu()
            .search(
                &scene,
                &template,
                None,
                &settings(Method::CcoeffNormed, MatchPath::Auto),
            )
            .unwrap();
        assert!((found.scores.value(0, 0, 0) + 0.081_587_7).abs() < DIRECT_BOUND);
        assert_eq!(
            (found.matches[0].x, found.matches[0].y, found.matches[0].score),
            (60, 40, 1.0)
        );
    }
}

/// A photograph beside black, white, barely textured and almost flat areas.
fn harsh_scene(sample: matchlight::SampleType) -> Image {
    let (photograph, mut random) = (coins(), fastrand::Rng::with_seed(9));
    let (gain, offset) = match sample {
        U8 => (1.0, 0.0),
        U16 => (257.0, 0.0),
        _ => (0.1, 1000.0),
    };
    image(sample, [190, 150, 1], |x, y, _| match (x / 64, y / 75) {
        (0, 0) => photograph.value(x + 70, y + 20, 0) * gain + offset,
        (0, _) => offset,
        (1, 0) => 255.0 * gain + offset,
        (1, _) => f64::from(random.u8(0..=2)) * gain + offset,
        (_, 0) => f64::from(random.u8(253..=255)) * gain + offset,
        _ => 250.0 * gain + offset + f64::from((x, y) == (160, 110)) * gain.min(1.0),
    })
}

#[test]
fn faint_and_flat_windows_beside_strong_contrast() {
    for sample in [U8, U16, F32] {
        let scene = harsh_scene(sample);
        for cut in [
            Rect::new(10, 17, 41, 38),
            Rect::new(30, 60, 7, 5),
            Rect::new(50, 20, 24, 24),
        ] {
            let template = scene.crop(cut).unwrap();
            let normalised = [Method::SqdiffNormed, Method::CcorrNormed, Method::CcoeffNormed];
            check(gpu(), &scene, &template, None, &normalised);
            check(
                gpu(),
                &scene,
                &template,
                Some(&disk_mask(shape(&template))),
                &normalised[2..],
            );
            check(
                gpu(),
                &scene,
                &template,
                Some(&weighted_mask(shape(&template), 1)),
                &normalised[2..],
            );
        }
    }
}

#[test]
fn equal_pixels_differ_by_exactly_zero() {
    for (sample, path) in [U8, U16, F32]
        .into_iter()
        .flat_map(|sample| PATHS.map(|path| (sample, path)))
    {
        for scene in [harsh_scene(sample), noise(sample, [90, 80, 3], 2)] {
            let template = scene.crop(Rect::new(10, 17, 41, 38)).unwrap();
            let masks = [
                None,
                Some(disk_mask(shape(&template))),
                Some(weighted_mask([41, 38, 1], 1)),
            ];
            let usable = if path == MatchPath::Packed {
                2 * usize::from(sample == U8)
            } else {
                3
            };
            for mask in &masks[..usable] {
                let mut settings = settings(Method::Sqdiff, path);
                settings.threshold = Threshold::Score(0.0);
                let found = gpu().search(&scene, &template, mask.as_ref(), &settings).unwrap();
                let listed: Vec<_> = found
                    .matches
                    .iter()
                    .map(|found| (found.x, found.y, found.score))
                    .collect();
                assert_eq!(
                    (found.scores.value(10, 17, 0), listed),
                    (0.0, vec![(10, 17, 0.0)]),
                    "{scene:?} {path} {mask:?}"
                );
            }
        }
    }
}

#[test]
fn a_missing_sample_spoils_only_the_windows_that_keep_it() {
    let clean = noise(F32, [70, 60, 2], 3);
    let scene = image(F32, shape(&clean), |x, y, channel| match (x, y, channel) {
        (30, 25, 1) | (0, 0, 0) => f64::NAN,
        (69, 50, 0) => f64::INFINITY,
        _ => clean.value(x, y, channel),
    });
    let template = scene.crop(Rect::new(40, 5, 12, 10)).unwrap();
    for mask in [
        None,
        Some(ragged_mask([12, 10, 1], 1)),
        Some(weighted_mask([12, 10, 1], 2)),
    ] {
        check(
            gpu(),
            &scene,
            &template,
            mask.as_ref(),
            &[Method::Sqdiff, Method::CcorrNormed, Method::CcoeffNormed],
        );
    }
}

#[test]
fn every_length_of_transform() {
    for length in [60, 120, 250, 500, 1000, 2000] {
        let [wide, tall] = [[length, 9, 1], [9, length, 1]].map(|shape| noise(U8, shape, 1));
        check(
            gpu(),
            &wide,
            &wide.crop(Rect::new(3, 1, length / 2, 5)).unwrap(),
            None,
            &[Method::CcoeffNormed],
        );
        check(
            gpu(),
            &tall,
            &tall.crop(Rect::new(1, 3, 5, length / 2)).unwrap(),
            None,
            &[Method::CcoeffNormed],
        );
    }
}

#[test]
fn bands_leave_no_seams() {
    for (sample, shape) in [(U8, [1301, 903, 1]), (U8, [701, 603, 3]), (F32, [650, 450, 2])] {
        let scene = noise(sample, shape, 1);
        let template = scene.crop(Rect::new(301, 250, 5, 9)).unwrap();
        check(small_gpu(), &scene, &template, None, &[Method::CcoeffNormed]);
        check(
            small_gpu(),
            &scene,
            &template,
            Some(&ragged_mask([5, 9, 1], 2)),
            &[Method::SqdiffNormed],
        );
    }
}

#[test]
fn one_huge_outlier_does_not_hide_a_match() {
    let clean = noise(F32, [300, 200, 1], 1);
    let scene = image(F32, shape(&clean), |x, y, _| {
        if (x, y) == (5, 5) { -1e9 } else { clean.value(x, y, 0) }
    });
    let template = scene.crop(Rect::new(150, 100, 64, 64)).unwrap();
    for path in [MatchPath::Auto, MatchPath::Fft, MatchPath::Cpu] {
        let found = gpu()
            .search(&scene, &template, None, &settings(Method::CcoeffNormed, path))
            .unwrap();
        assert_eq!(
            found.matches.iter().map(|found| (found.x, found.y)).collect::<Vec<_>>(),
            [(150, 100)]
        );
        assert_eq!(
            found.notes.iter().any(|note| note.contains("so faint")),
            path != MatchPath::Auto,
            "{path}"
        );
    }
}

/// Part of a photograph with a flat area and, where the type has room for them, hot pixels.
fn spoilt_photograph(sample: matchlight::SampleType, channels: u32, random: &mut fastrand::Rng) -> Image {
    let (photograph, [left, top]) = (coins(), [random.u32(..250), random.u32(..190)]);
    let flat = Rect::new(random.u32(60..90), random.u32(..60), 40, 40);
    let hot: Vec<_> = (0..random.u32(..3))
        .map(|_| [random.u32(60..120), random.u32(..100)])
        .collect();
    let heat = match sample {
        U8 => 255.0,
        U16 => 65_535.0,
        _ => 10_f64.powi(random.i32(3..8)),
    };
    image(sample, [120, 100, channels], |x, y, channel| {
        match photograph.value(left + x + channel, top + y, 0) {
            _ if hot.contains(&[x, y]) => heat,
            _ if (flat.x..flat.x + flat.width).contains(&x) && (flat.y..flat.y + flat.height).contains(&y) => 77.0,
            value => value,
        }
    })
}

#[test]
fn all_paths_agree_over_masks_types_hot_pixels_and_flat_areas() {
    let mut random = fastrand::Rng::with_seed(17);
    for case in 0..36_u64 {
        let (sample, channels) = ([U8, U16, F32][case as usize % 3], [1, 3][random.usize(..2)]);
        let scene = spoilt_photograph(sample, channels, &mut random);
        let cut = Rect::new(
            random.u32(..30),
            random.u32(..60),
            random.u32(12..30),
            random.u32(12..40),
        );
        let (template, size) = (scene.crop(cut).unwrap(), [cut.width, cut.height, 1]);
        let masks = [
            None,
            Some(disk_mask(size)),
            Some(ragged_mask(size, case)),
            Some(weighted_mask(size, case)),
        ];
        let mask = masks[case as usize / 3 % 4].as_ref();
        check(gpu(), &scene, &template, mask, &[Method::CcoeffNormed]);

        let listed = |path| {
            let mut settings = settings(Method::CcoeffNormed, path);
            settings.threshold = Threshold::Score(0.7);
            gpu().search(&scene, &template, mask, &settings).unwrap().matches
        };
        let direct = listed(MatchPath::Direct);
        assert_eq!((direct[0].x as u32, direct[0].y as u32), (cut.x, cut.y), "case {case}");
        for path in [MatchPath::Auto, MatchPath::Fft, MatchPath::Cpu] {
            let by_path = listed(path);
            let is_same = |(a, b): (&Match, &Match)| {
                let apart = (a.center_x - b.center_x).hypot(a.center_y - b.center_y);
                (a.x, a.y) == (b.x, b.y) && f64::from(a.score - b.score).abs() <= DIRECT_BOUND && apart < 1e-3
            };
            assert!(
                by_path.len() == direct.len() && by_path.iter().zip(&direct).all(is_same),
                "case {case}, {path}: {by_path:?}"
            );
        }
    }
}

#[test]
fn a_weighted_mask_leaves_the_fft_path_and_says_so() {
    let scene = coins();
    let (template, mask) = (
        scene.crop(Rect::new(20, 20, 40, 40)).unwrap(),
        weighted_mask([40, 40, 1], 1),
    );
    let found = gpu()
        .search(
            &scene,
            &template,
            Some(&mask),
            &settings(Method::CcoeffNormed, MatchPath::Fft),
        )
        .unwrap();
    assert_eq!(found.path, MatchPath::Direct);
    assert!(
        found.notes.iter().any(|note| note.contains("weighted mask")),
        "{:?}",
        found.notes
    );
}

/// The scores come in two bands, each over several chunks.
#[test]
fn the_cpu_paths_bands_leave_no_seams() {
    let scene = noise(U8, [2301, 2203, 1], 1);
    let template = scene.crop(Rect::new(301, 2100, 5, 9)).unwrap();
    let [exact, on_host] = [MatchPath::Packed, MatchPath::Cpu].map(|path| {
        small_gpu()
            .search(&scene, &template, None, &settings(Method::CcoeffNormed, path))
            .unwrap()
    });
    let errors = values(&exact.scores)
        .into_iter()
        .zip(values(&on_host.scores))
        .map(|(exact, on_host)| (exact - on_host).abs());
    assert_eq!(errors.filter(|&error| error <= DIRECT_BOUND).count(), 2297 * 2195);
}

#[test]
fn a_template_too_large_for_the_cpu_path_takes_another() {
    let scene = noise(U8, [1031, 1026, 1], 1);
    let template = scene.crop(Rect::new(3, 1, 1025, 1024)).unwrap();
    let find = |path| gpu().find(&scene, &template, &settings(Method::CcoeffNormed, path));
    assert!(
        find(MatchPath::Cpu)
            .unwrap_err()
            .to_string()
            .contains("Use the `auto` path")
    );
    assert_eq!(
        find(MatchPath::Auto)
            .unwrap()
            .iter()
            .map(|row| (row.x, row.y))
            .collect::<Vec<_>>(),
        [(3, 1)]
    );
}
