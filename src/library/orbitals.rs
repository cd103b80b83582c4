//! Orbitals at any points.

use std::path::Path;
use std::sync::Arc;

use matchlight_core::formats;
use matchlight_gpu::Job;
use matchlight_ops::orbital::{self, OrbitalSet};

use crate::{Gpu, OrbitalSettings, OrbitalValue, Result};

/// Some bands of a wavefunction, held on the GPU.
///
/// Points are in bohr. Results come point by point, and for each point band by band.
///
/// ```
/// use matchlight::{Gpu, OrbitalSettings, Orbitals};
///
/// let crystal = Orbitals::sample(&Gpu::new()?, &OrbitalSettings::default())?;
/// let at_nucleus = crystal.evaluate(&[[0.0, 0.0, 0.0]])?[0];
/// assert!(at_nucleus.value[0] > 1.0 && at_nucleus.laplacian[0] < 0.0);
/// # Ok::<(), matchlight::Error>(())
/// ```
pub struct Orbitals {
    gpu: Gpu,
    set: OrbitalSet,
}

impl Orbitals {
    /// Builds the bands from an ES-HDF, WAVECAR, CHGCAR, cube or XSF file.
    pub fn open(gpu: &Gpu, path: impl AsRef<Path>, settings: &OrbitalSettings) -> Result<Self> {
        Self::build(gpu, Some(path.as_ref()), settings)
    }

    /// Builds the bands of the built-in model crystal.
    pub fn sample(gpu: &Gpu, settings: &OrbitalSettings) -> Result<Self> {
        Self::build(gpu, None, settings)
    }

    fn build(gpu: &Gpu, path: Option<&Path>, settings: &OrbitalSettings) -> Result<Self> {
        let file = Arc::new(formats::waves::read_or_sample(path, settings.hints())?);
        Ok(Self {
            gpu: gpu.clone(),
            set: gpu
                .0
                .block_on(OrbitalSet::build(&mut Job::new(&gpu.0), &file, settings))?,
        })
    }

    /// Where the settings could not be followed, such as a hybrid form without atoms.
    pub fn notes(&self) -> &[String] {
        &self.set.notes
    }

    /// An estimate of the largest error in value, as a share of the RMS. A file of samples has none.
    pub fn error(&self) -> Option<f64> {
        self.set.error
    }

    /// Values alone, as `[re, im]`, with the phase and norm stored in the file.
    pub fn values(&self, points: &[[f64; 3]]) -> Result<Vec<[f32; 2]>> {
        self.run(points, false, None)
            .map(|numbers| bytemuck::pod_collect_to_vec(&numbers))
    }

    /// Values with their gradients and Laplacians.
    pub fn evaluate(&self, points: &[[f64; 3]]) -> Result<Vec<OrbitalValue>> {
        Ok(OrbitalValue::all_in(&self.run(points, true, None)?))
    }

    /// Real orbitals as `[value, ∂x, ∂y, ∂z, Laplacian]`, packed without gaps.
    ///
    /// A band that is real up to a phase gives that real function. Any other gives its real part, followed by its
    /// imaginary part if its entry in `two_copies` is true: the two then stand for the bands at k and −k.
    pub fn evaluate_real(&self, points: &[[f64; 3]], two_copies: &[bool]) -> Result<Vec<[f32; 5]>> {
        self.run(points, true, Some(two_copies))
            .map(|numbers| bytemuck::pod_collect_to_vec(&numbers))
    }

    /// Gives the values of [`Self::evaluate_real`] without their derivatives.
    pub fn real_values(&self, points: &[[f64; 3]], two_copies: &[bool]) -> Result<Vec<f32>> {
        self.run(points, false, Some(two_copies))
    }

    fn run(&self, points: &[[f64; 3]], derivatives: bool, two_copies: Option<&[bool]>) -> Result<Vec<f32>> {
        self.gpu.0.block_on(orbital::at_points(
            &mut Job::new(&self.gpu.0),
            &self.set,
            self.set.bands,
            points,
            derivatives,
            two_copies,
        ))
    }
}
