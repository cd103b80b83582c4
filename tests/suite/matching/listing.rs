//! Peaks, thinning, thresholds and sub-pixel positions.

use matchlight::SampleType::{F32, U8};
use matchlight::{Image, Match, MatchPath, MatchSettings, Method, Rect, Threshold};

use super::{PATHS, settings};
use crate::support::{coins, gpu, image, noise, shape, small_gpu};

fn places(matches: &[Match]) -> Vec<(i32, i32)> {
    matches.iter().map(|found| (found.x, found.y)).collect()
}

/// The 3×3 local bests from `cut` up, best first, without those that overlap a better one.
fn plain_listing(map: &Image, [width, height]: [i32; 2], cut: f64, overlap: f64) -> Vec<(i32, i32)> {
    let inside = |x: i32, y: i32| (0..map.width() as i32).contains(&x) && (0..map.height() as i32).contains(&y);
    let rank = |x: i32, y: i32| (map.value(x as u32, y as u32, 0), -y, -x);
    let mut peaks: Vec<_> = (0..map.height() as i32)
        .flat_map(|y| (0..map.width() as i32).map(move |x| (x, y)))
        .collect();
    peaks.retain(|&(x, y)| {
        let mut around = (0..9)
            .map(|k| (x + k % 3 - 1, y + k / 3 - 1))
            .filter(|&(x, y)| inside(x, y));
        rank(x, y).0 >= cut && around.all(|(other_x, other_y)| rank(other_x, other_y) <= rank(x, y))
    });
    peaks.sort_by(|a, b| rank(b.0, b.1).partial_cmp(&rank(a.0, a.1)).unwrap());
    let mut kept: Vec<(i32, i32)> = Vec::new();
    for (x, y) in peaks {
        let shared = |other: &(i32, i32)| {
            f64::from((width - (x - other.0).abs()).max(0) * (height - (y - other.1).abs()).max(0))
        };
        if kept
            .iter()
            .all(|other| shared(other) / (f64::from(2 * width * height) - shared(other)) <= overlap)
        {
            kept.push((x, y));
        }
    }
    kept
}

#[test]
fn peaks_equal_a_plain_search_of_the_map() {
    for (gpu, scene_shape, cut, overlap) in [
        (gpu(), [131, 97, 1], -1.0, 0.3),
        (gpu(), [131, 97, 1], 0.1, 0.0),
        (small_gpu(), [900, 700, 1], 0.33, 0.1),
    ] {
        let (scene, template) = (noise(U8, scene_shape, 1), noise(U8, [9, 7, 1], 2));
        let mut settings = settings(Method::CcoeffNormed, MatchPath::Packed);
        (settings.threshold, settings.overlap) = (Threshold::Score(cut), overlap);
        let found = gpu.search(&scene, &template, None, &settings).unwrap();
        let (mut listed, mut expected) = (
            places(&found.matches),
            plain_listing(&found.scores, [9, 7], cut.into(), overlap),
        );
        assert!(expected.len() > 50 && found.matches.is_sorted_by(|a, b| a.score >= b.score));
        listed.sort_unstable();
        expected.sort_unstable();
        assert_eq!(listed, expected);
    }
}

#[test]
fn a_large_map_with_no_threshold_still_lists_its_very_best() {
    let (scene, template) = (noise(U8, [1300, 900, 1], 1), noise(U8, [9, 7, 1], 2));
    let mut settings = settings(Method::CcorrNormed, MatchPath::Packed);
    (settings.threshold, settings.overlap, settings.max) = (Threshold::Default, 1.0, Some(3000));
    let found = gpu().search(&scene, &template, None, &settings).unwrap();
    let cut = f64::from(found.matches[2999].score);
    let [above, about] = [1e-6, -1e-6].map(|margin| plain_listing(&found.scores, [9, 7], cut + margin, 1.0));
    assert!(above.iter().all(|place| places(&found.matches).contains(place)) && about.len() >= 3000);
}

#[test]
fn ties_go_to_the_upper_then_the_left_on_every_path() {
    let tile = noise(U8, [20, 20, 1], 1);
    let scene = image(U8, [60, 40, 1], |x, y, _| tile.value(x % 20, y % 20, 0));
    for path in PATHS {
        let mut settings = settings(Method::CcoeffNormed, path);
        assert_eq!(
            places(&gpu().find(&scene, &tile, &settings).unwrap()),
            [(0, 0)],
            "{path}"
        );
        (settings.threshold, settings.max) = (Threshold::Default, Some(4));
        assert_eq!(
            places(&gpu().find(&scene, &tile, &settings).unwrap()),
            [(0, 0), (20, 0), (40, 0), (0, 20)],
            "{path}"
        );
    }
}

#[test]
fn the_list_stops_at_its_limit_with_a_note() {
    let scene = image(U8, [660, 620, 1], |x, y, _| f64::from(x % 2 == 0 && y % 2 == 0));
    let mut settings = settings(Method::Sqdiff, MatchPath::Auto);
    settings.threshold = Threshold::Score(0.0);
    let found = gpu()
        .search(&scene, &Image::new(1, 1, 1, &[1_u8]).unwrap(), None, &settings)
        .unwrap();
    assert_eq!(
        places(&found.matches),
        (0..100_000)
            .map(|index| (index % 330 * 2, index / 330 * 2))
            .collect::<Vec<_>>()
    );
    assert!(found.notes[0].contains("more than 100,000"), "{:?}", found.notes);
}

