//! What a recipe says.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use matchlight_core::formats::About;
use matchlight_core::formats::report::{Format, Measures, Report, Rows};
use matchlight_core::objects::{Cell, Objects};
use matchlight_core::{FrameMatches, Image, Rect};

use super::Reading;
use crate::project::{Collection, Frame, Source};
use crate::steps::{Action, MatchStep, OrbitalStep, Picture};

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

impl Recipe {
    /// Appends a step under a name like `name`, and returns the name that it got.
    pub fn push(&mut self, name: &str, action: Action) -> String {
        self.insert(self.steps.len(), name, action)
    }

    pub fn embed(&mut self, name: &str, pixels: &Image) -> String {
        self.push(name, Action::embedded(pixels.clone()))
    }

    pub fn insert(&mut self, index: usize, name: &str, action: Action) -> String {
        let name = self.unused_name(name);
        self.steps.insert(
            index,
            Step {
                name: name.clone(),
                off: false,
                action,
            },
        );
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
        self.steps
            .iter_mut()
            .find(|step| step.name == name)
            .map(|step| &mut step.action)
    }

    pub fn matching(&self, name: &str) -> Option<&MatchStep> {
        if let Action::Match(step) = self.action(name)? {
            Some(step)
        } else {
            None
        }
    }

    pub fn matching_mut(&mut self, name: &str) -> Option<&mut MatchStep> {
        if let Action::Match(step) = self.action_mut(name)? {
            Some(step)
        } else {
            None
        }
    }

    /// The name of the last step that is on and lists objects. A run gives that step's table.
    pub fn counted_step(&self) -> Option<&str> {
        self.steps
            .iter()
            .rfind(|step| !step.off && step.action.lists_objects())
            .map(|step| step.name.as_str())
    }

    /// The step with objects that the named step is or feeds, or else the last such step.
    pub fn counted_step_for(&self, name: &str) -> Option<&str> {
        let mut matches = self
            .steps
            .iter()
            .filter(|step| !step.off && step.action.lists_objects());
        let direct = matches.find(|step| step.name == name || step.action.inputs().iter().any(|input| *input == name));
        direct.map(|step| step.name.as_str()).or(self.counted_step())
    }

    /// Whether the user has yet to bring a picture.
    pub fn is_sample(&self) -> bool {
        self.steps.is_empty()
            || matches!(
                self.scene_action(),
                Some(
                    Action::Picture(Picture {
                        source: Source::Sample { .. },
                        ..
                    }) | Action::Orbital(OrbitalStep { path: None, .. })
                )
            )
    }

    pub fn is_template(&self, name: &str) -> bool {
        self.steps
            .iter()
            .any(|step| matches!(&step.action, Action::Match(step) if step.has_part(name)))
    }

    pub fn is_cut_template(&self, step: &Step) -> bool {
        matches!(step.action, Action::Crop(_)) && self.is_template(&step.name)
    }

    /// The templates of a match that were cut from the picture that it searches, with `frame` in the scene's place.
    pub fn boxes_on(&self, matching: &MatchStep, frame: Option<&Frame>) -> Vec<(&str, Rect)> {
        if frame.is_some_and(|frame| self.scene_action() != Some(&frame.action())) {
            return Vec::new();
        }
        let templates = self.steps.iter().filter(|step| matching.templates.contains(&step.name));
        let boxes = templates.filter_map(|step| match &step.action {
            Action::Crop(crop) if crop.input == matching.input => Some((step.name.as_str(), crop.rect)),
            _ => None,
        });
        boxes.collect()
    }

    /// The source that a step's main inputs lead back to.
    pub fn source_of(&self, name: &str) -> Option<&Step> {
        self.steps
            .iter()
            .rev()
            .fold(self.step(name), |found, step| match found?.action.main_input() {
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
        matches
            .flat_map(|step| &step.corrections)
            .filter_map(|corrected| corrected.picture.as_path())
    }

    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        self.steps
            .iter_mut()
            .flat_map(|step| step.action.paths_mut())
            .chain(self.pictures.paths_mut())
    }

    /// What reports call the kinds of object that a step lists. A step without templates lists one kind.
    pub fn kind_names(&self, step: &str) -> Vec<String> {
        match self.action(step) {
            Some(Action::Match(matching)) => self.kinds(matching).names,
            Some(action) if action.lists_objects() => vec![step.into()],
            _ => Vec::new(),
        }
    }

    /// A step's objects in one page of a file, with the time and the pixel size that their rows need.
    pub fn frame_matches(
        &self,
        step: &str,
        (path, page): (PathBuf, u32),
        objects: &Objects,
        about: Option<&About>,
    ) -> FrameMatches {
        FrameMatches {
            time: about.and_then(|about| about.time),
            pixel_size: self.reading.pixel_size_of(about).cloned(),
            ..FrameMatches::new(path, page, objects, self.kind_names(step).len())
        }
    }

    pub fn links_objects(&self, step: &str) -> bool {
        self.action(step).is_some_and(|action| action.links_objects())
    }

    /// Whether the step's rows have tracks, and so depend on the frames before.
    pub fn tracks(&self, step: &str) -> bool {
        self.links_objects(step) || self.matching(step).is_some_and(|step| step.settings.track)
    }

    /// A writer for the table of a step, if that lists objects.
    pub fn report(&self, step: &str, format: Format, rows: Rows, measures: Measures) -> Option<Report> {
        let measures = Measures {
            units: measures.units || self.reading.pixel_size.is_some(),
            ..measures
        };
        let columns = measures.added_to(self.action(step)?.columns()?);
        let cell = |kind: String| {
            if self.files().any(|file| file.to_string_lossy() == kind) {
                Cell::Path(kind)
            } else {
                Cell::Name(kind)
            }
        };
        let kinds = self.kind_names(step).into_iter().map(cell).collect();
        Some(Report::new(format, rows, kinds, columns))
    }
}
