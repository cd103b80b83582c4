//! Real pictures with known answers. The comparison with OpenCV itself is in `tests/python`.

use std::fs::read_to_string;

use matchlight::{Image, MatchSettings, Span, Threshold};

use crate::support::{data, gpu, table};

#[test]
#[cfg_attr(not(has_test_data), ignore = "needs the test data")]
fn turned_and_scaled_pairs_give_their_listed_answers() {
    let folder = data("images/pairs");
    let instances = table(&read_to_string(folder.join("instances.csv")).unwrap());
    let cases: Vec<_> = table(&read_to_string(folder.join("truth.csv")).unwrap())
        .into_iter()
        .filter(|case| !case["search"].is_empty())
        .collect();
    assert_eq!(cases.len(), 5);
    let mut bettered = 0;
    for case in cases {
        let (name, mut settings) = (&case["case"], MatchSettings::default());
        let span: Span = case["search"]
            .split(' ')
            .nth(1)
            .unwrap()
            .replace("..", ":")
            .replace("-179", "-180")
            .parse()
            .unwrap();
        *if case["search"].starts_with("angle") {
            &mut settings.angles
        } else {
            &mut settings.scales
        } = Some(span);
        (settings.grey, settings.threshold, settings.overlap) = (
            true,
            case["threshold"].parse().unwrap(),
            if name.starts_with("clips") { 0.7 } else { 0.3 },
        );
        let [scene, template] = ["scene", "template"].map(|role| Image::open(folder.join(&case[role])).unwrap());
        let found = gpu().find(&scene, &template, &settings).unwrap();
        assert_eq!(found.len().to_string(), case["count"], "{name}");
        for listed in instances.iter().filter(|listed| listed["case"] == *name) {
            let [x, y, angle, scale, score] = ["centre_x", "centre_y", "angle", "scale", "score"]
                .map(|column| listed[column].parse::<f64>().unwrap());
            let nearest = found
                .iter()
                .min_by(|a, b| {
                    (a.center_x - x)
                        .hypot(a.center_y - y)
                        .total_cmp(&(b.center_x - x).hypot(b.center_y - y))
                })
                .unwrap();
            let period = if name == "ring" { 180.0 } else { 360.0 };
            let turn = ((nearest.angle - angle + period / 2.0).rem_euclid(period) - period / 2.0).abs();
            let is_listed = (nearest.center_x - x).hypot(nearest.center_y - y) <= 2.0
                && turn <= 3.0
                && (nearest.scale / scale - 1.0).abs() <= 0.02
                && f64::from(nearest.score) > score - 0.02;
            // One listed clip is a side peak, 8° from a pose that scores 0.11 more.
            let is_bettered = name == "clips-overlap"
                && (nearest.center_x - x).hypot(nearest.center_y - y) <= 3.0
                && f64::from(nearest.score) > score + 0.1;
            assert!(is_listed || is_bettered, "{name}: {nearest:?} for {listed:?}");
            bettered += usize::from(!is_listed);
        }
    }
    assert!(bettered <= 1, "{bettered}");
}

#[test]
#[cfg_attr(not(has_test_data), ignore = "needs the test data")]
fn the_automatic_threshold_counts_the_plain_pairs() {
    let folder = data("images/pairs");
    let cases = table(&read_to_string(folder.join("truth.csv")).unwrap());
    let plain: Vec<_> = cases
        .iter()
        .filter(|case| case["search"].is_empty() && case["mask"].is_empty() && case["case"] != "buttons")
        .collect();
    let count = |case: &&std::collections::HashMap<String, String>| {
        let mut settings = MatchSettings::default();
        settings.threshold = Threshold::Auto;
        let [scene, template] = ["scene", "template"].map(|role| Image::open(folder.join(&case[role])).unwrap());
        let found = gpu().find(&scene, &template, &settings).unwrap();
        let whole = found
            .iter()
            .filter(|found| found.lies_in(scene.layout().bounds()))
            .count();
        (whole.to_string(), found.len() - whole)
    };
    let (whole, cut): (Vec<_>, Vec<_>) = plain.iter().map(count).unzip();
    // The truth has whole instances only. The edge cuts one row of the LEDs, and two of the lead frames.
    assert_eq!(cut, [0, 0, 0, 0, 4, 4]);
    assert_eq!(
        whole,
        plain.iter().map(|case| case["count"].clone()).collect::<Vec<_>>()
    );
    assert_eq!(plain.len(), 6);
}
