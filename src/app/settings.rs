//! The theme and the recent files.

use std::path::{Path, PathBuf};

use eframe::egui::ThemePreference;
use serde::{Deserialize, Serialize};

use crate::formats::text::Kind;
use crate::formats::{Guard, atomic};
use crate::{Error, Result};

const VERSION: u32 = 1;
const RECENT_FILES: usize = 10;
const SETTINGS: Kind = Kind { name: "a settings file", most_mebibytes: 1 };

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    version: u32,
    pub light: bool,
    pub recent: Vec<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { version: VERSION, light: false, recent: Vec::new() }
    }
}

impl Settings {
    pub fn open(path: &Path) -> Result<Self> {
        let attempt = || {
            let settings: Self = toml::from_slice(&SETTINGS.open(path)?)
                .map_err(|cause| Error::file(cause.message()).caused_by(cause))?;
            if settings.version > VERSION {
                return Err(Error::file(format!("it is of version {}, from a newer Matchlight.", settings.version)));
            }
            Ok(settings)
        };
        attempt().map_err(|error| error.reading(path))
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let text = toml::to_string(self).map_err(|cause| Error::file(cause.to_string()).caused_by(cause))?;
        atomic::write_text(&Guard::default().claim(path)?, &text)
    }

    pub fn theme(&self) -> ThemePreference {
        if self.light { ThemePreference::Light } else { ThemePreference::Dark }
    }

    pub fn remember(&mut self, path: &Path) {
        self.recent.retain(|known| known != path);
        self.recent.splice(..0, path.to_str().map(PathBuf::from));
        self.recent.truncate(RECENT_FILES);
    }
}
