//! Everything that menus, shortcuts and the help sheet offer.

use std::path::PathBuf;

use eframe::egui::{self, Key, KeyboardShortcut, Modifiers};

use super::Context;
use super::dialogs::Purpose;
use super::view_state::{Compare, Tool};
use crate::project::recipe::SampleRecipe;
use crate::project::{Edit, NewStep};

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    New,
    Ask(Purpose),
    OpenRecent(PathBuf),
    Recover(PathBuf),
    Sample(SampleRecipe),
    Paste,
    Save,
    CopyPicture,
    CopyShellLine,
    CopyOpenCv,
    Quit,
    Undo,
    Redo,
    Add(NewStep),
    ToggleStep,
    MoveUp,
    MoveDown,
    Delete,
    Fit,
    ActualSize,
    ZoomIn,
    ZoomOut,
    Tool(Tool),
    Compare(Compare),
    Play,
    StepFrame(i32),
    RunEveryFrame,
    LightTheme,
    Help,
}

#[allow(clippy::enum_glob_use, reason = "this file is one table of the commands")]
use Command::*;

/// Menus by name, each in groups.
pub const MENUS: [(&str, &[&[Command]]); 4] = [
    (
        "File",
        &[
            &[New, Ask(Purpose::Open), Ask(Purpose::OpenFolder), Ask(Purpose::AddTemplates), Paste],
            &[Save, Ask(Purpose::SaveRecipe)],
            &[
                Ask(Purpose::SaveData),
                Ask(Purpose::SavePicture),
                Ask(Purpose::SaveMatches),
                Ask(Purpose::SaveAllFrames),
            ],
            &[Quit],
        ],
    ),
    (
        "Edit",
        &[
            &[Undo, Redo],
            &[Add(NewStep::Filter), Add(NewStep::Math), Add(NewStep::Orbital)],
            &[ToggleStep, MoveUp, MoveDown, Delete],
            &[CopyPicture, CopyShellLine, CopyOpenCv],
        ],
    ),
    (
        "View",
        &[
            &[Fit, ActualSize, ZoomIn, ZoomOut],
            &[
                Command::Tool(Tool::Template),
                Command::Tool(Tool::Region),
                Command::Tool(Tool::Profile),
                Command::Tool(Tool::Pan),
            ],
            &[
                Command::Compare(Compare::SideBySide),
                Command::Compare(Compare::Overlay),
                Command::Compare(Compare::Wipe),
                Command::Compare(Compare::Methods),
            ],
            &[Play, StepFrame(-1), StepFrame(1)],
            &[RunEveryFrame, LightTheme],
        ],
    ),
    ("Help", &[&[Help]]),
];

