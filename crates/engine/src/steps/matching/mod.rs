//! The match step. One card in the window comes down to find, select, correct, measure, keep and track.

mod extent;
mod find;
mod learn;
mod saved;
mod saved_models;
pub mod select;

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

pub(super) use extent::stated_pixel_size;
use matchlight_core::formats::Fingerprint;
use matchlight_core::objects::{Column, Corrections, Limit, Mark, Objects, Polygon};
use matchlight_core::{Error, Rect, Result};
use matchlight_gpu::GpuImage;
use matchlight_ops::MatchSettings;
use matchlight_ops::matching::learn::Model;
use matchlight_ops::matching::{Example, FindSettings, Finder, Scores, Template};
pub use saved_models::with_models;
use serde::{Deserialize, Serialize};

use super::objects::correct::Correct;
use super::objects::track::{self, Track};
use super::objects::{keep, measure};
use crate::project::CorrectedPicture;
use crate::project::recipe::Kinds;
use crate::steps::picture::Load;
use crate::steps::preprocessing::before_preprocessing;
use crate::steps::{Picture, StepKind};
use crate::{Builder, Input, NodeId, Same, StepNodes};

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
    pub settings: MatchSettings,
    /// A match is counted only if it lies within all of these.
    pub limits: Vec<Limit>,
    pub corrections: Vec<CorrectedPicture>,
    /// Areas that are left out of every picture.
    pub exclude: Vec<Polygon>,
    /// What had been learned of each kind when the recipe was saved. It serves unless the pictures to learn from are
    /// still as they were.
    pub models: Vec<Arc<Model>>,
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
        let settings = FindSettings::from(&self.settings);
        let found = match settings.finder {
            Finder::Correlation { .. } | Finder::Shape { .. } => find::by_templates(builder, self, &scene, settings),
            Finder::Learned => learn::by_models(builder, self, &scene, settings),
        };
        let kinds = builder.plan.recipe.kinds(self);
        // A model stands for a whole kind, and a template only for itself.
        let kinds_scored = if self.settings.learn {
            (0..kinds.names.len()).collect()
        } else {
            kinds.of_template.clone()
        };
        let measured = |objects| {
            if self.has_means() {
                measure::means(builder, objects, &scene)
            } else {
                objects
            }
        };

        let corrections = match picture_behind(&found.scores) {
            Some(picture) if !self.settings.track => self.corrections_in(picture),
            _ => Corrections::default(),
        };
        let conditions = select::Conditions {
            leave_out: corrections.leave_out.clone(),
            limits: self.limits.clone(),
            given_pixel_size: builder.plan.recipe.reading.pixel_size_of(None).cloned(),
            picture: self.has_means().then(|| before_preprocessing(&scene)),
        };
        let mut objects = select::select(builder, self, &scene, &found, kinds_scored.clone(), conditions);
        objects = self.corrected(builder, objects, &found.scores, &kinds, corrections)?;
        objects = keep::within(builder, measured(objects), &self.limits, None);
        if let Some(tracker) = builder.tracker() {
            let tracked = builder.add(Track {
                first_list: tracker.needs_list().then_some(objects),
                scores: found.scores.clone(),
                template: found.first_template,
                drawn_box: found.drawn_box,
                settings: track::Settings::new(&self.settings, kinds_scored),
                before: Same(Rc::clone(tracker)),
            });
            objects = measured(builder.objects_in(&tracked));
        }
        Ok(StepNodes {
            image: found.scores.image(),
            objects: Some(objects),
            constants: found.constants,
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
        Some(Column::USUAL.iter().chain(added).copied().chain(measured).collect())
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
    fn corrected(
        &self,
        builder: &Builder<'_>,
        objects: Input<Objects>,
        scores: &Input<Scores>,
        kinds: &Kinds,
        corrections: Corrections,
    ) -> Result<Input<Objects>> {
        if corrections.is_empty() {
            return Ok(objects);
        }
        let is_trained = self.settings.learn;
        let example = |mark: &Mark| {
            let unknown = || Error::input("a correction names a step that is not one of the templates. Name one.");
            let template = self.template_of(mark).ok_or_else(|| unknown().of_key("corrections"))?;
            let kind = kinds.of_template[template];
            Ok(Example {
                kind,
                index: if is_trained { kind } else { template },
            })
        };
        let examples = corrections.marks.iter().map(example).collect::<Result<_>>()?;
        Ok(builder.add(Correct {
            objects,
            scores: scores.clone(),
            corrections,
            examples,
            region: self.settings.region,
            is_trained,
        }))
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
        self.settings.means || self.settings.measure || self.limits.iter().any(|limit| limit.channel().is_some())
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
