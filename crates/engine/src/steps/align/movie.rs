//! Says how each frame of a movie lies, which depends on the frames between it and the reference.
//!
//! A scan asks in order, so each frame is at hand when its turn comes. For a frame that is asked for out of turn, those
//! before it are read first. Either way the numbers are the same.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use matchlight_core::{Error, ErrorKind, Result};
use matchlight_gpu::{GpuImage, Job};
use matchlight_ops::align::{Chain, Placement, Sample, Survey, samples_of};

use super::Settings;
use super::reader::{Reader, load_behind};
use crate::project::Frame;
use crate::steps::Picture;
use crate::{Input, Inputs, Operation, Run, Value};

#[derive(Clone, PartialEq)]
pub(super) struct SplitIntoMovies {
    pub frames: Input<Vec<Frame>>,
    pub reference: Input<GpuImage>,
    /// What is aligned, for any frame. It is no input, since it never runs.
    pub image: Input<GpuImage>,
    pub settings: Settings,
}

/// Frames in the order in which they are aligned: from the reference forwards, or from it backwards.
struct Leg {
    movie: usize,
    frames: Vec<Frame>,
    progress: RefCell<Progress>,
}

#[derive(Default)]
struct Progress {
    /// A frame that could not be read has none.
    placements: Vec<Option<Placement>>,
    /// The chain after those frames, with the rows that a binding held when it was made.
    chain: Option<(Chain, u32)>,
}

struct Movie {
    frames: Vec<Frame>,
    survey: RefCell<Option<Rc<Survey>>>,
}

pub struct Movies {
    image: Input<GpuImage>,
    settings: Settings,
    all: Vec<Movie>,
    legs: Vec<Leg>,
    /// The leg of each frame, and its place there.
    places: HashMap<(PathBuf, u32), (usize, usize)>,
}

impl Value for Movies {}

impl Operation for SplitIntoMovies {
    type Output = Movies;

    // A list that cannot be made leaves single pictures, which is no error.
    const ROLE: crate::Role = crate::Role::FromOtherPicture;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.frames, &mut self.reference]
    }

    async fn run(&self, run: &mut Run) -> Result<Movies> {
        let frames = run.get(&self.frames).unwrap_or_default();
        let reference = load_behind(&self.reference).map(|load| Frame::new(load.picture.clone()));
        let is_reference = |frame: &Frame| reference.as_ref().is_some_and(|reference| is_same(reference, frame));
        // Files belong together only if one of them is the reference. Otherwise none may depend on the others.
        let are_one = frames.iter().any(is_reference);
        let (mut numbers, mut movies) = (HashMap::new(), Vec::<Vec<Frame>>::new());
        for frame in frames.iter() {
            let key = (frame.lane, (!are_one).then_some((&frame.path, frame.series)));
            let number = *numbers.entry(key).or_insert_with(|| {
                movies.push(Vec::new());
                movies.len() - 1
            });
            movies[number].push(frame.clone());
        }
        let mut legs = Vec::new();
        for (movie, frames) in movies.iter().enumerate().filter(|(_, frames)| frames.len() > 2) {
            let (before, after) = match frames.iter().position(is_reference) {
                Some(index) => (&frames[..index], &frames[index + 1..]),
                None => (&[][..], &frames[..]),
            };
            legs.extend(
                [before.iter().rev().cloned().collect(), after.to_vec()].map(|frames| Leg {
                    movie,
                    frames,
                    progress: RefCell::default(),
                }),
            );
        }
        let mut places = HashMap::new();
        for (number, leg) in legs.iter().enumerate() {
            for (index, frame) in leg.frames.iter().enumerate() {
                places
                    .entry((frame.path.clone(), frame.page))
                    .or_insert((number, index));
            }
        }
        let movie = |frames| Movie {
            frames,
            survey: RefCell::default(),
        };
        Ok(Movies {
            image: self.image.clone(),
            settings: self.settings,
            all: movies.into_iter().map(movie).collect(),
            legs,
            places,
        })
    }
}

/// Whether both are one page of one file, however its path is typed.
fn is_same(a: &Frame, b: &Frame) -> bool {
    let is_same_file = || matches!([a, b].map(|frame| frame.path.canonicalize()), [Ok(a), Ok(b)] if a == b);
    a.is_at(b) || (a.page == b.page && a.version == b.version && is_same_file())
}

/// A frame that cannot be read is left out here, and fails in its own turn.
fn unless_unreadable<T>(result: Result<T>) -> Result<Option<T>> {
    let is_of_device =
        |error: &Error| matches!(error.kind(), ErrorKind::Gpu | ErrorKind::Cancelled) || error.is_shortage();
    match result {
        Err(error) if !is_of_device(&error) => Ok(None),
        other => other.map(Some),
    }
}

impl Movies {
    /// How a picture lies, whose image this is, unless it is to be aligned on its own.
    pub async fn place(
        &self,
        job: &mut Job,
        picture: &Picture,
        image: &GpuImage,
        reference: &GpuImage,
    ) -> Result<Option<Placement>> {
        let frame = Frame::new(picture.clone());
        let Some(&(leg, wanted)) = self.places.get(&(frame.path, frame.page)) else {
            return Ok(None);
        };
        let (leg, mut reader) = (&self.legs[leg], Reader::new(job.gpu(), &self.image));
        let rows = GpuImage::rows_per_binding(job, reference.layout());
        // No borrow lasts over a wait, since more urgent work on the same movie may overtake this.
        loop {
            if let Some(&placement) = leg.progress.borrow().placements.get(wanted) {
                return Ok(placement);
            }
            // After a shortage of memory, the chain's images are too large for the bindings.
            let chain = leg.progress.borrow().chain.clone().filter(|(_, then)| *then == rows);
            let (mut chain, index) = if let Some((chain, _)) = chain {
                (chain, leg.progress.borrow().placements.len())
            } else {
                leg.progress.take();
                let survey = self.survey(job, &mut reader, leg.movie, reference).await?;
                (Chain::new(job, reference, self.settings.model, &survey).await?, 0)
            };
            let image = if index == wanted {
                Some(image.clone())
            } else {
                unless_unreadable(reader.read(&leg.frames[index]).await)?
            };
            let placement = match image {
                Some(image) => Some(chain.next(job, &image).await?),
                None => None,
            };
            let mut progress = leg.progress.borrow_mut();
            if progress.placements.len() == index {
                progress.placements.push(placement);
                progress.chain = (index + 1 < leg.frames.len()).then_some((chain, rows));
            }
        }
    }

    async fn survey(
        &self,
        job: &mut Job,
        reader: &mut Reader<'_>,
        movie: usize,
        like: &GpuImage,
    ) -> Result<Rc<Survey>> {
        let Movie { frames, survey } = &self.all[movie];
        if let Some(known) = survey.borrow().clone() {
            return Ok(known);
        }
        let mut samples = Vec::<Sample>::new();
        // Each sample is held as it was read, as grey and as levels, with its pattern and without.
        for index in samples_of(
            frames.len(),
            like.layout().bytes() + 20 * like.layout().pixels() as usize,
        ) {
            let image = unless_unreadable(reader.read(&frames[index]).await)?;
            let is_alike = |image: &GpuImage| samples.iter().all(|other| other.image.layout() == image.layout());
            samples.extend(image.filter(is_alike).map(|image| Sample { index, image }));
        }
        let made = Rc::new(Survey::of(job, &samples, self.settings.model, self.settings.on_channel).await?);
        survey.replace(Some(Rc::clone(&made)));
        Ok(made)
    }
}
