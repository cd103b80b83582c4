//! The tracks that divide, as trees over the frames, in the colours of their trails.

use std::collections::BTreeMap;

use eframe::egui::Color32;

use crate::app::{Context, theme};

/// More leaves than this cannot be told apart in the dock.
const MOST_LEAVES: f64 = 24.0;

/// A track, with its first and last frame among all of the collection's.
#[derive(Default)]
struct Branch {
    frames: Option<[usize; 2]>,
    daughters: Vec<u32>,
    has_parent: bool,
}

/// A line of a tree, in frames across and in leaves down.
pub struct Stroke {
    pub points: Vec<[f64; 2]>,
    pub colour: Color32,
    pub track: u32,
}

#[derive(Default)]
pub struct Trees {
    pub strokes: Vec<Stroke>,
    pub leaves: f64,
    /// How many lineages are drawn, and how many there are.
    pub shown: usize,
    pub all: usize,
}

impl Trees {
    /// Those of the movie on show. The lineage of `first` comes first, if it has one.
    pub fn of(context: &Context<'_>, first: Option<u32>) -> Self {
        let (mut branches, mut trees) = (BTreeMap::<u32, Branch>::new(), Self::default());
        context.for_each_frame_of_movie(|frame, found| {
            for (track, parent) in found
                .matches
                .iter()
                .filter_map(|found| Some((found.track()?, found.parent())))
            {
                let branch = branches.entry(track).or_default();
                let is_new = branch.frames.is_none();
                branch.frames.get_or_insert([frame; 2])[1] = frame;
                branch.has_parent = parent.is_some();
                if let Some(parent) = parent.filter(|_| is_new) {
                    branches.entry(parent).or_default().daughters.push(track);
                }
            }
        });
        let is_founder = |(_, branch): &(&u32, &Branch)| !branch.has_parent && !branch.daughters.is_empty();
        let mut founders: Vec<_> = branches.iter().filter(is_founder).map(|(&track, _)| track).collect();
        founders.sort_by_key(|&founder| Some(founder) != first);
        trees.all = founders.len();
        for founder in founders {
            if trees.leaves < MOST_LEAVES {
                trees.add(&branches, founder, theme::lineage_colour(founder));
                trees.shown += 1;
            }
        }
        trees
    }

    /// Lays a track out below the others, midway between its daughters. Returns where it starts.
    fn add(&mut self, branches: &BTreeMap<u32, Branch>, track: u32, colour: Color32) -> [f64; 2] {
        let Branch { frames, daughters, .. } = &branches[&track];
        let [first, last] = frames.unwrap_or_default().map(|frame| frame as f64);
        let starts: Vec<_> = daughters
            .iter()
            .map(|&daughter| self.add(branches, daughter, colour))
            .collect();
        let row = if starts.is_empty() {
            self.leaves += 1.0;
            -self.leaves
        } else {
            starts.iter().map(|start| start[1]).sum::<f64>() / starts.len() as f64
        };
        let forks = starts
            .iter()
            .zip(daughters)
            .map(|(&start, &daughter)| (vec![[last, row], start], daughter));
        let lines = forks.chain([(vec![[first, row], [last, row]], track)]);
        self.strokes
            .extend(lines.map(|(points, track)| Stroke { points, colour, track }));
        [first, row]
    }
}
