//! What a recipe says.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use matchlight_core::formats::report::{Extras, Format, Measures, Report, Rows};
use matchlight_core::{Image, Rect};
use matchlight_ops::matching::MeanLimit;
use matchlight_ops::matching::learn::Model;
use matchlight_ops::orbital::{Slice, Surface};
use matchlight_ops::projection::Projection;
use matchlight_ops::{Alignment, FilterSettings, MatchSettings, OrbitalSettings};
use serde::{Deserialize, Serialize};

use super::{Held, Reading, SampleImage};
use crate::project::{Collection, CorrectedPicture};

/// Named steps, each of which takes earlier ones by name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recipe {
    /// The source that each picture replaces in turn. Templates are cut from it as it stands.
    pub scene: Option<String>,
    /// Without any, the scene is the only one.
    pub pictures: Collection,
    /// The step that others are compared with.
    pub reference: Option<String>,
    pub reading: Reading,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub name: String,
    /// A step that is off passes its input on.
    pub off: bool,
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub enum Action {
    File {
        path: PathBuf,
        #[serde(default, skip_serializing_if = "is_default")]
        page: u32,
    },
    Sample {
        image: SampleImage,
        #[serde(default, skip_serializing_if = "is_default")]
        page: u32,
    },
    Embedded {
        #[serde(with = "super::embedded")]
        pixels: Image,
    },
    Orbital {
        /// Without one, the built-in crystal.
        path: Option<PathBuf>,
        #[serde(default)]
        settings: OrbitalSettings,
        #[serde(default)]
        slice: Slice,
        #[serde(default, skip_serializing_if = "Surface::is_usual")]
        surface: Surface,
    },
    /// Of all the recipe's pictures, as they are read.
    Projection {
        #[serde(default)]
        op: Projection,
    },
    Align {
        input: String,
        reference: String,
        #[serde(default)]
        model: Alignment,
    },
    Crop {
        input: String,
        #[serde(rename = "box")]
        rect: Rect,
    },
    Filter {
        input: String,
        /// An image whose non-zero pixels replace the shape and size, or a kernel's weights.
        footprint: Option<String>,
        #[serde(default)]
        settings: FilterSettings,
    },
    Math {
        expression: String,
        /// The step that each name in the expression stands for. The first is the main input.
        #[serde(with = "super::bindings")]
        inputs: Vec<(String, String)>,
    },
    Match(MatchStep),
    /// Only recipes that are never saved have these.
    #[serde(skip)]
    Held(Held),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MatchStep {
    pub input: String,
    pub templates: Vec<String>,
    /// For each template that has none of its own.
    pub mask: Option<String>,
    /// Templates, each with its own mask.
    #[serde(default, with = "super::bindings", skip_serializing_if = "Vec::is_empty")]
    pub masks: Vec<(String, String)>,
    /// Gives the templates the filters and math that lead to `input`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub clean_template: bool,
    /// Templates, each with the name of what it shows.
    #[serde(default, with = "super::bindings", skip_serializing_if = "Vec::is_empty")]
    pub kinds: Vec<(String, String)>,
    #[serde(default)]
    pub settings: MatchSettings,
    /// A match is counted only if its means lie within all of these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub limits: Vec<MeanLimit>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub corrections: Vec<CorrectedPicture>,
    /// For each kind, what had been learned when the recipe was saved. It serves when a picture to learn from is missing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub models: Vec<Arc<Model>>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl MatchStep {
    pub fn new(input: String, template: String, settings: MatchSettings) -> Self {
        Self::of_many(input, vec![template], None, settings)
    }

    pub fn of_many(input: String, templates: Vec<String>, mask: Option<String>, settings: MatchSettings) -> Self {
        Self { input, templates, mask, settings, ..Self::default() }
    }

    pub fn has_means(&self) -> bool {
        self.settings.means || !self.limits.is_empty()
    }

    /// Whether the step is one of its templates or masks.
    pub fn has_part(&self, name: &str) -> bool {
        self.parts().any(|own| own == name)
    }

    /// The templates, and then the masks.
    pub fn parts(&self) -> impl Iterator<Item = &String> {
        self.templates.iter().chain(&self.mask).chain(self.masks.iter().map(|(_, mask)| mask))
    }

    pub fn mask_of(&self, template: &str) -> Option<&String> {
        self.masks.iter().find(|(own, _)| own == template).map(|(_, mask)| mask).or(self.mask.as_ref())
    }

    /// The other templates keep theirs.
    pub fn set_mask(&mut self, template: &str, mask: Option<&str>) {
        let mask_of = |own: &String| if own == template { mask.map(String::from) } else { self.mask_of(own).cloned() };
        self.masks = self.templates.iter().filter_map(|own| Some((own.clone(), mask_of(own)?))).collect();
        self.mask = None;
    }

    pub fn remove_part(&mut self, name: &str) {
        self.bequeath_marks(name);
        self.templates.retain(|template| template != name);
        self.set_kind(name, "");
        self.mask.take_if(|mask| mask == name);
        self.masks.retain(|(template, mask)| template != name && mask != name);
    }
}

impl Action {
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self::File { path: path.into(), page: 0 }
    }

    pub fn orbital(path: Option<PathBuf>) -> Self {
        Self::Orbital {
            path,
            settings: OrbitalSettings::default(),
            slice: Slice::default(),
            surface: Surface::default(),
        }
    }

    /// The names of the steps taken, the main one first.
    pub fn inputs(&self) -> Vec<&String> {
        match self {
            Self::File { .. }
            | Self::Sample { .. }
            | Self::Embedded { .. }
            | Self::Orbital { .. }
            | Self::Projection { .. }
            | Self::Held(_) => Vec::new(),
            Self::Crop { input, .. } => vec![input],
            Self::Align { input, reference, .. } => vec![input, reference],
            Self::Filter { input, footprint, .. } => std::iter::once(input).chain(footprint).collect(),
            Self::Math { inputs, .. } => inputs.iter().map(|(_, step)| step).collect(),
            Self::Match(step) => std::iter::once(&step.input).chain(step.parts()).collect(),
        }
    }

    /// The key under which a recipe file names that input.
    pub fn key_of_input(&self, index: usize) -> &'static str {
        match self {
            Self::Math { .. } => "inputs",
            Self::Align { .. } if index > 0 => "reference",
            Self::Filter { .. } if index > 0 => "footprint",
            Self::Match(step) if index == step.templates.len() + 1 && step.mask.is_some() => "mask",
            Self::Match(step) if index > step.templates.len() => "masks",
            Self::Match(_) if index > 0 => "templates",
            _ => "input",
        }
    }

    pub fn inputs_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::File { .. }
            | Self::Sample { .. }
            | Self::Embedded { .. }
            | Self::Orbital { .. }
            | Self::Projection { .. }
            | Self::Held(_) => Vec::new(),
            Self::Crop { input, .. } => vec![input],
            Self::Align { input, reference, .. } => vec![input, reference],
            Self::Filter { input, footprint, .. } => std::iter::once(input).chain(footprint).collect(),
            Self::Math { inputs, .. } => inputs.iter_mut().map(|(_, step)| step).collect(),
            Self::Match(step) => {
                let own_masks = step.masks.iter_mut().flat_map(|(template, mask)| [template, mask]);
                std::iter::once(&mut step.input)
                    .chain(&mut step.templates)
                    .chain(&mut step.mask)
                    .chain(own_masks)
                    .chain(step.kinds.iter_mut().map(|(template, _)| template))
                    .chain(step.corrections.iter_mut().flat_map(CorrectedPicture::templates_mut))
                    .collect()
            }
        }
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File { path, .. } | Self::Orbital { path: Some(path), .. } => Some(path),
            _ => None,
        }
    }

    fn paths_mut(&mut self) -> Vec<&mut PathBuf> {
        match self {
            Self::File { path, .. } | Self::Orbital { path: Some(path), .. } => vec![path],
            Self::Match(step) => step.corrections.iter_mut().filter_map(CorrectedPicture::path_mut).collect(),
            _ => Vec::new(),
        }
    }
}

