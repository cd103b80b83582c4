//! A recipe's file. Its paths are relative to the file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use matchlight_core::formats::text::Kind;
use matchlight_core::formats::{atomic, in_real_folder};
use matchlight_core::{Error, Result};

use super::lines::KeyPath;
use super::{Recipe, migrate, toml_text};

const RECIPE: Kind = Kind {
    name: "a recipe",
    most_mebibytes: 1024,
};
/// Parsing takes many times the text's size, except for one long string.
const STEPS: Kind = Kind {
    name: "a recipe without its embedded pixels",
    most_mebibytes: 16,
};

/// A recipe that remembers its text, so that errors can point into it.
#[derive(Clone)]
pub struct RecipeFile {
    pub recipe: Recipe,
    pub path: PathBuf,
    text: Arc<str>,
    version: i64,
}

impl RecipeFile {
    pub fn open(path: &Path) -> Result<Self> {
        let attempt = || -> Result<_> {
            let text: Arc<str> = RECIPE.open(path)?.exact()?.into();
            check_size(&text)?;
            Ok((toml_text::parse(&text)?, text))
        };
        let ((mut recipe, version), text) = attempt().map_err(|error| error.reading(path))?;
        let folder = path.parent().unwrap_or(Path::new(""));
        for named in recipe.paths_mut() {
            *named = folder.join(&named);
            if cfg!(windows) {
                // The file has forward slashes, and tables should not show both kinds.
                *named = named.components().collect();
            }
        }
        Ok(Self {
            recipe,
            path: path.to_owned(),
            text,
            version,
        })
    }

    /// Says where the step that failed stands in the file. Without a step, the key is one at the top.
    pub fn locate(&self, error: Error, step: Option<&str>) -> Error {
        let key = error.key().unwrap_or_default();
        let key = match step.and_then(|name| self.recipe.matching(name)) {
            Some(matching) if self.version >= 3 => matching.saved_key(key),
            _ => migrate::key_in(self.version, key).to_owned(),
        };
        let step = step.and_then(|name| Some((self.recipe.position(name)?, Some(name))));
        if step.is_none() && key.is_empty() {
            return error;
        }
        KeyPath { step, key: &key }
            .label(&self.text, error)
            .about(self.path.display())
    }
}

/// The recipe with its paths made whole, so that they read well and hold wherever it is saved next.
pub fn open_whole(path: &Path) -> Result<Recipe> {
    let mut recipe = RecipeFile::open(path)?.recipe;
    for named in recipe.paths_mut() {
        *named = in_real_folder(named);
    }
    Ok(recipe)
}

fn check_size(text: &str) -> Result<()> {
    RECIPE.check_size(text.len() as u64)?;
    STEPS.check_size(
        text.lines()
            .filter(|line| !line.contains("pixels") && !line.starts_with("objects = "))
            .map(|line| line.len() as u64 + 1)
            .sum(),
    )
}

/// What a file at `path` would hold.
pub fn text_for(recipe: &Recipe, path: &Path) -> Result<String> {
    let folder = in_real_folder(path).with_file_name("");
    let mut recipe = recipe.clone();
    for named in recipe.paths_mut() {
        let whole = in_real_folder(named);
        *named = pathdiff::diff_paths(&whole, &folder).unwrap_or(whole);
        if named.as_os_str().is_empty() {
            *named = ".".into();
        }
        if let Some(text) = named.to_str()
            && cfg!(windows)
            && named.is_relative()
        {
            *named = text.replace('\\', "/").into();
        }
    }
    recipe.to_text().map_err(|error| error.writing(path))
}

impl Recipe {
    /// Its TOML, with the paths as they stand.
    pub fn to_text(&self) -> Result<String> {
        let text = toml_text::print(self);
        let text = text.map_err(|cause| Error::file(format!("{cause}. Rename that file.")).caused_by(cause))?;
        check_size(&text).map(|()| text)
    }

    pub fn from_text(text: &str) -> Result<Self> {
        toml_text::parse(text).map(|(recipe, _)| recipe)
    }
}

pub fn save(recipe: &Recipe, path: &Path) -> Result<()> {
    atomic::write_text(&recipe.guard().claim(path)?, &text_for(recipe, path)?)
}
