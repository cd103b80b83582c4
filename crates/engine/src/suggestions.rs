//! When a plain match finds nothing good, tries other screen scales and quarter turns.

use std::fmt;

use matchlight_core::objects::USUAL_THRESHOLD;
use matchlight_core::{ErrorKind, Match, Method, Result, Threshold};
use matchlight_ops::{MatchSettings, Span};

use crate::project::Frame;
use crate::project::recipe::Recipe;
use crate::steps::{Action, MatchStep};
use crate::{Graph, Handle, Priority};

/// A template shrunk below this many pixels a side is found by chance.
const SMALLEST_SIDE: f64 = 14.0;
const CLEAR_GAIN: f32 = 0.1;
const CONCLUSIVE: f32 = 0.93;

/// Settings under which a template is found that was not found as it is. It displays as a sentence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Suggestion {
    /// A value for [`MatchSettings::angles`].
    pub angles: Option<Span>,
    /// A value for [`MatchSettings::scales`].
    pub scales: Option<Span>,
    /// What the trial found.
    pub best: Match,
}

fn percent(found: &Match) -> f64 {
    (found.scale * 20.0).round() * 5.0
}

impl Suggestion {
    /// A lesser likeness may be chance, where the outline would find the objects themselves.
    #[doc(hidden)]
    pub fn is_conclusive(&self) -> bool {
        self.best.score >= CONCLUSIVE
    }

    fn new(best: Match) -> Self {
        if best.angle != 0.0 {
            let angle = best.angle.round();
            return Self {
                angles: Some(Span::new(angle, angle)),
                scales: None,
                best,
            };
        }
        let scales = Span::new(
            (percent(&best) * 9.0 / 10.0).floor() / 100.0,
            (percent(&best) * 11.0 / 10.0).ceil() / 100.0,
        );
        Self {
            angles: None,
            scales: Some(scales),
            best,
        }
    }
}

impl fmt::Display for Suggestion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.angles {
            Some(angles) => write!(f, "It matches turned by {}°.", angles.from),
            None => write!(f, "It matches at {}%.", percent(&self.best)),
        }
    }
}

/// Whether trials could do better than a search with these settings, whose best candidate was `best`.
pub fn is_worth_trying(settings: &MatchSettings, best: Option<&Match>) -> bool {
    let is_plain =
        !settings.has_poses() && !settings.track && !settings.learn && settings.method == Method::CcoeffNormed;
    is_plain && best.is_none_or(|best| best.score < USUAL_THRESHOLD)
}

/// The recipe with its match replaced by one for each of `variants`, and their names.
pub fn with_variants(
    recipe: &Recipe,
    matching: &str,
    variants: impl IntoIterator<Item = (&'static str, MatchSettings)>,
) -> (Recipe, Vec<String>) {
    let Some(step) = recipe.matching(matching) else {
        return Default::default();
    };
    let mut recipe = recipe.clone();
    recipe.steps.truncate(recipe.position(matching).unwrap_or(0));
    let add = |(name, settings)| {
        let settings = MatchSettings {
            threshold: Threshold::Best,
            max: None,
            ..settings
        };
        recipe.push(
            name,
            Action::Match(MatchStep {
                settings,
                corrections: Vec::new(),
                exclude: Vec::new(),
                limits: Vec::new(),
                ..step.clone()
            }),
        )
    };
    let names = variants.into_iter().map(add).collect();
    (recipe, names)
}

/// `best` is the best candidate of the match as it is.
pub async fn suggest(
    handle: &Handle,
    recipe: &Recipe,
    matching: &str,
    frame: Option<&Frame>,
    best: Option<Match>,
) -> Result<Option<Suggestion>> {
    let step = recipe
        .matching(matching)
        .filter(|step| is_worth_trying(&step.settings, best.as_ref()));
    let Some((step, template)) = step.and_then(|step| Some((step, step.templates.first()?))) else {
        return Ok(None);
    };
    let template = handle.request(
        Graph::new(handle, recipe, frame).image(template)?,
        Priority::Speculative,
    );
    let side = template.value().await?.layout().size().into_iter().min().unwrap_or(1);

    let smallest = (SMALLEST_SIDE / f64::from(side)).clamp(0.3, 1.0);
    let scaled = MatchSettings {
        scales: Some(Span::new(smallest, 3.2)),
        ..step.settings.clone()
    };
    let turned = |angle| MatchSettings {
        angles: Some(Span::new(angle, angle)),
        ..step.settings.clone()
    };
    let trials = [scaled, turned(90.0), turned(180.0), turned(-90.0)].map(|settings| ("trial", settings));
    let (trials, names) = with_variants(recipe, matching, trials);
    let graph = Graph::new(handle, &trials, frame);
    let requests = names
        .iter()
        .map(|name| Ok(handle.request(graph.objects(name)?, Priority::Speculative)));

    let to_beat = USUAL_THRESHOLD.max(best.map_or(0.0, |best| best.score) + CLEAR_GAIN);
    let mut found = Vec::new();
    for request in requests.collect::<Result<Vec<_>>>()? {
        match request.value().await {
            Ok(objects) => found.extend(objects.matches.first().filter(|found| found.score >= to_beat).copied()),
            // The template does not fit the scene that way.
            Err(error) if error.kind() == ErrorKind::Input => {}
            Err(error) => return Err(error),
        }
    }
    Ok(found
        .into_iter()
        .max_by(|a, b| a.score.total_cmp(&b.score))
        .map(Suggestion::new))
}
