//! Mistakes in an expression, shown with a caret under their place.

use std::ops::Range;

use matchlight_core::{Error, error};

/// Characters of the expression shown on each side of a mistake.
const CONTEXT: usize = 30;

pub type Span = Range<usize>;
pub type Checked<T> = Result<T, Mistake>;

#[derive(Debug)]
pub struct Mistake {
    span: Span,
    problem: String,
    advice: String,
}

pub fn mistake<T>(span: &Span, problem: impl Into<String>, advice: impl Into<String>) -> Checked<T> {
    Err(Mistake {
        span: span.clone(),
        problem: problem.into(),
        advice: advice.into(),
    })
}

/// "Did you mean" for the nearest of `known`, if one is near.
pub fn suggestion<'a>(typed: &str, known: impl Iterator<Item = &'a str>) -> Option<String> {
    let typed: String = typed.chars().take(64).flat_map(char::to_lowercase).collect();
    let distances = known.map(|name| (strsim::osa_distance(&typed, &name.to_lowercase()), name));
    let near =
        distances.filter(|&(distance, _)| distance <= (typed.chars().count() / 3).max(1) && distance < typed.len());
    near.min_by_key(|&(distance, _)| distance)
        .map(|(_, name)| format!("Did you mean `{name}`?"))
}

impl Mistake {
    pub fn explain(self, expression: &str) -> Error {
        let flat = |text: &str| {
            text.chars()
                .map(|c| if c.is_whitespace() || c.is_control() { ' ' } else { c })
                .collect::<Vec<_>>()
        };
        let (before, rest) = (
            flat(&expression[..self.span.start]),
            flat(&expression[self.span.start..]),
        );
        let marked = expression[self.span].chars().count().clamp(1, CONTEXT);
        let mut line = String::from(if before.len() > CONTEXT { "…" } else { "" });
        line.extend(&before[before.len().saturating_sub(CONTEXT)..]);
        let start = line.chars().count();
        line.extend(rest.iter().take(marked + CONTEXT));
        if rest.len() > marked + CONTEXT {
            line.push('…');
        }
        Error::expression(error::Mistake {
            problem: self.problem,
            excerpt: line,
            marked: start..start + marked,
            advice: self.advice,
        })
    }
}
