//! A recipe as TOML, and back.

use std::collections::HashSet;

use matchlight_core::formats::Channels;
use matchlight_core::{Error, Result, Threshold};
use matchlight_ops::math;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use strum::VariantNames;
use toml::{Table, Value};

use super::lines::{self, KeyPath};
use super::migrate::{self, Version1, Version2Match};
use super::{Calibration, Reading, Recipe, Step};
use crate::project::Source;
use crate::steps::picture::SavedPicture;
use crate::steps::{Action, MatchStep};

const VERSION: i64 = 3;
/// These settings are saved as text, since they may be words or ranges. People write them as numbers too.
const NUMBERS_AS_TEXT: [&str; 3] = ["threshold", "angles", "scales"];

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Document {
    pub scene: Option<String>,
    pub reference: Option<String>,
    pub channels: Option<Channels>,
    pub depth: Option<u32>,
    pub pixel_size: Option<Calibration>,
    #[serde(default)]
    pub pictures: Vec<Source>,
    #[serde(default)]
    pub step: Vec<Table>,
}

/// What every step has.
#[derive(Deserialize)]
struct Heading {
    name: String,
    #[serde(default)]
    off: bool,
    kind: String,
}

/// A key, and what is wrong with it.
type Fault = (String, Error);

/// Reads a recipe, and gives the version that the text has.
pub fn parse(text: &str) -> Result<(Recipe, i64)> {
    let mut table: Table = text.parse().map_err(|cause| not_toml(text, cause))?;
    let at_top = |(key, error): Fault| KeyPath { step: None, key: &key }.label(text, error);
    let version = check_version(table.remove("version")).map_err(|error| at_top(("version".into(), error)))?;
    let outline = if version == 1 {
        read::<Version1>(table, 0).map(Document::from)
    } else {
        read(table, 0)
    };
    let Document {
        scene,
        reference,
        channels,
        depth,
        pixel_size,
        pictures,
        step: tables,
    } = outline.map_err(at_top)?;

    let mut steps = Vec::new();
    let mut names = HashSet::new();
    for (index, table) in tables.into_iter().enumerate() {
        let name = table.get("name").and_then(Value::as_str).map(str::to_owned);
        let in_step = |(key, error): Fault| {
            KeyPath {
                step: Some((index, name.as_deref())),
                key: &key,
            }
            .label(text, error)
        };
        let has_threshold = table
            .get("select")
            .is_some_and(|select| select.get("threshold").is_some());
        let mut step = read_step(table, version).map_err(in_step)?;
        if let Action::Match(matching) = &mut step.action
            && has_boxes(matching, &steps)
        {
            if version < 3 {
                migrate::state_the_threshold(&mut matching.settings);
            } else if !has_threshold {
                matching.settings.threshold = Threshold::Auto;
            }
        }
        if !names.insert(step.name.clone()) {
            let error = Error::file(format!("two steps are named `{}`. Rename one.", step.name));
            return Err(in_step(("name".into(), error)));
        }
        steps.push(step);
    }
    for (key, name) in [("scene", &scene), ("reference", &reference)] {
        if let Some(name) = name.as_ref().filter(|name| !names.contains(*name)) {
            return Err(at_top((
                key.into(),
                Error::file(format!("the {key} `{name}` is not a step. Name one.")),
            )));
        }
    }
    let reading = Reading {
        channels,
        depth,
        pixel_size,
    };
    Ok((
        Recipe {
            scene,
            pictures: pictures.into_iter().collect(),
            reference,
            reading,
            steps,
        },
        version,
    ))
}

fn has_boxes(matching: &MatchStep, earlier: &[Step]) -> bool {
    let is_box = |step: &Step| matches!(step.action, Action::Crop(_)) && matching.templates.contains(&step.name);
    earlier.iter().any(is_box)
}

fn not_toml(text: &str, cause: toml::de::Error) -> Error {
    let label = lines::label_of_broken_line(text, cause.span().map_or(0, |span| span.start));
    Error::file(format!("{}. Correct the recipe there.", cause.message()))
        .caused_by(cause)
        .about(label)
}

