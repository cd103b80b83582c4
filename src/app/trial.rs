//! Tries other sizes and turns, and the shape method, while the match on show is poor.

use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::RemoteHandle;
use matchlight_core::background::take_ready;
use matchlight_core::objects::Objects;
use matchlight_engine::by_outline::{ByOutline, try_outline};
use matchlight_engine::project::Frame;
use matchlight_engine::project::recipe::Recipe;
use matchlight_engine::{Handle, suggestions};

use crate::{Result, Suggestion, Threshold};

/// Nobody asked for the trials, so on a slow adapter they stop, until somebody does.
const PATIENCE: Duration = Duration::from_secs(30);

pub enum Advice {
    None,
    Trying,
    Try(Suggestion),
    TryOutline(ByOutline),
    Stopped,
}

pub struct Trial {
    /// The result that may not be good enough.
    pub of: Rc<Objects>,
    pub advice: Advice,
    pub started: Instant,
    was_asked_for: bool,
    running: Option<RemoteHandle<Result<Advice>>>,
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
        let is_chosen =
            recipe.matching(matching).is_some_and(|step| matches!(step.settings.threshold, Threshold::Score(_)));
        if is_chosen && !of.matches.is_empty() {
            return Self { of, advice: Advice::None, started: Instant::now(), was_asked_for, running: None };
        }
        let (own, recipe, matching, best) =
            (handle.clone(), Arc::clone(recipe), matching.to_owned(), of.best().copied());
        let found = of.matches.len();
        let trials = handle.spawn(async move {
            let suggestion = suggestions::suggest(&own, &recipe, &matching, frame.as_ref(), best).await?;
            if !suggestion.as_ref().is_some_and(Suggestion::is_conclusive)
                && let Some(by_outline) = try_outline(&own, &recipe, &matching, frame.as_ref(), found).await?
            {
                return Ok(Advice::TryOutline(by_outline));
            }
            Ok(suggestion.map_or(Advice::None, Advice::Try))
        });
        Self { of, advice: Advice::Trying, started: Instant::now(), was_asked_for, running: Some(trials) }
    }

    pub fn collect(&mut self) {
        match take_ready(&mut self.running) {
            Some(Ok(advice)) => self.advice = advice,
            Some(Err(_)) => self.stop(),
            None if self.running.is_some() && !self.was_asked_for && self.started.elapsed() > PATIENCE => self.stop(),
            None => {}
        }
    }

    pub fn stop(&mut self) {
        self.running = None;
        self.advice = Advice::Stopped;
    }
}
