//! Unlike inputs, alpha, regions, and inputs that cannot be matched.

use matchlight::SampleType::{F32, F64, I8, I16, I32, U8, U16, U32};
use matchlight::{Alpha, Image, MatchPath, MatchSettings, Method, Rect, Search};

use super::settings;
use crate::support::{coins, gpu, image, noise, shape, values};

const CUT: Rect = Rect::new(21, 13, 17, 15);

fn search(scene: &Image, template: &Image, settings: &MatchSettings) -> Search {
    gpu().search(scene, template, None, settings).unwrap()
}

#[track_caller]
fn assert_at_cut(found: &Search, score: f32, note: &str) {
    let best = found.matches[0];
    assert!(
        (best.x, best.y) == (21, 13) && (best.score - score).abs() < 1e-6,
        "{best:?}"
    );
    assert!(
        found.notes.concat().contains(note) && found.notes.is_empty() == note.is_empty(),
        "{:?}",
        found.notes
    );
}

#[test]
fn other_sample_types_convert() {
    for sample in [I8, I16, U32, I32, F64] {
        let scene = noise(sample, [60, 50, 3], 1);
        let as_floats = image(F32, shape(&scene), |x, y, channel| scene.value(x, y, channel));
        let [found, expected] =
            [scene, as_floats].map(|scene| search(&scene, &scene.crop(CUT).unwrap(), &MatchSettings::default()));
        assert_at_cut(&found, 1.0, "");
        assert_eq!(found.scores, expected.scores, "{sample}");
    }
}

#[test]
fn mixed_types_meet_at_full_scale() {
    let scene = noise(U8, [60, 50, 1], 1);
    for (sample, gain) in [(U16, 257.0), (F32, 1.0 / 255.0)] {
        let other = image(sample, shape(&scene), |x, y, _| scene.value(x, y, 0) * gain);
        for (scene, source) in [(&scene, &other), (&other, &scene)] {
            assert_at_cut(
                &search(
                    scene,
                    &source.crop(CUT).unwrap(),
                    &settings(Method::SqdiffNormed, MatchPath::Auto),
                ),
                0.0,
                "full scale",
            );
        }
    }
}

#[test]
fn grey_against_colour_compares_luma() {
    let colour = noise(F32, [60, 50, 3], 1);
    let grey = image(F32, [60, 50, 1], |x, y, _| {
        (0..3)
            .zip([0.299, 0.587, 0.114])
            .map(|(c, share)| share * colour.value(x, y, c))
            .sum()
    });
    let mut settings = settings(Method::SqdiffNormed, MatchPath::Auto);
    assert_at_cut(&search(&colour, &grey.crop(CUT).unwrap(), &settings), 0.0, "luma");
    assert_at_cut(&search(&grey, &colour.crop(CUT).unwrap(), &settings), 0.0, "luma");
    settings.grey = true;
    let [found, expected] =
        [&colour, &grey].map(|scene| values(&search(scene, &scene.crop(CUT).unwrap(), &settings).scores));
    assert!(
        found
            .iter()
            .zip(expected)
            .all(|(found, expected)| (found - expected).abs() < 1e-5)
    );
}

#[test]
fn only_the_most_opaque_template_pixels_count() {
    let scene = noise(U8, [60, 50, 4], 1);
    let template = image(U8, [17, 15, 4], |x, y, channel| match (x < 9, channel) {
        (true, 3) => f64::from(192 + y % 9),
        (false, 3) => 180.0,
        (true, _) => scene.value(x + 21, y + 13, channel),
        (false, _) => 0.0,
    });
    let mut settings = MatchSettings::default();
    assert_at_cut(&search(&scene, &template, &settings), 1.0, "alpha is its mask");
    settings.alpha = Alpha::Ignore;
    assert_eq!(search(&scene, &template, &settings).matches, []);
}

#[test]
fn a_one_colour_icon_is_found_light_or_dark() {
    let alpha = noise(U8, [17, 15, 1], 1);
    let icon = image(
        U8,
        [17, 15, 4],
        |x, y, channel| if channel == 3 { alpha.value(x, y, 0) } else { 30.0 },
    );
    for sign in [1.0, -1.0] {
        let scene = image(U8, [60, 50, 3], |x, y, _| {
            let ink = if (21..38).contains(&x) && (13..28).contains(&y) {
                alpha.value(x - 21, y - 13, 0)
            } else {
                0.0
            };
            127.5 + sign * (ink - 127.5)
        });
        assert_at_cut(&search(&scene, &icon, &MatchSettings::default()), 1.0, "light or dark");
    }
}

#[test]
fn a_region_limits_the_map_and_keeps_scene_coordinates() {
    let (scene, mut settings) = (noise(U8, [60, 50, 3], 1), MatchSettings::default());
    settings.region = Some(Rect::new(19, 10, 30, 20));
    let found = search(&scene, &scene.crop(CUT).unwrap(), &settings);
    assert_at_cut(&found, 1.0, "");
    assert_eq!(shape(&found.scores), [14, 6, 1]);
}

#[test]
fn a_flat_template_scores_zero_and_says_why() {
    for (sample, path) in [(U8, MatchPath::Packed), (F32, MatchPath::Direct), (F32, MatchPath::Fft)] {
        let flat = image(sample, [9, 9, 1], |_, _, _| 100.1);
        let found = search(
            &noise(sample, [40, 30, 1], 1),
            &flat,
            &settings(Method::CcoeffNormed, path),
        );
        assert!(found.matches.is_empty() && values(&found.scores).iter().all(|&score| score == 0.0));
        assert!(
            found.notes[0].contains("flat") && found.notes[0].contains("sqdiff"),
            "{:?}",
            found.notes
        );
    }
}

#[test]
fn bad_inputs_name_the_cause_and_the_way_out() {
    let scene = coins();
    let template = scene.crop(CUT).unwrap();
    let filled = |sample, shape, value| image(sample, shape, |_, _, _| value);
    let refusal = |scene: &Image, template: &Image, mask: Option<Image>, path| {
        gpu()
            .search(scene, template, mask.as_ref(), &settings(Method::CcoeffNormed, path))
            .unwrap_err()
            .to_string()
    };
    let auto = MatchPath::Auto;
    for (message, words) in [
        (
            refusal(&template, &scene, None, auto),
            ["(384×303) is larger than the scene (17×15)", "Swap"],
        ),
        (
            refusal(&scene, &template, Some(filled(U8, [5, 5, 1], 1.0)), auto),
            ["5×5 but the template is 17×15", "Make the mask"],
        ),
        (
            refusal(&scene, &template, Some(filled(U8, [17, 15, 1], 0.0)), auto),
            ["mask is empty", "Mark the pixels"],
        ),
        (
            refusal(&scene, &template, Some(filled(F32, [17, 15, 1], -1.0)), auto),
            ["negative", "Use 0 and up"],
        ),
        (
            refusal(&scene, &template, Some(noise(U8, [17, 15, 3], 1)), auto),
            ["3 different channels", "grey mask"],
        ),
        (
            refusal(&scene, &filled(F32, [3, 3, 1], f64::NAN), None, auto),
            ["NaN", "Mask them"],
        ),
        (
            refusal(&scene, &noise(U16, [3, 3, 1], 1), None, MatchPath::Packed),
            ["needs u8", "auto"],
        ),
    ] {
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
    }
}