impl Command {
    pub fn listed() -> impl Iterator<Item = &'static Self> {
        MENUS.iter().flat_map(|(_, groups)| groups.iter().copied().flatten())
    }

    fn described(&self) -> (&'static str, Option<(Modifiers, Key)>) {
        let (plain, control) = (|key| Some((Modifiers::NONE, key)), |key| Some((Modifiers::COMMAND, key)));
        let shifted = |key| Some((Modifiers::COMMAND | Modifiers::SHIFT, key));
        match self {
            New => ("New", control(Key::N)),
            Recover(_) => ("Recover", None),
            Ask(Purpose::Open) | OpenRecent(_) => ("Open…", control(Key::O)),
            Ask(Purpose::OpenFolder) => ("Open a folder of frames…", shifted(Key::O)),
            Ask(Purpose::AddTemplates) => ("Add templates…", control(Key::T)),
            Ask(Purpose::AddImage) => ("Add an image…", None),
            Ask(Purpose::Mask) => ("Mask from a file…", None),
            Ask(Purpose::Footprint) => ("Footprint from a file…", None),
            Ask(Purpose::Locate) => ("Choose the file…", None),
            Ask(Purpose::SaveRecipe) => ("Save the recipe as…", shifted(Key::S)),
            Ask(Purpose::SaveData) => ("Export the values…", None),
            Ask(Purpose::SavePicture) => ("Export the picture…", None),
            Ask(Purpose::SaveMatches) => ("Export the matches…", control(Key::E)),
            Ask(Purpose::SaveAllFrames) => ("Export all frames' matches…", None),
            Sample(SampleRecipe::Count) => ("Count coins", None),
            Sample(SampleRecipe::Turned) => ("Find turned keys", None),
            Sample(SampleRecipe::Scaled) => ("Find an icon at another size", None),
            Sample(SampleRecipe::Clean) => ("Clean, then count", None),
            Sample(SampleRecipe::Math) => ("Pixel math", None),
            Sample(SampleRecipe::Track) => ("Follow drift", None),
            Sample(SampleRecipe::Orbital) => ("Slice a crystal's orbital", None),
            Paste => ("Paste", control(Key::V)),
            Save => ("Save the recipe", control(Key::S)),
            CopyPicture => ("Copy the picture", None),
            CopyShellLine => ("Copy as command", None),
            CopyOpenCv => ("Copy as OpenCV", None),
            Quit => ("Quit", control(Key::Q)),
            Undo => ("Undo", control(Key::Z)),
            Redo => ("Redo", shifted(Key::Z)),
            Add(NewStep::Filter) => ("Add a filter", None),
            Add(NewStep::Math) => ("Add pixel math", None),
            Add(NewStep::Orbital) => ("Add an orbital", None),
            ToggleStep => ("Switch the step on or off", plain(Key::E)),
            MoveUp => ("Move the step up", control(Key::ArrowUp)),
            MoveDown => ("Move the step down", control(Key::ArrowDown)),
            Delete => ("Delete the step", plain(Key::Delete)),
            Fit => ("Fit", plain(Key::F)),
            ActualSize => ("Actual size", plain(Key::Num1)),
            ZoomIn => ("Zoom in", plain(Key::Plus)),
            ZoomOut => ("Zoom out", plain(Key::Minus)),
            Command::Tool(Tool::Template) => ("Template box", plain(Key::B)),
            Command::Tool(Tool::Region) => ("Search region", plain(Key::R)),
            Command::Tool(Tool::Profile) => ("Line profile", plain(Key::L)),
            Command::Tool(Tool::Pan) => ("Pan", plain(Key::H)),
            Command::Compare(Compare::SideBySide) => ("Side by side", plain(Key::S)),
            Command::Compare(Compare::Overlay) => ("Overlay", plain(Key::O)),
            Command::Compare(Compare::Wipe) => ("Wipe", plain(Key::W)),
            Command::Compare(Compare::Methods) => ("All six methods", plain(Key::G)),
            Play => ("Play or pause", plain(Key::P)),
            StepFrame(..0) => ("Previous frame", plain(Key::Comma)),
            StepFrame(_) => ("Next frame", plain(Key::Period)),
            RunEveryFrame => ("Run every frame", None),
            LightTheme => ("Light theme", None),
            Help => ("Keys and gestures", plain(Key::F1)),
        }
    }

    pub fn label(&self) -> &'static str {
        self.described().0
    }

    pub fn shortcut(&self) -> Option<KeyboardShortcut> {
        self.described().1.map(|(modifiers, key)| KeyboardShortcut::new(modifiers, key))
    }

    pub fn is_enabled(&self, context: &Context<'_>) -> bool {
        let has_frames = context.results.frame().is_some();
        match self {
            Undo => context.project.can_undo(),
            Redo => context.project.can_redo(),
            Play | StepFrame(_) => has_frames,
            Ask(Purpose::SaveAllFrames) => has_frames && context.matching().is_some(),
            Ask(Purpose::SaveMatches)
            | CopyOpenCv
            | Command::Tool(Tool::Region)
            | Command::Compare(Compare::Methods) => context.matching().is_some(),
            ToggleStep => context.selected().is_some_and(|step| step.off || step.action.main_input().is_some()),
            Ask(Purpose::SaveData | Purpose::AddTemplates)
            | CopyShellLine
            | Add(NewStep::Filter | NewStep::Math)
            | MoveUp
            | MoveDown
            | Delete => context.selected().is_some(),
            _ => true,
        }
    }

    /// False for a command that is no switch.
    pub fn is_on(&self, context: &Context<'_>) -> bool {
        match self {
            Command::Tool(tool) => context.view.tool == *tool,
            Command::Compare(compare) => context.view.compare == *compare,
            RunEveryFrame => context.view.runs_every_frame,
            LightTheme => context.settings().light,
            _ => false,
        }
    }

    /// For a command that changes the project, with the step that is now in hand.
    pub fn edit(&self, context: &Context<'_>) -> Option<Edit> {
        let step = context.selected().map(|step| step.name.clone());
        match self {
            Undo => Some(Edit::Undo),
            Redo => Some(Edit::Redo),
            &Add(kind) => Some(Edit::Add { beside: step, kind }),
            ToggleStep => step.map(Edit::Toggle),
            MoveUp => step.map(Edit::MoveUp),
            MoveDown => step.map(Edit::MoveDown),
            Delete => step.map(Edit::Remove),
            _ => None,
        }
    }
}

pub fn read_shortcuts(egui: &egui::Context, context: &Context<'_>) {
    let is_typing = egui.text_edit_focused();
    let works_now = |command: &&Command| {
        (!is_typing || matches!(command, New | Ask(_) | Save | Quit)) && command.is_enabled(context)
    };
    let listed = Command::listed()
        .filter(|command| **command != Paste)
        .filter_map(|command| Some((command.shortcut()?, command)));
    let others = [(Key::Questionmark, &Help), (Key::Equals, &ZoomIn)];
    let others = others.map(|(key, command)| (KeyboardShortcut::new(Modifiers::NONE, key), command));
    let mut usable: Vec<_> = listed.chain(others).filter(|(_, command)| works_now(command)).collect();
    // egui lets Ctrl+Z stand for Ctrl+Shift+Z, so the longer ones are tried first.
    usable.sort_by_key(|(shortcut, _)| !shortcut.modifiers.shift);
    for (shortcut, command) in usable {
        for _ in 0..egui.input_mut(|input| input.count_and_consume_key(shortcut.modifiers, shortcut.logical_key)) {
            context.send(command.clone());
        }
    }
}
