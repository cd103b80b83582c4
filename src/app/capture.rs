//! Waits until what is on show is current, and then has it drawn at full resolution.

use std::path::PathBuf;

use super::viewer::Print;
use super::{Context, Message};

#[derive(Default)]
pub struct Capture {
    /// Each a file, or else the clipboard.
    waiting: Vec<Option<PathBuf>>,
}

impl Capture {
    pub fn start(&mut self, path: Option<PathBuf>) {
        self.waiting.push(path);
    }

    pub fn is_busy(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn read(&mut self, context: &Context<'_>) {
        let results = context.results;
        // A tracked object is shown only once the batch has followed it this far.
        let is_following =
            context.listed().is_some_and(|listed| listed.is_out_of_date) && results.sequence().is_batch_running();
        if !results.is_settled() || results.sequence().is_listing() || is_following {
            return;
        }
        for path in self.waiting.drain(..) {
            match Print::of(context) {
                Ok(print) => context.send(Message::Captured(Box::new(print), path)),
                Err(error) => context.send(error.without_folder().about("no picture was taken")),
            }
        }
    }
}
