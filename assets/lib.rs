//! The files that are built into the program. `CREDITS.md` says whose they are.

pub static COINS: &[u8] = include_bytes!("samples/coins.png");
pub static CAT: &[u8] = include_bytes!("samples/chelsea.png");
pub static NUCLEI: &[u8] = include_bytes!("samples/nuclei.png");
pub static SPARSE_NUCLEI: &[u8] = include_bytes!("samples/sparse-nuclei.png");
pub static OVAL_NUCLEI: &[u8] = include_bytes!("samples/oval-nuclei.png");
pub static GALAXIES: &[u8] = include_bytes!("samples/galaxies.jpg");

pub static ICON: &[u8] = include_bytes!("matchlight.png");
pub static REGULAR_FONT: &[u8] = include_bytes!("fonts/Inter-Regular.otf");
pub static SEMIBOLD_FONT: &[u8] = include_bytes!("fonts/Inter-SemiBold.otf");
