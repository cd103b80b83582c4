//! The pictures that a recipe applies to.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use matchlight_core::Image;
use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize};

use super::Frame;
use super::files::is_picture;
use super::recipe::{Recipe, SampleImage, embedded};
use crate::steps::Action;

/// Where one or more pictures come from. Steps, frames, collections and corrections all say it with this.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Source {
    /// A file, a folder or a pattern.
    #[serde(serialize_with = "PathBuf::serialize")]
    Path {
        path: PathBuf,
    },
    Sample {
        sample: SampleImage,
    },
    /// In a list, neighbours with one name are the pages of a stack.
    Pasted {
        name: String,
        #[serde(with = "embedded")]
        pixels: Image,
    },
}

/// A [`Source`] as a table in a file. serde's own reading of untagged enums would not say what is wrong.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    path: Option<PathBuf>,
    sample: Option<SampleImage>,
    name: Option<String>,
    pixels: Option<Pixels>,
}

#[derive(Deserialize)]
struct Pixels(#[serde(with = "embedded")] Image);

impl<'de> Deserialize<'de> for Source {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let keys = match toml::Value::deserialize(deserializer)? {
            toml::Value::String(path) => return Ok(Self::path(path)),
            table => table
                .try_into()
                .map_err(|cause: toml::de::Error| de::Error::custom(cause.message()))?,
        };
        match keys {
            Keys {
                path: Some(path),
                sample: None,
                name: None,
                pixels: None,
            } => Ok(Self::Path { path }),
            Keys {
                path: None,
                sample: Some(sample),
                name: None,
                pixels: None,
            } => Ok(Self::Sample { sample }),
            Keys {
                path: None,
                sample: None,
                name: Some(name),
                pixels: Some(Pixels(pixels)),
            } => Ok(Self::Pasted { name, pixels }),
            _ => Err(de::Error::custom(
                "a picture has a `path`, a `sample`, or a `name` and `pixels`",
            )),
        }
    }
}

impl Source {
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Self::Path { path: path.into() }
    }

    pub fn as_path(&self) -> Option<&Path> {
        if let Self::Path { path } = self {
            Some(path)
        } else {
            None
        }
    }

    pub fn as_path_mut(&mut self) -> Option<&mut PathBuf> {
        if let Self::Path { path } = self {
            Some(path)
        } else {
            None
        }
    }

    /// Whether it is `other`, or the folder that lists it.
    fn covers(&self, other: &Self) -> bool {
        let in_folder = |(folder, file): (&Path, &Path)| file.parent() == Some(folder) && is_picture(file);
        self == other || self.as_path().zip(other.as_path()).is_some_and(in_folder)
    }
}

/// A drag copies and compares the recipe many times a second, so the list is shared.
#[derive(Clone, Debug, Default)]
pub struct Collection(Arc<Vec<Source>>);

impl PartialEq for Collection {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0 == other.0
    }
}

impl Deref for Collection {
    type Target = [Source];

    fn deref(&self) -> &[Source] {
        &self.0
    }
}

impl FromIterator<Source> for Collection {
    fn from_iter<T: IntoIterator<Item = Source>>(sources: T) -> Self {
        Self(Arc::new(sources.into_iter().collect()))
    }
}

impl Collection {
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.iter().filter_map(Source::as_path)
    }

    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        Arc::make_mut(&mut self.0).iter_mut().filter_map(Source::as_path_mut)
    }
}

impl Recipe {
    /// Without a collection, the scene is the one picture.
    pub fn sources(&self) -> Vec<Source> {
        if !self.pictures.is_empty() {
            return self.pictures.to_vec();
        }
        self.scene
            .as_ref()
            .and_then(|scene| Some(self.action(scene)?.picture()?.source_named(scene)))
            .into_iter()
            .collect()
    }

    /// The recipe for other pictures than its own, which its projections and alignments then take.
    #[must_use]
    pub fn for_sources(&self, sources: &[PathBuf]) -> Self {
        self.for_pictures(sources.iter().map(Source::path))
    }

    /// The same for pictures that need not be files.
    #[must_use]
    pub fn for_pictures(&self, pictures: impl Iterator<Item = Source>) -> Self {
        let mut recipe = self.clone();
        if self.takes_other_frames() {
            recipe.pictures = pictures.collect();
        }
        recipe
    }

    pub fn takes_other_frames(&self) -> bool {
        self.steps.iter().any(|step| step.action.takes_other_frames())
    }

    /// No picture is listed twice.
    pub fn add_pictures(&mut self, added: &[Source]) {
        let known = self.sources();
        let is_new = |source: &&Source| !known.iter().any(|listed| listed.covers(source));
        let added: Vec<_> = added.iter().filter(is_new).cloned().collect();
        if !added.is_empty() {
            let kept = known
                .into_iter()
                .filter(|listed| !added.iter().any(|source| source.covers(listed)));
            self.pictures = kept.chain(added.iter().cloned()).collect();
        }
    }

    /// Takes a picture out. `others` are the first frames of all that stay, of which there is at least one.
    pub fn remove_picture(&mut self, removed: &Frame, others: &[Frame]) {
        let source = removed.source.clone();
        // A folder cannot be listed without one of its files, so the others are then named one by one.
        self.pictures = if self.pictures.contains(&source) {
            self.pictures
                .iter()
                .filter(|listed| **listed != source)
                .cloned()
                .collect()
        } else {
            others.iter().map(|frame| frame.source.clone()).collect()
        };
        for step in &mut self.steps {
            if let Action::Match(step) = &mut step.action {
                step.corrections.retain(|corrected| corrected.picture != source);
            }
        }
        if self.scene_action() != Some(&removed.action()) {
            return;
        }
        let Some(scene) = self.scene.clone() else { return };
        let is_cut_from = self.steps.iter().any(|step| {
            self.is_cut_template(step) && self.source_of(&step.name).is_some_and(|source| source.name == scene)
        });
        if !is_cut_from {
            self.repoint(&scene, others[0].action());
        }
    }

    /// A name for a pasted picture that no picture or step has.
    pub fn unused_picture_name(&self) -> String {
        let is_taken = |wanted: &str| {
            self.step(wanted).is_some()
                || self
                    .pictures
                    .iter()
                    .any(|source| matches!(source, Source::Pasted { name, .. } if name == wanted))
        };
        let numbered = (2..u32::MAX).map(|number| format!("pasted {number}"));
        std::iter::once("pasted".to_owned())
            .chain(numbered)
            .find(|name| !is_taken(name))
            .unwrap_or_default()
    }
}
