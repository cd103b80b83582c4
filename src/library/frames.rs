//! Matching through many files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use matchlight_engine::project::recipe::{Recipe, RecipeFile};
use matchlight_engine::project::{Frame, frames_of};
use matchlight_engine::steps::Action;
use matchlight_engine::{Engine, Scan};

use super::matching::{embedded, match_recipe};
use crate::{ErrorKind, FrameMatches, Gpu, Image, MatchSettings, Result, Template};

/// The matches of each frame in turn. A frame that fails gives an error, and the rest go on. Cancelling ends it.
pub struct Frames {
    engine: Engine,
    scan: Option<Scan>,
    file: Option<RecipeFile>,
}

impl Frames {
    fn none(gpu: &Gpu) -> Self {
        Self {
            engine: Engine::new(&gpu.0),
            scan: None,
            file: None,
        }
    }

    /// Without frames, the recipe is run once as it stands.
    pub(super) fn new(gpu: &Gpu, recipe: &Recipe, file: Option<&RecipeFile>, frames: Vec<Frame>) -> Result<Self> {
        gpu.fetch_model_for(recipe)?;
        let engine = Engine::new(&gpu.0);
        let scan = Scan::new(
            &engine.handle(),
            Arc::new(recipe.clone()),
            recipe.counted_step(),
            frames,
        );
        Ok(Self {
            engine,
            scan: Some(scan.map_err(|failure| failure.located_in(file))?),
            file: file.cloned(),
        })
    }
}

impl Iterator for Frames {
    type Item = Result<FrameMatches>;

    fn next(&mut self) -> Option<Self::Item> {
        let scan = self.scan.as_mut().filter(|scan| !scan.is_done())?;
        let outcome = self.engine.block_on(async { Ok(scan.next().await) });
        let outcome = outcome.unwrap_or_else(|error| Some(Err(error.into())))?;
        if outcome
            .as_ref()
            .is_err_and(|failure| failure.error.kind() == ErrorKind::Cancelled)
        {
            self.scan = None;
        }
        Some(
            outcome
                .map(|scanned| scanned.found)
                .map_err(|failure| failure.located_in(self.file.as_ref())),
        )
    }
}

pub(super) fn owned(paths: &[impl AsRef<Path>]) -> Vec<PathBuf> {
    paths.iter().map(|path| path.as_ref().to_owned()).collect()
}

impl Gpu {
    /// Searches files, folders, patterns and the pages of stacks and videos, in natural order. Decoding runs ahead on
    /// all cores. With [`MatchSettings::track`], one object is followed, and with [`MatchSettings::track_all`] every
    /// one.
    pub fn find_in_frames(
        &self,
        sources: &[impl AsRef<Path>],
        templates: &[&Image],
        settings: &MatchSettings,
    ) -> Result<Frames> {
        self.scan(
            &owned(sources),
            templates.iter().copied().map(embedded).collect(),
            settings,
        )
    }

    /// Searches frames as [`Self::find_in_frames`] does, with prepared templates, each of which has its own mask.
    pub fn find_prepared_in_frames(
        &self,
        sources: &[impl AsRef<Path>],
        templates: &[&Template],
        settings: &MatchSettings,
    ) -> Result<Frames> {
        self.scan(&owned(sources), Template::actions(templates, self)?, settings)
    }

    fn scan(&self, sources: &[PathBuf], templates: Vec<Action>, settings: &MatchSettings) -> Result<Frames> {
        let frames = frames_of(sources, None)?;
        let Some(first) = frames.first() else {
            return Ok(Frames::none(self));
        };
        Frames::new(
            self,
            &match_recipe(first.action(), templates, None, settings),
            None,
            frames,
        )
    }

    pub(super) fn scan_of(&self, recipe: &Recipe, file: Option<&RecipeFile>, sources: &[PathBuf]) -> Result<Frames> {
        if sources.is_empty() {
            return Ok(Frames::none(self));
        }
        Frames::new(
            self,
            &recipe.for_sources(sources),
            file,
            frames_of(sources, recipe.reading.depth)?,
        )
    }
}
