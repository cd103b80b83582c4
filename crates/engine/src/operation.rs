//! The units of work that steps come down to, and how each is run.

use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use matchlight_core::background::in_background;
use matchlight_core::choice::Choice;
use matchlight_core::formats::waves::Hints;
use matchlight_core::formats::{FileStamp, Page, Wanted};
use matchlight_core::matches::Corrections;
use matchlight_core::{Error, Image, Rect, Result, formats};
use matchlight_gpu::{GpuImage, Job};
use matchlight_ops::align::{Alignment, Anchor};
use matchlight_ops::matching::learn::{self, Model, Place, Syllabus};
use matchlight_ops::matching::{self, Aim, Example, Listing, MeanLimit, Outlook, Scores, Template};
use matchlight_ops::orbital::{self, OrbitalSet, Show, Slice};
use matchlight_ops::projection::Projection;
use matchlight_ops::{
    FilterPath, FilterSettings, MatchPath, MatchSettings, OrbitalSettings, copy, filter, math, stats,
};
use strum::VariantArray;

use super::arrival::{Arrival, Coming};
use super::value::{Facts, Value};
use crate::project::recipe::{Held, Reading, Recipe, SampleImage};
use crate::project::{BuiltIn, Frame};

/// Equal operations on the same inputs give the same value.
#[derive(Clone, Debug, PartialEq)]
pub enum Operation {
    Read {
        path: PathBuf,
        page: u32,
        stamp: FileStamp,
        channels: Wanted,
    },
    /// What a read or a sample gives, when that was decoded ahead.
    Decoded(Arrival),
    /// `pictures` has no steps, and the stamps are those of its files.
    Project {
        pictures: Arc<Recipe>,
        stamps: Vec<FileStamp>,
        op: Projection,
    },
    Sample(SampleImage, u32),
    Upload(Image),
    Held(Held),
    Crop(Rect),
    /// Takes a reference.
    Anchor(Alignment),
    /// Takes the image and an anchor.
    Align,
    /// Takes the image and perhaps a footprint.
    Filter(FilterSettings),
    Math {
        expression: String,
        names: Vec<String>,
    },
    /// Takes a template's image and perhaps a mask.
    Prepare,
    /// Takes the scene, the prepared templates, and perhaps the scores that it replaces.
    Score(MatchSettings, Hint),
    /// Takes the picture whose background is learned, and then each example's.
    Study {
        places: Vec<Place>,
        is_grey: bool,
    },
    /// Takes a study and a picture.
    Lesson(Syllabus),
    /// Takes a study and its lessons.
    Teach,
    SavedModel(Arc<Model>),
    /// Takes the scene and the models.
    Apply {
        settings: MatchSettings,
        notes: Vec<String>,
    },
    /// Takes scores, and perhaps a standard.
    List(Listing),
    /// Takes the first picture's list, whose automatic cut serves the others. If that has failed, it takes nothing.
    Standard,
    /// Takes a list and its scores.
    Correct {
        corrections: Corrections,
        examples: Vec<Example>,
        is_taught: bool,
    },
    /// Takes a list and the picture to measure.
    Means(Vec<MeanLimit>),
    ReadWavefunction(Option<(PathBuf, FileStamp)>, Hints),
    BuildOrbitals(OrbitalSettings),
    Slice(Slice),
    /// Halves an image until it has about this side, and reads it back.
    Reduce(u32),
    /// A step that cannot be run as written.
    Fail(Error),
}

/// What scores will first be listed for. It changes no result, so it tells no two operations apart.
#[derive(Clone, Copy, Debug)]
pub struct Hint(pub Option<Aim>);

impl PartialEq for Hint {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// Leaves out what is slow to hash or has floats in it.
impl Hash for Operation {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            Self::Read { path, page, .. } => (path, page).hash(state),
            Self::Sample(sample, page) => (sample, page).hash(state),
            Self::Upload(image) => image.layout().hash(state),
            Self::Crop(rect) => rect.hash(state),
            Self::Math { expression, .. } => expression.hash(state),
            _ => {}
        }
    }
}

impl Operation {
    pub fn reading(frame: &Frame, how: &Reading) -> Self {
        match frame.built_in.clone() {
            Some(BuiltIn::Sample(sample)) => Self::Sample(sample, frame.page),
            Some(BuiltIn::Pasted(pixels)) => Self::Upload(pixels),
            None => {
                Self::Read { path: frame.path.clone(), page: frame.page, stamp: frame.stamp, channels: how.wanted() }
            }
        }
    }

    /// Whether it only brings data in, and so is left out of timings.
    pub fn is_source(&self) -> bool {
        matches!(
            self,
            Self::Read { .. }
                | Self::Sample(..)
                | Self::Upload(_)
                | Self::Project { .. }
                | Self::Held(_)
                | Self::ReadWavefunction(..)
                | Self::BuildOrbitals(_)
        )
    }

    pub fn is_cleaning(&self) -> bool {
        matches!(self, Self::Filter(_) | Self::Math { .. })
    }

