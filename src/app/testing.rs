//! What tests need in order to drive the window.

use std::path::PathBuf;
use std::time::Duration;

use matchlight_gpu::Timing;

use super::machine::Readings;
use super::{App, Context};

const RUN_TIME: Duration = Duration::from_micros(250);

struct Fixed;

impl Readings for Fixed {
    fn adapter(&self) -> &'static str {
        "Test adapter"
    }

    fn memory(&self) -> u64 {
        10_000_000
    }

    fn timing(&self, measured: Timing) -> Timing {
        let passes = (1..)
            .zip(measured.passes)
            .map(|(place, (label, _))| (label, Duration::from_micros(10 * place)));
        Timing {
            passes: passes.collect(),
            total: RUN_TIME,
            is_wall_time: false,
        }
    }

    fn history(&self, _: Vec<Duration>) -> Vec<Duration> {
        vec![RUN_TIME; 60]
    }

    fn finding<'a>(&self, _: &'a str) -> &'a str {
        "(error and bound)"
    }

    fn do_toasts_leave(&self) -> bool {
        false
    }
}

impl App {
    /// Shows constants for the times, the memory and the adapter, so that pictures of the window can be compared.
    pub fn hide_machine(&mut self) {
        self.model.machine = Box::new(Fixed);
    }

    /// Undoes [`Self::hide_machine`].
    pub fn show_machine(&mut self) {
        self.model.machine = Box::new(self.model.graphics.gpu().clone());
    }

    /// What holds the window's work back.
    pub fn restraint(&mut self) -> &mut super::results::Restraint {
        &mut self.model.results.restraint
    }

    /// The share of the work on show that the progress bar has as done.
    pub fn progress(&self) -> Option<f32> {
        let live = self.model.results.live();
        live.is_slow().then(|| live.progress())
    }

    /// Stands in for the user in file dialogs from now on.
    pub fn answer_dialogs_with(&mut self, paths: Vec<PathBuf>) {
        self.dialogs.picker = Box::new(move |_| Box::pin(std::future::ready(Some(paths.clone()))));
    }

    /// Whether the matches on show are marked as not the recipe's.
    pub fn marks_matches_out_of_date(&self) -> bool {
        Context::new(&self.model)
            .listed()
            .is_some_and(|listed| listed.is_out_of_date)
    }

    /// The file of the frame on show.
    pub fn frame_path(&self) -> Option<PathBuf> {
        self.model.results.live().frame().map(|frame| frame.path.clone())
    }
}
