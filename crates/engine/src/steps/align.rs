//! Brings an image onto a reference.

use matchlight_core::Result;
use matchlight_gpu::GpuImage;
use matchlight_ops::Alignment;
use matchlight_ops::align::ReferencePyramid;
use serde::{Deserialize, Serialize};

use crate::steps::StepKind;
use crate::{Builder, ColourRange, Input, Inputs, Operation, Run, StepNodes, Value};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AlignStep {
    pub input: String,
    pub reference: String,
    #[serde(default)]
    pub model: Alignment,
}

impl StepKind for AlignStep {
    fn named_inputs(&self) -> Vec<(&'static str, &String)> {
        vec![("input", &self.input), ("reference", &self.reference)]
    }

    fn step_names_mut(&mut self) -> Vec<&mut String> {
        vec![&mut self.input, &mut self.reference]
    }

    fn build(&self, builder: &Builder<'_>) -> Result<StepNodes> {
        let reference = builder.add(BuildPyramid {
            image: builder.image(&self.reference),
            model: self.model,
        });
        let constants = if builder.varies(&self.reference) {
            Vec::new()
        } else {
            vec![reference.id()]
        };
        let aligned = builder.add(Align {
            image: builder.image(&self.input),
            reference,
        });
        Ok(StepNodes {
            constants,
            ..aligned.into()
        })
    }

    fn is_preprocessing(&self) -> bool {
        true
    }

    fn colour_range(&self) -> ColourRange {
        ColourRange::OfInput
    }
}

/// Prepares the reference once, for all the frames that are aligned with it.
#[derive(Clone, PartialEq)]
struct BuildPyramid {
    image: Input<GpuImage>,
    model: Alignment,
}

impl Operation for BuildPyramid {
    type Output = ReferencePyramid;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.image]
    }

    async fn run(&self, run: &mut Run) -> Result<ReferencePyramid> {
        let image = run.get(&self.image)?;
        ReferencePyramid::new(&mut run.job, &image, self.model).await
    }
}

impl Value for ReferencePyramid {
    fn bytes(&self) -> u64 {
        self.bytes()
    }
}

#[derive(Clone, PartialEq)]
struct Align {
    image: Input<GpuImage>,
    reference: Input<ReferencePyramid>,
}

impl Operation for Align {
    type Output = GpuImage;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.image, &mut self.reference]
    }

    async fn run(&self, run: &mut Run) -> Result<GpuImage> {
        let (image, reference) = (run.get(&self.image)?, run.get(&self.reference)?);
        let (aligned, fit) = reference.align(&mut run.job, &image).await?;
        run.facts.notes.extend(fit.note().map(String::from));
        run.facts.fit = Some(fit);
        Ok(aligned)
    }
}
