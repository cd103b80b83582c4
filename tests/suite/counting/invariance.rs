//! What would not change a person's count does not change ours, from one box or from a model.

use matchlight::SampleType::{F32, U8, U16};
use matchlight::{Image, Rect};

use crate::support::{Folder, cat, column, image, noise, normal, table};

const NUCLEI: [[u32; 4]; 3] = [[121, 145, 20, 19], [108, 199, 20, 22], [216, 151, 19, 22]];
const SIDE: u32 = 256;

/// A changed picture, and the boxes in it.
struct Copy {
    name: String,
    picture: Image,
    boxes: [[u32; 4]; 3],
}

fn nuclei(folder: &Folder) -> Image {
    folder.run("sample nuclei -o nuclei.png").succeeds();
    folder.open("nuclei.png")
}

/// The flips come last.
fn copies(original: &Image, random: &mut fastrand::Rng) -> Vec<Copy> {
    let same = |name: &str, sample, gain: f64, offset: f64| Copy {
        name: format!("{name}.npy"),
        picture: image(sample, [SIDE, SIDE, 1], |x, y, _| {
            offset + gain * original.value(x, y, 0)
        }),
        boxes: NUCLEI,
    };
    let mut grain = random.fork();
    let mut framed = |name: &str, sample, [left, top, right, bottom]: [u32; 4], level: f64, deviation: f64| Copy {
        name: format!("{name}.npy"),
        picture: image(sample, [left + SIDE + right, top + SIDE + bottom, 1], |x, y, _| {
            if Rect::new(left, top, SIDE, SIDE).contains(x, y) {
                original.value(x - left, y - top, 0)
            } else {
                level + deviation * normal(&mut grain)
            }
        }),
        boxes: NUCLEI.map(|[x, y, width, height]| [x + left, y + top, width, height]),
    };
    let last = SIDE - 1;
    vec![
        same("dim", U8, 0.4 + 0.4 * random.f64(), 20.0 * random.f64()),
        same("twelve-bit", U16, 16.0, 100.0),
        same("tiny", F32, 10.0_f64.powi(-random.i32(15..30)), 0.0),
        same("huge", F32, 10.0_f64.powi(random.i32(15..30)), 0.0),
        framed("margin", U8, [0; 4].map(|_| random.u32(1..40)), 255.0, 0.0),
        framed("no-data", F32, [0, random.u32(1..20), 0, 0], -9999.0, 0.0),
        framed(
            "ground",
            U8,
            [0, 0, random.u32(100..200), random.u32(100..200)],
            7.0,
            1.0,
        ),
        Copy {
            name: "mirrored.npy".into(),
            picture: image(U8, [SIDE, SIDE, 1], |x, y, _| original.value(last - x, y, 0)),
            boxes: NUCLEI.map(|[x, y, width, height]| [SIDE - x - width, y, width, height]),
        },
        Copy {
            name: "transposed.npy".into(),
            picture: image(U8, [SIDE, SIDE, 1], |x, y, _| original.value(y, x, 0)),
            boxes: NUCLEI.map(|[x, y, width, height]| [y, x, height, width]),
        },
    ]
}

fn flags(boxes: [[u32; 4]; 3], learns: bool) -> String {
    let each = boxes.map(|[x, y, width, height]| format!("--template-box {x},{y},{width},{height}"));
    if learns {
        format!("{} --learn", each.join(" "))
    } else {
        each[0].clone()
    }
}

fn counts(folder: &Folder, scenes: &str, flags: &str) -> Vec<f64> {
    column(&folder.run(&format!("match {scenes} {flags} --counts")).stdout, "count")
}

fn copies_count_alike(flags: impl Fn([[u32; 4]; 3]) -> String, first_alone: usize) {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    let copies = copies(&nuclei(&folder), &mut random);
    for copy in &copies {
        folder.save(&copy.name, &copy.picture);
    }
    let upright: Vec<_> = copies[..7].iter().map(|copy| copy.name.as_str()).collect();
    let beside = counts(&folder, &format!("nuclei.png {}", upright.join(" ")), &flags(NUCLEI));
    let alone = copies[first_alone..]
        .iter()
        .flat_map(|copy| counts(&folder, &copy.name, &flags(copy.boxes)));
    let all: Vec<_> = beside.iter().copied().chain(alone).collect();
    // The picture's authors count 65.
    assert!(
        all.len() == 17 - first_alone && (54.0..=68.0).contains(&all[0]),
        "{all:?}"
    );
    assert!(all.iter().all(|count| (count / all[0] - 1.0).abs() <= 0.05), "{all:?}");
}

#[test]
fn wedges_and_holes_without_data_add_no_objects() {
    let folder = Folder::new();
    let coins = folder.open("coins.png");
    let has_no_data = |x: u32, y: u32| x + 8 * y < 120 || Rect::new(232, 150, 24, 14).contains(x, y);
    let holed = |mark| {
        image(F32, [384, 303, 1], |x, y, _| {
            if has_no_data(x, y) { mark } else { coins.value(x, y, 0) }
        })
    };
    folder.save("nan.npy", &holed(f64::NAN));
    folder.save("marked.npy", &holed(-9999.0));
    for flags in ["--template-box 182,102,48,46", "--template-box 182,102,48,46 --learn"] {
        assert_eq!(
            counts(&folder, "coins.png nan.npy marked.npy", flags),
            [24.0; 3],
            "{flags}"
        );
    }
}

#[test]
fn gain_depth_margins_and_flips_leave_the_count_from_one_box() {
    copies_count_alike(|boxes| flags(boxes, false), 0);
}

