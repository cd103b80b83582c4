//! Finds objects with the pretrained network.
//!
//! Examples of one kind and of about one size are a group, with a resolution, features and a model of its own. A moved
//! box or a new example keeps the features, and a click also keeps the proposals.

use std::rc::Rc;
use std::sync::Arc;

use matchlight_core::background::in_background;
use matchlight_core::objects::{Corrections, Mark, Objects, Selection};
use matchlight_core::{Rect, Result};
use matchlight_gpu::GpuImage;
use matchlight_ops::matching::learn::Site;
use matchlight_ops::matching::objects::{self, Examples, Features, Model, Proposals, Resolution, Sample, Search};
use matchlight_ops::matching::{Scores, magnified_note};
use matchlight_ops::network::NetworkPath;

use super::examples::Training;
use super::features::{Encode, Encoder, Group};
use super::{MatchStep, find};
use crate::operation::Role;
use crate::steps::objects::correct::count_only_within;
use crate::{Builder, Input, Inputs, Node, NodeId, Operation, Run, StepNodes, Value};

/// What is the same for every frame.
#[derive(Clone, PartialEq)]
pub(super) struct Trained {
    resolution: Input<Resolution>,
    examples: Input<Arc<Examples>>,
    pub model: Input<Arc<Model>>,
}

pub(super) struct Searched {
    pub scores: Input<Scores>,
    pub objects: Input<Objects>,
    pub constants: Vec<NodeId>,
    features: Vec<Input<Arc<Features>>>,
    models: Vec<Input<Arc<Model>>>,
}

pub(super) fn search(
    builder: &Builder<'_>,
    step: &MatchStep,
    scene: &Input<GpuImage>,
    mut notes: Vec<String>,
) -> Searched {
    let (training, encoder) = (Training { builder, step, scene }, Encoder::new(builder, step));
    let pinned = builder
        .pinned()
        .filter(|_| !step.own_examples)
        .and_then(StepNodes::find::<List>);
    let (trained, stand_in) = match pinned.as_ref().and_then(Input::operation::<List>) {
        Some(pinned) => (pinned.trained.clone(), pinned.stand_in.clone()),
        None => train(&training, &encoder),
    };
    notes.extend(stand_in.clone());
    if step.parts().count() > step.templates.len() {
        notes.push("masks have no effect on the objects method.".into());
    }
    let features: Vec<_> = trained
        .iter()
        .map(|trained| encoder.of_scene(scene, &trained.resolution))
        .collect();
    let each = features.iter().zip(&trained);
    let proposals: Vec<_> = each
        .map(|(features, trained)| propose(builder, features, &trained.examples))
        .collect();
    let models: Vec<_> = trained.iter().map(|trained| trained.model.clone()).collect();
    let scores = builder.add(ShowHeat {
        scene: scene.clone(),
        proposals: proposals.clone(),
        features: features.clone(),
        region: step.settings.region,
    });
    let constant = |trained: &Trained| [trained.resolution.id(), trained.examples.id(), trained.model.id()];
    Searched {
        constants: trained
            .iter()
            .flat_map(constant)
            .chain([encoder.network.id()])
            .collect(),
        objects: builder.add(List {
            scores: scores.clone(),
            proposals,
            models: models.clone(),
            selection: step.settings.selection(),
            near_misses: builder.plan.near_misses,
            notes,
            trained,
            stand_in,
        }),
        scores,
        features,
        models,
    }
}

fn propose(
    builder: &Builder<'_>,
    features: &Input<Arc<Features>>,
    examples: &Input<Arc<Examples>>,
) -> Input<Arc<Proposals>> {
    builder.add(Propose {
        features: features.clone(),
        examples: examples.clone(),
    })
}

