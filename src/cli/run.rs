//! `matchlight run`

use std::path::PathBuf;

use matchlight_engine::project::frames_of;
use matchlight_engine::project::recipe::{Reading, RecipeFile};

use super::{Status, scan};
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// A recipe saved from the window
    recipe: PathBuf,
    /// Files, folders, patterns, stacks or videos to put in the scene's place; `-` reads paths from stdin
    #[arg(value_name = "SCENE")]
    scenes: Vec<PathBuf>,
    /// Save the last step's image. For many frames, a .tif, a .npy or a folder
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    outputs: scan::Outputs,
}

pub fn run(mut arguments: Arguments, reading: Reading) -> Result<Status> {
    let file = RecipeFile::open(&arguments.recipe)?;
    let sources = scan::sources(&arguments.scenes)?;
    let mut recipe = if sources.is_empty() {
        file.recipe.clone()
    } else {
        file.recipe.for_sources(&sources)
    };
    recipe.reading = recipe.reading.overridden_by(reading);
    let recipe = &recipe;
    let outputs = &mut arguments.outputs;
    if recipe.counted_step().is_none() && (arguments.output.is_none() || outputs.needs_objects()) {
        return Err(Error::input(
            "the recipe has no match that is on. Save its last step's image with -o OUT alone.",
        ));
    }
    outputs.last_step = arguments.output;
    let frames = if arguments.scenes.is_empty() {
        recipe.own_frames().map_err(|error| file.locate(error, None))?
    } else {
        frames_of(&sources, recipe.reading.depth)?
    };
    scan::scan(recipe, Some(&file), &frames, outputs)
}
