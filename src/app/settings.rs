//! The theme, the adapter, the recent files and how the window was left. Any key may be missing.

use std::path::{Path, PathBuf};

use eframe::egui::ThemePreference;
use matchlight_core::formats::text::Kind;
use matchlight_core::formats::{Guard, atomic};
use serde::{Deserialize, Serialize};

use super::view_state::{Compare, Tab};
use crate::{Error, Result};

const VERSION: u32 = 1;
const RECENT_FILES: usize = 10;
const SETTINGS: Kind = Kind {
    name: "a settings file",
    most_mebibytes: 1,
};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    version: u32,
    pub light: bool,
    /// The adapter's label. Without one, the best adapter is used.
    pub adapter: Option<String>,
    pub recent: Vec<PathBuf>,
    pub compare: Compare,
    pub tab: Tab,
    pub layout: Layout,
    pub frame: Option<ShownFrame>,
}

/// The panels' sizes, in points.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Layout {
    pub window: [f32; 2],
    pub is_maximised: bool,
    pub side_width: f32,
    /// The height of the lower panel, while it has the pictures.
    pub strip_height: f32,
    pub dock_height: f32,
    pub is_side_folded: bool,
    pub is_dock_folded: bool,
}

impl Default for Layout {
    fn default() -> Self {
        Self {
            window: [1280.0, 800.0],
            is_maximised: false,
            side_width: 260.0,
            strip_height: 110.0,
            dock_height: 250.0,
            is_side_folded: false,
            is_dock_folded: false,
        }
    }
}

/// The file and page of the frame that was on show.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ShownFrame {
    pub path: String,
    pub page: u32,
}

impl Default for Settings {
    fn default() -> Self {
        let (light, adapter, recent, tab, layout, frame) = Default::default();
        Self {
            version: VERSION,
            light,
            adapter,
            recent,
            compare: Compare::SideBySide,
            tab,
            layout,
            frame,
        }
    }
}

impl Settings {
    pub fn open(path: &Path) -> Result<Self> {
        let attempt = || {
            let settings: Self = toml::from_str(&SETTINGS.open(path)?.exact()?)
                .map_err(|cause| Error::file(cause.message()).caused_by(cause))?;
            if settings.version > VERSION {
                return Err(Error::file(format!(
                    "it is of version {}, from a newer Matchlight.",
                    settings.version
                )));
            }
            let Layout {
                window: [width, height],
                side_width,
                strip_height,
                dock_height,
                ..
            } = settings.layout;
            let is_enabled = [width, height, side_width, strip_height, dock_height]
                .iter()
                .all(|size| (1.0..=16_384.0).contains(size));
            Ok(if is_enabled {
                settings
            } else {
                Self {
                    layout: Layout::default(),
                    ..settings
                }
            })
        };
        attempt().map_err(|error| error.reading(path))
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let text = toml::to_string(self).map_err(|cause| Error::file(cause.to_string()).caused_by(cause))?;
        atomic::write_text(&Guard::default().claim(path)?, &text)
    }

    pub fn theme(&self) -> ThemePreference {
        if self.light {
            ThemePreference::Light
        } else {
            ThemePreference::Dark
        }
    }

    pub fn remember(&mut self, path: &Path) {
        self.recent.retain(|known| known != path);
        self.recent.splice(..0, path.to_str().map(PathBuf::from));
        self.recent.truncate(RECENT_FILES);
    }
}
