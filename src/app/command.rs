//! Everything that menus, shortcuts, the palette and the help sheet offer.

use std::path::PathBuf;

use eframe::egui::{Key, KeyboardShortcut, Modifiers};
use matchlight_core::formats::report::Rows;
use matchlight_engine::project::recipe::{Pinned, SampleRecipe};
use matchlight_engine::project::{Change, Edit, NewStep};
use matchlight_engine::steps::{Action, MatchStep};

use super::Context;
use super::dialogs::Purpose;
use super::view_state::{Compare, Sheet, Tab, Tool, What};

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    New,
    Ask(Purpose),
    Show(Sheet),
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
    Align,
    ToggleStep,
    MoveUp,
    MoveDown,
    DeleteStep,
    /// Whatever was clicked last.
    Delete,
    UseAsTemplate,
    RemovePicture,
    Learn,
    /// Switches to the objects method, or back.
    FindObjects,
    Review,
    /// Whether the chosen match, or the one in review, is one of the things.
    Judge(bool),
    ClearCorrections,
    /// Freezes the picture's objects and goes to the next, or reopens it.
    Done,
    /// Follows all matches through the frames, or else one.
    Track(bool),
    ShowTab(Tab),
    Export(What),
    ShowBoxes,
    ShowNumbers,
    Contrast,
    PinPicture,
    PinStep,
    Unpin,
    Fit,
    ActualSize,
    ZoomIn,
    ZoomOut,
    Use(Tool),
    View(Compare),
    Flip,
    Surface,
    StepBand(i32),
    StepPicture(i32),
    /// Goes to a picture, by its place in the strip.
    GoTo(usize),
    StepMatch(i32),
    Play,
    StepFrame(i32),
    StopCounting,
    StopTrials,
    RunEveryFrame,
    HidePanels,
    FoldSide,
    FoldDock,
    LightTheme,
    /// Uses this adapter from the next start on, or without a label the best one.
    UseAdapter(Option<String>),
}

#[allow(clippy::enum_glob_use, reason = "this file is one table of the commands")]
use Command::*;

/// Menus by name, each in groups.
pub const MENUS: [(&str, &[&[Command]]); 5] = [
    (
        "File",
        &[
            &[
                New,
                Ask(Purpose::Open),
                Ask(Purpose::OpenFolder),
                Ask(Purpose::AddTemplates),
                Paste,
                Show(Sheet::Samples),
            ],
            &[Save, Ask(Purpose::SaveRecipe)],
            &[Show(Sheet::Export)],
            &[Quit],
        ],
    ),
    (
        "Edit",
        &[
            &[Undo, Redo],
            &[Show(Sheet::Filters), ToggleStep, MoveUp, MoveDown, DeleteStep],
            &[
                FindObjects,
                Learn,
                Review,
                Judge(true),
                Judge(false),
                ClearCorrections,
                Done,
            ],
            &[UseAsTemplate, RemovePicture],
            &[PinPicture, PinStep, Unpin],
            &[CopyPicture, CopyShellLine, CopyOpenCv],
        ],
    ),
    (
        "View",
        &[
            &[Fit, ActualSize, ZoomIn, ZoomOut],
            &[
                View(Compare::Alone),
                View(Compare::SideBySide),
                View(Compare::Overlay),
                View(Compare::Wipe),
                View(Compare::Difference),
                View(Compare::Methods),
                Flip,
                Surface,
            ],
            &[ShowBoxes, ShowNumbers, Contrast],
            &[HidePanels, FoldSide, FoldDock],
            &[RunEveryFrame, LightTheme],
        ],
    ),
    (
        "Go",
        &[
            &[StepPicture(-1), StepPicture(1)],
            &[StepMatch(-1), StepMatch(1)],
            &[StepFrame(-1), StepFrame(1), Play],
            &[StepBand(-1), StepBand(1)],
            &[StopCounting],
        ],
    ),
    (
        "Help",
        &[&[Show(Sheet::Palette), Show(Sheet::Help)], &[Show(Sheet::Selftest)]],
    ),
];

