//! A recipe that can be run on arrays and files, saved, and sent to another process.
#![expect(clippy::needless_pass_by_value, reason = "PyO3 hands over what it has extracted")]

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use matchlight_core::{Error, Result};
use matchlight_engine::project::recipe::{self, RecipeFile};
use matchlight_engine::project::{Frame, MoviePlaces, Source};
use matchlight_engine::{Failure, with_models};
use pyo3::prelude::*;

use crate::call::{Noted, Notes, call, engine_for, exception};
use crate::images::{Transform, call_for_images};
use crate::input::{Given, Input, Output};
use crate::objects::{self, Objects, Shown};
use crate::options::{self, Options};

#[pyclass(frozen, module = "matchlight._native")]
#[derive(Clone)]
pub struct Recipe {
    /// Tables name files as these do, which is as the user did.
    pub steps: Arc<recipe::Recipe>,
    /// The folder that relative paths start from. A worker, or this process later on, may be in another.
    pub folder: PathBuf,
    pub file: Option<Arc<RecipeFile>>,
}

impl Recipe {
    pub fn new(mut steps: recipe::Recipe) -> Self {
        let folder = steps.paths_mut().next().and_then(|_| std::env::current_dir().ok());
        Self {
            steps: Arc::new(steps),
            folder: folder.unwrap_or_default(),
            file: None,
        }
    }

    /// The steps, with paths that hold in the present folder.
    pub fn here(&self) -> recipe::Recipe {
        let mut steps = recipe::Recipe::clone(&self.steps);
        if steps.paths_mut().next().is_some() && std::env::current_dir().is_ok_and(|now| now != self.folder) {
            steps.paths_mut().for_each(|path| *path = self.folder.join(&path));
        }
        steps
    }

    pub fn counted_step(&self) -> Result<&str> {
        let missing = || Error::input("the recipe has no match that is on. Take its image with `image`.");
        self.steps.counted_step().ok_or_else(missing)
    }

    /// The steps and the frames of a run on these pictures, or else on its own.
    fn on(&self, pictures: Option<Input<'_>>, notes: &mut Notes) -> Result<(recipe::Recipe, Vec<Frame>)> {
        let steps = self.here();
        if let Some(pictures) = pictures {
            let scenes = pictures.scenes(&steps.reading, notes)?;
            return Ok((scenes.in_recipe(&steps), scenes.frames));
        }
        let frames = steps
            .own_frames()
            .map_err(|error| Failure::from(error).located_in(self.file.as_deref()))?;
        Ok((steps, frames))
    }
}

#[pymethods]
impl Recipe {
    #[new]
    fn from_text(text: &str, folder: PathBuf) -> PyResult<Self> {
        let steps = recipe::Recipe::from_text(text).map_err(|error| exception(&error))?;
        Ok(Self {
            folder,
            ..Self::new(steps)
        })
    }

    fn __getnewargs__(&self, py: Python<'_>) -> PyResult<(String, std::ffi::OsString)> {
        let text = py.detach(|| self.steps.to_text()).map_err(|error| exception(&error))?;
        Ok((text, self.folder.clone().into()))
    }

    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        let file = py
            .detach(|| RecipeFile::open(&path))
            .map_err(|error| exception(&error))?;
        let recipe = Self::new(file.recipe.clone());
        Ok(Self {
            file: Some(file.into()),
            ..recipe
        })
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> Noted<()> {
        call(py, |_| {
            let steps = self.here();
            let mut engine = engine_for(&steps)?;
            let handle = engine.handle();
            recipe::save(
                &engine.block_on(async { Ok(with_models(&handle, &steps).await) })?,
                &path,
            )
        })
    }

    fn step_names(&self) -> Vec<&str> {
        self.steps.steps.iter().map(|step| step.name.as_str()).collect()
    }

    /// The same recipe, with other settings for reading its pictures.
    fn reading(&self, options: Options) -> PyResult<Self> {
        let given = options::reading(&options).map_err(|error| exception(&error))?;
        let mut other = self.clone();
        Arc::make_mut(&mut other.steps).reading = self.steps.reading.clone().overridden_by(given);
        Ok(other)
    }