    /// The names of those that it chooses among.
    fn paths(&self) -> Vec<&'static str> {
        match self {
            Self::Filter(settings) if !settings.op.is_linear() => {
                FilterPath::VARIANTS.iter().map(|path| path.name()).collect()
            }
            Self::Score(..) | Self::Apply { .. } => MatchPath::VARIANTS.iter().map(|path| path.name()).collect(),
            _ => Vec::new(),
        }
    }

    pub async fn run(self, job: &mut Job, inputs: &[Value], measures_range: bool) -> Result<(Value, Facts)> {
        // A crop is shown with its input's range, and a drag should not wait for its own.
        let measures_range = measures_range && !matches!(self, Self::Crop(_));
        let mut facts = Facts::default();
        let paths = self.paths();
        let value = self.compute(job, inputs, &mut facts).await?;
        facts.notes.extend(job.gpu().paths().notes(paths));
        job.run().await?;
        facts.timing = job.take_timing();
        facts.layout = value.image().ok().map(GpuImage::layout);
        let needs_range = match &value {
            Value::Image(_) | Value::Slice(..) => measures_range,
            // The usual scores have a range of their own.
            Value::Scores(scores) => measures_range && !scores.method.has_own_scale(),
            _ => false,
        };
        if needs_range {
            let image = value.image()?;
            facts.range = stats::range(job, image).await?;
        }
        Ok((value, facts))
    }

    async fn compute(self, job: &mut Job, inputs: &[Value], facts: &mut Facts) -> Result<Value> {
        Ok(match self {
            Self::Fail(error) => return Err(error),
            Self::Read { path, page, channels, .. } => {
                let arrival = Coming::new(job.gpu(), move || formats::read(&path, page, &channels)).arrival().await;
                arrival.map_err(|error| error.of_key("path"))?.bring_in(job, facts).await?
            }
            Self::Sample(sample, page) => {
                Coming::new(job.gpu(), move || Ok(sample.decode(page)?.into()))
                    .arrival()
                    .await?
                    .bring_in(job, facts)
                    .await?
            }
            Self::Decoded(arrival) => arrival.bring_in(job, facts).await?,
            Self::Upload(image) => Arrival::of(image.into()).bring_in(job, facts).await?,
            Self::Project { pictures, op, .. } => {
                Arrival::of(project(pictures, op).await?).bring_in(job, facts).await?
            }
            Self::Anchor(model) => Value::Anchor(Rc::new(Anchor::new(job, inputs[0].image()?, model).await?)),
            Self::Align => {
                let (image, fit) = inputs[1].anchor()?.align(job, inputs[0].image()?).await?;
                facts.notes.extend(fit.note().map(String::from));
                facts.fit = Some(fit);
                Value::Image(image)
            }
            Self::Held(Held::Image(image)) => Value::Image(image),
            Self::Held(Held::Template(template)) => Value::Template(template),
            Self::Crop(rect) => {
                let part = copy::crop(job, inputs[0].image()?, rect).map_err(|error| error.of_key("box"))?;
                job.launch().await?;
                Value::Image(part)
            }
            Self::Filter(settings) => {
                let footprint = match inputs.get(1) {
                    Some(footprint) => Some(footprint.image()?.download(job).await?),
                    None => None,
                };
                let (image, path) = filter::record(job, inputs[0].image()?, footprint.as_ref(), &settings).await?;
                facts.path = Some(path);
                facts.notes = settings.unused(footprint.is_some());
                Value::Image(image)
            }
            Self::Math { expression, names } => {
                evaluate(job, &expression, &names, inputs, facts).await.map_err(|error| error.of_key("expression"))?
            }
            Self::Reduce(side) => {
                let reduction =
                    matchlight_ops::view::Reduction::of(inputs[0].scores().ok().map(|scores| scores.method));
                Value::Pixels(matchlight_ops::view::reduced(job, inputs[0].image()?, reduction, side).await?)
            }
            Self::Prepare => prepare(inputs)?,
            Self::Score(settings, Hint(aim)) => scored(score(job, inputs, &settings, aim).await?, facts),
            Self::Study { places, is_grey } => {
                let examples = inputs[1..].iter().zip(places).map(|(picture, place)| Ok((picture.image()?, place)));
                let study =
                    learn::study(job, inputs[0].image()?, &examples.collect::<Result<Vec<_>>>()?, is_grey).await?;
                Value::Study(Rc::new(study))
            }
            Self::Lesson(syllabus) => {
                Value::Lesson(Rc::new(learn::lesson(job, inputs[0].study()?, inputs[1].image()?, &syllabus).await?))
            }
            Self::Teach => {
                let lessons: Vec<_> = inputs[1..].iter().map(Value::lesson).collect::<Result<_>>()?;
                Value::Model(Arc::new(learn::teach(inputs[0].study()?, &lessons)?))
            }
            Self::SavedModel(model) => Value::Model(model),
            Self::Apply { settings, notes } => {
                let models: Vec<_> =
                    inputs[1..].iter().map(|input| input.model().map(Arc::as_ref)).collect::<Result<_>>()?;
                let mut scores = learn::apply(job, inputs[0].image()?, &models, &settings).await?;
                scores.notes.extend(notes);
                scored(scores, facts)
            }
            Self::List(listing) => list(job, inputs, &listing, facts).await?,
            Self::Standard => Value::Standard(inputs.first().and_then(|list| list.matches().ok()?.standard)),
            Self::Correct { corrections, examples, is_taught } => {
                let (set, scores) = (inputs[0].matches()?, inputs[1].scores()?);
                let (set, notes) = matching::correct(job, set, scores, &corrections, &examples, is_taught).await?;
                facts.notes = notes;
                Value::Matches(Rc::new(set))
            }
            Self::Means(limits) => Value::Matches(Rc::new(
                matching::measure_means(job, inputs[0].matches()?, inputs[1].image()?, &limits).await?,
            )),
            Self::ReadWavefunction(file, hints) => {
                let path = file.map(|(path, _)| path);
                let file = in_background(move || formats::waves::read_or_sample(path.as_deref(), hints)).await;
                Value::Wavefunction(Arc::new(file.map_err(|error| error.of_key("path"))?))
            }
            Self::BuildOrbitals(settings) => {
                Value::Orbitals(Rc::new(OrbitalSet::build(job, inputs[0].wavefunction()?, &settings).await?))
            }
            Self::Slice(slice) => cut_slice(job, inputs[0].orbitals()?, &slice, facts).await?,
        })
    }
}

