//! An engine that follows a recipe as it is edited, and keeps each step's last good result meanwhile.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use eframe::egui;

use crate::gpu::Promise;
use crate::recipe::{Action, Engine, FileStamp, Frame, Output, Recipe};
use crate::{Error, Gpu};

/// A run that is younger than this may finish though its settings have changed, or a drag would show nothing.
const GRACE: Duration = Duration::from_millis(150);
const FILE_CHECK: Duration = Duration::from_millis(400);

struct Watch {
    files: Vec<std::path::PathBuf>,
    /// The watching thread ends when this is dropped.
    _alive: std::sync::mpsc::Sender<()>,
    changed: Promise<()>,
}

pub struct Live {
    pub engine: Engine,
    applied: Option<(Recipe, Option<Frame>)>,
    applied_at: Instant,
    has_news: bool,
    outputs: HashMap<String, Rc<Output>>,
    errors: HashMap<String, Error>,
    watch: Option<Watch>,
}

impl Live {
    pub fn new(gpu: &Gpu, near_misses: usize) -> Self {
        let mut engine = Engine::new(gpu);
        engine.near_misses = near_misses;
        Self {
            engine,
            applied: None,
            applied_at: Instant::now(),
            has_news: false,
            outputs: HashMap::new(),
            errors: HashMap::new(),
            watch: None,
        }
    }

    fn has_applied(&self, recipe: &Recipe, frame: Option<&Frame>) -> bool {
        self.applied.as_ref().is_some_and(|(applied, own)| applied == recipe && own.as_ref() == frame)
    }

    pub fn is_current(&self, recipe: &Recipe, frame: Option<&Frame>) -> bool {
        !self.has_news && self.has_applied(recipe, frame)
    }

    pub fn rerun(&mut self) {
        self.engine.forget();
        self.applied = None;
    }

    pub fn is_slow(&self) -> bool {
        self.has_news && self.applied_at.elapsed() > GRACE
    }

    /// Runs a variant of `main`'s recipe, without doing again what that has done.
    pub fn follow_beside(&mut self, main: &Self, recipe: &Recipe, frame: Option<&Frame>, budget: Duration) {
        let files_changed = self.applied_at < main.applied_at && !main.has_news;
        if files_changed || (!self.has_applied(recipe, frame) && !self.has_news) {
            self.engine.share_results(&main.engine);
            self.applied = None;
        }
        self.update(recipe, frame, budget);
    }

    /// Returns true when a run has just ended.
    pub fn update(&mut self, recipe: &Recipe, frame: Option<&Frame>, budget: Duration) -> bool {
        let deadline = Instant::now() + budget;
        let is_stale = !self.has_applied(recipe, frame);
        let mut has_ended = self.advance(if is_stale { Instant::now() } else { deadline });
        if is_stale && (!self.has_news || self.applied_at.elapsed() > GRACE) {
            self.engine.set_frame(recipe, frame.map(Frame::operation).as_ref());
            (self.applied, self.applied_at, self.has_news) =
                (Some((recipe.clone(), frame.cloned())), Instant::now(), true);
            self.outputs.retain(|name, _| recipe.step(name).is_some());
            self.errors.retain(|name, _| recipe.step(name).is_some());
            has_ended |= self.advance(deadline);
        }
        has_ended
    }

    fn advance(&mut self, deadline: Instant) -> bool {
        if !self.has_news {
            return false;
        }
        self.has_news = !self.engine.advance(deadline.saturating_duration_since(Instant::now()));
        let Some((recipe, _)) = &self.applied else { return false };
        let is_typed = |name: &str| matches!(recipe.action(name), Some(Action::Math { .. }));
        let mut typing_errors = Vec::new();
        for step in &recipe.steps {
            match self.engine.result(&step.name) {
                Some(Ok(output)) => {
                    self.errors.remove(&step.name);
                    self.outputs.insert(step.name.clone(), output);
                }
                Some(Err(error)) => {
                    // A half-typed expression keeps its last picture, and so do the steps after it.
                    if is_typed(&step.name) {
                        typing_errors.push(error.clone());
                    } else if !typing_errors.contains(&error) {
                        self.outputs.remove(&step.name);
                    }
                    self.errors.insert(step.name.clone(), error);
                }
                None => {}
            }
        }
        !self.has_news
    }

    pub fn output(&self, step: &str) -> Option<&Rc<Output>> {
        self.outputs.get(step)
    }

    pub fn error(&self, step: &str) -> Option<&Error> {
        self.errors.get(step)
    }

    /// Reloads files that change. A thread does the looking, so that an idle window draws nothing.
    pub fn watch_files(&mut self, context: &egui::Context, recipe: &Recipe) {
        let files: Vec<_> = recipe.files().map(ToOwned::to_owned).collect();
        if self.watch.take_if(|watch| watch.changed.peek().is_some()).is_some() {
            self.applied = None;
            context.request_repaint();
        }
        if self.watch.as_ref().map_or(&[][..], |watch| &watch.files) == files {
            return;
        }
        let ((alive, ended), watched, context) = (std::sync::mpsc::channel(), files.clone(), context.clone());
        let stamps = move || watched.iter().map(|file| FileStamp::of(file)).collect::<Vec<_>>();
        let (first, changed) = (stamps(), Promise::new());
        let signal = changed.clone();
        std::thread::spawn(move || {
            let mut before = first.clone();
            while ended.recv_timeout(FILE_CHECK) == Err(std::sync::mpsc::RecvTimeoutError::Timeout) {
                // A file that is still being written is left until it rests.
                let now = stamps();
                if now != first && now == before {
                    signal.fulfil(());
                    context.request_repaint();
                    break;
                }
                before = now;
            }
        });
        self.watch = Some(Watch { files, _alive: alive, changed });
    }
}
