//! Recipes as TOML, with paths relative to the file.

use std::path::{Component, Path, PathBuf, absolute};

use super::Recipe;
use crate::formats::atomic;
use crate::{Error, Result};

const VERSION: i64 = 1;

pub fn open(path: &Path) -> Result<Recipe> {
    let attempt = || {
        let text = String::from_utf8(std::fs::read(path)?);
        parse(&text.map_err(|_| Error::file("it is not UTF-8 text. Save the recipe as UTF-8."))?)
    };
    let mut recipe = attempt().map_err(|error| error.reading(path))?;
    let folder = path.parent().unwrap_or(Path::new(""));
    recipe.paths_mut().for_each(|own| *own = folder.join(&own));
    Ok(recipe)
}

fn parse(text: &str) -> Result<Recipe> {
    let unreadable =
        |cause: toml::de::Error| Error::file(format!("{}\nCorrect the recipe there.", cause.to_string().trim_end()));
    let mut table: toml::Table = text.trim_start_matches('\u{feff}').parse().map_err(unreadable)?;
    match table.remove("version").and_then(|version| version.as_integer()) {
        Some(VERSION) => {}
        Some(newer) if newer > VERSION => {
            return Err(Error::file(format!(
                "it is a version {newer} recipe, and this Matchlight reads up to version {VERSION}. Update Matchlight."
            )));
        }
        _ => return Err(Error::file(format!("it is not a recipe. A recipe starts with `version = {VERSION}`."))),
    }
    let recipe: Recipe = table.try_into().map_err(unreadable)?;
    if let Some((_, step)) =
        recipe.steps.iter().enumerate().find(|(index, step)| recipe.position(&step.name) != Some(*index))
    {
        return Err(Error::file(format!("two steps are named `{}`. Rename one.", step.name)));
    }
    match &recipe.scene {
        Some(scene) if recipe.step(scene).is_none() => {
            Err(Error::file(format!("the scene `{scene}` is not a step. Name one.")))
        }
        _ => Ok(recipe),
    }
}

pub fn save(recipe: &Recipe, path: &Path) -> Result<()> {
    atomic::protect_inputs(path, recipe.files())?;
    let folder = resolved_folder(path)?;
    let mut recipe = recipe.clone();
    for own in recipe.paths_mut() {
        *own = relative(&resolved_folder(own)?, &folder).join(own.file_name().unwrap_or_default());
        if let Some(text) = own.to_str().filter(|_| cfg!(windows)) {
            *own = text.replace('\\', "/").into();
        }
    }
    let text =
        toml::to_string(&recipe).map_err(|cause| Error::file(format!("{cause}. Rename that file.")).writing(path))?;
    atomic::write_text(path, &format!("version = {VERSION}\n{text}"))
}

/// The folder that holds `path`, without links, through which `..` would lead elsewhere.
fn resolved_folder(path: &Path) -> Result<PathBuf> {
    let mut folder = absolute(path)?;
    if folder.file_name().is_some() {
        folder.pop();
    }
    Ok(folder.canonicalize().unwrap_or(folder))
}

fn relative(path: &Path, folder: &Path) -> PathBuf {
    let shared = path.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return path.to_owned();
    }
    folder.components().skip(shared).map(|_| Component::ParentDir).chain(path.components().skip(shared)).collect()
}

impl Recipe {
    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        self.steps.iter_mut().filter_map(|step| step.action.path_mut()).chain(&mut self.frames)
    }
}
