//! What each message does. Nothing else changes the project or the view.

use std::path::PathBuf;
use std::sync::Arc;

use eframe::egui::{self, ViewportCommand};

use super::dialogs::Purpose;
use super::{App, Command, Context, Message, Model};
use crate::Result;
use crate::project::recipe::Recipe;
use crate::project::roles::{Assignment, Intent, Role};
use crate::project::{Edit, Origin, Slot};

impl App {
    pub(super) fn apply_messages(&mut self, egui: &egui::Context) {
        while !self.model.outbox.is_empty() {
            for message in self.model.outbox.take() {
                if let Err(error) = self.apply(message, egui) {
                    self.panels.toasts.error(error);
                }
            }
        }
    }

    fn apply(&mut self, message: Message, egui: &egui::Context) -> Result<()> {
        let Model { project, results, view, store, .. } = &mut self.model;
        match message {
            Message::Command(command) => self.run(command, egui)?,
            Message::Edit(edit) => self.edit(edit)?,
            Message::View(change) => view.apply(change),
            Message::LookAt(found) => self.viewer.camera.look_at(&found),
            Message::Answer(purpose, paths) => self.use_answer(purpose, paths)?,
            Message::Arrived(assignment) => self.receive(*assignment)?,
            Message::Captured(picture, path) => self.tasks.export_picture(&Context::new(&self.model), picture, path),
            Message::FilesChanged => results.look_at_files(project.recipe()),
            Message::Remember(path) => store.settings.remember(&path),
            Message::CopyText(text) => egui.copy_text(text),
            Message::Say(text) => self.panels.toasts.say(text),
            Message::ClearToasts => self.panels.toasts.clear(),
            Message::Error(error) => return Err(error),
        }
        Ok(())
    }

    fn edit(&mut self, edit: Edit) -> Result<()> {
        let Model { project, view, store, .. } = &mut self.model;
        let (before, document) = (Arc::clone(project.recipe()), project.document());
        let is_rearranged = matches!(edit, Edit::Rearrange(_));
        let in_hand = project.apply(edit)?;
        store.note(project);

        let recipe = project.recipe();
        if !Arc::ptr_eq(&before, recipe) {
            self.panels.toasts.withdraw_offer();
        }
        if project.document() != document || (is_rearranged && before.scene_action() != recipe.scene_action()) {
            view.start_over();
            self.viewer.camera.is_fitted = true;
        }
        if in_hand.is_some() || is_rearranged {
            view.selected = in_hand;
        }
        Ok(())
    }

    fn receive(&mut self, Assignment { edit, guess }: Assignment) -> Result<()> {
        self.edit(Edit::Settle)?;
        self.edit(edit)?;
        if let Some(guess) = guess {
            let role = match guess.role {
                Role::Scene => "is the scene",
                Role::Frames => "and the rest are the frames",
                Role::Template => "is the template",
                Role::Templates => "are the templates",
            };
            self.panels.toasts.offer_swap(format!("{} {role}.", guess.subject), guess.swap);
        }
        Ok(())
    }

    fn run(&mut self, command: Command, egui: &egui::Context) -> Result<()> {
        let context = &Context::new(&self.model);
        let camera = &mut self.viewer.camera;
        match command {
            Command::New => self.edit(Edit::Start(Recipe::default(), Origin::BuiltIn))?,
            Command::Sample(sample) => self.edit(Edit::Start(sample.recipe(), Origin::BuiltIn))?,
            Command::Ask(purpose) => self.dialogs.ask(purpose),
            Command::OpenRecent(path) => self.intake.open(vec![path], Intent::SceneFirst),
            Command::Recover(path) => self.tasks.recover(path),
            Command::Paste => egui.send_viewport_cmd(ViewportCommand::RequestPaste),
            Command::Save => match context.project.path() {
                Some(path) => self.tasks.save_recipe(context.project, path.to_owned()),
                None => self.dialogs.ask(Purpose::SaveRecipe),
            },
            Command::CopyPicture => self.capture.start(None),
            Command::CopyShellLine => self.tasks.copy_command(context, self.model.store.folder()),
            Command::CopyOpenCv => super::tasks::copy_opencv(context)?,
            Command::Quit => egui.send_viewport_cmd(ViewportCommand::Close),
            Command::Fit => camera.is_fitted = true,
            Command::ActualSize => camera.set_zoom(f64::from(egui.pixels_per_point()).recip()),
            Command::ZoomIn => camera.set_zoom(camera.zoom * 2.0),
            Command::ZoomOut => camera.set_zoom(camera.zoom / 2.0),
            Command::Tool(tool) => self.model.view.tool = tool,
            Command::Compare(compare) => self.model.view.compare = compare,
            Command::Play => self.model.view.is_playing ^= true,
            Command::StepFrame(by) => self.step_frame(by),
            Command::RunEveryFrame => self.model.view.runs_every_frame ^= true,
            Command::LightTheme => self.model.store.settings.light ^= true,
            Command::Help => self.model.view.shows_help ^= true,
            Command::Undo
            | Command::Redo
            | Command::Add(_)
            | Command::ToggleStep
            | Command::MoveUp
            | Command::MoveDown
            | Command::Delete => command.edit(context).map_or(Ok(()), |edit| self.edit(edit))?,
        }
        Ok(())
    }

    fn step_frame(&mut self, by: i32) {
        let Model { results, view, .. } = &mut self.model;
        let frames = results.sequence().frames();
        let chosen = view.frame.as_ref().and_then(|chosen| results.sequence().index_of(chosen));
        if let Some(index) = chosen.or(results.frame_index()) {
            let next = (index as i64 + i64::from(by)).rem_euclid(frames.len() as i64);
            view.frame = Some(frames[next as usize].clone());
        }
    }

    fn use_answer(&mut self, purpose: Purpose, paths: Vec<PathBuf>) -> Result<()> {
        let context = &Context::new(&self.model);
        let path = paths[0].clone();
        let selected = context.selected().map(|step| step.name.clone());
        let matching = context.active_match().map(String::from);
        match purpose {
            Purpose::Open | Purpose::OpenFolder => self.intake.open(paths, Intent::SceneFirst),
            Purpose::AddTemplates => self.intake.open(paths, Intent::MoreTemplates),
            Purpose::AddImage => self.edit(Edit::Attach { step: selected, slot: Slot::Image, path })?,
            Purpose::Mask => self.edit(Edit::Attach { step: matching, slot: Slot::Mask, path })?,
            Purpose::Footprint => self.edit(Edit::Attach { step: selected, slot: Slot::Footprint, path })?,
            Purpose::Locate => self.tasks.relocate(context.project, selected.unwrap_or_default(), path),
            Purpose::SaveRecipe => self.tasks.save_recipe(context.project, path),
            Purpose::SaveData => self.tasks.export_values(context, selected.unwrap_or_default(), path),
            Purpose::SavePicture => self.capture.start(Some(path)),
            Purpose::SaveMatches => self.tasks.export_matches(context, matching.unwrap_or_default(), path),
            Purpose::SaveAllFrames => self.tasks.export_all_frames(context, path),
        }
        Ok(())
    }
}
