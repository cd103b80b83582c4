//! Native file dialogs that do not hold up the window.

use std::path::PathBuf;
use std::sync::Arc;
use std::task::{self, Poll, Wake};
use std::time::{Duration, Instant};

use eframe::egui;
use futures::FutureExt;
use futures::future::BoxFuture;
use matchlight_core::background::spawn;
use matchlight_core::formats::report::Rows;
use matchlight_engine::export::Product;
use rfd::{AsyncFileDialog, FileHandle};

use super::path_prompt::PathPrompt;
use super::{Context, Message};

/// rfd answers as if cancelled when there is no dialog to show, but sooner than anyone could cancel.
const QUICKEST_CANCEL: Duration = Duration::from_millis(400);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Open,
    OpenFolder,
    AddTemplates,
    AddImage,
    AddKernel,
    /// A mask for the template at this place in the active match.
    Mask(usize),
    Footprint,
    Kernel,
    /// Points the step in hand at another file.
    Locate,
    SaveRecipe,
    SaveData,
    SaveStack,
    SavePicture,
    SaveSurface,
    SaveProfile,
    SaveSvg,
    SaveTable {
        rows: Rows,
        is_of_all: bool,
    },
    /// A folder for a file of each picture.
    SaveEach(Product),
    SaveLabels,
    SaveRois,
}

impl Purpose {
    pub const ALL_COUNTS: Self = Self::SaveTable {
        rows: Rows::Counts,
        is_of_all: true,
    };
    pub const OBJECTS: Self = Self::SaveTable {
        rows: Rows::Matches,
        is_of_all: false,
    };
    pub const ALL_OBJECTS: Self = Self::SaveTable {
        rows: Rows::Matches,
        is_of_all: true,
    };
    pub const TRACKS: Self = Self::SaveTable {
        rows: Rows::Tracks,
        is_of_all: true,
    };

    /// The suggested name of a file to save, and the extensions that it may have.
    pub fn saves(self) -> Option<(&'static str, &'static [&'static str])> {
        match self {
            Self::SaveRecipe => Some(("recipe", &["toml"])),
            Self::SaveData | Self::SaveStack => Some(("values", &["tif", "npy"])),
            Self::SavePicture => Some(("picture", &["png", "tif", "jpg"])),
            Self::SaveSurface => Some(("orbital", &["png", "tif", "jpg"])),
            Self::SaveProfile => Some(("profile", &["csv"])),
            Self::SaveSvg => Some(("figure", &["svg"])),
            Self::SaveTable {
                rows: Rows::Counts | Rows::CountsAndRanges,
                ..
            } => Some(("counts", &["csv", "json"])),
            Self::SaveTable { rows: Rows::Tracks, .. } => Some(("tracks", &["csv", "json"])),
            Self::SaveTable { .. } => Some(("objects", &["csv", "json"])),
            Self::SaveLabels => Some(("labels", &["tif", "png", "npy"])),
            Self::SaveRois => Some(("regions", &["geojson", "zip"])),
            _ => None,
        }
    }

    /// No paths if it is cancelled. macOS wants the dialog made on the window's thread.
    fn native_dialog(self, blank: AsyncFileDialog) -> BoxFuture<'static, Vec<PathBuf>> {
        fn paths(files: impl IntoIterator<Item = FileHandle>) -> Vec<PathBuf> {
            files.into_iter().map(|file| file.path().to_owned()).collect()
        }
        let mut dialog = blank.set_title(super::Command::Ask(self).label().trim_end_matches('…'));
        match (self, self.saves()) {
            (_, Some((name, extensions))) => {
                for extension in extensions {
                    dialog = dialog.add_filter(extension.to_uppercase(), &[extension]);
                }
                dialog
                    .set_file_name(format!("{name}.{}", extensions[0]))
                    .save_file()
                    .map(paths)
                    .boxed()
            }
            (Self::OpenFolder | Self::SaveEach(_), _) => dialog.pick_folder().map(paths).boxed(),
            (Self::Open | Self::AddTemplates, _) => {
                dialog.pick_files().map(Option::unwrap_or_default).map(paths).boxed()
            }
            _ => dialog.pick_file().map(paths).boxed(),
        }
    }
}

/// The chosen paths, or `None` if no dialog could be shown.
type Answer = BoxFuture<'static, Option<Vec<PathBuf>>>;

struct Open {
    purpose: Purpose,
    answer: Answer,
}

pub struct Dialogs {
    pub picker: Box<dyn Fn(Purpose) -> Answer>,
    open: Option<Open>,
    prompt: Option<PathPrompt>,
}

impl Default for Dialogs {
    fn default() -> Self {
        Self::like(AsyncFileDialog::new())
    }
}

/// Some desktops' dialogs block whichever thread waits for them.
fn pick(purpose: Purpose, blank: AsyncFileDialog) -> Answer {
    let dialog = purpose.native_dialog(blank);
    let answer = spawn(async {
        let started = Instant::now();
        let paths = dialog.await;
        Ok((!paths.is_empty() || started.elapsed() > QUICKEST_CANCEL).then_some(paths))
    });
    answer.map(Result::unwrap_or_default).boxed()
}

struct Repaint(egui::Context);

impl Wake for Repaint {
    fn wake(self: Arc<Self>) {
        self.0.request_repaint();
    }
}

impl Dialogs {
    /// Each dialog starts as a copy of `blank`, which may name the window that it belongs to.
    pub fn like(blank: AsyncFileDialog) -> Self {
        Self {
            picker: Box::new(move |purpose| pick(purpose, blank.clone())),
            open: None,
            prompt: None,
        }
    }

    pub fn ask(&mut self, purpose: Purpose) {
        if self.open.is_none() && self.prompt.is_none() {
            self.open = Some(Open {
                purpose,
                answer: (self.picker)(purpose),
            });
        }
    }

    pub fn show(&mut self, egui: &egui::Context, context: &Context<'_>) {
        let waker = Arc::new(Repaint(egui.clone())).into();
        if let Some(Open { purpose, answer }) = &mut self.open
            && let Poll::Ready(paths) = answer.poll_unpin(&mut task::Context::from_waker(&waker))
        {
            match paths {
                Some(paths) => send_answer(context, *purpose, paths),
                None => {
                    self.prompt = Some(PathPrompt {
                        purpose: *purpose,
                        typed: String::new(),
                    });
                }
            }
            self.open = None;
        }
        if let Some(prompt) = &mut self.prompt
            && let Some(paths) = prompt.show(egui)
        {
            send_answer(context, prompt.purpose, paths);
            self.prompt = None;
        }
    }
}

fn send_answer(context: &Context<'_>, purpose: Purpose, paths: Vec<PathBuf>) {
    let mut paths: Vec<_> = paths
        .into_iter()
        .map(|path| std::path::absolute(&path).unwrap_or(path))
        .collect();
    let Some(first) = paths.first_mut() else { return };
    if let (Some((_, extensions)), None) = (purpose.saves(), first.extension()) {
        // The dialog has not asked about overwriting the longer name.
        let completed = first.with_extension(extensions[0]);
        if !completed.exists() {
            *first = completed;
        }
    }
    context.send(Message::Answer(purpose, paths));
}
