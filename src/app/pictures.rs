//! The pictures of the collection, as panels and commands need them.

use std::path::PathBuf;

use matchlight_core::objects::Tally;
use matchlight_engine::project::{Edit, Frame};

use super::Context;
use crate::Error;

/// How far a picture has got.
pub enum Standing {
    /// There is no match to count.
    None,
    Waiting,
    /// The tally of each kind.
    Counts(Vec<Tally>),
    Failed(Error),
}

impl<'a> Context<'a> {
    /// The one that is asked for, even if it is only the scene.
    pub fn picture(&self) -> Option<&'a Frame> {
        self.results
            .frame()
            .or_else(|| self.results.sequence().frames().get(self.results.frame_index()?))
    }

    /// That picture's place among the entries.
    pub fn entry(&self) -> Option<usize> {
        Some(self.results.sequence().entry_of(self.results.frame_index()?))
    }

    /// An entry's first frame, and those of all others.
    fn split_off(&self, entry: usize) -> (Frame, Vec<Frame>) {
        let sequence = self.results.sequence();
        let mut firsts: Vec<_> = sequence
            .entries()
            .iter()
            .map(|listed| sequence.frames()[listed.frames.start].clone())
            .collect();
        (firsts.remove(entry), firsts)
    }

    pub fn removal(&self, entry: usize) -> Edit {
        let (picture, others) = self.split_off(entry);
        Edit::RemovePicture { picture, others }
    }

    pub fn as_template(&self, entry: usize) -> Edit {
        let (picture, others) = self.split_off(entry);
        Edit::UseAsTemplate {
            picture,
            others,
            matching: self.counted_step().map(String::from),
        }
    }

    pub fn is_done(&self, frame: &Frame) -> bool {
        let step = self.recipe.counted_step().and_then(|name| self.recipe.matching(name));
        step.is_some_and(|step| step.is_done(&frame.picture()))
    }

    /// The picture on show and its count, once that is current.
    pub fn count_on_show(&self) -> Option<((PathBuf, u32), usize)> {
        let frame = self.live.frame().filter(|_| self.live.is_settled())?;
        let listed = self.listed_by(self.recipe.counted_step()?)?;
        Some(((frame.path.clone(), frame.page), listed.count()))
    }

    /// The count that a picture had when the user last saw it, if that is not this one.
    pub fn moved_from(&self, frame: &Frame, count: usize) -> Option<usize> {
        let seen = self.view.seen_counts.get(&(frame.path.clone(), frame.page)).copied();
        seen.filter(|seen| *seen != count && self.live.frame() != Some(frame))
    }

    /// Whether the pictures are the frames of a stack or a video, and not stills.
    pub fn has_a_movie(&self) -> bool {
        let sequence = self.results.sequence();
        sequence.frames().len() > sequence.entries().len()
    }

    /// A frame's count by the last match, which is the one that a run counts. It is never of earlier settings for
    /// longer than the marks are.
    pub fn standing(&self, frame: usize) -> Standing {
        let is_on_show = self.results.frame_index() == Some(frame) && self.live.frame() == self.results.frame();
        let last = self.recipe.counted_step();
        let own_step = if is_on_show {
            last.or(self.recipe.scene.as_deref())
        } else {
            None
        };
        if let Some(error) = own_step.and_then(|step| self.error(step)) {
            return Standing::Failed(error);
        }
        let Some(name) = last else {
            return Standing::None;
        };
        let batch = self.results.sequence().batch();
        if let Some(counts) = batch.and_then(|batch| batch.tallies(frame)) {
            return Standing::Counts(counts.to_vec());
        }
        if let Some(error) = batch.and_then(|batch| batch.results().get(frame)?.clone()?.err()) {
            return Standing::Failed(error);
        }
        match self
            .listed_by(name)
            .filter(|listed| is_on_show && !listed.is_out_of_date)
        {
            Some(listed) => Standing::Counts(listed.set.tallies(self.recipe.kind_names(name).len())),
            None => Standing::Waiting,
        }
    }
}
