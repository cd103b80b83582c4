//! The calls that list objects, and their results.
#![expect(clippy::needless_pass_by_value, reason = "PyO3 hands over what it has extracted")]

use std::path::PathBuf;

use matchlight_core::formats::annotate::Figure;
use matchlight_core::formats::report::{Format, Measures, Rows};
use matchlight_core::formats::{Wanted, rois};
use matchlight_core::objects::{Column, Tally};
use matchlight_core::pixels::Layout;
use matchlight_core::{Error, FrameMatches, Result, SampleType};
use matchlight_engine::project::files::files_of;
use matchlight_engine::project::recipe::{self, OfKind};
use matchlight_engine::project::{Collection, Frame};
use matchlight_engine::steps::{Action, Picture};
use matchlight_engine::{Graph, Scan};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::call::{Noted, Notes, call, engine_for, exception};
use crate::images::{call_for_images, wanted_of_templates};
use crate::input::{ARRAY, Given, Input, Output, Scenes};
use crate::options::{self, Options};
use crate::recipe::{Recipe, keep_files};
use crate::table::{self, Table};

/// The objects of each frame. `steps` are the recipe's, as they are to be run.
pub fn scan(
    recipe: &Recipe,
    steps: recipe::Recipe,
    frames: Vec<Frame>,
    skips_errors: bool,
    notes: &mut Notes,
) -> Result<Vec<FrameMatches>> {
    let (step, file, mut engine) = (recipe.counted_step()?, recipe.file.as_deref(), engine_for(&steps)?);
    let name = |frame: &Frame| {
        if frame.is_file() {
            frame.path.display().to_string()
        } else {
            format!("frame {}", frame.page)
        }
    };
    let is_one = frames.len() < 2 && !skips_errors;
    let mut names = if is_one {
        Vec::new()
    } else {
        frames.iter().map(name).collect()
    }
    .into_iter();
    let mut scan =
        Scan::new(&engine.handle(), steps.into(), Some(step), frames).map_err(|failure| failure.located_in(file))?;
    let mut all = Vec::new();
    while !scan.is_done() {
        let Some(outcome) = engine.block_on(async { Ok(scan.next().await) })? else {
            break;
        };
        let error = match (outcome, names.next()) {
            (Ok(mut scanned), _) => {
                notes.extend(scanned.found.notes.drain(..));
                all.push(scanned.found);
                continue;
            }
            (Err(failure), Some(_)) if !failure.would_recur && failure.step.is_none() => failure.error,
            (Err(failure), Some(name)) if !failure.would_recur => failure.located_in(file).about(name),
            (Err(failure), _) => return Err(failure.located_in(file)),
        };
        if !skips_errors {
            return Err(error);
        }
        notes.extend([format!("a picture is left out: {error}")]);
    }
    Ok(all)
}

fn run_on(mut steps: recipe::Recipe, scenes: Scenes, notes: &mut Notes) -> Result<Objects> {
    let Scenes {
        sources,
        mut frames,
        first,
    } = scenes;
    keep_files(&mut steps, &sources, frames.len());
    // A lone array is the recipe's own scene already.
    if frames.len() == 1 && !first.is_file() && !steps.counted_step().is_some_and(|step| steps.tracks(step)) {
        frames.clear();
    }
    let (shown, recipe) = (Shown::of(&steps, &frames), Recipe::new(steps.clone()));
    let found = scan(&recipe, steps, frames, false, notes)?;
    Ok(Objects::new(recipe, found, shown, notes))
}

