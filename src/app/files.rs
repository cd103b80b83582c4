//! What is done with a dialog's answer.

use std::path::{Path, PathBuf};

use super::App;
use super::dialogs::Purpose;
use super::intake::Role;
use crate::Result;
use crate::recipe::{Action, Recipe, file, unused_letter};

pub fn short_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// With its paths made whole, so that they read well and hold wherever the recipe is saved next.
pub fn open_recipe(path: &Path) -> Result<Recipe> {
    let mut recipe = file::open(path)?;
    for own in recipe.paths_mut() {
        if let (Some(Ok(folder)), Some(name)) = (own.parent().map(Path::canonicalize), own.file_name()) {
            *own = folder.join(name);
        }
    }
    Ok(recipe)
}

impl App {
    pub(super) fn start_on(&mut self, recipe: Recipe, path: Option<PathBuf>) {
        self.document.replace(recipe, path);
        self.viewer.start_over();
    }

    pub(super) fn save_recipe(&mut self, path: PathBuf) -> Result<()> {
        file::save(&self.document.recipe, &path)?;
        self.toasts.say(format!("Saved {}.", short_name(&path)));
        self.store.settings.remember(&path);
        self.document.path = Some(path);
        Ok(())
    }

    pub(super) fn use_answer(&mut self, purpose: Purpose, paths: Vec<PathBuf>) -> Result<()> {
        let path = paths[0].clone();
        match purpose {
            Purpose::Open | Purpose::OpenFolder => self.open(paths, Role::SceneFirst),
            Purpose::AddTemplates => self.open(paths, Role::MoreTemplates),
            Purpose::AddImage | Purpose::Mask | Purpose::Footprint => self.attach(purpose, &path),
            Purpose::Locate => self.locate(&path),
            Purpose::SaveRecipe => self.save_recipe(path)?,
            Purpose::SaveData => self.export_values(&path)?,
            Purpose::SavePicture => self.exports.capture(Some(path)),
            Purpose::SaveMatches => self.export_matches(&path)?,
            Purpose::SaveAllFrames => self.exports.all_frames = Some(path),
        }
        Ok(())
    }

    /// Adds a file ahead of the step in hand, and gives it to that step.
    fn attach(&mut self, purpose: Purpose, path: &Path) {
        let selected = self.document.selected().map(|step| step.name.clone()).unwrap_or_default();
        let user = if purpose == Purpose::Mask {
            self.document.active_match().unwrap_or_default().to_owned()
        } else {
            selected
        };
        let recipe = &mut self.document.recipe;
        let name = recipe.insert(recipe.position(&user).unwrap_or(0), &short_name(path), Action::file(path));
        let replaced = match (purpose, recipe.action_mut(&user)) {
            (Purpose::Mask, Some(Action::Match(step))) => step.mask.replace(name),
            (Purpose::Footprint, Some(Action::Filter { footprint, .. })) => footprint.replace(name),
            (_, Some(Action::Math { inputs, .. })) => {
                inputs.extend(unused_letter(inputs).map(|letter| (letter, name)));
                None
            }
            _ => return self.document.select(&name),
        };
        replaced.inspect(|old| recipe.remove_if_unused(old));
    }

    /// Other missing files that lie beside the chosen one are taken too.
    fn locate(&mut self, path: &Path) {
        let selected = self.document.selected().map(|step| step.name.clone()).unwrap_or_default();
        let recipe = &mut self.document.recipe;
        match recipe.action_mut(&selected) {
            Some(Action::File { path: own, .. }) => path.clone_into(own),
            Some(Action::Orbital { path: own, .. }) => *own = Some(path.to_owned()),
            _ => {}
        }
        for missing in recipe.paths_mut().filter(|own| !own.exists()) {
            let beside = path.with_file_name(short_name(missing));
            if beside.exists() {
                *missing = beside;
            }
        }
    }
}
