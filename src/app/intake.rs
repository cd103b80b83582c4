//! Files and pictures that come in by drop, paste or dialog, and the roles that they get.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use eframe::egui::{self, Align2, Event};

use super::files::{open_recipe, short_name};
use super::{App, Command, theme};
use crate::gpu::{Promise, in_background};
use crate::ops::orbital::Slice;
use crate::ops::sizes::area;
use crate::recipe::{Action, Recipe, expand};
use crate::{Image, OrbitalSettings, Result, formats};

/// More files than this at once are frames or templates, all alike, and only the first is looked at.
const SIZED_AT_MOST: usize = 24;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// A drop carries no position, so sizes decide.
    BySize,
    SceneFirst,
    MoreTemplates,
}

#[derive(Clone)]
struct Picture {
    name: String,
    action: Action,
    size: [u32; 2],
}

#[derive(Clone)]
enum Arrival {
    Recipe(Box<Recipe>, PathBuf),
    Wavefunction(PathBuf),
    /// With what stands for them as frames: a folder, or a stack.
    Pictures(Vec<Picture>, Option<PathBuf>),
}

#[derive(Default)]
pub struct Intake {
    waiting: VecDeque<(Role, Vec<PathBuf>, Promise<Result<Arrival>>)>,
}

impl Intake {
    pub fn is_busy(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn activity(&self) -> Option<String> {
        self.waiting.front().map(|(_, paths, _)| format!("Reading {}", short_name(&paths[0])))
    }
}

fn inspect(paths: &[PathBuf]) -> Result<Arrival> {
    let first = &paths[0];
    if formats::extension(first) == "toml" {
        return Ok(Arrival::Recipe(Box::new(open_recipe(first)?), first.clone()));
    }
    if formats::waves::is_wavefunction(first) {
        return formats::waves::read(first).map(|_| Arrival::Wavefunction(first.clone()));
    }
    let files = if let [only] = paths { expand(std::slice::from_ref(only))? } else { paths.to_vec() };
    let sized = if files.len() > SIZED_AT_MOST { 1 } else { files.len() };
    let sizes: Vec<_> =
        files[..sized].iter().map(|file| Ok(formats::read(file, 0)?.layout().size())).collect::<Result<_>>()?;
    let pictures = files.iter().zip(sizes.iter().cycle()).map(|(file, &size)| Picture {
        name: short_name(file),
        action: Action::file(file),
        size,
    });
    let is_sequence = paths.len() == 1 && (first.is_dir() || formats::page_count(first)? > 1);
    Ok(Arrival::Pictures(pictures.collect(), is_sequence.then(|| first.clone())))
}

fn could_be_template(size: [u32; 2], scene: [u32; 2]) -> bool {
    size[0] <= scene[0] && size[1] <= scene[1] && 2 * area(size) < area(scene)
}

/// A path, or a `file:` address as file managers copy it.
fn pasted_path(line: &str) -> Option<PathBuf> {
    let path = match line.trim().strip_prefix("file://") {
        Some(address) => percent_encoding::percent_decode_str(address).decode_utf8_lossy().into_owned(),
        None => line.trim().to_owned(),
    };
    Some(PathBuf::from(path)).filter(|path| path.exists())
}

impl App {
    pub(super) fn open(&mut self, paths: Vec<PathBuf>, role: Role) {
        let paths: Vec<_> = paths.into_iter().map(|path| std::path::absolute(&path).unwrap_or(path)).collect();
        if !paths.is_empty() {
            self.intake.waiting.push_back((role, paths.clone(), in_background(move || inspect(&paths))));
        }
    }

    pub(super) fn take_in(&mut self, context: &egui::Context) {
        let (dropped, events) = context.input(|input| {
            (input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect(), input.events.clone())
        });
        self.open(dropped, Role::BySize);
        for event in events.into_iter().filter(|_| !context.text_edit_focused()) {
            match event {
                Event::Paste(text) => match text.lines().filter_map(pasted_path).collect::<Vec<_>>() {
                    paths if paths.is_empty() => self.toasts.say("The clipboard holds no picture or file."),
                    paths => self.open(paths, Role::BySize),
                },
                Event::PasteImage(picture) => self.report(|app| {
                    let size = picture.resolution().map(|side| side as u32);
                    let samples: Vec<_> =
                        picture.pixels().iter().flat_map(egui::Color32::to_srgba_unmultiplied).collect();
                    let action = Action::Embedded { pixels: Image::new(size[0], size[1], 4, &samples)? };
                    app.place(vec![Picture { name: "pasted".into(), action, size }], None, Role::BySize);
                    Ok(())
                }),
                _ => {}
            }
        }
        if let Some((purpose, paths)) = self.dialogs.answer(context) {
            self.report(|app| app.use_answer(purpose, paths));
        }
        // A role by size needs the size of the scene before it.
        if let Some((_, _, arrival)) = self.intake.waiting.front()
            && (self.scene_size().is_some() || self.is_up_to_date())
            && let Some(arrival) = arrival.peek()
            && let Some((role, paths, _)) = self.intake.waiting.pop_front()
        {
            let folder = paths[0]
                .parent()
                .map(|folder| folder.join("").to_string_lossy().into_owned())
                .filter(|folder| folder.len() > 1);
            let arrival = arrival.map_err(|error| {
                folder.map_or(error.clone(), |folder| crate::Error::file(error.to_string().replace(&folder, "")))
            });
            self.report(|app| arrival.map(|arrival| app.receive(arrival, role, &paths[0])));
        }
    }

