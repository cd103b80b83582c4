//! Isosurfaces and grids.

use std::f64::consts::PI;
use std::fmt::Write;
use std::fs;

use glam::{DMat3, DVec3};
use matchlight::OrbitalSettings;
use matchlight::Representation::{Hybrid, Spline};
use matchlight_ops::orbital::traced_points;

use super::settings;
use crate::reference::orbitals::{Waves, combination};
use crate::support::{Folder, column, gpu, shape, small_gpu, values};

/// The direction from the cells to the eye, in the first view.
fn towards_the_eye() -> DVec3 {
    let (turn, tilt) = ((-72_f64).to_radians(), 20_f64.to_radians());
    DVec3::new(turn.cos() * tilt.cos(), turn.sin() * tilt.cos(), tilt.sin())
}

#[test]
fn traced_points_are_the_first_crossings_of_the_exact_sum() {
    for (twist, band, bands, representation, level, repeat) in [
        (0, 1, 1, Hybrid, "auto", [1, 1, 1]),
        (1, 0, 1, Spline, "50%", [2, 1, 3]),
        (2, 2, 1, Hybrid, "1.2", [1, 2, 1]),
        (0, 1, 3, Hybrid, "30%", [1, 1, 1]),
    ] {
        let mut settings = settings(twist, band, representation, 1.5);
        settings.bands = bands;
        let (level, points) = traced_points(
            matchlight::testing::inner_gpu(gpu()),
            None,
            &settings,
            (level, repeat, [131, 97]),
        )
        .unwrap();
        let all: Vec<_> = (band..band + bands)
            .map(|band| Waves::built_in(twist as usize, band as usize))
            .collect();
        let size = |point: DVec3| {
            all.iter()
                .map(|waves| waves.value_at(point.into()).norm_sqr())
                .sum::<f64>()
                .sqrt()
        };
        let to_cells = DMat3::from_cols_array_2d(&all[0].lattice).inverse();
        let is_inside = |point: &DVec3| {
            let share = to_cells * *point / DVec3::from(repeat.map(f64::from));
            share.min_element() > 0.0 && share.max_element() < 1.0
        };
        assert!(points.len() > 100, "{settings:?}: {}", points.len());
        for (index, point) in points
            .iter()
            .copied()
            .map(DVec3::from)
            .step_by(points.len() / 100)
            .enumerate()
        {
            assert!(
                (size(point) / level - 1.0).abs() < 2e-3,
                "{settings:?} at {point}: {} for {level}",
                size(point)
            );
            let nearer = (1..200)
                .map(|step| point + towards_the_eye() * 0.1 * f64::from(step))
                .filter(is_inside);
            assert!(
                index % 4 != 0 || nearer.map(size).all(|size| size < 1.02 * level),
                "{settings:?} at {point}"
            );
        }
    }
}

/// exp(-r² / 2w²) about `middle`, in a box of 10 bohr with no atoms.
fn gaussian_cube(middle: DVec3, width: f64) -> String {
    let mut text = String::from("\n\n0 -5 -5 -5\n50 0.2 0 0\n50 0 0.2 0\n50 0 0 0.2\n");
    for index in 0..125_000 {
        let point = DVec3::from([index / 2500, index / 50 % 50, index % 50].map(f64::from)) * 0.2 - 5.0;
        writeln!(
            text,
            "{:e}",
            (-point.distance_squared(middle) / (2.0 * width * width)).exp()
        )
        .unwrap();
    }
    text
}

#[test]
fn the_outline_of_a_gaussian_has_its_exact_radius() {
    // The last is the 85% point of χ² with three degrees of freedom. The narrow peak lies between the samples.
    let (folder, middle) = (Folder::new(), DVec3::new(0.3, -0.5, 0.1));
    let at_value = |value: f64| (-2.0 * value.ln()).sqrt();
    for (width, level, radius, allowed) in [
        (1.0, "0.05", at_value(0.05), 2e-4),
        (0.5, "0.95", 0.5 * at_value(0.95), 2e-3),
        (1.0, "auto", (5.317_048_f64 / 2.0).sqrt(), 1e-2),
    ] {
        let path = folder.path("ball.cube");
        fs::write(&path, gaussian_cube(middle, width)).unwrap();
        let wanted = (level, [1; 3], [701, 653]);
        let (_, points) = traced_points(
            matchlight::testing::inner_gpu(small_gpu()),
            Some(&path),
            &OrbitalSettings::default(),
            wanted,
        )
        .unwrap();
        let points: Vec<_> = points.into_iter().map(|point| DVec3::from(point) - middle).collect();
        let worst = points
            .iter()
            .map(|point| (point.length() - radius).abs())
            .fold(0.0, f64::max);
        let seen: Vec<_> = points
            .iter()
            .map(|point| point.reject_from(towards_the_eye()))
            .collect();
        let pixel = seen
            .iter()
            .map(|point| point.distance(seen[0]))
            .filter(|&gap| gap > 1e-4)
            .fold(f64::MAX, f64::min);
        let outline = pixel * (seen.len() as f64 / PI).sqrt();
        assert!(
            worst < allowed && (outline - radius).abs() < allowed + 0.3 * pixel,
            "{level}: {worst}, {outline}"
        );
    }
}

