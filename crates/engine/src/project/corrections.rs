//! What belongs to one picture: its corrections, its own zones, and its objects once it is done.

use std::path::Path;

use matchlight_core::formats::{Fingerprint, in_real_folder, short_name};
use matchlight_core::objects::{Corrections, Frozen, Mark, Numbers, Polygon, Zone};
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
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    zones: Vec<Zone>,
    #[serde(default, skip_serializing_if = "Numbers::is_empty")]
    pub numbers: Numbers,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub done: Option<Done>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Done {
    /// A template of each kind that the objects have.
    pub kinds: Vec<String>,
    pub objects: Frozen,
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
        let of_marks = self.marks.iter_mut().filter_map(|mark| mark.template.as_mut());
        of_marks.chain(self.done.iter_mut().flat_map(|done| &mut done.kinds))
    }

    fn has_corrections(&self) -> bool {
        !self.marks.is_empty() || !self.leave_out.is_empty()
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
        self.corrected_pictures().next().is_some() || !self.exclude.is_empty()
    }

    /// The pictures that have marks or areas, which a model learns from.
    pub fn corrected_pictures(&self) -> impl Iterator<Item = &CorrectedPicture> {
        self.corrections.iter().filter(|corrected| corrected.has_corrections())
    }

    pub fn entry_of(&self, picture: &Picture) -> Option<&CorrectedPicture> {
        self.corrections.iter().find(|corrected| corrected.is_of(picture))
    }

    pub fn is_done(&self, picture: &Picture) -> bool {
        !self.settings.track && self.entry_of(picture).is_some_and(|own| own.done.is_some())
    }

    pub fn has_zones(&self) -> bool {
        !self.zones.is_empty() || self.corrections.iter().any(|own| !own.zones.is_empty())
    }

    pub fn own_zones(&self, picture: &Picture) -> &[Zone] {
        self.entry_of(picture).map_or(&[], |own| &own.zones)
    }

    /// The zones of every picture, and then its own. One of its own takes the place of another of that name.
    pub fn zones_in(&self, picture: &Picture) -> Vec<Zone> {
        let own = self.own_zones(picture);
        let shared = self
            .zones
            .iter()
            .filter(|zone| own.iter().all(|other| other.name != zone.name));
        shared.chain(own).cloned().collect()
    }

    /// Changes what belongs to one picture.
    fn change_entry(&mut self, picture: &Picture, change: impl FnOnce(&mut CorrectedPicture)) {
        let place = self.corrections.iter().position(|corrected| corrected.is_of(picture));
        let mut entry = CorrectedPicture {
            picture: picture.source.clone(),
            page: picture.page,
            content: picture.source.as_path().and_then(Fingerprint::of),
            marks: Vec::new(),
            leave_out: Vec::new(),
            zones: self.own_zones(picture).to_vec(),
            numbers: place
                .map(|place| self.corrections[place].numbers.clone())
                .unwrap_or_default(),
            done: place.and_then(|place| self.corrections[place].done.clone()),
        };
        Corrections {
            marks: entry.marks,
            leave_out: entry.leave_out,
        } = self.own_corrections(picture);
        change(&mut entry);
        self.corrections.retain(|corrected| !corrected.is_of(picture));
        self.corrections.insert(place.unwrap_or(self.corrections.len()), entry);
        self.drop_empty_entries();
    }

    fn drop_empty_entries(&mut self) {
        for own in self.corrections.iter_mut().filter(|own| !own.has_corrections()) {
            own.numbers = Numbers::default();
        }
        self.corrections
            .retain(|own| own.has_corrections() || !own.zones.is_empty() || own.done.is_some());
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
            Change::Zones(zones) => return self.change_entry(picture, |own| own.zones = zones),
            Change::Numbers(numbers) => return self.change_entry(picture, |own| own.numbers = numbers),
            Change::Done(done) => return self.change_entry(picture, |own| own.done = done),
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
        let Corrections { marks, leave_out } = corrections;
        self.change_entry(picture, |own| (own.marks, own.leave_out) = (marks, leave_out));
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
        self.drop_empty_entries();
    }
}

/// A change to one picture's corrections. Marks and areas are given by their places in its lists.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Mark {
        replaced: Option<usize>,
        new: Option<Mark>,
    },
    LeaveOut(Polygon),
    Readmit(usize),
    Clear,
    /// The zones that only this picture has.
    Zones(Vec<Zone>),
    Numbers(Numbers),
    /// Freezes its objects, or reopens it.
    Done(Option<Done>),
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
            Self::Zones(_) | Self::Numbers(_) | Self::Done(_) => {}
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
