//! When a plain match finds nothing good, tries other screen scales and quarter turns.

use std::time::{Duration, Instant};

use super::document::Document;
use super::live::Live;
use crate::recipe::{Action, Frame, MatchStep, Recipe};
use crate::{Gpu, Match, MatchSettings, Method, Span, Threshold};

/// A template shrunk below this many pixels a side is found by chance.
const SMALLEST_SIDE: f64 = 14.0;
const CLEAR_GAIN: f32 = 0.1;
/// Nobody asked for the trials, so on a slow adapter they are given up.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Suggestion {
    pub text: String,
    pub angles: Option<Span>,
    pub scales: Option<Span>,
}

#[derive(Default)]
pub struct Suggester {
    trials: Option<Live>,
    /// The recipe being tried, and since when.
    attempt: Option<(Recipe, Instant)>,
    is_running: bool,
    pub offer: Option<Suggestion>,
}

fn suggestion(found: &Match) -> Suggestion {
    if found.angle != 0.0 {
        let angle = found.angle.round();
        return Suggestion {
            text: format!("It matches turned by {angle}°."),
            angles: Some(Span::new(angle, angle)),
            scales: None,
        };
    }
    let percent = (found.scale * 20.0).round() * 5.0;
    Suggestion {
        text: format!("It matches at {percent}%."),
        angles: None,
        scales: Some(Span::new((percent * 0.9).floor() / 100.0, (percent * 1.1).ceil() / 100.0)),
    }
}

/// The recipe with its match replaced by the trials, their names, and the score to beat.
fn trials(live: &Live, document: &Document) -> Option<(Recipe, Vec<String>, f32)> {
    let (name, step) = (document.active_match()?, document.matching()?);
    if step.settings.has_poses() || step.settings.track || step.settings.method != Method::CcoeffNormed {
        return None;
    }
    let template = live.output(step.templates.first()?)?.image.layout();
    let listing = live.output(name).and_then(|output| output.matched.as_ref()).map(|matched| &matched.listing);
    let best = listing
        .and_then(|listing| listing.matches.iter().chain(&listing.near_misses).next())
        .map_or(0.0, |best| best.score);
    if best >= MatchSettings::USUAL_CUT {
        return None;
    }
    let mut recipe = document.recipe.clone();
    recipe.steps.truncate(recipe.position(name)?);
    let smallest = (SMALLEST_SIDE / f64::from(template.width.min(template.height))).clamp(0.3, 1.0);
    let poses = [(None, Some(Span::new(smallest, 3.2)))]
        .into_iter()
        .chain([90.0, 180.0, -90.0].map(|angle| (Some(Span::new(angle, angle)), None)));
    let trial = |(angles, scales)| MatchStep {
        settings: MatchSettings { angles, scales, threshold: Threshold::Best, ..step.settings.clone() },
        ..step.clone()
    };
    let names = poses.map(|pose| recipe.push("trial", Action::Match(trial(pose)))).collect();
    Some((recipe, names, MatchSettings::USUAL_CUT.max(best + CLEAR_GAIN)))
}

impl Suggester {
    pub fn is_busy(&self) -> bool {
        self.is_running
    }

    pub fn advance(&mut self, gpu: &Gpu, main: &Live, document: &Document, frame: Option<&Frame>) {
        let Some((recipe, names, to_beat)) = trials(main, document) else {
            *self = Self::default();
            return;
        };
        self.attempt.take_if(|(tried, _)| *tried != recipe || !self.is_running && self.trials.is_some());
        if self.attempt.get_or_insert_with(|| (recipe.clone(), Instant::now())).1.elapsed() > PATIENCE {
            (self.trials, self.is_running, self.offer) = (None, false, None);
            return;
        }
        let live = self.trials.get_or_insert_with(|| Live::new(gpu, 0));
        live.follow_beside(main, &recipe, frame, Duration::from_millis(4));
        self.is_running = !live.is_current(&recipe, frame);
        let found = names.iter().filter_map(|name| live.output(name)?.matched.as_ref()?.listing.matches.first());
        let best =
            found.filter(|found| !self.is_running && found.score >= to_beat).max_by(|a, b| a.score.total_cmp(&b.score));
        self.offer = best.map(suggestion);
    }
}
