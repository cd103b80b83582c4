//! Other people's machines: drivers that fail in silence, small memories, missing features and several adapters.

use matchlight::SampleType::{F32, F64};
use matchlight::{ErrorKind, Image, MatchSettings, Rect};
use matchlight_gpu::DroppedPart;

use crate::support::{Folder, Outcome, coins, column, fake_device, gpu, noise, values};

const COIN: &str = "match coins.png --template-box 182,102,48,46 --threshold 0.4";

fn run_on(folder: &Folder, (variable, value): (&str, &str), line: &str) -> Outcome {
    Outcome::of(folder.command(line.split(' ')).env(variable, value))
}

fn device(words: &str) -> (&str, &str) {
    ("MATCHLIGHT_TEST_DEVICE", words)
}

#[test]
fn a_submission_that_did_not_run_is_never_taken_for_a_result() {
    let (coins, settings) = (coins(), MatchSettings::default());
    // The conversion of this one is sent without a wait.
    let template = gpu()
        .math("u16(a * 257)", &[("a", &coins.crop(Rect::new(80, 37, 9, 9)).unwrap())])
        .unwrap();
    let scene = gpu()
        .math(
            "f32(a) / 255",
            &[("a", &coins.crop(Rect::new(60, 20, 50, 40)).unwrap())],
        )
        .unwrap();
    let kinds_dropped = [DroppedPart::Everything, DroppedPart::Passes];
    for (kind, dropped) in ["", "hardware"]
        .into_iter()
        .flat_map(|kind| kinds_dropped.map(|dropped| (kind, dropped)))
    {
        let is_refused = |spared: &u32| {
            let host = fake_device(kind);
            let search = || {
                host.gpu
                    .find(&template, &template, &settings)
                    .and(host.gpu.find(&scene, &template, &settings))
            };
            // This leaves the right answer in the pool's buffers.
            let right = search().unwrap();
            host.drop_submission(dropped, *spared);
            match search() {
                Ok(found) => assert_eq!(found, right),
                Err(error) => return error.kind() == ErrorKind::Gpu && error.to_string().contains("left out part"),
            }
            // Then the spoilt submission is still to come.
            assert!((0..99).any(|_| search().is_err()));
            false
        };
        // There is one for the conversion, and at least one for each search.
        let refused = (0..99).take_while(is_refused).count();
        assert!(refused >= 3, "{kind} {dropped:?}: {refused}");
    }
}

#[test]
fn a_path_that_fails_gives_way_to_the_next_with_a_note() {
    let folder = Folder::new();
    let small = "match coins.png --template-box 190,110,9,9 --max 5 --threshold 0.5";
    for (fault, line, words) in [
        ("broken=packed.wgsl", small, "the packed path did not compile"),
        ("idle=packed.wgsl", small, "the packed path gave a wrong result"),
        (
            "idle=packed.wgsl,broken=fft/",
            small,
            "the packed path gave a wrong result",
        ),
        (
            "idle=fft/columns.wgsl,broken=packed.wgsl",
            COIN,
            "the fft path gave a wrong result",
        ),
        (
            "broken=fft/",
            "match coins.png --template-box 182,102,48,46 --learn",
            "the fft path did not compile",
        ),
    ] {
        // Where there are matrix units, that path would be taken before any of these.
        let (usual, other) = (
            folder.run(line).succeeds(),
            run_on(&folder, device(&format!("hardware,{fault},broken=matrix/")), line).succeeds(),
        );
        assert!(
            other.stderr.contains(words) && !usual.stderr.contains("path"),
            "{fault}: {other:?}"
        );
        assert_eq!(column(&other.stdout, "x"), column(&usual.stdout, "x"), "{fault}");
    }
    for (fault, flags) in [("idle=network", "median"), ("broken=network,idle=extrema", "open")] {
        let line = |name: &str| format!("filter coins.png --op {flags} --size 5 -o {name}");
        folder.run(&line("usual.png")).succeeds();
        assert!(
            run_on(&folder, device(fault), &line("other.png"))
                .succeeds()
                .stderr
                .contains("next best"),
            "{fault}"
        );
        assert_eq!(folder.open("other.png"), folder.open("usual.png"), "{fault}");
    }
}

