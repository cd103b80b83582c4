//! Linear filters against plain sums in f64. `tests/python` has them against SciPy itself.

use matchlight::FilterOp::{Edges, Gaussian, Kernel, Laplace, Mean};
use matchlight::SampleType::{self, F32, F64, U8, U16};
use matchlight::{Border, FilterOp, FilterSettings, Gpu, Image};
use strum::VariantArray;

use crate::reference::linear::{Taps, correlate, gaussian_taps, taps_of};
use crate::support::{Folder, coins, gpu, image, noise, shape, small_gpu, values};

const BORDERS: [Border; 5] = [
    Border::Replicate,
    Border::Reflect,
    Border::Mirror,
    Border::Wrap,
    Border::Constant(0.0),
];

/// `width` is the sigma, or the mean's size.
fn settings(op: FilterOp, width: f64, border: Border) -> FilterSettings {
    let mut settings = FilterSettings::default();
    settings.op = op;
    settings.border = border;
    if op == Mean {
        settings.size = width as u32;
    } else {
        settings.sigma = width;
    }
    settings
}

/// Checks every sample, or as many seeded ones as can be summed quickly.
#[track_caller]
fn assert_sums(found: &Image, source: &Image, taps: &[Taps], border: Border, allowed: f64) {
    assert_eq!((shape(found), found.sample_type()), (shape(source), F32));
    let [width, height, channels] = shape(source);
    let (all, affordable) = (width * height * channels, (2_000_000 / taps[0].len() as u32).max(4));
    let mut random = fastrand::Rng::with_seed(1);
    for index in (0..all.min(affordable)).map(|index| if all <= affordable { index } else { random.u32(..all) }) {
        let place @ [x, y, channel] = [index / channels % width, index / channels / width, index % channels];
        let expected = taps
            .iter()
            .map(|taps| correlate(source, taps, border, place))
            .reduce(f64::hypot)
            .unwrap();
        let found = found.value(x, y, channel);
        assert!(
            (found - expected).abs() <= allowed || (found.is_nan() && expected.is_nan()),
            "{source:?} {border:?}: {found} at {place:?}, not {expected}"
        );
    }
}

/// 1e-5 of the range. A picture that is all but flat has no range to speak of, and f32 has only seven digits.
fn bound(image: &Image) -> f64 {
    let all = values(image);
    let (low, high) = (
        all.iter().copied().fold(f64::MAX, f64::min),
        all.iter().copied().fold(f64::MIN, f64::max),
    );
    (1e-5 * (high - low)).max(1e-6 * high.max(-low))
}

#[track_caller]
fn check(gpu: &Gpu, source: &Image, op: FilterOp, width: f64, border: Border) {
    let square = || taps_of(&image(F64, [width as u32, width as u32, 1], |_, _, _| width.powi(-2)));
    let taps = if op == Mean {
        vec![square()]
    } else {
        gaussian_taps(op, width)
    };
    let found = gpu.filter(source, &settings(op, width, border)).unwrap();
    assert_sums(&found, source, &taps, border, bound(source));
}

#[track_caller]
fn check_kernel(gpu: &Gpu, source: &Image, weights: &Image, border: Border) {
    let found = gpu
        .filter_with_footprint(source, weights, &settings(Kernel, 1.0, border))
        .unwrap();
    assert_sums(&found, source, &[taps_of(weights)], border, bound(&found));
}

#[test]
fn every_type_channel_count_and_border() {
    for (index, &sample) in SampleType::VARIANTS.iter().enumerate() {
        let (source, border) = (noise(sample, [37, 21, index as u32 % 4 + 1], 1), BORDERS[index % 5]);
        check(gpu(), &source, [Edges, Laplace][index % 2], 1.3, border);
        check(gpu(), &source, Gaussian, 2.0, border);
    }
}

