//! A search as the command line and Python ask for it, and the recipe that it comes down to.

use std::str::FromStr;

use matchlight_core::objects::{Class, Corrections, Limit, Mark, Point, Verdict, Zone};
use matchlight_core::{Error, Rect, Result, Threshold};
use matchlight_ops::MatchSettings;

use super::{Kinds, Reading, Recipe};
use crate::project::Frame;
use crate::steps::{CropStep, MatchStep, Picture, StepKind};

#[derive(Default)]
pub struct Search {
    /// The templates, or the pictures that the boxes are cut from. Without any, that is the first scene.
    pub templates: Vec<OfKind<Picture>>,
    pub boxes: Vec<OfKind<Rect>>,
    pub mask: Option<Picture>,
    pub settings: MatchSettings,
    /// This takes the place of the settings' own, so that a threshold that is left out can go by the boxes.
    pub threshold: Option<Threshold>,
    pub limits: Vec<Limit>,
    pub zones: Vec<Zone>,
    pub classes: Vec<Class>,
    /// This and the next two are corrections of the first scene.
    pub add: Vec<OfKind<TypedPoint>>,
    pub remove: Vec<TypedPoint>,
    pub redraw: Vec<OfKind<Rect>>,
    pub exclude: Vec<Rect>,
}

impl Search {
    pub fn recipe(&self, first_scene: &Frame, reading: Reading) -> Result<Recipe> {
        let mut recipe = Recipe {
            reading,
            ..Recipe::default()
        };
        let input = recipe.push("scene", first_scene.action());
        // A box asks how many there are, while a template from a file asks whether it is there.
        let usual = if self.boxes.is_empty() {
            Threshold::Default
        } else {
            Threshold::Auto
        };
        let settings = MatchSettings {
            threshold: self.threshold.unwrap_or(usual),
            ..self.settings.clone()
        };
        let mut step = MatchStep::of_many(input, Vec::new(), None, settings);
        self.add_templates(&mut recipe, &mut step, first_scene);
        step.mask = self.mask.clone().map(|mask| recipe.push("mask", mask.into()));
        step.limits.clone_from(&self.limits);
        (step.zones, step.classes) = (self.zones.clone(), self.classes.clone());
        step.exclude = self.exclude.iter().map(|&rect| rect.into()).collect();
        step.set_corrections(&first_scene.picture(), self.corrections(&step, &recipe.kinds(&step))?);
        recipe.scene = Some(step.input.clone());
        recipe.push("match", step.into());
        Ok(recipe)
    }

    fn add_templates(&self, recipe: &mut Recipe, step: &mut MatchStep, first_scene: &Frame) {
        let of_scene = self
            .templates
            .is_empty()
            .then(|| OfKind::unnamed(first_scene.picture()));
        for OfKind { kind, value: picture } in self.templates.iter().chain(&of_scene) {
            let source = match picture.path() {
                Some(path) if path == first_scene.path => recipe.push("template", first_scene.action()),
                // A second step would have a saved recipe hold the scene's pixels twice.
                None if of_scene.is_some() => step.input.clone(),
                _ => recipe.push("template", picture.clone().into()),
            };
            if self.boxes.is_empty() {
                step.set_kind(&source, kind.as_deref().unwrap_or_default());
                step.templates.push(source.clone());
            }
            let name = picture.path().map_or("template".into(), |path| path.to_string_lossy());
            let of_its_picture = (self.boxes.len() > 1 && !step.settings.has_model()).then_some(&*name);
            for OfKind { kind: own, value: rect } in &self.boxes {
                let (input, rect) = (source.clone(), *rect);
                let template = recipe.push(&name, CropStep { input, rect }.into());
                let kind = own.as_deref().or(kind.as_deref()).or(of_its_picture);
                step.set_kind(&template, kind.unwrap_or_default());
                step.templates.push(template);
            }
        }
    }

    fn corrections(&self, step: &MatchStep, kinds: &Kinds) -> Result<Corrections> {
        let example_of = |name: &String| {
            let first = kinds.position(name).and_then(|kind| kinds.templates_of(kind).next());
            let unknown = || {
                Error::input(format!(
                    "no template is of the kind `{name}`. Give one of: {}.",
                    kinds.names.join(", ")
                ))
            };
            first.map(|index| step.templates[index].clone()).ok_or_else(unknown)
        };
        let mut marks: Vec<_> = self
            .remove
            .iter()
            .map(|place| Mark::new(Verdict::Remove, place.0))
            .collect();
        // Of two marks at one place the later holds, and what is added must always be listed.
        for OfKind {
            kind,
            value: TypedPoint(at),
        } in &self.add
        {
            marks.push(Mark {
                template: kind.as_ref().map(example_of).transpose()?,
                ..Mark::new(Verdict::Add, *at)
            });
        }
        if !self.redraw.is_empty() && !step.settings.is_by_objects() {
            return Err(Error::input(
                "--redraw changes an outline that --method objects has found. Use that, or --add.",
            ));
        }
        for OfKind { kind, value: rect } in &self.redraw {
            marks.push(Mark {
                template: kind.as_ref().map(example_of).transpose()?,
                ..Mark::redrawing(*rect)
            });
        }
        Ok(Corrections {
            marks,
            leave_out: Vec::new(),
        })
    }
}

/// A value that may have `KIND=` in front.
#[derive(Clone)]
pub struct OfKind<T> {
    pub kind: Option<String>,
    pub value: T,
}

impl<T> OfKind<T> {
    pub fn unnamed(value: T) -> Self {
        Self { kind: None, value }
    }
}

impl<T: FromStr<Err = Error>> FromStr for OfKind<T> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (kind, value) = text.rsplit_once('=').unwrap_or(("", text));
        Ok(Self {
            kind: Some(kind.trim().to_owned()).filter(|kind| !kind.is_empty()),
            value: value.parse()?,
        })
    }
}

/// `X,Y`
#[derive(Clone)]
pub struct TypedPoint(Point);

impl FromStr for TypedPoint {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers: Result<Vec<f64>, _> = text.split(',').map(|part| part.trim().parse()).collect();
        match numbers.as_deref() {
            Ok(&[x, y]) if x.is_finite() && y.is_finite() => Ok(Self([x, y])),
            _ => Err(Error::input(format!(
                "`{text}` is not a place. Write two numbers, as in 120,85."
            ))),
        }
    }
}
