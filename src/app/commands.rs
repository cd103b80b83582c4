//! Everything that menus, shortcuts and the help sheet offer.

use std::path::PathBuf;

use eframe::egui::{self, Key, KeyboardShortcut, Modifiers};

use super::App;
use super::dialogs::Purpose;
use super::intake::Role;
use super::viewer::{Compare, Tool};
use crate::recipe::{Action, Recipe, SampleRecipe};
use crate::{FilterSettings, Result};

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Ask(Purpose),
    OpenRecent(PathBuf),
    Sample(SampleRecipe),
    Paste,
    Save,
    CopyPicture,
    CopyShellLine,
    CopyOpenCv,
    Quit,
    Undo,
    Redo,
    AddFilter,
    AddMath,
    AddOrbital,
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
    /// Takes back the last drop, and uses the recipe that its other reading gives.
    Swap(Box<Recipe>),
}

#[allow(clippy::enum_glob_use, reason = "this file is one table of the commands")]
use Command::*;

/// Menus by name, each in groups.
pub const MENUS: [(&str, &[&[Command]]); 4] = [
    (
        "File",
        &[
            &[Ask(Purpose::Open), Ask(Purpose::OpenFolder), Ask(Purpose::AddTemplates), Paste],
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
            &[AddFilter, AddMath, AddOrbital],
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
            AddFilter => ("Add a filter", None),
            AddMath => ("Add pixel math", None),
            AddOrbital => ("Add an orbital", None),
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
            Swap(_) => ("Swap", None),
        }
    }

    pub fn label(&self) -> &'static str {
        self.described().0
    }

    pub fn shortcut(&self) -> Option<KeyboardShortcut> {
        self.described().1.map(|(modifiers, key)| KeyboardShortcut::new(modifiers, key))
    }
}

impl App {
    pub(super) fn is_enabled(&self, command: &Command) -> bool {
        match command {
            Undo => self.document.can_undo(),
            Redo => self.document.can_redo(),
            Play | StepFrame(_) => self.timeline.frame().is_some(),
            Ask(Purpose::SaveAllFrames) => self.timeline.frame().is_some() && self.document.matching().is_some(),
            Ask(Purpose::SaveMatches)
            | CopyOpenCv
            | Command::Tool(Tool::Region)
            | Command::Compare(Compare::Methods) => self.document.matching().is_some(),
            ToggleStep => self.document.selected().is_some_and(|step| step.action.main_input().is_some()),
            Ask(Purpose::SaveData | Purpose::AddTemplates)
            | CopyShellLine
            | AddFilter
            | AddMath
            | MoveUp
            | MoveDown
            | Delete => self.document.selected().is_some(),
            _ => true,
        }
    }

    /// `None` for a command that is no switch.
    pub(super) fn is_on(&self, command: &Command) -> Option<bool> {
        match command {
            Command::Tool(tool) => Some(self.viewer.tool == *tool),
            Command::Compare(compare) => Some(self.viewer.compare == *compare),
            RunEveryFrame => Some(self.runs_every_frame),
            LightTheme => Some(self.store.settings.light),
            _ => None,
        }
    }

    pub(super) fn read_shortcuts(&mut self, context: &egui::Context) {
        let is_typing = context.text_edit_focused();
        let mut usable: Vec<_> = Command::listed()
            .filter(|command| self.is_enabled(command) && **command != Paste)
            .filter_map(|command| Some((command.shortcut()?, command)))
            .collect();
        usable.extend(
            [(Key::Questionmark, &Help), (Key::Equals, &ZoomIn)]
                .map(|(key, command)| (KeyboardShortcut::new(Modifiers::NONE, key), command)),
        );
        // egui lets Ctrl+Z stand for Ctrl+Shift+Z, so the longer ones are tried first.
        usable.sort_by_key(|(shortcut, _)| !shortcut.modifiers.shift);
        for (shortcut, command) in usable {
            if (!is_typing || matches!(command, Ask(_) | Save | Quit))
                && context.input_mut(|input| input.consume_shortcut(&shortcut))
            {
                self.pending.push(command.clone());
            }
        }
    }

