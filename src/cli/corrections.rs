//! The flags that correct the matches.

use std::str::FromStr;

use matchlight_core::objects::{Corrections, Mark, Point, Polygon, Verdict};
use matchlight_engine::project::recipe::Kinds;
use matchlight_engine::steps::MatchStep;

use crate::{Error, Rect, Result};

#[derive(clap::Args)]
#[group(id = "corrections")]
pub struct Arguments {
    /// There is one here in the first scene; may be repeated, and adds an `origin` column
    #[arg(long, value_name = "[KIND=]X,Y")]
    add: Vec<OfKind<TypedPoint>>,
    /// The one found here in the first scene is not one; may be repeated
    #[arg(long, value_name = "X,Y")]
    remove: Vec<TypedPoint>,
    /// With the objects method, this box in the first scene holds exactly one, which may split or join what was found
    #[arg(long, value_name = "[KIND=]X,Y,W,H")]
    redraw: Vec<OfKind<Rect>>,
    /// Count nothing in this part of any scene; may be repeated
    #[arg(long, value_name = "X,Y,W,H")]
    exclude: Vec<Rect>,
}

impl Arguments {
    pub fn excluded(&self) -> Vec<Polygon> {
        self.exclude.iter().map(|&rect| rect.into()).collect()
    }

    pub fn of_first_scene(&self, step: &MatchStep, kinds: &Kinds) -> Result<Corrections> {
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

#[derive(Clone)]
struct TypedPoint(Point);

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
