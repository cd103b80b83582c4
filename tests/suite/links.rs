//! Each frame's objects, linked into tracks by the command line and the library.

use std::collections::HashSet;
use std::fs;

use matchlight::{MatchSettings, Rect, TrackSummary};

use crate::support::{Folder, column, gpu, table};
use crate::tracking::{film, script};

const BOX: &str = "--template-box 32,52,17,17";

/// One spot goes 5 pixels a frame and is dark in frame 2. One divides in frame 3, and one enters in frame 4.
fn movie() -> Folder {
    let place = |spot: u32, t: f64| match spot {
        0 => (t != 2.0).then_some([40.0 + 3.0 * t, 60.0 + 4.0 * t]),
        1 => Some([if t < 3.0 { 140.0 } else { 133.0 - t }, 50.0]),
        2 => (t >= 3.0).then_some([147.0 + t, 50.0]),
        _ => (t >= 4.0).then_some([234.0 - t, 110.0]),
    };
    let folder = film(&script(6, 4, place), 1, |_, _| 50.0);
    folder
        .run("convert 'f*.png' --all-pages -o movie.tif --pixel-size 0.5um")
        .succeeds();
    folder
}

fn cells(rows: &str, name: &str) -> Vec<String> {
    table(rows).into_iter().map(|row| row[name].clone()).collect()
}

#[test]
fn tracks_begin_end_bridge_gaps_and_divide_whatever_finds_their_objects() {
    let folder = movie();
    for line in [
        format!("match movie.tif {BOX}"),
        format!("match movie.tif {BOX} --learn"),
        format!("match movie.tif {BOX} --method sqdiff-normed --threshold 0.05"),
        "blobs movie.tif --threshold 75".into(),
    ] {
        let rows = folder.run(&format!("{line} --track-all")).succeeds().stdout;
        let plain = folder.run(&line).succeeds().stdout;
        assert_eq!(column(&rows, "center_x"), column(&plain, "center_x"), "{line}");
        assert!(rows.lines().next().unwrap().ends_with(",parent"), "{line}");
        let summary = folder.run(&format!("{line} --track-all --summary")).succeeds().stdout;
        let tracks = table(&summary);
        let parent_ends = |parent: &str| {
            tracks
                .iter()
                .find(|row| row["track"] == parent)
                .map(|row| &row["last_frame"])
        };
        let mut courses: Vec<_> = tracks
            .iter()
            .map(|row| {
                let [first, last, points] = ["first_frame", "last_frame", "points"].map(|name| &row[name]);
                format!(
                    "{first}-{last} in {points} after {}",
                    parent_ends(&row["parent"]).map_or("none", String::as_str)
                )
            })
            .collect();
        courses.sort();
        let expected = [
            "0-2 in 3 after none",
            "0-5 in 5 after none",
            "3-5 in 3 after 2",
            "3-5 in 3 after 2",
        ];
        assert_eq!(courses, [&expected[..], &["4-5 in 2 after none"]].concat(), "{line}");
    }
}

#[test]
fn a_summary_is_in_the_files_units_and_the_librarys_is_the_same() {
    let folder = movie();
    let summary = folder
        .run(&format!("match movie.tif {BOX} --track-all --summary"))
        .succeeds()
        .stdout;
    let header = "file,page,template,track,parent,first_frame,last_frame,points,duration,path_length,displacement,\
                  mean_speed,unit,time_unit";
    assert!(
        summary.starts_with(header) && summary.lines().nth(1).unwrap().ends_with(",µm,frame"),
        "{summary}"
    );
    for (name, expected) in [
        ("duration", 5.0),
        ("path_length", 12.5),
        ("displacement", 12.5),
        ("mean_speed", 2.5),
    ] {
        assert!((column(&summary, name)[0] - expected).abs() < 0.1, "{name}: {summary}");
    }
    let template = folder.open("f0.png").crop(Rect::new(32, 52, 17, 17)).unwrap();
    let mut settings = MatchSettings::default();
    settings.track_all = true;
    let frames = gpu().find_in_frames(&[folder.path("movie.tif")], &[&template], &settings);
    let frames: Vec<_> = frames.unwrap().map(Result::unwrap).collect();
    let lengths = TrackSummary::of(&frames).into_iter().map(|track| track.path_length);
    let errors: Vec<_> = lengths
        .zip(column(&summary, "path_length"))
        .map(|(a, b)| (a - b).abs())
        .collect();
    assert!(
        errors.len() == 5 && errors.iter().all(|&error| error < 1e-4),
        "{errors:?}"
    );
    let refused = folder.run(&format!("match movie.tif {BOX} --summary"));
    assert!(
        refused.status == 2 && refused.stderr.contains("nothing is tracked"),
        "{refused:?}"
    );
}

#[test]
fn each_stack_is_a_movie_of_its_own() {
    let folder = movie();
    fs::copy(folder.path("movie.tif"), folder.path("other.tif")).unwrap();
    for flag in ["--track-all", "--track"] {
        let line = format!("match movie.tif other.tif {BOX} {flag} --pixel-size file");
        let rows = folder.run(&line).succeeds().stdout;
        for name in ["status", "center_x", "distance"] {
            let all = cells(&rows, name);
            assert_eq!(all[..all.len() / 2], all[all.len() / 2..], "{flag}: {name}");
        }
        let numbers = cells(&folder.run(&format!("{line} --summary")).succeeds().stdout, "track");
        assert_eq!(numbers[..numbers.len() / 2], numbers[numbers.len() / 2..], "{flag}");
    }
}

#[test]
fn corrections_count_and_labels_have_the_tracks_numbers() {
    let folder = movie();
    let line = format!("match movie.tif {BOX} --track-all --remove 140,50 --summary");
    let starts = column(&folder.run(&line).succeeds().stdout, "first_frame");
    assert_eq!(starts, [0.0, 1.0, 3.0, 3.0, 4.0]);
    let rows = folder
        .run("blobs 'f*.png' --threshold 110 --track-all --labels labels/")
        .succeeds()
        .stdout;
    let last = folder.open("labels/f5-labels.tif");
    let rows: Vec<_> = table(&rows).into_iter().filter(|row| row["file"] == "f5.png").collect();
    let number = |row: &std::collections::HashMap<String, String>| {
        let [x, y, track, area] =
            ["center_x", "center_y", "track", "area"].map(|name| row[name].parse::<f64>().unwrap());
        assert_eq!(last.value(x.round() as u32, y.round() as u32, 0), track);
        assert_eq!(last.values().filter(|&value| value == track).count() as f64, area);
        track as u32
    };
    assert_eq!(rows.iter().map(number).collect::<HashSet<_>>().len(), 4);
}
