//! What is known of objects beyond their rows. It goes by their ids, so rows may come and go.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Groups, Match, Outline, Polygon};
use crate::pixels::Layout;
use crate::{Image, Result, Sample};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Measurements {
    outlines: HashMap<u32, Arc<Outline>>,
    /// The size of the picture that the objects lie in.
    pub picture: [u32; 2],
    pub groups: Arc<Groups>,
}

impl Measurements {
    pub fn set_outline(&mut self, id: u32, outline: Arc<Outline>) {
        self.outlines.insert(id, outline);
    }

    pub fn outline(&self, found: &Match) -> Option<&Outline> {
        self.outlines.get(&found.id).map(Arc::as_ref)
    }

    /// Moves each object's outline to its new id.
    pub fn renumber<'a>(&mut self, ids: impl Iterator<Item = (&'a Match, u32)>) {
        let moved = ids.filter_map(|(found, id)| Some((id, Arc::clone(self.outlines.get(&found.id)?))));
        self.outlines = moved.collect();
    }

    pub fn has_outlines(&self) -> bool {
        !self.outlines.is_empty()
    }

    /// Whether the object's outline, or else its box, has a pixel in an outermost row or column.
    pub fn is_on_border(&self, found: &Match) -> bool {
        let placed = self.outline(found).map_or(*found, |outline| outline.placing(*found));
        let [width, height] = self.picture.map(|side| side.saturating_sub(2));
        !placed.lies_in(crate::Rect::new(1, 1, width, height))
    }

    /// An image that has each object's id on its outline or else its box, and 0 elsewhere. Earlier boxes lie on top.
    pub fn labels(&self, matches: &[Match]) -> Result<Image> {
        if matches.iter().all(|found| u16::try_from(found.id).is_ok()) {
            self.painted::<u16>(matches)
        } else {
            self.painted::<u32>(matches)
        }
    }

    fn painted<T: Sample>(&self, matches: &[Match]) -> Result<Image> {
        let layout = Layout::of(self.picture, 1, T::TYPE);
        let mut labels = Image::zeroed(layout)?;
        let samples: &mut [T] = bytemuck::cast_slice_mut(labels.bytes_mut());
        for found in matches.iter().rev().filter(|found| !found.is_lost()) {
            let mut paint = |y: u32, [start, end]: [u32; 2]| {
                let row = &mut samples[y as usize * layout.width as usize..];
                row[start as usize..end as usize].fill(T::saturating_from(found.id.into()));
            };
            if let Some(outline) = self.outline(found) {
                for run in outline.runs() {
                    paint(run.y, [run.columns.start, run.columns.end]);
                }
                continue;
            }
            let turned = Polygon(found.corners().into());
            for y in found.part_in(layout.bounds()).unwrap_or_default().rows() {
                for span in turned.spans(y.into()) {
                    paint(y, span.map(|x| (x.ceil() as u32).min(layout.width)));
                }
            }
        }
        Ok(labels)
    }
}
