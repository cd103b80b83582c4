//! The one error type.

use std::ops::Range;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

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
    /// The work was stopped through a `Cancel`.
    Cancelled,
}

/// A failure, with a message that names the cause and the way out.
///
/// The message is complete. [`source`](std::error::Error::source) leads to the error of the system or the decoder that
/// lies behind it, for a program to look at.
#[derive(Clone, Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(Arc<Fault>);

type Cause = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("{message}")]
    Plain {
        kind: ErrorKind,
        message: String,
        source: Option<Cause>,
    },
    #[error("{}", explain(.0))]
    System(#[source] io::Error),
    #[error(transparent)]
    Expression(Mistake),
    #[error("the work was cancelled.")]
    Cancelled,
    #[error("cannot read {}: {source}", path.display())]
    Reading { path: PathBuf, source: Error },
    #[error("cannot write {}: {source}", path.display())]
    Writing { path: PathBuf, source: Error },
    #[error("{subject}: {source}")]
    About { subject: String, source: Error },
    /// Only a recipe file shows the key, since the other front ends have their own names for a setting.
    #[error("{source}")]
    OfKey { key: &'static str, source: Error },
    #[error("{source}")]
    Retryable { retry: Retry, source: Error },
}

/// A failure that the work may get past if it is started again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retry {
    /// The work should run again in smaller bands.
    Memory,
    /// The work should run again on the next path.
    Path,
}

/// A mistake in an expression.
#[derive(Debug, thiserror::Error)]
#[error("{problem}\n  {excerpt}\n  {}\n{advice}", self.carets())]
pub struct Mistake {
    pub problem: String,
    /// The part of the expression round the mistake, on one line.
    pub excerpt: String,
    /// The characters of the excerpt that are at fault.
    pub marked: Range<usize>,
    pub advice: String,
}

impl Mistake {
    /// The line that goes under the excerpt.
    pub fn carets(&self) -> String {
        " ".repeat(self.marked.start) + &"^".repeat(self.marked.len())
    }
}

/// Windows refuses to replace a file that is open, as a table often is in a spreadsheet.
pub(crate) fn is_open_elsewhere(error: &io::Error) -> bool {
    cfg!(windows) && matches!(error.raw_os_error(), Some(5 | 32))
}

fn explain(error: &io::Error) -> String {
    use io::ErrorKind::{IsADirectory, NotFound, PermissionDenied, ReadOnlyFilesystem, StorageFull, UnexpectedEof};
    match error.kind() {
        NotFound => "no such file or folder. Check the path.".into(),
        _ if is_open_elsewhere(error) => {
            "it is open in another program, or protected. Close it there, or choose another place.".into()
        }
        PermissionDenied | ReadOnlyFilesystem => {
            "permission denied. Change the permissions or choose another place.".into()
        }
        io::ErrorKind::InvalidFilename if cfg!(windows) => {
            "the name is too long, or has one of < > : \" | ? *. Choose another.".into()
        }
        IsADirectory => "it is a folder. Name a file.".into(),
        UnexpectedEof => "the file is cut off. Copy or export it again.".into(),
        StorageFull => "the disk is full. Free some space or choose another place.".into(),
        _ => error.to_string(),
    }
}

