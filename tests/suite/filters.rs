//! Rank filters against a plain sort, on every path.

use matchlight::FilterPath::{Auto, BitPlanes, Extrema, Histogram, Network};
use matchlight::SampleType::{F32, F64, I8, I16, I32, U8, U16, U32};
use matchlight::{Border, FilterOp, FilterPath, FilterSettings, Gpu, Image, Shape};
use strum::VariantArray;

use crate::reference::rank;
use crate::support::{Folder, coins, gpu, image, noise, shape, small_gpu, values};

const BORDERS: [Border; 5] = [
    Border::Replicate,
    Border::Reflect,
    Border::Mirror,
    Border::Wrap,
    Border::Constant(2.0),
];

fn settings(shape: Shape, size: u32, percentile: f64, border: Border, path: FilterPath) -> FilterSettings {
    let mut settings = FilterSettings::default();
    (
        settings.shape,
        settings.size,
        settings.percentile,
        settings.border,
        settings.path,
    ) = (shape, size, percentile, border, path);
    settings
}

fn offsets(shape: Shape, size: u32) -> Vec<(i64, i64)> {
    let (side, reach) = (i64::from(size), i64::from(size / 2));
    let all = (-reach..=reach).flat_map(|dy| (-reach..=reach).map(move |dx| (dx, dy)));
    all.filter(|&(dx, dy)| match shape {
        Shape::Cross => dx * dy == 0,
        Shape::Disk => 4 * (dx * dx + dy * dy) <= side * side,
        _ => true,
    })
    .collect()
}

/// Checks every sample, or as many seeded ones as a sort can do quickly.
#[track_caller]
fn assert_sorted(found: &Image, source: &Image, offsets: &[(i64, i64)], settings: &FilterSettings) {
    assert_eq!(
        (shape(found), found.sample_type()),
        (shape(source), source.sample_type())
    );
    let [width, height, channels] = shape(source);
    let wanted = ((offsets.len() as f64 * settings.percentile / 100.0) as usize).min(offsets.len() - 1);
    let (all, affordable, mut random) = (
        width * height * channels,
        2_000_000 / offsets.len() as u32,
        fastrand::Rng::with_seed(1),
    );
    for index in (0..all.min(affordable)).map(|index| if all <= affordable { index } else { random.u32(..all) }) {
        let place @ [x, y, channel] = [index / channels % width, index / channels / width, index % channels];
        let (found, expected) = (
            found.value(x, y, channel),
            rank::at(source, offsets, wanted, settings.border, place),
        );
        assert!(
            found.to_bits() == expected.to_bits(),
            "{source:?} {settings:?}: {found} at {place:?}, not {expected}"
        );
    }
}

#[track_caller]
fn check(gpu: &Gpu, source: &Image, settings: &FilterSettings) {
    assert_sorted(
        &gpu.filter(source, settings).unwrap(),
        source,
        &offsets(settings.shape, settings.size),
        settings,
    );
}

#[test]
fn every_type_and_channel_count_on_every_path() {
    for (index, sample) in [U8, I8, U16, I16, U32, I32, F32, F64].into_iter().enumerate() {
        for channels in 1..=4 {
            let (source, border) = (
                noise(sample, [37, 21, channels], 1),
                BORDERS[(index + channels as usize) % 5],
            );
            check(gpu(), &source, &settings(Shape::Box, 3, 50.0, border, Network));
            check(
                gpu(),
                &source,
                &settings(Shape::Box, 9, f64::from(channels % 2 * 100), border, Extrema),
            );
            check(gpu(), &source, &settings(Shape::Disk, 7, 30.0, border, BitPlanes));
        }
    }
}

