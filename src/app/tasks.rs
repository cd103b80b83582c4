//! Saves, exports and other work that ends with messages. The window does not close before they have.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use eframe::egui::{self, ViewportCommand};
use futures::FutureExt;
use futures::future::RemoteHandle;
use matchlight_core::background::in_background;
use matchlight_core::formats::annotate::Figure;
use matchlight_core::formats::report::Rows;
use matchlight_core::formats::{atomic, in_real_folder, short_name};
use matchlight_engine::export::{Export, Order, Product};
use matchlight_engine::project::recipe::{self, script};
use matchlight_engine::project::{Edit, Origin, Project};
use matchlight_engine::{Handle, Status, with_models};
use matchlight_ops::orbital::surface::{Orbit, Shot};

use super::results::Results;
use super::viewer::{Print, Subject};
use super::{Context, Message, Outbox};
use crate::{Error, Result, Threshold};

/// The longer side of an exported 3D view, in pixels.
const PRINTED_SIDE: u32 = 2000;

struct Task {
    activity: String,
    outcome: RemoteHandle<Result<Vec<Message>>>,
}

pub struct Tasks {
    handle: Handle,
    pending: Vec<Task>,
    /// Recipes are saved one at a time, so that an earlier one cannot land on a later one.
    turn: Rc<futures::lock::Mutex<()>>,
    is_closing: bool,
}

fn saving(path: &Path) -> String {
    format!("Saving {}", short_name(path))
}

impl Tasks {
    pub fn new(handle: &Handle) -> Self {
        Self {
            handle: handle.clone(),
            pending: Vec::new(),
            turn: Rc::default(),
            is_closing: false,
        }
    }

    pub fn is_busy(&self) -> bool {
        !self.pending.is_empty()
    }

    pub fn activity(&self) -> Option<String> {
        let activity = &self.pending.first()?.activity;
        Some(if self.is_closing {
            format!("{activity}, then closing")
        } else {
            activity.clone()
        })
    }

    pub fn read(&mut self, egui: &egui::Context, context: &Context<'_>) {
        let mut has_failed = false;
        self.pending.retain_mut(|task| {
            let Some(outcome) = (&mut task.outcome).now_or_never() else {
                return true;
            };
            has_failed |= outcome.is_err();
            deliver(outcome, context.outbox);
            false
        });
        if egui.input(|input| input.viewport().close_requested()) && (self.is_busy() || has_failed) {
            egui.send_viewport_cmd(ViewportCommand::CancelClose);
            self.is_closing = true;
        }
        // The window stays open to say that a save has failed.
        self.is_closing &= !has_failed;
        if self.is_closing && !self.is_busy() {
            egui.send_viewport_cmd(ViewportCommand::Close);
        }
    }

    pub fn finish(&mut self, results: &mut Results, outbox: &Outbox) {
        for task in self.pending.drain(..) {
            deliver(results.block_on(task.outcome), outbox);
        }
    }

    fn start(&mut self, activity: String, work: impl Future<Output = Result<Vec<Message>>> + 'static) {
        self.pending.push(Task {
            activity,
            outcome: self.handle.spawn(work),
        });
    }

    pub fn save_recipe(&mut self, project: &Project, path: PathBuf) {
        let (document, recipe, turn) = (project.document(), Arc::clone(project.recipe()), Rc::clone(&self.turn));
        let handle = self.handle.clone();
        self.start(saving(&path), async move {
            let _turn = turn.lock().await;
            let saved = with_models(&handle, &recipe).await;
            let path = in_background(move || recipe::save(&saved, &path).map(|()| in_real_folder(&path))).await?;
            let said = Message::Say(format!("Saved {}.", short_name(&path)));
            Ok(vec![
                said,
                Message::Remember(path.clone()),
                Edit::Saved { document, recipe, path }.into(),
            ])
        });
    }

    pub fn recover(&mut self, path: PathBuf) {
        let reading = in_background(move || recipe::open_whole(&path));
        self.start("Recovering".into(), async {
            Ok(vec![Edit::Start(reading.await?, Origin::Unsaved).into()])
        });
    }

    pub fn relocate(&mut self, project: &Project, step: String, path: PathBuf) {
        let recipe = Arc::clone(project.recipe());
        let looking = in_background(move || Ok(Edit::relocating(&recipe, step, path)));
        self.start("Looking for files".into(), async { Ok(vec![looking.await?.into()]) });
    }

