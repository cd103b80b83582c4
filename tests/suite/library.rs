//! Recipes, prepared templates and cancelling, as a program would use them.

use std::error::Error as _;
use std::fmt::Write;
use std::fs;

use matchlight::SampleType::U8;
use matchlight::{Cancel, ErrorKind, Image, MatchSettings, Recipe, Rect, Span, Threshold};

use crate::support::{Device, Folder, coins, column, gpu, image, noise, small_gpu};

const COIN: Rect = Rect::new(80, 37, 41, 38);

#[test]
fn a_saved_recipe_gives_the_rows_and_images_of_run() {
    let folder = Folder::new();
    fs::create_dir(folder.path("work")).unwrap();
    fs::write(
        folder.path("work/recipe.toml"),
        include_str!("../recipes/version-1.toml"),
    )
    .unwrap();
    folder.save("moved.png", &coins().crop(Rect::new(4, 3, 380, 300)).unwrap());
    let recipe = Recipe::open(folder.path("work/recipe.toml")).unwrap();
    for (frames, line) in [
        (gpu().run(&recipe), "run work/recipe.toml -o slice.npy"),
        (
            gpu().run_on(&recipe, &[folder.path("moved.png")]),
            "run work/recipe.toml moved.png",
        ),
    ] {
        let scores: Vec<_> = frames
            .unwrap()
            .flat_map(|frame| frame.unwrap().matches)
            .map(|found| found.score)
            .collect();
        let printed = column(&folder.run(line).succeeds().stdout, "score");
        assert_eq!(
            (scores.len(), scores),
            (20, printed.into_iter().map(|score| score as f32).collect())
        );
    }
    assert_eq!(gpu().run_step(&recipe, "slice").unwrap(), folder.open("slice.npy"));
    assert!(
        gpu()
            .run_step(&recipe, "nothing")
            .unwrap_err()
            .to_string()
            .contains("no step `nothing`")
    );
}

#[test]
fn masks_several_templates_and_frames_go_in_one_search() {
    let (folder, coins) = (Folder::new(), coins());
    let places = [COIN, Rect::new(313, 152, 68, 68)];
    // Each template is spoilt where its own mask leaves it out.
    let templates = places.map(|place| {
        let is_spoilt = |x: u32, y: u32| if place == COIN { x < 12 } else { y < 20 };
        let shape = [place.width, place.height, 1];
        let spoilt = image(U8, shape, |x, y, _| {
            if is_spoilt(x, y) {
                255.0
            } else {
                coins.value(place.x + x, place.y + y, 0)
            }
        });
        gpu()
            .prepare(&spoilt, Some(&image(U8, shape, |x, y, _| f64::from(!is_spoilt(x, y)))))
            .unwrap()
    });
    let templates = [&templates[0], &templates[1]];
    let mut settings = MatchSettings::default();
    settings.threshold = Threshold::Score(0.9999);
    let seen = |matches: &[matchlight::Match]| {
        let mut seen: Vec<_> = matches.iter().map(|found| (found.template, found.x)).collect();
        seen.sort_unstable();
        seen
    };
    let scene = gpu().keep(&coins).unwrap();
    assert_eq!(
        seen(&gpu().find_prepared(&scene, &templates, &settings).unwrap().matches),
        [(0, 80), (1, 313)]
    );

    folder.save("moved.png", &coins.crop(Rect::new(3, 0, 381, 300)).unwrap());
    let frames = gpu()
        .find_prepared_in_frames(&[folder.path("")], &templates, &settings)
        .unwrap();
    let found: Vec<_> = frames.map(|frame| seen(&frame.unwrap().matches)).collect();
    assert_eq!(found, [[(0, 80), (1, 313)], [(0, 77), (1, 310)]]);
    assert!(
        small_gpu()
            .find_prepared(&scene, &templates, &settings)
            .unwrap_err()
            .to_string()
            .contains("another `Gpu`")
    );
}

#[test]
fn cancelling_ends_a_scan_and_a_long_call_and_spares_other_clones() {
    let (folder, cancel, coin) = (Folder::new(), Cancel::new(), coins().crop(COIN).unwrap());
    let cancellable = gpu().cancelled_by(&cancel);
    let mut frames = cancellable
        .find_in_frames(&vec![folder.path("coins.png"); 9], &[&coin], &MatchSettings::default())
        .unwrap();
    assert!(frames.next().unwrap().is_ok());

    let mut endless = MatchSettings::default();
    (endless.angles, endless.scales, endless.exhaustive) =
        (Some(Span::new(-180.0, 180.0)), Some(Span::new(0.5, 2.0)), true);
    let outcome = std::thread::scope(|scope| {
        let call = scope.spawn(|| cancellable.find(&noise(U8, [900, 900, 1], 1), &coin, &endless));
        std::thread::sleep(std::time::Duration::from_millis(150));
        cancel.cancel();
        call.join().unwrap()
    });
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(
        frames.map(|frame| frame.unwrap_err().kind()).collect::<Vec<_>>(),
        [ErrorKind::Cancelled]
    );
    assert_eq!(gpu().find(&coins(), &coin, &MatchSettings::default()).unwrap()[0].x, 80);
}

