//! What a device keeps from one search to the next changes no result.

use matchlight::SampleType::{F32, U8};
use matchlight::{MatchPath, Method, Rect, Threshold};

use super::settings;
use crate::support::{gpu, noise};

#[test]
fn a_search_gives_the_same_whatever_came_before_it() {
    let mut random = fastrand::Rng::with_seed(1);
    for (sample, path) in [(U8, MatchPath::Auto), (U8, MatchPath::Fft), (F32, MatchPath::Fft)] {
        let scenes = [1, 2].map(|seed| noise(sample, [131, 97, 1], seed));
        let thresholds = [
            Threshold::Score(0.8),
            Threshold::Score(0.06),
            Threshold::Best,
            Threshold::Auto,
        ];
        let mut first = [const { None }; 16];
        // Runs of requests that differ only in their pixels are what a device repeats.
        for threshold in (0..12).map(|_| random.usize(..4)).collect::<Vec<_>>() {
            for (scene, corner) in (0..5).map(|_| (random.usize(..2), random.usize(..2))) {
                let [x, y] = [[5, 9], [70, 41]][corner];
                let template = scenes[scene].crop(Rect::new(x, y, 41, 38)).unwrap();
                let mut settings = settings(Method::CcoeffNormed, path);
                settings.threshold = thresholds[threshold];
                let found = gpu().search(&scenes[scene], &template, None, &settings).unwrap();
                assert_eq!([found.matches[0].x, found.matches[0].y], [x as i32, y as i32]);
                let result = (found.matches, found.scores);
                let known = first[4 * threshold + 2 * scene + corner].get_or_insert_with(|| result.clone());
                assert!(*known == result, "{sample} on {path} at {:?}", settings.threshold);
            }
        }
    }
}
