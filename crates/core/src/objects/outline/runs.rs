//! Sets of pixels as runs along their rows.

use std::ops::Range;

use super::Outline;

/// Neighbouring pixels of one row.
#[derive(Clone, Debug, PartialEq)]
pub struct PixelRun {
    pub y: u32,
    pub columns: Range<u32>,
}

impl PixelRun {
    /// The parts of this run whose columns none of the `others` has. Those come from left to right.
    pub fn beside(&self, others: &[Self]) -> Vec<Self> {
        let Range { mut start, end } = self.columns;
        let near = &others[others.partition_point(|other| other.columns.end <= start)..];
        let covered = near.iter().map(|other| other.columns.clone());
        let mut parts = Vec::new();
        for covered in covered
            .take_while(|covered| covered.start < end)
            .chain(std::iter::once(end..end))
        {
            if start < covered.start {
                parts.push(Self {
                    y: self.y,
                    columns: start..covered.start,
                });
            }
            start = covered.end;
        }
        parts
    }
}

/// The runs of one row, from whether each pixel belongs. The first pixel is in column `left`.
pub fn runs_where(y: u32, left: u32, belongs: impl IntoIterator<Item = bool>) -> Vec<PixelRun> {
    let mut runs = Vec::<PixelRun>::new();
    for (x, _) in (left..).zip(belongs).filter(|(_, belongs)| *belongs) {
        match runs.last_mut() {
            Some(run) if run.columns.end == x => run.columns.end += 1,
            _ => runs.push(PixelRun { y, columns: x..x + 1 }),
        }
    }
    runs
}

/// The groups of pixels that touch by an edge or a corner, in the order of their first pixels, as SciPy numbers them.
/// The runs come in reading order.
pub fn connected(runs: Vec<PixelRun>) -> Vec<Outline> {
    let (mut parents, mut above): (Vec<_>, _) = ((0..runs.len()).collect(), 0);
    for (index, run) in runs.iter().enumerate() {
        while (runs[above].y + 1, runs[above].columns.end) < (run.y, run.columns.start) {
            above += 1;
        }
        let touches = |&other: &usize| runs[other].y + 1 == run.y && runs[other].columns.start <= run.columns.end;
        for touching in (above..index).take_while(touches) {
            let (a, b) = (root(&mut parents, touching), root(&mut parents, index));
            parents[a.max(b)] = a.min(b);
        }
    }
    // A group's root is its first run, so it has its place before any other run asks for it.
    let (mut groups, mut places) = (Vec::<Vec<PixelRun>>::new(), vec![0; runs.len()]);
    for (index, run) in runs.into_iter().enumerate() {
        let first = root(&mut parents, index);
        if first == index {
            places[index] = groups.len();
            groups.push(vec![run]);
        } else {
            groups[places[first]].push(run);
        }
    }
    groups.into_iter().filter_map(Outline::new).collect()
}

fn root(parents: &mut [usize], mut index: usize) -> usize {
    while parents[index] != index {
        parents[index] = parents[parents[index]];
        index = parents[index];
    }
    index
}
