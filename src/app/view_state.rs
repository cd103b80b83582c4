//! What the user is looking at, and with which tool. None of it is in the recipe, or undone.

use std::collections::HashMap;
use std::path::PathBuf;

use glam::DVec2;
use matchlight_engine::project::Frame;
use matchlight_ops::orbital::surface::Orbit;
use matchlight_ops::view::Style;
use serde::{Deserialize, Serialize};

use super::ordering::Order;
use super::settings::{Settings, ShownFrame};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tool {
    #[default]
    Template,
    Add,
    Remove,
    LeaveOut,
    Zone,
    Region,
    Profile,
    Pan,
}

/// How the picture is shown with its heatmap, its input or the reference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Compare {
    #[default]
    Alone,
    SideBySide,
    Overlay,
    Wipe,
    Difference,
    Methods,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, strum::IntoStaticStr, strum::VariantArray)]
#[serde(rename_all = "kebab-case")]
pub enum Tab {
    #[default]
    Pictures,
    Counts,
    Matches,
    Review,
    Zones,
    Classes,
    Motion,
    Levels,
    Plots,
    Timing,
}

/// What lies over the whole window.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sheet {
    Help,
    Selftest,
    Palette,
    Samples,
    Filters,
    Export,
}

/// What was clicked last, and so what Delete is meant for.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Picked {
    #[default]
    Nothing,
    Step,
    Picture,
    Match,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum What {
    #[default]
    Counts,
    Objects,
    Tracks,
    Figure,
    Labels,
    Regions,
    Values,
}

/// What the Export sheet is set to.
#[derive(Clone, Default, PartialEq)]
#[expect(clippy::struct_excessive_bools, reason = "each is a switch")]
pub struct ExportChoice {
    pub what: What,
    pub is_of_all: bool,
    pub has_ranges: bool,
    pub has_rejected: bool,
    pub is_svg: bool,
    /// Without one, a small picture is enlarged.
    pub zoom: Option<u32>,
    pub numbers: bool,
    pub has_heatmap: bool,
    pub colour_bar: bool,
    pub scale_bar: bool,
}

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr, strum::VariantArray)]
pub enum ZoneShape {
    Rectangle,
    Ellipse,
    Polygon,
    Wells,
}

/// What a drag with the Zone tool adds.
#[derive(Clone, Copy, PartialEq)]
pub struct ZoneDrawing {
    pub shape: ZoneShape,
    /// Columns and rows.
    pub wells: [u32; 2],
    pub is_for_one_picture: bool,
}

/// What outlasts a document.
#[expect(clippy::struct_excessive_bools, reason = "each is a switch")]
pub struct Preferences {
    pub tool: Tool,
    pub compare: Compare,
    pub tab: Tab,
    pub order: Order,
    pub runs_every_frame: bool,
    pub hides_panels: bool,
    pub hides_surface: bool,
    /// The size of the filters in the gallery.
    pub filter_size: u32,
    pub shows_boxes: bool,
    pub shows_numbers: bool,
    pub zone_drawing: ZoneDrawing,
    pub export: ExportChoice,
}

impl Default for Preferences {
    fn default() -> Self {
        let (tool, compare, tab, order) = Default::default();
        Self {
            tool,
            compare,
            tab,
            order,
            shows_boxes: false,
            shows_numbers: false,
            zone_drawing: ZoneDrawing {
                shape: ZoneShape::Rectangle,
                wells: [3, 2],
                is_for_one_picture: false,
            },
            export: ExportChoice {
                is_of_all: true,
                ..ExportChoice::default()
            },
            runs_every_frame: false,
            hides_panels: false,
            hides_surface: false,
            filter_size: 7,
        }
    }
}

#[derive(Default)]
pub struct ViewState {
    pub preferences: Preferences,
    /// The step in hand. Without one, the last.
    pub selected: Option<String>,
    /// The place of the chosen match in the list.
    pub chosen: Option<usize>,
    /// The kind that a click adds.
    pub kind: usize,
    /// The place among the doubts of the one that is asked about.
    pub in_review: usize,
    /// The view has yet to go to it.
    pub follows_review: bool,
    pub picked: Picked,
    pub line: Option<[DVec2; 2]>,
    /// By step, where the user has changed them.
    pub styles: HashMap<String, Style>,
    /// Without one, the recipe's own scene.
    pub frame: Option<Frame>,
    /// Which pictures are listed.
    pub search: String,
    /// The wipe's distance from the middle, as a share of the picture's width.
    pub wipe: f32,
    /// The camera of the 3D view.
    pub orbit: Orbit,
    /// Whether the contrast is set from the picture. Unless the user has said, that of a dim one is.
    pub raises_contrast: Option<bool>,
    /// The count that each picture had when it was last on show, by its file and page.
    pub seen_counts: HashMap<(PathBuf, u32), usize>,
    pub is_flipped: bool,
    pub is_playing: bool,
    pub sheet: Option<Sheet>,
}

