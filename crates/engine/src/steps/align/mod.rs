//! Brings an image onto a reference.

mod movie;
mod reader;

use matchlight_core::Result;
use matchlight_gpu::GpuImage;
use matchlight_ops::Alignment;
use matchlight_ops::align::ReferencePyramid;
use movie::{Movies, SplitIntoMovies};
use serde::{Deserialize, Serialize};

use crate::steps::StepKind;
use crate::steps::projection::frames_of_recipe;
use crate::{Builder, ColourRange, Input, Inputs, Operation, Run, StepNodes, Value};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AlignStep {
    pub input: String,
    pub reference: String,
    #[serde(default)]
    pub model: Alignment,
    /// Without one, the channels are weighed by how well they agree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on_channel: Option<u32>,
}

impl StepKind for AlignStep {
    fn named_inputs(&self) -> Vec<(&'static str, &String)> {
        vec![("input", &self.input), ("reference", &self.reference)]
    }

    fn step_names_mut(&mut self) -> Vec<&mut String> {
        vec![&mut self.input, &mut self.reference]
    }

    fn build(&self, builder: &Builder<'_>) -> Result<StepNodes> {
        let (image, reference) = (builder.image(&self.input), builder.image(&self.reference));
        let settings = Settings {
            model: self.model,
            on_channel: self.on_channel,
        };
        let pyramid = builder.add(BuildPyramid {
            image: reference.clone(),
            settings,
        });
        let (mut constants, mut movies) = (Vec::new(), None);
        if !builder.varies(&self.reference) {
            movies = reader::for_any_frame(builder.plan.handle, &image).map(|image| {
                builder.add(SplitIntoMovies {
                    frames: frames_of_recipe(builder),
                    reference: reference.clone(),
                    image,
                    settings,
                })
            });
            constants.extend([pyramid.id(), reference.id()]);
            constants.extend(movies.as_ref().map(Input::id));
        }
        let aligned = builder.add(Align {
            image,
            reference,
            pyramid,
            movies,
        });
        Ok(StepNodes {
            constants,
            ..aligned.into()
        })
    }

    fn is_preprocessing(&self) -> bool {
        true
    }

    fn takes_other_frames(&self) -> bool {
        true
    }

    fn moves_pixels(&self) -> bool {
        true
    }

    fn colour_range(&self) -> ColourRange {
        ColourRange::OfInput
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Settings {
    model: Alignment,
    on_channel: Option<u32>,
}

/// Prepares the reference once, for all the single pictures that are aligned with it.
#[derive(Clone, PartialEq)]
struct BuildPyramid {
    image: Input<GpuImage>,
    settings: Settings,
}

impl Operation for BuildPyramid {
    type Output = ReferencePyramid;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.image]
    }

    async fn run(&self, run: &mut Run) -> Result<ReferencePyramid> {
        let (image, Settings { model, on_channel }) = (run.get(&self.image)?, self.settings);
        ReferencePyramid::new(&mut run.job, &image, model, on_channel).await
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
    reference: Input<GpuImage>,
    pyramid: Input<ReferencePyramid>,
    /// There are none if the image is no frame, or if each frame has a reference of its own.
    movies: Option<Input<Movies>>,
}

impl Operation for Align {
    type Output = GpuImage;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![
            &mut self.image,
            &mut self.reference,
            &mut self.pyramid,
            &mut self.movies,
        ]
    }

    async fn run(&self, run: &mut Run) -> Result<GpuImage> {
        let (image, reference) = (run.get(&self.image)?, run.get(&self.reference)?);
        let (pyramid, movies) = (run.get(&self.pyramid)?, run.get_optional(self.movies.as_ref())?);
        let job = &mut run.job;
        let in_movie = match movies.as_ref().zip(reader::load_behind(&self.image)) {
            Some((movies, load)) => movies.place(job, &load.picture, &image, &reference).await?,
            None => None,
        };
        let (aligned, fit) = match in_movie {
            Some(placement) => placement.apply(job, &image, reference.layout().size())?,
            None => pyramid.align(job, &image).await?,
        };
        run.facts.notes.extend(fit.note().map(String::from));
        run.facts.fit = Some(fit);
        Ok(aligned)
    }
}
