//! Wavefunction files and lists of points, clean, untidy and broken.

use std::fs;

use matchlight::Representation::Spline;
use matchlight::{OrbitalSettings, Orbitals};

use super::{parts, settings};
use crate::support::{Folder, column, data, gpu};

#[test]
#[cfg_attr(not(has_test_data), ignore = "needs the test data")]
fn a_cube_is_interpolated_through_its_samples_and_is_zero_outside() {
    let folder = data("orbitals");
    let benzene = Orbitals::open(gpu(), folder.join("benzene-homo.cube"), &OrbitalSettings::default()).unwrap();
    let peak =
        [(-9.021_977, 29.0), (-9.069_442, 35.0), (-6.512_782, 21.0)].map(|(origin, index)| origin + 0.333_333 * index);
    let values = benzene
        .values(&[peak, [peak[0] + 55.0 * 0.333_333, peak[1], peak[2]]])
        .unwrap();
    assert!(
        (values[0][0] - 0.212_535).abs() < 2e-6 && values[1] == [0.0; 2],
        "{values:?}"
    );

    let text = fs::read_to_string(folder.join("grid20mo6-8.cube")).unwrap();
    let header: Vec<Vec<f64>> = text
        .lines()
        .skip(2)
        .take(4)
        .map(|line| line.split_whitespace().map(|word| word.parse().unwrap()).collect())
        .collect();
    let nodes: Vec<_> = (0..8000)
        .map(|index| {
            [(1, 400), (2, 20), (3, 1)]
                .map(|(axis, stride)| header[0][axis] + header[axis][axis] * f64::from(index / stride % 20))
        })
        .collect();
    for (band, norm) in [(0, 0.953_76), (1, 0.996_91), (2, 1.019_49)] {
        let values = Orbitals::open(gpu(), folder.join("grid20mo6-8.cube"), &settings(0, band, Spline, 1.0))
            .unwrap()
            .values(&nodes)
            .unwrap();
        let found = values.iter().map(|value| f64::from(value[0]).powi(2)).sum::<f64>()
            * header[1][1]
            * header[2][2]
            * header[3][3];
        assert!((found - norm).abs() < 2e-5, "{band}: {found}");
    }
}

#[test]
#[cfg_attr(not(has_test_data), ignore = "needs the test data")]
fn both_layouts_of_a_wavecar_give_one_orbital() {
    let folder = data("orbitals");
    let sizes = ["WAVECAR.H2_low_symm", "WAVECAR.H2_low_symm.gamma"].map(|name| {
        let orbitals = Orbitals::open(gpu(), folder.join(name), &OrbitalSettings::default()).unwrap();
        assert!(orbitals.notes()[0].contains("POSCAR"));
        parts(&orbitals.evaluate(&[[4.0, 3.5, 5.0]]).unwrap()[0])[0].norm()
    });
    assert!(sizes[0] > 1.0 && (sizes[0] - sizes[1]).abs() < 1e-3, "{sizes:?}");
}

#[test]
#[cfg_attr(not(has_test_data), ignore = "needs the test data")]
fn untidy_text_reads_like_clean_text() {
    let (source, folder) = (data("orbitals"), Folder::new());
    fs::copy(source.join("WAVECAR.Ga4"), folder.path("WAVECAR")).unwrap();
    fs::write(folder.path("p.csv"), "0.3,0.7,-1.1\n").unwrap();
    for (name, saved, opened) in [
        ("POSCAR.Ga4", "CONTCAR", "WAVECAR"),
        ("grid20mo6-8.cube", "orbital.dat", "orbital.dat"),
    ] {
        let clean = fs::read_to_string(source.join(name)).unwrap();
        let untidy = clean
            .replace('\n', "\r\n\r\n")
            .replace("e-", "D-")
            .replace("E-", "D-")
            .replace("0.1560427174376784", "1.560427174376784D-01");
        let outputs = [clean, untidy].map(|text| {
            fs::write(folder.path(saved), text).unwrap();
            [format!("info {opened}"), format!("orbital {opened} --points p.csv")]
                .map(|line| folder.run(&line).succeeds().stdout)
        });
        assert!(
            outputs[0] == outputs[1] && outputs[0][0].contains("atom: 3 "),
            "{outputs:?}"
        );
    }
}

