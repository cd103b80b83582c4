//! Which of a match's templates are examples of the same thing.

use matchlight_core::objects::Mark;

use super::Recipe;
use crate::steps::MatchStep;

#[derive(Default)]
pub struct Kinds {
    /// What reports call each kind.
    pub names: Vec<String>,
    /// For each template, the index of its kind.
    pub of_template: Vec<usize>,
}

impl Kinds {
    pub fn position(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|other| other == name)
    }

    pub fn templates_of(&self, kind: usize) -> impl Iterator<Item = usize> {
        (0..self.of_template.len()).filter(move |&index| self.of_template[index] == kind)
    }
}

impl MatchStep {
    /// The name that the user gave to what the template shows.
    pub fn kind_of(&self, template: &str) -> Option<&String> {
        self.kinds
            .iter()
            .find(|(other, _)| other == template)
            .map(|(_, kind)| kind)
    }

    /// The index of the template that a correction names, or else of the first.
    pub fn template_of(&self, mark: &Mark) -> Option<usize> {
        mark.template
            .as_ref()
            .map_or(Some(0), |name| self.templates.iter().position(|other| other == name))
    }

    /// An empty name takes it away.
    pub fn set_kind(&mut self, template: &str, kind: &str) {
        self.kinds.retain(|(other, _)| other != template);
        if !kind.is_empty() {
            self.kinds.push((template.into(), kind.into()));
        }
    }
}

impl Recipe {
    /// A template without a kind is one of its own, named after its file if that tells it from the others. When
    /// learning, all such templates are one kind.
    pub fn kinds(&self, step: &MatchStep) -> Kinds {
        let is_alone = step.templates.len() == 1 || (step.settings.has_model() && step.kinds.is_empty());
        let own_name = |template: &String| {
            let source = if is_alone {
                self.source_of(template)
            } else {
                self.step(template)
            };
            source
                .and_then(|source| source.action.path())
                .map_or(template.clone(), |path| path.to_string_lossy().into_owned())
        };
        let mut kinds = Kinds {
            names: Vec::new(),
            of_template: Vec::new(),
        };
        let mut unnamed = None;
        for template in &step.templates {
            let given = step.kind_of(template);
            let index = given.map_or(unnamed, |name| kinds.position(name)).unwrap_or_else(|| {
                kinds.names.push(given.cloned().unwrap_or_else(|| own_name(template)));
                kinds.names.len() - 1
            });
            if given.is_none() && step.settings.has_model() {
                unnamed = Some(index);
            }
            kinds.of_template.push(index);
        }
        kinds
    }
}