#[test]
fn gain_depth_margins_and_flips_leave_a_learned_count() {
    copies_count_alike(|boxes| flags(boxes, true), 0);
}

mod wide {
    /// The network is slow without a GPU, so only the flips get boxes of their own.
    #[test]
    fn gain_depth_margins_and_flips_leave_a_count_of_objects() {
        crate::support::network();
        super::copies_count_alike(|boxes| super::flags(boxes, false) + " --method objects", 7);
    }
}

#[test]
fn an_unrelated_picture_counts_none() {
    let (folder, grain) = (Folder::new(), noise(U8, [240, 200, 1], 1));
    nuclei(&folder);
    let wall = image(U8, [240, 200, 1], |x, y, _| {
        let is_mortar = y % 22 < 4 || (x + y / 22 * 25) % 50 < 4;
        grain.value(x, y, 0) / 12.0 + if is_mortar { 190.0 } else { 80.0 }
    });
    for (name, picture) in [("wall.png", &wall), ("noise.png", &grain), ("cat.png", &cat())] {
        folder.save(name, picture);
    }
    for learns in [false, true] {
        let counts = counts(&folder, "nuclei.png wall.png noise.png cat.png", &flags(NUCLEI, learns));
        assert_eq!(counts[1..], [0.0; 3], "learning: {learns}");
    }
}

#[test]
fn what_is_learned_from_files_does_not_depend_on_the_order_of_the_pictures() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    let original = nuclei(&folder);
    std::fs::create_dir(folder.path("examples")).unwrap();
    for [x, y, width, height] in NUCLEI {
        folder.save(
            &format!("examples/{x}.png"),
            &original.crop(Rect::new(x, y, width, height)).unwrap(),
        );
    }
    folder.save(
        "part.png",
        &original
            .crop(Rect::new(random.u32(..99), random.u32(..99), 150, 150))
            .unwrap(),
    );
    folder.save("noise.png", &noise(U8, [150, 150, 1], 1));
    let mut scenes = ["nuclei.png", "part.png", "noise.png"];
    let counts_by_name = |scenes: &[&str]| {
        let mut rows = table(
            &folder
                .run(&format!("match {} -t examples --learn --counts", scenes.join(" ")))
                .stdout,
        );
        rows.sort_by_key(|row| row["file"].clone());
        rows.iter()
            .map(|row| row["count"].parse().unwrap())
            .collect::<Vec<u32>>()
    };
    let expected = counts_by_name(&scenes);
    assert!(
        expected[0] == 0 && (54..=68).contains(&expected[1]) && expected[2] > 10,
        "{expected:?}"
    );
    for _ in 0..2 {
        scenes.rotate_left(1);
        assert_eq!(counts_by_name(&scenes), expected, "{scenes:?}");
    }
}

#[test]
fn pictures_that_state_other_pixel_sizes_are_searched_at_the_matching_scale() {
    pixel_sizes_are_matched(&["", "--learn"]);
}

#[test]
fn pixel_sizes_leave_a_count_of_objects() {
    crate::support::network();
    pixel_sizes_are_matched(&["--method objects"]);
}

fn pixel_sizes_are_matched(finders: &[&str]) {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    for (name, pitch, size) in [("a", 40, "0.5um"), ("b", 20, "1um"), ("c", 80, "250nm")] {
        let discs = image(U8, [240, 160, 1], |x, y, _| {
            let [x, y] = [x, y].map(|at| f64::from(at % pitch) - f64::from(pitch - 1) / 2.0);
            50.0 + 150.0 * (0.27 * f64::from(pitch) - x.hypot(y)).clamp(0.0, 1.0) + 4.0 * normal(&mut random)
        });
        folder.save("discs.png", &discs);
        folder
            .run(&format!("convert discs.png --pixel-size {size} -o {name}.tif"))
            .succeeds();
    }
    for learns in finders {
        let flags = format!("--template-box 6,6,28,28 {learns}");
        assert_eq!(
            counts(&folder, "a.tif b.tif c.tif", &flags),
            [24.0, 96.0, 6.0],
            "{flags}"
        );
    }
    folder.run("convert discs.png --pixel-size 1mm -o far.tif").succeeds();
    let refused = folder.run("match a.tif far.tif --template-box 6,6,28,28");
    assert!(
        refused.status == 2 && refused.stderr.contains("a pixel is 1 mm here"),
        "{refused:?}"
    );
}

#[test]
fn floats_of_any_magnitude_match_as_their_rescaled_copies_do() {
    let (folder, part) = (
        Folder::new(),
        crate::support::coins().crop(Rect::new(0, 88, 240, 69)).unwrap(),
    );
    for flags in [
        "--angles -10:10 --threshold 0.6",
        "--method shape --threshold 0.2",
        "--method sqdiff-normed --threshold 0.3",
    ] {
        let scores = [0, -83, 83].map(|power| 2.0_f64.powi(power)).map(|gain| {
            folder.save(
                "float.npy",
                &image(F32, [240, 69, 1], |x, y, _| gain * part.value(x, y, 0)),
            );
            column(
                &folder
                    .run(&format!("match float.npy --template-box 182,14,48,46 {flags}"))
                    .succeeds()
                    .stdout,
                "score",
            )
        });
        for other in &scores[1..] {
            let is_same = scores[0].iter().zip(other).all(|(a, b)| (a - b).abs() < 1e-3);
            assert!(
                is_same && other.len() == scores[0].len() && other.len() > 1,
                "{flags}: {scores:?}"
            );
        }
    }
}
