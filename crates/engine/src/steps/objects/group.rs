//! Gives a table its zones and classes.

use std::rc::Rc;
use std::sync::Arc;

use matchlight_core::objects::{Class, Column, Groups, Limit, Objects, Polygon, Zone};
use matchlight_core::pixels::PixelSize;
use matchlight_core::{Error, Rect, Result};

use super::keep;
use crate::steps::matching::stated_pixel_size;
use crate::{Builder, Input, Inputs, Operation, Run};

/// What a count is broken down by.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grouping {
    pub zones: Vec<Zone>,
    pub classes: Vec<Class>,
    /// Zones have an area only where objects could have been counted.
    pub region: Option<Rect>,
    pub left_out: Vec<Polygon>,
}

/// The columns that zones and classes append.
pub fn columns(has_zones: bool, classes: &[Class]) -> impl Iterator<Item = Column> + use<> {
    let all = [
        has_zones.then_some(Column::Zone),
        (!classes.is_empty()).then_some(Column::Class),
    ];
    all.into_iter().flatten()
}

pub fn needs_means(limits: &[Limit], classes: &[Class]) -> bool {
    let mut all = limits.iter().chain(classes.iter().flat_map(|class| &class.limits));
    all.any(|limit| limit.channel().is_some())
}

impl Grouping {
    pub fn apply(self, builder: &Builder<'_>, objects: Input<Objects>) -> Input<Objects> {
        if self.zones.is_empty() && self.classes.is_empty() {
            return objects;
        }
        builder.add(Group {
            objects,
            grouping: self,
            given_pixel_size: builder.plan.recipe.reading.pixel_size_of(None).cloned(),
        })
    }
}

#[derive(Clone, PartialEq)]
struct Group {
    objects: Input<Objects>,
    grouping: Grouping,
    given_pixel_size: Option<PixelSize>,
}

impl Operation for Group {
    type Output = Objects;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.objects]
    }

    async fn run(&self, run: &mut Run) -> Result<Objects> {
        let (mut objects, grouping) = (Rc::unwrap_or_clone(run.get(&self.objects)?), &self.grouping);
        let pixel_size = self
            .given_pixel_size
            .clone()
            .or_else(|| stated_pixel_size(&self.objects));
        for limit in grouping.classes.iter().flat_map(|class| &class.limits) {
            keep::check(limit.column, &objects, pixel_size.as_ref()).map_err(|error| error.of_key("classes"))?;
        }
        let [width, height] = objects.measurements.picture;
        let whole = Rect::new(0, 0, width, height);
        let searched = grouping
            .region
            .and_then(|region| region.intersection(whole))
            .unwrap_or(whole);
        let mut zones = Vec::<(Zone, u64)>::new();
        for zone in &grouping.zones {
            if zones.iter().any(|(earlier, _)| earlier.name == zone.name) {
                let message = format!("two zones are called `{}`. Rename one.", zone.name);
                return Err(Error::input(message).of_key("zones"));
            }
            let pixels = zone.shape.pixels_in(searched, &grouping.left_out);
            if pixels == 0 {
                run.facts.notes.push(format!(
                    "nothing is searched in the zone `{}`, so it has no density. Zones are given in pixels.",
                    zone.name
                ));
            }
            zones.push((zone.clone(), pixels));
        }
        objects.measurements.groups = Arc::new(Groups {
            zones,
            classes: grouping.classes.clone(),
        });
        Ok(objects)
    }
}
