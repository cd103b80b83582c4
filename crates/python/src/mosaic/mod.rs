//! Runs a recipe on the tiles of a picture that is too large for one piece, and counts each object once.
//!
//! Each tile is searched with a rim of its neighbours' pixels, and keeps the objects whose centres lie in it.
#![expect(clippy::needless_pass_by_value, reason = "PyO3 hands over what it has extracted")]

mod needs;
mod seams;

use std::sync::Arc;

use matchlight_core::objects::{Groups, Match, Measurements, Zone};
use matchlight_core::pixels::Layout;
use matchlight_core::{Error, FrameMatches, Rect, Result, SampleType};
use matchlight_engine::steps::Action;
use needs::Needs;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::call::{Noted, Notes, call, exception};
use crate::input::Given;
use crate::objects::{pack, scan, unpack};
use crate::recipe::Recipe;

const USUAL_TILE: u32 = 4096;
/// The network enlarges small objects, and a larger tile would then pass its limit.
const TILE_FOR_THE_NETWORK: u32 = 1536;
/// The usual overlap, unless the templates need more. It is for objects whose size the recipe does not tell.
const USUAL_OVERLAP: u32 = 256;

#[pyclass(frozen, module = "matchlight._native")]
pub struct Mosaic {
    recipe: Recipe,
    whole: Rect,
    tile: u32,
    overlap: u32,
    needs: Needs,
}

impl Mosaic {
    fn plan(recipe: &Recipe, [width, height]: [u32; 2], tile: Option<u32>, overlap: Option<u32>) -> Result<Self> {
        let needs = Needs::of(&recipe.here(), recipe.counted_step()?)?;
        let least = needs.reach + needs.object;
        let overlap = overlap.unwrap_or(needs.reach + USUAL_OVERLAP.max(2 * needs.object));
        if overlap < least {
            return Err(Error::input(format!(
                "an overlap of {overlap} would cut the objects. Give {least} or more."
            )));
        }
        let tile = tile.unwrap_or(if recipe.steps.needs_network() {
            TILE_FOR_THE_NETWORK
        } else {
            USUAL_TILE
        });
        let side = u64::from(tile) + 2 * u64::from(overlap);
        if tile == 0 || Layout::new(side.min(width.into()), side.min(height.into()), 1, SampleType::U8).is_err() {
            return Err(Error::input(format!(
                "tiles of {tile} pixels with an overlap of {overlap} are not possible. With it, they need 1 to 16,000 a side."
            )));
        }
        Ok(Self {
            recipe: recipe.clone(),
            whole: Rect::new(0, 0, width, height),
            tile,
            overlap,
            needs,
        })
    }

    /// A tile's own pixels.
    fn core(&self, index: usize) -> Rect {
        let across = self.whole.width.div_ceil(self.tile) as usize;
        let [x, y] = [index % across, index / across].map(|step| step as u32 * self.tile);
        Rect::new(
            x,
            y,
            self.tile.min(self.whole.width - x),
            self.tile.min(self.whole.height - y),
        )
    }

    fn widened(&self, core: Rect, by: u32) -> Rect {
        let [x, y] = core.origin().map(|start| start.saturating_sub(by));
        let [right, bottom] = [
            core.right().saturating_add(by).min(self.whole.width),
            core.bottom().saturating_add(by).min(self.whole.height),
        ];
        Rect::new(x, y, right - x, bottom - y)
    }

    fn zones(&self) -> &[Zone] {
        match self
            .recipe
            .steps
            .counted_step()
            .and_then(|step| self.recipe.steps.action(step))
        {
            Some(Action::Match(step)) => &step.zones,
            Some(Action::Blobs(step)) => &step.zones,
            _ => &[],
        }
    }

    /// The objects that may be the tile's, at their places in the mosaic.
    fn own_part(&self, index: usize, mut found: FrameMatches) -> Result<FrameMatches> {
        let core = self.core(index);
        let (origin, trusted) = (
            self.widened(core, self.overlap).origin(),
            self.overlap - self.needs.reach,
        );
        // An object that reaches the last trusted pixel may go on beyond it.
        let (inner, mut measurements) = (self.widened(core, trusted.saturating_sub(1)), Measurements::default());
        let mut kept = Vec::new();
        for object in &found.matches {
            let outline = found.outline(object).and_then(|outline| outline.moved_by(origin));
            if let Some(bounds) = outline.as_ref().map(matchlight_core::Outline::bounds)
                && bounds.intersection(core).is_some()
                && bounds.intersection(inner) != Some(bounds)
            {
                return Err(Error::limit(format!(
                    "the object at {},{} is too large for an overlap of {}. Give a larger one.",
                    bounds.x, bounds.y, self.overlap
                )));
            }
            let moved = Match {
                x: object.x + origin[0] as i32,
                y: object.y + origin[1] as i32,
                center_x: object.center_x + f64::from(origin[0]),
                center_y: object.center_y + f64::from(origin[1]),
                ..*object
            };
            if seams::may_belong(&moved, core) {
                if let Some(outline) = outline {
                    measurements.set_outline(moved.id, Arc::new(outline));
                }
                kept.push(moved);
            }
        }
        for (kind, tally) in found.tallies.iter_mut().enumerate() {
            *tally = tally.part(kept.iter().filter(|object| object.template == kind).count(), 0, 0);
        }
        measurements.groups = Arc::clone(&found.measurements.groups);
        (found.matches, found.measurements) = (kept, measurements);
        Ok(found)
    }

