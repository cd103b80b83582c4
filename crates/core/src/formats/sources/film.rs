//! Pages of a file that can only be decoded in order.

use std::collections::VecDeque;

use parking_lot::Mutex;

use super::{Source, Stored, cut_off};
use crate::formats::Wanted;
use crate::{Error, Image, Result};

/// The picture on show, the batch and an export may each be at a place of their own.
const MOST_REELS: usize = 3;
/// Pages are asked for on several threads, and so a little out of order.
const RECENT_BYTES: usize = 192 << 20;
const MOST_RECENT: usize = 256;

/// One frame. It may be damaged while those after it are sound.
#[derive(Clone)]
pub struct Shot {
    pub image: Result<Image>,
    /// In seconds.
    pub time: f64,
    pub note: Option<String>,
}

impl Shot {
    pub fn of(image: Image, time: f64) -> Self {
        Self {
            image: Ok(image),
            time,
            note: None,
        }
    }
}

/// An error ends it.
pub type Reel = Box<dyn Iterator<Item = Result<Shot>> + Send>;

pub trait Projector: Send + Sync {
    /// A reel that starts at `page` or before it, with the number of its first frame.
    fn start(&self, page: u32) -> Result<(u32, Reel)>;

    /// Decoding this many frames takes about as long as starting afresh.
    fn cost_of_starting(&self) -> u32 {
        u32::MAX
    }
}

#[derive(Default)]
struct State {
    /// Each with the number of its next frame. The latest is last.
    reels: Vec<(u32, Reel)>,
    recent: VecDeque<(u32, Shot)>,
    /// No page from this one on can be reached.
    broken: Option<(u32, Error)>,
}

pub struct Film<P> {
    projector: P,
    state: Mutex<State>,
}

impl<P> Film<P> {
    pub fn new(projector: P) -> Self {
        Self {
            projector,
            state: Mutex::default(),
        }
    }

    /// Marks a file that is known to break off after `whole` frames.
    pub fn cut_off_after(self, whole: Option<u32>) -> Self {
        self.state.lock().broken = whole.map(|whole| (whole, cut_off(whole, None)));
        self
    }
}

impl State {
    fn frame(&mut self, projector: &impl Projector, page: u32) -> Result<Shot> {
        if let Some((_, shot)) = self.recent.iter().find(|(number, ..)| *number == page) {
            return Ok(shot.clone());
        }
        if let Some((_, error)) = self.broken.as_ref().filter(|(first, _)| page >= *first) {
            return Err(error.clone());
        }
        let gaps = self
            .reels
            .iter()
            .enumerate()
            .filter_map(|(index, (next, _))| Some((page.checked_sub(*next)?, index)));
        let (first, mut reel) = match gaps.min().filter(|(gap, _)| *gap <= projector.cost_of_starting()) {
            Some((_, nearest)) => self.reels.remove(nearest),
            None => projector.start(page)?,
        };
        for number in first..=page {
            let frame = reel.next().unwrap_or_else(|| Err(cut_off(number, None)));
            let shot = frame.inspect_err(|error| self.broken = Some((number, error.clone())))?;
            let bytes = shot.image.as_ref().map_or(1, |image| image.layout().bytes());
            let room = (RECENT_BYTES / bytes).clamp(2, MOST_RECENT);
            self.recent.push_front((number, shot));
            self.recent.truncate(room);
        }
        self.reels.push((page + 1, reel));
        self.reels.drain(..self.reels.len().saturating_sub(MOST_REELS));
        Ok(self.recent[0].1.clone())
    }
}

impl<P: Projector> Source for Film<P> {
    fn page(&self, page: u32, wanted: &Wanted) -> Result<Stored> {
        let Shot { image, time, note } = self.state.lock().frame(&self.projector, page)?;
        Ok(Stored {
            time: Some(time),
            note,
            ..Stored::of(&image?, wanted)?
        })
    }

    fn rest(&self) {
        if let Some(mut state) = self.state.try_lock() {
            state.reels.clear();
            state.recent.clear();
        }
    }
}
