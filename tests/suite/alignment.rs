//! Pictures onto a reference.

use matchlight::SampleType::{self, F32, F64, I8, I16, I32, U8, U16, U32};
use matchlight::{Alignment, Image, Rect, Tracking};
use matchlight_gpu::{GpuImage, Job};
use matchlight_ops::align::{Mix, grey};

use crate::support::{Folder, cat, coins, column, gpu, image, noise, normal, shape, small_gpu, table, values};

/// A texture from −1 to 1 that is known between the pixels too.
pub fn texture(x: f64, y: f64, channel: u32) -> f64 {
    let wave = |k: i32| {
        let (sin, cos) = (2.4 * f64::from(k)).sin_cos();
        (1.1 * 0.8_f64.powi(k) * (x * cos + y * sin) + f64::from(k * k) + 0.4 * f64::from(channel)).sin()
    };
    (0..14).map(wave).sum::<f64>() / 8.0
}

/// Where a pixel of the reference lies in a picture that has moved so.
fn moved([width, height, _]: [u32; 3], [right, down, degrees, scale]: [f64; 4], [x, y]: [f64; 2]) -> [f64; 2] {
    let [middle_x, middle_y] = [width, height].map(|side| f64::from(side - 1) / 2.0);
    let ((sin, cos), u, v) = (degrees.to_radians().sin_cos(), x - middle_x, y - middle_y);
    [
        middle_x + right + scale * (u * cos + v * sin),
        middle_y + down + scale * (v * cos - u * sin),
    ]
}

fn view(
    sample: SampleType,
    shape: [u32; 3],
    [right, down, degrees, scale]: [f64; 4],
    mut noise: impl FnMut() -> f64,
) -> Image {
    let (middle, reach) = match sample {
        U8 => (128.0, 100.0),
        I8 => (0.0, 100.0),
        _ => (20_000.0, 9000.0),
    };
    image(sample, shape, |x, y, channel| {
        let [x, y] = moved(
            shape,
            [0.0, 0.0, -degrees, 1.0 / scale],
            [f64::from(x) - right, f64::from(y) - down],
        );
        middle + reach * (texture(x, y, channel) + noise())
    })
}

/// The polynomial through six samples a side, with the edge repeated.
fn quintic(image: &Image, [x, y]: [f64; 2], channel: u32) -> f64 {
    let taps = |at: f64, side: u32| {
        let nodes = move || (-2..=3).map(move |node| at.floor() + f64::from(node));
        let weight = move |node: f64| {
            nodes()
                .filter(|&other| other != node)
                .map(|other| (at - other) / (node - other))
                .product::<f64>()
        };
        nodes().map(move |node| (node.clamp(0.0, f64::from(side - 1)) as u32, weight(node)))
    };
    let row = |row| {
        taps(x, image.width())
            .map(|(column, weight)| weight * image.value(column, row, channel))
            .sum::<f64>()
    };
    taps(y, image.height()).map(|(node, weight)| weight * row(node)).sum()
}

#[test]
fn the_result_is_the_picture_resampled_by_the_fit() {
    let types = [U8, I8, U16, I16, U32, I32, F32, F64];
    let mut cases: Vec<_> = (0..)
        .zip(types)
        .map(|(index, sample)| (gpu(), sample, [77, 61, index % 4 + 1], [3.3, -5.8, 0.0, 1.0]))
        .collect();
    // These go through in bands.
    cases.extend([
        (small_gpu(), F32, [701, 533, 1], [-9.4, 20.2, 0.0, 1.0]),
        (small_gpu(), U16, [451, 470, 3], [2.0, 1.0, 70.0, 1.1]),
    ]);
    for (gpu, sample, size, truth) in cases {
        let (reference, picture) = (
            view(sample, size, [0.0, 0.0, 0.0, 1.0], || 0.0),
            view(sample, size, truth, || 0.0),
        );
        let model = if truth[2] == 0.0 {
            Alignment::Shift
        } else {
            Alignment::Similarity
        };
        let (aligned, fit) = gpu.align(&picture, &reference, model).unwrap();
        let found = [fit.shift[0], fit.shift[1], fit.angle, fit.scale];
        assert!(
            found
                .iter()
                .zip(truth)
                .all(|(value, truth)| (value - truth).abs() < 0.01),
            "{sample}: {fit:?}"
        );
        let is_kept = matches!(sample, U8 | I8 | U16 | I16);
        assert_eq!(
            (shape(&aligned), aligned.sample_type()),
            (size, if is_kept { sample } else { F32 })
        );
        let expected = image(if is_kept { sample } else { F64 }, size, |x, y, channel| {
            let at = moved(size, found, [x.into(), y.into()]);
            let rim = [0, 1].map(|axis| (at[axis] + 0.5).min(f64::from(size[axis]) - 0.5 - at[axis]));
            match rim[0].min(rim[1]) {
                ..-0.001 => 0.0,
                ..0.001 => aligned.value(x, y, channel),
                _ => quintic(&picture, at, channel),
            }
        });
        let worst = values(&aligned)
            .iter()
            .zip(values(&expected))
            .map(|(value, other)| (value - other).abs())
            .fold(0.0, f64::max);
        assert!(worst <= if is_kept { 1.0 } else { 0.02 }, "{sample}: {worst}");
    }
}

