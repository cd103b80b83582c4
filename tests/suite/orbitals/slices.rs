//! Slices, pixel by pixel.

use num_complex::Complex64;

use crate::reference::orbitals::Waves;
use crate::support::{Folder, data, shape, values};

#[test]
#[cfg_attr(not(has_test_data), ignore = "needs the test data")]
fn every_view_follows_the_exact_sum() {
    let (path, folder) = (data("orbitals/bccH_3x3x3.h5"), Folder::new());
    std::fs::copy(&path, folder.path("h.h5")).unwrap();
    let run = |flags: &str| {
        let outcome = folder
            .run(&format!(
                "orbital h.h5 --twist 5 --plane -7,0,0.1:9,0,2:0,5,-1 --size 37x21 -o out.npy {flags}"
            ))
            .succeeds();
        assert_eq!(shape(&folder.open("out.npy")), [37, 21, 1]);
        (values(&folder.open("out.npy")), outcome.stderr)
    };
    let points: Vec<_> = (0..37 * 21)
        .map(|index| (f64::from(index % 37) / 36.0, f64::from(index / 37) / 20.0))
        .map(|(u, v)| [9.0 * u - 7.0, 5.0 * v, 0.1 + 2.0 * u - v])
        .collect();
    let exact = |band| {
        let waves = Waves::read(&path, 5, band);
        points.iter().map(|&point| waves.at(point)).collect::<Vec<_>>()
    };
    let (first, second) = (exact(0), exact(1));
    let views: [(_, &dyn Fn(usize) -> f64, _); 5] = [
        ("--show value", &|at| first[at][0].re, 1e-3),
        (
            "--show density --band 0:1",
            &|at| first[at][0].norm_sqr() + second[at][0].norm_sqr(),
            5e-3,
        ),
        (
            "--show gradient",
            &|at| first[at][1..4].iter().map(Complex64::norm_sqr).sum::<f64>().sqrt(),
            5e-3,
        ),
        ("--show laplacian", &|at| first[at][4].re, 5e-2),
        ("--show phase", &|at| first[at][0].arg(), 1e-3),
    ];
    for (flags, expected, allowed) in views {
        let (found, _) = run(&format!("--mesh-factor 2 {flags}"));
        assert!(
            found
                .iter()
                .enumerate()
                .all(|(at, found)| (found - expected(at)).abs() < allowed),
            "{flags}"
        );
    }

    let mut settings = super::settings(5, 0, matchlight::Representation::Spline, 0.5);
    settings.lmax = 0;
    let coarse = matchlight::Orbitals::open(crate::support::gpu(), &path, &settings)
        .unwrap()
        .evaluate(&points)
        .unwrap();
    let expected: Vec<_> = coarse
        .iter()
        .zip(&first)
        .map(|(coarse, exact)| (super::parts(coarse)[0] - exact[0]).norm())
        .collect();
    let (found, notes) = run("--show error --repr spline --mesh-factor 0.5");
    assert!(
        found
            .iter()
            .zip(&expected)
            .all(|(found, expected)| (found - expected).abs() < 5e-6)
    );
    let (largest, rms) = (
        expected.iter().copied().fold(0.0, f64::max),
        (expected.iter().map(|error| error * error).sum::<f64>() / 777.0).sqrt(),
    );
    let stated: Vec<f64> = notes.split([' ', ',']).filter_map(|word| word.parse().ok()).collect();
    assert!(
        largest > 1e-3 && (stated[0] / largest - 1.0).abs() < 2e-3 && (stated[1] / rms - 1.0).abs() < 2e-3,
        "{notes}"
    );
}

#[test]
fn a_slice_in_bands_has_no_seams() {
    let folder = Folder::new();
    for show in ["value", "error"] {
        let line = format!("orbital --twist 2 --mesh-factor 0.5 --lmax 2 --size 1500x200 --show {show} -o out.npy");
        folder.run(&line).succeeds();
        let whole = values(&folder.open("out.npy"));
        crate::support::Outcome::of(
            folder
                .command(line.split(' '))
                .env("MATCHLIGHT_BINDING_LIMIT", "1048576"),
        )
        .succeeds();
        assert!(
            whole
                .iter()
                .zip(values(&folder.open("out.npy")))
                .all(|(whole, banded)| (whole - banded).abs() < 5e-5),
            "{show}"
        );
    }
}

#[test]
fn a_slices_laplacian_is_that_of_its_points_in_cores_spheres_and_blends() {
    let folder = Folder::new();
    let points: Vec<_> = (0..301 * 3)
        .map(|index| (f64::from(index % 301) / 300.0, f64::from(index / 301) / 2.0))
        .map(|(u, v)| [2.0 * u, 1.9 * u + 0.1 * v, 1.7 * u])
        .collect();
    let settings = super::settings(2, 1, matchlight::Representation::Hybrid, 0.5);
    let expected = matchlight::Orbitals::sample(crate::support::gpu(), &settings)
        .unwrap()
        .evaluate(&points)
        .unwrap();
    let flags = "--twist 2 --band 1 --mesh-factor 0.5 --plane 0,0,0:2,1.9,1.7:0,0.1,0 --size 301x3";
    folder
        .run(&format!("orbital {flags} --show laplacian -o out.npy"))
        .succeeds();
    for (found, expected) in values(&folder.open("out.npy")).into_iter().zip(expected) {
        assert!(
            (found - f64::from(expected.laplacian[0])).abs() < 3e-3,
            "{found}, not {expected:?}"
        );
    }
}