#[test]
fn neighbours_that_share_their_work_get_their_own_medians() {
    let kinds = [
        (U8, 1, 9),
        (U8, 2, 13),
        (I16, 1, 11),
        (U16, 3, 9),
        (F32, 1, 13),
        (I8, 4, 11),
    ];
    for ((sample, channels, size), border) in kinds.into_iter().zip(BORDERS.into_iter().cycle()) {
        for [width, height] in [[37, 21], [130, 9], [3, 34]] {
            let source = noise(sample, [width, height, channels], 1);
            check(gpu(), &source, &settings(Shape::Box, 5, 50.0, border, Network));
            check(gpu(), &source, &settings(Shape::Box, size, 50.0, border, BitPlanes));
        }
    }
}

#[test]
fn histograms_of_every_channel_count_rank_and_border() {
    for (channels, percentile) in (1..=4).zip([0.0, 30.0, 50.0, 100.0]) {
        for border in BORDERS {
            check(
                gpu(),
                &noise(U8, [37, 21, channels], 1),
                &settings(Shape::Disk, 7, percentile, border, Histogram),
            );
        }
    }
    // This takes two bands.
    check(
        gpu(),
        &noise(U8, [600, 1300, 1], 2),
        &settings(Shape::Box, 255, 41.0, Border::Mirror, Histogram),
    );
    let deep = gpu().filter(
        &noise(U16, [9, 9, 1], 1),
        &settings(Shape::Box, 7, 50.0, Border::Wrap, Histogram),
    );
    assert!(deep.unwrap_err().to_string().contains("needs a u8 image"));
}

#[test]
fn a_row_of_bytes_may_end_anywhere_in_a_vector() {
    for (width, border) in (1..=33).zip(BORDERS.into_iter().cycle()) {
        let source = noise(U8, [width, 7, 1], 1);
        check(gpu(), &source, &settings(Shape::Box, 3, 50.0, border, Network));
        check(
            gpu(),
            &source,
            &settings(Shape::Box, 5, f64::from(width % 2 * 100), border, Network),
        );
    }
}

#[test]
fn every_small_shape_and_rank_by_network() {
    // Few levels make many ties, and exercise a network as all zeros and ones would.
    let dots = noise(U8, [131, 67, 1], 1);
    let sources = [
        image(U8, shape(&dots), |x, y, _| (dots.value(x, y, 0) / 128.0).floor()),
        dots,
    ];
    for (&shape, size) in Shape::VARIANTS
        .iter()
        .flat_map(|shape| [1, 3, 5].map(|size| (shape, size)))
    {
        for (source, percentile) in sources
            .iter()
            .flat_map(|source| [0.0, 20.0, 50.0, 100.0].map(|percentile| (source, percentile)))
        {
            check(
                gpu(),
                source,
                &settings(shape, size, percentile, Border::Replicate, Network),
            );
        }
    }
    check(
        gpu(),
        &noise(U8, [45, 19, 3], 2),
        &settings(Shape::Box, 5, 50.0, Border::Mirror, Network),
    );
    check(
        gpu(),
        &noise(F32, [45, 19, 4], 2),
        &settings(Shape::Box, 5, 0.0, Border::Wrap, Network),
    );
}

#[test]
fn sizes_up_to_the_limit() {
    let source = noise(U8, [83, 61, 1], 1);
    for (&shape, size) in Shape::VARIANTS
        .iter()
        .flat_map(|shape| [1, 3, 7, 15, 17, 31, 33, 65].map(|size| (shape, size)))
    {
        check(gpu(), &source, &settings(shape, size, 50.0, Border::Reflect, BitPlanes));
        check(gpu(), &source, &settings(shape, size, 50.0, Border::Reflect, Histogram));
        check(gpu(), &source, &settings(shape, size, 0.0, Border::Reflect, Extrema));
    }
    for source in [noise(U8, [19, 7, 1], 2), noise(F32, [7, 5, 2], 2)] {
        check(
            gpu(),
            &source,
            &settings(Shape::Box, 255, 41.0, Border::Wrap, BitPlanes),
        );
    }
    check(
        gpu(),
        &noise(U16, [300, 280, 1], 3),
        &settings(Shape::Disk, 255, 100.0, Border::Mirror, Auto),
    );
}

