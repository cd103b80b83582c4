//! Results on their way to a file.
//!
//! An export never takes what is on show. It asks for its own result, of the recipe as it was when the user asked and
//! of the files as they are, and that costs nothing if the engine has it already.

mod each;

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

pub use each::{Order, Product};
use glam::DVec2;
use matchlight_core::background::in_background;
use matchlight_core::formats::report::{Format, Measures, Rows};
use matchlight_core::formats::{self, Destination, FileVersion, StackWriter, atomic, rois, short_name};
use matchlight_core::pixels::PixelSize;
use matchlight_core::{Error, FrameMatches, Image, Result};
use matchlight_gpu::Job;
use matchlight_ops::orbital::surface::Shot;
use matchlight_ops::stats::{self, Ruler};

use super::batch::BatchResults;
use super::scan::{Scan, Urgency};
use crate::project::Frame;
use crate::project::recipe::Recipe;
use crate::steps::Action;
use crate::steps::orbital::CutSlice;
use crate::steps::surface::Trace;
use crate::{FileVersions, Graph, Handle, Priority};

/// Each way to carry it out ends with what to tell the user.
pub struct Export {
    pub handle: Handle,
    pub recipe: Arc<Recipe>,
    pub recipe_file: Option<PathBuf>,
    /// The frame that is on show in the scene's place.
    pub frame: Option<Frame>,
    pub path: PathBuf,
}

impl Export {
    async fn claim(&self) -> Result<Destination> {
        let (recipe, recipe_file, path) = (Arc::clone(&self.recipe), self.recipe_file.clone(), self.path.clone());
        in_background(move || recipe.guard().reading(recipe_file).claim(&path)).await
    }

    async fn list_frames(&self) -> Result<Vec<Frame>> {
        let recipe = Arc::clone(&self.recipe);
        in_background(move || recipe.own_frames())
            .await
            .map_err(|error| self.not_written(error))
    }

    fn frame_as_it_is(&self) -> Option<Frame> {
        self.frame.clone().map(|frame| Frame {
            version: FileVersion::of(&frame.path),
            ..frame
        })
    }

    fn not_written(&self, error: Error) -> Error {
        error
            .without_folder()
            .about(format!("{} was not written", short_name(&self.path)))
    }

    pub async fn picture(self, picture: Image) -> Result<String> {
        save(picture, Vec::new(), Arc::default(), self.claim().await?).await
    }

    pub async fn values(self, step: String) -> Result<String> {
        formats::Output::of(&self.path)?;
        let destination = self.claim().await?;
        let graph = Graph::new(&self.handle, &self.recipe, self.frame_as_it_is().as_ref());
        let image = async { self.handle.download(graph.image(&step)?).await };
        let frames = self
            .frame
            .clone()
            .or_else(|| self.recipe.scene_frame())
            .into_iter()
            .collect();
        save(
            image.await.map_err(|error| self.not_written(error))?,
            frames,
            Arc::clone(&self.recipe),
            destination,
        )
        .await
    }

    pub async fn surface(self, step: String, shot: Shot) -> Result<String> {
        formats::Output::of(&self.path)?;
        let Some(Action::Orbital(orbital)) = self.recipe.action(&step) else {
            return Err(self.not_written(Error::input("that step is not an orbital. Choose one.")));
        };
        let field = orbital.field(&self.handle, orbital.orbitals(&self.handle, &FileVersions::default()));
        let picture = Trace { field, shot }.photograph(&self.handle);
        let picture = picture.await.map_err(|error| self.not_written(error))?;
        self.picture(picture).await
    }

    /// `line` is in the pixels of a picture in which the step's own lies at `corner`.
    pub async fn profile(
        self,
        step: String,
        line: [DVec2; 2],
        corner: DVec2,
        pixel: Option<PixelSize>,
    ) -> Result<String> {
        let destination = self.claim().await?;
        let graph = Graph::new(&self.handle, &self.recipe, self.frame_as_it_is().as_ref());
        let text = async {
            let nodes = graph.step(&step)?;
            // The request keeps a slice's whole value, which says where its pixels lie.
            let request = self.handle.request(&nodes.image, Priority::Asked);
            let image = request.value().await?;
            let slice = nodes.image.output_of::<CutSlice>().and_then(|slice| slice.value());
            let job = &mut Job::new(self.handle.gpu());
            let curves = stats::profile(job, &image, line.map(|end| end - corner)).await?;
            Ok(Ruler::new(line, slice.as_ref().map(|slice| &slice.facts), pixel).table(&curves))
        };
        let text = text.await.map_err(|error| self.not_written(error))?;
        let saved = format!("Saved {}.", short_name(&self.path));
        in_background(move || atomic::write_text(&destination, &text).map(|()| saved)).await
    }

    /// The step's values in every frame, as one file.
    pub async fn stack(self, step: String) -> Result<String> {
        if !formats::Output::of(&self.path)?.holds_stacks() {
            return Err(self.not_written(Error::input("only .tif and .npy hold many frames. Use one of those.")));
        }
        let (destination, frames) = (self.claim().await?, self.list_frames().await?);
        let (recipe, listed) = (Arc::clone(&self.recipe), frames.clone());
        let mut stack = StackWriter::new(destination, in_background(move || Ok(recipe.info_of(&listed))).await?);
        let scan = Scan::new(&self.handle, Arc::clone(&self.recipe), None, frames);
        let mut scan = scan
            .map_err(|failure| self.not_written(failure.error))?
            .keeping([step.clone()]);
        let mut errors = Vec::new();
        while let Some(outcome) = scan.next().await {
            match outcome {
                Ok(scanned) => {
                    stack
                        .add(self.handle.download(scanned.graph.image(&step)?).await?)
                        .await?;
                }
                Err(failure) if failure.would_recur => return Err(self.not_written(failure.error)),
                Err(failure) => errors.push(failure.error),
            }
        }
        let saved = format!("Saved {} frames to {}.", stack.written, short_name(&self.path));
        let (written, failed) = (stack.written, errors.len());
        stack.finish().await?;
        match errors.into_iter().next() {
            None => Ok(saved),
            Some(error) if written == 0 => Err(self.not_written(error)),
            Some(error) => Err(error
                .without_folder()
                .about(format!("{saved} But {failed} failed and are left out"))),
        }
    }