    /// Whether each frame's objects can be found without the other frames.
    fn takes_frames_singly(&self) -> bool {
        !self.steps.takes_other_frames() && !self.steps.counted_step().is_some_and(|step| self.steps.tracks(step))
    }

    /// The files that these paths stand for, in groups that can each be run on its own.
    fn split(&self, py: Python<'_>, paths: Vec<PathBuf>) -> Noted<Vec<Vec<PathBuf>>> {
        call(py, |notes| {
            let frames = Input::Files(&paths).scenes(&self.steps.reading, notes)?.frames;
            notes.extend(
                frames
                    .iter()
                    .filter_map(|frame| frame.note.as_deref().map(String::from)),
            );
            notes.extend(self.here().note_on_unused(self.counted_step()?, &frames));
            let (places, mut groups) = (MoviePlaces::of(&frames), BTreeMap::<_, Vec<_>>::new());
            for (index, pages) in frames.chunk_by(|a, b| a.path == b.path).enumerate() {
                let group = match &pages[0] {
                    _ if self.takes_frames_singly() => index,
                    _ if self.steps.takes_other_frames() => 0,
                    first => places.get(&first.path, first.page).source,
                };
                groups.entry(group).or_default().push(pages[0].path.clone());
            }
            Ok(groups.into_values().collect())
        })
    }

    fn run(&self, py: Python<'_>, pictures: Option<Given<'_>>, skips_errors: bool) -> Noted<Objects> {
        let pictures = pictures.as_ref().map(Given::view);
        call(py, |notes| {
            let (steps, frames) = self.on(pictures, notes)?;
            if !frames.is_empty() {
                notes.extend(steps.note_on_unused(self.counted_step()?, &frames));
            }
            let shown = Shown::of(&steps, &frames);
            let found = objects::scan(self, steps, frames, skips_errors, notes)?;
            Ok(Objects::new(self.clone(), found, shown, notes))
        })
    }

    /// Runs on a worker's share of the pictures, whose paths start from `folder`. `Objects.join` takes the result.
    fn run_part(&self, py: Python<'_>, pictures: Given<'_>, folder: PathBuf, skips_errors: bool) -> Noted<Vec<u8>> {
        let pictures = pictures.view();
        call(py, |notes| {
            let Input::Files(paths) = pictures else {
                let (steps, frames) = self.on(Some(pictures), notes)?;
                return objects::pack(&objects::scan(self, steps, frames, skips_errors, notes)?);
            };
            let whole: Vec<_> = paths.iter().map(|path| folder.join(path)).collect();
            let (steps, frames) = self.on(Some(Input::Files(&whole)), notes)?;
            let mut found = objects::scan(self, steps, frames, skips_errors, notes)?;
            let as_given: BTreeMap<&Path, _> = whole.iter().map(PathBuf::as_path).zip(paths).collect();
            for frame in &mut found {
                if let Some(path) = as_given.get(&*frame.path) {
                    frame.path.clone_from(path);
                }
            }
            objects::pack(&found)
        })
    }

    fn image<'py>(
        &self,
        py: Python<'py>,
        pictures: Option<Given<'py>>,
        step: Option<String>,
    ) -> Noted<Vec<Output<'py>>> {
        let pictures = pictures.as_ref().map(Given::view);
        call_for_images(py, |notes| {
            let names = self.step_names();
            let step = step.or(names.last().map(|&last| last.into())).unwrap_or_default();
            if !names.contains(&&*step) {
                return Err(Error::input(format!(
                    "no step is called `{step}`. Name one of: {}.",
                    names.join(", ")
                )));
            }
            let (recipe, frames) = self.on(pictures, notes)?;
            let transform = Transform {
                recipe,
                file: self.file.as_deref(),
                step,
                frames,
                companions: Vec::new(),
            };
            Ok(transform.run(notes)?.0)
        })
    }
}

/// Has a recipe keep the files that it was made for, as `--save-recipe` does. Of an array it keeps the first frame.
pub fn keep_files(recipe: &mut recipe::Recipe, sources: &[Source], frames: usize) {
    if frames > 1 {
        recipe.pictures = sources
            .iter()
            .filter(|source| source.as_path().is_some())
            .cloned()
            .collect();
    }
}
