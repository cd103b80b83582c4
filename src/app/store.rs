//! What comes back after a restart or a crash: the recipe, the settings, and all unsaved work.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use eframe::egui;
use matchlight_core::background::{Pending, in_background, take_ready};
use matchlight_core::formats::{self, atomic};
use matchlight_engine::project::recipe::{self, Recipe, SampleRecipe};
use matchlight_engine::project::{DocumentId, Origin, Project};
use strum::VariantArray;

use super::Outbox;
use super::drafts::{self, Draft, Work};
use super::settings::Settings;
use crate::{Error, Result};

const SAVE_DELAY: Duration = Duration::from_millis(700);
const RECIPE_FILE: &str = "last.toml";
const SETTINGS_FILE: &str = "settings.toml";
const FILE_REMARK: &str = "# Belongs to ";
const DRAFTS_FOLDER: &str = "recover";

pub struct Store {
    folder: Option<PathBuf>,
    pub settings: Settings,
    /// The recipe that was last saved, with its own file.
    saved_recipe: Option<(Arc<Recipe>, Option<PathBuf>)>,
    saved_settings: Settings,
    /// Each document's file among the drafts, and what belongs in it.
    work: HashMap<DocumentId, (PathBuf, Option<Work>)>,
    unwritten: HashSet<DocumentId>,
    drafts: Vec<Draft>,
    changed_at: Option<Instant>,
    /// Encoding pasted pictures and waiting for the disk would hold up a frame.
    writing: Option<Pending<Vec<Draft>>>,
}

/// A file that cannot be read is moved aside, so that the next save does not lose it.
fn restore<T>(path: &Path, open: fn(&Path) -> Result<T>, outbox: &Outbox) -> Option<T> {
    if !path.exists() {
        return None;
    }
    let error = match open(path) {
        Ok(content) => return Some(content),
        Err(error) => error,
    };
    let kept_as = (1..1000)
        .map(|number| path.with_extension(format!("kept-{number}.toml")))
        .find(|kept_as| !kept_as.exists());
    match kept_as.filter(|kept_as| std::fs::rename(path, kept_as).is_ok()) {
        Some(kept_as) => {
            outbox.send(Error::file(format!("{error} It is kept as {}.", kept_as.display())).caused_by(error));
        }
        None => outbox.send(error),
    }
    None
}

/// The recipe's own file is named in the last state's first line, so that two windows cannot part the two.
fn origin_of(recipe: &Recipe, last_state: Option<&Path>, settings: &Settings) -> Origin {
    let first_line = last_state.and_then(|path| BufReader::new(File::open(path).ok()?).lines().next()?.ok());
    let named: Option<PathBuf> = first_line.and_then(|line| serde_json::from_str(line.strip_prefix(FILE_REMARK)?).ok());
    let open = |path: &Path| Some(with_models_of(recipe::open_whole(path).ok()?, recipe));
    if let Some((saved, path)) = named.and_then(|path| Some((open(&path)?, path))) {
        return Origin::ChangedFrom(path, saved);
    }
    // A state without that line is a file's again if that file holds just the same.
    let last_file = settings.recent.iter().find(|path| formats::extension(path) == "toml");
    match last_file.filter(|path| open(path).is_some_and(|saved| saved == *recipe)) {
        Some(path) => Origin::File(formats::in_real_folder(path)),
        None if SampleRecipe::VARIANTS.iter().any(|sample| sample.recipe() == *recipe) => Origin::BuiltIn,
        None => Origin::Unsaved,
    }
}

/// Saving adds what has been learned to the file, which is no change that the user has made.
fn with_models_of(mut saved: Recipe, edited: &Recipe) -> Recipe {
    for step in &edited.steps {
        if let Some((saved, edited)) = saved.matching_mut(&step.name).zip(edited.matching(&step.name)) {
            saved.models.clone_from(&edited.models);
            saved.object_models.clone_from(&edited.object_models);
            saved.learned_from.clone_from(&edited.learned_from);
        }
    }
    saved
}

fn save_last_state(recipe: &Recipe, own_file: Option<&Path>, path: &Path) -> Result<()> {
    let remark = own_file
        .and_then(|file| serde_json::to_string(file).ok())
        .map(|file| format!("{FILE_REMARK}{file}\n"));
    atomic::write_text(
        &recipe.guard().claim(path)?,
        &(remark.unwrap_or_default() + &recipe::text_for(recipe, path)?),
    )
}

/// The settings for a window that is about to open. The window reports any fault itself, when it reads the file again.
pub fn last_settings(folder: Option<&Path>) -> Settings {
    folder
        .and_then(|folder| Settings::open(&folder.join(SETTINGS_FILE)).ok())
        .unwrap_or_default()
}

