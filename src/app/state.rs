//! What comes back after a restart or a crash: the recipe, the theme and the recent files.

use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use eframe::egui::{self, ThemePreference};
use serde::{Deserialize, Serialize};

use super::toasts::Toasts;
use crate::formats::atomic;
use crate::recipe::{Recipe, file};
use crate::{Error, Result};

const VERSION: u32 = 1;
const RECENT_FILES: usize = 10;
const SAVE_DELAY: Duration = Duration::from_millis(700);
const RECIPE_FILE: &str = "last.toml";
const SETTINGS_FILE: &str = "settings.toml";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    version: u32,
    pub light: bool,
    pub recent: Vec<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { version: VERSION, light: false, recent: Vec::new() }
    }
}

impl Settings {
    fn open(path: &Path) -> Result<Self> {
        let unreadable = |cause: String| Error::file(cause).reading(path);
        let settings: Self =
            toml::from_str(&std::fs::read_to_string(path)?).map_err(|cause| unreadable(cause.message().into()))?;
        if settings.version > VERSION {
            return Err(unreadable(format!("it is of version {}, from a newer Matchlight.", settings.version)));
        }
        Ok(settings)
    }

    pub fn theme(&self) -> ThemePreference {
        if self.light { ThemePreference::Light } else { ThemePreference::Dark }
    }

    pub fn remember(&mut self, path: &Path) {
        self.recent.retain(|known| known != path);
        self.recent.splice(..0, path.to_str().map(PathBuf::from));
        self.recent.truncate(RECENT_FILES);
    }
}

pub struct Store {
    folder: Option<PathBuf>,
    pub settings: Settings,
    saved: (Option<Recipe>, Settings),
    changed_at: Option<Instant>,
    /// Encoding pasted pictures and waiting for the disk would hold up a frame.
    writing: Option<JoinHandle<Result<()>>>,
}

/// A file that cannot be read is moved aside, so that the next save does not lose it.
fn restore<T>(path: &Path, open: fn(&Path) -> Result<T>, toasts: &mut Toasts) -> Option<T> {
    let outcome = path.exists().then(|| open(path))?;
    outcome
        .inspect_err(|error| {
            let aside = (1..1000)
                .map(|number| path.with_extension(format!("kept-{number}.toml")))
                .find(|aside| !aside.exists());
            let kept = aside
                .filter(|aside| std::fs::rename(path, aside).is_ok())
                .map(|aside| format!(" It is kept as {}.", aside.display()));
            toasts.error(&Error::file(format!("{error}{}", kept.unwrap_or_default())));
        })
        .ok()
}

impl Store {
    pub fn open(folder: Option<PathBuf>, toasts: &mut Toasts) -> (Self, Option<Recipe>) {
        let settings = folder
            .as_ref()
            .and_then(|folder| restore(&folder.join(SETTINGS_FILE), Settings::open, toasts))
            .unwrap_or_default();
        let recipe =
            folder.as_ref().and_then(|folder| restore(&folder.join(RECIPE_FILE), super::files::open_recipe, toasts));
        (Self { folder, saved: (recipe.clone(), settings.clone()), settings, changed_at: None, writing: None }, recipe)
    }

    /// Saves shortly after a change.
    pub fn keep(&mut self, recipe: &Recipe, context: &egui::Context) -> Result<()> {
        if self.writing.as_ref().is_some_and(|writing| !writing.is_finished()) {
            context.request_repaint_after(SAVE_DELAY);
            return Ok(());
        }
        self.finish()?;
        if self.folder.is_none() || (self.saved.0.as_ref() == Some(recipe) && self.saved.1 == self.settings) {
            return Ok(());
        }
        match SAVE_DELAY.checked_sub(self.changed_at.get_or_insert_with(Instant::now).elapsed()) {
            Some(left) => context.request_repaint_after(left),
            None if context.input(|input| input.pointer.any_down()) => {}
            None => {
                self.start(recipe);
                context.request_repaint_after(SAVE_DELAY);
            }
        }
        Ok(())
    }

    /// A copy of the recipe under a name of its own, for a copied command to run.
    pub fn snapshot(&self, recipe: &Recipe) -> Result<PathBuf> {
        let folder = self.folder.clone().unwrap_or_else(std::env::temp_dir).join("copied");
        atomic::create_folder(&folder)?;
        let path = folder.join(format!("recipe-{:08x}.toml", fastrand::u32(..)));
        file::save(recipe, &path).map(|()| path)
    }

    /// Returns once everything is on the disk.
    pub fn save(&mut self, recipe: &Recipe) -> Result<()> {
        let earlier = self.finish();
        self.start(recipe);
        self.finish().and(earlier)
    }

    fn finish(&mut self) -> Result<()> {
        self.writing.take().and_then(|writing| writing.join().ok()).unwrap_or(Ok(()))
    }

    fn start(&mut self, recipe: &Recipe) {
        let (Some(folder), recipe, settings) = (self.folder.clone(), recipe.clone(), self.settings.clone()) else {
            return;
        };
        (self.saved, self.changed_at) = ((Some(recipe.clone()), settings.clone()), None);
        self.writing = Some(std::thread::spawn(move || {
            atomic::create_folder(&folder)?;
            atomic::write_text(
                &folder.join(SETTINGS_FILE),
                &toml::to_string(&settings).map_err(|cause| Error::file(cause.to_string()))?,
            )?;
            // A start on a file that cannot be read must not cost the work before it.
            if recipe.steps.is_empty() { Ok(()) } else { file::save(&recipe, &folder.join(RECIPE_FILE)) }
        }));
    }
}
