//! What a recipe needs of a tile's overlap, and whether it can go by tiles at all.

use matchlight_core::formats;
use matchlight_core::objects::{Column, Limit};
use matchlight_core::{Error, Method, Result, Threshold};
use matchlight_engine::project::recipe::Recipe;
use matchlight_engine::steps::blobs::GreyLevel;
use matchlight_engine::steps::{Action, FilterStep, MatchStep};
use matchlight_ops::{Border, math};

const LARGEST_FOOTPRINT: u32 = 255;

pub struct Needs {
    /// So many pixels along a tile's edge are not filtered as they are in the whole.
    pub reach: u32,
    /// The largest extent of a template, at any angle.
    pub object: u32,
    pub method: Method,
}

fn refusal(cause: &str, way_out: &str) -> Error {
    Error::input(format!("the picture is searched in tiles, and {cause}. {way_out}"))
}

impl Needs {
    pub fn of(recipe: &Recipe, step: &str) -> Result<Self> {
        if recipe.tracks(step) {
            return Err(refusal(
                "objects are not tracked through those",
                "Crop the frames, or turn tracking off.",
            ));
        }
        let (input, object, method) = match recipe.action(step) {
            Some(Action::Match(step)) => {
                check_match(recipe, step)?;
                (&step.input, extent(recipe, step), step.settings.scoring_method())
            }
            Some(Action::Blobs(step)) => {
                if step.settings.threshold == GreyLevel::Otsu {
                    return Err(refusal(
                        "each would get an Otsu's level of its own",
                        "Give the level as a number.",
                    ));
                }
                check_limits(&step.keep)?;
                (&step.input, 1, Method::default())
            }
            _ => return Err(Error::input("the recipe lists no objects.")),
        };
        Ok(Self {
            reach: reach(recipe, input)?,
            object,
            method,
        })
    }
}

fn check_match(recipe: &Recipe, step: &MatchStep) -> Result<()> {
    let selection = step.settings.selection();
    if selection.limit().is_some() {
        return Err(refusal(
            "each would list its own best matches",
            "Give a threshold, and no maximum.",
        ));
    }
    let is_cut = |name: &String| {
        recipe
            .step(name)
            .is_some_and(|template| recipe.is_cut_template(template))
    };
    if selection.threshold == Threshold::Auto && !step.settings.has_model() && !step.templates.iter().any(is_cut) {
        return Err(refusal(
            "each would get a threshold of its own",
            "Give a number, or cut the template with a box.",
        ));
    }
    if step.settings.region.is_some() || !step.exclude.is_empty() {
        return Err(refusal(
            "a region or an excluded area would lie in each",
            "Slice the array, or use zones.",
        ));
    }
    check_limits(&step.limits)
}

fn check_limits(limits: &[Limit]) -> Result<()> {
    use Column::{CenterX, CenterY, Id, PositionX, PositionY, X, Y};
    match limits
        .iter()
        .find(|limit| [X, Y, CenterX, CenterY, PositionX, PositionY, Id].contains(&limit.column))
    {
        Some(limit) => Err(refusal(
            &format!("`{}` counts anew in each", limit.column),
            "Select those rows afterwards.",
        )),
        None => Ok(()),
    }
}

fn extent(recipe: &Recipe, step: &MatchStep) -> u32 {
    let size = |name: &String| match recipe.action(name)? {
        Action::Crop(crop) => Some(crop.rect.size()),
        Action::Picture(_) | Action::Filter(_) | Action::Math(_) => {
            let picture = recipe.source_of(name)?.action.picture()?;
            let held = picture.pixels().map(|pixels| pixels.layout().size());
            held.or_else(|| formats::peek_size(picture.source.as_path()?))
        }
        _ => None,
    };
    let diagonals = step
        .templates
        .iter()
        .filter_map(size)
        .map(|[width, height]| f64::from(width).hypot(height.into()));
    (diagonals.fold(1.0, f64::max) * step.settings.scales.map_or(1.0, |scales| scales.to)).ceil() as u32
}

fn filter_reach(
    FilterStep {
        footprint, settings, ..
    }: &FilterStep,
) -> u32 {
    match footprint {
        Some(_) => LARGEST_FOOTPRINT,
        None if settings.op.takes_sigma() => (4.0 * settings.sigma) as u32 + 2,
        // An opening goes half its size twice.
        None => settings.size,
    }
}

/// How far the steps that lead to `input` look beyond a pixel.
fn reach(recipe: &Recipe, input: &str) -> Result<u32> {
    // A step has a reach if it is the scene, or is made from it pixel by pixel.
    let mut reaches = std::collections::HashMap::from([(recipe.scene.as_deref().unwrap_or_default(), Ok(0))]);
    for step in &recipe.steps {
        let of = |name: &String| reaches.get(name.as_str()).copied().unwrap_or(Err(step.name.as_str()));
        let own = match &step.action {
            action if step.off => action.main_input().map_or(Err(step.name.as_str()), of),
            Action::Filter(filter) if filter.settings.border != Border::Wrap => {
                of(&filter.input).map(|before: u32| before.saturating_add(filter_reach(filter)))
            }
            Action::Math(step) if !math::reads_geometry(&step.expression) => step
                .inputs
                .iter()
                .try_fold(0, |most, (_, input)| Ok(of(input)?.max(most))),
            _ => Err(step.name.as_str()),
        };
        reaches.entry(&step.name).or_insert(own);
    }
    reaches.get(input).copied().unwrap_or(Err(input)).map_err(|step| {
        refusal(
            &format!("the step `{step}` needs the whole picture"),
            "Do that to the array first, and take the step out.",
        )
    })
}
