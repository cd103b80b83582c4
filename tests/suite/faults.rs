//! Huge inputs, and a machine that lets us down.

use std::fs;
use std::process::Command;

use matchlight::SampleType::U8;
use matchlight::{ErrorKind, FilterSettings, MatchSettings, Rect};

use crate::support::{Device, Folder, Outcome, coins, noise};

/// Runs the binary from a shell, after `setup`.
fn run_after(folder: &Folder, setup: &str, line: &str) -> std::process::Output {
    let binary = folder.command([""; 0]).get_program().to_owned();
    Command::new("sh")
        .args(["-c", &format!("{setup}; exec \"$0\" {line}")])
        .arg(binary)
        .current_dir(folder.path(""))
        .output()
        .unwrap()
}

#[cfg(target_os = "linux")]
#[test]
fn broken_files_are_refused_under_a_memory_cap() {
    let folder = Folder::new();
    let npy = |shape: &str| {
        [
            b"\x93NUMPY\x01\x00\x76\x00".to_vec(),
            format!(
                "{:117}\n",
                format!("{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}, }}")
            )
            .into_bytes(),
        ]
        .concat()
    };
    let bmp = [
        &b"BM\0\0\0\0\0\0\0\0\x36\0\0\0\x28\0\0\0"[..],
        &16_000_u32.to_le_bytes(),
        &16_000_u32.to_le_bytes(),
        b"\x01\0\x18\0",
        &[0; 40],
    ]
    .concat();
    let files = [
        Vec::new(),
        npy("(16000, 16000)"),
        npy("(99999999999, 99999999999)"),
        bmp,
        b"P6 16000 16000 65535\n..".to_vec(),
        b"GIF89a\xff\x7f\xff\x7f\0\0\0".to_vec(),
        fs::read(folder.path("coins.png")).unwrap()[..3000].to_vec(),
        b"a\nb\n1 0 0 0\n4000 1 0 0\n4000 0 1 0\n4000 0 0 1\n1 1 0 0 0\n1".to_vec(),
    ];
    for (index, bytes) in files.iter().enumerate() {
        fs::write(folder.path("broken"), bytes).unwrap();
        let output = run_after(&folder, "ulimit -v 1048576; ulimit -t 2", "info broken");
        assert!(
            output.status.code() == Some(2) && output.stderr.starts_with(b"error: cannot read broken"),
            "{index}: {output:?}"
        );
    }
}

#[cfg(unix)]
#[test]
fn a_save_that_is_refused_or_killed_part_way_leaves_the_old_file() {
    let folder = Folder::new();
    fs::write(folder.path("out.tif"), "old").unwrap();
    // A limit on file size fails a write as a full disk does or, if its signal is not ignored, kills the process.
    let refused = run_after(&folder, "trap '' XFSZ; ulimit -f 8", "convert coins.png -o out.tif");
    assert!(
        refused.status.code() == Some(2) && refused.stderr.starts_with(b"error: cannot write out.tif"),
        "{refused:?}"
    );
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
    assert_eq!(
        run_after(&folder, "ulimit -c 0; ulimit -f 8", "convert coins.png -o out.tif")
            .status
            .code(),
        None
    );
    assert_eq!(fs::read_to_string(folder.path("out.tif")).unwrap(), "old");
    folder
        .run("convert coins.png -o nowhere/out.tif")
        .fails_with(&["cannot write", "no such file or folder"]);
}

#[cfg(unix)]
#[test]
fn a_read_only_folder_keeps_its_file() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;
    let folder = Folder::new();
    fs::write(folder.path("out.tif"), "old").unwrap();
    fs::copy(folder.command([""; 0]).get_program(), folder.path("matchlight")).unwrap();
    fs::set_permissions(folder.path(""), fs::Permissions::from_mode(0o555)).unwrap();
    let mut command = Command::new("sh");
    // Another thread's child may hold the fresh copy open for a moment.
    command
        .args([
            "-c",
            "until ./matchlight --version; do sleep 1; done; exec ./matchlight convert coins.png -o out.tif",
        ])
        .current_dir(folder.path(""));
    if fs::metadata(folder.path("")).unwrap().uid() == 0 {
        // Permissions do not bind the superuser.
        command.uid(65_534);
    }
    let outcome = Outcome::of(&mut command);
    fs::set_permissions(folder.path(""), fs::Permissions::from_mode(0o755)).unwrap();
    outcome.fails_with(&["permission denied"]);
    assert_eq!(fs::read_to_string(folder.path("out.tif")).unwrap(), "old");
}

#[cfg(target_os = "linux")]
#[test]
fn a_video_given_as_a_recipe_or_as_points_is_refused_at_once() {
    let folder = Folder::new();
    for (mebibytes, words) in [
        (2500, ["limit of 1024 MiB", "limit of 256 MiB"]),
        (200, ["not text"; 2]),
    ] {
        let mut video = fs::File::create(folder.path("video.mp4")).unwrap();
        std::io::Write::write_all(&mut video, b"\0\0\0\x18ftypmp42").unwrap();
        video.set_len(mebibytes << 20).unwrap();
        for (line, word) in ["run video.mp4", "orbital --points video.mp4"].into_iter().zip(words) {
            let output = run_after(&folder, "ulimit -v 524288", line);
            assert!(
                output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains(word),
                "{output:?}"
            );
        }
    }
    fs::write(folder.path("table.csv"), "1,2,3\n".repeat(3_000_000)).unwrap();
    folder.run("run table.csv").fails_with(&["limit of 16 MiB"]);
}

#[test]
fn a_lost_device_gives_a_message() {
    let (host, coins) = (Device::open(), coins());
    assert_eq!(
        host.gpu.find(&coins, &coins, &MatchSettings::default()).unwrap().len(),
        1
    );
    host.lose_device();
    for _ in 0..2 {
        let error = host.gpu.find(&coins, &coins, &MatchSettings::default()).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Gpu && error.to_string().contains("stopped answering"),
            "{error}"
        );
    }
}

#[test]
fn ten_thousand_changes_leave_memory_flat() {
    let (host, source, mut random) = (Device::open(), noise(U8, [96, 96, 1], 1), fastrand::Rng::with_seed(1));
    let mut peaks = [0; 2];
    for change in 0..10_000 {
        let scene = source
            .crop(Rect::new(0, 0, random.u32(12..96), random.u32(12..96)))
            .unwrap();
        if change % 8 == 0 {
            let template = scene
                .crop(Rect::new(1, 2, random.u32(5..10), random.u32(5..10)))
                .unwrap();
            assert_eq!(
                host.gpu.find(&scene, &template, &MatchSettings::default()).unwrap()[0].y,
                2
            );
        } else {
            let mut settings = FilterSettings::default();
            (settings.size, settings.percentile) = (random.u32(..2) * 2 + 1, f64::from(random.u32(..3)) * 50.0);
            host.gpu.filter(&scene, &settings).unwrap();
        }
        peaks[usize::from(change >= 1000)] = peaks[usize::from(change >= 1000)].max(host.memory());
    }
    assert!(peaks[1] <= peaks[0] + peaks[0] / 4, "{peaks:?}");
}
