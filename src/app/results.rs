//! The engine, and everything that the window keeps asking of it.

use std::collections::{HashSet, VecDeque};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use matchlight_engine::project::Frame;
use matchlight_engine::project::recipe::Recipe;
use matchlight_engine::{Engine, Handle, Live, NodeCache, Priority, Query, Sequence, Status, Visible};
use matchlight_gpu::{Gpu, Timed, Timing};

use super::ordering::{self, Order};
use super::previews::{Preview, Topic};
use super::trial::{Trial, TrialState};
use super::view_state::{Compare, Sheet, Tab};
use super::viewer::Camera;
use super::{Context, sheets};
use crate::{FrameMatches, Result};

/// How long a frame waits for changed steps, so that quick ones show at once.
const FRAME_BUDGET: Duration = Duration::from_millis(12);
const BACKGROUND_BUDGET: Duration = Duration::from_millis(8);
/// The engine's time in a frame while nothing is drawn, or drawing would take the work's own cores and nobody is at the
/// controls.
const LONG_BUDGET: Duration = Duration::from_millis(200);
/// For the count after a correction, where drawing a frame takes about as long as the work.
const COUNT_BUDGET: Duration = Duration::from_millis(700);
/// The memory for the images of steps and pictures that are not on show, on the host and the GPU together.
const CACHE_BYTES: u64 = 512 << 20;
/// The pictures next to a larger one than this are not made ready.
const LARGEST_WITH_NEIGHBOURS: usize = 80 << 20;
/// Work that was short of memory is tried again after this long, since another program may have freed some. The pause
/// doubles each time.
const SHORTAGE_PAUSE: Duration = Duration::from_secs(5);
const GLANCE: Duration = Duration::from_millis(400);
const NEAR_MISSES: usize = 40;
const RUNS_KEPT: usize = 240;

/// What the window needs of the engine in this frame.
pub struct Wanted {
    frame: Option<Frame>,
    focus: HashSet<String>,
    matching: Option<String>,
    comparison: Option<Topic>,
    gallery: Option<Topic>,
    visible: Option<Visible>,
    order: (Order, String),
    timed: Timed,
    runs_every_frame: bool,
    is_dragging: bool,
    budget: Duration,
    background_budget: Duration,
}

impl Wanted {
    pub fn of(context: &Context<'_>, is_dragging: bool, camera: &Camera) -> Self {
        let camera = context.canvas_size().map(|_| camera);
        let (view, preferences) = (context.view, &context.view.preferences);
        let active = context.counted_step().and_then(|name| context.recipe.step(name));
        let steps = context.selected().into_iter().chain(active);
        let focus = steps.flat_map(|step| step.action.inputs().into_iter().chain([&step.name]));
        // A software driver draws the window too, and on a large picture each further submission would delay that.
        let is_large = context.canvas_size().is_some_and(|size| size.element_product() > 1e6);
        let is_heavy = is_large && context.graphics.gpu().capabilities().is_software();
        let budget = if is_heavy { FRAME_BUDGET / 6 } else { FRAME_BUDGET };
        let gallery = if view.sheet == Some(Sheet::Filters) {
            context
                .step_to_preprocess()
                .zip(camera.map(|camera| camera.in_view(sheets::LARGEST_PART)))
        } else {
            None
        };
        Self {
            frame: view.frame.clone(),
            focus: focus.chain(&context.recipe.reference).cloned().collect(),
            matching: active.map(|step| step.name.clone()),
            comparison: match context.compare() {
                Compare::Methods => active.map(|step| Topic::Methods(step.name.clone())),
                Compare::Difference => context.subtracted().map(Topic::Difference),
                _ => None,
            },
            gallery: gallery.map(|(input, part)| Topic::Filters {
                input,
                part,
                size: preferences.filter_size,
            }),
            visible: camera.map(Camera::visible),
            order: (preferences.order, view.search.clone()),
            timed: if preferences.tab == Tab::Timing {
                Timed::ByPass
            } else {
                Timed::InAll
            },
            runs_every_frame: preferences.runs_every_frame,
            is_dragging,
            budget,
            background_budget: budget.min(BACKGROUND_BUDGET),
        }
    }

    #[must_use]
    pub fn in_long_slices(self) -> Self {
        Self {
            budget: LONG_BUDGET,
            background_budget: LONG_BUDGET,
            ..self
        }
    }

