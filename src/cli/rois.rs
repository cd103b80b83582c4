//! The regions of interest that a batch saves: all in one file, or a file for each scene in a folder.

use std::path::Path;

use matchlight_core::formats::{Destination, Guard, rois};
use matchlight_engine::project::{Frame, in_folder};

use super::pictures::is_folder;
use crate::{FrameMatches, Result};

pub struct Rois {
    destinations: Vec<Destination>,
    kinds: Vec<String>,
    /// What waits for the one file that holds every frame.
    gathered: Option<Vec<Option<FrameMatches>>>,
}

impl Rois {
    pub fn new(out: &Path, frames: &[Frame], kinds: Vec<String>, guard: &mut Guard) -> Result<Self> {
        let (paths, gathered) = if is_folder(out) {
            (in_folder(out, frames, "rois.geojson")?, None)
        } else {
            rois::Format::of(out)?;
            (vec![out.to_owned()], Some(vec![None; frames.len().max(1)]))
        };
        Ok(Self {
            destinations: paths.iter().map(|path| guard.claim(path)).collect::<Result<_>>()?,
            kinds,
            gathered,
        })
    }

    pub fn add(&mut self, index: usize, found: &FrameMatches) -> Result<()> {
        let found = Some(found.clone());
        let Some(gathered) = &mut self.gathered else {
            return rois::write(&[found], &self.kinds, &self.destinations[index]);
        };
        gathered[index] = found;
        Ok(())
    }

    pub fn gathered_path(&self) -> Option<&Path> {
        self.gathered.as_ref().map(|_| self.destinations[0].path())
    }

    pub fn finish(self) -> Result<()> {
        match self.gathered {
            Some(all) if all.iter().any(Option::is_some) => rois::write(&all, &self.kinds, &self.destinations[0]),
            _ => Ok(()),
        }
    }
}