pub enum ViewChange {
    Select(String),
    Choose(Option<usize>),
    Kind(usize),
    Review(usize),
    Tab(Tab),
    Line([DVec2; 2]),
    /// Sets a step's look, or with `None` goes back to its usual one.
    Style(String, Option<Style>),
    Frame(Frame),
    Wipe(f32),
    Orbit(Orbit),
    Pick(Picked),
    Order(Order),
    Search(String),
    FilterSize(u32),
    Export(ExportChoice),
    ZoneDrawing(ZoneDrawing),
    CloseSheet,
}

impl ViewState {
    pub fn restored(settings: &Settings) -> Self {
        let preferences = Preferences {
            compare: settings.compare,
            tab: settings.tab,
            ..Preferences::default()
        };
        let frame = settings
            .frame
            .as_ref()
            .map(|place| Frame::of_file(place.path.clone().into(), place.page));
        Self {
            preferences,
            frame,
            ..Self::default()
        }
    }

    /// What comes back after a restart.
    pub fn note_in(&self, settings: &mut Settings) {
        settings.compare = self.preferences.compare;
        settings.tab = self.preferences.tab;
        let place = |frame: &Frame| {
            Some(ShownFrame {
                path: frame.path.to_str()?.into(),
                page: frame.page,
            })
        };
        settings.frame = self.frame.as_ref().and_then(place);
    }

    /// Leaving the zones' tab puts their tool away, so that no stray drag adds one.
    fn show_tab(&mut self, tab: Tab) {
        self.preferences.tab = tab;
        if tab != Tab::Zones && self.preferences.tool == Tool::Zone {
            self.preferences.tool = Tool::Template;
        }
    }

    pub fn apply(&mut self, change: ViewChange) {
        match change {
            ViewChange::Select(step) => {
                self.selected = Some(step);
                self.picked = Picked::Step;
            }
            ViewChange::Choose(index) => {
                self.chosen = index;
                self.picked = if index.is_some() {
                    Picked::Match
                } else {
                    Picked::Nothing
                };
            }
            ViewChange::Kind(kind) => self.kind = kind,
            ViewChange::Review(place) => {
                (self.in_review, self.follows_review) = (place, true);
                self.apply(ViewChange::Choose(None));
            }
            ViewChange::Tab(tab) => {
                self.show_tab(tab);
                if tab == Tab::Review {
                    self.apply(ViewChange::Review(0));
                }
            }
            ViewChange::Line(line) => self.line = Some(line),
            ViewChange::Style(step, Some(style)) => drop(self.styles.insert(step, style)),
            ViewChange::Style(step, None) => drop(self.styles.remove(&step)),
            ViewChange::Frame(frame) => {
                self.frame = Some(frame);
                (self.chosen, self.in_review) = (None, 0);
            }
            ViewChange::Wipe(share) => self.wipe = share,
            ViewChange::Orbit(orbit) => self.orbit = orbit,
            ViewChange::Pick(picked) => self.picked = picked,
            ViewChange::Order(order) => self.preferences.order = order,
            ViewChange::Search(search) => self.search = search,
            ViewChange::FilterSize(size) => self.preferences.filter_size = size,
            ViewChange::Export(choice) => self.preferences.export = choice,
            ViewChange::ZoneDrawing(drawing) => self.preferences.zone_drawing = drawing,
            ViewChange::CloseSheet => self.sheet = None,
        }
    }

    /// Resets the view for another document.
    pub fn start_over(&mut self) {
        *self = Self {
            preferences: std::mem::take(&mut self.preferences),
            ..Self::default()
        };
        // The new recipe may have no match to give a region or a correction to.
        if !matches!(self.preferences.tool, Tool::Profile | Tool::Pan) {
            self.preferences.tool = Tool::Template;
        }
    }
}
