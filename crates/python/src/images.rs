//! The calls that give images. Each builds a small recipe, as the command of that name does.
#![expect(clippy::needless_pass_by_value, reason = "PyO3 hands over what it has extracted")]

use std::path::PathBuf;

use matchlight_core::formats::{self, Wanted};
use matchlight_core::objects::Cell;
use matchlight_core::{Error, Image, Method, Result, choice};
use matchlight_engine::project::Frame;
use matchlight_engine::project::recipe::{OfKind, Reading, Recipe, RecipeFile, SampleImage};
use matchlight_engine::steps::projection::{GivenFrames, Project};
use matchlight_engine::steps::{AlignStep, FilterStep, MathStep};
use matchlight_engine::{Engine, Failure, Graph, Scan};
use matchlight_ops::{Alignment, FilterOp, Fit};
use pyo3::prelude::*;

use crate::call::{Noted, Notes, call, check_stopped, engine_for, exception, gpu};
use crate::input::{Given, Input, Output, outputs};
use crate::options::{self, Options};
use crate::table::{self, Table};

/// A step's image for each frame.
pub struct Transform<'a> {
    pub recipe: Recipe,
    pub file: Option<&'a RecipeFile>,
    pub step: String,
    /// Without any, the recipe is run once as it stands.
    pub frames: Vec<Frame>,
    /// Steps that have a frame for each of those.
    pub companions: Vec<(String, Vec<Frame>)>,
}

impl Transform<'_> {
    /// Takes the last step of a recipe whose scene is the first of the frames.
    fn of(recipe: Recipe, frames: Vec<Frame>) -> Self {
        Self {
            step: recipe.steps.last().map(|last| last.name.clone()).unwrap_or_default(),
            recipe,
            file: None,
            frames: if frames.len() > 1 { frames } else { Vec::new() },
            companions: Vec::new(),
        }
    }

    /// The images, and their fits if the step is an alignment.
    pub fn run(self, notes: &mut Notes) -> Result<(Vec<Image>, Vec<Fit>)> {
        let (mut engine, step) = (engine_for(&self.recipe)?, &*self.step);
        let (mut images, mut fits) = (Vec::new(), Vec::new());
        let mut take = |engine: &mut Engine, graph: &Graph| {
            images.push(engine.download(graph.image(step)?)?);
            fits.extend(graph.fit(step));
            Ok::<_, Error>(graph.notes(step))
        };
        if self.frames.is_empty() {
            let graph = Graph::new(&engine.handle(), &self.recipe, None);
            let locate = |error| {
                Failure {
                    step: graph.culprit(&self.recipe, &error),
                    ..error.into()
                }
                .located_in(self.file)
            };
            notes.extend(take(&mut engine, &graph).map_err(locate)?);
        } else {
            let scan = Scan::new(&engine.handle(), self.recipe.into(), None, self.frames);
            let scan = scan.map_err(|failure| failure.located_in(self.file))?;
            let mut scan = scan.keeping([step.to_owned()]).beside(self.companions);
            while let Some(outcome) = engine.block_on(async { Ok(scan.next().await) })? {
                let scanned = outcome.map_err(|failure| failure.located_in(self.file))?;
                take(&mut engine, &scanned.graph)?;
                notes.extend(scanned.found.notes);
            }
        }
        Ok((images, fits))
    }
}

fn recipe_on(first: &Frame, reading: Reading) -> (Recipe, String) {
    let mut recipe = Recipe {
        reading,
        ..Recipe::default()
    };
    let input = recipe.push("image", first.action());
    recipe.scene = Some(input.clone());
    (recipe, input)
}

pub fn call_for_images(
    py: Python<'_>,
    work: impl FnOnce(&mut Notes) -> Result<Vec<Image>> + Send,
) -> Noted<Vec<Output<'_>>> {
    call(py, work).map(|(images, notes)| (outputs(py, images), notes))
}

/// Templates may lack the channels that were chosen of the scene.
pub fn wanted_of_templates(reading: &Reading) -> Wanted {
    reading.channels.clone().map_or(Wanted::Usual, Wanted::TheseIfThere)
}

