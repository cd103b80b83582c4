//! Evaluates an expression over named images.

use std::hash::{DefaultHasher, Hash};

use matchlight_core::Result;
use matchlight_gpu::GpuImage;
use matchlight_ops::math;
use serde::{Deserialize, Serialize};

use crate::operation::Role;
use crate::steps::StepKind;
use crate::{Builder, ColourRange, Input, Inputs, Operation, Run, StepNodes};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MathStep {
    pub expression: String,
    /// The step that each name in the expression stands for. The first is the main input.
    #[serde(with = "crate::project::recipe::bindings")]
    pub inputs: Vec<(String, String)>,
}

impl StepKind for MathStep {
    fn named_inputs(&self) -> Vec<(&'static str, &String)> {
        self.inputs.iter().map(|(_, step)| ("inputs", step)).collect()
    }

    fn step_names_mut(&mut self) -> Vec<&mut String> {
        self.inputs.iter_mut().map(|(_, step)| step).collect()
    }

    fn build(&self, builder: &Builder<'_>) -> Result<StepNodes> {
        let (names, images) = self
            .inputs
            .iter()
            .map(|(name, step)| (name.clone(), builder.image(step)))
            .unzip();
        Ok(builder
            .add(Math {
                expression: self.expression.clone(),
                names,
                images,
            })
            .into())
    }

    fn is_preprocessing(&self) -> bool {
        true
    }

    fn colour_range(&self) -> ColourRange {
        ColourRange::OfInputOrStretched
    }
}

#[derive(Clone, PartialEq)]
struct Math {
    expression: String,
    /// What the expression calls each of the images.
    names: Vec<String>,
    images: Vec<Input<GpuImage>>,
}

impl Math {
    async fn evaluate(&self, run: &mut Run) -> Result<GpuImage> {
        let mut images = Vec::new();
        for (name, image) in self.names.iter().zip(run.get_all(&self.images)?) {
            let (image, note) = math::readable(&mut run.job, name, &image).await?;
            run.facts.notes.extend(note);
            images.push(image);
        }
        let named: Vec<_> = self.names.iter().map(String::as_str).zip(&images).collect();
        math::evaluate(&mut run.job, &self.expression, &named)
    }
}

impl Operation for Math {
    type Output = GpuImage;

    const ROLE: Role = Role::Preprocessing;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.images]
    }

    fn hash_settings(&self, state: &mut DefaultHasher) {
        self.expression.hash(state);
    }

    async fn run(&self, run: &mut Run) -> Result<GpuImage> {
        self.evaluate(run).await.map_err(|error| error.of_key("expression"))
    }
}
