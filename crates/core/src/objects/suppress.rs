//! Non-maximum suppression: of candidates that stand for the same thing, only the best is kept.

use rustc_hash::FxHashMap;

use super::contour::{Contours, Traced};
use super::{Match, Method, Selection};

/// Says when a candidate is the same thing as a better one.
pub trait Rule {
    type Item;

    /// Items whose places differ by this much along either axis never affect each other.
    fn reach(&self) -> [f64; 2];

    fn place(item: &Self::Item) -> [f64; 2];

    /// The item, unless its `better` neighbours suppress it.
    fn judge<'a>(&self, item: Self::Item, better: impl Iterator<Item = &'a Self::Item>) -> Option<Self::Item>
    where
        Self::Item: 'a;
}

/// Takes candidates best first. Survivors are filed in a grid, so that each candidate meets only its neighbours.
pub struct Suppressor<R: Rule> {
    rule: R,
    survivors: Vec<R::Item>,
    /// The latest survivor in each cell.
    cells: FxHashMap<(i32, i32), u32>,
    /// For each survivor, the one before it in its cell.
    earlier: Vec<Option<u32>>,
}

impl<R: Rule> Suppressor<R> {
    pub fn new(rule: R) -> Self {
        Self {
            rule,
            survivors: Vec::new(),
            cells: FxHashMap::default(),
            earlier: Vec::new(),
        }
    }

    pub fn offer(&mut self, item: R::Item) {
        // A cell is two reaches wide, so the four nearest hold every neighbour. Casting rounds towards zero, which only
        // makes the cells there wider.
        let (place, reach) = (R::place(&item), self.rule.reach());
        let [across, down] = [0, 1].map(|axis| place[axis] / (2.0 * reach[axis]));
        let (column, row) = ((across - 0.5) as i32, (down - 0.5) as i32);
        let nearest = [
            (column, row),
            (column + 1, row),
            (column, row + 1),
            (column + 1, row + 1),
        ];
        let in_cell =
            |cell| std::iter::successors(self.cells.get(cell).copied(), |&index| self.earlier[index as usize]);
        let neighbours = nearest
            .iter()
            .flat_map(in_cell)
            .map(|index| &self.survivors[index as usize]);
        if let Some(survivor) = self.rule.judge(item, neighbours) {
            self.earlier.push(
                self.cells
                    .insert((across as i32, down as i32), self.survivors.len() as u32),
            );
            self.survivors.push(survivor);
        }
    }

    pub fn survivors(&self) -> &[R::Item] {
        &self.survivors
    }

    pub fn into_survivors(self) -> Vec<R::Item> {
        self.survivors
    }
}

impl<R: Rule> Extend<R::Item> for Suppressor<R> {
    fn extend<T: IntoIterator<Item = R::Item>>(&mut self, items: T) {
        let items = items.into_iter();
        self.cells.reserve(items.size_hint().0);
        for item in items {
            self.offer(item);
        }
    }
}

/// A match before the threshold.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub found: Match,
    /// The largest share of its box that a better survivor covers. Suppression fills it in.
    pub covered: f32,
}

impl From<Match> for Candidate {
    fn from(found: Match) -> Self {
        Self { found, covered: 0.0 }
    }
}

/// Suppresses a match that overlaps a better one by more than a limit, as intersection over union: of their boxes or,
/// for shapes, of the edges that they have found.
pub struct Overlap<'a> {
    contours: Option<&'a Contours>,
    limit: f64,
    /// A learned object's box does not show how it is turned, so it is judged by distance: this share of its size.
    clearance: Option<f64>,
    largest_box: [u32; 2],
}

/// Turned or scaled matches with centres this near are one object, whatever overlap is allowed.
const SAME_PLACE: f64 = 2.0;
/// Two examples of one kind have found one object if so much of the smaller box lies in the larger.
const SAME_THING: f64 = 0.5;
/// A shape that has so much of its edges from one better match is only a likeness in that.
const BORROWED_EDGES: f32 = 0.7;
/// The same holds for several together, if it has under this share of their scores. The cells of a grid do not.
const FAR_POORER: f32 = 0.8;
/// The clearance when no overlap is allowed. It is 0.6 at the usual one.
const WIDEST_CLEARANCE: f64 = 1.115;
/// A small object must clear this share of a large one's size, or it would be found on the rim of that.
const WITHIN_LARGER: f64 = 0.85;
/// A long object has side peaks along it. So a peak with under this share of its score must clear its length.
const SIDE_LOBE: f32 = 0.65;
const SIDE_LOBE_REACH: f64 = 1.15;

