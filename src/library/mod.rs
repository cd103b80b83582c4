//! The library's entry points. Like the other front ends, each builds a small recipe.

mod frames;
mod orbitals;

use std::path::Path;

pub use frames::Frames;
pub use orbitals::Orbitals;

use crate::recipe::{Action, Engine, MatchStep, Recipe};
use crate::{FilterSettings, Gpu, Image, Match, MatchPath, MatchSettings, Result, formats};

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
    /// The f32 score of each window, by its top-left pixel. With angles or scales, the best coarse score at each centre.
    pub scores: Image,
    /// The kernels that ran.
    pub path: MatchPath,
    /// How the inputs were reconciled, and why there may be no matches.
    pub notes: Vec<String>,
}

impl Gpu {
    /// The places where `template` occurs in `scene`, best first.
    pub fn find(&self, scene: &Image, template: &Image, settings: &MatchSettings) -> Result<Vec<Match>> {
        self.find_any(scene, &[template], settings)
    }

    /// Like [`Self::find`], for several templates, which compete for each place.
    pub fn find_any(&self, scene: &Image, templates: &[&Image], settings: &MatchSettings) -> Result<Vec<Match>> {
        let engine = Engine::evaluate(self, &match_recipe(scene, templates, None, settings));
        Ok(engine.matched("match")?.listing.matches.clone())
    }

    /// Like [`Self::find`], with a mask, and with the score map read back.
    ///
    /// A mask has the template's size. An integer one keeps its non-zero cells, and a float one weights them.
    pub fn search(
        &self,
        scene: &Image,
        template: &Image,
        mask: Option<&Image>,
        settings: &MatchSettings,
    ) -> Result<Search> {
        let engine = Engine::evaluate(self, &match_recipe(scene, &[template], mask, settings));
        let matched = engine.matched("match")?;
        Ok(Search {
            matches: matched.listing.matches.clone(),
            scores: engine.download("match")?,
            path: matched.map.path,
            notes: matched.notes().cloned().collect(),
        })
    }

    /// A rank filter, or a morphological operation built from two. Channels are filtered apart.
    pub fn filter(&self, image: &Image, settings: &FilterSettings) -> Result<Image> {
        self.evaluate_filter(image, None, settings)
    }

    /// Like [`Self::filter`], over the non-zero pixels of `footprint` instead of the settings' shape and size.
    pub fn filter_with_footprint(&self, image: &Image, footprint: &Image, settings: &FilterSettings) -> Result<Image> {
        self.evaluate_filter(image, Some(footprint), settings)
    }

    /// Evaluates an expression over named images of one size.
    ///
    /// ```
    /// # use matchlight::{Gpu, Image};
    /// let (a, b) = (Image::new(2, 1, 1, &[10_u8, 200])?, Image::new(2, 1, 1, &[12_u8, 100])?);
    /// let difference = Gpu::new()?.math("u8(abs(a - b) * 4)", &[("a", &a), ("b", &b)])?;
    /// assert_eq!(difference.samples::<u8>(), Some(&[8, 255][..]));
    /// # Ok::<(), matchlight::Error>(())
    /// ```
    pub fn math(&self, expression: &str, images: &[(&str, &Image)]) -> Result<Image> {
        let mut recipe = Recipe::default();
        let inputs = images.iter().map(|&(name, image)| (name.to_owned(), recipe.embed("image", image))).collect();
        let step = recipe.push("math", Action::Math { expression: expression.into(), inputs });
        Engine::evaluate(self, &recipe).download(&step)
    }

    fn evaluate_filter(&self, image: &Image, footprint: Option<&Image>, settings: &FilterSettings) -> Result<Image> {
        let mut recipe = Recipe::default();
        let (input, footprint) =
            (recipe.embed("image", image), footprint.map(|image| recipe.embed("footprint", image)));
        let step = recipe.push("filter", Action::Filter { input, footprint, settings: settings.clone() });
        Engine::evaluate(self, &recipe).download(&step)
    }
}

fn match_recipe(scene: &Image, templates: &[&Image], mask: Option<&Image>, settings: &MatchSettings) -> Recipe {
    let mut recipe = Recipe::default();
    let step = MatchStep {
        input: recipe.embed("scene", scene),
        templates: templates.iter().map(|template| recipe.embed("template", template)).collect(),
        mask: mask.map(|mask| recipe.embed("mask", mask)),
        clean_template: false,
        settings: settings.clone(),
    };
    recipe.scene = Some(step.input.clone());
    recipe.push("match", Action::Match(step));
    recipe
}