    /// The table of the frame on show.
    pub async fn table(self, step: String, rows: Rows) -> Result<String> {
        let destination = self.claim().await?;
        let (earlier, found) = self.search_shown(&step).await?;
        self.write_rows(&step, rows, &earlier, &[found], destination).await
    }

    /// The label image of the frame on show.
    pub async fn labels(self, step: String) -> Result<String> {
        formats::Output::for_labels(&self.path)?;
        let destination = self.claim().await?;
        let labels = self.search_shown(&step).await?.1.labels()?;
        let frames = self.frame.clone().or_else(|| self.recipe.scene_frame());
        save(
            labels,
            frames.into_iter().collect(),
            Arc::clone(&self.recipe),
            destination,
        )
        .await
    }

    /// The outlines of the frame on show, or else its boxes.
    pub async fn rois(self, step: String) -> Result<String> {
        rois::Format::of(&self.path)?;
        let destination = self.claim().await?;
        let (found, kinds) = (self.search_shown(&step).await?.1, self.recipe.kind_names(&step));
        let saved = format!("Saved {}.", short_name(&self.path));
        in_background(move || rois::write(&[Some(found)], &kinds, &destination).map(|()| saved)).await
    }

    /// The matches of the frames before the one on show, if they are tracked, and its own.
    async fn search_shown(&self, step: &str) -> Result<(Vec<FrameMatches>, FrameMatches)> {
        let shown = self.frame_as_it_is();
        let tracks = self.recipe.tracks(step);
        // A tracked object's place depends on the other frames.
        let frames = if tracks && shown.is_some() {
            self.list_frames().await?
        } else {
            shown.iter().cloned().collect()
        };
        let before = frames
            .iter()
            .position(|frame| shown.as_ref().is_some_and(|shown| frame.is_at(shown)))
            .unwrap_or(0);
        let scan = Scan::new(&self.handle, Arc::clone(&self.recipe), Some(step), frames);
        let mut scan = scan.map_err(|failure| self.not_written(failure.error))?;
        let mut earlier = Vec::new();
        for _ in 0..before {
            earlier.extend(scan.next().await.and_then(Result::ok).map(|scanned| scanned.found));
        }
        let found = scan.next().await.ok_or_else(Error::cancelled)?;
        Ok((earlier, found.map_err(|failure| self.not_written(failure.error))?.found))
    }

    /// Whatever `known` has found, and still holds, is not done again.
    pub async fn all_frames(self, rows: Rows, known: Option<Rc<BatchResults>>) -> Result<String> {
        let step = self
            .recipe
            .counted_step()
            .ok_or_else(|| Error::input("there is no match to export. Drag a box first."))?;
        let destination = self.claim().await?;
        let recipe = Arc::clone(&self.recipe);
        let frames = in_background(move || Ok(recipe.frames_with_faults())).await?;
        let batch = BatchResults::new(&self.handle, &self.recipe, frames.into(), known.as_deref());
        batch.fill(&self.handle, Urgency::Asked, 0, None).await;
        let results: Vec<_> = batch.results().iter().flatten().cloned().collect();
        let found: Vec<_> = results.iter().flatten().cloned().collect();
        let Some(error) = results.iter().find_map(|result| result.clone().err()) else {
            return self.write_rows(step, rows, &[], &found, destination).await;
        };
        if found.is_empty() {
            return Err(self.not_written(error));
        }
        let saved = self.write_rows(step, rows, &[], &found, destination).await?;
        let (failed, all) = (results.len() - found.len(), results.len());
        Err(error.without_folder().about(format!(
            "{saved} But {failed} of {all} pictures failed and are left out"
        )))
    }

    async fn write_rows(
        &self,
        step: &str,
        rows: Rows,
        earlier: &[FrameMatches],
        frames: &[FrameMatches],
        destination: Destination,
    ) -> Result<String> {
        let format = if formats::extension(&self.path) == "json" {
            Format::Json
        } else {
            Format::Csv
        };
        let measures = Measures {
            units: frames.iter().any(|frame| frame.pixel_size.is_some()),
            times: frames.iter().any(|frame| frame.time.is_some()),
            ids: true,
        };
        let report = self.recipe.report(step, format, rows, measures);
        let mut report = report.ok_or_else(|| Error::input("that step is not a match. Choose one."))?;
        let frames = frames.to_vec();
        for frame in earlier {
            report.note_starts(frame);
        }
        in_background(move || {
            let rows = frames
                .iter()
                .fold(report.start(), |text, frame| text + &report.rows(frame));
            atomic::write_text(&destination, &(rows + &report.end()))?;
            let count = report.written();
            Ok(format!(
                "Saved {count} {} to {}.",
                if count == 1 { "row" } else { "rows" },
                short_name(destination.path())
            ))
        })
        .await
    }
}

/// `frames` are what it was made from.
async fn save(image: Image, frames: Vec<Frame>, recipe: Arc<Recipe>, destination: Destination) -> Result<String> {
    in_background(move || {
        let note = formats::write_like(&image, &recipe.info_of(&frames), &destination)?;
        Ok(note.unwrap_or_else(|| format!("Saved {}.", short_name(destination.path()))))
    })
    .await
}
