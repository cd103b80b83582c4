//! The threshold that sets itself. The coins and the real pairs are in `matching`.

use matchlight::SampleType::U8;
use matchlight::{Image, MatchSettings, Rect, Threshold};

use super::COIN;
use crate::support::{Folder, cat, coins, column, gpu, image, noise, table};

fn count(scene: &Image, template: &Image) -> usize {
    let mut settings = MatchSettings::default();
    settings.threshold = Threshold::Auto;
    gpu().find(scene, template, &settings).unwrap().len()
}

#[test]
fn a_loose_box_round_a_small_coin_counts_all_of_them() {
    assert_eq!(count(&coins(), &coins().crop(Rect::new(16, 181, 62, 53)).unwrap()), 24);
}

#[test]
fn a_picture_without_the_thing_counts_none() {
    let folder = Folder::new();
    let sample = |name: &str| {
        folder.run(&format!("sample {name} -o sample.png")).succeeds();
        folder.open("sample.png")
    };
    let (coin, eye) = (
        coins().crop(Rect::new(182, 102, 48, 46)).unwrap(),
        cat().crop(Rect::new(135, 85, 74, 62)).unwrap(),
    );
    let nucleus = sample("nuclei").crop(Rect::new(108, 199, 20, 22)).unwrap();
    let (static_noise, flat) = (noise(U8, [400, 300, 1], 1), image(U8, [400, 300, 1], |_, _, _| 90.0));
    let toolbar = sample("toolbar");
    let pairs = [
        (&cat(), &coin),
        (&toolbar, &coin),
        (&static_noise, &coin),
        (&flat, &coin),
        (&coins(), &eye),
        (&sample("galaxies"), &eye),
        (&static_noise, &nucleus),
        (&cat(), &nucleus),
    ];
    assert_eq!(pairs.map(|(scene, template)| count(scene, template)), [0; 8]);
}

#[test]
fn the_threshold_of_the_boxs_picture_serves_all() {
    let folder = Folder::new();
    folder.run("sample nuclei -o nuclei.png").succeeds();
    let part = folder.open("nuclei.png").crop(Rect::new(0, 0, 256, 100)).unwrap();
    folder.save("part.png", &part);
    let rows = folder
        .run("match nuclei.png part.png --template-box 108,199,20,22 --threshold auto")
        .succeeds()
        .stdout;
    let places = |file: &str| -> Vec<_> {
        let is_inner =
            |row: &&std::collections::HashMap<_, String>| row["file"] == file && row["y"].parse::<i32>().unwrap() < 60;
        let mut places: Vec<_> = table(&rows)
            .iter()
            .filter(is_inner)
            .map(|row| (row["x"].clone(), row["y"].clone()))
            .collect();
        places.sort();
        places
    };
    assert!(places("part.png").len() > 5);
    assert_eq!(places("part.png"), places("nuclei.png"));
}

#[test]
fn a_count_without_a_clear_cut_gives_its_range_and_a_clear_one_does_not() {
    let folder = Folder::new();
    let clear = folder
        .run(&format!("match coins.png {COIN} --threshold auto --counts --ranges"))
        .succeeds();
    assert_eq!(
        clear.stdout,
        "file,page,template,count,at_least,at_most\ncoins.png,0,coins.png,24,24,24\n"
    );
    assert_eq!(clear.stderr, "");

    // Spots that fade into the noise, one after another.
    let grain = noise(U8, [480, 360, 1], 1);
    let fading = image(U8, [480, 360, 1], |x, y, _| {
        let is_spot = (f64::from(x % 40) - 19.5).hypot(f64::from(y % 40) - 19.5) < 7.0;
        grain.value(x, y, 0) / 3.0
            + if is_spot {
                160.0 * 0.965_f64.powi((y / 40 * 12 + x / 40) as i32)
            } else {
                0.0
            }
    });
    folder.save("fading.png", &fading);
    let unclear = folder
        .run("match fading.png --template-box 8,8,24,24 --threshold auto --counts --ranges")
        .succeeds();
    let [least, count, most] = ["at_least", "count", "at_most"].map(|name| column(&unclear.stdout, name)[0]);
    assert!(least < count && count < most, "{unclear:?}");
    assert!(
        unclear.stderr.contains(&format!("uncertain: from {least} to {most}")),
        "{unclear:?}"
    );
}

#[test]
fn a_box_that_finds_only_itself_among_its_likes_says_so() {
    let run = |rect| {
        Folder::new()
            .run(&format!("match coins.png --template-box {rect} --threshold auto"))
            .succeeds()
    };
    let (lone, usual) = (run("315,156,65,62"), run("182,102,48,46"));
    assert!(
        table(&lone.stdout).len() == 1 && lone.stderr.contains("learn from three boxes"),
        "{lone:?}"
    );
    assert_eq!(usual.stderr, "");
}

