//! The engine, and everything that the window keeps asking of it.

use std::collections::{HashSet, VecDeque};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::RemoteHandle;
use strum::VariantArray;

use super::Context;
use super::view_state::{Compare, Tab};
use crate::background::take_ready;
use crate::choice::Choice;
use crate::engine::{Engine, Handle, Live, Priority, Question, Sequence, suggestions};
use crate::gpu::Timing;
use crate::matches::MatchSet;
use crate::project::Frame;
use crate::project::recipe::Recipe;
use crate::{FrameMatches, Gpu, MatchSettings, Method, Result, Suggestion};

/// How long a frame waits for changed steps, so that quick ones show at once.
const FRAME_BUDGET: Duration = Duration::from_millis(12);
const BACKGROUND_BUDGET: Duration = Duration::from_millis(8);
/// For the images of steps that are not on show.
const CACHE_BYTES: u64 = 256 << 20;
const NEAR_MISSES: usize = 40;
const RUNS_KEPT: usize = 240;
/// Nobody asked for the trials, so on a slow adapter they are given up.
const PATIENCE: Duration = Duration::from_secs(30);

/// What the window needs of the engine in this frame.
#[expect(clippy::struct_excessive_bools, reason = "they are independent")]
pub struct Wanted {
    frame: Option<Frame>,
    focus: HashSet<String>,
    matching: Option<String>,
    all_methods: bool,
    times_each_pass: bool,
    runs_every_frame: bool,
    is_dragging: bool,
    budget: Duration,
}

impl Wanted {
    pub fn of(context: &Context<'_>, is_dragging: bool) -> Self {
        let active = context.active_match().and_then(|name| context.recipe.step(name));
        let steps = context.selected().into_iter().chain(active);
        let focus = steps.flat_map(|step| step.action.inputs().into_iter().chain([&step.name])).cloned().collect();
        // A software driver draws the window too, and on a large picture each further submission would delay that.
        let is_large = context.canvas_size().is_some_and(|size| size.element_product() > 1e6);
        let is_heavy = is_large && context.graphics.gpu().capabilities().is_software();
        Self {
            frame: context.view.frame.clone(),
            focus,
            matching: active.map(|step| step.name.clone()),
            all_methods: context.view.compare == Compare::Methods,
            times_each_pass: context.view.tab == Tab::Timing,
            runs_every_frame: context.view.runs_every_frame,
            is_dragging,
            budget: if is_heavy { FRAME_BUDGET / 6 } else { FRAME_BUDGET },
        }
    }
}

/// What came of trying other sizes and turns.
#[derive(Default)]
pub enum Advice {
    #[default]
    None,
    Try(Suggestion),
    GivenUp,
}

struct Trial {
    /// The result that was not good enough.
    of: Rc<MatchSet>,
    started: Instant,
    running: Option<RemoteHandle<Result<Option<Suggestion>>>>,
    advice: Advice,
}

pub struct Results {
    engine: Engine,
    live: Live,
    /// The active match by each method, and the names of those steps.
    methods: Option<(Live, Vec<String>)>,
    sequence: Sequence,
    /// Of the frame that is asked for. The results may still be another's.
    frame_index: Option<usize>,
    trial: Option<Trial>,
    /// The time of each run.
    history: VecDeque<Duration>,
}

impl Results {
    pub fn new(gpu: &Gpu) -> Self {
        let engine = Engine::with_budget(gpu, CACHE_BYTES);
        let handle = engine.handle();
        Self {
            engine,
            live: Live::new(&handle, NEAR_MISSES),
            methods: None,
            sequence: Sequence::new(&handle),
            frame_index: None,
            trial: None,
            history: VecDeque::new(),
        }
    }

    pub fn handle(&self) -> Handle {
        self.engine.handle()
    }

    /// Runs what has changed, for as long as a frame can spare.
    pub fn advance(&mut self, recipe: &Arc<Recipe>, wanted: Wanted) -> Result<()> {
        let listed = self.sequence.follow(recipe);
        let frames = self.sequence.frames();
        let chosen = wanted.frame.as_ref().and_then(|wanted| self.sequence.index_of(wanted));
        let own = || frames.iter().position(|frame| recipe.scene_action() == Some(&frame.action()));
        self.frame_index = chosen.or_else(own).or((!frames.is_empty()).then_some(0));

        if self.live.is_settled()
            && (wanted.runs_every_frame || (wanted.times_each_pass && !self.engine.times_each_pass))
        {
            self.engine.forget();
            self.live.expect_rerun();
        }
        self.engine.times_each_pass = wanted.times_each_pass;
        let matching = wanted.matching.as_deref();
        self.live.ask(Question { recipe: Arc::clone(recipe), frame: self.frame().cloned(), focus: wanted.focus });
        self.ask_for_methods(recipe, matching.filter(|_| wanted.all_methods));

        self.engine.advance(Instant::now() + wanted.budget, Priority::Shown);
        if self.live.collect() {
            self.history.push_back(self.timing(recipe).total);
            self.history.drain(..self.history.len().saturating_sub(RUNS_KEPT));
        }
        if let Some((methods, _)) = &mut self.methods {
            methods.collect();
        }
        self.follow_trial(recipe, matching, wanted.is_dragging);
        if self.live.is_settled() && !wanted.is_dragging {
            self.sequence.start_survey(recipe);
            self.engine.advance(Instant::now() + BACKGROUND_BUDGET.min(wanted.budget), Priority::Speculative);
        }
        listed
    }

