//! What a real GPU does ahead, or side by side, changes no result.

use matchlight::SampleType::U8;
use matchlight::{Image, MatchSettings, Rect, Threshold};

use super::poses::searching;
use crate::support::{Device, coins, fake_device, image, normal, with_frames};

const COIN: Rect = Rect::new(182, 102, 48, 46);

#[test]
fn prefetched_contrasts_tell_a_faint_likeness_from_a_thing() {
    // The coins to the right fade, and their likeness with them.
    let (coins, mut random) = (coins(), fastrand::Rng::with_seed(1));
    let scene = image(U8, [384, 160, 1], |x, y, _| {
        90.0 + (coins.value(x, y, 0) - 90.0) * if x < 240 { 1.0 } else { 0.1 } + 4.0 * normal(&mut random)
    });
    let opaque = image(U8, [384, 160, 2], |x, y, channel| {
        if channel == 0 { scene.value(x, y, 0) } else { 255.0 }
    });
    let (host, template) = (fake_device("hardware"), scene.crop(COIN).unwrap());
    let mut settings = MatchSettings::default();
    settings.threshold = Threshold::Auto;
    // A scene that must be converted is sampled by another round trip.
    let [prefetched, fetched] = [scene, opaque].map(|scene| host.gpu.find(&scene, &template, &settings).unwrap());
    assert!(prefetched.len() >= 6);
    assert_eq!(prefetched, fetched);
}

/// With a budget for its memory, the second does one object at a time.
fn eager_and_thrifty() -> [Device; 2] {
    [None, Some(1 << 30)].map(|memory_budget| {
        Device::open_with(|setup| {
            (setup.fake_adapter, setup.memory_budget) = ("hardware".parse().unwrap(), memory_budget);
        })
    })
}

#[test]
fn poses_from_prefetched_peaks_are_those_of_a_later_list() {
    let (host, template) = (fake_device("hardware"), coins().crop(COIN).unwrap());
    let scene = coins().crop(Rect::new(170, 90, 140, 72)).unwrap();
    let mut settings = searching(Some([-20.0, 20.0]), Some([0.9, 1.1]));
    settings.threshold = Threshold::Auto;
    // Five templates keep no scores, and foresee nothing. The others here are flat.
    let flat = image(U8, [COIN.width, COIN.height, 1], |_, _, _| 9.0);
    let later = host
        .gpu
        .find_any(&scene, &[&template, &flat, &flat, &flat, &flat], &settings)
        .unwrap();
    assert!(!later.is_empty());
    assert_eq!(host.gpu.find(&scene, &template, &settings).unwrap(), later);
}

#[test]
fn staged_frames_and_groups_of_templates_in_flight_give_the_same_lists() {
    let folder = with_frames(4);
    let parts = (0..10).map(|index| coins().crop(Rect::new(40 + 12 * index, 40, 11, 9 + index % 2)).unwrap());
    let templates: Vec<Image> = parts.collect();
    let mut settings = MatchSettings::default();
    settings.threshold = Threshold::Score(0.999);
    let [eager, thrifty] = eager_and_thrifty().map(|host| {
        let frames = host.gpu.find_in_frames(
            &[folder.path("frames")],
            &templates.iter().collect::<Vec<_>>(),
            &settings,
        );
        frames.unwrap().map(|frame| frame.unwrap().matches).collect::<Vec<_>>()
    });
    assert_eq!(eager, thrifty);
    for (frame, matches) in (0..).zip(eager) {
        let is_found = |index: i32| {
            matches
                .iter()
                .any(|found| (found.template as i32, found.x, found.y) == (index, 40 + 12 * index - 10 * frame, 40))
        };
        assert!((0..10).all(is_found), "frame {frame}");
    }
}