#[test]
fn footprints_wider_than_the_image_fold_under_every_border() {
    for (border, [width, height]) in BORDERS
        .into_iter()
        .flat_map(|border| [[1, 1], [1, 4], [2, 3], [5, 2], [16, 1]].map(|size| (border, size)))
    {
        let source = noise(U8, [width, height, 1], 1);
        for (size, percentile, path) in [
            (5, 50.0, Network),
            (11, 0.0, Extrema),
            (11, 50.0, BitPlanes),
            (41, 70.0, BitPlanes),
            (41, 70.0, Histogram),
        ] {
            check(gpu(), &source, &settings(Shape::Box, size, percentile, border, path));
        }
    }
}

#[test]
fn floats_keep_their_total_order() {
    let (special, mut random) = (
        [
            f64::NAN,
            -f64::NAN,
            f64::INFINITY,
            f64::NEG_INFINITY,
            0.0,
            -0.0,
            1e-42,
            -1.5,
        ],
        fastrand::Rng::with_seed(1),
    );
    let source = image(F32, [40, 30, 1], |_, _, _| special[random.usize(..special.len())]);
    for (percentile, path) in [(50.0, Network), (100.0, Extrema), (0.0, Extrema), (40.0, BitPlanes)] {
        check(
            gpu(),
            &source,
            &settings(Shape::Box, 3, percentile, Border::Constant(-0.5), path),
        );
    }
}

#[test]
fn custom_footprints_are_not_mirrored() {
    let (deep, bytes) = (noise(I16, [50, 40, 2], 1), noise(U8, [50, 40, 2], 1));
    let mut random = fastrand::Rng::with_seed(2);
    for [width, height] in [[3, 1], [5, 3], [1, 9], [21, 7], [45, 35]] {
        let footprint = image(U8, [width, height, 1], |x, y, _| {
            f64::from((x, y) == (0, 0) || ((x, y) != (width / 2, height / 2) && random.bool()))
        });
        let cells = (0..width * height)
            .map(|cell| (cell % width, cell / width))
            .filter(|&(x, y)| footprint.value(x, y, 0) != 0.0);
        let offsets: Vec<_> = cells
            .map(|(x, y)| {
                (
                    i64::from(x) - i64::from(width / 2),
                    i64::from(y) - i64::from(height / 2),
                )
            })
            .collect();
        for (source, percentile, beyond, path) in [
            (&deep, 0.0, -7.0, Auto),
            (&deep, 50.0, -7.0, Auto),
            (&bytes, 50.0, 7.0, Histogram),
        ] {
            let settings = settings(Shape::Box, 3, percentile, Border::Constant(beyond), path);
            assert_sorted(
                &gpu().filter_with_footprint(source, &footprint, &settings).unwrap(),
                source,
                &offsets,
                &settings,
            );
        }
    }
}

#[test]
fn morphology_is_built_from_min_and_max() {
    let (disk, border) = (offsets(Shape::Disk, 7), Border::Constant(3.0));
    let [min, max] = [0, disk.len() - 1].map(|wanted| {
        let disk = &disk;
        move |source: &Image| rank::filter(source, disk, wanted, border)
    });
    for sample in [U8, I8, U32, I32, F32] {
        let source = noise(sample, [33, 21, 1], 1);
        let difference = |a: &Image, b: &Image| image(sample, shape(a), |x, y, _| a.value(x, y, 0) - b.value(x, y, 0));
        for (op, expected) in [
            (FilterOp::Min, min(&source)),
            (FilterOp::Max, max(&source)),
            (FilterOp::Open, max(&min(&source))),
            (FilterOp::Close, min(&max(&source))),
            (FilterOp::TopHat, difference(&source, &max(&min(&source)))),
            (FilterOp::Gradient, difference(&max(&source), &min(&source))),
        ] {
            let mut settings = settings(Shape::Disk, 7, 50.0, border, Auto);
            settings.op = op;
            assert_eq!(
                values(&gpu().filter(&source, &settings).unwrap()),
                values(&expected),
                "{sample} {op}"
            );
        }
    }
}

