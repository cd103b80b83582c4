//! Large pictures on GPUs with little memory.

use matchlight::SampleType::U8;
use matchlight::{ErrorKind, FilterOp, FilterSettings, Gpu, MatchSettings, Rect, Span};

use crate::support::{Device, fake_device, gpu, hashed, noise};

/// The picture takes 143 MiB, and its scores 191.
#[test]
fn fifty_colour_megapixels_go_through_256_mebibytes() {
    const BUDGET: u64 = 256 << 20;
    let host = Device::open_with(|setup| setup.memory_budget = Some(BUDGET));
    let scene = hashed([8192, 6144, 3]);
    let template = scene.crop(Rect::new(7001, 4090, 8, 8)).unwrap();
    let found = host.gpu.find(&scene, &template, &MatchSettings::default()).unwrap();
    assert_eq!(
        found.iter().map(|row| (row.x, row.y, row.score)).collect::<Vec<_>>(),
        [(7001, 4090, 1.0)]
    );

    let (mut settings, mut random) = (FilterSettings::default(), fastrand::Rng::with_seed(1));
    settings.op = FilterOp::Max;
    let filtered = host.gpu.filter(&scene, &settings).unwrap();
    for y in 1..6143 {
        let (x, channel) = (random.u32(1..8191), y % 3);
        let near = (0..9).map(|cell| scene.value(x + cell % 3 - 1, y + cell / 3 - 1, channel));
        assert_eq!(filtered.value(x, y, channel), near.fold(0.0, f64::max), "row {y}");
    }
    assert!(
        (BUDGET / 2..=BUDGET).contains(&host.peak_memory()),
        "{}",
        host.peak_memory()
    );
}

#[test]
fn a_card_that_fills_up_unannounced_gives_the_same_results_and_only_a_full_one_refuses() {
    let scene = noise(U8, [1700, 1150, 1], 1);
    let cut = |x| scene.crop(Rect::new(x, 1000, 40, 40)).unwrap();
    let results = |gpu: &Gpu| {
        let (mut filter, mut turned) = (FilterSettings::default(), MatchSettings::default());
        (filter.op, turned.angles) = (FilterOp::Edges, Some(Span::new(-2.0, 2.0)));
        let places = |found: Vec<matchlight::Match>| found.iter().map(|row| [row.x, row.y]).collect::<Vec<_>>();
        let mut found = places(
            gpu.find_any(&scene, &[&cut(9), &cut(1599)], &MatchSettings::default())
                .unwrap(),
        );
        found.sort_unstable();
        (
            found,
            places(gpu.find(&scene, &cut(700), &turned).unwrap()),
            gpu.filter(&scene, &filter).unwrap(),
        )
    };
    // One f32 image of it would not fit.
    let host = fake_device("");
    host.limit_memory(7 << 20);
    assert_eq!(results(&host.gpu), results(gpu()));

    let full = fake_device("");
    full.limit_memory(300 << 10);
    let error = full.gpu.find(&scene, &cut(9), &MatchSettings::default()).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Limit && error.to_string().contains("out of memory"),
        "{error}"
    );
    let tiny = scene.crop(Rect::new(0, 0, 9, 9)).unwrap();
    assert_eq!(full.gpu.math("a", &[("a", &tiny)]).unwrap(), tiny);
}