    fn ask_for_methods(&mut self, recipe: &Recipe, matching: Option<&str>) {
        let Some((name, step)) = matching.and_then(|name| Some((name, recipe.matching(name)?))) else {
            self.methods = None;
            return;
        };
        let by = |&method: &Method| {
            (method.name(), MatchSettings { method, angles: None, scales: None, ..step.settings.clone() })
        };
        let (recipe, names) = suggestions::with_variants(recipe, name, Method::VARIANTS.iter().map(by));
        let mut live = self.methods.take().map_or_else(|| Live::new(&self.handle(), 0), |(live, _)| live);
        live.ask(Question {
            recipe: Arc::new(recipe),
            frame: self.frame().cloned(),
            focus: names.iter().cloned().collect(),
        });
        self.methods = Some((live, names));
    }

    fn follow_trial(&mut self, recipe: &Arc<Recipe>, matching: Option<&str>, is_dragging: bool) {
        let set = matching.filter(|_| self.live.is_settled()).and_then(|name| self.live.output(name)?.matches.clone());
        self.trial.take_if(|trial| set.as_ref().is_none_or(|set| !Rc::ptr_eq(set, &trial.of)));
        let (Some(set), Some(matching), false) = (set, matching, is_dragging) else { return };
        let (handle, frame) = (self.handle(), self.frame().cloned());
        let trial = self.trial.get_or_insert_with(|| {
            let (recipe, matching, best) = (Arc::clone(recipe), matching.to_owned(), set.best().copied());
            let trials = handle
                .clone()
                .spawn(async move { suggestions::suggest(&handle, &recipe, &matching, frame.as_ref(), best).await });
            Trial { of: set, started: Instant::now(), running: Some(trials), advice: Advice::None }
        });
        if let Some(Ok(Some(suggestion))) = take_ready(&mut trial.running) {
            trial.advice = Advice::Try(suggestion);
        } else if trial.running.take_if(|_| trial.started.elapsed() > PATIENCE).is_some() {
            trial.advice = Advice::GivenUp;
        }
    }

    pub fn look_at_files(&mut self, recipe: &Arc<Recipe>) {
        self.live.look_at_files();
        self.sequence.look_at_files(recipe);
        if let Some((methods, _)) = &mut self.methods {
            methods.look_at_files();
        }
    }

    pub fn block_on<T>(&mut self, future: impl Future<Output = Result<T>>) -> Result<T> {
        self.engine.block_on(future)
    }

    pub fn live(&self) -> &Live {
        &self.live
    }

    pub fn methods(&self) -> Option<&(Live, Vec<String>)> {
        self.methods.as_ref()
    }

    pub fn sequence(&self) -> &Sequence {
        &self.sequence
    }

    pub fn frame_index(&self) -> Option<usize> {
        self.frame_index
    }

    pub fn frame(&self) -> Option<&Frame> {
        self.sequence.frames().get(self.frame_index?)
    }

    /// What the scan of all frames found in the one on show, if it has got that far.
    pub fn tracked(&self) -> Option<Result<FrameMatches>> {
        let shown = self.live.frame()?;
        let index = self.sequence.frames().iter().position(|frame| frame == shown)?;
        self.sequence.survey()?.results().get(index).cloned()
    }

    pub fn advice(&self) -> &Advice {
        self.trial.as_ref().map_or(&Advice::None, |trial| &trial.advice)
    }

    pub fn timing(&self, recipe: &Recipe) -> Timing {
        let mut timing = Timing::default();
        for output in recipe.steps.iter().filter(|step| !step.off).filter_map(|step| self.live.output(&step.name)) {
            timing.add(&output.timing);
        }
        timing
    }

    pub fn history(&self) -> &VecDeque<Duration> {
        &self.history
    }

    pub fn progress(&self) -> Option<f32> {
        self.engine.progress()
    }

    /// Whether what is on show is the recipe's.
    pub fn is_settled(&self) -> bool {
        self.live.is_settled() && self.methods.as_ref().is_none_or(|(methods, _)| methods.is_settled())
    }

    pub fn is_busy(&self) -> bool {
        !self.is_settled()
            || self.sequence.is_busy()
            || self.trial.as_ref().is_some_and(|trial| trial.running.is_some())
    }
}
