//! Commands that take many frames and give many. `tests/python` has the files that other programs write.

use std::fs;

use matchlight::SampleType::{U8, U16};
use matchlight::{Image, Recipe};

use crate::support::{Folder, column, gpu, image, noise, table, values};

/// A folder with five frames of noise in `frames` and in `stack.tif`.
fn with_stack() -> (Folder, Vec<Image>) {
    let (folder, frames) = (
        Folder::new(),
        Vec::from([1, 2, 3, 4, 5].map(|seed| noise(U16, [21, 15, 1], seed))),
    );
    fs::create_dir(folder.path("frames")).unwrap();
    for (index, frame) in frames.iter().enumerate() {
        folder.save(&format!("frames/f{index}.png"), frame);
    }
    folder
        .run("convert frames --all-pages -o stack.tif --pixel-size 0.25um")
        .succeeds();
    (folder, frames)
}

fn page(folder: &Folder, name: &str, page: usize) -> Image {
    folder
        .run(&format!("convert {name} --page {page} -o page.npy"))
        .succeeds();
    folder.open("page.npy")
}

#[test]
fn a_stack_or_a_folder_gives_one() {
    let (folder, frames) = with_stack();
    let last = gpu()
        .filter(&frames[4], &matchlight::FilterSettings::default())
        .unwrap();
    for (input, output) in [("stack.tif", "out.tif"), ("frames", "out.npy")] {
        folder
            .run(&format!("filter {input} -o {output} --op median --size 3"))
            .succeeds();
        assert_eq!(page(&folder, output, 4), last);
    }
    assert!(folder.run("info out.tif").stdout.contains("pixel size: 0.25 µm"));
    folder.run("filter frames -o results --op median --size 3").succeeds();
    assert_eq!(folder.open("results/f4-result.tif"), last);
    for line in [
        "filter stack.tif -o one.png --op median --size 3",
        "convert stack.tif -o one.png",
    ] {
        assert!(folder.run(line).succeeds().stderr.contains("first of 5"), "{line}");
    }
    folder
        .run("filter frames -o one.png --op median --size 3")
        .fails_with(&["5 scenes", ".tif"]);
    assert!(
        folder
            .run("match frames/f0.png -t stack.tif")
            .succeeds()
            .stderr
            .contains("only page 0 is used")
    );
}

#[test]
fn math_goes_through_stacks_together() {
    let (folder, frames) = with_stack();
    folder
        .run("math 'a - b + c' c=frames/f1.png a=stack.tif b=frames -o out.tif")
        .succeeds();
    assert_eq!(values(&page(&folder, "out.tif", 3)), values(&frames[1]));
    folder
        .run("math 'a - b' a=stack.tif 'b=frames/f[01].png' -o other.tif")
        .fails_with(&["`a` has 5 frames but `b` has 2"]);
    let outcome = folder.run("math 'a +' a=stack.tif -o other.tif");
    assert!(
        outcome.status == 2 && outcome.stderr.matches('^').count() == 1 && !folder.path("other.tif").exists(),
        "{outcome:?}"
    );
}

#[test]
fn frames_of_two_sizes_leave_no_stack_behind() {
    let (folder, _) = with_stack();
    folder.save("frames/f9.png", &noise(U16, [9, 9, 1], 1));
    folder
        .run("filter frames -o out.tif --op min --size 3")
        .fails_with(&["21×15", "9×9", "folder"]);
    folder
        .run("project frames -o out.tif --op max")
        .fails_with(&["f9.png is 9×9"]);
    let names: Vec<_> = fs::read_dir(folder.path(""))
        .unwrap()
        .map(|entry| entry.unwrap().file_name())
        .collect();
    assert!(
        names
            .iter()
            .all(|name| name != "out.tif" && !name.to_string_lossy().starts_with('.')),
        "{names:?}"
    );
}

#[test]
fn a_recipe_subtracts_the_median_of_whichever_frames_it_is_given() {
    let folder = Folder::new();
    let ground = noise(U8, [60, 40, 1], 1);
    for (name, dimming) in [("a", 1.0), ("b", 0.5)] {
        for frame in 0..5 {
            let is_spot = |x: u32, y: u32| x / 8 == frame + 1 && y / 8 == 2;
            let value = |x, y, _| (dimming * ground.value(x, y, 0) / 2.0).round() + 40.0 * f64::from(is_spot(x, y));
            folder.save(&format!("{name}{frame}.png"), &image(U8, [60, 40, 1], value));
        }
    }
    let text = r#"version = 2
        scene = "frame"
        pictures = ["a*.png"]
        pixel_size = "2 mm"
        step = [
            { name = "frame", kind = "file", path = "a0.png" },
            { name = "ground", kind = "projection", op = "median" },
            { name = "clean", kind = "math", expression = "f32(a) - b", inputs = { a = "frame", b = "ground" } },
            { name = "spot", kind = "crop", input = "clean", box = { x = 4, y = 12, width = 16, height = 16 } },
            { name = "match", kind = "match", input = "clean", templates = ["spot"], settings = { threshold = 0.999 } },
        ]"#;
    fs::write(folder.path("r.toml"), text).unwrap();
    let rows = folder.run("run r.toml").succeeds().stdout;
    assert_eq!(column(&rows, "position_x"), [23.0, 39.0, 55.0, 71.0, 87.0]);
    assert_eq!(table(&rows)[0]["unit"], "mm");
    let recipe = Recipe::open(folder.path("r.toml")).unwrap();
    let mut frames = gpu().run(&recipe).unwrap();
    assert_eq!(frames.next().unwrap().unwrap().pixel_size(), Some(([2.0; 2], "mm")));

    fs::write(
        folder.path("r.toml"),
        text.split_once("{ name = \"spot\"").unwrap().0.to_owned() + "]",
    )
    .unwrap();
    folder.run("run r.toml 'b*.png' -o out.npy").succeeds();
    assert_eq!(values(&page(&folder, "out.npy", 3)).iter().sum::<f64>(), 64.0 * 40.0);
}

#[test]
fn a_format_that_is_not_read_is_named_and_never_called_damaged() {
    let folder = Folder::new();
    for (start, words) in [
        (&b"\0\0\0\x18ftypheic"[..], ["HEIC", "magick"]),
        (b"\0\0\0\x1cftypavif", ["AVIF", "magick"]),
        (b"\0\0\0\x0cjP  \r\n", ["JPEG 2000", "magick"]),
        (b"ZISRAWFILE", ["CZI", "Fiji"]),
        (b"\x1f\x8b\x08", ["gzip", "Unpack"]),
        (b"qoif", ["QOI", "magick"]),
        (
            b"\xff\xd8\xff\xc9\0\x0b\x08\0\x01\0\x01\x01\x01\x11\0\xff\xd9",
            ["arithmetic", "magick"],
        ),
    ] {
        fs::write(folder.path("picture.jpg"), [start, &[0; 64]].concat()).unwrap();
        let message = Image::open(folder.path("picture.jpg")).unwrap_err().to_string();
        assert!(
            words.iter().all(|word| message.contains(word)) && !message.contains("damaged"),
            "{message}"
        );
    }
}
