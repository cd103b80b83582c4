//! The files that a folder or a pattern stands for, in natural order.

use std::path::{Path, PathBuf};

use matchlight_core::formats::{self, IMAGE_EXTENSIONS, VIDEO_EXTENSIONS, short_name};
use matchlight_core::{Error, Result};
use walkdir::WalkDir;

const MOST_NAMED: usize = 3;

#[derive(Default)]
pub struct Files {
    pub taken: Vec<PathBuf>,
    /// Counts what was there and was not taken.
    pub note: Option<String>,
}

fn sort_naturally(paths: &mut [PathBuf]) {
    paths.sort_by(|a, b| natord::compare_ignore_case(&a.to_string_lossy(), &b.to_string_lossy()).then(a.cmp(b)));
}

fn starts_with(path: &Path, start: &[u8]) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(start))
}

fn is_one_of(path: &Path, extensions: &[&str]) -> bool {
    !starts_with(path, b".") && extensions.contains(&formats::extension(path).as_str()) && !path.is_dir()
}

pub fn is_picture(path: &Path) -> bool {
    is_one_of(path, IMAGE_EXTENSIONS)
}

fn is_pattern(path: &Path) -> bool {
    path.to_string_lossy().contains(['*', '?', '[']) && !path.exists()
}

/// The files that fit `pattern`, in any letter case and whether or not their names are Unicode. It gives `None` if that
/// is no pattern after all.
fn fitting(pattern: &Path) -> Option<Vec<PathBuf>> {
    let folder = pattern.ancestors().find(|folder| !is_pattern(folder))?;
    let rest = pattern.strip_prefix(folder).ok()?;
    let depth = if rest.iter().any(|part| part == "**") {
        usize::MAX
    } else {
        rest.iter().count()
    };
    let rule = glob::Pattern::new(&rest.to_string_lossy()).ok()?;
    let options = glob::MatchOptions {
        case_sensitive: false,
        require_literal_separator: true,
        ..Default::default()
    };
    let root = Path::new(".").join(folder);
    let entries = WalkDir::new(&root)
        .follow_links(true)
        .min_depth(1)
        .max_depth(depth)
        .into_iter();
    // A broken link is kept, to fail in its turn.
    let paths = entries
        .filter_map(|entry| entry.map_or_else(|error| error.path().map(Into::into), |found| Some(found.into_path())));
    let below = paths.filter_map(|path| Some(path.strip_prefix(&root).ok()?.to_owned()));
    Some(
        below
            .filter(|path| rule.matches_with(&path.to_string_lossy(), options))
            .map(|path| folder.join(path))
            .collect(),
    )
}

pub fn files_of(source: &Path) -> Result<Files> {
    let (mut taken, mut skipped): (Vec<_>, Vec<_>) = if source.is_dir() {
        matchlight_core::formats::refuse_zarr(source).map_err(|error| error.reading(source))?;
        let entries = source
            .read_dir()
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let entries: Vec<_> = entries.map_err(|cause| Error::from(cause).reading(source))?;
        // One video among photographs would bury them in its frames.
        let wanted = if entries.iter().any(|path| is_picture(path)) {
            IMAGE_EXTENSIONS
        } else {
            VIDEO_EXTENSIONS
        };
        entries.into_iter().partition(|path| is_one_of(path, wanted))
    } else if is_pattern(source)
        && let Some(found) = fitting(source)
    {
        let may_be_hidden = starts_with(source, b".");
        found
            .into_iter()
            .filter(|path| !path.is_dir())
            .partition(|path| may_be_hidden || !starts_with(path, b"."))
    } else {
        return Ok(Files {
            taken: vec![source.to_owned()],
            note: None,
        });
    };
    sort_naturally(&mut taken);
    sort_naturally(&mut skipped);
    let note = note_on(&skipped).map(|note| format!("in {}, {note}", source.display()));
    if taken.is_empty() {
        let others = note_on(&skipped)
            .map(|note| format!(" ({})", note.trim_end_matches('.')))
            .unwrap_or_default();
        return Err(
            Error::file(format!("no pictures are there{others}. Check the folder or pattern.")).reading(source),
        );
    }
    Ok(Files { taken, note })
}

fn note_on(skipped: &[PathBuf]) -> Option<String> {
    let name = |path: &PathBuf| short_name(path) + if path.is_dir() { "/" } else { "" };
    let names: Vec<_> = skipped.iter().take(MOST_NAMED).map(name).collect();
    let more = if skipped.len() > MOST_NAMED { " and more" } else { "" };
    let count = if skipped.len() == 1 {
        "1 file is".into()
    } else {
        format!("{} files are", skipped.len())
    };
    (!skipped.is_empty()).then(|| format!("{count} skipped: {}{more}.", names.join(", ")))
}

/// What each of several sources stands for, with `files_of` for a single one.
pub fn files_of_all(sources: &[PathBuf], files_of: impl Fn(&Path) -> Result<Files>) -> Result<Vec<Files>> {
    // macOS leaves a `._` file beside each one that it copies, and `find` lists those too.
    let (mut named, skipped): (Vec<_>, Vec<_>) = sources.iter().cloned().partition(|path| !starts_with(path, b"._"));
    if named.is_empty() {
        return skipped.iter().map(|source| files_of(source)).collect();
    }
    // A shell puts frame10 before frame2, so neighbours that differ only in their numbers are put in order.
    let without_numbers = |path: &PathBuf| path.to_string_lossy().replace(|c: char| c.is_ascii_digit(), "");
    named
        .chunk_by_mut(|a, b| without_numbers(a) == without_numbers(b))
        .for_each(sort_naturally);
    let mut all = named
        .iter()
        .map(|source| files_of(source))
        .collect::<Result<Vec<_>>>()?;
    let notes: Vec<_> = all[0].note.take().into_iter().chain(note_on(&skipped)).collect();
    all[0].note = (!notes.is_empty()).then(|| notes.join(" Also, "));
    Ok(all)
}

/// The files that `sources` stand for.
pub fn expand(sources: &[PathBuf]) -> Result<Vec<PathBuf>> {
    Ok(files_of_all(sources, files_of)?
        .into_iter()
        .flat_map(|files| files.taken)
        .collect())
}
