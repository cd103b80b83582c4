//! Work on the scene that several templates share: its conversion, sums and spectrum.

use std::any::Any;
use std::cell::RefCell;
use std::ops::Range;

use super::Form;
use crate::{Rect, Result};

/// Templates of many sizes would otherwise keep a spectrum each.
const ENTRIES_KEPT: usize = 8;

/// Tells one staged part of the scene from any other.
#[derive(Clone, Copy, PartialEq)]
pub struct PlanesKey {
    pub form: Form,
    pub part: Rect,
    pub is_wide: bool,
    pub level_bits: u32,
}

/// A piece of work, with all that it depends on.
#[derive(PartialEq)]
pub enum Shared {
    Scene(Form),
    Range(Form),
    Planes(PlanesKey),
    RunningSums { planes: PlanesKey, window: [u32; 2] },
    Factors { planes: PlanesKey, window: [u32; 2] },
    IntegralImage { planes: PlanesKey, tables: u32 },
    Spectra { planes: PlanesKey, tile: [u32; 2], step: [u32; 2], block: [u32; 2], channels: Range<u32>, squared: bool },
}

type Entry = (Shared, Box<dyn Any>);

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
    pub fn share<T: Clone + 'static>(&self, key: Shared, make: impl FnOnce() -> Result<T>) -> Result<T> {
        let Some(entries) = &self.entries else { return make() };
        let known = entries.borrow_mut().extract_if(.., |entry| entry.0 == key).next();
        let value = known.and_then(|(_, value)| value.downcast().ok()).map_or_else(make, |value| Ok(*value))?;
        let mut entries = entries.borrow_mut();
        entries.insert(0, (key, Box::new(value.clone())));
        entries.truncate(ENTRIES_KEPT);
        Ok(value)
    }
}