/// Also gives a note if the models that were saved with the recipe have to stand in.
fn train(training: &Training<'_>, encoder: &Encoder<'_>) -> (Vec<Trained>, Option<String>) {
    let Training { builder, step, .. } = *training;
    let (kinds, examples) = (builder.plan.recipe.kinds(step), training.examples());
    let is_of_kind = |kind: usize| step.object_models.iter().any(|model| model.kind == kind);
    let fits =
        (0..kinds.names.len()).all(is_of_kind) && step.object_models.iter().all(|model| model.kind < kinds.names.len());
    if let Some(note) = training.reason_for_saved(&examples).filter(|_| fits) {
        let saved = |model: &Arc<Model>| Trained {
            resolution: builder.add(Saved(model.examples.resolution.clone())),
            examples: builder.add(Saved(Arc::clone(&model.examples))),
            model: builder.add(Saved(Arc::clone(model))),
        };
        return (step.object_models.iter().map(saved).collect(), Some(note));
    }
    let corrected = training.corrected_pictures();
    let trained = |Group {
                       kind,
                       resolution,
                       members,
                   }: Group| {
        let features: Vec<_> = members
            .iter()
            .map(|example| encoder.of_example(example, &resolution))
            .collect();
        let sites: Vec<_> = members.iter().map(|(_, site)| *site).collect();
        let home = sites
            .iter()
            .position(|site| *site != Site::Whole)
            .map(|index| features[index].clone());
        let examples = builder.add(Describe { features, sites });
        let is_sample =
            |mark: &&Mark| !mark.verdict.is_for() || kinds.of_template[step.template_of(mark).unwrap_or(0)] == kind;
        let samples = corrected.iter().filter_map(|(picture, corrections)| {
            let marks: Vec<_> = corrections
                .standing()
                .map(|index| &corrections.marks[index])
                .filter(is_sample)
                .cloned()
                .collect();
            (!marks.is_empty()).then(|| {
                builder.add(DescribeMarks {
                    features: encoder.of_scene(picture, &resolution),
                    examples: examples.clone(),
                    marks,
                })
            })
        });
        let model = builder.add(Assemble {
            kind,
            examples: examples.clone(),
            home: home.map(|home| propose(builder, &home, &examples)),
            samples: samples.collect(),
        });
        Trained {
            resolution,
            examples,
            model,
        }
    };
    (
        encoder
            .groups(&examples, &kinds.of_template)
            .into_iter()
            .map(trained)
            .collect(),
        None,
    )
}

impl Searched {
    /// `kinds` has the kind of each mark.
    pub fn corrected(
        &self,
        builder: &Builder<'_>,
        corrections: Corrections,
        kinds: Vec<usize>,
        region: Option<Rect>,
    ) -> Input<Objects> {
        if corrections.is_empty() {
            return self.objects.clone();
        }
        builder.add(Correct {
            objects: self.objects.clone(),
            scores: self.scores.clone(),
            features: self.features.clone(),
            models: self.models.clone(),
            corrections,
            kinds,
            region,
        })
    }
}

/// Whether a node encodes a picture or decodes its masks. That is most of the method's time.
pub fn is_network_work(node: &Node) -> bool {
    node.operation::<Encode>().is_some() || node.operation::<Propose>().is_some()
}

fn unwrapped<T: Value + Clone>(run: &Run, inputs: &[Input<T>]) -> Result<Vec<T>> {
    Ok(run.get_all(inputs)?.into_iter().map(Rc::unwrap_or_clone).collect())
}

/// A part of a model that the recipe holds.
#[derive(Clone, PartialEq)]
struct Saved<T>(T);

impl<T: Value + Clone + PartialEq> Operation for Saved<T> {
    type Output = T;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        Vec::new()
    }

    async fn run(&self, _: &mut Run) -> Result<T> {
        Ok(self.0.clone())
    }
}

#[derive(Clone, PartialEq)]
struct Describe {
    features: Vec<Input<Arc<Features>>>,
    sites: Vec<Site>,
}

impl Operation for Describe {
    type Output = Arc<Examples>;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.features]
    }

    async fn run(&self, run: &mut Run) -> Result<Arc<Examples>> {
        let sites: Vec<_> = unwrapped(run, &self.features)?
            .into_iter()
            .zip(self.sites.iter().copied())
            .collect();
        Examples::describe(&mut run.job, &sites).await.map(Arc::new)
    }
}

impl Value for Arc<Examples> {}

#[derive(Clone, PartialEq)]
struct Propose {
    features: Input<Arc<Features>>,
    examples: Input<Arc<Examples>>,
}

impl Operation for Propose {
    type Output = Arc<Proposals>;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.features, &mut self.examples]
    }

    async fn run(&self, run: &mut Run) -> Result<Arc<Proposals>> {
        let (features, examples) = (run.get(&self.features)?, run.get(&self.examples)?);
        run.facts.notes.extend(magnified_note(features.magnification));
        objects::propose(&mut run.job, &features, &examples).await.map(Arc::new)
    }
}

impl Value for Arc<Proposals> {
    fn bytes(&self) -> u64 {
        Proposals::bytes(self)
    }
}

/// Describes the marks of one picture.
#[derive(Clone, PartialEq)]
struct DescribeMarks {
    features: Input<Arc<Features>>,
    examples: Input<Arc<Examples>>,
    marks: Vec<Mark>,
}

impl Operation for DescribeMarks {
    type Output = Vec<Sample>;