    #[must_use]
    pub fn waiting_for_the_count(self) -> Self {
        Self {
            budget: COUNT_BUDGET,
            ..self
        }
    }

    #[must_use]
    pub fn while_hidden(self) -> Self {
        Self {
            runs_every_frame: false,
            ..self.in_long_slices()
        }
    }
}

/// Tests hold the work back with this, so that what they see does not depend on the machine's speed.
#[derive(Clone, Copy, Default)]
pub struct Restraint {
    /// No other sizes, angles or methods are tried.
    pub skips_trials: bool,
    /// A frame ends as soon as one operation has.
    pub is_slow: bool,
    /// No operation is run.
    pub is_paused: bool,
}

pub struct Results {
    pub restraint: Restraint,
    engine: Engine,
    live: Live,
    comparison: Option<Preview>,
    gallery: Option<Preview>,
    sequence: Sequence,
    /// Places among the sequence's entries, as the strip lists them.
    order: Vec<usize>,
    /// The frame that is asked for in the scene's place. The results may still be another's.
    frame: Option<Frame>,
    frame_index: Option<usize>,
    trial: Option<Trial>,
    is_trial_asked_for: bool,
    /// The time at which work that was short of memory will be tried again.
    retry_at: Option<Instant>,
    retry_pause: Duration,
    /// The time of each run.
    history: VecDeque<Duration>,
}

impl Results {
    pub fn new(gpu: &Gpu) -> Self {
        let mut engine = Engine::with_budget(gpu, CACHE_BYTES);
        engine.measures_ranges = true;
        let (handle, node_cache) = (engine.handle(), NodeCache::default());
        Self {
            restraint: Restraint::default(),
            engine,
            live: Live::new(&handle, NEAR_MISSES).with_node_cache(&node_cache),
            comparison: None,
            gallery: None,
            sequence: Sequence::new(&handle, &node_cache),
            order: Vec::new(),
            frame: None,
            frame_index: None,
            trial: None,
            is_trial_asked_for: false,
            retry_at: None,
            retry_pause: SHORTAGE_PAUSE,
            history: VecDeque::new(),
        }
    }

    pub fn handle(&self) -> Handle {
        self.engine.handle()
    }

    /// Runs what has changed, for as long as a frame can spare.
    pub fn advance(&mut self, recipe: &Arc<Recipe>, wanted: Wanted) {
        self.retry_shortages();
        self.sequence.follow(recipe);
        self.choose_frame(recipe, wanted.frame);
        if self.live.is_settled()
            && (wanted.runs_every_frame || (wanted.timed == Timed::ByPass && self.engine.timed != Timed::ByPass))
        {
            self.engine.forget();
            self.live.expect_rerun();
        }
        self.engine.timed = wanted.timed;
        let handle = self.handle();
        self.live.visible = wanted.visible;
        self.live.ask(Query {
            recipe: Arc::clone(recipe),
            frame: self.frame.clone(),
            focus: wanted.focus,
        });
        Preview::follow(
            &mut self.comparison,
            &handle,
            wanted.comparison,
            recipe,
            self.frame.as_ref(),
        );
        Preview::follow(&mut self.gallery, &handle, wanted.gallery, recipe, self.frame.as_ref());

        self.work(wanted.budget, Priority::Shown);
        self.live.note_progress(self.engine.progress().unwrap_or(0.0));
        if self.live.collect() {
            self.history.push_back(self.timing(recipe).total);
            self.history.drain(..self.history.len().saturating_sub(RUNS_KEPT));
        }
        for preview in self.comparison.iter_mut().chain(&mut self.gallery) {
            preview.live.collect();
        }
        let is_free = self.live.is_settled() && !wanted.is_dragging;
        if is_free {
            self.sequence.start_batch(self.frame_index.unwrap_or(0), NEAR_MISSES);
            self.record_frame_on_show(recipe);
        }
        self.order = ordering::listed(&self.sequence, wanted.order.0, &wanted.order.1);
        self.follow_trial(recipe, wanted.matching.as_deref(), is_free);
        if is_free {
            let neighbours = if wanted.runs_every_frame {
                Vec::new()
            } else {
                self.neighbours(recipe)
            };
            self.live.look_ahead(&neighbours);
            self.work(wanted.background_budget, Priority::Speculative);
        }
    }

