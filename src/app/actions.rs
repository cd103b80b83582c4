//! What each message does. Nothing else changes the project or the view.

use std::path::PathBuf;
use std::sync::Arc;

use eframe::egui::{self, ViewportCommand};
use matchlight_engine::project::recipe::{Reading, Recipe};
use matchlight_engine::project::roles::{Assignment, Intent};
use matchlight_engine::project::{Change, Edit, NewStep, Origin, Slot};
use matchlight_ops::orbital::surface::Orbit;

use super::dialogs::Purpose;
use super::results::Results;
use super::settings::Layout;
use super::view_state::{Compare, Picked, Sheet, Tab, Tool, ViewChange, What};
use super::{App, Command, Context, Message, Model};
use crate::Result;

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
        let Model {
            results, view, store, ..
        } = &mut self.model;
        match message {
            Message::Command(command) => self.run(command, egui)?,
            Message::Edit(edit) => self.edit(edit)?,
            Message::View(change) => {
                store.settings.layout.is_dock_folded &= !matches!(change, ViewChange::Tab(_));
                view.apply(change);
            }
            Message::Layout(sizes) => {
                let Layout {
                    is_side_folded,
                    is_dock_folded,
                    ..
                } = store.settings.layout;
                store.settings.layout = Layout {
                    is_side_folded,
                    is_dock_folded,
                    ..sizes
                };
            }
            Message::LookAt(found) => self.viewer.camera.look_at(&found),
            Message::Reveal(found) => self.viewer.camera.reveal(&found),
            Message::LookAround(found) => {
                view.follows_review = false;
                self.viewer.camera.look_around(&found);
            }
            Message::Answer(purpose, paths) => self.use_answer(purpose, paths)?,
            Message::Arrived(assignment) => self.receive(*assignment)?,
            Message::Captured(print, Some(path)) => self.tasks.export_picture(&Context::new(&self.model), *print, path),
            Message::Captured(print, None) => self.tasks.copy_picture(*print),
            Message::CopyImage(picture) => egui.copy_image(picture),
            Message::FilesChanged => results.look_at_files(),
            Message::Download => self.model.download.start_or_cancel(),
            Message::Remember(path) => store.settings.remember(&path),
            Message::CopyText(text) => egui.copy_text(text),
            Message::Say(text) => self.panels.toasts.say(text),
            Message::Error(error) => return Err(error),
        }
        Ok(())
    }

    /// A correction leaves each object its number, and a picture that is done takes none.
    fn edit(&mut self, edit: Edit) -> Result<()> {
        let context = Context::new(&self.model);
        let corrects =
            matches!(&edit, Edit::Correct { change, .. } if !matches!(change, Change::Zones(_) | Change::Done(_)));
        if corrects && context.is_done_here() {
            self.panels
                .toasts
                .say("This picture is done. Reopen it to correct it.".into());
            return Ok(());
        }
        let shown = context.review().zip(context.listed()).filter(|_| corrects);
        let numbers = shown.map(|(review, listed)| review.edit(review.keep_numbers(&listed.set)));
        self.change_project(edit)?;
        numbers.map_or(Ok(()), |numbers| self.change_project(numbers))
    }

    /// Freezes the objects on show and goes to the next picture that is not done, or else reopens this one.
    fn finish_or_reopen(&mut self) -> Result<()> {
        let context = Context::new(&self.model);
        let Some(review) = context.review() else { return Ok(()) };
        if review.is_done() {
            return self.edit(review.edit(Change::Done(None)));
        }
        let Some(listed) = context.listed().filter(|_| context.live.is_settled()) else {
            return Err(crate::Error::input(
                "this picture has no current count. Press Done once it has.",
            ));
        };
        let (results, frames) = (context.results, context.results.sequence().frames());
        let after = std::iter::successors(results.frame_index(), |&frame| results.next_picture(frame, 1));
        let next = after
            .take(results.order().len())
            .skip(1)
            .find(|&frame| !context.is_done(&frames[frame]));
        let (edit, has_others) = (review.edit(review.freeze(&listed.set)), results.order().len() > 1);
        self.edit(edit)?;
        if next.is_none() && has_others {
            self.panels.toasts.say("Every picture is done.".into());
        }
        self.go(|_, _| next);
        Ok(())
    }

    fn change_project(&mut self, edit: Edit) -> Result<()> {
        let Model {
            project,
            results,
            view,
            store,
            ..
        } = &mut self.model;
        let (before, document) = (Arc::clone(project.recipe()), project.document());
        let is_rearranged = matches!(edit, Edit::Rearrange(_));
        let is_correction = matches!(edit, Edit::Correct { .. });
        self.is_just_corrected |= is_correction;
        let is_pinned = matches!(edit, Edit::Pin(Some(_)));
        let is_removal = matches!(&edit, Edit::RemovePicture { picture, .. } | Edit::UseAsTemplate { picture, .. }
            if results.frame().is_some_and(|shown| shown.path == picture.path));
        let in_hand = project.apply(edit)?;
        store.note(project);

        let recipe = project.recipe();
        if !Arc::ptr_eq(&before, recipe) {
            self.panels.toasts.withdraw_offer();
            results.forget_shortages();
        }
        if project.document() != document {
            view.start_over();
            self.viewer.camera.is_fitted = true;
        }
        if in_hand.is_some() || is_rearranged {
            view.selected = in_hand;
            view.picked = Picked::Nothing;
        }
        if is_correction {
            // The list is about to be numbered anew.
            view.apply(ViewChange::Choose(None));
            view.in_review = 0;
        }
        if is_pinned && matches!(view.preferences.compare, Compare::Alone | Compare::Methods) {
            view.preferences.compare = Compare::SideBySide;
        }
        if is_removal {
            self.go(|results, frame| results.next_picture(frame, 1));
        }
        Ok(())
    }

    fn receive(&mut self, Assignment { edit, show, guess }: Assignment) -> Result<()> {
        self.edit(Edit::Settle)?;
        self.edit(edit)?;
        if let Some(reading) = self
            .first_reading
            .take()
            .filter(|reading| *reading != Reading::default())
        {
            self.edit(Edit::Read(
                self.model.project.recipe().reading.clone().overridden_by(reading),
            ))?;
        }
        if let Some(frame) = show {
            self.model.view.apply(ViewChange::Frame(frame));
            self.model.view.search.clear();
            self.viewer.camera.is_fitted = true;
        }
        if let Some(guess) = guess {
            self.panels.toasts.offer_swap(guess);
        }
        Ok(())
    }

    fn run(&mut self, command: Command, egui: &egui::Context) -> Result<()> {
        let context = &Context::new(&self.model);
        if let Some(edit) = command.edit(context) {
            self.model.view.follows_review |= matches!(command, Command::Judge(_));
            return self.edit(edit);
        }
        match command {
            Command::New => self.edit(Edit::Start(Recipe::default(), Origin::BuiltIn))?,
            Command::Sample(sample) => self.edit(Edit::Start(sample.recipe(), Origin::BuiltIn))?,
            Command::Ask(purpose) => self.dialogs.ask(purpose),
            Command::OpenRecent(path) => self.intake.open(vec![path], Intent::Any),
            Command::Recover(path) => self.tasks.recover(path),
            Command::Paste => egui.send_viewport_cmd(ViewportCommand::RequestPaste),
            Command::Save => match context.project.path() {
                Some(path) => self.tasks.save_recipe(context.project, path.to_owned()),
                None => self.dialogs.ask(Purpose::SaveRecipe),
            },
            Command::CopyPicture => self.take_picture(None),
            Command::CopyShellLine => self.tasks.copy_command(context, self.model.store.folder()),
            Command::CopyOpenCv => super::tasks::copy_opencv(context)?,
            Command::Quit => egui.send_viewport_cmd(ViewportCommand::Close),
            Command::Delete => context.send(deletion(context)),
            Command::Done => self.finish_or_reopen()?,
            Command::ShowTab(tab) => context.send(ViewChange::Tab(tab)),
            Command::Contrast => self.model.view.raises_contrast = Some(!command.is_on(context)),
            Command::Use(Tool::Zone) => {
                context.send(ViewChange::Tab(Tab::Zones));
                self.model.view.preferences.tool = Tool::Zone;
            }
            Command::Review => context.send(ViewChange::Tab(Tab::Review)),
            Command::StepPicture(by) => self.go(|results, frame| results.next_picture(frame, by)),
            Command::StepFrame(by) => self.go(|results, frame| results.next_frame(frame, by)),
            Command::GoTo(place) => {
                self.go(|results, _| Some(results.sequence().entries()[*results.order().get(place)?].frames.start));
            }
            Command::StepMatch(by) => self.step_match(by),
            Command::StopCounting => self.model.results.stop_or_resume_batch(),
            Command::StopTrials => self.model.results.stop_or_resume_trial(),
            other => self.change_view(&other, egui),
        }
        Ok(())
    }

    fn change_view(&mut self, command: &Command, egui: &egui::Context) {
        let (view, settings, camera) = (
            &mut self.model.view,
            &mut self.model.store.settings,
            &mut self.viewer.camera,
        );
        match *command {
            Command::Show(sheet) => view.sheet = Some(sheet),
            Command::Export(what) => {
                let choice = &mut view.preferences.export;
                (choice.what, choice.is_of_all, view.sheet) = (what, what == What::Counts, Some(Sheet::Export));
            }
            Command::ShowBoxes => view.preferences.shows_boxes ^= true,
            Command::ShowNumbers => view.preferences.shows_numbers ^= true,
            Command::Fit => (camera.is_fitted, view.orbit) = (true, Orbit::default()),
            Command::Surface => view.preferences.hides_surface ^= true,
            Command::ActualSize => camera.set_zoom(f64::from(egui.pixels_per_point()).recip()),
            Command::ZoomIn => camera.set_zoom(camera.zoom * 2.0),
            Command::ZoomOut => camera.set_zoom(camera.zoom / 2.0),
            Command::Use(tool) => view.preferences.tool = tool,
            Command::View(compare) => {
                view.preferences.compare = compare;
                view.is_flipped = false;
            }
            Command::Flip => {
                view.preferences.compare = Compare::Alone;
                view.is_flipped ^= true;
            }
            Command::Play => view.is_playing ^= true,
            Command::RunEveryFrame => view.preferences.runs_every_frame ^= true,
            Command::HidePanels => {
                view.preferences.hides_panels ^= true;
                if view.preferences.hides_panels {
                    self.panels.toasts.say("Tab brings the panels back.".into());
                }
            }
            Command::FoldSide => settings.layout.is_side_folded ^= true,
            Command::FoldDock => settings.layout.is_dock_folded ^= true,
            Command::LightTheme => settings.light ^= true,
            Command::UseAdapter(ref label) => {
                settings.adapter.clone_from(label);
                self.panels
                    .toasts
                    .say("That adapter is used from the next start on.".into());
            }
            _ => {}
        }
    }

    /// Goes to the frame that `next` gives for the one that was last asked for.
    fn go(&mut self, next: impl FnOnce(&Results, usize) -> Option<usize>) {
        let Model { results, view, .. } = &mut self.model;
        let chosen = view
            .frame
            .as_ref()
            .and_then(|chosen| results.sequence().index_of(chosen));
        if let Some(index) = chosen.or(results.frame_index()).and_then(|index| next(results, index)) {
            view.apply(ViewChange::Frame(results.sequence().frames()[index].clone()));
        }
    }

    fn step_match(&mut self, by: i32) {
        let matches = Context::new(&self.model).matches();
        let next = self.model.view.chosen.map_or(0, |chosen| chosen as i64 + i64::from(by));
        if let Some(index) = next.checked_rem_euclid(matches.len() as i64) {
            self.model.view.apply(ViewChange::Choose(Some(index as usize)));
            self.viewer.camera.reveal(&matches[index as usize]);
        }
    }

    fn take_picture(&mut self, path: Option<PathBuf>) {
        self.model.view.is_playing = false;
        self.model.results.look_at_files();
        self.capture.start(path);
    }

    fn use_answer(&mut self, purpose: Purpose, paths: Vec<PathBuf>) -> Result<()> {
        let context = &Context::new(&self.model);
        let path = paths[0].clone();
        let selected = context.selected().map(|step| step.name.clone());
        let matching = context.counted_step().map(String::from);
        match purpose {
            Purpose::Open | Purpose::OpenFolder => self.intake.open(paths, Intent::Any),
            Purpose::AddTemplates => self.intake.open(paths, Intent::Templates),
            Purpose::AddImage => self.edit(Edit::Attach {
                step: selected,
                slot: Slot::Image,
                path,
            })?,
            Purpose::AddKernel => self.edit(Edit::Add {
                beside: selected,
                kind: NewStep::Kernel(path),
            })?,
            Purpose::Mask(place) => {
                let template = context.matching().and_then(|step| step.templates.get(place)).cloned();
                self.edit(Edit::Attach {
                    step: matching,
                    slot: Slot::Mask(template.unwrap_or_default()),
                    path,
                })?;
            }
            Purpose::Footprint | Purpose::Kernel => {
                self.edit(Edit::Attach {
                    step: selected,
                    slot: Slot::Footprint,
                    path,
                })?;
            }
            Purpose::Locate => self.tasks.relocate(context.project, selected.unwrap_or_default(), path),
            Purpose::SaveRecipe => self.tasks.save_recipe(context.project, path),
            Purpose::SaveData => self.tasks.export_values(context, selected.unwrap_or_default(), path),
            Purpose::SaveStack => self.tasks.export_stack(context, selected.unwrap_or_default(), path),
            Purpose::SavePicture => self.take_picture(Some(path)),
            Purpose::SaveSurface => self.tasks.export_surface(context, self.viewer.surface_shot(), path),
            Purpose::SaveProfile => self.tasks.export_profile(context, path),
            Purpose::SaveTable { rows, is_of_all } => self.tasks.export_table(context, rows, is_of_all, path),
            Purpose::SaveSvg => self.tasks.export_svg(context, path),
            Purpose::SaveEach(product) => self.tasks.export_each(context, product, path),
            Purpose::SaveLabels => self
                .tasks
                .export(context, path, |export| export.labels(matching.unwrap_or_default())),
            Purpose::SaveRois => self
                .tasks
                .export(context, path, |export| export.rois(matching.unwrap_or_default())),
        }
        Ok(())
    }
}

fn deletion(context: &Context<'_>) -> Message {
    match context.view.picked {
        Picked::Step => Command::DeleteStep.into(),
        Picked::Picture => Command::RemovePicture.into(),
        Picked::Match if context.can_correct() => Command::Judge(false).into(),
        Picked::Match => Message::Say("This match cannot be corrected.".into()),
        Picked::Nothing => Message::Say("Click the step, picture or match to delete first.".into()),
    }
}
