//! Gives [`Tracks`] each frame's peaks, measures those that it chooses, and cuts a lone object's new templates.

mod scenery;

use std::rc::Rc;
use std::sync::Arc;

use matchlight_core::matches::tracks::{LOST_BELOW, Renewal, Tracks};
use matchlight_core::matches::{MAX_MATCHES, MatchSet};
use matchlight_core::{Error, Image, Match, Method, Rect, Result, Threshold, Tracking};
use matchlight_gpu::{GpuImage, Job};
use matchlight_ops::matching::{self, Template};
use matchlight_ops::{copy, reference};
use scenery::Scenery;

use super::graph::{Graph, StepNodes};
use super::node::Node;
use super::operation::Operation;
use super::request::{Handle, Priority};
use crate::project::recipe::{Action, Held, MatchStep, Recipe};

/// Each turned or scaled peak has to be refined, so only so many more than the objects are looked at.
const MOST_POSED_LOOK_ALIKES: usize = 64;
/// Exact copies of the template score alike to within this.
const TIE: f32 = 1e-4;

#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub handle: &'a Handle,
    pub graph: &'a Graph,
    pub priority: Priority,
    /// Its matches, if [`Tracker::needs_list`].
    pub list: Option<&'a MatchSet>,
}

pub struct Tracker {
    name: String,
    step: MatchStep,
    kinds: Vec<usize>,
    first_number: u32,
    tracks: Option<Tracks>,
    renewal: Renewal,
    renewed: Option<Renewed>,
    scenery: Option<Scenery>,
}

struct Renewed {
    template: Arc<Template>,
    /// How far the object's centre lies from this template's.
    offset: [f64; 2],
    first: Image,
    first_mask: Option<Image>,
}

pub fn check(step: &MatchStep) -> Result<()> {
    let settings = &step.settings;
    if settings.track && (step.templates.len() != 1 || !settings.method.has_own_scale()) {
        let message = "tracking follows one template by ccoeff-normed or shape. Give one, and use one of those.";
        return Err(Error::input(message).of_key("settings.track"));
    }
    if settings.track_all && !settings.scoring_method().has_own_scale() {
        let message = "tracking goes by ccoeff-normed or shape. Use one of those.";
        return Err(Error::input(message).of_key("settings.track_all"));
    }
    Ok(())
}

/// For settings that have no effect on tracks.
pub fn notes(step: &MatchStep) -> impl Iterator<Item = String> {
    let unused = [
        (step.settings.max.is_some_and(|max| max > 1), "the maximum has"),
        (!step.corrections.is_empty(), "corrections have"),
        (!step.limits.is_empty(), "limits have"),
    ];
    let unused = unused.into_iter().filter(|(is_set, _)| *is_set && step.settings.track);
    unused.map(|(_, setting)| format!("tracking follows one object, so {setting} no effect."))
}

fn window_of(found: &Match) -> Rect {
    Rect::new(found.x as u32, found.y as u32, found.width, found.height)
}

impl Tracker {
    pub fn new(recipe: &Recipe, name: &str, step: &MatchStep) -> Self {
        let kinds = recipe.kinds(step);
        let kinds = if step.settings.learn { (0..kinds.names.len()).collect() } else { kinds.of_template };
        let (name, step, renewal) = (name.into(), step.clone(), Renewal::default());
        Self { name, step, kinds, first_number: 1, tracks: None, renewal, renewed: None, scenery: None }
    }

    pub fn objects(&self) -> usize {
        self.tracks.as_ref().map_or(0, |tracks| tracks.objects().count())
    }

    /// For when other trackers have taken the numbers before.
    pub fn number_from(&mut self, first: u32) {
        self.first_number = first;
    }

    /// All matches of the first frame that has any are the objects.
    pub fn needs_list(&self) -> bool {
        self.step.settings.track_all && self.tracks.is_none()
    }

    /// The recipe for the next frame, if its template is not the recipe's own.
    pub fn adjust(&self, recipe: &Recipe) -> Option<Recipe> {
        let (renewed, mut recipe) = (self.renewed.as_ref()?, recipe.clone());
        let template = recipe.insert(0, "renewed", Action::Held(Held::Template(Arc::clone(&renewed.template))));
        let step = recipe.matching_mut(&self.name)?;
        let plain = MatchStep::new(step.input.clone(), template, step.settings.clone());
        *step = MatchStep { limits: step.limits.clone(), ..plain };
        Some(recipe)
    }

    fn cut(&self, list: Option<&MatchSet>) -> f32 {
        match (self.step.settings.threshold, list.and_then(|list| list.matches.last())) {
            (_, Some(weakest)) => LOST_BELOW.min(0.75 * weakest.score),
            (Threshold::Score(cut), None) => cut,
            _ => LOST_BELOW,
        }
    }

