//! What the pyramid finds, of all that the exhaustive search does.

use matchlight::SampleType::U8;
use matchlight::{Image, Match, MatchSettings, Method, Polarity, Rect, Threshold};
use rayon::prelude::*;

use super::poses::{errors, grey_cat, scene, searching};
use super::shapes::by_shape;
use crate::reference::warp::{Pose, cubic};
use crate::support::{coins, data, gpu, image, normal};

/// A match this near the threshold may fall on either side of it, and two this close in score are equally good.
const TIE: f32 = 0.02;

struct Trial {
    scene: Image,
    template: Image,
    poses: Vec<Pose>,
}

/// How many matches the pyramid has, and how many there are, for whole copies, blotted ones and chance likenesses.
type Tally = [[usize; 2]; 3];

/// A random part of one photograph at random poses on another. The second half of the copies have ever larger blots.
fn trial(seed: u64, side: u32, [columns, rows]: [u32; 2], scales: [f64; 2]) -> Trial {
    let (mut random, photographs) = (fastrand::Rng::with_seed(seed), [grey_cat(), coins()]);
    let (source, ground) = (&photographs[seed as usize % 2], &photographs[(seed as usize + 1) % 2]);
    let size = [side, random.u32(2 * side / 3..=side)];
    let deviation = |part: &Rect| {
        let values = crate::support::values(&source.crop(*part).unwrap());
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / values.len() as f64).sqrt()
    };
    let place = || {
        Rect::new(
            random.u32(3..source.width() - side - 3),
            random.u32(3..source.height() - side - 3),
            size[0],
            size[1],
        )
    };
    let part = std::iter::repeat_with(place)
        .find(|part| deviation(part) > 25.0)
        .unwrap();

    let pitch = 1.5 * f64::from(side) * scales[1];
    let pose = |index: u32| {
        let centre =
            [index % columns, index / columns].map(|cell| (f64::from(cell) + 0.5) * pitch + 4.0 * random.f64());
        Pose(
            centre,
            360.0 * random.f64() - 180.0,
            scales[0] * (scales[1] / scales[0]).powf(random.f64()),
        )
    };
    let poses: Vec<_> = (0..columns * rows).map(pose).collect();
    let [width, height] = [columns, rows].map(|cells| (f64::from(cells) * pitch) as u32);
    let folded = |at: f64, side: u32| f64::from(side) - (at % f64::from(2 * side) - f64::from(side)).abs();
    let ground = |x, y| cubic(ground, folded(x, ground.width()), folded(y, ground.height()), 0);
    let clean = scene([width, height], ground, source, part, &poses, seed);
    let spoilt = image(U8, [width, height, 1], |x, y, _| {
        let index = (y * rows / height * columns + x * columns / width) as usize;
        let [u, v] = poses[index].offset(x.into(), y.into());
        let blot = 0.45 * f64::from(side) * (2.0 * (index + 1) as f64 / poses.len() as f64 - 1.0);
        if (u - 0.3 * f64::from(side)).hypot(v) < blot {
            ground(y.into(), x.into())
        } else {
            clean.value(x, y, 0)
        }
    });
    Trial {
        scene: spoilt,
        template: source.crop(part).unwrap(),
        poses,
    }
}

fn is_same_pose(a: &Match, b: &Match) -> bool {
    a.corners()
        .iter()
        .zip(b.corners())
        .all(|(a, b)| (a[0] - b[0]).hypot(a[1] - b[1]) < 2.0)
}

/// The tally for each threshold, lowest first.
fn compare(Trial { scene, template, poses }: &Trial, settings: &MatchSettings, thresholds: &[f32]) -> Vec<Tally> {
    let find = |threshold: f32, exhaustive| {
        let mut settings = settings.clone();
        (settings.threshold, settings.exhaustive) = (Threshold::Score(threshold), exhaustive);
        gpu().find(scene, template, &settings).unwrap()
    };
    let (all, reach) = (find(thresholds[0], true), f64::from(template.width()) / 4.0);
    let recall = |&threshold: &f32| {
        let (quick, mut tally) = (find(threshold, false), Tally::default());
        for expected in all.iter().take_while(|expected| expected.score >= threshold + TIE) {
            let is_near =
                |other: &&Match| (expected.center_x - other.center_x).hypot(expected.center_y - other.center_y) < reach;
            let is_as_good = |other: &Match| other.score >= expected.score - TIE || is_same_pose(expected, other);
            let copy = poses
                .iter()
                .position(|&pose| errors(&[*expected], pose).is_some_and(|[_, angle, _]| angle < 5.0));
            let [found, count] = &mut tally[copy.map_or(2, |copy| 2 * copy / poses.len())];
            *found += usize::from(quick.iter().filter(is_near).any(is_as_good));
            *count += 1;
        }
        tally
    };
    thresholds.iter().map(recall).collect()
}

