//! Images from and to files, and through filters and math.

use matchlight_engine::project::recipe::Recipe;
use matchlight_engine::steps::{Action, FilterStep, MathStep};
use matchlight_engine::{Engine, Failure, Graph};

use super::log_notes;
use crate::{FilterSettings, Gpu, Image, Result};

impl Gpu {
    /// A rank filter, a morphological operation built from two, or a linear filter. Channels are filtered apart.
    pub fn filter(&self, image: &Image, settings: &FilterSettings) -> Result<Image> {
        self.evaluate_filter(image, None, settings)
    }

    /// Filters as [`Self::filter`] does, over the non-zero pixels of `footprint` instead of the settings' shape and
    /// size.
    ///
    /// With [`FilterOp::Kernel`](crate::FilterOp::Kernel), its values are the weights.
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
        let inputs = images
            .iter()
            .map(|&(name, image)| (name.to_owned(), recipe.embed("image", image)))
            .collect();
        let step = recipe.push(
            "math",
            Action::Math(MathStep {
                expression: expression.into(),
                inputs,
            }),
        );
        self.image_of(&recipe, &step).map_err(|failure| failure.error)
    }

    fn evaluate_filter(&self, image: &Image, footprint: Option<&Image>, settings: &FilterSettings) -> Result<Image> {
        let mut recipe = Recipe::default();
        let input = recipe.embed("image", image);
        let footprint = footprint.map(|image| recipe.embed("footprint", image));
        let step = recipe.push(
            "filter",
            Action::Filter(FilterStep {
                input,
                footprint,
                settings: settings.clone(),
            }),
        );
        self.image_of(&recipe, &step).map_err(|failure| failure.error)
    }

    pub(super) fn image_of(&self, recipe: &Recipe, step: &str) -> Result<Image, Failure> {
        let mut engine = Engine::new(&self.0);
        let handle = engine.handle();
        let graph = Graph::new(&handle, recipe, None);
        let image = graph.image(step).and_then(|image| engine.download(image));
        log_notes(&graph.notes(step));
        image.map_err(|error| Failure {
            step: graph.culprit(recipe, &error),
            ..error.into()
        })
    }
}