    pub fn export<F: Future<Output = Result<String>> + 'static>(
        &mut self,
        context: &Context<'_>,
        path: PathBuf,
        work: impl FnOnce(Export) -> F,
    ) {
        let activity = saving(&path);
        let work = work(Export {
            handle: self.handle.clone(),
            recipe: Arc::clone(context.project.recipe()),
            recipe_file: context.project.path().map(PathBuf::from),
            frame: context.results.frame().cloned(),
            path,
        });
        self.start(activity, async { Ok(vec![Message::Say(work.await?)]) });
    }

    pub fn export_picture(&mut self, context: &Context<'_>, print: Print, path: PathBuf) {
        self.export(context, path, |export| async {
            export.picture(print.develop().await?).await
        });
    }

    pub fn copy_picture(&mut self, print: Print) {
        self.start("Copying the picture".into(), async {
            let picture = print.develop().await?;
            let size = picture.layout().size().map(|side| side as usize);
            let picture = in_background(move || Ok(egui::ColorImage::from_rgb(size, picture.bytes()))).await?;
            Ok(vec![
                Message::CopyImage(picture),
                Message::Say("Copied the picture.".into()),
            ])
        });
    }

    pub fn export_values(&mut self, context: &Context<'_>, step: String, path: PathBuf) {
        self.export(context, path, |export| export.values(step));
    }

    /// Saves the surface as it is seen in `shot`, on white and large enough for print.
    pub fn export_surface(&mut self, context: &Context<'_>, shot: Option<Shot>, path: PathBuf) {
        let Some((orbital, seen)) = context.orbital().zip(shot) else {
            return;
        };
        let size = seen
            .size
            .map(|side| (side * PRINTED_SIDE / seen.size[0].max(seen.size[1])).max(1));
        let shot = Shot {
            orbit: if seen.orbit.zoom > 1.0 {
                seen.orbit
            } else {
                Orbit {
                    angles: seen.orbit.angles,
                    ..Orbit::default()
                }
            },
            // Unless the user has zoomed in on a part, the whole cell is framed for the direction that it is seen from.
            is_turned_freely: seen.orbit.zoom > 1.0,
            plane: seen.plane,
            ..Shot::of(size, seen.level)
        };
        self.export(context, path, |export| export.surface(orbital.name.into(), shot));
    }

    pub fn export_profile(&mut self, context: &Context<'_>, path: PathBuf) {
        let Some((step, line)) = context.displayed_step().zip(context.view.line) else {
            return;
        };
        let subject = Subject::new(context, context.live, step);
        self.export(context, path, |export| {
            export.profile(step.into(), line, subject.corner, subject.pixel)
        });
    }

    pub fn export_stack(&mut self, context: &Context<'_>, step: String, path: PathBuf) {
        self.export(context, path, |export| export.stack(step));
    }

    pub fn export_table(&mut self, context: &Context<'_>, rows: Rows, is_of_all: bool, path: PathBuf) {
        if is_of_all {
            self.export(context, path, |export| {
                export.all_frames(rows, context.results.sequence().batch().cloned())
            });
        } else {
            self.export(context, path, |export| {
                export.table(context.counted_step().unwrap_or_default().into(), rows)
            });
        }
    }

    pub fn export_svg(&mut self, context: &Context<'_>, path: PathBuf) {
        let mut order = order(context, Product::Figure { is_svg: true });
        order.figure.range = context
            .searched_step()
            .and_then(|step| Subject::new(context, context.live, step).range());
        self.export(context, path, |export| export.figure(order));
    }

    pub fn export_each(&mut self, context: &Context<'_>, product: Product, path: PathBuf) {
        self.export(context, path, |export| export.each(order(context, product)));
    }

    /// If one command cannot say it all, the line runs a copy of the recipe as it is now.
    pub fn copy_command(&mut self, context: &Context<'_>, state_folder: Option<&Path>) {
        if let Some(line) = context
            .matching()
            .and_then(|step| script::command(context.recipe, step))
        {
            context.send(Message::CopyText(line));
            return context.send(Message::Say("Copied the command.".into()));
        }
        let folder = state_folder
            .map_or_else(std::env::temp_dir, PathBuf::from)
            .join("copied");
        let path = folder.join(format!("recipe-{:08x}.toml", fastrand::u32(..)));
        let output = match context.recipe.counted_step() {
            Some(_) => "",
            None if context.results.sequence().is_collection() => " -o results/",
            None => " -o result.tif",
        };
        let messages = vec![
            Message::CopyText(format!("matchlight run {}{output}", script::quoted(&path))),
            Message::Say(format!(
                "Copied a command that runs this recipe, kept as {}.",
                short_name(&path)
            )),
        ];
        let (activity, recipe) = (saving(&path), Arc::clone(context.project.recipe()));
        let saved = in_background(move || atomic::create_folder(&folder).and_then(|()| recipe::save(&recipe, &path)));
        self.start(activity, async { saved.await.map(|()| messages) });
    }
}

fn order(context: &Context<'_>, product: Product) -> Order {
    let (choice, selected) = (
        &context.view.preferences.export,
        context.selected().map(|step| step.name.as_str()),
    );
    let step = if product == Product::Values {
        selected
    } else {
        context.counted_step()
    };
    let chosen = context.searched_step().and_then(|step| context.view.styles.get(step));
    Order {
        product,
        step: step.unwrap_or_default().into(),
        figure: Figure {
            zoom: Print::zoom(context),
            range: chosen.and_then(|style| style.range),
            numbers: choice.numbers,
            scale_bar: choice.scale_bar,
        },
        raises_contrast: context.view.raises_contrast != Some(false),
    }
}

fn deliver(outcome: Result<Vec<Message>>, outbox: &Outbox) {
    for message in outcome.unwrap_or_else(|error| vec![error.into()]) {
        outbox.send(message);
    }
}

pub fn copy_opencv(context: &Context<'_>) -> Result<()> {
    let Some((name, step)) = context.counted_step().zip(context.matching()) else {
        return Ok(());
    };
    // The code has the cut in it, which may come from the scores.
    let result = context.live.result(name);
    let (Status::Current, Some(set)) = (result.status, result.output.and_then(|output| output.objects.as_ref())) else {
        return Err(result
            .error
            .cloned()
            .unwrap_or_else(|| Error::input("the match is still running. Copy it once it has a count.")));
    };
    let is_grey = |name: &String| context.output(name).is_some_and(|output| output.layout.channels <= 2);
    let is_grey = step.settings.grey || is_grey(&step.input) || step.templates.iter().any(is_grey);
    // OpenCV drops no side lobes, so an automatic cut is moved up close to the weakest match.
    let weakest = if step.settings.threshold == Threshold::Auto {
        set.matches.last()
    } else {
        None
    };
    let cut = set
        .threshold
        .map(|cut| weakest.map_or(cut, |weakest| weakest.score + (cut - weakest.score) / 20.0));
    context.send(Message::CopyText(script::opencv(context.recipe, step, cut, is_grey)?));
    context.send(Message::Say("Copied the Python.".into()));
    Ok(())
}