#[pyfunction]
pub fn match_template<'py>(
    py: Python<'py>,
    image: Given<'py>,
    template: Given<'py>,
    mask: Option<Given<'py>>,
    options: Options,
) -> Noted<Vec<Output<'py>>> {
    let (image, template, mask) = (image.view(), template.view(), mask.as_ref().map(Given::view));
    call_for_images(py, |notes| {
        let (mut search, reading) = options::search(&options)?;
        let scenes = image.scenes(&reading, notes)?;
        search.templates = vec![OfKind::unnamed(template.picture(
            "template",
            &wanted_of_templates(&reading),
            notes,
        )?)];
        search.mask = mask
            .map(|mask| mask.picture("mask", &Wanted::Usual, notes))
            .transpose()?;
        if matches!(search.settings.method, Method::Shape | Method::Objects) {
            return Err(Error::input(format!(
                "the {} method scores no plain windows. Use `find` for it.",
                search.settings.method
            )));
        }
        Ok(Transform::of(search.recipe(&scenes.first, reading)?, scenes.frames)
            .run(notes)?
            .0)
    })
}

#[pyfunction]
pub fn filter<'py>(
    py: Python<'py>,
    image: Given<'py>,
    footprint: Option<Given<'py>>,
    options: Options,
) -> Noted<Vec<Output<'py>>> {
    let (image, footprint) = (image.view(), footprint.as_ref().map(Given::view));
    call_for_images(py, |notes| {
        let (settings, reading) = options::filter(&options)?;
        let is_given = |name| options::values(&options).any(|value| value.name == name);
        let op = settings.op;
        if op.takes_size() && footprint.is_none() && !is_given("size") {
            return Err(Error::input(
                "the footprint has no size. Give an odd one, as in size=5.",
            ));
        }
        if op.takes_sigma() && !is_given("sigma") {
            return Err(Error::input(format!(
                "{op} has no width. Give one in pixels, as in sigma=2."
            )));
        }
        if op.is_linear() && op != FilterOp::Kernel && footprint.is_some() {
            return Err(Error::input(format!(
                "{op} takes no footprint. For weights, give a kernel."
            )));
        }
        let scenes = image.scenes(&reading, notes)?;
        let (mut recipe, input) = recipe_on(&scenes.first, reading);
        let footprint = footprint
            .map(|given| given.picture("footprint", &Wanted::Usual, notes))
            .transpose()?;
        let footprint = footprint.map(|picture| recipe.push("footprint", picture.into()));
        recipe.push(
            "filter",
            FilterStep {
                input,
                footprint,
                settings,
            }
            .into(),
        );
        Ok(Transform::of(recipe, scenes.frames).run(notes)?.0)
    })
}

#[pyfunction]
pub fn math<'py>(py: Python<'py>, expression: String, images: Vec<(String, Given<'py>)>) -> Noted<Vec<Output<'py>>> {
    let images: Vec<_> = images.iter().map(|(name, image)| (name, image.view())).collect();
    call_for_images(py, |notes| {
        let (mut recipe, mut inputs, mut stacks) = (Recipe::default(), Vec::new(), Vec::new());
        for (name, image) in images {
            let scenes = image
                .scenes(&recipe.reading, notes)
                .map_err(|error| error.about(name))?;
            let step = recipe.push("image", scenes.first.action());
            inputs.push((name.clone(), step.clone()));
            if scenes.frames.len() > 1 {
                stacks.push((step, scenes.frames));
            }
        }
        if let Some(pair) = stacks.windows(2).find(|pair| pair[0].1.len() != pair[1].1.len()) {
            return Err(Error::input(format!(
                "one stack has {} frames but another has {}. Give stacks of one length, or single pictures.",
                pair[0].1.len(),
                pair[1].1.len()
            )));
        }
        let (scene, frames) = stacks.pop().unzip();
        recipe.scene = scene;
        recipe.push("math", MathStep { expression, inputs }.into());
        let transform = Transform {
            companions: stacks,
            ..Transform::of(recipe, frames.unwrap_or_default())
        };
        Ok(transform.run(notes)?.0)
    })
}

#[derive(FromPyObject)]
pub enum Reference<'py> {
    Frame(isize),
    Picture(Given<'py>),
}

#[pyfunction]
pub fn align<'py>(
    py: Python<'py>,
    stack: Given<'py>,
    reference: Reference<'py>,
    options: Options,
) -> Noted<(Vec<Output<'py>>, Table<'py>)> {
    let stack = stack.view();
    let (index, other) = match &reference {
        Reference::Frame(index) => (*index, None),
        Reference::Picture(given) => (0, Some(given.view())),
    };
    let ((images, fits), notes) = call(py, |notes| {
        let (mut model, mut on_channel) = (Alignment::default(), None);
        for value in options::values(&options) {
            match value.name {
                "model" => model = value.parse()?,
                "on_channel" => on_channel = Some(value.whole()?),
                _ => return Err(value.unknown()),
            }
        }
        let scenes = stack.scenes(&Reading::default(), notes)?;
        let count = scenes.frames.len();
        let reference = match other {
            Some(other) => other.picture("reference", &Wanted::Usual, notes)?,
            None => scenes
                .frames
                .get(if index < 0 {
                    count.wrapping_add_signed(index)
                } else {
                    index as usize
                })
                .map(Frame::picture)
                .ok_or_else(|| {
                    Error::input(format!(
                        "there is no frame {index}: the stack has {count}, counted from 0."
                    ))
                })?,
        };
        let (mut recipe, input) = recipe_on(&scenes.first, Reading::default());
        let reference = recipe.push("reference", reference.into());
        recipe.push(
            "align",
            AlignStep {
                input,
                reference,
                model,
                on_channel,
            }
            .into(),
        );
        Transform::of(scenes.in_recipe(&recipe), scenes.frames).run(notes)
    })?;
    let row = |(page, fit): (u32, &Fit)| {
        let numbers = [fit.shift[0], fit.shift[1], fit.angle, fit.scale, fit.score].map(Cell::Real);
        [&[page.into()][..], &numbers, &[Cell::Word(fit.status.into())]].concat()
    };
    let header = ["page", "shift_x", "shift_y", "angle", "scale", "score", "status"].map(String::from);
    let rows: Vec<_> = (0..).zip(&fits).map(row).collect();
    Ok(((outputs(py, images), table::by_column(py, &header, &rows)), notes))
}

