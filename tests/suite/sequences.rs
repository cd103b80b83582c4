//! Many frames.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;

use matchlight::SampleType::U8;
use matchlight::{MatchSettings, Rect};

use crate::support::{Folder, coins, column, gpu, image, native, table};

/// Frames 1 to `count`, in each of which the coin lies that many pixels further left.
fn with_frames(count: u32) -> Folder {
    let (folder, coins) = (Folder::new(), coins());
    fs::create_dir(folder.path("frames")).unwrap();
    for frame in 1..=count {
        folder.save(
            &format!("frames/frame{frame}.png"),
            &coins.crop(Rect::new(40 + frame % 30, 20, 110, 80)).unwrap(),
        );
    }
    folder.save("coin.png", &coins.crop(Rect::new(80, 37, 41, 38)).unwrap());
    folder
}

#[test]
fn folders_patterns_lists_and_stdin_run_in_natural_order() {
    let folder = with_frames(11);
    fs::write(folder.path("frames/notes.txt"), "not a picture").unwrap();
    let mut names: Vec<_> = (1..=11).map(|frame| format!("frames/frame{frame}.png")).collect();
    names.sort();
    let expected: Vec<_> = (1..=11).map(|frame| f64::from(40 - frame)).collect();
    for scenes in ["frames", "'frames/*.png'", &names.join(" ")] {
        assert_eq!(
            column(
                &folder
                    .run(&format!("match {scenes} -t coin.png --best"))
                    .succeeds()
                    .stdout,
                "x"
            ),
            expected,
            "{scenes}"
        );
    }
    let mut child = folder
        .command(["match", "-", "-t", "coin.png", "--best", "--json"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(format!("\u{feff}{}\r\n", names.join("\r\n")).as_bytes())
        .unwrap();
    let rows: Vec<serde_json::Value> = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(
        rows.iter().map(|row| row["x"].as_f64().unwrap()).collect::<Vec<_>>(),
        expected
    );
    let frames = gpu()
        .find_in_frames(
            &[folder.path("frames")],
            &[&folder.open("coin.png")],
            &MatchSettings::default(),
        )
        .unwrap();
    assert_eq!(
        frames
            .map(|frame| f64::from(frame.unwrap().matches[0].x))
            .collect::<Vec<_>>(),
        expected
    );
}

#[test]
fn a_stack_gives_its_pages_and_the_box_stays_with_the_first() {
    let folder = with_frames(3);
    let mut stack = tiff::encoder::TiffEncoder::new(fs::File::create(folder.path("stack.tif")).unwrap()).unwrap();
    for frame in 1..=3 {
        stack
            .write_image::<tiff::encoder::colortype::Gray8>(
                110,
                80,
                folder.open(&format!("frames/frame{frame}.png")).samples().unwrap(),
            )
            .unwrap();
    }
    let rows = folder
        .run("match stack.tif --template-box 39,17,41,38 --best --map maps --annotate drawn")
        .succeeds()
        .stdout;
    assert_eq!(
        (column(&rows, "page"), column(&rows, "x")),
        (vec![0.0, 1.0, 2.0], vec![39.0, 38.0, 37.0])
    );
    assert!(
        folder.open("maps/stack-2-map.tif").value(37, 17, 0) > 0.9999
            && folder.open("drawn/stack-0-matches.png").channels() == 3
    );
    folder
        .run("match stack.tif -t coin.png --map one.tif")
        .fails_with(&["3 scenes", "folder"]);
}

#[test]
fn a_bad_frame_is_reported_and_the_rest_go_on() {
    let folder = with_frames(4);
    fs::write(folder.path("frames/frame1.png"), b"\x89PNG\r\n\x1a\n").unwrap();
    folder.save("frames/frame3.png", &image(U8, [9, 9, 1], |x, _, _| x.into()));
    let outcome = folder.run("match frames -t coin.png --best");
    outcome.fails_with(&["frame1.png", "frame3.png: the template", "2 of 4 frames failed"]);
    assert_eq!(column(&outcome.stdout, "x"), [38.0, 36.0]);
    let outcome = folder.run("match frames/frame2.png frames/frame4.png -t nowhere.png");
    assert!(
        outcome.status == 2 && outcome.stderr.lines().count() == 1,
        "{outcome:?}"
    );
}

#[cfg(unix)]
#[test]
fn an_interruption_and_a_closed_pipe_leave_whole_rows() {
    let folder = with_frames(1);
    let start = || {
        let arguments = ["match", "-t", "coin.png", "--threshold", "-1"]
            .into_iter()
            .chain(std::iter::repeat_n("coins.png", 2000));
        let mut child = folder
            .command(arguments)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut rows, mut text) = (BufReader::new(child.stdout.take().unwrap()), String::new());
        rows.read_line(&mut text).unwrap();
        (child, rows, text)
    };
    let (mut child, mut rows, mut text) = start();
    assert!(
        std::process::Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    rows.read_to_string(&mut text).unwrap();
    let (status, rows) = (child.wait().unwrap(), table(&text).len());
    assert!(
        status.code() == Some(130) && text.ends_with('\n') && rows > 20,
        "{status}, {rows} rows"
    );

    let (child, rows, _) = start();
    drop(rows);
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("error"));
}

#[test]
fn counts_have_a_row_for_every_picture_and_template_zeros_included() {
    let folder = with_frames(2);
    folder.save("frames/frame3.png", &coins().crop(Rect::new(0, 0, 110, 28)).unwrap());
    folder.save("frames/frame4.png", &crate::support::cat());
    folder.save(
        "eye.png",
        &crate::support::cat().crop(Rect::new(135, 85, 50, 50)).unwrap(),
    );
    let outcome = folder.run("match frames -t coin.png -t eye.png --threshold 0.99 --counts");
    outcome.fails_with(&["frame3.png"]);
    let rows = [(1, 1, 0), (2, 1, 0), (4, 0, 1)].map(|(frame, coins, eyes)| {
        format!("frames/frame{frame}.png,0,coin.png,{coins}\nframes/frame{frame}.png,0,eye.png,{eyes}\n")
    });
    assert_eq!(
        outcome.stdout,
        format!("file,page,template,count\n{}", native(&rows.concat()))
    );

    let none = folder.run("match frames/frame1.png -t eye.png --counts --json");
    let rows: serde_json::Value = serde_json::from_str(&none.stdout).unwrap();
    let expected = serde_json::json!([{ "file": "frames/frame1.png", "page": 0, "template": "eye.png", "count": 0 }]);
    assert_eq!((none.status, rows), (1, expected));
}

#[test]
fn folders_and_patterns_take_any_case_and_count_what_they_skip() {
    let folder = with_frames(1);
    let picture = fs::read(folder.path("frames/frame1.png")).unwrap();
    for name in ["UP.PNG", "web.jfif"] {
        fs::write(folder.path("frames").join(name), &picture).unwrap();
    }
    fs::write(folder.path("frames/._frame1.png"), b"\0\x05\x16\x07").unwrap();
    fs::write(folder.path("frames/notes.txt"), "not a picture").unwrap();
    #[cfg(target_os = "linux")]
    fs::write(
        folder
            .path("frames")
            .join(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(
                b"caf\xe9.png",
            )),
        &picture,
    )
    .unwrap();
    let odd_names = usize::from(cfg!(target_os = "linux"));
    for (scenes, rows, note) in [
        ("frames", 3 + odd_names, "2 files are skipped: ._frame1.png, notes.txt"),
        ("'frames/*.png'", 2 + odd_names, "1 file is skipped: ._frame1.png"),
        ("'**/f*1.PNG'", 1, ""),
        ("frames/._frame1.png frames/frame1.png", 1, "1 file is skipped"),
    ] {
        let outcome = folder.run(&format!("match {scenes} -t coin.png --best")).succeeds();
        assert!(
            table(&outcome.stdout).len() == rows && outcome.stderr.contains(note),
            "{scenes}: {outcome:?}"
        );
    }
}

#[test]
fn boxes_corrections_and_the_reference_belong_to_the_scene_that_is_named_first() {
    let folder = with_frames(8);
    for (day, frame) in [("day1", 1), ("day7", 7)] {
        fs::create_dir(folder.path(day)).unwrap();
        fs::copy(
            folder.path(&format!("frames/frame{frame}.png")),
            folder.path(&format!("{day}/a.png")),
        )
        .unwrap();
    }
    for (later, earlier) in [("frames/frame7.png", "frames/frame1.png"), ("day7", "day1")] {
        let rows_of_later = |line: String| {
            let mut rows = table(&folder.run(&line).succeeds().stdout);
            rows.retain(|row| row["file"].starts_with(later));
            rows
        };
        for command in [
            "match --template-box 33,17,41,38 --threshold 0.9 --add 90,60",
            "align -o out.tif",
        ] {
            let alone = rows_of_later(format!("{command} {later}"));
            assert!(!alone.is_empty());
            assert_eq!(
                rows_of_later(format!("{command} {later} {earlier}")),
                alone,
                "{command}"
            );
        }
    }
}