/// These commands have buttons elsewhere.
const OUTSIDE_MENUS: &[Command] = &[
    Use(Tool::Template),
    Use(Tool::Add),
    Use(Tool::Remove),
    Use(Tool::LeaveOut),
    Use(Tool::Zone),
    Use(Tool::Region),
    Use(Tool::Profile),
    Use(Tool::Pan),
    Add(NewStep::Math),
    Align,
    Add(NewStep::Background),
    Add(NewStep::Blobs),
    Ask(Purpose::AddKernel),
    Ask(Purpose::AddImage),
    Add(NewStep::Orbital),
    Track(false),
    Track(true),
    ShowTab(Tab::Matches),
    ShowTab(Tab::Classes),
    ShowTab(Tab::Timing),
    Export(What::Figure),
    Ask(Purpose::ALL_COUNTS),
    Ask(Purpose::OBJECTS),
    Ask(Purpose::ALL_OBJECTS),
    Ask(Purpose::TRACKS),
    Ask(Purpose::SaveLabels),
    Ask(Purpose::SaveRois),
    Ask(Purpose::SaveData),
    Ask(Purpose::SaveSurface),
    Ask(Purpose::SaveProfile),
];

fn sample_name(sample: SampleRecipe) -> &'static str {
    match sample {
        SampleRecipe::Count => "Count coins",
        SampleRecipe::Learn => "Learn from three boxes",
        SampleRecipe::Collection => "Count nuclei in two pictures",
        SampleRecipe::Angles => "Find nuclei at any angle",
        SampleRecipe::Sizes => "Find coins of every size",
        SampleRecipe::Galaxies => "Count galaxies",
        SampleRecipe::Clean => "Clean, then count",
        SampleRecipe::Track => "Follow drift",
        SampleRecipe::Math => "Pixel math",
        SampleRecipe::Turned => "Find turned keys",
        SampleRecipe::Scaled => "Find an icon at another size",
        SampleRecipe::Differences => "Check a circuit board",
        SampleRecipe::Orbital => "Slice a crystal's orbital",
    }
}

type Shortcut = (Modifiers, Key);

fn plain(key: Key) -> Shortcut {
    (Modifiers::NONE, key)
}

fn control(key: Key) -> Shortcut {
    (Modifiers::COMMAND, key)
}

fn shifted(key: Key) -> Shortcut {
    (Modifiers::COMMAND | Modifiers::SHIFT, key)
}

