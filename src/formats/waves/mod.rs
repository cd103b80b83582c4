//! Wavefunction files. Content decides the format.

mod cube;
mod es_hdf;
pub(super) mod poscar;
mod text;
mod wavecar;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::waves::Wavefunction;
use crate::{Error, Result};

fn reader_for(path: &Path) -> Result<fn(&Path) -> Result<Wavefunction>> {
    let mut head = Vec::new();
    File::open(path)?.take(4096).read_to_end(&mut head)?;
    if head.starts_with(b"\x89HDF\r\n\x1a\n") {
        Ok(es_hdf::read)
    } else if wavecar::starts(&head) {
        Ok(wavecar::read)
    } else if cube::header_line(&String::from_utf8_lossy(&head)).is_some() {
        Ok(cube::read)
    } else {
        Err(Error::file("it is empty, cut off or not a wavefunction. Give an ES-HDF, WAVECAR or cube file."))
    }
}

pub fn is_wavefunction(path: &Path) -> bool {
    reader_for(path).is_ok()
}

pub fn read(path: &Path) -> Result<Wavefunction> {
    let mut file = reader_for(path).and_then(|read| read(path)).map_err(|error| error.reading(path))?;
    let (reader, path) = (file.reader, path.to_owned());
    file.reader = Box::new(move |index| reader(index).map_err(|error| error.reading(&path)));
    Ok(file)
}

/// Without a path, the built-in crystal.
pub fn read_or_sample(path: Option<&Path>) -> Result<Wavefunction> {
    path.map_or_else(|| Ok(Wavefunction::sample()), read)
}

/// A count that a file gives as a number of any type.
fn count(value: f64, name: &str, most: usize) -> Result<usize> {
    if value.fract() == 0.0 && (1.0..=most as f64).contains(&value) {
        return Ok(value as usize);
    }
    Err(Error::file(format!("it claims {value} {name}, so it is damaged or cut off. Copy or export it again.")))
}
