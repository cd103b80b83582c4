//! Values, pictures, matches and commands on their way out.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use eframe::egui::{self, ColorImage};

use super::App;
use super::files::short_name;
use crate::formats::{self, atomic};
use crate::gpu::{Job, Promise, Task, in_background};
use crate::recipe::report::Report;
use crate::recipe::{FrameMatches, script};
use crate::{Error, Image, Result};

enum Capture {
    /// The menu that asked for it must close first.
    Waiting(u32),
    Asked(Promise<Arc<ColorImage>>),
}

#[derive(Default)]
pub struct Exports {
    /// Without a path, the picture goes to the clipboard.
    capture: Option<(Capture, Option<PathBuf>)>,
    /// Each ends with what to tell the user.
    saves: Vec<Task<Result<String>>>,
    /// Written once every frame has been matched.
    pub all_frames: Option<PathBuf>,
}

impl Exports {
    pub fn capture(&mut self, path: Option<PathBuf>) {
        self.capture = Some((Capture::Waiting(12), path));
    }

    pub fn is_busy(&self) -> bool {
        self.capture.is_some() || !self.saves.is_empty() || self.all_frames.is_some()
    }
}

async fn save(image: Image, path: PathBuf) -> Result<String> {
    in_background(move || Ok(formats::write(&image, &path)?.unwrap_or_else(|| format!("Saved {}.", short_name(&path)))))
        .await
}

impl App {
    fn protect_inputs(&self, path: &Path) -> Result<()> {
        atomic::protect_inputs(path, self.document.recipe.files().chain(self.timeline.paths()))
    }

    pub(super) fn export_values(&mut self, path: &Path) -> Result<()> {
        self.protect_inputs(path)?;
        let output = self.document.selected().and_then(|step| self.live.output(&step.name));
        let image =
            output.ok_or_else(|| Error::input("this step has no values yet. Choose one that has."))?.image.clone();
        let (mut job, path) = (Job::new(&self.graphics.gpu), path.to_owned());
        self.exports
            .saves
            .push(Task::new(&self.graphics.gpu, async move { save(image.download(&mut job).await?, path).await }));
        Ok(())
    }

    fn write_matches(&self, path: &Path, step: Option<&str>, frames: &[FrameMatches]) -> Result<String> {
        self.protect_inputs(path)?;
        let step = step
            .and_then(|step| self.document.recipe.matching(step))
            .ok_or_else(|| Error::input("there is no match to export. Drag a box first."))?;
        let mut report = Report::new(&self.document.recipe, step, formats::extension(path) == "json");
        let rows = frames.iter().fold(report.start(), |text, frame| text + &report.rows(frame));
        atomic::write_text(path, &(rows + report.end()))?;
        Ok(format!(
            "Saved {} rows to {}.",
            frames.iter().map(|frame| frame.matches.len()).sum::<usize>(),
            short_name(path)
        ))
    }

    pub(super) fn export_matches(&mut self, path: &Path) -> Result<()> {
        if !self.is_up_to_date() {
            return Err(Error::input("the matches are still being found. Export them when the count is there."));
        }
        let recipe = &self.document.recipe;
        let mut found =
            FrameMatches::of_step(recipe, self.document.active_match().unwrap_or_default(), self.matches().to_vec());
        if let Some(frame) = self.timeline.frame() {
            (found.path, found.page) = (frame.path.clone(), frame.page);
        }
        let outcome = self.write_matches(
            path,
            self.document.active_match(),
            &[self.timeline.tracked(recipe).cloned().unwrap_or(found)],
        )?;
        self.toasts.say(outcome);
        Ok(())
    }

    pub(super) fn copy_command(&mut self, context: &egui::Context) -> Result<()> {
        let recipe = &self.document.recipe;
        if let Some(line) = self.document.matching().and_then(|step| script::command(recipe, step)) {
            context.copy_text(line);
            self.toasts.say("Copied the command.");
            return Ok(());
        }
        // One command cannot say it all, so the line runs a copy of the recipe as it is now.
        let path = self.store.snapshot(recipe)?;
        context.copy_text(format!(
            "matchlight run {}{}",
            script::quoted(&path),
            if recipe.last_match().is_some() { "" } else { " -o result.tif" }
        ));
        self.toasts.say(format!("Copied a command that runs this recipe, kept as {}.", short_name(&path)));
        Ok(())
    }

    pub(super) fn copy_opencv(&mut self, context: &egui::Context) -> Result<()> {
        let Some(step) = self.document.matching() else { return Ok(()) };
        let is_grey = |name: &String| self.live.output(name).is_some_and(|output| output.image.layout().channels <= 2);
        let is_grey = step.settings.grey || is_grey(&step.input) || step.templates.iter().any(is_grey);
        context.copy_text(script::opencv(
            &self.document.recipe,
            step,
            self.matched().and_then(|matched| matched.listing.cut),
            is_grey,
        )?);
        self.toasts.say("Copied the Python.");
        Ok(())
    }

    pub(super) fn finish_exports(&mut self, context: &egui::Context) {
        match self.exports.capture.take() {
            Some((Capture::Waiting(0), path)) => {
                let shot = Promise::new();
                self.exports.capture = Some((Capture::Asked(shot.clone()), path));
                context.request_screenshot(move |picture| shot.fulfil(picture));
            }
            Some((Capture::Waiting(frames), path)) => {
                self.toasts.clear();
                self.exports.capture = Some((Capture::Waiting(frames - 1), path));
            }
            Some((Capture::Asked(shot), path)) => match shot.peek() {
                Some(window) => self.report(|app| {
                    app.deliver(
                        context,
                        window.region(
                            &app.viewer.area.unwrap_or(context.content_rect()),
                            Some(context.pixels_per_point()),
                        ),
                        path,
                    )
                }),
                None => self.exports.capture = Some((Capture::Asked(shot), path)),
            },
            None => {}
        }
        if let Some(path) = self.exports.all_frames.take_if(|_| self.timeline.is_done(&self.document.recipe)) {
            self.toasts.outcome(self.write_matches(
                &path,
                self.document.recipe.last_match(),
                &self.timeline.results.iter().flatten().cloned().collect::<Vec<_>>(),
            ));
            self.timeline
                .results
                .iter()
                .find_map(|result| result.as_ref().err())
                .inspect(|error| self.toasts.error(error));
        }
        self.exports.saves.retain_mut(|save| {
            save.advance(std::time::Instant::now()).map(|outcome| self.toasts.outcome(outcome)).is_none()
        });
    }

    fn deliver(&mut self, context: &egui::Context, picture: ColorImage, path: Option<PathBuf>) -> Result<()> {
        let Some(path) = path else {
            context.copy_image(picture);
            self.toasts.say("Copied the picture.");
            return Ok(());
        };
        self.protect_inputs(&path)?;
        let samples: Vec<_> = picture.pixels().iter().flat_map(|pixel| [pixel.r(), pixel.g(), pixel.b()]).collect();
        let image = Image::new(picture.width() as u32, picture.height() as u32, 3, &samples)?;
        self.exports.saves.push(Task::new(&self.graphics.gpu, save(image, path)));
        Ok(())
    }
}
