//! Values, gradients and Laplacians at points.

use std::path::Path;

use matchlight::Representation::{Hybrid, Spline};
use matchlight::{OrbitalSettings, Orbitals};
use num_complex::Complex64;

use super::{parts, settings};
use crate::reference::orbitals::{Waves, combination};
use crate::support::{data, gpu, normal, small_gpu};

/// Points all over the cell, in the spheres, on and beside the nuclei, on their z axes, and many cells away.
fn points(waves: &Waves) -> Vec<[f64; 3]> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut points: Vec<_> = (0..200)
        .map(|_| combination([0; 3].map(|_| random.f64()), waves.lattice))
        .collect();
    for atom in &waves.atoms {
        points.extend([0.0, 1e-6, 1e-3, 0.1, 0.5, -1.1].map(|height| [atom[0], atom[1], atom[2] + height]));
        points.extend((0..20).map(|step| atom.map(|part| part + 0.03 * f64::from(step) * normal(&mut random))));
    }
    for (index, point) in points.iter_mut().enumerate() {
        let cells = combination(
            [0; 3].map(|_| f64::from(random.i32(-3..=3) * [0, 1, 33][index % 3])),
            waves.lattice,
        );
        *point = [0, 1, 2].map(|axis| point[axis] + cells[axis]);
    }
    points
}

struct Truth {
    points: Vec<[f64; 3]>,
    /// The exact values, by point and then by band, for bands 0 to 3.
    exact: Vec<[Complex64; 5]>,
}

impl Truth {
    /// The exact values of a file or, without a path, of the built-in crystal.
    fn new(path: Option<&Path>, twist: u32, choose: impl Fn(&Waves) -> Vec<[f64; 3]>) -> Self {
        let bands = [0, 1, 2, 3].map(|band| match path {
            Some(path) => Waves::read(path, twist, band),
            None => Waves::built_in(twist as usize, band as usize),
        });
        let points = choose(&bands[0]);
        Self {
            exact: points
                .iter()
                .flat_map(|&point| bands.iter().map(move |band| band.at(point)))
                .collect(),
            points,
        }
    }

    /// The worst errors of value, gradient and Laplacian, over each one's largest size.
    fn errors(&self, path: Option<&Path>, mut settings: OrbitalSettings) -> [f64; 3] {
        settings.bands = 4;
        let orbitals = path.map_or_else(
            || Orbitals::sample(gpu(), &settings),
            |path| Orbitals::open(gpu(), path, &settings),
        );
        let orbitals = orbitals.unwrap();
        let found = orbitals.evaluate(&self.points).unwrap();
        for (alone, with_derivatives) in orbitals.values(&self.points).unwrap().iter().zip(&found) {
            assert!((alone[0] - with_derivatives.value[0]).hypot(alone[1] - with_derivatives.value[1]) < 1e-5);
        }
        [0..1, 1..4, 4..5].map(|range| {
            let size = |numbers: [Complex64; 5]| {
                numbers[range.clone()]
                    .iter()
                    .map(Complex64::norm_sqr)
                    .sum::<f64>()
                    .sqrt()
            };
            let errors = found
                .iter()
                .zip(&self.exact)
                .map(|(found, exact)| size(std::array::from_fn(|part| parts(found)[part] - exact[part])));
            errors.max_by(f64::total_cmp).unwrap() / self.exact.iter().map(|&exact| size(exact)).fold(0.0, f64::max)
        })
    }
}

