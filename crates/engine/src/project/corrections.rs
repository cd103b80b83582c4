//! Corrections, with the picture that they were made in.

use std::path::{Path, PathBuf};

use matchlight_core::formats::in_real_folder;
use matchlight_core::matches::{Corrections, Mark, Outline};
use serde::{Deserialize, Serialize};

use super::Source;
use super::recipe::{Action, MatchStep};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CorrectedPicture {
    pub picture: Source,
    #[serde(default)]
    pub page: u32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    marks: Vec<Mark>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    leave_out: Vec<Outline>,
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    a == b || (a.file_name() == b.file_name() && in_real_folder(a) == in_real_folder(b))
}

impl CorrectedPicture {
    pub fn corrections(&self) -> Corrections {
        Corrections { marks: self.marks.clone(), leave_out: self.leave_out.clone() }
    }

    /// The step that would bring the picture in.
    pub fn action(&self) -> Action {
        match self.picture.clone() {
            Source::Path { path } => Action::File { path, page: self.page },
            Source::Sample { sample } => Action::Sample { image: sample, page: self.page },
            Source::Pasted { pixels, .. } => Action::Embedded { pixels },
        }
    }

    pub fn is_of(&self, source: &Action) -> bool {
        match (&self.picture, source) {
            (Source::Path { path: own }, Action::File { path, page }) => self.page == *page && is_same_file(own, path),
            _ => self.action() == *source,
        }
    }

    pub fn templates_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.marks.iter_mut().filter_map(|mark| mark.template.as_mut())
    }

    pub fn path_mut(&mut self) -> Option<&mut PathBuf> {
        if let Source::Path { path } = &mut self.picture { Some(path) } else { None }
    }
}

impl MatchStep {
    /// Of the picture that `source` brings in.
    pub fn corrections_in(&self, source: &Action) -> Corrections {
        let mut all = Corrections::default();
        for own in self.corrections.iter().filter(|own| own.is_of(source)) {
            all.marks.extend_from_slice(&own.marks);
            all.leave_out.extend_from_slice(&own.leave_out);
        }
        all
    }

    /// `source` brings in the picture, which is called `name`.
    pub fn set_corrections(&mut self, name: &str, source: &Action, corrections: Corrections) {
        let place = self.corrections.iter().position(|own| own.is_of(source)).unwrap_or(self.corrections.len());
        self.corrections.retain(|own| !own.is_of(source));
        let page = if let Action::File { page, .. } | Action::Sample { page, .. } = source { *page } else { 0 };
        if let Some(picture) = Source::of_step(name, source).filter(|_| !corrections.is_empty()) {
            let Corrections { marks, leave_out } = corrections;
            self.corrections.insert(place, CorrectedPicture { picture, page, marks, leave_out });
        }
    }

    /// The marks that name a template which is about to go pass to another of its kind, or else go with it.
    pub(super) fn bequeath_marks(&mut self, template: &str) {
        let kind = self.kind_of(template);
        let is_alike = |other: &&String| {
            *other != template && self.kind_of(other) == kind && (kind.is_some() || self.settings.learn)
        };
        let heir = self.templates.iter().find(is_alike).cloned();
        for picture in &mut self.corrections {
            picture.marks.retain(|mark| heir.is_some() || mark.template.as_deref() != Some(template));
            picture
                .templates_mut()
                .filter(|own| *own == template)
                .for_each(|own| *own = heir.clone().unwrap_or_default());
        }
        self.corrections.retain(|picture| !(picture.marks.is_empty() && picture.leave_out.is_empty()));
    }
}

/// To one picture's corrections. Marks and areas are given by their places in its lists.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Mark { replaced: Option<usize>, new: Option<Mark> },
    LeaveOut(Outline),
    Readmit(usize),
    Clear,
}

impl Change {
    pub(super) fn apply(self, Corrections { mut marks, mut leave_out }: Corrections) -> Corrections {
        match self {
            Self::Mark { replaced, new } => {
                replaced.filter(|&index| index < marks.len()).map(|index| marks.remove(index));
                marks.extend(new);
            }
            Self::LeaveOut(area) => leave_out.push(area),
            Self::Readmit(index) => drop((index < leave_out.len()).then(|| leave_out.remove(index))),
            Self::Clear => return Corrections::default(),
        }
        Corrections { marks, leave_out }
    }
}