#[test]
fn every_length_of_weights_and_images_smaller_than_them() {
    let source = noise(U8, [43, 19, 1], 2);
    for size in (1..=10).chain([255]) {
        check(gpu(), &source, Mean, size.into(), Border::Reflect);
    }
    for shape in [[1, 1, 1], [1, 9, 1], [9, 1, 1], [8, 8, 1], [3, 17, 1]] {
        for border in [Border::Reflect, Border::Mirror] {
            check(gpu(), &noise(U8, shape, 3), Gaussian, 3.1, border);
        }
    }
    check(gpu(), &source, Gaussian, 0.1, Border::Reflect);
    check(gpu(), &source, Gaussian, 250.0, Border::Reflect);
    check(gpu(), &source, Gaussian, 1.0, Border::Constant(-0.5));
}

#[test]
fn a_kernel_is_not_mirrored_and_may_have_even_sides() {
    let source = noise(U8, [45, 23, 3], 4);
    for [width, height] in [[1, 1], [2, 3], [7, 1], [1, 6], [9, 4], [255, 255]] {
        check_kernel(gpu(), &source, &noise(F64, [width, height, 1], 5), Border::Wrap);
    }
}

#[test]
fn an_image_in_bands_has_no_seams() {
    let source = noise(U8, [701, 433, 3], 6);
    let weights = noise(F32, [6, 5, 1], 7);
    for border in [Border::Wrap, Border::Constant(0.0)] {
        let edges = settings(Edges, 2.5, border);
        let whole = gpu().filter(&source, &edges).unwrap();
        assert!(values(&small_gpu().filter(&source, &edges).unwrap()) == values(&whole));
        check(small_gpu(), &source, Edges, 2.5, border);
        check_kernel(small_gpu(), &source, &weights, border);
    }
}

#[test]
fn nan_spreads_only_as_far_as_the_weights() {
    let plain = noise(F32, [41, 37, 1], 8);
    let source = image(F32, [41, 37, 1], |x, y, _| {
        if (x, y) == (18, 21) {
            f64::NAN
        } else {
            plain.value(x, y, 0)
        }
    });
    check(gpu(), &source, Gaussian, 1.2, Border::Replicate);
    check_kernel(
        gpu(),
        &source,
        &Image::new(3, 2, 1, &[1_i8, 0, -1, 0, 2, 0]).unwrap(),
        Border::Replicate,
    );
}

#[test]
fn derivatives_of_a_bright_faint_picture_keep_their_digits() {
    let mut random = fastrand::Rng::with_seed(9);
    let source = image(U16, [50, 40, 1], |_, _, _| 60_000.0 + 9.0 * random.f64());
    for op in [Edges, Laplace] {
        let found = gpu().filter(&source, &settings(op, 1.0, Border::Replicate)).unwrap();
        assert_sums(
            &found,
            &source,
            &gaussian_taps(op, 1.0),
            Border::Replicate,
            bound(&found),
        );
    }
}

#[test]
fn the_command_reads_a_typed_kernel_and_explains_each_mistake() {
    let folder = Folder::new();
    std::fs::write(folder.path("sobel.CSV"), "Sobel\r\n-1;0;1\r\n-2;0;2\r\n-1;0;1\r\n").unwrap();
    folder
        .run("filter coins.png -o out.tif --op kernel --kernel sobel.CSV")
        .succeeds();
    let sobel = Image::new(3, 3, 1, &[-1_i8, 0, 1, -2, 0, 2, -1, 0, 1]).unwrap();
    assert_sums(
        &folder.open("out.tif"),
        &coins(),
        &[taps_of(&sobel)],
        Border::Replicate,
        0.0,
    );
    let unused = folder
        .run("filter coins.png -o out.tif --op gaussian --sigma 1 --size 9")
        .succeeds();
    assert!(unused.stderr.contains("size has no effect on gaussian"));
    for (flags, cause) in [
        ("--op gaussian", "--sigma"),
        ("--op edges --sigma -1", "0.1 to 250"),
        ("--op laplace --sigma nan", "0.1 to 250"),
        ("--op mean", "--size"),
        ("--op mean --size 0", "1 to 255"),
        ("--op kernel", "--kernel FILE"),
        ("--op kernel --kernel coins.png", "limit of 255"),
    ] {
        folder
            .run(&format!("filter coins.png -o out.tif {flags}"))
            .fails_with(&[cause]);
    }
}
