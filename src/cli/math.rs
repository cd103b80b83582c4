//! `matchlight math`

use std::path::PathBuf;

use matchlight_engine::project::frames_of;
use matchlight_engine::project::recipe::{Reading, Recipe};
use matchlight_engine::steps::{Action, MathStep};

use super::{Status, scan};
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// The expression, such as 'u8(abs(a - b) * 4)'
    #[arg(value_name = "EXPR", allow_hyphen_values = true)]
    expression: String,
    /// The images, as in a=before.png b=after.png. Stacks, videos and folders are gone through together
    #[arg(value_name = "NAME=FILE", required = true, value_parser = named_file)]
    images: Vec<(String, PathBuf)>,
    /// The file to write: .tif and .npy keep every value. For many frames, one of those or a folder
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

fn named_file(text: &str) -> Result<(String, PathBuf)> {
    let (name, path) = text
        .split_once('=')
        .ok_or_else(|| Error::input(format!("give it a name, as in a={text}")))?;
    Ok((name.into(), path.into()))
}

pub fn run(arguments: &Arguments, reading: Reading) -> Result<Status> {
    let mut recipe = Recipe {
        reading,
        ..Recipe::default()
    };
    let (mut inputs, mut sequences) = (Vec::new(), Vec::new());
    for (name, path) in &arguments.images {
        // A background that was projected from one depth has no depths of its own.
        let all = frames_of(std::slice::from_ref(path), None)?;
        let frames = if all.len() > 1 {
            frames_of(std::slice::from_ref(path), recipe.reading.depth)?
        } else {
            all
        };
        let step = recipe.push("image", frames[0].action());
        inputs.push((name.clone(), step.clone()));
        sequences.push((name, step, frames));
    }
    sequences.sort_by_key(|(_, _, frames)| std::cmp::Reverse(frames.len()));
    let (longest, scene, frames) = sequences.remove(0);
    let mut outputs = scan::Outputs::default();
    let depths = frames.iter().map(|frame| frame.lane as usize + 1).max().unwrap_or(1);
    for (name, step, pages) in sequences.into_iter().filter(|(_, _, pages)| pages.len() > 1) {
        let beside = match pages.len() {
            count if count == frames.len() => pages,
            count if count == depths => frames.iter().map(|frame| pages[frame.lane as usize].clone()).collect(),
            count => {
                let message = format!("`{longest}` has {} frames but `{name}` has {count}.", frames.len());
                return Err(Error::input(
                    message + " Give stacks of one length, or single pictures.",
                ));
            }
        };
        outputs.companions.push((step, beside));
    }
    recipe.scene = Some(scene);
    recipe.push(
        "math",
        Action::Math(MathStep {
            expression: arguments.expression.clone(),
            inputs,
        }),
    );
    scan::transform(&recipe, frames, arguments.output.clone(), outputs)
}
