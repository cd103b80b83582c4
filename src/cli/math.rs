//! `matchlight math`

use std::path::PathBuf;

use super::{Status, save_step};
use crate::project::recipe::{Action, Recipe};
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// For example 'u8(abs(a - b) * 4)'
    #[arg(value_name = "EXPR", allow_hyphen_values = true)]
    expression: String,
    /// The images, as in a=before.png b=after.png
    #[arg(value_name = "NAME=FILE", required = true, value_parser = named_file)]
    images: Vec<(String, PathBuf)>,
    /// The file to write: .tif and .npy keep every value
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

fn named_file(text: &str) -> Result<(String, PathBuf)> {
    let (name, path) = text.split_once('=').ok_or_else(|| Error::input(format!("give it a name, as in a={text}")))?;
    Ok((name.into(), path.into()))
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let mut recipe = Recipe::default();
    let inputs =
        arguments.images.iter().map(|(name, path)| (name.clone(), recipe.push("image", Action::file(path)))).collect();
    let step = recipe.push("math", Action::Math { expression: arguments.expression.clone(), inputs });
    save_step(&recipe, &step, &arguments.output).map(|_| Status::Success)
}
