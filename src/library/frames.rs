//! Matching through many files.

use std::path::{Path, PathBuf};

use super::match_recipe;
use crate::recipe::{Sequence, frames_of};
use crate::{FrameMatches, Gpu, Image, MatchSettings, Result};

/// The matches of each frame in turn. A frame that fails gives an error, and the rest go on.
pub struct Frames(Sequence);

impl Iterator for Frames {
    type Item = Result<FrameMatches>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.next()
    }
}

impl Gpu {
    /// Searches files, folders, patterns and the pages of TIFF stacks, in natural order. Decoding runs ahead on all
    /// cores. With [`MatchSettings::track`], one object is followed.
    pub fn find_in_frames(
        &self,
        sources: &[impl AsRef<Path>],
        templates: &[&Image],
        settings: &MatchSettings,
    ) -> Result<Frames> {
        let sources: Vec<PathBuf> = sources.iter().map(|source| source.as_ref().to_owned()).collect();
        let recipe = match_recipe(&Image::new(1, 1, 1, &[0_u8])?, templates, None, settings);
        Sequence::new(self, &recipe, frames_of(&sources)?).map(Frames)
    }
}