#[pyfunction]
pub fn project<'py>(py: Python<'py>, stack: Given<'py>, op: &str) -> Noted<Vec<Output<'py>>> {
    let stack = stack.view();
    call_for_images(py, |notes| {
        let (op, frames) = (choice::parse(op)?, stack.scenes(&Reading::default(), notes)?.frames);
        let mut engine = Engine::new(&gpu()?);
        let handle = engine.handle();
        let frames = handle.add(GivenFrames(frames));
        let projected = engine.get(&handle.add(Project {
            frames,
            channels: Wanted::Usual,
            op,
        }))?;
        Ok(vec![projected.page.image.clone()])
    })
}

#[pyfunction]
pub fn read(py: Python<'_>, paths: Vec<PathBuf>, options: Options) -> Noted<Vec<Output<'_>>> {
    call_for_images(py, |notes| {
        let reading = options::reading(&options)?;
        let mut images = Vec::<Image>::new();
        for frame in Input::Files(&paths).scenes(&reading, notes)?.frames {
            check_stopped()?;
            let page = frame.read(&reading.wanted())?;
            let layout = page.image.layout();
            if let Some(first) = images.first().map(Image::layout).filter(|first| *first != layout) {
                return Err(Error::input(format!(
                    "{} is {layout}, but the first frame is {first}. Read them one by one.",
                    frame.name()
                )));
            }
            notes.extend(
                page.about
                    .notes
                    .into_iter()
                    .chain(frame.note.as_deref().map(String::from)),
            );
            notes.extend(layout.has_alpha().then(|| {
                "the last channel is alpha, which an array does not say. Give alpha=True with it, or give the path."
                    .into()
            }));
            images.push(page.image);
        }
        Ok(images)
    })
}

#[pyfunction]
pub fn sample<'py>(py: Python<'py>, name: &str) -> PyResult<Vec<Output<'py>>> {
    let pages = |sample: SampleImage| (0..sample.pages()).map(|page| sample.decode(page)).collect();
    let images = py.detach(|| choice::parse(name).and_then(pages));
    Ok(outputs(py, images.map_err(|error| exception(&error))?))
}

#[pyfunction]
pub fn encode_png(py: Python<'_>, image: Given<'_>) -> Noted<Vec<u8>> {
    let image = image.view();
    call(py, |notes| {
        formats::encode_exactly(
            &image
                .picture("picture", &Wanted::Usual, notes)?
                .read(&Wanted::Usual)?
                .image,
        )
    })
}

/// The axis that a `.npy` file of this shape would have its channels on.
#[pyfunction]
pub fn channel_axis(shape: Vec<u64>) -> Option<usize> {
    formats::channel_axis(&shape)
}