async fn project(pictures: Arc<Recipe>, op: Projection) -> Result<Page> {
    let wanted = pictures.reading.wanted();
    let frames = in_background(move || pictures.own_frames()).await?;
    let (mut page, errors) = super::projection::project(&frames, &wanted, op).await?;
    let note = |first| format!("{} of {} frames are left out of the {op}: {first}", errors.len(), frames.len());
    page.about.notes.extend(errors.first().map(note));
    Ok(page)
}

async fn evaluate(
    job: &mut Job,
    expression: &str,
    names: &[String],
    inputs: &[Value],
    facts: &mut Facts,
) -> Result<Value> {
    let mut images = Vec::new();
    for (name, input) in names.iter().zip(inputs) {
        let (image, note) = math::readable(job, name, input.image()?).await?;
        facts.notes.extend(note);
        images.push(image);
    }
    let named: Vec<_> = names.iter().map(String::as_str).zip(&images).collect();
    math::evaluate(job, expression, &named).map(Value::Image)
}

fn prepare(inputs: &[Value]) -> Result<Value> {
    if let [prepared @ Value::Template(_)] = inputs {
        return Ok(prepared.clone());
    }
    let mask = inputs.get(1).map(Value::image).transpose()?;
    Ok(Value::Template(Arc::new(Template::new(inputs[0].image()?.clone(), mask.cloned()))))
}

async fn score(job: &mut Job, inputs: &[Value], settings: &MatchSettings, aim: Option<Aim>) -> Result<Scores> {
    let (earlier, inputs) = match inputs {
        [inputs @ .., Value::Scores(earlier)] => (Some(earlier.as_ref()), inputs),
        _ => (None, inputs),
    };
    let templates: Vec<_> = inputs[1..].iter().map(|input| input.template().map(Arc::as_ref)).collect::<Result<_>>()?;
    matching::score(job, inputs[0].image()?, &templates, settings, Outlook { earlier, aim }).await
}

fn scored(scores: Scores, facts: &mut Facts) -> Value {
    facts.path = Some(scores.path_name());
    facts.notes.clone_from(&scores.notes);
    Value::Scores(Rc::new(scores))
}

async fn list(job: &mut Job, inputs: &[Value], listing: &Listing, facts: &mut Facts) -> Result<Value> {
    let offered = if let Some(&Value::Standard(standard)) = inputs.get(1) { Some(standard) } else { None };
    let set = matching::list(job, inputs[0].scores()?, listing, offered.flatten()).await?;
    facts.notes = listing.settings.unused();
    facts.notes.extend(set.note().map(String::from));
    if offered == Some(None) && set.standard.is_some() {
        let note = "the first picture does not show the template, so each picture has a cut of its own. \
                    For one cut, give a threshold, or put a picture first that shows it.";
        facts.notes.push(note.into());
    }
    Ok(Value::Matches(Rc::new(set)))
}

async fn cut_slice(job: &mut Job, set: &OrbitalSet, slice: &Slice, facts: &mut Facts) -> Result<Value> {
    let (image, slice_facts) = orbital::slice(job, set, slice).await?;
    facts.path = Some(set.path_name());
    facts.notes.clone_from(&set.notes);
    if set.bands > 1 && slice.show != Show::Density {
        facts.notes.push(format!("only a density sums bands, so the {} is that of the first.", slice.show));
    }
    Ok(Value::Slice(image, Rc::new(slice_facts)))
}
