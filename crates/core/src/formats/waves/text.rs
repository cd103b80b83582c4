//! Numbers as Fortran programs write them.

use glam::DVec3;

use crate::{Error, Result};

/// Reads a number. That includes `1.5D-3`, and `1.5-103`, where a long exponent has pushed out its letter.
pub fn number(word: &str) -> Option<f64> {
    let respelled = || match word
        .rfind(['+', '-'])
        .filter(|&at| at > 0 && !word.contains(['d', 'D']))
    {
        Some(at) => format!("{}e{}", &word[..at], &word[at..]),
        None => word.replace(['d', 'D'], "e"),
    };
    word.parse()
        .or_else(|_| respelled().parse())
        .ok()
        .filter(|value: &f64| value.is_finite())
}

/// A negative number that fills its column touches the one before. Its point tells it from an exponent.
fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split_whitespace().flat_map(|mut word| {
        std::iter::from_fn(move || {
            let starts_number = |&at: &usize| {
                word[..at].ends_with(|last: char| last.is_ascii_digit())
                    && word[at + 1..]
                        .trim_start_matches(|letter: char| letter.is_ascii_digit())
                        .starts_with('.')
            };
            let end = word
                .match_indices('-')
                .map(|(at, _)| at)
                .find(starts_number)
                .unwrap_or(word.len());
            let (number_part, rest) = word.split_at(end);
            word = rest;
            Some(number_part).filter(|number_part| !number_part.is_empty())
        })
    })
}

/// The numbers that a line starts with.
pub fn numbers(line: &str) -> Vec<f64> {
    words(line).map_while(number).collect()
}

/// The lines that are not blank.
pub struct Lines<'a>(std::iter::Enumerate<std::str::Lines<'a>>);

impl<'a> Lines<'a> {
    pub fn new(text: &'a str, first: usize) -> Self {
        let mut lines = text.lines().enumerate();
        lines.by_ref().take(first).for_each(drop);
        Self(lines)
    }

    fn numbered(&mut self, what: &str) -> Result<(usize, &'a str)> {
        let found = self.0.find(|(_, line)| !line.trim().is_empty());
        found.ok_or_else(|| Error::file(format!("it is cut off before {what}. Copy or export it again.")))
    }

    pub fn line(&mut self, what: &str) -> Result<&'a str> {
        self.numbered(what).map(|(_, line)| line.trim())
    }

    /// Reads at least `least` numbers.
    pub fn numbers(&mut self, least: usize, what: &str) -> Result<Vec<f64>> {
        let (index, line) = self.numbered(what)?;
        let found = Some(numbers(line)).filter(|found| found.len() >= least);
        found.ok_or_else(|| {
            Error::file(format!(
                "line {} should hold {what}. Correct it, or export the file again.",
                index + 1
            ))
        })
    }

    pub fn vector(&mut self, what: &str) -> Result<DVec3> {
        self.numbers(3, what).map(|found| DVec3::from_slice(&found))
    }

    /// Goes past the next line that holds just these numbers. False if there is none.
    pub fn skip_past(&mut self, wanted: &[f64]) -> bool {
        self.0.any(|(_, line)| !line.contains('.') && numbers(line) == wanted)
    }

    /// The numbers on the remaining lines. A line is used up once any of it is taken.
    pub fn rest(&mut self) -> impl Iterator<Item = Result<f64>> {
        self.0.by_ref().flat_map(|(index, line)| {
            let unreadable = move || {
                Error::file(format!(
                    "line {} holds something that is not a number. Export the file again.",
                    index + 1
                ))
            };
            words(line).map(move |word| number(word).ok_or_else(unreadable))
        })
    }
}
