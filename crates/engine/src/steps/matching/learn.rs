//! Trains a model for each kind, and scores a scene with the models.
//!
//! A model comes from three operations: the examples' background, a training set from each corrected picture, and
//! their sum. So a click repeats only one training set and what follows it.

use std::rc::Rc;
use std::sync::Arc;

use matchlight_core::objects::{Corrections, Mark};
use matchlight_core::{Rect, Result};
use matchlight_gpu::GpuImage;
use matchlight_ops::matching::learn::{self, Annotations, BackgroundModel, Class, Exposure, Model, Site, TrainingSet};
use matchlight_ops::matching::{FindSettings, Scores};

use super::examples::{Example, Got, Seen, Training};
use super::{Found, find};
use crate::project::recipe::Kinds;
use crate::steps::MatchStep;
use crate::{Builder, Input, Inputs, Operation, Run, Value};

pub(super) fn by_models(
    builder: &Builder<'_>,
    step: &MatchStep,
    scene: &Input<GpuImage>,
    settings: FindSettings,
) -> Found {
    let training = Training { builder, step, scene };
    // Boxes are learned in their own pictures, once for all frames. Files have none, so each frame is studied anew.
    let pinned = builder
        .pinned()
        .filter(|_| !step.own_examples)
        .and_then(|nodes| nodes.image.operation::<ApplyModels>());
    let apply = if let Some(pinned) = pinned.filter(|pinned| pinned.serves_all_frames) {
        ApplyModels {
            scene: Seen::of(builder, scene),
            ..pinned.clone()
        }
    } else {
        let (models, stand_in) = training.models();
        let serves_all_frames = stand_in.is_some() || !training.studies_the_scene();
        let has_masks = step.parts().count() > step.templates.len();
        let masks = has_masks.then(|| "masks have no effect on learning.".to_owned());
        ApplyModels {
            scene: Seen::of(builder, scene),
            models,
            serves_all_frames,
            region: settings.region,
            notes: stand_in.into_iter().chain(masks).collect(),
        }
    };
    let constants = apply
        .models
        .iter()
        .filter(|_| apply.serves_all_frames)
        .map(Input::id)
        .collect();
    Found {
        scores: builder.add(apply),
        at_box: None,
        constants,
        first_template: None,
        drawn_box: None,
    }
}

impl Training<'_> {
    /// A model for each kind, and a note if those that were saved with the recipe have to stand in.
    fn models(&self) -> (Vec<Input<Arc<Model>>>, Option<String>) {
        let kinds = self.builder.plan.recipe.kinds(self.step);
        let examples = self.examples();
        if self.step.models.len() == kinds.names.len()
            && let Some(note) = self.reason_for_saved(&examples)
        {
            let saved = self
                .step
                .models
                .iter()
                .map(|model| self.builder.add(SavedModel(Arc::clone(model))));
            return (saved.collect(), Some(note));
        }
        let corrected = self.corrected_pictures();
        let model = |kind| self.model(&kinds, kind, &examples, &corrected);
        ((0..kinds.names.len()).map(model).collect(), None)
    }

    /// Whether a kind has no box, and so no picture of its own to take the background from.
    fn studies_the_scene(&self) -> bool {
        let kinds = self.builder.plan.recipe.kinds(self.step);
        let is_file = |index: usize| self.example(&self.step.templates[index]).1 == Site::Whole;
        (0..kinds.names.len()).any(|kind| kinds.templates_of(kind).all(is_file))
    }

    fn model(
        &self,
        kinds: &Kinds,
        kind: usize,
        examples: &[Example],
        corrected: &[(Input<GpuImage>, Corrections)],
    ) -> Input<Arc<Model>> {
        let of_kind: Vec<_> = kinds.templates_of(kind).map(|index| examples[index].clone()).collect();
        let first_box = of_kind.iter().find(|(_, place)| *place != Site::Whole);
        let home = first_box.map_or(self.scene, |(picture, _)| picture).clone();
        let seen = |(picture, site): &Example| (Seen::of(self.builder, picture), *site);
        let (pictures, places) = of_kind.iter().map(seen).unzip();
        let is_grey = self.step.settings.grey;
        let background = self.builder.add(ModelBackground {
            home: Seen::of(self.builder, &home),
            pictures,
            places,
            is_grey,
        });

        let rivals = examples
            .iter()
            .zip(&kinds.of_template)
            .filter(|(_, other)| **other != kind);
        let rivals = rivals.map(|((picture, place), _)| {
            (
                picture,
                Annotations {
                    places: vec![(*place, Class::Rival)],
                    ..Annotations::default()
                },
            )
        });
        let role = |mark: &Mark| match kinds.of_template[self.step.template_of(mark).unwrap_or(0)] {
            _ if !mark.verdict.is_for() => Class::Mistake,
            marked if marked == kind => Class::Object,
            _ => Class::Rival,
        };
        let marked = corrected.iter().map(|(picture, corrections)| {
            let marks = corrections.standing().map(|index| &corrections.marks[index]);
            let places = marks.map(|mark| (Site::Point(mark.at), role(mark))).collect();
            (
                picture,
                Annotations {
                    places,
                    leave_out: corrections.leave_out.clone(),
                },
            )
        });
        let sets = rivals.chain(marked).map(|(picture, annotations)| {
            let seen = Seen::of(self.builder, picture);
            let exposure = (*picture != home).then(|| {
                self.builder.add(Expose {
                    background: background.clone(),
                    picture: seen.clone(),
                })
            });
            self.builder.add(CollectTrainingSet {
                background: background.clone(),
                picture: seen,
                exposure,
                annotations,
            })
        });
        self.builder.add(Train {
            sets: sets.collect(),
            background,
        })
    }
}

