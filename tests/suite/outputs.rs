//! Where output may go, and batches that meet trouble on the way.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use matchlight::Rect;
use matchlight::SampleType::F32;

use crate::support::{Folder, coins, noise};

const RECIPE: &str = r#"version = 1
    scene = "photo"
    frames = ["frames"]
    step = [
        { name = "photo", kind = "file", path = "coins.png" },
        { name = "coin", kind = "crop", input = "photo", box = { x = 80, y = 37, width = 41, height = 38 } },
        { name = "count", kind = "match", input = "photo", templates = ["coin"] },
    ]"#;

fn with_frames(count: u32) -> Folder {
    let (folder, frame) = (Folder::new(), coins().crop(Rect::new(60, 20, 80, 70)).unwrap());
    fs::create_dir(folder.path("frames")).unwrap();
    for index in 0..count {
        folder.save(&format!("frames/{index}.png"), &frame);
    }
    fs::write(folder.path("recipe.toml"), RECIPE).unwrap();
    folder
}

fn files_in(folder: &Folder, name: &str) -> usize {
    fs::read_dir(folder.path(name)).unwrap().count()
}

#[cfg(unix)]
#[test]
fn no_output_overwrites_an_input_through_a_link_or_a_recipe() {
    let folder = with_frames(2);
    for (target, link) in [
        ("coins.png", "link.png"),
        ("recipe.toml", "recipe.png"),
        ("frames", "there"),
    ] {
        std::os::unix::fs::symlink(target, folder.path(link)).unwrap();
    }
    let contents = || ["coins.png", "recipe.toml", "frames/1.png"].map(|name| fs::read(folder.path(name)).unwrap());
    let before = contents();
    for line in [
        "convert coins.png -o ./coins.png",
        "convert coins.png -o link.png",
        "filter link.png --op min --size 3 -o coins.png",
        "math a a=coins.png -o frames/../coins.png",
        "match coins.png --template-box 1,1,9,9 --annotate coins.png",
        "run recipe.toml coins.png --annotate recipe.png",
        "run recipe.toml coins.png -o there/1.png",
        #[cfg(feature = "gui")]
        "screenshot recipe.toml -o coins.png",
        #[cfg(feature = "gui")]
        "screenshot frames -o there/1.png",
    ] {
        folder.run(line).fails_with(&["also an input"]);
    }
    assert!(contents() == before);
}

#[cfg(unix)]
#[test]
fn two_outputs_cannot_share_a_file_and_a_read_only_one_is_kept() {
    let folder = Folder::new();
    std::os::unix::fs::symlink("out.png", folder.path("link.png")).unwrap();
    for second in ["./out.png", "link.png"] {
        let line = format!("match coins.png --template-box 1,1,9,9 --map out.png --annotate {second}");
        folder.run(&line).fails_with(&["another output goes there"]);
    }
    fs::write(folder.path("kept.png"), "old").unwrap();
    fs::set_permissions(
        folder.path("kept.png"),
        std::os::unix::fs::PermissionsExt::from_mode(0o444),
    )
    .unwrap();
    folder
        .run("convert coins.png -o kept.png")
        .fails_with(&["kept.png", "read-only"]);
    assert!(coins().save(folder.path("kept.png")).is_err());
    assert_eq!(fs::read_to_string(folder.path("kept.png")).unwrap(), "old");
}

#[test]
fn every_picture_is_saved_though_nobody_reads_the_rows() {
    let folder = with_frames(200);
    let mut child = folder
        .command(["run", "recipe.toml", "--annotate", "out"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    BufReader::new(child.stdout.take().unwrap())
        .read_line(&mut String::new())
        .unwrap();
    assert_eq!((child.wait().unwrap().code(), files_in(&folder, "out")), (Some(0), 200));
}

#[cfg(unix)]
#[test]
fn a_failed_write_is_reported_and_the_rest_are_saved() {
    let folder = with_frames(4);
    fs::create_dir_all(folder.path("out/2-matches.png")).unwrap();
    // The name passes the limit only with the output's suffix, so nothing is wrong until it is written.
    fs::rename(
        folder.path("frames/1.png"),
        folder.path(&format!("frames/1{}.png", "x".repeat(248))),
    )
    .unwrap();
    let outcome = folder.run("run recipe.toml --annotate out");
    outcome.fails_with(&[
        "cannot write out/1xxx",
        "2-matches.png: it is a folder",
        "2 of 4 frames failed",
    ]);
    assert!(folder.path("out/3-matches.png").is_file() && outcome.stdout.lines().count() == 5);
}

#[cfg(unix)]
#[test]
fn an_interrupted_save_leaves_no_temporary_file() {
    let folder = Folder::new();
    folder.save("large.npy", &noise(F32, [2000, 1500, 3], 1));
    fs::create_dir(folder.path("out")).unwrap();
    let mut child = folder
        .command(["convert", "large.npy", "-o", "out/large.jpg"])
        .spawn()
        .unwrap();
    while files_in(&folder, "out") == 0 {
        std::thread::yield_now();
    }
    assert!(
        std::process::Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    let status = child.wait().unwrap().code();
    // A save that was quicker than the signal leaves its whole file.
    assert!(
        matches!(
            (status, folder.path("out/large.jpg").exists()),
            (Some(130), _) | (Some(0), true)
        ),
        "{status:?}"
    );
    assert_eq!(
        files_in(&folder, "out"),
        usize::from(folder.path("out/large.jpg").exists())
    );
}

#[cfg(windows)]
#[test]
fn a_file_that_is_open_elsewhere_is_replaced_once_it_is_closed_and_kept_until_then() {
    use std::os::windows::fs::OpenOptionsExt;
    const SHARED_FOR_READING: u32 = 1;

    let folder = Folder::new();
    fs::create_dir(folder.path("out")).unwrap();
    let path = folder.path("out/a.png");
    fs::write(&path, "old").unwrap();
    let open = fs::File::options()
        .read(true)
        .share_mode(SHARED_FOR_READING)
        .open(&path)
        .unwrap();
    folder
        .run("convert coins.png -o out/a.png")
        .fails_with(&["a.png", "open in another program"]);
    assert_eq!(
        (fs::read(&path).unwrap(), files_in(&folder, "out")),
        (b"old".to_vec(), 1)
    );

    let saving = std::thread::spawn(move || coins().save(path));
    while files_in(&folder, "out") == 1 && !saving.is_finished() {
        std::thread::yield_now();
    }
    std::thread::sleep(std::time::Duration::from_millis(200));
    drop(open);
    saving.join().unwrap().unwrap();
    assert_eq!(folder.open("out/a.png"), coins());
}

#[test]
fn a_path_may_be_longer_than_windows_once_allowed() {
    let (folder, deep) = (Folder::new(), "a long name for a folder/".repeat(12));
    fs::create_dir_all(folder.path(&deep)).unwrap();
    folder.run(&format!("convert coins.png -o '{deep}a.png'")).succeeds();
    assert_eq!(folder.open(&format!("{deep}a.png")), coins());
}
