//! Spinors, Γ-only halves and periodic grids, in files whose content is known.

use std::f64::consts::TAU;
use std::fmt::Write;
use std::fs;

use hdf5_pure::{FileBuilder, GroupBuilder};

use crate::support::{Folder, Outcome, column, data, values};

const BOHR: f64 = 0.529_177_210_903;
/// The side of the cubic cell, in bohr.
const SIDE: f64 = 4.0 / BOHR;
const POINT: [f64; 3] = [0.7, -1.9, 2.3];
/// The seven longest waves in VASP's order are 0, ±x, ±y and ±z. These are 0.6 e^(iGx) and 0.8i e^(iGz).
const SPINOR: [[f64; 14]; 2] = [
    [0.0, 0.0, 0.6, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0],
    [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.8, 0.0, 0.0],
];

/// One band at Γ, in double precision, with a cutoff that admits those seven waves.
fn wavecar(coefficients: &[f64]) -> Vec<u8> {
    let records: [&[f64]; 4] = [
        &[256.0, 1.0, 45_210.0],
        &[1.0, 1.0, 14.0, 4.0, 0.0, 0.0, 0.0, 4.0, 0.0, 0.0, 0.0, 4.0],
        &[coefficients.len() as f64 / 2.0, 0.0, 0.0, 0.0, -3.5, 0.0, 1.0],
        coefficients,
    ];
    let padded = records
        .iter()
        .flat_map(|record| record.iter().copied().chain([0.0; 32]).take(32));
    padded.flat_map(f64::to_le_bytes).collect()
}

fn es_hdf_of_the_spinor() -> Vec<u8> {
    let fill = |mut group: GroupBuilder, datasets: &[(&str, &[f64])], inner: Vec<GroupBuilder>| {
        for (name, numbers) in datasets {
            group.create_dataset(name).with_f64_data(numbers);
        }
        for child in inner {
            group.add_group(child.finish());
        }
        group
    };
    let mut file = FileBuilder::new();
    file.create_dataset("version").with_f64_data(&[2.0, 1.0, 0.0]);
    let spins = (0..2).map(|spin| {
        let state = fill(file.create_group("state_0"), &[("psi_g", &SPINOR[spin])], vec![]);
        fill(
            file.create_group(&format!("spin_{spin}")),
            &[("eigenvalues", &[-0.1])],
            vec![state],
        )
    });
    let spins = spins.collect();
    let vectors = [
        [0, 0, 0],
        [1, 0, 0],
        [-1, 0, 0],
        [0, 1, 0],
        [0, -1, 0],
        [0, 0, 1],
        [0, 0, -1],
    ]
    .map(|g| g.map(f64::from));
    let twist = fill(
        file.create_group("kpoint_0"),
        &[("gvectors", vectors.as_flattened()), ("reduced_k", &[0.0; 3])],
        spins,
    );
    let counts = ["has_spinors", "number_of_spins", "number_of_kpoints"].map(|name| (name, &[1.0][..]));
    let lattice = [SIDE, 0.0, 0.0, 0.0, SIDE, 0.0, 0.0, 0.0, SIDE];
    for group in [
        fill(file.create_group("electrons"), &counts, vec![twist]),
        fill(
            file.create_group("supercell"),
            &[("primitive_vectors", &lattice)],
            vec![],
        ),
        fill(
            file.create_group("atoms"),
            &[("positions", &[0.0; 3]), ("species_ids", &[0.0])],
            vec![],
        ),
    ] {
        file.add_group(group.finish());
    }
    file.finish().unwrap()
}

fn at_point(folder: &Folder, [x, y, z]: [f64; 3], arguments: &str) -> ([f64; 2], String) {
    fs::write(folder.path("p.csv"), format!("{x},{y},{z}")).unwrap();
    let Outcome { stdout, stderr, .. } = folder.run(&format!("orbital {arguments} --points p.csv")).succeeds();
    (["value_re", "value_im"].map(|name| column(&stdout, name)[0]), stderr)
}

#[test]
fn a_spinor_shows_each_component_and_their_density() {
    let folder = Folder::new();
    let [x, _, z] = POINT.map(|length| TAU * length / SIDE);
    for (name, bytes) in [
        ("WAVECAR", wavecar(SPINOR.as_flattened())),
        ("spinor.h5", es_hdf_of_the_spinor()),
    ] {
        fs::write(folder.path(name), bytes).unwrap();
        for (spin, expected) in [[0.6 * x.cos(), 0.6 * x.sin()], [-0.8 * z.sin(), 0.8 * z.cos()]]
            .iter()
            .enumerate()
        {
            let (found, _) = at_point(&folder, POINT, &format!("{name} --spin {spin}"));
            assert!(
                (0..2).all(|part| (found[part] - expected[part]).abs() < 1e-3),
                "{name}, {spin}: {found:?}"
            );
        }
        folder
            .run(&format!("orbital {name} --show density --size 9x7 -o density.npy"))
            .succeeds();
        assert!(
            values(&folder.open("density.npy"))
                .iter()
                .all(|density| (density - 1.0).abs() < 2e-3),
            "{name}"
        );
    }
}