impl Error {
    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        match &*self.0 {
            Fault::Plain { kind, .. } => *kind,
            Fault::System(_) => ErrorKind::File,
            Fault::Expression(_) => ErrorKind::Input,
            Fault::Cancelled => ErrorKind::Cancelled,
            Fault::Reading { source, .. }
            | Fault::Writing { source, .. }
            | Fault::About { source, .. }
            | Fault::Retryable { source, .. }
            | Fault::OfKey { source, .. } => source.kind(),
        }
    }

    fn new(fault: Fault) -> Self {
        Self(Arc::new(fault))
    }

    fn plain(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self::new(Fault::Plain {
            kind,
            message: message.into(),
            source: None,
        })
    }

    #[doc(hidden)]
    pub fn input(message: impl Into<String>) -> Self {
        Self::plain(ErrorKind::Input, message)
    }

    #[doc(hidden)]
    pub fn file(message: impl Into<String>) -> Self {
        Self::plain(ErrorKind::File, message)
    }

    #[doc(hidden)]
    pub fn limit(message: impl Into<String>) -> Self {
        Self::plain(ErrorKind::Limit, message)
    }

    #[doc(hidden)]
    pub fn gpu(message: impl Into<String>) -> Self {
        Self::plain(ErrorKind::Gpu, message)
    }

    #[doc(hidden)]
    pub fn expression(mistake: Mistake) -> Self {
        Self::new(Fault::Expression(mistake))
    }

    #[doc(hidden)]
    pub fn cancelled() -> Self {
        Self::new(Fault::Cancelled)
    }

    /// Keeps the error that this one explains, as its source.
    #[doc(hidden)]
    pub fn caused_by(self, cause: impl Into<Cause>) -> Self {
        Self::new(Fault::Plain {
            kind: self.kind(),
            message: self.to_string(),
            source: Some(cause.into()),
        })
    }

    /// Says what the message is about.
    #[doc(hidden)]
    pub fn about(self, subject: impl fmt::Display) -> Self {
        Self::new(Fault::About {
            subject: subject.to_string(),
            source: self,
        })
    }

    /// Says which file was being read.
    #[doc(hidden)]
    pub fn reading(self, path: &Path) -> Self {
        Self::new(Fault::Reading {
            path: path.to_owned(),
            source: self,
        })
    }

    /// Says which file was being written.
    #[doc(hidden)]
    pub fn writing(self, path: &Path) -> Self {
        Self::new(Fault::Writing {
            path: path.to_owned(),
            source: self,
        })
    }

    /// Says which key of a recipe's step holds the setting at fault.
    #[doc(hidden)]
    pub fn of_key(self, key: &'static str) -> Self {
        Self::new(Fault::OfKey { key, source: self })
    }

    #[doc(hidden)]
    pub fn with_retry(self, retry: Retry) -> Self {
        Self::new(Fault::Retryable { retry, source: self })
    }

    #[doc(hidden)]
    pub fn retry(&self) -> Option<Retry> {
        self.faults().find_map(|fault| {
            if let Fault::Retryable { retry, .. } = fault {
                Some(*retry)
            } else {
                None
            }
        })
    }

    /// Whether the GPU was short of memory, which may pass.
    #[doc(hidden)]
    pub fn is_shortage(&self) -> bool {
        self.retry() == Some(Retry::Memory)
    }

    /// This error's fault and those that it wraps, from the outside in.
    fn faults(&self) -> impl Iterator<Item = &Fault> {
        std::iter::successors(Some(&*self.0), |fault| match fault {
            Fault::Reading { source, .. }
            | Fault::Writing { source, .. }
            | Fault::About { source, .. }
            | Fault::Retryable { source, .. }
            | Fault::OfKey { source, .. } => Some(&*source.0),
            _ => None,
        })
    }

    #[doc(hidden)]
    pub fn mistake(&self) -> Option<&Mistake> {
        self.faults().find_map(|fault| {
            if let Fault::Expression(mistake) = fault {
                Some(mistake)
            } else {
                None
            }
        })
    }

    /// The message, without the excerpt and carets that need a fixed-width font.
    #[doc(hidden)]
    pub fn on_one_line(&self) -> String {
        match &*self.0 {
            Fault::Expression(Mistake { problem, advice, .. }) => {
                format!("{}. {advice}", problem.trim_end_matches('.'))
            }
            Fault::About { subject, source } => format!("{subject}: {}", source.on_one_line()),
            Fault::OfKey { source, .. } => source.on_one_line(),
            _ => self.to_string(),
        }
    }

    #[doc(hidden)]
    pub fn key(&self) -> Option<&'static str> {
        self.faults().find_map(|fault| {
            if let Fault::OfKey { key, .. } = fault {
                Some(*key)
            } else {
                None
            }
        })
    }

    /// The same error, naming the file that it could not read without its folder.
    #[doc(hidden)]
    pub fn without_folder(self) -> Self {
        match &*self.0 {
            Fault::Reading { path, source } => source.clone().reading(path.file_name().map_or(path, Path::new)),
            Fault::OfKey { key, source } => source.clone().without_folder().of_key(key),
            _ => self,
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(Fault::System(error))
    }
}

/// Errors are equal when their kinds and messages are.
impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        self.kind() == other.kind() && self.to_string() == other.to_string()
    }
}

impl Eq for Error {}

// An error is never changed once it is made, whatever its source may be.
impl UnwindSafe for Error {}
impl RefUnwindSafe for Error {}
