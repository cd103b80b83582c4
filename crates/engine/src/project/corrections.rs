//! Corrections, with the picture that they were made in.

use std::path::Path;

use matchlight_core::formats::{Fingerprint, in_real_folder, short_name};
use matchlight_core::objects::{Corrections, Mark, Polygon};
use serde::{Deserialize, Serialize};

use super::recipe::Recipe;
use super::{Frame, Source};
use crate::steps::{MatchStep, Picture};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CorrectedPicture {
    pub picture: Source,
    #[serde(default)]
    pub page: u32,
    /// What the file held when the corrections were made. Recipes before version 3 do not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    content: Option<Fingerprint>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    marks: Vec<Mark>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    leave_out: Vec<Polygon>,
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    a == b || (a.file_name() == b.file_name() && in_real_folder(a) == in_real_folder(b))
}

impl CorrectedPicture {
    pub fn corrections(&self) -> Corrections {
        Corrections {
            marks: self.marks.clone(),
            leave_out: self.leave_out.clone(),
        }
    }

    pub fn as_picture(&self) -> Picture {
        Picture {
            source: self.picture.clone(),
            page: self.page,
        }
    }

    /// Corrections belong to what a file holds, so they hold for its copies and not for what replaces it.
    pub fn is_of(&self, picture: &Picture) -> bool {
        let Some((corrected, other)) = self.picture.as_path().zip(picture.source.as_path()) else {
            return self.as_picture() == *picture;
        };
        self.page == picture.page
            && match self.content.or_else(|| Fingerprint::of(corrected)) {
                Some(content) if other.exists() => content.is_of(other),
                _ => is_same_file(corrected, other),
            }
    }

    /// The file that they were made in, if it now holds something else.
    pub fn replaced_file(&self) -> Option<&Path> {
        let (path, content) = self.picture.as_path().zip(self.content)?;
        (path.exists() && !content.is_of(path)).then_some(path)
    }

    pub fn templates_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.marks.iter_mut().filter_map(|mark| mark.template.as_mut())
    }
}

impl Recipe {
    /// A note if any corrections of this step fit none of the frames that take the scene's place. Those that a model
    /// learns from have their use anyway.
    pub fn note_on_unused(&self, step: &str, frames: &[Frame]) -> Option<String> {
        let searches_the_scene = self.scene.as_ref() == Some(&self.source_of(step)?.name);
        let matching = self
            .matching(step)
            .filter(|matching| searches_the_scene && !matching.settings.has_model())?;
        let is_unused = |corrected: &&CorrectedPicture| !frames.iter().any(|frame| corrected.is_of(&frame.picture()));
        let mut names: Vec<_> = matching
            .corrections
            .iter()
            .filter(is_unused)
            .filter_map(|corrected| corrected.picture.as_path().map(short_name))
            .collect();
        names.dedup();
        (!names.is_empty()).then(|| {
            format!(
                "the corrections that were made in {} fit none of these pictures.",
                names.join(", ")
            )
        })
    }
}

impl MatchStep {
    pub fn has_corrections(&self) -> bool {
        !self.corrections.is_empty() || !self.exclude.is_empty()
    }

    /// The picture's own corrections, and after its areas those that are left out of every picture.
    pub fn corrections_in(&self, picture: &Picture) -> Corrections {
        let mut all = self.own_corrections(picture);
        all.leave_out.extend_from_slice(&self.exclude);
        all
    }

    /// A note if the picture has replaced one that had corrections.
    pub fn note_on_replaced(&self, picture: &Picture) -> Option<String> {
        let path = picture.source.as_path()?;
        let of_path =
            |corrected: &&CorrectedPicture| corrected.picture.as_path().is_some_and(|own| is_same_file(own, path));
        let replaced = self
            .corrections
            .iter()
            .filter(of_path)
            .find_map(CorrectedPicture::replaced_file)?;
        Some(format!(
            "{} has changed since it was corrected, so those corrections are not applied to it.",
            short_name(replaced)
        ))
    }