    fn work(&mut self, budget: Duration, least: Priority) {
        if !self.restraint.is_paused {
            let budget = if self.restraint.is_slow { Duration::ZERO } else { budget };
            self.engine.advance(Instant::now() + budget, least);
        }
    }

    fn choose_frame(&mut self, recipe: &Recipe, wanted: Option<Frame>) {
        let frames = self.sequence.frames();
        let chosen = wanted.as_ref().and_then(|wanted| self.sequence.index_of(wanted));
        // A picture that has just arrived need not wait until its whole folder is listed.
        let is_early = chosen.is_none() && self.sequence.is_listing() && !recipe.pictures.is_empty();
        if let Some(early) = wanted.filter(|frame| is_early && (!frame.is_file() || frame.path.is_absolute())) {
            self.frame = Some(early);
            self.frame_index = None;
            return;
        }
        let of_scene = || {
            frames
                .iter()
                .position(|frame| recipe.scene_action() == Some(&frame.action()))
        };
        self.frame_index = if frames.is_empty() {
            None
        } else {
            Some(chosen.or_else(of_scene).unwrap_or(0))
        };
        self.frame = match self.frame_index {
            Some(index) if self.sequence.is_collection() => Some(frames[index].clone()),
            _ => None,
        };
    }

    /// A picture that has been looked at has its count, however far the batch has got.
    fn record_frame_on_show(&self, recipe: &Recipe) {
        let Some(((batch, index), frame)) = self.sequence.batch().zip(self.frame_index).zip(self.frame.as_ref()) else {
            return;
        };
        let result = recipe
            .counted_step()
            .map(|step| self.live.result(step))
            .filter(|result| result.status == Status::Current);
        if let Some(output) = result.and_then(|result| result.output)
            && let Some(set) = &output.objects
            && !batch.tracks()
            && batch.results()[index].is_none()
        {
            let step = recipe.counted_step().unwrap_or_default();
            let found = recipe.frame_matches(step, (frame.path.clone(), frame.page), set, output.about.as_ref());
            batch.record(index, Ok(found));
        }
    }

    fn neighbours(&self, recipe: &Recipe) -> Vec<Frame> {
        let scene = recipe.scene.as_ref().and_then(|scene| self.live.output(scene));
        if self.sequence.is_stopped() || scene.is_some_and(|scene| scene.layout.bytes() > LARGEST_WITH_NEIGHBOURS) {
            return Vec::new();
        }
        let mut places: Vec<_> = [1, -1]
            .into_iter()
            .filter_map(|by| self.next_frame(self.frame_index?, by))
            .collect();
        places.dedup();
        places.retain(|&place| Some(place) != self.frame_index);
        places
            .into_iter()
            .map(|place| self.sequence.frames()[place].clone())
            .collect()
    }

    /// The first frame of the picture so many further along the strip, which goes round.
    pub fn next_picture(&self, frame: usize, by: i32) -> Option<usize> {
        let entry = self.sequence.entry_of(frame);
        let place = self
            .order
            .iter()
            .position(|&listed| listed == entry)
            .map_or(0, |place| place as i64 + i64::from(by));
        let entry = self.order[place.checked_rem_euclid(self.order.len() as i64)? as usize];
        Some(self.sequence.entries()[entry].frames.start)
    }

    /// Round a stack's own pages, or else along the strip.
    pub fn next_frame(&self, frame: usize, by: i32) -> Option<usize> {
        let pages = &self.sequence.entries().get(self.sequence.entry_of(frame))?.frames;
        if pages.len() == 1 {
            return self.next_picture(frame, by);
        }
        Some(pages.start + ((frame - pages.start) as i64 + i64::from(by)).rem_euclid(pages.len() as i64) as usize)
    }

    fn follow_trial(&mut self, recipe: &Arc<Recipe>, matching: Option<&str>, is_free: bool) {
        let set = match matching {
            Some(name) if self.live.is_settled() => self.live.output(name).and_then(|output| output.objects.clone()),
            _ => None,
        };
        self.trial
            .take_if(|trial| set.as_ref().is_none_or(|set| !Rc::ptr_eq(set, &trial.of)));
        // Its patience would run out while it waits behind the batch.
        let is_its_turn = is_free && !self.restraint.skips_trials && !self.sequence.is_batch_running();
        if let (None, Some(set), Some(matching), true) = (&self.trial, set, matching, is_its_turn) {
            let was_asked_for = std::mem::take(&mut self.is_trial_asked_for);
            self.trial = Some(Trial::start(
                &self.handle(),
                recipe,
                matching,
                self.frame.clone(),
                set,
                was_asked_for,
            ));
        }
        self.trial.iter_mut().for_each(Trial::collect);
    }

