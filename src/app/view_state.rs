//! What the user is looking at, and with which tool. None of it is saved or undone.

use std::collections::HashMap;

use glam::DVec2;

use crate::ops::view::Style;
use crate::project::Frame;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tool {
    #[default]
    Template,
    Region,
    Profile,
    Pan,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Compare {
    #[default]
    SideBySide,
    Overlay,
    Wipe,
    Methods,
}

#[derive(Clone, Copy, Default, PartialEq, strum::Display, strum::VariantArray)]
pub enum Tab {
    #[default]
    Matches,
    Frames,
    Histogram,
    Profile,
    Timing,
}

#[derive(Default)]
pub struct ViewState {
    /// The step in hand. Without one, the last.
    pub selected: Option<String>,
    pub tool: Tool,
    pub compare: Compare,
    pub tab: Tab,
    /// The place of the chosen match in the list.
    pub chosen: usize,
    pub line: Option<[DVec2; 2]>,
    /// By step, where the user has changed them.
    pub styles: HashMap<String, Style>,
    /// Without one, the recipe's own scene.
    pub frame: Option<Frame>,
    pub is_playing: bool,
    pub runs_every_frame: bool,
    pub shows_help: bool,
}

pub enum ViewChange {
    Select(String),
    Choose(usize),
    Tab(Tab),
    Line([DVec2; 2]),
    /// `None` goes back to the step's usual look.
    Style(String, Option<Style>),
    Frame(Frame),
}

impl ViewState {
    pub fn apply(&mut self, change: ViewChange) {
        match change {
            ViewChange::Select(step) => self.selected = Some(step),
            ViewChange::Choose(index) => self.chosen = index,
            ViewChange::Tab(tab) => self.tab = tab,
            ViewChange::Line(line) => self.line = Some(line),
            ViewChange::Style(step, Some(style)) => drop(self.styles.insert(step, style)),
            ViewChange::Style(step, None) => drop(self.styles.remove(&step)),
            ViewChange::Frame(frame) => self.frame = Some(frame),
        }
    }

    /// For another scene.
    pub fn start_over(&mut self) {
        let Self { tool, compare, tab, runs_every_frame, shows_help, .. } = *self;
        // The new recipe may have no match to give a region to.
        let tool = if tool == Tool::Region { Tool::Template } else { tool };
        *self = Self { tool, compare, tab, runs_every_frame, shows_help, ..Self::default() };
    }
}