fn state_of(project: &Project) -> (Arc<Recipe>, Option<PathBuf>) {
    (Arc::clone(project.recipe()), project.path().map(PathBuf::from))
}

impl Store {
    /// Opens the store, and gives the project that the last window had, or else a sample.
    pub fn open(folder: Option<PathBuf>, outbox: &Outbox) -> (Self, Project) {
        let file = |name: &str| folder.as_ref().map(|folder| folder.join(name));
        let settings = file(SETTINGS_FILE)
            .and_then(|path| restore(&path, Settings::open, outbox))
            .unwrap_or_default();
        let restored = file(RECIPE_FILE).and_then(|path| restore(&path, recipe::open_whole, outbox));
        let recipe = restored.clone().unwrap_or_else(|| SampleRecipe::Count.recipe());
        let origin = origin_of(&recipe, file(RECIPE_FILE).as_deref(), &settings);
        let project = Project::new(recipe, origin);
        let mut store = Self {
            saved_recipe: restored.map(|_| state_of(&project)),
            saved_settings: settings.clone(),
            settings,
            work: HashMap::new(),
            unwritten: HashSet::new(),
            drafts: file(DRAFTS_FOLDER)
                .map(|folder| drafts::list(&folder))
                .unwrap_or_default(),
            changed_at: None,
            writing: None,
            folder,
        };
        store.note(&project);
        (store, project)
    }

    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    pub fn drafts_but(&self, document: DocumentId) -> Vec<&Draft> {
        let current = self.work.get(&document).map(|(path, _)| path);
        self.drafts
            .iter()
            .filter(|draft| Some(&draft.path) != current)
            .collect()
    }

    /// Must see the project after each edit, since the next may leave this document.
    pub fn note(&mut self, project: &Project) {
        let Some(folder) = &self.folder else { return };
        let new_file = || {
            (
                folder
                    .join(DRAFTS_FOLDER)
                    .join(format!("{:016x}.toml", fastrand::u64(..))),
                None,
            )
        };
        let (_, known) = self.work.entry(project.document()).or_insert_with(new_file);
        let work = Work::of(project);
        if *known != work {
            *known = work;
            self.unwritten.insert(project.document());
        }
    }

    /// Saves shortly after a change.
    pub fn keep(&mut self, project: &Project, egui: &egui::Context) -> Result<()> {
        if let Some(outcome) = take_ready(&mut self.writing) {
            self.drafts = outcome?;
        }
        let is_saved = self.saved_recipe == Some(state_of(project))
            && self.saved_settings == self.settings
            && self.unwritten.is_empty();
        if self.writing.is_some() {
            egui.request_repaint_after(SAVE_DELAY / 4);
        } else if self.folder.is_some() && !is_saved {
            match SAVE_DELAY.checked_sub(self.changed_at.get_or_insert_with(Instant::now).elapsed()) {
                Some(left) => egui.request_repaint_after(left),
                None if egui.input(|input| input.pointer.any_down()) => {}
                None => {
                    self.start(project);
                    egui.request_repaint_after(SAVE_DELAY / 4);
                }
            }
        }
        Ok(())
    }

    /// Returns once everything is on the disk.
    pub fn save(&mut self, project: &Project) -> Result<()> {
        let _ = self.writing.take().map(pollster::block_on);
        self.note(project);
        // An earlier write may have failed, or have relied on another window's file.
        self.unwritten.extend(self.work.keys());
        self.saved_recipe = None;
        self.start(project);
        self.writing.take().map(pollster::block_on).transpose().map(drop)
    }

    fn start(&mut self, project: &Project) {
        let Some(folder) = self.folder.clone() else { return };
        let (state, settings) = (state_of(project), self.settings.clone());
        let work: Vec<_> = self
            .unwritten
            .drain()
            .map(|document| self.work[&document].clone())
            .collect();
        let is_new = self.saved_recipe.replace(state.clone()).as_ref() != Some(&state);
        let (recipe, own_file) = state;
        self.saved_settings = settings.clone();
        self.changed_at = None;
        self.writing = Some(in_background(move || {
            atomic::create_folder(&folder)?;
            // Work that only the last state holds must be safe before that is replaced.
            for (path, work) in work {
                drafts::write(&path, work.as_ref())?;
            }
            settings.save(&folder.join(SETTINGS_FILE))?;
            // A start on a file that cannot be read must not cost the state before it.
            if is_new && !recipe.steps.is_empty() {
                save_last_state(&recipe, own_file.as_deref(), &folder.join(RECIPE_FILE))?;
            }
            Ok(drafts::list(&folder.join(DRAFTS_FOLDER)))
        }));
    }
}
