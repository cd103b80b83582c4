//! What a recipe says.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::SampleImage;
use crate::{FilterSettings, Image, MatchSettings, Rect};

/// Named steps, each of which takes earlier ones by name and yields one image.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    /// The source that `run` and the timeline replace.
    pub scene: Option<String>,
    #[serde(rename = "step", default)]
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub name: String,
    /// A step that is off passes its input on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub off: bool,
    #[serde(flatten)]
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
pub enum Action {
    File {
        path: PathBuf,
        #[serde(default, skip_serializing_if = "is_default")]
        page: u32,
    },
    Sample {
        image: SampleImage,
    },
    Embedded {
        #[serde(with = "super::embedded")]
        pixels: Image,
    },
    Crop {
        input: String,
        #[serde(rename = "box")]
        rect: Rect,
    },
    Filter {
        input: String,
        /// An image whose non-zero pixels replace the shape and size.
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
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MatchStep {
    pub input: String,
    pub template: String,
    pub mask: Option<String>,
    /// Gives the template the filters and math that lead to `input`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub clean_template: bool,
    #[serde(default)]
    pub settings: MatchSettings,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl MatchStep {
    pub fn new(input: String, template: String, settings: MatchSettings) -> Self {
        Self { input, template, mask: None, clean_template: false, settings }
    }
}

impl Action {
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self::File { path: path.into(), page: 0 }
    }

    /// The names of the steps taken, the main one first.
    pub fn inputs(&self) -> Vec<&String> {
        match self {
            Self::File { .. } | Self::Sample { .. } | Self::Embedded { .. } => Vec::new(),
            Self::Crop { input, .. } => vec![input],
            Self::Filter { input, footprint, .. } => std::iter::once(input).chain(footprint).collect(),
            Self::Math { inputs, .. } => inputs.iter().map(|(_, step)| step).collect(),
            Self::Match(step) => [&step.input, &step.template].into_iter().chain(&step.mask).collect(),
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

    fn unused_name(&self, wanted: &str) -> String {
        let numbered = (2..=self.steps.len() + 1).map(|number| format!("{wanted} {number}"));
        std::iter::once(wanted.to_owned()).chain(numbered).find(|name| self.step(name).is_none()).unwrap_or_default()
    }

    pub fn step(&self, name: &str) -> Option<&Step> {
        self.steps.iter().find(|step| step.name == name)
    }

    /// Every file that the steps read.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.steps.iter().filter_map(|step| match &step.action {
            Action::File { path, .. } => Some(path.as_path()),
            _ => None,
        })
    }
}