#[test]
#[cfg_attr(not(has_test_data), ignore = "needs the test data")]
fn errors_are_within_three_times_those_of_the_method_in_f64() {
    let folder = data("orbitals");
    let methods = [
        (Spline, 0.5),
        (Spline, 1.0),
        (Hybrid, 0.5),
        (Hybrid, 1.0),
        (Spline, 2.0),
    ];
    let table: [(_, _, &[[f64; 3]]); 3] = [
        (
            "diamondC_2x1x1.h5",
            1,
            &[
                [1e-2, 4e-2, 3e-1],
                [3e-4, 3e-3, 3e-2],
                [3e-4, 1e-3, 6e-3],
                [3e-4, 1e-3, 4e-3],
                [2e-5, 2e-4, 8e-3],
            ],
        ),
        (
            "bccH_3x3x3.h5",
            5,
            &[
                [1e-2, 4e-2, 3e-1],
                [4e-4, 4e-3, 6e-2],
                [7e-3, 4e-2, 3e-1],
                [3e-4, 4e-3, 6e-2],
                [2e-5, 4e-4, 1e-2],
            ],
        ),
        (
            "WAVECAR.Ga4",
            1,
            &[
                [3e-3, 2e-2, 1e-1],
                [1e-4, 2e-3, 2e-2],
                [2e-3, 3e-2, 2e-1],
                [9e-5, 1e-3, 2e-2],
            ],
        ),
    ];
    for (name, twist, rows) in table {
        let (path, mut found) = (folder.join(name), Vec::new());
        let truth = Truth::new(Some(&path), twist, points);
        for ((representation, factor), allowed) in methods.into_iter().zip(rows) {
            let errors = truth.errors(Some(&path), settings(twist, 0, representation, factor));
            assert!(
                (0..3).all(|part| errors[part] <= 3.0 * allowed[part]),
                "{name} {representation} {factor}: {errors:?}"
            );
            found.push(errors);
        }
        assert!(
            (0..3).all(|part| found[1][part] < found[0][part] / 2.0),
            "a finer mesh must be better: {found:?}"
        );
    }
}

#[test]
#[cfg_attr(not(has_test_data), ignore = "needs the test data")]
fn errors_in_the_spheres_fall_as_lmax_rises() {
    let path = data("orbitals/diamondC_2x1x1.h5");
    let shell = |waves: &Waves| {
        (0..60)
            .map(f64::from)
            .map(|turn| {
                [
                    turn.sin() * (turn / 7.0).cos(),
                    turn.cos() * (turn / 7.0).cos(),
                    (turn / 7.0).sin(),
                ]
            })
            .map(|unit| [0, 1, 2].map(|axis| waves.atoms[1][axis] + 0.95 * unit[axis]))
            .collect()
    };
    let truth = Truth::new(Some(&path), 1, shell);
    let errors = [1, 3, 5, 7, 9].map(|lmax| {
        let mut settings = settings(1, 0, Hybrid, 0.5);
        settings.lmax = lmax;
        truth.errors(Some(&path), settings)[0]
    });
    assert!(errors.is_sorted_by(|a, b| a > b) && errors[4] < 1.5e-4, "{errors:?}");
}

/// A file, twist and band, with the value, x derivative and Laplacian at one point as pairs of numbers.
const PUBLISHED_SUMS: [(&str, u32, u32, [f64; 6]); 7] = [
    (
        "diamondC_1x1x1.h5",
        0,
        0,
        [
            -1.093_072_1,
            -0.154_202_6,
            0.237_619_4,
            0.033_521_6,
            0.376_170_6,
            0.053_067_4,
        ],
    ),
    (
        "diamondC_1x1x1.h5",
        0,
        1,
        [
            0.146_863_3,
            -0.871_329_2,
            -0.009_544_2,
            2.082_443_5,
            -0.291_112_2,
            1.728_900_8,
        ],
    ),
    (
        "diamondC_2x1x1.h5",
        1,
        0,
        [
            -0.816_445_3,
            1.139_81,
            0.297_771,
            -0.415_707_4,
            0.651_586_4,
            -0.909_656_3,
        ],
    ),
    (
        "bccH_3x3x3.h5",
        5,
        0,
        [
            0.643_616_9,
            0.768_821_5,
            0.650_912_2,
            -0.399_107_7,
            -0.786_718_9,
            -0.816_516_6,
        ],
    ),
    (
        "Si_2x2x2_gpaw.h5",
        7,
        0,
        [
            1.421_257_3,
            -0.085_552_7,
            -0.103_049_1,
            0.399_115_3,
            -1.903_320_4,
            0.072_696_6,
        ],
    ),
    (
        "WAVECAR.Ga4",
        1,
        0,
        [
            0.831_290_9,
            -0.216_230_8,
            -0.041_858_4,
            -0.310_709_5,
            0.042_389_3,
            -0.009_213_6,
        ],
    ),
    (
        "WAVECAR.H2_low_symm.gamma",
        0,
        0,
        [-0.024_617_7, 0.0, -0.000_464_9, 0.0, 0.286_962_4, 0.0],
    ),
];

