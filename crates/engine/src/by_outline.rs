//! When correlation finds little, tries whether the template's outline finds more.

use std::fmt;
use std::rc::Rc;

use matchlight_core::objects::{Objects, SAME_THING};
use matchlight_core::{Method, Result};
use matchlight_ops::{MatchSettings, Polarity, Span};

use crate::project::Frame;
use crate::project::recipe::Recipe;
use crate::steps::{Action, MatchStep};
use crate::{Graph, Handle, Priority};

const MOST_THAT_IS_LITTLE: usize = 20;
/// The outline must find this many times as much, with this share of it each.
const CLEARLY_MORE: f32 = 1.3;
const CLEAR_SCORE: f32 = 0.6;
const SHARE_THAT_IS_CLEAR: f32 = 0.75;
/// A smaller template has too little outline to go by.
const SMALLEST_SIDE: u32 = 24;

/// What a search by outline would find. It displays as a sentence.
pub struct ByOutline {
    pub settings: MatchSettings,
    count: usize,
    adds_angles: bool,
}

impl fmt::Display for ByOutline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let angles = if self.adds_angles { " at any angle" } else { "" };
        write!(f, "By its outline, the shape method finds {}{angles}.", self.count)
    }
}

impl ByOutline {
    pub fn flags(&self) -> String {
        let polarity = if self.settings.polarity == Polarity::Any {
            " --polarity any"
        } else {
            ""
        };
        let angles = if self.adds_angles { " --angles -180:180" } else { "" };
        format!("--method shape{polarity}{angles} --threshold auto")
    }
}

/// `found` is how many the match lists as it is.
pub async fn try_outline(
    handle: &Handle,
    recipe: &Recipe,
    matching: &str,
    frame: Option<&Frame>,
    found: usize,
) -> Result<Option<ByOutline>> {
    let is_worth_it = |step: &&MatchStep| {
        let as_set = &step.settings;
        let is_plain = as_set.method == Method::CcoeffNormed && !as_set.learn && !as_set.track && !as_set.exhaustive;
        // Whoever has limited or corrected the list has not been let down by the method.
        let is_whole = as_set.selection().limit().is_none() && !step.has_corrections() && step.limits.is_empty();
        is_plain && is_whole && found <= MOST_THAT_IS_LITTLE
    };
    let Some(step) = recipe.matching(matching).filter(is_worth_it) else {
        return Ok(None);
    };
    let graph = Graph::new(handle, recipe, frame);
    for template in &step.templates {
        let template = handle
            .request(graph.image(template)?, Priority::Speculative)
            .value()
            .await?;
        if template.layout().size().iter().any(|&side| side < SMALLEST_SIDE) {
            return Ok(None);
        }
    }
    let list = async |settings: &MatchSettings| -> Result<Objects> {
        let mut trial = recipe.clone();
        trial.steps.truncate(recipe.position(matching).unwrap_or(0));
        let name = trial.push(
            "trial",
            Action::Match(MatchStep {
                settings: settings.clone(),
                ..step.clone()
            }),
        );
        let request = handle.request(Graph::new(handle, &trial, frame).objects(&name)?, Priority::Speculative);
        request.value().await.map(Rc::unwrap_or_clone)
    };
    let clear = |set: &Objects| set.matches.partition_point(|candidate| candidate.score >= CLEAR_SCORE);

    // The widest search comes first, and is then narrowed as far as costs no match.
    let by_shape = step.settings.by_method(Method::Shape);
    let angles = by_shape.angles.or(Some(Span::new(-180.0, 180.0)));
    let mut settings = MatchSettings {
        polarity: Polarity::Any,
        angles,
        ..by_shape.clone()
    };
    let mut best = list(&settings).await?;
    if clear(&best) as f32 <= CLEARLY_MORE * found as f32 {
        return Ok(None);
    }
    for polarity in [Polarity::Any, Polarity::Same] {
        let angles = if polarity == Polarity::Any {
            by_shape.angles
        } else {
            settings.angles
        };
        let narrower = MatchSettings {
            angles,
            polarity,
            ..by_shape.clone()
        };
        let set = list(&narrower).await?;
        if clear(&set) >= clear(&best) {
            (settings, best) = (narrower, set);
        }
    }
    // A list that runs on among poor fits has found the clutter too, and is no better than the one in hand.
    if (clear(&best) as f32) < SHARE_THAT_IS_CLEAR * best.matches.len() as f32 || has_doubles(&best) {
        return Ok(None);
    }
    Ok(Some(ByOutline {
        adds_angles: settings.angles != by_shape.angles,
        settings,
        count: best.matches.len(),
    }))
}

/// Whether many matches lie on one another, as when an outline fits one thing in several ways.
fn has_doubles(set: &Objects) -> bool {
    let is_double = |index: usize| {
        let found = &set.matches[index];
        set.matches[..index]
            .iter()
            .any(|better| better.distance_to(found.centre()) < SAME_THING * found.size())
    };
    let looked_at = set.matches.len().min(1000);
    5 * (0..looked_at).filter(|&index| is_double(index)).count() > looked_at
}
