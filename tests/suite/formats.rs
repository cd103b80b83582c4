//! Reading and writing image files.

use std::fs;

use matchlight::{ErrorKind, Image, SampleType};
use strum::VariantArray;

use crate::support::{Folder, data, image, noise, shape, table, values};

#[test]
fn tiff_and_npy_keep_every_value_of_every_type() {
    let folder = Folder::new();
    for (&sample, channels) in SampleType::VARIANTS
        .iter()
        .flat_map(|sample| (1..=4).map(move |channels| (sample, channels)))
    {
        let original = noise(sample, [13, 7, channels], 1);
        let holds_png = matches!(sample, SampleType::U8 | SampleType::U16);
        for name in ["a.tif", "a.npy", "a.png"].into_iter().take(2 + usize::from(holds_png)) {
            folder.save(name, &original);
            assert_eq!(folder.open(name), original, "{name}");
        }
    }
}

#[test]
fn a_format_that_cannot_hold_the_values_says_what_it_did() {
    let folder = Folder::new();
    let note = Image::new(3, 1, 1, &[-2.0_f32, 0.0, 8.0])
        .unwrap()
        .save(folder.path("a.png"))
        .unwrap()
        .unwrap();
    assert!(
        note.contains("holds -2 to 8 as 0 to 255") && note.contains(".npy"),
        "{note}"
    );
    assert_eq!(values(&folder.open("a.png")), [0.0, 51.0, 255.0]);
}

#[test]
#[cfg_attr(not(has_test_data), ignore = "needs the test data")]
fn real_files_give_their_listed_sizes_and_means() {
    let root = data("images/formats");
    let (folder, rows) = (
        Folder::new(),
        table(&fs::read_to_string(root.join("expected.csv")).unwrap()),
    );
    assert!(rows.len() > 60);
    for row in rows {
        let (name, path) = (&row["file"], root.join(&row["file"]));
        let read = Image::open(&path).unwrap();
        let stated = ["width", "height", "channels"].map(|column| row[column].parse::<u32>().unwrap());
        assert_eq!(
            (
                [read.width(), read.height(), read.channels()],
                read.sample_type().to_string()
            ),
            (stated, row["sample_type"].clone()),
            "{name}"
        );
        let mean = |width: u32, height: u32, channel| {
            (0..width * height)
                .map(|i| read.value(i % width, i / width, channel))
                .sum::<f64>()
                / f64::from(width * height)
        };
        let means = (0..read.channels()).map(|channel| mean(read.width(), read.height(), channel));
        let corner = mean((read.width() / 2).max(1), (read.height() / 2).max(1), 0);
        for (found, listed) in means
            .chain([corner])
            .zip(row["mean"].split(' ').chain([&*row["top_left_mean"]]))
        {
            let listed: f64 = listed.parse().unwrap();
            let allowed = if name.contains("cmyk") {
                1.5
            } else if row["lossy"] == "yes" {
                1.0
            } else {
                1e-6 * listed.abs() + 1e-6
            };
            assert!((found - listed).abs() <= allowed, "{name}: {found}, not {listed}");
        }
        for output in ["out.npy", "out.tif"] {
            folder
                .run(&format!("convert '{}' -o {output}", path.display()))
                .succeeds();
            assert_eq!(folder.open(output), read, "{name}");
        }
        assert!(
            folder
                .run(&format!("info '{}'", path.display()))
                .stdout
                .contains(&format!("pages: {}", row["pages"])),
            "{name}"
        );
    }
}

fn npy(descr: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n");
    [
        b"\x93NUMPY\x01\x00",
        &(header.len() as u16).to_le_bytes()[..],
        header.as_bytes(),
        data,
    ]
    .concat()
}

