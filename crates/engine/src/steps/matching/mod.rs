//! The match step. One card in the window comes down to find, select, correct, measure, keep and track.

mod examples;
mod extent;
mod features;
mod find;
mod learn;
mod objects;
mod own_examples;
pub mod preview;
mod saved;
mod saved_models;
pub mod select;

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

pub(super) use extent::stated_pixel_size;
use matchlight_core::formats::Fingerprint;
use matchlight_core::objects::{Class, Column, Corrections, Limit, Mark, Objects, Polygon, Zone};
use matchlight_core::{Error, Rect, Result, Threshold};
use matchlight_gpu::GpuImage;
use matchlight_ops::MatchSettings;
use matchlight_ops::matching::learn::Model;
use matchlight_ops::matching::objects::Model as ObjectModel;
use matchlight_ops::matching::{Example, FindSettings, Finder, Scores, Template};
pub(crate) use objects::is_network_work;
pub use saved_models::with_models;
use serde::{Deserialize, Serialize};

use self::examples::Training;
use super::objects::correct::Correct;
use super::objects::freeze::{Freeze, Renumber};
use super::objects::group::{self, Grouping};
use super::objects::track::{self, Track};
use super::objects::{keep, measure};
use crate::project::CorrectedPicture;
use crate::steps::picture::Load;
use crate::steps::preprocessing::before_preprocessing;
use crate::steps::{Picture, StepKind};
use crate::{Builder, Input, NodeId, Same, StepNodes};

/// Where no threshold ends a list, this many beyond its maximum are outlined, for limits to choose among.
const OUTLINED_BEYOND: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "saved::SavedMatch", into = "saved::SavedMatch")]
pub struct MatchStep {
    pub input: String,
    pub templates: Vec<String>,
    /// The mask of each template that has none of its own.
    pub mask: Option<String>,
    /// Templates, each with its own mask.
    pub masks: Vec<(String, String)>,
    /// Gives the templates the filters and math that lead to `input`.
    pub clean_template: bool,
    /// Templates, each with the name of what it shows.
    pub kinds: Vec<(String, String)>,
    /// A model goes by a picture's own examples and corrections alone, if the picture has any examples.
    pub own_examples: bool,
    pub settings: MatchSettings,
    /// A match is counted only if it lies within all of these.
    pub limits: Vec<Limit>,
    /// The zones of every picture.
    pub zones: Vec<Zone>,
    pub classes: Vec<Class>,
    pub corrections: Vec<CorrectedPicture>,
    /// Areas that are left out of every picture.
    pub exclude: Vec<Polygon>,
    /// What had been learned of each kind when the recipe was saved. It serves unless the pictures to learn from are
    /// still as they were.
    pub models: Vec<Arc<Model>>,
    /// The same for the objects method.
    pub object_models: Vec<Arc<ObjectModel>>,
    /// What the examples' files held then.
    pub learned_from: Vec<Fingerprint>,
}

impl StepKind for MatchStep {
    fn named_inputs(&self) -> Vec<(&'static str, &String)> {
        let mut inputs = vec![("input", &self.input)];
        inputs.extend(self.templates.iter().map(|template| ("templates", template)));
        inputs.extend(self.mask.iter().map(|mask| ("mask", mask)));
        inputs.extend(self.masks.iter().map(|(_, mask)| ("masks", mask)));
        inputs
    }

    fn step_names_mut(&mut self) -> Vec<&mut String> {
        std::iter::once(&mut self.input)
            .chain(&mut self.templates)
            .chain(&mut self.mask)
            .chain(self.masks.iter_mut().flat_map(|(template, mask)| [template, mask]))
            .chain(self.kinds.iter_mut().map(|(template, _)| template))
            .chain(self.corrections.iter_mut().flat_map(CorrectedPicture::templates_mut))
            .collect()
    }

    /// This is the one place where the settings become operations. Each is a node, so a change redoes little.
    fn build(&self, builder: &Builder<'_>) -> Result<StepNodes> {
        if self.templates.is_empty() {
            return Err(Error::input("there is no template. Give at least one.").of_key("templates"));
        }
        self.settings.check()?;
        let scene = builder.image(&self.input);
        let Some(own) = self.for_scene(builder, &scene) else {
            return self.search(builder, &scene);
        };
        let nodes = own.search(builder, &scene)?;
        Ok(StepNodes {
            objects: nodes.objects.map(|objects| self.with_kinds_of(builder, &own, objects)),
            ..nodes
        })
    }

    fn columns(&self) -> Option<Vec<Column>> {
        let optional: [(bool, &[Column]); 5] = [
            (self.settings.tracks(), &[Column::Status]),
            (self.has_corrections(), &[Column::Origin]),
            (self.has_means() && !self.settings.measure, &Column::MEANS),
            (self.settings.track_all, &[Column::Track]),
            (self.settings.mirrors(), &[Column::Mirrored]),
        ];
        let added = optional
            .into_iter()
            .filter(|(applies, _)| *applies)
            .flat_map(|(_, columns)| columns);
        let measured = Column::measured().filter(|_| self.settings.measure);
        let groups = group::columns(self.has_zones(), &self.classes);
        Some(
            Column::USUAL
                .iter()
                .chain(added)
                .copied()
                .chain(measured)
                .chain(groups)
                .chain(self.settings.track_all.then_some(Column::Parent))
                .collect(),
        )
    }

