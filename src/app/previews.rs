//! Results that the window shows and the recipe does not have: all methods, a difference, and every filter.

use std::sync::Arc;

use matchlight_core::choice::Choice;
use matchlight_core::pixels::Layout;
use matchlight_engine::project::Frame;
use matchlight_engine::project::recipe::Recipe;
use matchlight_engine::steps::{Action, CropStep, FilterStep, MathStep};
use matchlight_engine::{Handle, Live, Query, suggestions};

use crate::{FilterOp, FilterSettings, MatchSettings, Method, Rect};

/// In the order of the gallery, each with what it is for.
pub const FILTERS: [(FilterOp, &str, &str); 11] = [
    (FilterOp::Gaussian, "Gaussian", "Softens noise"),
    (FilterOp::Mean, "Mean", "A plain blur"),
    (FilterOp::Median, "Median", "Removes specks"),
    (FilterOp::Edges, "Edges", "Gradient magnitude"),
    (FilterOp::Laplace, "Laplacian", "Finds blobs"),
    (FilterOp::Gradient, "Gradient", "Max less min"),
    (FilterOp::TopHat, "Top-hat", "Flattens lighting"),
    (FilterOp::Min, "Min", "Grows dark things"),
    (FilterOp::Max, "Max", "Grows light things"),
    (FilterOp::Open, "Open", "Drops light specks"),
    (FilterOp::Close, "Close", "Drops dark specks"),
];

/// A Gaussian gets the sigma that blurs about as much as a mean of this size.
pub fn sized(op: FilterOp, size: u32) -> FilterSettings {
    let sigma = (f64::from(size) / 12_f64.sqrt() * 10.0).round() / 10.0;
    FilterSettings {
        op,
        size,
        sigma,
        ..FilterSettings::default()
    }
    .in_effect(false)
}

#[derive(Clone, PartialEq)]
pub enum Topic {
    /// This match by each method.
    Methods(String),
    /// The first step less the second, where both have pixels.
    Difference([(String, Layout); 2]),
    /// A part of a step, and then that part under each of [`FILTERS`].
    Filters { input: String, part: Rect, size: u32 },
}

impl Topic {
    /// The recipe with more steps, and their names.
    fn steps(&self, recipe: &Recipe) -> (Recipe, Vec<String>) {
        match self {
            Self::Methods(name) => {
                let settings = recipe
                    .matching(name)
                    .map(|step| step.settings.clone())
                    .unwrap_or_default();
                let by = |&method: &Method| {
                    (
                        method.name(),
                        MatchSettings {
                            learn: false,
                            outlines: false,
                            angles: None,
                            scales: None,
                            ..settings.by_method(method)
                        },
                    )
                };
                suggestions::with_variants(recipe, name, Method::OF_OPENCV.iter().map(by))
            }
            Self::Difference(pair) => difference(recipe.clone(), pair),
            Self::Filters { input, part, size } => {
                let mut recipe = recipe.clone();
                // The steps after it would hold the gallery up.
                recipe
                    .steps
                    .truncate(recipe.position(input).map_or(0, |index| index + 1));
                let part = recipe.push(
                    "part",
                    Action::Crop(CropStep {
                        input: input.clone(),
                        rect: *part,
                    }),
                );
                let mut names = vec![part.clone()];
                for (op, name, _) in FILTERS {
                    let action = Action::Filter(FilterStep {
                        input: part.clone(),
                        footprint: None,
                        settings: sized(op, *size),
                    });
                    names.push(recipe.push(name, action));
                }
                (recipe, names)
            }
        }
    }
}

/// Grey keeps its sign. Colour cannot be shown with one.
fn difference(mut recipe: Recipe, pair: &[(String, Layout); 2]) -> (Recipe, Vec<String>) {
    let [(_, first), (_, second)] = pair;
    let shared = Rect::new(0, 0, first.width.min(second.width), first.height.min(second.height));
    let grey = |name: &str, layout: &Layout| match layout.channels {
        1 => format!("f32({name})"),
        2 if layout.is_pair() => format!("(f32({name}.r) + f32({name}.g)) / 2"),
        2 => format!("f32({name}.r)"),
        _ => format!("luma({name})"),
    };
    let expression = match first.channels.min(second.channels) {
        ..=2 => format!("{} - {}", grey("a", first), grey("b", second)),
        _ => "abs(f32(a.rgb) - f32(b.rgb))".into(),
    };
    let part = |(letter, (step, _)): (&str, &(String, Layout))| {
        (
            letter.into(),
            recipe.push(
                "part",
                Action::Crop(CropStep {
                    input: step.clone(),
                    rect: shared,
                }),
            ),
        )
    };
    let inputs = ["a", "b"].into_iter().zip(pair).map(part).collect();
    let name = recipe.push("difference", Action::Math(MathStep { expression, inputs }));
    (recipe, vec![name])
}

pub struct Preview {
    pub topic: Topic,
    pub live: Live,
    pub names: Vec<String>,
    of: Arc<Recipe>,
    extended: Arc<Recipe>,
}

impl Preview {
    /// Asks about `topic`, or drops everything if there is none.
    pub fn follow(
        slot: &mut Option<Self>,
        handle: &Handle,
        topic: Option<Topic>,
        of: &Arc<Recipe>,
        frame: Option<&Frame>,
    ) {
        let Some(topic) = topic else { return *slot = None };
        let mut preview = match slot.take() {
            Some(preview) if preview.topic == topic && Arc::ptr_eq(&preview.of, of) => preview,
            before => {
                let (extended, names) = topic.steps(of);
                let live = before.map_or_else(|| Live::new(handle, 0), |before| before.live);
                Self {
                    topic,
                    live,
                    names,
                    of: Arc::clone(of),
                    extended: Arc::new(extended),
                }
            }
        };
        let focus = preview.names.iter().cloned().collect();
        preview.live.ask(Query {
            recipe: Arc::clone(&preview.extended),
            frame: frame.cloned(),
            focus,
        });
        *slot = Some(preview);
    }
}
