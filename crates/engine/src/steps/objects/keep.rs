//! Drops the objects that lie outside limits on their columns.

use std::rc::Rc;

use matchlight_core::objects::{Column, Limit, Objects};
use matchlight_core::{Error, Result};

use crate::{Builder, Input, Inputs, Operation, Run};

pub fn within(builder: &Builder<'_>, objects: Input<Objects>, limits: &[Limit]) -> Input<Objects> {
    if limits.is_empty() {
        objects
    } else {
        builder.add(Keep {
            objects,
            limits: limits.to_vec(),
        })
    }
}

#[derive(Clone, PartialEq)]
struct Keep {
    objects: Input<Objects>,
    limits: Vec<Limit>,
}

impl Operation for Keep {
    type Output = Objects;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.objects]
    }

    async fn run(&self, run: &mut Run) -> Result<Objects> {
        let mut objects = Rc::unwrap_or_clone(run.get(&self.objects)?);
        for limit in &self.limits {
            check(limit.column, &objects).map_err(|error| error.of_key("keep"))?;
        }
        objects.keep_within(&self.limits);
        Ok(objects)
    }
}

/// A limit on a column without numbers would silently drop every object.
fn check(column: Column, objects: &Objects) -> Result<()> {
    match column {
        Column::Mean(channel) if channel >= objects.mean_channels => Err(Error::input(format!(
            "there is a limit on channel {channel}, but the picture's last is {}. Change or remove it.",
            objects.mean_channels.saturating_sub(1)
        ))),
        Column::Mean(_) => Ok(()),
        _ if Column::USUAL.contains(&column) || objects.measurements.has(column) => Ok(()),
        _ => Err(Error::input(format!(
            "there is a limit on `{column}`, but these objects have no such measurement. Change or remove it."
        ))),
    }
}