impl Recipe {
    /// Appends a step under a name like `name`, and returns the name that it got.
    pub fn push(&mut self, name: &str, action: Action) -> String {
        self.insert(self.steps.len(), name, action)
    }

    pub fn embed(&mut self, name: &str, pixels: &Image) -> String {
        self.push(name, Action::Embedded { pixels: pixels.clone() })
    }

    pub fn insert(&mut self, index: usize, name: &str, action: Action) -> String {
        let name = self.unused_name(name);
        self.steps.insert(index, Step { name: name.clone(), off: false, action });
        name
    }

    pub(super) fn unused_name(&self, wanted: &str) -> String {
        let taken: HashSet<_> = self.steps.iter().map(|step| step.name.as_str()).collect();
        let numbered = (2..=self.steps.len() + 1).map(|number| format!("{wanted} {number}"));
        let mut names = std::iter::once(wanted.to_owned()).chain(numbered);
        names.find(|name| !taken.contains(name.as_str())).unwrap_or_default()
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.steps.iter().position(|step| step.name == name)
    }

    pub fn step(&self, name: &str) -> Option<&Step> {
        self.steps.iter().find(|step| step.name == name)
    }

    pub fn action(&self, name: &str) -> Option<&Action> {
        self.step(name).map(|step| &step.action)
    }