    fn merged(&self, tiles: &[FrameMatches]) -> Result<FrameMatches> {
        let mut whole = tiles
            .first()
            .cloned()
            .ok_or_else(|| Error::input("the picture is empty."))?;
        let cores: Vec<_> = (0..tiles.len()).map(|index| self.core(index)).collect();
        let mut objects = seams::each_once(tiles, &cores, self.whole);
        // Blobs, whose scores are alike, are numbered by their first pixels.
        let start = |(tile, object): &(&FrameMatches, &Match)| {
            let first = tile
                .outline(object)
                .map(|outline| outline.runs()[0].columns.start as i32);
            (object.y, first.unwrap_or(object.x))
        };
        let merit = |(_, object): &(_, &Match)| self.needs.method.merit(object.score);
        objects.sort_by(|a, b| merit(b).total_cmp(&merit(a)).then_with(|| start(a).cmp(&start(b))));
        let with_area = |zone: &Zone| (zone.clone(), zone.shape.pixels_in(self.whole, &[]));
        let mut measurements = Measurements::default();
        measurements.picture = self.whole.size();
        measurements.groups = Arc::new(Groups {
            zones: self.zones().iter().map(with_area).collect(),
            classes: whole.measurements.groups.classes.clone(),
        });
        whole.matches.clear();
        for (id, (tile, object)) in (1..).zip(objects) {
            whole.matches.push(Match { id, ..*object });
            if let Some(outline) = tile.outline(object) {
                measurements.set_outline(id, Arc::new(outline.clone()));
            }
        }
        whole.measurements = measurements;
        for (kind, tally) in whole.tallies.iter_mut().enumerate() {
            *tally = tiles.iter().map(|tile| &tile.tallies[kind]).sum();
            tally.found = whole.matches.iter().filter(|object| object.template == kind).count();
            tally.may_go = tally.may_go.min(tally.found);
        }
        Ok(whole)
    }
}

#[pymethods]
impl Mosaic {
    #[new]
    fn new(recipe: &Recipe, size: [u32; 2], tile: Option<u32>, overlap: Option<u32>) -> PyResult<Self> {
        Self::plan(recipe, size, tile, overlap).map_err(|error| exception(&error))
    }

    fn __getnewargs__(&self) -> (Recipe, [u32; 2], u32, u32) {
        (self.recipe.clone(), self.whole.size(), self.tile, self.overlap)
    }

    /// Whether a picture of this size is past the limits of one image.
    #[staticmethod]
    fn is_needed(size: [u64; 2]) -> bool {
        Layout::new(size[0].max(1), size[1].max(1), 1, SampleType::U8).is_err()
    }

    /// Each tile with its overlap, as left, top, right and bottom.
    fn tiles(&self) -> Vec<[u32; 4]> {
        let [across, down] = self.whole.size().map(|side| side.div_ceil(self.tile) as usize);
        let all = (0..across * down).map(|index| self.widened(self.core(index), self.overlap));
        all.map(|rect| [rect.x, rect.y, rect.right(), rect.bottom()]).collect()
    }

    fn run_tile(&self, py: Python<'_>, index: usize, pixels: Given<'_>) -> Noted<Vec<u8>> {
        let pixels = pixels.view();
        call(py, |notes| {
            let mut steps = self.recipe.here();
            // Zones lie in the mosaic, and are applied once the tiles are joined.
            match steps.action_mut(self.recipe.counted_step()?) {
                Some(Action::Match(step)) => step.zones.clear(),
                Some(Action::Blobs(step)) => step.zones.clear(),
                _ => {}
            }
            let (frames, mut own_notes) = (pixels.scenes(&steps.reading, notes)?.frames, Notes::default());
            let found = scan(&self.recipe, steps, frames, false, &mut own_notes)?.remove(0);
            // That a tile is empty says nothing of the mosaic.
            if !found.matches.is_empty() {
                notes.extend(own_notes);
            }
            pack(&[self.own_part(index, found)?])
        })
    }

    /// The results of all tiles, in order, as those of one frame.
    fn merge(&self, py: Python<'_>, tiles: Vec<PyBackedBytes>) -> Noted<Vec<u8>> {
        call(py, |_| {
            let tiles = tiles.iter().map(|tile| unpack(tile)).collect::<Result<Vec<_>>>()?;
            pack(&[self.merged(&tiles.concat())?])
        })
    }
}