#[test]
fn the_pyramid_loses_no_whole_copy_in_small_scenes() {
    for (seed, settings) in [
        (1, searching(Some([-180.0, 180.0]), None)),
        (2, by_shape(Some([-180.0, 180.0]), None)),
    ] {
        let threshold = if settings.method == Method::Shape { 0.6 } else { 0.8 };
        let [whole, ..] = compare(&trial(seed, 28, [2, 2], [1.0; 2]), &settings, &[threshold])[0];
        assert_eq!(whole, [2, 2], "{}", settings.method);
    }
}

/// The table in `docs/accuracy.md`.
#[test]
#[ignore = "takes hours without a GPU"]
fn recall_against_the_exhaustive_search() {
    let mut any = by_shape(Some([-180.0, 180.0]), None);
    any.polarity = Polarity::Any;
    let mut whole_copies = [0, 0];
    for (name, settings, thresholds) in [
        ("ccoeff-normed", searching(Some([-180.0, 180.0]), None), [0.7, 0.8, 0.9]),
        ("shape", by_shape(Some([-180.0, 180.0]), None), [0.5, 0.65, 0.8]),
        ("shape, any polarity", any, [0.5, 0.65, 0.8]),
    ] {
        let of_seed = |seed: u64| {
            let (mut settings, side) = (settings.clone(), [32, 48, 64, 80, 96][seed as usize % 5]);
            let scales = (side <= 48 && seed.is_multiple_of(2)).then_some([0.8, 1.25]);
            settings.scales = searching(None, scales).scales;
            compare(
                &trial(seed, side, [6, 4], scales.unwrap_or([1.0; 2])),
                &settings,
                &thresholds,
            )
        };
        let trials: Vec<_> = (101..201).into_par_iter().map(of_seed).collect();
        for (index, threshold) in thresholds.into_iter().enumerate() {
            let sum =
                |kind: usize| [0, 1].map(|part| trials.iter().map(|trial| trial[index][kind][part]).sum::<usize>());
            println!(
                "{name} at {threshold}: whole {:?}, blotted {:?}, chance {:?}",
                sum(0),
                sum(1),
                sum(2)
            );
            whole_copies = [0, 1].map(|part| whole_copies[part] + sum(0)[part]);
        }
    }
    assert!(1000 * whole_copies[0] >= 995 * whole_copies[1], "{whole_copies:?}");
}

#[test]
fn hundreds_of_noisy_copies_are_all_counted_with_angles_too() {
    let (template, mut random) = (
        grey_cat().crop(Rect::new(156, 100, 32, 32)).unwrap(),
        fastrand::Rng::with_seed(1),
    );
    let scene = image(U8, [800, 800, 1], |x, y, _| {
        let is_copy = x % 40 < 32 && y % 40 < 32;
        (if is_copy {
            template.value(x % 40, y % 40, 0)
        } else {
            90.0
        }) + 36.0 * normal(&mut random)
    });
    for angles in [None, Some([-10.0, 10.0])] {
        let mut settings = searching(angles, None);
        settings.threshold = Threshold::Auto;
        let found = gpu().find(&scene, &template, &settings).unwrap();
        assert!(
            found.len() == 400 && found[200].score < 0.78,
            "{angles:?}: {} from {:?}",
            found.len(),
            found[0]
        );
    }
}

#[test]
#[cfg_attr(not(has_test_data), ignore = "needs the test data")]
fn exact_copies_of_thin_or_symmetric_things_come_back_exact() {
    let open = |name| Image::open(data(name)).unwrap();
    let (frame, clips) = (open("field/thin-frame/scene.png"), open("images/pairs/clips/scene.bmp"));
    let (thin, washer) = (
        open("field/thin-frame/frame.png"),
        clips.crop(Rect::new(11, 22, 208, 203)).unwrap(),
    );
    let mut exhaustive = searching(None, Some([0.8, 1.25]));
    exhaustive.exhaustive = true;
    for (scene, template, settings, [x, y]) in [
        (&frame, &thin, searching(None, Some([0.9, 1.1])), [120.5, 72.5]),
        (
            &frame,
            &thin,
            searching(Some([-7.0, 12.0]), Some([0.93, 1.2])),
            [120.5, 72.5],
        ),
        (&frame, &thin, exhaustive, [120.5, 72.5]),
        (&clips, &washer, searching(Some([-180.0, 180.0]), None), [114.5, 123.0]),
        (
            &clips,
            &washer,
            searching(Some([-100.0, 230.0]), Some([0.9, 1.1])),
            [114.5, 123.0],
        ),
        (&clips, &washer, by_shape(Some([-180.0, 180.0]), None), [114.5, 123.0]),
    ] {
        let best = gpu().find(scene, template, &settings).unwrap()[0];
        let is_placed = (best.center_x - x).hypot(best.center_y - y) < 0.05 && best.angle.abs() < 0.05;
        assert!(
            is_placed && (best.scale - 1.0).abs() < 1e-3 && best.score > 0.999,
            "{settings:?}: {best:?}"
        );
    }
}