#[test]
fn a_half_that_the_data_do_not_show_is_named_and_can_be_chosen() {
    // The second wave of the x half is +x, and so it is of the z half; all have one kinetic energy.
    let folder = Folder::new();
    fs::write(
        folder.path("WAVECAR"),
        wavecar(&[0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0]),
    )
    .unwrap();
    let (found, notes) = at_point(&folder, POINT, "WAVECAR");
    assert!(
        (found[0] - 2_f64.sqrt() * (TAU * POINT[0] / SIDE).cos()).abs() < 1e-3,
        "{found:?}"
    );
    assert!(notes.contains("x half") && notes.contains("--gamma-half"), "{notes}");
    assert!(!at_point(&folder, POINT, "WAVECAR --gamma-half z").1.contains("half"));
}

#[test]
fn a_chgcar_is_a_periodic_density_with_its_magnetisation() {
    let folder = Folder::new();
    let density = |[a, b, c]: [f64; 3]| 2.0 + (TAU * a).cos() + 0.5 * (TAU * (b - c)).sin();
    let grid = |scale: f64| {
        (0..24 * 20 * 18).fold(String::from("   24   20   18\n"), |mut text, index: u32| {
            let place = [(index % 24, 24.0), (index / 24 % 20, 20.0), (index / 480, 18.0)];
            let value = scale * SIDE.powi(3) * density(place.map(|(step, steps)| f64::from(step) / steps));
            write!(text, " {value:.11E}{}", if index % 5 == 4 { "\n" } else { "" }).unwrap();
            text
        })
    };
    let atoms = "Made up\n1.0\n4 0 0\n0 4 0\n0 0 4\nSi\n1\nDirect\n0.25 0.25 0.25\n\n";
    let terms = "augmentation occupancies   1   2\n  0.1E+00 -0.2E-01\n 0.600000000000E+00\n";
    fs::write(
        folder.path("CHGCAR"),
        format!("{atoms}{}{terms}{}", grid(1.0), grid(-0.1)),
    )
    .unwrap();
    fs::write(
        folder.path("PARCHG.0003.ALLK"),
        format!("{atoms}{}", grid(1.0)).replace('\n', "\r\n"),
    )
    .unwrap();
    for (arguments, scale) in [("CHGCAR", 1.0), ("CHGCAR --band 1", -0.1), ("PARCHG.0003.ALLK", 1.0)] {
        let (found, _) = at_point(&folder, POINT, arguments);
        assert!(
            (found[0] - scale * density(POINT.map(|length| length / SIDE))).abs() < 1e-4,
            "{arguments}: {found:?}"
        );
    }
    fs::write(folder.path("CHGCAR"), &format!("{atoms}{}", grid(1.0))[..9000]).unwrap();
    folder.run("orbital CHGCAR -o out.tif").fails_with(&["cut off"]);
}

#[test]
#[cfg_attr(not(has_test_data), ignore = "needs the test data")]
fn field_cases_have_their_right_values() {
    let (folder, field) = (Folder::new(), data("field"));
    let peak = fs::read_to_string(field.join("wavecar-z-half/peak.csv")).unwrap();
    let peak: Vec<f64> = peak
        .split([',', '\n'])
        .filter_map(|word| word.trim().parse().ok())
        .collect();
    let peak = peak.try_into().unwrap();
    for (file, flags, point, expected, allowed) in [
        // The sum of the waves is 9.1433 there.
        ("wavecar-z-half/WAVECAR.x-half", "", peak, 9.1433, 1e-3),
        ("wavecar-z-half/WAVECAR.z-half", "", peak, 9.1433, 1e-3),
        (
            "wavecar-z-half/WAVECAR.z-half",
            "--mesh-factor 1 --gamma-half z",
            peak,
            9.135,
            1e-3,
        ),
        (
            "wavecar-z-half/WAVECAR.z-half",
            "--mesh-factor 1 --gamma-half x",
            peak,
            3.280,
            1e-3,
        ),
        (
            "cube-touching-numbers/touching.cube",
            "",
            [1.0, 1.0, 1.5],
            0.207_26,
            1e-5,
        ),
        (
            "periodic-cube/elec.cube",
            "--periodic",
            [11.866_665, -8.974_026, 2.189_856],
            2.7717,
            1e-3,
        ),
        (
            "periodic-cube/elec.cube",
            "",
            [6.385_466, -0.948_084, 2.189_856],
            2.7717,
            1e-3,
        ),
    ] {
        fs::copy(field.join(file), folder.path("file")).unwrap();
        let ([real, imaginary], _) = at_point(&folder, point, &format!("file {flags}"));
        assert!(
            (real.hypot(imaginary) - expected).abs() < allowed,
            "{file} {flags}: {real}, {imaginary}"
        );
    }
}
