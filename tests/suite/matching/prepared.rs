//! What a device keeps from one search to the next changes no result.

use matchlight::SampleType::{F32, U8};
use matchlight::{Image, MatchPath, Method, Rect, Span, Threshold};
use matchlight_core::pixels::Layout;
use matchlight_engine::project::recipe::SampleImage;
use matchlight_gpu::{GpuImage, Job};
use matchlight_ops::matching::{self, Listing, Template};

use super::settings;
use crate::support::{device, gpu, noise};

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

#[test]
fn many_templates_give_the_same_list_whatever_came_before_it() {
    let (scene, absent) = (noise(U8, [131, 97, 1], 1), noise(U8, [13, 11, 1], 2));
    let cuts: Vec<_> = (0..6)
        .map(|index| scene.crop(Rect::new(20 * index, 9 * index, 13, 11)).unwrap())
        .collect();
    let mut first = [const { None }; 4];
    for case in [0, 0, 0, 1, 0, 0, 2, 2, 0, 0, 3, 1, 1, 3, 3, 2] {
        let mut templates: Vec<_> = cuts.iter().collect();
        templates.extend((case == 1).then_some(&absent));
        let mut settings = settings(Method::CcoeffNormed, MatchPath::Auto);
        settings.threshold = [0.8, 0.8, 0.25]
            .get(case)
            .map_or(Threshold::Auto, |&score| Threshold::Score(score));
        let found = gpu().find_any(&scene, &templates, &settings).unwrap();
        assert_eq!(found.len() > 6, case == 2, "{case}: {}", found.len());
        assert_eq!(*first[case].get_or_insert_with(|| found.clone()), found, "{case}");
    }
}

#[test]
fn a_search_over_poses_takes_no_model_of_another_template_or_mask() {
    let scene = SampleImage::Coins
        .decode(0)
        .unwrap()
        .crop(Rect::new(0, 80, 260, 90))
        .unwrap();
    let cuts = [Rect::new(182, 22, 48, 46), Rect::new(20, 22, 48, 46)];
    let half = Image::from_fn(Layout::of([48, 46], 1, U8), |x, _, _| f64::from(x < 30)).unwrap();
    for method in [Method::CcoeffNormed, Method::Shape] {
        let (mut settings, mut first) = (settings(method, MatchPath::Auto), [const { None }; 3]);
        (settings.angles, settings.threshold) = (Some(Span::new(-20.0, 20.0)), Threshold::Best);
        for case in [0, 1, 1, 2, 0, 0, 2] {
            let (cut, mask) = (cuts[case % 2], (case == 2).then_some(&half));
            let found = gpu()
                .search(&scene, &scene.crop(cut).unwrap(), mask, &settings)
                .unwrap();
            assert_eq!([found.matches[0].x, found.matches[0].y], [cut.x as i32, cut.y as i32]);
            let result = (found.matches, found.scores);
            assert!(
                *first[case].get_or_insert_with(|| result.clone()) == result,
                "{method} {case}"
            );
        }
        assert!(first[0] != first[2], "{method}");
    }
}

#[test]
fn a_drag_gives_what_each_of_its_searches_gives_alone() {
    let gpu = &device().host.gpu;
    for (sample, channels, path) in [
        (U8, 1, MatchPath::Fft),
        (F32, 3, MatchPath::Fft),
        (U8, 1, MatchPath::Packed),
    ] {
        let (pixels, settings) = (
            [1, 2].map(|seed| noise(sample, [131, 97, channels], seed)),
            settings(Method::CcoeffNormed, path),
        );
        let drag = async {
            let (job, mut earlier) = (&mut Job::new(gpu), None);
            let scenes = [
                GpuImage::upload(job, &pixels[0]).await?,
                GpuImage::upload(job, &pixels[1]).await?,
            ];
            // The box moves, grows and moves on, and then does so in another picture.
            for step in 0..16 {
                let (scene, cut) = (step as usize / 8, Rect::new(3 * step, 2 * step, 41 + step % 8 / 5, 38));
                let template = Template::new(GpuImage::upload(job, &pixels[scene].crop(cut)?).await?, None);
                let (mut maps, before) = (Vec::new(), earlier.take());
                for before in [None, before.as_ref()] {
                    let scores =
                        matching::score(job, &scenes[scene], &[&template], &(&settings).into(), before).await?;
                    let best = matching::list(job, &scores, &Listing::plain(&settings, &scores), None)
                        .await?
                        .matches[0];
                    assert_eq!([best.x, best.y], [cut.x as i32, cut.y as i32]);
                    maps.push(scores.heatmap().download(job).await?);
                    earlier = Some(scores);
                }
                let differences = maps[0].values().zip(maps[1].values()).map(|(a, b)| (a - b).abs());
                assert!(
                    differences.fold(0.0, f64::max) < 1e-6,
                    "{sample} on {path}, step {step}"
                );
            }
            Ok(())
        };
        gpu.block_on(drag).unwrap();
    }
}
