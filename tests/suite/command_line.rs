//! The binary, as a script would use it.

use std::fs;

use matchlight::{MatchSettings, Rect, SampleType};

use crate::support::{Folder, Outcome, coins, gpu, image, shape, table};

const COIN: Rect = Rect::new(80, 37, 41, 38);

fn with_coin() -> Folder {
    let folder = Folder::new();
    folder.save("coin.png", &coins().crop(COIN).unwrap());
    folder
}

#[test]
fn match_gives_the_numbers_of_the_library() {
    let folder = with_coin();
    let outcome = folder
        .run("match coins.png -t coin.png --map map.npy --annotate boxes.png")
        .succeeds();
    let expected = gpu()
        .search(&coins(), &coins().crop(COIN).unwrap(), None, &MatchSettings::default())
        .unwrap();
    let lines: Vec<_> = outcome.stdout.lines().collect();
    assert_eq!(
        lines[0],
        "file,page,template,x,y,width,height,score,center_x,center_y,angle,scale"
    );
    assert_eq!(lines[1], "coins.png,0,coin.png,80,37,41,38,1,100,55.5,0,1");
    let scores: Vec<f32> = table(&outcome.stdout)
        .iter()
        .map(|row| row["score"].parse().unwrap())
        .collect();
    assert_eq!(
        scores,
        expected.matches.iter().map(|found| found.score).collect::<Vec<_>>()
    );
    assert_eq!(folder.open("map.npy"), expected.scores);
    let boxes = folder.open("boxes.png");
    assert_eq!(
        (shape(&boxes), boxes.value(80, 37, 1), boxes.value(81, 38, 1)),
        ([384, 303, 3], 180.0, coins().value(81, 38, 0))
    );
}

#[test]
fn a_box_cuts_the_template_and_json_holds_the_rows() {
    let outcome = Folder::new()
        .run("match coins.png --template-box 80,37,41,38 --method sqdiff --json --map map.png")
        .succeeds();
    let rows: serde_json::Value = serde_json::from_str(&outcome.stdout).unwrap();
    assert_eq!(
        (rows.as_array().unwrap().len(), &rows[0]["x"], &rows[0]["score"]),
        (1, &80.into(), &0.0.into())
    );
    assert!(outcome.stderr.contains("colour-mapped"), "{outcome:?}");
}

#[test]
fn no_match_exits_with_one_and_names_the_best_place() {
    let folder = with_coin();
    let outcome = folder.run("match coins.png -t coin.png --region 200,150,180,150 --threshold 0.99");
    assert_eq!((outcome.status, outcome.stdout.lines().count()), (1, 1));
    let best = &table(
        &folder
            .run("match coins.png -t coin.png --region 200,150,180,150 --best")
            .succeeds()
            .stdout,
    )[0];
    assert!(
        outcome.stderr.contains(&format!("at {},{}", best["x"], best["y"])),
        "{outcome:?}"
    );
    folder.save("flat.png", &image(SampleType::U8, [9, 9, 1], |_, _, _| 7.0));
    let outcome = folder.run("match coins.png -t flat.png");
    assert!(outcome.status == 1 && outcome.stderr.contains("flat"), "{outcome:?}");
}

#[test]
fn mistakes_exit_with_two_and_say_what_to_do() {
    let folder = with_coin();
    fs::write(folder.path("notes.png"), "not a picture").unwrap();
    folder
        .run("match coin.png -t coins.png")
        .fails_with(&["larger than the scene", "Swap"]);
    folder
        .run("match gone.png -t coin.png")
        .fails_with(&["gone.png", "Check the path"]);
    folder
        .run("match coins.png -t notes.png")
        .fails_with(&["notes.png", "Save it as PNG"]);
    folder
        .run("match coins.png -t coin.png --mask coins.png")
        .fails_with(&["mask is 384×303", "41×38"]);
    folder
        .run("match coins.png --template-box 380,0,9,9")
        .fails_with(&["reaches outside", "384×303"]);
    folder
        .run("match coins.png -t coin.png --overlap 2")
        .fails_with(&["0 to 1"]);
    folder
        .run("match coins.png -t coin.png --threshold nan")
        .fails_with(&["not a threshold"]);
    folder
        .run("match coins.png -t coin.png --map map.xyz")
        .fails_with(&["map.xyz", ".npy"]);
    folder
        .run("match coins.png -t coin.png --annotate ./coins.png")
        .fails_with(&["also an input"]);
    folder.run("bench nothing").fails_with(&["match-1080p-t16"]);
    assert_eq!(folder.open("coins.png"), coins());
}

