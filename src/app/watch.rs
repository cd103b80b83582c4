//! Notices when the recipe's files change on disk.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use eframe::egui::{self, Event};
use matchlight_core::background::{Pending, in_background, take_ready};
use matchlight_core::formats::{in_real_folder, resolve};
use matchlight_engine::project::Collection;
use notify_debouncer_mini::notify::{RecommendedWatcher, RecursiveMode};
use notify_debouncer_mini::{
    DebounceEventResult, DebouncedEvent, DebouncedEventBatch, DebouncedEventKind, Debouncer, new_debouncer,
};

use super::{Context, Message};
use crate::{Error, Result};

/// A file that is still being written is left until it has rested for so long.
const REST: Duration = Duration::from_millis(300);

#[derive(Default)]
pub struct Watch {
    files: Vec<PathBuf>,
    pictures: Collection,
    starting: Option<Pending<Debouncer<RecommendedWatcher>>>,
    watcher: Option<Debouncer<RecommendedWatcher>>,
    has_news: Arc<AtomicBool>,
}

impl Watch {
    pub fn read(&mut self, egui: &egui::Context, context: &Context<'_>) {
        let recipe = context.recipe;
        if !recipe.files().eq(&self.files) || recipe.pictures != self.pictures {
            self.files = recipe.files().map(PathBuf::from).collect();
            self.pictures = recipe.pictures.clone();
            let paths: Vec<_> = recipe
                .files()
                .chain(recipe.pictures.paths())
                .map(PathBuf::from)
                .collect();
            let (has_news, egui) = (Arc::clone(&self.has_news), egui.clone());
            let tell = move || {
                has_news.store(true, Ordering::Relaxed);
                egui.request_repaint();
            };
            self.starting = Some(in_background(move || start(&paths, tell)));
        }
        let started = take_ready(&mut self.starting);
        // A file may have changed before the watch began. On a network drive, changes are not announced at all.
        let may_have_missed =
            started.is_some() || egui.input(|input| input.events.contains(&Event::WindowFocused(true)));
        if self.has_news.swap(false, Ordering::Relaxed) || may_have_missed {
            context.send(Message::FilesChanged);
        }
        match started {
            Some(Ok(watcher)) => self.watcher = Some(watcher),
            Some(Err(error)) => context.send(error),
            None if self.starting.is_some() => context.graphics.keep_busy(),
            None => {}
        }
    }
}

/// Folders are watched rather than files, since most programs save by replacing the file.
fn start(paths: &[PathBuf], tell: impl Fn() + Send + 'static) -> Result<Debouncer<RecommendedWatcher>> {
    let is_pattern = |path: &Path| !path.exists() && path.to_string_lossy().contains(['*', '?', '[']);
    let or_its_folder = |path: PathBuf| {
        if is_pattern(&path) {
            path.with_file_name("")
        } else {
            path
        }
    };
    let watched: HashSet<_> = paths
        .iter()
        .flat_map(|path| [in_real_folder(path), resolve(path)])
        .map(or_its_folder)
        .collect();
    let folders = watched
        .iter()
        .flat_map(|path| path.ancestors().take(2))
        .filter(|path| path.is_dir());
    let folders: HashSet<_> = folders.map(PathBuf::from).collect();

    let matters = move |event: &DebouncedEvent| {
        event.kind == DebouncedEventKind::Any && event.path.ancestors().take(2).any(|path| watched.contains(path))
    };
    let on_events = move |batch: DebounceEventResult| match batch {
        Ok(DebouncedEventBatch::Events(events)) if !events.iter().any(&matters) => {}
        _ => tell(),
    };
    let mut debouncer = new_debouncer(REST, on_events).map_err(|cause| {
        Error::file(format!(
            "files cannot be watched ({cause}). Changes are noticed when you return to this window."
        ))
        .caused_by(cause)
    })?;
    for folder in folders {
        if let Err(cause) = debouncer.watcher().watch(&folder, RecursiveMode::NonRecursive) {
            log::warn!("{} cannot be watched: {cause}", folder.display());
        }
    }
    Ok(debouncer)
}
