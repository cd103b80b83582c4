//! All the files that a batch saves of its scenes.

use std::ops::DerefMut;
use std::path::Path;

use matchlight_core::formats::Guard;
use matchlight_engine::project::Frame;
use matchlight_engine::project::recipe::Recipe;
use matchlight_engine::{Engine, Scanned};

use super::pictures::{Kind, Series};
use super::rois::Rois;
use super::scan::Outputs;
use crate::{Error, Result};

#[derive(Default)]
pub struct Files {
    pictures: Vec<Series>,
    rois: Option<Rois>,
}

impl Files {
    /// The guard is not touched unless there is a file to claim.
    pub fn claim(
        outputs: &Outputs,
        recipe: &Recipe,
        frames: &[Frame],
        guard: &mut impl DerefMut<Target = Guard>,
    ) -> Result<Self> {
        let mut files = Self::default();
        for (kind, out) in [
            (Kind::Map, &outputs.map),
            (
                Kind::Annotated(outputs.regions.zoom.unwrap_or(1)),
                &outputs.regions.annotate,
            ),
            (Kind::LastStep, &outputs.last_step),
            (Kind::Labels, &outputs.regions.labels),
        ] {
            if let Some(out) = out {
                files.pictures.push(Series::new(kind, out, recipe, frames, guard)?);
            }
        }
        if let Some((out, step)) = outputs.regions.rois.as_ref().zip(recipe.counted_step()) {
            files.rois = Some(Rois::new(out, frames, recipe.kind_names(step), guard)?);
        }
        Ok(files)
    }

    pub fn is_empty(&self) -> bool {
        self.pictures.is_empty() && self.rois.is_none()
    }

    /// The steps whose images are needed.
    pub fn steps(&self) -> impl Iterator<Item = String> {
        self.pictures.iter().map(|series| series.step.clone())
    }

    /// A file that fails does not cost the others, unless it is the stack that all frames go to.
    pub fn save(
        &mut self,
        engine: &mut Engine,
        index: usize,
        frames: &[Frame],
        scanned: &Scanned,
    ) -> Result<Vec<Error>> {
        let (handle, mut errors) = (engine.handle(), Vec::new());
        for series in &mut self.pictures {
            let image = engine.block_on(series.image(&handle, scanned));
            match image.and_then(|image| series.save(index, frames.get(index), &image, &scanned.found)) {
                Err(error) if series.stack_path().is_some() => return Err(error),
                saved => errors.extend(saved.err()),
            }
        }
        errors.extend(
            self.rois
                .as_mut()
                .and_then(|rois| rois.add(index, &scanned.found).err()),
        );
        Ok(errors)
    }

    /// The files that only [`Self::finish`] writes.
    pub fn unfinished(&self) -> impl Iterator<Item = &Path> {
        self.pictures
            .iter()
            .filter_map(Series::stack_path)
            .chain(self.rois.iter().filter_map(Rois::gathered_path))
    }

    pub fn finish(self) -> Result<()> {
        self.pictures.into_iter().try_for_each(Series::finish)?;
        self.rois.map_or(Ok(()), Rois::finish)
    }
}
