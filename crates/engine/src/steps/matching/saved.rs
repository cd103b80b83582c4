//! A match as a recipe file has it: a table or a key for each stage.

use std::sync::Arc;

use matchlight_core::choice::is_default;
use matchlight_core::formats::Fingerprint;
use matchlight_core::objects::{Class, Limit, Polygon, Zone};
use matchlight_core::{Method, Rect, Threshold};
use matchlight_ops::matching::learn::Model;
use matchlight_ops::matching::{FindSettings, Finder, MatchPath, Poses, objects};
use matchlight_ops::{Alpha, MatchSettings, Polarity, Span};
use serde::{Deserialize, Serialize};

use crate::project::CorrectedPicture;
use crate::project::recipe::bindings;
use crate::steps::MatchStep;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedMatch {
    input: String,
    templates: Vec<String>,
    mask: Option<String>,
    #[serde(default, with = "bindings", skip_serializing_if = "Vec::is_empty")]
    masks: Vec<(String, String)>,
    #[serde(default, skip_serializing_if = "is_default")]
    clean_template: bool,
    #[serde(default, with = "bindings", skip_serializing_if = "Vec::is_empty")]
    kinds: Vec<(String, String)>,
    #[serde(default, skip_serializing_if = "is_default")]
    own_examples: bool,
    #[serde(default)]
    find: Find,
    #[serde(default)]
    select: Select,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    exclude: Vec<Polygon>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    corrections: Vec<CorrectedPicture>,
    #[serde(default, skip_serializing_if = "is_default")]
    measure: Measure,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    keep: Vec<Limit>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    zones: Vec<Zone>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    classes: Vec<Class>,
    track: Option<Tracked>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    learned_from: Vec<Fingerprint>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    models: Vec<Arc<Model>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    object_models: Vec<Arc<objects::Model>>,
}

/// The one key of the `find` table names the finder, and holds its settings.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Find {
    Correlation(Correlation),
    Shape(Shape),
    Learned(Learned),
    Objects(Objects),
}