#[test]
fn the_coins_count_as_opencv_counts_them() {
    let (scene, mut settings) = (coins(), MatchSettings::default());
    let template = scene.crop(Rect::new(80, 37, 41, 38)).unwrap();
    settings.overlap = 0.1;
    for (threshold, count) in [
        (Threshold::Score(0.4), 24),
        (Threshold::Score(0.5), 18),
        (Threshold::Default, 4),
    ] {
        settings.threshold = threshold;
        assert_eq!(gpu().find(&scene, &template, &settings).unwrap().len(), count);
    }
}

/// The coins' tight boxes, found by edge detection and not by a person.
pub const COIN_BOXES: [[u32; 4]; 24] = [
    [305, 15, 60, 58],
    [131, 28, 49, 46],
    [192, 29, 48, 45],
    [255, 33, 43, 40],
    [22, 34, 46, 41],
    [80, 39, 41, 36],
    [245, 95, 52, 49],
    [24, 104, 43, 42],
    [185, 105, 42, 40],
    [317, 105, 40, 40],
    [84, 107, 38, 38],
    [134, 110, 40, 35],
    [315, 156, 65, 62],
    [188, 170, 49, 47],
    [251, 172, 46, 45],
    [80, 174, 45, 44],
    [25, 178, 38, 39],
    [135, 179, 40, 39],
    [18, 232, 57, 57],
    [143, 236, 59, 52],
    [275, 239, 52, 50],
    [219, 240, 51, 48],
    [92, 245, 44, 43],
    [335, 247, 47, 42],
];

#[test]
fn the_automatic_threshold_counts_the_coins_from_nine_boxes_in_ten() {
    let (scene, mut settings) = (coins(), MatchSettings::default());
    settings.threshold = Threshold::Auto;
    for margin in [0, 1, 2, 4, 6] {
        let counts = COIN_BOXES.map(|[x, y, width, height]| {
            let cut = Rect::new(
                x - margin,
                y - margin,
                (width + 2 * margin).min(384 + margin - x),
                height + 2 * margin,
            );
            gpu().find(&scene, &scene.crop(cut).unwrap(), &settings).unwrap().len()
        });
        println!("margin {margin}: {counts:?}");
        assert!(
            margin > 4 || counts.iter().filter(|&&count| count == 24).count() >= 22,
            "margin {margin}: {counts:?}"
        );
        assert!(
            counts.iter().filter(|count| (23..=25).contains(*count)).count() >= 22,
            "margin {margin}: {counts:?}"
        );
    }
}

/// Moves a picture by a fraction of a pixel with a long Lanczos kernel, which the matcher's cubic does not share.
pub fn shifted(picture: &Image, shift: [f64; 2]) -> Image {
    let along = |source: &Image, axis: usize| {
        let sinc = |t: f64| {
            if t == 0.0 {
                1.0
            } else {
                (std::f64::consts::PI * t).sin() / (std::f64::consts::PI * t)
            }
        };
        let (whole, part) = (shift[axis].round(), shift[axis] - shift[axis].round());
        let taps: Vec<_> = (-8..=8)
            .map(|k| {
                (
                    f64::from(k) - whole,
                    sinc(f64::from(k) + part) * sinc((f64::from(k) + part) / 9.0),
                )
            })
            .collect();
        image(F32, shape(source), |x, y, channel| {
            let tap = |&(offset, weight): &(f64, f64)| {
                let mut at = [x, y];
                at[axis] = ((f64::from(at[axis]) + offset) as u32).min(shape(source)[axis] - 1);
                weight * source.value(at[0], at[1], channel)
            };
            taps.iter().map(tap).sum::<f64>() / taps.iter().map(|tap| tap.1).sum::<f64>()
        })
    };
    let moved = along(&along(picture, 0), 1);
    image(picture.sample_type(), shape(picture), |x, y, channel| {
        moved.value(x, y, channel)
    })
}

#[test]
fn positions_are_within_a_twentieth_of_a_pixel() {
    let (photograph, mut random) = (coins(), fastrand::Rng::with_seed(1));
    let mut worst = 0.0_f64;
    for round in 0..12 {
        let shift = [0; 2].map(|_| if round == 0 { 0.0 } else { 4.0 * random.f64() - 2.0 });
        let (x, y) = (random.u32(10..300), random.u32(10..220));
        let template = photograph.crop(Rect::new(x, y, 64, 64)).unwrap();
        let found = gpu()
            .find(&shifted(&photograph, shift), &template, &MatchSettings::default())
            .unwrap()[0];
        let error =
            (found.center_x - f64::from(x) - 31.5 - shift[0]).hypot(found.center_y - f64::from(y) - 31.5 - shift[1]);
        assert!(
            error < if round == 0 { 1e-4 } else { 0.05 },
            "{shift:?} at {x},{y} is off by {error}"
        );
        worst = worst.max(error);
    }
    println!("worst position error {worst:.4}");
}

#[test]
fn the_automatic_threshold_does_not_take_a_cut_off_list_for_the_whole() {
    let folder = crate::support::Folder::new();
    folder.save("cat.png", &crate::support::cat());
    let outcome = folder
        .run("match cat.png --template-box 165,108,12,12 --threshold auto --counts --ranges")
        .succeeds();
    // Peaks run to well past the 500 that are fetched at first, with no gap among them.
    assert!(
        crate::support::column(&outcome.stdout, "at_most")[0] < 450.0,
        "{outcome:?}"
    );
    assert!(outcome.stderr.contains("uncertain"), "{outcome:?}");
}
