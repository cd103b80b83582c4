//! Builds an orbital from a wavefunction file, and evaluates it on a plane or at points.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use matchlight_core::Result;
use matchlight_core::background::in_background;
use matchlight_core::formats::FileVersion;
use matchlight_core::formats::waves::{Hints, read_or_sample};
use matchlight_core::waves::Wavefunction;
use matchlight_gpu::GpuImage;
use matchlight_ops::orbital::{self, OrbitalSet, Raster, Show, Slice, SliceFacts, Surface};
use matchlight_ops::{OrbitalSettings, OrbitalValue};
use serde::{Deserialize, Serialize};

use crate::operation::{Role, Same};
use crate::steps::StepKind;
use crate::{Builder, FileVersions, Handle, Input, Inputs, Operation, Run, StepNodes, Value};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OrbitalStep {
    /// Without a file, the step shows the built-in crystal.
    pub path: Option<PathBuf>,
    #[serde(default)]
    pub settings: OrbitalSettings,
    #[serde(default)]
    pub slice: Slice,
    #[serde(default, skip_serializing_if = "Surface::is_usual")]
    pub surface: Surface,
}

impl OrbitalStep {
    /// The node that builds the orbitals. It is not the slice's, so that moving the plane builds no spline.
    pub fn orbitals(&self, handle: &Handle, versions: &FileVersions) -> Input<OrbitalSet> {
        let version = self.path.as_ref().map(|path| versions.of(path));
        let file = handle.add(ReadWavefunction {
            path: self.path.clone(),
            version,
            hints: self.settings.hints(),
        });
        handle.add(BuildOrbitals {
            file,
            settings: self.settings.clone(),
        })
    }
}

impl StepKind for OrbitalStep {
    fn build(&self, builder: &Builder<'_>) -> Result<StepNodes> {
        let orbitals = self.orbitals(builder.plan.handle, builder.plan.versions);
        Ok(builder
            .add(CutSlice {
                orbitals,
                slice: self.slice.clone(),
            })
            .image()
            .into())
    }

    fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    fn paths_mut(&mut self) -> Vec<&mut PathBuf> {
        self.path.iter_mut().collect()
    }
}

#[derive(Clone, PartialEq)]
pub struct ReadWavefunction {
    path: Option<PathBuf>,
    version: Option<FileVersion>,
    hints: Hints,
}

impl Operation for ReadWavefunction {
    type Output = Arc<Wavefunction>;

    const ROLE: Role = Role::Source;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        Vec::new()
    }

    async fn run(&self, _: &mut Run) -> Result<Arc<Wavefunction>> {
        let (path, hints) = (self.path.clone(), self.hints);
        let file = in_background(move || read_or_sample(path.as_deref(), hints)).await;
        file.map(Arc::new).map_err(|error| error.of_key("path"))
    }
}

impl Value for Arc<Wavefunction> {}

#[derive(Clone, PartialEq)]
pub struct BuildOrbitals {
    file: Input<Arc<Wavefunction>>,
    settings: OrbitalSettings,
}

impl Operation for BuildOrbitals {
    type Output = OrbitalSet;

    const ROLE: Role = Role::Source;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.file]
    }

    async fn run(&self, run: &mut Run) -> Result<OrbitalSet> {
        let file = run.get(&self.file)?;
        OrbitalSet::build(&mut run.job, &file, &self.settings).await
    }
}

impl Value for OrbitalSet {
    fn bytes(&self) -> u64 {
        (**self).bytes() as u64
    }
}

/// An orbital's values on a plane.
pub struct SliceImage {
    image: GpuImage,
    pub facts: SliceFacts,
}

impl Value for SliceImage {
    fn bytes(&self) -> u64 {
        self.image.bytes()
    }

    fn image(&self) -> Option<&GpuImage> {
        Some(&self.image)
    }
}

#[derive(Clone, PartialEq)]
pub struct CutSlice {
    orbitals: Input<OrbitalSet>,
    slice: Slice,
}

impl Operation for CutSlice {
    type Output = SliceImage;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.orbitals]
    }

    async fn run(&self, run: &mut Run) -> Result<SliceImage> {
        let set = run.get(&self.orbitals)?;
        let (image, facts) = orbital::slice(&mut run.job, &set, &self.slice).await?;
        run.facts.path = Some(set.path_name());
        run.facts.notes.clone_from(&set.notes);
        run.facts.notes.extend(set.note_on(self.slice.show));
        Ok(SliceImage { image, facts })
    }
}

/// Samples one sheet of a grid through the cell.
#[derive(Clone, PartialEq)]
pub struct SampleSheet {
    pub orbitals: Input<OrbitalSet>,
    pub raster: Raster,
    pub size: [u32; 2],
    pub show: Show,
}

impl Operation for SampleSheet {
    type Output = GpuImage;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.orbitals]
    }

    async fn run(&self, run: &mut Run) -> Result<GpuImage> {
        let set = run.get(&self.orbitals)?;
        orbital::sample(&mut run.job, &set, &self.raster, self.size, self.show)
    }
}

/// Evaluates the orbitals at a list of points, with their gradients and Laplacians.
#[derive(Clone, PartialEq)]
pub struct EvaluatePoints {
    pub orbitals: Input<OrbitalSet>,
    pub points: Same<Vec<[f64; 3]>>,
}

impl Operation for EvaluatePoints {
    type Output = Vec<OrbitalValue>;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.orbitals]
    }

    async fn run(&self, run: &mut Run) -> Result<Vec<OrbitalValue>> {
        let set = run.get(&self.orbitals)?;
        let numbers = orbital::at_points(&mut run.job, &set, set.bands, &self.points.0, true, None).await?;
        Ok(OrbitalValue::all_in(&numbers))
    }
}

impl Value for Vec<OrbitalValue> {}
