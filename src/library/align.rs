//! Bringing one picture onto another.

use matchlight_engine::project::recipe::Recipe;
use matchlight_engine::steps::{Action, AlignStep};
use matchlight_engine::{Engine, Graph};

use crate::{Alignment, Error, Fit, Gpu, Image, Result};

impl Gpu {
    /// `image` resampled to lie on `reference` and to have its size, and how it lay before.
    ///
    /// What it does not cover is 0. 8- and 16-bit integers keep their type, and others give f32.
    ///
    /// ```
    /// # use matchlight::{Alignment, Gpu, Image, Rect};
    /// let coins = Image::open("assets/samples/coins.png")?;
    /// let (reference, moved) = (coins.crop(Rect::new(20, 20, 200, 200))?, coins.crop(Rect::new(13, 25, 200, 200))?);
    /// let (aligned, fit) = Gpu::new()?.align(&moved, &reference, Alignment::Shift)?;
    /// assert_eq!(fit.shift.map(f64::round), [7.0, -5.0]);
    /// assert_eq!(aligned.value(90, 90, 0), reference.value(90, 90, 0));
    /// # Ok::<(), matchlight::Error>(())
    /// ```
    pub fn align(&self, image: &Image, reference: &Image, model: Alignment) -> Result<(Image, Fit)> {
        let mut recipe = Recipe::default();
        let (input, reference) = (recipe.embed("image", image), recipe.embed("reference", reference));
        let step = recipe.push(
            "align",
            Action::Align(AlignStep {
                input,
                reference,
                model,
                on_channel: None,
            }),
        );
        let mut engine = Engine::new(&self.0);
        let handle = engine.handle();
        let graph = Graph::new(&handle, &recipe, None);
        let aligned = engine.download(graph.image(&step)?)?;
        Ok((
            aligned,
            graph
                .fit(&step)
                .ok_or_else(|| Error::gpu("the alignment gave no result. Please report this."))?,
        ))
    }
}