impl<'a> Overlap<'a> {
    /// An index for boxes no larger than the largest of `matches`.
    pub fn among<'m>(selection: &Selection, matches: impl IntoIterator<Item = &'m Match>) -> Self {
        let widen = |[width, height]: [u32; 2], found: &Match| [width.max(found.width), height.max(found.height)];
        let limit = selection.overlap;
        let clearance = selection
            .is_learned
            .then(|| WIDEST_CLEARANCE * (1.0 - limit) / (1.0 + limit));
        Self {
            contours: None,
            limit,
            clearance,
            largest_box: matches.into_iter().fold([1; 2], widen),
        }
    }

    pub fn with(self, contours: &'a Contours) -> Self {
        Self {
            contours: Some(contours),
            ..self
        }
    }

    fn traced(&self, found: &Match) -> Option<Traced<'a>> {
        self.contours?.of(found)
    }

    fn shares_edges<'m>(&self, found: &Match, edges: &Traced<'_>, better: impl Iterator<Item = &'m Match>) -> bool {
        let mut far_better = Vec::new();
        for other in better.filter(|other| found.shares_upright_box(other)) {
            let Some(traced) = self.traced(other) else { continue };
            let (share, length) = (
                edges.share_on(std::slice::from_ref(&traced)),
                found.score * edges.length(),
            );
            let union = other.score * traced.length() + (1.0 - share) * length;
            if share > BORROWED_EDGES || f64::from(share * length / union) > self.limit {
                return true;
            }
            if share > 0.0 && found.score < FAR_POORER * other.score {
                far_better.push(traced);
            }
        }
        far_better.len() > 1 && edges.share_on(&far_better) > BORROWED_EDGES
    }

    /// Lets matches in any order compete for each place. The survivors come best first.
    pub fn compete(self, mut matches: Vec<Match>, method: Method) -> Vec<Candidate> {
        sort_best_first(&mut matches, method);
        let mut suppressor = Suppressor::new(self);
        suppressor.extend(matches.into_iter().map(Candidate::from));
        suppressor.into_survivors()
    }

    fn is_same(&self, found: &Match, other: &Match, shared: f64) -> bool {
        let distance = || found.distance_to(other.centre());
        if let Some(clearance) = self.clearance {
            let is_side_lobe = found.score < SIDE_LOBE * other.score;
            let length = SIDE_LOBE_REACH * f64::from(other.width.max(other.height));
            let size = found
                .size()
                .midpoint(other.size())
                .max(WITHIN_LARGER * found.size().max(other.size()));
            return distance() < clearance * if is_side_lobe { length.max(size) } else { size };
        }
        let is_other_example = found.template == other.template && found.example != other.example;
        shared / (found.area() + other.area() - shared) > self.limit
            || (is_other_example && shared > SAME_THING * found.area().min(other.area()))
            || (!(found.is_upright() && other.is_upright()) && distance() < SAME_PLACE)
    }
}

impl Rule for Overlap<'_> {
    type Item = Candidate;

    fn reach(&self) -> [f64; 2] {
        let [width, height] = self.largest_box.map(f64::from);
        self.clearance.map_or([width, height], |_| [2.0 * width.max(height); 2])
    }

    fn place(item: &Candidate) -> [f64; 2] {
        [item.found.x.into(), item.found.y.into()]
    }

    fn judge<'a>(&self, item: Candidate, better: impl Iterator<Item = &'a Candidate>) -> Option<Candidate> {
        let found = item.found;
        if let Some(edges) = self.traced(&found) {
            return (!self.shares_edges(&found, &edges, better.map(|other| &other.found))).then_some(item);
        }
        let mut most_shared = 0.0_f64;
        for other in better.map(|candidate| &candidate.found) {
            let shared = found.shared_area(other);
            if self.is_same(&found, other, shared) {
                return None;
            }
            most_shared = most_shared.max(shared);
        }
        Some(Candidate {
            found,
            covered: (most_shared / found.area()) as f32,
        })
    }
}