#[test]
fn a_setting_that_cannot_apply_gets_a_note() {
    let (folder, mut settings) = (Folder::new(), MatchSettings::default());
    (settings.exhaustive, settings.track) = (true, true);
    let notes = gpu()
        .search(&coins(), &coins().crop(COIN).unwrap(), None, &settings)
        .unwrap()
        .notes;
    assert!(
        notes.len() == 2 && notes[0].contains("exhaustive") && notes[1].contains("tracking"),
        "{notes:?}"
    );
    folder.save("ring.png", &image(U8, [3, 3, 1], |x, y, _| f64::from((x, y) != (1, 1))));
    for (line, word) in [
        (
            "match coins.png --template-box 80,37,41,38 --angles -2:2 --path fft",
            "fft path is not used",
        ),
        (
            "match coins.png --template-box 80,37,41,38 --track --max 5",
            "maximum has no effect",
        ),
        (
            "filter coins.png --op min --shape ring.png --size 9 -o out.png",
            "its own size",
        ),
        ("orbital --repr spline --lmax 3 --size 8x8 -o out.tif", "lmax"),
        ("orbital --band 0:2 --size 8x8 -o out.tif", "only a density"),
    ] {
        let outcome = folder.run(line).succeeds();
        assert!(outcome.stderr.contains(word), "{line}: {outcome:?}");
    }
}

#[test]
fn the_shell_and_the_library_tell_roles_by_size_and_say_why_a_match_failed() {
    let folder = Folder::new();
    for name in ["toolbar", "icon"] {
        folder.run(&format!("sample {name} -o {name}.png")).succeeds();
    }
    folder.save(
        "toolbar.png",
        &folder.open("toolbar.png").crop(Rect::new(240, 0, 160, 80)).unwrap(),
    );
    let outcome = folder.run("match icon.png toolbar.png --explain");
    assert!(
        outcome.status == 1 && outcome.stderr.contains("looking for icon.png"),
        "{outcome:?}"
    );
    assert!(
        outcome.stderr.contains("It matches at 200%. Add --scales 1.8:2.2."),
        "{outcome:?}"
    );
    folder
        .run("match coins.png coins.png")
        .fails_with(&["no template", "-t"]);
    let suggestion = gpu().suggest(
        &folder.open("toolbar.png"),
        &folder.open("icon.png"),
        &MatchSettings::default(),
    );
    assert_eq!(suggestion.unwrap().unwrap().to_string(), "It matches at 200%.");

    let pictures = [
        folder.save("coin.png", &coins().crop(COIN).unwrap()),
        folder.path("coins.png"),
    ];
    let frame = gpu()
        .run(&Recipe::from_pictures(&pictures).unwrap())
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    assert_eq!((frame.path, frame.matches[0].x), (folder.path("coins.png"), 80));
}

#[test]
fn an_error_leads_to_its_source() {
    let error = Image::open("nowhere.png").unwrap_err();
    let mut sources = std::iter::successors(error.source(), |&source| source.source());
    assert_eq!(
        sources
            .find_map(|source| source.downcast_ref::<std::io::Error>())
            .unwrap()
            .kind(),
        std::io::ErrorKind::NotFound
    );
}

fn peak_memory(work: impl Fn(&matchlight::Gpu)) -> f64 {
    let host = Device::open();
    work(&host.gpu);
    host.peak_memory() as f64
}

#[test]
fn ten_times_the_templates_take_little_more_memory() {
    let scene = noise(U8, [1300, 600, 1], 1);
    let [few, many] = [5, 50].map(|count| {
        let templates: Vec<_> = (0..count)
            .map(|index| scene.crop(Rect::new(25 * index, 70, 8, 8)).unwrap())
            .collect();
        peak_memory(|gpu| {
            let found = gpu
                .find_any(&scene, &templates.iter().collect::<Vec<_>>(), &MatchSettings::default())
                .unwrap();
            assert_eq!(found.len(), count as usize);
        })
    });
    assert!(many <= 1.5 * few, "{few} and {many}");
}

#[test]
fn ten_times_the_steps_take_little_more_memory() {
    let folder = Folder::new();
    let [few, many] = [100, 1000].map(|count| {
        let mut text = String::from("version = 1\nstep = [{ name = '0', kind = 'file', path = 'coins.png' },\n");
        for step in 1..=count {
            writeln!(
                text,
                "{{ name = '{step}', kind = 'math', expression = 'a + 1', inputs = {{ a = '{}' }} }},",
                step - 1
            )
            .unwrap();
        }
        fs::write(folder.path("chain.toml"), text + "]").unwrap();
        peak_memory(|gpu| {
            let last = gpu
                .run_step(&Recipe::open(folder.path("chain.toml")).unwrap(), &count.to_string())
                .unwrap();
            assert_eq!(last.value(5, 5, 0), coins().value(5, 5, 0) + f64::from(count));
        })
    });
    assert!(many <= 1.5 * few, "{few} and {many}");
}