#[test]
fn points_read_as_editors_and_spreadsheets_save_them() {
    let folder = Folder::new();
    let run = |text: &str| {
        fs::write(folder.path("p.csv"), text).unwrap();
        folder.run("orbital --points p.csv")
    };
    let clean = run("0.5,1,-2\n3,0,0.25\n").succeeds().stdout;
    assert!(clean.starts_with("x,y,z,value_re,value_im,gx_re,gx_im,gy_re,gy_im,gz_re,gz_im,lap_re,lap_im\n"));
    assert_eq!(column(&clean, "z"), [-2.0, 0.25]);
    for text in [
        "\u{feff}X,Y,Z\r\n0.5,1,-2\r\n,,\r\n\r\n3,0,0.25",
        "My points, 2 of them\nx;y;z\n0,5;1;-2\n;;\n3;0;0,25\n",
        "name\tz\ty\tx\na\t-2\t1\t0.5\nb\t0.25\t0\t3\n",
        "5.0D-01 1.0D+00 -2.0D+00\n3.0 0.0 2.5d-1\n",
        "id,x (bohr),y (bohr),z (bohr),weight\n1,0.5,1,-2,7\n2,3,0,0.25,\n",
        "\"0.5\",\"1\",\"-2\"\r3, 0, 2.5e-1\r",
    ] {
        assert_eq!(run(text).succeeds().stdout, clean, "{text:?}");
    }
    run("x,y,z\n1,2,3\n4,five,6\n").fails_with(&["line 3", "three numbers"]);
    run("1,2,3,4\n").fails_with(&["line 1"]);
    for row in ["4,5,6,7", "4,5,5,5,6,5"] {
        run(&format!("x,y,z\n1,2,3\n{row}\n")).fails_with(&["line 3", "cells"]);
    }
    run("id,x,y\n1,2,3\n").fails_with(&["line 1", "no column z"]);
    run("x (furlong),y,z\n1,2,3\n").fails_with(&["line 1", "unit"]);
    let converted = run("x (Å),y (Å),z (Å)\n0,0,0.529177210903\n").succeeds();
    assert!((column(&converted.stdout, "z")[0] - 1.0).abs() < 1e-9 && converted.stderr.contains("bohr"));
    run("x,y,z\n").fails_with(&["no points"]);
}

#[test]
#[cfg_attr(not(has_test_data), ignore = "needs the test data")]
fn info_lists_the_system_and_mistakes_are_named() {
    let (source, folder) = (data("orbitals"), Folder::new());
    let whole = fs::read(source.join("diamondC_2x1x1.h5")).unwrap();
    fs::write(folder.path("diamond.h5"), &whole).unwrap();
    let facts = folder.run("info diamond.h5").succeeds().stdout;
    assert!(
        [
            "cell (bohr): 3.373161",
            "atom: 1 C at 1.686581",
            "twists: 2",
            "spins: 1",
            "bands: 8",
            "energies (eV)"
        ]
        .iter()
        .all(|fact| facts.contains(fact)),
        "{facts}"
    );
    for (flags, words) in [
        ("--band 8", "no band 8"),
        ("--twist 2", "no twist 2"),
        ("--spin 1", "no spin 1"),
        ("--lmax 10", "0 to 9"),
        ("--mesh-factor 0.1", "0.5 to 8"),
        ("--plane 0,0,0:1,0,0:2,0,0", "span a plane"),
        ("--plane atoms=0,1,2", "not there"),
    ] {
        folder
            .run(&format!("orbital diamond.h5 {flags} -o out.tif"))
            .fails_with(&[words]);
    }
    let mut builder = hdf5_pure::FileBuilder::new();
    builder.create_dataset("version").with_f64_data(&[2.0]);
    builder.write(folder.path("other.h5")).unwrap();
    folder
        .run("info other.h5")
        .fails_with(&["supercell/primitive_vectors", "missing"]);
    for name in ["diamondC_2x1x1.h5", "WAVECAR.Ga4", "benzene-homo.cube"] {
        let whole = fs::read(source.join(name)).unwrap();
        fs::write(folder.path("cut"), &whole[..whole.len() / 3]).unwrap();
        let outcome = folder.run("orbital cut -o out.tif");
        outcome.fails_with(&[
            "cannot read cut",
            if name.ends_with("cube") { "xport" } else { "cut off" },
        ]);
    }
}