#[test]
fn the_fitted_channel_is_the_weighted_sum_without_its_spikes_and_its_pattern() {
    let weights = [0.5, 0.0, 0.25, 0.125];
    for (gpu, sample, size) in [
        (gpu(), U8, [67, 5, 1]),
        (gpu(), I16, [33, 41, 4]),
        (gpu(), F64, [1, 9, 2]),
        (small_gpu(), F32, [613, 470, 3]),
    ] {
        let mut random = fastrand::Rng::with_seed(1);
        let picture = image(sample, size, |_, _, _| {
            f64::from(if random.u8(..40) == 0 { 250 } else { random.u8(20..32) })
        });
        let pattern = noise(F32, [size[0], size[1], 1], 2);
        let sum = |x: i64, y: i64| {
            let [x, y] = [(x, size[0]), (y, size[1])].map(|(at, side)| at.clamp(0, i64::from(side) - 1) as u32);
            let terms = (0..size[2]).map(|channel| f64::from(weights[channel as usize]) * picture.value(x, y, channel));
            terms.sum::<f64>()
        };
        for keeps_spikes in [false, true] {
            let expected = image(F64, [size[0], size[1], 1], |x, y, _| {
                let near = |k: i64| sum(i64::from(x) + k % 3 - 1, i64::from(y) + k / 3 - 1);
                let mut around = [0, 1, 2, 3, 5, 6, 7, 8].map(near);
                around.sort_by(f64::total_cmp);
                let usual = near(4).clamp(around[1], around[6]);
                let is_spike = !keeps_spikes && (near(4) - usual).abs() > 6.0 * (around[6] - around[1]);
                (if is_spike { usual } else { near(4) }) - pattern.value(x, y, 0)
            });
            let (inner, weights) = (matchlight::testing::inner_gpu(gpu), Some(weights));
            let found = inner.block_on(async {
                let job = &mut Job::new(inner);
                let picture = GpuImage::upload(job, &picture).await?;
                let pattern = GpuImage::upload(job, &pattern).await?;
                let mix = Mix { weights, keeps_spikes };
                grey(job, &picture, mix, Some(&pattern))?.download(job).await
            });
            let (found, expected) = (values(&found.unwrap()), values(&expected));
            let is_near = |(value, other): (&f64, &f64)| (value - other).abs() <= 1e-6 * other.abs().max(250.0);
            assert!(found.iter().zip(&expected).all(is_near), "{sample} {keeps_spikes}");
        }
    }
}

#[test]
fn a_noisy_drift_is_found_within_a_twentieth_of_a_pixel() {
    let mut random = fastrand::Rng::with_seed(1);
    let reference = view(U8, [128, 96, 1], [0.0, 0.0, 0.0, 1.0], || 0.08 * normal(&mut random));
    for step in 1..=12 {
        let truth = [0.21 * f64::from(step * step), -1.37 * f64::from(step), 0.0, 1.0];
        let picture = view(U8, [128, 96, 1], truth, || 0.08 * normal(&mut random));
        let fit = gpu().align(&picture, &reference, Alignment::Shift).unwrap().1;
        assert!(
            (fit.shift[0] - truth[0]).hypot(fit.shift[1] - truth[1]) < 0.05 && fit.status == Tracking::Found,
            "{fit:?}"
        );
    }
}