    fn links_objects(&self) -> bool {
        self.settings.track_all
    }

    fn paths_mut(&mut self) -> Vec<&mut PathBuf> {
        self.corrections
            .iter_mut()
            .filter_map(|corrected| corrected.picture.as_path_mut())
            .collect()
    }
}

/// What either way of finding gives the stages after it.
struct Found {
    scores: Input<Scores>,
    /// The picture in which the box was drawn, after its scores, if that is another and settles the threshold.
    at_box: Option<(Input<Scores>, Input<GpuImage>)>,
    /// The prepared templates or the models, which serve for every frame.
    constants: Vec<NodeId>,
    first_template: Option<Input<Arc<Template>>>,
    /// Where that template was cut.
    drawn_box: Option<Rect>,
}

/// The picture that an image's main inputs lead back to.
fn picture_behind<T>(image: &Input<T>) -> Option<&Picture> {
    Some(&image.node.main_line().last()?.operation::<Load>()?.picture)
}

impl MatchStep {
    fn search(&self, builder: &Builder<'_>, scene: &Input<GpuImage>) -> Result<StepNodes> {
        let settings = FindSettings::from(&self.settings);
        match settings.finder {
            Finder::Correlation { .. } | Finder::Shape { .. } => {
                self.after_scores(builder, scene, find::by_templates(builder, self, scene, settings))
            }
            Finder::Learned => self.after_scores(builder, scene, learn::by_models(builder, self, scene, settings)),
            Finder::Objects => self.by_objects(builder, scene),
        }
    }

    fn after_scores(&self, builder: &Builder<'_>, scene: &Input<GpuImage>, mut found: Found) -> Result<StepNodes> {
        let kinds = builder.plan.recipe.kinds(self);
        // A model stands for a whole kind, and a template only for itself.
        let kinds_scored = if self.settings.learn {
            (0..kinds.names.len()).collect()
        } else {
            kinds.of_template.clone()
        };
        let corrections = self.corrections_for(scene);
        let mut conditions = select::Conditions {
            leave_out: corrections.leave_out.clone(),
            limits: self.limits.clone(),
            given_pixel_size: builder.plan.recipe.reading.pixel_size_of(None).cloned(),
            picture: self.has_means().then(|| before_preprocessing(scene)),
        };
        // Limits on outlines and on the means inside them can be applied only later, and so then is the maximum.
        let mut selection = self.settings.selection();
        let late_maximum = selection
            .limit()
            .filter(|_| self.settings.outlines && !self.limits.is_empty());
        if let Some(most) = late_maximum {
            let has_threshold = selection.threshold == Threshold::Auto || selection.fixed_threshold().is_some();
            selection.max = (!has_threshold).then_some(most.saturating_add(OUTLINED_BEYOND) as u32);
            conditions = select::Conditions::default();
        }
        let mut objects = select::select(builder, self, scene, &found, (selection, kinds_scored), conditions);
        if !corrections.is_empty() {
            let is_trained = self.settings.learn;
            let example = |template: usize| Example {
                kind: kinds.of_template[template],
                index: if is_trained {
                    kinds.of_template[template]
                } else {
                    template
                },
            };
            objects = builder.add(Correct {
                objects,
                scores: found.scores.clone(),
                examples: self.templates_of(&corrections)?.into_iter().map(example).collect(),
                corrections,
                region: self.settings.region,
                is_trained,
            });
        }
        let mut outlined = |mut objects| {
            if self.settings.outlines {
                let constants;
                (objects, constants) = features::outlined(
                    &Training {
                        builder,
                        step: self,
                        scene,
                    },
                    objects,
                );
                found.constants.extend(constants);
            }
            objects
        };
        objects = self.counted(
            builder,
            outlined(self.as_last_seen(builder, objects, scene)),
            scene,
            late_maximum,
        );
        if let Some(tracker) = builder.tracker() {
            let tracked = builder.add(Track {
                scores: found.scores.clone(),
                template: found.first_template,
                drawn_box: found.drawn_box,
                settings: track::Settings::new(&self.settings),
                before: Same(Rc::clone(tracker)),
            });
            objects = self.with_means(builder, outlined(builder.objects_in(&tracked)), scene);
        }
        Ok(StepNodes {
            image: found.scores.image(),
            objects: Some(self.grouping(scene).apply(builder, objects)),
            constants: found.constants,
        })
    }

