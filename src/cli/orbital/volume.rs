//! `orbital --iso` and `--grid`, which take the whole cell.

use std::io::Write;
use std::path::Path;

use glam::DVec3;
use matchlight_core::formats::waves::cube;
use matchlight_core::formats::{Destination, Guard, atomic, extension, npy_write};
use matchlight_engine::Priority;
use matchlight_engine::steps::OrbitalStep;
use matchlight_engine::steps::orbital::SampleSheet;
use matchlight_engine::steps::surface::Trace;
use matchlight_ops::orbital::surface::{Orbit, Shot};
use matchlight_ops::orbital::{Raster, Show, Slice, Surface};

use crate::cli::{Status, console};
use crate::{Error, OrbitalSettings, Result, SampleType};

pub fn save_grid(step: &OrbitalStep, counts: [u32; 3], guard: &mut Guard, output: &Path) -> Result<Status> {
    let is_cube = matches!(extension(output).as_str(), "cube" | "cub");
    if !is_cube && extension(output) != "npy" {
        return Err(Error::input("the extension picks the format. For a grid, use .cube or .npy.").writing(output));
    }
    let destination = guard.claim(output)?;
    let (mut engine, orbitals, _kept) = super::build(step)?;
    let (set, show) = (engine.get(&orbitals)?, step.slice.show);
    let [deeper, down, across] = [0, 1, 2].map(|axis| set.file.cell.lattice.col(axis) / f64::from(counts[axis]));
    let mut sheets = (0..counts[0]).map(|index| {
        let origin = set.file.corner + deeper * f64::from(index);
        let raster = Raster {
            origin,
            across,
            down,
            normal: DVec3::ZERO,
        };
        let sheet = SampleSheet {
            orbitals: orbitals.clone(),
            raster,
            size: [counts[2], counts[1]],
            show,
        };
        engine.download(&engine.handle().add(sheet))
    });
    let OrbitalSettings { twist, spin, band, .. } = step.settings;
    let title = format!("{show} of twist {twist}, spin {spin}, band {band}; lengths in bohr");
    atomic::write(&destination, |writer| {
        if is_cube {
            return cube::write(&set.file, counts, &title, sheets, writer);
        }
        npy_write::write_header(SampleType::F32, &counts.map(u64::from), writer)?;
        sheets.try_for_each(|sheet| Ok(writer.write_all(sheet?.bytes())?))
    })?;
    Ok(Status::Success)
}

pub fn save_surface(
    step: &OrbitalStep,
    angles: Option<[f64; 2]>,
    shows_plane: bool,
    destination: &Destination,
) -> Result<Status> {
    let (Slice { show, size, .. }, Surface { level, repeat }) = (step.slice.clone(), step.surface);
    if !matches!(show, Show::Value | Show::Phase | Show::Density) {
        return Err(Error::input(format!(
            "a surface cannot show the {show}. Show the value or the density."
        )));
    }
    let (mut engine, orbitals, _kept) = super::build(step)?;
    let (set, handle) = (engine.get(&orbitals)?, engine.handle());
    if set.file.is_boxed && repeat != [1; 3] {
        console::note("a cube is zero outside its box, so it is drawn once. For a crystal's, add --periodic.");
    }
    let mut shot = Shot::of(size, level);
    shot.orbit = Orbit {
        angles: angles.map_or(Orbit::default().angles, Into::into),
        ..Orbit::default()
    };
    if shows_plane {
        let raster = Raster::new(&set.file, &step.slice)?;
        shot.plane = Some([raster.origin, raster.normal]);
    }
    let field = step.field(&handle, orbitals);
    let request = handle.request(&field, Priority::Asked);
    let picture = engine.block_on(Trace { field, shot }.photograph(&handle))?;
    console::note(match engine.block_on(request.value())?.value_and_share(level) {
        [value, 0.0] => format!("no sample reaches {value}, so there is little or no surface. Give a lower level."),
        [value, share] => format!(
            "the surface lies at {}, and encloses {share:.1}% of the density.",
            value as f32
        ),
    });
    console::save(&picture, destination).map(|()| Status::Success)
}