#[test]
#[cfg_attr(not(has_test_data), ignore = "needs the test data")]
fn the_published_exact_sums_hold() {
    let folder = data("orbitals");
    for (name, twist, band, expected) in PUBLISHED_SUMS {
        let found = parts(
            &Orbitals::open(gpu(), folder.join(name), &settings(twist, band, Spline, 3.0))
                .unwrap()
                .evaluate(&[[0.3, 0.7, -1.1]])
                .unwrap()[0],
        );
        for ((found, expected), allowed) in [found[0], found[1], found[4]]
            .into_iter()
            .zip(expected.chunks(2))
            .zip([2e-5, 3e-4, 1e-2])
        {
            assert!(
                (found - Complex64::new(expected[0], expected[1])).norm() < allowed,
                "{name} {band}: {found}, not {expected:?}"
            );
        }
    }
}

#[test]
#[cfg_attr(not(has_test_data), ignore = "needs the test data")]
fn the_test_values_of_qmcpack_are_reproduced() {
    let folder = data("orbitals");
    for (name, twist, band, representation, turn, point, value, laplacian) in [
        (
            "diamondC_1x1x1.h5",
            0,
            0,
            Spline,
            -0.925_545_96,
            [0.0, 1.0, 0.0],
            -0.888_694_9,
            1.331_305,
        ),
        (
            "diamondC_1x1x1.h5",
            0,
            1,
            Spline,
            0.798_095_81,
            [0.0, 1.0, 0.0],
            1.419_412_4,
            -4.712_583,
        ),
        (
            "diamondC_2x1x1.h5",
            1,
            0,
            Spline,
            -1.406_979_82,
            [0.0, 1.0, 0.0],
            1.238_305,
            -2.480_314,
        ),
        (
            "diamondC_1x1x1.h5",
            0,
            0,
            Hybrid,
            -0.925_545_96,
            [0.4, 0.0, 0.0],
            -0.659_409_6,
            -4.109_088,
        ),
    ] {
        let mut settings = settings(twist, band, representation, 1.0);
        (settings.lmax, settings.complex) = (3, twist == 1);
        let found = parts(
            &Orbitals::open(gpu(), folder.join(name), &settings)
                .unwrap()
                .evaluate(&[point])
                .unwrap()[0],
        )
        .map(|part| (part * Complex64::cis(turn)).re);
        assert!(
            (found[0] - value).abs() < 1.5e-6 && (found[4] - laplacian).abs() < 5e-4,
            "{name} {band} {representation}: {found:?}"
        );
    }
}

#[test]
fn the_built_in_crystal_equals_its_plane_wave_sum() {
    for twist in 0..3 {
        let truth = Truth::new(None, twist, points);
        for (representation, allowed) in [(Spline, [1.5e-3, 4e-3, 7e-2]), (Hybrid, [1.5e-4, 4e-4, 5e-3])] {
            let errors = truth.errors(None, settings(twist, 0, representation, 1.0));
            assert!(
                (0..3).all(|part| errors[part] <= allowed[part]),
                "{representation} at twist {twist}: {errors:?}"
            );
        }
    }
}