#[test]
fn bands_leave_no_seams() {
    for (source, border) in [
        (noise(U8, [1403, 801, 1], 1), Border::Wrap),
        (noise(U16, [613, 401, 3], 2), Border::Mirror),
        (noise(F32, [700, 400, 1], 3), BORDERS[4]),
    ] {
        for (shape, size, percentile) in [(Shape::Box, 3, 50.0), (Shape::Cross, 41, 0.0), (Shape::Box, 9, 50.0)] {
            let settings = settings(shape, size, percentile, border, Auto);
            let banded = small_gpu().filter(&source, &settings).unwrap();
            assert_eq!(banded, gpu().filter(&source, &settings).unwrap(), "{settings:?}");
            assert_sorted(&banded, &source, &offsets(shape, size), &settings);
        }
    }
}

#[test]
fn the_command_line_filters_and_explains_mistakes() {
    let folder = Folder::new();
    folder
        .run("filter coins.png -o out.png --op median --size 7 --percentile 80 --shape disk --border constant=9")
        .succeeds();
    assert_eq!(
        folder.open("out.png"),
        gpu()
            .filter(&coins(), &settings(Shape::Disk, 7, 80.0, Border::Constant(9.0), Auto))
            .unwrap()
    );
    folder.save("right.png", &Image::new(3, 1, 1, &[0_u8, 0, 255]).unwrap());
    folder
        .run("filter coins.png -o out.png --op max --shape right.png")
        .succeeds();
    assert_eq!(folder.open("out.png").value(100, 50, 0), coins().value(101, 50, 0));

    folder.save("empty.png", &Image::new(1, 1, 1, &[0_u8]).unwrap());
    for (arguments, words) in [
        ("coins.png --op min --size 4", ["no middle", "5×5"]),
        ("coins.png --op min --size 257", ["limit of 255", "smaller"]),
        ("coins.png --op min", ["no size", "--size"]),
        ("coins.png --op min --shape empty.png", ["empty", "Mark"]),
        ("coins.png --op min --size 3 --shape ring", ["disk", "footprint file"]),
        (
            "coins.png --op min --size 3 --border constant=300",
            ["cannot hold", "0 to 255"],
        ),
        ("coins.png --size 3 --percentile 101", ["no percentile", "0 to 100"]),
        (
            "coins.png --op median --size 9 --path network",
            ["stops at size 5", "auto"],
        ),
    ] {
        folder.run(&format!("filter {arguments} -o out.png")).fails_with(&words);
    }
}

#[test]
fn rows_of_whole_vectors_take_the_wide_network() {
    for (index, border) in (0..).zip([
        Border::Replicate,
        Border::Reflect,
        Border::Mirror,
        Border::Wrap,
        Border::Constant(7.0),
    ]) {
        let source = noise([U8, I8][index % 2], [16 + 128 * index as u32, 19, 1], 1);
        for (shape, size, percentile) in [(Shape::Box, 3, 50.0), (Shape::Cross, 3, 30.0), (Shape::Box, 5, 0.0)] {
            check(
                gpu(),
                &source,
                &settings(shape, size, percentile, border, FilterPath::Network),
            );
        }
    }
    let (source, median) = (
        noise(U8, [32, 9, 1], 1),
        settings(Shape::Box, 3, 50.0, Border::Replicate, FilterPath::Network),
    );
    let hook = image(U8, [3, 3, 1], |x, y, _| f64::from(y == 0 || (x, y) == (2, 1)));
    assert_sorted(
        &gpu().filter_with_footprint(&source, &hook, &median).unwrap(),
        &source,
        &[(-1, -1), (0, -1), (1, -1), (1, 0)],
        &median,
    );
    check(
        small_gpu(),
        &noise(U8, [1600, 700, 1], 1),
        &settings(Shape::Box, 3, 50.0, Border::Wrap, FilterPath::Network),
    );
}
