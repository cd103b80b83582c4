//! The one error type.

use std::fmt;
use std::path::Path;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An image, setting, expression or recipe cannot be used as given.
    Input,
    /// A file could not be read or written.
    File,
    /// A documented limit, or one of the adapter's, was passed.
    Limit,
    /// There is no adapter, or it failed.
    Gpu,
}

/// A failure, with a message that names the cause and the way out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Input, message: message.into() }
    }

    pub(crate) fn file(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::File, message: message.into() }
    }

    pub(crate) fn limit(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Limit, message: message.into() }
    }

    pub(crate) fn gpu(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Gpu, message: message.into() }
    }

    /// Says what the message is about.
    pub(crate) fn about(self, subject: impl fmt::Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }

    /// Says which file was being read.
    pub(crate) fn reading(self, path: &Path) -> Self {
        Self { message: format!("cannot read {}: {}", path.display(), self.message), ..self }
    }

    /// Says which file was being written.
    pub(crate) fn writing(self, path: &Path) -> Self {
        Self { message: format!("cannot write {}: {}", path.display(), self.message), ..self }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        use std::io::ErrorKind as Io;
        Self::file(match error.kind() {
            Io::NotFound => "no such file or folder. Check the path.".into(),
            Io::PermissionDenied | Io::ReadOnlyFilesystem => {
                "permission denied. Change the permissions or choose another place.".into()
            }
            Io::IsADirectory => "it is a folder. Name a file.".into(),
            Io::UnexpectedEof => "the file is cut off. Copy or export it again.".into(),
            Io::StorageFull => "the disk is full. Free some space or choose another place.".into(),
            _ => error.to_string(),
        })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
