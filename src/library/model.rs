//! The pretrained network's file.

use std::path::PathBuf;

use matchlight_core::weights;
use matchlight_engine::project::recipe::Recipe;

use crate::{Gpu, Result};

/// Downloads the network that [`Method::Objects`](crate::Method) and outlines need, unless it is there, and gives its
/// path. The first search that needs it does the same without a word.
///
/// `proceed` is told the share that has come, and stops the download by returning `false`.
pub fn fetch_model(mut proceed: impl FnMut(f64) -> bool) -> Result<PathBuf> {
    weights::fetch(|received| proceed(received as f64 / weights::BYTES as f64))
}

impl Gpu {
    pub(super) fn fetch_model_for(&self, recipe: &Recipe) -> Result<()> {
        if recipe.needs_network() && weights::is_due() {
            weights::fetch(|_| self.0.check_cancelled().is_ok())?;
        }
        Ok(())
    }
}