#[test]
fn a_box_gets_the_automatic_threshold_and_a_file_the_usual_one() {
    let folder = Folder::new();
    let count = |line: &str| table(&folder.run(line).succeeds().stdout).len();
    let coin = coins().crop(Rect::new(182, 102, 48, 46));
    folder.save("coin.png", &coin.unwrap());
    assert_eq!(count(&format!("match coins.png {COIN}")), 24);
    assert_eq!(count(&format!("match coins.png {COIN} --threshold default")), 6);
    assert_eq!(count("match coins.png -t coin.png"), 6);

    let steps = "
        [[step]]\nname = 'coins'\nkind = 'file'\npath = 'coins.png'
        [[step]]\nname = 'coin'\nkind = 'crop'\ninput = 'coins'\nbox = { x = 182, y = 102, width = 48, height = 46 }
        [[step]]\nname = 'count'\nkind = 'match'\ninput = 'coins'\ntemplates = ['coin']";
    for (version, expected) in [(1, 6), (2, 6), (3, 24)] {
        std::fs::write(folder.path("r.toml"), format!("version = {version}{steps}")).unwrap();
        assert_eq!(count("run r.toml"), expected, "version {version}");
    }
}

#[test]
fn a_count_does_not_depend_on_the_other_pictures_or_on_their_order() {
    let folder = Folder::new();
    folder.run("sample nuclei -o nuclei.png").succeeds();
    let (nuclei, mut random) = (folder.open("nuclei.png"), fastrand::Rng::with_seed(1));
    folder.save("nucleus.png", &nuclei.crop(Rect::new(108, 199, 20, 22)).unwrap());
    let mut scenes = vec!["coins.png", "a.png", "b.png", "c.png"];
    for name in &scenes[1..] {
        let part = Rect::new(
            random.u32(..130),
            random.u32(..130),
            random.u32(40..120),
            random.u32(40..120),
        );
        folder.save(name, &nuclei.crop(part).unwrap());
    }
    for template in [
        "-t nucleus.png --threshold auto",
        "-t nuclei.png --template-box 108,199,20,22",
    ] {
        let counts = |scenes: &[&str]| {
            table(
                &folder
                    .run(&format!("match {} {template} --counts --ranges", scenes.join(" ")))
                    .stdout,
            )
        };
        for _ in 0..3 {
            random.shuffle(&mut scenes);
            let alone: Vec<_> = scenes.iter().flat_map(|scene| counts(&[scene])).collect();
            assert_eq!(
                alone.iter().filter(|row| row["count"] != "0").count(),
                3,
                "{template}: {alone:?}"
            );
            assert_eq!(counts(&scenes), alone, "{template}");
        }
    }
}

#[test]
fn a_template_of_few_pixels_finds_no_crowd_of_chance_matches() {
    assert_eq!(count(&cat(), &cat().crop(Rect::new(165, 108, 12, 12)).unwrap()), 1);
    let folder = Folder::new();
    folder.save("row.png", &coins().crop(Rect::new(0, 88, 384, 69)).unwrap());
    let rows = folder
        .run("match row.png --template-box 182,14,48,46 --scales 0.1:1.2 --threshold 0.8")
        .succeeds()
        .stdout;
    let widths = column(&rows, "width");
    assert!(widths.len() >= 4 && widths.iter().all(|&width| width > 30.0), "{rows}");
}

#[test]
fn the_range_allows_for_things_that_touch() {
    // Twenty discs lie alone, and twelve more in pairs that overlap so far that each pair is one peak.
    let lone = (0..20).map(|index| [20 + index % 10 * 23, 20 + index / 10 * 40]);
    let paired = (0..12).map(|index| [24 + index / 2 * 38 + index % 2 * 7, 100]);
    let places: Vec<_> = lone.chain(paired).map(|place| place.map(f64::from)).collect();
    let grain = noise(U8, [250, 125, 1], 1);
    let discs = image(U8, [250, 125, 1], |x, y, _| {
        let is_disc = places
            .iter()
            .any(|at| (at[0] - f64::from(x)).hypot(at[1] - f64::from(y)) < 9.0);
        grain.value(x, y, 0) / 2.5 + if is_disc { 140.0 } else { 0.0 }
    });
    let folder = Folder::new();
    folder.save("discs.png", &discs);
    let counts = folder
        .run("match discs.png --template-box 8,8,25,25 --counts --ranges")
        .succeeds()
        .stdout;
    let [count, most] = ["count", "at_most"].map(|name| column(&counts, name)[0]);
    assert!(count == 26.0 && most >= 32.0, "{counts}");
}
