//! Operations that take a table of objects and yield another. Any step that lists objects may use them.

pub mod correct;
pub mod freeze;
pub mod group;
pub mod keep;
pub mod measure;
pub mod track;

use matchlight_core::Result;
use matchlight_core::objects::Objects;

use crate::{Builder, Input, Inputs, Operation, Run, Value};

impl Builder<'_> {
    /// The table in a larger value. It is a node of its own, so that it stays when that value is evicted.
    pub fn objects_in<T: Value + AsRef<Objects>>(&self, whole: &Input<T>) -> Input<Objects> {
        self.add(TakeObjects(whole.clone()))
    }
}

struct TakeObjects<T>(Input<T>);

impl<T> Clone for TakeObjects<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for TakeObjects<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T: Value + AsRef<Objects>> Operation for TakeObjects<T> {
    type Output = Objects;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.0]
    }

    async fn run(&self, run: &mut Run) -> Result<Objects> {
        Ok(T::as_ref(&*run.get(&self.0)?).clone())
    }
}