impl Command {
    pub fn listed() -> impl Iterator<Item = &'static Self> {
        MENUS
            .iter()
            .flat_map(|(_, groups)| groups.iter().copied().flatten())
            .chain(OUTSIDE_MENUS)
    }

    #[expect(clippy::too_many_lines, reason = "it is a table")]
    fn described(&self) -> (&'static str, Option<Shortcut>) {
        match self {
            New => ("New", Some(control(Key::N))),
            Recover(_) => ("Recover", None),
            Ask(Purpose::Open) | OpenRecent(_) => ("Open…", Some(control(Key::O))),
            Ask(Purpose::OpenFolder) => ("Open a folder…", Some(shifted(Key::O))),
            Ask(Purpose::AddTemplates) => ("Add examples from files…", Some(control(Key::T))),
            Ask(Purpose::AddImage) => ("Add an image…", None),
            Ask(Purpose::AddKernel) => ("Add a kernel from a file…", None),
            Ask(Purpose::Mask(_)) => ("Mask from a file…", None),
            Ask(Purpose::Footprint) => ("Footprint from a file…", None),
            Ask(Purpose::Kernel) => ("Choose the kernel…", None),
            Ask(Purpose::Locate) => ("Choose the file…", None),
            Ask(Purpose::SaveRecipe) => ("Save the recipe as…", Some(shifted(Key::S))),
            Ask(Purpose::SaveData) => ("Export the values…", None),
            Ask(Purpose::SaveStack) => ("Export all frames' values…", None),
            Ask(Purpose::SaveSurface) => ("Export the 3D view…", None),
            Ask(Purpose::SaveProfile) => ("Export the line profile…", None),
            Ask(Purpose::SavePicture) => ("Save the picture…", None),
            Ask(Purpose::SaveSvg) => ("Save the figure…", None),
            Ask(Purpose::SaveEach(_)) => ("Choose a folder for the files…", None),
            Ask(Purpose::SaveTable {
                rows: Rows::Counts | Rows::CountsAndRanges,
                ..
            }) => ("Export the counts…", Some(shifted(Key::E))),
            Ask(Purpose::SaveTable { rows: Rows::Tracks, .. }) => ("Export a summary of the tracks…", None),
            Ask(Purpose::SaveTable { is_of_all: false, .. }) => ("Export the matches…", None),
            Ask(Purpose::SaveTable { .. }) => ("Export all pictures' matches…", None),
            Ask(Purpose::SaveLabels) => ("Export a label image…", None),
            Ask(Purpose::SaveRois) => ("Export regions for ImageJ or QuPath…", None),
            Show(Sheet::Export) => ("Export…", Some(control(Key::E))),
            Export(_) => ("Export the picture as a figure…", None),
            Done => ("Done with this picture, or reopen it", Some(control(Key::Enter))),
            Track(false) => ("Track one object", None),
            Track(true) => ("Track them all", None),
            ShowTab(Tab::Classes) => ("Sort into classes by a histogram", None),
            ShowTab(Tab::Timing) => ("Show the timing", None),
            ShowTab(_) => ("Measure sizes and brightness", None),
            ShowBoxes => ("Show boxes", Some((Modifiers::SHIFT, Key::B))),
            ShowNumbers => ("Show numbers", Some((Modifiers::SHIFT, Key::N))),
            Contrast => ("Set the contrast from the picture", Some(plain(Key::J))),
            Show(Sheet::Samples) => ("Samples…", None),
            Show(Sheet::Filters) => ("Add a step…", Some(plain(Key::A))),
            Show(Sheet::Palette) => ("Commands…", Some(control(Key::K))),
            Show(Sheet::Help) => ("Keys and gestures", Some(plain(Key::F1))),
            Show(Sheet::Selftest) => ("Self-test…", None),
            UseAdapter(_) => ("Adapter", None),
            &Sample(sample) => (sample_name(sample), None),
            Paste => ("Paste", Some(control(Key::V))),
            Save => ("Save the recipe", Some(control(Key::S))),
            CopyPicture => ("Copy the picture", None),
            CopyShellLine => ("Copy as command", None),
            CopyOpenCv => ("Copy as OpenCV", None),
            Quit => ("Quit", Some(control(Key::Q))),
            Undo => ("Undo", Some(control(Key::Z))),
            Redo => ("Redo", Some(shifted(Key::Z))),
            Add(NewStep::Filter(_) | NewStep::Kernel(_)) => ("Add a filter", None),
            Add(NewStep::Math) => ("Add pixel math", None),
            Align | Add(NewStep::Align(_)) => ("Align the frames", None),
            Add(NewStep::Background) => ("Subtract the background", None),
            Add(NewStep::Blobs) => ("Find blobs by their grey level", None),
            Add(NewStep::Orbital) => ("Add an orbital", None),
            ToggleStep => ("Switch the step on or off", Some(plain(Key::E))),
            MoveUp => ("Move the step up", Some(control(Key::ArrowUp))),
            MoveDown => ("Move the step down", Some(control(Key::ArrowDown))),
            DeleteStep => ("Delete the step", None),
            Delete => ("Delete", Some(plain(Key::Delete))),
            UseAsTemplate => ("Use the picture as an example", Some(plain(Key::T))),
            RemovePicture => ("Remove the picture", None),
            FindObjects => ("Find and outline objects", None),
            Learn => ("Learn from the examples", None),
            Review => ("Review the doubtful", Some(plain(Key::Q))),
            Judge(true) => ("Accept the match", Some(plain(Key::Y))),
            Judge(false) => ("Reject the match", Some(plain(Key::N))),
            ClearCorrections => ("Clear this picture's corrections", None),
            PinPicture => ("Pin the picture as reference", Some(plain(Key::K))),
            PinStep => ("Pin the step as reference", Some((Modifiers::SHIFT, Key::K))),
            Unpin => ("Unpin the reference", Some(plain(Key::U))),
            Fit => ("Fit", Some(plain(Key::F))),
            ActualSize => ("Actual size", Some(plain(Key::Num0))),
            ZoomIn => ("Zoom in", Some(plain(Key::Plus))),
            ZoomOut => ("Zoom out", Some(plain(Key::Minus))),
            Use(Tool::Template) => ("Box round an example", Some(plain(Key::B))),
            Use(Tool::Add) => ("Add by a click", Some(plain(Key::C))),
            Use(Tool::Remove) => ("Remove by a click", Some((Modifiers::SHIFT, Key::C))),
            Use(Tool::Zone) => ("Draw zones to count in", Some(plain(Key::Z))),
            Use(Tool::LeaveOut) => ("Leave an area out", Some(plain(Key::M))),
            Use(Tool::Region) => ("Search region", Some(plain(Key::R))),
            Use(Tool::Profile) => ("Line profile", Some(plain(Key::L))),
            Use(Tool::Pan) => ("Pan", Some(plain(Key::H))),
            View(Compare::Alone) => ("Picture alone", Some(plain(Key::V))),
            View(Compare::SideBySide) => ("Side by side", Some(plain(Key::S))),
            View(Compare::Overlay) => ("Overlay", Some(plain(Key::O))),
            View(Compare::Wipe) => ("Wipe", Some(plain(Key::W))),
            View(Compare::Difference) => ("Difference", Some(plain(Key::D))),
            View(Compare::Methods) => ("All six methods", Some(plain(Key::G))),
            Flip => ("Flip between the two", Some(plain(Key::X))),
            Surface => ("3D view of an orbital", None),
            StepBand(..0) => ("Lower band", None),
            StepBand(_) => ("Higher band", None),
            StepPicture(..0) => ("Previous picture", Some(plain(Key::ArrowLeft))),
            StepPicture(_) => ("Next picture", Some(plain(Key::ArrowRight))),
            GoTo(_) => ("Go to the picture", None),
            StepMatch(..0) => ("Previous match", Some(plain(Key::ArrowUp))),
            StepMatch(_) => ("Next match", Some(plain(Key::ArrowDown))),
            Play => ("Play or pause", Some(plain(Key::P))),
            StepFrame(..0) => ("Previous frame", Some(plain(Key::Comma))),
            StepFrame(_) => ("Next frame", Some(plain(Key::Period))),
            StopCounting => ("Stop or resume counting", None),
            StopTrials => ("Stop or resume the trials", None),
            RunEveryFrame => ("Run every frame", None),
            HidePanels => ("Hide all panels", Some(plain(Key::Tab))),
            FoldSide => ("Fold the side panel", None),
            FoldDock => ("Fold the lower panel", None),
            LightTheme => ("Light theme", None),
        }
    }

    pub fn label(&self) -> &'static str {
        self.described().0
    }

    pub fn shortcut(&self) -> Option<KeyboardShortcut> {
        self.described()
            .1
            .map(|(modifiers, key)| KeyboardShortcut::new(modifiers, key))
    }

    pub fn is_enabled(&self, context: &Context<'_>) -> bool {
        let sequence = context.results.sequence();
        let has_objects = context.counted_step().is_some();
        match self {
            Undo => context.project.can_undo(),
            Redo => context.project.can_redo(),
            Play | StepFrame(_) | Add(NewStep::Background) | Ask(Purpose::SaveStack) => sequence.frames().len() > 1,
            Align => sequence.frames().len() > 1 || (context.recipe.reference.is_some() && context.picture().is_some()),
            StepPicture(_) | GoTo(_) | UseAsTemplate | RemovePicture => sequence.entries().len() > 1,
            Surface | StepBand(_) => context.orbital().is_some(),
            Ask(Purpose::SaveSurface) => context.orbital_in_3d().is_some(),
            Ask(Purpose::SaveProfile) => context.view.line.is_some() && context.selected().is_some(),
            PinPicture => context.picture().is_some(),
            Unpin => context.recipe.reference.is_some(),
            StepMatch(_) => context.listed().is_some_and(|listed| !listed.set.matches.is_empty()),
            StopCounting => sequence.is_batch_running() || sequence.is_stopped(),
            Ask(Purpose::SaveTable { rows: Rows::Tracks, .. }) => context.tracks(),
            Ask(Purpose::SaveTable { .. } | Purpose::SaveLabels | Purpose::SaveRois)
            | ShowTab(Tab::Matches | Tab::Classes)
            | ShowBoxes
            | ShowNumbers
            | Use(Tool::Zone) => has_objects,
            Track(is_all) => {
                let follows_one = |step: &MatchStep| step.settings.method.has_own_scale() && !step.settings.has_model();
                let can = if *is_all {
                    has_objects
                } else {
                    context.matching().is_some_and(follows_one)
                };
                can && (sequence.frames().len() > 1 || context.tracks())
            }
            Contrast => context.levels().is_some(),
            CopyOpenCv | Use(Tool::Region) | Learn | FindObjects => context.matching().is_some(),
            Use(Tool::Add | Tool::Remove | Tool::LeaveOut) | Review | Done => context.can_correct(),
            Judge(_) => context.can_correct() && context.in_question().is_some(),
            ClearCorrections => !context.corrections().is_empty(),
            &View(compare) => context.can_compare(compare),
            Flip => context.can_compare(Compare::SideBySide),
            ToggleStep => context
                .selected()
                .is_some_and(|step| step.off || step.action.main_input().is_some()),
            Ask(Purpose::SaveData | Purpose::AddTemplates | Purpose::AddKernel)
            | Show(Sheet::Export | Sheet::Filters)
            | Export(_)
            | CopyPicture
            | CopyShellLine
            | Add(NewStep::Filter(_) | NewStep::Math | NewStep::Blobs)
            | PinStep
            | MoveUp
            | MoveDown
            | DeleteStep => context.selected().is_some(),
            _ => true,
        }
    }

    /// Whether a switch is on. Other commands never are.
    pub fn is_on(&self, context: &Context<'_>) -> bool {
        let (preferences, settings) = (&context.view.preferences, context.settings());
        match self {
            Use(tool) => preferences.tool == *tool,
            View(compare) => context.compare() == *compare,
            Track(is_all) => context.tracks() && *is_all == context.links_objects(),
            ShowBoxes => preferences.shows_boxes,
            ShowNumbers => preferences.shows_numbers,
            Contrast => context
                .levels()
                .is_some_and(|levels| context.view.raises_contrast.unwrap_or(levels.is_dim)),
            Flip => context.view.is_flipped && self.is_enabled(context),
            Learn => context.matching().is_some_and(|step| step.settings.learn),
            FindObjects => context.matching().is_some_and(|step| step.settings.is_by_objects()),
            Surface => context.orbital_in_3d().is_some(),
            RunEveryFrame => preferences.runs_every_frame,
            LightTheme => settings.light,
            UseAdapter(label) => settings.adapter == *label,
            _ => false,
        }
    }

    /// The edit that a command makes, with the step and the picture that are now in hand.
    pub fn edit(&self, context: &Context<'_>) -> Option<Edit> {
        let step = context.selected().map(|step| step.name.clone());
        match self {
            Undo => Some(Edit::Undo),
            Redo => Some(Edit::Redo),
            Add(kind) => Some(Edit::Add {
                beside: step,
                kind: kind.clone(),
            }),
            Align => {
                let first = context.results.sequence().frames().first()?.action();
                Some(Edit::Add {
                    beside: step,
                    kind: NewStep::Align(first.into()),
                })
            }
            ToggleStep => step.map(Edit::Toggle),
            MoveUp => step.map(Edit::MoveUp),
            MoveDown => step.map(Edit::MoveDown),
            DeleteStep => step.map(Edit::Remove),
            UseAsTemplate => Some(context.as_template(context.entry()?)),
            RemovePicture => Some(context.removal(context.entry()?)),
            PinPicture => Some(Edit::Pin(Some(Pinned::Picture(context.picture()?.action().into())))),
            PinStep => {
                // What a match shows first is the picture that it searches.
                let shown = match &context.selected()?.action {
                    Action::Match(matching) => matching.input.clone(),
                    _ => step?,
                };
                Some(Edit::Pin(Some(Pinned::Step(shown))))
            }
            Track(true) if context.matching().is_none() => {
                let name = context.counted_step()?;
                let Action::Blobs(mut step) = context.recipe.action(name)?.clone() else {
                    return None;
                };
                step.track_all ^= true;
                Some(Edit::Set {
                    step: name.into(),
                    action: step.into(),
                })
            }
            Learn | FindObjects | Track(_) => {
                let (mut step, is_on) = (context.matching()?.clone(), !self.is_on(context));
                match *self {
                    Learn => step.settings = step.settings.learning(is_on),
                    Track(is_all) => {
                        (step.settings.track, step.settings.track_all) = (is_on && !is_all, is_on && is_all);
                    }
                    _ => step.settings = step.settings.finding_objects(is_on),
                }
                Some(Edit::Set {
                    step: context.counted_step()?.into(),
                    action: Action::Match(step),
                })
            }
            &Judge(is_one) => {
                let review = context.review()?;
                Some(review.edit(review.verdict_on(context.in_question()?, is_one)))
            }
            ClearCorrections => Some(context.review()?.edit(Change::Clear)),
            Unpin => Some(Edit::Pin(None)),
            &StepBand(by) => {
                let orbital = context.orbital()?;
                orbital.choice_of_band(orbital.settings.spin, orbital.settings.band.checked_add_signed(by)?)
            }
            _ => None,
        }
    }
}