#[test]
fn a_missing_adapter_says_what_to_install() {
    let folder = with_coin();
    let mut command = folder.command(["match", "coins.png", "-t", "coin.png"]);
    let advice = if cfg!(target_os = "linux") {
        "mesa-vulkan-drivers"
    } else {
        "graphics driver"
    };
    Outcome::of(command.env("WGPU_BACKEND", "noop")).fails_with(&["no graphics adapter", advice]);
}

#[test]
fn a_name_that_looks_like_a_formula_stays_text() {
    // Windows has no quotes in its names.
    let name = if cfg!(windows) { "=1+1,x.png" } else { "=1+1,\"x\".png" };
    let folder = with_coin();
    folder.save(name, &coins());
    let run = |extra: &[&str]| {
        Outcome::of(folder.command(["match", name, "-t", "coin.png"]).args(extra))
            .succeeds()
            .stdout
    };
    assert_eq!(table(&run(&[]))[0]["file"], format!("./{name}"));
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&run(&["--json"])).unwrap()[0]["file"],
        name
    );
    folder.save("=coin.png", &coins().crop(COIN).unwrap());
    for (flags, kind) in [
        ("-t =coin.png", "./=coin.png"),
        ("--template-box=+ve=80,37,41,38", "'+ve"),
    ] {
        let rows = table(
            &folder
                .run(&format!("match coins.png {flags} --counts"))
                .succeeds()
                .stdout,
        );
        assert_eq!(rows[0]["template"], kind);
    }
}

#[test]
fn info_describes_the_adapter_and_files() {
    let folder = Folder::new();
    let adapter = folder.run("info").succeeds().stdout;
    assert!(
        adapter.contains(gpu().name()) && adapter.contains("packed, direct, fft"),
        "{adapter}"
    );
    assert!(
        folder
            .run("info coins.png")
            .succeeds()
            .stdout
            .starts_with("size: 384x303\nchannels: 1\ntype: u8\n")
    );
}

#[test]
fn bench_prints_a_row_for_each_case() {
    let outcome = Folder::new()
        .run("bench match-320x200-t16-packed match-320x200-rgb-t24x9-u16-mask-fft")
        .succeeds();
    assert!(outcome.stdout.starts_with("case,path,gpu_us,wall_us\n"));
    assert_eq!(
        table(&outcome.stdout)
            .iter()
            .map(|row| &*row["path"])
            .collect::<Vec<_>>(),
        ["packed", "fft"]
    );
}

#[test]
fn what_wgpu_has_to_say_reaches_the_log() {
    let folder = Folder::new();
    assert!(!folder.run("info").succeeds().stderr.contains("wgpu"));
    let outcome = Outcome::of(folder.command(["info"]).env("MATCHLIGHT_LOG", "wgpu=debug")).succeeds();
    assert!(outcome.stderr.contains("wgpu_"), "{outcome:?}");
}

#[test]
fn a_command_that_fails_leaves_the_saved_recipe_as_it_was() {
    let folder = with_coin();
    let save = |arguments: &str| folder.run(&format!("match {arguments} --save-recipe r.toml"));
    save("coins.png -t coin.png").succeeds();
    let good = fs::read(folder.path("r.toml")).unwrap();
    for mistyped in [
        "coinz.png -t coin.png",
        "coins.png coinz.png -t coin.png",
        "coins.png -t coim.png",
        "coins.png --template-box 800,37,41,38",
        "coins.png -t coin.png --add 900,20",
    ] {
        save(mistyped).fails_with(&["r.toml was not written"]);
        assert_eq!(fs::read(folder.path("r.toml")).unwrap(), good, "{mistyped}");
    }
    // A search that finds nothing has run all the same.
    assert_eq!(save("coins.png -t coin.png --threshold 1.5").status, 1);
    assert_ne!(fs::read(folder.path("r.toml")).unwrap(), good);
}
