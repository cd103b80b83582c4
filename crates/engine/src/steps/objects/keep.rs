//! Drops the objects that lie outside limits on their columns.

use std::rc::Rc;

use matchlight_core::objects::{Column, Limit, Objects, Size};
use matchlight_core::pixels::PixelSize;
use matchlight_core::{Error, Result};

use crate::steps::matching::stated_pixel_size;
use crate::{Builder, Input, Inputs, Operation, Run};

/// `most` is a maximum that the search has left to this stage.
pub fn within(builder: &Builder<'_>, objects: Input<Objects>, limits: &[Limit], most: Option<usize>) -> Input<Objects> {
    if limits.is_empty() && most.is_none() {
        return objects;
    }
    builder.add(Keep {
        objects,
        limits: limits.to_vec(),
        most,
        given_pixel_size: builder.plan.recipe.reading.pixel_size_of(None).cloned(),
    })
}

#[derive(Clone, PartialEq)]
struct Keep {
    objects: Input<Objects>,
    limits: Vec<Limit>,
    most: Option<usize>,
    given_pixel_size: Option<PixelSize>,
}

impl Operation for Keep {
    type Output = Objects;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.objects]
    }

    async fn run(&self, run: &mut Run) -> Result<Objects> {
        let mut objects = Rc::unwrap_or_clone(run.get(&self.objects)?);
        let pixel_size = self
            .given_pixel_size
            .clone()
            .or_else(|| stated_pixel_size(&self.objects));
        for limit in &self.limits {
            check(limit.column, &objects, pixel_size.as_ref()).map_err(|error| error.of_key("keep"))?;
        }
        objects.keep_within(&self.limits, pixel_size.as_ref());
        if let Some(most) = self.most {
            objects.keep_best(most);
        }
        Ok(objects)
    }
}

/// A limit on a column without numbers would silently drop every object.
pub fn check(column: Column, objects: &Objects, pixel_size: Option<&PixelSize>) -> Result<()> {
    let is_outlined = objects.measurements.has_outlines() || objects.matches.is_empty();
    let cause = match (column, pixel_size) {
        (Column::Mean(channel), _) if channel >= objects.mean_channels => {
            return Err(Error::input(format!(
                "there is a limit on channel {channel}, but the picture's last is {}. Change or remove it.",
                objects.mean_channels.saturating_sub(1)
            )));
        }
        _ if column.needs_outline() && !is_outlined => "a box has only its template's size. Outline the matches",
        (Column::InUnit(_) | Column::PositionX | Column::PositionY, None) => {
            "the picture does not state its pixel size. Give one"
        }
        (Column::InUnit(Size::Perimeter), Some(size)) if size.sides[0] != size.sides[1] => {
            "the pixels are not square. Limit another size"
        }
        _ if !column.can_be_limited() => "these objects have no such measurement. Change it",
        _ => return Ok(()),
    };
    Err(Error::input(format!(
        "there is a limit on `{column}`, but {cause}, or remove the limit."
    )))
}