#[test]
fn npy_comes_in_any_order_and_number_type() {
    let folder = Folder::new();
    let wide = |values: [i64; 2]| values.map(i64::to_le_bytes).concat();
    for (bytes, expected) in [
        (
            npy(">u2", "False", "(1, 2)", &[1, 0, 0, 2]),
            Image::new(2, 1, 1, &[256_u16, 2]),
        ),
        (
            npy("|u1", "True", "(2, 3)", &[1, 4, 2, 5, 3, 6]),
            Image::new(3, 2, 1, &[1_u8, 2, 3, 4, 5, 6]),
        ),
        (
            npy("|u1", "True", "(1, 2, 3)", &[1, 4, 2, 5, 3, 6]),
            Image::new(2, 1, 3, &[1_u8, 2, 3, 4, 5, 6]),
        ),
        (npy("|b1", "False", "(1, 2)", &[1, 0]), Image::new(2, 1, 1, &[1_u8, 0])),
        (
            npy("<f2", "False", "(1, 2)", &[0, 0x3e, 0, 0xc0]),
            Image::new(2, 1, 1, &[1.5_f32, -2.0]),
        ),
        (
            npy("<i8", "False", "(1, 2)", &wide([-5, 7])),
            Image::new(2, 1, 1, &[-5_i32, 7]),
        ),
        (
            npy("<i8", "False", "(1, 2)", &wide([-5, 1 << 40])),
            Image::new(2, 1, 1, &[-5.0, 2_f64.powi(40)]),
        ),
    ] {
        fs::write(folder.path("a.npy"), bytes).unwrap();
        assert_eq!(folder.open("a.npy"), expected.unwrap());
    }
}

#[test]
fn content_decides_the_format() {
    let folder = Folder::new();
    let original = noise(SampleType::F32, [5, 4, 1], 1);
    fs::rename(folder.save("a.tif", &original), folder.path("снимок 顕微鏡.PNG")).unwrap();
    assert_eq!(folder.open("снимок 顕微鏡.PNG"), original);
}

#[test]
fn cut_off_files_are_refused() {
    let folder = Folder::new();
    for name in ["a.png", "a.tif", "a.npy", "a.bmp", "a.jpg"] {
        noise(SampleType::U8, [40, 30, 3], 1).save(folder.path(name)).unwrap();
        let whole = fs::read(folder.path(name)).unwrap();
        for length in [0, 3, 9, 20, 100, whole.len() / 2, whole.len() - 30] {
            fs::write(folder.path(name), &whole[..length]).unwrap();
            let error = Image::open(folder.path(name)).unwrap_err();
            assert!(
                error.kind() == ErrorKind::File && error.to_string().contains(name),
                "{name} at {length}: {error}"
            );
        }
    }
}

#[test]
fn corrupt_files_never_panic() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    for name in ["a.tif", "a.npy", "a.png", "a.jpg", "a.bmp"] {
        image(SampleType::U8, [4, 3, 3], |x, y, _| f64::from(x * y))
            .save(folder.path(name))
            .unwrap();
        let whole = fs::read(folder.path(name)).unwrap();
        let mut refused = 0;
        for _ in 0..500 {
            let mut bytes = whole.clone();
            (0..random.usize(1..4)).for_each(|_| bytes[random.usize(..whole.len())] = random.u8(..));
            fs::write(folder.path(name), bytes).unwrap();
            match Image::open(folder.path(name)) {
                Ok(read) => assert!(!shape(&read).contains(&0)),
                Err(_) => refused += 1,
            }
        }
        assert!(refused > 50, "{name}: {refused}");
    }
}

#[test]
fn a_huge_claim_is_refused_from_the_header() {
    let folder = Folder::new();
    for bytes in [
        npy("<f4", "False", "(30000, 30000)", &[]),
        npy("<f4", "False", "(99999999999, 99999999999)", &[]),
        b"P5 40000 10 255 ".to_vec(),
    ] {
        fs::write(folder.path("huge"), bytes).unwrap();
        let error = Image::open(folder.path("huge")).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Limit && error.to_string().contains("32,768"),
            "{error}"
        );
    }
}
