//! Rank and linear filters.

use matchlight_core::Result;
use matchlight_gpu::GpuImage;
use matchlight_ops::{FilterOp, FilterPath, FilterSettings, filter};
use serde::{Deserialize, Serialize};

use crate::operation::Role;
use crate::steps::StepKind;
use crate::{Builder, ColourRange, Input, Inputs, Operation, Run, StepNodes};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FilterStep {
    pub input: String,
    /// An image whose non-zero pixels replace the shape and size, or a kernel's weights.
    pub footprint: Option<String>,
    #[serde(default)]
    pub settings: FilterSettings,
}

impl StepKind for FilterStep {
    fn named_inputs(&self) -> Vec<(&'static str, &String)> {
        let footprint = self.footprint.iter().map(|step| ("footprint", step));
        std::iter::once(("input", &self.input)).chain(footprint).collect()
    }

    fn step_names_mut(&mut self) -> Vec<&mut String> {
        std::iter::once(&mut self.input).chain(&mut self.footprint).collect()
    }

    fn build(&self, builder: &Builder<'_>) -> Result<StepNodes> {
        let filter = Filter {
            image: builder.image(&self.input),
            footprint: self.footprint.as_ref().map(|step| builder.image(step)),
            settings: self.settings.clone(),
        };
        Ok(builder.add(filter).into())
    }

    fn is_preprocessing(&self) -> bool {
        true
    }

    fn colour_range(&self) -> ColourRange {
        match self.settings.op {
            FilterOp::TopHat | FilterOp::Gradient | FilterOp::Edges => ColourRange::FromZero,
            FilterOp::Laplace => ColourRange::AboutZero,
            FilterOp::Kernel => ColourRange::OfInputOrDifference,
            _ => ColourRange::OfInput,
        }
    }
}

#[derive(Clone, PartialEq)]
pub(super) struct Filter {
    image: Input<GpuImage>,
    footprint: Option<Input<GpuImage>>,
    settings: FilterSettings,
}

impl Operation for Filter {
    type Output = GpuImage;

    const ROLE: Role = Role::Preprocessing;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.image, &mut self.footprint]
    }

    async fn run(&self, run: &mut Run) -> Result<GpuImage> {
        let image = run.get(&self.image)?;
        let footprint = match run.get_optional(self.footprint.as_ref())? {
            Some(footprint) => Some(footprint.download(&mut run.job).await?),
            None => None,
        };
        let (filtered, path) = filter::record(&mut run.job, &image, footprint.as_ref(), &self.settings).await?;
        run.facts.path = Some(path);
        run.facts.notes = self.settings.unused(footprint.is_some());
        if !self.settings.op.is_linear() {
            run.note_disabled::<FilterPath>();
        }
        Ok(filtered)
    }
}