    fn receive(&mut self, arrival: Arrival, role: Role, first: &Path) {
        self.store.settings.remember(first);
        match arrival {
            Arrival::Recipe(recipe, path) => self.start_on(*recipe, Some(path)),
            Arrival::Wavefunction(path) => {
                let mut recipe = Recipe::default();
                recipe.scene = Some(recipe.push(
                    &short_name(&path),
                    Action::Orbital { path: Some(path), settings: OrbitalSettings::default(), slice: Slice::default() },
                ));
                self.start_on(recipe, None);
            }
            Arrival::Pictures(pictures, sequence) => self.place(pictures, sequence, role),
        }
    }

    fn scene_size(&self) -> Option<[u32; 2]> {
        Some(self.live.output(self.document.recipe.scene.as_ref()?)?.image.layout().size())
    }

    fn place(&mut self, mut pictures: Vec<Picture>, sequence: Option<PathBuf>, role: Role) {
        let is_fresh = self.document.is_sample()
            || self.document.recipe.steps.iter().all(|step| matches!(step.action, Action::Orbital { .. }));
        let scene = self.scene_size().filter(|_| !is_fresh);
        let all_fit = scene.is_some_and(|scene| pictures.iter().all(|picture| could_be_template(picture.size, scene)));
        let what = if let [only] = &pictures[..] { only.name.clone() } else { format!("{} pictures", pictures.len()) };
        let as_templates = self.with_templates(self.document.recipe.clone(), &pictures, role == Role::MoreTemplates);
        if role == Role::BySize && sequence.is_none() {
            pictures.sort_by_key(|picture| std::cmp::Reverse(area(picture.size)));
        }
        let as_scene = self.with_scene(
            if is_fresh { Recipe::default() } else { self.document.recipe.clone() },
            &pictures,
            sequence,
        );
        let path = self.document.path.clone().filter(|_| !is_fresh);
        let (other, outcome) = if role == Role::MoreTemplates || (role == Role::BySize && all_fit) {
            self.document.replace(as_templates, path);
            (as_scene, if pictures.len() == 1 { "is the template" } else { "are the templates" })
        } else {
            let outcome = if as_scene.frames.is_empty() { "is the scene" } else { "and the rest are the frames" };
            self.start_on(as_scene, path);
            (as_templates, outcome)
        };
        if role == Role::BySize {
            let subject = if outcome.contains("template") { what } else { pictures[0].name.clone() };
            self.toasts.offer(format!("{subject} {outcome}."), Command::Swap(Box::new(other)));
        }
    }

    fn with_templates(&self, mut recipe: Recipe, pictures: &[Picture], keeps_others: bool) -> Recipe {
        let mut matching = self.document.active_match().map(str::to_owned);
        for (index, picture) in pictures.iter().enumerate() {
            matching = recipe
                .use_template(matching.as_deref(), &picture.name, picture.action.clone(), keeps_others || index > 0)
                .map(|(matching, _)| matching);
        }
        recipe
    }

    /// The first picture is the scene. Those of its size are more frames, and the others templates.
    fn with_scene(&self, mut recipe: Recipe, pictures: &[Picture], sequence: Option<PathBuf>) -> Recipe {
        let (frames, templates): (Vec<_>, Vec<_>) =
            pictures.iter().cloned().partition(|picture| sequence.is_some() || picture.size == pictures[0].size);
        recipe.replace_scene(&frames[0].name, frames[0].action.clone());
        recipe.frames = match sequence {
            Some(sequence) => vec![sequence],
            None => frames
                .iter()
                .filter(|_| frames.len() > 1)
                .filter_map(|frame| Some(frame.action.path()?.to_owned()))
                .collect(),
        };
        self.with_templates(recipe, &templates, false)
    }

    pub(super) fn drop_hint(&self, context: &egui::Context) {
        let hovering = context.input(|input| {
            input.raw.hovered_files.iter().map(|file| file.path.clone().unwrap_or_default()).collect::<Vec<_>>()
        });
        let Some(first) = hovering.first() else { return };
        let scene = self.scene_size().filter(|_| !self.document.is_sample());
        let is_template =
            || scene.is_some_and(|scene| formats::peek_size(first).is_some_and(|size| could_be_template(size, scene)));
        let hint = match () {
            () if hovering.len() > 1 => "Drop to open: the largest as the scene or frames, smaller ones as templates",
            () if first.is_dir() => "Drop to open the folder as frames, or as templates if they are small",
            () if formats::extension(first) == "toml" => "Drop to open the recipe",
            () if formats::waves::is_wavefunction(first) => "Drop to slice the wavefunction",
            () if is_template() => "Drop to look for it in the scene",
            () => "Drop to open it as the scene",
        };
        let (painter, screen) = (
            context.layer_painter(egui::LayerId::new(egui::Order::Foreground, egui::Id::unique("drop"))),
            context.content_rect(),
        );
        painter.rect_filled(screen, 0.0, theme::VEIL);
        egui::Area::new(egui::Id::unique("drop hint"))
            .order(egui::Order::Tooltip)
            .anchor(Align2::CENTER_CENTER, [0.0; 2])
            .show(context, |ui| {
                egui::Frame::popup(ui.style())
                    .inner_margin(24)
                    .show(ui, |ui| ui.add(egui::Label::new(egui::RichText::new(hint).heading()).extend()));
            });
    }
}
