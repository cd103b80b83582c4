//! Numbers as Fortran programs write them.

use glam::DVec3;

use crate::{Error, Result};

/// Also reads `1.5D-3`, and `1.5-103`, where a long exponent has pushed out its letter.
pub fn number(word: &str) -> Option<f64> {
    let respelled = || match word.rfind(['+', '-']).filter(|&at| at > 0 && !word.contains(['d', 'D'])) {
        Some(at) => format!("{}e{}", &word[..at], &word[at..]),
        None => word.replace(['d', 'D'], "e"),
    };
    word.parse().or_else(|_| respelled().parse()).ok().filter(|value: &f64| value.is_finite())
}

/// The numbers that a line starts with.
pub fn numbers(line: &str) -> Vec<f64> {
    line.split_whitespace().map_while(number).collect()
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

    /// At least `least` numbers.
    pub fn numbers(&mut self, least: usize, what: &str) -> Result<Vec<f64>> {
        let (index, line) = self.numbered(what)?;
        let found = Some(numbers(line)).filter(|found| found.len() >= least);
        found.ok_or_else(|| {
            Error::file(format!("line {} should hold {what}. Correct it, or export the file again.", index + 1))
        })
    }

    pub fn vector(&mut self, what: &str) -> Result<DVec3> {
        self.numbers(3, what).map(|found| DVec3::from_slice(&found))
    }

    /// The numbers on all remaining lines.
    pub fn rest(self) -> impl Iterator<Item = Result<f64>> {
        self.0.flat_map(|(index, line)| {
            let unreadable = move || {
                Error::file(format!("line {} holds something that is not a number. Export the file again.", index + 1))
            };
            line.split_whitespace().map(move |word| number(word).ok_or_else(unreadable))
        })
    }
}
