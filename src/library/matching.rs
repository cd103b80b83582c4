//! Matching in one picture.

use std::sync::Arc;

use matchlight_engine::project::recipe::Recipe;
use matchlight_engine::steps::{Action, MatchStep};
use matchlight_engine::{Engine, Scan, Scanned, suggestions};

use super::log_notes;
use crate::{Gpu, Image, Match, MatchPath, MatchSettings, Resident, Result, Suggestion, Template};

pub(super) const SCENE: &str = "scene";
pub(super) const MATCH: &str = "match";

/// Everything that [`Gpu::search`] found out.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Search {
    /// The matches, best first.
    pub matches: Vec<Match>,
    /// The f32 score of each window, by its top-left pixel. With angles or scales, the best coarse score at each
    /// centre.
    pub scores: Image,
    /// The kernels that ran. For a learned model, they are those that correlated its features.
    pub path: MatchPath,
    /// How the inputs were reconciled, which settings had no effect, and why there may be no matches.
    pub notes: Vec<String>,
}

/// What [`Gpu::find_prepared`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Found {
    /// The matches, best first.
    pub matches: Vec<Match>,
    /// How the inputs were reconciled, which settings had no effect, and why there may be no matches.
    pub notes: Vec<String>,
}

impl Gpu {
    /// The places where `template` occurs in `scene`, best first. Notes go to the `log` crate, as warnings.
    pub fn find(&self, scene: &Image, template: &Image, settings: &MatchSettings) -> Result<Vec<Match>> {
        self.find_any(scene, &[template], settings)
    }

    /// Searches as [`Self::find`] does for several templates, which compete for each place.
    pub fn find_any(&self, scene: &Image, templates: &[&Image], settings: &MatchSettings) -> Result<Vec<Match>> {
        let recipe = match_recipe(embedded(scene), templates.iter().copied().map(embedded), None, settings);
        let found = self.once(&mut Engine::new(&self.0), recipe, false)?.1.found;
        log_notes(&found.notes);
        Ok(found.matches)
    }

    /// Searches as [`Self::find_any`] does, with a scene and templates that are on the GPU already. Each template has
    /// its own mask.
    ///
    /// ```
    /// # use matchlight::{Gpu, Image, MatchSettings, Rect};
    /// let (gpu, coins) = (Gpu::new()?, Image::open("assets/samples/coins.png")?);
    /// let scene = gpu.keep(&coins)?;
    /// let coin = gpu.prepare(&coins.crop(Rect::new(80, 37, 41, 38))?, None)?;
    /// let found = gpu.find_prepared(&scene, &[&coin], &MatchSettings::default())?;
    /// assert_eq!((found.matches[0].x, found.matches[0].y), (80, 37));
    /// # Ok::<(), matchlight::Error>(())
    /// ```
    pub fn find_prepared(&self, scene: &Resident, templates: &[&Template], settings: &MatchSettings) -> Result<Found> {
        let recipe = match_recipe(scene.action(self)?, Template::actions(templates, self)?, None, settings);
        let found = self.once(&mut Engine::new(&self.0), recipe, false)?.1.found;
        Ok(Found {
            matches: found.matches,
            notes: found.notes,
        })
    }

    /// Searches as [`Self::find`] does, with a mask, and reads the score map back.
    ///
    /// A mask has the template's size. An integer one keeps its non-zero cells, and a float one weights them.
    pub fn search(
        &self,
        scene: &Image,
        template: &Image,
        mask: Option<&Image>,
        settings: &MatchSettings,
    ) -> Result<Search> {
        let mut engine = Engine::new(&self.0);
        let recipe = match_recipe(embedded(scene), [embedded(template)], mask, settings);
        let (_scan, Scanned { found, graph, .. }) = self.once(&mut engine, recipe, true)?;
        let image = graph.image(MATCH)?;
        let path = engine.get(&graph.scores(MATCH)?)?.path();
        Ok(Search {
            matches: found.matches,
            scores: engine.download(image)?,
            path,
            notes: found.notes,
        })
    }

    /// If `template` is not found as it is, tries it at other sizes and at quarter turns, and says what would find it.
    pub fn suggest(&self, scene: &Image, template: &Image, settings: &MatchSettings) -> Result<Option<Suggestion>> {
        let mut engine = Engine::new(&self.0);
        let handle = engine.handle();
        let recipe = match_recipe(embedded(scene), [embedded(template)], None, settings);
        let best = self
            .once(&mut engine, recipe.clone(), false)?
            .1
            .objects
            .and_then(|objects| objects.best().copied());
        engine.block_on(suggestions::suggest(&handle, &recipe, MATCH, None, best))
    }

    /// The scan holds the score map, if that is to be kept.
    fn once(&self, engine: &mut Engine, recipe: Recipe, keeps_scores: bool) -> Result<(Scan, Scanned)> {
        self.fetch_model_for(&recipe)?;
        let scan =
            Scan::new(&engine.handle(), Arc::new(recipe), Some(MATCH), Vec::new()).map_err(|failure| failure.error)?;
        let mut scan = scan.keeping(keeps_scores.then(|| MATCH.into()));
        let outcome = engine.block_on(async { Ok(scan.next().await.expect("a scan without frames runs once")) })?;
        Ok((scan, outcome.map_err(|failure| failure.error)?))
    }
}

pub(super) fn embedded(pixels: &Image) -> Action {
    Action::embedded(pixels.clone())
}

pub(super) fn match_recipe(
    scene: Action,
    templates: impl IntoIterator<Item = Action>,
    mask: Option<&Image>,
    settings: &MatchSettings,
) -> Recipe {
    let mut recipe = Recipe::default();
    let input = recipe.push(SCENE, scene);
    let templates = templates
        .into_iter()
        .map(|template| recipe.push("template", template))
        .collect();
    let mask = mask.map(|mask| recipe.embed("mask", mask));
    let step = MatchStep::of_many(input, templates, mask, settings.clone());
    recipe.scene = Some(step.input.clone());
    recipe.push(MATCH, Action::Match(step));
    recipe
}
