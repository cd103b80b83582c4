//! Files and pictures that come in by drop, paste or dialog. They are read in the background, and placed in order.

use std::collections::VecDeque;
use std::path::PathBuf;

use eframe::egui::{self, ColorImage, Event};
use futures::FutureExt;
use matchlight_core::background::{Pending, in_background};
use matchlight_core::formats::{self, short_name};
use matchlight_engine::project::roles::{self, Intent, Opened, Situation};
use url::Url;

use super::{Context, Message};
use crate::{Error, Image, Result};

struct Waiting {
    name: String,
    intent: Intent,
    /// What was opened, with its files, or `None` if the clipboard held nothing of use.
    opened: Pending<Option<(Opened, Vec<PathBuf>)>>,
}

#[derive(Default)]
pub struct Intake {
    waiting: VecDeque<Waiting>,
}

/// A path, perhaps in the quotes that Explorer adds, or a `file:` address as other file managers copy it.
fn pasted_path(line: &str) -> Option<PathBuf> {
    let addressed = Url::parse(line)
        .ok()
        .filter(|address| address.scheme() == "file")
        .and_then(|address| address.to_file_path().ok());
    addressed
        .into_iter()
        .chain([line.trim(), line.trim().trim_matches('"')].map(PathBuf::from))
        .find(|path| path.exists())
}

fn inspect(paths: Vec<PathBuf>, intent: Intent) -> Result<Option<(Opened, Vec<PathBuf>)>> {
    if paths.is_empty() {
        return Ok(None);
    }
    let mut paths: Vec<_> = paths
        .into_iter()
        .map(|path| std::path::absolute(&path).unwrap_or(path))
        .collect();
    // A WAVECAR finds its own atoms, so their file only stands for it. Looking into many files would take long.
    let paths_are_few = paths.len() <= 8;
    let atoms: Vec<_> = paths
        .extract_if(.., |path| paths_are_few && formats::waves::holds_only_atoms(path))
        .collect();
    if let Some(first) = atoms.first()
        && paths.is_empty()
    {
        paths.push(formats::waves::wavecar_beside(first).unwrap_or_else(|| first.clone()));
    }
    // A recipe among pictures is opened first, and they then join it.
    if let Some(recipe) = paths.iter().position(|path| formats::extension(path) == "toml") {
        paths[..=recipe].rotate_right(1);
    }
    Ok(Some((
        roles::inspect(&paths, intent).map_err(Error::without_folder)?,
        paths,
    )))
}

fn pasted_picture(picture: &ColorImage) -> Result<Opened> {
    let size = picture.resolution().map(|side| side as u32);
    let samples: Vec<_> = picture
        .pixels()
        .iter()
        .flat_map(egui::Color32::to_srgba_unmultiplied)
        .collect();
    Image::new(size[0], size[1], 4, &samples).map(Opened::Pasted)
}

impl Intake {
    pub fn is_busy(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn activity(&self) -> Option<String> {
        self.waiting.front().map(|waiting| format!("Reading {}", waiting.name))
    }

    pub fn open(&mut self, paths: Vec<PathBuf>, intent: Intent) {
        if let Some(name) = paths.first().map(|first| short_name(first)) {
            self.waiting.push_back(Waiting {
                name,
                intent,
                opened: in_background(move || inspect(paths, intent)),
            });
        }
    }

    pub fn read(&mut self, egui: &egui::Context, context: &Context<'_>) {
        let dropped = egui.input(|input| {
            input
                .raw
                .dropped_files
                .iter()
                .map(|file| file.path().to_owned())
                .collect()
        });
        self.open(dropped, Intent::Any);
        let events = if egui.text_edit_focused() {
            Vec::new()
        } else {
            egui.input(|input| input.events.clone())
        };
        for event in events {
            let opened = match event {
                Event::Paste(text) => {
                    in_background(move || inspect(text.lines().filter_map(pasted_path).collect(), Intent::Any))
                }
                Event::PasteImage(picture) => in_background(move || Ok(Some((pasted_picture(&picture)?, Vec::new())))),
                _ => continue,
            };
            self.waiting.push_back(Waiting {
                name: "the clipboard".into(),
                intent: Intent::Any,
                opened,
            });
        }
        self.advance(context);
    }

    pub fn advance(&mut self, context: &Context<'_>) {
        // A role is worked out for the project as it stands, and by size needs the size of the scene before it.
        if context.outbox.has_no_edits() && (context.scene_size().is_some() || context.live.is_settled()) {
            self.place_next(context);
        }
    }

    fn place_next(&mut self, context: &Context<'_>) {
        let Some(Waiting { intent, opened, .. }) = self.waiting.front_mut() else {
            return;
        };
        let (intent, Some(outcome)) = (*intent, opened.now_or_never()) else {
            return;
        };
        self.waiting.pop_front();
        let (opened, paths) = match outcome {
            Ok(Some(arrived)) => arrived,
            Ok(None) => return context.send(Message::Say("The clipboard holds no picture or file.".into())),
            Err(error) => return context.send(error),
        };
        if !matches!(opened, Opened::Pictures(_)) {
            self.open(paths.iter().skip(1).cloned().collect(), intent);
        }
        let situation = Situation {
            recipe: context.recipe,
            matching: context.matching().and(context.counted_step()),
            scene_size: context.scene_size(),
        };
        context.send(Message::Arrived(Box::new(roles::assign(opened, intent, situation))));
        if let Some(first) = paths.into_iter().next() {
            context.send(Message::Remember(first));
        }
    }
}
