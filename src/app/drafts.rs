//! Unsaved work, in one file for each document of each window. Nothing else ever replaces or removes such a file.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use matchlight_core::formats::{self, Guard, atomic};
use matchlight_engine::project::Project;
use matchlight_engine::project::recipe::{self, Recipe};

use crate::Result;

const LISTED_AT_MOST: usize = 20;
const LONGEST_TITLE: u64 = 300;

/// A file that can be recovered.
pub struct Draft {
    pub path: PathBuf,
    pub title: String,
    pub saved: SystemTime,
}

#[derive(Clone, PartialEq)]
pub struct Work {
    title: String,
    recipe: Arc<Recipe>,
}

impl Work {
    /// The project's unsaved work, or `None` if closing it would lose nothing. A picture that was only opened is not
    /// work.
    pub fn of(project: &Project) -> Option<Self> {
        let recipe = project.recipe();
        let is_only_files = recipe
            .steps
            .iter()
            .all(|step| step.action.picture().is_some() && step.action.path().is_some())
            && recipe.pictures.iter().all(|source| source.as_path().is_some());
        if is_only_files || !project.is_changed() {
            return None;
        }
        let title = project
            .path()
            .map(formats::short_name)
            .or(recipe.scene.clone())
            .unwrap_or(project.title());
        Some(Self {
            title: title.replace(char::is_control, " "),
            recipe: Arc::clone(recipe),
        })
    }
}

fn files(folder: &Path) -> impl Iterator<Item = (PathBuf, fs::Metadata)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter_map(|entry| Some((entry.path(), entry.metadata().ok()?)))
        .filter(|(path, _)| formats::extension(path) == "toml")
}

/// Brings a document's file up to date. It needs none if it has no work, or if another file holds the same.
pub fn write(path: &Path, work: Option<&Work>) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    if let Some(work) = work {
        atomic::create_folder(folder)?;
        let text = format!("# {}\n{}", work.title, recipe::text_for(&work.recipe, path)?);
        let holds_it = |file: &Path| fs::read(file).is_ok_and(|bytes| bytes == text.as_bytes());
        if holds_it(path) {
            return Ok(());
        }
        if !files(folder).any(|(other, metadata)| metadata.len() == text.len() as u64 && holds_it(&other)) {
            return atomic::write_text(&Guard::default().claim(path)?, &text);
        }
    }
    if path.exists() {
        fs::remove_file(path).map_err(|cause| crate::Error::from(cause).writing(path))?;
    }
    Ok(())
}

/// The newest first.
pub fn list(folder: &Path) -> Vec<Draft> {
    let mut files: Vec<_> = files(folder)
        .filter_map(|(path, metadata)| Some((metadata.modified().ok()?, path)))
        .collect();
    files.sort();
    let draft = |(saved, path): (SystemTime, PathBuf)| {
        let first_line = File::open(&path)
            .ok()
            .and_then(|file| BufReader::new(file.take(LONGEST_TITLE)).lines().next()?.ok());
        let title = first_line.and_then(|line| line.strip_prefix("# ").map(String::from));
        Draft {
            title: title.unwrap_or_else(|| formats::short_name(&path)),
            path,
            saved,
        }
    };
    files.into_iter().rev().take(LISTED_AT_MOST).map(draft).collect()
}
