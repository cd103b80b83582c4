//! Recipes of earlier format versions.
//!
//! Version 1 lists its pictures as `frames`, which are paths only, and has no reference. Its steps read as they are.

use std::path::PathBuf;

use serde::Deserialize;

use super::toml_text::Outline;
use crate::project::Source;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Version1 {
    scene: Option<String>,
    #[serde(default)]
    frames: Vec<PathBuf>,
    #[serde(default)]
    step: Vec<toml::Table>,
}

impl From<Version1> for Outline {
    fn from(Version1 { scene, frames, step }: Version1) -> Self {
        Self { scene, pictures: frames.into_iter().map(Source::path).collect(), step, ..Self::default() }
    }
}

/// What a file of this version calls one of today's keys.
pub fn key_in(version: i64, key: &str) -> &str {
    if (version, key) == (1, "pictures") { "frames" } else { key }
}
