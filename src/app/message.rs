//! How anything in the window asks for a change.

use std::cell::RefCell;
use std::path::PathBuf;

use matchlight_engine::project::Edit;
use matchlight_engine::project::roles::Assignment;

use super::Command;
use super::dialogs::Purpose;
use super::settings::Layout;
use super::view_state::ViewChange;
use super::viewer::Print;
use crate::{Error, Match, Result};

#[expect(clippy::large_enum_variant, reason = "a frame has a handful")]
pub enum Message {
    Command(Command),
    Edit(Edit),
    View(ViewChange),
    LookAt(Match),
    /// Pans to a match only if it is out of view.
    Reveal(Match),
    /// Shows a match from further off, for a review.
    LookAround(Match),
    /// A dialog's answer, with at least one path.
    Answer(Purpose, Vec<PathBuf>),
    Arrived(Box<Assignment>),
    /// The panes as they are shown, for a file or else the clipboard.
    Captured(Box<Print>, Option<PathBuf>),
    Layout(Layout),
    CopyImage(eframe::egui::ColorImage),
    FilesChanged,
    /// Starts to fetch the pretrained network, or stops.
    Download,
    Remember(PathBuf),
    CopyText(String),
    Say(String),
    Error(Error),
}

macro_rules! messages_from {
    ($($variant:ident($type:ty)),+) => {$(
        impl From<$type> for Message {
            fn from(content: $type) -> Self {
                Self::$variant(content)
            }
        }
    )+};
}
messages_from!(Command(Command), Edit(Edit), View(ViewChange), Error(Error));

/// Messages wait here until the next frame applies them, in order.
#[derive(Default)]
pub struct Outbox(RefCell<Vec<Message>>);

impl Outbox {
    pub fn send(&self, message: impl Into<Message>) {
        self.0.borrow_mut().push(message.into());
    }

    pub fn report(&self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.send(error);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    /// Whether the project will be the same once these messages are applied.
    pub fn has_no_edits(&self) -> bool {
        let may_edit = |message: &Message| match message {
            Message::Edit(edit) => !matches!(edit, Edit::Settle),
            other => matches!(other, Message::Command(_) | Message::Answer(..) | Message::Arrived(_)),
        };
        !self.0.borrow().iter().any(may_edit)
    }

    pub fn take(&self) -> Vec<Message> {
        self.0.take()
    }
}