    pub fn scene_action(&self) -> Option<&Action> {
        self.action(self.scene.as_ref()?)
    }

    pub fn action_mut(&mut self, name: &str) -> Option<&mut Action> {
        self.steps.iter_mut().find(|step| step.name == name).map(|step| &mut step.action)
    }

    pub fn matching(&self, name: &str) -> Option<&MatchStep> {
        if let Action::Match(step) = self.action(name)? { Some(step) } else { None }
    }

    pub fn matching_mut(&mut self, name: &str) -> Option<&mut MatchStep> {
        if let Action::Match(step) = self.action_mut(name)? { Some(step) } else { None }
    }

    /// The name of the last match that is on: the one whose matches a run gives.
    pub fn last_match(&self) -> Option<&str> {
        self.steps
            .iter()
            .rfind(|step| !step.off && matches!(step.action, Action::Match(_)))
            .map(|step| step.name.as_str())
    }

    /// The match that a step is or feeds, or else the last one.
    pub fn match_for(&self, name: &str) -> Option<&str> {
        let mut matches = self.steps.iter().filter(|step| !step.off && matches!(step.action, Action::Match(_)));
        let own = matches.find(|step| step.name == name || step.action.inputs().iter().any(|input| *input == name));
        own.map(|step| step.name.as_str()).or(self.last_match())
    }

    /// Whether the user has yet to bring a picture.
    pub fn is_sample(&self) -> bool {
        self.steps.is_empty()
            || matches!(self.scene_action(), Some(Action::Sample { .. } | Action::Orbital { path: None, .. }))
    }

    pub fn is_template(&self, name: &str) -> bool {
        self.steps.iter().any(|step| matches!(&step.action, Action::Match(step) if step.has_part(name)))
    }

    pub fn is_cut_template(&self, step: &Step) -> bool {
        matches!(step.action, Action::Crop { .. }) && self.is_template(&step.name)
    }

    /// The source that a step's main inputs lead back to.
    pub fn source_of(&self, name: &str) -> Option<&Step> {
        self.steps.iter().rev().fold(self.step(name), |found, step| match found?.action.main_input() {
            Some(input) if *input == step.name => Some(step),
            _ => found,
        })
    }

    /// Every file that the steps read.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.steps.iter().filter_map(|step| step.action.path())
    }

    pub fn corrected_files(&self) -> impl Iterator<Item = &Path> {
        let matches = self.steps.iter().filter_map(|step| self.matching(&step.name));
        matches.flat_map(|step| &step.corrections).filter_map(|corrected| corrected.picture.as_path())
    }

    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        self.steps.iter_mut().flat_map(|step| step.action.paths_mut()).chain(self.pictures.paths_mut())
    }

    pub fn report(&self, step: &MatchStep, format: Format, rows: Rows, Measures { units, times }: Measures) -> Report {
        let extras = Extras {
            status: step.settings.tracks(),
            mirrored: step.settings.mirrors(),
            tracks: step.settings.track_all,
            origins: !step.corrections.is_empty(),
            means: step.has_means(),
            units: units || self.reading.pixel_size.is_some(),
            times,
        };
        Report::new(format, rows, self.kinds(step).names, extras)
    }
}
