//! Work on the scene that several templates share: its conversion, sums and spectrum.

use std::any::Any;
use std::cell::RefCell;
use std::fmt::Debug;

use crate::Result;

/// Templates of many sizes would otherwise keep a spectrum each.
const ENTRIES_KEPT: usize = 8;

type Entry = (String, Box<dyn Any>);

#[derive(Default)]
pub struct SceneWork {
    /// `None` when there is one template, so that buffers are free again as early as can be.
    entries: Option<RefCell<Vec<Entry>>>,
}

impl SceneWork {
    pub fn for_templates(count: usize) -> Self {
        Self { entries: (count > 1).then(RefCell::default) }
    }

    pub fn is_shared(&self) -> bool {
        self.entries.is_some()
    }

    /// What `make` gave before under this key, or what it gives now.
    pub fn share<T: Clone + 'static>(&self, key: impl Debug, make: impl FnOnce() -> Result<T>) -> Result<T> {
        let Some(entries) = &self.entries else { return make() };
        let key = format!("{key:?}");
        let known = entries.borrow_mut().extract_if(.., |entry| entry.0 == key).next();
        let value = known.and_then(|(_, value)| value.downcast().ok()).map_or_else(make, |value| Ok(*value))?;
        let mut entries = entries.borrow_mut();
        entries.insert(0, (key, Box::new(value.clone())));
        entries.truncate(ENTRIES_KEPT);
        Ok(value)
    }
}
