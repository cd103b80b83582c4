//! Tells whether a file has changed.

use std::path::Path;
use std::time::SystemTime;

/// Changes when a file does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FileVersion {
    bytes: Option<u64>,
    modified: Option<SystemTime>,
    /// A copy can keep its original's size and time, but not these. Windows has only a time of creation.
    inode_and_change: (u64, i64, i64),
}

impl FileVersion {
    pub fn of(path: &Path) -> Self {
        let Ok(metadata) = path.metadata() else {
            return Self::default();
        };
        #[cfg(unix)]
        let inode_and_change = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(windows)]
        let inode_and_change = (std::os::windows::fs::MetadataExt::creation_time(&metadata), 0, 0);
        #[cfg(not(any(unix, windows)))]
        let inode_and_change = Default::default();
        Self {
            bytes: Some(metadata.len()),
            modified: metadata.modified().ok(),
            inode_and_change,
        }
    }
}
