//! Native file dialogs that do not hold up the window.

use std::path::PathBuf;
use std::pin::Pin;
use std::time::{Duration, Instant};

use eframe::egui;
use rfd::{AsyncFileDialog, FileHandle};

use super::path_prompt::PathPrompt;
use crate::gpu::Promise;

/// rfd answers as if cancelled when there is no dialog to show, but sooner than anyone could cancel.
const QUICKEST_CANCEL: Duration = Duration::from_millis(400);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Open,
    OpenFolder,
    AddTemplates,
    AddImage,
    Mask,
    Footprint,
    /// Points the step in hand at another file.
    Locate,
    SaveRecipe,
    SaveData,
    SavePicture,
    SaveMatches,
    SaveAllFrames,
}

impl Purpose {
    /// For a save: the suggested name, and the extensions that it may have.
    pub fn saves(self) -> Option<(&'static str, &'static [&'static str])> {
        match self {
            Self::SaveRecipe => Some(("recipe", &["toml"])),
            Self::SaveData => Some(("values", &["tif", "npy"])),
            Self::SavePicture => Some(("picture", &["png"])),
            Self::SaveMatches | Self::SaveAllFrames => Some(("matches", &["csv", "json"])),
            _ => None,
        }
    }

    fn dialog(self) -> Pin<Box<dyn Future<Output = Vec<FileHandle>> + Send>> {
        fn listed<T: IntoIterator<Item = FileHandle>>(
            answer: impl Future<Output = T> + Send + 'static,
        ) -> Pin<Box<dyn Future<Output = Vec<FileHandle>> + Send>> {
            Box::pin(async { answer.await.into_iter().collect() })
        }
        let dialog = AsyncFileDialog::new().set_title(super::Command::Ask(self).label().trim_end_matches('…'));
        match (self, self.saves()) {
            (_, Some((name, extensions))) => {
                let dialog = extensions
                    .iter()
                    .fold(dialog, |dialog, extension| dialog.add_filter(extension.to_uppercase(), &[extension]));
                listed(dialog.set_file_name(format!("{name}.{}", extensions[0])).save_file())
            }
            (Self::OpenFolder, _) => listed(dialog.pick_folder()),
            (Self::Open | Self::AddTemplates, _) => {
                let files = dialog.pick_files();
                listed(async { files.await.unwrap_or_default() })
            }
            _ => listed(dialog.pick_file()),
        }
    }
}

#[derive(Default)]
pub struct Dialogs {
    /// Its answer is `None` if no dialog could be shown.
    open: Option<(Purpose, Promise<Option<Vec<PathBuf>>>)>,
    prompt: Option<PathPrompt>,
    pub prepared: Option<Vec<PathBuf>>,
}

impl Dialogs {
    pub fn ask(&mut self, purpose: Purpose, context: &egui::Context) {
        if self.open.is_some() {
            return;
        }
        let (answer, context) = (Promise::new(), context.clone());
        self.open = Some((purpose, answer.clone()));
        if let Some(paths) = self.prepared.take() {
            return answer.fulfil(Some(paths));
        }
        // macOS wants the dialog made on this thread. Any thread may wait for it.
        let dialog = purpose.dialog();
        std::thread::spawn(move || {
            let started = Instant::now();
            let paths: Vec<_> = pollster::block_on(dialog).iter().map(|file| file.path().to_owned()).collect();
            answer.fulfil((!paths.is_empty() || started.elapsed() > QUICKEST_CANCEL).then_some(paths));
            context.request_repaint();
        });
    }

    /// At least one path, unless the dialog is still open or was cancelled.
    pub fn answer(&mut self, context: &egui::Context) -> Option<(Purpose, Vec<PathBuf>)> {
        let (purpose, answer) = self.open.as_ref().and_then(|(purpose, answer)| Some((*purpose, answer.peek()?)))?;
        let mut paths =
            answer.or_else(|| self.prompt.get_or_insert(PathPrompt { purpose, typed: String::new() }).show(context))?;
        (self.open, self.prompt) = (None, None);
        let first = paths.first_mut()?;
        if let (Some((_, extensions)), None) = (purpose.saves(), first.extension()) {
            // The dialog has not asked about overwriting the longer name.
            let completed = first.with_extension(extensions[0]);
            if !completed.exists() {
                *first = completed;
            }
        }
        Some((purpose, paths))
    }
}
