//! What a panel is given: everything to read, and a way to send messages.

use std::rc::Rc;

use glam::DVec2;
use matchlight_core::formats::{About, short_name};
use matchlight_core::objects::Objects;
use matchlight_core::pixels::PixelSize;
use matchlight_engine::project::recipe::{Recipe, Step};
use matchlight_engine::project::{Project, Source};
use matchlight_engine::steps::{Action, MatchStep, Picture};
use matchlight_engine::{Live, Output};
use matchlight_gpu::{GpuImage, Timing};

use super::Model;
use super::download::Download;
use super::drafts::Draft;
use super::lazy::Graphics;
use super::machine::Machine;
use super::message::{Message, Outbox};
use super::results::Results;
use super::settings::Settings;
use super::store::Store;
use super::view_state::ViewState;
use crate::{Error, FrameMatches, Match, Rect, Tracking};

pub struct Context<'a> {
    pub project: &'a Project,
    pub recipe: &'a Recipe,
    pub results: &'a Results,
    pub live: &'a Live,
    pub view: &'a ViewState,
    pub graphics: &'a Graphics,
    pub machine: &'a Machine,
    pub download: &'a Download,
    pub outbox: &'a Outbox,
    store: &'a Store,
}

/// The matches of one step, as they should be shown.
pub struct Listed {
    pub set: Rc<Objects>,
    pub tracking: Option<Tracking>,
    /// Whether the objects are not what the recipe gives, and must be marked so.
    pub is_out_of_date: bool,
}

impl Listed {
    /// Objects that are lost are listed, but not counted.
    pub fn count(&self) -> usize {
        self.set.matches.iter().filter(|found| !found.is_lost()).count()
    }
}

impl<'a> Context<'a> {
    pub(super) fn new(model: &'a Model) -> Self {
        let Model {
            project,
            results,
            view,
            store,
            graphics,
            machine,
            download,
            outbox,
        } = model;
        Self {
            project,
            recipe: project.recipe(),
            results,
            live: results.live(),
            view,
            graphics,
            machine,
            download,
            outbox,
            store,
        }
    }

    pub fn send(&self, message: impl Into<Message>) {
        self.outbox.send(message);
    }