/// Ties go to the unmirrored, then the upper, then the left, then the earlier template.
pub fn sort_best_first(matches: &mut [Match], method: Method) {
    let order = |found: &Match| (found.mirrored, found.y, found.x, found.example);
    matches.sort_by(|a, b| {
        method
            .merit(b.score)
            .total_cmp(&method.merit(a.score))
            .then(order(a).cmp(&order(b)))
    });
}

/// Suppresses the matches whose boxes overlap those of better ones.
pub fn compete(matches: Vec<Match>, selection: &Selection) -> Vec<Candidate> {
    Overlap::among(selection, &matches).compete(matches, selection.method)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn places(matches: Vec<Match>, overlap: f64) -> Vec<(i32, i32)> {
        let survivors = compete(matches, &Selection::of(Method::CcoeffNormed, overlap));
        survivors.iter().map(|kept| (kept.found.x, kept.found.y)).collect()
    }

    #[test]
    fn the_grid_keeps_what_a_comparison_of_all_pairs_keeps() {
        let mut random = fastrand::Rng::with_seed(1);
        for overlap in [0.0, 0.1, 0.3, 0.7] {
            let mut boxes = Vec::new();
            for rank in 0..400 {
                let corner = [random.u32(..150), random.u32(..90)];
                let size = [random.u32(1..40), random.u32(1..12)];
                boxes.push(Match::upright(corner, size, [0.0; 2], 1.0 - rank as f32 / 400.0));
            }
            let pixels = |found: &Match| {
                let (columns, rows) = (
                    found.x..found.x + found.width as i32,
                    found.y..found.y + found.height as i32,
                );
                columns
                    .flat_map(move |x| rows.clone().map(move |y| (x, y)))
                    .collect::<std::collections::HashSet<_>>()
            };
            let (mut kept, mut expected) = (Vec::new(), Vec::new());
            for found in &boxes {
                let covered_pixels = pixels(found);
                let is_apart = |other| {
                    covered_pixels.intersection(other).count() as f64 / covered_pixels.union(other).count() as f64
                        <= overlap
                };
                if kept.iter().all(is_apart) {
                    kept.push(covered_pixels);
                    expected.push((found.x, found.y));
                }
            }
            random.shuffle(&mut boxes);
            assert_eq!(places(boxes, overlap), expected, "overlap {overlap}");
        }
    }

    #[test]
    fn a_suppressed_match_suppresses_nothing_and_a_survivor_knows_its_cover() {
        let chain = vec![
            Match::square(0, 0, 10, 0.9),
            Match::square(4, 0, 10, 0.8),
            Match::square(8, 0, 10, 0.7),
        ];
        let survivors = compete(chain, &Selection::of(Method::CcoeffNormed, 0.3));
        let seen: Vec<_> = survivors.iter().map(|kept| (kept.found.x, kept.covered)).collect();
        assert_eq!(seen, [(0, 0.0), (8, 0.2)]);
    }

    #[test]
    fn turned_boxes_are_judged_as_they_lie_and_one_centre_is_one_thing() {
        let bar = |x: f64, degrees: f64, score: f32| Match::posed([60, 6], [x, 50.0], degrees, 1.0, score);
        assert_eq!(places(vec![bar(50.0, 45.0, 0.9), bar(62.0, 45.0, 0.8)], 0.0).len(), 2);
        assert_eq!(places(vec![bar(50.0, 45.0, 0.9), bar(51.0, -45.0, 0.8)], 1.0).len(), 1);
    }

    #[test]
    fn examples_of_one_kind_list_a_thing_once_whatever_their_sizes() {
        let small = |template| Match {
            template,
            example: 1,
            ..Match::square(10, 10, 10, 0.8)
        };
        assert_eq!(places(vec![Match::square(0, 0, 30, 0.9), small(0)], 0.3).len(), 1);
        assert_eq!(places(vec![Match::square(0, 0, 30, 0.9), small(1)], 0.3).len(), 2);
    }

    #[test]
    fn ties_go_to_the_upper_then_the_left_and_differences_sort_upwards() {
        let mut tied = [
            Match::square(5, 9, 2, 3.0),
            Match::square(7, 1, 2, 3.0),
            Match::square(1, 9, 2, 3.0),
        ]
        .to_vec();
        tied.push(Match::square(20, 20, 2, 1.0));
        sort_best_first(&mut tied, Method::Sqdiff);
        assert_eq!(tied.iter().map(|found| found.x).collect::<Vec<_>>(), [20, 7, 1, 5]);
    }
}
