//! Small files from the situations in public bug reports, each with its right answer.

use matchlight::Image;

use crate::support::{Folder, Outcome, column, data, shape, table, values};

fn open(name: &str) -> Image {
    Image::open(data("field").join(name)).unwrap()
}

/// Runs a command in the case's folder.
fn run(case: &str, line: &str) -> Outcome {
    Outcome::of(
        Folder::new()
            .command(shlex::split(line).unwrap())
            .current_dir(data("field").join(case)),
    )
    .succeeds()
}

fn corners(rows: &str) -> Vec<[f64; 2]> {
    column(rows, "x")
        .into_iter()
        .zip(column(rows, "y"))
        .map(Into::into)
        .collect()
}

#[test]
#[cfg_attr(not(has_test_data), ignore = "needs the test data")]
fn files_give_the_values_that_they_stand_for() {
    for (name, same) in [
        ("fill-order/16bit.r.tif", "fill-order/16bit.cropped.tif"),
        ("fill-order/hopper4R.tif", "fill-order/hopper4.tif"),
        ("lzw-tiles/tiled.tif", "lzw-tiles/same.png"),
    ] {
        assert_eq!(open(name), open(same), "{name}");
    }
    for name in ["pgm-12bit/camera.pgm", "tiff-12bit/camera.tif"] {
        assert_eq!(values(&open(name)), [0.0, 100.0, 2048.0, 4095.0], "{name}");
    }
    let with_infrared = values(&open("rgb-nir-predictor/rgbn.tif"));
    assert_eq!(
        with_infrared
            .chunks(4)
            .flat_map(|pixel| pixel[..3].to_vec())
            .collect::<Vec<_>>(),
        values(&open("rgb-nir-predictor/rgb.png"))
    );
    for (case, file, facts) in [
        ("sparse-tiles", "sparse.tif", &["range: 0 to 7", "mean: 1.75"][..]),
        ("palette-8bit-entries", "palette.tif", &["to 255"]),
        ("imagej-lut", "lut.tif", &["channels: 1", "range: 89 to 255"]),
        (
            "seven-bands",
            "shapes_hyper.tif",
            &["channels in the file: 7", "0,1,2 are used"],
        ),
        (
            "seven-bands",
            "shapes_hyper.tif --channels 6,3",
            &["channels: 2", "alpha: no"],
        ),
        ("tiff-orientation", "turned.tif", &["size: 64x48"]),
        ("thumbnail-pages", "preview-first.tif", &["size: 128x128", "pages: 1"]),
        ("imagej-one-directory", "stack.tif", &["pages: 6"]),
        ("grey-exr", "depth.exr", &["size: 16x16", "channels: 1", "type: f32"]),
    ] {
        let Outcome { stdout, stderr, .. } = run(case, &format!("info {file}"));
        assert!(
            facts.iter().all(|fact| stdout.contains(fact) || stderr.contains(fact)),
            "{case}: {stdout}{stderr}"
        );
    }
}

#[test]
#[cfg_attr(not(has_test_data), ignore = "needs the test data")]
fn templates_are_found_in_them() {
    for (case, line, corner) in [
        ("rgb-nir-predictor", "rgbn.tif -t template.png", [12.0, 10.0]),
        ("imagej-lut", "lut.tif -t template.png", [10.0, 20.0]),
        ("tiff-orientation", "turned.tif -t template.png", [30.0, 10.0]),
        ("zero-alpha", "screen.png --template-box 10,20,24,24", [10.0, 20.0]),
        (
            "zero-alpha",
            "screen.png -t template.png --mask template.png",
            [10.0, 20.0],
        ),
        ("two-stains", "scene.tif --template-box 30,20,24,24", [30.0, 20.0]),
        ("two-stains", "scene.tif -t template.tif --grey", [30.0, 20.0]),
        ("two-stains", "scene.tif -t template.tif --angles -20:20", [30.0, 20.0]),
    ] {
        let rows = run(case, &format!("match {line}")).stdout;
        assert!(
            corners(&rows)[0] == corner && column(&rows, "score")[0] > 0.999,
            "{case} {line}: {rows}"
        );
    }
}

#[test]
#[cfg_attr(not(has_test_data), ignore = "needs the test data")]
fn every_frame_of_a_stack_or_an_animation_is_there() {
    for (case, file, frames) in [
        ("imagej-one-directory", "stack.tif", 6),
        ("hyperstack-channels", "hyperstack.tif", 5),
        ("animation", "clip.gif", 5),
        ("animation", "clip.png", 5),
        ("animation", "clip.webp", 5),
    ] {
        let rows = run(case, &format!("match {file} --template-box 16,16,24,24 --track")).stdout;
        let expected: Vec<_> = (0..frames).map(|t| [16 + 2 * t, 16 + t].map(f64::from)).collect();
        assert!(
            corners(&rows) == expected && table(&rows).iter().all(|row| row["status"] == "found"),
            "{file}: {rows}"
        );
    }
    let folder = Folder::new();
    folder
        .run(&format!(
            "filter '{}' -o o.tif --op median --size 3",
            data("field/stack-filter/stack.tif").display()
        ))
        .succeeds();
    assert!(folder.run("info o.tif").stdout.contains("pages: 5"));
    folder
        .run(&format!(
            "filter '{}' -o o.npy --op median --size 3",
            data("field/median-f64/default-floats.npy").display()
        ))
        .succeeds();
    assert_eq!(
        shape(&folder.open("o.npy")),
        shape(&open("median-f64/default-floats.npy"))
    );
}

#[test]
#[cfg_attr(not(has_test_data), ignore = "needs the test data")]
fn tracks_stay_on_their_objects() {
    let track = |case, line: &str| {
        let rows = run(case, &format!("match {line} --track")).stdout;
        let centres = column(&rows, "center_x").into_iter().zip(column(&rows, "center_y"));
        centres
            .zip(table(&rows))
            .map(|((x, y), row)| (x, y, row["status"].clone()))
            .collect::<Vec<_>>()
    };
    for (x, y, status) in &track("real-beads", "water.tif --template-box 50,49,17,17")[4..=6] {
        assert!(
            (x - 56.0).hypot(y - 59.0) < 2.0 && status == "found",
            "{x} {y} {status}"
        );
    }
    for (t, (x, y, status)) in (0..12)
        .map(f64::from)
        .zip(track("lattice-drift", "lattice.tif --template-box 30,30,36,36"))
    {
        assert!(
            (x - 47.5 - 0.8 * t).hypot(y - 47.5 - 0.3 * t) < 0.2 && status == "found",
            "{t}: {x} {y} {status}"
        );
    }
    for (t, (x, y, status)) in (0..8).zip(track("blinking-spot", "spots.tif --template-box 22,22,17,17")) {
        let is_right = (x - 30.0 - f64::from(t)).hypot(y - 30.0) < 0.5 && status == "found";
        assert!(
            if t == 3 || t == 4 { status == "lost" } else { is_right },
            "{t}: {x} {y} {status}"
        );
    }
}