fn check_version(mut version: Option<Value>) -> Result<i64> {
    if let Some(version) = &mut version {
        loosen("version", version);
    }
    match version.and_then(|version| version.as_integer()) {
        Some(known @ 1..=VERSION) => Ok(known),
        Some(newer) if newer > VERSION => Err(Error::file(format!(
            "it is a version {newer} recipe, and this Matchlight reads up to version {VERSION}. Update Matchlight."
        ))),
        _ => Err(Error::file(format!(
            "it is not a recipe. A recipe starts with `version = {VERSION}`."
        ))),
    }
}

fn read_step(mut table: Table, version: i64) -> Result<Step, Fault> {
    for (key, value) in &mut table {
        loosen(key, value);
        if let Some(key) = key_of_nan(key, value) {
            return Err((key, Error::file("`nan` is not a number. Give one.")));
        }
    }
    let heading = ["name", "off", "kind"]
        .into_iter()
        .filter_map(|key| table.remove_entry(key))
        .collect();
    let Heading { name, off, kind } = read(heading, 0)?;
    let kind = kind.to_lowercase();
    let tagged = |table: Table| Table::from_iter([(kind.clone(), table.into())]);
    let mut action = match kind.as_str() {
        "match" if version < 3 => Action::Match(read::<Version2Match>(table, 0)?.into()),
        kind if SavedPicture::VARIANTS.contains(&kind) => {
            Action::Picture(read::<SavedPicture>(tagged(table), 1)?.into())
        }
        kind if saved_kinds().any(|saved| saved == kind) => read(tagged(table), 1)?,
        _ => {
            let kinds = saved_kinds().collect::<Vec<_>>().join("`, `");
            let message = format!("unknown kind `{kind}`, expected one of `{kinds}`. Correct the recipe there.");
            return Err(("kind".into(), Error::file(message)));
        }
    };
    match &mut action {
        Action::Match(step) => check_match(step)?,
        Action::Math(step) if version < 3 => step.expression = math::with_div(&step.expression),
        _ => {}
    }
    Ok(Step { name, off, action })
}

/// The kinds of step that a file may name.
fn saved_kinds() -> impl Iterator<Item = &'static str> {
    let others = Action::VARIANTS
        .iter()
        .filter(|kind| !["picture", "held"].contains(kind));
    SavedPicture::VARIANTS.iter().chain(others).copied()
}

fn check_match(step: &MatchStep) -> Result<(), Fault> {
    for (key, pairs) in [("masks", &step.masks), ("kinds", &step.kinds)] {
        if let Some((stray, _)) = pairs.iter().find(|(template, _)| !step.templates.contains(template)) {
            return Err((
                key.into(),
                Error::file(format!("`{stray}` is not one of the templates. Name one.")),
            ));
        }
    }
    for model in &step.object_models {
        model.check().map_err(|error| ("object_models".into(), error))?;
    }
    step.models
        .iter()
        .try_for_each(|model| model.check())
        .map_err(|error| ("models".into(), error))
}

/// The first `tags` levels of the table are not the file's own: they hold a step's kind.
fn read<T: DeserializeOwned>(table: Table, tags: usize) -> Result<T, Fault> {
    serde_path_to_error::deserialize(Value::Table(table)).map_err(|failure| {
        let path = failure.path().to_string();
        let message = failure
            .inner()
            .message()
            .replace("field", "key")
            .replace("variant", "kind");
        let missing = message.strip_prefix("missing key ").map(|key| key.trim_matches('`'));
        let levels = path.split('.').skip(tags).filter(|level| !level.is_empty());
        let key = levels.chain(missing).collect::<Vec<_>>().join(".");
        let key = if key.is_empty() && tags > 0 { "kind".into() } else { key };
        let message = if message.ends_with('.') {
            message
        } else {
            format!("{message}. Correct the recipe there.")
        };
        (key, Error::file(message).caused_by(failure.into_inner()))
    })
}