    pub fn stop_or_resume_trial(&mut self) {
        match &mut self.trial {
            Some(trial) if matches!(trial.state, TrialState::Running) => trial.stop(),
            _ => {
                self.trial = None;
                self.is_trial_asked_for = true;
            }
        }
    }

    pub fn stop_or_resume_batch(&mut self) {
        self.sequence.stop_or_resume();
    }

    /// Has whatever has failed for want of memory run again.
    pub fn forget_shortages(&mut self) {
        (self.retry_at, self.retry_pause) = (None, SHORTAGE_PAUSE);
        self.sequence.forget_shortages();
        if self.engine.is_short_of_memory() {
            self.engine.forget_shortages();
            self.live.expect_rerun();
            for preview in self.comparison.iter_mut().chain(&mut self.gallery) {
                preview.live.expect_rerun();
            }
        }
    }

    fn retry_shortages(&mut self) {
        if self.retry_at.is_some_and(|at| at <= Instant::now()) {
            let longer = 2 * self.retry_pause;
            self.forget_shortages();
            self.retry_pause = longer;
        }
    }

    /// How soon the window must wake up to try again what was short of memory, if anything was.
    pub fn time_to_retry(&mut self) -> Option<Duration> {
        if !self.engine.is_short_of_memory() && !self.sequence.is_short_of_memory() {
            return None;
        }
        let at = *self.retry_at.get_or_insert_with(|| Instant::now() + self.retry_pause);
        Some(at.saturating_duration_since(Instant::now()))
    }

    pub fn look_at_files(&mut self) {
        self.live.look_at_files();
        self.sequence.look_at_files();
        for preview in self.comparison.iter_mut().chain(&mut self.gallery) {
            preview.live.look_at_files();
        }
    }

    pub fn block_on<T>(&mut self, future: impl Future<Output = Result<T>>) -> Result<T> {
        self.engine.block_on(future)
    }

    pub fn live(&self) -> &Live {
        &self.live
    }

    /// All methods, or a difference.
    pub fn comparison(&self) -> Option<&Preview> {
        self.comparison.as_ref()
    }

    pub fn gallery(&self) -> Option<&Preview> {
        self.gallery.as_ref()
    }

    pub fn sequence(&self) -> &Sequence {
        &self.sequence
    }

    pub fn order(&self) -> &[usize] {
        &self.order
    }

    pub fn frame_index(&self) -> Option<usize> {
        self.frame_index
    }

    pub fn frame(&self) -> Option<&Frame> {
        self.frame.as_ref()
    }

    /// What the batch found in the frame on show, if it has got that far.
    pub fn tracked(&self) -> Option<Result<FrameMatches>> {
        let shown = self.live.frame()?;
        let index = self.sequence.frames().iter().position(|frame| frame == shown)?;
        self.sequence.batch()?.results().get(index)?.clone()
    }

    pub fn trial_state(&self) -> &TrialState {
        self.trial
            .as_ref()
            .map_or(&TrialState::Done(None), |trial| &trial.state)
    }

    /// Most trials end before anyone could read about them.
    pub fn is_trying_for_long(&self) -> bool {
        self.trial
            .as_ref()
            .is_some_and(|trial| matches!(trial.state, TrialState::Running) && trial.started.elapsed() > GLANCE)
    }

    pub fn timing(&self, recipe: &Recipe) -> Timing {
        let mut timing = Timing::default();
        for output in recipe
            .steps
            .iter()
            .filter(|step| !step.off)
            .filter_map(|step| self.live.output(&step.name))
        {
            timing.add(&output.timing);
        }
        timing
    }

    pub fn history(&self) -> &VecDeque<Duration> {
        &self.history
    }

    /// Whether what is on show is the recipe's.
    pub fn is_settled(&self) -> bool {
        self.live.is_settled()
            && self
                .comparison
                .iter()
                .chain(&self.gallery)
                .all(|preview| preview.live.is_settled())
    }

    pub fn is_busy(&self) -> bool {
        !self.is_settled()
            || self.sequence.is_listing()
            || self.sequence.is_batch_running()
            || self.live.is_looking_ahead()
            || matches!(self.trial_state(), TrialState::Running)
    }
}