#[test]
fn a_picture_has_both_lobes_or_says_that_it_has_none() {
    let folder = Folder::new();
    let draw = |flags: &str| {
        let notes = folder
            .run(&format!("orbital --band 1 --size 203x151 -o out.png {flags}"))
            .succeeds()
            .stderr;
        let picture = folder.open("out.png");
        assert_eq!(shape(&picture), [203, 151, 3]);
        let pixels = values(&picture);
        let count = |sign: f64| {
            pixels
                .chunks(3)
                .filter(|pixel| sign * (pixel[0] - pixel[2]) > 60.0)
                .count()
        };
        ([count(1.0), count(-1.0)], notes)
    };
    let (lobes, notes) = draw("--iso auto");
    assert!(
        lobes.iter().all(|&pixels| pixels > 500) && notes.contains("85.0%"),
        "{lobes:?} {notes}"
    );
    let (lobes, notes) = draw("--iso 1000");
    assert!(lobes == [0; 2] && notes.contains("lower level"), "{lobes:?} {notes}");
    for (flags, words) in [
        ("--iso -1 -o a.png", "not a level"),
        ("--iso 100% -o a.png", "not a level"),
        ("--iso auto --repeat 4,1,1 -o a.png", "3"),
        ("--iso auto --show error -o a.png", "cannot show"),
        ("--grid 4,4 -o a.npy", "three counts"),
        ("--grid 4,4,4 -o a.png", ".cube"),
    ] {
        folder.run(&format!("orbital {flags}")).fails_with(&[words]);
    }
}

#[test]
fn a_grid_holds_the_exact_sum_and_opens_again_as_a_cube() {
    let (folder, waves) = (Folder::new(), Waves::built_in(2, 1));
    let place = |index: u32| {
        combination(
            [
                f64::from(index / 35) / 6.0,
                f64::from(index / 7 % 5) / 5.0,
                f64::from(index % 7) / 7.0,
            ],
            waves.lattice,
        )
    };
    let exact: Vec<_> = (0..210).map(|index| waves.value_at(place(index)).norm_sqr()).collect();
    let is_exact = |found: &[f64]| {
        found.len() == 210
            && found
                .iter()
                .zip(&exact)
                .all(|(found, exact)| (found - exact).abs() < 2e-3 * (1.0 + exact))
    };
    for name in ["grid.npy", "grid.cube"] {
        folder
            .run(&format!(
                "orbital --twist 2 --band 1 --show density --grid 6,5,7 -o {name}"
            ))
            .succeeds();
    }
    let bytes = fs::read(folder.path("grid.npy")).unwrap();
    let (header, numbers) = bytes.split_at(bytes.len() - 4 * 210);
    assert!(String::from_utf8_lossy(header).replace(' ', "").contains("(6,5,7"));
    assert!(is_exact(
        &numbers
            .as_chunks()
            .0
            .iter()
            .map(|&word| f32::from_le_bytes(word).into())
            .collect::<Vec<_>>()
    ));

    let points: Vec<_> = (0..210).map(place).map(|[x, y, z]| format!("{x},{y},{z}")).collect();
    fs::write(folder.path("p.csv"), points.join("\n")).unwrap();
    assert!(is_exact(&column(
        &folder
            .run("orbital grid.cube --periodic --points p.csv")
            .succeeds()
            .stdout,
        "value_re"
    )));
    assert!(
        folder
            .run("info grid.cube")
            .succeeds()
            .stdout
            .contains("atom: 1 C at 1.685")
    );
}
