//! Running what was tuned in the window.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::Path;

use matchlight_core::formats::rois;
use matchlight_core::objects::Limit;
use matchlight_engine::Failure;
use matchlight_engine::project::recipe::{self, RecipeFile};
use matchlight_engine::project::roles;
use matchlight_engine::steps::{Action, BlobsStep, CropStep};

use super::frames::owned;
use super::matching::{MATCH, SCENE, embedded, match_recipe};
use crate::{BlobSettings, Error, FrameMatches, Frames, Gpu, Image, MatchSettings, Rect, Result};

/// Steps that lead from pictures to matches, as the window saves them.
///
/// ```
/// # use matchlight::{Gpu, Recipe};
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("count.toml");
/// # std::fs::write(&path, r#"version = 1
/// # step = [
/// #     { name = "photo", kind = "sample", image = "coins" },
/// #     { name = "coin", kind = "crop", input = "photo", box = { x = 182, y = 102, width = 48, height = 46 } },
/// #     { name = "count", kind = "match", input = "photo", templates = ["coin"], settings = { threshold = "auto" } },
/// # ]"#).unwrap();
/// for frame in Gpu::new()?.run(&Recipe::open(path)?)? {
///     assert_eq!(frame?.matches.len(), 24);
/// }
/// # Ok::<(), matchlight::Error>(())
/// ```
#[derive(Clone)]
pub struct Recipe {
    steps: recipe::Recipe,
    file: Option<RecipeFile>,
}

impl Recipe {
    /// Reads a recipe file. The pictures that it names are read when it is run.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let file = RecipeFile::open(path.as_ref())?;
        Ok(Self {
            steps: file.recipe.clone(),
            file: Some(file),
        })
    }

    /// The largest of these pictures are searched for the others, as by `matchlight match` without `-t`.
    pub fn from_pictures(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let no_template = || Error::input("there is no template. Add a picture that is smaller than the scene.");
        Ok(Self {
            steps: roles::match_by_size(&owned(paths))?.ok_or_else(no_template)?,
            file: None,
        })
    }

    /// Searches `scene` for what these boxes in it show, which are examples of one kind. With
    /// [`MatchSettings::learn`], they are learned together with their surroundings.
    ///
    /// ```
    /// # use matchlight::{Gpu, Image, MatchSettings, Recipe, Rect};
    /// let mut settings = MatchSettings::default();
    /// settings.learn = true;
    /// let boxes = [Rect::new(182, 102, 48, 46), Rect::new(76, 35, 49, 44), Rect::new(271, 235, 60, 58)];
    /// let recipe = Recipe::from_boxes(&Image::open("assets/samples/coins.png")?, &boxes, &settings);
    /// for frame in Gpu::new()?.run(&recipe)? {
    ///     assert_eq!(frame?.matches.len(), 24);
    /// }
    /// # Ok::<(), matchlight::Error>(())
    /// ```
    pub fn from_boxes(scene: &Image, boxes: &[Rect], settings: &MatchSettings) -> Self {
        let cuts = boxes.iter().map(|&rect| {
            Action::Crop(CropStep {
                input: SCENE.into(),
                rect,
            })
        });
        let mut steps = match_recipe(embedded(scene), cuts, None, settings);
        if let Some(step) = steps.matching_mut(MATCH) {
            step.kinds = step
                .templates
                .iter()
                .map(|template| (template.clone(), "template".into()))
                .collect();
        }
        Self { steps, file: None }
    }

    /// Lists the groups of connected pixels in `scene`, with their outlines and means, as `matchlight blobs` does.
    ///
    /// ```
    /// # use matchlight::{BlobSettings, Gpu, Image, Recipe};
    /// let coins = Image::open("assets/samples/coins.png")?;
    /// let recipe = Recipe::blobs(&coins, BlobSettings::default()).keeping("area", 500.0..=5000.0)?;
    /// for frame in Gpu::new()?.run(&recipe)? {
    ///     let frame = frame?;
    ///     let diameters = frame.matches.iter().filter_map(|blob| Some(frame.outline(blob)?.diameter()));
    ///     assert_eq!(diameters.filter(|diameter| (35.0..65.0).contains(diameter)).count(), 23);
    /// }
    /// # Ok::<(), matchlight::Error>(())
    /// ```
    pub fn blobs(scene: &Image, settings: BlobSettings) -> Self {
        let mut steps = recipe::Recipe::default();
        let input = steps.push(SCENE, embedded(scene));
        steps.scene = Some(input.clone());
        let blobs = BlobsStep {
            input,
            settings,
            measure: true,
            ..BlobsStep::default()
        };
        steps.push("blobs", blobs.into());
        Self { steps, file: None }
    }

    /// Counts only the objects whose value in a column of the command's table lies in `range`, as `--keep` does.
    pub fn keeping(mut self, column: &str, range: RangeInclusive<f64>) -> Result<Self> {
        self.check_has_match()?;
        let limit: Limit = format!("{column}={}:{}", range.start(), range.end()).parse()?;
        let step = self.steps.counted_step().unwrap_or_default().to_owned();
        match self.steps.action_mut(&step) {
            Some(Action::Match(step)) => step.limits.push(limit),
            Some(Action::Blobs(step)) => step.keep.push(limit),
            _ => {}
        }
        Ok(self)
    }

    /// Saves the outlines, or else the boxes, of frames that this recipe has given, as `--rois` does.
    pub fn save_rois(&self, frames: &[FrameMatches], path: impl AsRef<Path>) -> Result<()> {
        let kinds = self.steps.kind_names(self.steps.counted_step().unwrap_or_default());
        if frames
            .iter()
            .flat_map(|frame| &frame.matches)
            .any(|found| found.template >= kinds.len())
        {
            return Err(Error::input(
                "these matches come from another recipe. Save them with that one.",
            ));
        }
        let frames: Vec<_> = frames.iter().cloned().map(Some).collect();
        rois::write(&frames, &kinds, &self.steps.guard().claim(path.as_ref())?)
    }

    fn check_has_match(&self) -> Result<()> {
        let missing = || Error::input("the recipe has no match that is on. Take an image from it with `run_step`.");
        self.steps.counted_step().map(drop).ok_or_else(missing)
    }
}

impl fmt::Debug for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Recipe")
            .field(&self.steps.steps.iter().map(|step| &step.name).collect::<Vec<_>>())
            .finish()
    }
}

impl Gpu {
    /// The matches of the recipe's last match step, in its own scene or frames. They are those of `matchlight run`.
    pub fn run(&self, recipe: &Recipe) -> Result<Frames> {
        recipe.check_has_match()?;
        let frames = recipe
            .steps
            .own_frames()
            .map_err(|error| Failure::from(error).located_in(recipe.file.as_ref()))?;
        Frames::new(self, &recipe.steps, recipe.file.as_ref(), frames)
    }

    /// Runs a recipe as [`Self::run`] does, with files, folders, patterns or stacks in the scene's place.
    pub fn run_on(&self, recipe: &Recipe, sources: &[impl AsRef<Path>]) -> Result<Frames> {
        recipe.check_has_match()?;
        self.scan_of(&recipe.steps, recipe.file.as_ref(), &owned(sources))
    }

    /// The image of the step with this name. For a match, that is its score map.
    pub fn run_step(&self, recipe: &Recipe, step: &str) -> Result<Image> {
        self.fetch_model_for(&recipe.steps)?;
        self.image_of(&recipe.steps, step)
            .map_err(|failure| failure.located_in(recipe.file.as_ref()))
    }
}