    /// Each object's match in the frame, with its number and status.
    pub async fn follow(&mut self, frame: Frame<'_>) -> Result<Vec<Match>> {
        let (nodes, job) = (frame.graph.step(&self.name)?, &mut Job::new(frame.handle.gpu()));
        let value = async |node: &Rc<Node>| frame.handle.request(node, frame.priority).value().await;
        let scores = value(&nodes.image).await?;
        let scores = scores.scores()?;
        let objects = frame.list.map_or(self.objects(), |list| list.matches.len());
        let most =
            if self.step.settings.uses_pose_search() { MOST_POSED_LOOK_ALIKES + 2 * objects } else { MAX_MATCHES };
        let lowest = self.tracks.as_ref().map_or(self.cut(frame.list), Tracks::lowest_score);
        let mut peaks = matching::peaks(job, scores, &self.kinds, lowest, most).await?;
        for peak in &mut peaks {
            self.recentre(peak);
        }

        let mut rows = match &mut self.tracks {
            Some(tracks) => tracks.follow(&peaks),
            None => self.start(frame.list, &peaks, nodes),
        };
        let is_seen = |found: &&mut Match| !found.is_lost() && frame.list.is_none();
        let seen: Vec<_> = rows.iter_mut().filter(is_seen).collect();
        let exact = matching::measured(job, scores, seen.iter().map(|found| **found).collect()).await?;
        for (found, exact) in seen.into_iter().zip(exact) {
            *found = Match { track: found.track, template: found.template, ..exact };
            self.recentre(found);
        }
        // Other matches have no plain window to compare, or to cut.
        let settings = &self.step.settings;
        if self.tracks.is_some() && !(settings.uses_pose_search() || settings.mirror || settings.learn) {
            let template = value(&nodes.image.inputs[1]).await?;
            self.review(job, &mut rows, scores.scene(), template.template()?).await?;
        }
        if let Some(means) = nodes.matches.as_ref().filter(|node| matches!(node.operation, Operation::Means(_))) {
            let (set, picture) = (MatchSet { matches: rows, ..MatchSet::default() }, value(&means.inputs[1]).await?);
            rows = matching::measure_means(job, &set, picture.image()?, &[]).await?.matches;
        }
        self.tracks.iter_mut().for_each(|tracks| tracks.refine(&rows));
        Ok(rows)
    }

    fn recentre(&self, found: &mut Match) {
        let [across, down] = self.renewed.as_ref().map_or([0.0; 2], |renewed| renewed.offset);
        found.center_x += across;
        found.center_y += down;
    }

    fn start(&mut self, list: Option<&MatchSet>, peaks: &[Match], nodes: &StepNodes) -> Vec<Match> {
        let cut = self.cut(list);
        let objects = if let Some(list) = list {
            list.matches.clone()
        } else {
            // Among exact copies, the object is the one that the box was drawn round.
            let drawn = nodes.image.inputs[1].inputs.first().map(|template| &template.operation);
            let mut ties = peaks.iter().take_while(|peak| peak.score >= peaks[0].score - TIE);
            let own = ties.find(|peak| drawn == Some(&Operation::Crop(window_of(peak))));
            own.or(peaks.first()).copied().into_iter().collect()
        };
        let tracks = Tracks::new(&objects, self.first_number, peaks, cut);
        let rows = tracks.objects();
        if objects.first().is_none_or(|best| best.score < cut && list.is_none()) {
            return rows.map(|found| found.tracked_as(Tracking::Lost)).collect();
        }
        let rows = rows.collect();
        self.tracks = Some(tracks);
        rows
    }

    /// Judges each match by its pixels, and not only by its score.
    async fn review(&mut self, job: &mut Job, rows: &mut [Match], scene: &GpuImage, template: &Template) -> Result<()> {
        let mut scenery = match self.scenery.take() {
            Some(scenery) => scenery,
            None => Scenery::new(scene.download(job).await?, rows),
        };
        for (object, found) in rows.iter_mut().enumerate().filter(|(_, found)| !found.is_lost()) {
            let likeness = match &self.renewed {
                Some(Renewed { first, first_mask, .. }) => {
                    let window = copy::download_part(job, scene, window_of(found)).await?;
                    reference::window(&window, [0, 0], first, first_mask.as_ref(), Method::CcoeffNormed).score as f32
                }
                None => found.score,
            };
            let mut status = found.tracking().unwrap_or(Tracking::Found);
            // What lies outside a mask is background in any case.
            if scenery.may_hide(object, found, likeness) && template.weights().is_none() {
                let window = copy::download_part(job, scene, window_of(found)).await?;
                status = scenery.verdict(object, found, &window, likeness)?.unwrap_or(status);
            }
            // A cut from the scene could not be compared with an unlike template, or have its transparent parts.
            if self.step.settings.track && template.image().layout().channels == scene.layout().channels {
                status = self.renewal.judge(status, found.score, likeness);
            }
            *found = found.tracked_as(status);
            match (status, &mut self.tracks) {
                (Tracking::Lost, Some(tracks)) => {
                    self.renewed.take().inspect(|_| tracks.forget_scores());
                    tracks.disown(object, scenery.best_score(object));
                }
                (Tracking::Renewed, Some(tracks)) => {
                    tracks.forget_scores();
                    self.renew(job, found, scene, template).await?;
                }
                _ => {}
            }
        }
        self.scenery = Some(scenery);
        Ok(())
    }

    async fn renew(&mut self, job: &mut Job, found: &Match, scene: &GpuImage, template: &Template) -> Result<()> {
        let cut = copy::crop(job, scene, window_of(found))?;
        job.launch().await?;
        let (first, first_mask) = match self.renewed.take() {
            Some(earlier) => (earlier.first, earlier.first_mask),
            None => (template.image().download(job).await?, template.weights()),
        };
        let middle = |start: i32, side: u32| f64::from(start) + f64::from(side - 1) / 2.0;
        let offset = [found.center_x - middle(found.x, found.width), found.center_y - middle(found.y, found.height)];
        let template = Arc::new(Template::new(cut, template.mask().cloned()));
        self.renewed = Some(Renewed { template, offset, first, first_mask });
        Ok(())
    }
}
