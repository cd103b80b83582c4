//! The chemical elements, as far as files and pictures need them.

use super::BOHR_IN_ANGSTROM;

const SYMBOLS: &str = "X H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br \
    Kr Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho Er Tm Yb Lu Hf Ta \
    W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu";
/// Covalent radii in picometres, by atomic number (Cordero et al., 2008). The first is for an unknown element.
const COVALENT_RADII: [u16; 95] = [
    76, 31, 28, 128, 96, 84, 76, 71, 66, 57, 58, 166, 141, 121, 111, 107, 105, 102, 106, 203, 176, 170, 160, 153, 139,
    139, 132, 126, 124, 132, 122, 122, 120, 119, 120, 120, 116, 220, 195, 190, 175, 164, 154, 147, 146, 142, 139, 145,
    144, 142, 139, 139, 138, 139, 140, 244, 215, 207, 204, 203, 201, 199, 198, 198, 196, 194, 192, 192, 189, 190, 187,
    187, 175, 170, 162, 151, 144, 141, 136, 136, 132, 145, 146, 148, 140, 150, 150, 260, 221, 215, 206, 200, 196, 190,
    187,
];

pub fn symbol(number: usize) -> &'static str {
    SYMBOLS.split(' ').nth(number).unwrap_or("X")
}

/// 0 if it is unknown. A label such as `Fe2` is its element.
pub fn number(label: &str) -> usize {
    let letters = label
        .split(|letter: char| !letter.is_alphabetic())
        .next()
        .unwrap_or_default();
    SYMBOLS
        .split(' ')
        .position(|symbol| symbol.eq_ignore_ascii_case(letters))
        .unwrap_or(0)
}

/// The covalent radius, in bohr.
pub fn covalent_radius(number: usize) -> f64 {
    f64::from(COVALENT_RADII[number]) / 100.0 / BOHR_IN_ANGSTROM
}