    pub fn settings(&self) -> &'a Settings {
        &self.store.settings
    }

    /// Unsaved work other than this document's, newest first.
    pub fn drafts(&self) -> Vec<&'a Draft> {
        self.store.drafts_but(self.project.document())
    }

    /// The last step, unless another was chosen.
    pub fn selected(&self) -> Option<&'a Step> {
        self.view
            .selected
            .as_ref()
            .and_then(|name| self.recipe.step(name))
            .or(self.recipe.steps.last())
    }

    /// The match that the step in hand is or feeds, or else the last one.
    pub fn counted_step(&self) -> Option<&'a str> {
        self.recipe.counted_step_for(&self.selected()?.name)
    }

    /// The step in whose picture that step's objects lie.
    pub fn searched_step(&self) -> Option<&'a str> {
        self.recipe
            .action(self.counted_step()?)?
            .main_input()
            .map(String::as_str)
    }

    pub fn matching(&self) -> Option<&'a MatchStep> {
        self.recipe.matching(self.counted_step()?)
    }

    /// What to call a step. While a frame stands in for the scene, that has the frame's name.
    pub fn label(&self, step: &str) -> String {
        match self.live.frame() {
            Some(frame)
                if self.is_scene(step)
                    && self.recipe.action(step).and_then(|action| action.path()) != Some(&frame.path) =>
            {
                frame.name()
            }
            _ => step.into(),
        }
    }

    /// What a pane calls it: with the picture that it is of, and with its part if it is the reference.
    pub fn title(&self, step: &str) -> String {
        let source = self.recipe.source_of(step);
        let picture = source.map(|source| match &source.action {
            _ if self.is_scene(&source.name) => self.label(&source.name),
            Action::Picture(Picture {
                source: Source::Path { path },
                ..
            }) => short_name(path),
            Action::Picture(Picture {
                source: Source::Sample { sample },
                ..
            }) => sample.to_string(),
            _ => source.name.clone(),
        });
        let title = match picture {
            Some(picture) if source.is_some_and(|source| source.name == step) => picture,
            Some(_) if self.recipe.matching(step).is_some() => "heatmap".into(),
            Some(picture) => format!("{picture} › {step}"),
            None => step.into(),
        };
        if self.recipe.reference.as_deref() == Some(step) {
            format!("{title} (reference)")
        } else {
            title
        }
    }

    /// The step that a new filter would take.
    pub fn step_to_preprocess(&self) -> Option<String> {
        self.recipe.step_to_preprocess(&self.selected()?.name)
    }

    /// Whether there is a picture, and nothing yet to look for in it.
    pub fn awaits_box(&self) -> bool {
        let is_plain = |step: &Step| step.action.inputs().is_empty() && !matches!(step.action, Action::Orbital(_));
        self.matching().is_none() && self.recipe.reference.is_none() && self.selected().is_some_and(is_plain)
    }

    pub fn is_scene(&self, step: &str) -> bool {
        self.recipe.scene.as_deref() == Some(step)
    }

    pub fn output(&self, step: &str) -> Option<&'a Output> {
        self.live.output(step)
    }

    pub fn image(&self, step: &str) -> Option<&'a GpuImage> {
        self.output(step)?.image()
    }

    pub fn error(&self, step: &str) -> Option<Error> {
        match self.live.result(step).error {
            None if self.is_tracked(step) => self.results.tracked()?.err(),
            error => error.cloned(),
        }
    }

    /// Whether the active step follows one object, or links them all.
    pub fn tracks(&self) -> bool {
        self.counted_step().is_some_and(|step| self.recipe.tracks(step))
    }

    pub fn links_objects(&self) -> bool {
        self.counted_step().is_some_and(|step| self.recipe.links_objects(step))
    }

    /// Visits what the batch has found in the movie on show, with each frame's index. Untracked frames are one movie.
    pub fn for_each_frame_of_movie(&self, mut visit: impl FnMut(usize, &FrameMatches)) {
        let Some(results) = self.results.sequence().batch().map(|batch| batch.results()) else {
            return;
        };
        let known = |index: usize| results.get(index)?.as_ref()?.as_ref().ok();
        let shown = (0..=self.results.frame_index().unwrap_or(0)).rev().find_map(known);
        let is_of_movie =
            |found: &&FrameMatches| shown.is_none_or(|shown| shown.place_in_movie[0] == found.place_in_movie[0]);
        for index in 0..results.len() {
            if let Some(found) = known(index).filter(is_of_movie) {
                visit(index, found);
            }
        }
    }

    fn is_tracked(&self, step: &str) -> bool {
        self.recipe.tracks(step) && self.live.frame().is_some() && self.recipe.counted_step() == Some(step)
    }

    pub fn listed_by(&self, step: &str) -> Option<Listed> {
        let set = self.output(step)?.objects.clone()?;
        if !self.is_tracked(step) {
            return Some(Listed {
                set,
                tracking: None,
                is_out_of_date: self.live.is_out_of_date(step),
            });
        }
        // Until the object has been followed up to this frame, a plain search stands in.
        let Some(tracked) = self.results.tracked() else {
            return Some(Listed {
                set,
                tracking: None,
                is_out_of_date: true,
            });
        };
        let tracked = tracked.ok()?;
        // Linking leaves the search's own rejections and near misses as they are.
        let rest = if self.recipe.links_objects(step) {
            Objects::clone(&set)
        } else {
            Objects {
                method: set.method,
                mean_channels: set.mean_channels,
                ..Objects::default()
            }
        };
        let set = Rc::new(Objects {
            matches: tracked.matches,
            rejected: tracked.rejected,
            measurements: tracked.measurements,
            ..rest
        });
        Some(Listed {
            set,
            tracking: tracked.tracking,
            is_out_of_date: false,
        })
    }

    /// The objects of the active match.
    pub fn listed(&self) -> Option<Listed> {
        self.listed_by(self.counted_step()?)
    }

    /// The words that mark a result which is not the recipe's.
    pub fn why_not_current(&self) -> &'static str {
        if self.live.is_partial() {
            "in view so far"
        } else {
            "out of date"
        }
    }

    pub fn matches(&self) -> Vec<Match> {
        self.listed()
            .map(|listed| listed.set.matches.clone())
            .unwrap_or_default()
    }

    /// The timing of all steps together.
    pub fn timing(&self) -> Timing {
        self.machine.timing(self.results.timing(self.recipe))
    }

    /// Facts about the picture that boxes are drawn on.
    pub fn about(&self) -> Option<&'a About> {
        self.output(self.canvas()?)?.about.as_ref()
    }

    pub fn pixel_size(&self) -> Option<&'a PixelSize> {
        self.recipe.reading.pixel_size_of(self.about())
    }

    pub fn scene_size(&self) -> Option<[u32; 2]> {
        Some(self.output(self.recipe.scene.as_ref()?)?.layout.size())
    }

    /// The step whose result is shown, after the input that it is compared with.
    pub fn compared_steps(&self) -> (Option<&'a str>, Option<&'a str>) {
        let Some(mut step) = self.selected() else {
            return (None, None);
        };
        let is_part_of_match = self.matching().is_some_and(|matching| matching.has_part(&step.name));
        if is_part_of_match && self.error(&step.name).is_none() {
            step = self
                .counted_step()
                .and_then(|name| self.recipe.step(name))
                .unwrap_or(step);
        }
        (step.action.main_input().map(String::as_str), Some(&step.name))
    }

    /// The step that boxes are drawn on and cut from.
    pub fn canvas(&self) -> Option<&'a str> {
        let (input, result) = self.compared_steps();
        let is_preprocessed = |name: &&str| {
            self.recipe.action(name).is_some_and(|action| action.is_preprocessing()) && self.output(name).is_some()
        };
        result.filter(is_preprocessed).or(input).or(result)
    }

    /// The size of the picture in whose pixels positions are given.
    pub fn canvas_size(&self) -> Option<DVec2> {
        Some(self.output(self.canvas()?)?.layout.size().map(f64::from).into())
    }

    /// The templates that were cut from the picture on show.
    pub fn template_boxes(&self) -> Vec<(&'a str, Rect)> {
        self.matching()
            .map(|step| self.recipe.boxes_on(step, self.live.frame()))
            .unwrap_or_default()
    }
}
