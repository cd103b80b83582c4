//! An orbital's slice, its 3D view and its levels.

use std::fs;

use eframe::egui::{Key, Modifiers, vec2};
use egui_kittest::kittest::Queryable;

use super::Window;
use super::baseline::check;
use crate::reference::orbitals::Waves;
use crate::support::{Folder, column, data};

const SAMPLE: &str = "Slice a crystal's orbital";

#[test]
#[cfg_attr(not(has_test_data), ignore = "needs the test data")]
fn a_dropped_wavefunction_opens_its_slice() {
    let folder = data("orbitals");
    let mut window = Window::new();
    assert!(window.drop(&[folder.join("WAVECAR.Ga4")]).shows("512×512 grey f32") && window.shows("Spin"));
    assert!(
        window.click("Three atoms").shows("512×512 grey f32")
            && window.drop(&[folder.join("benzene-homo.cube")]).shows("55×55×40 mesh")
    );
}

#[test]
#[cfg_attr(not(has_test_data), ignore = "needs the test data")]
fn atoms_dropped_with_or_without_their_wavecar_open_it() {
    let [atoms, waves] = ["POSCAR.Ga4", "WAVECAR.Ga4"].map(|name| data("orbitals").join(name));
    for dropped in [&[atoms.clone(), waves][..], &[atoms]] {
        let mut window = Window::new();
        assert!(window.drop(dropped).shows("Three atoms") && window.shows("Spin") && !window.shows("Save it as PNG"));
    }
}

#[test]
#[cfg_attr(not(has_test_data), ignore = "needs the test data")]
fn levels_and_arrow_keys_choose_the_band() {
    let mut window = Window::new();
    window.drop(&[data("orbitals/WAVECAR.Ga4")]).click("Level 3 of spin 1");
    assert!(window.shows("Spin down. Band 3, ") && window.shows("occupation 1.00"));
    assert!(window.key(Modifiers::NONE, Key::ArrowUp).shows("Spin down. Band 4, "));
    assert!(
        window
            .key(Modifiers::NONE, Key::ArrowLeft)
            .key(Modifiers::NONE, Key::ArrowDown)
            .shows("Band 2, ")
    );
}

#[test]
#[cfg_attr(not(has_test_data), ignore = "needs the test data")]
fn a_cube_offers_only_what_acts_on_it() {
    let mut window = Window::new();
    assert!(window.drop(&[data("orbitals/benzene-homo.cube")]).shows("Periodic"));
    assert!(
        ["Form", "Mesh", "Twist", "Cells along a"]
            .iter()
            .all(|label| window.0.query_by_label(label).is_none())
    );
    assert!(window.click("Periodic").shows("Cells along a"));
}

#[test]
fn the_view_turns_repeats_and_moves_the_plane() {
    let (folder, mut window) = (Folder::new(), Window::new());
    window
        .sample(SAMPLE)
        .choose("Twist", "2: (0.25, 0.25, 0.125)")
        .set("Cells along a", "2")
        .set("Share of the density", "40");
    let view = window.0.get_by_label("3D view").rect();
    let start = view.left_center() + vec2(10.0, 0.0);
    check(
        "orbital-phase",
        &window.drag_on_screen(start, start + vec2(-16.0, -8.0)).picture(),
    );
    let knob = window.0.get_by_label("The plane's knob").rect().center();
    window.0.hover_at(knob);
    window.press(knob, true);
    for points in [5.0, 10.0, 15.0, 15.0] {
        window.0.hover_at(knob + vec2(points, -points));
        window.0.step();
        // A view that changed its size would change the drag's scale.
        assert_eq!(window.0.get_by_label("3D view").rect(), view);
    }
    window.press(knob + vec2(15.0, -15.0), false);
    window.settle();

    window.save("Save the recipe as", folder.path("recipe.toml"));
    let recipe = fs::read_to_string(folder.path("recipe.toml")).unwrap();
    assert!(
        recipe.contains("40%") && recipe.contains("[2, 1, 1]") && recipe.contains("offset = -0.24\n"),
        "{recipe}"
    );
}

#[test]
fn the_probe_and_the_exported_profile_are_in_bohr() {
    let (folder, mut window) = (Folder::new(), Window::new());
    window
        .sample(SAMPLE)
        .click("Line profile")
        .drag([60.0, 100.0], [450.0, 333.0]);
    assert!(window.shows("by distance in bohr") && window.shows(" Å)"));
    window.0.state_mut().answer_dialogs_with(vec![folder.path("line.csv")]);
    window.click("Export the profile…");
    let table = fs::read_to_string(folder.path("line.csv")).unwrap();
    let [distance, x, y, z, value] =
        ["distance (bohr)", "x (bohr)", "y (bohr)", "z (bohr)", "value"].map(|name| column(&table, name));
    let (waves, place) = (Waves::built_in(0, 0), |row: usize| {
        glam::DVec3::new(x[row], y[row], z[row])
    });
    assert!(value.len() > 400);
    for row in (0..value.len()).step_by(7) {
        assert!((place(row).distance(place(0)) - distance[row]).abs() < 1e-4);
        assert!(
            (waves.at(place(row).into())[0].norm() - value[row].abs()).abs() < 5e-3,
            "{row}: {}",
            value[row]
        );
    }
}