    pub(super) fn run_pending(&mut self, context: &egui::Context) {
        for command in std::mem::take(&mut self.pending) {
            self.report(|app| app.run(command, context));
            self.graphics.keep_busy();
        }
    }

    fn run(&mut self, command: Command, context: &egui::Context) -> Result<()> {
        match command {
            Ask(purpose) => self.dialogs.ask(purpose, context),
            OpenRecent(path) => self.open(vec![path], Role::SceneFirst),
            Sample(sample) => self.start_on(sample.recipe(), None),
            Paste => context.send_viewport_cmd(egui::ViewportCommand::RequestPaste),
            Save => match self.document.path.clone() {
                Some(path) => self.save_recipe(path)?,
                None => self.dialogs.ask(Purpose::SaveRecipe, context),
            },
            CopyPicture => self.exports.capture(None),
            CopyShellLine => self.copy_command(context)?,
            CopyOpenCv => self.copy_opencv(context)?,
            Quit => context.send_viewport_cmd(egui::ViewportCommand::Close),
            Undo => self.document.undo(),
            Redo => self.document.redo(),
            AddFilter | AddMath | AddOrbital | ToggleStep | MoveUp | MoveDown | Delete => self.edit_steps(&command)?,
            Fit => self.viewer.camera.is_fitted = true,
            ActualSize => self.viewer.camera.set_zoom(f64::from(context.pixels_per_point()).recip()),
            ZoomIn => self.viewer.camera.set_zoom(self.viewer.camera.zoom * 2.0),
            ZoomOut => self.viewer.camera.set_zoom(self.viewer.camera.zoom / 2.0),
            Command::Tool(tool) => self.viewer.tool = tool,
            Command::Compare(compare) => self.viewer.compare = compare,
            Play => self.timeline.is_playing ^= true,
            StepFrame(step) => self.timeline.step(step),
            RunEveryFrame => self.runs_every_frame ^= true,
            LightTheme => self.store.settings.light ^= true,
            Help => self.shows_help ^= true,
            Swap(recipe) => self.document.replace(*recipe, self.document.path.clone()),
        }
        Ok(())
    }

    fn edit_steps(&mut self, command: &Command) -> Result<()> {
        let selected = self.document.selected().map(|step| step.name.clone()).unwrap_or_default();
        let recipe = &mut self.document.recipe;
        let index = recipe.position(&selected).unwrap_or(0);
        // A new step cleans the step in hand or, from a match or its template, the picture that is searched.
        let input = match recipe.matching(&selected) {
            Some(step) => step.input.clone(),
            None if recipe.is_template(&selected) => recipe.cleaned_scene().unwrap_or_default(),
            None => selected.clone(),
        };
        let chosen = match command {
            AddFilter => recipe.splice(
                &input,
                "filter",
                Action::Filter { input: input.clone(), footprint: None, settings: FilterSettings::default() },
            ),
            AddMath => recipe.splice(
                &input,
                "math",
                Action::Math { expression: "a".into(), inputs: vec![("a".into(), input.clone())] },
            ),
            AddOrbital => recipe.push("orbital", SampleRecipe::Orbital.recipe().steps.swap_remove(0).action),
            MoveUp => index.checked_sub(1).map_or(Ok(()), |above| recipe.swap_with_next(above)).map(|()| selected)?,
            MoveDown => recipe.swap_with_next(index).map(|()| selected)?,
            Delete => {
                recipe.remove(&selected);
                selected
            }
            _ => {
                recipe.steps.iter_mut().filter(|step| step.name == selected).for_each(|step| step.off ^= true);
                selected
            }
        };
        self.document.select(&chosen);
        Ok(())
    }
}