#[test]
fn complex_bands_split_into_real_ones_without_gaps() {
    let points: Vec<_> = (0..9000)
        .map(|step| [0.01, -0.007, 0.003].map(|along| along * f64::from(step)))
        .collect();
    for representation in [Spline, Hybrid] {
        let mut settings = settings(2, 0, representation, 0.5);
        settings.bands = 3;
        let orbitals = Orbitals::sample(small_gpu(), &settings).unwrap();
        let (flags, complex) = ([true, false, true], orbitals.evaluate(&points).unwrap());
        let halves = |(index, found)| {
            [
                parts(found).map(|part| part.re as f32),
                parts(found).map(|part| part.im as f32),
            ]
            .into_iter()
            .take(1 + usize::from(flags[index % 3]))
        };
        let expected: Vec<_> = complex.iter().enumerate().flat_map(halves).collect();
        assert_eq!(orbitals.evaluate_real(&points, &flags).unwrap(), expected);
        let values = orbitals.real_values(&points, &flags).unwrap();
        assert!(
            values.len() == expected.len()
                && values
                    .iter()
                    .zip(&expected)
                    .all(|(value, expected)| (value - expected[0]).abs() < 1e-5)
        );
    }
}

#[test]
fn a_real_band_changes_sign_with_its_twist_however_far_away() {
    let orbitals = Orbitals::sample(gpu(), &settings(1, 0, Hybrid, 1.0)).unwrap();
    for point in [[0.2, 0.1, 0.3], [1.9, 0.2, -1.0]] {
        let moved =
            [0.0, 1.0, -1_000_001.0, 2e6].map(|cells| [point[0] + 3.37 * cells, point[1] + 3.37 * cells, point[2]]);
        let values = orbitals.real_values(&moved, &[true]).unwrap();
        assert!(
            values.len() == 4
                && values[0].abs() > 0.05
                && values
                    .iter()
                    .zip([1.0, -1.0, -1.0, 1.0])
                    .all(|(value, sign)| (value - sign * values[0]).abs() < 1e-5),
            "{values:?}"
        );
    }
}

#[test]
#[cfg_attr(not(has_test_data), ignore = "needs the test data")]
fn the_default_mesh_is_within_a_thousandth_of_the_rms_and_says_so() {
    for (name, twist, band) in [
        ("WAVECAR.Ga4", 0, 3),
        ("bccH_3x3x3.h5", 5, 1),
        ("Si_2x2x2_gpaw.h5", 1, 2),
    ] {
        let (path, mut random) = (data("orbitals").join(name), fastrand::Rng::with_seed(3));
        let waves = Waves::read(&path, twist, band);
        let points: Vec<_> = (0..1000)
            .map(|_| combination([0; 3].map(|_| random.f64()), waves.lattice))
            .collect();
        let exact: Vec<_> = points.iter().map(|&point| waves.value_at(point)).collect();
        let rms = (exact.iter().map(num_complex::Complex64::norm_sqr).sum::<f64>() / 1000.0).sqrt();
        for (representation, refines_mesh) in [(Spline, false), (Spline, true), (Hybrid, true)] {
            let mut settings = settings(twist, band, representation, 1.0);
            settings.refines_mesh = refines_mesh;
            let orbitals = Orbitals::open(gpu(), &path, &settings).unwrap();
            let found = orbitals.evaluate(&points).unwrap();
            let errors = found
                .iter()
                .zip(&exact)
                .map(|(found, exact)| (parts(found)[0] - exact).norm() / rms);
            let (worst, stated) = (errors.fold(0.0, f64::max), orbitals.error().unwrap());
            assert!(
                (0.4..2.5).contains(&(stated / worst)),
                "{name}, {settings:?}: {stated} for {worst}"
            );
            assert!(!refines_mesh || worst < 1e-3, "{name}, {settings:?}: {worst}");
        }
    }
}