#[pyfunction]
pub fn find(
    py: Python<'_>,
    image: Given<'_>,
    templates: Vec<(Option<String>, Given<'_>)>,
    mask: Option<Given<'_>>,
    options: Options,
) -> Noted<Objects> {
    let (image, mask) = (image.view(), mask.as_ref().map(Given::view));
    let templates: Vec<_> = templates.iter().map(|(kind, given)| (kind, given.view())).collect();
    call(py, |notes| {
        let (mut search, reading) = options::search(&options)?;
        for (kind, template) in templates {
            let mut pictures = Vec::new();
            if let Input::Files([path]) = template {
                let files = files_of(path)?;
                notes.extend(files.note);
                pictures.extend(files.taken.into_iter().map(|path| Picture::file(path, 0)));
            } else {
                pictures.push(template.picture("template", &wanted_of_templates(&reading), notes)?);
            }
            search.templates.extend(pictures.into_iter().map(|value| OfKind {
                kind: kind.clone(),
                value,
            }));
        }
        if search.templates.is_empty() && search.boxes.is_empty() {
            return Err(Error::input(
                "there is no template. Give one, or cut one with boxes=[(x, y, width, height)].",
            ));
        }
        search.mask = mask
            .map(|mask| mask.picture("mask", &Wanted::Usual, notes))
            .transpose()?;
        let scenes = image.scenes(&reading, notes)?;
        run_on(search.recipe(&scenes.first, reading)?, scenes, notes)
    })
}

#[pyfunction]
pub fn blobs(py: Python<'_>, image: Given<'_>, options: Options) -> Noted<Objects> {
    let image = image.view();
    call(py, |notes| {
        let (mut step, reading) = options::blobs(&options)?;
        let scenes = image.scenes(&reading, notes)?;
        let mut steps = recipe::Recipe {
            reading,
            ..recipe::Recipe::default()
        };
        step.input = steps.push("picture", scenes.first.action());
        steps.scene = Some(step.input.clone());
        steps.push("blobs", step.into());
        run_on(steps, scenes, notes)
    })
}

/// The pictures that results were found in.
pub enum Shown {
    /// The recipe was run as it stands.
    Scene,
    /// These frames took the scene's place, and those pictures the place of its own.
    Frames(Vec<Frame>, Collection),
    /// The arrays were in another process.
    Gone,
}

impl Shown {
    pub fn of(steps: &recipe::Recipe, frames: &[Frame]) -> Self {
        if frames.is_empty() {
            Self::Scene
        } else {
            Self::Frames(frames.to_vec(), steps.pictures.clone())
        }
    }

    /// What can be had again of the pictures of results that have come from another process.
    fn behind(recipe: &Recipe, found: &[FrameMatches]) -> Self {
        if found.iter().any(is_of_array) {
            return Self::Gone;
        }
        let frames: Vec<_> = found
            .iter()
            .map(|frame| Frame::of_file(frame.path.clone(), frame.page))
            .collect();
        let mut files: Vec<_> = frames.iter().map(|frame| frame.source.clone()).collect();
        files.dedup();
        Self::Frames(frames, recipe.steps.for_pictures(files.into_iter()).pictures)
    }
}

fn is_of_array(found: &FrameMatches) -> bool {
    found.path.as_os_str() == ARRAY
}

pub fn pack(found: &[FrameMatches]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    ciborium::into_writer(found, &mut bytes)
        .map_err(|cause| Error::limit(format!("the objects cannot be packed ({cause}).")))?;
    Ok(bytes)
}

pub fn unpack(bytes: &[u8]) -> Result<Vec<FrameMatches>> {
    ciborium::from_reader(bytes).map_err(|cause| {
        Error::input("the objects are damaged, or come from a later Matchlight. Find them again.").caused_by(cause)
    })
}

#[pyclass(frozen, module = "matchlight._native")]
pub struct Objects {
    recipe: Recipe,
    found: Vec<FrameMatches>,
    shown: Shown,
}

impl Objects {
    /// Adds the note on an uncertain count.
    pub fn new(recipe: Recipe, found: Vec<FrameMatches>, shown: Shown, notes: &mut Notes) -> Self {
        let ranges: Vec<_> = found.iter().filter_map(FrameMatches::uncertain_count).collect();
        let extent = match (&ranges[..], found.len()) {
            ([], _) => None,
            ([range], 1) => Some(format!(
                ": from {} to {}. Check the marked picture.",
                range.start(),
                range.end()
            )),
            (ranges, frames) => Some(format!(
                " in {} of {frames} frames. `counts` says by how much.",
                ranges.len()
            )),
        };
        notes.extend(extent.map(|extent| format!("no cut is clear, so the count is uncertain{extent}")));
        Self { recipe, found, shown }
    }

    fn frame(&self, index: usize) -> Result<&FrameMatches> {
        let count = self.found.len();
        let missing = || Error::input(format!("there is no frame {index}: there are {count}, counted from 0."));
        self.found.get(index).ok_or_else(missing)
    }
}

#[pymethods]
impl Objects {
    #[new]
    fn from_packed(recipe: &Recipe, packed: &[u8], is_of_scene: bool) -> PyResult<Self> {
        let found = unpack(packed).map_err(|error| exception(&error))?;
        let shown = if is_of_scene {
            Shown::Scene
        } else {
            Shown::behind(recipe, &found)
        };
        Ok(Self {
            recipe: recipe.clone(),
            found,
            shown,
        })
    }

    fn __getnewargs__(&self) -> PyResult<(Recipe, Vec<u8>, bool)> {
        let packed = pack(&self.found).map_err(|error| exception(&error))?;
        Ok((self.recipe.clone(), packed, matches!(self.shown, Shown::Scene)))
    }

    /// Makes one result of those of workers. Parts of an array are its frames, in order.
    #[staticmethod]
    fn join(py: Python<'_>, recipe: &Recipe, parts: Vec<PyBackedBytes>) -> Noted<Self> {
        call(py, |notes| {
            let (mut all, mut movies) = (Vec::new(), 0);
            for (index, part) in (0..).zip(&parts) {
                let mut found = unpack(part)?;
                for frame in &mut found {
                    frame.page += if is_of_array(frame) { index } else { 0 };
                    frame.place_in_movie[0] += movies;
                }
                movies = found
                    .iter()
                    .map(|frame| frame.place_in_movie[0] + 1)
                    .fold(movies, usize::max);
                all.extend(found);
            }
            let shown = Shown::behind(recipe, &all);
            Ok(Self::new(recipe.clone(), all, shown, notes))
        })
    }

    fn recipe(&self) -> Recipe {
        self.recipe.clone()
    }

    fn frames(&self) -> usize {
        self.found.len()
    }

    fn rows(&self) -> usize {
        self.found.iter().map(|frame| frame.matches.len()).sum()
    }

    /// The lowest and the highest count that all frames may have together.
    fn count_range(&self) -> (usize, usize) {
        let whole: Tally = self.found.iter().flat_map(|frame| &frame.tallies).sum();
        (whole.at_least(), whole.at_most())
    }

    /// The command's table of `objects`, `rejected`, `counts` or `tracks`.
    fn table<'py>(&self, py: Python<'py>, kind: &str) -> PyResult<Table<'py>> {
        let (steps, step) = (
            &self.recipe.steps,
            self.recipe.counted_step().map_err(|error| exception(&error))?,
        );
        let rows = match kind {
            "tracks" if !steps.tracks(step) => {
                return Err(exception(&Error::input(
                    "nothing is tracked. Track one object, or all of them.",
                )));
            }
            "tracks" => Rows::Tracks,
            "counts" => Rows::CountsAndRanges,
            "rejected" => Rows::MatchesAndRejected,
            _ => Rows::Matches,
        };
        let has_sizes = steps
            .action(step)
            .and_then(|action| action.columns())
            .is_some_and(|all| all.contains(&Column::OnBorder));
        let measures = Measures {
            units: has_sizes && self.found.iter().any(|frame| frame.pixel_size.is_some()),
            times: self.found.iter().any(|frame| frame.time.is_some()),
            ids: true,
        };
        let Some(mut report) = steps.report(step, Format::Csv, rows, measures) else {
            return Ok(Table::new());
        };
        let mut cells: Vec<_> = py.detach(|| self.found.iter().flat_map(|frame| report.cells(frame)).collect());
        cells.extend(report.last_cells());
        let mut table = table::by_column(py, report.header(), &cells);
        let has_files = match &self.shown {
            Shown::Scene => steps
                .source_of(step)
                .is_some_and(|source| source.action.path().is_some()),
            Shown::Frames(frames, _) => frames.iter().any(|frame| frame.path.as_os_str() != ARRAY),
            Shown::Gone => false,
        };
        table.retain(|(name, _)| has_files || name != "file");
        Ok(table)
    }

    fn labels<'py>(&self, py: Python<'py>) -> Noted<Vec<Output<'py>>> {
        let of_frame = |frame: &FrameMatches| {
            let [width, height] = frame.measurements.picture.map(u64::from);
            Layout::new(width, height, 1, SampleType::U16).map_err(|_| {
                Error::limit(format!(
                    "a label image of {width}×{height} is past the limit. Use `save_rois` instead."
                ))
            })?;
            frame.labels()
        };
        call_for_images(py, |_| self.found.iter().map(of_frame).collect())
    }

    fn save_rois(&self, py: Python<'_>, path: PathBuf) -> Noted<()> {
        call(py, |_| {
            let kinds = self.recipe.steps.kind_names(self.recipe.counted_step()?);
            let mut guard = self
                .recipe
                .here()
                .guard()
                .reading(self.found.iter().map(|frame| &frame.path));
            rois::write(
                &self.found.iter().cloned().map(Some).collect::<Vec<_>>(),
                &kinds,
                &guard.claim(&path)?,
            )
        })
    }

    /// The picture that was searched, with its marks, as `--annotate` draws it.
    fn annotate<'py>(&self, py: Python<'py>, index: usize, zoom: u32) -> Noted<Vec<Output<'py>>> {
        call_for_images(py, |_| {
            let (found, mut steps) = (self.frame(index)?, self.recipe.here());
            let frame = match &self.shown {
                Shown::Scene => None,
                Shown::Frames(frames, pictures) => {
                    steps.pictures = pictures.clone();
                    frames
                        .iter()
                        .find(|frame| (&frame.path, frame.page) == (&found.path, found.page))
                }
                Shown::Gone => {
                    return Err(Error::input(
                        "these objects do not hold their picture, since they come from tiles or from another process. \
                         Draw their columns on it.",
                    ));
                }
            };
            let step = self.recipe.counted_step()?;
            let searched = steps
                .action(step)
                .and_then(Action::main_input)
                .map_or(step, String::as_str);
            let mut engine = engine_for(&steps)?;
            let scene = engine.download(Graph::new(&engine.handle(), &steps, frame).image(searched)?)?;
            Ok(vec![Figure::at(zoom).draw(&scene, found)?])
        })
    }
}
