//! Bands of a wavefunction, held on the device.
#![expect(clippy::needless_pass_by_value, reason = "PyO3 hands over what it has extracted")]

use std::path::PathBuf;
use std::sync::Arc;

use matchlight_core::{Error, formats};
use matchlight_gpu::{Gpu, Job};
use matchlight_ops::orbital::{self, OrbitalSet};
use numpy::{PyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::call::{Noted, call, gpu};
use crate::options::{self, Options};

#[pyclass(frozen, module = "matchlight._native")]
pub struct Orbitals {
    home: Gpu,
    set: OrbitalSet,
}

#[pymethods]
impl Orbitals {
    #[staticmethod]
    fn open(py: Python<'_>, path: Option<PathBuf>, options: Options) -> Noted<Self> {
        call(py, |notes| {
            let settings = options::orbitals(&options)?;
            let file = Arc::new(formats::waves::read_or_sample(path.as_deref(), settings.hints())?);
            let home = gpu()?;
            let set = home.block_on(OrbitalSet::build(&mut Job::new(&home), &file, &settings))?;
            notes.extend(set.notes.iter().cloned());
            Ok(Self { home, set })
        })
    }

    fn error(&self) -> Option<f64> {
        self.set.error
    }

    /// For each point and band, one complex number or five.
    fn evaluate<'py>(
        &self,
        py: Python<'py>,
        points: PyReadonlyArray2<'py, f64>,
        derivatives: bool,
    ) -> Noted<Bound<'py, PyArray1<f32>>> {
        let points = points.as_slice()?.as_chunks().0;
        let (numbers, notes) = call(py, |_| {
            let gpu = gpu()?;
            if !gpu.shares_with(&self.home) {
                return Err(Error::gpu(
                    "the GPU was lost since these orbitals were built. Open them again.",
                ));
            }
            gpu.block_on(orbital::at_points(
                &mut Job::new(&gpu),
                &self.set,
                self.set.bands,
                points,
                derivatives,
                None,
            ))
        })?;
        Ok((PyArray1::from_vec(py, numbers), notes))
    }
}