impl Default for Find {
    fn default() -> Self {
        Self::Correlation(Correlation::default())
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Correlation {
    method: Method,
    path: MatchPath,
    alpha: Alpha,
    grey: bool,
    region: Option<Rect>,
    angles: Option<Span>,
    scales: Option<Span>,
    mirror: bool,
    exhaustive: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Shape {
    polarity: Polarity,
    contrast: Option<f32>,
    alpha: Alpha,
    grey: bool,
    region: Option<Rect>,
    angles: Option<Span>,
    scales: Option<Span>,
    mirror: bool,
    exhaustive: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Learned {
    grey: bool,
    region: Option<Rect>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Objects {
    model: Network,
    grey: bool,
    region: Option<Rect>,
}

/// A recipe names its network, so that no later release takes another in silence.
#[derive(Clone, Copy, Default, PartialEq, strum::Display, strum::IntoStaticStr, strum::VariantArray)]
enum Network {
    #[default]
    #[strum(serialize = "sam2.1-hiera-tiny")]
    SamTiny,
}

matchlight_core::read_by_name!(Network);

#[derive(Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Select {
    threshold: Threshold,
    max: Option<u32>,
    overlap: f64,
}

impl Default for Select {
    fn default() -> Self {
        Self::of(&MatchSettings::default())
    }
}

impl Select {
    fn of(settings: &MatchSettings) -> Self {
        Self {
            threshold: settings.threshold,
            max: settings.max,
            overlap: settings.overlap,
        }
    }
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Measure {
    means: bool,
    #[serde(skip_serializing_if = "is_default")]
    sizes: bool,
    /// The network that outlines the matches.
    outlines: Option<Network>,
}

#[derive(Clone, Copy, PartialEq, strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
enum Tracked {
    One,
    All,
}

matchlight_core::read_by_name!(Tracked);

impl MatchStep {
    /// Where a file has the key that an error names. An error names a setting as `settings.NAME`.
    pub(crate) fn saved_key(&self, key: &str) -> String {
        let finder = match FindSettings::from(&self.settings).finder {
            Finder::Correlation { .. } => "correlation",
            Finder::Shape { .. } => "shape",
            Finder::Learned => "learned",
            Finder::Objects => "objects",
        };
        match key.strip_prefix("settings.") {
            Some("track" | "track_all") => "track".into(),
            Some(name @ ("threshold" | "max" | "overlap")) => format!("select.{name}"),
            Some(name) => format!("find.{finder}.{name}"),
            None => key.into(),
        }
    }
}

impl From<FindSettings> for Find {
    fn from(settings: FindSettings) -> Self {
        let FindSettings { finder, region, grey } = settings;
        let Poses {
            angles,
            scales,
            mirror,
            exhaustive,
        } = settings.poses();
        match finder {
            Finder::Correlation {
                method, path, alpha, ..
            } => Self::Correlation(Correlation {
                method,
                path,
                alpha,
                grey,
                region,
                angles,
                scales,
                mirror,
                exhaustive,
            }),
            Finder::Shape {
                polarity,
                contrast,
                alpha,
                ..
            } => Self::Shape(Shape {
                polarity,
                contrast,
                alpha,
                grey,
                region,
                angles,
                scales,
                mirror,
                exhaustive,
            }),
            Finder::Learned => Self::Learned(Learned { grey, region }),
            Finder::Objects => Self::Objects(Objects {
                model: Network::SamTiny,
                grey,
                region,
            }),
        }
    }
}

impl From<Find> for MatchSettings {
    fn from(find: Find) -> Self {
        let usual = Self::default();
        match find {
            Find::Correlation(Correlation {
                method,
                path,
                alpha,
                grey,
                region,
                angles,
                scales,
                mirror,
                exhaustive,
            }) => Self {
                method,
                grey,
                alpha,
                path,
                region,
                angles,
                scales,
                mirror,
                exhaustive,
                ..usual
            },
            Find::Shape(Shape {
                polarity,
                contrast,
                alpha,
                grey,
                region,
                angles,
                scales,
                mirror,
                exhaustive,
            }) => {
                let method = Method::Shape;
                Self {
                    method,
                    grey,
                    alpha,
                    region,
                    angles,
                    scales,
                    mirror,
                    polarity,
                    contrast,
                    exhaustive,
                    ..usual
                }
            }
            Find::Objects(Objects { grey, region, .. }) => Self {
                method: Method::Objects,
                grey,
                region,
                ..usual
            },
            Find::Learned(Learned { grey, region }) => Self {
                learn: true,
                grey,
                region,
                ..usual
            },
        }
    }
}

impl From<MatchStep> for SavedMatch {
    fn from(step: MatchStep) -> Self {
        let MatchStep {
            input,
            templates,
            mask,
            masks,
            clean_template,
            kinds,
            own_examples,
            settings,
            limits,
            exclude,
            corrections,
            zones,
            classes,
            models,
            object_models,
            learned_from,
        } = step;
        let track = match (settings.track, settings.track_all) {
            (true, _) => Some(Tracked::One),
            (false, true) => Some(Tracked::All),
            (false, false) => None,
        };
        Self {
            input,
            templates,
            mask,
            masks,
            clean_template,
            kinds,
            own_examples,
            find: FindSettings::from(&settings).into(),
            select: Select::of(&settings),
            exclude,
            corrections,
            zones,
            classes,
            measure: Measure {
                means: settings.means,
                sizes: settings.measure,
                outlines: settings.outlines.then_some(Network::SamTiny),
            },
            keep: limits,
            track,
            models,
            object_models,
            learned_from,
        }
    }
}

impl From<SavedMatch> for MatchStep {
    fn from(saved: SavedMatch) -> Self {
        let SavedMatch {
            input,
            templates,
            mask,
            masks,
            clean_template,
            kinds,
            own_examples,
            exclude,
            corrections,
            zones,
            classes,
            models,
            object_models,
            learned_from,
            ..
        } = saved;
        let settings = MatchSettings {
            threshold: saved.select.threshold,
            max: saved.select.max,
            overlap: saved.select.overlap,
            means: saved.measure.means,
            measure: saved.measure.sizes,
            outlines: saved.measure.outlines.is_some(),
            track: saved.track == Some(Tracked::One),
            track_all: saved.track == Some(Tracked::All),
            ..saved.find.into()
        };
        Self {
            input,
            templates,
            mask,
            masks,
            clean_template,
            kinds,
            own_examples,
            settings,
            limits: saved.keep,
            exclude,
            corrections,
            zones,
            classes,
            models,
            object_models,
            learned_from,
        }
    }
}