    const ROLE: Role = Role::FromOtherPicture;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.features, &mut self.examples]
    }

    async fn run(&self, run: &mut Run) -> Result<Vec<Sample>> {
        let (features, examples) = (run.get(&self.features)?, run.get(&self.examples)?);
        objects::describe_marks(
            &mut run.job,
            &features,
            &examples,
            &self.marks.iter().collect::<Vec<_>>(),
        )
        .await
    }
}

impl Value for Vec<Sample> {}

#[derive(Clone, PartialEq)]
struct Assemble {
    kind: usize,
    examples: Input<Arc<Examples>>,
    home: Option<Input<Arc<Proposals>>>,
    samples: Vec<Input<Vec<Sample>>>,
}

impl Operation for Assemble {
    type Output = Arc<Model>;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.examples, &mut self.home, &mut self.samples]
    }

    async fn run(&self, run: &mut Run) -> Result<Arc<Model>> {
        let (examples, home) = (
            Rc::unwrap_or_clone(run.get(&self.examples)?),
            run.get_optional(self.home.as_ref())?,
        );
        let samples = unwrapped(run, &self.samples)?.concat();
        Ok(Arc::new(Model::new(
            self.kind,
            examples,
            home.as_deref().map(Arc::as_ref),
            samples,
        )))
    }
}

impl Value for Arc<Model> {}

#[derive(Clone, PartialEq)]
struct ShowHeat {
    scene: Input<GpuImage>,
    proposals: Vec<Input<Arc<Proposals>>>,
    /// The window keeps the inputs of what it shows, so no click or moved box has to encode the picture again.
    features: Vec<Input<Arc<Features>>>,
    region: Option<Rect>,
}

impl Operation for ShowHeat {
    type Output = Scores;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.scene, &mut self.proposals, &mut self.features]
    }

    async fn run(&self, run: &mut Run) -> Result<Scores> {
        let (scene, proposals) = (run.get(&self.scene)?, unwrapped(run, &self.proposals)?);
        let region = self.region.unwrap_or(scene.layout().bounds());
        let heat = in_background(move || objects::heatmap(&proposals, region)).await?;
        let (heat, path) = (
            GpuImage::upload(&mut run.job, &heat).await?,
            NetworkPath::best(&run.job).await?,
        );
        let scores = Scores::of_objects(&scene, heat, region, path);
        find::describe(run, &scores);
        Ok(scores)
    }
}

#[derive(Clone, PartialEq)]
pub(super) struct List {
    scores: Input<Scores>,
    proposals: Vec<Input<Arc<Proposals>>>,
    models: Vec<Input<Arc<Model>>>,
    selection: Selection,
    near_misses: usize,
    notes: Vec<String>,
    /// The next frame's nodes start from these two.
    pub trained: Vec<Trained>,
    pub stand_in: Option<String>,
}

impl Operation for List {
    type Output = Objects;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.scores, &mut self.proposals, &mut self.models]
    }

    async fn run(&self, run: &mut Run) -> Result<Objects> {
        let each = unwrapped(run, &self.models)?
            .into_iter()
            .zip(unwrapped(run, &self.proposals)?);
        let searches: Vec<_> = each.map(|(model, proposals)| Search { model, proposals }).collect();
        let (selection, near_misses, size) = (
            self.selection,
            self.near_misses,
            run.get(&self.scores)?.scene().layout().size(),
        );
        let objects = in_background(move || Ok(objects::list(&searches, &selection, near_misses, size))).await?;
        run.facts.notes.clone_from(&self.notes);
        run.facts.notes.extend(objects.note().map(String::from));
        Ok(objects)
    }
}

#[derive(Clone, PartialEq)]
struct Correct {
    objects: Input<Objects>,
    scores: Input<Scores>,
    features: Vec<Input<Arc<Features>>>,
    models: Vec<Input<Arc<Model>>>,
    corrections: Corrections,
    kinds: Vec<usize>,
    region: Option<Rect>,
}

impl Operation for Correct {
    type Output = Objects;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![
            &mut self.objects,
            &mut self.scores,
            &mut self.features,
            &mut self.models,
        ]
    }

    async fn run(&self, run: &mut Run) -> Result<Objects> {
        let (found, picture) = (run.get(&self.objects)?, run.get(&self.scores)?.scene().layout());
        let searches: Vec<_> = unwrapped(run, &self.features)?
            .into_iter()
            .zip(unwrapped(run, &self.models)?)
            .collect();
        let (mut corrected, notes) =
            objects::correct(&mut run.job, &found, &searches, &self.corrections, &self.kinds, picture).await?;
        run.facts.notes = notes;
        run.facts.notes.extend(count_only_within(self.region, &mut corrected));
        Ok(corrected)
    }
}
