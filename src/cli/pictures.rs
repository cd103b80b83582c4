//! The pictures that a batch saves for each scene, and their names.

use std::path::{Path, PathBuf};

use matchlight_core::formats::annotate::Figure;
use matchlight_core::formats::{self, Destination, Guard, Output, StackWriter};
use matchlight_engine::project::recipe::Recipe;
use matchlight_engine::project::{Frame, in_folder};
use matchlight_engine::steps::Action;
use matchlight_engine::{Handle, Scanned};

use super::console;
use crate::{Error, ErrorKind, FrameMatches, Image, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Map,
    /// With its zoom.
    Annotated(u32),
    LastStep,
    Labels,
}

impl Kind {
    /// Whether it is data like the scene's, which has its pixel size and may be a stack.
    fn is_like_the_scene(self) -> bool {
        matches!(self, Self::LastStep | Self::Labels)
    }
}

/// One kind of picture, for every frame.
pub struct Series {
    kind: Kind,
    /// Whose image it is made from.
    pub step: String,
    /// A file that cannot be replaced fails its own frame, and not the batch.
    destinations: Vec<Result<Destination>>,
    /// Instead of those, if all go to one file.
    stack: Option<StackWriter>,
    recipe: Recipe,
}

impl Series {
    /// Every file is checked before any work is done.
    pub fn new(kind: Kind, out: &Path, recipe: &Recipe, frames: &[Frame], guard: &mut Guard) -> Result<Self> {
        let matching = recipe.counted_step().unwrap_or_default();
        let step = match kind {
            Kind::Map | Kind::Labels => matching,
            Kind::Annotated(_) => recipe
                .action(matching)
                .and_then(Action::main_input)
                .map_or(matching, String::as_str),
            Kind::LastStep => recipe.steps.last().map_or("", |last| &last.name),
        };
        let mut series = Self {
            kind,
            step: step.into(),
            destinations: Vec::new(),
            stack: None,
            recipe: recipe.clone(),
        };
        if kind == Kind::Labels && !is_folder(out) && out.extension().is_some() {
            Output::for_labels(out)?;
        }
        if kind.is_like_the_scene()
            && frames.len() > 1
            && !is_folder(out)
            && Output::of(out).is_ok_and(Output::holds_stacks)
        {
            series.stack = Some(StackWriter::new(guard.claim(out)?, recipe.info_of(frames)));
            return Ok(series);
        }
        let paths = paths(kind, out, frames)?;
        for path in &paths {
            let claim = match kind {
                Kind::Annotated(_) => Figure::check(path).and_then(|()| guard.claim(path)),
                _ => console::claim_image(guard, path),
            };
            match claim {
                Err(error) if paths.len() == 1 || error.kind() != ErrorKind::File => return Err(error),
                claim => series.destinations.push(claim),
            }
        }
        Ok(series)
    }

    pub async fn image(&self, handle: &Handle, scanned: &Scanned) -> Result<Image> {
        if self.kind == Kind::Labels {
            return scanned.found.labels();
        }
        handle.download(scanned.graph.image(&self.step)?).await
    }

    pub fn stack_path(&self) -> Option<&Path> {
        self.stack.as_ref().map(StackWriter::path)
    }

    /// Without this, a stack leaves no file.
    pub fn finish(self) -> Result<()> {
        self.stack.map_or(Ok(()), |stack| pollster::block_on(stack.finish()))
    }

    pub fn save(&mut self, index: usize, frame: Option<&Frame>, image: &Image, found: &FrameMatches) -> Result<()> {
        if let Some(stack) = &mut self.stack {
            return pollster::block_on(stack.add(image.clone()));
        }
        let destination = self.destinations[index].as_ref().map_err(Error::clone)?;
        if let Kind::Annotated(zoom) = self.kind {
            Figure::at(zoom)
                .write(image, found, destination)?
                .into_iter()
                .for_each(console::note);
            return Ok(());
        }
        if self.kind.is_like_the_scene() {
            let like = self
                .recipe
                .info_of(frame.cloned().or_else(|| self.recipe.scene_frame()).as_slice());
            formats::write_like(image, &like, destination)?
                .into_iter()
                .for_each(console::note);
            return Ok(());
        }
        if self.kind != Kind::Map || !matches!(Output::of(destination.path())?, Output::Picture(_)) {
            return console::save(image, destination);
        }
        let (picture, (low, high)) = formats::colour_mapped(image)?;
        formats::write(&picture, destination)?;
        let (name, low, high) = (destination.path().display(), low as f32, high as f32);
        console::note(format!(
            "{name} is a colour-mapped picture, from {low} (dark) to {high} (light). Use .tif or .npy for the values."
        ));
        Ok(())
    }
}

pub fn is_folder(out: &Path) -> bool {
    out.is_dir() || out.to_string_lossy().ends_with(std::path::is_separator)
}

fn paths(kind: Kind, out: &Path, frames: &[Frame]) -> Result<Vec<PathBuf>> {
    if !is_folder(out) {
        if frames.len() <= 1 {
            return Ok(vec![out.to_owned()]);
        }
        if Figure::check(out).is_ok() {
            let ways = if kind.is_like_the_scene() {
                "a .tif, a .npy or a folder"
            } else {
                "a folder"
            };
            return Err(Error::input(format!("there are {} scenes. Name {ways}.", frames.len())).writing(out));
        }
    }
    let suffix = match kind {
        Kind::Map => "map.tif",
        Kind::Annotated(_) => "matches.png",
        Kind::LastStep => "result.tif",
        Kind::Labels => "labels.tif",
    };
    in_folder(out, frames, suffix)
}
