//! Atoms and bonds as balls and sticks, and the lines of the cell and the plane.

use glam::{DVec2, DVec3, IVec3, UVec3};
use matchlight_core::waves::{Wavefunction, elements, triples};

/// Two atoms are bonded within this many times the sum of their covalent radii.
const BOND_SLACK: f64 = 1.2;
const BOND_RADIUS: f64 = 0.11;
/// An atom this near a face, in cell coordinates, is drawn on the opposite one too.
const ON_A_FACE: f64 = 0.01;
const OTHER_COLOURS: [[u8; 3]; 6] = [
    [176, 150, 210],
    [120, 196, 170],
    [214, 178, 120],
    [200, 140, 160],
    [140, 176, 206],
    [170, 190, 110],
];

/// A ball, if its ends are one.
#[derive(Clone, Copy)]
pub struct Rod {
    pub ends: [DVec3; 2],
    pub radius: f64,
    pub colour: [u8; 3],
}

fn colour(number: usize) -> [u8; 3] {
    match number {
        1 => [240, 240, 240],
        0 | 6 => [150, 154, 160],
        7 => [110, 130, 240],
        8 => [240, 100, 110],
        9 | 17 => [130, 215, 110],
        15 => [245, 165, 80],
        16 => [240, 220, 90],
        _ => OTHER_COLOURS[number % OTHER_COLOURS.len()],
    }
}

/// The atoms and bonds, in bohr.
pub fn rods(file: &Wavefunction, repeat: UVec3) -> Vec<Rod> {
    let mut atoms = Vec::new();
    for atom in &file.atoms {
        let number = elements::number(&atom.element);
        if file.is_boxed {
            atoms.push((atom.position, number));
            continue;
        }
        let fractional =
            (file.cell.inverse * (atom.position - file.corner) + ON_A_FACE).rem_euclid(DVec3::ONE) - ON_A_FACE;
        let images = triples(repeat.as_ivec3())
            .filter(|cell| cell.min_element() >= 0)
            .map(|cell| fractional + cell.as_dvec3());
        let shown = images.filter(|place| place.cmple(repeat.as_dvec3() + ON_A_FACE).all());
        atoms.extend(shown.map(|place| (file.place(place), number)));
    }
    atoms.sort_by(|a, b| a.0.x.total_cmp(&b.0.x));
    let largest = atoms
        .iter()
        .map(|atom| elements::covalent_radius(atom.1))
        .fold(0.0, f64::max);
    let mut rods = Vec::new();
    for (index, &(position, number)) in atoms.iter().enumerate() {
        let radius = elements::covalent_radius(number);
        rods.push(Rod {
            ends: [position; 2],
            radius: 0.2 + 0.12 * radius,
            colour: colour(number),
        });
        let near = atoms[index + 1..]
            .iter()
            .take_while(|other| other.0.x - position.x < BOND_SLACK * (radius + largest));
        let is_bonded = |other: &&(DVec3, usize)| {
            position.distance(other.0) < BOND_SLACK * (radius + elements::covalent_radius(other.1))
        };
        for &other in near.filter(is_bonded) {
            let half = |(end, element)| Rod {
                ends: [end, position.midpoint(other.0)],
                radius: BOND_RADIUS,
                colour: colour(element),
            };
            rods.extend([(position, number), other].map(half));
        }
    }
    rods
}

/// The twelve edges of this many cells.
pub fn edges(file: &Wavefunction, cells: UVec3) -> impl Iterator<Item = [DVec3; 2]> {
    let corners = triples(IVec3::ONE).filter(|corner| corner.min_element() >= 0);
    let along_axes = |corner: IVec3| IVec3::AXES.map(|axis| [corner, corner + axis]);
    let edges = corners.flat_map(along_axes).filter(|[_, end]| end.max_element() == 1);
    edges.map(move |ends| ends.map(|end| file.place(end.as_dvec3() * cells.as_dvec3())))
}

/// The corners, in order, of the part of a plane that lies within this many cells.
pub fn section(file: &Wavefunction, cells: UVec3, [through, normal]: [DVec3; 2]) -> Vec<DVec3> {
    // The nudge keeps a plane that is a face from being lost.
    let inward = 1e-6 * (file.place(cells.as_dvec3() / 2.0) - through).dot(normal).signum();
    let crossing = |[start, end]: [DVec3; 2]| {
        let [before, after] = [start, end].map(|point| (point - through).dot(normal) - inward);
        (before * after < 0.0).then(|| start.lerp(end, before / (before - after)))
    };
    let mut corners: Vec<_> = edges(file, cells).filter_map(crossing).collect();
    let (middle, (across, down)) = (
        corners.iter().sum::<DVec3>() / corners.len() as f64,
        normal.any_orthonormal_pair(),
    );
    let angle = |corner: &DVec3| DVec2::new((corner - middle).dot(across), (corner - middle).dot(down)).to_angle();
    corners.sort_by(|a, b| angle(a).total_cmp(&angle(b)));
    corners
}