/// Describes the examples, and the background of the picture that the first of them was drawn in.
#[derive(Clone, PartialEq)]
struct ModelBackground {
    home: Seen,
    /// Each example's picture, and its place in that.
    pictures: Vec<Seen>,
    places: Vec<Site>,
    is_grey: bool,
}

impl Operation for ModelBackground {
    type Output = BackgroundModel;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.home, &mut self.pictures]
    }

    async fn run(&self, run: &mut Run) -> Result<BackgroundModel> {
        let pictures: Vec<_> = self.pictures.iter().map(|seen| seen.get(run)).collect::<Result<_>>()?;
        let examples: Vec<_> = pictures
            .iter()
            .map(Got::picture)
            .zip(self.places.iter().copied())
            .collect();
        let home = self.home.get(run)?;
        learn::model_background(&mut run.job, home.picture(), &examples, self.is_grey).await
    }
}

impl Value for BackgroundModel {}

/// Finds how another picture than the one that was studied is brought to its contrast.
#[derive(Clone, PartialEq)]
struct Expose {
    background: Input<BackgroundModel>,
    picture: Seen,
}

impl Operation for Expose {
    type Output = Exposure;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.background, &mut self.picture]
    }

    async fn run(&self, run: &mut Run) -> Result<Exposure> {
        let (background, got) = (run.get(&self.background)?, self.picture.get(run)?);
        background.exposure(&mut run.job, got.picture()).await
    }
}

impl Value for Exposure {}

#[derive(Clone, PartialEq)]
struct CollectTrainingSet {
    background: Input<BackgroundModel>,
    picture: Seen,
    exposure: Option<Input<Exposure>>,
    annotations: Annotations,
}

impl Operation for CollectTrainingSet {
    type Output = TrainingSet;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.background, &mut self.picture, &mut self.exposure]
    }

    async fn run(&self, run: &mut Run) -> Result<TrainingSet> {
        let (background, got) = (run.get(&self.background)?, self.picture.get(run)?);
        let exposure = run.get_optional(self.exposure.as_ref())?.map(|exposure| *exposure);
        learn::training_set(&mut run.job, &background, got.picture(), exposure, &self.annotations).await
    }
}

impl Value for TrainingSet {}

#[derive(Clone, PartialEq)]
struct Train {
    background: Input<BackgroundModel>,
    sets: Vec<Input<TrainingSet>>,
}

impl Operation for Train {
    type Output = Arc<Model>;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.background, &mut self.sets]
    }

    async fn run(&self, run: &mut Run) -> Result<Arc<Model>> {
        let (background, sets) = (run.get(&self.background)?, run.get_all(&self.sets)?);
        learn::train(&background, &sets.iter().map(Rc::as_ref).collect::<Vec<_>>()).map(Arc::new)
    }
}

impl Value for Arc<Model> {}

#[derive(Clone, PartialEq)]
pub(super) struct SavedModel(Arc<Model>);

impl Operation for SavedModel {
    type Output = Arc<Model>;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        Vec::new()
    }

    async fn run(&self, _: &mut Run) -> Result<Arc<Model>> {
        Ok(Arc::clone(&self.0))
    }
}

#[derive(Clone, PartialEq)]
pub(super) struct ApplyModels {
    scene: Seen,
    pub models: Vec<Input<Arc<Model>>>,
    serves_all_frames: bool,
    region: Option<Rect>,
    notes: Vec<String>,
}

impl Operation for ApplyModels {
    type Output = Scores;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.scene, &mut self.models]
    }

    async fn run(&self, run: &mut Run) -> Result<Scores> {
        let (scene, models) = (self.scene.get(run)?, run.get_all(&self.models)?);
        let models: Vec<&Model> = models.iter().map(|model| &***model).collect();
        let mut scores = learn::apply(&mut run.job, scene.picture(), &models, self.region).await?;
        scores.notes.extend_from_slice(&self.notes);
        find::describe(run, &scores);
        Ok(scores)
    }
}
