//! The 3D view of an orbital step.

use std::time::Duration;

use matchlight_core::{Image, Result, SampleType};
use matchlight_gpu::GpuImage;
use matchlight_ops::copy;
use matchlight_ops::orbital::surface::{Field, Shot};
use matchlight_ops::orbital::{OrbitalSet, Show};

use crate::steps::OrbitalStep;
use crate::{Handle, Input, Inputs, Operation, Run, Value};

impl OrbitalStep {
    /// The node that works out what all views of the step's orbitals share.
    pub fn field(&self, handle: &Handle, orbitals: Input<OrbitalSet>) -> Input<Field> {
        let shows_density = self.slice.show == Show::Density;
        handle.add(BuildField {
            orbitals,
            shows_density,
            repeat: self.surface.repeat,
        })
    }
}

#[derive(Clone, PartialEq)]
struct BuildField {
    orbitals: Input<OrbitalSet>,
    shows_density: bool,
    repeat: [u32; 3],
}

impl Operation for BuildField {
    type Output = Field;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.orbitals]
    }

    async fn run(&self, run: &mut Run) -> Result<Field> {
        let set = run.get(&self.orbitals)?;
        Field::new(&mut run.job, set, self.shows_density, self.repeat).await
    }
}

impl Value for Field {
    /// A field keeps its orbitals alive.
    fn bytes(&self) -> u64 {
        self.set.bytes()
    }
}

/// One traced picture of a field.
pub struct Traced {
    pub image: GpuImage,
    pub time: Duration,
}

impl Value for Traced {
    fn bytes(&self) -> u64 {
        self.image.bytes()
    }

    fn image(&self) -> Option<&GpuImage> {
        Some(&self.image)
    }

    fn needs_range(&self) -> bool {
        false
    }
}

#[derive(Clone, PartialEq)]
pub struct Trace {
    pub field: Input<Field>,
    pub shot: Shot,
}

impl Operation for Trace {
    type Output = Traced;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.field]
    }

    async fn run(&self, run: &mut Run) -> Result<Traced> {
        let image = run.get(&self.field)?.draw(&mut run.job, &self.shot)?;
        run.job.run().await?;
        Ok(Traced {
            image,
            time: run.job.take_timing().total,
        })
    }
}

/// Drops a traced picture's alpha, as a file needs it.
#[derive(Clone, PartialEq)]
struct ToRgb(Input<GpuImage>);

impl Operation for ToRgb {
    type Output = GpuImage;

    const HAS_OWN_RANGE: bool = false;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.0]
    }

    async fn run(&self, run: &mut Run) -> Result<GpuImage> {
        let image = run.get(&self.0)?;
        copy::convert(&mut run.job, &image, 3, SampleType::U8, 1.0)
    }
}

impl Trace {
    /// The picture in host memory, to be saved.
    pub async fn photograph(self, handle: &Handle) -> Result<Image> {
        handle.download(&handle.add(ToRgb(handle.add(self).image()))).await
    }
}
