//! The zones and classes of the step that counts, and the edits that change them.

use matchlight_core::objects::{Class, Shape, Zone};
use matchlight_engine::project::{Change, Edit};
use matchlight_engine::steps::Action;

use super::Context;
use super::view_state::ZoneShape;
use crate::{FrameMatches, Rect};

const FEWEST_PIXELS: u64 = 9;

impl Context<'_> {
    /// The objects on show, as a report would get them.
    pub fn frame_matches(&self) -> Option<FrameMatches> {
        let (step, listed) = (self.counted_step()?, self.listed()?);
        Some(
            self.recipe
                .frame_matches(step, Default::default(), &listed.set, self.about()),
        )
    }

    fn grouping(&self) -> (&[Zone], &[Class]) {
        match self.counted_step().and_then(|name| self.recipe.action(name)) {
            Some(Action::Match(step)) => (&step.zones, &step.classes),
            Some(Action::Blobs(step)) => (&step.zones, &step.classes),
            _ => (&[], &[]),
        }
    }

    pub fn classes(&self) -> &[Class] {
        self.grouping().1
    }

    /// The zones of the picture on show alone, or else those of every picture.
    pub fn zones(&self, are_its_own: bool) -> Vec<Zone> {
        if are_its_own {
            self.review()
                .map_or_else(Vec::new, |review| review.own_zones().to_vec())
        } else {
            self.grouping().0.to_vec()
        }
    }

    fn regroup(&self, change: impl FnOnce(&mut Vec<Zone>, &mut Vec<Class>)) {
        let Some((name, mut action)) = self
            .counted_step()
            .and_then(|name| Some((name, self.recipe.action(name)?.clone())))
        else {
            return;
        };
        match &mut action {
            Action::Match(step) => change(&mut step.zones, &mut step.classes),
            Action::Blobs(step) => change(&mut step.zones, &mut step.classes),
            _ => return,
        }
        self.send(Edit::Set {
            step: name.into(),
            action,
        });
    }

    pub fn set_classes(&self, classes: Vec<Class>) {
        self.regroup(|_, old| *old = classes);
    }

    pub fn set_zones(&self, are_its_own: bool, zones: Vec<Zone>) {
        match self.review().filter(|_| are_its_own) {
            Some(review) => self.send(review.edit(Change::Zones(zones))),
            None => self.regroup(|old, _| *old = zones),
        }
    }

    /// The zones that a drag over this box would add.
    pub fn zones_for(&self, rect: Rect) -> Vec<Zone> {
        let drawing = self.view.preferences.zone_drawing;
        match drawing.shape {
            ZoneShape::Wells => Zone::wells(rect, drawing.wells),
            ZoneShape::Ellipse => vec![self.next_zone(Shape::Ellipse(rect))],
            ZoneShape::Rectangle | ZoneShape::Polygon => vec![self.next_zone(Shape::Rectangle(rect))],
        }
    }

    pub fn next_zone(&self, shape: Shape) -> Zone {
        let taken = [self.zones(false), self.zones(true)].concat();
        let mut names = (1..=taken.len() + 1).map(|number| format!("zone {number}"));
        let name = names
            .find(|name| taken.iter().all(|zone| zone.name != *name))
            .unwrap_or_default();
        Zone { name, shape }
    }

    /// One that holds next to nothing is a slip of the hand. Wells that are drawn again replace the earlier ones.
    pub fn add_zones(&self, mut new: Vec<Zone>) {
        let size = self.canvas_size().unwrap_or_default().as_uvec2();
        new.retain(|zone| zone.shape.pixels_in(Rect::new(0, 0, size.x, size.y), &[]) >= FEWEST_PIXELS);
        if new.is_empty() {
            return;
        }
        let are_its_own = self.view.preferences.zone_drawing.is_for_one_picture && self.can_correct();
        let mut zones = self.zones(are_its_own);
        zones.retain(|zone| new.iter().all(|other| other.name != zone.name));
        zones.extend(new);
        self.set_zones(are_its_own, zones);
    }
}
