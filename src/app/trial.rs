//! Tries other sizes and turns, and the shape method, while the match on show is poor.

use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::RemoteHandle;
use matchlight_core::background::take_ready;
use matchlight_core::objects::Objects;
use matchlight_engine::project::Frame;
use matchlight_engine::project::recipe::Recipe;
use matchlight_engine::{Advice, Handle, advise};

use crate::{Result, Threshold};

/// Nobody asked for the trials, so on a slow adapter they stop, until somebody does.
const PATIENCE: Duration = Duration::from_secs(30);

#[expect(clippy::large_enum_variant, reason = "there is only one at a time")]
pub enum TrialState {
    Running,
    Done(Option<Advice>),
    Stopped,
}

pub struct Trial {
    /// The result that may not be good enough.
    pub of: Rc<Objects>,
    pub state: TrialState,
    pub started: Instant,
    was_asked_for: bool,
    running: Option<RemoteHandle<Result<Option<Advice>>>>,
}

impl Trial {
    pub fn start(
        handle: &Handle,
        recipe: &Arc<Recipe>,
        matching: &str,
        frame: Option<Frame>,
        of: Rc<Objects>,
        was_asked_for: bool,
    ) -> Self {
        // Whoever has set a threshold and has matches by it needs no advice.
        let is_chosen = recipe
            .matching(matching)
            .is_some_and(|step| matches!(step.settings.threshold, Threshold::Score(_)));
        if is_chosen && !of.matches.is_empty() {
            return Self {
                of,
                state: TrialState::Done(None),
                started: Instant::now(),
                was_asked_for,
                running: None,
            };
        }
        let (engine, recipe, matching) = (handle.clone(), Arc::clone(recipe), matching.to_owned());
        let (best, found) = (of.best().copied(), of.matches.len());
        let trials =
            handle.spawn(async move { advise(&engine, &recipe, &matching, frame.as_ref(), best, found).await });
        Self {
            of,
            state: TrialState::Running,
            started: Instant::now(),
            was_asked_for,
            running: Some(trials),
        }
    }

    pub fn collect(&mut self) {
        match take_ready(&mut self.running) {
            Some(Ok(advice)) => self.state = TrialState::Done(advice),
            Some(Err(_)) => self.stop(),
            None if self.running.is_some() && !self.was_asked_for && self.started.elapsed() > PATIENCE => self.stop(),
            None => {}
        }
    }

    pub fn stop(&mut self) {
        self.running = None;
        self.state = TrialState::Stopped;
    }
}