    /// The change gives places in the lists of [`Self::corrections_in`].
    pub(super) fn correct(&mut self, picture: &Picture, change: Change) {
        let own = self.own_corrections(picture);
        match change {
            Change::Readmit(index)
                if (own.leave_out.len()..own.leave_out.len() + self.exclude.len()).contains(&index) =>
            {
                self.exclude.remove(index - own.leave_out.len());
            }
            Change::Clear => self.exclude.clear(),
            _ => {}
        }
        self.set_corrections(picture, change.apply(own));
    }

    fn own_corrections(&self, picture: &Picture) -> Corrections {
        let mut all = Corrections::default();
        for corrected in self.corrections.iter().filter(|corrected| corrected.is_of(picture)) {
            all.marks.extend_from_slice(&corrected.marks);
            all.leave_out.extend_from_slice(&corrected.leave_out);
        }
        all
    }

    pub fn set_corrections(&mut self, picture: &Picture, corrections: Corrections) {
        let place = self
            .corrections
            .iter()
            .position(|corrected| corrected.is_of(picture))
            .unwrap_or(self.corrections.len());
        self.corrections.retain(|corrected| !corrected.is_of(picture));
        if !corrections.is_empty() {
            let (Picture { source, page }, Corrections { marks, leave_out }) = (picture.clone(), corrections);
            self.corrections.insert(
                place,
                CorrectedPicture {
                    content: source.as_path().and_then(Fingerprint::of),
                    picture: source,
                    page,
                    marks,
                    leave_out,
                },
            );
        }
    }

    /// The marks that name a template which is about to go pass to another of its kind, or else go with it.
    pub(crate) fn hand_on_marks(&mut self, template: &str) {
        let kind = self.kind_of(template);
        let is_alike = |other: &&String| {
            *other != template && self.kind_of(other) == kind && (kind.is_some() || self.settings.has_model())
        };
        let successor = self.templates.iter().find(is_alike).cloned();
        for picture in &mut self.corrections {
            picture
                .marks
                .retain(|mark| successor.is_some() || mark.template.as_deref() != Some(template));
            picture
                .templates_mut()
                .filter(|named| *named == template)
                .for_each(|named| *named = successor.clone().unwrap_or_default());
        }
        self.corrections
            .retain(|picture| !(picture.marks.is_empty() && picture.leave_out.is_empty()));
    }
}

/// A change to one picture's corrections. Marks and areas are given by their places in its lists.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Mark { replaced: Option<usize>, new: Option<Mark> },
    LeaveOut(Polygon),
    Readmit(usize),
    Clear,
}

impl Change {
    fn apply(
        self,
        Corrections {
            mut marks,
            mut leave_out,
        }: Corrections,
    ) -> Corrections {
        match self {
            Self::Mark { replaced, new } => {
                if let Some(index) = replaced
                    && index < marks.len()
                {
                    marks.remove(index);
                }
                marks.extend(new);
            }
            Self::LeaveOut(area) => leave_out.push(area),
            Self::Readmit(index) => {
                if index < leave_out.len() {
                    leave_out.remove(index);
                }
            }
            Self::Clear => return Corrections::default(),
        }
        Corrections { marks, leave_out }
    }
}

#[cfg(test)]
mod tests {
    use matchlight_core::Rect;

    use super::*;

    #[test]
    fn an_area_that_all_pictures_share_is_readmitted_in_all_and_a_drawn_one_stays_in_its_own() {
        let [shared, drawn] = [0, 50].map(|x| Polygon::from(Rect::new(x, 0, 9, 9)));
        let pictures = ["a.png", "b.png"].map(|name| Picture::file(name, 0));
        let areas = |step: &MatchStep| {
            pictures
                .each_ref()
                .map(|picture| step.corrections_in(picture).leave_out)
        };
        let mut step = MatchStep {
            exclude: vec![shared.clone()],
            ..MatchStep::default()
        };
        step.correct(&pictures[0], Change::LeaveOut(drawn.clone()));
        assert_eq!(areas(&step), [vec![drawn.clone(), shared.clone()], vec![shared]]);
        step.correct(&pictures[0], Change::Readmit(1));
        assert_eq!(areas(&step), [vec![drawn], vec![]]);
    }
}
