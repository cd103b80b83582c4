//! Recipes of earlier format versions.
//!
//! Version 1 lists its pictures as `frames`, which are paths only, and has no reference. In versions 1 and 2, a match
//! has one table of `settings` for all its stages, and `limits` on channels. Their `/` is today's `div`. The other steps
//! read as they are.

use std::path::PathBuf;
use std::sync::Arc;

use matchlight_core::objects::{Column, Limit, Threshold};
use matchlight_ops::MatchSettings;
use matchlight_ops::matching::learn::Model;
use serde::Deserialize;

use super::bindings;
use super::toml_text::Document;
use crate::project::{CorrectedPicture, Source};
use crate::steps::MatchStep;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Version1 {
    scene: Option<String>,
    #[serde(default)]
    frames: Vec<PathBuf>,
    #[serde(default)]
    step: Vec<toml::Table>,
}

impl From<Version1> for Document {
    fn from(Version1 { scene, frames, step }: Version1) -> Self {
        Self {
            scene,
            pictures: frames.into_iter().map(Source::path).collect(),
            step,
            ..Self::default()
        }
    }
}

/// A match of version 1 or 2.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Version2Match {
    input: String,
    templates: Vec<String>,
    mask: Option<String>,
    #[serde(default, with = "bindings")]
    masks: Vec<(String, String)>,
    #[serde(default)]
    clean_template: bool,
    #[serde(default, with = "bindings")]
    kinds: Vec<(String, String)>,
    #[serde(default)]
    settings: MatchSettings,
    #[serde(default)]
    limits: Vec<Version2Limit>,
    #[serde(default)]
    corrections: Vec<CorrectedPicture>,
    #[serde(default)]
    models: Vec<Arc<Model>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Version2Limit {
    channel: u32,
    from: f64,
    to: f64,
}

impl From<Version2Match> for MatchStep {
    fn from(old: Version2Match) -> Self {
        let Version2Match {
            input,
            templates,
            mask,
            masks,
            clean_template,
            kinds,
            settings,
            corrections,
            models,
            ..
        } = old;
        let on_mean = |Version2Limit { channel, from, to }| Limit {
            column: Column::Mean(channel),
            from,
            to,
        };
        let limits = old.limits.into_iter().map(on_mean).collect();
        Self {
            input,
            templates,
            mask,
            masks,
            clean_template,
            kinds,
            settings,
            limits,
            corrections,
            models,
            ..Self::default()
        }
    }
}

/// Up to version 2, a box without a threshold got its method's usual one and not the automatic one.
pub fn state_the_threshold(settings: &mut MatchSettings) {
    // A lone object is tracked by a rule of its own, unless a score is given.
    if !settings.track
        && let Some(score) = settings.selection().fixed_threshold()
    {
        settings.threshold = Threshold::Score(score);
    }
}

/// What a file of an earlier version calls one of today's keys.
pub fn key_in(version: i64, key: &str) -> &str {
    match (version, key) {
        (1, "pictures") => "frames",
        (1 | 2, "keep") => "limits",
        _ => key,
    }
}
