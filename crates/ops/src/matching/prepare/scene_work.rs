//! Work on the scene that several templates share, at once or one after another: its conversion, sums and spectrum.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;

use matchlight_core::{Rect, Result};
use matchlight_gpu::{Buffer, GpuImage};

use super::Form;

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
#[derive(Clone, Copy, PartialEq)]
pub enum Shared {
    Scene(Form),
    Range(Form),
    Planes(PlanesKey),
    RunningSums {
        planes: PlanesKey,
        window: [u32; 2],
    },
    Factors {
        planes: PlanesKey,
        window: [u32; 2],
    },
    IntegralImage {
        planes: PlanesKey,
        tables: u32,
    },
    Spectra {
        planes: PlanesKey,
        tile: [u32; 2],
        step: [u32; 2],
        tiles: [u32; 2],
    },
}

/// What such work yields.
pub trait Product: Any {
    fn bytes(&self) -> u64;
}

impl Product for Buffer {
    fn bytes(&self) -> u64 {
        self.bytes()
    }
}

impl Product for GpuImage {
    fn bytes(&self) -> u64 {
        self.chunks().iter().map(|chunk| chunk.buffer.bytes()).sum()
    }
}

type Entry = (Shared, Rc<dyn Product>);

#[derive(Default)]
pub struct SceneWork {
    /// The latest first. `None` when nothing is shared, so that buffers are free again as early as can be.
    entries: Option<RefCell<Vec<Entry>>>,
    /// An earlier search's, until this one ends.
    inherited: Vec<Entry>,
}

impl SceneWork {
    pub fn for_templates(count: usize) -> Self {
        Self {
            entries: (count > 1).then(RefCell::default),
            inherited: Vec::new(),
        }
    }

    /// What is kept for another search of the same region.
    pub fn successor(&self) -> Self {
        let inherited = self.entries.as_ref().map(|entries| entries.borrow().clone());
        Self {
            entries: Some(RefCell::default()),
            inherited: inherited.unwrap_or_default(),
        }
    }

    /// What this search has used. Its passes must have run.
    pub fn finished(self) -> Self {
        Self {
            inherited: Vec::new(),
            ..self
        }
    }

    pub fn is_shared(&self) -> bool {
        self.entries.is_some()
    }

    pub fn bytes(&self) -> u64 {
        self.entries.as_ref().map_or(0, |entries| {
            entries.borrow().iter().map(|(_, product)| product.bytes()).sum()
        })
    }

    /// What has been made under this key. It counts as used.
    pub fn known<T: Product + Clone>(&self, key: Shared) -> Option<T> {
        let mut entries = self.entries.as_ref()?.borrow_mut();
        let taken = entries.extract_if(.., |entry| entry.0 == key).next();
        let entry = taken.or_else(|| self.inherited.iter().find(|entry| entry.0 == key).cloned())?;
        let product = <dyn Any>::downcast_ref::<T>(entry.1.as_ref()).cloned();
        put_first(&mut entries, entry);
        product
    }

    /// What `make` gave before under this key, or what it gives now.
    pub fn share<T: Product + Clone>(&self, key: Shared, make: impl FnOnce() -> Result<T>) -> Result<T> {
        let Some(entries) = &self.entries else { return make() };
        if let Some(known) = self.known(key) {
            return Ok(known);
        }
        let product = make()?;
        put_first(&mut entries.borrow_mut(), (key, Rc::new(product.clone())));
        Ok(product)
    }
}

fn put_first(entries: &mut Vec<Entry>, entry: Entry) {
    entries.insert(0, entry);
    entries.truncate(ENTRIES_KEPT);
}
