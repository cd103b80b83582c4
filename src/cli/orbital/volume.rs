//! `orbital --iso` and `--grid`, which take the whole cell.

use std::io::Write;
use std::path::Path;

use glam::DVec3;
use matchlight_core::formats::waves::{cube, read_or_sample};
use matchlight_core::formats::{Destination, Guard, atomic, extension, npy_write};
use matchlight_gpu::{Gpu, Job};
use matchlight_ops::copy;
use matchlight_ops::orbital::surface::{Field, Orbit, Shot};
use matchlight_ops::orbital::{self, OrbitalSet, Raster, Show, Slice, Surface};

use crate::cli::{Status, console};
use crate::{Error, OrbitalSettings, Result, SampleType};

pub struct Source<'a> {
    pub file: Option<&'a Path>,
    pub settings: &'a OrbitalSettings,
    pub show: Show,
}

impl Source<'_> {
    fn build(&self, gpu: &Gpu) -> Result<OrbitalSet> {
        let file = read_or_sample(self.file, self.settings.hints())?.into();
        let set = gpu.block_on(OrbitalSet::build(&mut Job::new(gpu), &file, self.settings))?;
        set.notes.iter().chain(&set.accuracy()).for_each(console::note);
        if set.bands > 1 && self.show != Show::Density {
            console::note(format!("only a density sums bands, so the {} is that of the first.", self.show));
        }
        Ok(set)
    }

    pub fn save_grid(&self, counts: [u32; 3], guard: &mut Guard, output: &Path) -> Result<Status> {
        let is_cube = matches!(extension(output).as_str(), "cube" | "cub");
        if !is_cube && extension(output) != "npy" {
            return Err(Error::input("the extension picks the format. For a grid, use .cube or .npy.").writing(output));
        }
        let (destination, gpu) = (guard.claim(output)?, crate::device::open_gpu()?);
        let (set, job) = (self.build(&gpu)?, &mut Job::new(&gpu));
        let [deeper, down, across] = [0, 1, 2].map(|axis| set.file.cell.lattice.col(axis) / f64::from(counts[axis]));
        let mut sheets = (0..counts[0]).map(|index| {
            let origin = set.file.corner + deeper * f64::from(index);
            let raster = Raster { origin, across, down, normal: DVec3::ZERO };
            gpu.block_on(orbital::sample(job, &set, &raster, [counts[2], counts[1]], self.show)?.download(job))
        });
        let OrbitalSettings { twist, spin, band, .. } = self.settings;
        let title = format!("{} of twist {twist}, spin {spin}, band {band}; lengths in bohr", self.show);
        atomic::write(&destination, |writer| {
            if is_cube {
                return cube::write(&set.file, counts, &title, sheets, writer);
            }
            npy_write::write_header(SampleType::F32, &counts.map(u64::from), writer)?;
            sheets.try_for_each(|sheet| Ok(writer.write_all(sheet?.bytes())?))
        })?;
        Ok(Status::Success)
    }

    /// With the plane of a `slice`, if one is given.
    pub fn save_surface(
        &self,
        Surface { level, repeat }: Surface,
        size: [u32; 2],
        angles: Option<[f64; 2]>,
        slice: Option<&Slice>,
        destination: &Destination,
    ) -> Result<Status> {
        if !matches!(self.show, Show::Value | Show::Phase | Show::Density) {
            return Err(Error::input(format!(
                "a surface cannot show the {}. Show the value or the density.",
                self.show
            )));
        }
        let gpu = crate::device::open_gpu()?;
        let (set, job) = (self.build(&gpu)?, &mut Job::new(&gpu));
        if set.file.is_boxed && repeat != [1; 3] {
            console::note("a cube is zero outside its box, so it is drawn once. For a crystal's, add --periodic.");
        }
        let plane = slice.map(|slice| Raster::new(&set.file, slice)).transpose()?.map(|own| [own.origin, own.normal]);
        let orbit = Orbit { angles: angles.map_or(Orbit::default().angles, Into::into), ..Orbit::default() };
        let field = gpu.block_on(Field::new(job, set.into(), self.show == Show::Density, repeat))?;
        let picture = field.draw(job, &Shot { orbit, plane, ..Shot::of(size, level) })?;
        let picture = gpu.block_on(copy::convert(job, &picture, 3, SampleType::U8, 1.0)?.download(job))?;
        console::note(match field.value_and_share(level) {
            [value, 0.0] => format!("no sample reaches {value}, so there is little or no surface. Give a lower level."),
            [value, share] => format!("the surface lies at {}, and encloses {share:.1}% of the density.", value as f32),
        });
        console::save(&picture, destination).map(|()| Status::Success)
    }
}
