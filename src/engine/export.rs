//! Results on their way to a file.
//!
//! An export never takes what is on show. It asks for its own result, of the recipe as it was when the user asked and
//! of the files as they are, and that costs nothing if the engine has it already.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use super::graph::Graph;
use super::request::Handle;
use super::scan::{Pace, Scan};
use super::survey::Survey;
use crate::background::in_background;
use crate::formats::report::{Format, Rows};
use crate::formats::{self, Destination, atomic, short_name};
use crate::project::recipe::Recipe;
use crate::project::{FileStamp, Frame};
use crate::{Error, FrameMatches, Image, Result};

/// Each way to carry it out ends with what to tell the user.
pub struct Export {
    pub handle: Handle,
    pub recipe: Arc<Recipe>,
    pub recipe_file: Option<PathBuf>,
    /// On show in the scene's place.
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
        in_background(move || recipe.own_frames()).await.map_err(|error| self.not_written(error))
    }

    fn frame_as_it_is(&self) -> Option<Frame> {
        self.frame.clone().map(|frame| Frame { stamp: FileStamp::of(&frame.path), ..frame })
    }

    fn not_written(&self, error: Error) -> Error {
        error.without_folder().about(format!("{} was not written", short_name(&self.path)))
    }

    pub async fn picture(self, picture: Image) -> Result<String> {
        save(picture, self.claim().await?).await
    }

    pub async fn values(self, step: String) -> Result<String> {
        formats::Output::of(&self.path)?;
        let destination = self.claim().await?;
        let graph = Graph::new(&self.handle, &self.recipe, self.frame_as_it_is().as_ref());
        let image = async { self.handle.download(&graph.value(&self.handle, &step).await?).await };
        save(image.await.map_err(|error| self.not_written(error))?, destination).await
    }

    /// Of the frame on show.
    pub async fn matches(self, step: String) -> Result<String> {
        let destination = self.claim().await?;
        let mut frames: Vec<_> = self.frame_as_it_is().into_iter().collect();
        if let (Some(shown), true) = (&self.frame, self.recipe.matching(&step).is_some_and(|step| step.settings.track))
        {
            // A tracked object's place depends on every frame before.
            let earlier = self.list_frames().await?.into_iter().take_while(|frame| !frame.is_at(shown));
            frames.splice(..0, earlier);
        }
        let scan = Scan::new(&self.handle, Arc::clone(&self.recipe), Some(&step), frames);
        let mut scan = scan.map_err(|failure| self.not_written(failure.error))?;
        let mut last = None;
        while let Some(outcome) = scan.next().await {
            last = Some(outcome.map(|scanned| scanned.found));
        }
        let found = last.transpose().map_err(|failure| self.not_written(failure.error))?;
        self.write_rows(&step, Rows::Matches, found.as_slice(), destination).await
    }

    /// Whatever `known` has found, and still holds, is not done again.
    pub async fn all_frames(self, rows: Rows, known: Option<Rc<Survey>>) -> Result<String> {
        let step =
            self.recipe.last_match().ok_or_else(|| Error::input("there is no match to export. Drag a box first."))?;
        let destination = self.claim().await?;
        let recipe = Arc::clone(&self.recipe);
        let frames = in_background(move || Ok(recipe.frames_with_faults())).await?;
        let survey = Survey::new(&self.handle, &self.recipe, frames.into(), known.as_deref());
        survey.fill(&self.handle, Pace::Full, 0, None).await;
        let results: Vec<_> = survey.findings().iter().flatten().cloned().collect();
        let found: Vec<_> = results.iter().flatten().cloned().collect();
        let Some(error) = results.iter().find_map(|result| result.clone().err()) else {
            return self.write_rows(step, rows, &found, destination).await;
        };
        if found.is_empty() {
            return Err(self.not_written(error));
        }
        let saved = self.write_rows(step, rows, &found, destination).await?;
        let (failed, all) = (results.len() - found.len(), results.len());
        Err(error.without_folder().about(format!("{saved} But {failed} of {all} pictures failed and are left out")))
    }

    async fn write_rows(
        &self,
        step: &str,
        rows: Rows,
        frames: &[FrameMatches],
        destination: Destination,
    ) -> Result<String> {
        let step = self.recipe.matching(step).ok_or_else(|| Error::input("that step is not a match. Choose one."))?;
        let format = if formats::extension(&self.path) == "json" { Format::Json } else { Format::Csv };
        let (mut report, frames) = (self.recipe.report(step, format, rows), frames.to_vec());
        in_background(move || {
            let rows = frames.iter().fold(report.start(), |text, frame| text + &report.rows(frame));
            atomic::write_text(&destination, &(rows + report.end()))?;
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

async fn save(image: Image, destination: Destination) -> Result<String> {
    in_background(move || {
        let note = formats::write(&image, &destination)?;
        Ok(note.unwrap_or_else(|| format!("Saved {}.", short_name(destination.path()))))
    })
    .await
}