/// Turns the other ways to write a value into the one that is saved.
fn loosen(key: &str, value: &mut Value) {
    let is_number = |value: &Value| value.is_integer() || value.is_float();
    match value {
        Value::Integer(_) | Value::Float(_) if NUMBERS_AS_TEXT.contains(&key) => *value = value.to_string().into(),
        Value::Array(ends) if NUMBERS_AS_TEXT.contains(&key) && ends.len() == 2 && ends.iter().all(is_number) => {
            *value = format!("{}:{}", ends[0], ends[1]).into();
        }
        Value::Float(number) if number.fract() == 0.0 && number.abs() < 1e15 => *value = (*number as i64).into(),
        Value::Array(items) => items.iter_mut().for_each(|item| loosen("", item)),
        Value::Table(table) => table.iter_mut().for_each(|(key, value)| loosen(key, value)),
        _ => {}
    }
}

/// A recipe with NaN in it would not equal itself, so its results would never be current.
fn key_of_nan(key: &str, value: &Value) -> Option<String> {
    match value {
        Value::Float(number) if number.is_nan() => Some(key.into()),
        Value::Array(items) => items.iter().find_map(|item| key_of_nan(key, item)),
        Value::Table(table) => table
            .iter()
            .find_map(|(inner, value)| key_of_nan(inner, value))
            .map(|inner| format!("{key}.{inner}")),
        _ => None,
    }
}

pub fn print(recipe: &Recipe) -> Result<String, toml::ser::Error> {
    let mut table = Table::from_iter([("version".into(), VERSION.into())]);
    table.extend(recipe.scene.as_deref().map(|scene| ("scene".into(), scene.into())));
    table.extend(
        recipe
            .reference
            .as_deref()
            .map(|step| ("reference".into(), step.into())),
    );
    let Reading {
        channels,
        depth,
        pixel_size,
    } = &recipe.reading;
    table.extend(
        channels
            .as_ref()
            .map(|channels| ("channels".into(), channels.list().to_vec().into())),
    );
    table.extend(depth.map(|depth| ("depth".into(), depth.into())));
    table.extend(
        pixel_size
            .as_ref()
            .map(|size| ("pixel_size".into(), size.to_string().into())),
    );
    if !recipe.pictures.is_empty() {
        table.insert("pictures".into(), Value::try_from(&*recipe.pictures)?);
    }
    let steps: Vec<_> = recipe.steps.iter().map(step_table).collect::<Result<_, _>>()?;
    table.insert("step".into(), steps.into());
    toml::to_string(&table)
}

fn step_table(step: &Step) -> Result<Table, toml::ser::Error> {
    let mut table = Table::from_iter([("name".into(), step.name.as_str().into())]);
    if step.off {
        table.insert("off".into(), true.into());
    }
    let tagged = match &step.action {
        Action::Picture(picture) => Value::try_from(SavedPicture::from(picture.clone()))?,
        action => Value::try_from(action)?,
    };
    if let Value::Table(tagged) = tagged {
        for (kind, fields) in tagged {
            table.insert("kind".into(), kind.into());
            table.extend(fields.as_table().cloned().unwrap_or_default());
        }
    }
    Ok(table)
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;
    use crate::project::recipe::SampleRecipe;

    #[test]
    fn what_is_printed_reads_back_the_same() {
        let texts = [
            include_str!("../../../../../tests/recipes/version-1.toml"),
            include_str!("../../../../../tests/recipes/version-2.toml"),
            include_str!("../../../../../tests/saved/version-2/learned.toml"),
            include_str!("../../../../../tests/saved/version-2/shape.toml"),
            include_str!("../../../../../tests/saved/version-2/tracked.toml"),
            include_str!("../../../../../tests/saved/version-2/state/last.toml"),
        ];
        let every_kind = texts.map(|text| parse(text).unwrap().0);
        let samples = SampleRecipe::VARIANTS.iter().map(|sample| sample.recipe());
        for recipe in samples.chain(every_kind).chain([Recipe::default()]) {
            assert_eq!(parse(&print(&recipe).unwrap()).unwrap(), (recipe, VERSION));
        }
    }
}