#[test]
fn a_path_that_fails_with_no_other_left_is_an_error() {
    let folder = Folder::new();
    run_on(&folder, device("idle=packed.wgsl"), &format!("{COIN} --path packed")).fails_with(&["packed", "selftest"]);
    run_on(&folder, device("broken=template_sums"), &format!("{COIN} --path cpu")).fails_with(&["cpu", "selftest"]);
    run_on(
        &folder,
        device("hardware,idle=rank/select"),
        "filter coins.png --op median --size 9 -o out.png",
    )
    .fails_with(&["bitplanes"]);
}

#[test]
fn the_selftest_has_a_row_for_each_path_and_fails_for_any() {
    let folder = Folder::new();
    let rows = |outcome: &Outcome, verdict: &str| -> Vec<String> {
        let words = outcome
            .stdout
            .lines()
            .map(|line| line.split_whitespace().collect::<Vec<_>>());
        words
            .filter(|words| words.get(2) == Some(&verdict))
            .map(|words| words[1].to_owned())
            .collect()
    };
    let sound = folder.run("selftest").succeeds();
    assert!(
        sound.stdout.contains(gpu().name()) && rows(&sound, "pass").len() >= 16,
        "{sound:?}"
    );
    assert_eq!(
        rows(&run_on(&folder, device("minimal"), "selftest").succeeds(), "absent"),
        ["matrix", "matrix-layers", "f64"]
    );

    let faulty = run_on(
        &folder,
        device("broken=direct.wgsl,idle=pose/refine,idle=extrema"),
        "selftest",
    );
    assert_eq!(
        (faulty.status, rows(&faulty, "FAIL")),
        (2, ["direct", "pyramid", "extrema"].map(String::from).into())
    );
    let dead = run_on(&folder, device("hardware,minimal,idle=.wgsl"), "selftest");
    assert_eq!((dead.status, rows(&dead, "pass")), (2, vec!["histogram".to_owned()]));
}

#[test]
fn an_adapter_is_chosen_by_words_of_its_name() {
    let folder = Folder::new();
    let word = gpu().name().split(' ').next().unwrap().to_uppercase();
    assert!(
        folder
            .run("info")
            .succeeds()
            .stdout
            .contains(&format!("available: {}", gpu().name()))
    );
    for line in [format!("--adapter {word} {COIN}"), format!("{COIN} --adapter {word}")] {
        assert_eq!(column(&folder.run(&line).succeeds().stdout, "x").len(), 24);
    }
    for line in ["info", "selftest", "math a a=coins.png -o out.png", COIN] {
        folder
            .run(&format!("{line} --adapter abacus"))
            .fails_with(&["`abacus`", gpu().name()]);
    }
    run_on(&folder, ("MATCHLIGHT_ADAPTER", "abacus"), COIN).fails_with(&["`abacus`"]);
    run_on(&folder, ("MATCHLIGHT_GPU_MEMORY", "2GB"), COIN).fails_with(&["MATCHLIGHT_GPU_MEMORY", "MiB"]);
}

#[test]
fn f64_is_rounded_on_the_host_where_the_adapter_lacks_it() {
    let (folder, samples) = (Folder::new(), [0.1, -1e300, 1e-60, 16_777_217.0, f64::INFINITY]);
    folder.save("wide.npy", &Image::new(5, 1, 1, &samples).unwrap());
    let outcome = run_on(&folder, device("minimal"), "math f32(a) a=wide.npy -o out.npy").succeeds();
    assert!(outcome.stderr.contains("`a` is rounded to f32"), "{outcome:?}");
    assert_eq!(
        folder.open("out.npy").samples::<f32>().unwrap(),
        samples.map(|sample| sample as f32)
    );

    let (wide, host) = (noise(F64, [301, 7, 3], 1), fake_device("minimal"));
    let doubled = host.gpu.math("a + a", &[("a", &wide)]).unwrap();
    let expected: Vec<_> = values(&wide)
        .iter()
        .map(|&value| f64::from(2.0 * value as f32))
        .collect();
    assert_eq!((doubled.sample_type(), values(&doubled)), (F32, expected));
}

#[test]
fn without_timestamps_the_benchmark_says_that_it_gives_wall_time() {
    let outcome = run_on(&Folder::new(), device("no-ticks"), "bench min-64x64-3").succeeds();
    assert!(
        column(&outcome.stdout, "gpu_us")[0] > 0.0 && outcome.stderr.contains("wall time"),
        "{outcome:?}"
    );
}