#[test]
fn any_turn_and_a_change_of_size_are_found() {
    let reference = view(U8, [160, 140, 1], [0.0, 0.0, 0.0, 1.0], || 0.0);
    for truth in [[4.2, -3.1, 2.0, 1.0], [-11.0, 7.5, -35.0, 0.8], [0.5, 9.0, 141.0, 1.25]] {
        let fit = gpu()
            .align(
                &view(U8, [160, 140, 1], truth, || 0.0),
                &reference,
                Alignment::Similarity,
            )
            .unwrap()
            .1;
        let errors = [
            fit.shift[0] - truth[0],
            fit.shift[1] - truth[1],
            fit.angle - truth[2],
            100.0 * (fit.scale - truth[3]),
        ];
        assert!(errors.iter().all(|error| error.abs() < 0.03), "{truth:?}: {fit:?}");
    }
}

#[test]
fn a_defect_and_other_light_do_not_move_the_fit_and_are_all_that_the_difference_shows() {
    let (folder, coins) = (Folder::new(), coins());
    let golden = coins.crop(Rect::new(30, 30, 300, 240)).unwrap();
    let is_defect = |x, y| (120..150).contains(&x) && (90..120).contains(&y);
    let part = |x: u32, y: u32| {
        if is_defect(x, y) {
            255.0
        } else {
            coins.value(x + 13, y + 41, 0)
        }
    };
    let lit = image(U8, [300, 240, 1], |x, y, _| 0.7 * part(x, y) + 0.2 * f64::from(x));
    let fit = gpu().align(&lit, &golden, Alignment::Shift).unwrap().1;
    assert!((fit.shift[0] - 17.0).hypot(fit.shift[1] + 11.0) < 0.02, "{fit:?}");

    folder.save("golden.png", &golden);
    folder.save("part.png", &image(U8, [300, 240, 1], |x, y, _| part(x, y)));
    folder
        .run("align part.png --reference golden.png -o aligned.png")
        .succeeds();
    folder
        .run("math 'u8(abs(a - b))' a=aligned.png b=golden.png -o difference.png")
        .succeeds();
    let difference = folder.open("difference.png");
    let places = (0..280).flat_map(|x| (14..240).map(move |y| (x, y)));
    let wrong: Vec<_> = places.filter(|&(x, y)| difference.value(x, y, 0) > 2.0).collect();
    assert!(
        wrong.len() > 800 && wrong.iter().all(|&(x, y)| is_defect(x + 17, y - 11)),
        "{}",
        wrong.len()
    );
}

#[test]
fn a_picture_of_something_else_is_left_as_it_lies_and_said_to_be() {
    let (folder, part) = (Folder::new(), Rect::new(0, 0, 200, 160));
    folder.save("f0.png", &coins().crop(part).unwrap());
    folder.save("f1.png", &noise(U8, [200, 160, 1], 1));
    folder.save("f2.png", &image(U8, [200, 160, 1], |_, _, _| 9.0));
    let cat = cat();
    folder.save(
        "f3.png",
        &image(U8, [200, 160, 1], |x, y, _| cat.value(x + 90, y + 50, 1)),
    );
    for model in ["shift", "similarity"] {
        let outcome = folder.run(&format!("align 'f*.png' -o out/ --model {model}"));
        let statuses: Vec<_> = table(&outcome.stdout)
            .into_iter()
            .map(|row| row["status"].clone())
            .collect();
        assert_eq!(statuses[..3], ["found", "lost", "lost"], "{outcome:?}");
        assert!(
            statuses[3] != "found" && outcome.status == 1 && outcome.stderr.contains("left as it lies"),
            "{outcome:?}"
        );
        assert_eq!(folder.open("out/f1-result.tif"), folder.open("f1.png"));
    }
}

#[test]
fn an_aligned_stack_stands_still() {
    let folder = Folder::new();
    for frame in 0..6 {
        let truth = [0.73 * f64::from(frame), -0.41 * f64::from(frame), 0.0, 1.0];
        folder.save(&format!("f{frame}.tif"), &view(U16, [96, 80, 1], truth, || 0.0));
    }
    let rows = folder.run("align 'f*.tif' -o still.tif").succeeds().stdout;
    assert!((column(&rows, "shift_x")[5] - 3.65).abs() < 0.005, "{rows}");
    let rows = folder
        .run("match still.tif --template-box 20,20,49,41 --best")
        .succeeds()
        .stdout;
    let centres: Vec<_> = column(&rows, "center_x")
        .into_iter()
        .zip(column(&rows, "center_y"))
        .collect();
    assert!(
        centres.len() == 6 && centres.iter().all(|(x, y)| (x - 44.0).hypot(y - 40.0) < 0.01),
        "{rows}"
    );
}
