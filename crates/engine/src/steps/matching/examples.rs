//! The pictures that a model learns from: those of its examples, and those that have been corrected.

use std::rc::Rc;

use matchlight_core::Result;
use matchlight_core::objects::Corrections;
use matchlight_gpu::GpuImage;
use matchlight_ops::matching::Extent;
use matchlight_ops::matching::learn::{Picture, Site};

use super::extent::extent_of;
use super::{picture_behind, saved_models};
use crate::steps::MatchStep;
use crate::steps::crop::Crop;
use crate::steps::preprocessing::{Subject, is_preprocessing, preprocessed_like};
use crate::{Builder, Input, Inputs, Node, Run};

/// A picture, and the place in it that shows the object.
pub type Example = (Input<GpuImage>, Site);

pub struct Training<'a> {
    pub builder: &'a Builder<'a>,
    pub step: &'a MatchStep,
    pub scene: &'a Input<GpuImage>,
}

impl Training<'_> {
    pub fn examples(&self) -> Vec<Example> {
        self.step
            .templates
            .iter()
            .map(|template| self.example(template))
            .collect()
    }

    /// Why the models that were saved with the recipe have to stand in, if they do.
    pub fn reason_for_saved(&self, examples: &[Example]) -> Option<String> {
        saved_models::reason_to_use(
            self.step,
            &saved_models::files_behind(examples.iter().map(|(picture, _)| picture)),
        )
    }

    /// A template that is cut from a picture is learned with what lies round it there.
    pub fn example(&self, template: &str) -> Example {
        let template = self.builder.pinned_image(template);
        let (picture, place, subject) = match template.operation::<Crop>() {
            Some(crop) => (&crop.image, Site::Box(crop.rect), Subject::Picture),
            None => (&template, Site::Whole, Subject::Template),
        };
        if self.step.clean_template && !is_preprocessing(&picture.node) {
            return (
                preprocessed_like(self.builder.plan.handle, self.scene, picture, subject),
                place,
            );
        }
        (picture.clone(), place)
    }

    /// Each corrected picture as the match would get it, with its corrections.
    pub fn corrected_pictures(&self) -> Vec<(Input<GpuImage>, Corrections)> {
        let mut pictures = Vec::new();
        for corrected in self.step.corrected_pictures() {
            let is_corrected =
                |image: &Input<GpuImage>| picture_behind(image).is_some_and(|picture| corrected.is_of(picture));
            let image = if is_corrected(self.scene) {
                Some(self.scene.clone())
            } else {
                let loaded = corrected
                    .as_picture()
                    .load(self.builder, self.builder.plan.recipe.reading.wanted());
                self.builder.image_on(&loaded, &self.step.input).filter(is_corrected)
            };
            pictures.extend(image.map(|image| (image, corrected.corrections())));
        }
        if !self.step.exclude.is_empty() && pictures.iter().all(|(image, _)| image != self.scene) {
            pictures.push((self.scene.clone(), Corrections::default()));
        }
        for (_, corrections) in &mut pictures {
            corrections.leave_out.extend_from_slice(&self.step.exclude);
        }
        pictures
    }
}

/// A picture with its extent.
#[derive(Clone, PartialEq)]
pub struct Seen(Input<GpuImage>, Input<Extent>);

pub struct Got(Rc<GpuImage>, Rc<Extent>);

impl Seen {
    pub fn of(builder: &Builder<'_>, image: &Input<GpuImage>) -> Self {
        Self(image.clone(), extent_of(builder, image))
    }

    pub fn get(&self, run: &Run) -> Result<Got> {
        Ok(Got(run.get(&self.0)?, run.get(&self.1)?))
    }
}

impl Got {
    pub fn picture(&self) -> Picture<'_> {
        Picture {
            image: &self.0,
            extent: &self.1,
        }
    }
}

impl Inputs for Seen {
    fn visit(&mut self, visit: &mut dyn FnMut(&mut Rc<Node>)) {
        self.0.visit(visit);
        self.1.visit(visit);
    }
}
