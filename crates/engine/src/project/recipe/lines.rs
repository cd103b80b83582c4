//! Finds the line of a recipe's text that an error is about.

use std::fmt::Write;

use matchlight_core::Error;
use toml::de::{DeTable, DeValue};

/// A place in a recipe.
#[derive(Clone, Copy, Default)]
pub struct KeyPath<'a> {
    /// The step's index, and its name if it has one.
    pub step: Option<(usize, Option<&'a str>)>,
    /// Dotted, as in `settings.size`. It may be empty.
    pub key: &'a str,
}

impl KeyPath<'_> {
    /// Puts the line, the step and the key in front of the message.
    pub fn label(self, text: &str, error: Error) -> Error {
        let mut label = format!("line {}", line_at(text, self.offset(text).unwrap_or(0)));
        let _ = match self.step {
            Some((_, Some(name))) => write!(label, ", step `{name}`"),
            Some((index, None)) => write!(label, ", step {}", index + 1),
            None => Ok(()),
        };
        if !self.key.is_empty() {
            let _ = write!(label, ", key `{}`", self.key);
        }
        error.about(label)
    }

    /// The offset of the key or, if it is left out, of the nearest table round it.
    fn offset(self, text: &str) -> Option<usize> {
        let root = DeValue::Table(DeTable::parse(text).ok()?.into_inner());
        let (mut value, mut offset) = (&root, 0);
        if let Some((index, _)) = self.step {
            let step = root.get("step")?.get_ref().get(index)?;
            (value, offset) = (step.get_ref(), step.span().start);
        }
        for part in self.key.split(['.', '[']) {
            let index = part.strip_suffix(']').and_then(|index| index.parse::<usize>().ok());
            let Some(inner) = index.map_or_else(|| value.get(part), |index| value.get(index)) else {
                break;
            };
            (value, offset) = (inner.get_ref(), inner.span().start);
        }
        Some(offset)
    }
}

pub fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
}

/// Names the line of `offset` in text that is not valid TOML, with the step and the key that it seems to belong to.
pub fn label_of_broken_line(text: &str, offset: usize) -> String {
    let line = line_at(text, offset);
    let mut label = format!("line {line}");
    let root = DeValue::Table(DeTable::parse_recoverable(text).0.into_inner());
    let steps = root
        .get("step")
        .and_then(|steps| steps.get_ref().as_array())
        .map_or(&[][..], |steps| steps);
    if let Some((index, step)) = steps.iter().enumerate().rfind(|(_, step)| step.span().start <= offset) {
        let _ = match step.get_ref().get("name").and_then(|name| name.get_ref().as_str()) {
            Some(name) => write!(label, ", step `{name}`"),
            None => write!(label, ", step {}", index + 1),
        };
    }
    let line_start = text[..text.floor_char_boundary(offset)]
        .rsplit('\n')
        .next()
        .unwrap_or_default();
    let before_value = line_start.rsplit_once('=').map(|(before, _)| before.trim_end());
    if let Some(key) = before_value.and_then(|before| before.rsplit([' ', '{', ',']).next()) {
        let _ = write!(label, ", key `{key:.40}`");
    }
    label
}
