//! The library's entry points. Like the other front ends, each builds a small recipe.

use std::path::Path;

use crate::recipe::{Action, Engine, MatchStep, Recipe};
use crate::{Gpu, Image, Match, MatchPath, MatchSettings, Result, formats};

impl Image {
    /// Reads a file, or the first page of a stack. The content decides the format.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        formats::read(path.as_ref(), 0)
    }

    /// Writes a file atomically. The extension picks the format: `.tif` and `.npy` keep every value.
    ///
    /// If the format cannot hold the values, the result says what was done to them.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<Option<String>> {
        formats::write(self, path.as_ref())
    }
}

/// Everything that [`Gpu::search`] found out.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Search {
    /// The matches, best first.
    pub matches: Vec<Match>,
    /// The f32 score of each window, by its top-left pixel.
    pub scores: Image,
    /// The kernels that ran.
    pub path: MatchPath,
    /// How the inputs were reconciled, and why there may be no matches.
    pub notes: Vec<String>,
}

impl Gpu {
    /// The places where `template` occurs in `scene`, best first.
    pub fn find(&self, scene: &Image, template: &Image, settings: &MatchSettings) -> Result<Vec<Match>> {
        Ok(self.evaluate_match(scene, template, None, settings)?.matched("match")?.listing.matches.clone())
    }

    /// Like [`Self::find`], with a mask, and with the score map read back.
    ///
    /// A mask has the template's size. An integer one keeps its non-zero cells, and a float one weights them.
    pub fn search(&self, scene: &Image, template: &Image, mask: Option<&Image>, settings: &MatchSettings) -> Result<Search> {
        let engine = self.evaluate_match(scene, template, mask, settings)?;
        let matched = engine.matched("match")?;
        Ok(Search {
            matches: matched.listing.matches.clone(),
            scores: engine.download("match")?,
            path: matched.map.path,
            notes: matched.notes().cloned().collect(),
        })
    }

    fn evaluate_match(&self, scene: &Image, template: &Image, mask: Option<&Image>, settings: &MatchSettings) -> Result<Engine> {
        let mut recipe = Recipe::default();
        let mut embed = |name, image: &Image| recipe.push(name, Action::Embedded { pixels: image.clone() });
        let mut step = MatchStep::new(embed("scene", scene), embed("template", template), settings.clone());
        step.mask = mask.map(|mask| embed("mask", mask));
        recipe.push("match", Action::Match(step));
        Ok(Engine::evaluate(self, &recipe))
    }
}