    fn by_objects(&self, builder: &Builder<'_>, scene: &Input<GpuImage>) -> Result<StepNodes> {
        let mut notes = self.settings.unused();
        notes.extend(picture_behind(scene).and_then(|picture| self.note_on_replaced(picture)));
        let (searched, corrections) = (
            objects::search(builder, self, scene, notes),
            self.corrections_for(scene),
        );
        let kinds = builder.plan.recipe.kinds(self).of_template;
        let of_marks = self
            .templates_of(&corrections)?
            .into_iter()
            .map(|template| kinds[template])
            .collect();
        let corrected = searched.corrected(builder, corrections, of_marks, self.settings.region);
        let corrected = self.as_last_seen(builder, corrected, scene);
        let counted = self.counted(builder, corrected, scene, self.settings.selection().limit());
        Ok(StepNodes {
            image: searched.scores.image(),
            objects: Some(self.grouping(scene).apply(builder, counted)),
            constants: searched.constants,
        })
    }

    /// The objects with the numbers that the user has seen or, if the picture is done, those that it had then.
    fn as_last_seen(
        &self,
        builder: &Builder<'_>,
        mut objects: Input<Objects>,
        scene: &Input<GpuImage>,
    ) -> Input<Objects> {
        let own = picture_behind(scene)
            .filter(|_| !self.settings.track)
            .and_then(|picture| self.entry_of(picture));
        if let Some(done) = own.and_then(|own| own.done.as_ref()) {
            let today = builder.plan.recipe.kinds(self).of_template;
            let kind = |name: &String| {
                self.templates
                    .iter()
                    .position(|other| other == name)
                    .map_or(0, |index| today[index])
            };
            objects = builder.add(Freeze {
                objects,
                frozen: done.objects.clone(),
                kinds: done.kinds.iter().map(kind).collect(),
            });
        } else if let Some(own) = own.filter(|own| !own.numbers.is_empty() && !self.settings.track_all) {
            objects = builder.add(Renumber {
                objects,
                numbers: own.numbers.clone(),
            });
        }
        objects
    }

    /// `most` is a maximum that the search has left to this stage.
    fn counted(
        &self,
        builder: &Builder<'_>,
        objects: Input<Objects>,
        scene: &Input<GpuImage>,
        most: Option<usize>,
    ) -> Input<Objects> {
        let most = most.filter(|_| !picture_behind(scene).is_some_and(|picture| self.is_done(picture)));
        keep::within(builder, self.with_means(builder, objects, scene), &self.limits, most)
    }

    fn grouping(&self, scene: &Input<GpuImage>) -> Grouping {
        Grouping {
            zones: picture_behind(scene).map_or_else(|| self.zones.clone(), |picture| self.zones_in(picture)),
            classes: self.classes.clone(),
            region: self.settings.region,
            left_out: self.corrections_for(scene).leave_out,
        }
    }

    fn corrections_for(&self, scene: &Input<GpuImage>) -> Corrections {
        match picture_behind(scene) {
            Some(picture) if !self.settings.track => self.corrections_in(picture),
            _ => Corrections::default(),
        }
    }

    /// The template that each mark stands for.
    fn templates_of(&self, corrections: &Corrections) -> Result<Vec<usize>> {
        let unknown = || Error::input("a correction names a step that is not one of the templates. Name one.");
        let template = |mark: &Mark| self.template_of(mark).ok_or_else(|| unknown().of_key("corrections"));
        corrections.marks.iter().map(template).collect()
    }

    fn with_means(&self, builder: &Builder<'_>, objects: Input<Objects>, scene: &Input<GpuImage>) -> Input<Objects> {
        if self.has_means() {
            measure::means(builder, objects, scene)
        } else {
            objects
        }
    }

    pub fn new(input: String, template: String, settings: MatchSettings) -> Self {
        Self::of_many(input, vec![template], None, settings)
    }

    pub fn of_many(input: String, templates: Vec<String>, mask: Option<String>, settings: MatchSettings) -> Self {
        Self {
            input,
            templates,
            mask,
            settings,
            ..Self::default()
        }
    }

    pub fn has_means(&self) -> bool {
        self.settings.means || self.settings.measure || group::needs_means(&self.limits, &self.classes)
    }

    /// Whether the named step is one of its templates or masks.
    pub fn has_part(&self, name: &str) -> bool {
        self.parts().any(|part| part == name)
    }

    /// The templates, and then the masks.
    pub fn parts(&self) -> impl Iterator<Item = &String> {
        self.templates
            .iter()
            .chain(&self.mask)
            .chain(self.masks.iter().map(|(_, mask)| mask))
    }

    pub fn mask_of(&self, template: &str) -> Option<&String> {
        self.masks
            .iter()
            .find(|(masked, _)| masked == template)
            .map(|(_, mask)| mask)
            .or(self.mask.as_ref())
    }

    /// Sets one template's mask. The other templates keep theirs.
    pub fn set_mask(&mut self, template: &str, mask: Option<&str>) {
        let mask_of = |name: &String| {
            if name == template {
                mask.map(String::from)
            } else {
                self.mask_of(name).cloned()
            }
        };
        self.masks = self
            .templates
            .iter()
            .filter_map(|name| Some((name.clone(), mask_of(name)?)))
            .collect();
        self.mask = None;
    }

    pub fn remove_part(&mut self, name: &str) {
        self.hand_on_marks(name);
        self.templates.retain(|template| template != name);
        self.set_kind(name, "");
        self.mask.take_if(|mask| mask == name);
        self.masks.retain(|(template, mask)| template != name && mask != name);
    }
}
