//! Trains a model for each kind, and scores a scene with the models.
//!
//! A model comes from three operations: the examples' background, a training set from each corrected picture, and
//! their sum. So a click repeats only one training set and what follows it.

use std::rc::Rc;
use std::sync::Arc;

use matchlight_core::formats::short_name;
use matchlight_core::objects::{Corrections, Mark};
use matchlight_core::{ErrorKind, Rect, Result};
use matchlight_gpu::GpuImage;
use matchlight_ops::matching::learn::{self, Annotations, BackgroundModel, Class, Model, Site, TrainingSet};
use matchlight_ops::matching::{FindSettings, Scores};

use super::{Found, find, picture_behind};
use crate::graph::ancestry;
use crate::project::recipe::{Kinds, Recipe};
use crate::steps::crop::Crop;
use crate::steps::picture::Load;
use crate::steps::preprocessing::{Subject, is_preprocessing, preprocessed_like};
use crate::steps::{Action, MatchStep};
use crate::{Builder, Graph, Handle, Input, Inputs, Operation, Run, Value};

/// A picture, and the place in it that shows the object.
type Example = (Input<GpuImage>, Site);

pub(super) fn by_models(
    builder: &Builder<'_>,
    step: &MatchStep,
    scene: &Input<GpuImage>,
    settings: FindSettings,
) -> Found {
    // Every frame is scored with the models that were trained on the recipe's own scene.
    let apply = if let Some(pinned) = builder
        .pinned()
        .and_then(|nodes| nodes.image.operation::<ApplyModels>())
    {
        ApplyModels {
            scene: scene.clone(),
            ..pinned.clone()
        }
    } else {
        let (models, mut notes) = Training { builder, step, scene }.models();
        if step.parts().count() > step.templates.len() {
            notes.push("masks have no effect on learning.".into());
        }
        ApplyModels {
            scene: scene.clone(),
            models,
            region: settings.region,
            notes,
        }
    };
    let constants = apply.models.iter().map(Input::id).collect();
    Found {
        scores: builder.add(apply),
        scores_at_box: None,
        constants,
        first_template: None,
        drawn_box: None,
    }
}

struct Training<'a> {
    builder: &'a Builder<'a>,
    step: &'a MatchStep,
    scene: &'a Input<GpuImage>,
}

impl Training<'_> {
    /// A model for each kind, and a note if those that were saved with the recipe have to stand in.
    fn models(&self) -> (Vec<Input<Arc<Model>>>, Vec<String>) {
        let kinds = self.builder.plan.recipe.kinds(self.step);
        let examples: Vec<_> = self
            .step
            .templates
            .iter()
            .map(|template| self.example(template))
            .collect();
        let corrected = self.corrected_pictures();
        let models: Vec<_> = (0..kinds.names.len())
            .map(|kind| self.model(&kinds, kind, &examples, &corrected))
            .collect();
        let nodes = ancestry(models.iter().map(|model| &model.node));
        match nodes
            .into_iter()
            .find_map(|node| node.operation::<Load>()?.missing_file())
            .map(short_name)
        {
            Some(name) if self.step.models.len() == models.len() => {
                let saved = self
                    .step
                    .models
                    .iter()
                    .map(|model| self.builder.add(SavedModel(Arc::clone(model))));
                let note = format!(
                    "{name} is missing, so the model that was saved with the recipe is used, and learns nothing new."
                );
                (saved.collect(), vec![note])
            }
            _ => (models, Vec::new()),
        }
    }

    /// A template that is cut from a picture is learned with what lies round it there.
    fn example(&self, template: &str) -> Example {
        let template = self.builder.image(template);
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
    fn corrected_pictures(&self) -> Vec<(Input<GpuImage>, Corrections)> {
        let mut pictures = Vec::new();
        for corrected in &self.step.corrections {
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
        let (pictures, places) = of_kind.into_iter().unzip();
        let is_grey = self.step.settings.grey;
        let background = self.builder.add(ModelBackground {
            home: home.clone(),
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
                    is_home: false,
                },
            )
        });
        let sets = rivals.chain(marked).map(|(picture, annotations)| {
            let annotations = Annotations {
                is_home: *picture == home,
                ..annotations
            };
            self.builder.add(CollectTrainingSet {
                background: background.clone(),
                picture: picture.clone(),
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
    home: Input<GpuImage>,
    /// Each example's picture, and its place in that.
    pictures: Vec<Input<GpuImage>>,
    places: Vec<Site>,
    is_grey: bool,
}

impl Operation for ModelBackground {
    type Output = BackgroundModel;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.home, &mut self.pictures]
    }

    async fn run(&self, run: &mut Run) -> Result<BackgroundModel> {
        let (home, pictures) = (run.get(&self.home)?, run.get_all(&self.pictures)?);
        let examples: Vec<_> = pictures
            .iter()
            .map(Rc::as_ref)
            .zip(self.places.iter().copied())
            .collect();
        learn::model_background(&mut run.job, &home, &examples, self.is_grey).await
    }
}

impl Value for BackgroundModel {}

#[derive(Clone, PartialEq)]
struct CollectTrainingSet {
    background: Input<BackgroundModel>,
    picture: Input<GpuImage>,
    annotations: Annotations,
}

impl Operation for CollectTrainingSet {
    type Output = TrainingSet;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.background, &mut self.picture]
    }

    async fn run(&self, run: &mut Run) -> Result<TrainingSet> {
        let (background, picture) = (run.get(&self.background)?, run.get(&self.picture)?);
        learn::training_set(&mut run.job, &background, &picture, &self.annotations).await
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
struct SavedModel(Arc<Model>);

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
struct ApplyModels {
    scene: Input<GpuImage>,
    models: Vec<Input<Arc<Model>>>,
    region: Option<Rect>,
    notes: Vec<String>,
}

impl Operation for ApplyModels {
    type Output = Scores;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.scene, &mut self.models]
    }

    async fn run(&self, run: &mut Run) -> Result<Scores> {
        let (scene, models) = (run.get(&self.scene)?, run.get_all(&self.models)?);
        let models: Vec<&Model> = models.iter().map(|model| &***model).collect();
        let mut scores = learn::apply(&mut run.job, &scene, &models, self.region).await?;
        scores.notes.extend_from_slice(&self.notes);
        find::describe(run, &scores);
        Ok(scores)
    }
}

/// The recipe with what has been learned in it, ready to be saved.
///
/// A match that cannot learn as it stands is saved without a model, unless it is only a file that fails.
pub async fn with_models(handle: &Handle, recipe: &Recipe) -> Recipe {
    let graph = Graph::new(handle, recipe, None);
    let mut recipe = recipe.clone();
    for step in &mut recipe.steps {
        let Action::Match(matching) = &mut step.action else {
            continue;
        };
        if !matching.settings.learn {
            matching.models.clear();
        } else if !step.off {
            match trained(handle, &graph, &step.name).await {
                Ok(models) => matching.models = models,
                Err(error) if error.kind() == ErrorKind::File => {}
                Err(_) => matching.models.clear(),
            }
        }
    }
    recipe
}

async fn trained(handle: &Handle, graph: &Graph, step: &str) -> Result<Vec<Arc<Model>>> {
    let mut models = Vec::new();
    for model in graph
        .image(step)?
        .operation::<ApplyModels>()
        .iter()
        .flat_map(|apply| &apply.models)
    {
        models.push(Rc::unwrap_or_clone(handle.get(model).await?));
    }
    Ok(models)
}
